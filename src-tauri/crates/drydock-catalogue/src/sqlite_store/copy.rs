//! Copies the store's database as it was at one moment, while DSH may be writing to it.
//!
//! Locks do not reach across WSL or into a container, so the copy does not rest on them. SQLite only
//! appends to its write-ahead log until it starts that log anew, with another header, and every page
//! that it writes to the database is in the log. So a copy of the database, with a later copy of the
//! log, is whole if the log's header has stayed the same throughout.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use drydock_archive::{Blob, copy_all};
use drydock_base::api::{Error, Job, Result};
use dsh_home::{At, files};
use rusqlite::{Connection, ErrorCode};

use super::database::StoreDatabase;

const ATTEMPTS: usize = 5;
const PAUSE: Duration = Duration::from_millis(200);
const WAL_HEADER_BYTES: u64 = 32;

/// SQLite keeps it beside the real file, also if `database` is a link.
pub fn wal_of(database: &Path) -> PathBuf {
    let mut name = files::resolve(database).into_os_string();
    name.push("-wal");
    name.into()
}

/// Makes `to` one file with all of the database `from`. If that is damaged, it returns how, and
/// `to` and its write-ahead log are exact copies.
pub fn copy_database(from: &Path, to: &Path, job: &Job) -> Result<Option<String>> {
    copy_files(from, to, job)?;
    let damage = match merge_and_check(to) {
        Ok(verdict) if verdict == "ok" => return Ok(None),
        Ok(verdict) => verdict,
        Err(error) => match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => error.to_string(),
            Some(ErrorCode::DiskFull) => {
                return Err(Error::DiskFull { path: to.display().to_string() });
            }
            _ => return Err(Error::io(to, &io::Error::other(error))),
        },
    };
    copy_files(from, to, job)?;
    Ok(Some(damage))
}

/// What must stay the same while the files are copied.
#[derive(PartialEq)]
enum DatabaseState {
    WalHeader(Vec<u8>),
    /// With no log, the database itself must not change.
    Database(u64, Option<SystemTime>),
}

impl DatabaseState {
    fn of(database: &Path) -> Result<Self> {
        let (wal, mut header) = (wal_of(database), Vec::new());
        if let Some(file) = File::open(&wal).if_exists(&wal)? {
            file.take(WAL_HEADER_BYTES).read_to_end(&mut header).at(&wal)?;
        }
        if header.len() as u64 == WAL_HEADER_BYTES {
            return Ok(Self::WalHeader(header));
        }
        let metadata = database.metadata().at(database)?;
        Ok(Self::Database(metadata.len(), metadata.modified().ok()))
    }
}

fn copy_files(from: &Path, to: &Path, job: &Job) -> Result<()> {
    let mut readers = Vec::new();
    for _ in 0..ATTEMPTS {
        // Where locks work, a reader keeps SQLite from starting the log anew more than once.
        readers.extend(StoreDatabase::open(from));
        let before = DatabaseState::of(from)?;
        copy_file(from, to, job)?;
        match copy_file(&wal_of(from), &wal_of(to), job) {
            Ok(()) | Err(Error::NoFile { .. }) => {}
            Err(error) => return Err(error),
        }
        if DatabaseState::of(from)? == before {
            return Ok(());
        }
        std::thread::sleep(PAUSE);
    }
    Err(Error::FileInUse { path: from.display().to_string() })
}

fn copy_file(from: &Path, to: &Path, job: &Job) -> Result<()> {
    files::remove(to)?;
    let original = Blob::of_file(from)?;
    let mut copy = files::create_file(to)?;
    original.read(job, |bytes| copy_all(bytes, &mut copy))?.at(to)?;
    Ok(())
}

/// Moves the log's changes into the database, and returns SQLite's verdict on the result.
fn merge_and_check(database: &Path) -> rusqlite::Result<String> {
    let connection = Connection::open(database)?;
    // No index of the log is then needed, and the copy need not survive a power cut.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")?;
    connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_survives_appends_and_checkpoints_and_not_a_log_that_starts_anew() {
        let scratch = tempfile::tempdir().unwrap();
        let [live, copy] = ["live", "copy"].map(|name| scratch.path().join(name));
        let writer = Connection::open(&live).unwrap();
        let run = |sql: &str| writer.execute_batch(sql).unwrap();
        run("PRAGMA journal_mode = WAL; CREATE TABLE events (data); INSERT INTO events VALUES (1)");

        // DSH writes between the copy of the database and that of its log.
        let before = DatabaseState::of(&live).unwrap();
        copy_file(&live, &copy, &Job::default()).unwrap();
        run("INSERT INTO events VALUES (zeroblob(50000)); PRAGMA wal_checkpoint(PASSIVE)");
        copy_file(&wal_of(&live), &wal_of(&copy), &Job::default()).unwrap();
        assert!(DatabaseState::of(&live).unwrap() == before);
        assert_eq!(merge_and_check(&copy).unwrap(), "ok");
        assert!(!wal_of(&copy).exists());
        let count = "SELECT count(*) FROM events";
        assert_eq!(Connection::open(&copy).unwrap().query_row(count, [], |it| it.get(0)), Ok(2));

        run("INSERT INTO events VALUES (3)");
        assert!(DatabaseState::of(&live).unwrap() != before);
    }
}
