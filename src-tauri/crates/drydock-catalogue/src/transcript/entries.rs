//! From events to the entries of a transcript.

use std::collections::BTreeSet;

use drydock_base::api::{Attachment, EntryBody, ToolUse, TranscriptEntry};
use dsh_log::attachment::Reference;
use dsh_log::json::Json;
use dsh_log::newer::PluginRecord;
use dsh_log::rows::ABANDONED;
use dsh_log::{Event, Kind, Mark, context, newer, text_of};
use serde_json::Value;

use super::tools;
use crate::SessionEntry;
use crate::scanner::tokens_in;

#[derive(Default)]
pub struct TranscriptBuilder {
    entries: Vec<TranscriptEntry>,
    /// Calls that have no result yet: their id, and their place in `entries`.
    waiting: Vec<(String, usize)>,
    /// The summary of the compaction whose checkpoint comes next.
    summary: Option<String>,
    parent: Option<String>,
    /// The parent, if this is a subagent. Its messages are the prompts.
    delegator: Option<String>,
    rows: u64,
    /// How many entries the event in hand has made.
    made: usize,
    turn: u32,
    next_seq: Option<u64>,
    /// The call that the last event was the result of.
    answered: Option<usize>,
    /// Diffs are left out.
    is_words_only: bool,
    hidden_seqs: BTreeSet<u64>,
    /// Of the last reply, to which the calls after it belong.
    is_reply_hidden: bool,
}

impl TranscriptBuilder {
    /// Starts after `rows` events, which hold `turn` turns.
    pub fn new(session: &SessionEntry, rows: u64, turn: u32) -> Self {
        let parent = session.header().and_then(|header| header.parent.clone());
        let delegator = session.delegator().map(str::to_owned);
        Self {
            parent,
            delegator,
            rows,
            turn,
            next_seq: (rows == 0).then_some(0),
            hidden_seqs: session.summary.hidden.seqs.clone(),
            ..Self::default()
        }
    }

    pub(super) fn for_words(from: Option<Mark>, delegator: Option<String>) -> Self {
        let from = from.unwrap_or_default();
        let next_seq = Some(from.next_seq());
        Self { rows: from.rows(), next_seq, delegator, is_words_only: true, ..Self::default() }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.waiting.is_empty() && self.summary.is_none()
    }

    pub(super) fn answered(&self) -> Option<&TranscriptEntry> {
        self.entries.get(self.answered?)
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn all(&self) -> &[TranscriptEntry] {
        &self.entries
    }

    /// Takes the entries, unless a later event may still change one.
    pub fn take_settled(&mut self) -> Vec<TranscriptEntry> {
        if self.waiting.is_empty() { std::mem::take(&mut self.entries) } else { Vec::new() }
    }

    pub fn push(&mut self, event: &Event) {
        self.answered = None;
        if self.next_seq.replace(event.seq + 1).is_some_and(|expected| event.seq > expected) {
            self.add(event, EntryBody::Gap);
        }
        let data = &event.data;
        match event.kind {
            Kind::TurnStart => self.turn += 1,
            Kind::StepStart => self.waiting.clear(),
            Kind::TurnEnd => self.add_ending(event),
            // The messages that it stands for are marked instead.
            Kind::UserMessage if data["source"]["kind"] == context::HIDDEN => {}
            Kind::UserMessage | Kind::SystemMessage | Kind::DeveloperMessage => {
                self.add_input(event)
            }
            Kind::AssistantMessage => self.add_reply(event),
            Kind::ToolCall if !self.is_waiting(data["callId"].text()) => {
                self.add_call(event, data["callId"].text(), data)
            }
            Kind::DispatchStart => self.add_call(event, data["subCallId"].text(), data),
            // A replacement is only a shorter copy, for the model.
            Kind::ToolResult if !event.is_replacement() => {
                self.add_result(event, event.message()["toolCallId"].text(), event.message())
            }
            Kind::Dispatch => self.add_result(event, data["subCallId"].text(), data),
            Kind::CompactionSummary => self.summary = Some(text_of(data["summary"].items())),
            Kind::SubagentCatalog
                if data["mode"] != "external" && !newer::only_names_a_subagent(data) =>
            {
                let label = joined(&[&data["name"], &data["label"]], ": ");
                self.add(
                    event,
                    EntryBody::Subagent { session_id: data["childId"].text().to_owned(), label },
                );
            }
            Kind::SubagentCatalog | Kind::SubagentNameBound if data.has("name") => {
                self.add_record(event, &[&data["name"], &data["label"]]);
            }
            Kind::WorkspaceRootChange => self.add_record(event, &[&data["cwd"]]),
            Kind::TeamTask => {
                self.add_record(
                    event,
                    &["subject", "description", "ownerName"].map(|key| &data["task"][key]),
                );
            }
            _ if PluginRecord::of(event) == Some(PluginRecord::Timeline) => {
                self.add_timeline(event)
            }
            _ if event.kind.as_str() == ABANDONED => {
                let (text, attachments) = content_of(data);
                self.add(
                    event,
                    EntryBody::Context { source: ABANDONED.to_owned(), text, attachments },
                );
            }
            Kind::EndSeed if event.is_fork_point() => {
                self.add(event, EntryBody::ForkPoint { parent: self.parent.clone() })
            }
            _ => {}
        }
        (self.rows, self.made) = (self.rows + 1, 0);
    }

    fn add(&mut self, event: &Event, body: EntryBody) {
        let key = format!("{}.{}", self.rows, self.made);
        let is_call = matches!(event.kind, Kind::ToolCall | Kind::DispatchStart);
        let hidden =
            if is_call { self.is_reply_hidden } else { self.hidden_seqs.contains(&event.seq) };
        let is_reply = event.kind == Kind::AssistantMessage && !self.is_words_only;
        let tokens = if is_reply { tokens_of(event) } else { None };
        let (turn, time) = (self.turn, event.time);
        self.entries.push(TranscriptEntry { key, turn, time, hidden, tokens, body });
        self.made += 1;
    }

    /// Shows those of `texts` that a record has, under the record's type.
    fn add_record(&mut self, event: &Event, texts: &[&Value]) {
        if let Some(text) = joined(texts, "\n") {
            let source = event.kind.to_string();
            self.add(event, EntryBody::Context { source, text, attachments: Vec::new() });
        }
    }

    fn add_timeline(&mut self, event: &Event) {
        let text = newer::timeline_text(&event.data);
        if !text.is_empty() {
            self.add(event, EntryBody::Timeline { text, by_user: event.data.has("annotation") });
        }
    }

    fn add_ending(&mut self, event: &Event) {
        let reason = &event.data["reason"];
        if let Some(kind) =
            reason["kind"].name().filter(|kind| !matches!(*kind, "completed" | "forked"))
        {
            let message = reason["error"]["message"].name().map(str::to_owned);
            self.add(event, EntryBody::Stopped { reason: kind.to_owned(), message });
        }
    }

    fn add_input(&mut self, event: &Event) {
        let (text, attachments) = content_of(event.message());
        if event.is_checkpoint() {
            let summary = self.summary.take().unwrap_or(text);
            self.add(event, EntryBody::Compaction { summary });
        } else if event.is_human() {
            self.add(event, EntryBody::User { text, attachments });
        } else if let Some(task) = event.prompt(self.delegator.as_deref()) {
            self.add(event, EntryBody::User { text: text_of(task), attachments });
        } else if !text.is_empty() || !attachments.is_empty() {
            let source = event.message()["source"]["kind"].name().unwrap_or("unknown").to_owned();
            self.add(event, EntryBody::Context { source, text, attachments });
        }
    }

    fn add_reply(&mut self, event: &Event) {
        self.is_reply_hidden = self.hidden_seqs.contains(&event.seq);
        for (index, block) in event.blocks().iter().enumerate() {
            let text = block["text"].text().to_owned();
            let attachments: Vec<_> = attachment_of(block).into_iter().collect();
            match block["type"].text() {
                "tool-call" => self.add_call(event, block["id"].text(), block),
                _ if text.trim().is_empty() && attachments.is_empty() => {}
                "reasoning" => self.add(
                    event,
                    EntryBody::Reasoning {
                        text,
                        millis: streaming_millis(&event.data["stream"], index),
                    },
                ),
                _ => self.add(event, EntryBody::Assistant { text, attachments }),
            }
        }
    }

    fn is_waiting(&self, id: &str) -> bool {
        self.waiting.iter().any(|(waiting, _)| waiting == id)
    }

    fn add_call(&mut self, event: &Event, id: &str, call: &Value) {
        self.waiting.push((id.to_owned(), self.entries.len()));
        self.add(event, EntryBody::Tool(tools::called(call)));
    }

    fn add_result(&mut self, event: &Event, id: &str, result: &Value) {
        let at = match self.waiting.iter().position(|(waiting, _)| waiting == id) {
            Some(waiting) => self.waiting.remove(waiting).1,
            None => {
                self.add(event, EntryBody::Tool(ToolUse::default()));
                self.entries.len() - 1
            }
        };
        self.answered = Some(at);
        if let EntryBody::Tool(tool) = &mut self.entries[at].body {
            let (output, attachments) = content_of(result);
            (tool.output, tool.attachments, tool.failed) =
                (Some(output), attachments, result["isError"] == true);
            if !tool.failed && !self.is_words_only {
                tool.diffs = tools::diffs(tool, &event.data["meta"]);
            }
        }
    }
}

/// The row that made the entry with this key, and how many it had made before.
pub fn position_of(key: &str) -> (u64, u32) {
    parse_key(key).unwrap_or_default()
}

/// As [`position_of`], for a key from outside.
pub fn parse_key(key: &str) -> Option<(u64, u32)> {
    let (row, made) = key.split_once('.')?;
    Some((row.parse().ok()?, made.parse().ok()?))
}

/// None if the provider counted none, as for an imported reply.
fn tokens_of(reply: &Event) -> Option<u64> {
    let used = tokens_in(reply);
    let counts = [used.input, used.output, used.cache_read, used.cache_write];
    Some(counts.into_iter().fold(0, u64::saturating_add)).filter(|total| *total > 0)
}

/// None if none of `texts` is there.
fn joined(texts: &[&Value], separator: &str) -> Option<String> {
    let texts: Vec<_> = texts.iter().filter_map(|text| text.name()).collect();
    (!texts.is_empty()).then(|| texts.join(separator))
}

pub(super) fn content_of(message: &Value) -> (String, Vec<Attachment>) {
    let content = &message["content"];
    let text = content.as_str().map_or_else(|| text_of(content.items()), str::to_owned);
    (text, content.items().iter().filter_map(attachment_of).collect())
}

pub(super) fn attachment_of(block: &Value) -> Option<Attachment> {
    let attachment = &block["attachment"];
    let size = |key| attachment[key].count().unwrap_or_default();
    Some(match Reference::parse(attachment)? {
        Reference::Image { digest, .. } => {
            let name = attachment["name"].name().map(str::to_owned);
            Attachment::Image {
                id: digest.id(),
                name,
                width: size("width"),
                height: size("height"),
            }
        }
        Reference::File { digest, name } => {
            Attachment::File { id: digest.id(), name, bytes: size("bytes") }
        }
    })
}

/// From the first chunk of block `index` to its last.
fn streaming_millis(stream: &Value, index: usize) -> Option<u64> {
    let is_block = |run: &&Value| {
        run["type"] == "reasoning-chunks" && run["index"].count() == Some(index as u64)
    };
    let runs: Vec<_> = stream.items().iter().filter(is_block).collect();
    let (first, last) = (runs.first()?, runs.last()?);
    let end = last["dt"]
        .items()
        .iter()
        .filter_map(Json::integer)
        .fold(last["time0"].integer()?, i64::saturating_add);
    end.saturating_sub(first["time0"].integer()?).try_into().ok()
}
