//! Private folders for what is unpacked for a while.

use std::path::{Path, PathBuf};

use super::{FileLock, Result, create_folder, names_in, remove};

const LOCK: &str = "lock";

/// It is removed when dropped. If its process is killed, [`ScratchFolder::sweep`] removes it.
#[derive(Debug)]
pub struct ScratchFolder {
    // Fields are dropped in this order, and Windows removes no file that is locked.
    _lock: FileLock,
    folder: RemovedOnDrop,
}

#[derive(Debug)]
pub(super) struct RemovedOnDrop(pub PathBuf);

impl Drop for RemovedOnDrop {
    fn drop(&mut self) {
        let _ = remove(&self.0);
    }
}

impl ScratchFolder {
    pub fn new(parent: &Path) -> Result<Self> {
        // Until it has its own lock, a sweep would take it for a leftover.
        let _parent = FileLock::wait(&parent.with_added_extension(LOCK))?;
        let folder = RemovedOnDrop(parent.join(uuid::Uuid::new_v4().simple().to_string()));
        let scratch = Self { _lock: FileLock::wait(&folder.0.join(LOCK))?, folder };
        create_folder(&scratch.path())?;
        Ok(scratch)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.0.join("files")
    }

    /// Removes those in `parent` that no process uses.
    pub fn sweep(parent: &Path) -> Result {
        if names_in(parent)?.is_empty() {
            return Ok(());
        }
        let _parent = FileLock::wait(&parent.with_added_extension(LOCK))?;
        for name in names_in(parent)? {
            let folder = parent.join(name);
            if !FileLock::is_held(&folder.join(LOCK)) {
                remove(&folder)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_what_a_killed_process_left_and_spares_what_is_in_use() {
        let cache = tempfile::tempdir().unwrap();
        let parent = cache.path().join("unpacked");
        let in_use = ScratchFolder::new(&parent).unwrap();
        drop(FileLock::wait(&parent.join("left").join(LOCK)).unwrap());
        ScratchFolder::sweep(&parent).unwrap();
        assert!(in_use.path().is_dir() && !parent.join("left").exists());
        drop(in_use);
        assert_eq!(names_in(&parent).unwrap(), [""; 0]);
    }
}
