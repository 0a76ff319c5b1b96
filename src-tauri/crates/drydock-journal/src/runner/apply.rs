//! Runs a plan: check, stage, lock, journal, take the steps, amend the registry, read back.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_base::api::{Action, Effect, Error, Job, Outcome, Phase, Result, Severity, Waits};
use drydock_catalogue::{HomeView, SessionEntry, health};
use dsh_home::{At, files};
use rayon::prelude::*;

use super::Runner;
use super::conclude::not_cleared;
use super::locks::OperationLocks;
use super::registry::RegistryUpdate;
use super::threads::with_disk_threads;
use crate::plan::PathState;
use crate::record::{Record, RecordState};
use crate::step::{Direction, Step};
use crate::stored_request::StoredRequest;
use crate::{ContentStamp, HoldingArea, HomeLock, Plan, StepKind, file_copy};

impl Runner<'_> {
    /// `queued` is the record of the plan's request, if that is being replayed.
    pub(super) fn run(
        &self,
        home_lock: &HomeLock,
        mut plan: Plan,
        queued: Option<&Record>,
        job: &Job,
    ) -> Result<Outcome> {
        if let Some(secrets) = plan.secrets.take() {
            return self.erase_secrets(home_lock, plan, secrets, job);
        }
        let view = self.view_around(&plan.record, job)?;
        plan.record
            .trash_entries()
            .into_iter()
            .try_for_each(|it| self.journal.fetch(home_lock, it))?;
        self.check_fresh(&plan, &view, job)?;
        let id = queued.map_or_else(|| self.journal.next_id(), |queued| Ok(queued.id))?;
        let mut record = Record { id, ..plan.record.clone() };
        if plan.must_wait(&view.presence) {
            if record.action == Action::Sync {
                // Planned again, it leaves out what must wait.
                return Err(Error::StalePlan);
            }
            if let Some(erased) = record.erases.first() {
                // DSH may add to it meanwhile, and the user agreed to erase only what is there now.
                let id = erased.clone();
                return Err(match view.presence.activity(erased) {
                    Some(_) => Error::SessionHeld { id },
                    None => Error::DshRunning { id },
                });
            }
            record = record.queued(StoredRequest::of(&plan.request));
            record.previewed = queued.map_or(plan.extents, |queued| queued.previewed.clone());
            self.journal.save(home_lock, &record)?;
            plan.effect.waits = Waits::Everything;
        } else {
            let staging = self.journal.holding_folder(&HoldingArea::Staging(plan.name.clone()));
            if let Some(queued) = queued {
                // A rollback returns it to the queue.
                record.replaying = Some(StoredRequest::of(&plan.request));
                record.previewed.clone_from(&queued.previewed);
            }
            let result = self.carry_out(home_lock, &view, &plan, &mut record, job);
            // After a rollback that failed, recovery still needs to see what is staged.
            let saved = self.journal.record(record.id).ok().flatten();
            if saved.is_none_or(|saved| saved.state != RecordState::Applying) {
                let _ = files::remove(&staging);
            }
            let Effect { notes, skipped, .. } = result?;
            plan.effect.notes.extend(notes);
            plan.effect.skipped.extend(skipped);
            plan.effect.waits = if !record.intents.is_empty() && record.conflict.is_none() {
                Waits::Registry
            } else {
                Waits::Nothing
            };
        }
        Ok(Outcome { operation: Some(record.to_operation(self.journal)), effect: plan.effect })
    }

    /// The preview that the user confirmed is the plan that runs, or none does.
    fn check_fresh(&self, plan: &Plan, view: &HomeView, job: &Job) -> Result<()> {
        let steps = &plan.record.steps;
        let leaving =
            steps.iter().filter(|step| step.direction == Direction::Out).map(|step| &step.location);
        let leaving: std::collections::HashSet<_> = leaving.collect();
        let can_go_in = |step: &Step| {
            let is_there = matches!(step.holding, HoldingArea::Staging(_)) || !self.is_taken(step);
            let copies = if step.area == StepKind::Session {
                view.copies(&step.session)
            } else {
                Vec::new()
            };
            is_there && copies.iter().all(|copy| leaving.contains(&copy.location))
        };
        let is_fresh = steps.iter().filter(|step| step.direction == Direction::In).all(can_go_in)
            && self.are_as_expected(plan)?
            && (plan.unneeded.is_empty()
                || self.journal.needed_attachments(job)?.is_disjoint(&plan.unneeded))
            && plan.undone.iter().all(|undone| {
                self.journal.record(undone.id).is_ok_and(|now| now.as_ref() == Some(undone))
            });
        if is_fresh { Ok(()) } else { Err(Error::StalePlan) }
    }

    fn are_as_expected(&self, plan: &Plan) -> Result<bool> {
        for (path, expected) in &plan.expected {
            if PathState::at(path)? != *expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns only what the preview could not know.
    fn carry_out(
        &self,
        home_lock: &HomeLock,
        view: &HomeView,
        plan: &Plan,
        record: &mut Record,
        job: &Job,
    ) -> Result<Effect> {
        let attachments = self.stage(plan, record, job)?;
        if plan.saw_newer_dsh {
            self.home.remember_newer_dsh()?;
        }
        let locks = self.lock_sessions(&record.steps, &self.presence(view))?;
        let presence = self.presence(view);
        if !self.are_as_expected(plan)? || plan.must_wait(&presence) {
            return Err(Error::StalePlan);
        }
        let update = self.prepare_registry_update(&presence, record)?;
        if let Some(conflict) =
            record.known_conflict().filter(|_| record.steps.is_empty() && plan.undone.is_none())
        {
            return Err(conflict);
        }
        job.proceed()?;
        self.journal.save(home_lock, record)?;
        if let Err(error) = file_copy::carry_out(plan, job).and_then(|()| {
            self.advance(home_lock, &locks, view, plan, record, &attachments, update)
        }) {
            file_copy::take_back(record, self.features);
            self.go_back(home_lock, &locks, &self.way_back(&record.steps))?;
            self.abandon(home_lock, record)?;
            return Err(error);
        }
        let notes =
            plan.undone.iter().flat_map(|it| file_copy::take_back(it, self.features)).collect();
        let mut effect = Effect { notes, ..Effect::default() };
        if let Err(error) = self.conclude(home_lock, record, &mut effect) {
            if record.action.erases() {
                return Err(error);
            }
            // The change is made, and recovery completes its bookkeeping.
            effect.notes.push(not_cleared(self.journal.root(), &error));
        }
        Ok(effect)
    }

    /// Builds all that is new, outside the sessions root, and reads it back. Returns the files of
    /// the plan's attachments.
    pub(super) fn stage(
        &self,
        plan: &Plan,
        record: &mut Record,
        job: &Job,
    ) -> Result<Vec<PathBuf>> {
        let holding = HoldingArea::Staging(plan.name.clone());
        let (total, done) = (plan.builds.len() + plan.attachments.len(), AtomicUsize::new(0));
        let progress =
            || job.report(Phase::Writing, done.fetch_add(1, Ordering::Relaxed) + 1, total);
        let file_of = |at| self.journal.holding_folder(&holding).join(format!("attachment-{at}"));
        let attachments: Vec<_> = (0..plan.attachments.len()).map(file_of).collect();
        let new_attachments =
            attachments.iter().cloned().zip(plan.attachments.iter().map(|it| &it.1));
        let builds =
            plan.builds.iter().map(|(at, build)| (self.journal.held_path(&holding, at), build));
        let builds: Vec<_> = new_attachments.chain(builds).collect();
        // Threads that each made a folder in the same project would wait for one another.
        let sessions =
            record.steps.iter().filter(|it| it.area == StepKind::Session && it.holding == holding);
        files::create_folders(sessions.map(|it| self.journal.held_path(&holding, &it.location)))?;
        with_disk_threads(total, || {
            builds
                .par_iter()
                .try_for_each(|(path, build)| build(path, job).and_then(|()| progress()))
        })?;
        self.read_back(plan, record)?;
        Ok(attachments)
    }

    /// Checks what has been built, and stamps each step in.
    fn read_back(&self, plan: &Plan, record: &mut Record) -> Result<()> {
        let (holding, reader) =
            (HoldingArea::Staging(plan.name.clone()), self.catalogue.staged_reader());
        let mut steps: Vec<_> = record.steps.iter_mut().collect();
        steps.retain(|step| step.direction == Direction::In && step.stamp.is_none());
        let path_of = |step: &Step| self.journal.held_path(&step.holding, &step.location);
        let read = |step: &&mut Step| {
            let path = path_of(step);
            if step.area != StepKind::Session {
                return Ok(ContentStamp::of_file(&path));
            }
            let (entry, is_copy) =
                (reader.read(&path, &step.location)?, plan.copies.contains(&step.location));
            if step.holding == holding && (entry.is_some() || !is_copy) {
                self.check_built(step, entry.as_ref(), is_copy)?;
            }
            Ok(entry.as_ref().map(ContentStamp::of))
        };
        let size = |step: &&mut Step| files::size_of_tree(&path_of(step));
        let stamps: Vec<Result<_>> =
            Job::default().map_in_parallel(Phase::Reading, &steps, size, read)?;
        for (step, stamp) in steps.into_iter().zip(stamps) {
            step.stamp = stamp?;
        }
        reader.finish();
        Ok(())
    }

    fn check_built(&self, step: &Step, entry: Option<&SessionEntry>, is_copy: bool) -> Result<()> {
        let tolerated = if is_copy { Severity::WillNotOpen } else { Severity::Harmless };
        let faults = entry.map(|entry| {
            [health::in_log(entry), health::in_placement(entry, self.home, None)].concat()
        });
        let detail = match faults
            .map(|faults| faults.into_iter().find(|fault| fault.severity > tolerated))
        {
            Some(None) => return Ok(()),
            Some(Some(fault)) => fault.detail,
            None => "no log was written".to_owned(),
        };
        Err(Error::Unrepairable { id: step.session.clone(), detail })
    }

    /// The part of applying that a rollback can take back.
    #[expect(
        clippy::too_many_arguments,
        reason = "it is one stretch of `carry_out`, split off to be rolled back"
    )]
    fn advance(
        &self,
        home_lock: &HomeLock,
        locks: &OperationLocks,
        view: &HomeView,
        plan: &Plan,
        record: &mut Record,
        attachments: &[PathBuf],
        update: RegistryUpdate,
    ) -> Result<()> {
        for (entry, manifest) in &plan.trash_manifests {
            self.journal.write_trash_manifest(home_lock, entry, manifest.clone())?;
        }
        for step in record.steps.iter().filter(|step| step.direction == Direction::In) {
            files::create_parent(&step.live_path(self.home))?;
        }
        for folder in record.folders.iter().filter(|_| record.undoes.is_none()) {
            std::fs::create_dir_all(folder).at(folder)?;
        }
        // These stay whatever happens: other sessions may share them from this moment on.
        for ((references, _), file) in plan.attachments.iter().zip(attachments) {
            references
                .iter()
                .try_for_each(|reference| self.home.store_attachment(reference, file))?;
        }
        self.take_all(locks, &record.steps, &plan.expected)?;
        self.update_registry(home_lock, view, record, update)
    }
}
