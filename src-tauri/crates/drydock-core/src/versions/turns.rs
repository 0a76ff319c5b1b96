//! Counts the turns that only some undo copies still have.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use dsh_home::Folder;
use dsh_log::Kind;

use crate::Drydock;
use crate::api::{Job, Result};
use crate::archive::{Conversation, Log};
use crate::backup::OpenBackups;
use crate::change::{Shelf, UndoCopy};
use crate::snapshot::Snapshot;

/// The time of a turn's first message, and its text if it is a prompt. Renumbering, repair and
/// compaction keep both.
type Turn = (i64, Option<u64>);

impl Drydock {
    /// Of the undo copies of `operations`: the turns that are not in the home, the trash, another
    /// undo copy or a backup.
    pub(crate) fn count_turns_only_in(
        &self,
        snapshot: &Snapshot,
        operations: &[u64],
        job: &Job,
    ) -> Result<u32> {
        let is_doomed = |copy: &UndoCopy| {
            copy.replaced_by.as_ref().is_some_and(|change| operations.contains(&change.operation))
        };
        let mut by_session = BTreeMap::<_, Vec<_>>::new();
        for copy in self.store.undo_copies()? {
            by_session.entry(copy.session.clone()).or_default().push(copy);
        }
        let (labels, backups) = (self.labels()?, self.known_backups(job).own);
        let (copies_in_home, mut count) = (crate::operations::Provenance::all_in(snapshot), 0);
        for (id, copies) in by_session {
            let (doomed, staying): (Vec<_>, Vec<_>) = copies.iter().partition(|it| is_doomed(it));
            let mut turns: HashSet<_> =
                doomed.iter().flat_map(|it| turns_in(&it.folder, job)).collect();

            let changes = doomed.iter().flat_map(|copy| &copy.replaced_by);
            let mut ids: Vec<_> = changes.flat_map(|change| &change.derived).chain([&id]).collect();
            ids.extend(copies_in_home.iter().filter(|(it, _)| it.source_id == id).map(|it| it.1));
            let live = ids.iter().flat_map(|id| snapshot.copies(id)).map(|it| it.path.clone());
            let mut folders: Vec<_> =
                live.chain(staying.iter().map(|it| it.folder.clone())).collect();
            for (entry, label) in &labels {
                let trashed = label.sessions.iter().filter(|session| ids.contains(&&session.id));
                let shelf = Shelf::Trash(entry.clone());
                folders.extend(trashed.map(|it| self.store.shelf_folder(&shelf, &it.location)));
            }
            for folder in folders {
                if !turns.is_empty() {
                    turns = &turns - &turns_in(&folder, job);
                }
            }
            for backup in &backups {
                for row in backup.manifest.sessions.iter().filter(|row| row.facts.id == id) {
                    if let Some(file) = row.logs().next().filter(|_| !turns.is_empty())
                        && let Ok(log) = OpenBackups::default().log(backup, &row.entry(file))
                    {
                        turns = &turns - &turns_of(&log, job);
                    }
                }
            }
            count += turns.len() as u32;
            job.proceed()?;
        }
        Ok(count)
    }
}

/// Of every log in a session's folder.
fn turns_in(folder: &Path, job: &Job) -> HashSet<Turn> {
    let logs = Folder::read(folder).unwrap_or_default().logs;
    let logs = logs.iter().filter_map(|log| Log::of_file(&log.path_in(folder)).ok());
    logs.flat_map(|log| turns_of(&log, job)).collect()
}

/// None if it cannot be read.
fn turns_of(log: &Log, job: &Job) -> HashSet<Turn> {
    let read = log.read(job, |mut reader| {
        let (mut turns, mut is_at_start) = (HashSet::new(), false);
        for event in reader.by_ref() {
            is_at_start |= event.kind == Kind::TurnStart;
            if is_at_start && let Some(text) = Conversation::fingerprint(&event) {
                turns.insert((event.time, event.is_human().then_some(text)));
                is_at_start = false;
            }
        }
        reader.finish().map(|_| turns)
    });
    read.unwrap_or_default()
}
