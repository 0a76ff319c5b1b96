//! One workspace in a snapshot, and where its files lie there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_archive::{FileTree, digest_of};
use drydock_base::api::{Error, Result};
use drydock_repository::{Repository, StoredFile, StoredFolder};
use dsh_log::attachment::Digest;

use crate::Backup;
use crate::erase_secrets::attachment_at;
use crate::manifest::{self, BackupIndex, SavedSession};

/// In a snapshot, these have a folder for each part. The files of the home are shared by all.
pub const MANIFESTS: &str = "manifests";
pub const PROJECTS: &str = "projects";
const DESCRIPTIONS: [&str; 3] = [manifest::NAME, manifest::INDEX, manifest::SEAL];

#[derive(Clone)]
pub struct SnapshotPart {
    pub repository: Repository,
    pub vault_id: String,
    /// That of the snapshot.
    pub root: StoredFolder,
    pub name: String,
    /// False if its project files are not wanted, and so need not be fetched.
    pub has_project: bool,
}

/// The files of a part, by their paths in the snapshot.
#[derive(Default)]
pub struct PartFiles {
    /// Its descriptions have no digest here.
    pub files: Vec<(String, StoredFile, Option<Digest>)>,
    /// None is lost.
    pub is_whole: bool,
}

/// Where the snapshot has what a ZIP of `part` would call `entry`.
pub fn path_in_snapshot(part: &str, entry: &str) -> String {
    match entry.strip_prefix(manifest::PROJECT) {
        Some(inner) => format!("{PROJECTS}/{part}/{inner}"),
        None if DESCRIPTIONS.contains(&entry) => format!("{MANIFESTS}/{part}/{entry}"),
        None => entry.to_owned(),
    }
}

impl SnapshotPart {
    fn file(&self, entry: &str) -> Result<Option<StoredFile>> {
        self.repository.file(self.root, &path_in_snapshot(&self.name, entry))
    }

    fn read_description(&self, entry: &str) -> Result<Vec<u8>> {
        let file = self.file(entry)?.ok_or_else(|| self.damaged(entry, "is lost"))?;
        self.repository.read_and_keep(&file)
    }

    fn damaged(&self, entry: &str, fault: &str) -> Error {
        let (place, path) =
            (self.repository.place().to_owned(), path_in_snapshot(&self.name, entry));
        Error::VaultDamaged { place, detail: format!("{path} {fault}") }
    }

    fn tree<'a>(&self, path: &Path, entries: impl Iterator<Item = &'a str>) -> Result<FileTree> {
        let mut tree = FileTree { path: path.to_owned(), files: Default::default() };
        for entry in entries {
            if let Some(file) = self.file(entry)? {
                tree.files.insert(entry.to_owned(), self.repository.blob(&file, path.to_owned()));
            }
        }
        Ok(tree)
    }

    pub fn open(self, path: PathBuf) -> Result<Backup> {
        let (bytes, seal) =
            (self.read_description(manifest::NAME)?, self.read_description(manifest::SEAL)?);
        let backup = Backup::parse(&FileTree { path, files: Default::default() }, &bytes, &seal)?;
        let rows = backup.manifest.sessions.iter().map(SavedSession::bytes);
        Ok(Backup { bytes: rows.fold(0, u64::saturating_add), part: Some(self), ..backup })
    }

    /// It lists only what the sessions that `backup` still has need.
    pub fn index(&self, backup: &Backup) -> Result<BackupIndex> {
        let bytes = self.read_description(manifest::INDEX)?;
        let is_its = digest_of(&bytes).hex() == backup.manifest.index_sha256;
        let index = serde_json::from_slice::<BackupIndex>(&bytes).ok().filter(|_| is_its);
        let mut index =
            index.ok_or_else(|| self.damaged(manifest::INDEX, "does not fit its manifest"))?;
        if backup.manifest.store.is_some() {
            return Ok(index);
        }
        let (mut wanted, mut attachments) = (HashSet::new(), HashSet::new());
        for row in &backup.manifest.sessions {
            wanted.extend(row.files.iter().map(|file| row.entry(file)));
            wanted.extend(row.spilled.iter().map(SavedSession::spilled_entry));
            attachments.extend(row.facts.attachments.iter().map(|it| it.digest()));
        }
        let sessions = format!("{}sessions/", manifest::HOME);
        index.checksums.retain(|name, _| {
            if name.starts_with(manifest::PROJECT) {
                self.has_project
            } else if name.starts_with(&sessions) || name.starts_with(manifest::SPILLED) {
                wanted.contains(name)
            } else {
                attachment_at(name).is_none_or(|digest| attachments.contains(&digest))
            }
        });
        index.project.retain(|_, _| self.has_project);
        Ok(index)
    }

    /// A file that is lost is not in it.
    pub fn tree_of(&self, backup: &Backup) -> Result<FileTree> {
        let index = self.index(backup)?;
        self.tree(&backup.path, index.checksums.keys().map(String::as_str).chain(DESCRIPTIONS))
    }

    pub fn files_of(&self, backup: &Backup) -> Result<PartFiles> {
        let index = self.index(backup)?;
        let digests = index
            .checksums
            .iter()
            .map(|(name, hex)| (name.as_str(), Digest::from_id(&format!("sha256:{hex}"))));
        let mut found = PartFiles { files: Vec::new(), is_whole: true };
        for (entry, digest) in digests.chain(DESCRIPTIONS.map(|entry| (entry, None))) {
            match self.file(entry)? {
                Some(file) => found.files.push((path_in_snapshot(&self.name, entry), file, digest)),
                None => found.is_whole = false,
            }
        }
        Ok(found)
    }

    /// So that it can be listed without the network.
    pub fn cache_descriptions(&self) -> Result<()> {
        DESCRIPTIONS.iter().try_for_each(|entry| self.read_description(entry).map(drop))
    }
}
