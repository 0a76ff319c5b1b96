//! With `erase_secrets`, the only code that destroys anything of the user's. It is a list of tasks,
//! each of which may fail alone, and can be done again after a crash.

use std::collections::HashSet;
use std::path::PathBuf;

use drydock_base::api::{Action, Effect, Error, Job, Notice, Result, Skipped, Subject};
use drydock_catalogue::{Erasure, HomeView};
use dsh_home::files;
use dsh_home::spill::{self, SpillFolders};

use super::{Runner, update_titles};
use crate::record::{Record, RecordState};
use crate::references::References;
use crate::step::Direction;
use crate::{HoldingArea, HomeLock, references};

impl Runner<'_> {
    /// If a task fails, the others are done all the same, and the operation is tried again later.
    pub(super) fn erase(
        &self,
        home_lock: &HomeLock,
        view: &HomeView,
        record: &mut Record,
        effect: &mut Effect,
    ) -> Result<()> {
        let mut results = Vec::new();
        if !record.purges.is_empty() {
            results = self.purge(home_lock, view, record, &mut effect.notes)?;
        }
        if record.action == Action::EraseSecrets {
            results = self.erase_old_text(view, record, effect);
        }
        for backup in &record.scrubs {
            match self.features.erase_from_backup(backup, &record.erases) {
                Err(error) if is_lasting(&error) => {
                    let path = backup.display().to_string();
                    let error = match error {
                        Error::NotErased { .. } => error,
                        _ => Error::NotErased { path: path.clone(), detail: error.to_string() },
                    };
                    effect.skipped.push(Skipped::new(&path, None, error.clone()));
                    record.conflict = Some(error.into());
                }
                result => results.push(result),
            }
        }
        results.extend(record.expires.iter().map(|operation| self.expire(home_lock, *operation)));
        results.push(self.erase_attachments(view, record));
        results.into_iter().collect()
    }

    /// Destroys the purged trash entries, and every other copy of their sessions' text. A session
    /// that is also in the home, in its SQLite store or in another entry keeps its history.
    fn purge(
        &self,
        home_lock: &HomeLock,
        view: &HomeView,
        record: &mut Record,
        notes: &mut Vec<Notice>,
    ) -> Result<Vec<Result<()>>> {
        let others =
            self.journal.trash_ids()?.into_iter().filter(|entry| !record.purges.contains(entry));
        let trash_manifests =
            others.filter_map(|entry| self.journal.trash_manifest(&entry).ok().flatten());
        let kept: HashSet<_> = trash_manifests
            .flat_map(|manifest| manifest.sessions)
            .map(|session| session.id)
            .collect();
        record
            .erases
            .retain(|id| view.get(id).is_none() && !view.is_in_store(id) && !kept.contains(id));
        let erased: HashSet<_> = record.erases.iter().cloned().collect();
        let earlier: Vec<_> = self.journal.records()?.filter(|it| it.id != record.id).collect();
        let copies = self.held_copies(&earlier, &erased)?;

        let entries = record
            .purges
            .iter()
            .map(|it| self.journal.holding_folder(&HoldingArea::Trash(it.clone())));
        let doomed: Vec<_> = entries.chain(copies.iter().map(|(_, path)| path.clone())).collect();
        // A log that cannot be read is erased all the same.
        let named = references::named_in(&doomed, &Job::default()).unwrap_or_default();
        let stored = self.home.stored_attachments().into_iter().map(|(digest, _)| digest);
        record.attachments.extend(stored.filter(|digest| named.digests.contains(digest)));

        // From here on a crash must lead forward, though the steps' folders are gone.
        record.steps.clear();
        record.subjects.iter_mut().for_each(Subject::erase);
        self.journal.save(home_lock, &Record { state: RecordState::Applying, ..record.clone() })?;

        // Only the logs say where it is, so it goes before them.
        self.erase_saved_output(&erased, &doomed, &named);
        let mut results = Vec::new();
        for earlier in earlier {
            results.push(self.erase_from_record(home_lock, earlier, &erased, &record.purges));
        }
        for (holding, path) in copies {
            let removed = files::remove(&path).map_err(Error::from);
            results.push(removed.and_then(|()| self.journal.clear_if_empty(home_lock, &holding)));
        }
        results.extend(record.purges.iter().map(|entry| self.journal.destroy(home_lock, entry)));
        let mut erasure = Erasure { view, ids: &erased, notices: notes };
        let failures = update_titles(view, &Vec::from_iter(erased.iter().map(String::as_str)));
        results.extend(failures.into_iter().map(|error| Err(error.into())));
        results.push(self.home.sweep_title_cache().map_err(Error::from));
        results.extend(self.features.session_data().into_iter().map(|it| it.erase(&mut erasure)));
        for path in self.journal.unreadable_records() {
            if erasure.is_named_in(&path) {
                erasure.text_may_stay(&path);
            }
        }
        Ok(results)
    }

    /// Removes the long output that DSH saved for `sessions`, whose `logs` refer to `named`.
    fn erase_saved_output(&self, sessions: &HashSet<String>, logs: &[PathBuf], named: &References) {
        let folders = named.temporary_folders.iter().filter_map(|path| spill::local_folder(path));
        let (mut results, mut commands) = (Vec::new(), Vec::new());
        for temporary in folders.chain([self.journal.env.temp_dir.clone()]) {
            let spilled = SpillFolders::under(&temporary);
            results.extend(sessions.iter().flat_map(|id| spilled.of(id)).cloned());
            commands.extend(spill::command_output(&temporary));
        }
        let is_in = |references: &References, path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            references.command_files.contains(&*name)
        };
        commands.retain(|path| is_in(named, path));
        // A fork or a copy that stays may name the same file.
        if !commands.is_empty()
            && let Ok(needed) = self.journal.references_without(logs, &Job::default())
        {
            commands.retain(|path| !is_in(&needed, path));
        }
        for path in results.iter().chain(&commands) {
            // Another user's file cannot be removed, and is not this session's.
            let _ = files::remove(path);
        }
    }

    /// What holds the text of `sessions` among the undo copies, and among what is still staged.
    fn held_copies(
        &self,
        records: &[Record],
        sessions: &HashSet<String>,
    ) -> Result<HashSet<(HoldingArea, PathBuf)>> {
        let mut copies = HashSet::new();
        for step in records.iter().flat_map(|record| record.undo_copies_of(sessions)) {
            copies.insert((
                step.holding.clone(),
                self.journal.held_path(&step.holding, &step.location),
            ));
        }
        for copy in self.journal.undo_copies()? {
            if sessions.contains(&copy.session) {
                copies.insert((HoldingArea::Undo(copy.holding), copy.folder));
            }
        }
        for name in files::names_in(&self.journal.staging_root())? {
            let holding = HoldingArea::Staging(name);
            let staged =
                dsh_home::Listing::read(&self.journal.holding_folder(&holding)).unwrap_or_default();
            for location in staged.locations.iter().filter(|it| sessions.contains(&it.id())) {
                copies.insert((holding.clone(), self.journal.held_path(&holding, location)));
            }
        }
        Ok(copies)
    }

    /// Removes those of the record's attachments that nothing else refers to. DSH reuses one without
    /// touching it, so while it runs, or while a log is out of reach, they stay in the record.
    pub(super) fn erase_attachments(&self, view: &HomeView, record: &mut Record) -> Result<()> {
        if record.attachments.is_empty() || view.presence.is_running() {
            return Ok(());
        }
        let Ok(needed) = self.journal.needed_attachments(&Job::default()) else { return Ok(()) };
        if self.presence(view).is_running() {
            return Ok(());
        }
        let is_doomed =
            |digest: &_| record.attachments.contains(digest) && !needed.contains(digest);
        let mut doomed = self.home.stored_attachments();
        doomed.retain(|(digest, _)| is_doomed(digest));
        if !doomed.is_empty() {
            files::remove(&self.home.attachment_cache())?;
        }
        doomed.iter().try_for_each(|(_, path)| files::remove(path))?;
        record.attachments.clear();
        Ok(())
    }

    /// Takes their titles out of an earlier record, and ends its undo for them alone.
    fn erase_from_record(
        &self,
        home_lock: &HomeLock,
        mut record: Record,
        erased: &HashSet<String>,
        purged: &[String],
    ) -> Result<()> {
        let before = record.clone();
        let mut loses_files = false;
        for step in &before.steps {
            let is_purged =
                matches!(&step.holding, HoldingArea::Trash(entry) if purged.contains(entry));
            if step.holds_text_of(erased) || is_purged && step.direction == Direction::Out {
                loses_files = true;
                // What was made from it could be undone only by putting it back.
                let sessions = step.derived.iter().chain([&step.session]);
                record.closed.extend(sessions.filter(|id| !id.is_empty()).cloned());
            }
        }
        record.closed.extend(before.parts().into_iter().filter(|id| erased.contains(id)));
        for subject in record.subjects.iter_mut().filter(|subject| erased.contains(&subject.id)) {
            subject.erase();
            // An archive is named after its session.
            record.target.take_if(|_| record.action == Action::Import);
        }
        let is_closed = |subject: &Subject| record.closed.contains(&subject.id);
        let action = record.undoes.map_or(record.action, |(_, undone)| undone);
        if matches!(action, Action::Tag | Action::Untag) && record.subjects.iter().all(is_closed) {
            record.target = None;
        }
        let is_affected = loses_files || record.subjects.iter().any(is_closed);
        if is_affected {
            // These may hold the text that is to go.
            record.unknown.clear();
            record.steps.iter_mut().for_each(|step| step.unknown.clear());
        }
        if is_affected && record.subjects.iter().all(is_closed) {
            record.erased = true;
            if matches!(record.state, RecordState::Queued(_)) {
                record.state = RecordState::Cancelled;
            }
        }
        if record == before { Ok(()) } else { self.journal.save(home_lock, &record) }
    }

    /// Removes the copies that undoing `operation` would need.
    fn expire(&self, home_lock: &HomeLock, operation: u64) -> Result<()> {
        let Some(record) = self.journal.record(operation)? else { return Ok(()) };
        self.journal.save(home_lock, &Record { erased: true, ..record.clone() })?;
        Ok(record
            .undo_areas()
            .try_for_each(|holding| files::remove(&self.journal.holding_folder(holding)))?)
    }
}

/// Whether trying again at once would fail in the same way.
fn is_lasting(error: &Error) -> bool {
    matches!(
        error,
        Error::DamagedArchive { .. }
            | Error::ChecksumMismatch { .. }
            | Error::NotZip { .. }
            | Error::NotBackup { .. }
            | Error::BadRecord { .. }
            | Error::NotErased { .. }
    )
}
