//! What in one log shows that a newer DSH wrote it, or may have.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::PluginRecord;
use crate::json::Json;
use crate::rules::{is_request_reason, is_sandbox_mode};
use crate::{Code, Event, FORMAT, Header, Kind, LogFindings};

/// A log of garbage could have a new one in each row.
const MAX_UNKNOWNS: usize = 32;
/// Plugins are known to write these without the `plugin:` prefix.
const PLUGIN_TYPES: [&str; 2] = ["activity/status", "session/color"];
const BLOCK_TYPES: [&str; 8] = [
    "text",
    "reasoning",
    "image",
    "file",
    "tool-call",
    "tool-result",
    "tool-addition",
    "tool-removal",
];

/// Something that no known release of DSH writes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unknown {
    /// The type of an event that is not marked ignorable.
    Type(String),
    /// A payload's version, a header's key or the like, in words.
    Value(String),
}

impl Unknown {
    /// Whether its name alone shows that a plugin wrote it.
    pub fn is_a_plugins(&self) -> bool {
        matches!(self, Self::Type(name) if name.starts_with("plugin:") || PLUGIN_TYPES.contains(&name.as_str()))
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(name) => write!(out, "the event type {name}"),
            Self::Value(words) => out.write_str(words),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traces {
    /// It has a record that only a newer DSH writes.
    pub has_newer_record: bool,
    /// The newer types that a DSH must know to open it.
    pub needed_types: BTreeSet<String>,
    /// It has a header or a payload that [`super::TESTED_RELEASE`] refuses.
    pub needs_newer_rules: bool,
    /// With the first and the last row that has each. The header has no row.
    unknown: BTreeMap<Unknown, Option<[u64; 2]>>,
    /// Its id, if it is a fork that names no parent.
    parentless_fork: Option<String>,
    is_current_format: bool,
    rows: u64,
}

impl Traces {
    pub fn new(header: Option<&Header>, format: u32) -> Self {
        let mut traces = Self { is_current_format: format == FORMAT, ..Self::default() };
        let Some(header) = header.filter(|_| traces.is_current_format) else { return traces };
        (traces.has_newer_record, traces.needs_newer_rules) = (header.side, header.side);
        if header.seeded && header.parent.is_none() {
            traces.parentless_fork = Some(header.id.clone());
        }
        if let Some(key) = &header.unknown_key {
            traces.unknown.insert(Unknown::Value(format!("the header's {key}")), None);
        }
        traces
    }

    /// Takes each event of the log in turn.
    pub fn note(&mut self, event: &Event) {
        if !self.is_current_format {
            return;
        }
        let data = &event.data;
        let needs_newer_rules = match (&event.kind, &self.parentless_fork) {
            (Kind::SubagentCatalog, _) => data["version"] == 3 || data.has("name"),
            (Kind::DeliveryAccepted, Some(id)) => {
                data["sessionFormatVersion"] == FORMAT && data["sessionId"] != *id
            }
            _ => false,
        };
        let names_owner = event.kind == Kind::TeamTask && data["task"].has("ownerName");
        self.needs_newer_rules |= needs_newer_rules;
        self.has_newer_record |= needs_newer_rules || names_owner || event.kind.is_newer();
        if event.kind.is_newer() && !event.ignorable {
            self.needed_types.insert(event.kind.to_string());
        }
        if let Some(unknown) = unknown_in(event) {
            self.add(unknown);
        }
        self.rows += 1;
    }

    fn add(&mut self, unknown: Unknown) {
        // A plugin's types must not crowd out one that may be DSH's.
        let room = if unknown.is_a_plugins() { MAX_UNKNOWNS / 2 } else { MAX_UNKNOWNS };
        if let Some(Some([_, last])) = self.unknown.get_mut(&unknown) {
            *last = self.rows;
        } else if self.unknown.len() < room {
            self.unknown.insert(unknown, Some([self.rows; 2]));
        }
    }

    /// Forgets what came only from frames that failed their checksum: that is damage.
    pub fn finish(&mut self, damaged_frames: &[Range<u64>], findings: &LogFindings) {
        let is_damaged = |row: &u64| damaged_frames.iter().any(|rows| rows.contains(row));
        self.unknown.retain(|_, rows| match rows {
            Some(rows) => !rows.iter().all(is_damaged),
            None => !findings.has(Code::CorruptHeader),
        });
    }

    pub fn unknown(&self) -> impl Iterator<Item = &Unknown> {
        self.unknown.keys()
    }

    /// Whether [`super::TESTED_RELEASE`] would refuse it for its newer records alone.
    pub fn needs_newer_dsh(&self) -> bool {
        self.needs_newer_rules || !self.needed_types.is_empty()
    }
}

fn unknown_in(event: &Event) -> Option<Unknown> {
    if !event.kind.is_known() && !event.ignorable {
        return Some(Unknown::Type(event.kind.to_string()));
    }
    let data = &event.data;
    if let Some(newest) = newest_version(event) {
        let version = data["version"].count().filter(|version| *version > newest)?;
        return Some(Unknown::Value(format!("version {version} of {}", event.kind)));
    }
    let (what, name) = match event.kind {
        Kind::SandboxMode if !is_sandbox_mode(&data["mode"]) => {
            ("sandbox mode", data["mode"].name()?)
        }
        Kind::RequestHeader if !is_request_reason(&data["reason"]) => {
            ("request reason", data["reason"].name()?)
        }
        _ => {
            let mut types = event.blocks().iter().filter_map(|block| block["type"].name());
            let is_unknown = |it: &&str| !BLOCK_TYPES.contains(it) && !it.starts_with("plugin:");
            ("block type", types.find(is_unknown)?)
        }
    };
    Some(Unknown::Value(format!("the {what} {name}")))
}

/// The newest known version of its payload, if that has versions.
fn newest_version(event: &Event) -> Option<u64> {
    match event.kind {
        Kind::SubagentCatalog | Kind::SubagentDescriptor => Some(3),
        Kind::GoalChange | Kind::ScheduleChange | Kind::SubagentNameBound => Some(1),
        _ => (PluginRecord::of(event)? == PluginRecord::Timeline).then_some(1),
    }
}
