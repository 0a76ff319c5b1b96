//! A log's text, line by line, in either encoding.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::frames::{CHUNK_BYTES, FrameStep, Frames};
use crate::{Code, Encoding, LogFindings};

/// A longer row ends the reading with an error. Real rows stay below a few megabytes.
pub const MAX_LINE_BYTES: usize = 128 << 20;

pub(super) const NO_LAST_NEWLINE: &str = "the last row has no newline";

/// Where a line starts: `skip` lines after a byte that starts both a line and a frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    pub offset: u64,
    skip: u64,
}

impl Position {
    /// The first line of the frame that starts at `offset`.
    pub fn at(offset: u64) -> Self {
        Self { offset, skip: 0 }
    }
}

enum LineSource<R> {
    Zstd(Box<Frames<R>>),
    Raw(R),
}

/// Splits a log into lines without looking into them, so it also serves formats of the future.
pub struct Lines<R> {
    source: LineSource<R>,
    /// Decoded text. Lines before `front` are spent, and no newline lies in `front..searched`.
    text: Vec<u8>,
    front: usize,
    searched: usize,
    position: Position,
    /// How many lines a resumed reader has yet to pass over.
    to_skip: u64,
    pub(super) in_first_frame: bool,
    ended: bool,
    /// The last line has been reached, and had no newline.
    pub(super) is_unterminated: bool,
    /// Lines handed out since the last frame that was whole.
    pub(super) unverified: u64,
    /// How many lines each damaged frame gave, until the reader collects them.
    pub(super) damage: Vec<u64>,
    pub(super) findings: LogFindings,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R, encoding: Encoding) -> io::Result<Self> {
        Self::resume(source, encoding, Position::default())
    }

    /// `source` must stand at `from.offset`.
    pub(super) fn resume(source: R, encoding: Encoding, from: Position) -> io::Result<Self> {
        Ok(Self {
            source: match encoding {
                Encoding::Zstd => LineSource::Zstd(Box::new(Frames::new(source, from.offset)?)),
                Encoding::Raw => LineSource::Raw(source),
            },
            text: Vec::new(),
            front: 0,
            searched: 0,
            position: Position::at(from.offset),
            to_skip: from.skip,
            in_first_frame: from.offset == 0,
            ended: false,
            is_unterminated: false,
            unverified: 0,
            damage: Vec::new(),
            findings: LogFindings::default(),
        })
    }

    pub(super) fn is_raw(&self) -> bool {
        matches!(self.source, LineSource::Raw(_))
    }

    /// None for an uncompressed log.
    pub(super) fn frames(&mut self) -> Option<&mut Frames<R>> {
        match &mut self.source {
            LineSource::Zstd(frames) => Some(frames),
            LineSource::Raw(_) => None,
        }
    }

    /// Among those that have been read.
    pub fn has_corrupt_frame(&self) -> bool {
        self.findings.has(Code::CorruptMiddleFrame)
    }

    /// Where the frame starts in which the next line does; in an uncompressed log, that line.
    pub fn frame_offset(&self) -> u64 {
        self.position.offset
    }

    /// Where the next line starts.
    pub(super) fn position(&self) -> Position {
        Position { skip: self.position.skip + self.to_skip, ..self.position }
    }

    /// The next whole line, without its newline. A half-written last line is never returned.
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            let Some(found) = memchr::memchr(b'\n', &self.text[self.searched..]) else {
                if self.ended {
                    return Ok(None);
                }
                self.refill()?;
                continue;
            };
            let line = self.front..self.searched + found;
            self.front = line.end + 1;
            self.searched = self.front;
            match self.source {
                LineSource::Zstd(_) => self.position.skip += 1,
                LineSource::Raw(_) => self.position.offset += line.len() as u64 + 1,
            }
            if self.to_skip == 0 {
                self.unverified += 1;
                return Ok(Some(&self.text[line]));
            }
            self.to_skip -= 1;
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.text.drain(..std::mem::take(&mut self.front));
        self.searched = self.text.len();
        if self.text.len() > MAX_LINE_BYTES {
            let message = format!("a row is longer than {} MiB", MAX_LINE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let step = match &mut self.source {
            LineSource::Zstd(frames) => frames.decode(&mut self.text)?,
            LineSource::Raw(source) => {
                match source.take(CHUNK_BYTES as u64).read_to_end(&mut self.text)? {
                    0 => FrameStep::End { torn: true },
                    _ => FrameStep::Text,
                }
            }
        };
        match step {
            FrameStep::Text => {}
            FrameStep::Boundary(offset) => self.pass_boundary(offset),
            FrameStep::Fault { finding, resume } => {
                self.damage.push(std::mem::take(&mut self.unverified));
                self.findings.push(finding);
                self.in_first_frame = false;
                // What is left may be a whole row that lost only its newline.
                if !self.end_line() {
                    self.position = Position::at(resume);
                }
            }
            FrameStep::End { torn } => {
                self.ended = true;
                if (!torn || self.was_saved_unterminated()) && self.end_line() {
                    self.findings.push(Code::TextLayout.with(NO_LAST_NEWLINE));
                    self.is_unterminated = true;
                }
            }
        }
        Ok(())
    }

    /// Whether the end of a raw log is an editor's doing, not half of a write: it is a whole row, or
    /// holds the header, which DSH writes at once.
    fn was_saved_unterminated(&self) -> bool {
        let is_whole = || serde_json::from_slice::<serde::de::IgnoredAny>(&self.text).is_ok();
        self.is_raw() && (self.position.offset == 0 || is_whole())
    }

    fn pass_boundary(&mut self, offset: u64) {
        let is_one_line = self.position.skip == 1 && self.text.is_empty();
        if std::mem::take(&mut self.in_first_frame) && !is_one_line {
            self.findings.push(Code::SingleFrame.with("the first frame is not the header alone"));
        }
        self.unverified = 0;
        if self.text.is_empty() {
            self.position = Position::at(offset);
        }
    }

    /// Ends the unfinished line, if there is one.
    fn end_line(&mut self) -> bool {
        let unfinished = !self.text.is_empty();
        if unfinished {
            self.text.push(b'\n');
        }
        unfinished
    }
}
