//! Which repository of a vault is this computer's. A copy of a computer gets one of its own.

use drydock_base::api::Result;

use super::snapshots::SnapshotFacts;
use super::{Vault, VaultLock};
use crate::inventory::fingerprint;
use crate::key::BackupKey;

impl Vault {
    /// None before the first backup.
    pub(super) fn own_computer(&self) -> Option<String> {
        self.state().own_computer.or_else(|| Some(BackupKey::find(&self.env)?.computer()))
    }

    /// To be called before anything is written or mended. A snapshot in this computer's repository
    /// that it did not take means that another computer has the same id.
    pub(super) fn leave_shared_repository(&self, lock: &VaultLock) -> Result<()> {
        let Some((own, last)) = self.own_computer().zip(self.state().last_snapshot) else {
            return Ok(());
        };
        let unknown = self.repository_of(&own).unknown_snapshots(&self.keys.key)?;
        let mut facts = unknown.iter().filter_map(|it| SnapshotFacts::of(&it.label));
        if !facts.any(|facts| facts.number >= last.number && facts.mark != last.mark) {
            return Ok(());
        }
        let computer = fingerprint(&uuid::Uuid::new_v4());
        self.repository_of(&computer).create(&self.keys.key, &self.keys.phrase)?;
        self.change_state(lock, |state| {
            state.computers.insert(computer.clone());
            state.start_repository(computer);
        })
    }
}
