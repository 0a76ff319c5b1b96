//! The link to a running DSH, and the messages that go through it.

use std::hash::Hash;

use dsh_home::link::Work;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct LinkStatus {
    pub installed: bool,
    /// Another release of Drydock installed it, or one that has moved since. Installing it again upgrades it.
    pub outdated: bool,
    /// A running DSH answers through it.
    pub connected: bool,
    /// Why changes are queued even so.
    pub limit: Option<LinkLimit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum LinkLimit {
    SharedHome,
    MissingCalls { calls: Vec<String> },
}

/// What a session that DSH has loaded is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    Idle,
    Running,
    PromptWaiting,
    SubagentRunning,
    JobRunning,
}

impl From<Work> for Activity {
    fn from(work: Work) -> Self {
        match work {
            Work::Turn => Self::Running,
            Work::Prompt => Self::PromptWaiting,
            Work::Subagent => Self::SubagentRunning,
            Work::Job => Self::JobRunning,
        }
    }
}

/// Who sends a message, and so may wait for its reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sender {
    User,
    Session(String),
    /// An MCP client that is no session of DSH.
    Program,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SentMessage {
    pub session_id: String,
    pub request_id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub status: ReplyStatus,
    /// The last thing that the assistant said in that turn. Empty while it is running.
    pub text: String,
    pub truncated: bool,
    /// DSH's word for how the turn ended, such as `completed`, `aborted` or `error`.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplyStatus {
    Running,
    Done,
}

/// A change that the link has Drydock make: for DSH's menu, or after an agent's turn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LinkChange {
    Trash { id: String },
    Archive { id: String },
    Undo { operation: u64 },
}

/// How a [`LinkChange`] went, for DSH's page to show.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LinkChangeReport {
    pub done: bool,
    pub text: String,
    /// What to undo, if anything was changed or queued.
    pub operation: Option<u64>,
}
