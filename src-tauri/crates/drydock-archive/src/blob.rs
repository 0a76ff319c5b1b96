//! Bytes from outside, wherever they lie.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Error, Job, Result};
use dsh_home::{At, files};
use dsh_log::attachment::Digest;
use parking_lot::Mutex;
use sync_file::SyncFile;
use zip::ZipArchive;

use crate::limits::{LogLimits, TextSize};
use crate::{Hashing, copy_all};

pub struct OpenZip {
    pub path: PathBuf,
    size: u64,
    /// Each clone has its own place in the file, so entries can be read side by side.
    entries: ZipArchive<SyncFile>,
    /// The entries that have passed as logs, and how much they hold together.
    logs: Mutex<(HashSet<usize>, TextSize)>,
}

impl OpenZip {
    pub fn new(path: &Path, size: u64, entries: ZipArchive<SyncFile>) -> Self {
        Self { path: path.to_owned(), size, entries, logs: Mutex::default() }
    }
}

/// It can be read many times, and never past the size that it had when it was found.
#[derive(Clone)]
pub struct Blob {
    place: BlobSource,
    pub size: u64,
}

#[derive(Clone)]
enum BlobSource {
    File(PathBuf),
    Entry(Arc<OpenZip>, usize),
    /// With the name that errors give it.
    Reader(Arc<dyn BlobReader>, PathBuf),
}

/// Bytes that lie neither in a file nor in a ZIP. A failure to read them may wrap an [`Error`].
pub trait BlobReader: Send + Sync {
    fn open(&self) -> Box<dyn Read>;
}

impl Blob {
    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self { size: path.metadata().at(path)?.len(), place: BlobSource::File(path.to_owned()) })
    }

    pub fn of_reader(reader: Arc<dyn BlobReader>, name: PathBuf, size: u64) -> Self {
        Self { place: BlobSource::Reader(reader, name), size }
    }

    pub(super) fn of_entry(zip: &Arc<OpenZip>, index: usize, size: u64) -> Self {
        Self { place: BlobSource::Entry(zip.clone(), index), size }
    }

    /// The file on the disk that holds it.
    pub fn path(&self) -> &Path {
        match &self.place {
            BlobSource::File(path) | BlobSource::Reader(_, path) => path,
            BlobSource::Entry(zip, _) => &zip.path,
        }
    }

    /// The size of the file at [`Self::path`].
    pub(super) fn packed_size(&self) -> u64 {
        match &self.place {
            BlobSource::File(_) | BlobSource::Reader(..) => self.size,
            BlobSource::Entry(zip, _) => zip.size,
        }
    }

    /// Has `check` follow it as a log. The logs of one ZIP share their limits, and count once each.
    pub(super) fn check_as_log(
        &self,
        check: impl FnOnce(&mut LogLimits) -> Result<()>,
    ) -> Result<()> {
        let BlobSource::Entry(zip, index) = &self.place else {
            return check(&mut LogLimits::new(self.size, TextSize::default()));
        };
        let (has_passed, in_others) = {
            let (passed, total) = &*zip.logs.lock();
            (passed.contains(index), *total)
        };
        if has_passed {
            return Ok(());
        }
        let mut limits = LogLimits::new(zip.size, in_others);
        check(&mut limits)?;
        // Other logs may have passed meanwhile.
        let (passed, total) = &mut *zip.logs.lock();
        if !passed.contains(index) {
            *total = limits.check_total(*total).at(&zip.path)?;
            passed.insert(*index);
        }
        Ok(())
    }

    pub fn read<T>(
        &self,
        job: &Job,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        let result = match &self.place {
            BlobSource::File(path) => files::open(path)
                .and_then(|file| read(&mut Cancellable(file.take(self.size), job)))
                .map_err(|error| Error::io(path, &error)),
            BlobSource::Reader(reader, name) => {
                let read = read(&mut Cancellable(reader.open().take(self.size), job));
                read.map_err(|error| {
                    error.downcast().unwrap_or_else(|other| Error::io(name, &other))
                })
            }
            BlobSource::Entry(zip, index) => {
                let mut entries = zip.entries.clone();
                let entry = entries.by_index(*index).map_err(|error| damaged(&zip.path, &error))?;
                // Asked for one byte more, the entry meets its end and checks its CRC.
                let limit = self.size.saturating_add((self.size == entry.size()).into());
                read(&mut Cancellable(entry.take(limit), job)).map_err(|error| match error.kind() {
                    io::ErrorKind::FileTooLarge => Error::io(&zip.path, &error),
                    _ => damaged(&zip.path, &error),
                })
            }
        };
        job.proceed().and(result)
    }

    /// At most its first `count` bytes.
    pub fn start(&self, count: u64, job: &Job) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read(job, |from| from.take(count).read_to_end(&mut bytes)).map(|_| bytes)
    }

    /// No more than its first `size` bytes.
    pub fn cut_to(&self, size: u64) -> Self {
        Self { size: self.size.min(size), ..self.clone() }
    }

    pub fn digest(&self, job: &Job) -> Result<Digest> {
        self.copy(&mut io::sink(), self.path(), job)
    }

    /// `out` writes to the file `to`.
    fn copy(&self, out: &mut dyn Write, to: &Path, job: &Job) -> Result<Digest> {
        let mut out = Hashing::new(out);
        match self.read(job, |from| copy_all(from, &mut out))?.at(to)? {
            size if size == self.size => Ok(out.digest()),
            _ => Err(damaged(self.path(), &"an entry does not have the size that it claims")),
        }
    }
}

/// A blob whose checksum is known.
#[derive(Clone)]
pub struct VerifiedBlob {
    pub blob: Blob,
    pub digest: Digest,
}

impl VerifiedBlob {
    /// Fills `file`, which is or will be at `to`.
    pub fn write(&self, mut file: &File, to: &Path, job: &Job) -> Result<()> {
        // Whoever can write to the archive could have changed it since the preview.
        if self.blob.copy(&mut file, to, job)? != self.digest {
            return Err(Error::StalePlan);
        }
        Ok(files::flush(file).at(to)?)
    }

    /// To a new file, which is private.
    pub fn extract(&self, to: &Path, job: &Job) -> Result<()> {
        self.write(&files::create_file(to)?, to, job)?;
        Ok(files::sync_parent(to)?)
    }
}

struct Cancellable<'a, R>(R, &'a Job);

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.proceed().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

pub(super) fn damaged(path: &Path, cause: &impl ToString) -> Error {
    Error::DamagedArchive { path: path.display().to_string(), detail: cause.to_string() }
}
