//! A part of a session as a document or a note, and what the HTML page makes of tools.

use std::fs;

use drydock_testkit::Scratch;
use serde_json::{Value, json};

use crate::{Drydock, items, string, text};

const KEY: &str = "sk-7Hq2Lm9Xc4Vb8Nz1Rt6Yw3Kd5Fg0JsPa";

/// A session of three turns. The second has tools, and a key in every place.
fn import_chat(scratch: &Scratch) -> String {
    let call = |name: &str, arguments: Value| json!({"id": name, "function": {"name": name, "arguments": arguments.to_string()}});
    let edit = json!({"file_path": "a.py", "old_string": "cm // 100", "new_string": format!("key = '{KEY}'")});
    let calls = [
        call("bash", json!({"command": "cd C:\\tides\npytest"})),
        call("grep", json!({"pattern": "sk-"})),
        call("edit", edit),
    ];
    let messages = json!([
        {"role": "user", "content": "First question"},
        {"role": "assistant", "content": "First answer"},
        {"role": "user", "content": "Second question"},
        {"role": "assistant", "content": "", "reasoning_content": "Pondering", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "bash", "content": "\x1b[31mFAILED\x1b[0m test_a"},
        {"role": "tool", "tool_call_id": "grep", "content": format!("\x1b[31msk-\x1b[0m{}", &KEY[3..])},
        {"role": "tool", "tool_call_id": "edit", "content": "Done"},
        {"role": "assistant", "content": format!("Second answer, with {KEY}")},
        {"role": "user", "content": "Third question"},
        {"role": "assistant", "content": "Third answer"},
    ]);
    let (file, project) = (scratch.folder("in").join("chat.json"), scratch.folder("project"));
    fs::write(&file, json!({"title": "Tides", "messages": messages}).to_string()).unwrap();
    scratch.ok(&["import", text(&file), "--workspace", text(&project), "--no-redact"]);
    string(&scratch.ok(&["list"])["sessions"][0]["id"]).to_owned()
}

fn document(scratch: &Scratch, name: &str, arguments: &[&str]) -> String {
    let file = scratch.folder("out").join(name);
    scratch.ok(&[&["export", "-o", text(&file)], arguments].concat());
    fs::read_to_string(file).unwrap()
}

fn key_of(scratch: &Scratch, id: &str, start: &str) -> String {
    let shown = scratch.ok(&["show", id]);
    let is_it = |entry: &&Value| entry["text"].as_str().is_some_and(|it| it.starts_with(start));
    string(&items(&shown["messages"]).iter().find(is_it).unwrap()["id"]).to_owned()
}

#[test]
fn some_turns_or_one_message_are_shared_masked_and_without_the_workings() {
    let scratch = Scratch::empty();
    let id = import_chat(&scratch);
    let words = ["First", "Second question", "Pondering", "pytest", "Second answer", "Third", KEY];
    let shared = |arguments: &[&str]| {
        let markdown = document(&scratch, "part.md", &[&[id.as_str()], arguments].concat());
        Vec::from_iter(words.into_iter().filter(|word| markdown.contains(word)))
    };
    assert_eq!(shared(&["--turns", "2"]), ["Second question", "Second answer"]);
    assert_eq!(shared(&["--turns", "2-", "--mode", "full"]), words[1..6]);
    assert_eq!(shared(&["--message", &key_of(&scratch, &id, "Second answer")]), ["Second answer"]);
    let reasoning = key_of(&scratch, &id, "Pondering");
    assert_eq!(shared(&["--message", &reasoning, "--mode", "compact"]), ["Pondering"]);

    let file = scratch.folder("out").join("none.md");
    for (flag, value, code) in [
        ("--turns", "4", "no-turn"),
        ("--turns", "3-2", "no-message-chosen"),
        ("--message", "999.0", "no-message"),
    ] {
        scratch.refused(&["export", &id, flag, value, "-o", text(&file)], code);
    }
    assert!(!file.exists());
    let as_zip =
        scratch.run(&["export", &id, "--turns", "1", "-o", text(&file), "--format", "zip"]);
    assert_eq!(as_zip.status.code(), Some(2));
}

#[test]
fn the_page_shows_commands_colours_and_diffs_and_no_secret_in_them() {
    let scratch = Scratch::empty();
    let html = document(&scratch, "page.html", &[&import_chat(&scratch)]);
    for shown in [
        "<code>cd C:\\tides\npytest</code>",
        "<span class=\"red\">FAILED</span> test_a",
        "<del class=\"line\">- cm // 100\n</del><ins class=\"line\">+ key = ",
    ] {
        assert!(html.contains(shown), "{shown}\n{html}");
    }
    assert!(!html.contains(&KEY[3..]) && !html.contains('\x1b'));
}

#[test]
fn a_note_is_typed_or_saved_from_a_message_and_undone() {
    let scratch = Scratch::empty();
    let id = import_chat(&scratch);
    let key = key_of(&scratch, &id, "Second answer");
    for _ in 0..2 {
        scratch.ok(&["notes", "add", &id, "潮高用厘米。", "--kind", "decision"]);
    }
    scratch.ok(&["notes", "add", &id, "--message", &key]);
    let exported = || scratch.ok(&["notes", "export"])["markdown"].clone();
    let decision = "## Decisions\n\n- 潮高用厘米。\n";
    assert_eq!(
        exported(),
        format!("{decision}\n## Snippets\n\nSecond answer, with [redacted API key]\n")
    );
    let source = &scratch.ok(&["notes", "--kept"])["notes"][1]["sources"][0];
    assert_eq!((&source["key"], &source["turn"]), (&json!(key), &json!(2)));

    scratch.refused(&["notes", "add", &id, " "], "empty-note");
    scratch.refused(&["notes", "add", &id, "--message", "999.0"], "no-message");
    scratch.ok(&["undo"]);
    assert_eq!(exported(), decision);
}
