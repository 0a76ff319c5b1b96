//! The real `drydock` command on homes that real DSH wrote, with real DSH judging each write.
#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod archives;
mod backup_truth;
mod backups;
mod bad_input;
mod beside_dsh;
mod browsing;
mod chat_limits;
mod chat_prose;
mod chat_samples;
mod chats;
mod compacting;
mod doctor;
mod erasing;
mod exports;
#[cfg(target_os = "linux")]
mod faults;
mod hiding;
mod imports;
mod language;
mod limits;
mod link;
mod link_guards;
mod listing;
mod litter;
mod mcp;
mod messages;
mod moving;
mod newer_dsh;
mod notes;
mod old_formats;
mod open_files;
mod printing;
mod read_only_homes;
mod repairing;
mod restoring;
mod restoring_folders;
mod search;
mod secrets;
mod sharing;
#[cfg(unix)]
mod snapshots;
mod sqlite_store;
mod storage;
mod stored;
mod stuck;
mod systems;
mod tags;
mod trash;
mod trash_cleanup;
mod undoing;
mod usage;
mod vault;
mod versions;
mod workspaces;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use drydock_testkit::{Scratch, files_under};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_drydock");

type Files = BTreeMap<PathBuf, Vec<u8>>;

trait Drydock {
    /// The command, as run by a user who has only this scratch folder, and reads English.
    fn command(&self) -> Command;
    fn run(&self, arguments: &[&str]) -> Output;
    /// The JSON of a command that must succeed.
    fn ok(&self, arguments: &[&str]) -> Value;
    /// The JSON of a command that must exit with 1 and this error code.
    fn refused(&self, arguments: &[&str], code: &str) -> Value;
    /// The list's row for a session; null if there is none.
    fn row(&self, id: &str) -> Value;
    /// Exports to a new file, and returns its path.
    fn export(&self, selection: &[&str]) -> String;
    fn logs(&self) -> Files;
    /// The workspaces, pins and archive in `workspace.json`, without times.
    fn registry(&self) -> Value;
}

impl Drydock for Scratch {
    fn command(&self) -> Command {
        let mut command = Command::new(PROGRAM);
        command.env("DSH_HOME", self.home()).env("DRYDOCK_DIR", self.folder("own"));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.folder("user"))));
        command.envs(["TMPDIR", "TMP"].map(|name| (name, self.folder("tmp"))));
        command.env_remove("DSH_SESSION_ID").env("LC_ALL", "C");
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command().args(arguments).output().unwrap()
    }

    #[track_caller]
    fn ok(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    fn refused(&self, arguments: &[&str], code: &str) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), answer["error"]["code"].as_str()),
            (Some(1), Some(code)),
            "{arguments:?}: {answer}"
        );
        assert!(answer["error"]["message"].is_string() && answer["error"]["hint"].is_string());
        answer
    }

    #[track_caller]
    fn row(&self, id: &str) -> Value {
        let list = self.ok(&["list", "--subagents"]);
        items(&list["sessions"]).iter().find(|row| row["id"] == id).cloned().unwrap_or_default()
    }

    #[track_caller]
    fn export(&self, selection: &[&str]) -> String {
        let folder = self.folder("exports");
        let path = folder.join(format!("{}.zip", folder.read_dir().unwrap().count()));
        self.ok(&[&["export", "-o", text(&path)], selection].concat());
        text(&path).to_owned()
    }

    fn logs(&self) -> Files {
        files_under(&self.home().join("sessions"))
    }

    fn registry(&self) -> Value {
        let file = std::fs::read(self.home().join("storages/workspace.json")).unwrap();
        let mut registry: Value = serde_json::from_slice(&file).unwrap();
        for workspace in registry["tables"]["workspaces"].as_object_mut().unwrap().values_mut() {
            workspace["updatedAt"].take();
        }
        registry
    }
}

/// Sessions of the sample home, with 3, 2 and 2 turns. The first has a subagent.
const HEIGHTS: &str = "session-sample-heights";
const OFFLINE: &str = "session-sample-offline";
const HARMONICS: &str = "session-sample-harmonics";

/// The home that `drydock demo` makes, with its projects in `home/projects`.
fn sample() -> Scratch {
    let scratch = Scratch::empty();
    std::fs::remove_dir_all(scratch.home()).unwrap();
    scratch.ok(&["demo", text(&scratch.home())]);
    scratch
}

/// As DSH would, with a log in the current format.
fn add_turn(scratch: &Scratch, id: &str, prompt: &str) {
    let log = drydock_testkit::with_turn(scratch.log(id), prompt);
    std::fs::write(scratch.log_path(id), log).unwrap();
}

fn column(list: &Value, key: &str) -> Vec<Value> {
    items(list).iter().map(|item| item[key].clone()).collect()
}

fn has_note(answer: &Value, code: &str) -> bool {
    items(&answer["notes"]).iter().any(|note| note["code"] == code)
}

/// The JSON of a command that must exit with 1, whatever it says.
#[track_caller]
fn failed(scratch: &Scratch, arguments: &[&str]) -> Value {
    let output = scratch.run(&[arguments, &["--json"]].concat());
    assert_eq!(output.status.code(), Some(1), "{arguments:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// As a path stands inside a string of JSON.
fn escaped(path: &Path) -> String {
    text(path).replace('\\', r"\\")
}

/// A folder of another OS, and the user's directory there.
const FOREIGN: (&str, &str) = if cfg!(windows) {
    ("/Users/Ann/My App", "/Users/Ann")
} else {
    (r"C:\Users\Ann\My App", r"c:\users\ann")
};

/// Where Windows cannot have a file named as one of its devices, another name.
const fn unless_on_windows(name: &'static str) -> &'static str {
    if cfg!(windows) { "src/plain.c" } else { name }
}

#[track_caller]
fn string(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The files under `root` that hold `word`, packed with zstd or not.
fn files_holding(root: &Path, word: &str) -> Vec<PathBuf> {
    let holds = |bytes: &Vec<u8>| {
        String::from_utf8_lossy(&zstd::decode_all(&bytes[..]).unwrap_or_else(|_| bytes.clone()))
            .contains(word)
    };
    files_under(root).into_iter().filter(|(_, bytes)| holds(bytes)).map(|(name, _)| name).collect()
}
