//! Which copies in backups the user has deleted or compacted since. What was done in one home
//! says nothing of the turns that only another has.

use drydock_backup::Backup;
use drydock_journal::{PlanBuilder, Removals};

use super::backup_set::BackupSet;

pub struct RemovedSince {
    here: Removals,
    /// By backup, whether it is of this home.
    is_of_here: Vec<bool>,
    /// The newest backup of each other home, and of this one from before it was lost.
    elsewhere: Vec<usize>,
}

impl RemovedSince {
    pub fn find(draft: &PlanBuilder, backup_set: &BackupSet) -> Self {
        let (identity, env) = (&backup_set.home, draft.env());
        let is_of_here: Vec<_> = backup_set.all.iter().map(|it| it.is_of(identity, env)).collect();
        let mut elsewhere = Vec::<usize>::new();
        for (at, Backup { manifest, .. }) in backup_set.all.iter().enumerate() {
            // The journal knows better, since a removal may have been undone after the backup.
            let is_in_journal = is_of_here[at] && manifest.home_id == identity.id;
            let is_same_home =
                |newer: &usize| backup_set.all[*newer].manifest.has_origin_of(manifest);
            if !is_in_journal && !elsewhere.iter().any(is_same_home) {
                elsewhere.push(at);
            }
        }
        Self { here: backup_set.removals.clone(), is_of_here, elsewhere }
    }

    pub fn is_deleted(&self, id: &str, backup_set: &BackupSet, at: usize) -> bool {
        let is_deleted = |removals: &Removals| {
            removals.is_deleted_after(id, backup_set.all[at].manifest.created_at)
        };
        is_deleted(&self.here) || self.homes_that_had(id, backup_set, at).any(is_deleted)
    }

    pub fn is_compacted(&self, id: &str, backup_set: &BackupSet, at: usize) -> bool {
        self.homes_that_had(id, backup_set, at)
            .any(|it| it.is_compacted_after(id, backup_set.all[at].manifest.created_at))
    }

    /// The removals of each home that made the copy of `id` in backup `at`, or restored it.
    fn homes_that_had<'a>(
        &'a self,
        id: &'a str,
        backup_set: &'a BackupSet,
        at: usize,
    ) -> impl Iterator<Item = &'a Removals> {
        let backup = &backup_set.all[at];
        let others = self.elsewhere.iter().map(|newest| &backup_set.all[*newest].manifest);
        others
            .map(|newest| (&newest.removals, newest.has_origin_of(&backup.manifest)))
            .chain([(&self.here, self.is_of_here[at])])
            .filter(move |(removals, made_it)| {
                *made_it || removals.is_restored_after(id, backup.manifest.created_at)
            })
            .map(|(removals, _)| removals)
    }
}
