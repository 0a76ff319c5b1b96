//! Files that cannot be imported, and what is said of them.

use std::fs;

use drydock_testkit::Scratch;

use super::Chat;
use crate::{Drydock, column, items, string, text};

#[test]
fn a_bad_file_is_skipped_with_its_reason_and_a_chat_with_no_folder_needs_one() {
    let scratch = Scratch::empty();
    let folder = scratch.folder("chats");
    let good = Chat::new(&scratch, "good").turn("Ahoy", "Ahoy").save();
    fs::write(folder.join("conversations.json"), r#"[{"title": "Cut off", "mapping": {"a"#)
        .unwrap();
    fs::write(folder.join("package.json"), r#"{"name": "no chat"}"#).unwrap();
    let plain = folder.join("plain.json");
    fs::write(
        &plain,
        r#"[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]"#,
    )
    .unwrap();

    scratch.refused(&["import", text(&folder.join("package.json"))], "not-session-archive");
    scratch.refused(
        &["import", &good, text(&plain), "--workspace", text(&folder), "--title=One"],
        "title-for-many",
    );
    let done = scratch.refused(&["import", text(&folder)], "unreadable-chat");
    let reasons: Vec<_> = items(&done["skipped"]).iter().map(|it| string(&it["reason"])).collect();
    assert_eq!(reasons, ["unreadable-chat", "workspace-needed"]);
    assert_eq!(done["imported"][0]["title"], "Ahoy");

    let done = scratch.ok(&["import", text(&plain), "--fallback", text(&folder)]);
    assert_eq!(done["imported"][0]["cwd"], text(&folder));
    scratch.refused(&["import", "https://example.invalid/share/abc"], "not-a-share");
}

#[test]
fn discover_and_import_say_which_files_they_cannot_read_and_why() {
    let scratch = Scratch::empty();
    let folder = scratch.folder("chats/sessions/2026/09/08");
    let gbk = b"[{\"role\": \"user\", \"content\": \"\xD5\xC7\xB3\xB1\"}]";
    let strange = br#"{"type": "turn_context", "payload": {}}
        {"type": "said", "payload": "High tide?"}"#;
    for (name, bytes) in [
        ("a-gbk.json", &gbk[..]),
        ("rollout-b.jsonl", br#"{"format": "unheard of"}"#),
        ("rollout-c.jsonl", strange),
        ("settings.json", br#"{"theme": "dark"}"#),
    ] {
        fs::write(folder.join(name), bytes).unwrap();
    }
    let skipped = |path: &str| column(&scratch.ok(&["discover", path])["skipped"], "reason");
    assert_eq!(skipped(text(&folder)), ["unreadable-chat", "unreadable-chat", "not-utf8"]);
    assert_eq!(skipped(text(&folder.join("settings.json"))), ["no-chat"]);

    let zipped = scratch.folder("out").join("export.zip");
    crate::archives::zip(text(&zipped), &vec![("conversations.json".to_owned(), gbk.to_vec())]);
    for file in [folder.join("a-gbk.json"), zipped] {
        scratch.refused(&["import", text(&file), "--workspace", text(&folder)], "not-utf8");
    }
}
