//! File operations that are private to the user and survive a power cut.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const TEMPORARY_PREFIX: &str = ".drydock-";

#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub source: io::Error,
}

pub type Result<T = (), E = FileError> = std::result::Result<T, E>;

/// Names the file that an I/O error is about.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
    /// Like [`At::at`], but a file that does not exist is no error.
    fn if_exists(self, path: &Path) -> Result<Option<T>>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| FileError { path: path.to_owned(), source })
    }

    fn if_exists(self, path: &Path) -> Result<Option<T>> {
        match self {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some).at(path),
        }
    }
}

/// Creates a folder and its missing parents.
pub fn create_folder(path: &Path) -> Result {
    if path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_folder)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)?;
    sync_parent(path)
}

/// Whether `path` is a folder, or the user may make it one.
pub fn can_be_folder(path: &Path) -> bool {
    let nearest = path.ancestors().find(|folder| folder.symlink_metadata().is_ok());
    nearest
        .filter(|folder| folder.is_dir())
        .is_some_and(|folder| folder == path || is_writable(folder))
}

#[cfg(unix)]
fn is_writable(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(not(unix))]
fn is_writable(_: &Path) -> bool {
    true
}

/// `path` with the links resolved in as much of it as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        real = dunce::canonicalize(&real).ok().filter(|_| real.has_root()).unwrap_or(real);
    }
    real
}

/// Whether one disk holds both, as far as its partitions show. They need not exist.
pub fn share_a_disk(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let disk = |path: &Path| {
        let nearest = path.ancestors().find_map(|folder| folder.metadata().ok());
        nearest.as_ref().map(std::os::unix::fs::MetadataExt::dev)
    };
    #[cfg(not(unix))]
    let disk = |path: &Path| resolve(path).iter().next().map(|drive| drive.to_ascii_uppercase());
    disk(one) == disk(other)
}

/// A private file beside `path`, which is removed unless it is given a name.
pub fn temporary_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    tempfile::Builder::new().prefix(TEMPORARY_PREFIX).suffix(".tmp").tempfile_in(folder).at(path)
}

/// Options for writing a file that only the user can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Creates a file that must not exist yet, and its folder.
pub fn create_file(path: &Path) -> Result<File> {
    path.parent().map_or(Ok(()), create_folder)?;
    private().create_new(true).open(path).at(path)
}

/// Copies the contents of a file to a new one.
pub fn copy(from: &Path, to: &Path) -> Result {
    let mut copy = create_file(to)?;
    io::copy(&mut File::open(from).at(from)?, &mut copy).at(to)?;
    copy.sync_all().at(to)
}

/// Whether [`replace`] made it, and was cut off.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX)
}

/// Replaces a file whole, so that a reader or a crash sees the old one or the new one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result {
    path.parent().map_or(Ok(()), create_folder)?;
    let mut file = temporary_beside(path)?;
    file.as_file_mut().write_all(bytes).and_then(|()| file.as_file().sync_all()).at(path)?;
    let temporary = file.into_temp_path();
    patiently(|| fs::rename(&temporary, path)).at(path)?;
    sync_parent(path)
}

/// Moves a file or folder to a name that is free, creating its parents.
pub fn rename(from: &Path, to: &Path) -> Result {
    to.parent().map_or(Ok(()), create_folder)?;
    if to.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into()).at(to);
    }
    patiently(|| fs::rename(from, to)).at(from)?;
    sync_parent(to).and_then(|()| sync_parent(from))
}

/// Like [`rename`], but also to another volume. If it is cut off, the file may be in both places.
pub fn move_file(from: &Path, to: &Path) -> Result {
    match rename(from, to) {
        Err(error) if error.source.kind() == io::ErrorKind::CrossesDevices => {
            let copy = temporary_beside(to)?;
            fill(copy.as_file(), from, to)?;
            copy.persist_noclobber(to).map_err(|failure| failure.error).at(to)?;
            // The copy goes only while the original is known to be there.
            sync_parent(to).and_then(|()| remove(from)).inspect_err(|_| drop(remove(to)))?;
            sync_parent(from)
        }
        renamed => renamed,
    }
}

/// Copies a file, or all files under a folder, with their modes and times. Links are left out.
pub fn copy_tree(from: &Path, to: &Path) -> Result {
    for found in walkdir::WalkDir::new(from).follow_root_links(false) {
        let found = found.map_err(io::Error::from).at(from)?;
        if found.file_type().is_file() {
            let inner = found.path().strip_prefix(from).unwrap_or(found.path());
            let to: PathBuf = to.components().chain(inner.components()).collect();
            fill(&create_file(&to)?, found.path(), &to)?;
            sync_parent(&to)?;
        }
    }
    Ok(())
}

/// Makes `copy`, which is or will be at `to`, the same as the file `from`.
fn fill(mut copy: &File, from: &Path, to: &Path) -> Result {
    let mut original = File::open(from).at(from)?;
    let metadata = original.metadata().at(from)?;
    io::copy(&mut original, &mut copy).at(to)?;
    // Not every file system has these.
    let _ = metadata.modified().and_then(|time| copy.set_modified(time));
    let _ = copy.set_permissions(metadata.permissions());
    copy.sync_all().at(to)
}

/// Of the files under `path`. Links are not followed.
pub fn size_of_tree(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum()
}

/// Removes a file, or a folder and all in it. A link is removed, never followed.
pub fn remove(path: &Path) -> Result {
    let Some(found) = path.symlink_metadata().if_exists(path)? else { return Ok(()) };
    if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.at(path)
}

/// The names in a folder, sorted; none if it does not exist.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).if_exists(folder)?.into_iter().flatten();
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>().at(folder)?;
    names.sort();
    Ok(names)
}

/// Makes the creation, removal or renaming of `path` durable.
pub fn sync_parent(path: &Path) -> Result {
    match path.parent() {
        // Windows cannot open a folder for syncing, and NTFS journals its names.
        Some(folder) if cfg!(unix) && !folder.as_os_str().is_empty() => {
            File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
        }
        _ => Ok(()),
    }
}

/// On Windows, a virus scanner that is reading a file makes renaming it fail for a moment.
fn patiently(mut action: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let retries = if cfg!(windows) { 20 } else { 0 };
    for _ in 0..retries {
        match action() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
            done => return done,
        }
    }
    action()
}
