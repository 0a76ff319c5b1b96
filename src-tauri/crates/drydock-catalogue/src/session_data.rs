//! What Drydock keeps about a session outside its folder, and must erase with it.

use std::collections::HashSet;
use std::path::Path;

use drydock_base::api::{Notice, Result};

use crate::HomeView;

/// Each feature that keeps any text of a session has one.
pub trait SessionData {
    /// It may be called again after a crash, and goes on past a part that fails.
    fn erase(&self, erasure: &mut Erasure) -> Result<()>;
    /// As [`Self::erase`], for sessions that stay, and from which a secret has been erased. It
    /// drops what was made from their old text. The files in the home have lost the secret already.
    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()>;
}

pub struct Erasure<'a> {
    /// The home, as it is after the change.
    pub view: &'a HomeView,
    pub ids: &'a HashSet<String>,
    /// Gets a notice for each place where their text may stay.
    pub notices: &'a mut Vec<Notice>,
}

impl Erasure<'_> {
    pub fn text_may_stay(&mut self, path: &Path) {
        self.notices.push(Notice::TextMayStay { path: path.display().to_string() });
    }

    /// Whether the file at `path` has one of the ids in plain text.
    pub fn is_named_in(&self, path: &Path) -> bool {
        let bytes = std::fs::read(path).unwrap_or_default();
        self.ids.iter().any(|id| memchr::memmem::find(&bytes, id.as_bytes()).is_some())
    }

    /// Runs `erase` for every session, and returns the first error.
    pub fn for_each(&self, erase: impl Fn(&str) -> Result<()>) -> Result<()> {
        let results: Vec<_> = self.ids.iter().map(|id| erase(id)).collect();
        results.into_iter().collect()
    }
}
