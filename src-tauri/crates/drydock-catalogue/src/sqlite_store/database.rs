//! Reads the store's database, in each schema that is known, without writing beside it.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Result};
use serde::{Deserialize, Serialize};

use super::copy;

/// A reader waits only while DSH recovers or removes the write-ahead log.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredSession {
    pub id: String,
    pub cwd: Option<String>,
    pub parent: Option<String>,
    pub subagent: bool,
}

impl StoredSession {
    pub fn unknown(id: &str) -> Self {
        Self { id: id.to_owned(), cwd: None, parent: None, subagent: false }
    }

    /// Whether it has the text of session `id`.
    pub fn is_or_forks(&self, id: &str) -> bool {
        self.id == id || !self.subagent && self.parent.as_deref() == Some(id)
    }

    fn of_row(key: &str, header: &str) -> Self {
        let header: serde_json::Value = serde_json::from_str(header).unwrap_or_default();
        let text = |key: &str| header[key].as_str().map(str::to_owned);
        Self {
            id: text("id").unwrap_or_else(|| key.to_owned()),
            cwd: text("cwd"),
            parent: text("parentSession"),
            subagent: header["origin"] == "subagent",
        }
    }
}

/// The database as it was when it was opened, for as long as it is open.
pub struct StoreDatabase {
    connection: Connection,
    pub schema: u32,
}

impl StoreDatabase {
    pub fn open(path: &Path) -> Result<Self> {
        // An ordinary reader would create the write-ahead log and its index, and write to the index.
        let has_wal = copy::wal_of(path).exists();
        let options = if has_wal { "mode=ro&readonly_shm=1" } else { "immutable=1" };
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{name}?{options}"), flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.execute_batch("BEGIN")?;
        let schema = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        Ok(Self { connection, schema })
    }

    pub fn sessions(&self) -> Result<Vec<StoredSession>> {
        let query = match self.schema {
            // DSH has made the file, and not yet its tables.
            0 if !self.has_table("%")? => return Ok(Vec::new()),
            1 => "SELECT trace_uuid, header FROM traces",
            _ => "SELECT session_id, header FROM sessions",
        };
        let mut statement = self.connection.prepare(query)?;
        let rows = statement.query_map([], |row| {
            let header = row.get::<_, String>(1).unwrap_or_default();
            Ok(StoredSession::of_row(&row.get::<_, String>(0)?, &header))
        })?;
        rows.collect()
    }

    /// For each session, a number that grows with its events. Only those of one schema compare.
    pub fn lengths(&self) -> Result<HashMap<String, i64>> {
        let query = match self.schema {
            1 => {
                "SELECT trace_uuid, (SELECT coalesce(max(end_seq), 0) FROM frames
                    WHERE segment_uuid = traces.tail_segment_uuid) FROM traces"
            }
            _ => {
                "SELECT session_id, (SELECT count(*) FROM session_events
                    WHERE session_events.session_id = sessions.session_id) FROM sessions"
            }
        };
        let mut statement = self.connection.prepare(query)?;
        statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// The cold archives, which hold the events of idle sessions in the database's place.
    pub fn cold_archives(&self) -> Result<Vec<String>> {
        if !self.has_table("cold_segments")? {
            return Ok(Vec::new());
        }
        let mut statement = self.connection.prepare("SELECT archive FROM cold_segments")?;
        statement.query_map([], |row| row.get(0))?.collect()
    }

    fn has_table(&self, pattern: &str) -> Result<bool> {
        self.connection.prepare("SELECT 1 FROM sqlite_master WHERE name LIKE ?")?.exists([pattern])
    }
}
