//! One session in the catalogue.

use std::io;
use std::path::{Path, PathBuf};

use drydock_base::api::{Affected, Result, SessionKind};
use dsh_home::files::OpenFile;
use dsh_home::names::Generation;
use dsh_home::{At, Folder, Location, LogFile, files};
use dsh_log::{Child, Code, Header, Reader};
use serde::{Deserialize, Serialize};

use super::{LogSummary, Scan, SubagentInfo};

/// One session's folder, and what its current log says.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionEntry {
    pub location: Location,
    pub log: LogFile,
    /// The generation before it, which an older DSH would write to.
    pub older: Option<LogFile>,
    /// The subagents that an old log was read with.
    pub children: Vec<SubagentInfo>,
    pub summary: LogSummary,
    pub folder: Folder,
    /// The [`Folder::names_time`] from before `folder` was read, if that was asked.
    pub names_time: Option<u64>,
    #[serde(skip)]
    pub path: PathBuf,
    /// The log itself.
    #[serde(skip)]
    pub file: PathBuf,
}

impl SessionEntry {
    /// With its log yet to be read. None if it has none.
    pub(super) fn unread(path: PathBuf, location: Location, folder: Folder) -> Option<Self> {
        let log = *folder.current()?;
        let is_older = |other: &&LogFile| {
            other.generation.version < log.generation.version
                && other.generation.encoding == log.generation.encoding
        };
        let older = folder.logs.iter().rfind(is_older).copied();
        Some(Self {
            file: log.path_in(&path),
            children: Vec::new(),
            summary: LogSummary::default(),
            names_time: None,
            location,
            log,
            older,
            folder,
            path,
        })
    }

    /// With the paths that are not stored, given the home's sessions folder.
    pub(super) fn under(mut self, root: &Path) -> Self {
        self.path = self.location.under(root);
        self.file = self.log.path_in(&self.path);
        self
    }

    fn scanned(self) -> Self {
        Self { summary: Scan::of(&self).summary, ..self }
    }

    /// Reads the folder at `path`, which need not be in a home; none if it holds no log.
    pub fn read(path: &Path, location: &Location) -> Result<Option<Self>> {
        Ok(Self::unread(path.to_owned(), location.clone(), Folder::read(path)?).map(Self::scanned))
    }

    /// Reads a log that is not named as one, as if it were alone in a folder at `location`.
    pub fn of_file(file: &Path, location: &Location, generation: Generation) -> Option<Self> {
        let log = LogFile::read(generation, file).ok()?;
        let folder = Folder { logs: vec![log], others: Vec::new(), bytes: log.length };
        Some(
            Self {
                file: file.to_owned(),
                ..Self::unread(file.parent()?.to_owned(), location.clone(), folder)?
            }
            .scanned(),
        )
    }

    /// The same session, as another of the logs in its folder has it.
    pub fn generation(&self, log: &LogFile) -> Option<Self> {
        let logs = self
            .folder
            .logs
            .iter()
            .filter(|other| other.generation.version < log.generation.version)
            .chain([log]);
        let folder = Folder { logs: logs.copied().collect(), ..self.folder.clone() };
        Self::unread(self.path.clone(), self.location.clone(), folder).map(Self::scanned)
    }

    /// The header, unless it failed its checksum and does not fit where it lies.
    pub fn header(&self) -> Option<&Header> {
        let fits = |header: &Header| Location::of(header).as_ref() == Some(&self.location);
        self.summary.header.as_ref().filter(|header| {
            !header.id.is_empty() && (!self.summary.has(Code::CorruptHeader) || fits(header))
        })
    }

    pub fn id(&self) -> String {
        self.header().map_or_else(|| self.location.id(), |header| header.id.clone())
    }

    /// As a preview lists it.
    pub fn to_affected(&self) -> Affected {
        Affected {
            id: self.id(),
            title: self.summary.title.clone(),
            kind: self.header().map_or(SessionKind::Main, SessionKind::of),
            parent: self.header().and_then(|header| header.parent.clone()),
            created_at: self.header().map(|header| header.created_at),
            cwd: self.cwd().map(str::to_owned),
            turns: self.summary.turns,
            bytes: self.folder.bytes,
            bytes_after: None,
            source_id: None,
            repair: None,
            context: None,
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        self.header()?.cwd.as_deref()
    }

    pub fn created_at(&self) -> i64 {
        let stated = self.header().map(|header| header.created_at.cast_signed());
        stated.or(self.summary.started_at).unwrap_or_else(|| self.log.modified_millis())
    }

    pub fn updated_at(&self) -> i64 {
        self.summary.last_message_at.unwrap_or(i64::MIN).max(self.created_at())
    }

    /// The session that delegated to it, if it is a subagent.
    pub fn delegator(&self) -> Option<&str> {
        self.header()?.delegator()
    }

    /// What lies beside the logs, less DSH's temporary files.
    pub fn names_not_dshs(&self) -> impl Iterator<Item = &String> {
        let is_dshs =
            |name: &str| Generation::parse(name).or(Generation::of_temporary(name)).is_some();
        self.folder.others.iter().filter(move |name| !is_dshs(name))
    }

    /// The other sides of conflicts over its log, which a sync tool has put beside it.
    pub fn conflict_copies(&self) -> Vec<Self> {
        let read = |name: &String| {
            let generation = Generation::of_conflict_copy(name)?;
            let mut copy = Self::of_file(&self.path.join(name), &self.location, generation)?;
            copy.folder.others.clone_from(&self.folder.others);
            // A plugin's file may have such a name too.
            (copy.summary.header.as_ref()?.id == self.id()).then_some(copy)
        };
        self.folder.others.iter().filter_map(read).collect()
    }

    /// Its events as DSH would read them.
    pub fn open(&self) -> Result<Reader<OpenFile>> {
        Ok(self.reader(|subagent_info| &subagent_info.now).at(&self.file)?)
    }

    /// DSH records a subagent that it cannot read as unknown, for good. Drydock never does.
    pub fn open_to_rewrite(&self) -> Result<Reader<OpenFile>> {
        Ok(self.reader(|subagent_info| &subagent_info.once_repaired).at(&self.file)?)
    }

    pub(super) fn reader(
        &self,
        child: fn(&SubagentInfo) -> &Child,
    ) -> io::Result<Reader<OpenFile>> {
        let Generation { version, encoding } = self.log.generation;
        let reader = Reader::open(files::open(&self.file)?, encoding, version)?;
        Ok(reader.with_children(self.children.iter().map(child).cloned().collect()))
    }
}
