//! What the command prints for people. `UPDATE_EXPECT=1` rewrites the snapshots.

use std::fs;

use drydock_testkit::Scratch;
use expect_test::expect_file;
use regex::Regex;
use serde_json::json;

use crate::{Drydock, string, text};

/// What differs from run to run, and what stands in its place.
const VARYING: [(&str, &str); 5] = [
    (r"\d{8}-\d{6}-\S+", "<entry>"),
    (r"(session-)?[0-9a-f]{8}(-[0-9a-f-]{27})?\b", "<id>"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d", "<time>"),
    (r" *\d[\d.]* [kM]?B\b", " <size>"),
    (r" {3,}", "  "),
];

#[test]
fn the_text_of_everyday_commands() {
    expect_file!["snapshots/commands.txt"].assert_eq(&everyday_commands("C"));
}

#[test]
fn the_text_of_everyday_commands_in_chinese() {
    expect_file!["snapshots/commands.zh-CN.txt"].assert_eq(&everyday_commands("zh_CN.UTF-8"));
}

fn everyday_commands(locale: &str) -> String {
    let scratch = Scratch::empty();
    let (project, file) = (scratch.folder("tides"), scratch.folder("chats").join("chat.json"));
    let messages = json!([
        {"role": "user", "content": "When is high tide?"},
        {"role": "assistant", "content": "At noon."},
    ]);
    fs::write(&file, json!({"title": "High tide", "messages": messages}).to_string()).unwrap();
    let root = text(project.parent().unwrap());
    let mut printed = String::new();
    let mut run = |arguments: &[&str]| {
        let output = scratch.command().env("LC_ALL", locale).args(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let (line, code) = (arguments.join(" "), output.status.code().unwrap());
        printed += &format!("$ drydock {line}\n{out}{err}(exit {code})\n\n");
    };
    run(&["list"]);
    run(&["import", text(&file), "--workspace", text(&project), "--dry-run"]);
    run(&["import", text(&file), "--workspace", text(&project)]);
    let list = scratch.ok(&["list"]);
    let id = string(&list["sessions"][0]["id"]);
    for arguments in [
        &["list"][..],
        &["show", id],
        &["search", "noon"],
        &["rename", id, "Tides"],
        &["pin", id],
        &["workspace", "list"],
        &["doctor"],
        &["delete", id],
        &["delete", id, "--apply"],
        &["trash", "list"],
        &["show", "nothing"],
        &["undo"],
        &["history"],
    ] {
        run(arguments);
    }
    let mut printed = printed.replace(root, "<scratch>");
    for (pattern, placeholder) in VARYING {
        printed = Regex::new(pattern).unwrap().replace_all(&printed, placeholder).into_owned();
    }
    printed
}
