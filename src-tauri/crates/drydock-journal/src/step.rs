//! The steps that plans are made of.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use drydock_archive::Blob;
use drydock_base::api::Job;
use drydock_base::versioned::UnknownFields;
use drydock_catalogue::SessionEntry;
use dsh_home::{Home, Location, attachments};
use serde::{Deserialize, Serialize};

use crate::appended::AppendedRows;

/// Moves a session's folder, a file or the end of a log between the home and a holding area.
///
/// Only Drydock touches holding areas, so the area alone tells whether a folder or a file has moved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub direction: Direction,
    pub area: StepKind,
    /// Whose text it holds; empty if nobody's.
    pub session: String,
    /// Sessions that were made from it, whose text it holds too.
    pub derived: Vec<String>,
    /// The same in the holding area as in the home.
    pub location: Location,
    /// For [`StepKind::File`], where the file belongs: relative if that is in the home.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// For [`StepKind::Rows`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rows: Option<AppendedRows>,
    #[serde(rename = "shelf")]
    pub holding: HoldingArea,
    /// For a step in, what the folder held when it went in.
    pub stamp: Option<ContentStamp>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    In,
    Out,
}

/// What a step moves, and what its location is relative to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// A session's folder, in the sessions root.
    Session,
    /// A file that lies where such a folder should.
    Sessions,
    /// One of DSH's files elsewhere in the home.
    Home,
    /// Any other file. Its location is only that in the holding area.
    File,
    /// The last rows of the log in a session's folder, which itself stays where it is.
    Rows,
}

impl StepKind {
    pub fn path(self, home: &Home, location: &Location) -> PathBuf {
        location.under(if self == Self::Home { home.root() } else { home.sessions() })
    }
}

/// A place outside the sessions root, with a name that one plan made up.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HoldingArea {
    /// What a plan built.
    Staging(String),
    /// What a plan replaced.
    Undo(String),
    Trash(String),
}

/// Tells whether DSH has written anything of note in a session's folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContentStamp {
    content: String,
    /// The name and length of each older generation, which an older DSH would write to.
    older: Vec<(String, u64)>,
}

impl ContentStamp {
    pub fn of_file(path: &Path) -> Option<Self> {
        let digest = Blob::of_file(path).and_then(|file| file.digest(&Job::default())).ok()?;
        Some(Self { content: digest.hex().to_owned(), older: Vec::new() })
    }

    pub fn of(entry: &SessionEntry) -> Self {
        let older = entry.folder.logs.iter().filter(|log| **log != entry.log);
        Self {
            content: format!("{:016x}", entry.summary.content),
            older: older.map(|log| (log.generation.to_string(), log.length)).collect(),
        }
    }
}

impl Step {
    /// The sessions whose files `steps` move, once each.
    pub fn sessions(steps: &[Self]) -> Vec<&str> {
        let steps = steps.iter().filter(|step| step.area != StepKind::File);
        let ids = steps.map(|step| step.session.as_str()).filter(|id| !id.is_empty());
        ids.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    pub fn live_path(&self, home: &Home) -> PathBuf {
        match &self.file {
            Some(file) => home.root().join(file),
            None => self.area.path(home, &self.location),
        }
    }

    pub fn is_of_attachment(&self) -> bool {
        self.file.as_deref().and_then(attachments::digest_at).is_some()
    }

    pub fn holds_text_of(&self, sessions: &HashSet<String>) -> bool {
        self.derived.iter().chain([&self.session]).any(|id| sessions.contains(id))
    }

    pub fn reversed(&self) -> Self {
        let direction =
            if self.direction == Direction::In { Direction::Out } else { Direction::In };
        Self { direction, ..self.clone() }
    }
}
