//! Vaults: every version of a home, as snapshots in one restic repository for each computer. See
//! `docs/vault.md`.
//!
//! A snapshot has a manifest for each workspace, as a ZIP has. Each is a [`crate::Backup`], so
//! restoring, versions and offers do not tell the two apart.

mod computer;
mod erase;
mod inspect;
mod keys;
mod part;
mod path;
mod peers;
mod plan;
mod schedule;
mod setup;
mod snapshot;
mod snapshots;
mod state;
mod upkeep;

use std::path::PathBuf;
use std::sync::Arc;

use drydock_base::api::{Error, Job, Result, VaultPlace};
use drydock_base::{Environment, VaultRecord};
use drydock_repository::{Access, Repository, RepositoryPlace, VaultStorage};
use dsh_home::files::FileLock;

use self::keys::VaultKeys;
pub use self::keys::new_recovery_phrase;
pub(crate) use self::part::SnapshotPart;
pub(crate) use self::path::VaultPath;
pub use self::path::path_of_vault;
pub(crate) use self::peers::RECORDS_IN_SNAPSHOT;
pub use self::peers::{Peer, PeerListing, PeerSession};
pub use self::upkeep::DAYS_UNTIL_REMOVAL;
use crate::Backups;
use crate::key::BackupKey;

/// At a place, this holds a repository for each computer.
const FOLDER: &str = "drydock";

/// One vault, with its keys. Nothing has been asked of its place yet.
struct Vault {
    env: Environment,
    record: VaultRecord,
    keys: VaultKeys,
    storage: Arc<VaultStorage>,
}

/// Proof that no other Drydock is writing to a vault, or to what this computer knows of it.
struct VaultLock {
    _lock: FileLock,
}

impl VaultLock {
    fn path(env: &Environment, record: &VaultRecord) -> PathBuf {
        own_folder(env, record).join("lock")
    }

    fn wait(env: &Environment, record: &VaultRecord) -> Result<Self> {
        Ok(Self { _lock: FileLock::wait(&Self::path(env, record))? })
    }

    fn is_held(env: &Environment, record: &VaultRecord) -> bool {
        FileLock::is_held(&Self::path(env, record))
    }
}

impl Vault {
    fn open(env: &Environment, record: &VaultRecord, job: &Job) -> Result<Self> {
        let (place, detail) = (record.place.address.clone(), "they are not there".to_owned());
        let keys = VaultKeys::load(env, record)?.ok_or(Error::VaultLocked { place, detail })?;
        Self::with_keys(env, record, keys, job)
    }

    fn with_keys(
        env: &Environment,
        record: &VaultRecord,
        keys: VaultKeys,
        job: &Job,
    ) -> Result<Self> {
        let storage = Arc::new(VaultStorage::new(&record.place, &keys.login, job)?);
        Ok(Self { env: env.clone(), record: record.clone(), keys, storage })
    }

    fn place(&self) -> String {
        self.record.place.address.clone()
    }

    fn wait_for_lock(&self) -> Result<VaultLock> {
        VaultLock::wait(&self.env, &self.record)
    }

    fn repository_of(&self, computer: &str) -> RepositoryPlace {
        RepositoryPlace {
            storage: self.storage.clone(),
            folder: format!("{FOLDER}/{computer}"),
            ledger: own_folder(&self.env, &self.record).join(format!("repository-{computer}.json")),
            cache: cache_folder(&self.env, &self.record).join(computer),
        }
    }

    /// That of this computer.
    fn open_to_write(&self, key: &BackupKey, lock: &VaultLock) -> Result<Repository> {
        self.leave_shared_repository(lock)?;
        let computer = self.own_computer().unwrap_or_else(|| key.computer());
        self.repository_of(&computer).open(&self.keys.key, Access::Write)
    }

    /// Those that have a folder at the place.
    fn list_computers(&self) -> Result<Vec<String>> {
        let mut names = self.storage.names_in(FOLDER)?;
        names.retain(|name| BackupKey::is_computer(name));
        Ok(names)
    }
}

fn own_folder(env: &Environment, record: &VaultRecord) -> PathBuf {
    env.data_dir.join("vaults").join(&record.id)
}

fn cache_folder(env: &Environment, record: &VaultRecord) -> PathBuf {
    env.cache_dir.join("vaults").join(&record.id)
}

impl Backups {
    /// The one at `place`, which may also be its id; or with none, all. There is at least one.
    pub fn vaults_at(&self, place: Option<&str>) -> Result<Vec<VaultRecord>> {
        let mut vaults = self.env.vaults()?;
        if let Some(place) = place {
            let address = setup::record_of(&VaultPlace {
                allow_http: true,
                ..VaultPlace::at(place.to_owned())
            })?;
            vaults.retain(|it| it.id == place || it.place.address == address.place.address);
        }
        if vaults.is_empty() { Err(Error::NoVault) } else { Ok(vaults) }
    }

    /// As [`Self::vaults_at`], where it must be clear which is meant.
    pub fn vault_at(&self, place: Option<&str>) -> Result<VaultRecord> {
        <[_; 1]>::try_from(self.vaults_at(place)?).map(|[only]| only).map_err(|all| {
            Error::WhichVault { places: all.into_iter().map(|it| it.place.address).collect() }
        })
    }
}
