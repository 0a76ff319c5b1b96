//! Keeps a replacement pointing at the right place when the row that it replaces is lost.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::v1;
use crate::json::Json;
use crate::{Event, Kind, SurfaceOp};

#[derive(Default)]
pub(super) struct Gaps {
    /// The stored seqs of the gaps that are not numbered yet.
    found: VecDeque<Range<u64>>,
    /// By their first stored seq.
    numbered: BTreeMap<u64, Gap>,
    last_rebuilt: Option<RebuiltReply>,
}

struct Gap {
    stored_end: u64,
    /// A new seq that is left out for it.
    seq: u64,
    /// The reply whose own row is in it.
    rebuilt: Option<RebuiltReply>,
}

/// A reply that was made from its chunks.
#[derive(Clone, Copy)]
struct RebuiltReply {
    seq: u64,
    place: [Option<u64>; 2],
}

impl Gaps {
    pub fn add(&mut self, stored: Range<u64>) {
        self.found.push_back(stored);
    }

    /// `event` has its new seq.
    pub fn note(&mut self, event: &Event) {
        if event.kind.role().is_some() {
            let is_rebuilt = event.message()["id"].text().starts_with(v1::REBUILT_ID_PREFIX);
            self.last_rebuilt =
                is_rebuilt.then(|| RebuiltReply { seq: event.seq, place: v1::place(event) });
        }
    }

    /// The next gap has been reached, and `seq` is left out for it.
    pub fn number(&mut self, seq: u64) {
        if let Some(stored) = self.found.pop_front() {
            let gap = Gap { stored_end: stored.end, seq, rebuilt: self.last_rebuilt.take() };
            self.numbered.insert(stored.start, gap);
        }
    }

    /// Points `event`, which has been rebound, at the gap that holds the end of its `stored` range,
    /// or at the reply that was rebuilt for that gap.
    pub fn rebind_lost_end(&self, event: &mut Event, (stored_start, stored_end): (u64, u64)) {
        let Some(SurfaceOp::Replace { mut start, .. }) = event.surface_op else { return };
        let Some((first, gap)) = self.numbered.range(..=stored_end).next_back() else { return };
        if stored_end >= gap.stored_end {
            return;
        }
        let is_edit_of = |reply: &RebuiltReply| {
            event.kind == Kind::AssistantMessage && v1::place(event) == reply.place
        };
        let end = match gap.rebuilt.filter(|reply| stored_start < *first || is_edit_of(reply)) {
            Some(reply) => *event.sources.get_or_insert_default().push_mut(reply.seq),
            None => gap.seq,
        };
        if stored_start == stored_end {
            start = end;
        }
        event.surface_op = Some(SurfaceOp::Replace { start, end });
    }
}
