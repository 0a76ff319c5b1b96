//! `flock` on `session.lock`.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::FILE_NAME;

/// As many as DSH makes, when the file is swapped between opening and locking it.
const ATTEMPTS: usize = 3;

#[derive(Debug)]
pub(super) struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that was forked meanwhile.
        let _ = self.0.unlock();
    }
}

pub(super) fn take(path: &Path) -> io::Result<Option<Held>> {
    for _ in 0..ATTEMPTS {
        let file = crate::files::private().create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => break,
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let locked = file.metadata()?;
        if path.metadata().is_ok_and(|now| (now.dev(), now.ino()) == (locked.dev(), locked.ino())) {
            return Ok(Some(Held(file)));
        }
    }
    Ok(None)
}

/// Lets this process hold `count` locks at once, as far as the system allows. Each is an open file.
pub fn allow_many(count: usize) {
    const OTHER_FILES: u64 = 512;
    let limit = getrlimit(Resource::Nofile);
    let wanted = (count as u64 + OTHER_FILES).min(limit.maximum.unwrap_or(u64::MAX));
    if limit.current.is_some_and(|current| current < wanted) {
        // If this fails, so does taking a lock, with an error that says why.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

/// Tells which sessions other processes have locked, without taking any lock: DSH would refuse to
/// open a session in that instant.
#[cfg(target_os = "linux")]
pub struct Holders(Vec<Holder>);

#[cfg(target_os = "linux")]
#[derive(PartialEq)]
struct Holder {
    pid: u32,
    device: u64,
    inode: u64,
}

#[cfg(target_os = "linux")]
impl Holders {
    pub fn now() -> Self {
        let table = std::fs::read_to_string("/proc/locks").unwrap_or_default();
        Self(
            table
                .lines()
                .filter_map(Holder::parse)
                .filter(|holder| holder.pid != std::process::id())
                .collect(),
        )
    }

    /// False if no session can be locked, so that none need be asked about.
    pub fn may_hold_any(&self) -> bool {
        !self.0.is_empty()
    }

    /// False if every lock is sure to be as it was.
    pub fn may_differ_from(&self, earlier: &Self) -> bool {
        self.0.len() != earlier.0.len() || !self.0.iter().all(|it| earlier.0.contains(it))
    }

    pub fn holds(&self, folder: &Path) -> bool {
        let Ok(lock) = folder.join(FILE_NAME).metadata() else { return false };
        let mut candidates = self.0.iter().filter(|holder| holder.inode == lock.ino());
        candidates.any(|holder| holder.device == lock.dev() || holder.has_open(&lock))
    }
}

#[cfg(target_os = "linux")]
impl Holder {
    /// A line reads `1: FLOCK ADVISORY WRITE 321 fd:01:4567 0 EOF`.
    fn parse(line: &str) -> Option<Self> {
        let [_, "FLOCK", _, _, pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [major, minor, inode] = file.split(':').collect::<Vec<_>>()[..] else { return None };
        let device = rustix::fs::makedev(
            u32::from_str_radix(major, 16).ok()?,
            u32::from_str_radix(minor, 16).ok()?,
        );
        Some(Self { pid: pid.parse().ok()?, device, inode: inode.parse().ok()? })
    }

    /// On btrfs and overlayfs, the table and `stat` number one device differently.
    fn has_open(&self, file: &std::fs::Metadata) -> bool {
        let open_files =
            std::fs::read_dir(format!("/proc/{}/fd", self.pid)).into_iter().flatten().flatten();
        open_files
            .filter_map(|open| open.path().metadata().ok())
            .any(|open| (open.dev(), open.ino()) == (file.dev(), file.ino()))
    }
}

/// Tells which sessions are locked, without taking any lock: DSH would refuse to open a session in
/// that instant.
#[cfg(not(target_os = "linux"))]
pub struct Holders;

#[cfg(not(target_os = "linux"))]
impl Holders {
    pub fn now() -> Self {
        Self
    }

    pub fn may_hold_any(&self) -> bool {
        true
    }

    pub fn may_differ_from(&self, _earlier: &Self) -> bool {
        true
    }

    /// On macOS and the BSDs, `F_GETLK` also reports `flock` locks.
    pub fn holds(&self, folder: &Path) -> bool {
        use rustix::process::{FlockType, fcntl_getlk};
        File::open(folder.join(FILE_NAME)).is_ok_and(|file| {
            matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_)))
        })
    }
}
