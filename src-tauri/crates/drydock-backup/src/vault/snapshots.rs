//! The snapshots of a vault, as backups.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use drydock_base::VaultRecord;
use drydock_base::api::{Error, Job, Result};
use drydock_repository::{Access, Repository, Snapshot, SnapshotLabel, StoredFolder};
use serde::{Deserialize, Serialize};

use super::part::{MANIFESTS, SnapshotPart};
use super::path::VaultPath;
use super::state::VaultState;
use super::{Vault, VaultLock};
use crate::inventory::fingerprint;
use crate::manifest::SavedSession;
use crate::read::Unreadable;
use crate::{Backup, Backups, HomeIdentity};

/// The description of a snapshot that Drydock took.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotFacts {
    /// Counts up within a repository. It gives the order, which a wrong clock cannot.
    pub number: u64,
    pub home_id: Option<String>,
    pub sessions: u32,
    /// Random, so that a computer knows its own from that of its copy.
    #[serde(default)]
    pub mark: String,
    /// The home syncs through this vault.
    #[serde(default)]
    pub syncs: bool,
}

impl SnapshotFacts {
    /// None unless Drydock took the snapshot.
    pub fn of(label: &SnapshotLabel) -> Option<Self> {
        serde_json::from_str(&label.description).ok()
    }
}

#[derive(Clone)]
pub struct HomeSnapshot {
    pub stored: Snapshot,
    pub facts: SnapshotFacts,
}

impl HomeSnapshot {
    /// Newest first.
    pub fn all_in(repository: &Repository) -> Result<Vec<Self>> {
        let of_drydock =
            |stored: Snapshot| Some(Self { facts: SnapshotFacts::of(&stored.label)?, stored });
        let mut all: Vec<_> = repository.snapshots()?.into_iter().filter_map(of_drydock).collect();
        all.sort_by_key(|snapshot| (Reverse(snapshot.facts.number), snapshot.stored.id.clone()));
        Ok(all)
    }

    /// As [`Backup::is_of`], in this computer's repository.
    pub fn is_of(&self, home: &HomeIdentity) -> bool {
        self.stored.label.path == home.path || home.id.is_some() && self.facts.home_id == home.id
    }

    /// Each with the folder of its descriptions, which is equal in all snapshots that share it.
    pub fn parts(
        &self,
        vault: &VaultRecord,
        repository: &Repository,
    ) -> Result<Vec<(StoredFolder, SnapshotPart)>> {
        let root = self.stored.root;
        let part = |name| SnapshotPart {
            repository: repository.clone(),
            vault_id: vault.id.clone(),
            root,
            name,
            has_project: true,
        };
        Ok(repository
            .folders_in(root, MANIFESTS)?
            .into_iter()
            .map(|(name, it)| (it, part(name)))
            .collect())
    }

    pub fn open(&self, part: SnapshotPart) -> Result<Backup> {
        let (vault, snapshot) = (Some(&*part.vault_id), Some(&*self.stored.id));
        let path = VaultPath { vault, snapshot, part: Some(&part.name) }.to_path();
        part.open(path)
    }
}

/// Goes through snapshots from the newest, and gives of each only what no newer one has as it is.
/// Most of a snapshot is in the one after it, so this keeps a long history small.
#[derive(Default)]
pub struct NewContents {
    parts: HashSet<StoredFolder>,
    rows: HashSet<String>,
}

impl NewContents {
    pub fn of(
        &mut self,
        snapshot: &HomeSnapshot,
        vault: &VaultRecord,
        repository: &Repository,
    ) -> Vec<Result<Backup>> {
        let parts = match snapshot.parts(vault, repository) {
            Ok(parts) => parts,
            Err(error) => return vec![Err(error)],
        };
        let mut found = Vec::new();
        for (_, part) in parts.into_iter().filter(|(folder, _)| self.parts.insert(*folder)) {
            found.push(snapshot.open(part).map(|mut backup| {
                let manifest = &mut backup.manifest;
                let home = (&manifest.home, &manifest.home_id);
                manifest
                    .sessions
                    .retain(|row| self.rows.insert(fingerprint(&(home, contents_of(row)))));
                manifest.sessions.shrink_to_fit();
                backup
            }));
        }
        found
    }
}

fn contents_of(row: &SavedSession) -> impl std::hash::Hash {
    let files = row.files.iter().chain(&row.spilled).map(|file| (&file.name, &file.sha256));
    (&row.location, Vec::from_iter(files), &row.lacks)
}

impl Vault {
    /// Each computer's, with the computer. To see them as they are now takes the lock, so while
    /// another Drydock has that, they are as it has last seen them.
    pub(super) fn repositories(
        &self,
        is_current: bool,
    ) -> Result<Vec<(String, Result<Repository>)>> {
        let mut lock = None;
        if is_current && !VaultLock::is_held(&self.env, &self.record) {
            let (lock, computers) =
                (lock.insert(self.wait_for_lock()?), self.computers_with_a_key()?);
            if computers.is_empty() {
                return Err(Error::VaultMissing { place: self.place() });
            }
            self.change_state(lock, |state| state.computers = computers.into_iter().collect())?;
            self.leave_shared_repository(lock)?;
        }
        let own = self.own_computer();
        let open = |computer: String| {
            let place = self.repository_of(&computer);
            let opened = match &lock {
                None => place.open(&self.keys.key, Access::Remembered),
                Some(_) if own.as_ref() != Some(&computer) => {
                    place.open(&self.keys.key, Access::Read).inspect(|it| drop(it.clean_cache()))
                }
                // What cannot be mended just now can still be read.
                Some(_) => (place.open(&self.keys.key, Access::Write))
                    .or_else(|_| place.open(&self.keys.key, Access::Remembered)),
            };
            (computer, opened)
        };
        Ok(self.state().computers.into_iter().map(open).collect())
    }
}

impl Backups {
    /// What `wanted` names. A whole vault gives each copy of a session once. What cannot be read is
    /// named by its place.
    pub(crate) fn in_vaults(
        &self,
        wanted: &VaultPath,
        is_current: bool,
        job: &Job,
    ) -> Result<(Vec<Backup>, Unreadable)> {
        let (mut backups, mut unreadable) = (Vec::new(), Unreadable::new());
        let mut records = self.env.vaults()?;
        records.retain(|record| wanted.vault.is_none_or(|id| id == record.id));
        for record in &records {
            let vault = Vault::open(&self.env, record, job);
            let repositories = vault.and_then(|vault| vault.repositories(is_current));
            let own = VaultState::read(&self.env, record).own_computer;
            let repositories =
                repositories.unwrap_or_else(|error| vec![(String::new(), Err(error))]);
            for (computer, repository) in repositories {
                let found = repository.and_then(|it| backups_in(record, &it, wanted, job));
                for backup in found.unwrap_or_else(|error| vec![Err(error)]) {
                    match backup.map_err(|error| (record.place.address.clone().into(), error)) {
                        // A copy of this computer seals with the same key.
                        Ok(backup) if own.as_ref().is_some_and(|own| *own != computer) => {
                            backups.push(Backup { seal: String::new(), ..backup })
                        }
                        Ok(backup) => backups.push(backup),
                        Err(failure) if unreadable.contains(&failure) => {}
                        Err(failure) => unreadable.push(failure),
                    }
                }
            }
        }
        job.proceed().map(|()| (backups, unreadable))
    }

    /// As [`Backup::all_at`], for a path in a vault too.
    pub fn all_at(&self, path: &Path, job: &Job) -> Result<(Vec<Backup>, Unreadable)> {
        let Some(wanted) = VaultPath::parse(path) else { return Backup::all_at(path, job) };
        self.vaults_at(wanted.vault)?;
        // One snapshot was named from a list, which has been brought up to date.
        let (mut backups, unreadable) = self.in_vaults(&wanted, wanted.snapshot.is_none(), job)?;
        backups.sort_by_key(|backup| Reverse(backup.manifest.created_at));
        match unreadable.first() {
            _ if !backups.is_empty() => Ok((backups, unreadable)),
            Some((_, error)) => Err(error.clone()),
            None => Err(Error::NoSnapshot { id: wanted.snapshot.unwrap_or_default().to_owned() }),
        }
    }

    /// Those of the files in the part at `path`. Erasing gives a snapshot a new id, so if that one is
    /// gone, they are those in any snapshot.
    pub fn checksums_in_vault(&self, path: &Path) -> HashSet<String> {
        let (job, wanted) = (Job::default(), VaultPath::parse(path).unwrap_or_default());
        let any_snapshot = VaultPath { snapshot: None, ..wanted };
        let found = self.all_at(path, &job).or_else(|_| self.in_vaults(&any_snapshot, true, &job));
        let mut parts = found.unwrap_or_default().0;
        parts.retain(|it| it.part.as_ref().map(|part| &*part.name) == wanted.part);
        parts.iter().flat_map(|part| part.checksums(&job).unwrap_or_default()).collect()
    }

    /// What History calls the backup, the snapshot or the vaults at `path`.
    pub fn name_of(&self, path: &Path) -> String {
        let Some(VaultPath { vault, snapshot, .. }) = VaultPath::parse(path) else {
            return path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        };
        let vaults = self.vaults_at(vault).unwrap_or_default();
        let places = Vec::from_iter(vaults.into_iter().map(|it| it.place.address)).join(", ");
        snapshot.map_or(places.clone(), |snapshot| format!("{places} ({snapshot})"))
    }

    /// As [`Backup::open`], for a path in a vault too.
    pub fn open(&self, path: &Path, job: &Job) -> Result<Backup> {
        match VaultPath::parse(path) {
            None => Backup::open(path, job),
            Some(VaultPath { part: Some(_), .. }) => Ok(self.all_at(path, job)?.0.swap_remove(0)),
            Some(_) => Err(Error::NotBackup { path: path.display().to_string() }),
        }
    }
}

fn backups_in(
    vault: &VaultRecord,
    repository: &Repository,
    wanted: &VaultPath,
    job: &Job,
) -> Result<Vec<Result<Backup>>> {
    let (mut found, mut new) = (Vec::new(), NewContents::default());
    for snapshot in HomeSnapshot::all_in(repository)? {
        job.proceed()?;
        match wanted.snapshot {
            None => found.extend(new.of(&snapshot, vault, repository)),
            Some(start) if snapshot.stored.id.starts_with(start) => {
                let parts = snapshot.parts(vault, repository)?.into_iter().map(|(_, part)| part);
                let parts = parts.filter(|part| wanted.part.is_none_or(|name| name == part.name));
                found.extend(parts.map(|part| snapshot.open(part)));
            }
            Some(_) => {}
        }
    }
    Ok(found)
}
