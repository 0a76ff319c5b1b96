//! Lets Drydock's processes and threads take turns.

use std::fs::File;
use std::path::Path;

use super::{At, Result, create_parent, private};

/// It is held until it is dropped, or its process ends.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Makes the file at `path` and its folder, if need be.
    pub fn wait(path: &Path) -> Result<Self> {
        create_parent(path)?;
        let file = private().create(true).open(path).at(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    pub fn is_held(path: &Path) -> bool {
        let Ok(file) = File::open(path) else { return false };
        let is_held = file.try_lock_shared().is_err();
        let _ = file.unlock();
        is_held
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that was forked meanwhile.
        let _ = self.0.unlock();
    }
}
