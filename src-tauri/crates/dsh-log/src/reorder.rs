//! Puts rows that were written out of order back in order, so that none is taken for lost.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::Event;

/// How much may wait behind a gap for the rows that belong in it.
const MAX_ROWS: usize = 100_000;
const MAX_BYTES: usize = 16 << 20;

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
    let (mut reorderer, mut has_ended) = (Reorderer::default(), false);
    let batches = std::iter::from_fn(move || {
        if has_ended {
            return None;
        }
        let Some(event) = events.next() else {
            has_ended = true;
            return Some(reorderer.finish());
        };
        Some(reorderer.push(StoredRow { event, span: 1, unverified: false }))
    });
    batches.flatten().map(|row| row.event)
}

/// Rows move if that closes a gap exactly or, around a gap that stays, if their times agree. One
/// with a garbled seq, or of a second writer, keeps its place.
#[derive(Default)]
pub(crate) struct Reorderer {
    /// In file order, from the first row after a gap.
    waiting: VecDeque<StoredRow>,
    bytes: usize,
    /// How many rows have left `waiting`.
    released: usize,
    /// For each seq, the first waiting row that has it, counted as in `released`.
    places: HashMap<u64, usize>,
    /// The seq after the highest that was let through.
    next_seq: u64,
    run: UnbrokenRun,
    /// How many rows have joined `waiting` since it was last sorted.
    unsorted: usize,
}

/// The waiting rows whose seqs go on without a break from the start of the gap.
#[derive(Default)]
struct UnbrokenRun {
    rows: usize,
    seqs: u64,
    /// How many rows wait up to and including the last of them in the file.
    reach: usize,
}

impl Reorderer {
    /// Returns the rows that can now be let through.
    pub fn push(&mut self, row: StoredRow) -> Vec<StoredRow> {
        if self.waiting.is_empty() && row.event.seq <= self.next_seq {
            self.next_seq = self.next_seq.max(row.end());
            return vec![row];
        }
        self.bytes += row.event.data.as_json().len();
        self.places.entry(row.event.seq).or_insert(self.released + self.waiting.len());
        self.waiting.push_back(row);
        self.unsorted += 1;
        self.flush(MAX_ROWS)
    }

    /// Returns all the rows that wait.
    pub fn finish(&mut self) -> Vec<StoredRow> {
        self.flush(0)
    }

    /// Marks the last rows, which have `seqs`.
    pub fn mark_unverified(&mut self, seqs: &HashSet<u64>) {
        let last = self.waiting.iter_mut().rev().take_while(|row| seqs.contains(&row.event.seq));
        last.for_each(|row| row.unverified = true);
    }

    /// Returns the rows that can be let through, and as many more as leave `max_waiting` at most.
    fn flush(&mut self, max_waiting: usize) -> Vec<StoredRow> {
        let mut ready = Vec::new();
        while let Some(first) = self.waiting.front() {
            if first.event.seq <= self.next_seq {
                self.release(1, &mut ready);
            } else if self.can_close_gap() {
                let start = ready.len();
                self.release(self.run.rows, &mut ready);
                ready[start..].sort_by_key(|row| row.event.seq);
            } else if self.waiting.len() <= max_waiting && self.bytes <= MAX_BYTES {
                break;
            } else if self.is_sort_due(max_waiting) {
                self.sort_if_times_agree();
            } else {
                // The whole run goes, so that no row is looked at twice.
                self.release(self.run.reach.max(1), &mut ready);
            }
        }
        ready
    }

    /// While rows may go on waiting, a sort needs many new ones, so that its cost stays in step with
    /// the log.
    fn is_sort_due(&self, max_waiting: usize) -> bool {
        let enough = if max_waiting == 0 { 0 } else { self.waiting.len() / 2 };
        self.unsorted > enough
    }

    /// Sorts the waiting rows by seq, if no two claim one seq and time then runs back less often.
    fn sort_if_times_agree(&mut self) {
        self.unsorted = 0;
        let in_file: Vec<_> = self.waiting.iter().collect();
        let mut by_seq = in_file.clone();
        by_seq.sort_by_key(|row| row.event.seq);
        let overlap = by_seq.first().is_some_and(|first| first.event.seq < self.next_seq)
            || by_seq.windows(2).any(|pair| pair[0].end() > pair[1].event.seq);
        let reversals = |rows: &[&StoredRow]| {
            rows.windows(2).filter(|pair| pair[0].event.time > pair[1].event.time).count()
        };
        if overlap || reversals(&by_seq) >= reversals(&in_file) {
            return;
        }
        self.waiting.make_contiguous().sort_by_key(|row| row.event.seq);
        self.places = self.waiting.iter().map(|row| row.event.seq).zip(self.released..).collect();
        self.run = UnbrokenRun::default();
    }

    /// Lengthens the run, and tells whether it is now all of the first rows that wait.
    fn can_close_gap(&mut self) -> bool {
        while let Some(place) = self.places.get(&self.next_seq.saturating_add(self.run.seqs))
            && self.run.rows < self.waiting.len()
        {
            let at = place - self.released;
            self.run.rows += 1;
            self.run.seqs += self.waiting[at].span;
            self.run.reach = self.run.reach.max(at + 1);
            if self.run.rows == self.run.reach {
                return true;
            }
        }
        false
    }

    fn release(&mut self, count: usize, ready: &mut Vec<StoredRow>) {
        for row in self.waiting.drain(..count) {
            self.bytes -= row.event.data.as_json().len();
            self.next_seq = self.next_seq.max(row.end());
            self.places.remove(&row.event.seq);
            ready.push(row);
        }
        self.released += count;
        self.run = UnbrokenRun::default();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::Kind;

    fn reordered(seqs: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let event = |seq| Event { seq, ..Event::new(Kind::Title, 0, Value::Null) };
        in_order(seqs.into_iter().map(event)).map(|event| event.seq).collect()
    }

    #[test]
    fn rows_move_only_if_that_closes_a_gap() {
        assert_eq!(reordered([0, 3, 4, 1, 2, 6, 5]), [0, 1, 2, 3, 4, 5, 6]);
        assert_eq!(reordered([0, 2, 3, 5, 4]), [0, 2, 3, 4, 5]);
        let two_writers = [0, 2, 3, 2, 1, 3];
        assert_eq!(reordered(two_writers), two_writers);
        let garbled = [0, 2, 900, 1, 3];
        assert_eq!(reordered(garbled), garbled);
    }

    #[test]
    fn rows_move_around_a_lasting_gap_only_if_their_times_agree() {
        let timed = |rows: &[(u64, i64)]| -> Vec<u64> {
            let event = |&(seq, time)| Event { seq, ..Event::new(Kind::Title, time, Value::Null) };
            in_order(rows.iter().map(event)).map(|event| event.seq).collect()
        };
        assert_eq!(timed(&[(0, 0), (5, 5), (6, 6), (3, 3), (4, 4)]), [0, 3, 4, 5, 6]);
        assert_eq!(timed(&[(0, 0), (2, 2), (5, 5), (6, 6), (1, 1)]), [0, 1, 2, 5, 6]);
        let garbled = [(0, 0), (901, 1), (902, 2), (3, 3), (4, 4)];
        assert_eq!(timed(&garbled), [0, 901, 902, 3, 4]);
        assert_eq!(timed(&[(0, 0), (3, 7), (4, 8), (2, 2), (3, 3)]), [0, 3, 4, 2, 3]);
    }

    #[test]
    fn a_row_may_come_very_late_and_after_a_loss() {
        assert_eq!(reordered((1..50_000).chain([0])), Vec::from_iter(0..50_000));
        assert_eq!(reordered((2..5_000).chain([1])), Vec::from_iter((2..5_000).chain([1])));
        let after_loss = [1].into_iter().chain(3..5_000).chain([2]);
        assert_eq!(reordered(after_loss), Vec::from_iter(1..5_000));
    }
}
