//! What comes in from outside: DSH's own sessions, and the chats of other tools.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Language, Masking, Skipped};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportRequest {
    /// Files or folders, with DSH's sessions or the chats of other tools.
    pub paths: Vec<PathBuf>,
    /// Where all sessions go. Without it, each returns to its own folder.
    pub workspace: Option<PathBuf>,
    /// Where a session goes whose own folder is not on this machine.
    pub fallback: Option<PathBuf>,
    #[serde(default)]
    pub duplicates: Duplicates,
    /// Only the chats with these ids, as `discover` gives them.
    pub only: Option<Vec<String>>,
    /// Reads the files as this tool's, whatever their content suggests.
    pub source: Option<String>,
    /// For one chat: its title.
    pub title: Option<String>,
    /// Of DeepSeek shares. Nothing else makes Drydock use the network.
    #[serde(default)]
    #[schemars(skip)]
    pub links: Vec<String>,
    /// Also the project files that came along.
    #[serde(default)]
    #[schemars(skip)]
    pub files: bool,
    /// For chats. DSH's own sessions are never masked.
    #[serde(default)]
    #[schemars(skip)]
    pub masking: Masking,
    /// Puts each chat's source, unmasked, in the folder of its session.
    #[serde(default)]
    #[schemars(skip)]
    pub keep_originals: bool,
    /// Of the headings that are written into a chat's abandoned branches.
    #[serde(default)]
    #[schemars(skip)]
    pub language: Language,
}

impl ImportRequest {
    /// Takes `name` as a share's link or id if it looks like one and no file has that name.
    pub fn add(&mut self, name: PathBuf) {
        const SHORTEST_SHARE_ID: usize = 12;
        let is_link = |name: &&str| {
            name.starts_with("https://")
                || name.starts_with("http://")
                || name.len() >= SHORTEST_SHARE_ID && importers::share::id_of(name).is_some()
        };
        match name.to_str().filter(is_link).filter(|_| !name.exists()) {
            Some(link) => self.links.push(link.to_owned()),
            None => self.paths.push(name),
        }
    }
}

/// What to do with a conversation that is here already.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Duplicates {
    #[default]
    Skip,
    Copy,
    /// Adds the new turns of another tool's chat to its session, unless DSH has continued that.
    Append,
}

/// A tool whose chats can be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
pub struct ChatSource {
    pub source: &'static str,
    pub label: &'static str,
}

impl ChatSource {
    pub fn all() -> impl Iterator<Item = Self> {
        importers::SOURCES.iter().map(Self::of)
    }

    pub fn of(source: &importers::Source) -> Self {
        Self { source: source.name, label: source.label }
    }
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[ts(export)]
pub struct Discovery {
    /// Last updated first.
    pub found: Vec<DiscoveredChat>,
    /// Files that could not be read.
    pub skipped: Vec<Skipped>,
}

/// A chat of another tool.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DiscoveredChat {
    /// The source's name, a colon, and the id that it has there.
    pub id: String,
    #[serde(flatten)]
    pub source: ChatSource,
    pub path: PathBuf,
    /// With its secrets masked.
    pub title: Option<String>,
    pub folder: Option<String>,
    pub folder_exists: bool,
    pub messages: u32,
    /// Of its text and images.
    pub bytes: u64,
    pub updated_at: i64,
    #[serde(flatten)]
    pub status: ImportStatus,
}

/// How a chat compares with what has been imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum ImportStatus {
    New,
    Imported {
        session: String,
    },
    /// Its new turns can be appended to `session`.
    Grown {
        session: String,
    },
    /// It has other turns than `session`, or DSH has continued that, so it can only be copied.
    Diverged {
        session: String,
    },
}

/// What a chat had and its session has not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    Attachment,
    EncryptedReasoning,
    SearchResults,
    UnknownRecord,
    UnreadableRecord,
    Repeat,
    Instructions,
    Notice,
    Bookkeeping,
    NoText,
}

/// How many records of a source were left out for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Omitted {
    pub reason: Loss,
    pub count: u32,
}

impl From<importers::LossReason> for Loss {
    fn from(loss: importers::LossReason) -> Self {
        match loss {
            importers::LossReason::Attachment => Self::Attachment,
            importers::LossReason::EncryptedReasoning => Self::EncryptedReasoning,
            importers::LossReason::SearchResults => Self::SearchResults,
            importers::LossReason::UnknownRecord => Self::UnknownRecord,
            importers::LossReason::UnreadableRecord => Self::UnreadableRecord,
            importers::LossReason::Repeat => Self::Repeat,
            importers::LossReason::Instructions => Self::Instructions,
            importers::LossReason::Notice => Self::Notice,
            importers::LossReason::Bookkeeping => Self::Bookkeeping,
            importers::LossReason::NoText => Self::NoText,
        }
    }
}
