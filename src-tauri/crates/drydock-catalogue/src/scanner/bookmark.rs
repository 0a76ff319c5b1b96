//! A place in a log, from which to read on if the log has only grown since.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use dsh_home::files::{self, OpenFile};
use dsh_log::{Encoding, Mark, Reader};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// How many bytes before a mark show that the log is still the same one.
const WITNESS_BYTES: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub mark: Mark,
    witness: u64,
}

impl Bookmark {
    pub fn new(path: &Path, mark: Mark) -> io::Result<Self> {
        let mut file = files::open(path)?;
        let start = file.seek(SeekFrom::Start(mark.offset().saturating_sub(WITNESS_BYTES)))?;
        let mut bytes = Vec::new();
        file.take(mark.offset() - start).read_to_end(&mut bytes)?;
        Ok(Self { mark, witness: xxh3_64(&bytes) })
    }

    /// None if the log must be read from its start.
    pub fn open(self, path: &Path, encoding: Encoding) -> Option<Reader<OpenFile>> {
        Self::new(path, self.mark).ok().filter(|now| *now == self)?;
        Reader::resume(files::open(path).ok()?, encoding, self.mark).ok()
    }
}
