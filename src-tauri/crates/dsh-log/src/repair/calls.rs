//! Gives every tool call a block in a reply, one start and one result.

use std::io::Write;

use serde_json::{Value, json};

use super::{Mended, Mender, set_place};
use crate::Event;
use crate::json::Json;
use crate::rules::Role;
use crate::stream::Replay;

/// For a call that its provider left nameless.
const UNKNOWN_TOOL: &str = "unknown_tool";

/// The calls of the open step that have no result yet, in the order announced.
#[derive(Default)]
pub(super) struct Calls(Vec<OpenCall>);

struct OpenCall {
    /// The id that the damaged log knows it by, which may be empty or shared.
    old_id: String,
    id: String,
    block: Value,
    /// The seq of its `tool/call`.
    started: Option<u64>,
}

impl<W: Write> Mender<'_, W> {
    pub(super) fn mend_reply(&mut self, mut event: Event) -> Mended {
        self.prepare_reply(&mut event)?;
        let before = event.data.as_json().to_owned();
        let fresh_id = self.fresh_id();
        let announced = self.calls.0.len();
        let streamed = Replay::partial(&event.data["stream"]).map(|replay| replay.call_names());
        let mut names = streamed.unwrap_or_default().into_iter();
        event.edit_messages(|message| {
            let blocks = message["content"].items_mut().iter_mut();
            for block in blocks.filter(|block| block["type"] == "tool-call") {
                if let Some(name) = names.next().filter(|_| block["name"].name().is_none()) {
                    block.set("name", name);
                }
                self.calls.announce(block, &fresh_id);
            }
        });
        if event.data.as_json() != before {
            self.note("gave a tool call an id or a name".to_owned());
            // It holds copies of the old ones, and DSH needs none.
            event.data.edit(|data| data.set("stream", json!([])));
        }
        if !self.fits(&mut event) {
            self.calls.0.truncate(announced);
        }
        self.keep(event).map(drop)
    }

    /// Puts `event`, a reply or what is left of one, in its step and after its prompt.
    fn prepare_reply(&mut self, event: &mut Event) -> Mended {
        // A model must get the results of its calls before it speaks again.
        let last_role = self.builder.state.surface.nodes.last().map(|node| &node.role);
        if !matches!(last_role, Some(Role::Reply { .. })) {
            self.close_calls()?;
        }
        self.prepare_output(event)
    }

    fn prepare_output(&mut self, event: &mut Event) -> Mended {
        self.enter_step(event)?;
        self.add_head()?;
        self.restore_prompt()?;
        self.note_reply();
        Ok(())
    }

    pub(super) fn mend_call(&mut self, mut event: Event) -> Mended {
        self.leave_step_unless_named(&event)?;
        let old_id = event.data["callId"].text().to_owned();
        let waiting =
            self.calls.0.iter().position(|call| call.old_id == old_id && call.started.is_none());
        let at = match waiting {
            Some(at) => at,
            // The reply is lost, but its call says what block it had.
            None => {
                self.prepare_reply(&mut event)?;
                let (name, arguments) = (&event.data["name"], &event.data["arguments"]);
                let mut block = json!({"type": "tool-call", "id": old_id, "name": name, "arguments": arguments});
                self.calls.announce(&mut block, &self.fresh_id());
                let place = self.builder.state.turns.place();
                let reply = place.reply(&self.fresh_id(), &self.model, json!([block]), self.time);
                self.add("a reply that holds only a tool call", reply)?;
                self.calls.0.len() - 1
            }
        };
        let block = &self.calls.0[at].block;
        event.data.edit(|data| {
            for (key, from) in [("callId", "id"), ("name", "name"), ("arguments", "arguments")] {
                data.set(key, block[from].clone());
            }
        });
        set_place(&mut event, self.builder.state.turns.place());
        self.calls.0[at].started = Some(self.keep(event)?);
        Ok(())
    }

    pub(super) fn mend_result(&mut self, mut event: Event) -> Mended {
        self.flush_prune()?;
        self.leave_step_unless_named(&event)?;
        let Some(at) = self.calls.answered_by(&event) else {
            if event.is_closer() {
                self.note("dropped a stray closing result".to_owned());
                return Ok(());
            }
            self.prepare_output(&mut event)?;
            return self.keep(event).map(drop);
        };
        let call = self.calls.0.remove(at);
        let place = self.builder.state.turns.place();
        set_place(&mut event, place);
        set_call_id(&mut event, &call.id);
        if call.started.is_none() && !self.fits(&mut event) {
            event.sources = Some(vec![self.add("tool/call", place.call(&call.block, self.time))?]);
        }
        if !self.fits(&mut event) {
            self.close_call(
                &call.block,
                call.started.or(event.sources.iter().flatten().next().copied()),
            )?;
        }
        let seq = self.keep(event)?;
        self.shadows.results.insert(seq, (place, call.id));
        Ok(())
    }

    /// Gives DSH's own "no result" to each call that still waits for one.
    pub(super) fn close_calls(&mut self) -> Mended {
        std::mem::take(&mut self.calls.0)
            .iter()
            .try_for_each(|call| self.close_call(&call.block, call.started))
    }

    fn close_call(&mut self, block: &Value, started: Option<u64>) -> Mended {
        let place = self.builder.state.turns.place();
        let result = place.missing_result(
            block["id"].text(),
            started,
            self.builder.rows(),
            self.builder.time(),
        );
        self.add("a result that says none is known", result).map(drop)
    }
}

pub(super) fn set_call_id(result: &mut Event, id: &str) {
    result.edit_messages(|message| {
        message.set("toolCallId", id);
        message["source"].set("callId", id);
    });
}

impl Calls {
    pub fn are_waiting(&self) -> bool {
        !self.0.is_empty()
    }

    /// As fingerprints.
    pub fn waiting_ids(&self) -> Vec<u64> {
        self.0.iter().map(|call| call.block["id"].fingerprint()).collect()
    }

    /// Gives `block` an id of its own, a name and arguments, and starts waiting for it.
    fn announce(&mut self, block: &mut Value, fresh_id: &str) {
        let old_id = block["id"].text().to_owned();
        if old_id.is_empty() || self.0.iter().any(|call| call.id == old_id) {
            block.set("id", format!("{fresh_id}-call-{}", self.0.len()));
        }
        if block["name"].name().is_none() {
            block.set("name", UNKNOWN_TOOL);
        }
        if !block["arguments"].is_string() {
            let arguments = block.get("arguments").map_or("{}".to_owned(), Value::to_string);
            block.set("arguments", arguments);
        }
        let id = block["id"].text().to_owned();
        self.0.push(OpenCall { old_id, id, block: block.clone(), started: None });
    }

    /// The call that `result` cites, else the first with its id.
    fn answered_by(&self, result: &Event) -> Option<usize> {
        let message = result.message();
        let id = message["toolCallId"].name().unwrap_or(message["source"]["callId"].text());
        let is_cited = |call: &OpenCall| {
            call.started
                .is_some_and(|seq| result.sources.iter().flatten().any(|cited| *cited == seq))
        };
        let by = |test: &dyn Fn(&OpenCall) -> bool| self.0.iter().position(test);
        by(&|call| call.old_id == id && is_cited(call))
            .or_else(|| by(&|call| call.old_id == id))
            .or_else(|| by(&is_cited))
    }
}
