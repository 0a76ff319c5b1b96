//! What is kept of sessions in files that no other layer looks after.

use std::path::Path;

use drydock_backup::HomeIdentity;
use drydock_base::api::Result;
use drydock_base::{Environment, notes_file};
use drydock_catalogue::{Erasure, SessionData, cache_mark};
use dsh_home::files::ScratchFolder;
use dsh_home::{Home, files};

pub(crate) struct NotesFiles;

impl SessionData for NotesFiles {
    fn erase(&self, erasure: &mut Erasure) -> Result<()> {
        erasure.for_each(|id| Ok(files::remove(&notes_file::path_of(&erasure.view.home, id))?))
    }

    /// Notes are files in the home.
    fn erase_old_text(&self, _: &mut Erasure) -> Result<()> {
        Ok(())
    }
}

/// What a Drydock that was killed had unpacked.
pub(crate) struct TemporaryFiles(pub Environment);

impl SessionData for TemporaryFiles {
    fn erase(&self, _: &mut Erasure) -> Result<()> {
        Ok(ScratchFolder::sweep(&self.0.scratch_dir())?)
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase(erasure)
    }
}

/// A cache is named after its home's path, so one that no known home claims may be this home's,
/// from before it was renamed.
pub(crate) struct OldCaches(pub Environment);

impl SessionData for OldCaches {
    fn erase(&self, erasure: &mut Erasure) -> Result<()> {
        let (env, home) = (&self.0, &erasure.view.home);
        let former = HomeIdentity::of(home).former_paths;
        let known = env.known_homes(None).into_iter().map(|home| home.path);
        let others =
            known.filter(|path| !former.iter().any(|it| files::is_same(it.as_ref(), path)));
        let homes = others.filter_map(|path| Home::find(&path)).chain([home.clone()]);
        let claimed: Vec<_> = homes.map(|home| cache_mark(&home)).collect();
        remove_caches(&env.cache_dir, &claimed, erasure)?;
        env.former_cache_dir.iter().try_for_each(|folder| remove_caches(folder, &[], erasure))
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase(erasure)
    }
}

fn remove_caches(folder: &Path, claimed: &[String], erasure: &mut Erasure) -> Result<()> {
    for name in files::names_in(folder)? {
        let is_cache = ["catalogue-", "search-"].iter().any(|start| name.starts_with(start));
        let path = folder.join(&name);
        if is_cache
            && !claimed.iter().any(|mark| name.contains(mark))
            && files::remove(&path).is_err()
        {
            erasure.text_may_stay(&path);
        }
    }
    Ok(())
}
