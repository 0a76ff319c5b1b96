//! What this computer remembers of its work on one vault. If it is lost, the next run makes it anew.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use drydock_base::api::{Error, ProjectFiles, Result};
use drydock_base::{Environment, VaultRecord, versioned};
use serde::{Deserialize, Serialize};

use super::snapshots::SnapshotFacts;
use super::{Vault, VaultLock};
use crate::HomeIdentity;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VaultState {
    /// Those that had a repository at the place when it was last listed.
    pub computers: BTreeSet<String>,
    /// Set once this computer has found another with its id.
    pub own_computer: Option<String>,
    /// The newest that this computer has begun to take.
    pub last_snapshot: Option<SnapshotFacts>,
    /// By the real path of the home.
    pub runs: BTreeMap<String, SnapshotRun>,
    pub bytes: u64,
    pub upkeep_at: Option<i64>,
    pub pruned_at: Option<i64>,
    pub checked_at: Option<i64>,
    /// Snapshots that retention has found to hold what no newer one does.
    pub spared: BTreeSet<String>,
    /// Text has been erased, and no prune has yet marked all the packs that hold it.
    pub has_erased_text: bool,
    /// When the packs that were marked for erased text fall due.
    pub erased_until: Option<i64>,
    pub last_erasure: Option<LastErasure>,
}

/// With this, an older copy of the vault is noticed when it is put back.
#[derive(Serialize, Deserialize)]
pub struct LastErasure {
    pub at: i64,
    /// Those that the repository had after the last run.
    pub snapshots: BTreeSet<String>,
}

impl versioned::FileFormat for VaultState {
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SnapshotRun {
    pub attempted_at: Option<i64>,
    pub succeeded_at: Option<i64>,
    /// That of the home just before its last snapshot. See `schedule.rs`.
    pub stamp: String,
    /// That of the records of sync in its last snapshot.
    pub sync_stamp: String,
    pub failures: Vec<Error>,
    pub asking: Vec<ProjectFiles>,
    /// The sessions in the last snapshot, each with whether it has turns.
    pub sessions: BTreeMap<String, bool>,
    /// The sessions that earlier snapshots have, and that had gone from the home by other means.
    pub gone: BTreeSet<String>,
}

fn path_of(env: &Environment, record: &VaultRecord) -> PathBuf {
    super::own_folder(env, record).join("state.json")
}

impl VaultState {
    pub fn read(env: &Environment, record: &VaultRecord) -> Self {
        versioned::read(&path_of(env, record)).ok().flatten().unwrap_or_default()
    }

    /// Forgets all that was about the repository before.
    pub fn start_repository(&mut self, computer: String) {
        let (computers, runs) =
            (std::mem::take(&mut self.computers), std::mem::take(&mut self.runs));
        *self = Self { computers, runs, own_computer: Some(computer), ..Self::default() };
        self.runs.values_mut().for_each(|run| run.stamp.clear());
    }

    pub fn run(&self, home: &HomeIdentity) -> SnapshotRun {
        home.keys().find_map(|key| self.runs.get(key)).cloned().unwrap_or_default()
    }

    /// It needs no keys, so that a failure to get them can be noted.
    pub fn save(&self, env: &Environment, record: &VaultRecord, _: &VaultLock) -> Result<()> {
        versioned::write(&path_of(env, record), self)
    }
}

impl Vault {
    pub(super) fn state(&self) -> VaultState {
        VaultState::read(&self.env, &self.record)
    }

    pub(super) fn change_state(
        &self,
        lock: &VaultLock,
        change: impl FnOnce(&mut VaultState),
    ) -> Result<()> {
        let mut state = self.state();
        change(&mut state);
        state.save(&self.env, &self.record, lock)
    }
}
