//! Scans, kept between runs in SQLite. It is only a cache: whatever goes wrong with it, the logs
//! are read again, so nothing here returns an error.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::Result;
use dsh_home::{Home, Location, LogFile, files};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::packed_entry::{EntryPacker, PackedEntry, RowKey, encode};
use super::scan::ResumePoint;
use super::{LogActivity, PageIndex, Scan, SessionEntry};

/// Raise it when what a scan or the list stores, or concludes, changes. Entries are
/// taken on trust, so one of another shape would be found out only when it is unpacked.
const VERSION: u64 = 12;

/// Deleted rows are overwritten, and no journal outlives its transaction: rows hold titles and
/// goals, which a purge must erase. Most pages are read once, so few are kept in memory.
const SCHEMA: &str = "
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = 64;
    CREATE TABLE IF NOT EXISTS entries (location TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS depths (location TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS activities (location TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS resumes (location TEXT PRIMARY KEY, value BLOB NOT NULL);";
const TABLES: [&str; 4] = ["entries", "depths", "activities", "resumes"];

pub struct ScanCache {
    path: PathBuf,
    connection: Option<Connection>,
}

/// One scan, ready to store.
pub struct EncodedScan {
    location: String,
    file: PathBuf,
    /// One for each table.
    values: [Vec<u8>; TABLES.len()],
}

impl EncodedScan {
    pub fn new(
        entry: &SessionEntry,
        page_index: &PageIndex,
        activity: &LogActivity,
        resume: Option<&ResumePoint>,
    ) -> Self {
        // Another process may store a later scan, so each part says which entry it goes with.
        Self {
            location: entry.location.to_string(),
            file: entry.file.clone(),
            values: [
                pack(&(RowKey::of(entry), entry.location.project(), entry)),
                pack(&(entry.log, page_index)),
                pack(&(entry.log, activity)),
                pack(&(entry.log, resume)),
            ],
        }
    }
}

impl ScanCache {
    pub fn new(home: &Home, folder: &Path) -> Self {
        Self { path: folder.join(cache_name("catalogue", home)), connection: None }
    }

    /// Every entry, in no order.
    pub(super) fn rows(&mut self, packer: &EntryPacker) -> Vec<PackedEntry> {
        let load = |connection: &mut Connection| {
            let mut statement = connection.prepare("SELECT value FROM entries")?;
            let pack =
                |row: &rusqlite::Row| Ok(unseal(row, 0)?.and_then(|it| packer.pack_stored(it)));
            let rows = statement.query_map([], pack)?;
            rows.filter_map(Result::transpose).collect()
        };
        self.with(load).unwrap_or_default()
    }

    /// It lacks its paths.
    pub fn entry(&mut self, location: &Location) -> Option<SessionEntry> {
        self.value("entries", location).map(|(_, _, entry): (RowKey, String, _)| entry)
    }

    pub fn page_index(&mut self, entry: &SessionEntry) -> Option<PageIndex> {
        self.part("depths", entry)
    }

    pub fn activity(&mut self, entry: &SessionEntry) -> Option<LogActivity> {
        self.part("activities", entry)
    }

    /// The whole scan that gave `entry`.
    pub fn scan(&mut self, entry: &SessionEntry) -> Option<Scan> {
        // One query, since each takes the file's lock anew.
        const QUERY: &str = "SELECT depths.value, activities.value, resumes.value
            FROM depths JOIN activities USING (location) JOIN resumes USING (location)
            WHERE location = ?1";
        let (page_index, activity, resume) = self.with(|connection| {
            let parts = |row: &rusqlite::Row| {
                Ok((unpack_column(row, 0)?, unpack_column(row, 1)?, unpack_column(row, 2)?))
            };
            connection
                .prepare_cached(QUERY)?
                .query_row([entry.location.to_string()], parts)
                .optional()
        })??;
        Some(Scan {
            summary: entry.summary.clone(),
            page_index: of_log(page_index, entry)?,
            activity: of_log(activity, entry)?,
            resume: of_log(resume, entry)?,
        })
    }

    fn part<T: DeserializeOwned>(&mut self, table: &str, entry: &SessionEntry) -> Option<T> {
        of_log(self.value(table, &entry.location), entry)
    }

    fn value<T: DeserializeOwned>(&mut self, table: &str, location: &Location) -> Option<T> {
        let query = format!("SELECT value FROM {table} WHERE location = ?1");
        self.with(|connection| {
            let mut statement = connection.prepare_cached(&query)?;
            statement.query_row([location.to_string()], unpack).optional()
        })??
    }

    pub fn store(&mut self, scans: &[EncodedScan]) {
        if scans.is_empty() {
            return;
        }
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have purged it since it was read, and cleared the cache already.
            for scan in scans.iter().filter(|scan| scan.file.exists()) {
                for (table, value) in TABLES.iter().zip(&scan.values) {
                    let replace = format!("REPLACE INTO {table} VALUES (?1, ?2)");
                    transaction.prepare_cached(&replace)?.execute((&scan.location, value))?;
                }
            }
            transaction.commit()
        });
    }

    /// Erases every scan but those of `entries`.
    pub fn keep_only(&mut self, entries: impl Iterator<Item = Arc<SessionEntry>>) {
        let locations = entries.map(|entry| entry.location.to_string());
        let kept = locations.collect::<serde_json::Value>().to_string();
        let erased = self.with(|connection| {
            for table in TABLES {
                connection.execute(&format!("DELETE FROM {table} WHERE location NOT IN (SELECT value FROM json_each(?1))"), [&kept])?;
            }
            Ok(())
        });
        if erased.is_none() {
            self.discard();
        }
    }

    /// Runs `work`, once more on a new database if this one turns out to be corrupt.
    fn with<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let is_passing = |error: &rusqlite::Error| {
            matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DiskFull))
        };
        let mut result = self.connect().and_then(&work);
        if result.as_ref().is_err_and(|error| !is_passing(error)) {
            self.discard();
            result = self.connect().and_then(&work);
        }
        result
            .inspect_err(|error| tracing::warn!(%error, "the catalogue's cache is not usable"))
            .ok()
    }

    fn connect(&mut self) -> rusqlite::Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                // SQLite would create it readable by all. If this fails, so does opening it.
                let _ = files::create_file(&self.path);
                let connection = Connection::open(&self.path)?;
                connection.execute_batch(SCHEMA)?;
                connection
            }
        };
        Ok(self.connection.insert(connection))
    }

    fn discard(&mut self) {
        self.connection = None;
        let _ = files::remove(&self.path);
    }
}

/// None if `part` is of another state of the log.
fn of_log<T>(part: Option<(LogFile, T)>, entry: &SessionEntry) -> Option<T> {
    part.filter(|(log, _)| *log == entry.log).map(|(_, part)| part)
}

/// The name of the file in which `what` is kept for `home`.
pub fn cache_name(what: &str, home: &Home) -> String {
    format!("{what}-{}.sqlite", cache_mark(home))
}

/// The part of a cache's name that says whose it is.
pub fn cache_mark(home: &Home) -> String {
    let folder = dunce::canonicalize(home.folder()).unwrap_or_else(|_| home.folder().to_owned());
    format!("{:016x}", xxh3_64(folder.as_os_str().as_encoded_bytes()))
}

/// Any change to a value, or to the program that wrote it, makes it unreadable rather than wrong.
pub fn seal(bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), VERSION))
        .to_le_bytes()
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = encode(value);
    bytes.extend(seal(&bytes));
    bytes
}

pub fn unpack<T: DeserializeOwned>(stored: &rusqlite::Row) -> rusqlite::Result<Option<T>> {
    unpack_column(stored, 0)
}

fn unpack_column<T: DeserializeOwned>(
    stored: &rusqlite::Row,
    column: usize,
) -> rusqlite::Result<Option<T>> {
    Ok(unseal(stored, column)?.and_then(|value| postcard::from_bytes(value).ok()))
}

fn unseal<'row>(
    stored: &'row rusqlite::Row,
    column: usize,
) -> rusqlite::Result<Option<&'row [u8]>> {
    let bytes = stored.get_ref(column)?.as_bytes().unwrap_or_default();
    let sealed = bytes.split_last_chunk().filter(|(value, found)| seal(value) == **found);
    Ok(sealed.map(|(value, _)| value))
}
