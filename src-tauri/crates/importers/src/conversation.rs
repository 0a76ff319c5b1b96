//! What every source is read into.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use sha2::Sha256;

use crate::account::RecordOutcome;
use crate::json::ChatJson;
use crate::limits::MAX_PIECES;
use crate::{Account, Branch, LossReason};

/// One chat, in order.
#[derive(Debug, Default)]
pub struct Conversation {
    /// The same each time that it is read.
    pub id: String,
    /// The id under which release 0.1.0 recorded a chat that has none of its own.
    pub former_id: Option<String>,
    pub title: Option<String>,
    /// The project folder, which may be of another machine.
    pub folder: Option<String>,
    /// In milliseconds since the Unix epoch, as are all times here.
    pub started_at: Option<i64>,
    /// All but what was abandoned. None is blank.
    pub entries: Vec<Entry>,
    pub abandoned: Vec<Branch>,
    pub subagents: Vec<Conversation>,
    /// Another chat started it. That one brings it along.
    pub is_subagent: bool,
    /// Its tool copied it from another chat, to go on with that under a new id.
    pub is_continuation: bool,
    /// The id of its first message, which such a copy keeps.
    pub first_message: Option<String>,
    /// The digests of what earlier files of this chat hold. It has all of that, live or abandoned.
    pub former_states: Vec<Sha256>,
    /// What the source had, and this has not: whole records, and parts of those that it has.
    pub losses: BTreeMap<LossReason, u32>,
    pub account: Account,
    pub original: Option<Original>,
    /// Of the entries that are added next.
    pub(crate) time: Option<i64>,
    /// Of the record that is being read.
    pub(crate) outcome: RecordOutcome,
    /// Of all that the source says of a chat with no id, also what is not carried over.
    pub(crate) details: Sha256,
    /// How many entries and parts have been added.
    pub(crate) pieces: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub time: Option<i64>,
    pub body: Body,
    /// What digests count in its place. See [`Conversation::correct`].
    pub(crate) digested_as: Option<Box<[Body]>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    /// What the human typed or attached.
    Prompt(Vec<Part>),
    /// What the tool put before the model.
    Context(Vec<Part>),
    /// The model that replies from here on.
    Model(String),
    Reasoning(String),
    Reply(String),
    /// Ids may repeat, and a call may have no result or a result no call.
    Call {
        id: String,
        name: String,
        arguments: String,
    },
    Result {
        id: String,
        output: Vec<Part>,
        failed: bool,
    },
    /// From here on the model saw `text`, which may be empty, in the place of earlier entries.
    Summary {
        text: String,
        replaces: Replaced,
    },
}

/// Which of the entries before it a summary stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Replaced {
    AllButLast(usize),
    Last(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// As the source has it: of any type, and unchecked.
    Image(Vec<u8>),
    /// An image that can be seen, and that the model is no longer sent.
    UnsentImage(Vec<u8>),
}

/// What to keep of the source, to have all of this chat and nothing of another.
#[derive(Debug)]
pub enum Original {
    Files(Vec<PathBuf>),
    /// JSON, as text: parsed, it would take many times the room.
    Records(String),
}

impl Conversation {
    /// What the human and the model said.
    pub fn messages(&self) -> usize {
        self.entries.iter().filter(|entry| entry.body.is_message()).count()
    }

    /// Of its text and images, and those of its subagents.
    pub fn bytes(&self) -> usize {
        let of_part = |part: &Part| match part {
            Part::Text(text) => text.len(),
            Part::Image(bytes) | Part::UnsentImage(bytes) => bytes.len(),
        };
        let own = self.all_entries().map(|entry| entry.body.weigh(of_part));
        own.chain(self.subagents.iter().map(Self::bytes)).sum()
    }

    /// The live ones, and then the abandoned ones.
    fn all_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().chain(self.abandoned.iter().flat_map(|branch| &branch.entries))
    }

    /// Takes the time of what follows, if `value` is one.
    pub(crate) fn at(&mut self, value: &Value) -> &mut Self {
        self.time = value.time().or(self.time);
        self.started_at = self.started_at.or(self.time);
        self
    }

    /// Adds `body`, unless it is blank.
    pub(crate) fn push(&mut self, mut body: Body) {
        if !body.drop_blanks() {
            return;
        }
        if !matches!(body, Body::Model(_)) {
            self.carry();
        }
        // Past the limit the chat is refused, so nothing more need be kept.
        self.pieces += body.parts().len().max(1);
        if self.pieces <= MAX_PIECES {
            self.entries.push(Entry::new(self.time, body));
        }
    }

    pub(crate) fn prompt(&mut self, parts: Vec<Part>) {
        self.push(Body::Prompt(parts));
    }

    pub(crate) fn context(&mut self, parts: Vec<Part>) {
        self.push(Body::Context(parts));
    }

    pub(crate) fn model(&mut self, name: &Value) {
        self.push(Body::Model(name.text().to_owned()));
    }

    pub(crate) fn reasoning(&mut self, text: impl Into<String>) {
        self.push(Body::Reasoning(text.into()));
    }

    pub(crate) fn reply(&mut self, text: impl Into<String>) {
        self.push(Body::Reply(text.into()));
    }

    /// `arguments` is JSON, or JSON in a string.
    pub(crate) fn call(&mut self, id: &str, name: &Value, arguments: &Value) {
        let (id, name) = (id.to_owned(), name.text().to_owned());
        self.push(Body::Call { id, name, arguments: arguments.plain() });
    }

    pub(crate) fn result(&mut self, id: &str, output: &Value, failed: bool) {
        let output = self.output(output);
        self.push(Body::Result { id: id.to_owned(), output, failed });
    }

    /// It stands for all entries but the last `kept`.
    pub(crate) fn summary(&mut self, text: impl Into<String>, kept: usize) {
        self.push(Body::Summary { text: text.into(), replaces: Replaced::AllButLast(kept) });
    }

    pub(crate) fn is_silent(&self) -> bool {
        let is_answer = |entry: &Entry| matches!(entry.body, Body::Reply(_) | Body::Call { .. });
        self.first_words().is_none() && !self.all_entries().any(is_answer)
    }

    /// Fills in what the source lacks. None if nothing was said.
    pub(crate) fn finish(mut self, fallback_time: i64) -> Option<Self> {
        if self.is_silent() {
            return None;
        }
        self.entries.shrink_to_fit();
        let title = self.title.take();
        let title = title.filter(|title| !title.trim().is_empty() && !self.is_injected(title));
        self.title = title.or_else(|| self.first_words().map(str::to_owned));
        self.folder = self.folder.filter(|folder| !folder.is_empty());
        if self.id.is_empty() {
            let content = self.id_from_content();
            self.id = self.id_with_details(&content);
            self.former_id = Some(content);
        }
        let started_at = *self.started_at.get_or_insert(fallback_time);
        self.subagents =
            self.subagents.into_iter().filter_map(|it| it.finish(started_at)).collect();
        Some(self)
    }

    /// The first prompt that is more than a command. It is whole, so that it can be masked.
    fn first_words(&self) -> Option<&str> {
        let prompts = self.all_entries().filter(|entry| matches!(entry.body, Body::Prompt(_)));
        prompts.flat_map(|entry| entry.body.texts()).map(str::trim).find(|text| !is_command(text))
    }
}

impl Entry {
    pub fn new(time: Option<i64>, body: Body) -> Self {
        Self { time, body, digested_as: None }
    }
}

impl Body {
    /// Whether it is a prompt or a reply.
    pub fn is_message(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Reply(_))
    }

    /// Whether it is a prompt with nothing but a command, such as `/exit`.
    pub fn is_command(&self) -> bool {
        let Self::Prompt(parts) = self else { return false };
        parts.iter().all(|part| part.text().is_some_and(is_command))
    }

    /// The length of its text, and what `of_part` gives for each of its parts.
    pub fn weigh(&self, of_part: impl Fn(&Part) -> usize) -> usize {
        match self {
            Self::Reasoning(text) | Self::Reply(text) | Self::Summary { text, .. } => text.len(),
            Self::Call { name, arguments, .. } => name.len() + arguments.len(),
            _ => self.parts().iter().map(of_part).sum(),
        }
    }

    pub(crate) fn parts(&self) -> &[Part] {
        match self {
            Self::Prompt(parts) | Self::Context(parts) | Self::Result { output: parts, .. } => {
                parts
            }
            _ => &[],
        }
    }

    /// The text of each of its parts.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts().iter().filter_map(Part::text)
    }

    /// Returns whether anything is left.
    fn drop_blanks(&mut self) -> bool {
        let has_words = |text: &str| !text.trim().is_empty();
        match self {
            Self::Prompt(parts) | Self::Context(parts) => {
                parts.retain(|part| part.text().is_none_or(has_words));
                parts.shrink_to_fit();
                !parts.is_empty()
            }
            Self::Model(text) | Self::Reasoning(text) | Self::Reply(text) => has_words(text),
            Self::Call { .. } | Self::Result { .. } | Self::Summary { .. } => true,
        }
    }
}

fn is_command(text: &str) -> bool {
    text.starts_with('/') && !text.contains(char::is_whitespace)
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Image(_) | Self::UnsentImage(_) => None,
        }
    }
}

impl From<&str> for Part {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
