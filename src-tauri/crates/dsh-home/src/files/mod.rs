//! File operations that are private to the user, survive a power cut, and work on every disk.
//!
//! All renaming, linking and syncing goes through here; Clippy refuses it anywhere else.

mod identity;
mod lock;
mod open;
mod paths;
mod scratch;
mod space;
mod system;
mod temporary;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use self::identity::{identify, status_time};
pub(crate) use self::identity::{identify_listed, nanoseconds};
pub use self::lock::FileLock;
pub use self::open::{OpenFile, open};
pub use self::paths::{
    can_be_folder, ignores_case, is_same, mount_point, real_path, resolve, share_a_disk,
};
pub use self::scratch::ScratchFolder;
pub use self::space::freed_by_removing;
pub use self::temporary::{TemporaryFile, is_temporary};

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

/// Creates the folder that `path` is to lie in.
pub fn create_parent(path: &Path) -> Result {
    path.parent().map_or(Ok(()), create_folder)
}

/// Creates a folder and its missing parents.
pub fn create_folder(path: &Path) -> Result {
    if path.is_dir() {
        return Ok(());
    }
    create_folders([path.to_owned()])
}

/// Creates folders and their missing parents, with one flush for each folder that gains some.
pub fn create_folders(paths: impl IntoIterator<Item = PathBuf>) -> Result {
    let (mut builder, mut parents) = (DirBuilder::new(), BTreeSet::new());
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    for path in paths {
        if let Some(parent) = path.parent().filter(|parent| !parents.contains(*parent)) {
            create_folder(parent)?;
            parents.insert(parent.to_owned());
        }
        builder.recursive(true).create(&path).at(&path)?;
    }
    parents.iter().try_for_each(|parent| sync_folder(parent, system::flush))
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
    create_parent(path)?;
    private().create_new(true).open(path).at(path)
}

/// Copies the contents of a file to a new one.
pub fn copy(from: &Path, to: &Path) -> Result {
    let mut copy = create_file(to)?;
    io::copy(&mut File::open(from).at(from)?, &mut copy).at(to)?;
    flush(&copy).at(to)
}

/// Gives a file that never changes a second name, or a copy on a disk without hard links. It
/// appears whole.
pub fn link_or_copy(from: &Path, to: &Path) -> Result {
    create_parent(to)?;
    if system::hard_link(from, to).is_err() {
        let copy = TemporaryFile::beside(to)?;
        fill(copy.as_file(), from, to)?;
        flush(copy.as_file()).at(to)?;
        copy.rename_to_new(to)?;
    }
    sync_parent(to)
}

/// Replaces a file whole, so that a reader or a crash sees the old one or the new one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result {
    create_parent(path)?;
    let file = TemporaryFile::beside(path)?;
    file.as_file().write_all(bytes).at(path)?;
    file.save_as(path)
}

/// As [`replace`], for a cache: a power cut may bring the old one back.
pub fn replace_cached(path: &Path, bytes: &[u8]) -> Result {
    create_parent(path)?;
    let file = TemporaryFile::beside(path)?;
    file.as_file().write_all(bytes).and_then(|()| flush(file.as_file())).at(path)?;
    file.rename_to(path)
}

/// Moves a file or folder to a name that is free, creating its parents.
pub fn rename(from: &Path, to: &Path) -> Result {
    let mut renames = Renames::default();
    renames.rename(from, to)?;
    renames.flush()
}

/// Many renames that become durable together, with one flush for each folder.
#[derive(Default)]
pub struct Renames {
    /// The folders that have changed, those that gained a name first.
    gained: BTreeSet<PathBuf>,
    lost: BTreeSet<PathBuf>,
}

impl Renames {
    /// As [`rename`].
    pub fn rename(&mut self, from: &Path, to: &Path) -> Result {
        create_parent(to)?;
        match system::rename_if_absent(from, to) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(error).at(to),
            renamed => renamed.at(from),
        }?;
        self.gained.extend(to.parent().map(Path::to_owned));
        self.lost.extend(from.parent().map(Path::to_owned));
        Ok(())
    }

    pub fn flush(self) -> Result {
        let mut folders = self.gained.iter().chain(self.lost.difference(&self.gained));
        folders.try_for_each(|folder| sync_folder(folder, system::flush))
    }
}

/// Like [`rename`], but also to another volume. If it is cut off, the file may be in both places.
pub fn move_file(from: &Path, to: &Path) -> Result {
    match rename(from, to) {
        Err(error) if error.source.kind() == io::ErrorKind::CrossesDevices => {
            let copy = TemporaryFile::beside(to)?;
            fill(copy.as_file(), from, to)?;
            sync(copy.as_file()).at(to)?;
            copy.rename_to_new(to)?;
            // The copy goes only while the original is known to be there.
            sync_folder_of(to, system::full_sync)
                .and_then(|()| remove(from))
                .inspect_err(|_| drop(remove(to)))?;
            sync_parent(from)
        }
        renamed => renamed,
    }
}

/// Durably copies a file, or all files under a folder, with their modes and times. Links are left
/// out.
pub fn copy_tree(from: &Path, to: &Path) -> Result {
    for found in walkdir::WalkDir::new(from).follow_root_links(false) {
        let found = found.map_err(io::Error::from).at(from)?;
        if found.file_type().is_file() {
            let inner = found.path().strip_prefix(from).unwrap_or(found.path());
            let to: PathBuf = to.components().chain(inner.components()).collect();
            let copy = create_file(&to)?;
            fill(&copy, found.path(), &to)?;
            flush(&copy).at(&to)?;
            sync_parent(&to)?;
        }
    }
    if to.exists() { sync_folder_of(to, system::full_sync) } else { Ok(()) }
}

/// Makes `copy`, which is or will be at `to`, the same as the file `from`.
fn fill(mut copy: &File, from: &Path, to: &Path) -> Result {
    let mut original = File::open(from).at(from)?;
    let metadata = original.metadata().at(from)?;
    io::copy(&mut original, &mut copy).at(to)?;
    // Not every file system has these.
    let _ = metadata.modified().and_then(|time| copy.set_modified(time));
    let _ = copy.set_permissions(metadata.permissions());
    Ok(())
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
    // To Windows, a link to a folder is a folder.
    let is_folder = found.is_dir() || cfg!(windows) && path.is_dir();
    system::remove(path, is_folder).at(path)
}

/// The names in a folder, sorted and without [litter](crate::names::is_litter); none if it does
/// not exist.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).if_exists(folder)?.into_iter().flatten();
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>().at(folder)?;
    names.retain(|name| !crate::names::is_litter(name));
    names.sort();
    Ok(names)
}

/// Makes a file durable, with all that was flushed to its drive before.
pub fn sync(file: &File) -> io::Result<()> {
    system::full_sync(file)
}

/// The quick form of [`sync`], for files that count only once the journal has been saved.
pub fn flush(file: &File) -> io::Result<()> {
    system::flush(file)
}

/// Flushes the creation, removal or renaming of `path`.
pub fn sync_parent(path: &Path) -> Result {
    sync_folder_of(path, system::flush)
}

fn sync_folder_of(path: &Path, sync: fn(&File) -> io::Result<()>) -> Result {
    path.parent().map_or(Ok(()), |folder| sync_folder(folder, sync))
}

fn sync_folder(folder: &Path, sync: fn(&File) -> io::Result<()>) -> Result {
    // Windows cannot open a folder for syncing, and NTFS journals its names.
    if cfg!(windows) || folder.as_os_str().is_empty() {
        return Ok(());
    }
    File::open(folder).and_then(|folder| sync(&folder)).at(folder)
}
