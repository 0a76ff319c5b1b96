//! The two queues of messages that wait for the agent (rule 44).

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, require};
use crate::Code::InboxSplice;
use crate::json::Json;
use crate::{Event, Kind, is_from_person};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inbox {
    queues: [Vec<Waiting>; 2],
    /// The fingerprints of the ids in both queues.
    ids: HashSet<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Waiting {
    /// The fingerprint of its id.
    id: u64,
    /// It starts a turn, or a person typed it. Anything else is context for the next step.
    is_prompt: bool,
    is_inherited: bool,
}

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
    pub(super) fn check(&self, event: &Event) -> Check {
        if event.kind != Kind::InboxSpliced {
            return Ok(());
        }
        let splice = Splice::parse(&event.data);
        let removed = splice.and_then(|splice| self.queues[splice.queue].get(splice.removed));
        require(removed.is_some(), 44, InboxSplice, "it removes a message that is not waiting")?;
        let removed: HashSet<_> = removed.into_iter().flatten().map(|it| it.id).collect();
        let mut inserted = HashSet::new();
        let is_new = |message: &Value| {
            let id = message["id"].fingerprint();
            inserted.insert(id) && (!self.ids.contains(&id) || removed.contains(&id))
        };
        require(event.messages().iter().all(is_new), 44, InboxSplice, "a message waits twice")
    }

    /// In the order of [`Splice::QUEUES`].
    pub fn lengths(&self) -> [usize; 2] {
        self.queues.each_ref().map(Vec::len)
    }

    pub fn holds(&self, id: &Value) -> bool {
        self.ids.contains(&id.fingerprint())
    }

    /// The queue and the place in it of each prompt that has waited since before the fork.
    pub fn inherited_prompts(&self) -> Vec<(usize, usize)> {
        let mut places = Vec::new();
        for (queue, messages) in self.queues.iter().enumerate() {
            for (at, waiting) in messages.iter().enumerate() {
                if waiting.is_prompt && waiting.is_inherited {
                    places.push((queue, at));
                }
            }
        }
        places
    }

    pub(super) fn record(&mut self, event: &Event) {
        if event.is_fork_point() {
            self.queues.iter_mut().flatten().for_each(|waiting| waiting.is_inherited = true);
        }
        if event.kind == Kind::InboxSpliced
            && let Some(splice) = Splice::parse(&event.data)
        {
            let queue = &mut self.queues[splice.queue];
            let inserted = event.messages().iter().map(|message| Waiting {
                id: message["id"].fingerprint(),
                is_prompt: event.data["target"] == "next-turn" || is_from_person(message),
                is_inherited: false,
            });
            for removed in queue.splice(splice.within(queue.len()), inserted) {
                self.ids.remove(&removed.id);
            }
            self.ids.extend(event.messages().iter().map(|message| message["id"].fingerprint()));
        }
    }
}
