//! Sync: the other computers of a vault, and what has come from them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Affected, Failure, Mapping, Notice, Operation, Skipped};

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SyncStatus {
    /// The ids of the vaults through which this home syncs by itself.
    pub vaults: Vec<String>,
    /// The folders, here or elsewhere, whose sessions travel. None for all.
    pub only: Option<Vec<String>>,
    /// That of this computer.
    pub name: String,
    /// When the other computers were last asked for news.
    pub checked_at: Option<i64>,
    pub computers: Vec<SyncComputer>,
    pub waiting: Vec<WaitingSession>,
    pub conflicts: Vec<SyncConflict>,
    /// Those that the user gave, and then those that were found.
    pub mappings: Vec<Mapping>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncComputer {
    pub id: String,
    pub name: String,
    /// When it took its newest snapshot, by its own clock.
    pub heard_at: i64,
    /// Nothing is read from it.
    pub is_retired: bool,
    /// Its Drydock writes what this one cannot read.
    pub is_newer: bool,
    /// The folders of its workspaces, as it spells them.
    pub workspaces: Vec<String>,
}

/// A session that is newer on another computer, and has not arrived.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WaitingSession {
    pub id: String,
    /// The name of that computer.
    pub computer: String,
    /// The code of `failure`.
    pub reason: String,
    pub failure: Failure,
}

/// A session that went on in two ways.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SyncConflict {
    /// The side that kept the id, and the name of the computer that wrote it.
    pub id: String,
    pub computer: String,
    pub copy_id: String,
    pub copy_computer: String,
    /// The first that they do not share, from 1.
    pub turn: u32,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SyncReport {
    /// It has taken a snapshot.
    pub sent: bool,
    /// The sessions that have arrived or changed.
    pub received: Vec<Affected>,
    pub trashed: Vec<Affected>,
    /// Only the new ones.
    pub conflicts: Vec<SyncConflict>,
    pub waiting: Vec<WaitingSession>,
    /// How many secrets were erased here because another computer had erased them.
    pub erased_secrets: u32,
    /// What reading the other computers took.
    pub listings: u64,
    pub fetched_bytes: u64,
    /// One for each vault from which something came.
    pub operations: Vec<Operation>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<Notice>,
}

/// The answer to many deletes at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export)]
pub enum ManyDeletes {
    #[default]
    Ask,
    Trash,
    /// They stay, and go back to the computers that deleted them.
    Keep,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "change", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[ts(export)]
#[rustfmt::skip] // One variant with a comment would spread every other over several lines.
pub enum SyncChange {
    TurnOn { vault: String },
    TurnOff { vault: String },
    /// With none, all workspaces travel.
    Choose { only: Option<Vec<String>> },
    Map { from: String, to: PathBuf },
    /// With no computer, this one. Another is named by its id or its name.
    Rename { computer: Option<String>, name: String },
    Retire { computer: String, is_retired: bool },
}
