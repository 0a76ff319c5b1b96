//! Rebuilds turns and steps from the order of the rows.

use std::io::Write;

use serde_json::json;

use super::{Mended, Mender, set_place};
use crate::json::Json;
use crate::{Event, Kind, rows};

#[derive(Default)]
pub(super) struct TurnState {
    /// The numbers that the damaged log gives the open turn and step, once a row has named them.
    named_turn: Option<u64>,
    named_step: Option<u64>,
    /// The open turn, or step, had to be opened for a row that came before its start.
    turn_is_early: bool,
    step_is_early: bool,
    /// Rows were lost, and none since has said which step it is in.
    pub after_gap: bool,
    /// The open turn has a prompt.
    pub prompted: bool,
    /// The open turn has a reply.
    pub replied: bool,
}

impl<W: Write> Mender<'_, W> {
    pub(super) fn mend_boundary(&mut self, mut event: Event) -> Mended {
        let turns = &self.builder.state.turns;
        let (turn, step) = (event.data["turn"].count(), event.data["step"].count());
        let frame = &mut self.frame;
        let is_same_turn = turns.in_turn && !differ(turn, frame.named_turn);
        let is_same_step = is_same_turn && turns.in_step && !differ(step, frame.named_step);
        match event.kind {
            Kind::TurnStart if is_same_turn && frame.turn_is_early && !frame.replied => {
                (frame.named_turn, frame.turn_is_early) = (turn, false);
                self.note("moved a turn/start ahead of its messages".to_owned());
                return Ok(());
            }
            Kind::StepStart if is_same_step && frame.step_is_early => {
                (frame.named_step, frame.step_is_early, frame.after_gap) = (step, false, false);
                self.note("moved a step/start ahead of its messages".to_owned());
                return Ok(());
            }
            Kind::TurnStart => {
                self.close_turn()?;
                self.end_compaction()?;
                self.frame = TurnState { named_turn: turn, ..TurnState::default() };
                let next = self.builder.state.turns.turn + 1;
                event.data.edit(|data| data.set("turn", next));
            }
            Kind::TurnEnd if turns.in_turn => {
                self.close_step()?;
                self.end_compaction()?;
                self.inbox.end_turn();
                let open = self.builder.state.turns.turn;
                event.data.edit(|data| data.set("turn", open));
            }
            Kind::StepStart => {
                self.enter_turn(turn)?;
                self.close_step()?;
                (self.frame.named_step, self.frame.after_gap) = (step, false);
                self.frame.step_is_early = false;
                let last = self.builder.state.turns.place();
                set_place(&mut event, rows::StepPlace { step: last.step + 1, ..last });
            }
            Kind::StepEnd if turns.in_step => {
                self.close_calls()?;
                set_place(&mut event, self.builder.state.turns.place());
            }
            _ => {
                self.note(format!("dropped a stray {}", event.kind));
                return Ok(());
            }
        }
        self.keep(event).map(drop)
    }

    pub(super) fn mend_in_step(&mut self, mut event: Event) -> Mended {
        self.enter_step(&mut event)?;
        if event.kind == Kind::DeveloperMessage {
            self.add_head()?;
        }
        self.keep(event).map(drop)
    }

    pub(super) fn mend_prompt(&mut self, event: Event) -> Mended {
        self.deliver(&event.data["id"])?;
        if event.is_human() {
            self.make_room_for_prompt()?;
        }
        self.add_head()?;
        self.keep(event).map(drop)
    }

    /// It stands in the place of its turn's prompt, and follows that turn's new number.
    pub(super) fn mend_agent_retry(&mut self, mut event: Event) -> Mended {
        self.deliver(&event.data["inputId"])?;
        let (turn, step) = (event.data["turn"].count(), event.data["step"].count());
        if self.frame.after_gap {
            self.make_room_for_prompt()?;
            self.enter_turn(turn)?;
        }
        self.frame.prompted = true;
        let turns = &self.builder.state.turns;
        let names_this_turn = turn == self.frame.named_turn;
        let names_open_step = turns.in_step && step == self.frame.named_step;
        event.data.edit(|data| {
            if names_this_turn {
                data.set("turn", turns.turn);
            } else if !turns.in_turn {
                data.set("turn", turns.turn + 1);
            }
            if names_this_turn && names_open_step {
                data.set("step", turns.step);
            }
        });
        self.keep(event).map(drop)
    }

    /// A prompt that follows a reply across lost rows starts a turn of its own.
    pub(super) fn make_room_for_prompt(&mut self) -> Mended {
        if self.frame.after_gap {
            if self.frame.replied {
                self.close_turn()?;
            }
            self.enter_turn(None)?;
        }
        self.frame.prompted = true;
        Ok(())
    }

    /// Providers use a call's id again in later steps. So across lost rows, a call or a result
    /// that names another step belongs to none of the calls that are waiting.
    pub(super) fn leave_step_unless_named(&mut self, event: &Event) -> Mended {
        let is_elsewhere = differ(event.data["turn"].count(), self.frame.named_turn)
            || differ(event.data["step"].count(), self.frame.named_step);
        if self.frame.after_gap && is_elsewhere { self.close_step() } else { Ok(()) }
    }

    /// Called once a reply is in its step.
    pub(super) fn note_reply(&mut self) {
        (self.frame.replied, self.frame.step_is_early) = (true, false);
    }

    /// Opens the step that `event` claims to be in, unless that is open, and numbers it so.
    pub(super) fn enter_step(&mut self, event: &mut Event) -> Mended {
        self.open_step(event.data["turn"].count(), event.data["step"].count())?;
        self.frame.after_gap = false;
        set_place(event, self.builder.state.turns.place());
        Ok(())
    }

    fn open_step(&mut self, turn: Option<u64>, step: Option<u64>) -> Mended {
        self.enter_turn(turn)?;
        if differ(step, self.frame.named_step) {
            self.close_step()?;
        }
        let turns = &self.builder.state.turns;
        if !turns.in_step {
            let next = rows::StepPlace { turn: turns.turn, step: turns.step + 1 };
            self.add("step/start", next.event(Kind::StepStart, self.time, json!({})))?;
            (self.frame.named_step, self.frame.step_is_early) = (None, true);
        }
        self.frame.named_step = step.or(self.frame.named_step);
        Ok(())
    }

    pub(super) fn enter_turn(&mut self, turn: Option<u64>) -> Mended {
        if differ(turn, self.frame.named_turn) {
            self.close_turn()?;
        }
        if !self.builder.state.turns.in_turn {
            self.end_compaction()?;
            let next = self.builder.state.turns.turn + 1;
            self.add("turn/start", rows::turn_start(next, self.time))?;
            self.frame = TurnState {
                after_gap: self.frame.after_gap,
                turn_is_early: true,
                ..TurnState::default()
            };
        }
        self.frame.named_turn = turn.or(self.frame.named_turn);
        Ok(())
    }

    /// Makes sure that a system message comes first, before any other message is written.
    pub(super) fn add_head(&mut self) -> Mended {
        if self.builder.state.surface.nodes.is_empty() {
            let prompted = self.frame.prompted;
            self.open_step(None, None)?;
            self.frame.prompted = prompted;
            let head = self.builder.state.turns.place().empty_head(&self.fresh_id(), self.time);
            self.add("an empty system message", head)?;
        }
        Ok(())
    }

    fn close_step(&mut self) -> Mended {
        if self.builder.state.turns.in_step {
            self.close_calls()?;
            let end = self.builder.state.turns.place().event(
                Kind::StepEnd,
                self.builder.time(),
                json!({}),
            );
            self.add("step/end", end)?;
        }
        Ok(())
    }

    pub(super) fn close_turn(&mut self) -> Mended {
        if let Some(turn) = self.builder.state.turns.open_turn() {
            self.close_step()?;
            self.end_compaction()?;
            self.inbox.end_turn();
            self.add("turn/end", rows::turn_end(turn, "interrupted", self.builder.time()))?;
        }
        Ok(())
    }
}

fn differ(named: Option<u64>, open: Option<u64>) -> bool {
    named.zip(open).is_some_and(|(named, open)| named != open)
}
