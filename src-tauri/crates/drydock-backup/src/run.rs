//! Backs up a whole home. One workspace that fails does not stop the others.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_archive::project::FileRules;
use drydock_base::api::{
    BackedUp, BackupReport, BackupSettings, Error, Job, Phase, ProjectFiles, Result, Skipped,
};
use drydock_base::notes_file::NotesFile;
use dsh_home::files;
use rayon::prelude::*;

use crate::key::BackupKey;
use crate::ledger::{BackupLedger, BackupLock, BackupRun};
use crate::manifest::{BackupSubject, SavedSession, SavedWorkspace};
use crate::spilled::SpilledOutput;
use crate::sync::{ObservedHome, PublishedRecords};
use crate::workspace_backup::{
    PresetsAndSkills, RunData, WorkspaceBackup, WrittenBackup, describe, unfinished_prefix,
};
use crate::{Backup, Backups};

/// A backup that has not changed is read again this often, since a disk can rot in silence.
const RECHECK_AFTER: i64 = 7 * 24 * 3_600_000;

/// Writes one workspace's backup, or only previews it.
type WriteBackupFn<'a> = dyn Fn(&WorkspaceBackup, &dyn Fn()) -> Result<WrittenBackup> + Sync + 'a;

/// One run's place, and what it starts from.
pub(crate) struct RunInput<'a> {
    pub settings: &'a BackupSettings,
    pub folder: PathBuf,
    /// Of each series, the newest backup, if it is good.
    pub current: &'a HashMap<BackupSubject, Backup>,
    /// No change to the home can be under way.
    pub has_lock: bool,
    /// It is for a snapshot, which tells other computers what has changed.
    pub updates_sync_records: bool,
}

pub(crate) struct RunResult {
    pub report: BackupReport,
    /// The backups that lack nothing, and so need not be written again.
    complete: Vec<PathBuf>,
    pub gone: BTreeSet<String>,
    pub sync_records: Option<PublishedRecords>,
}

impl Backups {
    /// Says what [`Self::back_up`] would write, and writes nothing.
    pub fn preview(&self, settings: &BackupSettings, job: &Job) -> Result<BackupReport> {
        let (folder, ledger) = (self.check_backup_folder(settings)?, BackupLedger::read(&self.env));
        let current = &current_backups(&ledger.run(&self.identity(), &folder), &ledger, job);
        let input =
            RunInput { settings, folder, current, has_lock: false, updates_sync_records: false };
        let look = |pending: &WorkspaceBackup, _: &dyn Fn()| {
            Ok(WrittenBackup { backed_up: pending.preview(&input.folder), skipped: Vec::new() })
        };
        Ok(self.dispatch(&input, &look, job)?.into_report())
    }

    /// Changes to the home wait until it is done: in the middle of one, a session is in neither place.
    pub fn back_up(&self, settings: &BackupSettings, job: &Job) -> Result<BackupReport> {
        let folder = self.check_backup_folder(settings)?;
        // A home that cannot be written to is not being changed.
        let home_lock =
            self.home.folder().is_dir().then(|| self.journal.wait_for_lock().ok()).flatten();
        self.store_identity()?;
        let (lock, identity) = (BackupLock::wait(&self.env)?, self.identity());
        let mut ledger = BackupLedger::read(&self.env);
        let now = self.env.now().as_millisecond();
        let mut run = BackupRun { attempted_at: Some(now), ..ledger.run(&identity, &folder) };
        let result = self.prepare_folder(&folder, &run, &lock).and_then(|key| {
            recheck(&run, &mut ledger, now, job);
            let current = &current_backups(&run, &ledger, job);
            let input = RunInput {
                settings,
                folder: folder.clone(),
                current,
                has_lock: home_lock.is_some(),
                updates_sync_records: false,
            };
            let write = |pending: &WorkspaceBackup, tick: &dyn Fn()| {
                pending.write(&folder, &key, job, tick)
            };
            let mut done = self.dispatch(&input, &write, job)?;
            drop(home_lock);
            self.prune(&mut done.report, settings.keep, job)?;
            Ok(done)
        });
        match &result {
            Err(Error::Cancelled) => {}
            Err(error) => run.failures = vec![error.clone()],
            Ok(RunResult { report, complete, gone, .. }) => {
                run.failures = report.skipped.iter().map(|it| it.failure.error.clone()).collect();
                run.succeeded_at = run.failures.is_empty().then_some(now).or(run.succeeded_at);
                (run.current, run.gone) = (complete.clone(), gone.clone());
                run.mount_point = Some(files::mount_point(&folder).to_owned());
                let asking = report.archives.iter().flat_map(|archive| &archive.files);
                run.asking = asking.filter(|files| files.asks.is_some()).cloned().collect();
                for archive in report.archives.iter().filter(|archive| !archive.unchanged) {
                    ledger.note_check(&archive.path, now, None);
                }
            }
        }
        ledger.note_run(&identity, folder, run);
        let saved = ledger.save(&self.env, &lock);
        result.and_then(|done| saved.map(|()| done.into_report()))
    }

    /// The saved folder may be on a drive that is unplugged, so that one is never made again.
    fn prepare_folder(
        &self,
        folder: &Path,
        run: &BackupRun,
        lock: &BackupLock,
    ) -> Result<BackupKey> {
        if !self.home.folder().is_dir() {
            return Err(Error::NoHome { path: self.home_name() });
        }
        if !folder.is_dir()
            && self.settings()?.folder.is_some_and(|saved| files::resolve(&saved) == folder)
        {
            return Err(Error::BackupFolderMissing { path: folder.display().to_string() });
        }
        self.make_backup_folder(folder, run)?;
        let key = BackupKey::find_or_make(&self.env, lock)?;
        let unfinished = unfinished_prefix(&self.identity(), &key);
        for name in files::names_in(folder)?.iter().filter(|name| name.starts_with(&unfinished)) {
            files::remove(&folder.join(name))?;
        }
        Ok(key)
    }

    /// Gives `write_backup` each workspace that has changed.
    pub(crate) fn dispatch(
        &self,
        input: &RunInput,
        write_backup: &WriteBackupFn,
        job: &Job,
    ) -> Result<RunResult> {
        let RunInput { settings, folder, current, has_lock, updates_sync_records } = input;
        let rules = FileRules::new(&self.env, &self.home, settings, folder)?;
        let earlier = current.values().flat_map(|backup| &backup.manifest.sessions);
        let earlier = earlier.map(|row| (&row.location, row)).collect();
        let spilled = SpilledOutput::new(&self.env.temp_dir, current.values());
        let inventory = self.inventory(&earlier, &spilled, *has_lock, job)?;
        let (mut removals, mut newer_dsh) = (self.journal.removals()?, self.home.has_newer_files());
        for row in inventory.groups.iter().flat_map(|(_, rows)| rows) {
            removals.note_return(&row.facts.id);
            newer_dsh |= row.facts.newer;
        }
        let shown = inventory.groups.iter().flat_map(|(workspace, _)| workspace).map(|it| &it.path);
        let all_workspaces =
            shown.chain(inventory.put_away.iter().map(|it| &it.path)).cloned().collect();
        let common = RunData {
            home: &self.home,
            identity: self.identity(),
            computer: BackupKey::find(&self.env).map(|key| key.computer()),
            all_workspaces: (!inventory.registry_is_broken).then_some(all_workspaces),
            removals,
            newer_dsh,
            spilled,
            now: self.env.now(),
            registry_is_broken: inventory.registry_is_broken,
            setup: PresetsAndSkills::of(&self.home, &rules, job)?,
            notes: NotesFile::all_in(&self.home),
            put_away: inventory.put_away,
        };
        let (mut groups, mut skipped, mut sync_records) =
            (inventory.groups, inventory.skipped, None);
        if *updates_sync_records && *has_lock {
            let has_registry = !common.registry_is_broken && self.home.registry_path().exists();
            let (notes, removals) = (&common.notes, &common.removals);
            match self.update_sync_records(&ObservedHome {
                home: &self.home,
                groups: &groups,
                notes,
                removals,
                has_registry,
            }) {
                Ok(records) => sync_records = Some(records),
                Err(Error::StalePlan) => return Err(Error::StalePlan),
                // The sessions are saved all the same.
                Err(error) => skipped.push(Skipped::new("sync", None, error)),
            }
        }
        let forced = series_to_carry_removals(&mut groups, current, &common);
        let total = groups.iter().map(|(_, rows)| rows.len()).sum();
        let done = AtomicUsize::new(0);
        let tick =
            || drop(job.report(Phase::Writing, done.fetch_add(1, Ordering::Relaxed) + 1, total));

        let subject_of = |workspace: &Option<SavedWorkspace>| match workspace {
            Some(workspace) => (workspace.path.clone(), Some(workspace.title.clone())),
            None => ("ungrouped".to_owned(), None),
        };
        let mut subjects: Vec<_> =
            groups.iter().map(|(workspace, _)| subject_of(workspace)).collect();
        let write_if_changed =
            |pending: WorkspaceBackup| match current.get(&pending.manifest.series()) {
                Some(backup)
                    if backup.manifest.fingerprint == pending.manifest.fingerprint
                        && forced != Some(backup.manifest.series()) =>
                {
                    Ok(unchanged(backup, pending.manifest.project))
                }
                _ => write_even_without_files(pending, write_backup, &tick),
            };
        let send = |(workspace, rows): (Option<SavedWorkspace>, _)| {
            let project = workspace.as_ref().filter(|_| settings.files);
            let project = project.map(|it| rules.list_project(&it.path, job)).transpose()?;
            write_if_changed(WorkspaceBackup::new(&common, workspace, rows, project))
        };
        let mut results: Vec<_> = groups.into_par_iter().with_max_len(1).map(send).collect();
        if let Some(store) = inventory.store {
            subjects.push((dsh_home::sqlite_store::FOLDER.to_owned(), None));
            results.push(write_if_changed(WorkspaceBackup::of_store(&common, store)));
        }
        job.proceed()?;

        let (archives, removed, spared, mut complete) = <(_, _, _, Vec<_>)>::default();
        let mut report =
            BackupReport { folder: folder.to_owned(), archives, skipped, removed, spared };
        for ((subject, title), result) in subjects.into_iter().zip(results) {
            match result {
                Ok(WrittenBackup { backed_up, skipped }) => {
                    if skipped.is_empty() {
                        complete.push(backed_up.path.clone());
                    }
                    report.archives.push(backed_up);
                    report.skipped.extend(skipped);
                }
                Err(error) => report.skipped.push(Skipped::new(&subject, title, error)),
            }
        }
        Ok(RunResult { report, complete, gone: inventory.gone, sync_records })
    }
}

impl RunResult {
    /// Sessions that have gone from the home count as a failure, since the backup lacks them.
    fn into_report(mut self) -> BackupReport {
        if let count @ 1.. = self.gone.len() as u32 {
            self.report.skipped.push(Skipped::new("sessions", None, Error::SessionsGone { count }));
        }
        self.report
    }
}

fn recheck(run: &BackupRun, ledger: &mut BackupLedger, now: i64, job: &Job) {
    for path in &run.current {
        if ledger
            .check(path)
            .is_some_and(|check| check.failure.is_none() && check.at < now - RECHECK_AFTER)
        {
            match Backup::open(path, job).and_then(|backup| backup.verify(&job.silent())) {
                Err(Error::Cancelled) => return,
                verified => ledger.note_check(path, now, verified.err()),
            }
        }
    }
}

fn current_backups(
    run: &BackupRun,
    ledger: &BackupLedger,
    job: &Job,
) -> HashMap<BackupSubject, Backup> {
    let paths = run.current.par_iter().filter(|path| ledger.is_good(path));
    let backups = paths.filter_map(|path| Backup::open(path, job).ok());
    backups.map(|backup| (backup.manifest.series(), backup)).collect()
}

/// A restore must learn of each deleted session and each removed workspace from some backup. If none
/// says so yet, and none is about to be written, this names the smallest to write again.
fn series_to_carry_removals(
    groups: &mut Vec<(Option<SavedWorkspace>, Vec<SavedSession>)>,
    current: &HashMap<BackupSubject, Backup>,
    common: &RunData,
) -> Option<BackupSubject> {
    let newest = &current.values().max_by_key(|backup| backup.manifest.created_at)?.manifest;
    let has_new_deletes = common.removals.has_more_deletes_than(&newest.removals);
    let has_fewer_workspaces = newest
        .all_workspaces
        .as_ref()
        .zip(common.all_workspaces.as_ref())
        .is_some_and(|(then, now)| !then.is_subset(now));
    if !has_new_deletes && !has_fewer_workspaces {
        return None;
    }
    if groups.is_empty() {
        groups.push((None, Vec::new()));
    }
    let mut sizes = Vec::new();
    for (workspace, rows) in groups {
        let series = workspace
            .as_ref()
            .map_or(BackupSubject::Ungrouped, |it| BackupSubject::Workspace(it.path.clone()));
        let backup = current.get(&series)?;
        let stamps =
            |rows: &[SavedSession]| rows.iter().map(|row| row.stamp.clone()).collect::<Vec<_>>();
        if stamps(rows) != stamps(&backup.manifest.sessions) {
            return None;
        }
        sizes.push((backup.bytes, series));
    }
    sizes.into_iter().min_by_key(|(bytes, _)| *bytes).map(|(_, series)| series)
}

fn unchanged(backup: &Backup, listed: Option<ProjectFiles>) -> WrittenBackup {
    let manifest = &backup.manifest;
    // A file that could not be read has not become readable by staying the same.
    let files = manifest
        .project
        .clone()
        .filter(|packed| Some(packed.files) != listed.as_ref().map(|it| it.files));
    let backed_up = BackedUp {
        unchanged: true,
        files: files.or(listed),
        ..describe(manifest, backup.path.clone(), backup.bytes)
    };
    WrittenBackup { backed_up, skipped: Vec::new() }
}

/// Conversations matter most, and may fit where a project does not.
fn write_even_without_files(
    pending: WorkspaceBackup,
    write_backup: &WriteBackupFn,
    tick: &dyn Fn(),
) -> Result<WrittenBackup> {
    match write_backup(&pending, tick) {
        Err(error) if error != Error::Cancelled && pending.manifest.project_files() > 0 => {
            let folder = pending.manifest.folder().unwrap_or_default().to_owned();
            let mut written = write_backup(&pending.without_files(), &|| ())?;
            written.skipped.push(Skipped::new(&folder, None, error));
            Ok(written)
        }
        written => written,
    }
}
