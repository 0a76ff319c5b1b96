//! What one entry of Pi's log says. OpenClaw is built on Pi, and writes the same entries.

use serde_json::Value;

use crate::content::is_failure;
use crate::json::ChatJson;
use crate::thread::{Line, LineRole, Thread};
use crate::{Conversation, LossReason};

const BOOKKEEPING: [&str; 8] = [
    "session",
    "model_change",
    "thinking_level_change",
    "custom",
    "label",
    "session_info",
    "usage",
    "context_edit",
];

/// Adds a message of the user's slot, in which each tool puts text of its own.
type AddPrompt = fn(&mut Conversation, &Value);

pub fn is_header(entry: &Value) -> bool {
    entry["type"] == "session" && entry["timestamp"].is_string()
}

/// The line that comes next in `thread`.
pub fn read(
    chat: &mut Conversation,
    thread: &Thread,
    entry: &Value,
    add_prompt: AddPrompt,
) -> Line {
    if thread.lines.is_empty() {
        (chat.id, chat.folder) = (entry["id"].plain(), entry["cwd"].name());
    }
    chat.at(&entry["timestamp"]);
    match entry["type"].text() {
        _ if entry.is_null() => chat.lose(LossReason::UnreadableRecord, 1),
        "message" => add_message(chat, &entry["message"], add_prompt),
        "compaction" => chat.summary(entry["summary"].text(), 0),
        "branch_summary" | "custom_message" => {
            let parts = chat.parts(entry.any(&["summary", "content"]));
            chat.context(parts);
        }
        kind => chat.leave_out_kind(kind, &[(LossReason::Bookkeeping, &BOOKKEEPING)]),
    }
    let mut line = Line::take_from(chat);
    if let Some(first) = thread.tree.find(&entry["firstKeptEntryId"]) {
        line.role = LineRole::SummaryBefore(first);
    } else if entry["type"] == "branch_summary" {
        // It is written where the user went back to, and the next prompt hangs off it.
        line.role = LineRole::Filler;
    }
    line
}

fn add_message(chat: &mut Conversation, message: &Value, add_prompt: AddPrompt) {
    match message["role"].text() {
        "user" => add_prompt(chat, message),
        "assistant" => {
            chat.model(&message["model"]);
            chat.assistant(&message["content"]);
            if message.has("errorMessage") {
                chat.leave_out(LossReason::Notice);
            }
        }
        "toolResult" => {
            let failed = message["isError"] == true || is_failure(&message["details"]["exitCode"]);
            chat.result(message["toolCallId"].text(), &message["content"], failed);
        }
        "bashExecution" | "custom" => {
            let texts = [&message["command"], &message["output"], &message["content"]];
            let parts = texts.into_iter().flat_map(|text| chat.parts(text)).collect();
            chat.context(parts);
        }
        "system" => chat.leave_out(LossReason::Instructions),
        _ => chat.lose(LossReason::UnknownRecord, 1),
    }
}
