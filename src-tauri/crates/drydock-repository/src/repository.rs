//! Opens and makes repositories.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytesize::ByteSize;
use drydock_base::api::{Error, Result};
use dsh_home::files;
use parking_lot::Mutex;
use rustic_core::repofile::{IndexFile, IndexPack, MasterKey, SnapshotFile};
use rustic_core::{
    ConfigOptions, Credentials, FileType, Id, IndexedFullStatus, KeyOptions, RepositoryBackends,
    RepositoryOptions, RusticResult, TreeId,
};
use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::read::FolderContents;
use crate::{Snapshot, VaultStorage};

/// Where a repository is, and where this computer keeps what it knows of it.
#[derive(Clone)]
pub struct RepositoryPlace {
    pub storage: Arc<VaultStorage>,
    /// Within the storage.
    pub folder: String,
    pub ledger: PathBuf,
    pub cache: PathBuf,
}

/// What a password unlocks. Deriving it takes 128 MB and half a second, so callers keep it.
#[derive(Clone, Serialize, Deserialize)]
pub struct RepositoryKey(MasterKey);

impl RepositoryKey {
    pub fn random() -> Self {
        Self(MasterKey::new())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// As last seen. The place is asked only for what the cache lacks.
    Remembered,
    /// As it is now. The caller must keep other processes from the ledger.
    Read,
    /// Likewise, and what is cut or damaged is mended.
    Write,
}

/// Clones share everything.
#[derive(Clone)]
pub struct Repository {
    pub(crate) backend: Arc<Backend>,
    pub(crate) indexed: Arc<rustic_core::Repository<IndexedFullStatus>>,
    pub(crate) folders: Arc<Mutex<HashMap<TreeId, Arc<FolderContents>>>>,
    pub(crate) access: Access,
    key: RepositoryKey,
}

impl RepositoryPlace {
    /// One whose making was interrupted has no key, and does not count.
    pub fn has_repository(&self) -> Result<bool> {
        let names =
            self.storage.names_in(&format!("{}/{}", self.folder, FileType::Key.dirname()))?;
        Ok(names.iter().any(|name| name.parse::<Id>().is_ok()))
    }

    /// The ids of the snapshots at the place, for one listing.
    pub fn list_snapshots(&self) -> Result<BTreeSet<String>> {
        let folder = format!("{}/{}", self.folder, FileType::Snapshot.dirname());
        let names = self.storage.names_in(&folder)?.into_iter();
        Ok(names.filter(|name| name.parse::<Id>().is_ok()).collect())
    }

    /// Those at the place that this computer has not seen there. It mends and remembers nothing.
    pub fn unknown_snapshots(&self, key: &RepositoryKey) -> Result<Vec<Snapshot>> {
        let (mut ids, mut ledger) =
            (self.list_snapshots()?, Backend::new(self)?.ledger.lock().clone());
        for known in ledger.files(FileType::Snapshot).into_iter().flat_map(|all| all.iter()) {
            ids.remove(known.to_hex().as_str());
        }
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let backend = Arc::new(Backend::without_ledger(self));
        backend.refresh_keys()?;
        // Then another drive is at the place now.
        if backend.ledger.lock().config != ledger.config {
            return Ok(Vec::new());
        }
        let opened =
            unopened(&backend).and_then(|it| it.open(&Credentials::Masterkey(key.0.clone())));
        // What cannot be read is named when the repository is opened.
        let files = ids.iter().filter_map(|id| {
            let id = id.parse::<Id>().ok()?.into();
            let file: SnapshotFile = opened.as_ref().ok()?.get_file(&id).ok()?;
            Some(Snapshot::of(SnapshotFile { id, ..file }))
        });
        let found = files.collect();
        backend.check().map(|()| found)
    }

    pub fn unlock(&self, password: &str) -> Result<RepositoryKey> {
        let backend = Arc::new(Backend::without_ledger(self));
        backend.refresh_keys()?;
        match unopened(&backend).and_then(|it| it.open(&Credentials::password(password))) {
            Ok(opened) => Ok(RepositoryKey(opened.key())),
            Err(error) if error.is_incorrect_password() && backend.faults.lock().is_empty() => {
                Err(Error::WrongPhrase { place: self.storage.place.clone() })
            }
            Err(error) => Err(backend.explain(&error)),
        }
    }

    /// Makes it, or finishes making it. restic then opens it with `password`.
    pub fn create(&self, key: &RepositoryKey, password: &str) -> Result<()> {
        if self.has_repository()? {
            return self.open(key, Access::Write).map(drop);
        }
        files::remove(&self.ledger)?;
        files::remove(&self.cache)?;
        let backend = Arc::new(Backend::new(self)?);
        let (credentials, options) = (Credentials::Masterkey(key.0.clone()), KeyOptions::default());
        let has_data = !backend
            .storage()
            .names_in(&backend.full_name("index"))?
            .iter()
            .all(|name| name.parse::<Id>().is_err());
        let opened = if has_data {
            backend.refresh(Access::Write, false)?;
            unopened(&backend).and_then(|it| it.open(&credentials))
        } else {
            unopened(&backend).and_then(|it| it.init(&credentials, &options, &small_chunks()))
        };
        opened
            .and_then(|it| it.add_key(password, &options))
            .map_err(|error| backend.explain(&error))?;
        backend.remember(|ledger| ledger.is_filled = true)
    }

    pub fn open(&self, key: &RepositoryKey, access: Access) -> Result<Repository> {
        self.open_reading(key, access, self.storage.is_folder())
    }

    fn opens_with(&self, key: &RepositoryKey) -> Result<bool> {
        let backend = Arc::new(Backend::without_ledger(self));
        backend.refresh_keys()?;
        Ok(unopened(&backend)
            .and_then(|it| it.open(&Credentials::Masterkey(key.0.clone())))
            .is_ok())
    }

    pub(crate) fn open_reading(
        &self,
        key: &RepositoryKey,
        access: Access,
        reads_all: bool,
    ) -> Result<Repository> {
        let mut backend = Arc::new(Backend::new(self)?);
        if access != Access::Remembered || !backend.ledger.lock().is_filled {
            match backend.refresh(access, reads_all) {
                Err(Error::VaultReplaced { .. }) if self.opens_with(key)? => {
                    files::remove(&self.ledger)?;
                    backend = Arc::new(Backend::new(self)?);
                    backend.refresh(access, reads_all)?;
                }
                refreshed => refreshed?,
            }
        }
        let indexed = load_index(&backend, key)?;
        let repository =
            Repository { backend, indexed, folders: Arc::default(), access, key: key.clone() };
        if access == Access::Write && !self.storage.must_save_requests() {
            repository.find_missing_packs()?;
        }
        Ok(repository)
    }
}

/// A turn uploads again a chunk or two of its log, of a manifest and of the records of sync, so
/// chunks are far smaller than restic's.
fn small_chunks() -> ConfigOptions {
    ConfigOptions::default()
        .set_chunk_min_size(ByteSize::kib(16))
        .set_chunk_size(ByteSize::kib(32))
        .set_chunk_max_size(ByteSize::kib(128))
        .set_datapack_size(ByteSize::mib(8))
        .set_datapack_size_limit(ByteSize::mib(16))
        .set_compression(1)
}

fn unopened(backend: &Arc<Backend>) -> RusticResult<rustic_core::Repository<()>> {
    let backends = RepositoryBackends::new(backend.clone(), None);
    rustic_core::Repository::new(&RepositoryOptions::default().no_cache(true), &backends)
}

fn load_index(
    backend: &Arc<Backend>,
    key: &RepositoryKey,
) -> Result<Arc<rustic_core::Repository<IndexedFullStatus>>> {
    let opened = unopened(backend).and_then(|it| it.open(&Credentials::Masterkey(key.0.clone())));
    opened.and_then(|it| it.to_indexed()).map(Arc::new).map_err(|error| backend.explain(&error))
}

/// The packs of all indexes.
#[derive(Default)]
pub(crate) struct IndexedPacks {
    pub live: Vec<IndexPack>,
    /// A prune has found them unused, and a later one removes them.
    pub marked: Vec<IndexPack>,
}

impl Repository {
    pub fn place(&self) -> &str {
        &self.backend.storage().place
    }

    /// Since it was opened.
    pub fn uploaded_bytes(&self) -> u64 {
        self.backend.uploaded_bytes.load(Ordering::Relaxed)
    }

    /// What has been found wrong with it since it was opened, mended or not. In English.
    pub fn faults(&self) -> Vec<String> {
        self.backend.faults.lock().clone()
    }

    /// The first failure at the place, after which it is asked for nothing more.
    pub fn check_reachable(&self) -> Result<()> {
        self.backend.check()
    }

    /// The size of its packs.
    pub fn bytes(&self) -> Result<u64> {
        let IndexedPacks { live, marked } = self.packs()?;
        let sizes: HashMap<_, _> =
            live.iter().chain(&marked).map(|it| (it.id, it.pack_size())).collect();
        Ok(sizes.into_values().map(u64::from).sum())
    }

    /// Removes from the cache what the repository no longer uses.
    pub fn clean_cache(&self) -> Result<()> {
        let mut kept: HashSet<_> = self.packs()?.live.iter().map(|pack| *pack.id).collect();
        for kind in [FileType::Snapshot, FileType::Index, FileType::Key] {
            kept.extend(
                self.backend.ledger.lock().files(kind).into_iter().flat_map(|ids| ids.iter()),
            );
        }
        self.backend.cache.keep_only(&kept)
    }

    pub(crate) fn reload_index(&mut self) -> Result<()> {
        self.indexed = load_index(&self.backend, &self.key)?;
        Ok(())
    }

    /// Also fails if `rustic_core` has passed over a failure.
    pub(crate) fn checked<T>(&self, result: RusticResult<T>) -> Result<T> {
        self.backend.check()?;
        result.map_err(|error| self.backend.explain(&error))
    }

    pub(crate) fn packs(&self) -> Result<IndexedPacks> {
        let mut packs = IndexedPacks::default();
        for index in self.checked(self.indexed.stream_files::<IndexFile>())? {
            let (_, index) = self.checked(index)?;
            packs.live.extend(index.packs);
            packs.marked.extend(index.packs_to_delete);
        }
        Ok(packs)
    }
}
