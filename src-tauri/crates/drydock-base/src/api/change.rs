//! What a change would do, or did.

use std::fmt;

use dsh_log::Header;
use serde::Serialize;
use ts_rs::TS;

use super::{
    Action, ContextChange, Error, Failure, IncomingFiles, Language, Loss, Omitted, Operation,
    RemainingCopy, RepairSummary, SessionKind, SingleFile,
};
use crate::messages::Messages;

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
    /// The running DSH may answer it by removing a worktree, which undo cannot bring back. So the
    /// user must confirm it, even if it is an action that otherwise runs at once.
    pub risks_worktree: bool,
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
    pub notes: Vec<Notice>,
    /// Project files, presets and skills.
    pub files: Vec<IncomingFiles>,
    /// What goes to the trash, comes from it or is purged, or loses a secret, beside the sessions.
    pub single_files: Vec<SingleFile>,
    /// What still holds the text of the sessions that it erases. For a secret, the backups that lose it.
    pub traces: Vec<RemainingCopy>,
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
    /// Set if it changes what the model is sent by the user's wish.
    pub context: Option<ContextChange>,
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
    pub fn new(subject: &str, title: Option<String>, error: Error) -> Self {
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
                    | Error::DeletedSince { .. }
                    | Error::NewerComputer { .. }
            ),
            failure: error.into(),
        }
    }
}

/// Something to know about a change that goes ahead. Its sentence is in `locales/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "code", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[rustfmt::skip] // One variant with a comment would spread every other over several lines.
pub enum Notice {
    NewWorkspace { path: String },
    NeedsNewerDsh { release: String },
    ScheduledTask { session: String },
    ArchivedAfterTurn { session: String },
    ScheduleFollows { count: u32 },
    WorktreeAtRisk { session: String, path: String },
    HasNewerRecords { session: String },
    PresetReplaced { session: String, preset: String },
    AttachmentsMissing { session: String, count: u32 },
    ExportedRepaired { session: String },
    BeyondKit,
    /// `records` is `carried` and all of `left_out` together.
    Accounted { records: u32, carried: u32, left_out: Vec<Omitted> },
    Abandoned { count: u32 },
    NotCarried { loss: Loss, count: u32 },
    Masked { count: u64 },
    Shadowed { count: u32 },
    Appended { session: String },
    FilesNotAsked { count: u64 },
    NotOwnBackup,
    SetupDiffers { path: String },
    PresetNeeded { session: String, preset: String },
    Replaced { session: String },
    CannotReplace { session: String },
    ErasedSecretReturns { session: String },
    OlderBackupHasMore { path: String, count: u32 },
    FromOlderBackup { path: String, count: u32 },
    OtherHomeLeftOut { path: String },
    WorkspaceLeftOut { path: String },
    MappedAsBefore { path: String, to: String },
    VersionInPlace { session: String },
    LaterChoicesKept,
    VersionAsCopy { session: String },
    FilesFromOlderBackup { path: String },
    RestoredDamaged { session: String },
    AttachmentsRestored { count: u32 },
    InNoBackup { count: u32 },
    BackupsOutOfReach { path: String },
    AttachmentsNeedDshStopped,
    AttachmentsNeedRepair { session: String },
    AttachmentsKeptForStore,
    LogIsStale { session: String },
    StoreRestored { count: u32 },
    TextStaysInStore { session: String, path: String },
    StoreNotErased { path: String },
    NotesErased,
    AttachmentsSpared,
    AttachmentsWait,
    UndoCopiesErased { count: u32, bytes: u64, turns: u32 },
    TextMayStay { path: String },
    RevokeSecret,
    SecretMayBeInBackups,
    VaultKeepsPacks { place: String, days: u32 },
    SecretInYourFile { path: String },
    FilesStay { path: String, count: u32 },
    AttachmentsKeptForGone { count: u32 },
    WorkspaceStays { path: String },
    TrashStaysInHome { detail: String },
    GoesToTrash,
    OriginalInTrash { session: String },
    OlderDshWrote { session: String },
    RegistryRebuilt { workspaces: u32, pinned: u32, archived: u32 },
    StaleEntriesCleared { count: u32 },
    TitlesRestored { count: u32 },
    SetAside { path: String },
    FolderCreated { path: String },
    StopsDshAgain,
    StillStuck { session: String },
    FolderStillGone { session: String, path: String },
    TurnsKeptAsVersion { count: u32 },
    FewerTurnsArrived { session: String },
    OtherComputersKeepIt,
    SidebarStale { detail: String },
    NotCleared { path: String, detail: String },
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Messages::of(Language::En).notice(self))
    }
}

impl Affected {
    /// A session that is yet to be written.
    pub fn of_header(header: &Header) -> Self {
        Self {
            id: header.id.clone(),
            title: None,
            kind: SessionKind::of(header),
            parent: header.parent.clone(),
            created_at: Some(header.created_at),
            cwd: header.cwd.clone(),
            turns: 0,
            bytes: 0,
            bytes_after: None,
            source_id: None,
            repair: None,
            context: None,
        }
    }
}
