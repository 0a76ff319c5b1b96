//! One repository's files, as `rustic_core` asks for them.
//!
//! `rustic_core` passes over many errors. So the first failure is kept here, and after it nothing
//! more is sent to the place.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use drydock_base::api::{Error, Result};
use drydock_base::versioned;
use parking_lot::Mutex;
use rustic_core::{
    BytesList, ErrorKind, FileType, Id, ReadBackend, RusticError, RusticResult, WriteBackend,
};

use crate::RepositoryPlace;
use crate::cache::{FileCache, is_content_of};
use crate::ledger::RepositoryLedger;
use crate::storage::VaultStorage;

pub struct Backend {
    place: RepositoryPlace,
    pub cache: FileCache,
    pub ledger: Mutex<RepositoryLedger>,
    /// The ledger as its file has it. None if that file is neither read nor written.
    saved: Mutex<Option<RepositoryLedger>>,
    /// What a listing of the packs gives. Whoever has one made sets it first.
    pub packs: Mutex<BTreeMap<Id, u32>>,
    /// While a repair saves blobs anew, no index is listed.
    pub hides_index: Mutex<bool>,
    /// Snapshots wait here until they have been compared with what was planned.
    pub unpublished: Mutex<Vec<(Id, Bytes)>>,
    /// What was found wrong at the place, in English.
    pub faults: Mutex<Vec<String>>,
    pub uploaded_bytes: AtomicU64,
    /// Held while a pack is fetched, so that none is fetched twice.
    tree_packs: Mutex<HashMap<Id, Bytes>>,
    failure: Mutex<Option<Error>>,
}

impl Backend {
    pub fn new(place: &RepositoryPlace) -> Result<Self> {
        let ledger: RepositoryLedger = versioned::read(&place.ledger)?.unwrap_or_default();
        let backend = Self::without_ledger(place);
        *backend.saved.lock() = Some(ledger.clone());
        *backend.ledger.lock() = ledger;
        Ok(backend)
    }

    /// For a look at a repository that may not be the one that the ledger describes.
    pub fn without_ledger(place: &RepositoryPlace) -> Self {
        Self {
            cache: FileCache(place.cache.clone()),
            saved: Mutex::default(),
            ledger: Mutex::default(),
            place: place.clone(),
            packs: Mutex::default(),
            hides_index: Mutex::default(),
            unpublished: Mutex::default(),
            faults: Mutex::default(),
            uploaded_bytes: AtomicU64::default(),
            tree_packs: Mutex::default(),
            failure: Mutex::default(),
        }
    }

    pub fn storage(&self) -> &VaultStorage {
        &self.place.storage
    }

    /// The name at the place of what the repository calls `inner`.
    pub fn full_name(&self, inner: &str) -> String {
        format!("{}/{inner}", self.place.folder)
    }

    pub fn name_of(kind: FileType, id: &Id) -> String {
        let hex = id.to_hex();
        match kind {
            FileType::Config => kind.dirname().to_owned(),
            FileType::Pack => format!("{}/{}/{}", kind.dirname(), &hex[..2], hex.as_str()),
            _ => format!("{}/{}", kind.dirname(), hex.as_str()),
        }
    }

    /// Does `work` at the place, unless something has failed there before.
    pub fn at_place<T>(&self, work: impl FnOnce(&VaultStorage) -> Result<T>) -> Result<T> {
        self.check()?;
        work(self.storage())
            .inspect_err(|error| _ = self.failure.lock().get_or_insert(error.clone()))
    }

    pub fn check(&self) -> Result<()> {
        self.failure.lock().clone().map_or(Ok(()), Err)
    }

    /// The failure behind what `rustic_core` reports.
    pub fn explain(&self, error: &RusticError) -> Error {
        let text = error.display_log();
        self.check().err().unwrap_or_else(|| self.damaged(text.lines().next().unwrap_or_default()))
    }

    pub fn damaged(&self, detail: impl ToString) -> Error {
        Error::VaultDamaged { place: self.storage().place.clone(), detail: detail.to_string() }
    }

    /// Changes the ledger, and saves it if its file differs.
    pub fn remember(&self, change: impl FnOnce(&mut RepositoryLedger)) -> Result<()> {
        let (mut ledger, mut saved) = (self.ledger.lock(), self.saved.lock());
        change(&mut ledger);
        if let Some(saved) = saved.as_mut().filter(|saved| **saved != *ledger) {
            self.at_place(|_| versioned::write(&self.place.ledger, &*ledger))?;
            saved.clone_from(&ledger);
        }
        Ok(())
    }

    /// From the place itself. None if it is not there.
    pub fn download(&self, kind: FileType, id: &Id) -> Result<Option<Bytes>> {
        self.at_place(|storage| storage.read(&self.full_name(&Self::name_of(kind, id))))
    }

    pub fn upload(&self, kind: FileType, id: &Id, content: Vec<Bytes>) -> Result<()> {
        let name = Self::name_of(kind, id);
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_known = self.ledger.lock().folders.remove(folder);
        if !is_known || self.storage().is_folder() {
            self.at_place(|it| it.create_folder(self.full_name(folder).trim_end_matches('/')))?;
        }
        // The folder is known again only after the upload, which may fail because it is gone.
        self.remember(|ledger| ledger.uploads.extend((kind != FileType::Config).then_some(*id)))?;
        let size: usize = content.iter().map(Bytes::len).sum();
        self.at_place(|storage| storage.write(&self.full_name(&name), content))?;
        self.uploaded_bytes.fetch_add(size as u64, Ordering::Relaxed);
        self.remember(|ledger| {
            ledger.folders.insert(folder.to_owned());
            if let Some(files) = ledger.files(kind) {
                files.insert(*id);
                ledger.uploads.remove(id);
            }
        })
    }

    pub fn delete(&self, kind: FileType, id: &Id) -> Result<()> {
        self.remember(|ledger| _ = ledger.files(kind).map(|files| files.remove(id)))?;
        self.at_place(|storage| storage.remove(&self.full_name(&Self::name_of(kind, id))))
    }

    fn download_or_fail(&self, kind: FileType, id: &Id) -> Result<Bytes> {
        if let Some(bytes) = self.download(kind, id)? {
            return Ok(bytes);
        }
        self.check_is_there()?;
        Err(self.damaged(format!("{} is missing", Self::name_of(kind, id))))
    }

    /// A drive that is unplugged, or a share that is not mounted, has no file at all.
    pub fn check_is_there(&self) -> Result<Bytes> {
        let config = self.download(FileType::Config, &Id::default())?;
        self.at_place(|storage| {
            config.ok_or_else(|| Error::VaultMissing { place: storage.place.clone() })
        })
    }

    fn read_whole(&self, kind: FileType, id: &Id) -> Result<Bytes> {
        if kind == FileType::Config {
            let known = self.ledger.lock().config.clone();
            return if known.is_empty() { self.check_is_there() } else { Ok(known.into()) };
        }
        if let Some(bytes) = self.cache.file(id) {
            return Ok(bytes);
        }
        let bytes = self.download_or_fail(kind, id)?;
        if is_content_of(id, &bytes) {
            self.cache.add_file(id, &bytes);
        }
        Ok(bytes)
    }

    /// A server gives whole packs, since a request for each blob would soon pass its limit.
    pub fn read_blob(&self, pack: &Id, is_tree: bool, range: Range<usize>) -> Result<Bytes> {
        let name = Self::name_of(FileType::Pack, pack);
        if !is_tree
            && let Some(bytes) = (self.cache.range(pack, &range))
                .or_else(|| self.storage().read_range(&self.full_name(&name), range.clone()))
                .or_else(|| self.cache.range_of_download(pack, &range))
        {
            return Ok(bytes);
        }
        let mut tree_packs = self.tree_packs.lock();
        let whole = if let Some(whole) = tree_packs.get(pack) {
            whole.clone()
        } else if is_tree {
            let whole = self.read_whole(FileType::Pack, pack)?;
            tree_packs.entry(*pack).or_insert(whole).clone()
        } else if let Some(bytes) = self.cache.range_of_download(pack, &range) {
            return Ok(bytes);
        } else {
            let whole = self.download_or_fail(FileType::Pack, pack)?;
            if !self.storage().is_folder() {
                self.cache.add_download(pack, &whole);
            }
            whole
        };
        if range.end > whole.len() {
            return Err(self.damaged(format!("{name} is cut short")));
        }
        Ok(whole.slice(range))
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.cache.trim_downloads();
    }
}

fn to_rustic(error: Error) -> Box<RusticError> {
    let detail = match error {
        Error::VaultDamaged { detail, .. } => detail,
        other => other.code(),
    };
    RusticError::new(ErrorKind::Backend, detail)
}

impl ReadBackend for Backend {
    fn location(&self) -> String {
        self.storage().place.clone()
    }

    /// It asks the place for nothing: `listing.rs` has done that. Only the sizes of packs are used.
    fn list_with_size(&self, kind: FileType) -> RusticResult<Vec<(Id, u32)>> {
        let mut ledger = self.ledger.lock();
        Ok(match kind {
            FileType::Config => {
                Vec::from_iter((!ledger.config.is_empty()).then(|| (Id::default(), 0)))
            }
            FileType::Pack => self.packs.lock().clone().into_iter().collect(),
            FileType::Index if *self.hides_index.lock() => Vec::new(),
            _ => ledger
                .files(kind)
                .into_iter()
                .flat_map(|ids| ids.iter())
                .map(|id| (*id, 0))
                .collect(),
        })
    }

    fn read_full(&self, kind: FileType, id: &Id) -> RusticResult<Bytes> {
        self.read_whole(kind, id).map_err(to_rustic)
    }

    fn read_partial(
        &self,
        _: FileType,
        pack: &Id,
        is_tree: bool,
        offset: u32,
        length: u32,
    ) -> RusticResult<Bytes> {
        let start = offset as usize;
        self.read_blob(pack, is_tree, start..start + length as usize).map_err(to_rustic)
    }

    fn warmup_path(&self, kind: FileType, id: &Id) -> String {
        Self::name_of(kind, id)
    }
}

impl WriteBackend for Backend {
    fn write_bytes(
        &self,
        kind: FileType,
        id: &Id,
        is_tree: bool,
        content: BytesList,
    ) -> RusticResult<()> {
        let content = content.into_vec();
        let written = match kind {
            FileType::Snapshot => {
                self.unpublished.lock().push((*id, content.concat().into()));
                Ok(())
            }
            FileType::Config => self
                .upload(kind, id, content.clone())
                .and_then(|()| self.remember(|ledger| ledger.config = content.concat())),
            FileType::Pack if !is_tree => self.upload(kind, id, content),
            _ => self
                .upload(kind, id, content.clone())
                .map(|()| self.cache.add_file(id, &content.concat())),
        };
        written.map_err(to_rustic)
    }

    /// Packs wait their turn, since hundreds can fall due at once.
    fn remove(&self, kind: FileType, id: &Id, _: bool) -> RusticResult<()> {
        let removed = match kind {
            FileType::Pack => self.check().map(|()| _ = self.ledger.lock().removals.insert(*id)),
            _ => self.delete(kind, id),
        };
        removed.map_err(to_rustic)
    }
}
