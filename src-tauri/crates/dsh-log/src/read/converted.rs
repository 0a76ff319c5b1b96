//! A log of an old format can be read only from its start. Converted once, it can be entered at
//! chosen rows.

use std::io::{self, Cursor, Read};

use super::lines::Position;
use super::{Mark, Reader};
use crate::Encoding;
use crate::write::Encoder;

/// The events of a log, compressed in memory.
pub struct ConvertedLog {
    frames: Vec<u8>,
    marks: Vec<Mark>,
}

impl ConvertedLog {
    /// `starts` are the rows at which it can be entered, in order.
    pub fn of(mut reader: Reader<impl Read>, starts: &[u64]) -> io::Result<Self> {
        let (mut encoder, mut marks) = (Encoder::new(Vec::new(), Encoding::Zstd)?, Vec::new());
        for (rows, event) in (0..).zip(&mut reader) {
            if starts.get(marks.len()) == Some(&rows) {
                encoder.end_frame()?;
                let position = Position::at(encoder.get_ref().len() as u64);
                marks.push(Mark { position, rows, next_seq: event.seq, time: event.time });
            }
            encoder.write_line(&event)?;
        }
        reader.finish()?;
        Ok(Self { frames: encoder.finish()?, marks })
    }

    /// Reads on from `row`, which is one of its starts. It gives nothing if the log ends before.
    pub fn open_at(&self, row: u64) -> io::Result<Reader<Cursor<&[u8]>>> {
        let end = Mark { position: Position::at(self.frames.len() as u64), ..Mark::default() };
        let found = self.marks.binary_search_by_key(&row, Mark::rows);
        let mark = found.map_or(end, |at| self.marks[at]);
        Reader::resume(Cursor::new(&self.frames), Encoding::Zstd, mark)
    }
}
