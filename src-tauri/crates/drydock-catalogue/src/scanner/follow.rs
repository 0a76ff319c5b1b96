//! Keeps up with a log that only grows, at a cost that is that of the new rows alone.

use std::sync::Arc;

use dsh_home::{Folder, Location};

use super::cache::EncodedScan;
use super::scan::ResumePoint;
use super::{LogActivity, PageIndex, Scan, Scanner, SessionEntry};

/// A log that has grown since the last refresh, and is not in the cache yet.
pub(super) struct GrownLog {
    pub entry: Arc<SessionEntry>,
    pub page_index: Arc<PageIndex>,
    pub activity: LogActivity,
    resume: Option<ResumePoint>,
}

impl Scanner {
    /// The session as it is now. None if more has happened to it than that, which takes a refresh.
    pub fn follow(&mut self, location: &Location) -> Option<Arc<SessionEntry>> {
        let known = match self.followed.get(location) {
            Some(followed) => followed.entry.clone(),
            None => self.contents.as_ref()?.entries.get(location)?,
        };
        let folder = Folder::read(&known.path).ok()?;
        if folder == known.folder {
            return Some(known);
        }
        let entry = SessionEntry::unread(known.path.clone(), location.clone(), folder)?;
        let rest = |entry: &SessionEntry| {
            (entry.log.generation, entry.log.identity, entry.older, entry.folder.logs.len())
        };
        if rest(&entry) != rest(&known) || entry.log.length <= known.log.length {
            return None;
        }
        let earlier = match self.followed.remove(location) {
            Some(GrownLog { page_index, activity, resume, .. }) => Scan {
                summary: known.summary.clone(),
                page_index: Arc::unwrap_or_clone(page_index),
                activity,
                resume,
            },
            None => self.cache.get_mut().scan(&known)?,
        };
        let Scan { summary, page_index, activity, resume } = earlier.extend(&entry)?;
        // What an old parent says of this subagent would have to change too.
        if summary.subagent_info != known.summary.subagent_info {
            return None;
        }
        let entry = Arc::new(SessionEntry { summary, names_time: known.names_time, ..entry });
        let followed =
            GrownLog { entry: entry.clone(), page_index: Arc::new(page_index), activity, resume };
        self.followed.insert(location.clone(), followed);
        Some(entry)
    }

    /// Whether the last refresh is behind what [`Self::follow`] has seen.
    pub fn has_followed(&self) -> bool {
        !self.followed.is_empty()
    }

    pub(super) fn settle_followed(&mut self) {
        let Some(contents) = self.contents.as_mut().filter(|_| !self.followed.is_empty()) else {
            return;
        };
        let rows = self.followed.drain().map(
            |(location, GrownLog { entry, page_index, activity, resume })| {
                self.cache.get_mut().store(&[EncodedScan::new(
                    &entry,
                    &page_index,
                    &activity,
                    resume.as_ref(),
                )]);
                (location, self.packer.pack(&entry))
            },
        );
        Arc::make_mut(contents).entries.extend(rows.collect());
    }
}
