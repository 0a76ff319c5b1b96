//! The logs that can be searched: those of the home, and those in its trash.

use std::path::PathBuf;
use std::sync::Arc;

use drydock_base::api::address_in_trash;
use drydock_catalogue::{SessionEntry, TrashedLog, log_key};
use dsh_home::names::Generation;
use dsh_home::{LogFile, files};
use dsh_log::Reader;
use text_index::Key;

#[derive(Clone)]
pub struct SearchSource {
    /// See [`log_key`].
    pub key: Key,
    pub log: LogFile,
    pub file: PathBuf,
    pub updated_at: i64,
    pub origin: SourceOrigin,
}

#[derive(Clone)]
pub enum SourceOrigin {
    Home(Arc<SessionEntry>),
    Trash(TrashedLog),
}

impl SearchSource {
    pub fn of(entry: &Arc<SessionEntry>) -> Self {
        Self {
            key: log_key(&entry.location, &entry.log),
            log: entry.log,
            file: entry.file.clone(),
            updated_at: entry.updated_at(),
            origin: SourceOrigin::Home(entry.clone()),
        }
    }

    pub fn of_trashed(session: TrashedLog) -> Self {
        let log = session.log;
        Self {
            key: log_key(&session.location, &log),
            file: log.path_in(&session.folder),
            updated_at: log.modified_millis(),
            origin: SourceOrigin::Trash(session),
            log,
        }
    }

    pub fn id(&self) -> String {
        match &self.origin {
            SourceOrigin::Home(entry) => entry.id(),
            SourceOrigin::Trash(session) => session.id.clone(),
        }
    }

    pub fn trash_entry(&self) -> Option<&str> {
        if let SourceOrigin::Trash(session) = &self.origin { Some(&session.entry) } else { None }
    }

    pub fn address(&self) -> String {
        let id = self.id();
        self.trash_entry().map(|entry| address_in_trash(entry, &id)).unwrap_or(id)
    }

    pub fn title(&self) -> Option<&str> {
        match &self.origin {
            SourceOrigin::Home(entry) => entry.summary.title.as_deref(),
            SourceOrigin::Trash(session) => session.title.as_deref(),
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        match &self.origin {
            SourceOrigin::Home(entry) => entry.cwd(),
            SourceOrigin::Trash(session) => session.cwd.as_deref(),
        }
    }

    /// The session that started it, if it is a subagent.
    pub fn delegator(&self) -> Option<String> {
        match &self.origin {
            SourceOrigin::Home(entry) => entry.delegator().map(str::to_owned),
            SourceOrigin::Trash(session) if session.is_subagent => {
                let Generation { version, encoding } = self.log.generation;
                let reader = Reader::open(files::open(&self.file).ok()?, encoding, version).ok()?;
                reader.header()?.delegator().map(str::to_owned)
            }
            SourceOrigin::Trash(_) => None,
        }
    }

    pub fn is_known_readable(&self) -> bool {
        matches!(&self.origin, SourceOrigin::Home(entry) if entry.summary.unreadable.is_none())
    }

    /// The file as it is now, unless it is gone or another has taken its place.
    pub fn log_now(&self) -> Option<LogFile> {
        let now = LogFile::read(self.log.generation, &self.file).ok()?;
        (now.identity == self.log.identity).then_some(now)
    }
}
