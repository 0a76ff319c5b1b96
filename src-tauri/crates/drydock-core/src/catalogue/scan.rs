//! Reads a log once, in a way that can go on from where it stopped when the log has grown.

use std::io;
use std::num::NonZeroUsize;

use dsh_home::files::{self, OpenFile};
use dsh_log::{DroppedTail, FORMAT, Header, Kind, Reader, Validator};
use serde::{Deserialize, Serialize};

use super::{Bookmark, Entry, Summary};
use crate::transcript::Index;

/// More messages than a model's context holds. A log that DSH compacts never has twice as many in
/// sight, and one that does still takes a scan no more memory.
const REMEMBERED_MESSAGES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// The part of a scan that only a transcript needs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Depth {
    pub index: Index,
    /// Differs between two scans of which the later did not go on from the earlier.
    pub edition: u64,
}

/// The part of a scan that only a later scan needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resume {
    bookmark: Bookmark,
    validator: Validator,
}

#[derive(Debug, Clone)]
pub struct Scan {
    pub summary: Summary,
    pub depth: Depth,
    /// None unless the log is healthy so far, in the current format.
    pub resume: Option<Resume>,
}

/// The time and the type of a message, which an upgrade or a repair keeps.
type Landmark = (i64, Kind);

/// Why reading stopped.
enum Reach {
    End,
    LostTrack,
}

impl Scan {
    /// Never fails: a file that cannot be read says so in its summary.
    pub fn of(entry: &Entry) -> Self {
        match Self::with(entry, |header| Validator::forgetful(header, REMEMBERED_MESSAGES)) {
            (_, Reach::LostTrack) => Self::with(entry, Validator::new).0,
            (scan, Reach::End) => scan,
        }
    }

    fn with(entry: &Entry, validator: fn(&Header) -> Validator) -> (Self, Reach) {
        let file = &entry.log;
        let summary = Summary::new(None, file.generation.version);
        let mut scan = Self { summary, depth: Depth::default(), resume: None };
        scan.depth.edition = file.identity ^ file.modified ^ file.length;
        let read = entry.reader(|kin| &kin.now).and_then(|reader| {
            scan.summary = Summary::new(reader.header(), reader.version());
            let header = reader.header().cloned().unwrap_or_else(|| Header::new("", 0, None));
            let awaited = last_message_of_older(entry);
            scan.summary.older_has_grown = awaited.is_some();
            scan.read(reader, validator(&header), entry, awaited)
        });
        scan.summary.unreadable = read.as_ref().err().map(io::Error::to_string);
        (scan, read.unwrap_or(Reach::End))
    }

    /// Reads only what was appended. None if the log must be read again from its start.
    pub fn extend(mut self, entry: &Entry) -> Option<Self> {
        let is_in_step = self.depth.index.rows() == self.summary.events;
        let Resume { bookmark, validator } = self.resume.take().filter(|_| is_in_step)?;
        let reader = bookmark.open(&entry.file, entry.log.generation.encoding)?;
        self.read(reader, validator, entry, None).ok()?;
        self.resume.is_some().then_some(self)
    }

    fn read(
        &mut self,
        mut reader: Reader<OpenFile>,
        mut validator: Validator,
        entry: &Entry,
        awaited: Option<Landmark>,
    ) -> io::Result<Reach> {
        loop {
            let mark = reader.mark();
            let Some(event) = reader.next() else { break };
            self.depth.index.note(&event, mark);
            self.summary.note(&event);
            validator.push(&event);
            if validator.has_lost_track() {
                return Ok(Reach::LostTrack);
            }
            if awaited
                .as_ref()
                .is_some_and(|(time, kind)| (*time, kind) == (event.time, &event.kind))
            {
                self.summary.older_has_grown = false;
            }
        }
        let ending = reader.finish()?;
        self.summary.findings = ending.findings.to_vec();
        // Without a header, or in a newer format, the rules would only raise false alarms.
        if self.summary.header.is_some() && self.summary.format <= FORMAT {
            self.summary.findings.extend(validator.findings());
            self.summary.needs = validator.needs();
            self.summary.inherited_prompts = validator.inherited_prompts();
        }
        self.summary.traces.finish(&ending.damaged_frames, &ending.findings);
        self.look_for_dropped_tail(entry)?;
        if let Some(kin) = &mut self.summary.kin
            && self.summary.dropped_tail.is_none()
            && ending.findings.iter().any(|finding| !finding.code.is_harmless())
        {
            kin.now.refuse();
        }
        if let Some(mark) = ending.mark.filter(|_| ending.findings.is_empty()) {
            self.resume = Some(Resume { bookmark: Bookmark::new(&entry.file, mark)?, validator });
        }
        Ok(Reach::End)
    }

    /// Only a damaged log is opened a second time for this.
    fn look_for_dropped_tail(&mut self, entry: &Entry) -> io::Result<()> {
        let summary = &mut self.summary;
        summary.dropped_tail = None;
        if summary.findings.iter().any(|finding| !finding.code.is_harmless()) {
            summary.dropped_tail =
                DroppedTail::of(entry.reader(|kin| &kin.now)?, &summary.findings)?;
        }
        for finding in summary.dropped_tail.iter().flat_map(|tail| &tail.findings) {
            if !summary.findings.iter().any(|known| known.code == finding.code) {
                summary.findings.push(finding.clone());
            }
        }
        Ok(())
    }
}

fn last_message_of_older(entry: &Entry) -> Option<Landmark> {
    let older = entry.older?;
    let reader = Reader::open(
        files::open(&older.path_in(&entry.path)).ok()?,
        older.generation.encoding,
        older.generation.version,
    )
    .ok()?;
    let messages = reader.filter(|event| {
        !event.is_replacement() && (event.kind == Kind::AssistantMessage || event.is_human())
    });
    messages.last().map(|event| (event.time, event.kind))
}
