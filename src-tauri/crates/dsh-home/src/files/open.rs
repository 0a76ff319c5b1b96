//! The files that this process is reading, so that a change can wait for them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Longer than reading the largest log takes.
const LONGEST_READ: Duration = Duration::from_secs(300);

static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static CLOSED: Condvar = Condvar::new();

/// A file that is open for reading.
#[derive(Debug)]
pub struct OpenFile {
    // Fields are dropped in this order, so the file is closed before it leaves the list.
    file: File,
    _listed: ListedName,
}

#[derive(Debug)]
struct ListedName(PathBuf);

/// Opens a file that a change may want to move meanwhile, such as a log.
pub fn open(path: &Path) -> io::Result<OpenFile> {
    OPEN.lock().push(path.to_owned());
    let listed = ListedName(path.to_owned());
    Ok(OpenFile { file: File::open(path)?, _listed: listed })
}

/// Waits for the files at or under `paths`. False if there was none, or one stays open.
pub(super) fn wait_until_closed(paths: &[&Path]) -> bool {
    let has_any = |open: &mut Vec<PathBuf>| {
        open.iter().any(|file| paths.iter().any(|path| file.starts_with(path)))
    };
    let mut open = OPEN.lock();
    has_any(&mut open) && !CLOSED.wait_while_for(&mut open, has_any, LONGEST_READ).timed_out()
}

impl Drop for ListedName {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        if let Some(at) = open.iter().position(|path| *path == self.0) {
            open.swap_remove(at);
        }
        CLOSED.notify_all();
    }
}

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl Seek for OpenFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
