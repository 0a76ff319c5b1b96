//! The vaults that this computer uses. Their keys and logins are kept elsewhere.

use std::collections::BTreeSet;
use std::path::PathBuf;

use dsh_home::files::FileLock;
use serde::{Deserialize, Serialize};

use crate::api::{Mapping, Result, VaultPlace};
use crate::versioned::UnknownFields;
use crate::{Environment, versioned};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VaultRecord {
    /// It follows from the place.
    pub id: String,
    pub place: VaultPlace,
    /// The real paths of the homes whose snapshots go to it.
    pub homes: BTreeSet<String>,
    /// Where the folders of other computers are on this one.
    pub mappings: Vec<Mapping>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Default, Serialize, Deserialize)]
struct VaultList {
    vaults: Vec<VaultRecord>,
    /// Those that are no longer used, and whose snapshots are still at their place.
    #[serde(default)]
    left: Vec<VaultRecord>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

impl versioned::FileFormat for VaultList {
    const VERSION: u32 = 1;
}

impl Environment {
    fn vaults_path(&self) -> PathBuf {
        self.data_dir.join("vaults.json")
    }

    /// Oldest first.
    pub fn vaults(&self) -> Result<Vec<VaultRecord>> {
        Ok(versioned::read::<VaultList>(&self.vaults_path())?.unwrap_or_default().vaults)
    }

    pub fn left_vaults(&self) -> Result<Vec<VaultRecord>> {
        Ok(versioned::read::<VaultList>(&self.vaults_path())?.unwrap_or_default().left)
    }

    pub fn leave_vault(&self, record: &VaultRecord) -> Result<()> {
        self.change_vault_list(|list| {
            list.left.extend(list.vaults.extract_if(.., |known| known.id == record.id));
        })
    }

    pub fn change_vaults(&self, change: impl FnOnce(&mut Vec<VaultRecord>)) -> Result<()> {
        self.change_vault_list(|list| {
            change(&mut list.vaults);
            list.left.retain(|left| list.vaults.iter().all(|used| used.id != left.id));
        })
    }

    /// One at a time, also across processes.
    fn change_vault_list(&self, change: impl FnOnce(&mut VaultList)) -> Result<()> {
        let path = self.vaults_path();
        let _lock = FileLock::wait(&path.with_extension("lock"))?;
        let mut list: VaultList = versioned::read(&path)?.unwrap_or_default();
        change(&mut list);
        versioned::write(&path, &list)
    }
}
