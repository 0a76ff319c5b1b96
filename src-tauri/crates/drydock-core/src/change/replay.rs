//! Finishes or rolls back what was interrupted, then replays the queue in order.

use dsh_home::registry::Intent;

use super::{Plan, Record, State, Step, Turn};
use crate::Drydock;
use crate::api::{Effect, Error, Job, OperationState, Result, Skipped, Subject, Synced, Waits};
use crate::presence::Door;
use crate::snapshot::Snapshot;

impl Drydock {
    pub(super) fn settle(&self, turn: &Turn, job: &Job) -> Result<Synced> {
        let mut synced = Synced::default();
        // One that cannot be read stays as it is, with its shelves, and the overview names it.
        let (queue, _) = self.store.queue();
        for record in queue.into_iter().filter(|record| record.state == State::Applying) {
            match self.recover(turn, record.clone(), &mut synced) {
                // With no step to take back, such as in a purge, it need not hold up other changes.
                Err(error) if record.steps.is_empty() => {
                    self.store.save(turn, &Record { conflict: Some(error), ..record })?
                }
                recovered => recovered?,
            }
        }
        self.store.sweep(turn)?;

        for id in self.store.queue().0.iter().map(|record| record.id) {
            let snapshot = self.snapshot(job)?;
            // Replaying an earlier one may have settled it.
            let Some(mut record) = self.store.record(id)?.filter(|record| !record.is_settled())
            else {
                continue;
            };
            if matches!(snapshot.presence.door(), Door::Shut) {
                break;
            }
            let replayed = match &record.state {
                State::Queued(request) => match self.plan(request.clone(), Some(&record), job) {
                    // Not even the link helps it, and what follows may depend on it.
                    Ok(plan) if plan.effect.waits == Waits::Everything => break,
                    plan => plan.and_then(|plan| self.replay(turn, &record, plan, job)),
                },
                State::Applying => continue,
                _ => self.make_intents(turn, &snapshot, record.clone()),
            };
            match replayed {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                // Its rollback failed too, and is left for the next recovery.
                Err(error)
                    if self.store.record(id)?.is_some_and(|now| now.state == State::Applying) =>
                {
                    return Err(error);
                }
                Err(error) if record.conflict.as_ref() != Some(&error) => {
                    record.conflict = Some(error);
                    self.store.save(turn, &record)?;
                }
                _ => {}
            }
            let view = self.store.record(id)?.map(|record| record.view(&self.store));
            synced.applied.extend(view.filter(|view| view.state == OperationState::Done));
        }
        synced.pending =
            self.store.queue().0.iter().map(|record| record.view(&self.store)).collect();
        Ok(synced)
    }

    /// If every step was taken it goes forward, and otherwise back.
    fn recover(&self, turn: &Turn, mut record: Record, synced: &mut Synced) -> Result<()> {
        let way_back = self.way_back(&record.steps);
        if way_back.len() == record.steps.len() {
            if record.steps.is_empty() {
                // It says why the last attempt at this failed.
                record.conflict = None;
            }
            self.conclude(turn, &mut record, &mut Effect::default())?;
            synced.applied.extend(record.is_settled().then(|| record.view(&self.store)));
            return Ok(());
        }
        let locks = self.lock(&way_back, &self.snapshot(&Job::default())?.presence)?;
        self.go_back(turn, &locks, &way_back)?;
        super::delivery::take_back(&record);
        synced.rolled_back += 1;
        self.abandon(turn, &record)
    }

    fn make_intents(&self, turn: &Turn, snapshot: &Snapshot, mut record: Record) -> Result<()> {
        // A move that was queued earlier may have changed a session's folder since.
        for intent in &mut record.intents {
            if let Intent::Attach { session, path, .. } = &*intent
                && let Some(folder) =
                    snapshot.get(session).and_then(|entry| snapshot.resolve_folder(entry.cwd()?))
                && folder != *path
            {
                *intent = Intent::attach(session, &folder);
            }
        }
        let amendment = self.draft_amendment(&self.presence(snapshot), &mut record)?;
        record.conflict.clone().map_or(Ok(()), Err)?;
        self.store.save(turn, &record)?;
        self.amend(turn, snapshot, &mut record, amendment)?;
        self.erase_attachments(snapshot, &mut record)?;
        if !record.waits() {
            // Its files changed while there was no link to tell.
            self.announce(snapshot, &Step::sessions(&record.steps));
            record.state = State::Done;
        }
        self.store.save(turn, &record)
    }

    /// Runs the fresh plan of a queued request. Sessions that now fail stay queued, with the reason.
    fn replay(&self, turn: &Turn, queued: &Record, plan: Plan, job: &Job) -> Result<()> {
        let State::Queued(request) = &queued.state else { return Ok(()) };
        let failed: Vec<Skipped> =
            plan.effect.skipped.iter().filter(|skipped| skipped.failed).cloned().collect();
        let conflict = failed.first().map(|skipped| skipped.failure.error.clone());
        if plan.is_empty() {
            return conflict.map_or_else(
                || {
                    self.store.save(
                        turn,
                        &Record { state: State::Done, conflict: None, ..queued.clone() },
                    )
                },
                Err,
            );
        }
        self.run(turn, plan, Some(queued), job)?;
        if conflict.is_none() {
            return Ok(());
        }
        let mut rest = request.clone();
        rest.name_sessions(failed.iter().map(|skipped| skipped.subject.clone()).collect());
        let subjects = failed
            .into_iter()
            .map(|skipped| Subject::new(skipped.subject, skipped.title))
            .collect();
        let id = self.store.next_id()?;
        self.store.save(
            turn,
            &Record { id, state: State::Queued(rest), subjects, conflict, ..queued.clone() },
        )
    }
}
