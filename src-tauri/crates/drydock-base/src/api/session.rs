//! Sessions, as the list and the details panel show them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Activity, Finding, Severity};

/// One row of the session list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Session {
    pub id: String,
    pub title: Option<String>,
    /// What to put on screen instead, if the title holds a secret.
    pub masked_title: Option<String>,
    /// The project folder that the log's header names.
    pub cwd: Option<String>,
    /// The `path` of the workspace that shows it; none when it is ungrouped.
    pub workspace: Option<String>,
    pub kind: SessionKind,
    /// The session that this one was forked from or delegated by. It may be gone.
    pub parent: Option<String>,
    pub format: u32,
    pub format_age: FormatAge,
    pub turns: u32,
    pub bytes: u64,
    pub images: u32,
    /// How many of its direct subagents are in this home.
    pub subagents: u32,
    pub created_at: i64,
    pub updated_at: i64,
    pub archived: bool,
    pub pinned: bool,
    pub tags: Vec<String>,
    pub imported: bool,
    /// It has moved to DSH's SQLite store, and this row tells only of its log from before.
    pub in_store: bool,
    /// A DSH without the link holds its lock: it can be read and exported, but not changed.
    pub held: bool,
    /// What it is doing, if a DSH with the link has it loaded.
    pub activity: Option<Activity>,
    /// A queued change concerns it.
    pub pending: bool,
    /// The worst of its findings that is not harmless.
    pub trouble: Option<Severity>,
    /// Repair can mend at least one of those.
    pub repairable: bool,
    /// Its log must be repaired before anything else can change it.
    pub needs_repair: bool,
    /// It is a subagent whose parent is in the home, and so has no place of its own.
    pub has_parent: bool,
    /// Changes whenever one of its logs does.
    pub revision: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SessionKind {
    Main,
    Fork,
    /// A fork that a newer DSH keeps out of its sidebar.
    Side,
    Subagent,
}

/// How a log's format stands to the one Drydock writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FormatAge {
    Old,
    Current,
    /// A later format, or the current one with something that only a newer DSH may know.
    Newer,
}

/// All that is known about a session, short of its transcript.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Details {
    pub session: Session,
    /// The file that DSH reads.
    pub log_path: String,
    pub model: Option<String>,
    pub goal: Option<String>,
    pub agent_preset: Option<String>,
    pub tokens: Tokens,
    /// Pasted into a new chat, this makes DSH hand the conversation to the model.
    pub mention: String,
    pub findings: Vec<Finding>,
    /// The ids of the images that the user has hidden from the model.
    pub hidden_images: Vec<String>,
    /// Its subagents and forks.
    pub children: Vec<Session>,
    /// The transcript has this many pages, and at least one. Only the last one grows.
    pub pages: u32,
    /// Changes when the log is rewritten or a message is hidden, which makes pages fetched earlier stale.
    pub edition: String,
}

/// Tokens over all of a session's requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

/// Where a turn starts in the transcript.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct OutlineTurn {
    pub turn: u32,
    pub page: u32,
    /// The start of the human's first message; empty if the turn has none.
    pub prompt: String,
}

impl SessionKind {
    pub fn of(header: &dsh_log::Header) -> Self {
        if header.subagent {
            Self::Subagent
        } else if header.side {
            Self::Side
        } else if header.parent.is_some() || header.seeded {
            Self::Fork
        } else {
            Self::Main
        }
    }
}
