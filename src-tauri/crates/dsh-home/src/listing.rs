//! What lies in a sessions root, found without opening any log.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use dsh_log::Encoding;
use serde::{Deserialize, Serialize};

use crate::files::Result;
use crate::names::Generation;
use crate::{At, FileError, Location};

/// One generation of a session's log. Two equal values mean that the file has not changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LogFile {
    pub generation: Generation,
    pub length: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: u64,
    /// Differs once the file has been replaced by another.
    pub identity: u64,
}

impl LogFile {
    pub fn new(generation: Generation, metadata: &Metadata) -> Self {
        let nanos = |time: std::io::Result<std::time::SystemTime>| {
            time.ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
                .map_or(0, |age| age.as_nanos() as u64)
        };
        // Inodes are reused at once, so the time of birth counts too.
        #[cfg(unix)]
        let identity = std::os::unix::fs::MetadataExt::ino(metadata) ^ nanos(metadata.created());
        #[cfg(not(unix))]
        let identity = nanos(metadata.created());
        Self { generation, length: metadata.len(), modified: nanos(metadata.modified()), identity }
    }

    pub fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.generation.to_string())
    }
}

/// A session's folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folder {
    /// Lowest version first.
    pub logs: Vec<LogFile>,
    /// The names of everything else in it, but the lock.
    pub others: Vec<String>,
    pub bytes: u64,
}

impl Folder {
    /// An absent folder reads as an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        let mut folder = Self::default();
        for entry in fs::read_dir(path).if_exists(path)?.into_iter().flatten() {
            let entry = entry.at(path)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name == crate::lock::FILE_NAME {
                continue;
            }
            // A file may be gone by now: DSH removes its temporary ones at once.
            let Some(metadata) = fs::metadata(entry.path()).if_exists(&entry.path())? else {
                continue;
            };
            folder.bytes +=
                if metadata.is_dir() { size_of_tree(&entry.path()) } else { metadata.len() };
            match Generation::parse(&name).filter(|_| metadata.is_file()) {
                Some(generation) => folder.logs.push(LogFile::new(generation, &metadata)),
                None => folder.others.push(name),
            }
        }
        folder
            .logs
            .sort_by_key(|log| (log.generation.version, log.generation.encoding == Encoding::Zstd));
        folder.others.sort();
        Ok(folder)
    }

    /// The generation that DSH reads.
    pub fn current(&self) -> Option<&LogFile> {
        self.logs.last()
    }
}

fn size_of_tree(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| entry.metadata().ok())
        .map(|file| file.len())
        .sum()
}

/// The two levels of a sessions root. Like DSH, it takes every folder for a project or a session,
/// and follows no link.
#[derive(Debug, Default)]
pub struct Listing {
    pub locations: Vec<Location>,
    /// Logs that lie directly in a project's folder, which stops DSH.
    pub loose_logs: Vec<PathBuf>,
    /// Folders that could not be read. They hide nothing else.
    pub errors: Vec<FileError>,
}

impl Listing {
    pub fn read(root: &Path) -> Result<Self> {
        let mut listing = Self::default();
        for (project, _) in entries(root)?.into_iter().filter(|(_, is_folder)| *is_folder) {
            match entries(&root.join(&project)) {
                Ok(entries) => listing.add(root, &project, entries),
                Err(error) => listing.errors.push(error),
            }
        }
        listing.locations.sort();
        Ok(listing)
    }

    fn add(&mut self, root: &Path, project: &str, entries: Vec<(String, bool)>) {
        for (name, is_folder) in entries {
            if is_folder {
                self.locations.extend(Location::new(project, &name));
            } else if name.ends_with(".jsonl") || name.ends_with(".jsonl.zstd") {
                self.loose_logs.push(root.join(project).join(name));
            }
        }
    }
}

fn entries(folder: &Path) -> Result<Vec<(String, bool)>> {
    let entries = fs::read_dir(folder).if_exists(folder)?.into_iter().flatten().map(|entry| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into_owned(), entry.file_type()?.is_dir()))
    });
    entries.collect::<std::io::Result<_>>().at(folder)
}
