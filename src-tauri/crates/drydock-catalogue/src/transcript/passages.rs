//! The words of a transcript, handed out as soon as an event brings them.

use drydock_base::api::{Attachment, EntryBody, TextKind, TranscriptEntry};
use dsh_log::{Event, Kind, Mark, json};
use serde_json::Value;

use super::entries::TranscriptBuilder;
use super::secrets::markdown_of;
use super::shown_text;

pub struct Passage {
    /// The key of the entry that shows it.
    pub entry: String,
    pub kind: TextKind,
    pub time: i64,
    pub text: String,
    /// What `text` was drawn from, if that is Markdown and differs.
    pub markdown: Option<String>,
}

pub struct Passages(TranscriptBuilder);

impl Passages {
    /// From the start of a log, or from a mark at which the passages were settled.
    pub fn new(from: Option<Mark>, delegator: Option<String>) -> Self {
        Self(TranscriptBuilder::for_words(from, delegator))
    }

    /// Whether no later event depends on an earlier one.
    pub fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    pub fn of(&mut self, mut event: Event) -> Vec<Passage> {
        if event.kind == Kind::AssistantMessage {
            // It repeats the reply twice over, in small pieces.
            event.data.overlook("stream");
        }
        let known = self.0.all().len();
        self.0.push(&event);
        let said = self.0.all()[known..].iter().filter_map(|entry| Some((entry, said_in(entry)?)));
        let answered = self.0.answered().and_then(|entry| Some((entry, output_of(entry)?)));
        let passages = said.chain(answered).filter(|(_, (_, text))| !text.is_empty());
        let passages = passages.map(|(entry, (kind, text))| Passage {
            entry: entry.key.clone(),
            kind,
            time: event.time,
            markdown: markdown_of(entry).filter(|markdown| *markdown != text).map(str::to_owned),
            text,
        });
        let passages = passages.collect();
        self.0.take_settled();
        passages
    }
}

pub(super) fn said_in(entry: &TranscriptEntry) -> Option<(TextKind, String)> {
    Some(match &entry.body {
        EntryBody::User { text, attachments } => (TextKind::Prompt, with_names(text, attachments)),
        EntryBody::Assistant { text, attachments } => {
            (TextKind::Reply, with_names(&shown_text(text), attachments))
        }
        EntryBody::Reasoning { text, .. } => (TextKind::Reasoning, shown_text(text)),
        EntryBody::Tool(tool) => {
            let mut text = tool.name.clone();
            let arguments = json::parse(&tool.arguments);
            spell_out(&arguments.unwrap_or_else(|| tool.arguments.as_str().into()), &mut text);
            (TextKind::ToolInput, text)
        }
        EntryBody::Context { text, attachments, .. } => {
            (TextKind::Context, with_names(text, attachments))
        }
        EntryBody::Compaction { summary } => (TextKind::Context, shown_text(summary)),
        EntryBody::Stopped { message, .. } => (TextKind::Context, message.clone()?),
        EntryBody::Timeline { text, by_user: true } => (TextKind::Prompt, text.clone()),
        EntryBody::Timeline { text, by_user: false } => (TextKind::Reply, text.clone()),
        EntryBody::Subagent { label, .. } => (TextKind::Context, label.clone()?),
        EntryBody::ForkPoint { .. } | EntryBody::Gap => return None,
    })
}

pub(super) fn output_of(entry: &TranscriptEntry) -> Option<(TextKind, String)> {
    let EntryBody::Tool(tool) = &entry.body else { return None };
    Some((TextKind::ToolOutput, with_names(tool.output.as_deref()?, &tool.attachments)))
}

fn with_names(text: &str, attachments: &[Attachment]) -> String {
    let names = attachments.iter().filter_map(|attachment| match attachment {
        Attachment::Image { name, .. } => name.as_deref(),
        Attachment::File { name, .. } => Some(name),
    });
    std::iter::once(text).chain(names).collect::<Vec<_>>().join("\n")
}

/// Without JSON's escapes, so that a command or a path is found as a person would type it.
fn spell_out(arguments: &Value, text: &mut String) {
    match arguments {
        Value::String(value) if value.is_empty() => {}
        Value::String(value) => text.extend([" ", value]),
        Value::Array(values) => values.iter().for_each(|value| spell_out(value, text)),
        Value::Object(fields) => {
            for (key, value) in fields {
                text.extend(["\n", key, ":"]);
                spell_out(value, text);
            }
        }
        other => text.extend([" ", &other.to_string()]),
    }
}
