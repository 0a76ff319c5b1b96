//! The link: a plugin inside a running DSH, which does there what files alone cannot.

mod install;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::install::{Installed, LinkSettings};
use self::wire::LinkAddress;
pub use self::wire::LinkError;
use crate::registry::Intent;
use crate::{Home, files};

/// A DSH that takes longer to say how it is counts as having no link.
const GLANCE: Duration = Duration::from_secs(5);
/// DSH may have to read large logs.
const PATIENCE: Duration = Duration::from_secs(300);
/// A list waits for this, so it is short of that.
const VERDICT_PATIENCE: Duration = Duration::from_secs(30);
/// Keeps a request well below the size that the plugin takes.
const BATCH: usize = 200;
/// These profiles keep no list of workspaces.
const PROFILES_WITHOUT_SIDEBAR: [&str; 3] = ["sdk", "headless", "acp"];

type Result<T> = std::result::Result<T, LinkError>;

/// A link that answered, and what it said.
#[derive(Clone, PartialEq, Eq)]
pub struct Link {
    address: LinkAddress,
    pub status: HostStatus,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostStatus {
    pub pid: u32,
    pub parent: u32,
    profile: String,
    /// The calls that the link needs and this DSH lacks.
    pub missing: Vec<String>,
    /// The sessions that it has loaded, and what each is doing.
    pub sessions: BTreeMap<String, Option<Work>>,
    /// None if this DSH, or an older link, does not say.
    pub release: Option<String>,
    pub event_types: Option<BTreeSet<String>>,
    /// False for an older link, which has no part in DSH's page.
    #[serde(default)]
    pub opens_sessions: bool,
}

/// What came of asking DSH's page to show a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PageAnswer {
    Shown,
    /// The page does not know the session.
    Refused,
    NoPage,
    Archived,
}

/// DSH's own word on a stored log.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    /// It read this many events, which are too few if it dropped the log's end.
    Opens {
        events: u64,
    },
    Refuses {
        reason: String,
    },
}

/// What unloading a session would cut short.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    Turn,
    /// One waits in its inbox.
    Prompt,
    Subagent,
    #[serde(other)]
    Job,
}

#[derive(Debug, Deserialize)]
pub struct Busy {
    pub id: String,
    pub work: Work,
}

/// A session that is inside one of Drydock's MCP tools.
#[derive(Debug, Deserialize)]
pub struct Caller {
    pub session: String,
    pub tool: String,
    pub arguments: Value,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum HostReply {
    Running,
    NotDelivered,
    Done { reason: Option<String>, text: String },
}

impl Home {
    /// The links that answer now. Asking writes nothing.
    pub fn links(&self) -> Vec<Link> {
        let folder = self.own_folder().join("run");
        let records = files::names_in(&folder).unwrap_or_default();
        let ask = |record: &String| {
            let address = LinkAddress::read(&folder, record)?;
            Some(Link { status: address.call("status", json!({}), GLANCE).ok()?, address })
        };
        records.iter().filter(|name| name.ends_with(".json")).filter_map(ask).collect()
    }
}

impl Link {
    /// Whether both are one loading of the plugin, whatever each said.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.address == other.address
    }

    /// Whether its DSH holds the registry in memory, or soon will.
    pub fn is_host(&self) -> bool {
        let HostStatus { profile, missing, .. } = &self.status;
        !PROFILES_WITHOUT_SIDEBAR.contains(&profile.as_str())
            || !missing.iter().any(|call| call == "workspaceRegistry.list")
    }

    /// Whether DSH opens session `id`; none if it cannot tell. It does not load the session.
    pub fn verdict(&self, id: &str) -> Result<Option<Verdict>> {
        self.address.call("verdict", json!({"id": id}), VERDICT_PATIENCE)
    }

    /// Has DSH unload sessions and free their locks. It stops at the first that is at work.
    pub fn release(&self, ids: &[&str]) -> Result<Option<Busy>> {
        let release = |ids| self.address.call("release", json!({"ids": ids}), PATIENCE).transpose();
        ids.chunks(BATCH).find_map(release).transpose()
    }

    /// Has DSH's sidebar follow sessions whose files have changed, come or gone.
    pub fn refresh(&self, ids: &[&str]) -> Result<()> {
        ids.chunks(BATCH)
            .try_for_each(|ids| self.address.call("refresh", json!({"ids": ids}), PATIENCE))
    }

    /// Has DSH make `intents`, and returns those that it refused. After an error, any may be made.
    pub fn amend(&self, intents: &[Intent]) -> Result<Vec<Intent>> {
        let mut left = Vec::<Intent>::new();
        for batch in intents.chunks(BATCH) {
            let (behind, free): (Vec<_>, Vec<_>) =
                batch.iter().cloned().partition(|intent| intent.follows_any(&left));
            left.extend(behind);
            left.extend(self.address.call::<Vec<_>>(
                "amend",
                json!({"intents": free}),
                PATIENCE,
            )?);
        }
        Ok(left)
    }

    /// DSH queues it behind a running turn, and takes one `request` only once.
    pub fn send(&self, id: &str, request: &str, text: &str) -> Result<()> {
        self.address.call("send", json!({"id": id, "requestId": request, "text": text}), PATIENCE)
    }

    /// Its text is cut somewhere past `limit` bytes.
    pub fn reply(&self, id: &str, request: &str, limit: usize) -> Result<HostReply> {
        let params = json!({"id": id, "requestId": request, "limit": limit + 1});
        self.address.call("reply", params, PATIENCE)
    }

    /// Asks the page that was used last, and waits for its answer.
    pub fn open(&self, id: &str) -> Result<PageAnswer> {
        self.address.call("open", json!({"id": id}), PATIENCE)
    }

    /// Has the link run the command that archives `id`, once that session is no longer at work.
    pub fn archive_after_turn(&self, id: &str) -> Result<()> {
        self.address.call("archive-after-turn", json!({"id": id}), PATIENCE)
    }

    pub fn callers(&self) -> Result<Vec<Caller>> {
        self.address.call("callers", json!({}), GLANCE)
    }
}
