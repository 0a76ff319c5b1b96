//! Exports and masked events on standard output.

use std::fs;

use drydock_testkit::{Scratch, pack, rows};
use serde_json::{Value, json};

use crate::{Drydock, items, text};

fn printed(scratch: &Scratch, arguments: &[&str]) -> Vec<u8> {
    let output = scratch.run(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn an_export_to_standard_output_is_the_file_and_nothing_else() {
    let scratch = Scratch::generated();
    let (id, file) = (scratch.id("tools"), scratch.folder("out").join("chat.md"));
    scratch.ok(&["export", id, "-o", text(&file)]);
    assert_eq!(printed(&scratch, &["export", id, "-o", "-"]), fs::read(&file).unwrap());

    let (zip, other) = (file.with_extension("zip"), Scratch::empty());
    fs::write(&zip, printed(&scratch, &["export", id, "-o", "-", "--format", "zip"])).unwrap();
    assert_eq!(other.ok(&["import", text(&zip)])["imported"][0]["sourceId"], id);
    assert_eq!(scratch.run(&["export", id, "-o", "-", "--json"]).status.code(), Some(2));
}

#[test]
fn masked_events_hold_no_part_of_a_secret_that_came_in_pieces() {
    let scratch = Scratch::generated();
    let (id, key) = (scratch.id("chat"), format!("sk-{}", "3f9a1c7e".repeat(4)));
    let pieces = |text: &str| -> Vec<String> {
        text.as_bytes().chunks(6).map(|piece| String::from_utf8_lossy(piece).into()).collect()
    };
    let (said, arguments) = (format!("Use {key} now"), r#"{"password": "9a1c7e-tide"}"#);
    let (mut log, said_pieces) = (rows(&scratch.log(id)), pieces(&said));
    for row in &mut log {
        if row["type"] == "user/message" && row["data"]["source"]["kind"] == "user" {
            row["data"]["content"][0]["text"] = json!(said);
        } else if row["type"] == "session/title" {
            row["data"]["title"] = json!(said[..16]);
        } else if row["type"] == "assistant/message" {
            row["data"]["stream"] = json!([
                {"type": "text-chunks", "index": 0, "texts": said_pieces[..2]},
                {"type": "tool-call-chunks", "index": 1, "args": pieces(arguments)},
                {"type": "chunk", "chunk": {"type": "text-delta", "index": 0, "text": said_pieces[2]}},
                {"type": "text-chunks", "index": 0, "texts": said_pieces[3..]},
            ]);
        }
    }
    fs::write(scratch.log_path(id), pack(log)).unwrap();

    let events = |flags: &[&str]| -> Vec<Value> {
        let lines = printed(&scratch, &[&["show", id, "--events"], flags].concat());
        String::from_utf8(lines).unwrap().lines().map(|line| line.parse().unwrap()).collect()
    };
    let (plain, masked) = (events(&[]), events(&["--redact"]));
    let joined = |events: &[Value]| json!(events).to_string().replace("\",\"", "");
    assert!(joined(&plain).contains("9a1c7e"));
    assert!(!joined(&masked).contains("9a1c7e"), "{}", joined(&masked));
    let shape = |events: &[Value]| {
        json!(Vec::from_iter(events.iter().map(|it| [
            &it["type"],
            &it["seq"],
            &it["data"]["usage"]
        ])))
    };
    assert_eq!(shape(&masked), shape(&plain));
    let reply = masked.iter().find(|event| event["type"] == "assistant/message").unwrap();
    let first = items(&reply["data"]["stream"][0]["texts"])[0].as_str().unwrap();
    assert!(first.starts_with("Use ") && first.ends_with(" now"), "{first}");
}
