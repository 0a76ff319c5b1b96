//! Lines into frames, as DSH expects them: whole lines only, each frame with a checksum.

use std::fmt::Display;
use std::io::{self, Write};

use zstd::bulk::Compressor;

use crate::Encoding;

/// A page of the transcript is read from the start of a frame, so frames stay small.
const FRAME_BYTES: usize = 512 << 10;

pub(crate) struct Encoder<W> {
    out: W,
    compressor: Option<Compressor<'static>>,
    text: Vec<u8>,
}

impl<W: Write> Encoder<W> {
    pub fn new(out: W, encoding: Encoding) -> io::Result<Self> {
        let compressor = match encoding {
            Encoding::Raw => None,
            Encoding::Zstd => {
                let mut compressor = Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                Some(compressor)
            }
        };
        Ok(Self { out, compressor, text: Vec::new() })
    }

    pub fn write_line(&mut self, line: &impl Display) -> io::Result<()> {
        writeln!(self.text, "{line}")?;
        if self.text.len() >= FRAME_BYTES { self.end_frame() } else { Ok(()) }
    }

    pub fn end_frame(&mut self) -> io::Result<()> {
        match &mut self.compressor {
            _ if self.text.is_empty() => {}
            Some(compressor) => self.out.write_all(&compressor.compress(&self.text)?)?,
            None => self.out.write_all(&self.text)?,
        }
        self.text.clear();
        Ok(())
    }

    /// It has all but the rows of the frame in hand.
    pub fn get_ref(&self) -> &W {
        &self.out
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.end_frame()?;
        self.out.flush()?;
        Ok(self.out)
    }
}
