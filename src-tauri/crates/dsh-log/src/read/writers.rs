//! Tells apart the processes that wrote to one log at the same time, by the seqs of their rows.

use std::collections::{BTreeMap, HashSet};

use crate::{Event, Kind};

/// Rows that would need more are so garbled that they all count as the last writer's.
const MAX_WRITERS: usize = 64;

/// One history in a log that has several: a writer's rows, and those that it had read before.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Side {
    /// For each writer, the seq below which its rows belong here.
    limits: Vec<u64>,
    /// How many prompts only this side has.
    pub prompts: usize,
}

#[derive(Default)]
struct Writer {
    /// The writer whose rows it had read, and the first seq that it had not.
    origin: Option<(usize, u64)>,
    next_seq: u64,
    last_message: Option<u64>,
    prompts: Vec<u64>,
}

pub(super) struct Writers {
    all: Vec<Writer>,
    current: usize,
    seen: HashSet<u64>,
    /// The seqs that were skipped, as ends by starts. A row that comes late to one forks nothing.
    holes: BTreeMap<u64, u64>,
    only: Option<Side>,
}

impl Writers {
    pub fn new(only: Option<Side>) -> Self {
        let (seen, holes) = Default::default();
        Self { all: vec![Writer::default()], current: 0, seen, holes, only }
    }

    /// Takes a stored row that stands for `span` seqs. False if it is not on the side asked for.
    pub fn admit(&mut self, row: &Event, span: u64) -> bool {
        if !self.seen.insert(row.identity()) {
            return self.only.is_none();
        }
        let hole = self.holes.range(..=row.seq).next_back().filter(|(_, end)| row.seq < **end);
        match hole.map(|(start, end)| (*start, *end)) {
            Some((start, end)) if self.all.iter().all(|writer| writer.next_seq != row.seq) => {
                self.holes.extend([(start, row.seq), (row.seq + span, end)]);
            }
            _ => self.follow(row.seq, span),
        }
        let writer = &mut self.all[self.current];
        if row.kind.role().is_some() && row.kind != Kind::SystemMessage && !row.is_closer() {
            writer.last_message = writer.last_message.max(Some(row.seq));
        }
        if row.is_human() {
            writer.prompts.push(row.seq);
        }
        let limit = |side: &Side| side.limits.get(self.current).copied().unwrap_or_default();
        self.only.as_ref().is_none_or(|side| row.seq < limit(side))
    }

    fn follow(&mut self, seq: u64, span: u64) {
        let expected = self.all[self.current].next_seq;
        match self.all.iter().rposition(|writer| writer.next_seq == seq) {
            _ if seq == expected => {}
            Some(writer) => self.current = writer,
            None if seq > expected => drop(self.holes.insert(expected, seq)),
            None if self.all.len() < MAX_WRITERS => {
                self.all.push(Writer { origin: Some((self.current, seq)), ..Writer::default() });
                self.current = self.all.len() - 1;
            }
            None => {}
        }
        self.all[self.current].next_seq = seq + span;
    }

    /// The fewest sides that hold every message; none unless two have prompts of their own.
    pub fn sides(&self) -> Vec<Side> {
        let mut sides: Vec<Side> = Vec::new();
        for (at, writer) in self.all.iter().enumerate().rev() {
            let covered = sides.iter().map(|side| side.limits[at]).max().unwrap_or_default();
            if writer.last_message >= Some(covered) {
                sides.push(Side { limits: self.limits(at), prompts: 0 });
            }
        }
        for (at, writer) in self.all.iter().enumerate() {
            for seq in &writer.prompts {
                let mut holders = sides.iter_mut().filter(|side| *seq < side.limits[at]);
                if let (Some(side), None) = (holders.next(), holders.next()) {
                    side.prompts += 1;
                }
            }
        }
        sides.reverse();
        if sides.iter().filter(|side| side.prompts > 0).count() < 2 { Vec::new() } else { sides }
    }

    fn limits(&self, writer: usize) -> Vec<u64> {
        let mut limits = vec![0; self.all.len()];
        let mut next = Some((writer, u64::MAX));
        while let Some((at, limit)) = next {
            limits[at] = limit;
            next = self.all[at].origin.map(|(earlier, seq)| (earlier, seq.min(limit)));
        }
        limits
    }
}
