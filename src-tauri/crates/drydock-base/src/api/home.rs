//! A home as a whole, and the user's settings.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{BackupSettings, Failure, LinkStatus, Mode, Operation, Permission, Session};
use crate::messages::Messages;

/// The state of a home, short of its sessions. Queued changes to the registry appear as made.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Overview {
    pub home: HomeFolder,
    pub sqlite_store: Option<SqliteStore>,
    pub dsh: DshStatus,
    pub link: LinkStatus,
    /// In DSH's order.
    pub workspaces: Vec<Workspace>,
    /// Queued operations, oldest first.
    pub pending: Vec<Operation>,
    pub trash_entries: u32,
    /// What could not be read, such as a broken `workspace.json`.
    pub problems: Vec<Failure>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct HomeFolder {
    pub path: PathBuf,
    /// The path with the user's home directory as `~`.
    pub label: String,
    /// The program that keeps it, unless that is DSH itself.
    pub app: Option<HomeApp>,
    /// Why Drydock changes nothing in it.
    pub read_only: Option<ReadOnly>,
}

/// A program that runs DSH with a home of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum HomeApp {
    AnywhereLabs,
    Dataelement,
    CherryStudio,
    Tui,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ReadOnly {
    CherryStudio,
    AcrossWsl,
}

/// The database in which DSH keeps sessions, if the user has chosen that in place of logs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct SqliteStore {
    pub path: PathBuf,
    pub sessions: u32,
    /// How many of them have no log, and so no row. The rows of the others are `inStore`.
    pub unlisted: u32,
}

impl std::fmt::Display for SqliteStore {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&Messages::of(Language::En).sqlite_store(self))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum DshStatus {
    Stopped,
    Running,
    /// A DSH is running and may be using this home. Treated as running.
    Unsure,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Workspace {
    /// Its folder, which also identifies it.
    pub path: String,
    pub title: String,
    /// The folder is not on this machine.
    pub missing: bool,
}

/// What the watcher saw.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[ts(export)]
pub enum Update {
    /// These few rows changed, and nothing else did.
    Sessions {
        sessions: Vec<Session>,
        /// The `trouble` or `repairable` of one of them changed.
        has_new_verdict: bool,
    },
    /// Fetch the overview, the list, the trash and the history again.
    Everything,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(export)]
pub struct Settings {
    pub language: Language,
    pub theme: Theme,
    /// The homes that the user opened, most recent first.
    pub homes: Vec<PathBuf>,
    pub agents_may: Vec<Permission>,
    /// By the real path of the home.
    pub backups: BTreeMap<String, BackupSettings>,
    /// Closing the window leaves Drydock in the tray, if the desktop has one.
    pub close_to_tray: bool,
    /// What an export starts with. None is everything.
    pub export_mode: Option<Mode>,
    /// Where new entries of the trash are kept. None is in the home.
    pub trash_folder: Option<PathBuf>,
    /// After how many days the app purges an entry of the trash, and an undo copy. None is never.
    pub trash_days: Option<NonZeroU32>,
    pub undo_days: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    #[default]
    System,
    En,
    Zh,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}
