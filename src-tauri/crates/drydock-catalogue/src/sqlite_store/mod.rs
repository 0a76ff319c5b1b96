//! DSH's SQLite store. Drydock knows which sessions are in it, and changes none of them.

pub mod copy;
pub mod database;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use drydock_base::api::{Error, Result, SqliteStore};
use drydock_base::resolve_id;
use dsh_home::sqlite_store::{DATABASE, id_in_marker, is_marker, marker_name};
use dsh_home::{Home, files};

use self::database::{StoreDatabase, StoredSession};
use crate::HomeView;

/// Which sessions the store holds.
pub struct StoreIndex {
    pub database: PathBuf,
    /// By id. A crash can leave a session in the database without its marker.
    pub sessions: BTreeMap<String, StoredSession>,
    /// None if the store's folder cannot be listed, so that it may hold any session.
    markers: Option<HashSet<String>>,
    /// Why the database cannot be read. The sessions are then those that the markers name.
    pub failure: Option<String>,
}

impl StoreIndex {
    /// None if the home has no store.
    pub fn read(home: &Home) -> Option<Self> {
        let (folder, database) = (home.sqlite_folder(), home.sqlite_database());
        // A link to a drive that is unplugged is no empty folder.
        let is_link = folder.symlink_metadata().ok().filter(|it| !it.is_file())?.is_symlink();
        let names = files::names_in(&folder).ok().filter(|_| !is_link || folder.is_dir());
        let markers: Option<HashSet<_>> =
            names.as_ref().map(|names| names.iter().filter(|it| is_marker(it)).cloned().collect());
        let has_database = |names: &[String]| names.iter().any(|it| it.starts_with(DATABASE));
        if markers.as_ref().is_some_and(HashSet::is_empty) && !has_database(names.as_ref()?) {
            return None;
        }
        let (sessions, failure) = match StoreDatabase::open(&database).and_then(|it| it.sessions())
        {
            Ok(sessions) => (sessions, None),
            Err(error) => {
                let marked = markers.iter().flatten().filter_map(|name| {
                    let id = id_in_marker(&std::fs::read(folder.join(name)).ok()?)?;
                    Some(StoredSession::unknown(&id))
                });
                (marked.collect(), Some(error.to_string()))
            }
        };
        let sessions = sessions.into_iter().map(|it| (it.id.clone(), it)).collect();
        Some(Self { database, sessions, markers, failure })
    }

    pub fn holds(&self, id: &str) -> bool {
        self.sessions.contains_key(id)
            || self.markers.as_ref().is_none_or(|markers| markers.contains(&marker_name(id)))
    }

    /// Whether it is known to hold no session.
    pub fn is_empty(&self) -> bool {
        self.failure.is_none()
            && self.sessions.is_empty()
            && self.markers.as_ref().is_some_and(HashSet::is_empty)
    }
}

impl HomeView {
    pub fn sqlite_store(&self) -> Option<&StoreIndex> {
        self.sqlite_store.get_or_init(|| StoreIndex::read(&self.home)).as_ref()
    }

    /// If so, a log of the session is only what it was before DSH copied it there.
    pub fn is_in_store(&self, id: &str) -> bool {
        self.sqlite_store().is_some_and(|store| store.holds(id))
    }

    pub fn check_not_in_store(&self, id: &str) -> Result<(), Error> {
        if self.is_in_store(id) { Err(Error::InSqliteStore { id: id.to_owned() }) } else { Ok(()) }
    }

    /// The sessions of the store that have no log, and so no row in the list.
    pub fn only_in_store(&self) -> impl Iterator<Item = &StoredSession> {
        let sessions = self.sqlite_store().into_iter().flat_map(|store| store.sessions.values());
        sessions.filter(|session| self.get(&session.id).is_none())
    }

    /// The error for an id that names no log.
    pub fn no_session(&self, id: &str) -> Error {
        match resolve_id(id, self.only_in_store().map(|session| session.id.as_str())) {
            Ok(Some(id)) => Error::InSqliteStore { id: id.to_owned() },
            _ => Error::NoSession { id: id.to_owned() },
        }
    }

    pub fn describe_store(&self) -> Option<SqliteStore> {
        let store = self.sqlite_store()?;
        Some(SqliteStore {
            path: store.database.clone(),
            sessions: store.sessions.len() as u32,
            unlisted: self.only_in_store().count() as u32,
        })
    }
}
