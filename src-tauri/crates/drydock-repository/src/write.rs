//! Writes a snapshot. It counts only once it has been read back and compared with the plan, since
//! `rustic_core` leaves out any file that it fails to read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use drydock_archive::digest_of;
use drydock_base::api::{Job, Result};
use dsh_home::files;
use dsh_log::attachment::Digest;
use rustic_core::jiff::Timestamp;
use rustic_core::jiff::tz::TimeZone;
use rustic_core::repofile::{Metadata, SnapshotFile};
use rustic_core::{BackupOptions, FileType, ParentOptions};

use crate::source::SnapshotSource;
use crate::{Repository, Snapshot, SnapshotLabel, StoredFile, StoredFolder};

const PRIVATE_FILE: u32 = 0o600;

/// A file's metadata and its [`files::status_time`], from before it was read.
pub type FileTimes = (fs::Metadata, u64);

pub fn file_times(path: &std::path::Path) -> io::Result<FileTimes> {
    let metadata = path.metadata()?;
    let status_time = files::status_time(path, &metadata);
    Ok((metadata, status_time))
}

#[derive(Clone)]
pub struct NewFile {
    pub(crate) metadata: Arc<Metadata>,
    pub(crate) source: FileSource,
}

#[derive(Clone)]
pub(crate) enum FileSource {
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
        let mut snapshot = self.archive(files, label, parent, job)?;
        self.reload_index()?;
        let found = BTreeMap::from_iter(self.files_under(StoredFolder(snapshot.tree))?.files);
        let is_saved = |name: &String, file: &NewFile| {
            found.get(name).is_some_and(|saved| {
                saved.metadata.ctime == file.metadata.ctime
                    && self.size_of(saved) == file.metadata.size
            })
        };
        let changed: Vec<_> = files
            .iter()
            .filter(|(name, file)| !is_saved(name, file))
            .map(|it| it.0)
            .chain(found.keys().filter(|name| !files.contains_key(*name)))
            .cloned()
            .collect();
        if !changed.is_empty() {
            return Ok(SnapshotOutcome::FilesChanged(changed));
        }
        // restic shows these, and `rustic_core` has not counted the folders that were stored already.
        if let Some(summary) = &mut snapshot.summary {
            summary.total_files_processed = files.len() as u64;
            summary.total_bytes_processed = files.values().map(|it| it.metadata.size).sum();
        }
        self.checked(self.indexed.save_snapshots(vec![snapshot.clone()]))?;
        for (id, bytes) in std::mem::take(&mut *self.backend.unpublished.lock()) {
            self.backend.upload(FileType::Snapshot, &id, vec![bytes.clone()])?;
            self.backend.cache.add_file(&id, &bytes);
            snapshot.id = id.into();
        }
        Ok(SnapshotOutcome::Saved(Snapshot::of(snapshot)))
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

    /// Uploads the packs and their index. The snapshot itself is only returned.
    pub(crate) fn archive(
        &self,
        files: &BTreeMap<String, NewFile>,
        label: &SnapshotLabel,
        parent: Option<&Snapshot>,
        job: &Job,
    ) -> Result<SnapshotFile> {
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
        let source = SnapshotSource::new(self, files, parent.map(|it| it.root), job);
        let archived =
            self.indexed.archive(&options, &source, snapshot, &[PathBuf::from(&label.path)]);
        self.backend.unpublished.lock().clear();
        job.proceed()?;
        self.checked(archived)
    }
}
