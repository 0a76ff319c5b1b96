//! The only code that destroys anything of the user's. Each part can be done again after a crash.

use std::collections::HashSet;

use dsh_home::{files, spill};

use super::{Direction, Record, Shelf, State, Turn};
use crate::api::{Action, Job, Result, Subject};
use crate::snapshot::Snapshot;
use crate::{Drydock, notes, references};

impl Drydock {
    pub(super) fn erase(
        &self,
        turn: &Turn,
        snapshot: &Snapshot,
        record: &mut Record,
    ) -> Result<()> {
        for backup in &record.scrubs {
            self.erase_from_backup(backup, &record.erases)?;
        }
        record.expires.iter().try_for_each(|operation| self.expire(turn, *operation))?;
        if !record.purges.is_empty() {
            self.purge(turn, snapshot, record)?;
        }
        self.erase_attachments(snapshot, record)
    }

    /// Destroys the purged trash entries, and every other copy of their sessions' text. A session
    /// that is also in the home, in its SQLite store or in another entry keeps its history.
    fn purge(&self, turn: &Turn, snapshot: &Snapshot, record: &mut Record) -> Result<()> {
        let others =
            self.store.trash_ids()?.into_iter().filter(|entry| !record.purges.contains(entry));
        let labels = others.filter_map(|entry| self.store.label(&entry).ok().flatten());
        let kept: HashSet<_> =
            labels.flat_map(|label| label.sessions).map(|session| session.id).collect();
        let is_gone = |id: &&String| {
            snapshot.get(id).is_none() && !snapshot.is_in_store(id) && !kept.contains(*id)
        };
        let erased: HashSet<_> = record.erases.iter().filter(is_gone).cloned().collect();
        let ids = self.store.operation_ids()?.into_iter().filter(|id| *id != record.id);
        let earlier = ids.filter_map(|id| self.store.record(id).transpose());
        let earlier = earlier.collect::<Result<Vec<_>>>()?;

        let mut doomed: Vec<_> =
            record.purges.iter().map(|it| self.store.shelf(&Shelf::Trash(it.clone()))).collect();
        let copies = earlier.iter().flat_map(|earlier| earlier.undo_copies_of(&erased));
        doomed.extend(copies.map(|step| self.store.shelf_folder(&step.shelf, &step.location)));
        // A log that cannot be read is erased all the same.
        let named = references::named_in(&doomed, &Job::default()).unwrap_or_default();
        let stored = self.home.stored_attachments().into_iter().map(|(digest, _)| digest);
        record.attachments.extend(stored.filter(|digest| named.contains(digest)));

        // From here on a crash must lead forward, though the steps' shelves are gone.
        record.steps.clear();
        record.subjects.iter_mut().for_each(Subject::erase);
        self.store.save(turn, &Record { state: State::Applying, ..record.clone() })?;
        for earlier in earlier {
            self.erase_from(turn, earlier, &erased, &record.purges)?;
        }
        record.purges.iter().try_for_each(|entry| self.store.destroy(turn, entry))?;
        for id in &erased {
            self.update_title(snapshot, id)?;
            files::remove(&notes::path_of(&self.home, id))?;
            // Another user's cannot be removed, and is none of this session's.
            spill::folders_of(id, &self.env.temp_dir).iter().for_each(|it| drop(files::remove(it)));
        }
        self.home.sweep_title_cache()?;
        self.catalogue.lock().erase_absent();
        self.erase_from_index(snapshot)?;
        self.plans.lock().clear();
        *self.tail.lock() = None;
        Ok(())
    }

    /// Removes those of the record's attachments that nothing else refers to. DSH reuses one without
    /// touching it, so while it runs, or while a log is out of reach, they stay in the record.
    pub(super) fn erase_attachments(&self, snapshot: &Snapshot, record: &mut Record) -> Result<()> {
        if record.attachments.is_empty() || snapshot.presence.is_running() {
            return Ok(());
        }
        let Ok(needed) = self.needed_attachments(&Job::default()) else { return Ok(()) };
        if self.presence(snapshot).is_running() {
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

    fn erase_from(
        &self,
        turn: &Turn,
        mut record: Record,
        erased: &HashSet<String>,
        purged: &[String],
    ) -> Result<()> {
        let before = record.clone();
        for step in before.undo_copies_of(erased) {
            files::remove(&self.store.shelf_folder(&step.shelf, &step.location))?;
            self.store.clear_if_empty(turn, &step.shelf)?;
        }
        record.erased |= before.steps.iter().any(|step| {
            let is_purged = matches!(&step.shelf, Shelf::Trash(entry) if purged.contains(entry));
            step.holds_text_of(erased) || is_purged && step.direction == Direction::Out
        });
        for subject in record.subjects.iter_mut().filter(|subject| erased.contains(&subject.id)) {
            subject.erase();
            // An archive is named after its session.
            record.target.take_if(|_| record.action == Action::Import);
        }
        if !record.subjects.is_empty()
            && record.subjects.iter().all(|subject| erased.contains(&subject.id))
        {
            record.erased = true;
            if matches!(record.state, State::Queued(_)) {
                record.state = State::Cancelled;
            }
        }
        if record == before { Ok(()) } else { self.store.save(turn, &record) }
    }

    /// Removes the copies that undoing `operation` would need.
    fn expire(&self, turn: &Turn, operation: u64) -> Result<()> {
        let Some(record) = self.store.record(operation)? else { return Ok(()) };
        self.store.save(turn, &Record { erased: true, ..record.clone() })?;
        Ok(record.undo_shelves().try_for_each(|shelf| files::remove(&self.store.shelf(shelf)))?)
    }
}
