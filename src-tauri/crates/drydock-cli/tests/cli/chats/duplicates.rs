//! Which files are the same chat.

use std::fs;

use drydock_testkit::{Scratch, files_under, needs_dsh};
use serde_json::{Value, json};

use super::{Chat, PNG, id_of, image, note};
use crate::chat_samples::said_in;
use crate::{Drydock, column, items, string, text};

#[test]
fn chats_with_the_same_words_and_other_images_branches_titles_or_times_all_arrive() {
    let scratch = Scratch::empty();
    let (file, project) = (scratch.folder("chats").join("all.jsonl"), scratch.folder("project"));
    let with_image = |bytes: &[u8]| json!([{"role": "user", "content": [{"type": "text", "text": "Look"}, image(bytes)]}]);
    let with_branch = |words: &str| json!([{"role": "user", "content": words, "abandoned": true}, {"role": "user", "content": "Look"}]);
    let chats = [
        with_image(PNG),
        with_image(&[PNG, b"\0"].concat()),
        with_branch("One"),
        with_branch("Two"),
    ];
    let mut chats = chats.map(|messages| json!({"messages": messages})).to_vec();
    for (title, time) in [("One", 1_700_000_000), ("Two", 1_700_000_000), ("Two", 1_700_000_060)] {
        let prompt = json!({"role": "user", "content": "Look"});
        chats.push(json!({"title": title, "create_time": time, "messages": [prompt]}));
    }
    chats.push(chats[0].clone());
    fs::write(&file, chats.iter().map(|chat| format!("\u{feff}{chat}\n")).collect::<String>())
        .unwrap();
    for arrivals in [7, 0] {
        let done = scratch.ok(&["import", text(&file), "--fallback", text(&project)]);
        assert_eq!(items(&done["imported"]).len(), arrivals);
        assert_eq!(note(&done, "accounted")["leftOut"], json!([{"reason": "repeat", "count": 1}]));
    }
    let lists =
        format!("{}\n\u{feff}{:#}\u{feff}[{}]", json!([chats[4]]), json!([chats[5]]), chats[6]);
    for again in [lists, format!("{}\n{}", chats[4], json!(chats[5..7]))] {
        fs::write(&file, again).unwrap();
        let done = scratch.ok(&["import", text(&file), "--fallback", text(&project)]);
        assert_eq!(column(&done["skipped"], "reason"), ["duplicate"; 3]);
    }
}

#[test]
fn of_several_copies_the_longest_and_each_that_differs_arrive_also_from_a_zip() {
    let scratch = Scratch::empty();
    let (mut longest, mut other) = (Chat::new(&scratch, "one"), Chat::new(&scratch, "one"));
    longest.turn("High tide?", "At noon.").save_as("a-january.jsonl");
    longest.turn("Low tide?", "At six.");
    // It says nothing, and so is not where the chat was left.
    longest
        .lines
        .push(json!({"type": "progress", "uuid": "p", "parentUuid": "u0", "sessionId": "one"}));
    longest.save_as("b-june.jsonl");
    other.turn("High tide?", "At noon.").turn("Any wind?", "None.").save_as("c-edited.jsonl");
    let mut orphan = Chat::new(&scratch, "gone");
    orphan
        .turn("Count the buoys.", "Eleven.")
        .lines
        .iter_mut()
        .for_each(|it| it["isSidechain"] = true.into());
    orphan.save_as("gone/subagents/agent-1.jsonl");

    let zipped = scratch.folder("out").join("chats.zip");
    let mut zip = zip::ZipWriter::new(fs::File::create(&zipped).unwrap());
    for (name, bytes) in files_under(&scratch.folder("chats")) {
        zip.start_file(
            format!("chats/{}", name.display()),
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
        std::io::Write::write_all(&mut zip, &bytes).unwrap();
    }
    zip.finish().unwrap();

    let done = scratch.ok(&["import", text(&zipped)]);
    let last_words = |it: &Value| said_in(&scratch, string(&it["id"])).pop().unwrap().1;
    let arrived: Vec<_> = items(&done["imported"]).iter().map(last_words).collect();
    assert_eq!(arrived, ["At six.", "None.", "Eleven."]);
    let found = scratch.ok(&["discover", text(&scratch.folder("chats"))]);
    assert_eq!(
        items(&found["found"]).iter().map(|it| &it["status"]).collect::<Vec<_>>(),
        ["imported"; 3]
    );
    let erased = scratch.ok(&["delete", id_of(&done), "--permanent"]);
    assert_eq!(erased["traces"][0]["id"], done["imported"][1]["id"]);
    needs_dsh!();
    scratch.check().accepted();
}

#[test]
fn a_relative_path_gives_the_same_chat() {
    let scratch = Scratch::empty();
    let home = scratch.copy_into("user", &drydock_testkit::chat_samples().join("kimi-code/home"));
    let mut import = scratch.command();
    assert!(
        import
            .current_dir(&home)
            .args(["import", ".", "--workspace", "."])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(items(&scratch.ok(&["list", "--subagents"])["sessions"]).len(), 1);
    assert_eq!(scratch.ok(&["discover", text(&home)])["found"][0]["status"], "imported");
}
