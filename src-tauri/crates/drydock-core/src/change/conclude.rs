//! What follows the point of no return. Each part can be done again after a crash.

use std::collections::HashSet;

use dsh_home::{FileError, files, title_cache};

use super::{Area, Direction, Record, Shelf, State, Step, Turn};
use crate::Drydock;
use crate::api::{Action, Job, Note, Result, Subject};
use crate::snapshot::Snapshot;

impl Drydock {
    /// Completes an operation whose steps are all taken. Returns what it could not clear.
    pub(super) fn conclude(&self, turn: &Turn, record: &mut Record) -> Result<Vec<Note>> {
        let snapshot = self.snapshot(&Job::default())?;
        let sessions = Step::sessions(&record.steps);
        let unannounced = self.announce(&snapshot, &sessions);
        let failures = sessions.into_iter().filter_map(|id| self.update_title(&snapshot, id).err());
        let mut notes: Vec<_> =
            failures.map(|error| not_cleared(&error.path, &error.source)).collect();
        notes.extend(unannounced);
        notes.extend(
            record
                .conflict
                .iter()
                .map(|conflict| not_cleared(&self.home.registry_path(), conflict)),
        );

        if let Some(mut undone) =
            record.undoes.map(|(id, _)| self.store.record(id)).transpose()?.flatten()
        {
            let did_nothing =
                undone.steps.is_empty() && undone.inverse.is_empty() && undone.folders.is_empty();
            remove_if_empty(&record.folders);
            (undone.state, undone.conflict) =
                (if did_nothing { State::Cancelled } else { State::Undone }, None);
            undone.intents.clear();
            self.store.save(turn, &undone)?;
        }
        record.state = if record.intents.is_empty() { State::Done } else { State::Waiting };
        record.replaying = None;
        let steps = record.steps.clone();
        self.erase(turn, &snapshot, record)?;
        self.store.save(turn, record)?;
        self.tidy(turn, &steps, !snapshot.presence.is_running());
        Ok(notes)
    }

    /// Forgets an operation whose steps are all taken back, or returns it to the queue.
    pub(super) fn abandon(&self, turn: &Turn, record: &Record) -> Result<()> {
        if record.undoes.is_none() {
            remove_if_empty(&record.folders);
        }
        match record.replaying.clone() {
            Some(request) => self.store.save(turn, &record.queued(request))?,
            None => self.store.forget(turn, record)?,
        }
        let snapshot = self.snapshot(&Job::default())?;
        self.announce(&snapshot, &Step::sessions(&record.steps));
        self.tidy(turn, &record.steps, !snapshot.presence.is_running());
        Ok(())
    }

    /// Empty folders do no harm, so it is no error if they stay.
    fn tidy(&self, turn: &Turn, steps: &[Step], is_dsh_stopped: bool) {
        for shelf in steps.iter().map(|step| &step.shelf).collect::<HashSet<_>>() {
            let _ = self.store.clear_if_empty(turn, shelf);
        }
        // A running DSH may be about to put a session in one.
        for step in steps.iter().filter(|step| is_dsh_stopped && step.area != Area::Home) {
            let _ = std::fs::remove_dir(self.home.sessions().join(step.location.project()));
        }
    }

    /// A running DSH reads this cache only when it starts, and rewrites only records of sessions
    /// that it has loaded, so this need not wait for it to quit.
    pub(crate) fn update_title(&self, snapshot: &Snapshot, id: &str) -> Result<(), FileError> {
        if let Some(short) =
            id.strip_prefix("session-").filter(|short| snapshot.get(short).is_none())
        {
            self.home.forget_title(short)?;
        }
        let Some((entry, header)) =
            snapshot.get(id).and_then(|entry| Some((entry, entry.header()?)))
        else {
            return self.home.forget_title(id);
        };
        let summary = &entry.summary;
        self.home.write_title(&title_cache::Record {
            header,
            inherited_events: summary.inherited,
            events: summary.events,
            title: summary.title.as_deref(),
            has_turns: summary.turns > 0,
            last_prompt_at: summary.last_prompt_at,
        })
    }

    /// Destroys the purged trash entries, and every other copy of their sessions' text. A session
    /// that is also in the home or in another entry keeps its history.
    fn erase(&self, turn: &Turn, snapshot: &Snapshot, record: &mut Record) -> Result<()> {
        if record.purges.is_empty() {
            return Ok(());
        }
        let others =
            self.store.trash_ids()?.into_iter().filter(|entry| !record.purges.contains(entry));
        let labels = others.filter_map(|entry| self.store.label(&entry).ok().flatten());
        let kept: HashSet<_> =
            labels.flat_map(|label| label.sessions).map(|session| session.id).collect();
        let erased: HashSet<_> = record
            .erases
            .iter()
            .filter(|id| snapshot.get(id).is_none() && !kept.contains(*id))
            .cloned()
            .collect();

        // From here on a crash must lead forward, though the steps' shelves are gone.
        record.steps.clear();
        record.subjects.iter_mut().for_each(Subject::erase);
        self.store.save(turn, &Record { state: State::Applying, ..record.clone() })?;
        for id in self.store.operation_ids()?.into_iter().filter(|id| *id != record.id) {
            if let Some(earlier) = self.store.record(id)? {
                self.erase_from(turn, earlier, &erased, &record.purges)?;
            }
        }
        for entry in &record.purges {
            files::remove(&self.store.shelf(&Shelf::Trash(entry.clone())))?;
        }
        erased.iter().try_for_each(|id| self.update_title(snapshot, id))?;
        self.home.sweep_title_cache()?;
        self.catalogue.lock().erase_absent();
        self.erase_from_index(snapshot)?;
        self.plans.lock().clear();
        *self.tail.lock() = None;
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
        for step in &before.steps {
            let is_erased =
                step.derived.iter().chain([&step.session]).any(|id| erased.contains(id));
            record.erased |= is_erased
                || matches!(&step.shelf, Shelf::Trash(entry) if purged.contains(entry) && step.direction == Direction::Out);
            if is_erased && matches!(step.shelf, Shelf::Undo(_)) {
                files::remove(&self.store.shelf_folder(&step.shelf, &step.location))?;
                self.store.clear_if_empty(turn, &step.shelf)?;
            }
        }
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
}

pub(super) fn not_cleared(path: &std::path::Path, cause: &impl ToString) -> Note {
    Note::NotCleared { path: path.display().to_string(), detail: cause.to_string() }
}

fn remove_if_empty(folders: &[std::path::PathBuf]) {
    for folder in folders {
        let _ = std::fs::remove_dir(folder);
    }
}
