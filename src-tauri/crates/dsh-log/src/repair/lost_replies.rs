//! Where an edit belongs when the reply that it replaces is lost.

use std::collections::{BTreeMap, HashMap};

use super::edits::{RowId, key};
use crate::json::Json;
use crate::{Event, Kind};

/// A turn and a step.
type StepNumber = (u64, u64);

pub(super) enum LostReply {
    /// It was itself an edit, of the reply with this seq.
    EditOf(u64),
    /// It stood in the gap before the row `next`.
    InGap { next: RowId, is_in_named_step: bool },
}

#[derive(Default)]
pub(super) struct LostReplies {
    /// By its first seq, the row after each gap.
    gaps: BTreeMap<u64, RowId>,
    next_seq: u64,
    steps: HashMap<StepNumber, StepRows>,
    open_step: Option<StepNumber>,
    latest_step: Option<StepNumber>,
    /// By the fingerprint of its message's id, the seq of each reply that is no edit.
    replies: HashMap<u64, u64>,
}

#[derive(Default)]
struct StepRows {
    reply: Option<u64>,
    /// The first seq of the last gap that began in it.
    gap: Option<u64>,
}

impl LostReplies {
    pub fn note(&mut self, event: &Event) {
        if event.seq > self.next_seq {
            self.gaps.insert(self.next_seq, key(event));
            if let Some(open) = self.open_step.take() {
                self.steps.entry(open).or_default().gap = Some(self.next_seq);
            }
        }
        self.next_seq = self.next_seq.max(event.seq.saturating_add(1));
        match event.kind {
            Kind::StepStart => {
                self.open_step = step_named_by(event);
                self.latest_step = self.open_step;
                self.steps.extend(self.open_step.map(|step| (step, StepRows::default())));
            }
            Kind::StepEnd => self.open_step = None,
            Kind::AssistantMessage if !event.is_replacement() => {
                if let Some(step) = step_named_by(event) {
                    self.steps.entry(step).or_default().reply = Some(event.seq);
                }
                self.replies.extend(message_id(event).map(|id| (id, event.seq)));
            }
            _ => {}
        }
    }

    /// What the row `end` was, with which the range of `edit` ends. None unless that row is lost.
    ///
    /// An edit names either the step of its reply or the latest step, so the name counts only if
    /// the lost row came after that step began, and the name of the latest step hides no reply.
    pub fn find(&self, edit: &Event, start: u64, end: u64) -> Option<LostReply> {
        let (_, &next) =
            self.gaps.range(..=end).next_back().filter(|(_, (next, _))| end < *next)?;
        let may_be_edit_of = |reply: u64| reply < end && start == end;
        if let Some(&reply) = message_id(edit).and_then(|id| self.replies.get(&id))
            && may_be_edit_of(reply)
        {
            return Some(LostReply::EditOf(reply));
        }
        let named = step_named_by(edit);
        let Some(step) = named.and_then(|step| self.steps.get(&step)) else {
            return Some(LostReply::InGap { next, is_in_named_step: true });
        };
        Some(match (step.reply, step.gap) {
            (Some(reply), _) if may_be_edit_of(reply) && named != self.latest_step => {
                LostReply::EditOf(reply)
            }
            (None, Some(gap)) if gap <= end => {
                LostReply::InGap { next: *self.gaps.get(&gap)?, is_in_named_step: true }
            }
            _ => LostReply::InGap { next, is_in_named_step: false },
        })
    }
}

fn message_id(reply: &Event) -> Option<u64> {
    let id = &reply.message()["id"];
    id.name().map(|_| id.fingerprint())
}

fn step_named_by(event: &Event) -> Option<StepNumber> {
    event.data["turn"].count().zip(event.data["step"].count())
}
