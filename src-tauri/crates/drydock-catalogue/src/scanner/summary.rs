//! What one pass over a log learns, short of its transcript.

use std::collections::{BTreeMap, BTreeSet};

use drydock_base::api::Tokens;
use dsh_log::attachment::Reference;
use dsh_log::context::{self, FailedTurns, HiddenMessages};
use dsh_log::json::Json;
use dsh_log::newer::{PluginRecord, Traces};
use dsh_log::{
    Child, Code, DroppedTail, Event, FORMAT, Header, Kind, LogFinding, Needs, attachment,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Provenance;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LogSummary {
    pub header: Option<Header>,
    /// From the header, or else from the file's name.
    pub format: u32,
    pub title: Option<String>,
    /// None unless the title holds a secret.
    pub masked_title: Option<String>,
    pub turns: u32,
    pub events: u64,
    /// How many events a fork inherited.
    pub inherited: u64,
    /// The size of the events as text.
    pub text_bytes: u64,
    pub started_at: Option<i64>,
    pub last_message_at: Option<i64>,
    pub last_prompt_at: Option<i64>,
    pub model: Option<String>,
    pub goal: Option<String>,
    pub tokens: Tokens,
    /// What a fork inherited is not its own.
    pub usage: Vec<Usage>,
    /// The sessions of which DSH has put a snapshot in it.
    pub mentions: BTreeSet<String>,
    pub attachments: BTreeSet<Reference>,
    pub imports: Vec<Provenance>,
    pub changed_directory: bool,
    /// The worktrees that it made itself.
    pub worktrees: BTreeSet<String>,
    /// The names and ids of those who wrote in it through a share link.
    pub guests: BTreeSet<String>,
    pub traces: Traces,
    pub hidden: HiddenMessages,
    pub failed_turns: FailedTurns,
    /// The subagents that it started itself, and when each was created.
    pub delegated: BTreeMap<String, u64>,
    /// What an old parent's events take from this log.
    pub subagent_info: Option<Box<SubagentInfo>>,
    /// The generation before this one has messages that this one lacks.
    pub older_has_grown: bool,
    /// A hash of every event but those that DSH appends when a session is merely opened.
    pub content: u64,
    /// Whether it has an event of each of the [`DEFAULTED`] types.
    has_setting: [bool; DEFAULTED.len()],
    pub findings: Vec<LogFinding>,
    /// Set if DSH opens it despite those findings, without the rows that have them.
    pub dropped_tail: Option<DroppedTail>,
    pub needs: Needs,
    /// How many prompts wait in it that were queued before it was forked.
    pub inherited_prompts: usize,
    /// Why the file could not be read to its end.
    pub unreadable: Option<String>,
}

/// The types of which DSH appends a default if the log has none.
const DEFAULTED: [Kind; 4] =
    [Kind::PermissionPreset, Kind::SandboxMode, Kind::ApprovalPolicy, Kind::WorkingDirectoryChange];

/// Usage is counted by the quarter of an hour, since every time zone is offset by whole ones.
pub const SECONDS_PER_PERIOD: i64 = 900;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Counted from the Unix epoch.
    pub period: i64,
    pub turns: u32,
    pub tokens: u64,
}

/// A subagent, as an old parent lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubagentInfo {
    pub now: Child,
    pub once_repaired: Child,
}

impl LogSummary {
    pub(super) fn new(header: Option<&Header>, format: u32) -> Self {
        let subagent_info = header.filter(|header| header.subagent).map(|header| SubagentInfo {
            now: Child::new(header),
            once_repaired: Child::new(&Header { version: FORMAT, ..header.clone() }),
        });
        let traces = Traces::new(header, format);
        Self {
            header: header.cloned(),
            format,
            subagent_info: subagent_info.map(Box::new),
            traces,
            ..Self::default()
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    pub fn has_lost_rows(&self) -> bool {
        let signs = [Code::SeqGap, Code::CorruptMiddleFrame, Code::UnparsableLine];
        self.events == 0 || signs.into_iter().any(|code| self.has(code))
    }

    pub(super) fn note(&mut self, event: &Event) {
        self.events += 1;
        self.text_bytes += event.data.as_json().len() as u64;
        self.started_at.get_or_insert(event.time);
        self.attachments.extend(attachment::references(event));
        self.imports.extend(Provenance::recorded_in(event));
        self.traces.note(event);
        self.note_guests(event);
        self.hidden.note(event);
        self.failed_turns.note(event, self.turns);
        if let Some(subagent_info) = &mut self.subagent_info {
            subagent_info.now.note(event);
            subagent_info.once_repaired.note(event);
        }
        if !self.is_from_opening(event) {
            let seed = xxh3_64_with_seed(event.kind.as_str().as_bytes(), self.content);
            self.content = xxh3_64_with_seed(event.data.as_json().as_bytes(), seed);
        }
        if event.kind.role().is_some() && !event.is_closer() && !context::is_hiding(event) {
            self.last_message_at = Some(event.time);
        }
        let data = &event.data;
        let text = |value: &serde_json::Value| value.name().map(str::to_owned);
        match event.kind {
            Kind::TurnStart => {
                self.turns += 1;
                self.usage_at(event).turns += 1;
            }
            Kind::Title => {
                self.title = text(&data["title"]);
                let masked = redact::mask_secrets(data["title"].text());
                self.masked_title = (masked != data["title"].text()).then(|| masked.into_owned());
            }
            Kind::GoalChange => self.goal = text(&data["goal"]["objective"]),
            Kind::WorkingDirectoryChange => self.changed_directory = true,
            Kind::UserMessage if event.is_human() => self.last_prompt_at = Some(event.time),
            Kind::UserMessage if data["source"]["kind"] == "session-reference" => {
                let references = data["source"]["references"].items().iter();
                self.mentions.extend(references.filter_map(|it| text(&it["sessionId"])));
            }
            Kind::AssistantMessage => {
                self.model = text(&event.message()["source"]["model"]).or(self.model.take());
                self.count_tokens(event);
            }
            Kind::SubagentCatalog => {
                self.delegated.extend(text(&data["childId"]).zip(data["childCreatedAt"].count()))
            }
            Kind::CompactionSummary => self.count_tokens(event),
            Kind::EndSeed if event.is_fork_point() => {
                self.inherited = self.events - 1;
                self.imports.clear();
                self.usage.clear();
                self.delegated.clear();
                self.worktrees.clear();
            }
            _ if PluginRecord::of(event) == Some(PluginRecord::WorktreeCreated) => {
                self.worktrees.extend(text(&data["path"]));
            }
            _ => {}
        }
    }

    fn note_guests(&mut self, event: &Event) {
        let retry = (event.kind == Kind::AgentRetry).then(|| &*event.data);
        for message in event.messages().iter().chain(retry) {
            let principal = &message["source"]["principal"];
            if principal["kind"] == "share-viewer" {
                let actor =
                    ["displayName", "subjectId", "tenantId"].map(|key| &principal["actor"][key]);
                let names = actor.into_iter().chain([&principal["shareId"]]).filter_map(Json::name);
                self.guests.extend(names.map(str::to_owned));
            }
        }
    }

    fn is_from_opening(&mut self, event: &Event) -> bool {
        if let Some(at) = DEFAULTED.iter().position(|kind| *kind == event.kind) {
            return !std::mem::replace(&mut self.has_setting[at], true);
        }
        match event.kind {
            // Reading an old log lists whichever of its subagents are there at the time.
            Kind::DeliveryAccepted | Kind::SubagentCatalog => true,
            _ => event.is_closer(),
        }
    }

    fn count_tokens(&mut self, event: &Event) {
        let Tokens { input, output, cache_read, cache_write } = &mut self.tokens;
        let used = tokens_in(event);
        let counts = [used.input, used.output, used.cache_read, used.cache_write];
        for (total, count) in [input, output, cache_read, cache_write].into_iter().zip(counts) {
            *total = total.saturating_add(count);
        }
        let usage = self.usage_at(event);
        usage.tokens = counts.into_iter().fold(usage.tokens, u64::saturating_add);
    }

    fn usage_at(&mut self, event: &Event) -> &mut Usage {
        let period = event.time.div_euclid(SECONDS_PER_PERIOD * 1000);
        let last = self.usage.pop_if(|last| last.period == period);
        self.usage.push_mut(last.unwrap_or(Usage { period, ..Usage::default() }))
    }
}

pub(crate) fn tokens_in(event: &Event) -> Tokens {
    let (usage, keys) = (
        &event.data["usage"],
        ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"],
    );
    let [input, output, cache_read, cache_write] =
        keys.map(|key| usage[key].count().unwrap_or_default());
    Tokens { input, output, cache_read, cache_write }
}
