//! An abandoned branch of a chat, as a record in its session. DSH skips a record of a plugin's, so
//! no model is sent it.

use drydock_base::Messages;
use drydock_base::api::Language;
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

pub fn label(tool: &str, language: Language) -> String {
    Messages::of(language).format("branch.label", &json!({"tool": tool}))
}

/// The line above each entry of a branch.
pub fn heading(body: &Body, language: Language) -> String {
    Messages::of(language).text(match body {
        Body::Prompt(_) => "branch.user",
        Body::Reply(_) | Body::Model(_) => "branch.assistant",
        Body::Reasoning(_) => "branch.reasoning",
        Body::Call { .. } => "branch.call",
        Body::Result { .. } => "branch.result",
        Body::Context(_) => "branch.context",
        Body::Summary { .. } => "branch.summary",
    })
}
