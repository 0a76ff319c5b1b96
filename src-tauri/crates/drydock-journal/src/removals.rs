//! What the user has taken out of the home on purpose.

use std::collections::{BTreeMap, HashSet};

use drydock_base::api::{Action, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::record::{Record, RecordState};
use crate::step::Direction;
use crate::{HoldingArea, Journal, StepKind};

/// When each session was last deleted, and last compacted. Backups carry this, so a session is
/// named by a hash of its id, which says nothing once it is erased.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Removals {
    deleted: BTreeMap<String, i64>,
    compacted: BTreeMap<String, i64>,
    /// When each last came from a backup. What another home saved after that, this one never had.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    restored: BTreeMap<String, i64>,
    #[serde(skip)]
    erased: HashSet<String>,
    /// Undoing a restore put them in the trash. That is no wish never to restore them.
    #[serde(skip)]
    unrestored: HashSet<String>,
}

fn key(id: &str) -> String {
    format!("{:016x}", xxh3_64(id.as_bytes()))
}

impl Removals {
    /// Whether Drydock took it out of the home, and has not brought it back.
    pub fn is_removed(&self, id: &str) -> bool {
        self.deleted.contains_key(&key(id)) || self.unrestored.contains(id)
    }

    pub fn is_deleted_after(&self, id: &str, time: i64) -> bool {
        self.deleted.get(&key(id)) >= Some(&time)
    }

    pub fn erased_after(&self, id: &str, time: i64) -> Option<i64> {
        let deleted = self.deleted.get(&key(id)).filter(|_| self.erased.contains(id));
        deleted.copied().filter(|deleted| *deleted >= time)
    }

    pub fn is_compacted_after(&self, id: &str, time: i64) -> bool {
        self.compacted.get(&key(id)) >= Some(&time)
    }

    pub fn is_restored_after(&self, id: &str, time: i64) -> bool {
        self.restored.get(&key(id)) >= Some(&time)
    }

    /// Whether it knows of a deleted session that `earlier` does not.
    pub fn has_more_deletes_than(&self, earlier: &Self) -> bool {
        self.deleted.keys().any(|id| !earlier.deleted.contains_key(id))
    }

    /// For a session that is in the home, however it came back.
    pub fn note_return(&mut self, id: &str) {
        self.deleted.remove(&key(id));
        self.erased.remove(id);
        self.unrestored.remove(id);
    }

    fn note(&mut self, record: &Record) {
        let undoes_restore =
            matches!(record.undoes, Some((_, Action::RestoreBackup | Action::RestoreVersion)));
        for step in record.open_steps().filter(|step| step.area == StepKind::Session) {
            let id = &step.session;
            match (step.direction, &step.holding) {
                (Direction::In, _) if record.action == Action::RestoreBackup => {
                    self.note_return(id);
                    self.restored.insert(key(id), record.time);
                }
                (Direction::In, _) => self.note_return(id),
                (_, HoldingArea::Trash(_)) if undoes_restore => {
                    _ = self.unrestored.insert(id.clone())
                }
                (_, HoldingArea::Trash(_)) => _ = self.deleted.insert(key(id), record.time),
                // A sync replaces a log with what another computer has made of it.
                _ if matches!(record.action, Action::Compact | Action::Rewind | Action::Sync) => {
                    _ = self.compacted.insert(key(id), record.time)
                }
                _ => {}
            }
        }
        if record.action == Action::ForgetSessions {
            self.deleted
                .extend(record.subjects.iter().map(|subject| (key(&subject.id), record.time)));
        }
        for id in &record.erases {
            self.deleted.insert(key(id), record.time);
            self.erased.insert(id.clone());
        }
    }
}

impl Journal {
    pub fn removals(&self) -> Result<Removals> {
        let mut removals = Removals::default();
        for record in self.records_of_moves()? {
            // An erasure that has a task left has removed its sessions all the same.
            let has_erased = record.state == RecordState::Applying && record.steps.is_empty();
            if matches!(record.state, RecordState::Done | RecordState::Waiting) || has_erased {
                removals.note(&record);
            }
        }
        let Removals { deleted, compacted, restored, .. } = &mut removals;
        restored.retain(|id, _| deleted.contains_key(id) || compacted.contains_key(id));
        Ok(removals)
    }
}
