//! Backs up a whole home. One workspace that fails does not stop the others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use dsh_home::files;
use rayon::prelude::*;

use super::ledger::{Keeper, Ledger, Run};
use super::manifest::{Series, Workspace};
use super::read::Backup;
use super::seal::Key;
use super::shipment::{Common, Setup, Shipment, Shipped, describe, unfinished_prefix};
use crate::Drydock;
use crate::api::{BackupReport, BackupSettings, Error, Job, Phase, ProjectFiles, Result, Skipped};

/// Writes a shipment, or only says what it would be.
type Carrier<'a> = dyn Fn(&Shipment, &dyn Fn()) -> Result<Shipped> + Sync + 'a;

impl Drydock {
    /// Says what [`Self::back_up`] would write, and writes nothing.
    pub fn preview_backup(&self, settings: &BackupSettings, job: &Job) -> Result<BackupReport> {
        let folder = self.check_backup_folder(settings)?;
        let look = |shipment: &Shipment, _: &dyn Fn()| {
            Ok(Shipped { backed_up: shipment.preview(&folder), skipped: Vec::new() })
        };
        Ok(self.dispatch(settings, &folder, &Ledger::read(&self.env), &look, job)?.0)
    }

    /// A folder other than the saved one is made if need be. The saved one may be on a drive that is
    /// unplugged, so it never is.
    pub fn back_up(&self, settings: &BackupSettings, job: &Job) -> Result<BackupReport> {
        let folder = self.check_backup_folder(settings)?;
        let keeper = Keeper::wait(&self.env)?;
        let mut ledger = Ledger::read(&self.env);
        let (now, earlier) =
            (self.env.now().as_millisecond(), ledger.run(&self.home_name(), &folder));
        let mut run = Run { attempted_at: Some(now), ..earlier };
        let result = self.write_all(settings, &folder, &keeper, &ledger, job);
        match &result {
            Err(Error::Cancelled) => {}
            Err(error) => run.failures = vec![error.clone()],
            Ok((report, complete)) => {
                run.failures = report.skipped.iter().map(|it| it.failure.error.clone()).collect();
                run.succeeded_at = run.failures.is_empty().then_some(now).or(run.succeeded_at);
                run.current.clone_from(complete);
                let asking = report.archives.iter().flat_map(|archive| &archive.files);
                run.asking = asking.filter(|files| files.asks.is_some()).cloned().collect();
                for archive in report.archives.iter().filter(|archive| !archive.unchanged) {
                    ledger.note_check(&archive.path, now, None);
                }
            }
        }
        ledger.runs.entry(self.home_name()).or_default().insert(folder, run);
        let saved = ledger.save(&self.env, &keeper);
        result.and_then(|(report, _)| saved.map(|()| report))
    }

    fn write_all(
        &self,
        settings: &BackupSettings,
        folder: &Path,
        keeper: &Keeper,
        ledger: &Ledger,
        job: &Job,
    ) -> Result<(BackupReport, Vec<PathBuf>)> {
        if !self.home.folder().is_dir() {
            return Err(Error::NoHome { path: self.home_name() });
        }
        if !folder.is_dir()
            && self.backup_settings()?.folder.is_some_and(|saved| files::resolve(&saved) == folder)
        {
            return Err(Error::BackupFolderMissing { path: folder.display().to_string() });
        }
        files::create_folder(folder)?;
        let unfinished = unfinished_prefix(&self.home_name());
        for name in files::names_in(folder)?.iter().filter(|name| name.starts_with(&unfinished)) {
            files::remove(&folder.join(name))?;
        }
        let key = Key::find_or_make(&self.env, keeper)?;
        let write = |shipment: &Shipment, tick: &dyn Fn()| shipment.ship(folder, &key, job, tick);
        let (mut report, complete) = self.dispatch(settings, folder, ledger, &write, job)?;
        self.prune(&mut report, settings.keep, job)?;
        Ok((report, complete))
    }

    /// Also returns the backups that lack nothing, and so need not be written again.
    fn dispatch(
        &self,
        settings: &BackupSettings,
        folder: &Path,
        ledger: &Ledger,
        carry: &Carrier,
        job: &Job,
    ) -> Result<(BackupReport, Vec<PathBuf>)> {
        let rules = self.file_rules(settings, folder)?;
        let current = self.current_backups(folder, ledger, job);
        let earlier = current.values().flat_map(|backup| &backup.manifest.sessions);
        let inventory = self.inventory(&earlier.map(|row| (&row.location, row)).collect(), job)?;
        let common = Common {
            home: &self.home,
            home_name: self.home_name(),
            now: self.env.now(),
            registry_is_broken: inventory.registry_is_broken,
            setup: Setup::of(&self.home, &rules, job)?,
            notes: crate::notes::BookFile::all_in(&self.home),
            put_away: inventory.put_away,
        };
        let total = inventory.groups.iter().map(|(_, rows)| rows.len()).sum();
        let done = AtomicUsize::new(0);
        let tick =
            || drop(job.report(Phase::Writing, done.fetch_add(1, Ordering::Relaxed) + 1, total));

        let subject_of = |workspace: &Option<Workspace>| match workspace {
            Some(workspace) => (workspace.path.clone(), Some(workspace.title.clone())),
            None => ("ungrouped".to_owned(), None),
        };
        let mut subjects: Vec<_> =
            inventory.groups.iter().map(|(workspace, _)| subject_of(workspace)).collect();
        let carry_if_changed = |shipment: Shipment| match current.get(&shipment.manifest.series()) {
            Some(backup) if backup.manifest.fingerprint == shipment.manifest.fingerprint => {
                Ok(unchanged(backup, shipment.manifest.project))
            }
            _ => carry_even_without_files(shipment, carry, &tick),
        };
        let send = |(workspace, rows): (Option<Workspace>, _)| {
            let project = workspace.as_ref().filter(|_| settings.files);
            let project = project.map(|it| rules.list_project(&it.path, job)).transpose()?;
            carry_if_changed(Shipment::new(&common, workspace, rows, project))
        };
        let mut results: Vec<_> =
            inventory.groups.into_par_iter().with_max_len(1).map(send).collect();
        if let Some(store) = inventory.store {
            subjects.push((dsh_home::sqlite_store::FOLDER.to_owned(), None));
            results.push(carry_if_changed(Shipment::of_store(&common, store)));
        }
        job.proceed()?;

        let (archives, removed, spared, mut complete) = <(_, _, _, Vec<_>)>::default();
        let mut report = BackupReport {
            folder: folder.to_owned(),
            archives,
            skipped: inventory.skipped,
            removed,
            spared,
        };
        for ((subject, title), result) in subjects.into_iter().zip(results) {
            match result {
                Ok(Shipped { backed_up, skipped }) => {
                    complete.extend(skipped.is_empty().then(|| backed_up.path.clone()));
                    report.archives.push(backed_up);
                    report.skipped.extend(skipped);
                }
                Err(error) => report.skipped.push(Skipped::new(&subject, title, error)),
            }
        }
        Ok((report, complete))
    }

    /// Of each series, the newest backups that were good when last read, and are untouched since.
    fn current_backups(
        &self,
        folder: &Path,
        ledger: &Ledger,
        job: &Job,
    ) -> HashMap<Series, Backup> {
        let is_good =
            |path: &PathBuf| ledger.check(path).is_some_and(|check| check.failure.is_none());
        let paths = ledger.run(&self.home_name(), folder).current.into_par_iter().filter(is_good);
        let backups = paths.filter_map(|path| Backup::open(&path, job).ok());
        backups.map(|backup| (backup.manifest.series(), backup)).collect()
    }
}

fn unchanged(backup: &Backup, listed: Option<ProjectFiles>) -> Shipped {
    let manifest = &backup.manifest;
    // A file that could not be read has not become readable by staying the same.
    let files = manifest
        .project
        .clone()
        .filter(|packed| Some(packed.files) != listed.as_ref().map(|it| it.files));
    let backed_up = crate::api::BackedUp {
        unchanged: true,
        files: files.or(listed),
        ..describe(manifest, backup.path.clone(), backup.bytes)
    };
    Shipped { backed_up, skipped: Vec::new() }
}

/// Conversations matter most, and may fit where a project does not.
fn carry_even_without_files(
    shipment: Shipment,
    carry: &Carrier,
    tick: &dyn Fn(),
) -> Result<Shipped> {
    match carry(&shipment, tick) {
        Err(error) if error != Error::Cancelled && shipment.manifest.project_files() > 0 => {
            let folder = shipment.manifest.folder().unwrap_or_default().to_owned();
            let mut shipped = carry(&shipment.without_files(), &|| ())?;
            shipped.skipped.push(Skipped::new(&folder, None, error));
            Ok(shipped)
        }
        carried => carried,
    }
}
