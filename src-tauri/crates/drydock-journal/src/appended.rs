//! Rows that a step adds to the end of a log, in place.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use drydock_base::api::{Error, Result};
use dsh_home::names::safe_leaf;
use dsh_home::{At, LogFile, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Where the rows lie, and how they are known again. The record holds none of their text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AppendedRows {
    /// The log's name in the session's folder.
    log: String,
    offset: u64,
    length: u64,
    checksum: String,
}

impl AppendedRows {
    pub fn after(log: &LogFile, bytes: &[u8]) -> Self {
        Self {
            log: log.generation.to_string(),
            offset: log.length,
            length: bytes.len() as u64,
            checksum: checksum(bytes),
        }
    }

    /// Whether the log in `folder` has them, whatever follows.
    pub fn are_in(&self, folder: &Path) -> bool {
        self.read(folder, self.length).is_ok_and(|bytes| checksum(&bytes) == self.checksum)
    }

    /// The same rows, if the log in `folder` ends with them after what precedes them has changed.
    pub fn at_end_of(&self, folder: &Path) -> Option<Self> {
        let length = folder.join(safe_leaf(&self.log)).metadata().ok()?.len();
        let moved = Self { offset: length.checked_sub(self.length)?, ..self.clone() };
        moved.are_in(folder).then_some(moved)
    }

    /// Appends the file `held`. If that fails, the log is as it was.
    pub fn append(&self, folder: &Path, held: &Path) -> Result<()> {
        let (path, bytes) = (folder.join(safe_leaf(&self.log)), std::fs::read(held).at(held)?);
        let mut log = files::private().open(&path).at(&path)?;
        if log.seek(SeekFrom::End(0)).at(&path)? != self.offset {
            return Err(Error::StalePlan);
        }
        let written = log.write_all(&bytes).and_then(|()| files::sync(&log));
        if written.is_err() {
            // Should this fail too, DSH takes half a row for a write that was cut off.
            let _ = log.set_len(self.offset);
        }
        Ok(written.at(&path)?)
    }

    /// Moves them, and all that follows them, to the file `held`.
    pub fn cut(&self, folder: &Path, held: &Path) -> Result<()> {
        let path = folder.join(safe_leaf(&self.log));
        files::replace(held, &self.read(folder, u64::MAX).at(&path)?)?;
        let log = files::private().open(&path).at(&path)?;
        Ok(log.set_len(self.offset).and_then(|()| files::sync(&log)).at(&path)?)
    }

    fn read(&self, folder: &Path, at_most: u64) -> std::io::Result<Vec<u8>> {
        let (mut log, mut bytes) = (files::open(&folder.join(safe_leaf(&self.log)))?, Vec::new());
        log.seek(SeekFrom::Start(self.offset))?;
        log.take(at_most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}
