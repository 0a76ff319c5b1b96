//! Early releases left a turn open if they were stopped between two steps, and began the next.

use crate::json::Json;
use crate::{Event, Kind, rows};

#[derive(Default)]
pub(super) struct Restarts {
    open_turn: Option<u64>,
    in_step: bool,
    /// The last event queued a prompt for the next turn.
    queued: bool,
}

impl Restarts {
    /// The end of the turn that was left open, if `event` begins the next.
    pub fn close_before(&mut self, event: &Event) -> Option<Event> {
        let queues = event.kind == Kind::InboxSpliced
            && event.data["target"] == "next-turn"
            && !event.messages().is_empty();
        let queued = std::mem::replace(&mut self.queued, queues);
        match event.kind {
            Kind::TurnStart => {
                let left = std::mem::replace(&mut self.open_turn, event.data["turn"].count());
                let was_idle = !std::mem::take(&mut self.in_step) && queued;
                let left = left.filter(|left| was_idle && self.open_turn == Some(left + 1))?;
                let end = rows::turn_end(left, "interrupted", event.time);
                return Some(Event { seq: event.seq, ..end });
            }
            Kind::TurnEnd => self.open_turn = None,
            Kind::StepStart => self.in_step = true,
            Kind::StepEnd => self.in_step = false,
            _ => {}
        }
        None
    }
}
