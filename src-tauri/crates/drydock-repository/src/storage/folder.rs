//! A place on a disk of this computer. A file gets its name only once it is whole on the disk.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use drydock_base::api::{Error, Result};
use dsh_home::{At, FileError, files};

use super::ListedName;

pub struct LocalFolder {
    place: String,
    root: PathBuf,
}

impl LocalFolder {
    pub fn new(place: &str, root: PathBuf) -> Self {
        Self { place: place.to_owned(), root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.iter().chain(name.split('/').map(AsRef::as_ref)).collect()
    }

    pub fn list(&self, folder: &str) -> Result<Vec<ListedName>> {
        let (path, mut listed) = (self.path(folder), Vec::new());
        for entry in fs::read_dir(&path).if_exists(&path)?.into_iter().flatten() {
            let entry = entry.at(&path)?;
            if let Some(metadata) = entry.metadata().if_exists(&path)? {
                let name = entry.file_name().to_string_lossy().into_owned();
                listed.push(ListedName { folder: folder.to_owned(), name, size: metadata.len() });
            }
        }
        Ok(listed)
    }

    pub fn read(&self, name: &str) -> Result<Option<Bytes>> {
        let path = self.path(name);
        Ok(fs::read(&path).if_exists(&path)?.map(Bytes::from))
    }

    /// It never makes the place itself, which may be on a drive that is unplugged.
    pub fn create_folder(&self, folder: &str) -> Result<()> {
        self.check_is_there(&self.root)?;
        files::create_folder(&self.path(folder)).map_err(|error| self.explain(error))
    }

    pub fn write(&self, name: &str, content: &[Bytes]) -> Result<()> {
        let path = self.path(name);
        self.check_is_there(path.parent().unwrap_or(&self.root))?;
        let write = || {
            let file = files::TemporaryFile::beside(&path)?;
            content.iter().try_for_each(|part| file.as_file().write_all(part)).at(&path)?;
            files::flush(file.as_file()).at(&path)?;
            file.save_as(&path)
        };
        write().map_err(|error| self.explain(error))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.check_is_there(&self.root)?;
        files::remove(&self.path(name)).map_err(|error| self.explain(error))
    }

    fn check_is_there(&self, folder: &Path) -> Result<()> {
        if folder.is_dir() {
            Ok(())
        } else {
            Err(Error::VaultMissing { place: self.place.clone() })
        }
    }

    fn explain(&self, error: FileError) -> Error {
        let place = self.place.clone();
        match error.into() {
            Error::DiskFull { .. } => Error::VaultFull { place },
            Error::PermissionDenied { .. } => Error::VaultReadOnly { place },
            other => other,
        }
    }
}

/// None if the file does not have it.
pub fn read_range(path: &Path, range: Range<usize>) -> Option<Bytes> {
    let read = || -> io::Result<_> {
        let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(range.start as u64))?;
        file.take(range.len() as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().ok().filter(|bytes| bytes.len() == range.len()).map(Bytes::from)
}
