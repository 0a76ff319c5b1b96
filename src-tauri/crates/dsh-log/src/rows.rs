//! Bookkeeping rows in the exact form that DSH writes them.

use serde_json::{Value, json};

use crate::json::Json;
use crate::{Event, Kind, SurfaceOp};

/// DSH accepts a result for a call that never started only with these very words.
pub(crate) const NOT_STARTED: &str = "The tool call was interrupted before the Harness recorded \
    it as started. Retry it if it is still needed.";
const OUTCOME_UNKNOWN: &str = "No result was recorded for this tool call. Its outcome is unknown.";

/// The type of the record that holds an abandoned branch of an imported chat.
pub const ABANDONED: &str = "plugin:drydock/abandoned";
/// The type of the record that says that the next row, an `image/offload`, is Drydock's and not
/// DSH's. DSH allows no such mark in that row itself.
pub const IMAGES_WITHHELD: &str = "plugin:drydock/images-withheld";

/// A turn, and a step within it. Both count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StepPlace {
    pub turn: u64,
    pub step: u64,
}

impl StepPlace {
    /// An event of this step, with the keys of `data` after `turn` and `step`.
    pub fn event(self, kind: Kind, time: i64, data: Value) -> Event {
        let mut fields = serde_json::Map::new();
        fields.insert("turn".into(), self.turn.into());
        fields.insert("step".into(), self.step.into());
        if let Value::Object(more) = data {
            fields.extend(more);
        }
        Event::new(kind, time, fields.into())
    }

    /// The system message that must come first on the surface. DSH supplies the real prompt.
    pub fn empty_head(self, id: &str, time: i64) -> Event {
        let source = json!({"kind": "system-prompt"});
        let message = json!({"id": id, "role": "system", "source": source, "content": []});
        self.event(Kind::SystemMessage, time, json!({"message": message}))
    }

    pub fn reply(self, id: &str, model: &Model, content: Value, time: i64) -> Event {
        let source = json!({"kind": "model", "provider": model.provider, "model": model.name});
        let message = json!({"id": id, "role": "assistant", "source": source, "content": content});
        self.event(Kind::AssistantMessage, time, json!({"message": message, "stream": []}))
    }

    /// The start of the call that `block`, a `tool-call` block, announced.
    pub fn call(self, block: &Value, time: i64) -> Event {
        let data =
            json!({"callId": block["id"], "name": block["name"], "arguments": block["arguments"]});
        self.event(Kind::ToolCall, time, data)
    }

    pub fn result(self, id: &str, call_id: &str, text: &str, time: i64) -> Event {
        let message = json!({
            "id": id,
            "role": "tool",
            "toolCallId": call_id,
            "source": {"kind": "tool", "callId": call_id},
            "content": [text_block(text)],
        });
        self.event(Kind::ToolResult, time, json!({"message": message}))
    }

    /// The error result, to be row `seq`, for a call that has none. `started` is the call's row.
    pub fn missing_result(self, call_id: &str, started: Option<u64>, seq: u64, time: i64) -> Event {
        let (text, name, code) = match started {
            Some(_) => (OUTCOME_UNKNOWN, "ToolOutcomeUnknownError", "TOOL_OUTCOME_UNKNOWN"),
            None => (NOT_STARTED, "ToolNotStartedError", "TOOL_NOT_STARTED"),
        };
        let id = format!("interrupted-tool-result-{call_id}-{seq}");
        let mut event = self.result(&id, call_id, text, time);
        event.data.edit(|data| {
            data["message"]["isError"] = true.into();
            data["error"] = json!({"name": name, "code": code});
        });
        event.sources = started.map(|call| vec![call]);
        event
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Model {
    pub provider: String,
    pub name: String,
}

impl Model {
    pub(crate) fn unknown() -> Self {
        Self { provider: "unknown".to_owned(), name: "unknown".to_owned() }
    }

    /// From the source of a reply, or the config of a request.
    pub(crate) fn named_by(value: &Value) -> Option<Self> {
        let (provider, name) = (value["provider"].name()?, value["model"].name()?);
        Some(Self { provider: provider.to_owned(), name: name.to_owned() })
    }
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A message in the user's slot. Only the source kind `user` means that the human typed it.
pub fn user_message(id: &str, source_kind: &str, content: Value, time: i64) -> Event {
    let data =
        json!({"id": id, "role": "user", "source": {"kind": source_kind}, "content": content});
    Event::new(Kind::UserMessage, time, data)
}

/// Puts `summary` in the place of `shadowed`, a run of the surface. No rows if that is empty.
pub fn compaction(
    id: &str,
    turn: Option<u64>,
    summary: &str,
    shadowed: Vec<u64>,
    time: i64,
) -> Vec<Event> {
    let (Some(&start), Some(&end)) = (shadowed.first(), shadowed.last()) else { return Vec::new() };
    let (content, edge) = (json!([text_block(summary)]), json!({"compactionId": id, "turn": turn}));
    let record = json!({
        "compactionId": id,
        "summary": content,
        "shadowedRange": {"start": start, "end": end},
        "shadowedSeqs": shadowed,
        "shadowedTokenCount": 0,
    });
    let mut checkpoint = user_message(id, "compact-checkpoint", content, time);
    checkpoint.data.edit(|data| data["source"]["compactionId"] = id.into());
    checkpoint.surface_op = Some(SurfaceOp::Replace { start, end });
    checkpoint.sources = Some(shadowed);
    vec![
        Event::new(Kind::CompactionStart, time, edge.clone()),
        Event::new(Kind::CompactionSummary, time, record),
        checkpoint,
        Event::new(Kind::CompactionEnd, time, edge),
    ]
}

/// The first row of a subagent that is given one task.
pub fn subagent_descriptor(label: &str, time: i64) -> Event {
    let data = json!({"version": 3, "mode": "one-shot", "provider": "spawn", "label": label});
    Event::new(Kind::SubagentDescriptor, time, data)
}

/// How its parent lists such a subagent.
pub fn subagent_listing(id: &str, created_at: u64, label: &str, time: i64) -> Event {
    let data = json!({"version": 0, "childId": id, "childCreatedAt": created_at, "mode": "one-shot", "label": label});
    Event::new(Kind::SubagentCatalog, time, data)
}

pub fn turn_start(turn: u64, time: i64) -> Event {
    Event::new(Kind::TurnStart, time, json!({"turn": turn}))
}

pub fn turn_end(turn: u64, reason: &str, time: i64) -> Event {
    Event::new(Kind::TurnEnd, time, json!({"turn": turn, "reason": {"kind": reason}}))
}
