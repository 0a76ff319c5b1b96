//! What a plan destroys once its steps are taken.

use std::path::PathBuf;

use drydock_base::api::RemainingCopy;

use super::PlanBuilder;
use crate::trash::manifest::TrashedFile;
use crate::{HoldingArea, Plan};

impl PlanBuilder<'_> {
    /// Destroys an entry of the trash, and every other trace of its `sessions`.
    pub fn purge(&mut self, entry: &str, sessions: impl IntoIterator<Item = String>) {
        self.plan.record.purges.push(entry.to_owned());
        self.plan.record.erases.extend(sessions);
    }

    /// Purges all that the plan has moved to the trash so far.
    pub fn purge_what_is_trashed(&mut self) {
        let Plan { record, trash_manifests, .. } = &mut self.plan;
        record.purges = trash_manifests.iter().map(|(entry, _)| entry.clone()).collect();
        record.erases = record.steps.iter().map(|step| step.session.clone()).collect();
    }

    /// Takes a file out of the trash before its entry is purged. The preview does not list it.
    pub fn spare_file(&mut self, file: &TrashedFile, entry: &str) {
        let listed = self.plan.effect.single_files.len();
        self.return_file(file, HoldingArea::Trash(entry.to_owned()), "");
        self.plan.effect.single_files.truncate(listed);
    }

    pub fn purge_undo_copies_of(&mut self, operations: &[u64]) {
        self.plan.record.expires.extend(operations);
    }

    /// Writes each of `backups` anew without `sessions`.
    pub fn erase_from_backups(&mut self, sessions: &[String], backups: Vec<PathBuf>) {
        self.plan.record.erases = sessions.to_vec();
        self.plan.record.scrubs = backups;
    }

    pub fn purged_entries(&self) -> &[String] {
        &self.plan.record.purges
    }

    pub fn erased_sessions(&self) -> &[String] {
        &self.plan.record.erases
    }

    /// Lists in the preview what else holds the text of the erased sessions.
    pub fn list_remaining_copies(&mut self, copies: impl IntoIterator<Item = RemainingCopy>) {
        let listed = &mut self.plan.effect.traces;
        for copy in copies {
            // Many snapshots of one vault may have it.
            if !matches!(copy, RemainingCopy::Vault { .. }) || !listed.contains(&copy) {
                listed.push(copy);
            }
        }
    }
}
