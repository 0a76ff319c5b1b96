//! Claude Code: a tree of JSON lines for each session.

mod log;
pub mod message;

use std::io::{BufRead, Read};
use std::path::PathBuf;

use serde_json::Value;

use self::log::Log;
use super::Source;
use crate::input::Input;
use crate::json::{self, Json};
use crate::limits::MAX_RECORD_BYTES;
use crate::machine::matching;
use crate::{Conversation, Result};

pub const SOURCE: Source = Source {
    name: "claude-code",
    label: "Claude Code",
    files: |machine| {
        matching(&machine.folder("CLAUDE_CONFIG_DIR", ".claude"), &["projects/*/*.jsonl"])
    },
    claims: |input| {
        input.has_record_with(&["uuid", "parentUuid", "sessionId"])
            || input.head.iter().any(is_own) && !input.has_record_with(&["role"])
    },
    read: |input, emit| {
        let mut chat = read(input)?;
        if !chat.is_subagent {
            chat.adopt(input, subagent_files(input, &chat.id), read);
        }
        emit(chat)
    },
};

/// Some files have no message at all, but only such lines.
fn is_own(line: &Value) -> bool {
    match line["type"].text() {
        "summary" => line.has("leafUuid"),
        "file-history-snapshot" => line.has("messageId"),
        "queue-operation" | "last-prompt" | "permission-mode" | "atis-latch" => {
            line.has("sessionId")
        }
        _ => false,
    }
}

fn read(input: &Input) -> Result<Conversation> {
    let mut log = Log::default();
    let mut chat = input.chat(|chat, line| log.add(chat, line))?;
    log.add_to(&mut chat, &input.stem());
    Ok(chat)
}

/// In a folder named after the session, or in older releases beside it.
fn subagent_files(input: &Input, session: &str) -> Vec<PathBuf> {
    let is_subagent = |file: &PathBuf| {
        let file = std::io::BufReader::new(std::fs::File::open(file).ok()?.take(MAX_RECORD_BYTES));
        Some(json::parse(&file.lines().next()?.ok()?).ok()?["sessionId"] == session)
    };
    let mut files = matching(&input.near(1, ""), &["agent-*.jsonl"]);
    files.retain(|file| is_subagent(file) == Some(true));
    files.extend(matching(&input.near(1, input.stem()), &["subagents/**/agent-*.jsonl"]));
    files
}
