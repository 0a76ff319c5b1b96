//! A private folder for files that are needed only during a call.

use std::path::PathBuf;

use dsh_home::files::ScratchFolder;
use parking_lot::Mutex;

use crate::Environment;
use crate::api::Result;

/// The folder is made on first use, and removed when this is dropped.
pub struct ScratchSpace {
    parent: PathBuf,
    folder: Mutex<Option<ScratchFolder>>,
}

impl ScratchSpace {
    pub fn new(env: &Environment) -> Self {
        Self { parent: env.scratch_dir(), folder: Mutex::default() }
    }

    pub fn path(&self) -> Result<PathBuf> {
        let mut folder = self.folder.lock();
        // The cache can be deleted at any time.
        let kept = folder.take().filter(|folder| folder.path().is_dir());
        Ok(folder.insert(kept.map_or_else(|| ScratchFolder::new(&self.parent), Ok)?).path())
    }
}
