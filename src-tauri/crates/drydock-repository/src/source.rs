//! The files of a new snapshot, as `rustic_core` asks for them.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_base::api::{Job, Phase};
use dsh_home::files;
use dsh_log::attachment::Digest;
use rustic_core::jiff::Timestamp;
use rustic_core::repofile::{Metadata, Node, NodeType};
use rustic_core::{
    ErrorKind, ReadSource, ReadSourceEntry, ReadSourceOpen, RusticError, RusticResult,
};
use sha2::{Digest as _, Sha256};

use crate::write::FileSource;
use crate::{NewFile, Repository, StoredFolder};

const PRIVATE_FOLDER: u32 = 0o700;

pub struct SnapshotSource {
    entries: Vec<SourceEntry>,
    repository: Repository,
    job: Job,
}

enum SourceEntry {
    File(PathBuf, NewFile),
    Folder(PathBuf),
    /// A folder that is stored just as it is planned. Nothing in it is gone through.
    StoredFolder(PathBuf, StoredFolder),
}

/// With the names in its path.
type PlannedFile<'a> = (Vec<&'a str>, &'a NewFile);

impl SnapshotSource {
    /// `earlier` is the root of the snapshot before.
    pub fn new(
        repository: &Repository,
        files: &BTreeMap<String, NewFile>,
        earlier: Option<StoredFolder>,
        job: &Job,
    ) -> Self {
        let mut files: Vec<PlannedFile> =
            files.iter().map(|(path, file)| (path.split('/').collect(), file)).collect();
        // Folder by folder, which is not the order of whole paths.
        files.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut source =
            Self { entries: Vec::new(), repository: repository.clone(), job: job.clone() };
        source.add_contents(Path::new(""), 0, &files, earlier);
        source
    }

    /// Adds `files`, which are under `folder`. Returns whether `earlier` has just those.
    fn add_contents(
        &mut self,
        folder: &Path,
        depth: usize,
        files: &[PlannedFile],
        earlier: Option<StoredFolder>,
    ) -> bool {
        let earlier = earlier.filter(|it| self.repository.has_folder(*it));
        let earlier = earlier.and_then(|it| self.repository.contents(it).ok()).unwrap_or_default();
        let is_here = |names: &[&str]| names.len() == depth + 1;
        let (mut is_same, mut count) = (true, 0);
        for group in
            files.chunk_by(|(one, _), (other, _)| !is_here(one) && one[depth] == other[depth])
        {
            let (names, file) = &group[0];
            let (name, path) = (names[depth], folder.join(names[depth]));
            count += 1;
            if is_here(names) {
                is_same &= earlier.files.get(name).is_some_and(|stored| {
                    stored.metadata == file.metadata && self.repository.has_file(stored)
                });
                self.entries.push(SourceEntry::File(path, (*file).clone()));
                continue;
            }
            let (start, stored) = (self.entries.len(), earlier.folders.get(name).copied());
            self.entries.push(SourceEntry::Folder(path.clone()));
            if self.add_contents(&path, depth + 1, group, stored)
                && let Some(stored) = stored
            {
                self.entries.truncate(start);
                self.entries.push(SourceEntry::StoredFolder(path, stored));
            } else {
                is_same = false;
            }
        }
        is_same && count == earlier.files.len() + earlier.folders.len()
    }
}

impl ReadSource for SnapshotSource {
    type Open = UnopenedFile;
    type Iter = std::vec::IntoIter<RusticResult<ReadSourceEntry<UnopenedFile>>>;

    fn size(&self) -> RusticResult<Option<u64>> {
        Ok(None)
    }

    fn entries(&self) -> Self::Iter {
        let done = Arc::<AtomicUsize>::default();
        let total = self.entries.iter().filter(|it| matches!(it, SourceEntry::File(..))).count();
        let entries = self.entries.iter().map(|entry| match entry {
            SourceEntry::File(path, file) => {
                let name = path.file_name().unwrap_or_default();
                let node = Node::new_node(name, NodeType::File, Metadata::clone(&file.metadata));
                let (repository, job) = (self.repository.clone(), self.job.clone());
                let progress = (done.clone(), total);
                let open = Some(UnopenedFile { file: file.clone(), repository, job, progress });
                ReadSourceEntry { path: path.clone(), node, open }
            }
            SourceEntry::Folder(path) => {
                ReadSourceEntry { path: path.clone(), node: folder_node(path), open: None }
            }
            // Given the path of its parent, `rustic_core` stores a folder's node as it is, and does
            // not enter it. Reading the snapshot back would show if that changed.
            SourceEntry::StoredFolder(path, StoredFolder(tree)) => ReadSourceEntry {
                path: path.parent().unwrap_or(path).to_owned(),
                node: Node { subtree: Some(*tree), ..folder_node(path) },
                open: None,
            },
        });
        entries.map(Ok).collect::<Vec<_>>().into_iter()
    }
}

/// Without such nodes, restic would restore folders that are readable by all.
fn folder_node(path: &Path) -> Node {
    let (mode, mtime) = (Some(PRIVATE_FOLDER), Some(Timestamp::UNIX_EPOCH));
    let metadata = Metadata { mode, mtime, ..Metadata::default() };
    Node::new_node(path.file_name().unwrap_or_default(), NodeType::Dir, metadata)
}

pub struct UnopenedFile {
    file: NewFile,
    repository: Repository,
    job: Job,
    /// How many files have been opened, and of how many.
    progress: (Arc<AtomicUsize>, usize),
}

impl ReadSourceOpen for UnopenedFile {
    type Reader = Box<dyn Read + Send>;

    fn open(self) -> RusticResult<Self::Reader> {
        let left_out = || RusticError::new(ErrorKind::InputOutput, "The file is left out.");
        let (done, total) = self.progress;
        let reported = self.job.report(Phase::Writing, done.fetch_add(1, Ordering::Relaxed), total);
        reported.and(self.repository.check_reachable()).map_err(|_| left_out())?;
        Ok(match self.file.source {
            FileSource::Memory(bytes) => Box::new(Cursor::new(bytes)),
            FileSource::Stored(file) => Box::new(self.repository.reader(&file)),
            FileSource::Disk(path, digest) => {
                let file =
                    files::open(&path).map_err(|_| left_out())?.take(self.file.metadata.size);
                Box::new(CheckedReader { file, hasher: Sha256::new(), digest })
            }
        })
    }
}

/// Fails at the end of a file that does not have its digest.
struct CheckedReader<R> {
    file: R,
    hasher: Sha256,
    digest: Digest,
}

impl<R: Read> Read for CheckedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        if length == 0 && !buffer.is_empty() && Digest::from(self.hasher.clone()) != self.digest {
            return Err(io::Error::other("the file has changed"));
        }
        Ok(length)
    }
}
