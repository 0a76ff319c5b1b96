//! What the journal and the trash keep on disk.

use std::path::{Path, PathBuf};

use dsh_home::registry::Intent;
use dsh_home::{Home, Location};
use serde::{Deserialize, Serialize};

use super::Store;
use super::delivery::Delivered;
use crate::api::{Action, Error, NoUndo, Operation, OperationState, Request, Subject};
use crate::catalogue::Entry;

/// One operation, from the moment before it first touches the home.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: u64,
    pub action: Action,
    /// The operation that it reverses.
    pub undoes: Option<(u64, Action)>,
    pub time: i64,
    pub subjects: Vec<Subject>,
    pub target: Option<String>,
    pub state: State,
    /// While a queued request is being carried out: what to queue again if it is rolled back.
    pub replaying: Option<Request>,
    pub steps: Vec<Step>,
    /// The registry changes that are still to be made.
    pub intents: Vec<Intent>,
    /// What reverses those that have been made.
    pub inverse: Vec<Intent>,
    /// Project folders that it makes. An undo removes them, if they are still empty.
    pub folders: Vec<PathBuf>,
    /// Files that it adds outside the sessions. An undo removes those that are unchanged.
    #[serde(default)]
    pub delivered: Vec<Delivered>,
    /// Trash entries that it destroys once its steps are done.
    pub purges: Vec<String>,
    /// Sessions whose every trace goes with them.
    pub erases: Vec<String>,
    pub conflict: Option<Error>,
    /// A session that its undo needs has been erased.
    pub erased: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Nothing has been done. It is planned afresh once DSH has quit, or the link answers.
    Queued(Request),
    /// Its steps are under way. Found at rest, it was interrupted.
    Applying,
    /// Its steps are done, and its intents wait likewise.
    Waiting,
    Done,
    Undone,
    Cancelled,
}

/// The one primitive: a session's folder, or a file, is renamed between the home and a shelf.
///
/// Only Drydock touches shelves, so the shelf alone tells whether a step has been taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub direction: Direction,
    pub area: Area,
    /// Whose text it holds; empty if nobody's.
    pub session: String,
    /// Sessions that were made from it, whose text it holds too.
    pub derived: Vec<String>,
    /// The same on the shelf as in its area.
    pub location: Location,
    pub shelf: Shelf,
    /// For a step in, what the folder held when it went in.
    pub stamp: Option<Stamp>,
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
pub enum Area {
    /// A session's folder, in the sessions root.
    Session,
    /// A file that lies where such a folder should.
    Sessions,
    /// A file elsewhere in the home.
    Home,
}

impl Area {
    pub fn path(self, home: &Home, location: &Location) -> PathBuf {
        location.under(if self == Self::Home { home.root() } else { home.sessions() })
    }
}

/// A place outside the sessions root, with a name that one plan made up.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shelf {
    /// What a plan built.
    Staging(String),
    /// What a plan replaced.
    Undo(String),
    Trash(String),
}

/// Tells whether DSH has written anything of note in a session's folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    content: String,
    /// The name and length of each older generation, which an older DSH would write to.
    older: Vec<(String, u64)>,
}

impl Stamp {
    pub fn of_file(path: &Path) -> Option<Self> {
        let content = xxhash_rust::xxh3::xxh3_64(&std::fs::read(path).ok()?);
        Some(Self { content: format!("{content:016x}"), older: Vec::new() })
    }

    pub fn of(entry: &Entry) -> Self {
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
        let ids = steps.iter().map(|step| step.session.as_str()).filter(|id| !id.is_empty());
        ids.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    pub fn reversed(&self) -> Self {
        let direction =
            if self.direction == Direction::In { Direction::Out } else { Direction::In };
        Self { direction, ..self.clone() }
    }
}

impl Record {
    /// The same operation with nothing done, to be planned again from `request`.
    pub fn queued(&self, request: Request) -> Self {
        let (steps, intents, inverse, folders, delivered, replaying) = Default::default();
        Self {
            state: State::Queued(request),
            steps,
            intents,
            inverse,
            folders,
            delivered,
            replaying,
            ..self.clone()
        }
    }

    /// The registry changes that wait for the door to open.
    pub fn waiting_intents(&self) -> &[Intent] {
        if self.state == State::Waiting { &self.intents } else { &[] }
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.state, State::Done | State::Undone | State::Cancelled)
    }

    pub fn no_undo(&self, store: &Store) -> Option<NoUndo> {
        let is_on_shelf = |step: &Step| store.shelf_folder(&step.shelf, &step.location).exists();
        let only_trashed = !self.steps.is_empty()
            && self.steps.iter().all(|step| step.direction == Direction::Out);
        match self.state {
            State::Queued(_) => None,
            State::Undone | State::Cancelled => Some(NoUndo::AlreadyUndone),
            _ if matches!(
                self.action,
                Action::Undo | Action::Purge | Action::DeletePermanently
            ) =>
            {
                Some(NoUndo::Irreversible)
            }
            _ if self.erased => Some(NoUndo::Erased),
            _ if only_trashed && !self.steps.iter().any(is_on_shelf) => Some(NoUndo::Restored),
            _ => None,
        }
    }

    pub fn view(&self, store: &Store) -> Operation {
        Operation {
            id: self.id,
            action: self.action,
            undoes: self.undoes.map(|(_, action)| action),
            time: self.time,
            sessions: self.subjects.clone(),
            target: self.target.clone(),
            state: match self.state {
                State::Queued(_) | State::Applying | State::Waiting => OperationState::Pending,
                State::Done => OperationState::Done,
                State::Undone => OperationState::Undone,
                State::Cancelled => OperationState::Cancelled,
            },
            conflict: self.conflict.clone().map(Into::into),
            no_undo: self.no_undo(store),
        }
    }
}

/// Describes one entry of the trash: a session, then its subagents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Label {
    pub deleted_at: i64,
    pub sessions: Vec<Trashed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trashed {
    pub id: String,
    pub location: Location,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub turns: u32,
    pub bytes: u64,
    /// What puts it back in its workspace, among the pins, and in the archive.
    pub placement: Vec<Intent>,
}

impl Trashed {
    /// For a session whose place is not known. It returns to the workspace of its folder.
    pub fn unplaced(entry: &Entry) -> Self {
        let cwd = entry.cwd().filter(|_| entry.delegator().is_none());
        Self::new(entry, cwd.map(|cwd| Intent::attach(&entry.id(), cwd)).into_iter().collect())
    }

    pub fn new(entry: &Entry, placement: Vec<Intent>) -> Self {
        Self {
            id: entry.id(),
            location: entry.location.clone(),
            title: entry.summary.title.clone(),
            cwd: entry.cwd().map(str::to_owned),
            turns: entry.summary.turns,
            bytes: entry.folder.bytes,
            placement,
        }
    }
}
