//! Lets Drydock's processes and threads take turns.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::{At, Result, create_parent, private};

/// It is held until it is dropped, or its process ends.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Makes the file at `path` and its folder, if need be.
    pub fn wait(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    /// As [`Self::wait`], but none if it is held.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }

    pub fn is_held(path: &Path) -> bool {
        let Ok(file) = File::open(path) else { return false };
        let is_held = file.try_lock_shared().is_err();
        let _ = file.unlock();
        is_held
    }
}

fn open(path: &Path) -> Result<File> {
    create_parent(path)?;
    private().create(true).open(path).at(path)
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that was forked meanwhile.
        let _ = self.0.unlock();
    }
}
