//! Erases in a packed log. Only the frames that change are packed again, so damage stays as it is.

use std::io::{self, Read};
use std::ops::Range;

use zstd::bulk::Compressor;
use zstd::zstd_safe::{DCtx, find_frame_compressed_size};

use super::rows::RowEraser;
use super::{Erased, TextEraser, WhyTextStays, edits};
use crate::{Encoding, Lines, MAX_LINE_BYTES, ZSTD_MAGIC};

/// The most text that is held at once.
const MAX_TEXT_BYTES: usize = 8 * MAX_LINE_BYTES;

#[derive(Clone, Copy, PartialEq)]
enum FrameState {
    Whole,
    /// The file ends inside it.
    Torn,
    Damaged,
}

struct Frame {
    state: FrameState,
    packed: Range<usize>,
    text: Range<usize>,
}

struct PackedEraser<'a> {
    eraser: &'a TextEraser,
    log: &'a [u8],
    rows: RowEraser<'a>,
    /// The frames that later rows may still change, and their text.
    frames: Vec<Frame>,
    text: Vec<u8>,
    /// The new log, which has all that comes before `copied` in the old one.
    written: Vec<u8>,
    copied: usize,
    has_damaged_frame: bool,
    is_in_damage: bool,
}

pub fn erase(eraser: &TextEraser, log: &[u8]) -> io::Result<Erased> {
    let mut packed = PackedEraser {
        eraser,
        log,
        rows: RowEraser::new(eraser),
        frames: Vec::new(),
        text: Vec::new(),
        written: Vec::new(),
        copied: 0,
        has_damaged_frame: false,
        is_in_damage: false,
    };
    let (mut context, mut at) = (DCtx::create(), 0);
    while at < log.len() {
        at = packed.read_frame(&mut context, at)?;
        packed.rows.read_lines(&packed.text);
        if packed.rows.is_settled(&packed.text) {
            packed.write_frames()?;
        }
    }
    packed.rows.read_last_line(&packed.text);
    packed.write_frames()?;

    let PackedEraser { mut written, copied, rows, has_damaged_frame, is_in_damage, .. } = packed;
    // What cannot be unpacked is likely to hold a text that the rest of the log holds.
    let may_stay = is_in_damage || has_damaged_frame && copied > 0;
    let obstacle = rows.obstacle.max(may_stay.then_some(WhyTextStays::Damaged));
    let mut erased = Erased { bytes: None, obstacle, temporary_folders: rows.temporary_folders };
    if copied > 0 {
        written.extend(&log[copied..]);
        erased.bytes = Some(written);
    }
    Ok(erased)
}

impl PackedEraser<'_> {
    /// Returns where the next one starts.
    fn read_frame(&mut self, context: &mut DCtx<'static>, at: usize) -> io::Result<usize> {
        let (rest, start) = (&self.log[at..], self.text.len());
        let length =
            find_frame_compressed_size(rest).ok().filter(|_| rest.starts_with(&ZSTD_MAGIC));
        let (state, length) = match length {
            Some(length) if unpack(context, &rest[..length], &mut self.text).is_ok() => {
                (FrameState::Whole, length)
            }
            _ => {
                self.text.truncate(start);
                *context = DCtx::create();
                self.read_broken(rest)?
            }
        };
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, "a frame is too long"));
        }
        self.frames.push(Frame { state, packed: at..at + length, text: start..self.text.len() });
        Ok(at + length)
    }

    /// Takes what text there is before the next frame.
    fn read_broken(&mut self, rest: &[u8]) -> io::Result<(FrameState, usize)> {
        let next = memchr::memmem::find(&rest[1..], &ZSTD_MAGIC).map(|found| found + 1);
        let (bytes, start) = (&rest[..next.unwrap_or(rest.len())], self.text.len());
        if next.is_none() && bytes.starts_with(&ZSTD_MAGIC) {
            let unpacked = unpack(&mut DCtx::create(), bytes, &mut self.text);
            if unpacked.is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof) {
                return Ok((FrameState::Torn, bytes.len()));
            }
            self.text.truncate(start);
        }
        self.has_damaged_frame |= bytes.starts_with(&ZSTD_MAGIC);
        let mut lines = Lines::new(bytes, Encoding::Zstd)?;
        while self.text.len() <= MAX_TEXT_BYTES
            && let Some(line) = lines.next_line()?
        {
            self.text.extend(line);
            self.text.push(b'\n');
        }
        Ok((FrameState::Damaged, bytes.len()))
    }

    fn write_frames(&mut self) -> io::Result<()> {
        let edits = self.rows.take_edits();
        for Frame { state, packed, text } in std::mem::take(&mut self.frames) {
            let edited = edits::apply(&self.text, text.clone(), &edits);
            let holds_text = edited.is_some()
                || state != FrameState::Whole
                    && !self.eraser.find_in_plain(&self.log[packed.clone()]).is_empty();
            match (state, edited) {
                (FrameState::Whole, Some(edited)) => self.replace(packed, &edited)?,
                (FrameState::Damaged, _) => self.is_in_damage |= holds_text,
                // DSH too keeps only the whole rows of a torn frame.
                (FrameState::Torn, edited) if holds_text || self.copied > 0 => {
                    let mut rows = edited.unwrap_or_else(|| self.text[text].to_vec());
                    rows.truncate(memchr::memrchr(b'\n', &rows).map_or(0, |last| last + 1));
                    self.replace(packed, &rows)?;
                }
                _ => {}
            }
        }
        self.text.clear();
        Ok(())
    }

    fn replace(&mut self, packed: Range<usize>, text: &[u8]) -> io::Result<()> {
        self.written.extend(&self.log[self.copied..packed.start]);
        self.copied = packed.end;
        if !text.is_empty() {
            let mut compressor = Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            compressor.include_checksum(true)?;
            self.written.extend(compressor.compress(text)?);
        }
        Ok(())
    }
}

fn unpack(context: &mut DCtx<'static>, frame: &[u8], text: &mut Vec<u8>) -> io::Result<usize> {
    let decoder = zstd::stream::read::Decoder::with_context(frame, context);
    decoder.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(text)
}
