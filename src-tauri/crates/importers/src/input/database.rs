//! Another tool's SQLite database, read at one moment and never written, also while that tool runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params};
use serde_json::Value;
use tempfile::TempDir;

use super::{ZSTD_MAGIC, unpack};
use crate::{ChatError, Result};

/// The byte of a database's header that is 2 if it keeps a write-ahead log.
const JOURNAL_MODE: usize = 18;

pub struct ChatDatabase {
    connection: Connection,
    /// Dropped after the connection.
    _copy: Option<TempDir>,
}

impl From<rusqlite::Error> for ChatError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl ChatDatabase {
    /// Even a read-only connection would create the log's index beside the database. So one that
    /// has no index, and so is not in use, is read without its log, or from a copy of both.
    pub fn open(path: &Path, header: &[u8], scratch: &Path) -> Result<Self> {
        let (mut path, mut copy) = (path.to_owned(), None);
        let options = if header.get(JOURNAL_MODE) != Some(&2) {
            "mode=ro"
        } else if !beside(&path, "-wal").exists() {
            "immutable=1"
        } else if beside(&path, "-shm").exists() {
            "mode=ro&readonly_shm=1"
        } else {
            let private = copy.insert(TempDir::new_in(scratch)?).path().join("copy");
            std::fs::copy(&path, &private)?;
            std::fs::copy(beside(&path, "-wal"), beside(&private, "-wal"))?;
            path = private;
            "mode=ro"
        };
        let url = url::Url::from_file_path(&path).map_err(|()| ChatError::Unrecognised)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("{url}?{options}"), flags)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.execute_batch(
            "PRAGMA trusted_schema = OFF; BEGIN; SELECT count(*) FROM sqlite_master",
        )?;
        Ok(Self { connection, _copy: copy })
    }

    /// None if it has no such table. A view does not count: it could run any query.
    pub fn columns(&self, table: &str) -> Vec<String> {
        let query =
            "SELECT it.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS it
            WHERE tables.type = 'table' AND tables.name = ?";
        let rows = self.rows(query, [table]).unwrap_or_default();
        rows.iter().filter_map(|row| Some(row["name"].as_str()?.to_owned())).collect()
    }

    /// Each row is an object, so that a column that is missing reads as null. A blob is text.
    pub fn rows(&self, query: &str, params: impl Params) -> Result<Vec<Value>> {
        let mut statement = self.connection.prepare_cached(query)?;
        let names: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let rows = statement.query_and_then(params, |row| {
            let cell = |(at, name): (usize, &String)| Ok((name.clone(), value(row.get_ref(at)?)?));
            names.iter().enumerate().map(cell).collect::<Result<Value>>()
        })?;
        rows.collect()
    }

    /// The first cell of the first row, as it is.
    pub fn bytes(&self, query: &str, params: impl Params) -> Result<Option<Vec<u8>>> {
        let cell = |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_bytes()?.to_vec());
        Ok(self.connection.prepare_cached(query)?.query_row(params, cell).optional()?)
    }
}

fn value(cell: ValueRef) -> Result<Value> {
    Ok(match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Blob(bytes) if bytes.starts_with(&ZSTD_MAGIC) => unpack(bytes)?.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    })
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
