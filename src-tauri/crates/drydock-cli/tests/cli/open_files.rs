//! A change may move more folders than the process can have files open.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use drydock_testkit::{Scratch, needs_dsh};
use serde_json::{Value, json};

use crate::{Drydock, PROGRAM, items, string, text};

const SESSIONS: usize = 600;

/// That leaves room for the locks of some of the sessions.
fn with_few_files(scratch: &Scratch, arguments: &[&str]) -> Value {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 550 && exec "$@""#, "sh", PROGRAM, "--json"]).args(arguments);
    command.envs(scratch.command().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn they_are_imported_moved_and_put_back() {
    let scratch = Scratch::empty();
    let (file, old, new) =
        (scratch.folder("in").join("chats.json"), scratch.folder("old"), scratch.folder("new"));
    let chat = |at| json!({"messages": [{"role": "user", "content": format!("Task {at}")}]});
    fs::write(&file, (0..SESSIONS).map(chat).collect::<Value>().to_string()).unwrap();
    let imported = with_few_files(&scratch, &["import", text(&file), "--workspace", text(&old)]);
    assert_eq!(items(&imported["imported"]).len(), SESSIONS);
    let logs = scratch.logs();

    let moved =
        with_few_files(&scratch, &["workspace", "relocate", text(&old), text(&new), "--apply"]);
    assert_eq!(items(&moved["sessions"]).len(), SESSIONS);
    with_few_files(&scratch, &["undo"]);
    assert!(scratch.logs() == logs);
    needs_dsh!();
    let ends = [0, SESSIONS - 1].map(|at| string(&imported["imported"][at]["id"]));
    scratch.check_only(&ends).accepted();
}
