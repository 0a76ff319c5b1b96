//! Secrets in a chat that is imported.

use std::fs;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use super::{Chat, KEY, id_of, note};
use crate::chat_samples::said_in;
use crate::{Drydock, files_holding, string};

#[test]
fn secrets_are_masked_by_default_and_an_original_is_erased_with_its_session() {
    let scratch = Scratch::empty();
    let padding = "x".repeat(60);
    let file = Chat::new(&scratch, "keys")
        .turn(&format!("{padding} {KEY}"), "Write to ann@example.org.")
        .say(
            "assistant",
            json!([{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": KEY}}]),
        )
        .say("user", json!([{"type": "tool_result", "tool_use_id": "a", "content": KEY}]))
        .save();
    let holders = |word: &str| files_holding(&scratch.home(), word).len();

    let done = scratch.ok(&["import", &file]);
    assert_eq!(note(&done, "masked")["count"], 3);
    assert_eq!((holders(&KEY[..16]), holders("ann@example.org")), (0, 1));
    scratch.ok(&["delete", id_of(&done), "--permanent", "--apply"]);

    let done = scratch.ok(&["import", &file, "--redact-personal", "--keep-originals"]);
    let [original] = &files_holding(&scratch.home(), "ann@example.org")[..] else { panic!() };
    assert_eq!(fs::read(scratch.home().join(original)).unwrap(), fs::read(&file).unwrap());
    assert!(string(&done["operation"]["sessions"][0]["origin"]).ends_with(&file));
    needs_dsh!();
    scratch.check().accepted();
    let mut export =
        zip::ZipArchive::new(fs::File::open(scratch.export(&["--all"])).unwrap()).unwrap();
    export.extract(scratch.folder("unzipped")).unwrap();
    assert!(files_holding(&scratch.folder("unzipped"), KEY).is_empty());
    scratch.ok(&["delete", id_of(&done), "--permanent", "--apply"]);
    assert_eq!((holders(KEY), holders("keys.jsonl")), (0, 0));

    let done = scratch.ok(&["import", &file, "--no-redact", "--title", "Keys"]);
    assert!(said_in(&scratch, id_of(&done))[0].1.ends_with(KEY));
    assert_eq!(done["imported"][0]["title"], "Keys");
}

#[test]
fn import_and_export_mask_secrets_by_name_and_place_and_leave_code_alone() {
    let said = "db:\n  password: §\nmysql -uroot -p§ shop\nIDENTIFIED BY '§';\n服务器密码是§，别外传\n\
        password = base64.b64decode(raw)";
    let (whole, masked) =
        (said.replace('§', "Ab&9xKq27Lm"), said.replace('§', "[redacted password]"));
    let scratch = Scratch::empty();
    let file = Chat::new(&scratch, "keys").turn("Why?", &whole).save();

    let done = scratch.ok(&["import", &file]);
    assert_eq!(said_in(&scratch, id_of(&done))[1].1, masked);
    scratch.ok(&["undo"]);

    let done = scratch.ok(&["import", &file, "--no-redact"]);
    let exported = fs::read(scratch.export(&[id_of(&done), "--format", "json"])).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&exported).unwrap()["messages"][1]["content"],
        masked
    );
}
