//! Importing a chat again, after it has grown.

use drydock_testkit::{Scratch, files_under, needs_dsh};
use serde_json::json;

use super::{Chat, id_of, note};
use crate::chat_samples::said_in;
use crate::{Drydock, column, items, string, text};

#[test]
fn a_chat_that_has_grown_is_skipped_copied_or_appended_until_dsh_continues_it() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "tides");
    let file = chat.turn("When is high tide?", "At noon.").save();
    let first = scratch.ok(&["import", &file]);
    let id = id_of(&first);
    let import = |how: &str| scratch.ok(&["import", &file, "--duplicates", how]);
    let reason = |how: &str| import(how)["skipped"][0]["reason"].clone();
    assert_eq!([reason("skip"), reason("append")], ["duplicate", "duplicate"]);

    scratch.ok(&["rename", id, "Tide times"]);
    chat.turn("And low tide?", "At six.").save();
    assert_eq!(reason("skip"), "chat-grown");
    let before = scratch.logs();
    assert_eq!(id_of(&import("append")), id);
    let said: Vec<_> = said_in(&scratch, id).into_iter().map(|(_, text)| text).collect();
    assert_eq!(said, ["When is high tide?", "At noon.", "And low tide?", "At six."]);
    assert_eq!(scratch.row(id)["title"], "Tide times");
    scratch.ok(&["undo"]);
    assert!(scratch.logs() == before);

    // What is appended may push the first turns out of what the model is sent.
    import("append");
    chat.turn("All of this year's?", &"12:00 ".repeat(49_960)).save();
    import("append");
    needs_dsh!();
    let sent = scratch.check().accepted().sent_to_model(id);
    assert!(sent.contains("All of this year's?") && !sent.contains("At noon."));

    let dsh = scratch.hold(id);
    let turns = scratch.row(id)["turns"].clone();
    while scratch.row(id)["turns"] == turns {}
    drop(dsh);
    chat.turn("Thanks.", "Fair winds.").save();
    assert_eq!(reason("append"), "chat-diverged");
    assert_ne!(id_of(&import("copy")), id);
    assert_eq!(reason("append"), "duplicate");
}

#[test]
fn an_earlier_version_does_not_take_the_place_of_one_with_a_folded_branch() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "front");
    let done = scratch.ok(&["import", &chat.turn("Tide?", "Noon.").save()]);
    chat.lines.push(json!({"type": "queue-operation", "operation": "enqueue", "content": "Later"}));
    scratch.ok(&["import", &chat.save(), "--duplicates=append"]);
    let (id, log) = (id_of(&done), scratch.log(id_of(&done)));
    let versions = scratch.ok(&["versions", id]);
    let done = scratch.ok(&["versions", "restore", id, string(&versions["versions"][0]["id"])]);
    assert!(note(&done, "version-as-copy").is_object() && scratch.log(id) == log);
}

#[test]
fn a_chat_that_goes_on_in_the_background_grows_its_session_and_a_fork_is_another_chat() {
    let scratch = Scratch::empty();
    let first =
        scratch.ok(&["import", &Chat::new(&scratch, "front").turn("Tide?", "Noon.").save()]);
    let mut copy = Chat::new(&scratch, "back");
    copy.turn("Tide?", "Noon.").turn("Wind?", "None.");
    copy.lines.iter_mut().for_each(|line| line["sessionKind"] = "bg".into());
    copy.save();
    Chat::new(&scratch, "fork").turn("Tide?", "Noon.").turn("Fog?", "Some.").save();

    let done = scratch.ok(&["import", text(&scratch.folder("chats")), "--duplicates=append"]);
    assert_eq!(column(&done["imported"], "sourceId"), ["claude-code:back", "claude-code:fork"]);
    assert_eq!((id_of(&done), said_in(&scratch, id_of(&done)).len()), (id_of(&first), 4));
}

#[test]
fn appending_brings_a_new_folded_prompt_a_new_subagent_and_both_of_two_copies_that_grew() {
    let scratch = Scratch::empty();
    let append = |path: &str| {
        let done = scratch.ok(&["import", path, "--duplicates=append"]);
        items(&done["imported"]).len()
    };
    let mut chat = Chat::new(&scratch, "front");
    append(&chat.turn("Tide?", "Noon.").save());
    chat.lines.push(json!({"type": "queue-operation", "operation": "enqueue", "content": "Later"}));
    let file = chat.save();
    assert_eq!([append(&file), append(&file)], [1, 0]);

    let mut subagent = Chat::new(&scratch, "agent-1");
    subagent.turn("Look.", "Looked.").lines.iter_mut().for_each(|line| {
        (line["isSidechain"], line["sessionId"]) = (true.into(), "front".into());
    });
    subagent.save();
    assert_eq!([append(&file), append(&file)], [2, 0]);
    let appended = Scratch::empty();
    appended.write_all(files_under(&scratch.home()));

    let mut copy = Chat::new(&scratch, "back");
    copy.turn("Tide?", "Noon.").turn("Wind?", "None.");
    copy.lines.iter_mut().for_each(|line| line["sessionKind"] = "bg".into());
    copy.save();
    chat.turn("Fog?", "Some.").save();
    append(text(&scratch.folder("chats")));
    assert_eq!(column(&scratch.ok(&["list"])["sessions"], "turns"), [2, 2]);

    needs_dsh!();
    let verdict = appended.check().accepted();
    let sent = verdict.sent_to_model(string(&appended.ok(&["list"])["sessions"][0]["id"]));
    assert!(verdict.sessions().len() == 2 && sent.contains("Noon.") && !sent.contains("Later"));
}
