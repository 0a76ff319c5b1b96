//! What the home has lost since a backup, and whether the user meant it to.

use std::collections::{HashMap, HashSet};

use super::ledger::Ledger;
use super::manifest::Row;
use super::read::Backup;
use crate::Drydock;
use crate::api::{Action, BackupOffer, Error, Job, NoUndo, Restoration, Result};
use crate::archive::{Blob, Log};
use crate::catalogue::Entry;
use crate::change::State;

/// When the user last deleted or compacted each session.
pub struct Removals(HashMap<String, i64>);

impl Removals {
    pub fn excuses(&self, id: &str, backed_up_at: i64) -> bool {
        self.0.get(id).is_some_and(|removed_at| *removed_at >= backed_up_at)
    }
}

impl Drydock {
    pub(crate) fn removals(&self) -> Result<Removals> {
        let ids = self.store.operation_ids()?.into_iter();
        let mut removals = HashMap::new();
        for record in ids.filter_map(|id| self.store.record(id).ok().flatten()) {
            let is_removal = matches!(
                record.action,
                Action::Delete | Action::DeletePermanently | Action::Purge | Action::Compact
            );
            let stands = matches!(record.state, State::Done | State::Waiting)
                && record.no_undo(&self.store) != Some(NoUndo::Restored);
            let is_away = |step: &&crate::change::Step| {
                self.store.shelf_folder(&step.shelf, &step.location).exists()
            };
            let ids =
                record.steps.iter().filter(is_away).map(|step| &step.session).chain(&record.erases);
            removals
                .extend(ids.filter(|_| is_removal && stands).map(|id| (id.clone(), record.time)));
        }
        Ok(Removals(removals))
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
        for backup in &backups {
            for row in &backup.manifest.sessions {
                let id = &row.facts.id;
                let (Some(live), Some(file)) = (snapshot.get(id), row.logs().next()) else {
                    continue;
                };
                let may_have_lost = live.log.length < file.bytes || !crate::health::is_sound(live);
                if may_have_lost
                    && !offered.contains(id)
                    && !removals.excuses(id, backup.manifest.created_at)
                    && compared.insert(&file.sha256)
                    && let Ok(Some((messages_here, messages_there))) =
                        shortfall(live, backup, row, job)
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
fn shortfall(live: &Entry, backup: &Backup, row: &Row, job: &Job) -> Result<Option<(u64, u64)>> {
    let Some(entry) = row.logs().next().map(|file| row.entry(file)) else { return Ok(None) };
    let there = Log::new(backup.tree()?.get(&entry)?.clone(), &entry).conversation(job)?;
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
