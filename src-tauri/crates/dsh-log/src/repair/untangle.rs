//! Undoes what a second writer, or a repeated write, did to the order of rows.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Event;

/// An event, and what its place in the file says about it.
pub(super) struct Row {
    pub event: Event,
    /// Rows are missing just before it.
    pub after_gap: bool,
    /// It came from a frame that failed its checksum.
    pub unverified: bool,
}

/// Drops exact repeats, and closers that a second writer made up for a turn that was still running.
#[derive(Default)]
pub(super) struct Untangler {
    seen: HashSet<u64>,
    /// Closers, held back until the next row shows whether it takes their seqs.
    held: Vec<Row>,
    /// The seq after the last row that was kept.
    next_seq: u64,
    /// The seq after the highest that any row had.
    high_seq: u64,
    pub repeats: u64,
    pub closers: u64,
}

impl Untangler {
    /// The rows that can now be let through.
    pub fn push(&mut self, event: Event, unverified: bool) -> Vec<Row> {
        let identity = (event.seq ^ event.time.cast_unsigned().rotate_left(24))
            .wrapping_add(crate::json::fingerprint_text(event.kind.as_str()));
        if !self.seen.insert(xxh3_64_with_seed(event.data.as_json().as_bytes(), identity)) {
            self.repeats += 1;
            return Vec::new();
        }
        if event.is_closer() && event.seq < self.next_seq && !self.holds(event.seq) {
            self.closers += 1;
            return Vec::new();
        }
        // Only a row that starts where a held one did shows that those were made up.
        if let Some(from) = self.held.iter().position(|held| held.event.seq == event.seq) {
            self.closers += self.held.drain(from..).count() as u64;
        }
        // The other writer's rows go on from where they left off, which is no gap.
        let after_gap = event.seq > self.high_seq.max(self.next_seq);
        self.next_seq = event.seq + 1;
        // A seq that failed its checksum may be any number.
        if !unverified {
            self.high_seq = self.high_seq.max(self.next_seq);
        }
        let is_closer = event.is_closer();
        self.held.push(Row { event, after_gap, unverified });
        if is_closer { Vec::new() } else { self.finish() }
    }

    pub fn finish(&mut self) -> Vec<Row> {
        std::mem::take(&mut self.held)
    }

    fn holds(&self, seq: u64) -> bool {
        self.held.iter().any(|held| held.event.seq == seq)
    }
}
