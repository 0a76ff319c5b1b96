//! Keeps up with a log that only grows, at a cost that is that of the new rows alone.

use std::sync::Arc;

use dsh_home::{Folder, Location};

use super::cache::Packed;
use super::scan::Resume;
use super::{Catalogue, Depth, Entry, Scan};

/// A log that has grown since the last refresh, and is not in the cache yet.
pub(super) struct Followed {
    pub entry: Arc<Entry>,
    pub depth: Arc<Depth>,
    resume: Option<Resume>,
}

impl Catalogue {
    /// The session as it is now. None if more has happened to it than that, which takes a refresh.
    pub fn follow(&mut self, location: &Location) -> Option<Arc<Entry>> {
        let known = match self.followed.get(location) {
            Some(followed) => followed.entry.clone(),
            None => self.contents.as_ref()?.entries.get(location)?,
        };
        let folder = Folder::read(&known.path).ok()?;
        if folder == known.folder {
            return Some(known);
        }
        let entry = Entry::unread(known.path.clone(), location.clone(), folder)?;
        let rest = |entry: &Entry| {
            (entry.log.generation, entry.log.identity, entry.older, entry.folder.logs.len())
        };
        if rest(&entry) != rest(&known) || entry.log.length <= known.log.length {
            return None;
        }
        let earlier = match self.followed.remove(location) {
            Some(Followed { depth, resume, .. }) => {
                Scan { summary: known.summary.clone(), depth: Arc::unwrap_or_clone(depth), resume }
            }
            None => self.cache.get_mut().scan(&known)?,
        };
        let Scan { summary, depth, resume } = earlier.extend(&entry)?;
        // What an old parent says of this subagent would have to change too.
        if summary.kin != known.summary.kin {
            return None;
        }
        let entry = Arc::new(Entry { summary, ..entry });
        let followed = Followed { entry: entry.clone(), depth: Arc::new(depth), resume };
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
        let rows = self.followed.drain().map(|(location, Followed { entry, depth, resume })| {
            self.cache.get_mut().store(&[Packed::new(&entry, &depth, resume.as_ref())]);
            (location, self.packer.pack(&entry))
        });
        Arc::make_mut(contents).entries.extend(rows.collect());
    }
}
