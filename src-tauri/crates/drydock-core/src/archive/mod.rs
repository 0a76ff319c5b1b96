//! ZIP archives of sessions, in the layout of dsh-session-kit. See `docs/archives.md`.

mod export;
mod manifest;
mod read;

use std::io::{self, Read, Write};

use dsh_log::attachment::Digest;
use sha2::{Digest as _, Sha256};

pub use self::manifest::SessionRow;
pub use self::read::Archive;
use crate::api::Job;

/// Hashes all that passes through it, and stops when its job is cancelled.
struct Hashing<'a, T> {
    inner: T,
    hasher: Sha256,
    job: &'a Job,
}

impl<'a, T> Hashing<'a, T> {
    fn new(inner: T, job: &'a Job) -> Self {
        Self { inner, hasher: Sha256::new(), job }
    }

    fn note(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.job.proceed().map_err(io::Error::other)?;
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn digest(&self) -> Digest {
        self.hasher.clone().into()
    }
}

impl<T: Read> Read for Hashing<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.note(&buffer[..length])
    }
}

impl<T: Write> Write for Hashing<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.inner.write(bytes)?;
        self.note(&bytes[..length])
    }

    /// Flushing a ZIP entry would only make it pack worse.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
