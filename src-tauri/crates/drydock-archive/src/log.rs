//! A log from outside, in any format and either encoding.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::Path;

use drydock_base::api::{Job, Result};
use dsh_home::names::{self, Generation};
use dsh_log::erase::MARK;
use dsh_log::json::Json;
use dsh_log::rows::ABANDONED;
use dsh_log::{
    Code, Encoding, Event, FORMAT, Header, Kind, Lines, LogFinding, LogFindings, Reader, Validator,
};
use serde_json::Value;

use crate::Blob;

#[derive(Clone)]
pub struct LogBlob {
    pub blob: Blob,
    /// What its name suggests. Its own bytes have the last word.
    named: Generation,
}

impl LogBlob {
    pub fn new(blob: Blob, name: &str) -> Self {
        let leaf = names::last_part(name).to_ascii_lowercase();
        let encoding = if leaf.contains(".zst") { Encoding::Zstd } else { Encoding::Raw };
        Self { blob, named: Generation::parse(&leaf).unwrap_or(Generation::current(encoding)) }
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self::new(Blob::of_file(path)?, &path.to_string_lossy()))
    }

    pub fn read<T>(
        &self,
        job: &Job,
        read: impl FnOnce(Reader<&mut dyn Read>) -> io::Result<T>,
    ) -> Result<T> {
        self.decode(job, |from, encoding| read(Reader::open(from, encoding, self.named.version)?))
    }

    /// Refuses a log that would take unreasonable time or memory to read.
    pub fn check_limits(&self, job: &Job) -> Result<()> {
        self.blob.check_as_log(|limits| {
            self.decode(job, |from, encoding| {
                let mut lines = Lines::new(from, encoding)?;
                while let Some(line) = lines.next_line()? {
                    limits.check_row(line)?;
                }
                Ok(())
            })
        })
    }

    /// Whether it has DSH's header, or one of DSH's messages.
    pub fn is_dshs(&self, job: &Job) -> Result<bool> {
        self.check_limits(job)?;
        self.read(job, |mut reader| {
            Ok(reader.header().is_some() || reader.any(|event| event.kind.role().is_some()))
        })
    }

    pub fn conversation(&self, job: &Job) -> Result<MessageHashes> {
        self.read(job, |mut reader| {
            let mut listener = MessageHasher::new(reader.header());
            reader.by_ref().for_each(|event| listener.note(&event));
            Ok(listener.finish(&reader.finish()?.findings))
        })
    }

    /// Whether it is `part`, or what `part` has grown into.
    pub fn starts_with(&self, part: &Self, job: &Job) -> Result<bool> {
        let (whole, part) = (&self.blob, &part.blob);
        Ok(whole.size >= part.size && whole.cut_to(part.size).digest(job)? == part.digest(job)?)
    }

    pub fn encoding(&self, job: &Job) -> Result<Encoding> {
        Ok(match &self.blob.start(4, job)?[..] {
            start if start == dsh_log::ZSTD_MAGIC => Encoding::Zstd,
            [b'{', ..] | [0xEF, 0xBB, 0xBF, _] => Encoding::Raw,
            _ => self.named.encoding,
        })
    }

    fn decode<T>(
        &self,
        job: &Job,
        read: impl FnOnce(&mut dyn Read, Encoding) -> io::Result<T>,
    ) -> Result<T> {
        let encoding = self.encoding(job)?;
        self.blob.read(job, |from| read(from, encoding))
    }
}

/// What was said in a log, whatever its format, id or folder.
#[derive(Debug, Clone, Default)]
pub struct MessageHashes {
    /// Its prompts, replies, tool results and folded branches.
    said: Vec<HashedMessage>,
    /// It has a fault beyond the way that its text was saved.
    pub is_damaged: bool,
    /// A newer DSH wrote it, so it may say more than is understood.
    is_opaque: bool,
}

#[derive(Debug, Clone)]
struct HashedMessage {
    fingerprint: u64,
    time: i64,
    has_erased_text: bool,
}

impl HashedMessage {
    fn of(event: &Event) -> Option<Self> {
        let fingerprint = MessageHashes::fingerprint(event)?;
        let has_erased_text = event.data.as_json().contains(MARK);
        Some(Self { fingerprint, time: event.time, has_erased_text })
    }
}

impl MessageHashes {
    /// The content of a prompt, a reply, a tool's result or a folded branch.
    pub fn said_in(event: &Event) -> Option<&Value> {
        if event.kind.as_str() == ABANDONED {
            return Some(&event.data["content"]);
        }
        let is_output =
            matches!(event.kind, Kind::AssistantMessage | Kind::ToolResult) && !event.is_closer();
        (is_output || event.is_human()).then(|| &event.message()["content"])
    }

    pub fn fingerprint(event: &Event) -> Option<u64> {
        let content = Self::said_in(event)?;
        let is_image = |block: &Value| block["type"] == "image";
        if !content.items().iter().any(is_image) {
            return Some(content.fingerprint());
        }
        // An image is known by its id alone, since a repair may correct its type and size.
        let essence = |block: &Value| {
            if is_image(block) {
                block["attachment"]["attachmentId"].clone()
            } else {
                block.clone()
            }
        };
        Some(content.items().iter().map(essence).collect::<Value>().fingerprint())
    }

    pub fn messages(&self) -> usize {
        self.said.len()
    }

    pub fn contains(&self, part: &Self) -> bool {
        self.contains_by(part, |_, _| false)
    }

    /// As [`Self::contains`], where a message that a secret was erased from stands for what it was.
    pub fn contains_or_has_erased(&self, part: &Self) -> bool {
        self.contains_by(part, |own, other| own.has_erased_text && own.time == other.time)
    }

    /// Whether `other` still has text that was erased from this.
    pub fn has_erased_text_of(&self, other: &Self) -> bool {
        let (fingerprints, times): (HashSet<_>, HashSet<_>) =
            other.said.iter().map(|message| (message.fingerprint, message.time)).unzip();
        self.said.iter().any(|it| {
            it.has_erased_text
                && times.contains(&it.time)
                && !fingerprints.contains(&it.fingerprint)
        })
    }

    fn contains_by(
        &self,
        part: &Self,
        stands_for: fn(&HashedMessage, &HashedMessage) -> bool,
    ) -> bool {
        let mut whole = self.said.iter();
        let is_found = |message: &HashedMessage| {
            whole.any(|it| it.fingerprint == message.fingerprint || stands_for(it, message))
        };
        !part.is_opaque && part.said.iter().all(is_found)
    }
}

/// Makes a [`MessageHashes`] of the events that it is told.
pub struct MessageHasher {
    said: Vec<HashedMessage>,
    /// None if there are no rules to go by.
    validator: Option<Validator>,
    is_opaque: bool,
}

impl MessageHasher {
    pub fn new(header: Option<&Header>) -> Self {
        let known = header.filter(|header| header.version <= FORMAT);
        Self { said: Vec::new(), validator: known.map(Validator::new), is_opaque: known != header }
    }

    pub fn note(&mut self, event: &Event) {
        self.said.extend(HashedMessage::of(event));
        self.validator.iter_mut().for_each(|validator| validator.push(event));
    }

    /// `read` is what the reader found.
    pub fn finish(self, read: &LogFindings) -> MessageHashes {
        let broken = self.validator.map(|validator| validator.findings()).unwrap_or_default();
        let is_damage = |LogFinding { code, .. }: &LogFinding| {
            !code.is_harmless() && !matches!(code, Code::TextLayout | Code::SingleFrame)
        };
        let is_damaged = read.iter().chain(&broken).any(is_damage);
        MessageHashes { said: self.said, is_damaged, is_opaque: self.is_opaque }
    }
}
