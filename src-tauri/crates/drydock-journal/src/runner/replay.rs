//! Finishes or rolls back what was interrupted, then replays the queue in order.

use drydock_base::api::{
    Effect, Error, Job, OperationState, ReplayResult, Result, Skipped, Subject, Waits,
};
use drydock_catalogue::{HomeView, RegistryAccess};
use dsh_home::registry::Intent;

use super::Runner;
use crate::record::{Record, RecordState};
use crate::step::Step;
use crate::stored_request::StoredRequest;
use crate::{HomeLock, IdMatch, Plan, file_copy};

impl Runner<'_> {
    pub(super) fn recover_and_replay(
        &self,
        home_lock: &HomeLock,
        job: &Job,
    ) -> Result<ReplayResult> {
        let mut synced = ReplayResult::default();
        // A record that cannot be read stays, with its files, and the overview names it.
        let (queue, _) = self.journal.queue();
        for record in queue.into_iter().filter(|record| record.state == RecordState::Applying) {
            match self.recover(home_lock, record.clone(), &mut synced) {
                // With no step to take back, such as in a purge, it need not hold up other changes.
                Err(error) if record.steps.is_empty() => self
                    .journal
                    .save(home_lock, &Record { conflict: Some(error.into()), ..record })?,
                recovered => recovered?,
            }
        }
        self.journal.sweep(home_lock)?;

        // Changes to the registry alone share one view, since they move no session.
        let mut shared_view = None;
        for id in self.journal.queue().0.iter().map(|record| record.id) {
            let view = shared_view.take().map_or_else(|| self.catalogue.view(job), Ok)?;
            // Replaying an earlier one may have settled it.
            let Some(mut record) = self.journal.record(id)?.filter(|record| !record.is_settled())
            else {
                continue;
            };
            if matches!(view.presence.registry_access(), RegistryAccess::Blocked) {
                break;
            }
            let replayed = match &record.state {
                RecordState::Queued(stored) => {
                    // It waits for the newer Drydock that queued it.
                    let Ok(request) = stored.to_request() else { continue };
                    match self.build_plan(request, IdMatch::Exact, Some(&record), job) {
                        // Not even the link helps it, and what follows may depend on it.
                        Ok(plan) if plan.effect.waits == Waits::Everything => break,
                        plan => plan.and_then(|plan| self.replay(home_lock, &record, plan, job)),
                    }
                }
                RecordState::Applying => continue,
                _ => self.make_intents(home_lock, shared_view.insert(view), record.clone()),
            };
            match replayed {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                // Its rollback failed too, and is left for the next recovery.
                Err(error)
                    if self
                        .journal
                        .record(id)?
                        .is_some_and(|now| now.state == RecordState::Applying) =>
                {
                    return Err(error);
                }
                Err(error) if record.known_conflict().as_ref() != Some(&error) => {
                    record.conflict = Some(error.into());
                    self.journal.save(home_lock, &record)?;
                }
                _ => {}
            }
            let operation =
                self.journal.record(id)?.map(|record| record.to_operation(self.journal));
            synced
                .applied
                .extend(operation.filter(|operation| operation.state == OperationState::Done));
        }
        synced.pending =
            self.journal.queue().0.iter().map(|record| record.to_operation(self.journal)).collect();
        Ok(synced)
    }

    /// If every step was taken it goes forward, and otherwise back.
    fn recover(
        &self,
        home_lock: &HomeLock,
        mut record: Record,
        synced: &mut ReplayResult,
    ) -> Result<()> {
        let way_back = self.way_back(&record.steps);
        if way_back.len() == record.steps.len() {
            // Without the secret its erasing cannot be finished, and the history must say so.
            if record.steps.is_empty() && record.known_conflict() != Some(Error::ErasingInterrupted)
            {
                // It says why the last attempt at this failed.
                record.conflict = None;
            }
            self.conclude(home_lock, &mut record, &mut Effect::default())?;
            if record.is_settled() {
                synced.applied.push(record.to_operation(self.journal));
            }
            return Ok(());
        }
        let locks =
            self.lock_sessions(&way_back, &self.catalogue.view(&Job::default())?.presence)?;
        self.go_back(home_lock, &locks, &way_back)?;
        file_copy::take_back(&record, self.features);
        synced.rolled_back += 1;
        self.abandon(home_lock, &record)
    }

    fn make_intents(
        &self,
        home_lock: &HomeLock,
        view: &HomeView,
        mut record: Record,
    ) -> Result<()> {
        // A move that was queued earlier may have changed a session's folder since.
        for intent in &mut record.intents {
            if let Intent::Attach { session, path, .. } = &*intent
                && let Some(folder) =
                    view.get(session).and_then(|entry| view.resolve_folder(entry.cwd()?))
                && folder != *path
            {
                *intent = Intent::attach(session, &folder);
            }
        }
        let update = self.prepare_registry_update(&self.presence(view), &mut record)?;
        if let Some(error) = record.known_conflict() {
            return Err(error);
        }
        self.journal.save(home_lock, &record)?;
        self.update_registry(home_lock, view, &mut record, update)?;
        self.erase_attachments(view, &mut record)?;
        if !record.waits() {
            // Its files changed while there was no link to tell.
            self.announce(view, &Step::sessions(&record.steps));
            record.state = RecordState::Done;
        }
        self.journal.save(home_lock, &record)
    }

    /// Runs the fresh plan of a queued request. Sessions that now fail stay queued, with the reason.
    fn replay(&self, home_lock: &HomeLock, queued: &Record, plan: Plan, job: &Job) -> Result<()> {
        let mut rest = plan.request.clone();
        let failed: Vec<Skipped> =
            plan.effect.skipped.iter().filter(|skipped| skipped.failed).cloned().collect();
        let conflict = failed.first().map(|skipped| skipped.failure.error.clone());
        if plan.is_empty() {
            return conflict.map_or_else(
                || {
                    self.journal.save(
                        home_lock,
                        &Record { state: RecordState::Done, conflict: None, ..queued.clone() },
                    )
                },
                Err,
            );
        }
        self.run(home_lock, plan, Some(queued), job)?;
        if conflict.is_none() {
            return Ok(());
        }
        rest.name_sessions(failed.iter().map(|skipped| skipped.subject.clone()).collect());
        let subjects = failed
            .into_iter()
            .map(|skipped| Subject::new(skipped.subject, skipped.title))
            .collect();
        let (id, state) = (self.journal.next_id()?, RecordState::Queued(StoredRequest::of(&rest)));
        let conflict = conflict.map(Into::into);
        self.journal.save(home_lock, &Record { id, state, subjects, conflict, ..queued.clone() })
    }
}
