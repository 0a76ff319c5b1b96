//! A folder as an archive holds it.

use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{FileTree, VerifiedBlob, VerifiedFiles, entry_name};

/// By escaped name within the folder. That of a folder ends in a slash.
pub type Attributes = IndexMap<String, Attribute>;

/// A ZIP's own fields know no time zone, and do not survive zipping again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attribute {
    mode: u32,
    /// None for a folder, whose time follows files that are left out.
    modified: Option<Timestamp>,
}

impl Attribute {
    pub const PLAIN_FILE: Self = Self { mode: 0o644, modified: None };
    pub const PRIVATE_FILE: Self = Self { mode: 0o600, modified: None };

    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let mode = std::os::unix::fs::MetadataExt::mode(metadata) & 0o777;
        #[cfg(not(unix))]
        let mode = if metadata.is_dir() { 0o755 } else { Self::PLAIN_FILE.mode };
        let modified = metadata.modified().ok().filter(|_| metadata.is_file());
        Self { mode, modified: modified.and_then(|time| time.try_into().ok()) }
    }

    /// As far as the disk can hold them: one that knows no modes still gets the file.
    pub fn give_to(self, file: &File, path: &Path) {
        let _ =
            self.modified.and_then(|time| time.try_into().ok()).map(|time| file.set_modified(time));
        let _ = self.set_mode(path, 0);
    }

    /// Its owner can always use it, or neither a restore nor its undo could.
    pub fn give_to_folder(self, path: &Path) {
        let _ = self.set_mode(path, 0o700);
    }

    #[cfg(unix)]
    fn set_mode(self, path: &Path, at_least: u32) -> io::Result<()> {
        let mode = self.mode & 0o777 | at_least;
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
    }

    #[cfg(not(unix))]
    fn set_mode(self, _: &Path, _: u32) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub struct PackedFile {
    pub relative: PathBuf,
    pub content: VerifiedBlob,
    pub attribute: Attribute,
}

/// Every path in it is relative, and stays inside.
#[derive(Clone, Default)]
pub struct PackedFolder {
    pub files: Vec<PackedFile>,
    pub folders: IndexMap<PathBuf, Attribute>,
    /// Names that this system cannot give to a file.
    pub unnameable: Vec<String>,
}

impl PackedFolder {
    /// What Drydock packed under `prefix`.
    pub fn described(
        tree: &FileTree,
        checked: &VerifiedFiles,
        prefix: &str,
        attributes: &Attributes,
    ) -> Result<Self> {
        let mut packed = Self::default();
        for (name, attribute) in attributes {
            let folder = name.strip_suffix('/');
            let relative = entry_name::unescape(folder.unwrap_or(name));
            let shown = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
            let Some(relative) = packed.admit(tree, &shown, relative)? else { continue };
            if folder.is_some() {
                packed.folders.insert(relative, *attribute);
                continue;
            }
            let content = checked.by_name.get(&format!("{prefix}{name}")).cloned();
            let content =
                content.ok_or_else(|| tree.damaged(&format!("{prefix}{name} is missing")))?;
            packed.files.push(PackedFile { relative, content, attribute: *attribute });
        }
        Ok(packed)
    }

    /// What another program packed under `prefix`.
    pub fn plain(tree: &FileTree, checked: &VerifiedFiles, prefix: &str) -> Result<Self> {
        let mut packed = Self::default();
        for (name, content) in &checked.by_name {
            let Some(name) = name.strip_prefix(prefix) else { continue };
            if let Some(relative) = packed.admit(tree, name, entry_name::literal(name))? {
                let (content, attribute) = (content.clone(), Attribute::PLAIN_FILE);
                packed.files.push(PackedFile { relative, content, attribute });
            }
        }
        Ok(packed)
    }

    /// On Windows a harmless name may be impossible. Elsewhere only one that leads astray is.
    fn admit(
        &mut self,
        tree: &FileTree,
        name: &str,
        path: Option<PathBuf>,
    ) -> Result<Option<PathBuf>> {
        if path.is_none() && cfg!(unix) {
            let path = tree.path.display().to_string();
            return Err(Error::UnsafeEntry { path, entry: name.to_owned() });
        }
        if path.is_none() {
            self.unnameable.push(name.to_owned());
        }
        Ok(path)
    }
}
