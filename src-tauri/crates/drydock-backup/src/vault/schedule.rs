//! When a snapshot is due, and what the vaults' state is. Neither asks a server for anything.

use std::cell::LazyCell;

use drydock_base::VaultRecord;
use drydock_base::api::{Error, Job, ProjectFiles, Result, SnapshotReport, VaultStatus};
use drydock_base::notes_file::NotesFile;
use dsh_home::{Folder, Listing};
use rayon::prelude::*;

use super::path::path_of_vault;
use super::state::{SnapshotRun, VaultState};
use crate::Backups;
use crate::inventory::fingerprint;
use crate::schedule::{HOUR, MINUTE, has_passed};

/// DSH writes throughout a turn, so a home that is this quiet has none under way.
const QUIET: i64 = MINUTE / 6;
/// A home that is never quiet has a snapshot this often.
const LONGEST_WAIT: i64 = 10 * MINUTE;
/// Jianguoyun counts requests in periods of this length.
const AFTER_RATE_LIMIT: i64 = 30 * MINUTE;

/// The sessions, the sidebar and the notes at one moment. Project files are not looked at.
pub(super) struct HomeStamp {
    pub fingerprint: String,
    /// When a log was last written to, in milliseconds.
    written_at: Option<i64>,
}

fn is_out_of_reach(error: &Error) -> bool {
    matches!(
        error,
        Error::VaultUnreachable { .. }
            | Error::VaultMissing { .. }
            | Error::VaultRateLimited { .. }
    )
}

impl Backups {
    pub(super) fn home_stamp(&self) -> HomeStamp {
        let locations = Listing::read(self.home.sessions()).unwrap_or_default().locations;
        let read = |location| Folder::read(&self.home.session_folder(location)).unwrap_or_default();
        let folders: Vec<_> =
            locations.par_iter().map(read).map(|it| (it.logs, it.bytes)).collect();
        let registry = self.home.registry_path().metadata().and_then(|it| it.modified());
        let notes = Vec::from_iter(NotesFile::all_in(&self.home).into_iter().map(|it| it.bytes));
        HomeStamp {
            written_at: folders
                .iter()
                .flat_map(|(logs, _)| logs)
                .map(|log| log.modified_millis())
                .max(),
            fingerprint: fingerprint(&(
                locations,
                folders,
                registry.ok(),
                notes,
                self.journal.revision(),
            )),
        }
    }

    fn lacks_a_change(&self, run: &SnapshotRun, now: &HomeStamp) -> bool {
        now.fingerprint != run.stamp || self.sync_stamp() != run.sync_stamp
    }

    /// Takes a snapshot, unless the last has all that other computers can learn from. A home
    /// that has never been there has nothing to tell.
    pub fn snapshot_for_sync(
        &self,
        vault: &VaultRecord,
        job: &Job,
    ) -> Result<Option<SnapshotReport>> {
        let run = VaultState::read(&self.env, vault).run(&self.identity());
        if run.succeeded_at.is_none() && !self.home.folder().is_dir()
            || run.failures.is_empty() && !self.lacks_a_change(&run, &self.home_stamp())
        {
            return Ok(None);
        }
        let report = self.take_snapshots(std::slice::from_ref(vault), job)?.swap_remove(0);
        match report.skipped.first() {
            Some(first) if report.id.is_none() => Err(first.failure.error.clone()),
            _ => Ok(Some(report)),
        }
    }

    /// Those that this home's snapshots go to.
    pub fn own_vaults(&self) -> Result<Vec<VaultRecord>> {
        let (identity, mut vaults) = (self.identity(), self.env.vaults()?);
        vaults.retain(|vault| identity.keys().any(|key| vault.homes.contains(key)));
        Ok(vaults)
    }

    /// Those of `vaults` that are due. To be asked every half minute or so.
    pub fn due_vaults(&self, mut vaults: Vec<VaultRecord>) -> Vec<VaultRecord> {
        let (identity, now) = (self.identity(), self.env.now().as_millisecond());
        let stamp = LazyCell::new(|| self.home_stamp());
        vaults.retain(|vault| {
            let run = VaultState::read(&self.env, vault).run(&identity);
            let has_waited = |length| has_passed(run.attempted_at, length, now);
            let pause = if vault.place.folder().is_some() { MINUTE } else { 5 * MINUTE };
            match run.failures.first() {
                Some(Error::VaultRateLimited { .. }) => has_waited(AFTER_RATE_LIMIT),
                // A server may lock an account out after many failed logins.
                Some(Error::VaultLogin { .. }) => has_waited(HOUR),
                Some(error) if is_out_of_reach(error) => has_waited(pause),
                Some(_) => has_waited(5 * MINUTE),
                // That also takes in project files, and gives upkeep its turn.
                None if has_waited(HOUR) => true,
                None => {
                    has_waited(pause)
                        && self.lacks_a_change(&run, &stamp)
                        && (has_passed(stamp.written_at, QUIET, now) || has_waited(LONGEST_WAIT))
                }
            }
        });
        vaults
    }

    /// Those that lack a change, and may be within reach. Folders come first.
    pub fn vaults_behind(&self) -> Result<Vec<VaultRecord>> {
        let (identity, mut vaults) = (self.identity(), self.own_vaults()?);
        let stamp = LazyCell::new(|| self.home_stamp());
        vaults.retain(|vault| {
            let run = VaultState::read(&self.env, vault).run(&identity);
            let is_refused = matches!(
                run.failures[..],
                [Error::VaultRateLimited { .. } | Error::VaultLogin { .. }]
            );
            !is_refused && self.lacks_a_change(&run, &stamp)
        });
        vaults.sort_by_key(|vault| vault.place.folder().is_none());
        Ok(vaults)
    }

    /// With the last run of each for this home.
    fn vault_states(&self) -> Result<Vec<(VaultStatus, SnapshotRun)>> {
        let (identity, now) = (self.identity(), self.env.now().as_millisecond());
        let describe = |record: VaultRecord| {
            let state = VaultState::read(&self.env, &record);
            let mut run = state.run(&identity);
            if record.place.folder().is_some_and(|folder| !folder.join(super::FOLDER).is_dir()) {
                run.failures = vec![Error::VaultMissing { place: record.place.address.clone() }];
            }
            let unmarked = state.has_erased_text.then_some(now + super::upkeep::UNTIL_REMOVAL);
            let status = VaultStatus {
                path: path_of_vault(&record.id),
                protects_home: identity.keys().any(|key| record.homes.contains(key)),
                on_home_disk: self.is_on_home_disk(&record),
                saved_at: run.succeeded_at,
                checked_at: state.checked_at,
                bytes: state.bytes,
                is_waiting: matches!(&run.failures[..], [only] if is_out_of_reach(only)),
                failures: run.failures.iter().cloned().map(Into::into).collect(),
                erased_until: unmarked.or(state.erased_until),
                id: record.id,
                place: record.place,
            };
            (status, run)
        };
        Ok(self.env.vaults()?.into_iter().map(describe).collect())
    }

    pub(crate) fn vault_summary(&self) -> Result<VaultSummary> {
        let mut summary = VaultSummary::default();
        for (status, run) in self.vault_states()? {
            if status.saved_at.is_some() && status.failures.is_empty() {
                summary.saved.extend(run.sessions.keys().cloned());
                summary.has_sound_vault = true;
            }
            summary.expected.extend(run.sessions.into_iter().filter(|it| it.1).map(|it| it.0));
            summary.expected.extend(run.gone);
            summary.asking.extend(run.asking);
            summary.vaults.push(status);
        }
        Ok(summary)
    }
}

/// What the vaults add to the state of a home's backups.
#[derive(Default)]
pub struct VaultSummary {
    pub vaults: Vec<VaultStatus>,
    pub has_sound_vault: bool,
    /// The sessions in the last snapshot of each vault that works.
    pub saved: Vec<String>,
    /// The sessions with turns that the last snapshot in each vault held, or missed.
    pub expected: Vec<String>,
    pub asking: Vec<ProjectFiles>,
}
