//! Snapshots, and the files in them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use drydock_archive::{Blob, BlobReader};
use drydock_base::api::Result;
use rayon::prelude::*;
use rustic_core::repofile::{BlobType, Metadata, SnapshotFile};
use rustic_core::{DataId, Id, TreeId};

use crate::Repository;

/// Deeper than any name that a backup may have.
const MAX_DEPTH: usize = 300;

#[derive(Clone)]
pub struct Snapshot {
    pub id: String,
    pub label: SnapshotLabel,
    pub root: StoredFolder,
}

/// What a snapshot says of itself.
#[derive(Clone)]
pub struct SnapshotLabel {
    /// In milliseconds.
    pub time: i64,
    pub computer_name: String,
    /// restic shows it as what was backed up.
    pub path: String,
    pub description: String,
}

/// Two that are equal have the same files.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StoredFolder(pub(crate) TreeId);

#[derive(Clone)]
pub struct StoredFile {
    pub(crate) metadata: Arc<Metadata>,
    pub(crate) chunks: Arc<[DataId]>,
}

impl StoredFile {
    pub fn size(&self) -> u64 {
        self.metadata.size
    }
}

#[derive(Default)]
pub(crate) struct FolderContents {
    pub files: BTreeMap<String, StoredFile>,
    pub folders: BTreeMap<String, StoredFolder>,
}

/// All the files under a folder, by their paths.
#[derive(Default)]
pub(crate) struct FilesFound {
    pub files: Vec<(String, StoredFile)>,
    /// How many folders and files the index lacks, in whole or in part.
    pub lost: usize,
}

impl Repository {
    /// In no order.
    pub fn snapshots(&self) -> Result<Vec<Snapshot>> {
        Ok(self.checked(self.indexed.get_all_snapshots())?.into_iter().map(Snapshot::of).collect())
    }

    /// The folders in the folder `name` of `root`.
    pub fn folders_in(
        &self,
        root: StoredFolder,
        name: &str,
    ) -> Result<BTreeMap<String, StoredFolder>> {
        match self.contents(root)?.folders.get(name) {
            Some(folder) => Ok(self.contents(*folder)?.folders.clone()),
            None => Ok(BTreeMap::new()),
        }
    }

    /// None if it is not there, or if a part of it is lost.
    pub fn file(&self, mut folder: StoredFolder, path: &str) -> Result<Option<StoredFile>> {
        let mut names = path.split('/');
        let leaf = names.next_back().unwrap_or_default();
        for name in names {
            match self.contents(folder)?.folders.get(name) {
                Some(inner) if self.has_folder(*inner) => folder = *inner,
                _ => return Ok(None),
            }
        }
        Ok(self.contents(folder)?.files.get(leaf).filter(|file| self.has_file(file)).cloned())
    }

    /// Errors name it as `shown`.
    pub fn blob(&self, file: &StoredFile, shown: PathBuf) -> Blob {
        Blob::of_reader(Arc::new(self.reader(file)), shown, file.metadata.size)
    }

    /// As [`Self::blob`], for a file that will be read again when it has grown. A server is then
    /// asked only for what is new.
    pub fn kept_blob(&self, file: &StoredFile, shown: PathBuf) -> Blob {
        let keeps = !self.backend.storage().is_folder();
        Blob::of_reader(Arc::new(ChunkReader { keeps, ..self.reader(file) }), shown, file.size())
    }

    /// For a small file that is read often.
    pub fn read_and_keep(&self, file: &StoredFile) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for chunk in &*file.chunks {
            bytes.extend(self.kept_chunk(chunk)?);
        }
        Ok(bytes)
    }

    /// The cache keeps it, encrypted.
    fn kept_chunk(&self, chunk: &DataId) -> Result<Bytes> {
        let (cache, (pack, range)) = (&self.backend.cache, self.place_of(chunk)?);
        // The cache's copy may have rotted, and then the place's is read.
        let content = self.chunk(chunk).or_else(|_| {
            cache.remove_range(&pack, &range);
            self.chunk(chunk)
        })?;
        if cache.range(&pack, &range).is_none() {
            cache.add_range(&pack, &range, &self.backend.read_blob(&pack, false, range.clone())?);
        }
        Ok(content)
    }

    pub(crate) fn reader(&self, file: &StoredFile) -> ChunkReader {
        ChunkReader {
            repository: self.clone(),
            chunks: file.chunks.clone(),
            keeps: false,
            next: 0,
            rest: Bytes::new(),
        }
    }

    pub(crate) fn chunk(&self, id: &DataId) -> Result<Bytes> {
        let read = self.indexed.cat_blob(BlobType::Data, id.to_hex().as_str());
        read.map_err(|error| self.backend.explain(&error))
    }

    fn place_of(&self, chunk: &DataId) -> Result<(Id, Range<usize>)> {
        let entry = self.indexed.get_index_entry(chunk).map_err(|it| self.backend.explain(&it))?;
        let start = entry.location.offset as usize;
        Ok((*entry.pack, start..start + entry.location.length as usize))
    }

    pub(crate) fn has_folder(&self, folder: StoredFolder) -> bool {
        self.indexed.get_index_entry(&folder.0).is_ok()
    }

    pub(crate) fn has_file(&self, file: &StoredFile) -> bool {
        file.chunks.iter().all(|chunk| self.indexed.get_index_entry(chunk).is_ok())
    }

    pub(crate) fn files_under(&self, root: StoredFolder) -> Result<FilesFound> {
        self.walk(root, "", 0)
    }

    fn walk(&self, folder: StoredFolder, prefix: &str, depth: usize) -> Result<FilesFound> {
        if depth > MAX_DEPTH {
            return Err(self.backend.damaged(format!("it is over {MAX_DEPTH} folders deep")));
        }
        if !self.has_folder(folder) {
            return Ok(FilesFound { files: Vec::new(), lost: 1 });
        }
        let (contents, mut found) = (self.contents(folder)?, FilesFound::default());
        for (name, file) in &contents.files {
            if self.has_file(file) {
                found.files.push((format!("{prefix}{name}"), file.clone()));
            } else {
                found.lost += 1;
            }
        }
        let walk = |(name, inner): (&String, &StoredFolder)| {
            self.walk(*inner, &format!("{prefix}{name}/"), depth + 1)
        };
        for inner in contents.folders.par_iter().map(walk).collect::<Result<Vec<_>>>()? {
            found.files.extend(inner.files);
            found.lost += inner.lost;
        }
        Ok(found)
    }

    pub(crate) fn contents(&self, StoredFolder(id): StoredFolder) -> Result<Arc<FolderContents>> {
        if let Some(known) = self.folders.lock().get(&id) {
            return Ok(known.clone());
        }
        let tree = self.indexed.get_tree(&id).map_err(|error| self.backend.explain(&error))?;
        let mut contents = FolderContents::default();
        for node in tree.nodes {
            // On Windows, `rustic_core` leaves the quotes that other systems escape.
            let name = node.name().to_string_lossy().replace("\\\"", "\"");
            if let Some(subtree) = node.subtree {
                contents.folders.insert(name, StoredFolder(subtree));
            } else if let Some(chunks) = node.content {
                contents
                    .files
                    .insert(name, StoredFile { metadata: node.meta.into(), chunks: chunks.into() });
            }
        }
        Ok(self.folders.lock().entry(id).or_insert(contents.into()).clone())
    }
}

impl Snapshot {
    pub(crate) fn of(file: SnapshotFile) -> Self {
        let label = SnapshotLabel {
            time: file.time.timestamp().as_millisecond(),
            computer_name: file.hostname,
            path: file.paths.iter().next().cloned().unwrap_or_default(),
            description: file.description.unwrap_or_default(),
        };
        Self { id: file.id.to_hex().as_str().to_owned(), label, root: StoredFolder(file.tree) }
    }
}

#[derive(Clone)]
pub(crate) struct ChunkReader {
    repository: Repository,
    chunks: Arc<[DataId]>,
    keeps: bool,
    next: usize,
    rest: Bytes,
}

impl Read for ChunkReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.is_empty()
            && let Some(chunk) = self.chunks.get(self.next)
        {
            let read = if self.keeps { Repository::kept_chunk } else { Repository::chunk };
            self.rest = read(&self.repository, chunk).map_err(io::Error::other)?;
            self.next += 1;
        }
        (&mut self.rest).reader().read(buffer)
    }
}

impl BlobReader for ChunkReader {
    fn open(&self) -> Box<dyn Read> {
        Box::new(self.clone())
    }
}
