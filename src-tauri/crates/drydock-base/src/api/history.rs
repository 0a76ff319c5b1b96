//! What stays on record of changes: the history, the queue and the trash.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Action, Failure, SingleFile, Waits};

/// One line of the history.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Operation {
    pub id: u64,
    pub action: Action,
    /// For an undo, what kind of operation it reversed.
    pub undoes: Option<Action>,
    pub time: i64,
    /// The sessions concerned, without subagents that came along.
    pub sessions: Vec<Subject>,
    /// The folder of a move, the files of an import, or the title of a workspace.
    pub target: Option<String>,
    pub state: OperationState,
    /// How much of it waits for DSH.
    pub waits: Waits,
    /// It has been undone for some of its sessions, and can still be for the others.
    pub partly_undone: bool,
    /// Why a queued operation could not be applied. It stays queued until it is or is undone.
    pub conflict: Option<Failure>,
    /// Why it cannot be undone; none if it can.
    pub no_undo: Option<NoUndo>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Subject {
    pub id: String,
    /// None if it has no title, or has been erased.
    pub title: Option<String>,
    /// For another tool's chat: that tool, and the file or link. It is erased with the title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub origin: Option<String>,
}

impl Subject {
    pub fn new(id: String, title: Option<String>) -> Self {
        Self { id, title, origin: None }
    }

    pub fn erase(&mut self) {
        (self.title, self.origin) = (None, None);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum OperationState {
    Done,
    Pending,
    Undone,
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NoUndo {
    /// It erased something, or is itself an undo.
    Irreversible,
    AlreadyUndone,
    /// A session or an undo copy that it needs has been erased.
    Erased,
    /// What it put in the trash has been restored.
    Restored,
    /// What it put in the trash is on a drive that is not there.
    Unreachable,
}

/// A deleted session with its subagents and related files, or what one clean-up removed.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TrashEntry {
    pub id: String,
    pub deleted_at: i64,
    pub title: Option<String>,
    pub cwd: Option<String>,
    /// The session first, then its subagents.
    pub session_ids: Vec<String>,
    pub sessions: Vec<Subject>,
    pub files: Vec<SingleFile>,
    /// It lies in the trash of dsh-session-kit.
    pub from_kit: bool,
    pub turns: u32,
    pub bytes: u64,
}

impl TrashEntry {
    /// What reads its first session, in the place of an id.
    pub fn address(&self) -> String {
        address_in_trash(&self.id, self.session_ids.first().map_or("", |id| id))
    }
}

/// An entry of the trash on a drive that is not there. Purging it by its id gives it up.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct UnreachableEntry {
    pub id: String,
    pub folder: std::path::PathBuf,
}

/// What recovering and replaying the queue did.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ReplayResult {
    /// How many interrupted operations were rolled back.
    pub rolled_back: u32,
    pub applied: Vec<Operation>,
    pub pending: Vec<Operation>,
}

/// What the address of a session in the trash starts with.
pub const TRASH_PREFIX: &str = "trash:";

/// What reads a session in the trash, in the place of its id.
pub fn address_in_trash(entry: &str, id: &str) -> String {
    format!("{TRASH_PREFIX}{entry}:{id}")
}
