//! Every backup in the folders that a home has been backed up to, and in the vaults.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use drydock_base::Environment;
use drydock_base::api::{ALL_VAULTS, BackupSettings, Error, Job, Result};
use indexmap::IndexSet;

use crate::ledger::{BackupLedger, BackupRun};
use crate::read::Unreadable;
use crate::vault::VaultPath;
use crate::{Backup, Backups, HomeIdentity};

/// Each list has the newest first.
#[derive(Default)]
pub struct KnownBackups {
    /// This installation made them, of this home.
    pub own: Vec<Backup>,
    pub others: Vec<Backup>,
    /// Files, and folders whose drive is not there.
    pub(super) unreadable: Unreadable,
    /// Chosen folders that had backups and have none. They were deleted, or are on another drive.
    pub(super) emptied: Vec<PathBuf>,
    /// The places of vaults that this computer no longer uses.
    pub left_vaults: Vec<String>,
}

impl KnownBackups {
    /// The backups, and the folders of backups, that could not be read.
    pub fn unreadable_paths(&self) -> Vec<String> {
        self.unreadable.iter().map(|(path, _)| path.display().to_string()).collect()
    }

    /// Where the text of `ids` is or may be, and cannot be erased, each with the reason.
    pub fn out_of_reach(&self, ids: &[String]) -> Vec<(String, String)> {
        let others =
            self.others.iter().filter(|it| ids.iter().any(|id| it.manifest.has_text_of(id)));
        let place =
            |it: &Backup| it.vault().map_or(it.path.display().to_string(), |(place, _)| place);
        let others =
            others.map(|it| (place(it), "it is a backup of another home or computer".to_owned()));
        let unreadable =
            self.unreadable.iter().map(|(path, why)| (path.display().to_string(), why.to_string()));
        IndexSet::<_>::from_iter(others.chain(unreadable)).into_iter().collect()
    }
}

pub(crate) fn is_lost_home(path: &str) -> bool {
    dsh_home::Home::find(path.as_ref()).is_none()
}

impl Backup {
    /// A home that is lost and made again has a new id, and the same path.
    pub fn is_of(&self, home: &HomeIdentity, env: &Environment) -> bool {
        let manifest = &self.manifest;
        let has_moved = match &manifest.home_id {
            Some(id) => home.id.as_ref() == Some(id),
            None => home.former_paths.contains(&manifest.home),
        };
        (manifest.home == home.path || has_moved) && self.is_own(env)
    }
}

impl Backups {
    /// Vaults are as they were last seen, so it needs no network.
    pub fn known(&self, job: &Job) -> KnownBackups {
        self.find_known(false, job)
    }

    /// With `is_current`, each vault is listed anew, since another computer may have written to it.
    /// This computer's snapshots of a home that is gone count as its own: nothing else could erase them.
    pub fn known_to_erase(&self, is_current: bool, job: &Job) -> KnownBackups {
        let mut known = self.find_known(is_current, job);
        let is_of_lost_home = |it: &mut Backup| {
            it.is_in_vault() && it.is_own(&self.env) && is_lost_home(&it.manifest.home)
        };
        known.own.extend(known.others.extract_if(.., is_of_lost_home));
        for left in self.env.left_vaults().unwrap_or_default() {
            let is_deleted = |folder: &Path| {
                !folder.exists() && !self.is_unplugged(folder, &BackupRun::default())
            };
            if !left.place.folder().is_some_and(is_deleted) {
                known.left_vaults.push(left.place.address);
            }
        }
        known
    }

    fn find_known(&self, is_current: bool, job: &Job) -> KnownBackups {
        let (identity, ledger) = (self.identity(), BackupLedger::read(&self.env));
        let mut folders: BTreeSet<_> = ledger.runs_of(&identity).map(|it| it.0.clone()).collect();
        let settings = self.settings().unwrap_or_default();
        let usual = self.env.backup_folder(&settings);
        folders.insert(usual.clone());
        let (mut known, mut all) = (KnownBackups::default(), Vec::new());
        for folder in folders {
            let run = ledger.run(&identity, &folder);
            let is_chosen = settings.folder.is_some() && folder == usual;
            let is_missing = is_chosen && !folder.is_dir() || self.is_unplugged(&folder, &run);
            if is_missing && !run.current.is_empty() {
                let error = Error::BackupFolderMissing { path: folder.display().to_string() };
                known.unreadable.push((folder, error));
                continue;
            }
            let (backups, unreadable) = Backup::all_in(&folder, job)
                .unwrap_or_else(|error| (Vec::new(), vec![(folder.clone(), error)]));
            let is_default = folder == self.env.backup_folder(&BackupSettings::default());
            if backups.is_empty() && unreadable.is_empty() && !run.current.is_empty() && !is_default
            {
                known.emptied.push(folder);
            }
            known.unreadable.extend(unreadable);
            all.extend(backups);
        }
        match self.in_vaults(&VaultPath::default(), is_current, job) {
            Ok((backups, unreadable)) => {
                all.extend(backups);
                known.unreadable.extend(unreadable);
            }
            Err(error) => known.unreadable.push((ALL_VAULTS.into(), error)),
        }
        (known.own, known.others) = all.into_iter().partition(|it| it.is_of(&identity, &self.env));
        for backups in [&mut known.own, &mut known.others] {
            backups.sort_by_key(|backup| Reverse(backup.manifest.created_at));
        }
        known
    }

    /// Where this home has backups among `backups`, drops those of this computer's other homes that
    /// still exist. Returns their paths too.
    pub fn without_other_homes(&self, mut backups: Vec<Backup>) -> (Vec<Backup>, BTreeSet<String>) {
        let identity = self.identity();
        if !backups.iter().any(|backup| backup.is_of(&identity, &self.env)) {
            return (backups, BTreeSet::new());
        }
        let is_anothers = |backup: &mut Backup| {
            backup.is_own(&self.env)
                && !backup.is_of(&identity, &self.env)
                && !is_lost_home(&backup.manifest.home)
        };
        let others = backups.extract_if(.., is_anothers).map(|it| it.manifest.home).collect();
        (backups, others)
    }

    /// Those in `folder` that this installation made of this home, newest first.
    pub(super) fn own_backups(&self, folder: &Path, job: &Job) -> Result<Vec<Backup>> {
        let (identity, (mut backups, _)) = (self.identity(), Backup::all_in(folder, job)?);
        backups.retain(|backup| backup.is_of(&identity, &self.env));
        Ok(backups)
    }
}
