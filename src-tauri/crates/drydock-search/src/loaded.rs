//! What every search reads of the whole index, kept in memory from one keystroke to the next.

use std::sync::Arc;
use std::time::SystemTime;

use text_index::{BlockFilters, IndexStore};

use crate::SearchIndex;
use crate::index::IndexResult;
use crate::sources::SearchSources;
use crate::stamp::IndexedParts;

pub struct LoadedIndex {
    /// The index's revision, and the file's time, since a file that is made anew counts from 0 again.
    version: (i32, Option<SystemTime>),
    pub filters: BlockFilters,
    pub parts: IndexedParts,
}

impl SearchIndex {
    /// Reads `store`, which must be frozen, only if it has changed. `sources` must be everything.
    pub(super) fn load(
        &self,
        store: &IndexStore,
        sources: &SearchSources,
    ) -> IndexResult<Arc<LoadedIndex>> {
        let version = (store.revision()?, self.path.metadata().and_then(|it| it.modified()).ok());
        if let Some(loaded) = self.loaded.lock().clone().filter(|it| it.version == version) {
            return Ok(loaded);
        }
        *self.loaded.lock() = None;
        let (filters, parts) = (store.filters()?, IndexedParts::read(store, sources)?);
        let loaded = Arc::new(LoadedIndex { version, filters, parts });
        *self.loaded.lock() = Some(loaded.clone());
        Ok(loaded)
    }
}
