//! Chooses the events that a smaller session keeps.

use std::collections::HashMap;

use drydock_base::api::Mode;
use drydock_catalogue::Provenance;
use dsh_log::json::Json;
use dsh_log::newer::PluginRecord;
use dsh_log::{Event, Kind, SurfaceOp, context, rows};
use serde_json::{Value, json};

use super::shorten::shorten;
use crate::timeline;

/// Kept events are numbered without gaps, or repair would take the rest for lost and bring back
/// what it could. They cite each other by those numbers.
pub struct CompactionFilter<'a> {
    /// The session whose tasks are this one's prompts.
    delegator: Option<&'a str>,
    dropped_turns: u32,
    mode: Option<Mode>,
    turns_ended: u32,
    new_seqs: HashMap<u64, u64>,
    /// The last of these among the dropped turns, until a kept turn can take it.
    request: Option<Event>,
    title: Option<Event>,
    pub has_changed: bool,
}

impl<'a> CompactionFilter<'a> {
    pub fn new(dropped_turns: u32, mode: Option<Mode>, delegator: Option<&'a str>) -> Self {
        Self {
            delegator,
            dropped_turns,
            mode,
            turns_ended: 0,
            new_seqs: HashMap::new(),
            request: None,
            title: None,
            has_changed: false,
        }
    }

    pub fn pass(&mut self, mut event: Event) -> Vec<Event> {
        let is_dropped_turn = self.turns_ended < self.dropped_turns;
        self.turns_ended += u32::from(event.kind == Kind::TurnEnd);
        let size = event.data.as_json().len();
        if is_dropped_turn || self.mode == Some(Mode::Compact) {
            timeline::drop_queued_prompt(&mut event);
        }
        let is_kept = match event.kind {
            _ if is_state(&event) => true,
            // What is left is no duplicate of the archive that it came from.
            _ if Provenance::recorded_in(&event).is_some() => return Vec::new(),
            Kind::Title if is_dropped_turn => return self.hold(event, |filter| &mut filter.title),
            // DSH continues with the model of the last one.
            Kind::RequestHeader if is_dropped_turn => {
                return self.hold(event, |filter| &mut filter.request);
            }
            _ if is_dropped_turn => false,
            // It only updates a system prompt that is gone. DSH supplies the whole one again.
            Kind::SystemMessage
                if self.dropped_turns > 0 && event.message()["source"].has("sections") =>
            {
                false
            }
            _ => match self.mode {
                Some(Mode::Compact) => keep_words(&mut event, self.delegator),
                Some(Mode::Compressed) => shorten(&mut event, self.delegator),
                None => true,
            },
        };
        self.has_changed |= !is_kept || event.data.as_json().len() != size;
        if event.kind == Kind::Title {
            self.title = None;
        }
        let request = self.request.take_if(|_| is_kept && event.kind == Kind::TurnStart);
        is_kept
            .then_some(event)
            .into_iter()
            .chain(request)
            .map(|event| self.renumber(event))
            .collect()
    }

    /// The title, if it was given in a dropped turn.
    pub fn last_title(&mut self) -> Option<Event> {
        self.title.take().map(|title| self.renumber(title))
    }

    fn hold(&mut self, event: Event, slot: fn(&mut Self) -> &mut Option<Event>) -> Vec<Event> {
        *slot(self) = Some(event);
        Vec::new()
    }

    fn renumber(&mut self, mut event: Event) -> Event {
        let seq = self.new_seqs.len() as u64;
        event.rebind(seq, |cited| self.new_seqs.get(&cited).copied());
        self.new_seqs.insert(std::mem::replace(&mut event.seq, seq), seq);
        event
    }
}

/// What says how the session is set up, or who it is related to, wherever in the log it stands.
fn is_state(event: &Event) -> bool {
    use Kind::*;
    match &event.kind {
        PermissionPreset
        | SandboxMode
        | ApprovalPolicy
        | ModelSelection
        | AgentPresetSelected
        | WorkingDirectoryChange
        | PlanMode
        | WorkspaceRootChange => true,
        TeamMode | TeamMember | TeamTask | SubagentNameBound | CardDecision => true,
        SubagentDescriptor | SubagentCatalog | SubagentModelSelectionPolicy | ScheduleChange => {
            true
        }
        EndSeed => event.is_fork_point(),
        _ => match PluginRecord::of(event) {
            // These two belong to the turn that they stand in.
            Some(PluginRecord::Translation) => false,
            Some(PluginRecord::Timeline) => !event.data.has("request"),
            record => record.is_some(),
        },
    }
}

/// Conversation only. What hides earlier text from the model stays, so that it stays hidden.
fn keep_words(event: &mut Event, delegator: Option<&str>) -> bool {
    match event.kind {
        Kind::TurnStart | Kind::TurnEnd | Kind::Title | Kind::ImageOffload | Kind::AgentRetry => {
            true
        }
        Kind::CompactionStart | Kind::CompactionSummary | Kind::CompactionEnd => true,
        Kind::UserMessage => {
            event.prompt(delegator).is_some()
                || matches!(event.surface_op, Some(SurfaceOp::Replace { .. }))
        }
        Kind::RequestHeader => {
            event.data.edit(|data| drop(data["header"].unset("tools")));
            true
        }
        Kind::AssistantMessage => {
            let is_words =
                |block: &&Value| block["type"] == "text" && !block["text"].text().trim().is_empty();
            let words: Vec<_> = event.blocks().iter().filter(is_words).cloned().collect();
            let is_kept = !words.is_empty();
            event.data.edit(|data| {
                data["message"]["content"] = words.into();
                data["message"]["source"].unset("replayState");
                data["stream"] = json!([]);
            });
            is_kept
        }
        _ if [rows::ABANDONED, rows::IMAGES_WITHHELD, context::HIDDEN_IMAGE]
            .contains(&event.kind.as_str()) =>
        {
            true
        }
        _ => PluginRecord::of(event) == Some(PluginRecord::Translation),
    }
}
