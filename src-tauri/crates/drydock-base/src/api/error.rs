//! Errors: a stable code, a sentence that names the cause, and a hint of what to do next.

use std::io;
use std::path::Path;

use dsh_home::link::LinkError;
use dsh_home::registry::RegistryError;
use dsh_home::{FileError, PatchError};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Activity, ReadOnly};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The fields carry all that a translation needs. A `detail` is technical and stays in English.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Error {
    #[error("There is no DSH home at {path}.")]
    NoHome { path: String },
    #[error("No session matches {id}.")]
    NoSession { id: String },
    #[error("{id} matches {count} sessions or entries.")]
    AmbiguousId { id: String, count: u32 },
    #[error("Erasing takes a whole id, and {id} is only the start of one.")]
    WholeIdNeeded { id: String },
    #[error("{id} has no version {version}.")]
    NoVersion { id: String, version: String },
    #[error("The trash has no entry {id}.")]
    NoTrashEntry { id: String },
    #[error("The attachment {id} is not in this home.")]
    NoAttachment { id: String },
    #[error("There is no workspace for {path}.")]
    NoWorkspace { path: String },
    #[error("There is no note {id}.")]
    NoNote { id: String },
    #[error("A note needs some text.")]
    EmptyNote,
    #[error("{path} is not a file of the project that these sessions touched.")]
    NotRelated { path: String },
    #[error("{path} exists, so the file of that name stays in the trash.")]
    FileExists { path: String },
    #[error("The trash folder {path} is not there.")]
    TrashUnreachable { path: String },
    #[error("The setting {key} cannot be set so: {detail}")]
    BadSetting { key: String, detail: String },
    #[error("No session was selected.")]
    NothingSelected,
    #[error("The folder {path} does not exist.")]
    NoFolder { path: String },
    #[error("{path} is not empty.")]
    FolderNotEmpty { path: String },
    #[error("{path} is among DSH's or Drydock's own files.")]
    InsideHome { path: String },
    #[error("Drydock only reads the home {path}: {reason}.")]
    ReadOnlyHome { path: String, reason: ReadOnly },
    #[error("{id} is in DSH's SQLite store, which Drydock does not read or change.")]
    InSqliteStore { id: String },

    #[error("DSH has {id} open.")]
    SessionHeld { id: String },
    #[error("DSH is running and may be writing to {id}, whose old format has no lock.")]
    DshRunning { id: String },
    #[error("{id} {activity}.")]
    SessionBusy { id: String, activity: Activity },
    #[error("The running DSH is release {release}, which cannot open what Drydock writes.")]
    DshTooOld { release: String },
    #[error("{id} is damaged.")]
    SessionDamaged { id: String },
    #[error(
        "An older DSH has added turns to the old file of {id}, and this would leave them behind."
    )]
    OlderDshWrote { id: String },
    #[error("The folder of {id}, {path}, is not on this machine.")]
    FolderGone { id: String, path: String },
    #[error("{id} was written by a newer DSH, in format v{format}.")]
    NewerFormat { id: String, format: u32 },
    #[error("{id} holds records of a newer DSH, which this change could damage.")]
    FromNewerDsh { id: String },
    #[error("{id} is a subagent, and follows its parent.")]
    IsSubagent { id: String },
    #[error("{id} is archived, and DSH does not pin archived sessions.")]
    IsArchived { id: String },
    #[error("{id} is already as asked.")]
    Unchanged { id: String },
    #[error("A session with the id {id} is already in this home.")]
    SessionExists { id: String },
    #[error("{id} cannot be made into a log that DSH opens: {detail}")]
    Unrepairable { id: String, detail: String },
    #[error("A title needs at least one visible character.")]
    EmptyTitle,
    #[error("The title is too long: DSH keeps {limit} bytes, which is {} Chinese characters.", limit / 3)]
    TitleTooLong { limit: u32 },
    #[error("DSH's list of workspaces, {path}, is broken: {detail}")]
    BrokenRegistry { path: String, detail: String },

    #[error("This needs one running DSH that has Drydock's link.")]
    LinkNeeded,
    #[error("DSH did not do what was asked through the link: {detail}")]
    LinkFailed { detail: String },
    #[error("{path} is a sessions folder whose DSH home is unknown.")]
    HomeUnknown { path: String },
    #[error("Drydock cannot safely edit {path}: {detail}")]
    PatchNotEditable { path: String, detail: String },
    #[error("A message needs some text, and at most {limit} bytes of it.")]
    BadMessage { limit: u32 },
    #[error("{id} cannot send a message to itself.")]
    SendToSelf { id: String },
    #[error("{id} is archived, and DSH drops messages to archived sessions.")]
    SendToArchived { id: String },
    #[error("{request} is not a request that this sender made to {id}.")]
    NotTheSender { id: String, request: String },
    #[error("{id} has not taken the message, and is not working on it.")]
    NotDelivered { id: String },
    #[error("The `drydock` command, which is the MCP server, is not at {path}.")]
    NoCommand { path: String },
    #[error("The user has not allowed this use of {tool}.")]
    NotAllowed { tool: String },
    #[error("The tool was called wrongly: {detail}")]
    BadToolCall { detail: String },
    #[error("{path} is not a workspace, and a tool cannot make it one.")]
    NotAWorkspace { path: String },

    #[error("Operation {operation} was interrupted, and some sessions may be out of the home.")]
    Interrupted { operation: u64 },
    #[error("DSH does not follow the link {path}, so a session there would be lost to it.")]
    LinkedFolder { path: String },
    #[error("The files changed after the preview was made.")]
    StalePlan,
    #[error("There is nothing to undo.")]
    NothingToUndo,
    #[error(
        "Operation {operation} cannot be undone: it is not in the history, is undone already, or has to do with something that was erased."
    )]
    CannotUndo { operation: u64 },
    #[error("{id} has changed since, and undoing would lose that.")]
    ChangedSince {
        id: String,
        /// The version of the session that the undo would have put back.
        #[serde(default)]
        earlier: Option<String>,
    },
    #[error(
        "{id} has been continued since this change was queued, so the change would take more than its preview showed."
    )]
    ContinuedSince { id: String },
    #[error("Cancelled. Nothing was changed.")]
    Cancelled,

    #[error("{path} is not a ZIP file.")]
    NotZip { path: String },
    #[error("{path} is cut short or damaged: {detail}")]
    DamagedArchive { path: String, detail: String },
    #[error("{path} is not an archive of DSH sessions: {detail}")]
    NotSessionArchive { path: String, detail: String },
    #[error("{entry} in {path} does not match its checksum.")]
    ChecksumMismatch { path: String, entry: String },
    #[error("{entry} in {path} points outside the archive's folder.")]
    UnsafeEntry { path: String, entry: String },
    #[error("{entry} in {path} is a symbolic link.")]
    LinkEntry { path: String, entry: String },
    #[error("{entry} in {path} has the name of a Windows device.")]
    DeviceEntry { path: String, entry: String },
    #[error("{path} is too large: {detail}")]
    TooLarge { path: String, detail: String },
    #[error("{id} is a duplicate: this home has the same conversation, as {existing}.")]
    Duplicate { id: String, existing: String },
    /// `path` is empty if the conversation names no folder.
    #[error("{id} has no folder on this machine. {}", if path.is_empty() { "It names none.".to_owned() } else { format!("It was in {path}.") })]
    WorkspaceNeeded { id: String, path: String },

    #[error("{path} holds no conversation that Drydock can read.")]
    NoChat { path: String },
    #[error("{path} cannot be read as a chat: {detail}")]
    UnreadableChat { path: String, detail: String },
    #[error("{path} is not UTF-8 text. It may be in another encoding, such as GBK.")]
    NotUtf8 { path: String },
    #[error("{path} holds only the links to an export, and none of its chats.")]
    OnlyDownloadLinks { path: String },
    #[error("Drydock knows no source called {name}.")]
    UnknownSource { name: String },
    #[error("One title was given for several chats.")]
    TitleForMany,
    #[error("{id} has grown since it was imported as {existing}.")]
    ChatGrown { id: String, existing: String },
    #[error("{id} was imported as {existing}, and the two have since gone different ways.")]
    ChatDiverged { id: String, existing: String },
    #[error("{link} is not a link to a DeepSeek share.")]
    NotAShare { link: String },
    #[error("The share {link} is private or deleted: {detail}")]
    ShareUnavailable { link: String, detail: String },
    #[error("The share {link} has no messages.")]
    ShareBlank { link: String },
    #[error("DeepSeek is limiting requests.")]
    ShareRateLimited,
    #[error("The share {link} could not be fetched: {detail}")]
    ShareUnreachable { link: String, detail: String },

    #[error("This home already has all that the backup has of {id}.")]
    AlreadyHere { id: String },
    #[error("{path} is not a backup that Drydock made.")]
    NotBackup { path: String },
    #[error("There is no backup in {path}.")]
    NoBackup { path: String },
    #[error("The backup folder {path} is not there.")]
    BackupFolderMissing { path: String },
    #[error("The backup {path} is gone, altered or damaged.")]
    BackupLost { path: String },
    #[error("Sessions are gone from the home, and Drydock did not delete them: {count}.")]
    SessionsGone { count: u32 },
    #[error("{id} has been deleted since it was backed up.")]
    DeletedSince { id: String },
    #[error("The text of an erased session stays in {path}: {detail}")]
    NotErased { path: String, detail: String },
    #[error("The pattern {pattern} cannot be read: {detail}")]
    BadPattern { pattern: String, detail: String },
    #[error("No folder in the backup is {path}, or lies under it.")]
    UnusedMapping { path: String },
    #[error("The folder of {id}, {path}, cannot be made on this machine.")]
    MappingNeeded { id: String, path: String },
    #[error("Programs run what they find in {path}, so files from elsewhere are not put there.")]
    SensitiveFolder { path: String },
    #[error("DSH's SQLite store in {path} is damaged, and was copied as it is: {detail}")]
    StoreDamaged { path: String, detail: String },
    #[error("This home has a SQLite store of its own, {path}, and two cannot be merged.")]
    StoreExists { path: String },
    #[error(
        "This Drydock did not write the backup, and cannot check a SQLite store from elsewhere."
    )]
    StoreNotOwn,
    #[error("The log of {id} may have turns that the backup's SQLite store lacks, and would hide.")]
    StoreWouldHide { id: String },
    #[error(
        "Sessions in DSH's SQLite store need their folder {path}, and cannot be given another."
    )]
    StoreKeepsFolder { path: String },

    #[error("The disk is full; {path} could not be written.")]
    DiskFull { path: String },
    #[error("{path} is read-only, or you lack permission for it.")]
    PermissionDenied { path: String },
    #[error("Another program is using {path}, or a file in it.")]
    FileInUse { path: String },
    #[error("{path} does not exist.")]
    NoFile { path: String },
    #[error("{path} could not be read or written: {detail}")]
    Io { path: String, detail: String },
    #[error("Drydock's own file {path} is damaged or from a newer Drydock: {detail}")]
    BadRecord { path: String, detail: String },
    #[error("Drydock met a fault of its own.")]
    Internal,
}

impl Error {
    /// The stable code, such as `no-session`.
    pub fn code(&self) -> String {
        let tagged = serde_json::to_value(self).unwrap_or_default();
        tagged["code"].as_str().unwrap_or_default().to_owned()
    }

    pub fn hint(&self) -> &'static str {
        match self {
            Self::NoHome { .. } => "Choose the folder that holds `sessions`, usually ~/.dsh.",
            Self::NoSession { .. } | Self::NothingSelected => "Pick a session from the list.",
            Self::NoWorkspace { .. } => "Pick a workspace from the list.",
            Self::NoNote { .. } => "List the notes again: the session may have changed.",
            Self::EmptyNote => "Type some, or drop the note.",
            Self::NotRelated { .. } => {
                "Only regular files inside the workspace can go with a session."
            }
            Self::FileExists { .. } => "Rename or move that file, then restore again.",
            Self::TrashUnreachable { .. } => {
                "Plug its drive in. If that is lost, give the entry up on the Trash screen, or with `drydock trash purge ENTRY`."
            }
            Self::BadSetting { .. } => "See `drydock settings` for the keys and their values.",
            Self::AmbiguousId { .. } => "Give more of the id.",
            Self::WholeIdNeeded { .. } => "Copy the id from the list.",
            Self::NoVersion { .. } => "List its versions again.",
            Self::NoTrashEntry { .. } => "List the trash to see what is in it.",
            Self::NoAttachment { .. } => {
                "Copy `attachments` from the home that the session came from."
            }
            Self::NoFolder { .. } => "Create the folder, or choose another.",
            Self::FolderNotEmpty { .. } => "Choose a new or empty folder.",
            Self::InsideHome { .. } => "Choose a place outside the DSH home.",
            Self::ReadOnlyHome { reason: ReadOnly::CherryStudio, .. } => {
                "Make the change in Cherry Studio, or import the sessions into another home."
            }
            Self::ReadOnlyHome { reason: ReadOnly::AcrossWsl, .. } => {
                "Run Drydock on the same side as that DSH, or import the sessions into another home."
            }
            Self::InSqliteStore { .. } => {
                "Use DSH for that. Drydock backs the store up and restores it only as a whole."
            }
            Self::StoreDamaged { .. } => "Keep the earlier backups of the store.",
            Self::StoreExists { .. } => {
                "Restore into an empty home, or quit DSH and move that folder away first."
            }
            Self::StoreNotOwn => "If the backup is yours, say so (--mine).",
            Self::StoreWouldHide { .. } => {
                "Restore the store's backup by itself, into an empty home."
            }
            Self::StoreKeepsFolder { .. } => {
                "To continue them, restore the store where that folder can exist."
            }
            Self::SessionHeld { .. } | Self::DshRunning { .. } => {
                "Install the link, or quit DSH (the desktop app from its tray or Dock)."
            }
            Self::SessionBusy { .. } => "Let it finish, or stop it in DSH, then try again.",
            Self::LinkNeeded => {
                "Start DSH, and install the link in Settings or with `drydock link install`."
            }
            Self::LinkFailed { .. } => "Check that DSH is running and responds, then try again.",
            Self::HomeUnknown { .. } => "Open the DSH home itself.",
            Self::PatchNotEditable { .. } => "Correct that in an editor. The file is untouched.",
            Self::BadMessage { .. } => "Put a long text in a file, and send its path.",
            Self::NoCommand { .. } => "Put it beside the app, or run `drydock mcp install`.",
            Self::NotAllowed { .. } => "The user can turn it on in Drydock's Settings.",
            Self::BadToolCall { .. } => "Follow the tool's schema.",
            Self::NotAWorkspace { .. } => "Choose a listed workspace, or ask the user to add it.",
            Self::SendToSelf { .. } => "Choose another session.",
            Self::NotTheSender { .. } => {
                "Only the sender can wait, with the request id it was given."
            }
            Self::NotDelivered { .. } => {
                "It was withdrawn, or DSH quit first. Look at the session in DSH."
            }
            Self::DshTooOld { .. } => "Upgrade DSH, then try again.",
            Self::SessionDamaged { .. } | Self::OlderDshWrote { .. } => "Repair it first.",
            Self::FolderGone { .. } => {
                "Have the folder made again, or move the session to another."
            }
            Self::NewerFormat { .. } | Self::FromNewerDsh { .. } => {
                "Upgrade Drydock. The log is left as it is."
            }
            Self::IsSubagent { .. } => "Choose its parent instead.",
            Self::IsArchived { .. } | Self::SendToArchived { .. } => "Unarchive it first.",
            Self::Unchanged { .. } | Self::AlreadyHere { .. } | Self::Cancelled => {
                "Nothing more needs doing."
            }
            Self::SessionExists { .. } => {
                "Delete the one in the home first, or leave things as they are."
            }
            Self::Unrepairable { .. } => {
                "The file is untouched, and can still be read and exported."
            }
            Self::EmptyTitle => "Type a title.",
            Self::TitleTooLong { .. } => "Shorten it.",
            Self::BrokenRegistry { .. } => {
                "Repair the home, which keeps the names and pins that can be read."
            }
            Self::Interrupted { .. } => {
                "Run `drydock sync`, or open the window, to finish it or roll it back."
            }
            Self::LinkedFolder { .. } => "Put the folder itself in the place of the link.",
            Self::StalePlan => "Preview it again.",
            Self::NothingToUndo | Self::CannotUndo { .. } => {
                "The history shows what can be undone."
            }
            Self::ChangedSince { earlier: Some(_), .. } => {
                "Its earlier version can be restored as a copy."
            }
            Self::ContinuedSince { .. } => "Cancel the change, and make it again if you want it.",
            Self::ChangedSince { .. } => {
                "Undo later changes first, or make the opposite change by hand."
            }
            Self::NotZip { .. } | Self::NotSessionArchive { .. } => {
                "Choose an export or a backup, a session's log or folder, a DSH home, or another tool's chat."
            }
            Self::DamagedArchive { .. } | Self::ChecksumMismatch { .. } => {
                "Copy or export the archive again."
            }
            Self::UnsafeEntry { .. } | Self::LinkEntry { .. } | Self::DeviceEntry { .. } => {
                "No export holds such an entry. Do not trust this file."
            }
            Self::TooLarge { .. } => "Export fewer sessions at a time.",
            Self::Duplicate { .. } | Self::ChatDiverged { .. } => {
                "Ask for a copy to import it anyway."
            }
            Self::ChatGrown { .. } => "Ask for its new turns to be appended, or for a copy.",
            Self::NoChat { .. } => "Choose the file in which the tool keeps the messages.",
            Self::UnreadableChat { .. } => "Copy or export it again.",
            Self::NotUtf8 { .. } => "Save a copy as UTF-8 in a text editor, and import that.",
            Self::OnlyDownloadLinks { .. } => "Download the files that it lists, and import those.",
            Self::UnknownSource { .. } => "Leave the source out, and it is told by the content.",
            Self::TitleForMany => "Import that chat by itself, or rename it afterwards.",
            Self::NotAShare { .. } => {
                "Give a link that starts with https://chat.deepseek.com/share/."
            }
            Self::ShareUnavailable { .. } | Self::ShareBlank { .. } => {
                "Ask its owner to share it again."
            }
            Self::ShareRateLimited => "Wait a few minutes, then try again.",
            Self::ShareUnreachable { .. } => "Check the connection, then try again.",
            Self::WorkspaceNeeded { .. } => "Choose a workspace for it.",
            Self::NotBackup { .. } => "If it is an export, import it.",
            Self::NoBackup { .. } => "Choose the folder that the backups were written to.",
            Self::BackupFolderMissing { .. } => {
                "Plug its drive in, make the folder yourself, or choose another."
            }
            Self::BackupLost { .. } => "Back up again.",
            Self::SessionsGone { .. } => {
                "Their older backups are kept. Health, or `drydock doctor`, restores or forgets them."
            }
            Self::DeletedSince { .. } => "To restore it all the same, choose that session.",
            Self::NotErased { .. } => {
                "If its drive is unplugged, plug it in and try again. Otherwise remove it once you need nothing else of it."
            }
            Self::BadPattern { .. } => "Write it as in a .gitignore.",
            Self::UnusedMapping { .. } => "Give the start of a folder that the preview shows.",
            Self::MappingNeeded { .. } => "Map it to a folder here.",
            Self::SensitiveFolder { .. } => "Choose another folder for them.",
            Self::DiskFull { .. } => "Free some space, then try again.",
            Self::PermissionDenied { .. } => {
                "Check its owner and permissions, and how the disk is mounted."
            }
            Self::FileInUse { .. } => "Close it there, then try again.",
            Self::NoFile { .. } => "Check the path.",
            Self::Io { .. } => "Check the disk, then try again.",
            Self::BadRecord { .. } => "Upgrade Drydock, or move that file away.",
            Self::Internal => "Try again. If it comes back, report it with Drydock's log.",
        }
    }

    pub fn changed_since(id: impl ToString) -> Self {
        Self::ChangedSince { id: id.to_string(), earlier: None }
    }

    /// Names the cause of a failed read or write of `path`.
    pub fn io(path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let path = path.display().to_string();
        match error.kind() {
            StorageFull | QuotaExceeded => Self::DiskFull { path },
            PermissionDenied | ReadOnlyFilesystem => Self::PermissionDenied { path },
            ResourceBusy => Self::FileInUse { path },
            NotFound => Self::NoFile { path },
            FileTooLarge => Self::TooLarge { path, detail: error.to_string() },
            _ => Self::Io { path, detail: error.to_string() },
        }
    }
}

/// An [`Error`] with its English words, as the window and `--json` receive it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Failure {
    #[serde(flatten)]
    pub error: Error,
    pub message: String,
    pub hint: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), hint: error.hint().to_owned(), error }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::io(&error.path, &error.source)
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Self {
        Self::LinkFailed { detail: error.to_string() }
    }
}

impl From<PatchError> for Error {
    fn from(error: PatchError) -> Self {
        match error {
            PatchError::File(error) => error.into(),
            PatchError::NotEditable { path, detail } => {
                Self::PatchNotEditable { path: path.display().to_string(), detail }
            }
        }
    }
}

impl From<RegistryError> for Error {
    fn from(error: RegistryError) -> Self {
        match error {
            RegistryError::File(error) => error.into(),
            RegistryError::Broken { path, detail } => {
                Self::BrokenRegistry { path: path.display().to_string(), detail }
            }
        }
    }
}
