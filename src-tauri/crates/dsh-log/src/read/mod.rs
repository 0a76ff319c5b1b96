//! The one reader: any log comes out as events and findings.

mod envelope;
mod frames;
mod lines;

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::envelope::Context;
use self::lines::Position;
pub use self::lines::{Lines, MAX_LINE_BYTES};
use crate::{Child, Code, Encoding, Event, FORMAT, Findings, Header, json};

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
}

/// What a reader found, once it is done.
#[derive(Debug)]
pub struct Ending {
    /// Faults of bytes, lines, envelopes and numbering. [`crate::Validator`] finds the rest.
    pub findings: Findings,
    /// For each damaged frame, the rows that it still gave. Their text may be altered.
    pub damaged_frames: Vec<Range<u64>>,
    /// Where to go on when the log has grown.
    pub mark: Option<Mark>,
}

/// Yields every event that can be decoded, in file order and with the seq it carries.
///
/// Damage never stops it. An I/O error does, and [`Reader::finish`] returns that error, so a log
/// that was read only in part is never taken for a short one.
pub struct Reader<R> {
    lines: Lines<R>,
    header: Option<Header>,
    version: u32,
    context: Context,
    ready: VecDeque<Event>,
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
                reader.accept(&line);
            }
        }
        Ok(reader)
    }

    fn at(lines: Lines<R>, version: u32, mark: Mark) -> Self {
        Self {
            lines,
            header: None,
            version,
            context: Context { rows: mark.rows, next_seq: mark.next_seq, time: mark.time },
            ready: VecDeque::new(),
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
        let Context { rows, next_seq, time } = self.context;
        let position = self.lines.position();
        let is_past_header = position != Position::default();
        (self.version == FORMAT && is_past_header && self.ready.is_empty()).then_some(Mark {
            position,
            rows,
            next_seq,
            time,
        })
    }

    /// What was found in the part that has been read.
    pub fn finish(mut self) -> io::Result<Ending> {
        let mark = self.mark();
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(Ending {
                findings: self.lines.findings,
                damaged_frames: self.damaged_frames,
                mark,
            }),
        }
    }

    /// The next line that is not blank.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        loop {
            let line =
                self.lines.next_line()?.map(|line| String::from_utf8_lossy(line).into_owned());
            let rows = self.context.rows;
            let damage = self.lines.damage.drain(..);
            self.damaged_frames.extend(damage.map(|lines| rows.saturating_sub(lines)..rows));
            let Some(mut line) = line else { return Ok(None) };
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

    fn accept(&mut self, line: &str) {
        if self.accept_row(line) || self.version != FORMAT {
            return;
        }
        let detail = format!("the line before row {} is not an event", self.context.rows);
        self.report(Code::UnparsableLine, detail);
        for row in envelope::embedded_rows(line) {
            self.accept_row(row);
        }
    }

    fn accept_row(&mut self, line: &str) -> bool {
        let Some((event, flaws)) = envelope::parse(line, self.context) else { return false };
        let Context { rows, next_seq, .. } = self.context;
        // Rows of other formats follow other rules.
        if self.version == FORMAT {
            for flaw in flaws {
                self.report(Code::InvalidEnvelope, format!("row {rows}: {flaw}"));
            }
            if event.seq != next_seq {
                let code = if event.seq > next_seq { Code::SeqGap } else { Code::SeqOverlap };
                self.report(code, format!("row {rows} has seq {}, not {next_seq}", event.seq));
            }
        }
        self.context = Context { rows: rows + 1, next_seq: event.seq + 1, time: event.time };
        self.ready.push_back(event);
        true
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
        while self.ready.is_empty() && self.error.is_none() {
            match self.next_line() {
                Ok(line) => self.accept(&line?),
                Err(error) => self.error = Some(error),
            }
        }
        self.ready.pop_front()
    }
}
