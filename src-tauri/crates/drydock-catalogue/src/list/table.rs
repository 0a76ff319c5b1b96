//! The list's table, kept between runs in SQLite. It is only a cache: a call that fails gives none,
//! and leaves an empty table to be filled again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use dsh_home::{Home, files};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use serde_json::json;

use super::columns::{ListRow, SCHEMA};
use crate::scanner::seal;
use crate::{HomeView, cache_name};

/// Rows hold titles, which a purge must erase. So deleted rows are overwritten, no journal outlives
/// its transaction, and no sort spills into a file.
const SETTINGS: &str = "
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    PRAGMA temp_store = MEMORY;";
/// The pragmas that hold the version of the schema, and whether every session has been stored.
const VERSION: &str = "user_version";
const IS_FILLED: &str = "application_id";

pub struct ListTable {
    /// Held from looking at the home until what was seen is stored, so that no row replaces a newer one.
    pub writing: Mutex<()>,
    path: PathBuf,
    database: Mutex<ListDatabase>,
}

#[derive(Default)]
struct ListDatabase {
    connection: Option<Connection>,
    /// How many connections have been given up.
    generation: u32,
    /// The file cannot be used, as on a full disk.
    is_in_memory: bool,
    /// Nothing has been filled since the file was last replaced.
    has_just_failed: bool,
}

impl ListTable {
    pub fn new(home: &Home, folder: &Path) -> Self {
        let path = folder.join(cache_name("catalogue-list", home));
        Self { writing: Mutex::default(), path, database: Mutex::default() }
    }

    pub(super) fn is_filled(&self) -> bool {
        self.with(|table| is_filled(table)) == Some(true)
    }

    /// All that `read` reads is of one moment. None also if the table is not filled.
    pub(super) fn read<T>(&self, read: impl Fn(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        self.with(|table| {
            let table = table.transaction()?;
            if is_filled(&table)? { read(&table).map(Some) } else { Ok(None) }
        })?
    }

    /// The hash of each row by its id, after the generation that [`Self::finish_filling`] takes.
    pub(super) fn hashes(&self) -> Option<(u32, HashMap<String, i64>)> {
        let generation = self.database.lock().generation;
        let hashes = self.with(|table| {
            let mut statement = table.prepare("SELECT id, hash FROM sessions")?;
            statement.query_map([], |row| <(String, i64)>::try_from(row))?.collect()
        });
        Some((generation, hashes?))
    }

    pub(super) fn store<'a>(&self, rows: impl IntoIterator<Item = &'a ListRow>) -> Option<()> {
        let rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() {
            return Some(());
        }
        self.with(|table| {
            let table = begin_writing(table)?;
            // Another process may have purged it since it was read, and erased its row already.
            let is_there = |row: &&ListRow| row.log.symlink_metadata().is_ok();
            rows.into_iter().filter(is_there).try_for_each(|row| row.store(&table))?;
            table.commit()
        })
    }

    /// Removes the rows of sessions that have gone. None if the table is no longer that of
    /// `generation`, and so lacks some rows.
    pub(super) fn finish_filling(
        &self,
        generation: u32,
        gone: impl Iterator<Item = String>,
    ) -> Option<()> {
        let (gone, mut database) = (gone.collect::<Vec<_>>(), self.database.lock());
        if database.generation != generation {
            return None;
        }
        database.with(&self.path, |table| {
            if !gone.is_empty() {
                delete_where(table, "IN", &gone)?;
            }
            if is_filled(table)? { Ok(()) } else { table.pragma_update(None, IS_FILLED, 1) }
        })?;
        database.has_just_failed = false;
        Some(())
    }

    /// Erases the rows of all sessions but those of `view`. False if the file may still hold them.
    pub fn erase_absent(&self, view: &HomeView) -> bool {
        let _writing = self.writing.lock();
        let present: Vec<_> = view.sessions().map(|entry| entry.id()).collect();
        let is_erased = self.with(|table| delete_where(table, "NOT IN", &present)).is_some();
        (is_erased && !self.database.lock().is_in_memory)
            || files::remove(&self.path).is_ok()
            || !self.path.exists()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        self.database.lock().with(&self.path, work)
    }
}

impl ListDatabase {
    fn with<T>(
        &mut self,
        path: &Path,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Option<T> {
        let connection = match self.connection.take() {
            Some(connection) => Ok(connection),
            None => connect((!self.is_in_memory).then_some(path)),
        };
        let error = match connection.and_then(|it| work(self.connection.insert(it))) {
            Ok(answer) => return Some(answer),
            Err(error) => error,
        };
        tracing::warn!(%error, "the list's cache is not usable");
        let is_passing = matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DiskFull)
        );
        self.connection = None;
        self.generation += 1;
        self.is_in_memory |= is_passing || self.has_just_failed;
        self.has_just_failed = true;
        if !is_passing {
            let _ = files::remove(path);
        }
        None
    }
}

/// With no path, the table is in memory.
fn connect(path: Option<&Path>) -> rusqlite::Result<Connection> {
    let mut connection = match path {
        Some(path) => {
            // SQLite would create it readable by all. If this fails, so does opening it.
            let _ = files::create_file(path);
            Connection::open(path)?
        }
        None => Connection::open_in_memory()?,
    };
    connection.execute_batch(SETTINGS)?;
    let version = u64::from_le_bytes(seal(SCHEMA.as_bytes())) as i32;
    let is_current = |table: &Connection| {
        table.pragma_query_value(None, VERSION, |row| Ok(row.get::<_, i32>(0)? == version))
    };
    if !is_current(&connection)? {
        let table = begin_writing(&mut connection)?;
        // Another process may have made it meanwhile.
        if !is_current(&table)? {
            table.execute_batch("DROP TABLE IF EXISTS sessions; DROP TABLE IF EXISTS rows;")?;
            table.execute_batch(SCHEMA)?;
            table.pragma_update(None, VERSION, version)?;
            table.pragma_update(None, IS_FILLED, 0)?;
        }
        table.commit()?;
    }
    Ok(connection)
}

fn is_filled(table: &Connection) -> rusqlite::Result<bool> {
    table.pragma_query_value(None, IS_FILLED, |row| row.get(0))
}

fn begin_writing(table: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    table.transaction_with_behavior(TransactionBehavior::Immediate)
}

fn delete_where(table: &mut Connection, operator: &str, ids: &[String]) -> rusqlite::Result<()> {
    let table = begin_writing(table)?;
    for name in ["sessions", "rows"] {
        let delete =
            format!("DELETE FROM {name} WHERE id {operator} (SELECT value FROM json_each(?))");
        table.execute(&delete, [json!(ids).to_string()])?;
    }
    table.commit()
}
