//! How a backup describes itself.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use drydock_archive::project::Attributes;
use drydock_archive::{BACKUP_MANIFEST, entry_name};
use drydock_base::api::{BackupWorkspace, ProjectFiles};
use drydock_base::archived_workspaces::WorkspaceRecord;
use drydock_catalogue::sqlite_store::database::StoredSession;
use drydock_journal::Removals;
use dsh_home::{Location, names, sqlite_store};
use dsh_log::attachment::{Digest, Reference};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::inventory::fingerprint;
use crate::sync::LogProgress;

pub const VERSION: u32 = 1;
/// That of a backup of the SQLite store. A release that knows only version 1 would take it for an
/// empty backup of the ungrouped sessions, and prune it.
pub const STORE_VERSION: u32 = 2;
pub const NAME: &str = BACKUP_MANIFEST;
pub const INDEX: &str = "checksums.json";
/// The SHA-256 of the manifest, and on a second line the seal of the installation that wrote it.
pub const SEAL: &str = "seal.txt";
/// Under these, files lie as they did in the home and in the project.
pub const HOME: &str = "home/";
pub const PROJECT: &str = "project/";
/// Under this, as they lay in the OS's temporary folder.
pub const SPILLED: &str = "spilled/";
/// How much of a title or a folder the name of a backup has.
pub(crate) const CHARS_IN_NAME: usize = 40;
/// How the name of a backup ends.
pub const SUFFIX: &str = ".drydock.zip";

/// All that listing backups needs. It vouches for the [`BackupIndex`], and that for every other entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BackupManifest {
    pub version: u32,
    pub created_at: i64,
    /// The path of the home.
    pub home: String,
    #[serde(default)]
    pub home_id: Option<String>,
    /// The installation that wrote it.
    #[serde(default)]
    pub computer: Option<String>,
    /// The folders of all the home's workspaces, also those that are put away. None if not known.
    #[serde(default)]
    pub all_workspaces: Option<BTreeSet<String>>,
    /// These outlast the home's own journal, for a restore to go by.
    #[serde(default)]
    pub removals: Removals,
    /// The home showed a sign of a newer DSH.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub newer_dsh: bool,
    /// Equal for two backups of a workspace between which nothing changed.
    pub fingerprint: String,
    /// Titles, order and pins are then only what could be read of `workspace.json`.
    pub registry_was_broken: bool,
    /// None for the ungrouped sessions, and for the SQLite store.
    pub workspace: Option<SavedWorkspace>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<SavedStore>,
    pub sessions: Vec<SavedSession>,
    /// The workspaces that are put away, in the backup that has their sessions: the ungrouped one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub put_away: Vec<WorkspaceRecord>,
    /// The sessions whose notes it has. They may be in the trash.
    pub notes: Vec<String>,
    pub project: Option<ProjectFiles>,
    pub index_sha256: String,
}

/// What a backup is of. A later one of the same takes its place.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum BackupSubject {
    Workspace(String),
    Ungrouped,
    Store,
}

impl BackupManifest {
    pub fn series(&self) -> BackupSubject {
        match (&self.store, &self.workspace) {
            (Some(_), _) => BackupSubject::Store,
            (None, Some(workspace)) => BackupSubject::Workspace(workspace.path.clone()),
            (None, None) => BackupSubject::Ungrouped,
        }
    }

    /// Whether both were made of one home. What an older backup does not say counts as equal.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        let agree = |one: &Option<String>, other: &Option<String>| {
            one.as_ref().zip(other.as_ref()).map(|(one, other)| one == other)
        };
        agree(&self.computer, &other.computer).unwrap_or(true)
            && agree(&self.home_id, &other.home_id).unwrap_or(self.home == other.home)
    }

    /// Two workspaces can have one title, two homes one workspace, and two computers one home.
    pub(crate) fn mark(&self) -> String {
        fingerprint(&(&self.computer, &self.home, self.folder()))[..6].to_owned()
    }

    /// Its name in a snapshot. It has no title, from which a secret might have to be erased.
    pub(crate) fn part_name(&self) -> String {
        let leaf = match (&self.store, self.folder()) {
            (Some(_), _) => "sqlite-store",
            (None, Some(folder)) => names::last_part(folder),
            (None, None) => "ungrouped",
        };
        let letters = leaf.chars().take(CHARS_IN_NAME);
        let leaf: String = letters.map(|it| if it.is_alphanumeric() { it } else { '-' }).collect();
        format!("{leaf}-{}", &fingerprint(&(&self.home, self.folder()))[..8])
    }

    pub fn count_sessions(&self) -> u32 {
        self.store.as_ref().map_or(self.sessions.len(), |store| store.sessions.len()) as u32
    }

    /// A digest becomes part of a path, and these were read from a file.
    pub fn has_valid_digests(&self) -> bool {
        let of_rows = self.sessions.iter().flat_map(|row| &row.facts.attachments);
        let mut all = of_rows.chain(self.store.iter().flat_map(|store| &store.attachments));
        all.all(|it| Digest::from_id(&it.digest().id()).is_some())
    }

    pub fn folder(&self) -> Option<&str> {
        self.workspace.as_ref().map(|workspace| workspace.path.as_str())
    }

    pub fn has_text_of(&self, session: &String) -> bool {
        self.notes.contains(session) || self.sessions.iter().any(|row| row.facts.id == *session)
    }

    pub fn describe_workspace(&self) -> Option<BackupWorkspace> {
        let SavedWorkspace { path, title, .. } = self.workspace.clone()?;
        Some(BackupWorkspace { path, title })
    }

    pub fn project_files(&self) -> u64 {
        self.project.as_ref().map_or(0, |project| project.files)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedWorkspace {
    pub path: String,
    pub title: String,
    /// Counted from the end of DSH's list, which grows at its start.
    pub rank: usize,
    pub session_ids: Vec<String>,
}

/// One session's folder, or a log that lay loose in the place of one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedSession {
    pub location: Location,
    /// Changes whenever one of its files does.
    pub stamp: String,
    #[serde(flatten)]
    pub facts: SessionFacts,
    /// The logs come first, newest first.
    pub files: Vec<SavedFile>,
    /// Tool output that was too long for the log, named within the OS's temporary folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spilled: Vec<SavedFile>,
    /// The attachments that were missing or corrupt.
    pub lacks: BTreeSet<Reference>,
    /// Counted from the end of DSH's list of pins.
    pub pin: Option<usize>,
    pub archived: bool,
    /// It had moved to the SQLite store, so its logs may lack its later turns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_store: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SessionFacts {
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    /// The session that it is a subagent of.
    pub delegator: Option<String>,
    pub preset: Option<String>,
    pub turns: u32,
    pub attachments: BTreeSet<Reference>,
    /// It has a type of event that only a newer DSH writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub newer: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub corrupt: bool,
    /// None in a backup of a release that did not count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<LogProgress>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedFile {
    /// Escaped, within the session's folder. Empty for a loose log.
    pub name: String,
    pub is_log: bool,
    pub bytes: u64,
    pub sha256: String,
    /// Of two copies of a log that have the same, the longer starts with the shorter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth_id: Option<String>,
}

impl SavedFile {
    /// It has no checksum yet.
    pub fn new(name: String, bytes: u64) -> Self {
        Self { name, is_log: false, bytes, sha256: String::new(), growth_id: None }
    }

    /// False if that is not known without reading both.
    pub fn is_known_to_start_with(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
            || self.growth_id.is_some()
                && self.growth_id == other.growth_id
                && self.bytes > other.bytes
    }
}

/// By id, each row that has a log, with its `Place`. Of two folders with one id, it is that with
/// more turns.
pub(crate) fn fullest_rows<'a, Place>(
    rows: impl Iterator<Item = (Place, &'a SavedSession)>,
) -> HashMap<&'a str, (Place, &'a SavedSession)> {
    let mut by_id = HashMap::<_, (_, &SavedSession)>::new();
    for (place, row) in rows.filter(|(_, row)| row.logs().next().is_some()) {
        let id = row.facts.id.as_str();
        if by_id.get(id).is_none_or(|(_, other)| other.facts.turns < row.facts.turns) {
            by_id.insert(id, (place, row));
        }
    }
    by_id
}

impl SavedSession {
    pub fn entry(&self, file: &SavedFile) -> String {
        let folder = entry_name::escape(&self.location.under("sessions".as_ref()));
        format!("{HOME}{folder}/{}", file.name).trim_end_matches('/').to_owned()
    }

    pub fn spilled_entry(file: &SavedFile) -> String {
        format!("{SPILLED}{}", file.name)
    }

    pub fn logs(&self) -> impl Iterator<Item = &SavedFile> {
        self.files.iter().filter(|file| file.is_log)
    }

    pub fn log_bytes(&self) -> u64 {
        self.logs().next().map_or(0, |file| file.bytes)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().fold(0, |total, file| total.saturating_add(file.bytes))
    }
}

/// DSH's SQLite store, and what its sessions need around them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SavedStore {
    /// 0 if it is not known.
    pub schema: u32,
    pub sessions: Vec<SavedStoreSession>,
    /// Named within the store's folder.
    pub files: Vec<SavedFile>,
    pub attachments: BTreeSet<Reference>,
    /// The whole sidebar, in DSH's order.
    pub workspaces: Vec<SavedWorkspace>,
    pub pinned: Vec<String>,
    pub archived: Vec<String>,
    /// What was wrong with it in the home.
    pub damage: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedStoreSession {
    #[serde(flatten)]
    pub session: StoredSession,
    /// Grows with its events. None if the schema is not known.
    pub length: Option<i64>,
    /// The length of the log that it had from before the store.
    pub log_bytes: Option<u64>,
}

impl SavedStore {
    pub fn entry(name: &str) -> String {
        format!("{HOME}sessions/{}/{name}", sqlite_store::FOLDER)
    }

    /// How many of its sessions `newer` is not known to have whole. DSH only ever adds events.
    pub fn count_lacking_in(&self, newer: &Self) -> usize {
        let lengths: HashMap<_, _> =
            newer.sessions.iter().map(|row| (&row.session.id, row.length)).collect();
        let is_kept = |row: &&SavedStoreSession| {
            let kept = lengths.get(&row.session.id).copied().flatten();
            newer.schema == self.schema && row.length.is_some() && kept >= row.length
        };
        self.sessions.len() - self.sessions.iter().filter(is_kept).count()
    }

    /// Whether `newer` has all that this has.
    pub fn is_within(&self, newer: &Self) -> bool {
        // DSH sets a damaged database aside, where it may be the only copy of its sessions.
        let is_set_aside = |file: &&SavedFile| {
            file.name.starts_with(&format!("{}.", sqlite_store::DATABASE))
                && !file.name.starts_with(sqlite_store::COLD)
        };
        let is_kept = |file: &SavedFile| newer.files.iter().any(|it| it.sha256 == file.sha256);
        let has_sessions = newer.damage.is_none()
            && self.count_lacking_in(newer) == 0
            && self.files.iter().filter(is_set_aside).all(is_kept);
        self.attachments.is_subset(&newer.attachments)
            && (has_sessions || self.files.iter().all(is_kept))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BackupIndex {
    pub checksums: IndexMap<String, String>,
    /// The presets and skills under [`HOME`].
    pub setup: Attributes,
    pub project: Attributes,
}
