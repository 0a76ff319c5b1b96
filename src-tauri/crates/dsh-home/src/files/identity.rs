//! What tells a file from another that has taken its name.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

/// A file's metadata, and a number that stays the same while it grows.
#[cfg(unix)]
pub fn identify(path: &Path) -> io::Result<(Metadata, u64)> {
    let metadata = path.metadata()?;
    // Inodes are reused at once, so the time of birth counts too.
    let identity = std::os::unix::fs::MetadataExt::ino(&metadata) ^ nanoseconds(metadata.created());
    Ok((metadata, identity))
}

/// It asks the file itself, since a folder's listing lags behind a file that is being written.
#[cfg(windows)]
pub fn identify(path: &Path) -> io::Result<(Metadata, u64)> {
    use std::os::windows::fs::OpenOptionsExt;

    // With no right to read it, opening a file wakes no virus scanner.
    let file = std::fs::OpenOptions::new().access_mode(0).open(path)?;
    let metadata = file.metadata()?;
    // NTFS hands a file's creation time on to the next one of its name, so that serves only on a
    // file server that numbers no files.
    let identity = match winapi_util::file::information(&file)?.file_index() {
        0 => nanoseconds(metadata.created()),
        index => index,
    };
    Ok((metadata, identity))
}

/// Since the Unix epoch, or 0 on a disk that keeps no such time.
pub fn nanoseconds(time: io::Result<SystemTime>) -> u64 {
    let age = time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_nanos() as u64)
}
