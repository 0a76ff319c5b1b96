//! What the layers above may learn from the records.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use drydock_base::api::{Action, Mapping, Operation, Result, UnreachableEntry};
use drydock_catalogue::{JournalReader, PendingChanges, ReplacedLog, TrashedLog};
use dsh_home::Folder;

use crate::record::{Record, RecordState};
use crate::{HoldingArea, Journal, UndoCopy};

impl Journal {
    /// Newest first.
    pub fn history(&self) -> Result<Vec<Operation>> {
        Ok(self.records()?.rev().map(|record| record.to_operation(self)).collect())
    }

    /// By the id of a session, the sessions that changes have made from it.
    pub fn derived_sessions(&self) -> Result<HashMap<String, Vec<String>>> {
        let mut derived = HashMap::<_, Vec<_>>::new();
        for step in self.records()?.flat_map(|record| record.steps) {
            if !step.derived.is_empty() {
                derived.entry(step.session).or_default().extend(step.derived);
            }
        }
        Ok(derived)
    }

    /// The folders that restores and relocations have sent elsewhere, oldest first, with the time.
    pub fn folder_mappings(&self) -> Result<Vec<(i64, Vec<Mapping>)>> {
        let is_made =
            |record: &Record| matches!(record.state, RecordState::Done | RecordState::Waiting);
        let records = self
            .records_of_moves()?
            .into_iter()
            .filter(|it| is_made(it) && !it.mappings.is_empty());
        Ok(records.map(|record| (record.time, record.mappings)).collect())
    }

    /// The complete operations up to `time` that still have undo copies, with the folders of those.
    pub fn undo_folders_up_to(&self, time: i64) -> Result<Vec<(u64, Vec<PathBuf>)>> {
        let mut found = Vec::new();
        for record in self.records()?.filter(|it| it.is_settled() && it.time <= time) {
            let folders: Vec<_> = record.undo_areas().map(|it| self.holding_folder(it)).collect();
            if folders.iter().any(|folder| folder.exists()) {
                found.push((record.id, folders));
            }
        }
        Ok(found)
    }

    /// The entries of the trash that one of `sessions` went to, and whose drive is not there.
    pub fn unreachable_trash_of(&self, sessions: &[String]) -> Result<Vec<UnreachableEntry>> {
        let mut entries = self.unreachable_trash()?;
        if !entries.is_empty() {
            let steps = self.records()?.flat_map(|record| record.steps);
            let used: HashSet<_> =
                steps.filter(|it| sessions.contains(&it.session)).map(|it| it.holding).collect();
            entries.retain(|entry| used.contains(&HoldingArea::Trash(entry.id.clone())));
        }
        Ok(entries)
    }

    /// Whether a move of the session `id` is queued, with nothing of it done.
    pub fn is_move_queued(&self, id: &str) -> bool {
        self.queue().0.iter().any(|record| {
            record.action == Action::Move
                && matches!(record.state, RecordState::Queued(_))
                && record.subjects.iter().any(|subject| subject.id == id)
        })
    }
}

impl JournalReader for Journal {
    fn pending_changes(&self) -> PendingChanges {
        let (queue, errors) = self.queue();
        let is_half_done = |it: &&Record| it.state == RecordState::Applying && !it.steps.is_empty();
        let half_done = queue.iter().find(is_half_done).map(|record| record.id);
        PendingChanges {
            operations: queue.iter().map(|record| record.to_operation(self)).collect(),
            intents: queue.iter().flat_map(Record::waiting_intents).cloned().collect(),
            errors,
            half_done,
            is_abandoned: half_done.is_some() && !self.is_locked(),
        }
    }

    fn trashed_logs(&self) -> Result<Vec<TrashedLog>> {
        self.list_trashed_logs()
    }

    fn replaced_logs(&self) -> Result<Vec<ReplacedLog>> {
        let mut logs = Vec::new();
        for UndoCopy { session, folder, replaced_by, .. } in self.undo_copies()?.into_iter().rev() {
            if !replaced_by.is_some_and(|change| change.keeps_messages())
                && let Some(&log) = Folder::read(&folder).unwrap_or_default().current()
            {
                logs.push(ReplacedLog { session, file: log.path_in(&folder), log });
            }
        }
        Ok(logs)
    }
}
