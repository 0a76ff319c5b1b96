//! The one reader: any log comes out as events and findings.

pub mod anatomy;
mod converted;
mod envelope;
mod fields;
mod frames;
mod limits;
mod lines;
mod tail;
mod writers;

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::converted::ConvertedLog;
use self::envelope::RowContext;
use self::fields::Parsing;
use self::limits::Limits;
use self::lines::Position;
pub use self::lines::{Lines, MAX_LINE_BYTES};
pub use self::tail::DroppedTail;
use self::tail::TailFilter;
pub use self::writers::Side;
use self::writers::Writers;
use crate::untangle::Dropped;
use crate::upgrade::{self, Upgrade};
use crate::{Child, Code, Encoding, Event, FORMAT, Header, LogFindings, json};

/// A place between two events, from which reading can go on later.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    position: Position,
    rows: u64,
    next_seq: u64,
    time: i64,
}

impl Mark {
    /// Nothing before this byte is read on resuming.
    pub fn offset(&self) -> u64 {
        self.position.offset
    }

    /// How many events come before it.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The seq that the next event should have.
    pub fn next_seq(&self) -> u64 {
        self.next_seq
    }

    /// The time of the event before it.
    pub(crate) fn time(&self) -> i64 {
        self.time
    }
}

/// What a reader found, once it is done.
#[derive(Debug)]
pub struct Ending {
    /// Faults of bytes, lines, envelopes and numbering. [`crate::Validator`] finds the rest.
    pub findings: LogFindings,
    /// The rows that damaged frames still gave, in order. Their text may be altered.
    pub damaged_frames: Vec<Range<u64>>,
    /// Where to go on when the log has grown.
    pub mark: Option<Mark>,
    pub(crate) sides: Vec<Side>,
    pub(crate) dropped: Dropped,
    pub(crate) ends_in_bad_line: bool,
}

/// Yields every event that can be decoded, in file order and with the seq it carries.
///
/// A log of an older format comes out as DSH's upgrade would write it. Its seqs are new, so rows
/// that a second writer repeated or made up are dropped here, and a seq or two are left out
/// where rows are missing.
///
/// Damage never stops it. An I/O error or a limit does, and [`Reader::finish`] returns that error,
/// so a log that was read only in part is never taken for a short one.
pub struct Reader<R> {
    lines: Lines<R>,
    header: Option<Header>,
    version: u32,
    context: RowContext,
    limits: Limits,
    parsing: Parsing,
    /// The first line, if it is no header.
    stray_line: Option<String>,
    writers: Option<Writers>,
    /// Set to read only the rows that DSH would.
    tail: Option<TailFilter>,
    upgrade: Option<Upgrade>,
    ready: VecDeque<Event>,
    /// How many events have been made ready: in all, and before the frame in hand.
    events: u64,
    events_before_frame: u64,
    /// No row has followed the last damaged frame.
    ends_in_damage: bool,
    /// No row has followed the last line that is no event.
    ends_in_bad_line: bool,
    ended: bool,
    damaged_frames: Vec<Range<u64>>,
    error: Option<io::Error>,
    children: Vec<Child>,
}

impl<R: Read> Reader<R> {
    /// `named_version` is the format that the file's name gives, in case the header is lost.
    pub fn open(source: R, encoding: Encoding, named_version: u32) -> io::Result<Self> {
        let mut reader = Self::at(Lines::new(source, encoding)?, named_version, Mark::default());
        let Some(line) = reader.next_line()? else {
            if reader.lines.findings.is_empty() {
                reader.report(Code::EmptyLog, "the file holds no row".to_owned());
            }
            return Ok(reader);
        };
        let findings = &mut reader.lines.findings;
        reader.header = json::parse(&line).and_then(|line| Header::parse(&line, findings));
        match &reader.header {
            Some(header) => reader.version = header.version,
            None => {
                reader.report(Code::CorruptHeader, "the first row is not a header".to_owned());
                reader.lines.in_first_frame = false;
                reader.stray_line = Some(line);
            }
        }
        if reader.version < FORMAT {
            let mut lost = Header { version: reader.version, ..Header::new("", 0, None) };
            reader.upgrade = Some(Upgrade::new(reader.header.as_mut().unwrap_or(&mut lost)));
        }
        Ok(reader)
    }

    fn at(lines: Lines<R>, version: u32, mark: Mark) -> Self {
        Self {
            lines,
            header: None,
            version,
            context: RowContext { rows: mark.rows, next_seq: mark.next_seq, time: mark.time },
            limits: Limits::default(),
            parsing: Parsing::OnFirstUse,
            stray_line: None,
            writers: None,
            tail: None,
            upgrade: None,
            ready: VecDeque::new(),
            events: mark.rows,
            events_before_frame: mark.rows,
            ends_in_damage: false,
            ends_in_bad_line: false,
            ended: false,
            damaged_frames: Vec::new(),
            error: None,
            children: Vec::new(),
        }
    }

    /// Names the session's subagents, which the upgrade of an old log lists at its end.
    /// Call it before taking the first event.
    pub fn with_children(mut self, children: Vec<Child>) -> Self {
        self.children = children;
        self
    }

    /// Quicker for a caller that looks into nearly every payload, and slower for any other.
    pub fn parsing_at_once(mut self) -> Self {
        self.parsing = Parsing::AtOnce;
        self
    }

    /// Keeps to one of the sides that a [`crate::repair::Survey`] of the same log found.
    /// Call it before taking the first event.
    pub fn only(mut self, side: &Side) -> Self {
        self.writers = Some(Writers::new(Some(side.clone())));
        self
    }

    pub(crate) fn follow_writers(&mut self) {
        self.writers.get_or_insert_with(|| Writers::new(None));
    }

    /// None if it is unreadable, and on a resumed reader.
    pub fn header(&self) -> Option<&Header> {
        self.header.as_ref()
    }

    /// The format that the log is stored in.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The place before the next event, if reading can be resumed from there.
    pub fn mark(&self) -> Option<Mark> {
        let RowContext { rows, next_seq, time } = self.context;
        let position = self.lines.position();
        let is_past_header = position != Position::default();
        let is_between_rows = self.ready.is_empty() && self.stray_line.is_none();
        (self.version == FORMAT && is_past_header && is_between_rows).then_some(Mark {
            position,
            rows,
            next_seq,
            time,
        })
    }

    /// What was found in the part that has been read.
    pub fn finish(self) -> io::Result<Ending> {
        let mark = self.mark();
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut findings = self.lines.findings;
        let (refusals, dropped) = self.upgrade.map(Upgrade::finish).unwrap_or_default();
        findings.extend(refusals);
        let sides = self.writers.map(|writers| writers.sides()).unwrap_or_default();
        Ok(Ending {
            ends_in_bad_line: self.ends_in_bad_line,
            findings,
            damaged_frames: self.damaged_frames,
            mark,
            sides,
            dropped,
        })
    }

    /// The next line that is not blank.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        loop {
            let line = self.lines.next_line()?.map(|line| match simdutf8::basic::from_utf8(line) {
                Ok(text) => text.to_owned(),
                Err(_) => String::from_utf8_lossy(line).into_owned(),
            });
            let rows = self.context.rows;
            for lines in std::mem::take(&mut self.lines.damage) {
                if lines > 0 && self.upgrade.is_none() {
                    self.note_damaged(self.events_before_frame..self.events);
                } else if lines > 0 {
                    self.upgrade_with(|upgrade| {
                        upgrade.mark_unverified();
                        Vec::new()
                    })?;
                }
                self.note_damaged(self.events..self.events);
                self.ends_in_damage = true;
            }
            if self.lines.unverified == 1 {
                self.events_before_frame = self.events;
                self.upgrade.iter_mut().for_each(Upgrade::start_frame);
            }
            let Some(mut line) = line else { return Ok(None) };
            Limits::check_row(&line)?;
            if let Some(tail) = &mut self.tail {
                if self.lines.is_unterminated {
                    tail.drop_unread();
                } else if tail.keeps(&line, self.version, self.context) {
                    return Ok(Some(line));
                }
                continue;
            }
            if line.starts_with('\u{feff}') {
                self.report(Code::TextLayout, "a row starts with a byte order mark".to_owned());
                line.remove(0);
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(line));
            }
            self.report(Code::TextLayout, format!("a blank line comes before row {rows}"));
        }
    }

    fn accept(&mut self, line: &str) -> io::Result<()> {
        if self.accept_row(line)? || self.version > FORMAT {
            return Ok(());
        }
        let detail = format!("the line before row {} is not an event", self.context.rows);
        self.report(Code::UnparsableLine, detail);
        self.ends_in_bad_line = true;
        for row in envelope::embedded_rows(line) {
            self.accept_row(row)?;
        }
        Ok(())
    }

    fn accept_row(&mut self, line: &str) -> io::Result<bool> {
        let Some((event, flaws)) = envelope::parse(line, self.version, self.context, self.parsing)
        else {
            return Ok(false);
        };
        let RowContext { rows, next_seq, .. } = self.context;
        self.limits.count_citations(&event, rows)?;
        // Rows of a later format follow rules that are not known yet.
        if self.version <= FORMAT {
            for flaw in flaws {
                self.report(Code::InvalidEnvelope, format!("row {rows}: {flaw}"));
            }
            if event.seq != next_seq {
                let code = if event.seq > next_seq { Code::SeqGap } else { Code::SeqOverlap };
                self.report(code, format!("row {rows} has seq {}, not {next_seq}", event.seq));
            }
        }
        let span = if self.version < 2 { upgrade::span(&event) } else { 1 };
        self.context =
            RowContext { rows: rows + span, next_seq: event.seq + span, time: event.time };
        (self.ends_in_damage, self.ends_in_bad_line) = (false, false);
        if self.writers.as_mut().is_none_or(|writers| writers.admit(&event, span)) {
            if self.upgrade.is_some() {
                self.upgrade_with(|upgrade| upgrade.push(event, span))?;
            } else {
                self.ready.push_back(event);
                self.events += 1;
            }
        }
        Ok(true)
    }

    /// For an old log, makes ready the events that `step` lets out.
    fn upgrade_with(&mut self, step: impl FnOnce(&mut Upgrade) -> Vec<Event>) -> io::Result<()> {
        let Some(upgrade) = &mut self.upgrade else { return Ok(()) };
        let events = step(upgrade);
        upgrade.check_limits()?;
        events.iter().try_for_each(|event| Limits::check_row(event.data.as_json()))?;
        for unverified in std::mem::take(&mut upgrade.unverified_events) {
            self.note_damaged(unverified);
        }
        self.events += events.len() as u64;
        self.ready.extend(events);
        Ok(())
    }

    /// Joins ranges that touch, so that the list stays sorted.
    fn note_damaged(&mut self, mut events: Range<u64>) {
        while let Some(last) = self.damaged_frames.pop_if(|last| last.end >= events.start) {
            events.start = events.start.min(last.start);
        }
        self.damaged_frames.push(events);
    }

    fn end(&mut self) -> io::Result<()> {
        self.ended = true;
        self.upgrade_with(Upgrade::end_rows)?;
        let first = self.events;
        let children = std::mem::take(&mut self.children);
        self.upgrade_with(|upgrade| upgrade.end(&children))?;
        if self.ends_in_damage {
            self.note_damaged(first..self.events);
        }
        Ok(())
    }

    fn report(&mut self, code: Code, detail: String) {
        self.lines.findings.push(code.with(detail));
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Goes on from a mark that an earlier reader of the same log gave.
    pub fn resume(mut source: R, encoding: Encoding, mark: Mark) -> io::Result<Self> {
        source.seek(SeekFrom::Start(mark.offset()))?;
        Ok(Self::at(Lines::resume(source, encoding, mark.position)?, FORMAT, mark))
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        if let Some(line) = self.stray_line.take() {
            self.error = self.accept(&line).err();
        }
        while self.ready.is_empty() && self.error.is_none() && !self.ended {
            let read = match self.next_line() {
                Ok(Some(line)) => self.accept(&line),
                Ok(None) => self.end(),
                Err(error) => Err(error),
            };
            self.error = read.err();
        }
        self.ready.pop_front()
    }
}
