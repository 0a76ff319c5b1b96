//! What lies in a sessions root, found without opening any log.

use std::collections::BTreeMap;
use std::fs::{self, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use dsh_log::Encoding;
use serde::{Deserialize, Serialize};

use crate::files::{self, Result, size_of_tree};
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
    /// Links are followed.
    pub fn read(generation: Generation, path: &Path) -> io::Result<Self> {
        Ok(Self::of(generation, files::identify(path)?))
    }

    fn of(generation: Generation, (metadata, identity): (Metadata, u64)) -> Self {
        let modified = files::nanoseconds(metadata.modified());
        Self { generation, length: metadata.len(), modified, identity }
    }

    pub fn modified_millis(&self) -> i64 {
        (self.modified / 1_000_000).cast_signed()
    }

    pub fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.generation.to_string())
    }
}

/// A session's folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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
            let Some(mut kind) = entry.file_type().if_exists(path)? else { continue };
            if kind.is_symlink() {
                let link = entry.path();
                let Some(target) = fs::metadata(&link).if_exists(&link)? else { continue };
                kind = target.file_type();
            }
            if let Some(generation) = Generation::parse(&name).filter(|_| kind.is_file()) {
                let found = files::identify_listed(&entry).if_exists(path)?;
                let log = found.map(|found| LogFile::of(generation, found));
                folder.bytes += log.map_or(0, |log| log.length);
                folder.logs.extend(log);
                continue;
            }
            let path = entry.path();
            if let Some(metadata) = fs::metadata(&path).if_exists(&path)? {
                folder.bytes += if kind.is_dir() { size_of_tree(&path) } else { metadata.len() };
                folder.others.push(name);
            }
        }
        folder
            .logs
            .sort_by_key(|log| (log.generation.version, log.generation.encoding == Encoding::Zstd));
        folder.others.sort();
        Ok(folder)
    }

    /// A number that changes whenever a name in the folder at `path` comes or goes. None just after
    /// such a change, since the next may get the same time; and on Windows, where FAT keeps none.
    pub fn names_time(path: &Path) -> Option<u64> {
        const COARSEST_CLOCK: Duration = Duration::from_secs(3);
        if cfg!(windows) {
            return None;
        }
        let settled = files::nanoseconds(Ok(SystemTime::now() - COARSEST_CLOCK));
        let time = files::status_time(path, &fs::symlink_metadata(path).ok()?);
        (1..settled).contains(&time).then_some(time)
    }

    /// The generation that DSH reads.
    pub fn current(&self) -> Option<&LogFile> {
        self.logs.last()
    }
}

/// The two levels of a sessions root. Like DSH, it takes every folder for a project or a session,
/// and follows no link. The folder of the SQLite store is neither.
#[derive(Debug, Default)]
pub struct Listing {
    pub locations: Vec<Location>,
    /// Files and links that lie directly in a project's folder.
    pub loose_files: Vec<Location>,
    pub links: Vec<Location>,
    /// Links in the place of a project's folder.
    pub linked_projects: Vec<PathBuf>,
    /// Folders that could not be read. They hide nothing else.
    pub errors: Vec<FileError>,
}

impl Listing {
    pub fn read(root: &Path) -> Result<Self> {
        let mut listing = Self::default();
        let mut projects = entries(root)?;
        projects.remove(crate::sqlite_store::FOLDER);
        let (links, others): (Vec<_>, Vec<_>) =
            projects.into_iter().partition(|(_, kind)| kind.is_symlink());
        listing.linked_projects =
            links.iter().map(|(name, _)| root.join(name)).filter(|link| link.is_dir()).collect();
        for (project, _) in others.into_iter().filter(|(_, kind)| kind.is_dir()) {
            let project = Arc::<str>::from(project);
            match entries(&root.join(&*project)) {
                Ok(entries) => {
                    entries.into_iter().for_each(|(name, kind)| listing.add(&project, &name, kind))
                }
                Err(error) => listing.errors.push(error),
            }
        }
        Ok(listing)
    }

    fn add(&mut self, project: &Arc<str>, name: &str, kind: FileType) {
        let list = match kind {
            _ if kind.is_dir() => &mut self.locations,
            _ if kind.is_symlink() => &mut self.links,
            _ => &mut self.loose_files,
        };
        list.extend(Location::in_project(project.clone(), name));
    }
}

/// Sorted by name.
fn entries(folder: &Path) -> Result<BTreeMap<String, FileType>> {
    let entries = fs::read_dir(folder).if_exists(folder)?.into_iter().flatten().map(|entry| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into_owned(), entry.file_type()?))
    });
    entries.collect::<io::Result<_>>().at(folder)
}
