//! Lets a hit in the trash be read where it lies.

use std::sync::Arc;

use super::source::{Origin, TRASH_PREFIX};
use crate::Drydock;
use crate::api::{Error, Job, Result};
use crate::catalogue::{Depth, Entry, Scan};
use crate::snapshot::Snapshot;

/// The last session that was read in the trash, which the catalogue knows nothing of.
pub type Opened = (Arc<Entry>, Arc<Depth>);

impl Drydock {
    /// As [`Self::find`], with its pages. It also takes the address of a hit in the trash.
    pub(crate) fn find_to_read(&self, id: &str) -> Result<(Arc<Snapshot>, Arc<Entry>, Arc<Depth>)> {
        if id.starts_with(TRASH_PREFIX)
            && let Some((entry, depth)) = self.open_trashed(id)?
        {
            return Ok((self.last_seen(&Job::default())?, entry, depth));
        }
        let (snapshot, entry) = self.find(id)?;
        let depth = self.catalogue.lock().depth(&entry);
        Ok((snapshot, entry, depth))
    }

    /// As [`Self::find_to_read`], without the pages.
    pub(crate) fn find_anywhere(&self, id: &str) -> Result<Arc<Entry>> {
        match id.starts_with(TRASH_PREFIX) {
            true => self.find_to_read(id).map(|(_, entry, _)| entry),
            false => self.find(id).map(|(_, entry)| entry),
        }
    }

    fn open_trashed(&self, address: &str) -> Result<Option<Opened>> {
        let found = self.trashed()?.into_iter().find(|source| source.address() == address);
        let Some(source) = found else { return Ok(None) };
        let (Origin::Trash { session, .. }, Some(folder)) = (&source.origin, source.file.parent())
        else {
            return Ok(None);
        };
        let mut opened = self.search.opened.lock();
        if opened
            .as_ref()
            .is_none_or(|(entry, _)| (&entry.file, entry.log) != (&source.file, source.log))
        {
            let entry = Entry::read(folder, &session.location)?
                .ok_or_else(|| Error::NoSession { id: session.id.clone() })?;
            let depth = Scan::of(&entry).depth;
            *opened = Some((Arc::new(entry), Arc::new(depth)));
        }
        Ok(opened.clone())
    }
}
