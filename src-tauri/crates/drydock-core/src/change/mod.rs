//! The one way to change a home: plan, preview, journal, apply, read back.
//!
//! A plan is a list of steps, each the renaming of one session's folder, and a list of intents for
//! the registry. A folder always leaves before its replacement enters, so DSH can start between any
//! two steps. Undo, rollback and recovery work from those two lists, whatever the operation was.

mod apply;
mod conclude;
mod delivery;
mod door;
mod draft;
mod erase;
mod erase_elsewhere;
mod ids;
#[cfg(test)]
mod interruption_tests;
mod kit_trash;
mod plan;
mod plugin_files;
mod record;
mod replay;
mod single_files;
mod steps;
mod store;
mod trash;
pub mod undo;
mod undo_copies;
pub mod versioned;

pub use self::delivery::CopyPolicy;
pub use self::draft::PlanBuilder;
pub use self::plan::{PathState, Plan};
pub use self::record::*;
pub use self::store::{HomeLock, Journal};
pub use self::trash::TRASH_MANIFEST;
pub use self::undo_copies::UndoCopy;
use crate::api::{Action, Error, Job, Operation, Outcome, Preview, ReplayResult, Request, Result};
use crate::{Drydock, operations};

/// How many previews can be open at once.
const KEPT_PLANS: usize = 8;

impl Drydock {
    /// Says what `request` would do. It changes nothing, and replays nothing.
    pub fn preview(&self, request: Request, job: &Job) -> Result<Preview> {
        let plan = self.plan(request, None, job)?;
        let preview = plan.preview();
        let mut plans = self.plans.lock();
        plans.insert(0, plan);
        plans.truncate(KEPT_PLANS);
        Ok(preview)
    }

    /// Drops the plan of a preview that is not wanted, with the files that it has unpacked or opened.
    pub fn discard(&self, plan: &str) {
        self.plans.lock().retain(|kept| kept.name != plan);
    }

    /// Runs the plan of a preview, unless the files have changed since.
    pub fn apply(&self, plan: &str, job: &Job) -> Result<Outcome> {
        let plan = self
            .plans
            .lock()
            .extract_if(.., |kept| kept.name == plan)
            .next()
            .ok_or(Error::StalePlan)?;
        if plan.is_empty() {
            return Ok(Outcome { operation: None, effect: plan.effect });
        }
        let home_lock = self.journal.wait_for_lock()?;
        self.recover_and_replay(&home_lock, job)?;
        let is_repair = plan.record.action == Action::Repair;
        let outcome = self.run(&home_lock, plan, None, job)?;
        if is_repair && self.journal.has_unfinished_work() {
            // Queued changes may have been waiting for it. If they fail, they say so themselves.
            let _ = self.recover_and_replay(&home_lock, job);
        }
        Ok(outcome)
    }

    /// Plans `request` and runs that at once.
    pub fn perform(&self, request: Request, job: &Job) -> Result<Outcome> {
        const ATTEMPTS: usize = 3;
        let attempt = || {
            self.replay_queue(job)?;
            self.apply(&self.preview(request.clone(), job)?.plan, job)
        };
        // Nobody has confirmed this plan, so one that DSH or another Drydock made stale is made anew.
        let fresh = std::iter::repeat_with(attempt)
            .take(ATTEMPTS)
            .find(|outcome| !matches!(outcome, Err(Error::StalePlan)));
        fresh.unwrap_or(Err(Error::StalePlan))
    }

    /// Finishes or rolls back an interrupted operation, and replays as much of the queue as can be.
    pub fn replay_queue(&self, job: &Job) -> Result<ReplayResult> {
        if !self.journal.has_unfinished_work() {
            return Ok(ReplayResult::default());
        }
        self.recover_and_replay(&self.journal.wait_for_lock()?, job)
    }

    /// Newest first.
    pub fn history(&self) -> Result<Vec<Operation>> {
        Ok(self.journal.records()?.rev().map(|record| record.to_operation(&self.journal)).collect())
    }

    /// `queued` is the record of the request, if that is being replayed.
    fn plan(&self, request: Request, queued: Option<&Record>, job: &Job) -> Result<Plan> {
        self.journal.check_writable()?;
        let view = match &request {
            Request::Repair { ids, .. } => self.reread(ids, job)?,
            _ => self.view(job)?,
        };
        let mut draft = PlanBuilder::new(self, &view, job, request.clone(), queued);
        operations::plan(&mut draft, request)?;
        draft.guard_store()?;
        draft.finish()
    }
}
