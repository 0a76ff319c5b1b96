//! What the home has lost, and a backup still has.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use drydock_archive::{Blob, LogBlob};
use drydock_base::api::{BackupOffer, Error, Job, RestoreRequest, Result};
use drydock_catalogue::{Catalogue, HomeView, SessionEntry, health};

use crate::manifest::{SavedFile, SavedSession};
use crate::versions::count_turns_missing_from;
use crate::{Backup, Backups, KnownBackups, OpenBackups};

impl Backups {
    /// For each session that is gone, each log that has lost messages, and a broken
    /// `workspace.json`, the newest backup that has them.
    pub fn offers(&self, catalogue: &Catalogue, job: &Job) -> Result<Vec<BackupOffer>> {
        let KnownBackups { own: backups, others, .. } = self.known(job);
        if backups.is_empty() && others.is_empty() {
            return job.proceed().map(|()| Vec::new());
        }
        let (view, removals) = (catalogue.view(job)?, self.journal.removals()?);
        let mut offers = Vec::new();
        if matches!(view.registry_error, Some(Error::BrokenRegistry { .. }))
            && let Some(backup) = backups.iter().find(|backup| !backup.manifest.registry_was_broken)
        {
            let mut offer = offer(backup, None);
            offer.restoration.paths = backup.path.parent().map(Into::into).into_iter().collect();
            offers.push(offer);
        }
        let gone = self.gone_sessions(&view);
        let (mut offered, mut compared) = (HashSet::new(), HashMap::new());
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
        let (mut open, derived) = (OpenBackups::default(), self.derived(&view)?);
        for backup in &backups {
            for row in &backup.manifest.sessions {
                let id = &row.facts.id;
                let (Some(live), Some(file)) = (view.get(id), row.logs().next()) else {
                    continue;
                };
                // An older copy that a newer one starts with has nothing more to offer.
                let newer: &mut Vec<&SavedFile> = compared.entry(id).or_default();
                let is_known = newer.iter().any(|it| it.is_known_to_start_with(file));
                newer.push(file);
                if view.is_in_store(id) || offered.contains(id) || is_known {
                    continue;
                }
                let is_sound = health::is_sound(&live);
                let is_compacted = live.summary.turns > 0
                    && removals.is_compacted_after(id, backup.manifest.created_at);
                if is_sound && (is_compacted || has_only_grown(&live, backup, file, job)) {
                    continue;
                }
                let may_be_cut = !is_sound || live.log.length < file.bytes;
                let derived = derived.get(id).map_or(&[][..], Vec::as_slice);
                let Ok(found) = compare(&live, derived, &mut open, (backup, row), job) else {
                    continue;
                };
                // A derived session may have what the log lacks. Only `turns_lost` looks there.
                let is_cut =
                    may_be_cut && derived.is_empty() && found.messages_here < found.messages_there;
                if is_cut || found.turns_lost > 0 && !is_compacted {
                    offered.insert(id);
                    offers.push(found);
                }
            }
        }
        job.proceed().map(|()| offers)
    }

    /// By the id of a session, the folders of its restored copies and of what was split from it.
    fn derived(&self, view: &HomeView) -> Result<HashMap<String, Vec<PathBuf>>> {
        let mut all = HashMap::<_, Vec<_>>::new();
        for entry in view.sessions() {
            for import in entry.summary.imports.iter().filter(|it| it.source_id != entry.id()) {
                all.entry(import.source_id.clone()).or_default().push(entry.path.clone());
            }
        }
        for (source, ids) in self.journal.derived_sessions()? {
            for entry in ids.iter().filter_map(|id| view.get(id)) {
                all.entry(source.clone()).or_default().push(entry.path.clone());
            }
        }
        Ok(all)
    }
}

/// Whether the live log starts with the very bytes of `file`.
fn has_only_grown(live: &SessionEntry, backup: &Backup, file: &SavedFile, job: &Job) -> bool {
    if live.log.length < file.bytes {
        return false;
    }
    if live.log.length == file.bytes && live.log.modified_millis() <= backup.manifest.created_at {
        return true;
    }
    let digest = Blob::of_file(&live.file).and_then(|log| log.cut_to(file.bytes).digest(job));
    digest.is_ok_and(|digest| digest.hex() == file.sha256)
}

/// The offer of `saved`, with what it has and the live log has not.
fn compare(
    live: &SessionEntry,
    derived: &[PathBuf],
    open: &mut OpenBackups,
    saved: (&Backup, &SavedSession),
    job: &Job,
) -> Result<BackupOffer> {
    let (backup, row) = saved;
    let there = open.conversation(saved, job)?;
    let here = LogBlob::of_file(&live.file)?.conversation(job)?;
    let mut offer = offer(backup, Some(row));
    if let Some(file) = row.logs().next().filter(|_| !here.contains(&there)) {
        offer.messages_here = here.messages() as u64;
        offer.messages_there = there.messages() as u64;
        let folders: Vec<_> = derived.iter().chain([&live.path]).map(PathBuf::as_path).collect();
        offer.turns_lost =
            count_turns_missing_from(&folders, &open.log(backup, &row.entry(file))?, job);
    }
    Ok(offer)
}

fn offer(backup: &Backup, row: Option<&SavedSession>) -> BackupOffer {
    let session_id = row.map(|row| row.facts.id.clone());
    BackupOffer {
        title: row.and_then(|row| row.facts.title.clone()),
        is_gone: false,
        backed_up_at: backup.manifest.created_at,
        messages_here: 0,
        messages_there: 0,
        turns_lost: 0,
        restoration: RestoreRequest {
            paths: vec![backup.path.clone()],
            only: Some(session_id.iter().cloned().collect()),
            replace: true,
            ..RestoreRequest::default()
        },
        session_id,
    }
}
