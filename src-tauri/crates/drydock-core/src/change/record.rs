//! What the journal and the trash keep on disk.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use dsh_home::registry::Intent;
use dsh_home::{Home, Location, attachments, names};
use dsh_log::attachment::Digest;
use serde::{Deserialize, Serialize};

use super::Journal;
use super::delivery::CopiedFiles;
use crate::api::{
    Action, Error, Job, Mapping, NoUndo, Operation, OperationState, Request, SingleFile, Subject,
    Waits,
};
use crate::archive::Blob;
use crate::catalogue::SessionEntry;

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
    pub state: RecordState,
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
    pub delivered: Vec<CopiedFiles>,
    /// Trash entries that it destroys once its steps are done.
    pub purges: Vec<String>,
    /// Sessions whose every trace goes with them.
    pub erases: Vec<String>,
    /// Their attachments, to be erased once DSH is stopped, unless something else refers to them.
    pub attachments: BTreeSet<Digest>,
    /// Backups that are written anew without them.
    pub scrubs: Vec<PathBuf>,
    /// Operations whose undo copies it destroys.
    pub expires: Vec<u64>,
    pub conflict: Option<Error>,
    /// What its undo needs has been erased, for all of its sessions.
    pub erased: bool,
    /// The sessions whose part has been undone or erased already. See [`NO_SESSION`].
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub closed: BTreeSet<String>,
    /// For an undo, the sessions that it leaves as they are, for a later undo.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub leaves: BTreeSet<String>,
    /// While it is queued, how far each session had got in the preview.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub previewed: BTreeMap<String, SessionProgress>,
    /// The folders that it sent elsewhere, which later restores follow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mappings: Vec<Mapping>,
}

/// Stands for the part of an operation that belongs to no session.
pub const NO_SESSION: &str = "";

/// How far a session has got. Opening, renaming and moving it do not add to that.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionProgress {
    pub turns: u32,
    pub last_message_at: Option<i64>,
}

impl SessionProgress {
    pub fn of(entry: &SessionEntry) -> Self {
        Self { turns: entry.summary.turns, last_message_at: entry.summary.last_message_at }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordState {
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

/// Renames a session's folder, or a file, between the home and a holding area.
///
/// Only Drydock touches holding areas, so the area alone tells whether a step has been taken.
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
    #[serde(rename = "shelf")]
    pub holding: HoldingArea,
    /// For a step in, what the folder held when it went in.
    pub stamp: Option<ContentStamp>,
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

impl Record {
    /// The same operation with nothing done, to be planned again from `request`.
    pub fn queued(&self, request: Request) -> Self {
        let (steps, intents, inverse, folders, delivered, replaying) = Default::default();
        Self {
            state: RecordState::Queued(request),
            steps,
            intents,
            inverse,
            folders,
            delivered,
            replaying,
            ..self.clone()
        }
    }

    /// Whether `entry` has had a turn or a message since this was queued, or is new since.
    pub fn is_outdated_by(&self, entry: &SessionEntry) -> bool {
        let now = SessionProgress::of(entry);
        match self.previewed.get(&entry.id()) {
            Some(then) => now.turns > then.turns || now.last_message_at > then.last_message_at,
            None => now.last_message_at > Some(self.time),
        }
    }

    /// Every session that has a part in it, and [`NO_SESSION`].
    pub fn parts(&self) -> BTreeSet<String> {
        let steps = self.steps.iter().map(|step| step.session.as_str());
        let intents = self.intents.iter().chain(&self.inverse).filter_map(Intent::session);
        let subjects = self.subjects.iter().map(|subject| subject.id.as_str());
        steps.chain(intents).chain(subjects).chain([NO_SESSION]).map(str::to_owned).collect()
    }

    /// The steps that are neither undone nor erased.
    pub fn open_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !self.closed.contains(&step.session))
    }

    /// The registry changes that wait for DSH to quit, or for the link.
    pub fn waiting_intents(&self) -> &[Intent] {
        if self.state == RecordState::Waiting { &self.intents } else { &[] }
    }

    /// The entries of the trash that it moves something to or from, once each.
    pub fn trash_entries(&self) -> BTreeSet<&str> {
        let entries = self.steps.iter().filter_map(|step| match &step.holding {
            HoldingArea::Trash(entry) => Some(entry.as_str()),
            _ => None,
        });
        entries.collect()
    }

    pub fn undo_areas(&self) -> impl Iterator<Item = &HoldingArea> {
        let aside = self.steps.iter().filter(|step| step.direction == Direction::Out);
        let holding_areas =
            aside.map(|step| &step.holding).filter(|it| matches!(it, HoldingArea::Undo(_)));
        holding_areas.collect::<HashSet<_>>().into_iter()
    }

    pub fn undo_copies_of(&self, sessions: &HashSet<String>) -> impl Iterator<Item = &Step> {
        let copies = self.steps.iter().filter(|step| matches!(step.holding, HoldingArea::Undo(_)));
        copies.filter(|step| step.holds_text_of(sessions))
    }

    /// Whether anything is left to do once its steps are taken.
    pub fn waits(&self) -> bool {
        !self.intents.is_empty() || !self.attachments.is_empty()
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.state, RecordState::Done | RecordState::Undone | RecordState::Cancelled)
    }

    /// It is an error if some of what it trashed is on a drive that is not there.
    pub fn check_reachable(&self, journal: &Journal) -> Result<(), Error> {
        self.trash_entries().into_iter().try_for_each(|entry| journal.check_reachable(entry))
    }

    pub fn no_undo(&self, journal: &Journal) -> Option<NoUndo> {
        let is_held = |step: &Step| journal.held_path(&step.holding, &step.location).exists();
        let only_trashed = !self.steps.is_empty()
            && self.steps.iter().all(|step| step.direction == Direction::Out);
        // Any session may refer to those by now.
        let only_added_attachments =
            self.action == Action::Restore && self.steps.iter().all(Step::is_of_attachment);
        match self.state {
            RecordState::Queued(_) => None,
            RecordState::Undone | RecordState::Cancelled => Some(NoUndo::AlreadyUndone),
            _ if !self.action.is_reversible() || only_added_attachments => {
                Some(NoUndo::Irreversible)
            }
            _ if self.erased => Some(NoUndo::Erased),
            _ if self.check_reachable(journal).is_err() => Some(NoUndo::Unreachable),
            _ if only_trashed && !self.open_steps().any(is_held) => Some(NoUndo::Restored),
            _ => None,
        }
    }

    pub fn to_operation(&self, journal: &Journal) -> Operation {
        Operation {
            id: self.id,
            action: self.action,
            undoes: self.undoes.map(|(_, action)| action),
            time: self.time,
            sessions: self.subjects.clone(),
            target: self.target.clone(),
            state: match self.state {
                RecordState::Queued(_) | RecordState::Applying | RecordState::Waiting => {
                    OperationState::Pending
                }
                RecordState::Done => OperationState::Done,
                RecordState::Undone => OperationState::Undone,
                RecordState::Cancelled => OperationState::Cancelled,
            },
            waits: match self.state {
                RecordState::Queued(_) => Waits::Everything,
                RecordState::Waiting if self.intents.is_empty() => Waits::Nothing,
                RecordState::Waiting if self.steps.is_empty() && !self.action.erases() => {
                    Waits::Everything
                }
                RecordState::Waiting => Waits::Registry,
                _ => Waits::Nothing,
            },
            partly_undone: self.closed.contains(NO_SESSION) && self.state != RecordState::Undone,
            conflict: self.conflict.clone().map(Into::into),
            no_undo: self.no_undo(journal),
        }
    }
}

/// In a holding area, the folder of the files that are no part of a session.
pub const FILES: &str = "files";

/// Describes one entry of the trash: a session, then its subagents, and single files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrashManifest {
    pub deleted_at: i64,
    pub sessions: Vec<TrashedSession>,
    pub files: Vec<TrashedFile>,
}

impl TrashManifest {
    pub fn of(deleted_at: i64, sessions: Vec<TrashedSession>) -> Self {
        Self { deleted_at, sessions, files: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.files.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrashedFile {
    /// As [`Step::file`].
    pub path: PathBuf,
    pub location: Location,
    pub bytes: u64,
}

impl TrashedFile {
    pub fn new(path: PathBuf, bytes: u64) -> Self {
        let text = path.to_string_lossy();
        let leaf: String = names::last_part(&text).chars().take(40).collect();
        let name = format!("{:016x}-{leaf}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        let location = Location::new(FILES, &names::safe_leaf(&name)).expect("each is one name");
        Self { path, location, bytes }
    }

    pub fn attachment(&self) -> Option<Digest> {
        attachments::digest_at(&self.path)
    }
}

impl SingleFile {
    pub(crate) fn of(file: &TrashedFile, home: &Home) -> Self {
        Self { path: home.root().join(&file.path), bytes: file.bytes }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrashedSession {
    pub id: String,
    pub location: Location,
    pub title: Option<String>,
    pub is_subagent: bool,
    pub cwd: Option<String>,
    pub turns: u32,
    pub bytes: u64,
    /// What puts it back in its workspace, among the pins, and in the archive.
    pub placement: Vec<Intent>,
}

impl TrashedSession {
    /// For a session whose place is not known. It returns to the workspace of its folder.
    pub fn unplaced(entry: &SessionEntry) -> Self {
        let cwd = entry.cwd().filter(|_| entry.delegator().is_none());
        Self::new(entry, cwd.map(|cwd| Intent::attach(&entry.id(), cwd)).into_iter().collect())
    }

    pub fn new(entry: &SessionEntry, placement: Vec<Intent>) -> Self {
        Self {
            id: entry.id(),
            location: entry.location.clone(),
            title: entry.summary.title.clone(),
            is_subagent: entry.delegator().is_some(),
            cwd: entry.cwd().map(str::to_owned),
            turns: entry.summary.turns,
            bytes: entry.folder.bytes,
            placement,
        }
    }
}
