//! What every source is read into.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::json::Json;

/// The live branch of one chat, in order.
#[derive(Debug, Default)]
pub struct Conversation {
    /// The same each time that it is read.
    pub id: String,
    pub title: Option<String>,
    /// The project folder, which may be of another machine.
    pub folder: Option<String>,
    /// In milliseconds since the Unix epoch, as are all times here.
    pub started_at: Option<i64>,
    pub entries: Vec<Entry>,
    pub subagents: Vec<Conversation>,
    /// Another chat started it. That one brings it along.
    pub is_subagent: bool,
    /// What the source had, and this has not.
    pub losses: BTreeMap<Loss, u32>,
    pub original: Option<Original>,
    /// Of the entries that are added next.
    time: Option<i64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub time: Option<i64>,
    pub body: Body,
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
    /// From here on the model saw `text`, which may be empty, and only the last `kept` entries.
    Summary {
        text: String,
        kept: usize,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// As the source has it: of any type, and unchecked.
    Image(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// The source has only its name, or it cannot be used.
    Attachment,
    EncryptedReasoning,
    ToolResult,
    /// A message that was edited, retried or undone.
    OtherBranch,
    UnknownRecord,
    UnreadableRecord,
}

/// What to keep of the source, to have all of this chat and nothing of another.
#[derive(Debug)]
pub enum Original {
    File(PathBuf),
    Records(Value),
}

impl Conversation {
    /// What the human and the model said.
    pub fn messages(&self) -> usize {
        let is_said = |entry: &&Entry| matches!(entry.body, Body::Prompt(_) | Body::Reply(_));
        self.entries.iter().filter(is_said).count()
    }

    /// Of its text and images, and those of its subagents.
    pub fn bytes(&self) -> usize {
        let of_part = |part: &Part| match part {
            Part::Text(text) => text.len(),
            Part::Image(bytes) => bytes.len(),
        };
        let own = self.entries.iter().map(|entry| entry.body.weigh(of_part));
        own.chain(self.subagents.iter().map(Self::bytes)).sum()
    }

    /// For each entry, a digest of all up to and including it. Times and titles do not count.
    pub fn digests(&self) -> impl Iterator<Item = Sha256> {
        self.entries.iter().scan(Sha256::new(), |hasher, entry| {
            entry.body.hash(hasher);
            Some(hasher.clone())
        })
    }

    pub fn lose(&mut self, loss: Loss, count: usize) {
        if count > 0 {
            *self.losses.entry(loss).or_default() += count as u32;
        }
    }

    /// Takes the time of what follows, if `value` is one.
    pub(crate) fn at(&mut self, value: &Value) -> &mut Self {
        self.time = value.time().or(self.time);
        self.started_at = self.started_at.or(self.time);
        self
    }

    pub(crate) fn push(&mut self, body: Body) {
        self.entries.push(Entry { time: self.time, body });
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

    pub(crate) fn summary(&mut self, text: impl Into<String>, kept: usize) {
        self.push(Body::Summary { text: text.into(), kept });
    }

    /// Takes back the last `count` prompts, and all that followed them.
    pub(crate) fn undo_turns(&mut self, count: usize) {
        let before = self.messages();
        let prompts = self.entries.iter().enumerate().rev();
        let prompts = prompts.filter(|(_, entry)| matches!(entry.body, Body::Prompt(_)));
        if let Some((first, _)) = prompts.take(count).last() {
            self.entries.truncate(first);
        }
        self.lose(Loss::OtherBranch, before - self.messages());
    }

    /// Drops what is blank, and fills in what the source lacks. None if nothing was said.
    pub(crate) fn finish(mut self, fallback_time: i64) -> Option<Self> {
        let (mut entries, mut kept_up_to) = (Vec::new(), Vec::new());
        for mut entry in std::mem::take(&mut self.entries) {
            kept_up_to.push(entries.len());
            if let Body::Summary { kept, .. } = &mut entry.body {
                *kept = entries.len() - kept_up_to[(kept_up_to.len() - 1).saturating_sub(*kept)];
            }
            entries.extend(entry.body.drop_blanks().then_some(entry));
        }
        self.entries = entries;
        let (first_words, has_answer) = (self.first_words(), self.has_answer());
        if first_words.is_none() && !has_answer {
            return None;
        }
        self.title = self.title.filter(|title| !title.trim().is_empty()).or(first_words);
        self.folder = self.folder.filter(|folder| !folder.is_empty());
        if self.id.is_empty() {
            self.id = hex::encode(&self.digests().last()?.finalize()[..12]);
        }
        let started_at = *self.started_at.get_or_insert(fallback_time);
        self.subagents =
            self.subagents.into_iter().filter_map(|it| it.finish(started_at)).collect();
        Some(self)
    }

    fn has_answer(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.body, Body::Reply(_) | Body::Call { .. }))
    }

    /// The first prompt that is more than a command. It is whole, so that it can be masked.
    fn first_words(&self) -> Option<String> {
        let prompts = self.entries.iter().filter_map(|entry| match &entry.body {
            Body::Prompt(parts) => Some(parts),
            _ => None,
        });
        let is_words = |text: &&str| !text.starts_with('/') || text.contains(char::is_whitespace);
        prompts.flatten().filter_map(Part::text).map(str::trim).find(is_words).map(str::to_owned)
    }
}

impl Body {
    /// The length of its text, and what `of_part` gives for each of its parts.
    pub fn weigh(&self, of_part: impl Fn(&Part) -> usize) -> usize {
        match self {
            Self::Model(_) => 0,
            Self::Prompt(parts) | Self::Context(parts) | Self::Result { output: parts, .. } => {
                parts.iter().map(of_part).sum()
            }
            Self::Reasoning(text) | Self::Reply(text) | Self::Summary { text, .. } => text.len(),
            Self::Call { name, arguments, .. } => name.len() + arguments.len(),
        }
    }

    /// Returns whether anything is left.
    fn drop_blanks(&mut self) -> bool {
        let has_words = |text: &str| !text.trim().is_empty();
        match self {
            Self::Prompt(parts) | Self::Context(parts) => {
                parts.retain(|part| part.text().is_none_or(has_words));
                !parts.is_empty()
            }
            Self::Model(text) | Self::Reasoning(text) | Self::Reply(text) => has_words(text),
            Self::Call { .. } | Self::Result { .. } | Self::Summary { .. } => true,
        }
    }

    /// Imported sessions record these digests, so what goes into one must not change.
    fn hash(&self, hasher: &mut Sha256) {
        let (tag, texts, parts): (_, &[&String], &[Part]) = match self {
            Self::Model(_) | Self::Context(_) | Self::Reasoning(_) => return,
            Self::Prompt(parts) => (b'p', &[], parts),
            Self::Reply(text) => (b'a', &[text], &[]),
            Self::Call { name, arguments, .. } => (b'c', &[name, arguments], &[]),
            Self::Result { output, .. } => (b'r', &[], output),
            Self::Summary { text, .. } => (b's', &[text], &[]),
        };
        hasher.update([tag]);
        for text in
            texts.iter().map(|text| text.as_str()).chain(parts.iter().filter_map(Part::text))
        {
            hasher.update((text.len() as u64).to_le_bytes());
            hasher.update(text);
        }
    }
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Image(_) => None,
        }
    }
}

impl From<&str> for Part {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
