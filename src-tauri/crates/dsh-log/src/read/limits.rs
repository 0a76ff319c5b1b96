//! Ends the reading of a log that would take unreasonable memory or time.

use std::io;

use crate::Event;
use crate::shape::{self, MAX_VALUES, ensure};

/// A range of a few bytes may cite every row before it. Real logs cite each row a few times.
const FREE_CITATIONS: u64 = 1_000_000;
const CITATIONS_PER_ROW: u64 = 256;

#[derive(Default)]
pub(super) struct Limits {
    citations: u64,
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
}
