//! Puts rows that were written out of order back in order, so that none is taken for lost.

use std::collections::VecDeque;

use crate::Event;

/// How much may wait behind a gap for the rows that belong in it.
const MAX_ROWS: usize = 256;
const MAX_BYTES: usize = 8 << 20;

pub(crate) struct StoredRow {
    pub event: Event,
    /// How many seqs it stands for.
    pub span: u64,
    /// It came from a frame that failed its checksum.
    pub unverified: bool,
}

impl StoredRow {
    fn end(&self) -> u64 {
        self.event.seq.saturating_add(self.span)
    }
}

/// `events`, of which each stands for one seq, in order.
pub(crate) fn in_order(mut events: impl Iterator<Item = Event>) -> impl Iterator<Item = Event> {
    let mut reorderer = Reorderer::default();
    let batches = std::iter::from_fn(move || {
        if reorderer.is_stopped {
            return None;
        }
        Some(match events.next() {
            Some(event) => reorderer.push(StoredRow { event, span: 1, unverified: false }),
            None => reorderer.stop(),
        })
    });
    batches.flatten().map(|row| row.event)
}

/// Rows move only if that closes a gap exactly. One with a garbled seq, or of a second writer,
/// keeps its place.
#[derive(Default)]
pub(crate) struct Reorderer {
    /// In file order, from the first row after a gap.
    waiting: VecDeque<StoredRow>,
    bytes: usize,
    /// The seq after the highest that was let through.
    next_seq: u64,
    is_stopped: bool,
}

impl Reorderer {
    /// Returns the rows that can now be let through.
    pub fn push(&mut self, row: StoredRow) -> Vec<StoredRow> {
        self.bytes += row.event.data.as_json().len();
        self.waiting.push_back(row);
        self.take_ready()
    }

    /// Returns the rows that wait. From here on, none does.
    pub fn stop(&mut self) -> Vec<StoredRow> {
        self.is_stopped = true;
        self.take_ready()
    }

    fn take_ready(&mut self) -> Vec<StoredRow> {
        let mut ready = Vec::new();
        while let Some(count) = self.count_ready() {
            let first = ready.len();
            ready.extend(self.waiting.drain(..count));
            ready[first..].sort_by_key(|row| row.event.seq);
            for row in &ready[first..] {
                self.bytes -= row.event.data.as_json().len();
                self.next_seq = self.next_seq.max(row.end());
            }
        }
        ready
    }

    /// How many of the first rows can go through together.
    fn count_ready(&self) -> Option<usize> {
        if self.waiting.front()?.event.seq <= self.next_seq {
            return Some(1);
        }
        let cannot_wait =
            self.is_stopped || self.waiting.len() > MAX_ROWS || self.bytes > MAX_BYTES;
        self.count_closing_the_gap().or(cannot_wait.then_some(1))
    }

    fn count_closing_the_gap(&self) -> Option<usize> {
        let (mut expected_end, mut end) = (self.next_seq, 0);
        let last = self.waiting.iter().position(|row| {
            expected_end = expected_end.saturating_add(row.span);
            end = end.max(row.end());
            end == expected_end
        })?;
        let mut seqs: Vec<_> =
            self.waiting.range(..=last).map(|row| (row.event.seq, row.end())).collect();
        seqs.sort_unstable();
        let is_unbroken = seqs.windows(2).all(|pair| pair[0].1 == pair[1].0);
        is_unbroken.then_some(last + 1)
    }
}
