//! Reads a log once, in a way that can go on from where it stopped when the log has grown.

use std::io;
use std::num::NonZeroUsize;

use dsh_home::files::{self, OpenFile};
use dsh_log::{DroppedTail, FORMAT, Header, Kind, Reader, Validator, context};
use serde::{Deserialize, Serialize};

use super::{Bookmark, LogActivity, LogListener, LogSummary, ScanListener, SessionEntry};
use crate::transcript::PageStarts;

/// More messages than a model's context holds. A log that DSH compacts never has twice as many in
/// sight, and one that does still takes a scan no more memory.
const REMEMBERED_MESSAGES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// Where a transcript's pages start. Only reading a transcript needs this part of a scan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PageIndex {
    pub starts: PageStarts,
    /// Differs between two scans of which the later did not go on from the earlier, or has found
    /// an earlier message hidden.
    pub edition: u64,
}

/// The part of a scan that only a later scan needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResumePoint {
    pub(super) bookmark: Bookmark,
    pub(super) validator: Validator,
}

#[derive(Debug, Clone)]
pub struct Scan {
    pub summary: LogSummary,
    pub page_index: PageIndex,
    pub activity: LogActivity,
    /// None unless the log is healthy so far, in the current format.
    pub resume: Option<ResumePoint>,
}

/// The time and the type of a message, which an upgrade or a repair keeps.
type Landmark = (i64, Kind);

/// Why reading stopped.
enum ScanEnd {
    End,
    LostTrack,
}

impl Scan {
    /// Never fails: a file that cannot be read says so in its summary.
    pub fn of(entry: &SessionEntry) -> Self {
        Self::with_listener(entry, None)
    }

    pub(super) fn with_listener(entry: &SessionEntry, listener: Option<&dyn ScanListener>) -> Self {
        let forgetful = |header: &Header| Validator::forgetful(header, REMEMBERED_MESSAGES);
        match Self::with(entry, forgetful, listener) {
            (_, ScanEnd::LostTrack) => Self::with_every_message(entry),
            (scan, ScanEnd::End) => scan,
        }
    }

    /// Its validator forgets no message, however long the log is.
    pub(super) fn with_every_message(entry: &SessionEntry) -> Self {
        Self::with(entry, Validator::new, None).0
    }

    fn with(
        entry: &SessionEntry,
        validator: fn(&Header) -> Validator,
        listener: Option<&dyn ScanListener>,
    ) -> (Self, ScanEnd) {
        let file = &entry.log;
        let summary = LogSummary::new(None, file.generation.version);
        let mut scan = Self {
            summary,
            page_index: PageIndex::default(),
            activity: LogActivity::default(),
            resume: None,
        };
        scan.page_index.edition = file.identity ^ file.modified ^ file.length;
        let read = entry.reader(|subagent_info| &subagent_info.now).and_then(|reader| {
            scan.summary = LogSummary::new(reader.header(), reader.version());
            let header = reader.header().cloned().unwrap_or_else(|| Header::new("", 0, None));
            scan.activity = LogActivity::new(header.cwd.as_deref());
            let awaited = last_message_of_older(entry);
            scan.summary.older_has_grown = awaited.is_some();
            let listener = listener.and_then(|it| it.start(entry, reader.header()?, reader.mark()));
            scan.read(reader, validator(&header), entry, awaited, listener)
        });
        scan.summary.unreadable = read.as_ref().err().map(io::Error::to_string);
        (scan, read.unwrap_or(ScanEnd::End))
    }

    /// Reads only what was appended. None if the log must be read again from its start.
    pub fn extend(mut self, entry: &SessionEntry) -> Option<Self> {
        let is_in_step = self.page_index.starts.rows() == self.summary.events;
        let ResumePoint { bookmark, validator } = self.resume.take().filter(|_| is_in_step)?;
        let reader = bookmark.open(&entry.file, entry.log.generation.encoding)?;
        self.read(reader, validator, entry, None, None).ok()?;
        self.resume.is_some().then_some(self)
    }

    fn read(
        &mut self,
        reader: Reader<OpenFile>,
        mut validator: Validator,
        entry: &SessionEntry,
        awaited: Option<Landmark>,
        mut listener: Option<Box<dyn LogListener + '_>>,
    ) -> io::Result<ScanEnd> {
        let mut reader = reader.parsing_at_once();
        loop {
            let mark = reader.mark();
            let Some(event) = reader.next() else { break };
            self.page_index.starts.note(&event, mark);
            self.summary.note(&event);
            self.activity.note(&event);
            if context::is_hiding(&event) {
                self.page_index.edition = self.page_index.edition.wrapping_add(1);
            }
            validator.push(&event);
            if validator.has_lost_track() {
                return Ok(ScanEnd::LostTrack);
            }
            if awaited
                .as_ref()
                .is_some_and(|(time, kind)| (*time, kind) == (event.time, &event.kind))
            {
                self.summary.older_has_grown = false;
            }
            if let Some(listener) = &mut listener {
                listener.add(event, reader.mark());
            }
        }
        let ending = reader.finish()?;
        if let Some(listener) = listener {
            listener.finish(&ending);
        }
        self.summary.findings = ending.findings.to_vec();
        // Without a header, or in a newer format, the rules would only raise false alarms.
        if self.summary.header.is_some() && self.summary.format <= FORMAT {
            self.summary.findings.extend(validator.findings());
            self.summary.needs = validator.needs();
            self.summary.inherited_prompts = validator.inherited_prompts();
        }
        self.summary.traces.finish(&ending.damaged_frames, &ending.findings);
        self.look_for_dropped_tail(entry)?;
        if let Some(subagent_info) = &mut self.summary.subagent_info
            && self.summary.dropped_tail.is_none()
            && ending.findings.iter().any(|finding| !finding.code.is_harmless())
        {
            subagent_info.now.refuse();
        }
        if let Some(mark) = ending.mark.filter(|_| ending.findings.is_empty()) {
            self.resume =
                Some(ResumePoint { bookmark: Bookmark::new(&entry.file, mark)?, validator });
        }
        Ok(ScanEnd::End)
    }

    /// Only a damaged log is opened a second time for this.
    fn look_for_dropped_tail(&mut self, entry: &SessionEntry) -> io::Result<()> {
        let summary = &mut self.summary;
        summary.dropped_tail = None;
        if summary.findings.iter().any(|finding| !finding.code.is_harmless()) {
            summary.dropped_tail = DroppedTail::of(
                entry.reader(|subagent_info| &subagent_info.now)?,
                &summary.findings,
            )?;
        }
        for finding in summary.dropped_tail.iter().flat_map(|tail| &tail.findings) {
            if !summary.findings.iter().any(|known| known.code == finding.code) {
                summary.findings.push(finding.clone());
            }
        }
        Ok(())
    }
}

fn last_message_of_older(entry: &SessionEntry) -> Option<Landmark> {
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
