//! What each document of the index was made from.

use dsh_home::LogFile;
use serde::{Deserialize, Serialize};
use text_index::{Key, Store};

use super::index::Result;
use super::sources::{Lead, Sources};
use crate::catalogue::Bookmark;

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    pub extent: Extent,
    pub rows: u64,
    /// At or before the last of those rows. None if the log is damaged or in another format.
    pub bookmark: Option<Bookmark>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub log: LogFile,
    /// False if reading it failed on the way.
    pub is_whole: bool,
}

impl Stamp {
    pub fn of(key: Key, store: &Store) -> Result<Option<Self>> {
        Ok(store.stamp(key)?.as_deref().and_then(Self::decode))
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }
}

impl Extent {
    pub fn covers(&self, lead: &Lead, log: LogFile) -> bool {
        self.log == log && (self.is_whole || !lead.is_known_readable)
    }
}

/// How far the index has some documents, by key. One that is half written has no extent.
pub struct Extents(Vec<(Key, Option<Extent>)>);

impl Extents {
    /// Of every document, if `sources` is everything.
    pub fn read(store: &Store, sources: &Sources) -> Result<Self> {
        if sources.is_everything {
            return Ok(Self(store.stamps(|bytes| Stamp::decode(bytes).map(|it| it.extent))?));
        }
        let read = |lead: &Lead| Ok((lead.key, Stamp::of(lead.key, store)?.map(|it| it.extent)));
        let mut extents = sources.leads.iter().map(read).collect::<Result<Vec<_>>>()?;
        extents.sort_by_key(|(key, _)| *key);
        Ok(Self(extents))
    }

    /// Whether the index has a document that is none of `sources`.
    pub fn has_leftovers(&self, sources: &Sources) -> bool {
        let mut is_left = vec![true; self.0.len()];
        let places = sources.leads.iter().filter_map(|lead| self.place(lead));
        places.for_each(|place| is_left[place] = false);
        is_left.contains(&true)
    }

    pub fn is_current(&self, lead: &Lead) -> bool {
        self.covers(lead, lead.log)
    }

    /// The index can be ahead of a snapshot, when the log has grown since that was taken.
    pub fn is_unindexed(&self, lead: &Lead, sources: &Sources) -> bool {
        let is_ahead = || sources.get(lead).log_now().is_some_and(|now| self.covers(lead, now));
        !self.is_current(lead) && (self.place(lead).is_none() || !is_ahead())
    }

    fn covers(&self, lead: &Lead, log: LogFile) -> bool {
        let extent = self.place(lead).and_then(|place| self.0[place].1);
        extent.is_some_and(|extent| extent.covers(lead, log))
    }

    fn place(&self, lead: &Lead) -> Option<usize> {
        self.0.binary_search_by_key(&lead.key, |(key, _)| *key).ok()
    }
}
