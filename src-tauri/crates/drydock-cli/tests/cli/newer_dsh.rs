//! Homes that a newer DSH has used. No such DSH can be run, so its records are added to real logs.

mod asking_dsh;
mod reading;
mod records;
mod rewriting;
mod surroundings;
mod unknown;

use std::fs;

use drydock_testkit::{Scratch, pack, rows};
use serde_json::{Value, json};

use crate::items;

/// A session's header and events, to be changed and saved in place.
struct Log {
    rows: Vec<Value>,
}

impl Log {
    fn of(scratch: &Scratch, id: &str) -> Self {
        Self { rows: rows(&scratch.log(id)) }
    }

    fn save(&self, scratch: &Scratch) {
        fs::write(scratch.log_path(self.id()), pack(&self.rows)).unwrap();
    }

    fn id(&self) -> &str {
        crate::string(&self.rows[0]["id"])
    }

    fn next_seq(&self) -> usize {
        self.rows.len() - 1
    }

    /// Appends an event. One of a plugin is marked ignorable.
    fn add(&mut self, kind: &str, data: Value) -> &mut Value {
        let mut row = json!({"type": kind, "seq": self.next_seq(), "time": 1, "data": data});
        if kind.starts_with("plugin:") {
            row["ignorable"] = true.into();
        } else if kind.ends_with("/message") {
            row["surfaceOp"] = "append".into();
        }
        self.rows.push(row);
        self.rows.last_mut().unwrap()
    }

    fn data_of(&self, kind: &str) -> Vec<&Value> {
        self.rows.iter().filter(|row| row["type"] == kind).map(|row| &row["data"]).collect()
    }
}

fn append(scratch: &Scratch, id: &str, kind: &str, data: Value) {
    let mut log = Log::of(scratch, id);
    log.add(kind, data);
    log.save(scratch);
}

/// The doctor's findings about `id`, each as its code, its grade and whether it can be repaired.
fn findings(scratch: &Scratch, arguments: &[&str], id: &str) -> Value {
    let output = crate::Drydock::run(scratch, &[&["doctor", "--json"], arguments].concat());
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    let own = items(&answer["findings"]).iter().filter(|finding| finding["sessionId"] == id);
    own.map(|it| json!([it["code"], it["severity"], it["repairable"]])).collect()
}

fn note_codes(answer: &Value) -> Vec<&str> {
    items(&answer["notes"]).iter().map(|note| crate::string(&note["code"])).collect()
}
