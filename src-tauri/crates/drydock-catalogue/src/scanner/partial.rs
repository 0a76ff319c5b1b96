//! A view for work on a few sessions, which looks at no other.

use std::fs;
use std::sync::Arc;

use drydock_base::api::{Job, Result};
use dsh_home::{Folder, Location, names};
use dsh_log::FORMAT;

use super::{HomeContents, RefreshScope, Scanner, SessionEntries};
use crate::{Catalogue, HomeView};

impl Catalogue {
    /// The sessions `ids` as they are now. Other sessions are as last seen, and so may be absent.
    /// If one of `ids` is unusual in any way, this is the whole home as it is now.
    pub fn view_of_sessions(&self, ids: &[&str], job: &Job) -> Result<Arc<HomeView>> {
        let Some(locations) = self.locations_of(ids) else { return self.view(job) };
        let (scope, is_scanned) =
            (RefreshScope::Only(locations), self.scanner.lock().contents.is_some());
        let view = if is_scanned {
            self.refresh(scope, job)?
        } else {
            // A scanner of its own, so that no later refresh takes these for the whole home.
            let entries = SessionEntries::new(self.home.sessions(), Vec::new());
            let contents = Some(Arc::new(HomeContents { entries, ..HomeContents::default() }));
            let mut scanner = Scanner { contents, ..Scanner::new(&self.home, &self.env.cache_dir) };
            self.view_of_contents(scanner.refresh(scope, None, job)?)
        };
        // How a fault or an unknown record is judged depends on the other sessions.
        let is_usual = |id: &&str| match &view.copies(id)[..] {
            [only] => {
                only.summary.findings.is_empty()
                    && only.summary.traces.unknown().all(|it| it.is_a_plugins())
            }
            _ => false,
        };
        if ids.iter().all(is_usual) { Ok(view) } else { self.view(job) }
    }

    /// The folders that are named after `ids`, with or without `session-`. None if one has a log of
    /// another format: an old one is read together with its subagents.
    fn locations_of(&self, ids: &[&str]) -> Option<Vec<Location>> {
        let short = ids.iter().filter_map(|id| id.strip_prefix("session-"));
        let names: Vec<_> = ids.iter().copied().chain(short).map(names::id_segment).collect();
        let (root, mut locations) = (self.home.sessions(), Vec::new());
        for project in fs::read_dir(root).ok()? {
            let project = project.ok()?;
            if !project.file_type().ok()?.is_dir() {
                continue;
            }
            for name in &names {
                let location = Location::new(project.file_name().to_str()?, name)?;
                let Ok(found) = location.under(root).symlink_metadata() else { continue };
                let folder = Folder::read(&location.under(root)).ok()?;
                if !found.is_dir() || folder.current()?.generation.version != FORMAT {
                    return None;
                }
                locations.push(location);
            }
        }
        Some(locations)
    }
}
