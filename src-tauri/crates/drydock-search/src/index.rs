//! The index's file: opening it, locking it, and starting it afresh.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::{Catalogue, cache_name};
use dsh_home::files::FileLock;
use dsh_home::{FileError, Home, files};
use parking_lot::Mutex;
use text_index::IndexStore;

use crate::loaded::LoadedIndex;
use crate::replaced::ReplacedSecrets;
use crate::sources::SearchSources;
use crate::stamp::IndexedParts;

/// Raise the number when the passages of a log, or their stamp, change between two releases.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " 5");
const TURN_POLL: Duration = Duration::from_millis(20);

pub struct SearchIndex {
    pub(super) path: PathBuf,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) loaded: Mutex<Option<Arc<LoadedIndex>>>,
    pub(super) replaced_secrets: ReplacedSecrets,
}

pub type IndexResult<T> = std::result::Result<T, SearchError>;

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Index(#[from] text_index::IndexError),
    #[error(transparent)]
    Other(#[from] Error),
}

impl From<FileError> for SearchError {
    fn from(error: FileError) -> Self {
        Self::Other(error.into())
    }
}

impl SearchIndex {
    pub fn new(home: &Home, cache_folder: &Path, catalogue: Arc<Catalogue>) -> Self {
        Self {
            path: cache_folder.join(cache_name("search", home)),
            catalogue,
            loaded: Mutex::default(),
            replaced_secrets: ReplacedSecrets::default(),
        }
    }

    pub(super) fn open(&self) -> IndexResult<IndexStore> {
        // SQLite would create it readable by all.
        match files::create_file(&self.path) {
            Err(error) if !self.path.exists() => Err(error.into()),
            _ => Ok(IndexStore::open(&self.path, VERSION)?),
        }
    }

    /// Runs `work`, once more on an empty index if this one turns out to be corrupt or outdated.
    pub(super) fn mending<T>(&self, work: impl Fn() -> IndexResult<T>) -> Result<T> {
        let mut result = work();
        if let Err(SearchError::Index(error)) = &result
            && error.blames_the_file()
        {
            tracing::warn!(%error, "the search index is built again");
            self.discard()?;
            result = work();
        }
        let path = self.path.display().to_string();
        result.map_err(|fault| match fault {
            SearchError::Index(error) if error.is_disk_full() => Error::DiskFull { path },
            SearchError::Index(error) => Error::Io { path, detail: error.to_string() },
            SearchError::Other(error) => error,
        })
    }

    /// None if another Drydock is indexing this home. Searching and erasing need no lock.
    pub(super) fn try_lock(&self) -> IndexResult<Option<FileLock>> {
        Ok(FileLock::try_take(&self.path.with_extension("lock"))?)
    }

    pub(super) fn wait_for_lock(&self, job: &Job) -> IndexResult<FileLock> {
        loop {
            if let Some(lock) = self.try_lock()? {
                return Ok(lock);
            }
            job.proceed()?;
            std::thread::sleep(TURN_POLL);
        }
    }

    /// None if there is no index, or it cannot be read.
    pub(super) fn indexed_parts(&self) -> Option<IndexedParts> {
        IndexedParts::read_all(&IndexStore::open(&self.path, VERSION).ok()?).ok()
    }

    /// If there is any doubt that all else is gone, the whole index goes.
    pub(super) fn erase_all_but(&self, sources: &SearchSources) -> Result<()> {
        *self.loaded.lock() = None;
        self.replaced_secrets.clear();
        let kept = sources.keys();
        let erased = IndexStore::open(&self.path, VERSION)
            .and_then(|store| store.retain(|key| kept.contains(&key)).and_then(|()| store.check()));
        erased.or_else(|_| if self.path.exists() { self.discard() } else { Ok(()) })
    }

    fn discard(&self) -> Result<()> {
        files::remove(&self.path.with_extension("sqlite-journal"))?;
        Ok(files::remove(&self.path)?)
    }
}
