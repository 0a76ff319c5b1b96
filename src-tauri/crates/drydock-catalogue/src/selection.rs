//! The sessions that a selection stands for.

use std::path::Path;
use std::sync::Arc;

use drydock_base::api::{Error, Result, Selection, Skipped};
use dsh_home::At;

use crate::{HomeView, SessionEntry};

impl HomeView {
    /// Also returns the ids that name no session. It is an error if none is left.
    pub fn select(&self, selection: &Selection) -> Result<(Vec<Arc<SessionEntry>>, Vec<Skipped>)> {
        let (roots, skipped) = match selection {
            Selection::Sessions { ids } => self.resolve_all(ids),
            Selection::All => (self.sessions().collect(), Vec::new()),
            Selection::Workspace { path } => {
                let path =
                    dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).at(path)?;
                let is_member = |entry: &Arc<SessionEntry>| {
                    self.workspace_of(entry)
                        .as_deref()
                        .or(entry.cwd())
                        .is_some_and(|folder| Path::new(folder) == path)
                };
                (self.sessions().filter(is_member).collect(), Vec::new())
            }
        };
        if roots.is_empty() {
            Err(skipped
                .into_iter()
                .next()
                .map_or(Error::NothingSelected, |skipped| skipped.failure.error))
        } else {
            Ok((roots, skipped))
        }
    }
}
