//! What a search reads of the whole index. Both kinds hold only while their version is the index's.

use std::sync::Arc;
use std::time::SystemTime;

use text_index::{BlockFilters, CandidateBlock, EVERY_KEY, IndexStore, Query};

use crate::SearchIndex;
use crate::index::IndexResult;
use crate::stamp::IndexedParts;

/// The index's revision, and the file's time, since a file that is made anew counts from 0 again.
type IndexVersion = (i32, Option<SystemTime>);

/// For any query. It is kept in memory from one keystroke to the next.
pub struct LoadedIndex {
    version: IndexVersion,
    pub filters: BlockFilters,
    pub parts: IndexedParts,
}

/// For one query.
pub struct IndexLookup {
    pub version: IndexVersion,
    pub blocks: Vec<CandidateBlock>,
    pub parts: IndexedParts,
}

/// Each `store` must be frozen.
impl SearchIndex {
    pub(super) fn version(&self, store: &IndexStore) -> IndexResult<IndexVersion> {
        Ok((store.revision()?, self.path.metadata().and_then(|it| it.modified()).ok()))
    }

    /// Reads `store` only if it has changed.
    pub(super) fn load(&self, store: &IndexStore) -> IndexResult<Arc<LoadedIndex>> {
        let version = self.version(store)?;
        if let Some(loaded) = self.loaded.lock().clone().filter(|it| it.version == version) {
            return Ok(loaded);
        }
        *self.loaded.lock() = None;
        let (filters, parts) = (store.filters()?, IndexedParts::read_all(store)?);
        let loaded = Arc::new(LoadedIndex { version, filters, parts });
        *self.loaded.lock() = Some(loaded.clone());
        Ok(loaded)
    }

    pub(super) fn look_up(&self, store: &IndexStore, query: &Query) -> IndexResult<IndexLookup> {
        Ok(IndexLookup {
            version: self.version(store)?,
            blocks: store.candidates(query, EVERY_KEY)?,
            parts: IndexedParts::read_all(store)?,
        })
    }
}
