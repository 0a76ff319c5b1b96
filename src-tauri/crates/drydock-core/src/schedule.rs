//! The work that a running Drydock does by itself: backups and snapshots that are due, and the daily
//! purge.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use drydock_base::api::{BackupReport, Error, Job, Result, SyncReport};
use drydock_base::{Environment, VaultRecord};
use parking_lot::Mutex;

use crate::Drydock;

const DAY: Duration = Duration::from_hours(24);

/// The program that keeps the schedule, and shows its backups to the user.
pub trait BackupHost {
    fn write_backup(&self, drydock: &Drydock, job: &Job) -> Result<BackupReport>;
    /// Called only for what is news.
    fn announce(&self, result: &Result<BackupReport>);
    /// Called after each attempt at a snapshot, with its failure if that is news.
    fn note_snapshot(&self, failure: Option<&Error>);
    /// Called after each look at the other computers.
    fn note_sync(&self, drydock: &Drydock, report: SyncReport);
}

/// A server may be slow, so folders have rounds of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum VaultKind {
    Folder,
    Server,
}

#[derive(Default)]
pub struct Scheduler {
    /// Why the schedule could not be kept in the last round.
    last_error: Mutex<Option<Error>>,
    /// The home that was last purged, and when.
    last_purge: Mutex<Option<(PathBuf, Instant)>>,
}

/// The panic hook has logged the cause.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::Internal))
}

impl Scheduler {
    /// Backs up every home that is due, and once a day purges the `open` one. A panic ends only its
    /// own part of one round, or backups would stop for good.
    pub fn run_round(&self, env: &Environment, open: Option<&Drydock>, host: &impl BackupHost) {
        let error = catch_panic(|| back_up_due_homes(env, open, host)).err();
        let before = std::mem::replace(&mut *self.last_error.lock(), error.clone());
        if let Some(error) = error.filter(|error| before.as_ref() != Some(error)) {
            host.announce(&Err(error));
        }
        if let Some(drydock) = open {
            // What fails stays in the trash, where the user sees it.
            let _ = catch_panic(|| self.purge_if_due(drydock));
        }
    }

    /// Syncs, and takes the snapshots, that are due in vaults of this kind.
    pub fn take_due_snapshots(
        env: &Environment,
        kind: VaultKind,
        host: &impl BackupHost,
        job: &Job,
    ) {
        for drydock in homes_with_a_vault(env) {
            let _ = catch_panic(|| {
                let mut vaults = drydock.backups.own_vaults()?;
                vaults
                    .retain(|vault| vault.place.folder().is_some() == (kind == VaultKind::Folder));
                for vault in drydock.backups.due_vaults(vaults.clone()) {
                    take_snapshot(&drydock, &vault, host, job)?;
                }
                if let Some(report) = drydock.sync_if_due(vaults, job)? {
                    host.note_sync(&drydock, report);
                }
                Ok(())
            });
        }
    }

    /// For a program that is about to quit: saves what no snapshot has yet.
    pub fn take_last_snapshots(env: &Environment, job: &Job) {
        for Drydock { backups, .. } in homes_with_a_vault(env) {
            // The next start catches up.
            let _ = catch_panic(|| backups.take_snapshots(&backups.vaults_behind()?, job));
        }
    }

    fn purge_if_due(&self, drydock: &Drydock) -> Result<()> {
        let (home, mut last) = (drydock.folder().path, self.last_purge.lock());
        if last.as_ref().is_some_and(|(purged, time)| *purged == home && time.elapsed() <= DAY) {
            return Ok(());
        }
        *last = Some((home, Instant::now()));
        drydock.purge_expired(&Job::default())
    }
}

/// A home that is gone must get its turn too, to be reported.
fn homes_with_a_vault(env: &Environment) -> impl Iterator<Item = Drydock> {
    let vaults = env.vaults().unwrap_or_default();
    let homes: BTreeSet<_> = vaults.into_iter().flat_map(|vault| vault.homes).collect();
    homes.into_iter().filter_map(|home| Drydock::open_or_empty(env.clone(), home.as_ref()).ok())
}

/// Being offline is no news, and nor is the same failure again.
fn take_snapshot(
    drydock: &Drydock,
    vault: &VaultRecord,
    host: &impl BackupHost,
    job: &Job,
) -> Result<()> {
    let failure = || -> Result<_> {
        let status = drydock.backups.status()?.vaults.into_iter().find(|it| it.id == vault.id);
        Ok(status.filter(|it| !it.is_waiting).and_then(|it| it.failures.into_iter().next()))
    };
    let before = failure()?.map(|it| it.error.code());
    drydock.backups.take_snapshots(std::slice::from_ref(vault), job)?;
    let after = failure()?.map(|it| it.error).filter(|it| Some(it.code()) != before);
    host.note_snapshot(after.as_ref());
    Ok(())
}

/// It is an error if the schedule of any home cannot be kept at all.
fn back_up_due_homes(
    env: &Environment,
    open: Option<&Drydock>,
    host: &impl BackupHost,
) -> Result<()> {
    let back_up = |home: &Path| match open.filter(|open| *home == open.backups.home_name()) {
        Some(open) => back_up_if_due(open, host),
        // A home that is gone must get its turn too, to be reported.
        None => back_up_if_due(&Drydock::open_or_empty(env.clone(), home)?, host),
    };
    let homes = env.scheduled_homes()?;
    let results: Vec<_> = homes.iter().map(|home| catch_panic(|| back_up(home))).collect();
    results.into_iter().collect()
}

fn back_up_if_due(drydock: &Drydock, host: &impl BackupHost) -> Result<()> {
    if !drydock.backups.is_due()? {
        return Ok(());
    }
    let failures = || -> Vec<_> {
        let failures = drydock.backups.status().map(|status| status.failures).unwrap_or_default();
        failures.iter().map(|it| it.error.code()).collect()
    };
    let (before, result) = (failures(), host.write_backup(drydock, &Job::default()));
    // The ledger has no word of a panic, so the round announces that, once.
    if matches!(result, Err(Error::Internal)) {
        return Err(Error::Internal);
    }
    // The same failure is not announced at every retry, nor that nothing had changed.
    let after = failures();
    let is_news = if after.is_empty() {
        !result.as_ref().is_ok_and(|report| report.archives.iter().all(|it| it.unchanged))
    } else {
        after != before
    };
    if is_news {
        host.announce(&result);
    }
    Ok(())
}
