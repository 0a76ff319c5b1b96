//! The list of sessions: what to list, and what can be done to a selection.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Inclusion, Language, Session};

/// Which sessions to list, and in what order. A session must meet every condition. The default is
/// all but the subagents, last updated first.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields = nullable)]
pub struct ListQuery {
    /// Subagents are listed too.
    #[ts(as = "Option<_>", optional)]
    pub subagents: bool,
    pub ids: Option<Vec<String>>,
    /// The ids to leave out.
    #[ts(as = "Option<_>", optional)]
    pub except: Vec<String>,
    #[ts(as = "Option<_>", optional)]
    pub pinned: bool,
    pub archived: Option<Inclusion>,
    /// The `path` of a workspace.
    pub workspace: Option<String>,
    #[ts(as = "Option<_>", optional)]
    pub ungrouped: bool,
    #[ts(as = "Option<_>", optional)]
    pub has_turns: bool,
    pub tag: Option<String>,
    /// Last updated at this time or later.
    pub since: Option<i64>,
    /// Last updated before this time.
    pub before: Option<i64>,
    pub state: Option<SessionState>,
    /// The path of a file that its tools, or those of its subagents, have changed; or the end of one.
    pub changed: Option<String>,
    /// Words that must each be in the title, id, folder or workspace, ignoring case and width.
    #[ts(as = "Option<_>", optional)]
    pub filter: String,
    /// With this, a row's bytes include those of its subagents, since they go where it goes.
    pub storage: Option<StorageFilter>,
    #[ts(as = "Option<_>", optional)]
    pub sort: Sort,
    #[ts(as = "Option<_>", optional)]
    pub reversed: bool,
    /// Forks and subagents stand under their parents, if those are listed, and each such family
    /// where its first member would.
    #[ts(as = "Option<_>", optional)]
    pub nested: bool,
    /// Text is sorted as in this language, with numbers by value. With none, by its characters.
    pub language: Option<Language>,
}

impl ListQuery {
    pub fn everything() -> Self {
        Self { subagents: true, ..Self::default() }
    }

    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { ids: Some(ids), ..Self::everything() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SessionState {
    /// DSH has it open.
    Open,
    /// It has a finding that is not harmless.
    Troubled,
    /// It is in an old format.
    Old,
}

/// The sessions that may be worth removing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StorageFilter {
    /// At least this many days since the last message.
    pub older_than_days: Option<u32>,
    /// At least this many bytes.
    pub larger_than: Option<u64>,
    /// It has no turn, and its log can be read.
    pub empty: bool,
}

/// Times and sizes descend, and text ascends. Of two equals, the last updated comes first.
#[derive(Debug, Clone, Copy, Default, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Sort {
    #[default]
    Updated,
    Created,
    Title,
    Folder,
    Size,
}

/// A part of a list.
#[derive(Debug, Clone, Copy, Deserialize, TS)]
pub struct ListRange {
    pub offset: u32,
    pub limit: u32,
}

impl ListRange {
    pub const ALL: Self = Self::first(u32::MAX);

    pub const fn first(limit: u32) -> Self {
        Self { offset: 0, limit }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ListPage {
    pub sessions: Vec<Session>,
    /// One for each of them.
    pub nesting: Vec<RowNesting>,
    /// The place of the first of them in the whole list.
    pub offset: u32,
    pub total: u32,
}

/// Where a row stands in its family. See [`ListQuery::nested`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RowNesting {
    /// How many rows it stands under.
    pub depth: u32,
    /// When the member that gives the family its place was last updated.
    pub family_time: i64,
}

/// How many sessions each entry of the sidebar has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct SessionCounts {
    pub all: u32,
    pub pinned: u32,
    pub archived: u32,
    pub ungrouped: u32,
    /// By `path`. One without sessions is left out.
    pub workspaces: BTreeMap<String, u32>,
    pub tags: BTreeMap<String, u32>,
    /// Those in an old format.
    pub old: u32,
}

/// Some sessions taken together, and what can be done to them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct SelectionSummary {
    pub count: u32,
    pub bytes: u64,
    /// How many are in an old format.
    pub old: u32,
    /// That of the only session, if there is just one.
    pub title: Option<String>,
    /// The changes that apply to them.
    pub offered: Vec<SessionChange>,
    /// The changes that none of them could take. Any other runs, and reports those that it left out.
    pub blocked: BTreeMap<SessionChange, ChangeBlockedReason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SessionChange {
    Repair,
    Salvage,
    Upgrade,
    Compact,
    Move,
    Rename,
    Pin,
    Unpin,
    Archive,
    Unarchive,
    Tag,
    /// To the trash or for good.
    Delete,
}

/// Why a session cannot take a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeBlockedReason {
    ReadOnly,
    InStore,
    Held,
    Busy,
    Subagent,
    Archived,
    Damaged,
    Newer,
}
