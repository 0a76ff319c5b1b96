//! The calls in which systems and disks differ. Nothing else in Drydock makes them.
#![allow(clippy::disallowed_methods)]

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::open;
use crate::names;

/// How long another program may keep a file from being renamed or removed.
const PATIENCE: Duration = Duration::from_millis(if cfg!(test) { 500 } else { 5000 });
const PAUSE: Duration = Duration::from_millis(25);

const WINDOWS_INVALID_FUNCTION: i32 = 1;
const WINDOWS_ACCESS_DENIED: i32 = 5;
const WINDOWS_SHARING_VIOLATION: i32 = 32;
const WINDOWS_LOCK_VIOLATION: i32 = 33;
const WINDOWS_NOT_SUPPORTED: i32 = 50;

/// What a test can make fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SystemCall {
    Rename,
    RenameToFreeName,
    HardLink,
    Remove,
    Flush,
    FullSync,
}

#[cfg_attr(not(test), expect(unused_variables))]
fn make<T>(call: SystemCall, action: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(test)]
    super::tests::note(call)?;
    action()
}

/// Replaces a file at `to`.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_while_in_use(&[from, to], || make(SystemCall::Rename, || fs::rename(from, to)))
}

/// Looks first, so it can replace a file that appears at that very moment.
pub(super) fn rename_if_absent(from: &Path, to: &Path) -> io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    rename(from, to)
}

/// Renames a file, and replaces none.
pub(super) fn rename_to_free_name(from: &Path, to: &Path) -> io::Result<()> {
    let attempt = || {
        let mut file = tempfile::TempPath::try_from_path(without_length_limit(from)?)?;
        file.disable_cleanup(true);
        file.persist_noclobber(without_length_limit(to)?).map_err(|failure| failure.error)
    };
    match retry_while_in_use(&[from], || make(SystemCall::RenameToFreeName, attempt)) {
        // Without a call for it, that takes a hard link, which exFAT and many shares refuse.
        Err(error) if is_unsupported(&error) || error.kind() == ErrorKind::PermissionDenied => {
            rename_if_absent(from, to)
        }
        renamed => renamed,
    }
}

/// For a library that hands paths to Windows as they are. `std::fs` does this itself.
pub(super) fn without_length_limit(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.to_str() {
        Some(text) if cfg!(windows) => Ok(names::verbatim(text).into()),
        _ => Ok(path),
    }
}

pub(super) fn hard_link(from: &Path, to: &Path) -> io::Result<()> {
    make(SystemCall::HardLink, || fs::hard_link(from, to))
}

pub(super) fn remove(path: &Path, is_folder: bool) -> io::Result<()> {
    let attempt = || if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    retry_while_in_use(&[path], || make(SystemCall::Remove, attempt))
}

/// Hands a file to its drive. On macOS it can stay in the drive's cache until a [`full_sync`].
pub(super) fn flush(file: &File) -> io::Result<()> {
    #[cfg(target_vendor = "apple")]
    let flush = || Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?);
    #[cfg(not(target_vendor = "apple"))]
    let flush = || file.sync_all();
    match make(SystemCall::Flush, flush) {
        // Such a disk offers nothing stronger than the write itself.
        Err(error) if is_unsupported(&error) => Ok(()),
        flushed => flushed,
    }
}

/// Has the drive store the file, and all that was flushed before. That is slow on macOS, and most
/// file servers refuse it.
pub(super) fn full_sync(file: &File) -> io::Result<()> {
    match make(SystemCall::FullSync, || file.sync_all()) {
        Err(error) if is_unsupported(&error) => flush(file),
        synced => synced,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(code) = rustix::io::Errno::from_io_error(error) {
        use rustix::io::Errno;
        return [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::NOTTY]
            .contains(&code);
    }
    matches!(windows_code(error), Some(WINDOWS_INVALID_FUNCTION | WINDOWS_NOT_SUPPORTED))
}

fn windows_code(error: &io::Error) -> Option<i32> {
    error.raw_os_error().filter(|_| cfg!(windows))
}

/// Windows renames neither a file that is open, nor a folder that has one. A virus scanner lets go
/// within moments, and this process when it has finished reading.
fn retry_while_in_use(
    paths: &[&Path],
    mut action: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        let Err(error) = action() else { return Ok(()) };
        let code = windows_code(&error);
        let is_in_use = error.kind() == ErrorKind::ResourceBusy
            || matches!(code, Some(WINDOWS_SHARING_VIOLATION | WINDOWS_LOCK_VIOLATION))
            || code == Some(WINDOWS_ACCESS_DENIED) && paths.iter().any(|path| path.is_dir());
        if !is_in_use && code != Some(WINDOWS_ACCESS_DENIED) {
            return Err(error);
        }
        if open::wait_until_closed(paths) {
            deadline = Instant::now() + PATIENCE;
        } else if Instant::now() < deadline {
            std::thread::sleep(PAUSE);
        } else if is_in_use {
            return Err(io::Error::new(ErrorKind::ResourceBusy, error));
        } else {
            return Err(error);
        }
    }
}
