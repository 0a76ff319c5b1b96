//! Counts the turns that only some earlier copies of a session still have.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use drydock_archive::{LogBlob, MessageHashes};
use drydock_base::api::{Job, Result};
use drydock_catalogue::{HomeView, Provenance};
use drydock_journal::{HoldingArea, UndoCopy};
use dsh_home::Folder;
use dsh_log::json::Json;
use dsh_log::rows::ABANDONED;
use dsh_log::{Kind, erase};

use crate::{Backups, OpenBackups};

/// The time of a turn's first message, and the fingerprint of a block of one of its messages.
/// Renumbering, repair and compaction keep the time.
type TurnPart = (i64, u64);

/// In place of a fingerprint: a secret was erased from that turn, so its words tell nothing.
const ERASED: u64 = 0;

impl Backups {
    /// Of the undo copies of `operations`: the turns with a part that is not in the home, the
    /// trash, another undo copy or a backup.
    pub fn count_turns_only_in(
        &self,
        view: &HomeView,
        operations: &[u64],
        job: &Job,
    ) -> Result<u32> {
        let is_doomed = |copy: &UndoCopy| {
            copy.replaced_by.as_ref().is_some_and(|change| operations.contains(&change.operation))
        };
        let mut by_session = BTreeMap::<_, Vec<_>>::new();
        for copy in self.journal.undo_copies()? {
            by_session.entry(copy.session.clone()).or_default().push(copy);
        }
        let (trash_manifests, backups) = (self.journal.trash_manifests()?, self.known(job).own);
        let (copies_in_home, mut count) = (Provenance::all_in(view), 0);
        for (id, copies) in by_session {
            let (doomed, staying): (Vec<_>, Vec<_>) = copies.iter().partition(|it| is_doomed(it));
            let mut parts: HashSet<_> =
                doomed.iter().flat_map(|it| parts_in(&it.folder, job)).collect();

            let changes = doomed.iter().flat_map(|copy| &copy.replaced_by);
            let mut ids: Vec<_> = changes.flat_map(|change| &change.derived).chain([&id]).collect();
            ids.extend(copies_in_home.iter().filter(|(it, _)| it.source_id == id).map(|it| it.1));
            let live = ids.iter().flat_map(|id| view.copies(id)).map(|it| it.path.clone());
            let mut folders: Vec<_> =
                live.chain(staying.iter().map(|it| it.folder.clone())).collect();
            for (entry, manifest) in &trash_manifests {
                let trashed = manifest.sessions.iter().filter(|session| ids.contains(&&session.id));
                let holding = HoldingArea::Trash(entry.clone());
                folders.extend(trashed.map(|it| self.journal.held_path(&holding, &it.location)));
            }
            for folder in folders {
                if !parts.is_empty() {
                    parts = &parts - &parts_in(&folder, job);
                }
            }
            for backup in &backups {
                for row in backup.manifest.sessions.iter().filter(|row| row.facts.id == id) {
                    if let Some(file) = row.logs().next().filter(|_| !parts.is_empty())
                        && let Ok(log) = OpenBackups::default().log(backup, &row.entry(file))
                    {
                        parts = &parts - &parts_of(&log, job);
                    }
                }
            }
            count += parts.iter().map(|(turn, _)| turn).collect::<HashSet<_>>().len() as u32;
            job.proceed()?;
        }
        Ok(count)
    }
}

/// How many turns of `log` are in none of the sessions' `folders`, not even in part.
pub fn count_turns_missing_from(folders: &[&Path], log: &LogBlob, job: &Job) -> u32 {
    let parts = parts_of(log, job);
    let mut turns: HashSet<_> = parts.iter().map(|(turn, _)| *turn).collect();
    for part @ (turn, fingerprint) in folders.iter().flat_map(|folder| parts_in(folder, job)) {
        if fingerprint == ERASED || parts.contains(&part) {
            turns.remove(&turn);
        }
    }
    turns.len() as u32
}

/// Of every log in a session's folder.
fn parts_in(folder: &Path, job: &Job) -> HashSet<TurnPart> {
    let logs = Folder::read(folder).unwrap_or_default().logs;
    let logs = logs.iter().filter_map(|log| LogBlob::of_file(&log.path_in(folder)).ok());
    logs.flat_map(|log| parts_of(&log, job)).collect()
}

/// None if it cannot be read.
fn parts_of(log: &LogBlob, job: &Job) -> HashSet<TurnPart> {
    let read = log.read(job, |mut reader| {
        let (mut parts, mut turn) = (HashSet::new(), None);
        for event in reader.by_ref() {
            // A folded branch counts as a turn of its own.
            if event.kind == Kind::TurnStart || event.kind.as_str() == ABANDONED {
                turn = None;
            }
            if let Some(content) = MessageHashes::said_in(&event) {
                let time = *turn.get_or_insert(event.time);
                parts.extend(content.items().iter().map(|block| (time, block.fingerprint())));
                if event.data.as_json().contains(erase::MARK) {
                    parts.insert((time, ERASED));
                }
            }
        }
        reader.finish().map(|_| parts)
    });
    read.unwrap_or_default()
}
