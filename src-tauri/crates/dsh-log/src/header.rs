//! A log's first line.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::Json;
use crate::{Code, FORMAT, LogFindings};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub id: String,
    pub created_at: u64,
    pub cwd: Option<String>,
    pub parent: Option<String>,
    /// Whether the log starts with events inherited from `parent`.
    pub seeded: bool,
    /// How many rows a log of v0 or v1 inherited. The reader turns it into a marker among the
    /// events, so it is none in a header that the reader gives.
    pub seed_length: Option<u64>,
    pub subagent: bool,
    /// A side chat: a fork that DSH keeps out of its sidebar.
    pub side: bool,
    pub depth: u64,
    pub agent_preset: Option<String>,
    /// A key that no known DSH writes, or whose value none does. It is not written back.
    pub unknown_key: Option<String>,
}

impl Header {
    /// The header of a new top-level session.
    pub fn new(id: impl Into<String>, created_at: u64, cwd: Option<String>) -> Self {
        Self {
            version: FORMAT,
            id: id.into(),
            created_at,
            cwd,
            parent: None,
            seeded: false,
            seed_length: None,
            subagent: false,
            side: false,
            depth: 0,
            agent_preset: None,
            unknown_key: None,
        }
    }

    /// The header of a new subagent of this session.
    pub fn of_subagent(&self, id: String, created_at: u64) -> Self {
        let (parent, depth) = (Some(self.id.clone()), self.depth + 1);
        Self { parent, depth, subagent: true, ..Self::new(id, created_at, self.cwd.clone()) }
    }

    /// The session that started it, if it is a subagent.
    pub fn delegator(&self) -> Option<&str> {
        self.parent.as_deref().filter(|_| self.subagent)
    }

    /// Reads all it can from a line that claims to be a header, and reports what DSH would refuse.
    pub(crate) fn parse(line: &Value, findings: &mut LogFindings) -> Option<Self> {
        let id = line["id"].as_str().filter(|_| line["type"] == "session")?;
        let version = line["version"].count()?.try_into().ok()?;
        let mut unknown_key = None;
        if version > FORMAT {
            findings.push(Code::FutureVersion.with(format!("the log has format v{version}")));
        } else {
            unknown_key = check_keys(line, version, findings);
        }
        let text = |key: &str| line[key].as_str().map(str::to_owned);
        let seed_length = line["seedLength"].count().filter(|_| version < 2);
        Some(Self {
            version,
            id: id.to_owned(),
            created_at: line["createdAt"].count().unwrap_or_default(),
            cwd: text("cwd"),
            parent: text("parentSession"),
            seeded: line["isSeeded"] == true || seed_length.is_some(),
            seed_length,
            subagent: line["origin"] == "subagent",
            side: version >= FORMAT && line["origin"] == "side",
            depth: line["delegationDepth"].count().unwrap_or_default(),
            agent_preset: text("agentPreset"),
            unknown_key,
        })
    }
}

/// Returns a key that may be a newer DSH's.
fn check_keys(line: &Value, version: u32, findings: &mut LogFindings) -> Option<String> {
    let mut unknown_key = None;
    for (key, value) in line.as_object().into_iter().flatten() {
        let valid = match key.as_str() {
            "type" | "version" | "id" => true,
            "createdAt" | "delegationDepth" => value.count().is_some(),
            "cwd" | "parentSession" | "agentPreset" => value.is_string(),
            "origin" if value == "subagent" || version == FORMAT && value == "side" => true,
            "origin" if value.name().is_none() => false,
            "isSeeded" => version >= 2 && value.is_boolean(),
            "seedLength" => version < 2 && value.count().is_some(),
            "sandboxMode" | "approvalPolicy" => {
                findings.push(Code::RetiredHeaderField.with(format!("the header has {key}")));
                true
            }
            _ => {
                unknown_key = Some(key.clone());
                false
            }
        };
        if !valid {
            findings.push(Code::HeaderField.with(format!("the header's {key} is not allowed")));
        }
    }
    let required = ["createdAt", "delegationDepth"].into_iter();
    for key in required.chain((version >= 2).then_some("isSeeded")).filter(|key| !line.has(key)) {
        findings.push(Code::HeaderField.with(format!("the header lacks {key}")));
    }
    unknown_key
}

/// The header as one line of the format that this crate writes, with keys in DSH's order.
impl fmt::Display for Header {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = json!({
            "type": "session",
            "version": FORMAT,
            "id": self.id,
            "createdAt": self.created_at,
            "cwd": self.cwd,
            "parentSession": self.parent,
            "isSeeded": self.seeded,
            "origin": self.subagent.then_some("subagent").or(self.side.then_some("side")),
            "delegationDepth": self.depth,
            "agentPreset": self.agent_preset,
        });
        if let Some(fields) = line.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        line.fmt(out)
    }
}
