//! The size of the rows that the upgrade of v0 or v1 holds back until their reply comes.

use std::io;

use super::chunks::{is_chunk_row, span};
use crate::shape::{MAX_VALUES, Shape, ensure};
use crate::{Event, MAX_LINE_BYTES};

#[derive(Default)]
pub(super) struct HeldRows {
    bytes: usize,
    values: usize,
    /// How many events had been let out when the first of them came.
    since: u64,
    were_too_many: bool,
}

impl HeldRows {
    /// `events_out` is how many events the upgrade has let out so far.
    pub fn add(&mut self, row: &Event, events_out: u64) {
        if events_out != self.since {
            (self.bytes, self.values, self.since) = (0, 0, events_out);
        }
        let json = row.data.as_json();
        self.bytes += json.len();
        // Of a chunk, only the text and the time are kept.
        self.values += if is_chunk_row(row) {
            2 * span(row) as usize
        } else {
            Shape::of(json.as_bytes()).values
        };
        self.were_too_many |= self.bytes > MAX_LINE_BYTES || self.values > MAX_VALUES;
    }

    pub fn check(&self) -> io::Result<()> {
        ensure(!self.were_too_many, || {
            format!("a reply has more than {MAX_VALUES} values or {} MiB", MAX_LINE_BYTES >> 20)
        })
    }
}
