//! Takes a snapshot of a home. What goes in is decided as for ZIPs, in `run.rs`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use drydock_base::VaultRecord;
use drydock_base::api::{BackedUp, BackupSettings, Error, Job, Result, Skipped, SnapshotReport};
use drydock_journal::HomeLock;
use drydock_repository::{NewFile, Repository, SnapshotLabel, SnapshotOutcome};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::part::PartFiles;
use super::path::short_id;
use super::peers::RECORDS_IN_SNAPSHOT;
use super::plan::{ChangingFiles, SnapshotPlan};
use super::snapshots::{HomeSnapshot, SnapshotFacts};
use super::state::{LastErasure, SnapshotRun, VaultState};
use super::{Vault, VaultLock};
use crate::inventory::fingerprint;
use crate::key::BackupKey;
use crate::ledger::BackupLock;
use crate::manifest::{BackupManifest, BackupSubject, SavedSession};
use crate::run::{RunInput, RunResult};
use crate::workspace_backup::{WorkspaceBackup, WrittenBackup, describe};
use crate::{Backup, Backups};

/// A file that changes while it is uploaded is copied for the next attempt, and the last copies all.
const ATTEMPTS: usize = 4;
const LOCK_POLL: Duration = Duration::from_millis(20);

/// One run on one vault.
struct SnapshotTaker<'a> {
    backups: &'a Backups,
    vault: &'a Vault,
    key: &'a BackupKey,
    settings: BackupSettings,
    repository: Repository,
    lock: &'a VaultLock,
    job: &'a Job,
}

/// The last snapshot of the home.
#[derive(Default)]
struct ParentSnapshot {
    snapshot: Option<HomeSnapshot>,
    /// The names of all its parts.
    names: BTreeSet<String>,
    /// Those that can be read.
    parts: HashMap<BackupSubject, Backup>,
    files: HashMap<String, PartFiles>,
    records: Option<NewFile>,
}

/// What a snapshot has of the home.
struct SnapshotResult {
    run: RunResult,
    snapshot: Option<HomeSnapshot>,
    is_new: bool,
    sessions: BTreeMap<String, bool>,
}

impl Backups {
    /// A vault that fails does not stop the others, and its report says why. This home's snapshots
    /// go to each of `vaults` from now on.
    pub fn take_snapshots(&self, vaults: &[VaultRecord], job: &Job) -> Result<Vec<SnapshotReport>> {
        let mut reports = Vec::new();
        for record in vaults {
            let mut report =
                SnapshotReport { place: record.place.address.clone(), ..SnapshotReport::default() };
            if let Err(error) = self.take_snapshot(record, &mut report, job) {
                job.proceed()?;
                report.skipped.push(Skipped::new(&report.place, None, error));
            }
            reports.push(report);
        }
        Ok(reports)
    }

    fn take_snapshot(
        &self,
        record: &VaultRecord,
        report: &mut SnapshotReport,
        job: &Job,
    ) -> Result<()> {
        self.add_home_to(record)?;
        let key = BackupKey::find(&self.env).map_or_else(
            || BackupKey::find_or_make(&self.env, &BackupLock::wait(&self.env)?),
            Ok,
        )?;
        loop {
            let lock = VaultLock::wait(&self.env, record)?;
            let (identity, mut state) = (self.identity(), VaultState::read(&self.env, record));
            let mut run = SnapshotRun {
                attempted_at: Some(self.env.now().as_millisecond()),
                ..state.run(&identity)
            };
            let result = self.run_on(record, &key, (&mut state, &mut run), report, &lock, job);
            match &result {
                // Erasing waits for the vault while it has the home, so that one goes first.
                Err(Error::StalePlan) => {
                    drop(lock);
                    while self.journal.is_locked() || self.is_syncing() {
                        job.proceed()?;
                        std::thread::sleep(LOCK_POLL);
                    }
                    continue;
                }
                Err(Error::Cancelled) => {}
                Err(error) => run.failures = vec![error.clone()],
                Ok(()) => {
                    run.failures =
                        report.skipped.iter().map(|it| it.failure.error.clone()).collect()
                }
            }
            // It was noted before the upload began.
            state.last_snapshot = VaultState::read(&self.env, record).last_snapshot;
            state.runs.insert(identity.path, run);
            return result.and(state.save(&self.env, record, &lock));
        }
    }

    fn run_on(
        &self,
        record: &VaultRecord,
        key: &BackupKey,
        (state, run): (&mut VaultState, &mut SnapshotRun),
        report: &mut SnapshotReport,
        lock: &VaultLock,
        job: &Job,
    ) -> Result<()> {
        if !self.home.folder().is_dir() {
            return Err(Error::NoHome { path: self.home_name() });
        }
        let vault = &Vault::open(&self.env, record, job)?;
        let repository = vault.open_to_write(key, lock)?;
        *state = vault.state();
        let mut taker = SnapshotTaker {
            backups: self,
            vault,
            key,
            settings: self.settings()?,
            repository,
            lock,
            job,
        };
        state.computers.extend(vault.own_computer());
        let before = taker.repository.snapshots()?;
        taker.take_and_repair(run, report)?;
        let is_undone = |erasure: &mut LastErasure| {
            before
                .iter()
                .any(|it| it.label.time < erasure.at && !erasure.snapshots.contains(&it.id))
        };
        if state.last_erasure.take_if(is_undone).is_some() {
            state.erased_until = None;
            let error = Error::ErasedTextIsBack { place: vault.place() };
            report.skipped.push(Skipped::new(&report.place, None, error));
        }
        report.removed = vault.do_upkeep(self, &mut taker.repository, state, job)?;
        // Reading back has found damage.
        if taker.repository.needs_repair() {
            taker.take_and_repair(run, report)?;
        }
        (report.uploaded_bytes, report.mended) =
            (taker.repository.uploaded_bytes(), taker.repository.faults());
        state.bytes = taker.repository.bytes()?;
        // A repair gives old snapshots new ids.
        if let Some(erasure) = &mut state.last_erasure {
            erasure.snapshots = taker.repository.snapshots()?.into_iter().map(|it| it.id).collect();
        }
        Ok(())
    }
}

impl SnapshotTaker<'_> {
    fn take_and_repair(
        &mut self,
        run: &mut SnapshotRun,
        report: &mut SnapshotReport,
    ) -> Result<()> {
        let needs_repair = self.repository.needs_repair();
        if needs_repair {
            self.repository.repair_index(self.job)?;
        }
        let stamp = self.backups.home_stamp().fingerprint;
        let SnapshotResult { run: result, snapshot, is_new, sessions } = self.take()?;
        let asking = result.report.archives.iter().flat_map(|archive| &archive.files);
        report.asking = asking.filter(|files| files.asks.is_some()).cloned().collect();
        report.unchanged = !is_new && report.id.as_ref().is_none_or(|_| report.unchanged);
        report.sessions = snapshot.as_ref().map_or(0, |it| it.facts.sessions);
        report.id = snapshot.map(|it| short_id(&it.stored.id).to_owned());
        report.skipped = result.report.skipped;
        report.gone = result.gone.len() as u32;
        run.sync_stamp =
            result.sync_records.map_or_else(|| self.backups.sync_stamp(), |it| it.stamp);
        (run.stamp, run.sessions, run.gone) = (stamp, sessions, result.gone);
        run.asking.clone_from(&report.asking);
        if report.skipped.is_empty() {
            run.succeeded_at = run.attempted_at;
        }
        if needs_repair && let lost @ 1.. = self.repository.finish_repair(self.job)? {
            let detail = format!("older snapshots that have lost files for good: {lost}");
            let error = Error::VaultDamaged { place: self.vault.place(), detail };
            report.skipped.push(Skipped::new(&report.place, None, error));
        }
        Ok(())
    }

    fn take(&mut self) -> Result<SnapshotResult> {
        let all = HomeSnapshot::all_in(&self.repository)?;
        let number = all.first().map_or(1, |newest| newest.facts.number.saturating_add(1));
        let identity = self.backups.identity();
        let mut parent = self.read_parent(all.into_iter().find(|it| it.is_of(&identity)))?;
        let mut changing = ChangingFiles::default();
        for attempt in 1..=ATTEMPTS {
            changing.all = attempt == ATTEMPTS;
            let plan =
                SnapshotPlan::new(&self.vault.env, parent.files.values(), &changing, self.job)?;
            let (run, written) = self.plan(&parent, &plan)?;
            let mut manifests: Vec<_> = written.iter().collect();
            for kept in parent.parts.values().filter(|it| is_unchanged(&run, it)) {
                plan.keep(&parent.files[kept.manifest.part_name().as_str()]);
                manifests.push(&kept.manifest);
            }
            let rows = manifests.iter().flat_map(|manifest| &manifest.sessions);
            let sessions = rows
                .flat_map(|row| {
                    [(row.location.id(), false), (row.facts.id.clone(), row.facts.turns > 0)]
                })
                .collect();
            let names: BTreeSet<_> =
                manifests.iter().map(|manifest| manifest.part_name()).collect();
            let mut has_same_records = true;
            if let Some(records) = &run.sync_records {
                let file = NewFile::of_bytes(records.bytes.clone());
                has_same_records =
                    parent.records.as_ref().is_some_and(|it| it.has_content_of(&file));
                plan.add(RECORDS_IN_SNAPSHOT.to_owned(), file);
            }
            let syncs = self
                .backups
                .sync_settings()
                .is_ok_and(|it| it.vaults.contains(&self.vault.record.id));
            let is_as_before = names == parent.names
                && has_same_records
                && parent.snapshot.as_ref().is_some_and(|it| it.facts.syncs == syncs);
            if written.is_empty() && (is_as_before || names.is_empty()) {
                return Ok(SnapshotResult {
                    run,
                    snapshot: parent.snapshot.clone(),
                    is_new: false,
                    sessions,
                });
            }
            let count = manifests.iter().map(|manifest| manifest.count_sessions()).sum();
            let (home_id, mark) = (identity.id.clone(), fingerprint(&uuid::Uuid::new_v4()));
            let facts = SnapshotFacts { number, home_id, sessions: count, mark, syncs };
            self.vault.change_state(self.lock, |it| it.last_snapshot = Some(facts.clone()))?;
            let label = self.label(&facts, &identity.path);
            let earlier = parent.snapshot.as_ref().map(|it| &it.stored);
            let outcome = match plan.take_files() {
                Some(files) => self.repository.write_snapshot(&files, &label, earlier, self.job)?,
                None => SnapshotOutcome::FilesChanged(Vec::new()),
            };
            drop(plan);
            match outcome {
                SnapshotOutcome::Saved(stored) => {
                    let snapshot = HomeSnapshot { stored, facts };
                    for (_, part) in snapshot.parts(&self.vault.record, &self.repository)? {
                        part.cache_descriptions()?;
                    }
                    return Ok(SnapshotResult {
                        run,
                        snapshot: Some(snapshot),
                        is_new: true,
                        sessions,
                    });
                }
                SnapshotOutcome::FilesChanged(paths) if paths.is_empty() => {
                    parent.parts.values_mut().for_each(|part| part.manifest.fingerprint.clear());
                }
                SnapshotOutcome::FilesChanged(paths) => changing.paths.extend(paths),
            }
        }
        Err(Error::FileKeepsChanging {
            path: changing.paths.into_iter().min().unwrap_or(identity.path),
        })
    }

    /// A part that is not whole is written again.
    fn read_parent(&self, snapshot: Option<HomeSnapshot>) -> Result<ParentSnapshot> {
        let Some(snapshot) = snapshot else { return Ok(ParentSnapshot::default()) };
        let parts = snapshot.parts(&self.vault.record, &self.repository).unwrap_or_default();
        let mut parent = ParentSnapshot {
            names: parts.iter().map(|(_, it)| it.name.clone()).collect(),
            records: self
                .repository
                .file(snapshot.stored.root, RECORDS_IN_SNAPSHOT)
                .ok()
                .flatten()
                .map(Into::into),
            ..ParentSnapshot::default()
        };
        let read = parts.into_par_iter().filter_map(|(_, part)| {
            let backup = snapshot.open(part.clone()).ok()?;
            Some((part.files_of(&backup).ok()?, backup, part.name))
        });
        for (files, mut backup, name) in read.collect::<Vec<_>>() {
            // Such a log is skimmed again.
            let is_uncounted = |row: &mut SavedSession| {
                row.facts.progress.is_none() && row.logs().next().is_some()
            };
            let uncounted = backup.manifest.sessions.extract_if(.., is_uncounted).count();
            if uncounted > 0 || !files.is_whole || name != backup.manifest.part_name() {
                backup.manifest.fingerprint.clear();
            }
            parent.files.insert(name, files);
            parent.parts.insert(backup.manifest.series(), backup);
        }
        self.repository.check_reachable()?;
        Ok(ParentSnapshot { snapshot: Some(snapshot), ..parent })
    }

    /// Returns the manifests of the parts that have changed, too. Changes to the home wait for this,
    /// and not for the upload.
    fn plan(
        &self,
        parent: &ParentSnapshot,
        plan: &SnapshotPlan,
    ) -> Result<(RunResult, Vec<BackupManifest>)> {
        let lock = self.lock_home()?;
        let written = Mutex::new(Vec::new());
        let write = |pending: &WorkspaceBackup, tick: &dyn Fn()| {
            let name = pending.manifest.part_name();
            let (manifest, skipped) =
                pending.pack(&mut plan.writer(&name), self.key, self.job, tick)?;
            let backed_up = describe(&manifest, name.into(), 0);
            written.lock().push(manifest);
            Ok(WrittenBackup { backed_up, skipped })
        };
        let folder = self.vault.env.backup_folder(&self.settings);
        let input = RunInput {
            settings: &self.settings,
            folder,
            current: &parent.parts,
            has_lock: lock.is_some(),
            updates_sync_records: true,
        };
        Ok((self.backups.dispatch(&input, &write, self.job)?, written.into_inner()))
    }

    /// None for a home that cannot be written to, which is not being changed. While a change is under
    /// way, any plan would be stale.
    fn lock_home(&self) -> Result<Option<HomeLock>> {
        match self.backups.journal.try_lock() {
            Ok(None) => Err(Error::StalePlan),
            locked => Ok(locked.ok().flatten()),
        }
    }

    fn label(&self, facts: &SnapshotFacts, home: &str) -> SnapshotLabel {
        SnapshotLabel {
            time: self.vault.env.now().as_millisecond(),
            computer_name: self.backups.sync_settings().unwrap_or_default().own_name(),
            path: home.to_owned(),
            description: serde_json::to_string(facts).unwrap_or_default(),
        }
    }
}

fn is_unchanged(run: &RunResult, part: &Backup) -> bool {
    run.report
        .archives
        .iter()
        .any(|BackedUp { path, unchanged, .. }| *unchanged && *path == part.path)
}
