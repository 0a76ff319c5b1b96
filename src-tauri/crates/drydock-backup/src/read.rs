//! Opens, lists and verifies backups. Any of them may be a stranger's.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use drydock_archive::project::PackedFolder;
use drydock_archive::{
    Bundle, BundledLog, FileTree, LogBlob, MessageHashes, VerifiedBlob, VerifiedFiles, digest_of,
};
use drydock_base::Environment;
use drydock_base::api::{
    BackupContents, BackupFile, BackupSession, Error, Job, Result, is_vault_path,
};
use dsh_home::{At, files};
use dsh_log::attachment::Digest;
use rayon::prelude::*;

use crate::key::BackupKey;
use crate::ledger::BackupLedger;
use crate::manifest::{self, BackupIndex, BackupManifest, SavedFile, SavedSession, SavedStore};
use crate::vault::{SnapshotPart, VaultPath};

/// Only its manifest has been read, and its file is closed.
#[derive(Clone)]
pub struct Backup {
    pub path: PathBuf,
    pub bytes: u64,
    pub manifest: BackupManifest,
    pub(crate) manifest_digest: Digest,
    pub(crate) seal: String,
    /// None for a ZIP or a folder.
    pub(crate) part: Option<SnapshotPart>,
}

/// The real path of a backup, unless it is in a vault.
pub fn resolve_path(path: &Path) -> PathBuf {
    if is_vault_path(path) { path.to_owned() } else { files::resolve(path) }
}

/// Files that are named like backups, and cannot be opened as such.
pub type Unreadable = Vec<(PathBuf, Error)>;

/// What matches its checksums of a backup. Its manifest lists only such sessions.
pub struct VerifiedBackup {
    pub backup: Backup,
    /// Why that is not all of it.
    pub damage: Option<Error>,
    pub setup: PackedFolder,
    pub project: PackedFolder,
    checked: VerifiedFiles,
}

impl Backup {
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        Self::of_tree(&FileTree::open(path)?, job)
    }

    pub fn of_tree(tree: &FileTree, job: &Job) -> Result<Self> {
        let tree = contents(tree)?;
        let bytes = tree.manifest_bytes(manifest::NAME, job)?;
        let seal = tree.get(manifest::SEAL).and_then(|seal| seal.start(256, job));
        // A later version may have no such seal, and is to be named for what it is.
        let backup = match (Self::parse(&tree, &bytes, seal.as_deref().unwrap_or_default()), seal) {
            (Err(Error::ChecksumMismatch { .. }), Err(error)) => return Err(error),
            (parsed, _) => parsed?,
        };
        Ok(Self { bytes: tree.path.metadata().at(&tree.path)?.len(), ..backup })
    }

    /// From the bytes of its manifest and of its seal. It has no size yet.
    pub(crate) fn parse(tree: &FileTree, bytes: &[u8], seal: &[u8]) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct VersionOnly {
            version: u32,
        }
        let manifest = tree.parse::<BackupManifest>(manifest::NAME, bytes);
        let version = match &manifest {
            Ok(manifest) => manifest.version,
            Err(_) => tree.parse::<VersionOnly>(manifest::NAME, bytes)?.version,
        };
        if ![manifest::VERSION, manifest::STORE_VERSION].contains(&version) {
            let detail = format!("its version is {version}, which this Drydock does not know");
            return Err(Error::BadRecord { path: tree.path.display().to_string(), detail });
        }
        let manifest = manifest?;
        if !manifest.has_valid_digests() {
            return Err(tree.damaged("the id of an attachment is no SHA-256"));
        }
        let (manifest_digest, seal) = (digest_of(bytes), String::from_utf8_lossy(seal));
        let Some(seal) =
            seal.strip_prefix(manifest_digest.hex()).map(str::trim).filter(|it| it.len() == 64)
        else {
            return Err(tree.mismatch(manifest::NAME));
        };
        let (path, seal) = (tree.path.clone(), seal.to_owned());
        Ok(Self { path, bytes: 0, manifest, manifest_digest, seal, part: None })
    }

    /// Newest first.
    pub fn all_in(folder: &Path, job: &Job) -> Result<(Vec<Self>, Unreadable)> {
        let mut names = files::names_in(folder)?;
        names.retain(|name| name.to_ascii_lowercase().ends_with(".zip") && !name.starts_with('.'));
        let open = |name: &String| (folder.join(name), Self::open(&folder.join(name), job));
        let opened: Vec<_> = names.par_iter().map(open).collect();
        job.proceed()?;
        let (mut backups, mut broken) = (Vec::new(), Vec::new());
        for (path, opened) in opened {
            match opened {
                Ok(backup) => backups.push(backup),
                Err(error) if path.to_string_lossy().ends_with(manifest::SUFFIX) => {
                    broken.push((path, error))
                }
                Err(_) => {}
            }
        }
        backups.sort_by_key(|backup| Reverse(backup.manifest.created_at));
        Ok((backups, broken))
    }

    /// A backup itself, or those in a folder.
    pub fn all_at(path: &Path, job: &Job) -> Result<(Vec<Self>, Unreadable)> {
        if !Self::is_folder_of_them(path) {
            return Ok((vec![Self::open(path, job)?], Vec::new()));
        }
        let (backups, broken) = Self::all_in(path, job)?;
        if backups.is_empty() && broken.is_empty() {
            return Err(Error::NoBackup { path: path.display().to_string() });
        }
        Ok((backups, broken))
    }

    /// False for one backup, also if it is unpacked, and for one snapshot.
    pub fn is_folder_of_them(path: &Path) -> bool {
        match VaultPath::parse(path) {
            Some(path) => path.snapshot.is_none(),
            None => path.is_dir() && !path.join(manifest::NAME).exists(),
        }
    }

    pub fn is_in_vault(&self) -> bool {
        self.part.is_some()
    }

    /// Only the user's own computers have the key of a vault.
    pub fn is_trusted(&self, env: &Environment) -> bool {
        self.is_in_vault() || self.is_own(env)
    }

    /// Of one in a vault, only `sessions` are then read, or with none, all; and its project files
    /// only if `has_project`. A ZIP is at hand, and stays whole.
    pub fn narrowed(mut self, sessions: Option<&HashSet<String>>, has_project: bool) -> Self {
        if let Some(part) = &mut self.part {
            part.has_project = has_project;
            self.manifest
                .sessions
                .retain(|row| sessions.is_none_or(|ids| ids.contains(&row.facts.id)));
        }
        self
    }

    /// It stays while the backup does, which in a vault outlasts its snapshot and its path.
    pub(crate) fn name(&self) -> String {
        match &self.part {
            Some(part) => format!("{}/{}", part.vault_id, self.manifest_digest.hex()),
            None => self.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// Whether all its files are there. Those of a ZIP are read; a vault reads its own in rotation.
    pub(crate) fn is_sound(&self, job: &Job) -> bool {
        match &self.part {
            Some(part) => part.files_of(self).is_ok_and(|files| files.is_whole),
            None => self.clone().verify(job).is_ok(),
        }
    }

    pub fn is_own(&self, env: &Environment) -> bool {
        BackupKey::find(env).is_some_and(|key| key.seal(&self.manifest_digest) == self.seal)
    }

    /// Opens its file again, to read single entries.
    pub fn tree(&self) -> Result<FileTree> {
        match &self.part {
            Some(part) => part.tree_of(self),
            None => contents(&FileTree::open(&self.path)?),
        }
    }

    pub fn verify(self, job: &Job) -> Result<VerifiedBackup> {
        let tree = self.tree()?;
        let index = self.index(&tree, job)?;
        let listed = self.listed_checksums();
        let expected = index.checksums.iter().chain(listed.iter().map(|(name, sum)| (name, sum)));
        let checked = tree.verify(expected, job)?;
        VerifiedBackup::new(self, &tree, checked, &index, None)
    }

    /// As [`Self::verify`], but of a damaged backup it gives the sessions and the files that still
    /// match their checksums. A SQLite store is of use only whole.
    pub fn salvage(mut self, job: &Job) -> Result<VerifiedBackup> {
        let damage = match self.clone().verify(job) {
            Err(error) if error != Error::Cancelled && self.manifest.store.is_none() => error,
            verified => return verified,
        };
        let tree = self.tree()?;
        let mut index = self.index(&tree, job).unwrap_or_default();
        let mut expected: HashMap<_, _> =
            std::mem::take(&mut index.checksums).into_iter().collect();
        expected.extend(self.listed_checksums());
        let checked = tree.matching(&expected, job)?;
        for (prefix, names) in
            [(manifest::HOME, &mut index.setup), (manifest::PROJECT, &mut index.project)]
        {
            names.retain(|name, _| {
                name.ends_with('/') || checked.by_name.contains_key(&format!("{prefix}{name}"))
            });
        }
        let is_whole = |row: &SavedSession| {
            row.files.iter().all(|it| checked.by_name.contains_key(&row.entry(it)))
        };
        self.manifest.sessions.retain(is_whole);
        VerifiedBackup::new(self, &tree, checked, &index, Some(damage))
    }

    /// The SHA-256 of each of its files that is there, in hex.
    pub fn checksums(&self, job: &Job) -> Result<HashSet<String>> {
        let tree = self.tree()?;
        let listed = self.index(&tree, job)?.checksums.into_iter();
        Ok(listed.filter(|(name, _)| tree.files.contains_key(name)).map(|(_, hex)| hex).collect())
    }

    /// The index of a backup that is to be written anew. What a vault has lost cannot be copied.
    pub(super) fn index_to_copy(&self, tree: &FileTree, job: &Job) -> Result<BackupIndex> {
        let mut index = self.index(tree, job)?;
        index.checksums.retain(|name, _| !self.is_in_vault() || tree.files.contains_key(name));
        Ok(index)
    }

    pub(super) fn index(&self, tree: &FileTree, job: &Job) -> Result<BackupIndex> {
        if let Some(part) = &self.part {
            return part.index(self);
        }
        let index = tree.manifest_bytes(manifest::INDEX, job)?;
        if digest_of(&index).hex() != self.manifest.index_sha256 {
            return Err(tree.mismatch(manifest::INDEX));
        }
        tree.parse(manifest::INDEX, &index)
    }

    /// By entry name, those that the manifest itself gives.
    fn listed_checksums(&self) -> Vec<(String, String)> {
        let rows = self.manifest.sessions.iter();
        let stored = self.manifest.store.iter().flat_map(|store| &store.files);
        rows.flat_map(|row| row.files.iter().map(|file| (row.entry(file), file.sha256.clone())))
            .chain(stored.map(|file| (SavedStore::entry(&file.name), file.sha256.clone())))
            .chain([(manifest::NAME.to_owned(), self.manifest_digest.hex().to_owned())])
            .collect()
    }

    pub(super) fn describe(&self, env: &Environment, ledger: &BackupLedger) -> BackupFile {
        let check = ledger.check(&self.path);
        BackupFile {
            path: self.path.clone(),
            bytes: self.bytes,
            created_at: self.manifest.created_at,
            workspace: self.manifest.describe_workspace(),
            home: Some(self.manifest.home.clone()),
            own: self.is_trusted(env),
            sqlite_store: self.manifest.store.is_some(),
            sessions: self.manifest.count_sessions(),
            files: self.manifest.project_files(),
            verified_at: check.filter(|check| check.failure.is_none()).map(|check| check.at),
            failure: check.and_then(|check| check.failure.clone()).map(Into::into),
        }
    }

    pub(super) fn list(
        &self,
        env: &Environment,
        ledger: &BackupLedger,
        in_home: &HashSet<String>,
    ) -> BackupContents {
        let row = |row: &SavedSession| BackupSession {
            id: row.facts.id.clone(),
            title: row.facts.title.clone(),
            cwd: row.facts.cwd.clone(),
            subagent: row.facts.delegator.is_some(),
            in_store: row.in_store,
            in_home: in_home.contains(&row.facts.id),
            turns: row.facts.turns,
            bytes: row.bytes(),
        };
        BackupContents {
            file: self.describe(env, ledger),
            rows: self.manifest.sessions.iter().map(row).collect(),
            project: self.manifest.project.clone(),
        }
    }
}

impl VerifiedBackup {
    fn new(
        backup: Backup,
        tree: &FileTree,
        checked: VerifiedFiles,
        index: &BackupIndex,
        damage: Option<Error>,
    ) -> Result<Self> {
        Ok(Self {
            setup: PackedFolder::described(tree, &checked, manifest::HOME, &index.setup)?,
            project: PackedFolder::described(tree, &checked, manifest::PROJECT, &index.project)?,
            backup,
            damage,
            checked,
        })
    }

    pub fn has(&self, row: &SavedSession) -> bool {
        self.backup.manifest.sessions.iter().any(|own| own.location == row.location)
    }

    pub fn spilled_file(&self, file: &SavedFile) -> Option<&VerifiedBlob> {
        self.checked.by_name.get(&SavedSession::spilled_entry(file))
    }

    pub fn file(&self, row: &SavedSession, file: &SavedFile) -> &VerifiedBlob {
        &self.checked.by_name[&row.entry(file)]
    }

    pub fn store_file(&self, file: &SavedFile) -> &VerifiedBlob {
        &self.checked.by_name[&SavedStore::entry(&file.name)]
    }

    /// Newest first.
    pub fn bundled_logs(&self, row: &SavedSession) -> Vec<BundledLog> {
        let bundled = |file| BundledLog {
            title: row.facts.title.clone(),
            workspace_title: self.backup.manifest.workspace.as_ref().map(|it| it.title.clone()),
            pinned: row.pin.is_some(),
            archived: row.archived,
            ..BundledLog::new(
                LogBlob::new(self.file(row, file).blob.clone(), &row.entry(file)),
                row.facts.id.clone(),
            )
        };
        row.logs().map(bundled).collect()
    }

    pub fn bundle(&self) -> Bundle {
        let manifest = &self.backup.manifest;
        let project = manifest.folder().filter(|_| manifest.project_files() > 0);
        Bundle {
            bundled_logs: manifest.sessions.iter().flat_map(|row| self.bundled_logs(row)).collect(),
            contents: self.checked.by_content.clone(),
            homes: Vec::new(),
            in_store: (manifest.sessions.iter().filter(|row| row.in_store))
                .map(|row| row.facts.id.clone())
                .collect(),
            projects: project
                .map(|path| (path.to_owned(), self.project.clone()))
                .into_iter()
                .collect(),
        }
    }
}

fn contents(tree: &FileTree) -> Result<FileTree> {
    let folder = tree.folder_of(manifest::NAME);
    Ok(tree
        .within(folder.ok_or_else(|| Error::NotBackup { path: tree.path.display().to_string() })?))
}

pub(super) fn describe_broken(path: PathBuf, error: Error) -> BackupFile {
    let metadata = path.metadata().ok();
    let modified =
        metadata.as_ref().and_then(|it| jiff::Timestamp::try_from(it.modified().ok()?).ok());
    BackupFile {
        bytes: metadata.map_or(0, |it| it.len()),
        created_at: modified.map_or(0, |time| time.as_millisecond()),
        workspace: None,
        sqlite_store: false,
        home: None,
        own: false,
        sessions: 0,
        files: 0,
        verified_at: None,
        failure: Some(error.into()),
        path,
    }
}

/// Reads logs out of backups, of which it opens each once.
#[derive(Default)]
pub struct OpenBackups(HashMap<PathBuf, FileTree>);

impl OpenBackups {
    pub fn log(&mut self, backup: &Backup, entry: &str) -> Result<LogBlob> {
        if !self.0.contains_key(&backup.path) {
            self.0.insert(backup.path.clone(), backup.tree()?);
        }
        Ok(LogBlob::new(self.0[&backup.path].get(entry)?.clone(), entry))
    }

    /// Of the session's newest log.
    pub fn conversation(
        &mut self,
        (backup, row): (&Backup, &SavedSession),
        job: &Job,
    ) -> Result<MessageHashes> {
        let file =
            row.logs().next().ok_or_else(|| Error::NoSession { id: row.facts.id.clone() })?;
        let log = self.log(backup, &row.entry(file))?;
        log.check_limits(job).and_then(|()| log.conversation(job))
    }

    pub fn close(&mut self, backup: &Backup) {
        self.0.remove(&backup.path);
    }
}
