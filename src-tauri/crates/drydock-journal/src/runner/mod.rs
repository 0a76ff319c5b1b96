//! Makes plans, and carries them out.

mod apply;
mod conclude;
mod erase;
mod erase_secrets;
mod interrupt;
mod locks;
mod registry;
mod replay;
mod steps;
mod threads;
mod titles;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use drydock_base::Environment;
use drydock_base::api::{Action, Error, Job, Outcome, ReplayResult, Request, Result};
use drydock_catalogue::{Catalogue, HomeView, RefreshScope, SessionData};
use dsh_home::Home;
use dsh_log::erase::TextEraser;

pub use self::titles::update_titles;
use crate::record::Record;
use crate::step::Step;
use crate::{IdMatch, Journal, Plan, PlanBuilder, SecretErasure, StepKind};

/// What the journal needs of the features, which lie above it.
pub trait Features: Sync {
    /// The home as `request` needs to see it.
    fn view_for(&self, request: &Request, job: &Job) -> Result<Arc<HomeView>>;
    fn plan(&self, draft: &mut PlanBuilder, request: Request) -> Result<()>;
    /// All that must be erased with a session.
    fn session_data(&self) -> Vec<&dyn SessionData>;
    /// Writes the backup or the vault at `path` anew without `sessions`.
    fn erase_from_backup(&self, path: &Path, sessions: &[String]) -> Result<()>;
    /// The SHA-256 of each file that the backup at `path`, which is in a vault, has now. In hex.
    fn checksums_in_vault(&self, path: &Path) -> HashSet<String>;
    /// Called before any of them is erased.
    fn note_erased_secrets(&self, erasure: &SecretErasure) -> Result<()>;
    /// Returns why each backup that keeps the secrets does.
    fn erase_secrets_from_backups(&self, eraser: &TextEraser) -> Vec<Error>;
}

pub struct Runner<'a> {
    env: &'a Environment,
    home: &'a Home,
    journal: &'a Journal,
    catalogue: &'a Catalogue,
    features: &'a dyn Features,
}

impl<'a> Runner<'a> {
    pub fn new(journal: &'a Journal, catalogue: &'a Catalogue, features: &'a dyn Features) -> Self {
        Self { env: &journal.env, home: &journal.home, journal, catalogue, features }
    }

    /// It changes nothing, and replays nothing.
    pub fn plan(&self, request: Request, ids: IdMatch, job: &Job) -> Result<Plan> {
        self.build_plan(request, ids, None, job)
    }

    /// For a planner that has more to tell than its plan.
    pub fn plan_with<T>(
        &self,
        request: Request,
        job: &Job,
        planner: impl FnOnce(&mut PlanBuilder) -> Result<T>,
    ) -> Result<(Plan, T)> {
        self.run_planner(request, IdMatch::Exact, None, job, planner)
    }

    /// Runs `plan`, unless the files have changed since it was made.
    pub fn apply(&self, plan: Plan, job: &Job) -> Result<Outcome> {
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

    /// Finishes or rolls back an interrupted operation, and replays as much of the queue as can be.
    pub fn replay_queue(&self, job: &Job) -> Result<ReplayResult> {
        if !self.journal.has_unfinished_work() {
            return Ok(ReplayResult::default());
        }
        self.recover_and_replay(&self.journal.wait_for_lock()?, job)
    }

    /// The home as `record` needs to see it. One that moves no folder and erases nothing looks
    /// again only at its own sessions, so that it costs the same in a home of any size.
    fn view_around(&self, record: &Record, job: &Job) -> Result<Arc<HomeView>> {
        let has_only = |area| record.steps.iter().all(|step| step.area == area);
        if record.action.erases() || record.action == Action::Repair {
            self.catalogue.view(job)
        } else if has_only(StepKind::File) {
            self.catalogue.refresh(RefreshScope::Only(Vec::new()), job)
        } else if has_only(StepKind::Rows) && record.intents.is_empty() {
            self.catalogue.view_of_sessions(&Step::sessions(&record.steps), job)
        } else {
            self.catalogue.view(job)
        }
    }

    /// `queued` is the record of the request, if that is being replayed.
    fn build_plan(
        &self,
        request: Request,
        ids: IdMatch,
        queued: Option<&Record>,
        job: &Job,
    ) -> Result<Plan> {
        let planner = |draft: &mut PlanBuilder| self.features.plan(draft, request.clone());
        Ok(self.run_planner(request.clone(), ids, queued, job, planner)?.0)
    }

    fn run_planner<T>(
        &self,
        request: Request,
        ids: IdMatch,
        queued: Option<&Record>,
        job: &Job,
        planner: impl FnOnce(&mut PlanBuilder) -> Result<T>,
    ) -> Result<(Plan, T)> {
        self.journal.check_writable()?;
        let view = self.features.view_for(&request, job)?;
        let mut draft =
            PlanBuilder::new(self.journal, self.catalogue, &view, job, request, ids, queued);
        let more = planner(&mut draft)?;
        draft.guard_store()?;
        Ok((draft.finish()?, more))
    }
}
