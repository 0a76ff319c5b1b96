//! Whole workspaces, disk space, and the files and traces that belong to a session.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::Subject;

/// A workspace that is out of DSH's sidebar, with its sessions archived.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ArchivedWorkspace {
    pub path: String,
    pub title: String,
    pub put_away_at: i64,
    pub sessions: u32,
    /// Its folder is not on this machine.
    pub missing: bool,
    /// dsh-session-kit put it away.
    pub from_kit: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Storage {
    pub total: Space,
    /// Largest first.
    pub workspaces: Vec<WorkspaceSpace>,
    /// Those on which anything happened, oldest first.
    pub days: Vec<Day>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Space {
    /// With all else that is in the sessions' folders.
    pub logs: u64,
    pub old_generations: u64,
    /// Counted only for the whole home.
    pub sqlite_store: u64,
    pub attachments: u64,
    pub trash: u64,
    /// What erasing them would free: a file that they share with a session counts for that.
    pub undo_copies: u64,
}

impl Space {
    pub fn total(&self) -> u64 {
        let sessions = self.logs + self.old_generations + self.sqlite_store;
        sessions + self.attachments + self.trash + self.undo_copies
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct WorkspaceSpace {
    /// None for the ungrouped sessions.
    pub path: Option<String>,
    pub title: Option<String>,
    pub sessions: u32,
    #[serde(flatten)]
    pub space: Space,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Day {
    /// As `2026-12-31`, in this machine's time zone.
    pub date: String,
    /// Without those of subagents.
    pub turns: u32,
    /// Sent and received.
    pub tokens: u64,
}

/// An attachment, a project's file or a temporary one, on its way to or from the trash.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SingleFile {
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct RelatedFile {
    pub path: PathBuf,
    pub bytes: u64,
    /// The most that was done to it.
    pub touch: FileUse,
    pub evidence: Vec<Evidence>,
    /// Why it cannot go to the trash with its session.
    pub hindrance: Option<BlockedReason>,
    /// The other sessions of its project that touched it.
    pub others: Vec<Subject>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FileUse {
    Read,
    /// The agent handed it to the user as a result.
    Presented,
    Changed,
    Created,
}

/// A call that succeeded.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub session_id: String,
    pub turn: u32,
    pub tool: String,
    pub touch: FileUse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum BlockedReason {
    /// Not in the session's workspace, or among DSH's own files.
    Outside,
    Gone,
    /// Such as a link.
    NotAFile,
}

/// Something that still holds the text of an erased session.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum RemainingCopy {
    Session {
        relation: Relation,
        id: String,
        title: Option<String>,
        trash_entry: Option<String>,
    },
    Backup {
        path: PathBuf,
        created_at: i64,
    },
    /// Some of its snapshots.
    Vault {
        place: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    Fork,
    /// DSH put a snapshot of the erased session in it.
    Mention,
    Copy,
    /// It has the id of the erased one: that was an earlier state of it, or it of that.
    Same,
}
