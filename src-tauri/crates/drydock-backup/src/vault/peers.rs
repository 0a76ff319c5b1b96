//! The newest snapshots of a vault's other computers. All in them is outside input.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use drydock_archive::{Blob, LogBlob, VerifiedBlob, entry_name};
use drydock_base::api::{Error, Job, Result, SyncComputer};
use drydock_base::{VaultRecord, notes_file};
use drydock_repository::{Access, Repository, StoredFile};
use dsh_log::attachment::Digest;
use rayon::prelude::*;

use super::Vault;
use super::snapshots::HomeSnapshot;
use crate::erase_secrets::attachment_at;
use crate::manifest::{self, SavedSession};
use crate::sync::{SyncRecords, SyncRun};
use crate::{Backup, Backups};

pub(crate) const RECORDS_IN_SNAPSHOT: &str = "sync/records.json";
/// Those of a million sessions are smaller.
const LARGEST_RECORDS: u64 = 512 << 20;
const LARGEST_NOTES: u64 = 16 << 20;

/// One home of another computer.
pub struct Peer {
    pub computer: String,
    pub records: SyncRecords,
    vault: VaultRecord,
    repository: Repository,
    snapshot: HomeSnapshot,
    contents: OnceLock<Result<PeerContents>>,
    /// By digest, the entry of each attachment.
    attachments: OnceLock<HashMap<Digest, String>>,
}

struct PeerContents {
    parts: Vec<Backup>,
    /// By id, the places of a session's part and of its row.
    rows: HashMap<String, (usize, usize)>,
}

#[derive(Clone, Copy)]
pub struct PeerSession<'a> {
    pub peer: &'a Peer,
    pub row: &'a SavedSession,
    /// The folder of its workspace there. None if it is ungrouped.
    pub workspace: Option<&'a str>,
}

/// What one listing of each other computer has found.
pub struct PeerListing {
    vault: Vault,
    /// By computer.
    pub snapshots: BTreeMap<String, BTreeSet<String>>,
}

impl Backups {
    /// Retired computers are not asked.
    pub fn list_peers(
        &self,
        record: &VaultRecord,
        looks_for_computers: bool,
        job: &Job,
    ) -> Result<PeerListing> {
        let vault = Vault::open(&self.env, record, job)?;
        let mut computers = Vec::from_iter(vault.state().computers);
        if looks_for_computers {
            computers = vault.list_computers()?;
            if computers.is_empty() {
                return Err(Error::VaultMissing { place: vault.place() });
            }
        }
        let (own, retired) = (vault.own_computer(), self.sync_settings()?.retired);
        let mut snapshots = BTreeMap::new();
        for computer in computers {
            if Some(&computer) != own.as_ref() && !retired.contains(&computer) {
                let ids = vault.repository_of(&computer).list_snapshots()?;
                snapshots.insert(computer, ids);
            }
        }
        Ok(PeerListing { vault, snapshots })
    }
}

impl PeerListing {
    /// The listings and the bytes that it and its peers have fetched.
    pub fn traffic(&self) -> (u64, u64) {
        self.vault.storage.traffic()
    }

    /// Tells `run` of each computer, and why any cannot be read.
    pub fn open(&self, run: &mut SyncRun) -> Result<Vec<Peer>> {
        let (vault, lock) = (&self.vault, self.vault.wait_for_lock()?);
        // A prune moves data to other packs, and leaves the snapshots as they are.
        let (has_failed, mut peers) = (!std::mem::take(&mut run.failures).is_empty(), Vec::new());
        for (computer, ids) in self.snapshots.iter().filter(|(_, ids)| !ids.is_empty()) {
            match self.open_computer(computer, Some(ids).filter(|_| !has_failed)) {
                Ok(Some((described, homes))) => {
                    run.computers.retain(|known| known.id != *computer);
                    run.computers.push(described);
                    peers.extend(homes);
                }
                Ok(None) => {}
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => run.failures.push(error),
            }
        }
        let known = vault.state().computers;
        if run.computers.iter().any(|computer| !known.contains(&computer.id)) {
            let ids = run.computers.iter().map(|computer| computer.id.clone());
            vault.change_state(&lock, |state| state.computers.extend(ids))?;
        }
        Ok(peers)
    }

    /// If it has just the snapshots `listed` as it was last seen, the place is not asked again.
    fn open_computer(
        &self,
        computer: &str,
        listed: Option<&BTreeSet<String>>,
    ) -> Result<Option<(SyncComputer, Vec<Peer>)>> {
        let (place, key) = (self.vault.repository_of(computer), &self.vault.keys.key);
        let is_as_listed = |repository: &Repository| {
            let known = repository.snapshots().unwrap_or_default();
            Some(&known.into_iter().map(|it| it.id).collect()) == listed
        };
        let repository = match place.open(key, Access::Remembered) {
            Ok(remembered) if is_as_listed(&remembered) => remembered,
            _ => place.open(key, Access::Read).inspect(|it| drop(it.clean_cache()))?,
        };
        let snapshots = newest_of_each_home(HomeSnapshot::all_in(&repository)?);
        let Some(newest) = snapshots.first() else { return Ok(None) };
        let mut described = SyncComputer {
            id: computer.to_owned(),
            name: newest.stored.label.computer_name.clone(),
            heard_at: newest.stored.label.time,
            ..SyncComputer::default()
        };
        let mut peers = Vec::new();
        for snapshot in snapshots {
            // A home that cannot be written to has none.
            let Some(file) = repository.file(snapshot.stored.root, RECORDS_IN_SNAPSHOT)? else {
                continue;
            };
            let damaged = |detail: String| Error::VaultDamaged {
                place: repository.place().to_owned(),
                detail: format!("{RECORDS_IN_SNAPSHOT} of {computer}: {detail}"),
            };
            if file.size() > LARGEST_RECORDS {
                return Err(damaged("it is too large".to_owned()));
            }
            let records = SyncRecords::parse(&repository.read_and_keep(&file)?);
            let Some(records) = records.map_err(|error| damaged(error.to_string()))? else {
                described.is_newer = true;
                continue;
            };
            described.name = dsh_log::title::normalise(&records.name).unwrap_or(described.name);
            described.workspaces.extend(records.workspaces.keys().cloned());
            peers.push(Peer {
                computer: computer.to_owned(),
                records,
                vault: self.vault.record.clone(),
                repository: repository.clone(),
                snapshot,
                contents: OnceLock::new(),
                attachments: OnceLock::new(),
            });
        }
        Ok(Some((described, peers)))
    }
}

/// Of the homes that sync; or if none says so, of that which the computer saved first.
fn newest_of_each_home(mut snapshots: Vec<HomeSnapshot>) -> Vec<HomeSnapshot> {
    let first = snapshots.last().map(|it| (it.facts.home_id.clone(), it.stored.label.path.clone()));
    let mut seen = BTreeSet::new();
    snapshots.retain(|it| {
        let has_new_path = seen.insert(Some(it.stored.label.path.clone()));
        (it.facts.home_id.is_none() || seen.insert(it.facts.home_id.clone())) && has_new_path
    });
    if snapshots.iter().any(|it| it.facts.syncs) {
        snapshots.retain(|it| it.facts.syncs);
    } else if let Some((id, path)) = first {
        snapshots
            .retain(|it| it.stored.label.path == path || id.is_some() && it.facts.home_id == id);
    }
    snapshots
}

impl Peer {
    fn contents(&self) -> Result<&PeerContents> {
        let read = || {
            let parts = self.snapshot.parts(&self.vault, &self.repository)?.into_iter();
            let parts: Vec<_> =
                parts.map(|(_, part)| self.snapshot.open(part)).collect::<Result<_>>()?;
            let rows = parts.iter().enumerate().flat_map(|(part, backup)| {
                backup.manifest.sessions.iter().enumerate().map(move |(at, row)| ((part, at), row))
            });
            let rows = manifest::fullest_rows(rows).into_iter();
            let rows = rows.map(|(id, (place, _))| (id.to_owned(), place)).collect();
            Ok(PeerContents { parts, rows })
        };
        self.contents.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    /// It tells it from every other.
    pub fn name_of_home(&self) -> String {
        format!("{} {}", self.computer, self.snapshot.stored.label.path)
    }

    /// None if the snapshot lacks it.
    pub fn session(&self, id: &str) -> Result<Option<PeerSession<'_>>> {
        let contents = self.contents()?;
        Ok(contents.rows.get(id).map(|(part, at)| {
            let manifest = &contents.parts[*part].manifest;
            PeerSession { peer: self, row: &manifest.sessions[*at], workspace: manifest.folder() }
        }))
    }

    pub fn workspace_title(&self, folder: &str) -> Result<Option<&str>> {
        let mut workspaces = self.contents()?.parts.iter().flat_map(|it| &it.manifest.workspace);
        Ok(workspaces.find(|it| it.path == folder).map(|it| it.title.as_str()))
    }

    /// Whether its home shows a sign of a newer DSH.
    pub fn has_newer_dsh(&self) -> bool {
        self.contents().is_ok_and(|it| it.parts.iter().any(|part| part.manifest.newer_dsh))
    }

    fn file(&self, entry: &str) -> Result<Option<StoredFile>> {
        self.repository.file(self.snapshot.stored.root, entry)
    }

    fn blob(&self, file: &StoredFile) -> Blob {
        self.repository.blob(file, self.repository.place().into())
    }

    /// None if it has none, or if the file is not what its name says.
    pub fn attachment(&self, digest: &Digest, job: &Job) -> Result<Option<VerifiedBlob>> {
        let parts = &self.contents()?.parts;
        let entries = self.attachments.get_or_init(|| {
            let indexes = parts.par_iter().filter_map(|it| it.part.as_ref()?.index(it).ok());
            let names = indexes.flat_map_iter(|index| index.checksums.into_keys());
            names.filter_map(|name| Some((attachment_at(&name)?, name))).collect()
        });
        self.repository.check_reachable()?;
        let Some(entry) = entries.get(digest) else { return Ok(None) };
        let Some(file) = self.file(entry)? else { return Ok(None) };
        let blob = self.blob(&file);
        Ok((blob.digest(job)? == *digest).then(|| VerifiedBlob { blob, digest: digest.clone() }))
    }
}

impl PeerSession<'_> {
    /// With `keeps`, a later read of the same log fetches only what it has gained.
    pub fn log(&self, keeps: bool) -> Result<LogBlob> {
        let (repository, id) = (&self.peer.repository, &self.row.facts.id);
        let lost = || Error::VaultDamaged {
            place: repository.place().to_owned(),
            detail: format!("the log of {id} is lost"),
        };
        let entry = self.row.entry(self.row.logs().next().ok_or_else(lost)?);
        let file = self.peer.file(&entry)?.ok_or_else(lost)?;
        let blob = if keeps {
            repository.kept_blob(&file, repository.place().into())
        } else {
            self.peer.blob(&file)
        };
        Ok(LogBlob::new(blob, &entry))
    }

    /// The bytes of its file of notes.
    pub fn notes(&self, job: &Job) -> Result<Option<Vec<u8>>> {
        let name = entry_name::escape(&notes_file::name_of(&self.row.facts.id));
        let file = self.peer.file(&format!("{}{name}", manifest::HOME))?;
        file.map(|file| self.peer.blob(&file).start(LARGEST_NOTES, job)).transpose()
    }
}
