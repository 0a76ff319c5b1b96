//! Holds what a plan has built until the plan is applied or dropped.
//!
//! A source is then read once, what is imported is what was previewed, and a batch of any size
//! takes little memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::Result;
use dsh_home::{At, files};
use parking_lot::Mutex;

/// Files with no name, so that nothing of them outlives the process. There is one for each thread
/// that writes at the same time.
pub struct TempStore {
    folder: PathBuf,
    idle: Mutex<Vec<Arc<Mutex<File>>>>,
}

pub struct TempEntry {
    file: Arc<Mutex<File>>,
    start: u64,
    pub size: u64,
}

impl TempStore {
    pub fn new_in(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), idle: Mutex::default() }
    }

    /// Keeps what `write` writes, and passes on what it returns.
    pub fn keep<T, E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
    ) -> Result<(TempEntry, T), E> {
        let idle = self.idle.lock().pop();
        let file = idle.map_or_else(|| self.new_file(), Ok)?;
        let kept = append(&file, write);
        self.idle.lock().push(file);
        kept
    }

    fn new_file(&self) -> io::Result<Arc<Mutex<File>>> {
        files::create_folder(&self.folder).map_err(|error| error.source)?;
        Ok(Arc::new(Mutex::new(tempfile::tempfile_in(&self.folder)?)))
    }
}

fn append<T, E: From<io::Error>>(
    file: &Arc<Mutex<File>>,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<(TempEntry, T), E> {
    let mut locked = file.lock();
    let start = locked.seek(SeekFrom::End(0))?;
    let mut out = BufWriter::new(&mut *locked);
    let result = write(&mut out)?;
    let size = out.stream_position()? - start;
    Ok((TempEntry { file: file.clone(), start, size }, result))
}

impl TempEntry {
    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut file = self.file.lock();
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
