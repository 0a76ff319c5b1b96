//! What each document of the index was made from.

use drydock_catalogue::Bookmark;
use dsh_home::LogFile;
use serde::{Deserialize, Serialize};
use text_index::{IndexStore, Key};

use crate::index::IndexResult;
use crate::secrets::LogSecrets;
use crate::sources::{SearchSources, SourceRef};

#[derive(Serialize, Deserialize)]
pub struct IndexStamp {
    /// It comes first, and so can be read alone.
    pub extent: IndexedPart,
    pub rows: u64,
    /// At or before the last of those rows. None if the log is damaged or in another format.
    pub bookmark: Option<Bookmark>,
    pub secrets: LogSecrets,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct IndexedPart {
    pub log: LogFile,
    /// False if reading it failed on the way.
    pub is_whole: bool,
}

impl IndexStamp {
    pub fn of(key: Key, store: &IndexStore) -> IndexResult<Option<Self>> {
        Ok(store.stamp(key)?.as_deref().and_then(Self::decode))
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }
}

impl IndexedPart {
    pub fn covers(&self, source_ref: &SourceRef, log: LogFile) -> bool {
        self.log == log && (self.is_whole || !source_ref.is_known_readable)
    }
}

/// How far the index has some documents, by key. One that is half written has no extent.
pub struct IndexedParts(Vec<(Key, Option<IndexedPart>)>);

impl IndexedParts {
    /// Of every document, if `sources` is everything.
    pub fn read(store: &IndexStore, sources: &SearchSources) -> IndexResult<Self> {
        if sources.is_everything {
            return Self::read_all(store);
        }
        let read = |source_ref: &SourceRef| {
            Ok((source_ref.key, IndexStamp::of(source_ref.key, store)?.map(|it| it.extent)))
        };
        let mut extents = sources.source_refs.iter().map(read).collect::<IndexResult<Vec<_>>>()?;
        extents.sort_by_key(|(key, _)| *key);
        Ok(Self(extents))
    }

    pub fn read_all(store: &IndexStore) -> IndexResult<Self> {
        Ok(Self(store.stamps(|bytes| postcard::from_bytes(bytes).ok())?))
    }

    /// Whether the index has all of `wanted` as they are, and nothing that has gone.
    pub fn is_complete(&self, wanted: &[&SourceRef], sources: &SearchSources) -> bool {
        wanted.iter().all(|source_ref| self.is_current(source_ref)) && !self.has_leftovers(sources)
    }

    /// Whether the index has a document that is none of `sources`.
    pub fn has_leftovers(&self, sources: &SearchSources) -> bool {
        let mut is_left = vec![true; self.0.len()];
        let places = sources.source_refs.iter().filter_map(|source_ref| self.place(source_ref.key));
        places.for_each(|place| is_left[place] = false);
        is_left.contains(&true)
    }

    /// In any state.
    pub fn has(&self, key: Key) -> bool {
        self.place(key).is_some()
    }

    pub fn is_current(&self, source_ref: &SourceRef) -> bool {
        self.covers(source_ref, source_ref.log)
    }

    pub fn count_unindexed(&self, source_refs: &[&SourceRef], sources: &SearchSources) -> u32 {
        source_refs.iter().filter(|it| self.is_unindexed(it, sources)).count() as u32
    }

    /// The index can be ahead of a snapshot, when the log has grown since that was taken.
    fn is_unindexed(&self, source_ref: &SourceRef, sources: &SearchSources) -> bool {
        let is_ahead =
            || sources.get(source_ref).log_now().is_some_and(|now| self.covers(source_ref, now));
        !self.is_current(source_ref) && (self.place(source_ref.key).is_none() || !is_ahead())
    }

    fn covers(&self, source_ref: &SourceRef, log: LogFile) -> bool {
        let extent = self.place(source_ref.key).and_then(|place| self.0[place].1);
        extent.is_some_and(|extent| extent.covers(source_ref, log))
    }

    fn place(&self, key: Key) -> Option<usize> {
        self.0.binary_search_by_key(&key, |(key, _)| *key).ok()
    }
}
