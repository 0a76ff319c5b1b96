//! Rules by which an event must agree with an earlier one, or with the header
//! (rules 6, 16, 31 to 33, 40 to 43, 45 and 46).

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::payload::names_all;
use super::turns::Turns;
use super::{Check, Exemption, broken, require, unless};
use crate::Code::*;
use crate::json::{self, Json};
use crate::{Event, FORMAT, Header, Kind, newer};

/// Ids and names that are only ever compared are kept as fingerprints.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct RecordRules {
    id: String,
    seeded: bool,
    /// It may inherit delivery markers. A newer DSH's fork does, although it names no parent.
    may_inherit: bool,
    has_fork_point: bool,
    pub(super) agent_preset: Option<String>,
    title_is_invalid: bool,
    sandbox_mode_is_invalid: bool,
    /// In the last request header. DSH would announce its removal, by name.
    has_nameless_tool: bool,
    /// In any request header. DSH goes through them all for each request.
    has_unreadable_tools: bool,
    /// The seqs of what the user typed in DSH, which is all that a title may cite.
    pub humans: BTreeSet<u64>,
    /// The provider of the last request header.
    provider: u64,
    /// For each request header, the tools that it defines once and in full.
    tools: HashMap<u64, Vec<u64>>,
    dispatches: HashMap<u64, Dispatch>,
    /// The id and the number of the last retry of each chain.
    chains: HashMap<u64, (String, u64)>,
    /// By id and number: the retry's place, and whether it has started.
    retries: HashMap<(String, u64), (u64, bool)>,
    commands: HashSet<u64>,
    command_seqs: HashSet<u64>,
    children: HashSet<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Dispatch {
    root: u64,
    call: u64,
    settled: bool,
}

fn fingerprint_of(data: &Value, keys: &[&str]) -> u64 {
    json::fingerprint_list(keys.iter().map(|key| &data[key]))
}

fn chain(retry: &Value) -> u64 {
    fingerprint_of(retry, &["turn", "step", "provider", "policyKey"])
}

fn attempt(retry: &Value) -> Option<(String, u64)> {
    Some((retry["retryId"].name()?.to_owned(), retry["retry"].count()?))
}

fn sub_call(dispatch: &Value) -> u64 {
    fingerprint_of(dispatch, &["rootCallId", "parentCallId", "name", "arguments"])
}

impl RecordRules {
    pub(super) fn new(header: &Header) -> Self {
        Self {
            id: header.id.clone(),
            seeded: header.seeded,
            may_inherit: header.parent.is_some() || header.seeded && header.version == FORMAT,
            agent_preset: header.agent_preset.clone(),
            ..Self::default()
        }
    }

    /// The id and number of the last retry in the chain that `retry` belongs to.
    pub fn last_retry(&self, retry: &Value) -> Option<&(String, u64)> {
        self.chains.get(&chain(retry))
    }

    pub fn knows_retry_id(&self, id: &str) -> bool {
        self.retries.contains_key(&(id.to_owned(), 1))
    }

    pub fn knows_sub_call(&self, id: &Value) -> bool {
        self.dispatches.contains_key(&id.fingerprint())
    }

    pub(super) fn check(&self, event: &Event, turns: &Turns) -> Check {
        let data = &event.data;
        match event.kind {
            Kind::EndSeed => require(
                self.seeded || !event.is_fork_point(),
                6,
                SeedMismatch,
                "the header says it is no fork",
            ),
            Kind::DeveloperMessage if data.has("headerSeq") => self.check_additions(event),
            Kind::DispatchStart | Kind::Dispatch => self.check_dispatch(event),
            Kind::Retry => self.check_retry(data, turns),
            Kind::RetryStarted => {
                let scheduled = attempt(data).and_then(|attempt| self.retries.get(&attempt));
                let pairs = scheduled == Some(&(fingerprint_of(data, &["turn", "step"]), false));
                require(pairs, 33, RetryChain, "it pairs with no scheduled retry")
            }
            Kind::Title | Kind::TitleRequest => self.check_title(event),
            Kind::CommandRun | Kind::CommandDone => self.check_command(event),
            Kind::DeliveryAccepted => self.check_receipt(event),
            Kind::SubagentCatalog => unless(Exemption::ForkPoint, self.check_catalog(data)),
            _ => Ok(()),
        }
    }

    fn check_additions(&self, event: &Event) -> Check {
        let tools = event.data["headerSeq"].count().and_then(|seq| self.tools.get(&seq));
        let mut additions = event.blocks().iter().filter(|block| block["type"] == "tool-addition");
        let defined = tools.is_some_and(|tools| {
            additions.all(|block| tools.contains(&block["toolName"].fingerprint()))
        });
        require(defined, 16, StaleReference, "its request header does not define the tools it adds")
    }

    fn check_dispatch(&self, event: &Event) -> Check {
        let data = &event.data;
        let [id, root, parent] =
            ["subCallId", "rootCallId", "parentCallId"].map(|key| data[key].fingerprint());
        let is_rooted =
            parent == root || self.dispatches.get(&parent).is_some_and(|call| call.root == root);
        let fits = match (&event.kind, self.dispatches.get(&id)) {
            (Kind::DispatchStart, earlier) => earlier.is_none(),
            (_, start) => start.is_some_and(|start| !start.settled && start.call == sub_call(data)),
        };
        let is_named = names_all(data, &["subCallId", "rootCallId", "parentCallId"]);
        require(
            is_named && is_rooted && fits,
            31,
            RepeatedSubCall,
            "the sub-call does not start and settle once",
        )
    }

    fn check_retry(&self, data: &Value, turns: &Turns) -> Check {
        let is_here = turns.in_turn
            && (data["turn"].count(), data["step"].count()) == (Some(turns.turn), Some(turns.step))
            && data["provider"].fingerprint() == self.provider;
        require(is_here, 32, RetryChain, "it does not name the current step and provider")?;
        let follows = attempt(data).is_some_and(|(id, number)| match self.last_retry(data) {
            Some((last_id, last)) => id == *last_id && number == last + 1,
            None => number == 1 && !self.knows_retry_id(&id),
        });
        require(follows, 32, RetryChain, "it is not the next attempt of its chain")
    }

    fn check_title(&self, event: &Event) -> Check {
        let data = &event.data;
        let cited = data["messageSeqs"].as_array().ok_or(broken(
            40,
            StaleReference,
            "it has no messageSeqs",
        ))?;
        let mut seen = HashSet::new();
        let is_human = |seq: u64| self.humans.contains(&seq) && seen.insert(seq);
        let cites_humans = cited
            .iter()
            .map(Json::count)
            .collect::<Option<Vec<_>>>()
            .is_some_and(|seqs| seqs.into_iter().all(is_human));
        require(cites_humans, 40, StaleReference, "it cites rows that the human did not type")?;
        let fits = match (&event.kind, event.messages()) {
            (Kind::Title, _) => {
                data["source"].is_object() && cited.is_empty() == (data["source"]["kind"] == "user")
            }
            (_, [message]) => {
                !cited.is_empty()
                    && message["role"] == "user"
                    && message["source"]["kind"] == "dsh-session-title-llm"
                    && matches!(message["content"].items(), [block] if block["type"] == "text")
            }
            _ => false,
        };
        require(fits, 40, InvalidTitle, "its source does not fit what it cites")
    }

    fn check_command(&self, event: &Event) -> Check {
        let data = &event.data;
        let has_run = self.commands.contains(&data["commandId"].fingerprint());
        let source_fits = data.get("sourceEventSeq").is_none_or(|seq| {
            data["kind"] == "success"
                && seq
                    .count()
                    .is_some_and(|seq| seq < event.seq && !self.command_seqs.contains(&seq))
        });
        let fits = if event.kind == Kind::CommandRun { !has_run } else { has_run && source_fits };
        require(
            data["commandId"].name().is_some() && fits,
            41,
            StaleReference,
            "the command does not run once, then end",
        )
    }

    fn check_receipt(&self, event: &Event) -> Check {
        let data = &event.data;
        let version = data.get("sessionFormatVersion").map_or(Some(0), Json::count);
        require(data.is_object() && version.is_some(), 42, ForeignReceipt, "it is malformed")?;
        if version != Some(FORMAT.into()) {
            return Ok(());
        }
        let is_valid = data["throughSeq"].count().is_some_and(|seq| seq < event.seq)
            && data["sessionId"].name().is_some();
        require(is_valid, 42, ForeignReceipt, "it is malformed")?;
        let is_own =
            require(data["sessionId"] == self.id, 42, ForeignReceipt, "it names another session");
        if self.may_inherit { unless(Exemption::ForkPoint, is_own) } else { is_own }
    }

    fn check_catalog(&self, data: &Value) -> Check {
        if newer::only_names_a_subagent(data) {
            let is_valid = names_all(data, &["childId", "name"]);
            return require(is_valid, 43, InvalidCatalog, "the entry is malformed");
        }
        let mode_fits = match (data["version"].count(), data["mode"].text()) {
            (Some(0 | 1 | 3), "continuable") => data.has("label"),
            (Some(0 | 1), "one-shot") | (Some(1), "unknown") | (Some(2 | 3), "external") => true,
            _ => false,
        };
        let is_valid = mode_fits
            && data["childId"].is_string()
            && data["childCreatedAt"].count().is_some()
            && data.get("label").is_none_or(Value::is_string);
        require(is_valid, 43, InvalidCatalog, "the entry is malformed")?;
        require(
            !self.children.contains(&data["childId"].fingerprint()),
            43,
            InvalidCatalog,
            "the subagent is listed twice",
        )
    }

    pub(super) fn record(&mut self, event: &Event) {
        let data = &event.data;
        match event.kind {
            Kind::EndSeed if event.is_fork_point() => {
                self.has_fork_point = true;
                self.children.clear();
            }
            Kind::AgentPresetSelected => {
                self.agent_preset = data["agentPreset"].as_str().map(str::to_owned)
            }
            Kind::Title => {
                self.title_is_invalid =
                    data.get("title").is_none_or(|title| !title.is_null() && title.name().is_none())
            }
            Kind::SandboxMode => {
                self.sandbox_mode_is_invalid =
                    !(data["mode"].is_null() || is_sandbox_mode(&data["mode"]))
            }
            Kind::UserMessage if data["source"]["kind"] == "user" => {
                self.humans.insert(event.seq);
            }
            Kind::RequestHeader => {
                self.provider = data["header"]["config"]["provider"].fingerprint();
                let tools = data["header"]["tools"].items();
                self.has_nameless_tool = tools.iter().any(|tool| tool["name"].name().is_none());
                let list = &data["header"]["tools"];
                self.has_unreadable_tools |=
                    !list.is_null() && !list.is_array() || tools.contains(&Value::Null);
                self.tools.insert(event.seq, defined_tools(tools));
            }
            Kind::DispatchStart | Kind::Dispatch => {
                let (root, settled) =
                    (data["rootCallId"].fingerprint(), event.kind == Kind::Dispatch);
                self.dispatches.insert(
                    data["subCallId"].fingerprint(),
                    Dispatch { root, call: sub_call(data), settled },
                );
            }
            Kind::Retry | Kind::RetryStarted => {
                let Some(attempt) = attempt(data) else { return };
                if event.kind == Kind::Retry {
                    self.chains.insert(chain(data), attempt.clone());
                }
                let started = event.kind == Kind::RetryStarted;
                self.retries.insert(attempt, (fingerprint_of(data, &["turn", "step"]), started));
            }
            Kind::CommandRun | Kind::CommandDone => {
                self.commands.insert(data["commandId"].fingerprint());
                self.command_seqs.insert(event.seq);
            }
            Kind::SubagentCatalog if !newer::only_names_a_subagent(data) => {
                self.children.insert(data["childId"].fingerprint());
            }
            _ => {}
        }
    }

    pub(super) fn check_end(&self) -> [Check; 5] {
        [
            require(
                !self.seeded || self.has_fork_point,
                6,
                SeedMismatch,
                "the fork does not mark what it inherited",
            ),
            require(!self.title_is_invalid, 45, InvalidTitle, "the last title is empty"),
            require(
                !self.sandbox_mode_is_invalid,
                46,
                InvalidSandboxMode,
                "the sandbox mode is unknown",
            ),
            require(!self.has_nameless_tool, 46, NamelessTool, "a tool on offer has no name"),
            require(!self.has_unreadable_tools, 46, NamelessTool, "a list of tools is malformed"),
        ]
    }
}

pub(crate) fn is_sandbox_mode(mode: &Value) -> bool {
    matches!(mode.text(), "read-only" | "workspace-write" | "danger-full-access")
}

fn defined_tools(tools: &[Value]) -> Vec<u64> {
    let mut defined = HashMap::new();
    for tool in tools {
        let is_whole = tool["description"].is_string() && tool["parameters"].is_object();
        defined
            .entry(tool["name"].fingerprint())
            .and_modify(|once| *once = false)
            .or_insert(is_whole);
    }
    defined.into_iter().filter_map(|(name, once)| once.then_some(name)).collect()
}
