//! Reads session folders that are about to enter the home, and caches their scans, so that no log
//! is read a second time once it is there.

use std::path::Path;

use drydock_base::api::Result;
use dsh_home::{Folder, Location};
use parking_lot::Mutex;

use super::cache::{EncodedScan, ScanCache};
use super::{BATCH, Scan, SessionEntry};
use crate::Catalogue;

/// It has a connection of its own, so that its threads never wait for a refresh that needs them.
pub struct StagedReader(Mutex<(ScanCache, Vec<EncodedScan>)>);

impl Catalogue {
    pub fn staged_reader(&self) -> StagedReader {
        StagedReader(Mutex::new((ScanCache::new(&self.home, &self.env.cache_dir), Vec::new())))
    }
}

impl StagedReader {
    /// As [`SessionEntry::read`].
    pub fn read(&self, path: &Path, location: &Location) -> Result<Option<SessionEntry>> {
        let unread = SessionEntry::unread(path.to_owned(), location.clone(), Folder::read(path)?);
        let Some(unread) = unread else { return Ok(None) };
        let Scan { summary, page_index, activity, resume } = Scan::of(&unread);
        let entry = SessionEntry { summary, ..unread };
        let encoded = EncodedScan::new(&entry, &page_index, &activity, resume.as_ref());
        let (cache, unstored) = &mut *self.0.lock();
        unstored.push(encoded);
        if unstored.len() == BATCH {
            cache.store(&std::mem::take(unstored));
        }
        Ok(Some(entry))
    }

    /// Must come before the folders move.
    pub fn finish(self) {
        let (mut cache, unstored) = self.0.into_inner();
        cache.store(&unstored);
    }
}
