//! The record of one operation.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use drydock_base::api::{
    Action, Error, Mapping, NoUndo, Operation, OperationState, Result, Subject, Waits,
};
use drydock_base::versioned::{self, UnknownFields};
use drydock_catalogue::SessionEntry;
use dsh_home::registry::Intent;
use dsh_log::attachment::Digest;
use serde::{Deserialize, Serialize};

use crate::file_copy::CopiedFiles;
use crate::step::{Direction, Step};
use crate::stored_error::StoredError;
use crate::stored_request::StoredRequest;
use crate::{HoldingArea, Journal};

/// One operation, from the moment before it first touches the home.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub id: u64,
    pub action: Action,
    /// The operation that it reverses.
    pub undoes: Option<(u64, Action)>,
    pub time: i64,
    pub subjects: Vec<Subject>,
    pub target: Option<String>,
    pub state: RecordState,
    /// While a queued request is being carried out: what to queue again if it is rolled back.
    pub replaying: Option<StoredRequest>,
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
    /// Why its last attempt failed.
    #[serde(default)]
    pub conflict: Option<StoredError>,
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
    /// Nobody asked for it just then, so an undo that names no operation does not mean it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_automatic: bool,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl versioned::FileFormat for Record {
    const VERSION: u32 = 1;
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
pub(crate) enum RecordState {
    /// Nothing has been done. It is planned afresh once DSH has quit, or the link answers.
    Queued(StoredRequest),
    /// Its steps are under way. Found at rest, it was interrupted.
    Applying,
    /// Its steps are done, and its intents wait likewise.
    Waiting,
    Done,
    Undone,
    Cancelled,
}

impl Record {
    /// The same operation with nothing done, to be planned again from `request`.
    pub fn queued(&self, request: StoredRequest) -> Self {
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

    pub fn known_conflict(&self) -> Option<Error> {
        self.conflict.as_ref()?.to_error()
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

    /// Why it stays in the queue, if a newer Drydock put it there.
    fn unknown_request(&self, journal: &Journal) -> Option<Error> {
        let RecordState::Queued(request) = &self.state else { return None };
        let detail = request.to_request().err()?;
        Some(Error::BadRecord { path: journal.queued_path(self.id).display().to_string(), detail })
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
            conflict: self.unknown_request(journal).or(self.known_conflict()).map(Into::into),
            no_undo: self.no_undo(journal),
        }
    }
}
