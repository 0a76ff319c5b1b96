//! What the home has lost since a backup, and whether the user meant it to.

use std::collections::{HashMap, HashSet};

use super::ledger::Ledger;
use super::manifest::Row;
use super::read::{Backup, OpenBackups};
use crate::Drydock;
use crate::api::{Action, BackupOffer, Error, Job, Restoration, Result};
use crate::archive::{Blob, Log};
use crate::catalogue::Entry;
use crate::change::{Area, Direction, State, Step};

/// When the user last deleted, and last compacted, each session.
#[derive(Default)]
pub struct Removals {
    deleted: HashMap<String, i64>,
    compacted: HashMap<String, i64>,
}

impl Removals {
    /// None if it has been brought back since.
    pub fn deleted_after(&self, id: &str, backup: &Backup) -> Option<i64> {
        self.deleted.get(id).copied().filter(|time| *time >= backup.manifest.created_at)
    }

    pub fn is_compacted_after(&self, id: &str, backup: &Backup) -> bool {
        self.compacted.get(id).is_some_and(|time| *time >= backup.manifest.created_at)
    }
}

impl Drydock {
    pub(crate) fn removals(&self) -> Result<Removals> {
        let (mut ids, mut removals) = (self.store.operation_ids()?, Removals::default());
        ids.sort_unstable();
        let records = ids.into_iter().filter_map(|id| self.store.record(id).ok().flatten());
        for record in records.filter(|it| matches!(it.state, State::Done | State::Waiting)) {
            let steps = || record.steps.iter().filter(|step| step.area == Area::Session);
            let dated = |id: &String| (id.clone(), record.time);
            for step in steps().filter(|step| step.direction == Direction::In) {
                removals.deleted.remove(&step.session);
            }
            match record.action {
                Action::Delete | Action::DeletePermanently | Action::Purge => {
                    let is_away = |step: &&Step| {
                        self.store.shelf_folder(&step.shelf, &step.location).exists()
                    };
                    let away = steps().filter(is_away).map(|step| &step.session);
                    removals.deleted.extend(away.chain(&record.erases).map(dated));
                }
                Action::Compact => removals.compacted.extend(steps().map(|it| dated(&it.session))),
                _ => {}
            }
        }
        Ok(removals)
    }

    /// This home's backups in every folder that it has been backed up to, newest first.
    pub(crate) fn all_own_backups(&self, job: &Job) -> Vec<Backup> {
        let folders = Ledger::read(&self.env).runs.remove(&self.home_name()).unwrap_or_default();
        let found = folders.keys().filter_map(|folder| self.own_backups(folder, job).ok());
        let mut backups: Vec<_> = found.flatten().collect();
        backups.sort_by_key(|backup| std::cmp::Reverse(backup.manifest.created_at));
        backups
    }

    /// For each log that has lost messages, and for a broken `workspace.json`, the newest of this
    /// home's backups that has them.
    pub fn backup_offers(&self, job: &Job) -> Result<Vec<BackupOffer>> {
        let backups = self.all_own_backups(job);
        if backups.is_empty() {
            return job.proceed().map(|()| Vec::new());
        }
        let (snapshot, removals) = (self.snapshot(job)?, self.removals()?);
        let mut offers = Vec::new();
        if matches!(snapshot.registry_error, Some(Error::BrokenRegistry { .. }))
            && let Some(backup) = backups.iter().find(|backup| !backup.manifest.registry_was_broken)
        {
            let mut offer = offer(backup, None);
            offer.restoration.paths = backup.path.parent().map(Into::into).into_iter().collect();
            offers.push(offer);
        }
        let (mut offered, mut compared) = (HashSet::new(), HashSet::new());
        let mut open = OpenBackups::default();
        for backup in &backups {
            for row in &backup.manifest.sessions {
                let id = &row.facts.id;
                let (Some(live), Some(file)) = (snapshot.get(id), row.logs().next()) else {
                    continue;
                };
                let has_shrunk = live.log.length < file.bytes
                    && (live.summary.turns == 0 || !removals.is_compacted_after(id, backup));
                let may_have_lost = has_shrunk || !crate::health::is_sound(&live);
                if may_have_lost
                    && !snapshot.is_in_store(id)
                    && !offered.contains(id)
                    && compared.insert(&file.sha256)
                    && let Ok(Some((messages_here, messages_there))) =
                        shortfall(&live, &mut open, (backup, row), job)
                {
                    offered.insert(id);
                    offers.push(BackupOffer {
                        messages_here,
                        messages_there,
                        ..offer(backup, Some(row))
                    });
                }
            }
        }
        job.proceed().map(|()| offers)
    }
}

/// How many messages each has, if the live log has fewer.
fn shortfall(
    live: &Entry,
    open: &mut OpenBackups,
    saved: (&Backup, &Row),
    job: &Job,
) -> Result<Option<(u64, u64)>> {
    let there = open.conversation(saved, job)?;
    let here =
        Log::new(Blob::of_file(&live.file)?, &live.file.to_string_lossy()).conversation(job)?;
    Ok((!here.contains(&there))
        .then(|| (here.messages() as u64, there.messages() as u64))
        .filter(|(here, there)| here < there))
}

fn offer(backup: &Backup, row: Option<&Row>) -> BackupOffer {
    let session_id = row.map(|row| row.facts.id.clone());
    BackupOffer {
        title: row.and_then(|row| row.facts.title.clone()),
        backed_up_at: backup.manifest.created_at,
        messages_here: 0,
        messages_there: 0,
        restoration: Restoration {
            paths: vec![backup.path.clone()],
            only: Some(session_id.iter().cloned().collect()),
            replace: true,
            ..Restoration::default()
        },
        session_id,
    }
}
