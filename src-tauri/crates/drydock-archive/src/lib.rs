//! ZIPs, folders and logs from outside, which are untrusted, and a project's files. See
//! `docs/archives.md`.
//!
//! It knows nothing of the state of a home.

mod blob;
mod bundle;
pub mod entry_name;
pub mod export_manifest;
mod layout;
mod limits;
mod log;
mod message_set;
mod packer;
pub mod project;
mod tree;
mod write_error;

use std::io::{self, Read, Seek, SeekFrom, Write};

use dsh_log::attachment::Digest;
use sha2::{Digest as _, Sha256};

pub use self::blob::{Blob, BlobReader, VerifiedBlob};
pub use self::bundle::{Bundle, BundledLog};
pub use self::layout::{BACKUP_MANIFEST, BundleLayout, not_an_archive};
pub use self::log::{LogBlob, MessageHasher, MessageHashes};
pub use self::message_set::{MessageKey, MessageSet};
pub use self::packer::{ArchiveWriter, ZipPacker};
pub use self::tree::{FileTree, VerifiedFiles};
pub use self::write_error::WriteError;

const BUFFER_BYTES: usize = 128 << 10;

/// Hashes all that passes through it.
struct Hashing<T> {
    inner: T,
    hasher: Sha256,
}

impl<T> Hashing<T> {
    fn new(inner: T) -> Self {
        Self { inner, hasher: Sha256::new() }
    }

    fn digest(self) -> Digest {
        self.hasher.into()
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..length]);
        Ok(length)
    }

    /// Flushing a ZIP entry would only make it pack worse.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file that is never written, to learn how long it would be.
#[derive(Default)]
pub struct ByteCounter {
    pub length: u64,
    position: u64,
}

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.position += bytes.len() as u64;
        self.length = self.length.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for ByteCounter {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

pub fn digest_of(bytes: &[u8]) -> Digest {
    Sha256::new_with_prefix(bytes).into()
}

/// Copies all of `from`, and tells a failure to read, outside, from a failure to write, inside.
pub fn copy_all(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<io::Result<u64>> {
    let (mut from, mut total) = (io::BufReader::with_capacity(BUFFER_BYTES, from), 0);
    while let chunk @ [_, ..] = io::BufRead::fill_buf(&mut from)? {
        let length = chunk.len();
        if let Err(error) = to.write_all(chunk) {
            return Ok(Err(error));
        }
        io::BufRead::consume(&mut from, length);
        total += length as u64;
    }
    Ok(Ok(total))
}
