//! Holds what a plan has built until the plan is applied or dropped.
//!
//! A source is then read once, what is imported is what was previewed, and a batch of any size
//! takes little memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use drydock_base::api::Result;
use dsh_home::{At, files};
use parking_lot::Mutex;

/// A file with no name, so that nothing of it outlives the process.
pub struct TempStore(Arc<Mutex<File>>);

pub struct TempEntry {
    temp_store: Arc<Mutex<File>>,
    start: u64,
    pub size: u64,
}

impl TempStore {
    pub fn new_in(folder: &Path) -> Result<Self> {
        files::create_folder(folder)?;
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile_in(folder).at(folder)?))))
    }

    /// Keeps what `write` writes, and passes on what it returns.
    pub fn keep<T, E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
    ) -> Result<(TempEntry, T), E> {
        let mut file = self.0.lock();
        let start = file.seek(SeekFrom::End(0))?;
        let mut out = BufWriter::new(&mut *file);
        let result = write(&mut out)?;
        let size = out.stream_position()? - start;
        Ok((TempEntry { temp_store: self.0.clone(), start, size }, result))
    }
}

impl TempEntry {
    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut file = self.temp_store.lock();
        file.seek(SeekFrom::Start(self.start))?;
        io::copy(&mut (&*file).take(self.size), out).map(drop)
    }

    /// To a new file, which is private.
    pub fn extract(&self, to: &Path) -> Result<()> {
        let mut file = files::create_file(to)?;
        self.copy_to(&mut file).and_then(|()| files::flush(&file)).at(to)?;
        Ok(files::sync_parent(to)?)
    }
}
