//! No release that can be installed has the SQLite store, so this makes one with the tables, views
//! and files that DSH documents.

use std::fs;
use std::path::{Path, PathBuf};

use drydock_testkit::{Scratch, more_turns, pack, rows};
use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Drydock, items, string, text};

/// A session that began in the store, and so has no log.
pub const NEW: &str = "session-0a1b2c3d-only-in-the-store";
pub const COLD: &str = "sessions.sqlite.cold/5e0c7a52-7d0c-4a54-9f43-0d9a8f0e6b11.jsonl.zst";
pub const SET_ASIDE: &str = "sessions.sqlite.corrupt-20261130";

const SCHEMA: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    PRAGMA application_id = 0x44535043; PRAGMA user_version = 3;
    CREATE TABLE sessions (session_id TEXT PRIMARY KEY, header TEXT, inherited_count INTEGER);
    CREATE TABLE events (session_id TEXT, seq INTEGER, data ANY, PRIMARY KEY (session_id, seq));
    CREATE TABLE cold_segments (segment_id INTEGER, archive TEXT, sha256 TEXT, bytes INTEGER);
    CREATE VIEW session_events AS SELECT * FROM events;";

pub fn folder_of(home: &Path) -> PathBuf {
    home.join("sessions").join(".segments")
}

pub fn database_of(home: &Path) -> PathBuf {
    folder_of(home).join("sessions.sqlite")
}

pub fn marker_of(home: &Path, id: &str) -> PathBuf {
    folder_of(home).join(format!("{}.json", hex::encode(Sha256::digest(id))))
}

pub fn create_store(home: &Path) -> Connection {
    fs::create_dir_all(folder_of(home)).unwrap();
    let database = Connection::open(database_of(home)).unwrap();
    database.execute_batch(SCHEMA).unwrap();
    database
}

pub fn add_session(home: &Path, database: &Connection, header: Value) {
    let id = string(&header["id"]);
    database.execute("INSERT INTO sessions VALUES (?, ?, 0)", [id, &header.to_string()]).unwrap();
    add_event(database, id, "The first words");
    let marker = json!({"id": id, "database": database_of(home)});
    fs::write(marker_of(home, id), marker.to_string()).unwrap();
}

pub fn add_event(database: &Connection, id: &str, words: &str) {
    let insert = "INSERT INTO events SELECT ?1, count(*), ?2 FROM events WHERE session_id = ?1";
    database.execute(insert, [id, words]).unwrap();
}

pub fn count_events(home: &Path, id: &str) -> i64 {
    let database = Connection::open(database_of(home)).unwrap();
    let verdict: String = database.query_row("PRAGMA integrity_check", [], |it| it.get(0)).unwrap();
    assert_eq!(verdict, "ok");
    let query = "SELECT count(*) FROM session_events WHERE session_id = ?";
    database.query_row(query, [id], |row| row.get(0)).unwrap()
}

/// A home with a log that has moved to the store, one that has not, and [`NEW`], which is pinned.
pub struct Setting {
    pub scratch: Scratch,
    /// Open, as a running DSH has it: the newest changes are only in the write-ahead log.
    pub database: Connection,
    pub moved: String,
    pub plain: String,
    pub project: PathBuf,
}

impl Setting {
    pub fn new() -> Self {
        let scratch = Scratch::empty();
        let home = scratch.home();
        let project = dunce::simplified(&scratch.folder("project")).to_owned();
        let [moved, plain] = ["Why tides?", "Why waves?"].map(|prompt| {
            let header = json!({"type": "session", "version": 4, "id": "session-source", "createdAt": 1, "cwd": project, "isSeeded": false, "delegationDepth": 0});
            let log = scratch.folder("logs").join("session.v4.jsonl.zstd");
            fs::write(&log, [pack([header]), more_turns(0, 0, 1, |_| prompt.to_owned())].concat())
                .unwrap();
            let imported = scratch.ok(&["import", text(&log), "--duplicates", "copy"]);
            string(&imported["sessions"][0]["id"]).to_owned()
        });
        let database = create_store(&home);
        add_session(&home, &database, rows(&scratch.log(&moved)).remove(0));
        add_session(&home, &database, json!({"id": NEW, "cwd": project}));
        let archive = &COLD[COLD.find('/').unwrap() + 1..COLD.len() - ".jsonl.zst".len()];
        database.execute("INSERT INTO cold_segments VALUES (1, ?, '', 4)", [archive]).unwrap();
        let lock =
            scratch.log_path(&moved).parent().unwrap().with_file_name(NEW).join("session.lock");
        let mut registry: Value =
            serde_json::from_slice(&fs::read(home.join("storages/workspace.json")).unwrap())
                .unwrap();
        registry["global"]["pinnedSessionIds"] = json!([NEW]);
        for workspace in registry["tables"]["workspaces"].as_object_mut().unwrap().values_mut() {
            workspace["sessionIds"].as_array_mut().unwrap().insert(1, json!(NEW));
        }
        let digest = hex::encode(Sha256::digest("picture"));
        scratch.write_all([
            (folder_of(&home).join(COLD), b"cold".to_vec()),
            (folder_of(&home).join(SET_ASIDE), b"damaged".to_vec()),
            (lock, Vec::new()),
            ("storages/workspace.json".into(), registry.to_string().into()),
            (format!("attachments/v1/objects/{}/{digest}", &digest[..2]).into(), b"picture".into()),
        ]);
        Self { scratch, database, moved, plain, project }
    }

    pub fn back_up(&self, more: &[&str]) -> Value {
        self.scratch.ok(&[&["backup", "--to", text(&self.backups())], more].concat())
    }

    pub fn backups(&self) -> PathBuf {
        self.scratch.folder("backups")
    }

    pub fn store_backups(&self) -> Vec<Value> {
        let all = self.scratch.ok(&["backups", text(&self.backups())]);
        items(&all["archives"]).iter().filter(|it| it["sqliteStore"] == true).cloned().collect()
    }
}
