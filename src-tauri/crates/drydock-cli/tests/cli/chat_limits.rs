//! A chat file that is too large is refused at once, and a long one takes little memory.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

use drydock_testkit::{Scratch, files_under};
use serde_json::{Value, json};

use crate::archives::zip;
use crate::{PROGRAM, items, string, text};

/// The caps are on memory and on processor time, so a busy machine does not trip them.
fn import_within(megabytes: u32, scratch: &Scratch, file: &Path) -> Value {
    let script = format!(r#"ulimit -d {megabytes}000 && ulimit -t 60 && exec "$@""#);
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh", PROGRAM, "import", text(file), "--json", "--no-redact"]);
    command.args(["--dry-run", "--workspace", text(&scratch.folder("project"))]);
    command.env("DSH_HOME", scratch.home()).env("DRYDOCK_DIR", scratch.folder("own"));
    // The cap would also count the space that mimalloc reserves and never touches.
    command.env("MIMALLOC_DISALLOW_ARENA_ALLOC", "1");
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn a_small_file_that_unpacks_to_too_many_values_or_bytes_is_refused() {
    let scratch = Scratch::empty();
    let wide = |values: usize| {
        let zeros = "0,".repeat(values);
        format!("{{\"role\":\"user\",\"content\":[{zeros}0]}}\n").into_bytes()
    };
    let (some, many) = (wide(4_100_000), wide(20_000_000));
    let file = |name: &str| scratch.folder("in").join(name);
    zip(text(&file("export.zip")), &vec![("conversations.json".to_owned(), some.clone())]);
    zip(text(&file("folder.zip")), &vec![("chats/chat.jsonl".to_owned(), some.clone())]);
    let packed = zstd::encode_all(&many[..], 1).unwrap();
    fs::write(file("chat.jsonl.zst"), packed).unwrap();
    fs::write(file("chat.json"), some).unwrap();
    for (name, cause) in [
        ("export.zip", " values"),
        ("folder.zip", " values"),
        ("chat.json", " values"),
        ("chat.jsonl.zst", "times its size"),
    ] {
        let error = import_within(200, &scratch, &file(name))["error"].take();
        assert!(
            error["code"] == "too-large" && string(&error["message"]).contains(cause),
            "{error}"
        );
    }
    assert!(files_under(&scratch.home()).is_empty());
}

#[test]
fn a_long_chat_takes_little_more_memory_than_its_text() {
    let scratch = Scratch::empty();
    let node = |at: usize| {
        let (role, parent) =
            (["user", "assistant"][at % 2], at.checked_sub(1).map(|it| it.to_string()));
        let content = json!({"content_type": "text", "parts": [format!("Message {at}.")]});
        (
            at.to_string(),
            json!({"parent": parent, "message": {"author": {"role": role}, "content": content}}),
        )
    };
    let export =
        json!([{"mapping": Value::from_iter((0..20_000).map(node)), "current_node": "19999"}]);
    let file = scratch.folder("in").join("conversations.json");
    fs::write(&file, export.to_string()).unwrap();
    // Its 3 MB, parsed all at once, take more than this.
    let done = import_within(70, &scratch, &file);
    assert_eq!(items(&done["imported"])[0]["turns"], 10_000);
}
