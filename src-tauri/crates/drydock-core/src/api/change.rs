//! Changes to a home: what is asked, what would happen, and what happened.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    Arriving, Error, Failure, Importation, Loss, RepairSummary, Restoration, SessionKind,
    SingleFile, Trace,
};

/// A change that the user asks for. An id may be a unique prefix, and may leave out `session-`.
///
/// Agents get a tool for each variant, with its doc comment, but not what `schemars` skips.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Request {
    /// Adds DSH's sessions, or other tools' chats with their secrets masked, under new ids.
    Import(Importation),
    #[schemars(skip)]
    RestoreBackup(Restoration),
    /// Moves sessions and their subagents to the trash.
    Delete {
        ids: Vec<String>,
        /// Those of their related files that go with them.
        #[serde(default)]
        #[ts(as = "Option<Vec<PathBuf>>", optional)]
        #[schemars(skip)]
        files: Vec<PathBuf>,
    },
    #[schemars(skip)]
    DeletePermanently { ids: Vec<String> },
    /// Brings back entries of the trash, each named by its id or by that of its session.
    Restore {
        entries: Vec<String>,
        /// Only these of its sessions, by id, and of its files, by path.
        #[ts(optional)]
        only: Option<Vec<String>>,
    },
    #[schemars(skip)]
    Purge { entries: Vec<String> },
    #[schemars(skip)]
    PurgeUndoCopies { older_than_days: u32 },
    /// Takes the whole ids of sessions that are no longer in the home.
    #[schemars(skip)]
    EraseFromBackups { ids: Vec<String> },
    /// Moves sessions and their subagents to the workspace of a folder.
    Move { ids: Vec<String>, to: PathBuf },
    /// Mends damaged sessions. With an empty list, all that need it, and the home itself.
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
        folders: Option<FolderRemedy>,
    },
    /// The last resort for a session that DSH refuses even after repair: copies its words to a
    /// plain new session, and moves it to the trash.
    Salvage { id: String },
    /// Mends only the findings that have no session id.
    #[schemars(skip)]
    RepairHome,
    /// Writes v4 beside old logs, which stay as they are. With an empty list, all of them.
    Upgrade { ids: Vec<String> },
    /// Makes sessions smaller. With neither option, the mode is `compressed`.
    Compact { ids: Vec<String>, keep_last_turns: Option<u32>, mode: Option<Mode> },
    /// Gives a session a title.
    Rename { id: String, title: String },
    /// Archives sessions, which also unpins them.
    Archive { ids: Vec<String> },
    /// Takes sessions out of the archive.
    Unarchive { ids: Vec<String> },
    /// Pins sessions to the top of the sidebar.
    Pin { ids: Vec<String> },
    /// Unpins sessions.
    Unpin { ids: Vec<String> },
    /// Archives the sessions of a workspace, and takes it out of DSH's sidebar. No file moves.
    PutAwayWorkspace { path: PathBuf },
    /// Brings back a workspace that was put away, as it was.
    RestoreWorkspace { path: PathBuf },
    /// Drops a workspace from those that are put away. Its sessions stay archived.
    ForgetWorkspace { path: PathBuf },
    /// Gives a workspace a title.
    RenameWorkspace { path: PathBuf, title: String },
    /// Moves all sessions of a workspace to the folder that its project is in now.
    RelocateWorkspace { from: PathBuf, to: PathBuf },
    /// Puts each ungrouped session in the workspace of its folder.
    Regroup,
    /// Moves attachments that nothing refers to, and old temporary files, to the trash.
    Clean,
    /// Puts missing and corrupt attachments back from the backups.
    RecoverAttachments,
    #[schemars(skip)]
    KeepNotes { ids: Vec<String> },
    /// Also keeps it.
    #[schemars(skip)]
    EditNote { id: String, text: String },
    #[schemars(skip)]
    DropNotes { ids: Vec<String> },
    /// Reverses an operation, or cancels a queued one. The default is the latest that can be.
    Undo { operation: Option<u64> },
}

impl Request {
    pub fn action(&self) -> Action {
        match self {
            Self::Import(_) => Action::Import,
            Self::RestoreBackup(_) => Action::RestoreBackup,
            Self::Delete { .. } => Action::Delete,
            Self::DeletePermanently { .. } => Action::DeletePermanently,
            Self::Restore { .. } => Action::Restore,
            Self::Purge { .. } => Action::Purge,
            Self::PurgeUndoCopies { .. } => Action::PurgeUndoCopies,
            Self::EraseFromBackups { .. } => Action::EraseFromBackups,
            Self::Move { .. } | Self::RelocateWorkspace { .. } => Action::Move,
            Self::Repair { .. } | Self::Salvage { .. } | Self::RepairHome => Action::Repair,
            Self::Upgrade { .. } => Action::Upgrade,
            Self::Compact { .. } => Action::Compact,
            Self::Rename { .. } => Action::Rename,
            Self::Archive { .. } => Action::Archive,
            Self::Unarchive { .. } => Action::Unarchive,
            Self::Pin { .. } => Action::Pin,
            Self::Unpin { .. } => Action::Unpin,
            Self::PutAwayWorkspace { .. } => Action::PutAwayWorkspace,
            Self::RestoreWorkspace { .. } => Action::RestoreWorkspace,
            Self::ForgetWorkspace { .. } => Action::ForgetWorkspace,
            Self::RenameWorkspace { .. } => Action::RenameWorkspace,
            Self::Regroup => Action::Regroup,
            Self::Clean => Action::Clean,
            Self::RecoverAttachments => Action::RecoverAttachments,
            Self::KeepNotes { .. } => Action::KeepNotes,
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
            | Self::Repair { folders: Some(FolderRemedy::MoveTo { path: to }), .. } => vec![to],
            // No wildcard: a new request must say here whether it names a folder.
            Self::Repair { .. }
            | Self::Delete { .. }
            | Self::DeletePermanently { .. }
            | Self::Restore { .. }
            | Self::Purge { .. }
            | Self::Salvage { .. }
            | Self::RepairHome
            | Self::Upgrade { .. }
            | Self::Compact { .. }
            | Self::Rename { .. }
            | Self::Archive { .. }
            | Self::Unarchive { .. }
            | Self::Pin { .. }
            | Self::Unpin { .. }
            | Self::PurgeUndoCopies { .. }
            | Self::EraseFromBackups { .. }
            | Self::PutAwayWorkspace { .. }
            | Self::RestoreWorkspace { .. }
            | Self::ForgetWorkspace { .. }
            | Self::RenameWorkspace { .. }
            | Self::Regroup
            | Self::Clean
            | Self::RecoverAttachments
            | Self::KeepNotes { .. }
            | Self::EditNote { .. }
            | Self::DropNotes { .. }
            | Self::Undo { .. } => Vec::new(),
        }
    }

    /// Makes it concern exactly these sessions, so that it means the same when it is replayed.
    pub(crate) fn name_sessions(&mut self, sessions: Vec<String>) {
        match self {
            Self::Delete { ids, .. } | Self::Move { ids, .. } | Self::Compact { ids, .. } => {
                *ids = sessions
            }
            Self::Repair { ids, .. } if !ids.is_empty() && sessions.is_empty() => {
                *self = Self::RepairHome
            }
            Self::Repair { ids, .. } | Self::Upgrade { ids } if !ids.is_empty() => *ids = sessions,
            Self::Rename { id, .. } | Self::Salvage { id } => {
                *id = sessions.into_iter().next().unwrap_or_default()
            }
            // The others either are never queued whole, or name no session.
            _ => {}
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FolderRemedy {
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
    Delete,
    DeletePermanently,
    Restore,
    Purge,
    PurgeUndoCopies,
    EraseFromBackups,
    Move,
    Repair,
    Upgrade,
    Compact,
    Rename,
    Archive,
    Unarchive,
    Pin,
    Unpin,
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
            Self::DeletePermanently | Self::Purge | Self::PurgeUndoCopies | Self::EraseFromBackups
        )
    }

    /// An attachment is never taken back, since any session may refer to it.
    pub fn is_reversible(self) -> bool {
        !self.erases() && !matches!(self, Self::Undo | Self::RecoverAttachments)
    }
}

/// What a plan would do. Making one changes nothing.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Preview {
    /// Names the plan, to apply it.
    pub plan: String,
    pub action: Action,
    pub reversible: bool,
    /// False if applying it would change nothing.
    pub has_work: bool,
    #[serde(flatten)]
    pub effect: Effect,
}

/// What applying a plan did.
#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct Outcome {
    /// None if there was nothing to do.
    pub operation: Option<Operation>,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub sessions: Vec<Affected>,
    /// What is left out of the batch, and why. The rest goes ahead.
    pub skipped: Vec<Skipped>,
    pub notes: Vec<Note>,
    /// Project files, presets and skills.
    pub files: Vec<Arriving>,
    /// What goes to the trash, comes from it or is purged, beside the sessions.
    pub single_files: Vec<SingleFile>,
    /// What still holds the text of the sessions that it erases.
    pub traces: Vec<Trace>,
    pub waits: Waits,
}

/// How much of a change is queued until DSH quits, or the link answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Waits {
    #[default]
    Nothing,
    /// Files change at once. Workspaces, pins and the archive follow.
    Registry,
    Everything,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Affected {
    pub id: String,
    pub title: Option<String>,
    pub kind: SessionKind,
    pub parent: Option<String>,
    pub created_at: Option<u64>,
    /// Its folder after the change.
    pub cwd: Option<String>,
    pub turns: u32,
    pub bytes: u64,
    /// For compacting, the size that it will have.
    pub bytes_after: Option<u64>,
    /// For an import, its id in the archive. For a session that a repair adds, where it came from.
    pub source_id: Option<String>,
    pub repair: Option<RepairSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Skipped {
    /// A session id, a trash entry or a file.
    pub subject: String,
    pub title: Option<String>,
    /// The code of `failure`.
    pub reason: String,
    /// False if skipping was the right result, as for a duplicate.
    pub failed: bool,
    pub failure: Failure,
}

impl Skipped {
    pub(crate) fn new(subject: &str, title: Option<String>, error: Error) -> Self {
        Self {
            subject: subject.to_owned(),
            title,
            reason: error.code(),
            failed: !matches!(
                error,
                Error::Duplicate { .. }
                    | Error::ChatGrown { .. }
                    | Error::ChatDiverged { .. }
                    | Error::Unchanged { .. }
                    | Error::AlreadyHere { .. }
            ),
            failure: error.into(),
        }
    }
}

/// Something to know about a change that goes ahead.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Note {
    #[error("A new workspace is made for {path}.")]
    NewWorkspace { path: String },
    #[error("This home holds only older logs. What Drydock writes needs DSH {release} or later.")]
    NeedsNewerDsh { release: String },
    #[error("{session} has a scheduled task, which cannot run without it.")]
    ScheduledTask { session: String },
    #[error("{session} used the agent preset {preset}, which is not here. It gets the default.")]
    PresetReplaced { session: String, preset: String },
    #[error("{count} attachments of {session} are missing.")]
    AttachmentsMissing { session: String, count: u32 },
    #[error("{session} is damaged. The archive holds a repaired log and the original file.")]
    ExportedRepaired { session: String },
    #[error("This is more than dsh-session-kit imports at once. Drydock imports it all.")]
    BeyondKit,
    #[error("Not carried over: {count} {loss}.")]
    NotCarried { loss: Loss, count: u32 },
    #[error("{count} secrets or personal details are masked.")]
    Masked { count: u64 },
    #[error(
        "{count} chats are too long for a model. Their oldest turns can be read, and are not sent."
    )]
    Shadowed { count: u32 },
    #[error("The new turns are added to {session}.")]
    Appended { session: String },
    #[error("{count} project files are in the archive, and were not asked for.")]
    FilesNotAsked { count: u64 },
    #[error(
        "This Drydock did not write the backup. Its sessions lose their permissions and queued prompts, and its presets, skills and notes stay out. If it is yours, restore it with --mine instead, after undoing this if it is done."
    )]
    NotOwnBackup,
    #[error("{path} is here already and differs from the backup's, so it stays as it is.")]
    SetupDiffers { path: String },
    #[error("{session} needs the agent preset {preset}. Install it, or repair the session.")]
    PresetNeeded { session: String, preset: String },
    #[error("The backup's copy takes the place of {session}, which is kept for undo.")]
    Replaced { session: String },
    #[error("{session} has messages that the backup lacks, so the backup's comes back as a copy.")]
    CannotReplace { session: String },
    #[error(
        "The older backup {path} has sessions that the newest lacks, whole or in part ({count}). Restore it too if you want them."
    )]
    OlderBackupHasMore { path: String, count: u32 },
    #[error("The project's files come from {path}, the last backup that has any.")]
    FilesFromOlderBackup { path: String },
    #[error("{count} attachments are put back.")]
    AttachmentsRestored { count: u32 },
    #[error("{count} lost attachments are in no backup.")]
    InNoBackup { count: u32 },
    #[error("DSH is running, and may reuse any attachment. Quit it to clean those too.")]
    AttachmentsNeedDshStopped,
    #[error(
        "Part of {session} cannot be read, and may refer to any attachment. Repair it to clean those too."
    )]
    AttachmentsNeedRepair { session: String },
    #[error("The notes that you kept of it are erased too.")]
    NotesErased,
    #[error("Some of the attachments are referred to again, so they go back to the store.")]
    AttachmentsSpared,
    #[error(
        "Attachments that nothing else refers to are erased once DSH has quit and every log can be read."
    )]
    AttachmentsWait,
    #[error(
        "The undo copies of {count} changes are erased. Those changes can no longer be undone."
    )]
    UndoCopiesErased { count: u32, bytes: u64 },
    #[error("The workspace of {path} stays, since some of its sessions do.")]
    WorkspaceStays { path: String },
    #[error("The trash stays in the home for now. {detail}")]
    TrashStaysInHome { detail: String },
    #[error("The sessions go to the trash, where they can be restored.")]
    GoesToTrash,
    #[error(
        "{session} is not rebuilt in place. Its file goes to the trash; what can be read of it becomes a new session."
    )]
    OriginalInTrash { session: String },
    #[error(
        "An older DSH has added turns to the old file of {session}. Repair keeps them as a new session."
    )]
    OlderDshWrote { session: String },
    #[error(
        "DSH's list of workspaces is rebuilt with {workspaces} workspaces, {pinned} pinned and {archived} archived sessions."
    )]
    RegistryRebuilt { workspaces: u32, pinned: u32, archived: u32 },
    #[error(
        "{count} entries for sessions that are gone are cleared from DSH's list of workspaces."
    )]
    StaleEntriesCleared { count: u32 },
    #[error("{path} is moved into the home's `drydock` folder.")]
    SetAside { path: String },
    #[error("The folder {path} is made, empty.")]
    FolderCreated { path: String },
    #[error("This brings back a fault that stops DSH from listing any session.")]
    StopsDshAgain,
    #[error("DSH's sidebar may lag until DSH is restarted: {detail}")]
    SidebarStale { detail: String },
    #[error("{path} could not be brought up to date: {detail}")]
    NotCleared { path: String, detail: String },
}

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
    pub(crate) fn new(id: String, title: Option<String>) -> Self {
        Self { id, title, origin: None }
    }

    pub(crate) fn erase(&mut self) {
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
        crate::search::address_in_trash(&self.id, self.session_ids.first().map_or("", |id| id))
    }
}

/// What recovering and replaying the queue did.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Synced {
    /// How many interrupted operations were rolled back.
    pub rolled_back: u32,
    pub applied: Vec<Operation>,
    pub pending: Vec<Operation>,
}
