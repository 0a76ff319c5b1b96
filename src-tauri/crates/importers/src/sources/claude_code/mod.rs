//! Claude Code: a tree of JSON lines for each session.

mod log;
pub mod message;
mod order;

use std::io::{BufRead, Read};
use std::path::PathBuf;

use serde_json::Value;

use self::log::ClaudeLog;
use self::order::Order;
use super::Source;
use crate::input::Input;
use crate::json::{self, ChatJson};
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
            let mut files = subagent_files(input, &chat.id);
            if let Some(first) = chat.first_message.as_ref().filter(|_| chat.is_continuation) {
                files.extend(subagent_files_of_original(input, first));
            }
            chat.adopt(input, files, read);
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
    let mut log = ClaudeLog::default();
    let mut order = Order::default();
    let mut chat = input.chat(|chat, line| order.add(&mut log, chat, line))?;
    order.release(&mut log, &mut chat);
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

/// A chat that goes to the background is copied without its subagents.
fn subagent_files_of_original(copy: &Input, first_message: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for log in matching(&copy.near(1, ""), &["*.jsonl"]) {
        if log != copy.path
            && log.with_extension("").join("subagents").is_dir()
            && let Ok(original) = copy.other(&log)
            && original.head.iter().any(|line| line["uuid"] == first_message)
        {
            files.extend(subagent_files(&original, &original.stem()));
        }
    }
    files
}
