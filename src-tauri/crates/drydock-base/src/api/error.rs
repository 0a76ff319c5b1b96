//! Errors: a stable code, a sentence that names the cause, and a hint of what to do next.

use std::io;
use std::path::Path;

use dsh_home::link::LinkError;
use dsh_home::registry::RegistryError;
use dsh_home::{FileError, PatchError};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Activity, Language, ReadOnly, WhySecretStays};
use crate::messages::Messages;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The sentence and the hint are in `locales/`, with the fields as their variables. A `detail` is
/// technical and stays in English.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[error("{}", Messages::of(Language::En).error(self))]
#[rustfmt::skip] // One variant with a comment would spread every other over several lines.
pub enum Error {
    NoHome { path: String },
    NoSession { id: String },
    AmbiguousId { id: String, count: u32 },
    WholeIdNeeded { id: String },
    NoVersion { id: String, version: String },
    NoTrashEntry { id: String },
    NoAttachment { id: String },
    NoWorkspace { path: String },
    NoNote { id: String },
    EmptyNote,
    NotRelated { path: String },
    FileExists { path: String },
    TrashUnreachable { path: String },
    BadSetting { key: String, detail: String },
    NothingSelected,
    NoFolder { path: String },
    FolderNotEmpty { path: String },
    InsideHome { path: String },
    ReadOnlyHome { path: String, reason: ReadOnly },
    InSqliteStore { id: String },

    SessionHeld { id: String },
    DshRunning { id: String },
    SessionBusy { id: String, activity: Activity },
    DshTooOld { release: String },
    SessionDamaged { id: String },
    OlderDshWrote { id: String },
    FolderGone { id: String, path: String },
    NewerFormat { id: String, format: u32 },
    FromNewerDsh { id: String },
    IsSubagent { id: String },
    IsArchived { id: String },
    Unchanged { id: String },
    SessionExists { id: String },
    Unrepairable { id: String, detail: String },
    EmptyTitle,
    NoMessage { id: String, message_id: String },
    NoTurn { id: String, turn: u32, turns: u32 },
    MessageMustStay { message_id: String },
    MessageNotSent { message_id: String },
    NoMessageChosen,
    NothingToShorten,
    TurnsNotSent { first: u32, last: u32 },
    MessageCompacted { message_id: String },
    HidingCannotHelp { id: String },
    ChangeWaits { id: String },
    TitleTooLong { limit: u32 },
    BrokenRegistry { path: String, detail: String },

    LinkNeeded,
    LinkFailed { detail: String },
    LinkOutdated,
    LinkSilent,
    DshStopped,
    NoDshPage,
    OpenArchived { id: String },
    PageRefused { id: String },
    HomeUnknown { path: String },
    PatchNotEditable { path: String, detail: String },
    BadMessage { limit: u32 },
    SendToSelf { id: String },
    SendToArchived { id: String },
    NotTheSender { id: String, request: String },
    NotDelivered { id: String },
    NoCommand { path: String },
    NotAllowed { tool: String },
    BadToolCall { detail: String },
    NotAWorkspace { path: String },

    Interrupted { operation: u64 },
    LinkedFolder { path: String },
    StalePlan,
    NothingToUndo,
    CannotUndo { operation: u64 },
    ChangedSince {
        id: String,
        /// The version of the session that the undo would have put back.
        #[serde(default)]
        earlier: Option<String>,
    },
    ContinuedSince { id: String },
    Cancelled,

    /// It has no id, since the user may have given the secret in the place of one.
    NoSecret,
    SecretTooShort { limit: u32 },
    SecretInStructure,
    SecretStays { path: String, reason: WhySecretStays },
    ErasingInterrupted,

    NotZip { path: String },
    DamagedArchive { path: String, detail: String },
    NotSessionArchive { path: String, detail: String },
    ChecksumMismatch { path: String, entry: String },
    UnsafeEntry { path: String, entry: String },
    LinkEntry { path: String, entry: String },
    DeviceEntry { path: String, entry: String },
    TooLarge { path: String, detail: String },
    Duplicate { id: String, existing: String },
    /// `path` is empty if the conversation names no folder.
    WorkspaceNeeded { id: String, path: String },

    NoChat { path: String },
    UnreadableChat { path: String, detail: String },
    NotUtf8 { path: String },
    OnlyDownloadLinks { path: String },
    UnknownSource { name: String },
    TitleForMany,
    ChatGrown { id: String, existing: String },
    ChatDiverged { id: String, existing: String },
    NotAShare { link: String },
    ShareUnavailable { link: String, detail: String },
    ShareBlank { link: String },
    ShareRateLimited,
    ShareUnreachable { link: String, detail: String },

    AlreadyHere { id: String },
    NotBackup { path: String },
    NoBackup { path: String },
    BackupFolderMissing { path: String },
    BackupLost { path: String },
    NoVault,
    WhichVault { places: Vec<String> },
    NoSnapshot { id: String },
    BadPlace { detail: String },
    PlainHttp { place: String },
    BadPhrase,
    WrongPhrase { place: String },
    WrongClock { place: String },
    VaultExists { place: String },
    VaultMissing { place: String },
    VaultReplaced { place: String },
    ErasedTextIsBack { place: String },
    VaultLocked { place: String, detail: String },
    VaultLogin { place: String },
    VaultUnreachable { place: String, detail: String },
    VaultReadOnly { place: String },
    VaultFull { place: String },
    VaultRateLimited { place: String },
    VaultDamaged { place: String, detail: String },
    NoComputer { name: String },
    NewerComputer { name: String },
    NoPlaceHere { path: String },
    TurnUnderWay { id: String },
    UnreadableThere { id: String },
    InUseHere { id: String },
    ManyDeletes { count: u32 },
    ErasureWaits { detail: String },
    EmptyName,
    BadTag { limit: u32 },
    BadPrice,
    InNoBackup { id: String },
    NoOwnPrice { model: String },
    AmbiguousTitle { title: String, count: u32 },
    HoldsErasedSecret { id: String },
    FileKeepsChanging { path: String },
    SessionsGone { count: u32 },
    DeletedSince { id: String },
    NotErased { path: String, detail: String },
    BadPattern { pattern: String, detail: String },
    UnusedMapping { path: String },
    MappingNeeded { id: String, path: String },
    SensitiveFolder { path: String },
    StoreDamaged { path: String, detail: String },
    StoreExists { path: String },
    StoreNotOwn,
    StoreWouldHide { id: String },
    StoreKeepsFolder { path: String },

    DiskFull { path: String },
    PermissionDenied { path: String },
    FileInUse { path: String },
    NoFile { path: String },
    Io { path: String, detail: String },
    BadRecord { path: String, detail: String },
    Internal,
}

impl Error {
    /// The stable code, such as `no-session`.
    pub fn code(&self) -> String {
        let tagged = serde_json::to_value(self).unwrap_or_default();
        tagged["code"].as_str().unwrap_or_default().to_owned()
    }

    /// In English, for JSON and for agents.
    pub fn hint(&self) -> String {
        Messages::of(Language::En).hint(self)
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

/// An [`Error`] with the command's English words. The window words the error itself.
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
        Self { message: error.to_string(), hint: error.hint(), error }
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
