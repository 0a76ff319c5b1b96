//! Erases what is kept of sessions outside the home's trash and undo copies.

use std::collections::HashSet;
use std::path::Path;

use dsh_home::Home;
use dsh_home::files::{self, ScratchFolder};
use dsh_home::spill::SpillFolders;

use super::erase::names_any;
use crate::api::{Error, Notice, Result};
use crate::catalogue::cache_mark;
use crate::snapshot::HomeView;
use crate::{Drydock, notes};

impl Drydock {
    /// Returns the result of each task.
    pub(super) fn erase_elsewhere(
        &self,
        view: &HomeView,
        erased: &HashSet<String>,
        notes: &mut Vec<Notice>,
    ) -> Vec<Result<()>> {
        self.plans.lock().clear();
        *self.tail.lock() = None;
        self.close_backup();
        self.catalogue.lock().erase_absent();

        let (mut results, spilled) = (Vec::new(), SpillFolders::under(&self.env.temp_dir));
        for id in erased {
            results.push(self.update_title(view, id));
            results.push(files::remove(&notes::path_of(&self.home, id)));
            // Another user's cannot be removed, and is none of this session's.
            spilled.of(id).iter().for_each(|folder| drop(files::remove(folder)));
        }
        results.push(self.home.sweep_title_cache());
        results.push(ScratchFolder::sweep(&self.env.scratch_dir()));
        let mut results: Vec<_> = results.into_iter().map(|it| it.map_err(Error::from)).collect();
        results.push(self.erase_from_index(view));
        results.push(self.erase_agent_exports(erased, notes));
        results.push(self.erase_unclaimed_caches(notes));
        results
    }

    fn erase_agent_exports(&self, erased: &HashSet<String>, notes: &mut Vec<Notice>) -> Result<()> {
        for export in self.env.agent_exports()? {
            let has_text = match &export.sessions {
                Some(sessions) => sessions.iter().any(|id| erased.contains(id)),
                None => {
                    let names = files::names_in(&export.folder)?;
                    names.iter().any(|name| names_any(&export.folder.join(name), erased))
                }
            };
            if has_text {
                export.remove()?;
            } else if export.sessions.is_none() && !erased.is_empty() {
                notes.push(Notice::TextMayStay { path: export.folder.display().to_string() });
            }
        }
        Ok(())
    }

    /// A cache is named after its home's path, so one that no known home claims may be this home's,
    /// from before it was renamed.
    fn erase_unclaimed_caches(&self, notes: &mut Vec<Notice>) -> Result<()> {
        let former = self.identity().former_paths;
        let known = self.env.known_homes(None).into_iter().map(|home| home.path);
        let others =
            known.filter(|path| !former.iter().any(|it| files::is_same(it.as_ref(), path)));
        let homes = others.filter_map(|path| Home::find(&path)).chain([self.home.clone()]);
        let claimed: Vec<_> = homes.map(|home| cache_mark(&home)).collect();
        remove_caches(&self.env.cache_dir, &claimed, notes)?;
        self.env.former_cache_dir.iter().try_for_each(|folder| remove_caches(folder, &[], notes))
    }
}

fn remove_caches(folder: &Path, claimed: &[String], notes: &mut Vec<Notice>) -> Result<()> {
    for name in files::names_in(folder)? {
        let is_cache = ["catalogue-", "search-"].iter().any(|start| name.starts_with(start));
        let path = folder.join(&name);
        if is_cache
            && !claimed.iter().any(|mark| name.contains(mark))
            && files::remove(&path).is_err()
        {
            notes.push(Notice::TextMayStay { path: path.display().to_string() });
        }
    }
    Ok(())
}
