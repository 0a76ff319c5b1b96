//! Ends the reading of a log that would take unreasonable memory or time.

use std::io;

use super::MAX_LINE_BYTES;
use crate::Event;
use crate::shape::{self, MAX_VALUES, Shape, ensure};
use crate::upgrade::is_chunk_row;

/// A range of a few bytes may cite every row before it. Real logs cite each row a few times.
const FREE_CITATIONS: u64 = 1_000_000;
const CITATIONS_PER_ROW: u64 = 256;

#[derive(Default)]
pub(super) struct Limits {
    citations: u64,
    /// Of the rows that the upgrade of v0 or v1 holds back until their reply comes.
    held_bytes: usize,
    held_values: usize,
}

impl Limits {
    pub fn check_row(json: &str) -> io::Result<()> {
        ensure(!shape::has_too_many_values(json), || {
            format!("a row has more than {MAX_VALUES} values")
        })
    }

    /// `rows` come before `row`.
    pub fn count_citations(&mut self, row: &Event, rows: u64) -> io::Result<()> {
        self.citations += row.sources.as_ref().map_or(0, Vec::len) as u64;
        ensure(self.citations <= FREE_CITATIONS + CITATIONS_PER_ROW * rows, || {
            "its rows cite too many others".to_owned()
        })
    }

    /// Counts `row`, which stands for `span` seqs, among those that are held back.
    pub fn hold(&mut self, row: &Event, span: u64) -> io::Result<()> {
        let json = row.data.as_json();
        self.held_bytes += json.len();
        // Of a chunk, only the text and the time are kept.
        self.held_values +=
            if is_chunk_row(row) { 2 * span as usize } else { Shape::of(json.as_bytes()).values };
        ensure(self.held_bytes <= MAX_LINE_BYTES && self.held_values <= MAX_VALUES, || {
            format!("a reply has more than {MAX_VALUES} values or {} MiB", MAX_LINE_BYTES >> 20)
        })
    }

    /// Called with what the upgrade has let out.
    pub fn release(&mut self, events: &[Event]) -> io::Result<()> {
        if !events.is_empty() {
            (self.held_bytes, self.held_values) = (0, 0);
        }
        events.iter().try_for_each(|event| Self::check_row(event.data.as_json()))
    }
}
