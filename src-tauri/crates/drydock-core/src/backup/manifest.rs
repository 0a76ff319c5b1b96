//! How a backup describes itself.

use std::collections::BTreeSet;

use dsh_home::Location;
use dsh_log::attachment::{Digest, Reference};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::api::{BackupWorkspace, ProjectFiles};
use crate::archive::entry_name;
use crate::operations::Receipt;
use crate::project::Attributes;

pub const VERSION: u32 = 1;
pub const NAME: &str = "drydock-backup.json";
pub const INDEX: &str = "checksums.json";
/// The SHA-256 of the manifest, and on a second line the seal of the installation that wrote it.
pub const SEAL: &str = "seal.txt";
/// Under these, files lie as they did in the home and in the project.
pub const HOME: &str = "home/";
pub const PROJECT: &str = "project/";
/// How the name of a backup ends.
pub const SUFFIX: &str = ".drydock.zip";

/// All that listing backups needs. It vouches for the [`Index`], and that for every other entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub version: u32,
    pub created_at: i64,
    pub home: String,
    /// Equal for two backups of a workspace between which nothing changed.
    pub fingerprint: String,
    /// Titles, order and pins are then only what could be read of `workspace.json`.
    pub registry_was_broken: bool,
    /// None for the ungrouped sessions.
    pub workspace: Option<Workspace>,
    pub sessions: Vec<Row>,
    /// The workspaces that are put away, in the backup that has their sessions: the ungrouped one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub put_away: Vec<Receipt>,
    /// The sessions whose notes it has. They may be in the trash.
    pub notes: Vec<String>,
    pub project: Option<ProjectFiles>,
    pub index_sha256: String,
}

impl Manifest {
    pub fn folder(&self) -> Option<&str> {
        self.workspace.as_ref().map(|workspace| workspace.path.as_str())
    }

    pub fn has_text_of(&self, session: &String) -> bool {
        self.notes.contains(session) || self.sessions.iter().any(|row| row.facts.id == *session)
    }

    pub fn describe_workspace(&self) -> Option<BackupWorkspace> {
        let Workspace { path, title, .. } = self.workspace.clone()?;
        Some(BackupWorkspace { path, title })
    }

    pub fn project_files(&self) -> u64 {
        self.project.as_ref().map_or(0, |project| project.files)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub path: String,
    pub title: String,
    /// Counted from the end of DSH's list, which grows at its start.
    pub rank: usize,
    pub session_ids: Vec<String>,
}

/// One session's folder, or a log that lay loose in the place of one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub location: Location,
    /// Changes whenever one of its files does.
    pub stamp: String,
    #[serde(flatten)]
    pub facts: Facts,
    /// The logs come first, newest first.
    pub files: Vec<FileRow>,
    /// The attachments that were missing or corrupt.
    pub lacks: BTreeSet<Reference>,
    /// Counted from the end of DSH's list of pins.
    pub pin: Option<usize>,
    pub archived: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    /// The session that it is a subagent of.
    pub delegator: Option<String>,
    pub preset: Option<String>,
    pub turns: u32,
    pub attachments: BTreeSet<Reference>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileRow {
    /// Escaped, within the session's folder. Empty for a loose log.
    pub name: String,
    pub is_log: bool,
    pub bytes: u64,
    pub sha256: String,
}

impl Row {
    pub fn entry(&self, file: &FileRow) -> String {
        let folder = entry_name::escape(&self.location.under("sessions".as_ref()));
        format!("{HOME}{folder}/{}", file.name).trim_end_matches('/').to_owned()
    }

    pub fn logs(&self) -> impl Iterator<Item = &FileRow> {
        self.files.iter().filter(|file| file.is_log)
    }

    pub fn log_bytes(&self) -> u64 {
        self.logs().next().map_or(0, |file| file.bytes)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().fold(0, |total, file| total.saturating_add(file.bytes))
    }

    /// A digest becomes part of a path, and these were read from a file.
    pub fn has_valid_digests(&self) -> bool {
        self.facts.attachments.iter().all(|it| Digest::from_id(&it.digest().id()).is_some())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub checksums: IndexMap<String, String>,
    /// The presets and skills under [`HOME`].
    pub setup: Attributes,
    pub project: Attributes,
}
