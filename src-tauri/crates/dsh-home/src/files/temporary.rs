//! A file that gets its name only once it is whole.

use std::fs::File;
use std::path::Path;

use super::scratch::RemovedOnDrop;
use super::{At, Result, private, sync, sync_folder_of, system};

const PREFIX: &str = ".drydock-";

/// Whether a [`TemporaryFile`] has this name, as one does that a crash left.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// A private file, which is removed unless it is saved.
#[derive(Debug)]
pub struct TemporaryFile {
    // Fields are dropped in this order, and a file server may not remove what is open.
    file: File,
    name: RemovedOnDrop,
}

impl TemporaryFile {
    /// In the folder of `path`, the name that it is meant to have.
    pub fn beside(path: &Path) -> Result<Self> {
        Self::with_prefix(path, PREFIX)
    }

    /// For a folder that others write to as well, where a caller must know its own leftovers.
    pub fn with_prefix(path: &Path, prefix: &str) -> Result<Self> {
        let name = path.with_file_name(format!("{prefix}{}.tmp", uuid::Uuid::new_v4().simple()));
        let file = private().read(true).create_new(true).open(&name).at(path)?;
        Ok(Self { file, name: RemovedOnDrop(name) })
    }

    pub fn as_file(&self) -> &File {
        &self.file
    }

    pub fn path(&self) -> &Path {
        &self.name.0
    }

    /// Durably, and in place of any file at `path`.
    pub fn save_as(self, path: &Path) -> Result {
        sync(&self.file).at(path)?;
        self.rename_to(path)?;
        sync_folder_of(path, system::full_sync)
    }

    /// Durably. It fails with `AlreadyExists` if `path` is taken.
    pub fn save_as_new(self, path: &Path) -> Result {
        sync(&self.file).at(path)?;
        self.rename_to_new(path)?;
        sync_folder_of(path, system::full_sync)
    }

    /// As [`Self::save_as_new`], but it does not wait for the drive: for one of many copies.
    pub fn rename_to_new(self, path: &Path) -> Result {
        system::rename_to_free_name(&self.close().0, path).at(path)
    }

    pub(super) fn rename_to(self, path: &Path) -> Result {
        system::rename(&self.close().0, path).at(path)
    }

    fn close(self) -> RemovedOnDrop {
        self.name
    }
}
