//! What tells a file from another that has taken its name.

use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

/// A file's metadata, and a number that stays the same while it grows.
#[cfg(unix)]
pub fn identify(path: &Path) -> io::Result<(Metadata, u64)> {
    path.metadata().map(with_identity)
}

/// As [`identify`], and quicker, since the path to its folder is not followed again.
#[cfg(unix)]
pub fn identify_listed(entry: &DirEntry) -> io::Result<(Metadata, u64)> {
    match entry.metadata()? {
        link if link.is_symlink() => identify(&entry.path()),
        file => Ok(with_identity(file)),
    }
}

#[cfg(unix)]
fn with_identity(metadata: Metadata) -> (Metadata, u64) {
    // Inodes are reused at once, so the time of birth counts too.
    let identity = std::os::unix::fs::MetadataExt::ino(&metadata) ^ nanoseconds(metadata.created());
    (metadata, identity)
}

#[cfg(windows)]
pub fn identify_listed(entry: &DirEntry) -> io::Result<(Metadata, u64)> {
    identify(&entry.path())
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

/// A number that changes whenever the file is written to, even if its time is then set back.
#[cfg(unix)]
pub fn status_time(_: &Path, metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().cast_unsigned();
    seconds.wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec().cast_unsigned())
}

/// The standard library does not give NTFS's change time. It is 0 if the file cannot be asked.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn status_time(path: &Path, _: &Metadata) -> u64 {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx,
    };

    let Ok(file) = std::fs::OpenOptions::new().access_mode(0).open(path) else { return 0 };
    let (mut info, size) = (FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: The handle is open, and `info` has the type and the size that the class calls for.
    unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut info).cast(),
            size,
        )
    };
    info.ChangeTime.cast_unsigned()
}

/// Since the Unix epoch, or 0 on a disk that keeps no such time.
pub fn nanoseconds(time: io::Result<SystemTime>) -> u64 {
    let age = time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_nanos() as u64)
}
