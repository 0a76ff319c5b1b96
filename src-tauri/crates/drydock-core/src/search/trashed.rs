//! Lets a hit in the trash be read where it lies.

use std::sync::Arc;

use super::source::{SourceOrigin, TRASH_PREFIX};
use crate::Drydock;
use crate::api::{Error, Job, Result};
use crate::catalogue::{PageIndex, Scan, SessionEntry};
use crate::snapshot::HomeView;

/// The last session that was read in the trash, which the catalogue knows nothing of.
pub type Opened = (Arc<SessionEntry>, Arc<PageIndex>);

impl Drydock {
    /// As [`Self::find`], with its pages. It also takes the address of a hit in the trash.
    pub(crate) fn find_to_read(
        &self,
        id: &str,
    ) -> Result<(Arc<HomeView>, Arc<SessionEntry>, Arc<PageIndex>)> {
        if id.starts_with(TRASH_PREFIX)
            && let Some((entry, page_index)) = self.open_trashed(id)?
        {
            return Ok((self.last_seen(&Job::default())?, entry, page_index));
        }
        let (view, entry) = self.find(id)?;
        let page_index = self.catalogue.lock().page_index(&entry);
        Ok((view, entry, page_index))
    }

    /// As [`Self::find_to_read`], without the pages.
    pub(crate) fn find_anywhere(&self, id: &str) -> Result<Arc<SessionEntry>> {
        if id.starts_with(TRASH_PREFIX) {
            self.find_to_read(id).map(|(_, entry, _)| entry)
        } else {
            self.find(id).map(|(_, entry)| entry)
        }
    }

    fn open_trashed(&self, address: &str) -> Result<Option<Opened>> {
        let found = self.trashed()?.into_iter().find(|source| source.address() == address);
        let Some(source) = found else { return Ok(None) };
        let (SourceOrigin::Trash { session, .. }, Some(folder)) =
            (&source.origin, source.file.parent())
        else {
            return Ok(None);
        };
        let mut opened = self.search.opened.lock();
        if opened
            .as_ref()
            .is_none_or(|(entry, _)| (&entry.file, entry.log) != (&source.file, source.log))
        {
            let entry = SessionEntry::read(folder, &session.location)?
                .ok_or_else(|| Error::NoSession { id: session.id.clone() })?;
            let page_index = Scan::of(&entry).page_index;
            *opened = Some((Arc::new(entry), Arc::new(page_index)));
        }
        Ok(opened.clone())
    }
}
