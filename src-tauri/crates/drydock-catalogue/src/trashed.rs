//! Lets a session in the trash be read where it lies.

use std::path::PathBuf;
use std::sync::Arc;

use drydock_base::api::{Error, Job, Result, TRASH_PREFIX, address_in_trash};
use dsh_home::{Location, LogFile};

use crate::scanner::{PageIndex, Scan};
use crate::{Catalogue, HomeView, ReplacedLog, SessionEntry};

/// A session in the trash.
#[derive(Clone)]
pub struct TrashedLog {
    pub entry: String,
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub is_subagent: bool,
    pub location: Location,
    pub folder: PathBuf,
    pub log: LogFile,
}

pub type ScannedSession = (Arc<SessionEntry>, Arc<PageIndex>);

impl TrashedLog {
    pub fn address(&self) -> String {
        address_in_trash(&self.entry, &self.id)
    }
}

impl Catalogue {
    pub fn trashed_logs(&self) -> Result<Vec<TrashedLog>> {
        self.journal.trashed_logs()
    }

    pub fn replaced_logs(&self) -> Result<Vec<ReplacedLog>> {
        self.journal.replaced_logs()
    }

    /// As [`Self::find`], with its pages. It also takes the address of a session in the trash.
    pub fn find_to_read(
        &self,
        id: &str,
    ) -> Result<(Arc<HomeView>, Arc<SessionEntry>, Arc<PageIndex>)> {
        if let Some((entry, page_index)) = self.open_trashed(id)? {
            return Ok((self.last_seen(&Job::default())?, entry, page_index));
        }
        let (view, entry) = self.find(id)?;
        let page_index = self.scanner.lock().page_index(&entry);
        Ok((view, entry, page_index))
    }

    /// As [`Self::find_to_read`], without the pages.
    pub(crate) fn find_anywhere(&self, id: &str) -> Result<Arc<SessionEntry>> {
        match self.open_trashed(id)? {
            Some((entry, _)) => Ok(entry),
            None => Ok(self.find(id)?.1),
        }
    }

    fn open_trashed(&self, address: &str) -> Result<Option<ScannedSession>> {
        if !address.starts_with(TRASH_PREFIX) {
            return Ok(None);
        }
        let found = self.trashed_logs()?.into_iter().find(|it| it.address() == address);
        let Some(TrashedLog { id, location, folder, log, .. }) = found else { return Ok(None) };
        let mut last = self.last_trashed.lock();
        if last.as_ref().is_none_or(|(entry, _)| (&entry.path, entry.log) != (&folder, log)) {
            let entry = SessionEntry::read(&folder, &location)?.ok_or(Error::NoSession { id })?;
            let page_index = Scan::of(&entry).page_index;
            *last = Some((Arc::new(entry), Arc::new(page_index)));
        }
        Ok(last.clone())
    }
}
