//! `flock` on `session.lock`.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// As many as DSH makes, when the file is swapped between opening and locking it.
const ATTEMPTS: usize = 3;

/// The device and the inode of a lock file.
pub(super) type Identity = (u64, u64);

pub(super) fn identity(path: &Path) -> Option<Identity> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[derive(Debug)]
pub(super) struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that was forked meanwhile.
        let _ = self.0.unlock();
    }
}

pub(super) fn take(path: &Path) -> io::Result<Option<(Held, Identity)>> {
    for _ in 0..ATTEMPTS {
        let file = crate::files::private().create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => break,
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let locked = file.metadata()?;
        let locked = (locked.dev(), locked.ino());
        if identity(path) == Some(locked) {
            return Ok(Some((Held(file), locked)));
        }
    }
    Ok(None)
}

/// Raises the limit on open files for `count` locks. Returns how many of them can be held at once.
pub fn make_room_for(count: usize) -> usize {
    const OTHER_FILES: u64 = 512;
    /// macOS may refuse a limit above its `OPEN_MAX`, whatever the hard limit says.
    const MOST_FILES: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    let mut files = (count as u64 + OTHER_FILES).min(limit.maximum.unwrap_or(u64::MAX));
    files = files.min(MOST_FILES);
    if let Some(current) = limit.current.filter(|current| *current < files)
        && setrlimit(Resource::Nofile, Rlimit { current: Some(files), ..limit }).is_err()
    {
        files = current;
    }
    files.saturating_sub(OTHER_FILES) as usize
}

/// The locks of other processes.
#[cfg(target_os = "linux")]
#[derive(PartialEq)]
pub(super) struct Table(std::collections::BTreeSet<Holder>);

#[cfg(target_os = "linux")]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Holder {
    pid: u32,
    device: u64,
    inode: u64,
}

#[cfg(target_os = "linux")]
impl Table {
    pub fn read() -> Self {
        let table = std::fs::read_to_string("/proc/locks").unwrap_or_default();
        let holders = table.lines().filter_map(Holder::parse);
        Self(holders.filter(|holder| holder.pid != std::process::id()).collect())
    }

    pub fn may_have_any(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_locked(&self, path: &Path) -> bool {
        let Ok(lock) = path.metadata() else { return false };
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

/// There is no list of locks, so each is asked about.
#[cfg(not(target_os = "linux"))]
#[derive(PartialEq)]
pub(super) struct Table;

#[cfg(not(target_os = "linux"))]
impl Table {
    pub fn read() -> Self {
        Self
    }

    pub fn may_have_any(&self) -> bool {
        true
    }

    /// On macOS and the BSDs, `F_GETLK` also reports `flock` locks.
    pub fn is_locked(&self, path: &Path) -> bool {
        use rustix::process::{FlockType, fcntl_getlk};
        File::open(path).is_ok_and(|file| {
            matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_)))
        })
    }
}
