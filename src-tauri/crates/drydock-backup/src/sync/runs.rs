//! What the last sync through each vault found, and when the next is due. Neither asks a server.

use std::collections::{BTreeMap, BTreeSet};

use drydock_base::VaultRecord;
use drydock_base::api::{Error, Result, SyncComputer, SyncConflict, SyncStatus, WaitingSession};
use drydock_base::versioned::{self, FileFormat};
use dsh_home::{At, files};
use serde::{Deserialize, Serialize};

use super::SyncLock;
use crate::Backups;
use crate::schedule::{HOUR, MINUTE, has_passed};

const FILE: &str = "runs.json";
/// A computer that has joined is noticed within this time.
const LOOK_FOR_COMPUTERS: i64 = 10 * MINUTE;

/// If it is lost, the next sync makes it anew.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SyncRuns {
    vaults: BTreeMap<String, SyncRun>,
}

impl FileFormat for SyncRuns {
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncRun {
    /// When the other computers were last asked for news, and when what they have was last compared.
    pub checked_at: Option<i64>,
    pub compared_at: Option<i64>,
    pub looked_for_computers_at: Option<i64>,
    /// By computer, the snapshots that it had when it was last compared.
    pub snapshots: BTreeMap<String, BTreeSet<String>>,
    pub computers: Vec<SyncComputer>,
    pub waiting: Vec<WaitingRecord>,
    pub conflicts: Vec<SyncConflict>,
    pub failures: Vec<Error>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WaitingRecord {
    pub id: String,
    /// Its id.
    pub computer: String,
    pub reason: Error,
}

impl SyncRun {
    pub fn must_look_for_computers(&self, now: i64) -> bool {
        self.snapshots.is_empty()
            || has_passed(self.looked_for_computers_at, LOOK_FOR_COMPUTERS, now)
    }

    /// Whether to compare although no other computer has news.
    pub fn must_compare_again(&self, vault: &VaultRecord, now: i64) -> bool {
        let pause = if vault.place.folder().is_some() { MINUTE } else { 5 * MINUTE };
        let is_cheap = |waiting: &WaitingRecord| {
            matches!(waiting.reason, Error::InUseHere { .. } | Error::NoPlaceHere { .. })
        };
        has_passed(self.compared_at, HOUR, now)
            || !self.failures.is_empty()
            || self.waiting.iter().any(is_cheap) && has_passed(self.compared_at, pause, now)
    }

    fn is_due(&self, vault: &VaultRecord, now: i64) -> bool {
        let pause = match self.failures.first() {
            Some(Error::VaultRateLimited { .. }) => 30 * MINUTE,
            // A server may lock an account out after many failed logins.
            Some(Error::VaultLogin { .. }) => HOUR,
            Some(Error::VaultMissing { .. } | Error::VaultUnreachable { .. }) => MINUTE,
            Some(_) => 5 * MINUTE,
            None if vault.place.folder().is_some() => MINUTE / 6,
            None => MINUTE,
        };
        has_passed(self.checked_at, pause, now)
    }

    /// With the names that the computers have now.
    pub fn describe_waiting(&self) -> Vec<WaitingSession> {
        let describe = |WaitingRecord { id, computer, reason }: &WaitingRecord| {
            let known = self.computers.iter().find(|it| it.id == *computer);
            WaitingSession {
                id: id.clone(),
                computer: known.map_or(computer, |it| &it.name).clone(),
                reason: reason.code(),
                failure: reason.clone().into(),
            }
        };
        self.waiting.iter().map(describe).collect()
    }
}

impl Backups {
    fn sync_runs(&self) -> SyncRuns {
        versioned::read(&self.sync_path(FILE)).ok().flatten().unwrap_or_default()
    }

    pub fn sync_run(&self, vault: &VaultRecord) -> SyncRun {
        self.sync_runs().vaults.remove(&vault.id).unwrap_or_default()
    }

    pub fn save_sync_run(&self, vault: &VaultRecord, run: SyncRun, _: &SyncLock) -> Result<()> {
        let mut runs = self.sync_runs();
        runs.vaults.insert(vault.id.clone(), run);
        // It is written at every look, and so is not forced to the disk.
        let path = self.sync_path(FILE);
        Ok(files::replace_cached(&path, &versioned::to_text(&runs).at(&path)?)?)
    }

    pub(super) fn make_sync_due(&self, _: &SyncLock) -> Result<()> {
        let mut runs = self.sync_runs();
        runs.vaults.values_mut().for_each(|run| run.compared_at = None);
        versioned::write(&self.sync_path(FILE), &runs)
    }

    /// Those of `vaults` through which this home syncs by itself, and whose turn has come.
    pub fn due_for_sync(&self, mut vaults: Vec<VaultRecord>) -> Result<Vec<VaultRecord>> {
        let (settings, now) = (self.sync_settings()?, self.env.now().as_millisecond());
        vaults.retain(|it| settings.vaults.contains(&it.id) && self.sync_run(it).is_due(it, now));
        Ok(vaults)
    }

    pub fn sync_status(&self) -> Result<SyncStatus> {
        let settings = self.sync_settings()?;
        let mut status = SyncStatus {
            only: settings.only.clone().map(Vec::from_iter),
            name: settings.own_name(),
            mappings: settings.all_mappings(),
            ..SyncStatus::default()
        };
        for vault in self.env.vaults()? {
            let mut run = self.sync_run(&vault);
            for computer in &mut run.computers {
                computer.is_retired = settings.retired.contains(&computer.id);
                if let Some(name) = settings.names.get(&computer.id) {
                    computer.name.clone_from(name);
                }
            }
            run.waiting.retain(|waiting| !settings.retired.contains(&waiting.computer));
            status.waiting.extend(run.describe_waiting());
            status.computers.append(&mut run.computers);
            run.conflicts.retain(|conflict| !status.conflicts.contains(conflict));
            status.conflicts.append(&mut run.conflicts);
            status.failures.extend(run.failures.into_iter().map(Into::into));
            status.checked_at = status.checked_at.max(run.checked_at);
            status.vaults.extend(settings.vaults.contains(&vault.id).then_some(vault.id));
        }
        // One that shares two vaults is listed once.
        status.computers.sort_by_key(|it| (it.id.clone(), std::cmp::Reverse(it.heard_at)));
        status.computers.dedup_by(|one, other| one.id == other.id);
        Ok(status)
    }
}
