//! Stores what has been read of many logs, in batches.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use dsh_home::files::FileLock;
use parking_lot::{Mutex, MutexGuard};
use text_index::{IndexChange, IndexStore, Key};

use crate::index::IndexResult;
use crate::secrets::SecretFinder;
use crate::source::SearchSource;

/// What has been read is stored after this much, which bounds memory and lets searches see it.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_TIME: Duration = Duration::from_millis(250);

/// Shared by the threads that read logs.
pub struct IndexWriter {
    pub store: IndexStore,
    pub secrets: SecretFinder,
    batch: Mutex<IndexBatch>,
    /// Held while a batch is stored, so that batches arrive in order.
    storing: Mutex<()>,
    _lock: FileLock,
}

struct IndexBatch {
    changes: Vec<IndexChange>,
    /// What those were read from.
    sources: HashMap<Key, SearchSource>,
    bytes: usize,
    begun: Instant,
}

impl IndexBatch {
    fn new() -> Self {
        Self { changes: Vec::new(), sources: HashMap::new(), bytes: 0, begun: Instant::now() }
    }
}

impl IndexWriter {
    /// `store` must have been opened under `lock`: whoever had that may have started a new file.
    pub fn new(lock: FileLock, store: IndexStore) -> Self {
        Self {
            store,
            secrets: SecretFinder::default(),
            batch: Mutex::new(IndexBatch::new()),
            storing: Mutex::default(),
            _lock: lock,
        }
    }

    pub fn add(&self, source: &SearchSource, change: IndexChange) -> IndexResult<()> {
        let mut batch = self.batch.lock();
        batch.bytes += change.bytes();
        batch.changes.push(change);
        batch.sources.entry(source.key).or_insert_with(|| source.clone());
        if batch.bytes >= BATCH_BYTES || batch.begun.elapsed() >= BATCH_TIME {
            self.commit(batch)?;
        }
        Ok(())
    }

    pub fn finish(self) -> IndexResult<()> {
        self.commit(self.batch.lock())
    }

    /// A purge removes the log and then clears the index, so text that was read before it is
    /// either cleared with the rest or turned away here.
    fn commit(&self, mut batch: MutexGuard<IndexBatch>) -> IndexResult<()> {
        let _storing = self.storing.lock();
        let IndexBatch { changes, sources, .. } = std::mem::replace(&mut *batch, IndexBatch::new());
        drop(batch);
        let is_there = |key| sources.get(&key).is_some_and(|source| source.log_now().is_some());
        Ok(self.store.commit(&changes, is_there)?)
    }
}
