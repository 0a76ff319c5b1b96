//! The changes that can be asked of a home.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ImportRequest, MessageChoice, NewNote, RestoreRequest, SecretText};

/// A change that the user asks for. Ids are whole, unless the caller takes prefixes.
///
/// Where a variant is one of the agents' tools, its doc comment is what the model reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Request {
    /// Adds DSH's sessions, or other tools' chats with their secrets masked, under new ids.
    Import(ImportRequest),
    #[schemars(skip)]
    RestoreBackup(RestoreRequest),
    /// In place if that loses nothing, and otherwise as a new session.
    RestoreVersion {
        id: String,
        version: String,
    },
    /// Names what other computers did. Only a sync plans it, and it is never queued.
    #[schemars(skip)]
    Sync,
    /// Accepts that sessions have gone from the home by other means. With an empty list, all of them.
    ForgetSessions {
        ids: Vec<String>,
    },
    /// Moves sessions and their subagents to the trash.
    Delete {
        ids: Vec<String>,
        /// Those of their related files that go with them.
        #[serde(default)]
        #[ts(as = "Option<Vec<PathBuf>>", optional)]
        #[schemars(skip)]
        files: Vec<PathBuf>,
    },
    DeletePermanently {
        ids: Vec<String>,
    },
    /// Brings back entries of the trash, each named by its id or by that of its session.
    Restore {
        entries: Vec<String>,
        /// Only these of its sessions, by id, and of its files, by path.
        #[ts(optional)]
        only: Option<Vec<String>>,
    },
    Purge {
        entries: Vec<String>,
    },
    /// Purges every entry that is at least so old, and names those that are out of reach.
    EmptyTrash {
        older_than_days: u32,
    },
    PurgeUndoCopies {
        older_than_days: u32,
    },
    /// Takes the whole ids of sessions that are no longer in the home.
    EraseFromBackups {
        ids: Vec<String>,
    },
    /// Replaces the secrets with these ids, and `text`, wherever they are. It is never queued.
    #[schemars(skip)]
    EraseSecrets {
        ids: Vec<String>,
        #[serde(default)]
        #[ts(as = "Option<String>", optional)]
        text: Option<SecretText>,
        backups: bool,
    },
    /// Moves sessions and their subagents to the workspace of a folder.
    Move {
        ids: Vec<String>,
        to: PathBuf,
    },
    /// Mends damaged sessions. With an empty list, all that need it, and the home itself. In a session
    /// that is named, and whose every turn fails, it hides the least that gets it going.
    Repair {
        ids: Vec<String>,
        /// Gives each of two writers a session, rather than keeping their turns in one.
        #[serde(default)]
        #[ts(as = "Option<bool>", optional)]
        split: bool,
        /// What to do about a project folder that is not there. Without it, nothing.
        #[serde(default)]
        #[ts(optional)]
        #[schemars(skip)]
        folders: Option<FolderFix>,
    },
    /// The last resort for a session that DSH refuses even after repair: copies its words to a
    /// plain new session, and moves it to the trash.
    Salvage {
        id: String,
    },
    /// Mends only the findings that have no session id.
    RepairHome,
    /// Writes v4 beside old logs, which stay as they are. With an empty list, all of them.
    Upgrade {
        ids: Vec<String>,
    },
    /// Makes sessions smaller. With neither option, the mode is `compressed`.
    Compact {
        ids: Vec<String>,
        keep_last_turns: Option<u32>,
        mode: Option<Mode>,
    },
    /// Hides messages, images or turns of a session from its model. They stay readable. A reply goes
    /// with its tool calls and their results. `read` and `context` give the ids of messages.
    Hide {
        #[serde(flatten)]
        choice: MessageChoice,
        /// Sends the start and the end of each instead.
        #[serde(default)]
        #[ts(as = "Option<bool>", optional)]
        shorten: bool,
    },
    /// Sends hidden messages, images or turns to the model again.
    Unhide(MessageChoice),
    /// Makes a new session of a session's turns, up to and including one.
    Branch {
        id: String,
        at_turn: u32,
        /// The session's title and a number by default.
        #[serde(default)]
        #[ts(optional)]
        title: Option<String>,
    },
    /// Ends a session with one of its turns. What followed is kept as a version.
    Rewind {
        id: String,
        to_turn: u32,
    },
    /// Gives a session a title.
    Rename {
        id: String,
        title: String,
    },
    /// Archives sessions, which also unpins them.
    Archive {
        ids: Vec<String>,
    },
    /// Takes sessions out of the archive.
    Unarchive {
        ids: Vec<String>,
    },
    /// Pins sessions to the top of the sidebar.
    Pin {
        ids: Vec<String>,
    },
    /// Unpins sessions.
    Unpin {
        ids: Vec<String>,
    },
    /// Archives the sessions of a workspace, and takes it out of DSH's sidebar. No file moves.
    PutAwayWorkspace {
        path: PathBuf,
    },
    /// Brings back a workspace that was put away, as it was.
    RestoreWorkspace {
        path: PathBuf,
    },
    /// Drops a workspace from those that are put away. Its sessions stay archived.
    ForgetWorkspace {
        path: PathBuf,
    },
    /// Gives a workspace a title.
    RenameWorkspace {
        path: PathBuf,
        title: String,
    },
    /// Moves all sessions of a workspace to the folder that its project is in now.
    RelocateWorkspace {
        from: PathBuf,
        to: PathBuf,
    },
    /// Gives sessions a tag. It is Drydock's own, and DSH does not show it.
    Tag {
        ids: Vec<String>,
        tag: String,
    },
    /// Takes a tag off sessions.
    Untag {
        ids: Vec<String>,
        tag: String,
    },
    /// Puts each ungrouped session in the workspace of its folder.
    Regroup,
    /// Moves attachments that nothing refers to, and old temporary files, to the trash.
    Clean,
    /// Puts missing and corrupt attachments back from the backups.
    RecoverAttachments,
    KeepNotes {
        ids: Vec<String>,
    },
    #[schemars(skip)]
    AddNote(NewNote),
    /// Also keeps it.
    EditNote {
        id: String,
        text: String,
    },
    DropNotes {
        ids: Vec<String>,
    },
    /// Reverses an operation, or cancels a queued one. The default is the latest that is still in effect.
    Undo {
        operation: Option<u64>,
    },
}

impl Request {
    pub fn action(&self) -> Action {
        match self {
            Self::Import(_) => Action::Import,
            Self::RestoreBackup(_) => Action::RestoreBackup,
            Self::RestoreVersion { .. } => Action::RestoreVersion,
            Self::Sync => Action::Sync,
            Self::ForgetSessions { .. } => Action::ForgetSessions,
            Self::Delete { .. } => Action::Delete,
            Self::DeletePermanently { .. } => Action::DeletePermanently,
            Self::Restore { .. } => Action::Restore,
            Self::Purge { .. } | Self::EmptyTrash { .. } => Action::Purge,
            Self::PurgeUndoCopies { .. } => Action::PurgeUndoCopies,
            Self::EraseFromBackups { .. } => Action::EraseFromBackups,
            Self::EraseSecrets { .. } => Action::EraseSecrets,
            Self::Move { .. } | Self::RelocateWorkspace { .. } => Action::Move,
            Self::Repair { .. } | Self::Salvage { .. } | Self::RepairHome => Action::Repair,
            Self::Upgrade { .. } => Action::Upgrade,
            Self::Compact { .. } => Action::Compact,
            Self::Hide { .. } => Action::Hide,
            Self::Unhide(_) => Action::Unhide,
            Self::Branch { .. } => Action::Branch,
            Self::Rewind { .. } => Action::Rewind,
            Self::Rename { .. } => Action::Rename,
            Self::Archive { .. } => Action::Archive,
            Self::Unarchive { .. } => Action::Unarchive,
            Self::Pin { .. } => Action::Pin,
            Self::Unpin { .. } => Action::Unpin,
            Self::PutAwayWorkspace { .. } => Action::PutAwayWorkspace,
            Self::RestoreWorkspace { .. } => Action::RestoreWorkspace,
            Self::ForgetWorkspace { .. } => Action::ForgetWorkspace,
            Self::RenameWorkspace { .. } => Action::RenameWorkspace,
            Self::Tag { .. } => Action::Tag,
            Self::Untag { .. } => Action::Untag,
            Self::Regroup => Action::Regroup,
            Self::Clean => Action::Clean,
            Self::RecoverAttachments => Action::RecoverAttachments,
            Self::KeepNotes { .. } | Self::AddNote(_) => Action::KeepNotes,
            Self::EditNote { .. } => Action::EditNote,
            Self::DropNotes { .. } => Action::DropNotes,
            Self::Undo { .. } => Action::Undo,
        }
    }

    /// The folders in which it would put sessions.
    pub fn destinations(&self) -> Vec<&PathBuf> {
        match self {
            Self::Import(it) => it.workspace.iter().chain(&it.fallback).collect(),
            Self::RestoreBackup(it) => it.mappings.iter().map(|mapping| &mapping.to).collect(),
            Self::Move { to, .. }
            | Self::RelocateWorkspace { to, .. }
            | Self::Repair { folders: Some(FolderFix::MoveTo { path: to }), .. } => vec![to],
            // No wildcard: a new request must say here whether it names a folder.
            Self::Repair { .. }
            | Self::RestoreVersion { .. }
            | Self::Sync
            | Self::ForgetSessions { .. }
            | Self::Delete { .. }
            | Self::DeletePermanently { .. }
            | Self::Restore { .. }
            | Self::Purge { .. }
            | Self::EmptyTrash { .. }
            | Self::Salvage { .. }
            | Self::RepairHome
            | Self::Upgrade { .. }
            | Self::Compact { .. }
            | Self::Hide { .. }
            | Self::Unhide(_)
            | Self::Branch { .. }
            | Self::Rewind { .. }
            | Self::Rename { .. }
            | Self::Archive { .. }
            | Self::Unarchive { .. }
            | Self::Pin { .. }
            | Self::Unpin { .. }
            | Self::PurgeUndoCopies { .. }
            | Self::EraseFromBackups { .. }
            | Self::EraseSecrets { .. }
            | Self::PutAwayWorkspace { .. }
            | Self::RestoreWorkspace { .. }
            | Self::ForgetWorkspace { .. }
            | Self::RenameWorkspace { .. }
            | Self::Tag { .. }
            | Self::Untag { .. }
            | Self::Regroup
            | Self::Clean
            | Self::RecoverAttachments
            | Self::KeepNotes { .. }
            | Self::AddNote(_)
            | Self::EditNote { .. }
            | Self::DropNotes { .. }
            | Self::Undo { .. } => Vec::new(),
        }
    }

    /// The sessions in the home without which it means nothing.
    pub fn named_sessions(&self) -> &[String] {
        match self {
            Self::Delete { ids, .. }
            | Self::Move { ids, .. }
            | Self::Compact { ids, .. }
            | Self::Repair { ids, .. }
            | Self::Upgrade { ids } => ids,
            Self::Rename { id, .. }
            | Self::Salvage { id }
            | Self::Hide { choice: MessageChoice { id, .. }, .. }
            | Self::Unhide(MessageChoice { id, .. })
            | Self::Rewind { id, .. } => std::slice::from_ref(id),
            _ => &[],
        }
    }

    /// Makes it concern exactly these sessions, so that it means the same when it is replayed.
    pub fn name_sessions(&mut self, sessions: Vec<String>) {
        match self {
            Self::Delete { ids, .. } | Self::Move { ids, .. } | Self::Compact { ids, .. } => {
                *ids = sessions
            }
            Self::Repair { ids, .. } if !ids.is_empty() && sessions.is_empty() => {
                *self = Self::RepairHome
            }
            Self::Repair { ids, .. } | Self::Upgrade { ids } if !ids.is_empty() => *ids = sessions,
            Self::Rename { id, .. }
            | Self::Salvage { id }
            | Self::Hide { choice: MessageChoice { id, .. }, .. }
            | Self::Unhide(MessageChoice { id, .. })
            | Self::Rewind { id, .. } => *id = sessions.into_iter().next().unwrap_or_default(),
            // The others either are never queued whole, or name no session.
            _ => {}
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FolderFix {
    /// Makes the folder again, empty. A path of another OS cannot be.
    Create,
    MoveTo {
        path: PathBuf,
    },
}

/// How a session is made smaller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Conversation only: no reasoning, tools or injected context.
    Compact,
    /// Every event, with long tool input, tool output and reasoning cut.
    Compressed,
}

/// A [`Request`] without its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Import,
    RestoreBackup,
    RestoreVersion,
    Sync,
    ForgetSessions,
    Delete,
    DeletePermanently,
    Restore,
    Purge,
    PurgeUndoCopies,
    EraseFromBackups,
    EraseSecrets,
    Move,
    Repair,
    Upgrade,
    Compact,
    Hide,
    Unhide,
    Branch,
    Rewind,
    Rename,
    Archive,
    Unarchive,
    Pin,
    Unpin,
    Tag,
    Untag,
    PutAwayWorkspace,
    RestoreWorkspace,
    ForgetWorkspace,
    RenameWorkspace,
    Regroup,
    Clean,
    RecoverAttachments,
    KeepNotes,
    EditNote,
    DropNotes,
    Undo,
}

impl Action {
    pub fn erases(self) -> bool {
        matches!(
            self,
            Self::DeletePermanently
                | Self::Purge
                | Self::PurgeUndoCopies
                | Self::EraseFromBackups
                | Self::EraseSecrets
        )
    }

    /// An attachment is never taken back, since any session may refer to it.
    pub fn is_reversible(self) -> bool {
        !self.erases() && !matches!(self, Self::Undo | Self::RecoverAttachments)
    }
}
