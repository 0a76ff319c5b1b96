//! Decodes concatenated zstd frames, and finds its way past damaged ones.
//!
//! A frame's end is found from its block headers (RFC 8878, section 3.1.1), so a torn tail, a
//! corrupt frame and foreign bytes can be told apart.

use std::io::{self, Read};

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use crate::{Code, LogFinding, ZSTD_MAGIC};

const RESERVED_FLAGS: u8 = 0b1_1000;
const CHECKSUM_BYTES: usize = 4;
const MAX_BLOCK_BYTES: usize = 128 << 10;
pub(super) const CHUNK_BYTES: usize = 128 << 10;
/// Keeps the search for the next frame linear, even in bytes made to look like frames.
const MAX_FALSE_STARTS: usize = 4096;

/// What one call of [`Frames::decode`] met.
pub(super) enum FrameStep {
    /// More text, or none yet.
    Text,
    /// A whole frame ended at this offset.
    Boundary(u64),
    /// Bytes were bad. Reading goes on at `resume`.
    Fault { finding: LogFinding, resume: u64 },
    /// The input ended, inside a frame if `torn`.
    End { torn: bool },
}

enum FrameShape {
    Whole {
        length: usize,
        checksum: usize,
    },
    Torn,
    /// A block header after `length` bytes is invalid.
    Broken {
        length: usize,
    },
    Foreign,
}

#[derive(PartialEq)]
enum FrameEnding {
    Whole,
    Torn,
    Broken,
}

/// The frame at the front of the window.
struct Current {
    length: usize,
    checksum: usize,
    fed: usize,
    ending: FrameEnding,
}

pub(super) struct Frames<R> {
    source: R,
    /// Bytes read so far; those before `front` are spent.
    window: Vec<u8>,
    front: usize,
    /// The file offset of `front`.
    offset: u64,
    decoder: Decoder<'static>,
    current: Option<Current>,
    /// Set to stop, as DSH does, at a damaged frame that seems to run past the end of the file.
    pub ends_like_dsh: bool,
    pub has_ended_early: bool,
}

impl<R: Read> Frames<R> {
    pub fn new(source: R, offset: u64) -> io::Result<Self> {
        let decoder = Decoder::new()?;
        Ok(Self {
            source,
            window: Vec::new(),
            front: 0,
            offset,
            decoder,
            current: None,
            ends_like_dsh: false,
            has_ended_early: false,
        })
    }

    /// Appends at most one chunk of text to `out`.
    pub fn decode(&mut self, out: &mut Vec<u8>) -> io::Result<FrameStep> {
        let Some(mut frame) = self.current.take() else { return self.begin_frame() };
        // The checksum is fed last and alone, so that the text is out before it can fail.
        let body = frame.length - frame.checksum;
        let bytes = &self.window[self.front..][..frame.length];
        match run(&mut self.decoder, &bytes[..body], &mut frame.fed, out) {
            Ok(0) => {}
            Ok(_) => {
                self.current = Some(frame);
                return Ok(FrameStep::Text);
            }
            Err(_) => return self.skip_damage(),
        }
        if frame.ending == FrameEnding::Whole {
            if run(&mut self.decoder, bytes, &mut frame.fed, out).is_err() {
                return self.skip_damage();
            }
            self.advance(frame.length);
            return Ok(FrameStep::Boundary(self.offset));
        }
        // A frame that seems to run past the end, with good frames behind it, has a bad length.
        if frame.ending == FrameEnding::Torn && self.find_frame()?.is_none() {
            return Ok(FrameStep::End { torn: true });
        }
        self.skip_damage()
    }

    fn begin_frame(&mut self) -> io::Result<FrameStep> {
        if !self.fill(1)? {
            return Ok(FrameStep::End { torn: false });
        }
        let (length, checksum, ending) = match self.shape(0)? {
            FrameShape::Whole { length, checksum } => (length, checksum, FrameEnding::Whole),
            FrameShape::Torn => (self.unread().len(), 0, FrameEnding::Torn),
            // Its blocks before the bad one may still hold text.
            FrameShape::Broken { length } => (length, 0, FrameEnding::Broken),
            FrameShape::Foreign => return self.skip_damage(),
        };
        if length < ZSTD_MAGIC.len() {
            return Ok(FrameStep::End { torn: true });
        }
        self.decoder.reinit()?;
        self.current = Some(Current { length, checksum, fed: 0, ending });
        Ok(FrameStep::Text)
    }

    fn skip_damage(&mut self) -> io::Result<FrameStep> {
        if self.ends_like_dsh && self.offset > 0 && self.is_torn_to_dsh()? {
            self.has_ended_early = true;
            return Ok(FrameStep::End { torn: true });
        }
        let (start, next) = (self.offset, self.find_frame()?);
        let length = next.unwrap_or(self.unread().len());
        let code = match next {
            _ if start == 0 => Code::CorruptHeader,
            None if self.unread().iter().all(|byte| *byte == 0) => Code::ZeroFillTail,
            None if !self.unread().starts_with(&ZSTD_MAGIC) => Code::GarbageTail,
            _ => Code::CorruptMiddleFrame,
        };
        self.advance(length);
        let finding = code.with(format!("{length} bytes at byte {start} are not a valid frame"));
        Ok(FrameStep::Fault { finding, resume: self.offset })
    }

    /// DSH follows the length of a block, however unlikely that is.
    fn is_torn_to_dsh(&mut self) -> io::Result<bool> {
        let is_torn = matches!(self.shape_by(0, |_| true)?, FrameShape::Torn);
        Ok(is_torn
            && self.unread().get(ZSTD_MAGIC.len()).is_none_or(|flags| flags & RESERVED_FLAGS == 0))
    }

    /// The next place after the front where text decodes. The magic number alone proves nothing:
    /// it also occurs inside compressed data.
    fn find_frame(&mut self) -> io::Result<Option<usize>> {
        let (mut from, mut false_starts) = (1, 0);
        while false_starts < MAX_FALSE_STARTS && self.fill(from + ZSTD_MAGIC.len())? {
            let Some(found) = memchr::memmem::find(&self.unread()[from..], &ZSTD_MAGIC) else {
                from = self.unread().len() - (ZSTD_MAGIC.len() - 1);
                continue;
            };
            if self.yields_text(from + found)? {
                return Ok(Some(from + found));
            }
            from += found + 1;
            false_starts += 1;
        }
        self.fill(usize::MAX)?;
        Ok(None)
    }

    fn yields_text(&mut self, at: usize) -> io::Result<bool> {
        let end = match self.shape(at)? {
            FrameShape::Whole { length, checksum } => at + length - checksum,
            FrameShape::Torn => self.unread().len(),
            FrameShape::Broken { length } => at + length,
            FrameShape::Foreign => return Ok(false),
        };
        self.decoder.reinit()?;
        let bytes = &self.window[self.front..][at..end];
        Ok(run(&mut self.decoder, bytes, &mut 0, &mut Vec::new()).is_ok_and(|text| text > 0))
    }

    fn shape(&mut self, start: usize) -> io::Result<FrameShape> {
        // No encoder writes an empty block before the last, but a zeroed stretch reads as one.
        self.shape_by(start, |header| header != 0 && header >> 3 <= MAX_BLOCK_BYTES)
    }

    /// `is_likely` judges the header of each block.
    fn shape_by(&mut self, start: usize, is_likely: fn(usize) -> bool) -> io::Result<FrameShape> {
        let complete = self.fill(start + ZSTD_MAGIC.len() + 1)?;
        let head = &self.unread()[start..];
        if head.len() >= ZSTD_MAGIC.len() && !head.starts_with(&ZSTD_MAGIC) {
            return Ok(FrameShape::Foreign);
        }
        if !complete {
            return Ok(FrameShape::Torn);
        }
        let flags = usize::from(head[ZSTD_MAGIC.len()]);
        let single_segment = flags >> 5 & 1;
        let sizes = [0, 1, 2, 4][flags & 3] + [single_segment, 2, 4, 8][flags >> 6];
        let mut at = start + ZSTD_MAGIC.len() + 2 - single_segment + sizes;
        loop {
            if !self.fill(at + 3)? {
                return Ok(FrameShape::Torn);
            }
            let bytes = &self.unread()[at..];
            let header = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) as usize;
            let (last, kind, size) = (header & 1 == 1, header >> 1 & 3, header >> 3);
            if kind == 3 || !is_likely(header) {
                return Ok(FrameShape::Broken { length: at - start });
            }
            at += 3 + if kind == 1 { 1 } else { size };
            if last {
                let checksum = if flags & 4 == 0 { 0 } else { CHECKSUM_BYTES };
                let whole = FrameShape::Whole { length: at + checksum - start, checksum };
                return Ok(if self.fill(at + checksum)? { whole } else { FrameShape::Torn });
            }
        }
    }

    fn unread(&self) -> &[u8] {
        &self.window[self.front..]
    }

    fn advance(&mut self, length: usize) {
        self.front += length;
        self.offset += length as u64;
    }

    /// Reads until `length` bytes are unread. False if the input ends first.
    fn fill(&mut self, length: usize) -> io::Result<bool> {
        while self.unread().len() < length {
            self.window.drain(..std::mem::take(&mut self.front));
            let mut chunk = self.source.by_ref().take(CHUNK_BYTES as u64);
            if chunk.read_to_end(&mut self.window)? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Decodes from `bytes[*fed..]` until `out` is full or the bytes are used up. Returns how much
/// text that gave.
fn run(
    decoder: &mut Decoder,
    bytes: &[u8],
    fed: &mut usize,
    out: &mut Vec<u8>,
) -> io::Result<usize> {
    out.reserve(CHUNK_BYTES);
    let before = out.len();
    let mut input = InBuffer { src: bytes, pos: *fed };
    decoder.run(&mut input, &mut OutBuffer::around_pos(out, before))?;
    *fed = input.pos;
    Ok(out.len() - before)
}
