//! Writes a snapshot. It counts only once it has been read back and compared with the plan, since
//! `rustic_core` leaves out any file that it fails to read.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use drydock_archive::digest_of;
use drydock_base::api::{Job, Phase, Result};
use dsh_home::files;
use dsh_log::attachment::Digest;
use rustic_core::jiff::Timestamp;
use rustic_core::jiff::tz::TimeZone;
use rustic_core::repofile::{Metadata, Node, NodeType, SnapshotFile};
use rustic_core::{
    BackupOptions, ErrorKind, FileType, ParentOptions, ReadSource, ReadSourceEntry, ReadSourceOpen,
    RusticError, RusticResult,
};
use sha2::{Digest as _, Sha256};

use crate::{Repository, Snapshot, SnapshotLabel, StoredFile};

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// A file's metadata and its [`files::status_time`], from before it was read.
pub type FileTimes = (fs::Metadata, u64);

pub fn file_times(path: &std::path::Path) -> io::Result<FileTimes> {
    let metadata = path.metadata()?;
    let status_time = files::status_time(path, &metadata);
    Ok((metadata, status_time))
}

#[derive(Clone)]
pub struct NewFile {
    metadata: Arc<Metadata>,
    source: FileSource,
}

#[derive(Clone)]
enum FileSource {
    Disk(PathBuf, Digest),
    Memory(Bytes),
    Stored(StoredFile),
}

pub enum SnapshotOutcome {
    Saved(Snapshot),
    /// These files were not as planned when they were read. The rest need not be uploaded again.
    FilesChanged(Vec<String>),
}

/// `rustic_core` takes a file for unchanged if its size and its times are. No restore sets the time
/// of a file's last change of status, so that one stands for the content.
fn time_standing_for(digest: &Digest) -> Option<Timestamp> {
    Timestamp::from_nanosecond(i128::from_str_radix(&digest.hex()[..15], 16).ok()?).ok()
}

fn modified(metadata: &fs::Metadata) -> Option<Timestamp> {
    Timestamp::try_from(metadata.modified().ok()?).ok()
}

impl NewFile {
    /// The first `size` bytes of the file at `path`, which must hash to `digest` when they are read.
    pub fn on_disk(
        path: PathBuf,
        (metadata, status_time): &FileTimes,
        size: u64,
        digest: Digest,
    ) -> Self {
        #[cfg(unix)]
        let mode = std::os::unix::fs::MetadataExt::mode(metadata) & 0o777;
        #[cfg(not(unix))]
        let mode = PRIVATE_FILE;
        let (mtime, ctime) = (modified(metadata), time_standing_for(&digest));
        // restic reads the inode only of a file with several links, so the field is free.
        let inode = *status_time;
        let metadata =
            Metadata { mode: Some(mode), mtime, ctime, size, inode, ..Metadata::default() };
        Self { metadata: metadata.into(), source: FileSource::Disk(path, digest) }
    }

    /// It has no time, so the same bytes make the same file.
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        let metadata = Metadata {
            mode: Some(PRIVATE_FILE),
            mtime: Some(Timestamp::UNIX_EPOCH),
            ctime: time_standing_for(&digest_of(&bytes)),
            size: bytes.len() as u64,
            ..Metadata::default()
        };
        Self { metadata: metadata.into(), source: FileSource::Memory(bytes.into()) }
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        (self.metadata.size, self.metadata.ctime) == (other.metadata.size, other.metadata.ctime)
    }
}

impl From<StoredFile> for NewFile {
    fn from(file: StoredFile) -> Self {
        Self { metadata: file.metadata.clone(), source: FileSource::Stored(file) }
    }
}

impl StoredFile {
    /// Whether it was made of a file that had this length and these times.
    pub fn is_copy_of(&self, (metadata, status_time): &FileTimes, size: u64) -> bool {
        self.metadata.size == size
            && self.metadata.inode == *status_time
            && modified(metadata).is_some_and(|it| self.metadata.mtime == Some(it))
    }
}

impl Repository {
    /// `files` are named with forward slashes. Those that `parent` has too are not read.
    pub fn write_snapshot(
        &mut self,
        files: &BTreeMap<String, NewFile>,
        label: &SnapshotLabel,
        parent: Option<&Snapshot>,
        job: &Job,
    ) -> Result<SnapshotOutcome> {
        let snapshot = self.archive(files, label, parent, job)?;
        let unpublished = std::mem::take(&mut *self.backend.unpublished.lock());
        self.reload_index()?;
        let found = BTreeMap::from_iter(self.files_under(snapshot.root)?.files);
        let is_saved = |name: &String, file: &NewFile| {
            found.get(name).is_some_and(|saved| {
                saved.metadata.ctime == file.metadata.ctime
                    && self.size_of(saved) == file.metadata.size
            })
        };
        let changed: Vec<_> = files
            .iter()
            .filter(|(name, file)| !is_saved(name, file))
            .map(|it| it.0.clone())
            .collect();
        if !changed.is_empty() {
            return Ok(SnapshotOutcome::FilesChanged(changed));
        }
        for (id, bytes) in unpublished {
            self.backend.upload(FileType::Snapshot, &id, vec![bytes.clone()])?;
            self.backend.cache.add_file(&id, &bytes);
        }
        Ok(SnapshotOutcome::Saved(snapshot))
    }

    /// Writes `files` in the place of `old`, which is removed only then.
    pub fn replace_snapshot(
        &mut self,
        old: &Snapshot,
        files: &BTreeMap<String, NewFile>,
    ) -> Result<Snapshot> {
        match self.write_snapshot(files, &old.label, Some(old), &Job::default())? {
            SnapshotOutcome::Saved(new) => self.remove_snapshot(old).map(|()| new),
            SnapshotOutcome::FilesChanged(names) => {
                Err(self.backend.damaged(format!("{} cannot be read", names.join(", "))))
            }
        }
    }

    /// Its data stays until a prune.
    pub fn remove_snapshot(&self, snapshot: &Snapshot) -> Result<()> {
        self.backend.delete(FileType::Snapshot, &self.checked(snapshot.id.parse())?)
    }

    fn size_of(&self, file: &StoredFile) -> u64 {
        let entries =
            file.chunks.iter().filter_map(|chunk| self.indexed.get_index_entry(chunk).ok());
        entries.map(|entry| u64::from(entry.data_length())).sum()
    }

    /// Uploads the packs and their index. The snapshot itself is left with the backend.
    pub(crate) fn archive(
        &self,
        files: &BTreeMap<String, NewFile>,
        label: &SnapshotLabel,
        parent: Option<&Snapshot>,
        job: &Job,
    ) -> Result<Snapshot> {
        let snapshot = SnapshotFile {
            time: Timestamp::from_millisecond(label.time)
                .unwrap_or_default()
                .to_zoned(TimeZone::UTC),
            program_version: concat!("Drydock ", env!("CARGO_PKG_VERSION")).to_owned(),
            hostname: label.computer_name.clone(),
            description: Some(label.description.clone()),
            ..SnapshotFile::default()
        };
        let parents = Vec::from_iter(parent.map(|parent| parent.id.clone()));
        let parents = ParentOptions::default().force(parents.is_empty()).parents(parents);
        let options = BackupOptions::default().no_scan(true).parent_opts(parents);
        // Folder by folder, which is not the order of whole names.
        let files = files.iter().map(|(name, file)| (name.split('/').collect(), file.clone()));
        let plan =
            PlannedFiles { files: files.collect(), repository: self.clone(), job: job.clone() };
        let archived =
            self.indexed.archive(&options, &plan, snapshot, &[PathBuf::from(&label.path)]);
        job.proceed()?;
        Ok(Snapshot::of(self.checked(archived)?))
    }
}

struct PlannedFiles {
    files: BTreeMap<PathBuf, NewFile>,
    repository: Repository,
    job: Job,
}

impl ReadSource for PlannedFiles {
    type Open = UnopenedFile;
    type Iter = std::vec::IntoIter<RusticResult<ReadSourceEntry<UnopenedFile>>>;

    fn size(&self) -> RusticResult<Option<u64>> {
        Ok(None)
    }

    fn entries(&self) -> Self::Iter {
        let (mut entries, mut folders, done) =
            (Vec::new(), HashSet::new(), Arc::<AtomicUsize>::default());
        for (path, file) in &self.files {
            // Without these entries, restic would restore folders that are readable by all.
            let new: Vec<_> =
                path.ancestors().skip(1).take_while(|it| folders.insert(*it)).collect();
            for (name, path) in new.iter().rev().filter_map(|it| Some((it.file_name()?, it.into())))
            {
                let (mode, mtime) = (Some(PRIVATE_FOLDER), Some(Timestamp::UNIX_EPOCH));
                let node = Node::new_node(
                    name,
                    NodeType::Dir,
                    Metadata { mode, mtime, ..Metadata::default() },
                );
                entries.push(Ok(ReadSourceEntry { path, node, open: None }));
            }
            let name = path.file_name().unwrap_or_default();
            let node = Node::new_node(name, NodeType::File, Metadata::clone(&file.metadata));
            let (repository, job) = (self.repository.clone(), self.job.clone());
            let progress = (done.clone(), self.files.len());
            let open = Some(UnopenedFile { file: file.clone(), repository, job, progress });
            entries.push(Ok(ReadSourceEntry { path: path.clone(), node, open }));
        }
        entries.into_iter()
    }
}

struct UnopenedFile {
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
