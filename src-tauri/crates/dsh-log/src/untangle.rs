//! Undoes what a second writer, or a repeated write, did to the order of rows.

use std::collections::HashSet;

use crate::Event;
use crate::reorder::{Reorderer, StoredRow};

/// DSH closes a turn with one row for each waiting call and three more.
const MAX_HELD: usize = 256;
/// Each of those rows is short.
const MAX_CLOSER_BYTES: usize = 4096;

/// An event, and what its place in the file says about it.
pub(crate) struct Row {
    pub event: Event,
    /// How many rows are missing just before it.
    pub missing: u64,
    /// It came from a frame that failed its checksum.
    pub unverified: bool,
}

/// How many rows an [`Untangler`] dropped.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Dropped {
    pub repeats: u64,
    pub closers: u64,
}

/// Drops exact repeats, and closers that a second writer made up for a turn that was still running.
/// Rows that came late get their place back.
#[derive(Default)]
pub(crate) struct Untangler {
    seen: HashSet<u64>,
    reorderer: Reorderer,
    /// Closers, held back until the next row shows whether it takes their seqs.
    held: Vec<Row>,
    /// The seq after the last row that was kept.
    next_seq: u64,
    /// The seqs at which a writer left off. To go on from one of them is no gap.
    loose_ends: HashSet<u64>,
    pub dropped: Dropped,
}

impl Untangler {
    /// Takes a row that stands for `span` seqs, and returns the rows that can now be let through.
    pub fn push(&mut self, event: Event, span: u64, unverified: bool) -> Vec<Row> {
        if !self.seen.insert(event.identity()) {
            self.dropped.repeats += 1;
            return Vec::new();
        }
        let rows = self.reorderer.push(StoredRow { event, span, unverified });
        rows.into_iter().flat_map(|row| self.follow(row)).collect()
    }

    /// Marks the last rows, which have `seqs` and are yet to be let through.
    pub fn mark_unverified(&mut self, seqs: &HashSet<u64>) {
        self.reorderer.mark_unverified(seqs);
        self.held.iter_mut().for_each(|row| row.unverified |= seqs.contains(&row.event.seq));
    }

    fn follow(&mut self, StoredRow { event, span, unverified }: StoredRow) -> Vec<Row> {
        let goes_on = self.loose_ends.remove(&event.seq);
        self.loose_ends.insert(event.seq + span);
        let is_closer = event.is_closer();
        let mut missing = if goes_on { 0 } else { event.seq.saturating_sub(self.next_seq) };
        // Only a row that starts where a held one did shows that those were made up.
        match self.held.iter().position(|held| held.event.seq == event.seq) {
            Some(from) => {
                missing = missing.max(self.held[from].missing);
                self.dropped.closers += self.held.drain(from..).count() as u64;
            }
            None if is_closer && event.seq < self.next_seq => {
                self.dropped.closers += 1;
                return Vec::new();
            }
            None => {}
        }
        self.next_seq = event.seq + span;
        let may_be_made_up = is_closer && event.data.as_json().len() <= MAX_CLOSER_BYTES;
        self.held.push(Row { event, missing, unverified });
        if may_be_made_up && self.held.len() < MAX_HELD {
            return Vec::new();
        }
        std::mem::take(&mut self.held)
    }

    pub fn finish(&mut self) -> Vec<Row> {
        let waiting = self.reorderer.finish();
        let mut rows: Vec<_> = waiting.into_iter().flat_map(|row| self.follow(row)).collect();
        rows.append(&mut self.held);
        rows
    }
}
