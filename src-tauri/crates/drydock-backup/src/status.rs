//! What is backed up, and what is not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use drydock_base::api::{
    BackupContents, BackupFile, BackupStatus, Error, Job, LastBackup, ProjectFiles, Result,
    VaultStatus,
};
use dsh_home::{Folder, Listing, Location, files};
use parking_lot::Mutex;

use crate::ledger::{BackupLedger, look_at};
use crate::read::{describe_broken, resolve_path};
use crate::{Backup, Backups, HomeIdentity};

/// The sessions in each backup that has been asked about, kept while its file stays the same.
#[derive(Default)]
pub struct BackupContentsCache(Mutex<HashMap<PathBuf, CachedContents>>);

struct CachedContents {
    file: Option<(u64, SystemTime)>,
    sessions: Arc<[CachedSession]>,
}

struct CachedSession {
    id: String,
    /// It differs from the id only in a misplaced session.
    id_of_folder: String,
    has_turns: bool,
}

impl BackupContentsCache {
    /// Of all of `backups` that can be read. It forgets those that are gone.
    fn of<'a>(&self, backups: impl Iterator<Item = &'a PathBuf>) -> Vec<Arc<[CachedSession]>> {
        let mut lists = self.0.lock();
        lists.retain(|path, list| look_at(path) == list.file);
        let mut found = Vec::new();
        for path in backups {
            if !lists.contains_key(path) {
                let file = look_at(path);
                let Ok(backup) = Backup::open(path, &Job::default()) else { continue };
                let sessions = backup.manifest.sessions.into_iter().map(|row| CachedSession {
                    id_of_folder: row.location.id(),
                    has_turns: row.facts.turns > 0,
                    id: row.facts.id,
                });
                lists.insert(path.clone(), CachedContents { file, sessions: sessions.collect() });
            }
            found.push(lists[path].sessions.clone());
        }
        found
    }
}

impl Backups {
    pub fn status(&self) -> Result<BackupStatus> {
        let settings = self.settings()?;
        let destination = self.destination(settings.folder.clone())?;
        let ledger = BackupLedger::read(&self.env);
        let identity = self.identity();
        let mut run = ledger.run(&identity, &destination.folder);
        let vaults = self.vault_summary()?;
        let mut unsaved = 0;
        if !destination.missing || vaults.has_sound_vault {
            let all = ledger.runs_of(&identity).flat_map(|(_, run)| &run.current);
            let sound: Vec<_> = all.filter(|it| ledger.is_good(it)).collect();
            unsaved = self.count_unsaved(&sound, &vaults.saved);
        }
        if !destination.missing
            && let Some(path) = run.current.iter().find(|it| !ledger.is_good(it))
        {
            run.failures.push(Error::BackupLost { path: path.display().to_string() });
            run.succeeded_at = None;
        }
        let elsewhere = newest_sound_run(&ledger, &identity)
            .filter(|it| it.folder != destination.folder && Some(it.at) > run.succeeded_at);
        let now = self.env.now().as_millisecond();
        let overdue = run.is_overdue(settings.schedule, now);
        let has_worked =
            (run.succeeded_at.is_some() || elsewhere.is_some()) && run.failures.is_empty();
        let is_unanswered = |files: &ProjectFiles| {
            settings.files && !settings.large_folders.contains(&files.folder)
        };
        for files in vaults.asking {
            if run.asking.iter().all(|known| known.folder != files.folder) {
                run.asking.push(files);
            }
        }
        let saved_at = vaults.vaults.iter().filter_map(|vault| vault.saved_at).max();
        let has_failed = |vault: &VaultStatus| !vault.failures.is_empty() && !vault.is_waiting;
        let has_sound_zips = has_worked && !overdue && !destination.missing;
        Ok(BackupStatus {
            is_safe: unsaved == 0 && (has_sound_zips || vaults.has_sound_vault),
            // The sample home lies among Drydock's own files.
            offers_vault: vaults.vaults.is_empty()
                && self.home.root().parent() != Some(&self.env.data_dir),
            last_saved_at: saved_at.max(elsewhere.as_ref().map(|it| it.at)).max(run.succeeded_at),
            has_failed: !run.failures.is_empty() || vaults.vaults.iter().any(has_failed),
            vaults: vaults.vaults,
            due_at: run.next_due_at(settings.schedule, now),
            backed_up_at: run.succeeded_at,
            failures: run.failures.into_iter().map(Into::into).collect(),
            asking: run.asking.into_iter().filter(is_unanswered).collect(),
            elsewhere,
            overdue,
            unsaved,
            destination,
            settings,
        })
    }

    fn count_unsaved(&self, backups: &[&PathBuf], in_vaults: &[String]) -> u32 {
        let lists = self.contents.of(backups.iter().copied());
        let saved: HashSet<_> = lists
            .iter()
            .flat_map(|it| it.iter())
            .map(|it| &it.id_of_folder)
            .chain(in_vaults)
            .collect();
        let has_log = |location: &&Location| {
            Folder::read(&self.home.session_folder(location)).is_ok_and(|it| it.current().is_some())
        };
        let all = Listing::read(self.home.sessions()).unwrap_or_default().locations;
        let unsaved = all.iter().filter(|location| !saved.contains(&location.id()));
        // Before the first backup, looking into every folder would tell nothing new.
        if saved.is_empty() {
            unsaved.count() as u32
        } else {
            unsaved.filter(has_log).count() as u32
        }
    }

    /// The sessions with turns that the last backup to each folder or vault held, or missed.
    pub(crate) fn backed_up_sessions(&self) -> BTreeSet<String> {
        let (identity, ledger) = (self.identity(), BackupLedger::read(&self.env));
        let mut ids = BTreeSet::from_iter(self.vault_summary().unwrap_or_default().expected);
        for (_, run) in ledger.runs_of(&identity) {
            ids.extend(run.gone.iter().cloned());
            for list in self.contents.of(run.current.iter()) {
                ids.extend(list.iter().filter(|it| it.has_turns).map(|it| it.id.clone()));
            }
        }
        ids
    }

    /// Every backup in `folder`, or else in this home's backup folder. Newest first.
    pub fn list(&self, folder: Option<&Path>, job: &Job) -> Result<Vec<BackupFile>> {
        let usual = || self.settings().map(|settings| self.env.backup_folder(&settings));
        let folder = folder.map_or_else(usual, |folder| Ok(files::resolve(folder)))?;
        let (ledger, (backups, broken)) =
            (BackupLedger::read(&self.env), Backup::all_in(&folder, job)?);
        let broken = broken.into_iter().map(|(path, error)| describe_broken(path, error));
        let mut all: Vec<_> =
            backups.iter().map(|it| it.describe(&self.env, &ledger)).chain(broken).collect();
        all.sort_by_key(|file| std::cmp::Reverse(file.created_at));
        Ok(all)
    }

    /// What restoring `path` would draw on: that backup, or those in a folder or a vault that are the newest to
    /// have some session or a project's files. Each lists only such sessions.
    pub fn contents(&self, path: &Path, job: &Job) -> Result<Vec<BackupContents>> {
        let (backups, _) = self.all_at(&resolve_path(path), job)?;
        let (backups, _) = self.without_other_homes(backups);
        let (ledger, mut contents) = (BackupLedger::read(&self.env), Vec::new());
        let (mut ids, mut series, mut projects) = (HashSet::new(), HashSet::new(), HashSet::new());
        let locations = Listing::read(self.home.sessions()).unwrap_or_default().locations;
        let in_home = locations.iter().map(Location::id).collect();
        for backup in &backups {
            let mut listed = backup.list(&self.env, &ledger, &in_home);
            listed.rows.retain(|row| !ids.contains(&row.id));
            ids.extend(listed.rows.iter().map(|row| row.id.clone()));
            let is_newest = series.insert(backup.manifest.series());
            let has_project = listed.file.files > 0 && projects.insert(backup.manifest.series());
            if is_newest || has_project || !listed.rows.is_empty() {
                contents.push(listed);
            }
        }
        Ok(contents)
    }
}

/// Among all folders that the home has been backed up to.
fn newest_sound_run(ledger: &BackupLedger, home: &HomeIdentity) -> Option<LastBackup> {
    let runs = ledger.runs_of(home).filter(|(_, run)| {
        run.failures.is_empty() && run.current.iter().all(|path| ledger.is_good(path))
    });
    runs.filter_map(|(folder, run)| {
        Some(LastBackup { folder: folder.clone(), at: run.succeeded_at? })
    })
    .max_by_key(|it| it.at)
}
