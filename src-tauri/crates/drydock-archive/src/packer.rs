//! Writes a ZIP as a stream, and notes the checksum of each entry.

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use drydock_base::api::{Error, Job, Result};
use dsh_log::attachment::Digest;
use indexmap::IndexMap;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use crate::{BUFFER_BYTES, Blob, Hashing, WriteError, copy_all};

/// ZIP64, which dsh-session-kit cannot read, is used only for an entry that may be this large.
const LARGE_ENTRY: u64 = 2 << 30;

/// What takes the files of a backup: a ZIP, or a snapshot. An inner error is that of the source,
/// and leaves the writer fit for more.
pub trait ArchiveWriter {
    fn add_blob(&mut self, name: &str, blob: &Blob) -> Result<Result<Digest>>;
    fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<Digest>;
    /// Of what has been added: in hex, by name.
    fn checksums(&mut self) -> &mut IndexMap<String, String>;

    /// Adds the first `length` bytes of a file that may be growing.
    fn add_file(&mut self, name: &str, path: &Path, length: u64) -> Result<Result<Digest>> {
        match Blob::of_file(path) {
            Ok(blob) => self.add_blob(name, &blob.cut_to(length)),
            Err(error) => Ok(Err(error)),
        }
    }

    /// For a file that may be gone as soon as this returns.
    fn add_temporary_file(
        &mut self,
        name: &str,
        path: &Path,
        length: u64,
    ) -> Result<Result<Digest>> {
        self.add_file(name, path, length)
    }
}

impl<W: Write + Seek> ArchiveWriter for ZipPacker<'_, W> {
    fn add_blob(&mut self, name: &str, blob: &Blob) -> Result<Result<Digest>> {
        let job = self.job;
        self.add(name, blob.size, |out| {
            Ok(blob.read(job, |from| copy_all(from, out))?.map(drop)?)
        })
    }

    fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<Digest> {
        self.add(name, bytes.len() as u64, |out| Ok(out.write_all(bytes)?))?
    }

    fn checksums(&mut self) -> &mut IndexMap<String, String> {
        &mut self.checksums
    }
}

pub struct ZipPacker<'a, W: Write + Seek> {
    zip: ZipWriter<StopAfterError<BufWriter<W>>>,
    options: SimpleFileOptions,
    /// Where the ZIP will be, to name in an error.
    path: &'a Path,
    job: &'a Job,
    /// In hex, by name.
    pub checksums: IndexMap<String, String>,
}

impl<'a, W: Write + Seek> ZipPacker<'a, W> {
    pub fn storing(out: W, path: &'a Path, job: &'a Job) -> Self {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::default())
            .unix_permissions(0o600);
        let zip = ZipWriter::new(StopAfterError(BufWriter::with_capacity(BUFFER_BYTES, out), None));
        Self { zip, options, path, job, checksums: IndexMap::new() }
    }

    pub fn deflating(out: W, path: &'a Path, job: &'a Job) -> Self {
        let packer = Self::storing(out, path, job);
        let options = packer.options.compression_method(CompressionMethod::Deflated);
        Self { options: options.compression_level(Some(3)), ..packer }
    }

    /// Adds one entry of about `size` bytes. The inner error is that of its source, which leaves no
    /// entry, and the ZIP fit for more.
    pub fn add(
        &mut self,
        name: &str,
        size: u64,
        write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
    ) -> Result<Result<Digest>> {
        let options = self.options.large_file(size >= LARGE_ENTRY);
        self.zip.start_file(name, options).map_err(|error| self.failure(error))?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, Hashing::new(&mut self.zip));
        let written = write(&mut out).and_then(|()| Ok(out.flush()?));
        let digest = out.into_parts().0.digest();
        self.job.proceed()?;
        match written {
            Ok(()) => _ = self.checksums.insert(name.to_owned(), digest.hex().to_owned()),
            Err(WriteError::Build(dsh_log::BuildError::Io(error))) => {
                return Err(self.failure(error));
            }
            Err(stop) => {
                self.zip.abort_file().map_err(|error| self.failure(error))?;
                return Ok(Err(stop.explain(name, self.path)));
            }
        }
        Ok(Ok(digest))
    }

    /// Returns the size of the ZIP.
    pub fn finish(self) -> Result<u64> {
        let flushed = self
            .zip
            .finish()
            .map_err(io::Error::from)
            .and_then(|mut out| out.flush().and(out.stream_position()));
        flushed.map_err(|error| Error::io(self.path, &error))
    }

    fn failure(&self, error: impl Into<io::Error>) -> Error {
        Error::io(self.path, &error.into())
    }
}

/// Fails for good once it has failed. A dropped `ZipWriter` tries to finish, from a position that
/// it no longer knows.
struct StopAfterError<W>(W, Option<io::ErrorKind>);

impl<W> StopAfterError<W> {
    fn attempt<T>(&mut self, action: impl FnOnce(&mut W) -> io::Result<T>) -> io::Result<T> {
        if let Some(kind) = self.1 {
            Err(io::Error::from(kind))?;
        }
        action(&mut self.0).inspect_err(|error| {
            self.1 = Some(error.kind()).filter(|kind| *kind != io::ErrorKind::Interrupted)
        })
    }
}

impl<W: Write> Write for StopAfterError<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(Write::flush)
    }
}

impl<W: Seek> Seek for StopAfterError<W> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.attempt(|out| out.seek(to))
    }
}
