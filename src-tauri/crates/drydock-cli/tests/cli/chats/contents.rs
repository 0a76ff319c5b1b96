//! What a chat holds, and how that arrives in its session.

use std::fs;

use drydock_testkit::{Scratch, files_under, needs_dsh};
use serde_json::{Value, json};

use super::{Chat, KEY, PNG, id_of, image, note};
use crate::chat_samples::said_in;
use crate::{Drydock, column, files_holding, items, string, text};

#[test]
fn loose_calls_images_subagents_and_long_chats_all_continue_in_dsh() {
    let scratch = Scratch::empty();
    let call = |id: &str, name: &str, input: Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let result = |id: &str, content: Value| json!({"type": "tool_result", "tool_use_id": id, "content": content});
    Chat::new(&scratch, "loose")
        .say("assistant", json!([{"type": "text", "text": "I spoke first."}]))
        .say(
            "user",
            json!([{"type": "text", "text": "Look."}, image(PNG), image(&PNG[..PNG.len() / 2])]),
        )
        .say(
            "assistant",
            json!([call("a", "mcp: 读 file", "plain".into()), call("never", "Bash", json!({}))]),
        )
        .say(
            "user",
            json!([result("a", "first answer".into()), result("orphan", "nobody asked".into())]),
        )
        .say("assistant", json!([call("a", "Read", json!({"path": "gauge.png"}))]))
        .say("user", json!([result("a", json!([image(PNG)]))]))
        .say("user", "And a prompt with no reply.".into())
        .save();
    let mut subagent = Chat::new(&scratch, "loose");
    subagent.turn("Count the buoys.", "Eleven buoys.");
    subagent.lines.iter_mut().for_each(|line| line["isSidechain"] = true.into());
    subagent.save_as("loose/subagents/agent-1.jsonl");
    let mut long = Chat::new(&scratch, "long");
    for turn in 0..40 {
        long.turn(&format!("Question {turn}."), &"ebb and flow ".repeat(1500));
    }
    long.save();

    let done = scratch.ok(&["import", text(&scratch.folder("chats"))]);
    let session =
        |source: &str| items(&done["imported"]).iter().find(|it| it["sourceId"] == source).unwrap();
    let [loose, long] =
        ["claude-code:loose", "claude-code:long"].map(|it| string(&session(it)["id"]));
    let subagent = items(&done["imported"]).iter().find(|it| it["parent"] == loose).unwrap();
    assert_eq!(items(&done["imported"]).len(), 3);
    assert_eq!(
        note(&done, "not-carried"),
        &json!({"code": "not-carried", "loss": "attachment", "count": 1})
    );
    assert_eq!(note(&done, "shadowed")["count"], 1);
    assert_eq!(said_in(&scratch, string(&subagent["id"])), [(false, "Eleven buoys.".to_owned())]);
    assert_eq!(said_in(&scratch, long).len(), 80);
    assert_eq!(
        files_under(&scratch.home().join("attachments")).into_values().collect::<Vec<_>>(),
        [PNG]
    );

    needs_dsh!();
    let verdict = scratch.check_in_web(&[]).accepted();
    let sent = verdict.sent_to_model(loose);
    for words in ["I spoke first.", "first answer", "nobody asked", "And a prompt with no reply."] {
        assert!(sent.contains(words), "{words}");
    }
    let sent = verdict.sent_to_model(long);
    assert!(sent.contains("Question 25.") && !sent.contains("Question 24."));
    assert_eq!(verdict.session(long)["workspace"]["path"], text(&scratch.folder("project")));
    assert_eq!(verdict.session(long)["sidebar_title"], "Question 0.");

    scratch.ok(&["undo"]);
    assert!(scratch.logs().is_empty());
}

#[test]
fn a_json_export_comes_back_as_a_session() {
    let scratch = Scratch::generated();
    let (id, file) = (scratch.id("chat"), scratch.folder("exports").join("chat.json"));
    scratch.ok(&["export", id, "--format=json", "--no-redact", "-o", text(&file)]);
    let done = scratch.ok(&["import", text(&file), "--fallback", text(&scratch.folder("project"))]);
    assert_eq!(said_in(&scratch, id_of(&done)), said_in(&scratch, id));
    assert_eq!(done["imported"][0]["title"], scratch.row(id)["title"]);
}

#[test]
fn an_abandoned_branch_is_masked_found_exported_and_appended_once_and_is_never_sent() {
    let scratch = Scratch::empty();
    let mut chat = Chat::new(&scratch, "tides");
    chat.turn("High tide?", "At noon.");
    let picture = json!([{"type": "text", "text": format!("In furlongs? {KEY}")}, image(PNG)]);
    chat.say("user", picture).say("assistant", "Hardly.".into()).turn("Low tide?", "At six.");
    chat.lines[4]["parentUuid"] = "u1".into();
    chat.lines.push(json!({"type": "from-a-later-release", "text": "What might this be?"}));
    let file = chat.save();

    let said = String::from_utf8(scratch.run(&["import", &file, "--dry-run"]).stderr).unwrap();
    let account =
        "Records in the source: 7. Carried over: 6. Left out: records of unknown kinds (1).";
    assert!(said.contains(account), "{said}");
    let done = scratch.ok(&["import", &file]);
    let (id, left_out) = (id_of(&done), json!([{"reason": "unknown-record", "count": 1}]));
    assert_eq!(
        note(&done, "accounted"),
        &json!({"code": "accounted", "records": 7, "carried": 6, "leftOut": left_out})
    );
    assert_eq!(note(&done, "abandoned")["count"], 1);
    assert!(files_holding(&scratch.home(), KEY).is_empty());
    assert!(scratch.ok(&["search", "furlongs", "--kind=context"]).to_string().contains(id));

    chat.lines.pop();
    chat.turn("Any wind?", "None.").turn("Any fog?", "Some.");
    chat.lines[8]["parentUuid"] = "u5".into();
    scratch.ok(&["import", &chat.save(), "--duplicates=append"]);
    let exported = scratch.folder("exports").join("chat.json");
    scratch.ok(&["export", id, "--format=json", "-o", text(&exported)]);
    let again = scratch.ok(&["import", text(&exported)]);
    for id in [id, id_of(&again)] {
        let shown = scratch.ok(&["show", id])["messages"].take();
        let roles =
            ["user", "assistant", "context", "user", "assistant", "context", "user", "assistant"];
        assert_eq!(column(&shown, "role"), roles);
        assert!(string(&shown[2]["text"]).contains("Hardly.\n[image: "), "{shown}");
    }

    let all_undone = scratch.folder("chats").join("undone.json");
    let messages = json!([
        {"type": "metadata", "protocol_version": "1.5"},
        {"type": "turn.prompt", "input": "Never mind.", "origin": {"kind": "user"}},
        {"type": "context.undo"},
    ]);
    fs::write(&all_undone, messages.to_string()).unwrap();
    let undone =
        scratch.ok(&["import", text(&all_undone), "--workspace", text(&scratch.folder("project"))]);
    assert_eq!(column(&scratch.ok(&["show", id_of(&undone)])["messages"], "role"), ["context"]);

    needs_dsh!();
    let verdict = scratch.check().accepted();
    assert!(!verdict.sent_to_model(id_of(&undone)).contains("Never mind."));
    for sent in [id, id_of(&again)].map(|id| verdict.sent_to_model(id)) {
        assert!(
            sent.contains("Any fog?") && !sent.contains("furlongs") && !sent.contains("Any wind?")
        );
    }
}
