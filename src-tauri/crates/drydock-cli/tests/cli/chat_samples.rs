//! The samples of other tools' chats.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use drydock_testkit::{Scratch, chat_samples, files_under, needs_dsh, rows};
use serde_json::Value;

use crate::chat_prose::lost_from;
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
                if seen.insert(file.clone()) {
                    samples.push((copy.join(file), sample));
                }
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

/// What the sessions of one sample show.
#[derive(Default)]
struct Shown {
    /// The main sessions, each with the last thing said in it.
    last_words: Vec<(String, String)>,
    /// The prompts and replies of those.
    words: String,
    typed: String,
    folded: String,
    /// Every title, and every message of every role.
    all: String,
}

impl Shown {
    fn of(scratch: &Scratch, sessions: &[Value]) -> Self {
        let mut shown = Self::default();
        for session in sessions {
            let (id, mut last) = (string(&session["id"]), String::new());
            shown.all.extend(session["title"].as_str());
            for message in items(&scratch.ok(&["show", id])["messages"]) {
                let (role, text) = (string(&message["role"]), string(&message["text"]));
                shown.all.push_str(text);
                if role == "user" {
                    shown.typed.push_str(text);
                }
                if role == "context" && text.starts_with("[Edited, retried or undone in ") {
                    shown.folded.push_str(text);
                }
                if session["parent"].is_null() && ["user", "assistant"].contains(&role) {
                    shown.words.push_str(text);
                    last = text.to_owned();
                }
            }
            if session["parent"].is_null() {
                shown.last_words.push((id.to_owned(), last));
            }
        }
        shown
    }

    fn faults(&self, expected: &Value) -> Vec<String> {
        let mut faults = Vec::new();
        if expected["conversations"] != self.last_words.len() {
            faults.push(format!("{} conversations", self.last_words.len()));
        }
        let mut rest = self.words.as_str();
        for kept in strings(expected, "must_keep") {
            match rest.split_once(kept) {
                Some((_, after)) => rest = after,
                None => faults.push(format!("lacks {kept:?}")),
            }
        }
        let typed = strings(expected, "must_not_be_user_text").filter(|it| self.typed.contains(it));
        faults.extend(typed.map(|foreign| format!("shows {foreign:?} as typed")));
        let is_folded = |text: &&str| self.folded.contains(text) && !self.words.contains(text);
        let unfolded = strings(expected, "must_be_folded").filter(|it| !is_folded(it));
        faults.extend(unfolded.map(|abandoned| format!("does not fold {abandoned:?}")));
        faults
    }
}

/// The list that a sample's `expected.json` may have at `key`.
fn strings<'a>(expected: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    expected[key].as_array().into_iter().flatten().map(string)
}

/// Imports one sample. Returns its source, what it shows, and what is wrong with it.
fn import(scratch: &Scratch, file: &Path, expected: &Value) -> (String, Shown, Vec<String>) {
    let project = scratch.folder("project");
    let arguments = ["--workspace", text(&project), "--duplicates=copy", "--no-redact"];
    let done = scratch.ok(&[&["import", text(file)], &arguments[..]].concat());
    let (first, shown) = (&done["imported"][0], Shown::of(scratch, items(&done["imported"])));
    let source = string(&first["sourceId"]).split(':').next().unwrap();
    let mut faults = shown.faults(expected);
    if expected.get("title").is_some_and(|title| *title != first["title"]) {
        faults.push(format!("has the title {}", first["title"]));
    }
    let recorded =
        rows(&scratch.log(string(&first["id"]))).pop().unwrap()["data"]["content"].take();
    if expected.get("released_digest").is_some_and(|digest| *digest != recorded) {
        faults.push("would not be known again where release 0.1.0 imported it".to_owned());
    }

    let account = items(&done["notes"]).iter().find(|it| it["code"] == "accounted").unwrap();
    let reasons = items(&account["leftOut"]).iter().map(|it| string(&it["reason"]));
    let losses = items(&done["notes"]).iter().filter_map(|note| note["loss"].as_str());
    let reasons: Vec<_> = reasons.chain(losses).collect();
    let not_understood = reasons.iter().filter(|reason| reason.ends_with("-record"));
    faults.extend(not_understood.map(|reason| format!("has an {reason}")));
    let lost = lost_from(file, source, &shown.all, &reasons);
    faults.extend(lost.iter().map(|prose| format!("loses {prose}")));
    (source.to_owned(), shown, faults)
}

#[test]
fn every_sample_arrives_whole_and_dsh_sends_its_model_just_what_is_live() {
    let scratch = Scratch::empty();
    let samples = samples(&scratch);
    let sources_before = files_under(&scratch.folder("samples-0"));
    let (mut faults, mut imported, mut sources) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (file, expected) in &samples {
        let (source, shown, found) = import(&scratch, file, expected);
        faults.extend(found.iter().map(|fault| format!("{}: {fault}", file.display())));
        sources.insert(source);
        imported.push((file, expected, shown.last_words));
    }
    let found = scratch.ok(&["discover", text(&scratch.folder("samples-0"))]);
    assert_eq!(found["skipped"], serde_json::json!([]));
    let has_folder = |(file, expected): &&(PathBuf, Value)| {
        expected["folder"].is_string() && file.starts_with(scratch.folder("samples-0"))
    };
    for (file, expected) in samples.iter().filter(has_folder) {
        let is_its = |chat: &&Value| Path::new(string(&chat["path"])).starts_with(file);
        let folder = items(&found["found"]).iter().find(is_its).map(|chat| &chat["folder"]);
        if folder != Some(&expected["folder"]) {
            faults.push(format!("{}: has the folder {folder:?}", file.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(sources.len() >= 24, "{sources:?}");
    assert!(files_under(&scratch.folder("samples-0")) == sources_before, "a source was written to");

    needs_dsh!();
    let verdict = scratch.check().accepted();
    for (file, expected, last_words) in imported {
        let sent: String = last_words.iter().map(|(id, _)| verdict.sent_to_model(id)).collect();
        let live =
            last_words.iter().map(|(_, words)| &**words).chain(strings(expected, "must_be_sent"));
        let unsent = live.filter(|words| !sent.contains(words));
        faults.extend(unsent.map(|words| format!("{}: does not send {words:?}", file.display())));
        let gone = strings(expected, "must_not_be_sent").chain(strings(expected, "must_be_folded"));
        let gone = gone.filter(|words| sent.contains(words));
        faults.extend(gone.map(|words| format!("{}: sends {words:?}", file.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
