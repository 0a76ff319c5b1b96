//! Turns, their steps, and the tool calls within a step (rules 20 to 29).

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, broken, require};
use crate::Code::*;
use crate::json::Json;
use crate::rows::{NOT_STARTED, StepPlace};
use crate::{Event, Kind};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Turns {
    /// The open or last turn.
    pub turn: u64,
    /// The open or last step of that turn.
    pub step: u64,
    pub in_turn: bool,
    pub in_step: bool,
    /// The calls of the open step that have no result yet, by id.
    pub(super) calls: IndexMap<String, PendingCall>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct PendingCall {
    signature: (u64, u64),
    started: bool,
}

fn signature(call: &Value) -> (u64, u64) {
    (call["name"].fingerprint(), call["arguments"].fingerprint())
}

impl Turns {
    pub fn open_turn(&self) -> Option<u64> {
        self.in_turn.then_some(self.turn)
    }

    pub fn place(&self) -> StepPlace {
        StepPlace { turn: self.turn, step: self.step }
    }

    pub(super) fn check(&self, event: &Event) -> Check {
        let turn = || event.data["turn"].count();
        let names_turn = || self.in_turn && turn() == Some(self.turn);
        match event.kind {
            Kind::TurnStart => {
                let is_next = !self.in_turn && turn() == Some(self.turn + 1);
                require(is_next, 20, TurnNumbering, "it does not open the next turn")
            }
            Kind::TurnEnd => {
                let closes = names_turn() && !self.in_step;
                require(
                    closes,
                    21,
                    TurnNumbering,
                    "it does not close the open turn after its steps",
                )
            }
            Kind::StepStart => {
                let is_late = !self.in_turn && self.turn > 0 && turn() == Some(self.turn);
                require(!is_late, 22, StepAfterTurnEnd, "its turn has ended")?;
                let is_next = names_turn()
                    && !self.in_step
                    && event.data["step"].count() == Some(self.step + 1);
                require(
                    is_next,
                    22,
                    TurnNumbering,
                    "it does not open the next step of an open turn",
                )
            }
            Kind::ToolResult if event.is_replacement() => {
                require(self.in_turn, 24, PruneOutsideTurn, "a result is replaced outside a turn")
            }
            Kind::RequestHeader | Kind::RequestContext | Kind::Dispatch | Kind::DispatchStart => {
                require(self.in_turn, 24, TurnNumbering, "it is outside a turn")
            }
            Kind::StepEnd
            | Kind::SystemMessage
            | Kind::DeveloperMessage
            | Kind::AssistantMessage
            | Kind::AssistantAttempt
            | Kind::ToolCall
            | Kind::ToolResult => {
                let names_step =
                    names_turn() && self.in_step && event.data["step"].count() == Some(self.step);
                require(names_step, 23, TurnNumbering, "it does not name the open turn and step")?;
                self.check_calls(event)
            }
            _ => Ok(()),
        }
    }

    fn check_calls(&self, event: &Event) -> Check {
        let pending = |id: &Value| {
            self.calls.get(id.text()).ok_or(broken(
                26,
                OrphanToolResult,
                "no reply announced its call",
            ))
        };
        match event.kind {
            Kind::StepEnd => {
                require(self.calls.is_empty(), 28, DanglingToolCall, "a tool call has no result")
            }
            Kind::AssistantMessage => {
                require(
                    event.blocks().iter().all(Value::is_object),
                    25,
                    InvalidMessage,
                    "a block is not an object",
                )?;
                let mut ids = std::collections::HashSet::new();
                event.tool_calls().try_for_each(|block| {
                    let id = block["id"].name().ok_or(broken(
                        25,
                        EmptyToolCallId,
                        "a tool call has no id",
                    ))?;
                    let is_new = !self.calls.contains_key(id) && ids.insert(id);
                    require(is_new, 25, DuplicateToolCallId, "two tool calls have one id")
                })
            }
            Kind::ToolCall => {
                let call = pending(&event.data["callId"])?;
                let matches = !call.started && call.signature == signature(&event.data);
                require(
                    matches,
                    27,
                    OrphanToolResult,
                    "it differs from the call that was announced",
                )
            }
            Kind::ToolResult => {
                let allowed =
                    pending(&event.message()["toolCallId"])?.started || says_not_started(event);
                require(allowed, 29, OrphanToolResult, "its call never started")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn record(&mut self, event: &Event) {
        let follow = |number: &mut u64, key| *number = event.data[key].count().unwrap_or(*number);
        match event.kind {
            Kind::TurnStart | Kind::TurnEnd => {
                follow(&mut self.turn, "turn");
                (self.in_turn, self.in_step, self.step) = (event.kind == Kind::TurnStart, false, 0);
                self.calls.clear();
            }
            Kind::StepStart | Kind::StepEnd | Kind::AssistantMessage => {
                follow(&mut self.turn, "turn");
                follow(&mut self.step, "step");
                (self.in_turn, self.in_step) = (true, event.kind != Kind::StepEnd);
                if event.kind != Kind::AssistantMessage {
                    self.calls.clear();
                }
                for block in event.tool_calls() {
                    let call = PendingCall { signature: signature(block), started: false };
                    self.calls.insert(block["id"].text().to_owned(), call);
                }
            }
            Kind::ToolCall => {
                if let Some(call) = self.calls.get_mut(event.data["callId"].text()) {
                    call.started = true;
                }
            }
            Kind::ToolResult if !event.is_replacement() => {
                self.calls.swap_remove(event.message()["toolCallId"].text());
            }
            _ => {}
        }
    }
}

/// Whether `result` is exactly what DSH writes for a call that never started.
fn says_not_started(result: &Event) -> bool {
    let (message, error) = (result.message(), &result.data["error"]);
    let number = |cause| {
        let prefix = format!("{cause}-tool-result-{}-", message["toolCallId"].text());
        let digits = message["id"].text().strip_prefix(&prefix)?;
        digits.parse::<u64>().ok().filter(|number| number.to_string() == digits)
    };
    let has_words = matches!(result.blocks(), [block] if block["type"] == "text" && block["text"] == NOT_STARTED);
    error["name"] == "ToolNotStartedError"
        && error["code"] == "TOOL_NOT_STARTED"
        && result.sources.is_none()
        && (number("forked").is_some() || number("interrupted").is_some() && has_words)
}
