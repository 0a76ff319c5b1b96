//! The files of DSH's SQLite store, which a user can choose in place of JSONL logs.
//!
//! DSH copies a log into the database when it first opens it, and never writes that log again. Each
//! session in the database has a marker file, which names the database by its absolute path.

use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::files::Result;
use crate::{At, Home};

/// Its folder in a sessions root.
pub const FOLDER: &str = ".segments";
pub const DATABASE: &str = "sessions.sqlite";
/// The database's write-ahead log, which holds its newest changes.
pub const WAL: &str = "sessions.sqlite-wal";
/// The index of that log. SQLite makes it again when it is gone.
pub const WAL_INDEX: &str = "sessions.sqlite-shm";
/// The folder of the files that DSH moves idle sessions to.
pub const COLD: &str = "sessions.sqlite.cold";

impl Home {
    /// It need not exist.
    pub fn sqlite_folder(&self) -> PathBuf {
        self.sessions().join(FOLDER)
    }

    pub fn sqlite_database(&self) -> PathBuf {
        self.sqlite_folder().join(DATABASE)
    }

    pub fn sqlite_marker(&self, id: &str) -> PathBuf {
        self.sqlite_folder().join(marker_name(id))
    }

    /// The store's files, relative to its folder and sorted, less those that hold nothing lasting.
    pub fn sqlite_files(&self) -> Result<Vec<PathBuf>> {
        let (folder, mut found) = (self.sqlite_folder(), Vec::new());
        for entry in walkdir::WalkDir::new(&folder).min_depth(1).sort_by_file_name() {
            // DSH removes its temporary files at once.
            let Some(entry) = entry.map_err(std::io::Error::from).if_exists(&folder)? else {
                continue;
            };
            let name = entry.file_name().to_string_lossy();
            if entry.path().is_file() && !name.ends_with(".tmp") && !name.ends_with("-shm") {
                found.extend(entry.path().strip_prefix(&folder).ok().map(Path::to_owned));
            }
        }
        Ok(found)
    }
}

pub fn marker_name(id: &str) -> String {
    format!("{}.json", hex::encode(Sha256::digest(id)))
}

pub fn is_marker(name: &str) -> bool {
    let digest = name.strip_suffix(".json").unwrap_or_default();
    digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn id_in_marker(text: &[u8]) -> Option<String> {
    let marker: serde_json::Value = serde_json::from_slice(text).ok()?;
    marker["id"].as_str().map(str::to_owned)
}

/// DSH refuses a marker with any other key, or with another spelling of the database's path.
pub fn marker_text(id: &str, database: &str) -> String {
    format!("{}\n", json!({"id": id, "database": crate::names::plain(database)}))
}

/// The file of the cold archive that the database calls `archive`, relative to the store's folder.
pub fn cold_file(archive: &str) -> PathBuf {
    Path::new(COLD).join(format!("{archive}.jsonl.zst"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_named_by_the_hash_of_its_id_and_spells_the_database_as_node_does() {
        let name = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad.json";
        assert_eq!(marker_name("abc"), name);
        assert!(is_marker(name) && !is_marker("abc.json") && !is_marker(DATABASE));
        assert_eq!(
            marker_text("abc", r"\\?\C:\张三\sessions.sqlite"),
            concat!(r#"{"id":"abc","database":"C:\\张三\\sessions.sqlite"}"#, "\n")
        );
    }
}
