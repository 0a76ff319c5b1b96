//! An abandoned branch of a chat, as a record in its session. DSH skips a record of a plugin's, so
//! no model is sent it.

use dsh_log::json::Json;
use dsh_log::rows::ABANDONED;
use dsh_log::{Event, Kind};
use importers::Body;
use serde_json::{Value, json};

/// `id` is the branch's, so that it is written only once.
pub fn record(id: &str, blocks: Vec<Value>, time: i64) -> Event {
    Event::new(Kind::from(ABANDONED), time, json!({"version": 1, "id": id, "content": blocks}))
}

pub fn id_in(event: &Event) -> Option<&str> {
    (event.kind.as_str() == ABANDONED).then(|| event.data["id"].text())
}

pub fn label(tool: &str) -> String {
    format!("[Edited, retried or undone in {tool}. The model is not sent this]")
}

/// The line above each entry of a branch.
pub fn heading(body: &Body) -> &'static str {
    match body {
        Body::Prompt(_) => "User:",
        Body::Reply(_) | Body::Model(_) => "Assistant:",
        Body::Reasoning(_) => "Reasoning:",
        Body::Call { .. } => "Tool call:",
        Body::Result { .. } => "Tool result:",
        Body::Context(_) => "Context:",
        Body::Summary { .. } => "Summary:",
    }
}
