//! The index's document of one log, made event by event.

use drydock_catalogue::Bookmark;
use drydock_catalogue::transcript::{Passage, Passages};
use dsh_home::LogFile;
use dsh_log::{Ending, Event, Mark};
use serde::{Deserialize, Serialize};
use text_index::DocumentWriter;

use crate::index::IndexResult;
use crate::secrets::{LogSecrets, SecretFinder};
use crate::source::SearchSource;
use crate::stamp::{IndexStamp, IndexedPart};
use crate::writer::IndexWriter;

/// The label of a passage. Its kind is its lane.
#[derive(Serialize, Deserialize)]
pub struct PassageLabel {
    pub entry: String,
    pub time: i64,
}

pub struct LogDocument<'a> {
    writer: &'a IndexWriter,
    source: SearchSource,
    draft: DocumentWriter<PassageLabel>,
    passages: Passages,
    /// How many events have been read, and how many of them the index had before.
    rows: u64,
    known_rows: u64,
    /// The last place at which no later event depended on an earlier one.
    settled: Option<Mark>,
    secrets: LogSecrets,
}

impl<'a> LogDocument<'a> {
    /// `start` is the place before the first event that it will be given.
    pub fn new(
        writer: &'a IndexWriter,
        source: SearchSource,
        delegator: Option<String>,
        start: Option<Mark>,
    ) -> Self {
        Self {
            writer,
            draft: DocumentWriter::new(source.key),
            source,
            passages: Passages::new(start, delegator),
            rows: start.map_or(0, |mark| mark.rows()),
            known_rows: 0,
            settled: start,
            secrets: LogSecrets::new(),
        }
    }

    /// Adds to the stored document, whose stamp is `earlier`, instead of replacing it.
    pub fn after(self, earlier: IndexStamp) -> IndexResult<Self> {
        let draft = self.writer.store.resume(self.source.key)?;
        Ok(Self { draft, known_rows: earlier.rows, secrets: earlier.secrets, ..self })
    }

    /// `mark` is the place after `event`.
    pub fn add(&mut self, event: Event, mark: Option<Mark>) -> IndexResult<()> {
        self.rows += 1;
        SecretFinder::look_in_title(&event, &mut self.secrets);
        let passages = self.passages.of(event);
        if self.rows > self.known_rows {
            for passage in passages {
                self.writer.secrets.look_in(&passage, &mut self.secrets);
                let Passage { entry, kind, time, text, .. } = passage;
                self.draft.push(kind as u8, PassageLabel { entry, time }, &text)?;
            }
        }
        self.note_place(mark);
        match self.draft.take_full() {
            Some(full) => self.writer.add(&self.source, full),
            None => Ok(()),
        }
    }

    /// `log` is the file as it was before reading began. There is no `ending` if reading failed.
    pub fn finish(mut self, log: LogFile, ending: Option<&Ending>) -> IndexResult<()> {
        self.note_place(ending.and_then(|ending| ending.mark));
        let is_healthy = ending.is_some_and(|ending| ending.findings.is_empty());
        let mark = self.settled.filter(|_| is_healthy);
        let stamp = IndexStamp {
            extent: IndexedPart { log, is_whole: ending.is_some() },
            rows: self.rows,
            bookmark: mark.and_then(|mark| Bookmark::new(&self.source.file, mark).ok()),
            secrets: self.secrets,
        };
        self.writer.add(&self.source, self.draft.finish(stamp.encode())?)
    }

    fn note_place(&mut self, mark: Option<Mark>) {
        if mark.is_some() && self.passages.is_settled() {
            self.settled = mark;
        }
    }
}
