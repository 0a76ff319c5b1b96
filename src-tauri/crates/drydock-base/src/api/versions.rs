//! The earlier states of a session.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::Action;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Versions {
    /// The whole id of the session.
    pub id: String,
    /// Newest first, without the present one.
    pub versions: Vec<Version>,
    /// The backups, and the folders of backups, that could not be read. They may hold more.
    pub out_of_reach: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub id: String,
    /// When it was replaced or backed up.
    pub time: i64,
    pub turns: u32,
    pub source: VersionSource,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub bytes: u64,
    /// For an undo copy, the change that replaced it.
    pub before: Option<Action>,
    /// The backup that holds it.
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum VersionSource {
    Undo,
    Backup,
    Vault,
}
