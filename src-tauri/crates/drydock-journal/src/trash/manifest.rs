//! What an entry of the trash says of itself.

use std::path::PathBuf;

use drydock_base::api::SingleFile;
use drydock_base::versioned::{self, UnknownFields};
use drydock_catalogue::SessionEntry;
use dsh_home::registry::Intent;
use dsh_home::{Home, Location, attachments, names};
use dsh_log::attachment::Digest;
use serde::{Deserialize, Serialize};

/// In a holding area, the folder of the files that are no part of a session.
pub const FILES: &str = "files";

/// Describes one entry of the trash: a session, then its subagents, and single files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrashManifest {
    pub deleted_at: i64,
    pub sessions: Vec<TrashedSession>,
    pub files: Vec<TrashedFile>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl versioned::FileFormat for TrashManifest {
    const VERSION: u32 = 1;
}

impl TrashManifest {
    pub fn of(deleted_at: i64, sessions: Vec<TrashedSession>) -> Self {
        Self { deleted_at, sessions, files: Vec::new(), unknown: UnknownFields::new() }
    }

    /// The id of the session that the entry is named after.
    pub fn first_session(&self) -> Option<&str> {
        self.sessions.first().map(|session| session.id.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.files.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrashedFile {
    /// As [`Step::file`].
    pub path: PathBuf,
    pub location: Location,
    pub bytes: u64,
}

impl TrashedFile {
    pub fn new(path: PathBuf, bytes: u64) -> Self {
        let text = path.to_string_lossy();
        let leaf: String = names::last_part(&text).chars().take(40).collect();
        let name = format!("{:016x}-{leaf}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        let location = Location::new(FILES, &names::safe_leaf(&name)).expect("each is one name");
        Self { path, location, bytes }
    }

    pub fn describe(&self, home: &Home) -> SingleFile {
        SingleFile { path: home.root().join(&self.path), bytes: self.bytes }
    }

    pub fn attachment(&self) -> Option<Digest> {
        attachments::digest_at(&self.path)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrashedSession {
    pub id: String,
    pub location: Location,
    pub title: Option<String>,
    pub is_subagent: bool,
    pub cwd: Option<String>,
    pub turns: u32,
    pub bytes: u64,
    /// What puts it back in its workspace, among the pins, and in the archive.
    pub placement: Vec<Intent>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl TrashedSession {
    /// For a session whose place is not known. It returns to the workspace of its folder.
    pub fn unplaced(entry: &SessionEntry) -> Self {
        let cwd = entry.cwd().filter(|_| entry.delegator().is_none());
        Self::new(entry, cwd.map(|cwd| Intent::attach(&entry.id(), cwd)).into_iter().collect())
    }

    pub fn new(entry: &SessionEntry, placement: Vec<Intent>) -> Self {
        Self {
            id: entry.id(),
            location: entry.location.clone(),
            title: entry.summary.title.clone(),
            is_subagent: entry.delegator().is_some(),
            cwd: entry.cwd().map(str::to_owned),
            turns: entry.summary.turns,
            bytes: entry.folder.bytes,
            placement,
            unknown: UnknownFields::new(),
        }
    }
}
