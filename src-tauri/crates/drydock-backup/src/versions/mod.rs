//! A session's earlier states: its undo copies, and its copies in backups and vaults.

mod turns;

use std::collections::HashSet;

use drydock_base::api::{Error, Job, Result, Version, VersionSource, Versions};
use drydock_base::resolve_id;
use drydock_catalogue::{HomeView, SessionEntry};
use drydock_journal::{UndoCopy, id_of_undo_copy, version_id};

use crate::ledger::BackupLedger;
use crate::manifest::SavedSession;
use crate::{Backup, Backups, KnownBackups};
pub use turns::count_turns_missing_from;

/// A version, and where it is kept.
pub struct StoredVersion {
    pub version: Version,
    pub place: VersionLocation,
}

pub enum VersionLocation {
    Undo(UndoCopy, Box<SessionEntry>),
    Backup(Box<Backup>, Box<SavedSession>),
}

impl StoredVersion {
    /// None if the folder has no log.
    fn of_undo_copy(copy: UndoCopy) -> Option<Self> {
        let entry = SessionEntry::read(&copy.folder, &copy.location).ok()??;
        let change = copy.replaced_by.as_ref();
        let version = Version {
            id: id_of_undo_copy(&copy.holding, &copy.location),
            time: change.map_or(entry.log.modified_millis(), |change| change.time),
            turns: entry.summary.turns,
            source: VersionSource::Undo,
            title: entry.summary.title.clone(),
            cwd: entry.cwd().map(str::to_owned),
            bytes: entry.folder.bytes,
            before: change.map(|change| change.action),
            path: None,
        };
        Some(Self { version, place: VersionLocation::Undo(copy, entry.into()) })
    }

    fn in_backup(backup: &Backup, row: &SavedSession) -> Self {
        let (name, vault) = (backup.name(), backup.vault());
        let version = Version {
            id: version_id("backup", &format!("{name}/{}", row.location)),
            time: backup.manifest.created_at,
            turns: row.facts.turns,
            source: if vault.is_some() { VersionSource::Vault } else { VersionSource::Backup },
            title: row.facts.title.clone(),
            cwd: row.facts.cwd.clone(),
            bytes: row.bytes(),
            before: None,
            path: Some(vault.map_or(backup.path.clone(), |(place, _)| place.into())),
        };
        Self { version, place: VersionLocation::Backup(backup.clone().into(), row.clone().into()) }
    }
}

impl Backups {
    /// The session need not be in the home any more. Of equal copies in backups, only the newest
    /// that is not known to be damaged is listed.
    pub fn versions(&self, view: &HomeView, id: &str, job: &Job) -> Result<Versions> {
        let known = self.known(job);
        let (id, mut all) = self.versions_in(&known, view, id, job)?;
        let (damaged, mut seen) = (BackupLedger::read(&self.env).damaged(), HashSet::new());
        all.retain(|kept| match &kept.place {
            VersionLocation::Undo(..) => true,
            VersionLocation::Backup(backup, row) => {
                let checksum = row.logs().next().map(|log| log.sha256.clone());
                if damaged.contains(&backup.path) {
                    !seen.contains(&checksum)
                } else {
                    seen.insert(checksum)
                }
            }
        });
        let versions = all.into_iter().map(|kept| kept.version).collect();
        let out_of_reach = known.unreadable_paths();
        Ok(Versions { id, versions, out_of_reach })
    }

    /// The whole id of the session that `given` names, and all its versions, newest first.
    pub fn kept_versions(
        &self,
        view: &HomeView,
        given: &str,
        job: &Job,
    ) -> Result<(String, Vec<StoredVersion>)> {
        self.versions_in(&self.known(job), view, given, job)
    }

    fn versions_in(
        &self,
        known: &KnownBackups,
        view: &HomeView,
        given: &str,
        job: &Job,
    ) -> Result<(String, Vec<StoredVersion>)> {
        let copies = self.journal.undo_copies()?;
        let backups = || known.own.iter().chain(&known.others);
        let rows =
            || backups().flat_map(|it| it.manifest.sessions.iter().map(move |row| (it, row)));

        let mut ids: HashSet<_> = view.sessions().map(|entry| entry.id()).collect();
        ids.extend(copies.iter().map(|copy| copy.session.clone()));
        ids.extend(rows().map(|(_, row)| row.facts.id.clone()));
        ids.extend(self.journal.trash()?.into_iter().flat_map(|entry| entry.session_ids));
        let id = resolve_id(given, ids.iter().map(String::as_str))?;
        let id = id.ok_or_else(|| view.no_session(given))?.to_owned();

        let copies = copies.into_iter().rev().filter(|copy| copy.session == id);
        let mut all: Vec<_> = copies.filter_map(StoredVersion::of_undo_copy).collect();
        let rows = rows().filter(|(_, row)| row.facts.id == id && row.logs().next().is_some());
        all.extend(rows.map(|(backup, row)| StoredVersion::in_backup(backup, row)));
        all.sort_by_key(|kept| std::cmp::Reverse(kept.version.time));
        job.proceed()?;
        Ok((id, all))
    }
}

/// Where `version` is among those of the session `id`.
pub fn position(all: &[StoredVersion], id: &str, version: &str) -> Result<usize> {
    let found = all.iter().position(|kept| kept.version.id == version);
    found.ok_or_else(|| Error::NoVersion { id: id.to_owned(), version: version.to_owned() })
}
