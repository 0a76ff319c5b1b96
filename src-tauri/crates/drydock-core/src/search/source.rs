//! The logs that can be searched: those of the home, and those in its trash.

use std::path::PathBuf;
use std::sync::Arc;

use dsh_home::files;
use dsh_home::names::Generation;
use dsh_home::{Folder, Location, LogFile};
use dsh_log::Reader;
use text_index::Key;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Drydock;
use crate::api::Result;
use crate::catalogue::Entry;
use crate::change::{Shelf, Trashed};

/// What the address of a session in the trash starts with.
pub const TRASH_PREFIX: &str = "trash:";

#[derive(Clone)]
pub struct Source {
    /// The same while a log grows, or goes to the trash and back; another once it is replaced.
    pub key: Key,
    pub log: LogFile,
    pub file: PathBuf,
    pub updated_at: i64,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    Home(Arc<Entry>),
    Trash { entry: String, session: Trashed },
}

impl Drydock {
    /// An entry that cannot be read hides no other.
    pub(super) fn trashed(&self) -> Result<Vec<Source>> {
        let entries = self.store.trash_ids()?.into_iter();
        let labels = entries.filter_map(|entry| Some((self.store.label(&entry).ok()??, entry)));
        let sessions = labels.flat_map(|(label, entry)| {
            label.sessions.into_iter().map(move |session| (entry.clone(), session))
        });
        let sources = sessions.filter_map(|(entry, session)| {
            let folder = self.store.shelf_folder(&Shelf::Trash(entry.clone()), &session.location);
            let log = *Folder::read(&folder).ok()?.current()?;
            Some(Source {
                key: key(&session.location, &log),
                file: log.path_in(&folder),
                updated_at: log.modified_millis(),
                origin: Origin::Trash { entry, session },
                log,
            })
        });
        Ok(sources.collect())
    }
}

impl Source {
    pub fn of(entry: &Arc<Entry>) -> Self {
        Self {
            key: key(&entry.location, &entry.log),
            log: entry.log,
            file: entry.file.clone(),
            updated_at: entry.updated_at(),
            origin: Origin::Home(entry.clone()),
        }
    }

    pub fn id(&self) -> String {
        match &self.origin {
            Origin::Home(entry) => entry.id(),
            Origin::Trash { session, .. } => session.id.clone(),
        }
    }

    pub fn trash_entry(&self) -> Option<&str> {
        if let Origin::Trash { entry, .. } = &self.origin { Some(entry) } else { None }
    }

    pub fn address(&self) -> String {
        let id = self.id();
        self.trash_entry().map(|entry| address_in_trash(entry, &id)).unwrap_or(id)
    }

    pub fn title(&self) -> Option<&str> {
        match &self.origin {
            Origin::Home(entry) => entry.summary.title.as_deref(),
            Origin::Trash { session, .. } => session.title.as_deref(),
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        match &self.origin {
            Origin::Home(entry) => entry.cwd(),
            Origin::Trash { session, .. } => session.cwd.as_deref(),
        }
    }

    /// The session that started it, if it is a subagent.
    pub fn delegator(&self) -> Option<String> {
        match &self.origin {
            Origin::Home(entry) => entry.delegator().map(str::to_owned),
            Origin::Trash { session, .. } if session.is_subagent => {
                let Generation { version, encoding } = self.log.generation;
                let reader = Reader::open(files::open(&self.file).ok()?, encoding, version).ok()?;
                reader.header()?.delegator().map(str::to_owned)
            }
            Origin::Trash { .. } => None,
        }
    }

    pub fn is_known_readable(&self) -> bool {
        matches!(&self.origin, Origin::Home(entry) if entry.summary.unreadable.is_none())
    }

    /// The file as it is now, unless it is gone or another has taken its place.
    pub fn log_now(&self) -> Option<LogFile> {
        let now = LogFile::read(self.log.generation, &self.file).ok()?;
        (now.identity == self.log.identity).then_some(now)
    }
}

pub fn address_in_trash(entry: &str, id: &str) -> String {
    format!("{TRASH_PREFIX}{entry}:{id}")
}

fn key(location: &Location, log: &LogFile) -> Key {
    let name = format!("{location}/{}", log.generation);
    xxh3_64_with_seed(name.as_bytes(), log.identity).cast_signed()
}
