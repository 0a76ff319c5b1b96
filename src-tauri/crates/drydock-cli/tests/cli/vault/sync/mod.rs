//! Two computers, each with its own folder for the project.

mod changes;
mod computers;
mod dsh;
mod folders;
#[cfg(target_os = "linux")]
mod model;
mod secrets;

use std::fs;
use std::path::PathBuf;

use drydock_testkit::{
    Proxy, Scratch, Server, files_under, first_turn, needs_dsh, pack, rows, with_turn,
};
use serde_json::{Value, json};

use super::{answer_of, with_login};
use crate::link::{linked, open, shown};
use crate::stored::stored;
use crate::{Drydock, column, items, string, text};

const KEY: &str = "sk-4f9a1c7be2d84a6fb03e5d17c9a8b2e6";

struct TwoComputers {
    desktop: Scratch,
    laptop: Scratch,
    place: String,
    phrase: String,
}

fn join(place: &str, phrase: &str, computer: &Scratch, name: &str) {
    answer_of(
        with_login(computer).env("DRYDOCK_RECOVERY_PHRASE", phrase).args(["vault", "join", place]),
    );
    computer.ok(&["vault", "computers", "rename", name]);
}

impl TwoComputers {
    /// They have not synced yet.
    fn of(desktop: Scratch, place: Option<String>) -> Self {
        fs::write(desktop.folder("drive").join("other file"), "").unwrap();
        let place = place.unwrap_or(text(&desktop.folder("drive").join("vault")).to_owned());
        let made = answer_of(with_login(&desktop).args(["vault", "init", &place]));
        desktop.ok(&["vault", "computers", "rename", "desktop"]);
        let (phrase, laptop) = (string(&made["recoveryPhrase"]).to_owned(), Scratch::empty());
        join(&place, &phrase, &laptop, "laptop");
        Self { desktop, laptop, place, phrase }
    }

    /// With `count` sessions of one turn, which both have.
    fn with_sessions(count: usize) -> Self {
        let pair = Self::of(Scratch::empty(), None);
        (0..count).for_each(|at| add_session(&pair.desktop, &format!("session-{at}"), "app"));
        pair.desktop.ok(&["vault", "snapshot"]);
        pair.laptop.ok(&["vault", "sync", "--map", &mapping(&pair.desktop, &pair.laptop, "app")]);
        pair
    }

    /// Until both have all, after which a sync changes nothing.
    #[track_caller]
    fn settle(&self) {
        for computer in [&self.desktop, &self.laptop].repeat(2) {
            sync(computer);
        }
        for computer in [&self.desktop, &self.laptop] {
            let report = sync(computer);
            assert_eq!((&report["operations"], &report["waiting"]), (&json!([]), &json!([])));
        }
        assert_eq!(summary(&self.desktop), summary(&self.laptop));
    }
}

fn project(computer: &Scratch, name: &str) -> PathBuf {
    drydock_core::real_folder(text(&computer.folder(name))).unwrap().into()
}

fn mapping(from: &Scratch, to: &Scratch, name: &str) -> String {
    format!("{}={}", project(from, name).display(), project(to, name).display())
}

fn add_session(computer: &Scratch, id: &str, folder: &str) {
    add_session_saying(computer, id, folder, &format!("First of {id}"));
}

fn add_session_saying(computer: &Scratch, id: &str, folder: &str, prompt: &str) {
    let header = json!({"type": "session", "version": 4, "id": id, "createdAt": 1, "cwd": project(computer, folder), "isSeeded": false, "delegationDepth": 0});
    computer.add_log(&header, first_turn(&header, prompt));
}

fn add_turn(computer: &Scratch, id: &str, prompt: &str) {
    fs::write(computer.log_path(id), with_turn(computer.log(id), prompt)).unwrap();
}

fn append(computer: &Scratch, id: &str, events: impl IntoIterator<Item = Value>) {
    let log = computer.log(id);
    let events = events.into_iter().zip(rows(&log).len() - 1..).map(|(mut event, seq)| {
        (event["seq"], event["time"]) = (seq.into(), 2.into());
        event
    });
    fs::write(computer.log_path(id), [log, pack(events)].concat()).unwrap();
}

fn prompt(text: &str) -> Value {
    json!({"id": text, "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": text}]})
}

fn start_turn(computer: &Scratch, id: &str, turn: u32, text: &str) {
    let start = json!({"type": "turn/start", "data": {"turn": turn}});
    append(
        computer,
        id,
        [start, json!({"type": "user/message", "data": prompt(text), "surfaceOp": "append"})],
    );
}

#[track_caller]
fn sync(computer: &Scratch) -> Value {
    computer.ok(&["vault", "sync"])
}

fn prompts(computer: &Scratch, id: &str) -> Vec<String> {
    let mut rows = rows(&computer.log(id));
    rows.retain(|row| row["type"] == "user/message" && row["data"]["source"]["kind"] == "user");
    rows.iter().map(|row| string(&row["data"]["content"][0]["text"]).to_owned()).collect()
}

fn summary(computer: &Scratch) -> Vec<Value> {
    let list = computer.ok(&["list", "--subagents"]);
    let describe = |row: &Value| {
        json!(["id", "title", "turns", "pinned", "archived", "parent", "tags"].map(|key| &row[key]))
    };
    let mut rows: Vec<_> = items(&list["sessions"]).iter().map(describe).collect();
    rows.sort_by_key(Value::to_string);
    rows
}

fn text_in(computer: &Scratch) -> String {
    let files = files_under(&computer.home()).into_values();
    let unpacked = files.map(|bytes| zstd::decode_all(&bytes[..]).unwrap_or(bytes));
    unpacked.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}
