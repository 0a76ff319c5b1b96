//! Backups: making, scheduling, listing and restoring them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Failure, ProjectFiles, Skipped, TranscriptEntry, VaultStatus};

/// Each home has its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(export)]
pub struct BackupSettings {
    /// Until one is chosen, `Drydock Backups` in the user's directory.
    pub folder: Option<PathBuf>,
    pub schedule: Schedule,
    /// How many backups of each workspace stay.
    pub keep: u32,
    /// Whether project files go in, and `.git` with them.
    pub files: bool,
    pub git: bool,
    /// As in a `.gitignore`. One that starts with `!` brings in what would be left out.
    pub exclude: Vec<String>,
    /// Workspaces whose files are to go in, though Drydock would ask first.
    pub large_folders: Vec<String>,
    /// The size of a project past which it does.
    pub ask_above_megabytes: u32,
}

impl Default for BackupSettings {
    fn default() -> Self {
        let (folder, schedule, exclude, large_folders) = Default::default();
        Self {
            folder,
            schedule,
            keep: 10,
            files: true,
            git: false,
            exclude,
            large_folders,
            ask_above_megabytes: 2000,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    #[default]
    Off,
    Hourly,
    Daily,
    Weekly,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct BackupStatus {
    pub settings: BackupSettings,
    pub destination: BackupDestination,
    /// Every session has a sound backup that is not overdue, or is in a vault that works.
    pub is_safe: bool,
    /// When every workspace was last found to have a good backup there, unless one is lost since.
    pub backed_up_at: Option<i64>,
    /// A later one in another folder, as `backup --to` makes.
    pub elsewhere: Option<LastBackup>,
    /// How many sessions are in none of the sound backups that the last run to each folder left.
    pub unsaved: u32,
    /// What went wrong in the last attempt, or has happened to its backups since.
    pub failures: Vec<Failure>,
    pub due_at: Option<i64>,
    pub overdue: bool,
    /// The workspaces whose files wait for the user to agree.
    pub asking: Vec<ProjectFiles>,
    pub vaults: Vec<VaultStatus>,
    /// The user has no vault, and this is not the sample home.
    pub offers_vault: bool,
    /// The time of the last whole backup, in any folder or vault.
    pub last_saved_at: Option<i64>,
    /// In the backup folder, or in a vault that is not merely out of reach.
    pub has_failed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct LastBackup {
    pub folder: PathBuf,
    pub at: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct BackupDestination {
    pub folder: PathBuf,
    /// It was chosen and is not there, as on a drive that is unplugged.
    pub missing: bool,
    /// One fault could take the home and its backups together.
    pub on_home_disk: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct BackupReport {
    pub folder: PathBuf,
    /// The newest backup of each workspace.
    pub archives: Vec<BackedUp>,
    /// The sessions and workspaces that are not backed up.
    pub skipped: Vec<Skipped>,
    /// Older backups that were removed.
    pub removed: Vec<PathBuf>,
    /// Older backups that stay, since they hold what no newer one does.
    pub spared: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BackedUp {
    pub path: PathBuf,
    /// None for the ungrouped sessions, and for DSH's SQLite store.
    pub workspace: Option<BackupWorkspace>,
    pub sqlite_store: bool,
    pub sessions: u32,
    pub bytes: u64,
    /// Nothing had changed, so it was not written again.
    pub unchanged: bool,
    pub files: Option<ProjectFiles>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct BackupWorkspace {
    pub path: String,
    pub title: String,
}

/// One ZIP in a backup folder.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct BackupFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub created_at: i64,
    pub workspace: Option<BackupWorkspace>,
    /// It holds DSH's SQLite store, whose sessions it does not list.
    pub sqlite_store: bool,
    /// The home that it was made from; none if it cannot be read.
    pub home: Option<String>,
    /// This installation wrote it, or it is in one of the user's vaults.
    pub own: bool,
    pub sessions: u32,
    pub files: u64,
    /// When it was last read whole and found good, unless it has changed since.
    pub verified_at: Option<i64>,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct BackupContents {
    #[serde(flatten)]
    pub file: BackupFile,
    pub rows: Vec<BackupSession>,
    pub project: Option<ProjectFiles>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BackupSession {
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub subagent: bool,
    /// It had moved to DSH's SQLite store, and this is only the log from before.
    pub in_store: bool,
    /// The home has a session of this id.
    pub in_home: bool,
    pub turns: u32,
    pub bytes: u64,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct BackupPage {
    pub pages: u32,
    pub entries: Vec<TranscriptEntry>,
    pub secrets: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct RestoreRequest {
    /// Backups and snapshots; or folders and vaults, of which the newest sound copy of each session
    /// is taken.
    pub paths: Vec<PathBuf>,
    /// Only these sessions and their subagents.
    pub only: Option<Vec<String>>,
    /// Also the project files.
    pub files: bool,
    pub mappings: Vec<Mapping>,
    /// The user vouches for backups that this installation did not write.
    pub mine: bool,
    /// The backup's copy takes the place of a log that has lost turns, and mends a broken
    /// `workspace.json`. What it replaces is kept for undo.
    pub replace: bool,
}

/// Sends all that was in or under one folder to another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Mapping {
    /// A path of any OS.
    pub from: String,
    pub to: PathBuf,
}

/// Something that the home has lost, and a backup still has.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct BackupOffer {
    /// None for `workspace.json`.
    pub session_id: Option<String>,
    pub title: Option<String>,
    /// The whole session has gone from the home. Its messages are then not counted.
    pub is_gone: bool,
    pub backed_up_at: i64,
    pub messages_here: u64,
    pub messages_there: u64,
    /// How many turns of the backup's copy the home lacks. The session may have gone on without them.
    pub turns_lost: u32,
    /// What accepts the offer.
    pub restoration: RestoreRequest,
}
