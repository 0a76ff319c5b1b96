//! The two queues of messages that wait for the agent (rule 44).

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, require};
use crate::Code::InboxSplice;
use crate::json::Json;
use crate::{Event, Kind};

/// The fingerprints of the waiting messages' ids.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Inbox([Vec<u64>; 2]);

/// Where an `agent/inbox/spliced` event cuts.
pub(crate) struct Splice {
    pub queue: usize,
    pub removed: Range<usize>,
}

impl Splice {
    pub const QUEUES: [&str; 2] = ["next-turn", "next-step"];

    pub fn parse(data: &Value) -> Option<Self> {
        let queue = Self::QUEUES.iter().position(|name| data["target"] == *name)?;
        let start = usize::try_from(data["start"].count()?).ok()?;
        let count =
            if data["removedCount"].is_null() { 0 } else { data["removedCount"].count()? };
        let removed = start..start.checked_add(count.try_into().ok()?)?;
        data["inserted"].is_array().then_some(Self { queue, removed })
    }

    /// The part of the cut that a queue of `length` has.
    pub fn within(&self, length: usize) -> Range<usize> {
        self.removed.start.min(length)..self.removed.end.min(length)
    }
}

impl Inbox {
    pub fn check(&self, event: &Event) -> Check {
        if event.kind != Kind::InboxSpliced {
            return Ok(());
        }
        let fits = Splice::parse(&event.data)
            .is_some_and(|splice| splice.removed.end <= self.0[splice.queue].len());
        require(fits, 44, InboxSplice, "it removes a message that is not waiting")?;
        let mut after = self.clone();
        after.record(event);
        let mut ids = HashSet::new();
        require(
            after.0.iter().flatten().all(|id| ids.insert(id)),
            44,
            InboxSplice,
            "a message waits twice",
        )
    }

    pub fn record(&mut self, event: &Event) {
        if event.kind == Kind::InboxSpliced
            && let Some(splice) = Splice::parse(&event.data)
        {
            let queue = &mut self.0[splice.queue];
            let inserted = event.messages().iter().map(|message| message["id"].fingerprint());
            queue.splice(splice.within(queue.len()), inserted);
        }
    }
}
