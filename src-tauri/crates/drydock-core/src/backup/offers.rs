//! What the home has lost, and a backup still has.

use std::collections::HashSet;

use super::KnownBackups;
use super::manifest::Row;
use super::read::{Backup, OpenBackups};
use crate::Drydock;
use crate::api::{BackupOffer, Error, Job, Restoration, Result};
use crate::archive::Log;
use crate::catalogue::Entry;

impl Drydock {
    /// For each session that is gone, each log that has lost messages, and a broken
    /// `workspace.json`, the newest backup that has them.
    pub fn backup_offers(&self, job: &Job) -> Result<Vec<BackupOffer>> {
        let KnownBackups { own: backups, others, .. } = self.known_backups(job);
        if backups.is_empty() && others.is_empty() {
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
        let gone = self.gone_sessions(&snapshot);
        let (mut offered, mut compared) = (HashSet::new(), HashSet::new());
        for backup in backups.iter().chain(&others) {
            for row in backup.manifest.sessions.iter().filter(|row| gone.contains(&row.facts.id)) {
                // A subagent comes back with its parent.
                let follows = row.facts.delegator.as_ref().is_some_and(|it| gone.contains(it));
                if !follows && offered.insert(&row.facts.id) {
                    let mut offer = BackupOffer { is_gone: true, ..offer(backup, Some(row)) };
                    offer.restoration.paths =
                        backup.path.parent().map(Into::into).into_iter().collect();
                    offer.restoration.replace = false;
                    offers.push(offer);
                }
            }
        }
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
    let here = Log::of_file(&live.file)?.conversation(job)?;
    Ok((!here.contains(&there))
        .then(|| (here.messages() as u64, there.messages() as u64))
        .filter(|(here, there)| here < there))
}

fn offer(backup: &Backup, row: Option<&Row>) -> BackupOffer {
    let session_id = row.map(|row| row.facts.id.clone());
    BackupOffer {
        title: row.and_then(|row| row.facts.title.clone()),
        is_gone: false,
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
