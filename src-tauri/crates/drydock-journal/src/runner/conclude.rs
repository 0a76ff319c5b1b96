//! What follows the point of no return. Each part can be done again after a crash.

use std::collections::HashSet;

use drydock_base::api::{Action, Effect, Job, Notice, Result};
use drydock_catalogue::{HomeView, health};
use indexmap::IndexSet;

use super::{Runner, update_titles};
use crate::record::{Record, RecordState};
use crate::step::Step;
use crate::stored_request::StoredRequest;
use crate::{HomeLock, StepKind};

impl Runner<'_> {
    /// Completes an operation whose steps are all taken. Tells `effect` what it could not clear.
    pub(super) fn conclude(
        &self,
        home_lock: &HomeLock,
        record: &mut Record,
        effect: &mut Effect,
    ) -> Result<()> {
        let view = self.view_around(record, &Job::default())?;
        let sessions = sessions_to_announce(&view, record);
        let unannounced = self.announce(&view, &sessions);
        let failures = update_titles(&view, &sessions).into_iter();
        effect.notes.extend(failures.map(|error| not_cleared(&error.path, &error.source)));
        effect.notes.extend(unannounced);
        if let Some(conflict) = &record.known_conflict() {
            effect.notes.push(not_cleared(&self.home.registry_path(), conflict));
        }
        self.mark_undone(home_lock, record)?;
        self.cancel_for_deleted(home_lock, &view, record)?;
        record.replaying = None;
        record.previewed.clear();
        let steps = record.steps.clone();
        self.erase(home_lock, &view, record, effect)?;
        record.state = if record.waits() { RecordState::Waiting } else { RecordState::Done };
        self.journal.save(home_lock, record)?;
        self.tidy(home_lock, &steps, !view.presence.is_running());
        if !record.attachments.is_empty() {
            effect.notes.push(Notice::AttachmentsWait);
        }
        effect.notes.extend(self.send_trash_away(home_lock, record));
        Ok(())
    }

    /// Notes in the operation that `undo` reverses, if any, how much of it is reversed.
    fn mark_undone(&self, home_lock: &HomeLock, undo: &Record) -> Result<()> {
        let Some((id, _)) = undo.undoes else { return Ok(()) };
        let Some(mut undone) = self.journal.record(id)? else { return Ok(()) };
        remove_if_empty(&undo.folders);
        let did_nothing = undone.steps.is_empty()
            && undone.delivered.is_empty()
            && undone.inverse.is_empty()
            && undone.folders.is_empty()
            && undone.action != Action::ForgetSessions;
        undone.conflict = None;
        undone.intents.retain(|it| it.session().is_some_and(|id| undo.leaves.contains(id)));
        if undo.leaves.is_empty() {
            undone.state = if did_nothing { RecordState::Cancelled } else { RecordState::Undone };
        } else {
            undone.closed.extend(&undone.parts() - &undo.leaves);
            undone.state = if undone.waits() { RecordState::Waiting } else { RecordState::Done };
        }
        self.journal.save(home_lock, &undone)
    }

    /// Takes the sessions that `record` has removed out of the queued changes, which would
    /// otherwise wait for ever, or act on a session that is restored much later.
    fn cancel_for_deleted(
        &self,
        home_lock: &HomeLock,
        view: &HomeView,
        record: &Record,
    ) -> Result<()> {
        let moved = Step::sessions(&record.steps);
        let is_deleted = |id: &str| moved.contains(&id) && view.get(id).is_none();
        for mut queued in self.journal.queue().0 {
            let RecordState::Queued(stored) = &mut queued.state else { continue };
            let Ok(mut request) = stored.to_request() else { continue };
            let mut ids = request.named_sessions().to_vec();
            if ids.extract_if(.., |id| is_deleted(id)).count() == 0 {
                continue;
            }
            if ids.is_empty() {
                (queued.state, queued.conflict) = (RecordState::Cancelled, None);
            } else {
                request.name_sessions(ids);
                *stored = StoredRequest::of(&request);
                queued.subjects.retain(|subject| !is_deleted(&subject.id));
            }
            self.journal.save(home_lock, &queued)?;
        }
        Ok(())
    }

    /// An entry that cannot go to the user's trash folder is as safe where it is.
    fn send_trash_away(&self, home_lock: &HomeLock, record: &Record) -> Option<Notice> {
        let folder = self.env.settings().ok()?.trash_folder?;
        let mut entries = record.trash_entries().into_iter();
        let error =
            entries.try_for_each(|it| self.journal.send_away(home_lock, it, &folder)).err()?;
        Some(Notice::TrashStaysInHome { detail: error.to_string() })
    }

    /// Forgets an operation whose steps are all taken back, or returns it to the queue.
    pub(super) fn abandon(&self, home_lock: &HomeLock, record: &Record) -> Result<()> {
        if record.undoes.is_none() {
            remove_if_empty(&record.folders);
        }
        match record.replaying.clone() {
            Some(request) => self.journal.save(home_lock, &record.queued(request))?,
            None => self.journal.forget(home_lock, record)?,
        }
        let view = self.catalogue.view(&Job::default())?;
        self.announce(&view, &Step::sessions(&record.steps));
        self.tidy(home_lock, &record.steps, !view.presence.is_running());
        Ok(())
    }

    /// Empty folders do no harm, so it is no error if they stay.
    fn tidy(&self, home_lock: &HomeLock, steps: &[Step], is_dsh_stopped: bool) {
        for holding in steps.iter().map(|step| &step.holding).collect::<HashSet<_>>() {
            let _ = self.journal.clear_if_empty(home_lock, holding);
        }
        // A running DSH may be about to put a session in one.
        let of_sessions = steps.iter().filter(|step| {
            is_dsh_stopped && matches!(step.area, StepKind::Session | StepKind::Sessions)
        });
        for project in of_sessions.map(|step| step.location.project()).collect::<HashSet<_>>() {
            let _ = std::fs::remove_dir(self.home.sessions().join(project));
        }
    }
}

/// Those whose files `record` has moved or rewritten, and those that a repair gives their titles back.
fn sessions_to_announce<'a>(view: &HomeView, record: &'a Record) -> Vec<&'a str> {
    let mut sessions = IndexSet::<_>::from_iter(Step::sessions(&record.steps));
    if record.action == Action::Repair {
        let is_untitled =
            |id: &&str| view.get(id).is_some_and(|entry| health::lacks_title(view, &entry));
        sessions.extend(record.subjects.iter().map(|it| it.id.as_str()).filter(is_untitled));
    }
    if record.action == Action::EraseSecrets {
        sessions.extend(record.subjects.iter().map(|it| it.id.as_str()));
    }
    sessions.into_iter().collect()
}

pub(super) fn not_cleared(path: &std::path::Path, cause: &impl ToString) -> Notice {
    Notice::NotCleared { path: path.display().to_string(), detail: cause.to_string() }
}

fn remove_if_empty(folders: &[std::path::PathBuf]) {
    for folder in folders {
        let _ = std::fs::remove_dir(folder);
    }
}
