//! How another tool's chat becomes a session, whatever it holds.

mod bad_files;
mod contents;
mod duplicates;
mod growing;
mod masking;

use std::fs;
use std::path::PathBuf;

use base64::prelude::*;
use drydock_testkit::Scratch;
use serde_json::{Value, json};

use crate::{items, string, text};

const KEY: &str = "sk-ant-api03-Zq81hV0pLr5Tn2Wx7Yc4Bd9Ke6Mg3Js8Fu1Ao5Ri2";
const PNG: &[u8] = include_bytes!("../../../drydock-core/src/demo/chart.png");

/// A Claude Code log, whose project folder exists.
struct Chat<'a> {
    scratch: &'a Scratch,
    name: &'a str,
    lines: Vec<Value>,
}

impl<'a> Chat<'a> {
    fn new(scratch: &'a Scratch, name: &'a str) -> Self {
        Self { scratch, name, lines: Vec::new() }
    }

    fn say(&mut self, role: &str, content: Value) -> &mut Self {
        let at = self.lines.len();
        self.lines.push(json!({
            "type": role,
            "uuid": format!("u{at}"),
            "parentUuid": at.checked_sub(1).map(|parent| format!("u{parent}")),
            "sessionId": self.name,
            "cwd": self.scratch.folder("project"),
            "timestamp": jiff::Timestamp::from_second(1_780_000_000 + at as i64).unwrap(),
            "message": {"id": format!("m{at}"), "role": role, "content": content},
        }));
        self
    }

    fn turn(&mut self, prompt: &str, reply: &str) -> &mut Self {
        self.say("user", prompt.into()).say("assistant", json!([{"type": "text", "text": reply}]))
    }

    fn save_as(&self, name: &str) -> String {
        let path: PathBuf = self.scratch.folder("chats").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, self.lines.iter().map(|line| format!("{line}\n")).collect::<String>())
            .unwrap();
        text(&path).to_owned()
    }

    fn save(&self) -> String {
        self.save_as(&format!("{}.jsonl", self.name))
    }
}

fn id_of(done: &Value) -> &str {
    string(&done["imported"][0]["id"])
}

fn note<'a>(done: &'a Value, code: &str) -> &'a Value {
    items(&done["notes"]).iter().find(|note| note["code"] == code).unwrap_or(&Value::Null)
}

fn image(bytes: &[u8]) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64_STANDARD.encode(bytes)}})
}
