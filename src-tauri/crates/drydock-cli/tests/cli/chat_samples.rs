//! The samples of other tools' chats.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use drydock_testkit::{Scratch, chat_samples, files_under, needs_dsh};
use serde_json::Value;

use crate::{Drydock, PROGRAM, items, string, text};

/// Each sample's file, in a copy of its folder, with what is expected of it.
fn samples(scratch: &Scratch) -> Vec<(PathBuf, Value)> {
    let more = std::env::var_os("DRYDOCK_MORE_CHATS").map(PathBuf::from);
    let (mut samples, mut seen) = (Vec::new(), BTreeSet::new());
    for (at, root) in [chat_samples()].into_iter().chain(more).enumerate() {
        let copy = scratch.copy_into(&format!("samples-{at}"), &root);
        for (name, bytes) in files_under(&root).iter().filter(|it| it.0.ends_with("expected.json"))
        {
            for sample in serde_json::from_slice::<Vec<Value>>(bytes).unwrap() {
                let file = name.with_file_name(string(&sample["file"]));
                samples.extend(seen.insert(file.clone()).then(|| (copy.join(file), sample)));
            }
        }
    }
    samples
}

/// Each prompt and reply of a session, and whether it is shown as typed by the user.
pub fn said_in(scratch: &Scratch, id: &str) -> Vec<(bool, String)> {
    let shown = scratch.ok(&["show", id]);
    let said = items(&shown["messages"]).iter().filter_map(|entry| {
        let is_user = entry["role"] == "user";
        (is_user || entry["role"] == "assistant")
            .then(|| (is_user, string(&entry["text"]).to_owned()))
    });
    said.collect()
}

#[test]
fn every_sample_gives_its_expected_result_and_dsh_continues_it() {
    let scratch = Scratch::empty();
    let (project, samples) = (scratch.folder("project"), samples(&scratch));
    let sources_before = files_under(&scratch.folder("samples-0"));
    let (mut faults, mut last_words, mut sources) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (file, expected) in &samples {
        let mut fault = |what: String| faults.push(format!("{}: {what}", file.display()));
        let done =
            scratch.ok(&["import", text(file), "--workspace", text(&project), "--duplicates=copy"]);
        let (mut words, mut typed, mut count) = (String::new(), String::new(), 0);
        for session in items(&done["imported"]) {
            let (id, said) = (string(&session["id"]), said_in(&scratch, string(&session["id"])));
            sources.insert(string(&session["sourceId"]).split(':').next().unwrap().to_owned());
            typed
                .extend(said.iter().filter(|(is_user, _)| *is_user).map(|(_, text)| text.as_str()));
            if session["parent"].is_null() {
                count += 1;
                words.extend(said.iter().map(|(_, text)| text.as_str()));
                last_words.push((id.to_owned(), said.last().unwrap().1.clone()));
            }
        }
        if expected["conversations"] != count {
            fault(format!("{count} conversations"));
        }
        let mut rest = words.as_str();
        for kept in items(&expected["must_keep"]).iter().map(string) {
            match rest.split_once(kept) {
                Some((_, after)) => rest = after,
                None => fault(format!("lacks {kept:?}")),
            }
        }
        for foreign in items(&expected["must_not_be_user_text"]).iter().map(string) {
            if typed.contains(foreign) {
                fault(format!("shows {foreign:?} as typed"));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(sources.len() >= 18, "{sources:?}");
    assert!(files_under(&scratch.folder("samples-0")) == sources_before, "a source was written to");

    needs_dsh!();
    let verdict = scratch.check().accepted();
    for (id, words) in last_words {
        assert!(verdict.sent_to_model(&id).contains(&words), "{id} was not sent {words:?}");
    }
    assert_eq!(scratch.ok(&["doctor"])["findings"], serde_json::json!([]));
}

#[test]
fn discover_finds_each_chat_in_its_tools_usual_place_and_marks_what_is_imported() {
    let scratch = Scratch::empty();
    let mut expected = 0;
    for (file, sample) in samples(&scratch) {
        let is_home = |folder: &&Path| {
            folder.ends_with("home") && folder.starts_with(scratch.folder("samples-0"))
        };
        if let Some(home) = file.ancestors().find(is_home) {
            scratch.copy_into("user", home);
            expected += sample["conversations"].as_u64().unwrap() as usize;
        }
    }
    // The samples lie where Linux has them.
    let user = scratch.folder("user");
    if cfg!(windows) {
        let data = scratch.folder("user/AppData/Roaming");
        std::fs::rename(user.join(".config/Code"), data.join("Code")).unwrap();
        std::fs::rename(user.join(".reasonix"), data.join("reasonix")).unwrap();
    } else if cfg!(target_os = "macos") {
        let data = scratch.folder("user/Library/Application Support");
        std::fs::rename(user.join(".config/Code"), data.join("Code")).unwrap();
    }
    let found = |scratch: &Scratch| {
        // No variable of whoever runs the tests may lead to their own chats.
        let mut command = Command::new(PROGRAM);
        let own = scratch.command();
        command.env_clear().envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = command.args(["discover", "--json"]).output().unwrap();
        items(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["found"]).to_vec()
    };
    // Aider's lie in a project, which is no workspace yet.
    let before = found(&scratch);
    assert!(before.iter().all(|chat| chat["status"] == "new" && chat["title"].is_string()));
    assert_eq!(before.len(), expected - 2, "{before:#?}");

    let (chat, project) = (&before[3], scratch.folder("user/project"));
    let only = ["--only", string(&chat["id"]), "--workspace", text(&project)];
    let done = scratch.ok(&[&["import", text(&scratch.folder("user"))], &only[..]].concat());
    assert_eq!(done["imported"][0]["title"], chat["title"]);
    scratch.refused(&["import", string(&chat["path"]), "--only", "codex:gone"], "no-session");

    let after = found(&scratch);
    assert_eq!(after.len(), expected);
    let marked: Vec<_> = after.iter().filter(|chat| chat["status"] != "new").collect();
    assert!(
        matches!(marked[..], [it] if it["id"] == chat["id"] && it["session"] == done["imported"][0]["id"])
    );
}
