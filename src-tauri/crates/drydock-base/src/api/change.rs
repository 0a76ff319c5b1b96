//! What a change would do, or did.

use dsh_log::Header;
use serde::Serialize;
use ts_rs::TS;

use super::{
    Action, Error, Failure, IncomingFiles, Loss, Omitted, Operation, RemainingCopy, RepairSummary,
    SessionKind, SingleFile,
};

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
    /// What goes to the trash, comes from it or is purged, beside the sessions.
    pub single_files: Vec<SingleFile>,
    /// What still holds the text of the sessions that it erases.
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
            ),
            failure: error.into(),
        }
    }
}

/// Something to know about a change that goes ahead.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Notice {
    #[error("A new workspace is made for {path}.")]
    NewWorkspace { path: String },
    #[error("This home holds only older logs. What Drydock writes needs DSH {release} or later.")]
    NeedsNewerDsh { release: String },
    #[error("{session} has a scheduled task, which cannot run without it.")]
    ScheduledTask { session: String },
    #[error("Scheduled tasks that now start their sessions in the new folder: {count}.")]
    ScheduleFollows { count: u32 },
    #[error(
        "{session} made the worktree {path}. DSH may remove it, with its ignored files, when the session is archived. Undo does not bring it back."
    )]
    WorktreeAtRisk { session: String, path: String },
    #[error("{session} has records of a newer DSH, and opens only in such a DSH.")]
    HasNewerRecords { session: String },
    #[error("{session} used the agent preset {preset}, which is not here. It gets the default.")]
    PresetReplaced { session: String, preset: String },
    #[error("Attachments of {session} that are missing: {count}.")]
    AttachmentsMissing { session: String, count: u32 },
    #[error("{session} is damaged. The archive holds a repaired log and the original file.")]
    ExportedRepaired { session: String },
    #[error("This is more than dsh-session-kit imports at once. Drydock imports it all.")]
    BeyondKit,
    /// `records` is `carried` and all of `left_out` together.
    #[error("Records in the source: {records}. Carried over: {carried}.{}", Omitted::in_words(.left_out))]
    Accounted { records: u32, carried: u32, left_out: Vec<Omitted> },
    #[error(
        "Branches that were edited, retried or undone: {count}. They can be read, folded, and are not sent."
    )]
    Abandoned { count: u32 },
    #[error("Not carried over: {count} {loss}.")]
    NotCarried { loss: Loss, count: u32 },
    #[error("Secrets or personal details that are masked: {count}.")]
    Masked { count: u64 },
    #[error(
        "Chats that are too long for a model: {count}. Their oldest turns can be read, and are not sent."
    )]
    Shadowed { count: u32 },
    #[error("The new turns are added to {session}.")]
    Appended { session: String },
    #[error("Project files that are in the archive, and were not asked for: {count}.")]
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
        "The older backup {path} has sessions of the SQLite store that the newest lacks, whole or in part ({count})."
    )]
    OlderBackupHasMore { path: String, count: u32 },
    #[error(
        "Sessions that come from the older backup {path}, since no newer one has them whole: {count}."
    )]
    FromOlderBackup { path: String, count: u32 },
    #[error("The backups of this computer's other home, {path}, are left out.")]
    OtherHomeLeftOut { path: String },
    #[error("The workspace of {path} is left out, since it has been moved or removed.")]
    WorkspaceLeftOut { path: String },
    #[error("What was in {path} goes to {to}, as it did before.")]
    MappedAsBefore { path: String, to: String },
    #[error("This version takes the place of {session}, whose present state becomes a version.")]
    VersionInPlace { session: String },
    #[error("{session} stays as it is, and this version becomes a new session.")]
    VersionAsCopy { session: String },
    #[error("The project's files come from {path}, the last backup that has any.")]
    FilesFromOlderBackup { path: String },
    #[error("{session} was already damaged when it was backed up, and needs repair.")]
    RestoredDamaged { session: String },
    #[error("Attachments that are put back: {count}.")]
    AttachmentsRestored { count: u32 },
    #[error("Lost attachments that are in no backup: {count}.")]
    InNoBackup { count: u32 },
    #[error(
        "The backups at {path} are out of reach, and may have a missing or damaged image. Repair again once they are back, and it is sent again."
    )]
    BackupsOutOfReach { path: String },
    #[error("DSH is running, and may reuse any attachment. Quit it to clean those too.")]
    AttachmentsNeedDshStopped,
    #[error(
        "Part of {session} cannot be read, and may refer to any attachment. Repair it to clean those too."
    )]
    AttachmentsNeedRepair { session: String },
    #[error("DSH's SQLite store may refer to any attachment, so none is cleaned.")]
    AttachmentsKeptForStore,
    #[error(
        "{session} has moved to DSH's SQLite store. This is its log from before, without any later turns."
    )]
    LogIsStale { session: String },
    #[error(
        "DSH's SQLite store comes back, with {count} sessions. DSH reads it only while its settings choose that store."
    )]
    StoreRestored { count: u32 },
    #[error("The text of {session} stays in DSH's SQLite store, at {path}.")]
    TextStaysInStore { session: String, path: String },
    #[error(
        "Attachments stay, and so does any quotation in {path}: Drydock does not read or change DSH's SQLite store."
    )]
    StoreNotErased { path: String },
    #[error("The notes that you kept of it are erased too.")]
    NotesErased,
    #[error("Some of the attachments are referred to again, so they go back to the store.")]
    AttachmentsSpared,
    #[error(
        "Attachments that nothing else refers to are erased once DSH has quit and every log can be read."
    )]
    AttachmentsWait,
    #[error(
        "Changes that can no longer be undone: {count}. Turns that exist nowhere else, in whole or in part: {turns}."
    )]
    UndoCopiesErased { count: u32, bytes: u64, turns: u32 },
    #[error("{path} may still hold the erased text: Drydock cannot reach, read or change it.")]
    TextMayStay { path: String },
    #[error("Files that stay in {path}, since their archive no longer has them: {count}.")]
    FilesStay { path: String, count: u32 },
    #[error(
        "Sessions that are gone from the home, and may refer to any attachment: {count}. Restore or forget them to clean those too."
    )]
    AttachmentsKeptForGone { count: u32 },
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
    #[error("Entries for absent sessions that are cleared from DSH's list of workspaces: {count}.")]
    StaleEntriesCleared { count: u32 },
    #[error(
        "Titles that DSH's sidebar gets back: {count}. Without the link, a running DSH shows them once it is restarted."
    )]
    TitlesRestored { count: u32 },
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
        }
    }
}
