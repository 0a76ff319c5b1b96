//! Previews and applies changes. Here the journal is given the features that it must not know.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use drydock_base::api::{
    Action, Error, Job, MessageChoice, Outcome, Preview, ReplayResult, Request, Result,
};
use drydock_catalogue::{Erasure, HomeView, RefreshScope, SessionData};
use drydock_journal::{Features, Plan, PlanBuilder, Runner, SecretErasure};
use dsh_log::erase::TextEraser;
use parking_lot::Mutex;

use crate::Drydock;

/// How many previews can be open at once.
const KEPT_PLANS: usize = 8;

/// The plans of the last few previews, newest first.
#[derive(Default)]
pub(crate) struct Previews(Mutex<Vec<Plan>>);

impl SessionData for Previews {
    fn erase(&self, _: &mut Erasure) -> Result<()> {
        self.0.lock().clear();
        Ok(())
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase(erasure)
    }
}

impl Drydock {
    /// Says what `request` would do. It changes nothing, and replays nothing.
    pub fn preview(&self, request: Request, job: &Job) -> Result<Preview> {
        let plan = self.runner().plan(request, self.ids, job)?;
        let preview = plan.preview();
        let mut plans = self.previews.0.lock();
        plans.insert(0, plan);
        plans.truncate(KEPT_PLANS);
        Ok(preview)
    }

    /// Drops the plan of a preview that is not wanted, with the files that it has unpacked or opened.
    pub fn discard(&self, plan: &str) {
        self.previews.0.lock().retain(|kept| kept.name() != plan);
    }

    /// Runs the plan of a preview, unless the files have changed since.
    pub fn apply(&self, plan: &str, job: &Job) -> Result<Outcome> {
        let plan = self.previews.0.lock().extract_if(.., |kept| kept.name() == plan).next();
        self.runner().apply(plan.ok_or(Error::StalePlan)?, job)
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

    /// For a caller that is about to perform `request` unconfirmed: the preview that the user must
    /// see first, if there is one. See [`Preview::risks_worktree`].
    pub fn preview_if_worktree_at_risk(&self, request: &Request, job: &Job) -> Option<Preview> {
        let may_archive = matches!(
            request,
            Request::Archive { .. } | Request::PutAwayWorkspace { .. } | Request::Undo { .. }
        );
        if !may_archive {
            return None;
        }
        // Performing it reports any error, after finishing what was interrupted.
        let preview = self.preview(request.clone(), job).ok()?;
        self.discard(&preview.plan);
        preview.risks_worktree.then_some(preview)
    }

    /// Finishes or rolls back an interrupted operation, and replays as much of the queue as can be.
    pub fn replay_queue(&self, job: &Job) -> Result<ReplayResult> {
        self.runner().replay_queue(job)
    }

    pub(crate) fn runner(&self) -> Runner<'_> {
        Runner::new(&self.journal, &self.catalogue, self)
    }
}

impl Features for Drydock {
    fn view_for(&self, request: &Request, job: &Job) -> Result<Arc<HomeView>> {
        match request {
            Request::Repair { ids, .. } => self.catalogue.reread(ids, job),
            Request::Rename { id, .. } | Request::Hide { choice: MessageChoice { id, .. }, .. } => {
                self.catalogue.view_of_sessions(&[id], job)
            }
            _ => self.catalogue.view(job),
        }
    }

    fn plan(&self, draft: &mut PlanBuilder, request: Request) -> Result<()> {
        let erases_secrets = request.action() == Action::EraseSecrets;
        drydock_operations::plan(draft, &self.backups, &self.chats, &self.search, request)?;
        if erases_secrets && draft.is_empty() {
            // No plan will clear the caches, which may have it from a log that is gone.
            self.catalogue.refresh_list(RefreshScope::Only(Vec::new()), draft.job)?;
            self.search.erase_absent(draft.view)?;
        }
        Ok(())
    }

    fn session_data(&self) -> Vec<&dyn SessionData> {
        vec![
            &self.previews,
            &self.unpacked,
            &*self.catalogue,
            &self.notes,
            &self.temporary_files,
            &self.search,
            &self.agent_exports,
            &self.old_caches,
        ]
    }

    fn erase_from_backup(&self, path: &Path, sessions: &[String]) -> Result<()> {
        self.backups.erase_sessions(path, sessions)
    }

    fn checksums_in_vault(&self, path: &Path) -> HashSet<String> {
        self.backups.checksums_in_vault(path)
    }

    fn note_erased_secrets(&self, erasure: &SecretErasure) -> Result<()> {
        self.backups.note_erased_secrets(erasure)
    }

    fn erase_secrets_from_backups(&self, eraser: &TextEraser) -> Vec<Error> {
        self.backups.erase_secrets(eraser)
    }
}
