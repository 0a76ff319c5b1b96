//! The lock that DSH holds on a session for as long as it has it loaded.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::path::Path;

use sha2::{Digest, Sha256};

pub use self::os::{Holders, allow_many};
use crate::files::Result;
use crate::{At, names};

pub const FILE_NAME: &str = "session.lock";

/// Held until dropped. On Unix it travels with its folder; on Windows it stays with the path.
#[derive(Debug)]
pub struct SessionLock {
    _held: os::Held,
}

impl SessionLock {
    /// Locks a session's folder. None if another process has it.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        Self::take_for(folder, folder)
    }

    /// Locks `folder` so that the lock is in force once it has been renamed to `destination`.
    pub fn take_for(folder: &Path, destination: &Path) -> Result<Option<Self>> {
        let path = if Self::TRAVELS { folder } else { destination }.join(FILE_NAME);
        Ok(os::take(&path).at(&path)?.map(|held| Self { _held: held }))
    }

    /// Whether a lock goes with its folder when that is renamed.
    pub const TRAVELS: bool = cfg!(unix);
}

/// The name of the semaphore that stands for the lock file at `path` on Windows.
pub fn semaphore_name(path: &str) -> String {
    let path = names::plain(&path.replace('/', r"\")).to_lowercase();
    format!(r"Local\dsh-session-lock-{}", hex::encode(Sha256::digest(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_semaphore_is_the_one_dsh_uses() {
        let name = r"Local\dsh-session-lock-627c4738d56239f42bbf8c28e0412b109e7a129f4bf502a3b5a35ea633d8ac43";
        assert_eq!(
            semaphore_name(r"C:\Users\Ann\.dsh\sessions\--C-app--\session-1\session.lock"),
            name
        );
        assert_eq!(
            semaphore_name(r"\\?\c:\users\ann\.dsh/sessions/--C-app--\session-1\session.lock"),
            name
        );
        assert_eq!(semaphore_name(r"\\?\UNC\Srv\share\a"), semaphore_name(r"\\srv\SHARE\a"));
    }

    #[test]
    fn a_lock_excludes_others_and_is_in_force_after_a_rename() {
        let scratch = tempfile::tempdir().unwrap();
        let (staged, live) = (scratch.path().join("staged"), scratch.path().join("live"));
        std::fs::create_dir(&staged).unwrap();
        let lock = SessionLock::take_for(&staged, &live).unwrap().unwrap();
        std::fs::rename(&staged, &live).unwrap();
        assert!(SessionLock::take(&live).unwrap().is_none());
        drop(lock);
        assert!(SessionLock::take(&live).unwrap().is_some());
    }
}
