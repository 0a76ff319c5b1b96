//! One row of a log after the header.

use std::fmt;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Kind;
use crate::json::{self, Data, Json};
use crate::newer::PluginRecord;

/// What a disarmed event's type starts with. DSH skips such rows.
const DISARMED: &str = "plugin:drydock/disarmed";

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: Kind,
    pub seq: u64,
    pub time: i64,
    pub data: Data,
    pub surface_op: Option<SurfaceOp>,
    /// `sourceEventSeqs`, with ranges expanded.
    pub sources: Option<Vec<u64>>,
    pub ignorable: bool,
}

/// How a message joins the surface: the ordered list of messages that the model sees.
#[derive(Debug, Clone, PartialEq)]
pub enum SurfaceOp {
    Append,
    /// Takes the place of the nodes from `start` to `end`, by position on the surface.
    Replace {
        start: u64,
        end: u64,
    },
    /// Valid only on an ignorable event of unknown type.
    Other(Value),
}

impl Event {
    /// A new event, which [`crate::Builder`] numbers. A message is appended to the surface.
    pub fn new(kind: Kind, time: i64, data: Value) -> Self {
        Self {
            surface_op: kind.role().map(|_| SurfaceOp::Append),
            ignorable: !kind.is_known(),
            kind,
            seq: 0,
            time,
            data: data.into(),
            sources: None,
        }
    }

    /// The message that it puts before the model; null if it has none.
    pub fn message(&self) -> &Value {
        match self.kind {
            Kind::UserMessage => &self.data,
            _ if self.kind.role().is_some() => &self.data["message"],
            _ => &Value::Null,
        }
    }

    pub fn blocks(&self) -> &[Value] {
        self.message()["content"].items()
    }

    /// The `tool-call` blocks of a reply.
    pub fn tool_calls(&self) -> impl Iterator<Item = &Value> {
        let blocks = if self.kind == Kind::AssistantMessage { self.blocks() } else { &[] };
        blocks.iter().filter(|block| block["type"] == "tool-call")
    }

    /// Every message in it, whether or not the model sees it here.
    pub fn messages(&self) -> &[Value] {
        match self.kind {
            Kind::InboxSpliced => self.data["inserted"].items(),
            Kind::TitleRequest => self.data["messages"].items(),
            _ if self.kind.role().is_some() => std::slice::from_ref(self.message()),
            _ => &[],
        }
    }

    /// Changes each of [`Self::messages`].
    pub fn edit_messages(&mut self, mut change: impl FnMut(&mut Value)) {
        let key = match self.kind {
            Kind::UserMessage => return self.data.edit(change),
            Kind::InboxSpliced => "inserted",
            Kind::TitleRequest => "messages",
            _ if self.kind.role().is_some() => "message",
            _ => return,
        };
        self.data.edit_field(key, |field| match field {
            message if key == "message" => change(message),
            messages => messages.items_mut().iter_mut().for_each(change),
        });
    }

    /// Whether a person typed it, in DSH or in a chat app. Other user messages are injected by DSH
    /// or a plugin.
    pub fn is_human(&self) -> bool {
        self.kind == Kind::UserMessage && is_from_person(&self.data)
    }

    /// The blocks of a prompt: a person's message, or a task from `delegator` without the line
    /// that names its sender.
    pub fn prompt(&self, delegator: Option<&str>) -> Option<&[Value]> {
        if self.is_human() {
            return Some(self.blocks());
        }
        if self.kind != Kind::UserMessage || !is_task(&self.data, delegator) {
            return None;
        }
        match self.blocks() {
            [sender, task @ ..] if !task.is_empty() && sender["type"] == "text" => Some(task),
            task => Some(task),
        }
    }

    pub fn is_replacement(&self) -> bool {
        matches!(self.surface_op, Some(SurfaceOp::Replace { .. }))
    }

    /// Whether it is the summary that a compaction puts in the place of earlier messages.
    pub fn is_checkpoint(&self) -> bool {
        self.is_replacement() && self.message()["source"]["kind"] == "compact-checkpoint"
    }

    /// Whether it ends what a fork inherited.
    pub fn is_fork_point(&self) -> bool {
        self.kind == Kind::EndSeed && self.data["inherited"] == true
    }

    /// Whether DSH writes it on merely opening a session: a marker, or the closing of a turn that
    /// a crash left open.
    pub fn is_closer(&self) -> bool {
        match self.kind {
            Kind::EndSeed => !self.is_fork_point(),
            Kind::StepEnd => true,
            Kind::TurnEnd => self.data["reason"]["kind"] == "interrupted",
            Kind::ToolResult => self.message()["id"].text().starts_with("interrupted-tool-result-"),
            _ => false,
        }
    }

    /// Equal for a row and its exact repeat.
    pub(crate) fn identity(&self) -> u64 {
        let envelope = (self.seq ^ self.time.cast_unsigned().rotate_left(24))
            .wrapping_add(json::fingerprint_text(self.kind.as_str()));
        xxh3_64_with_seed(self.data.as_json().as_bytes(), envelope)
    }

    pub fn is_disarmed(&self) -> bool {
        self.kind.as_str().starts_with(DISARMED)
    }

    /// Keeps the payload in the log, under a type that DSH skips.
    pub fn disarm(&mut self) {
        let kind = match &self.kind {
            Kind::Other(name) if PluginRecord::of(self).is_some() => {
                format!("{DISARMED}/{}", name.trim_start_matches("plugin:"))
            }
            Kind::Other(_) => DISARMED.to_owned(),
            known => format!("{DISARMED}/{known}"),
        };
        self.kind = Kind::Other(kind);
        self.ignorable = true;
        self.surface_op = None;
        self.sources = None;
    }
}

/// The event as one line of JSON, without the newline.
impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, data) = (json!(self.kind.as_str()), self.data.as_json());
        write!(out, r#"{{"type":{kind},"seq":{},"time":{},"data":{data}"#, self.seq, self.time)?;
        if let Some(sources) = &self.sources {
            write!(out, r#","sourceEventSeqs":{}"#, json!(sources))?;
        }
        match &self.surface_op {
            Some(SurfaceOp::Append) => out.write_str(r#","surfaceOp":"append""#)?,
            Some(SurfaceOp::Replace { start, end }) => {
                write!(
                    out,
                    r#","surfaceOp":{{"op":"replace","startSeq":{start},"endSeq":{end}}}"#
                )?;
            }
            Some(SurfaceOp::Other(value)) => write!(out, r#","surfaceOp":{value}"#)?,
            None => {}
        }
        out.write_str(if self.ignorable { r#","ignorable":true}"# } else { "}" })
    }
}

pub fn is_from_person(message: &Value) -> bool {
    matches!(message["source"]["kind"].text(), "user" | "im")
}

/// Whether `delegator`, the session that started this subagent, sent `message`.
pub fn is_task(message: &Value, delegator: Option<&str>) -> bool {
    let source = &message["source"];
    source["kind"] == "agent-message" && delegator.is_some_and(|id| source["senderSessionId"] == id)
}

/// The text blocks of a message's content, joined by blank lines.
pub fn text_of(blocks: &[Value]) -> String {
    let texts = blocks.iter().filter(|block| block["type"] == "text");
    texts.filter_map(|block| block["text"].name()).collect::<Vec<_>>().join("\n\n")
}
