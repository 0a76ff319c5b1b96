//! How a planner says what it wants done.

mod erasing;
mod ids;
pub(crate) mod plugin_files;
mod rows;
mod secrets;
mod sessions;
mod single_files;
mod sqlite_store;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use drydock_base::Environment;
use drydock_base::api::*;
use drydock_catalogue::{Catalogue, HomeView, RegistryAccess, SessionEntry};
use dsh_home::Location;
use dsh_home::registry::Intent;
use dsh_log::FORMAT;
use dsh_log::attachment::Digest;

pub use self::ids::IdMatch;
pub(crate) use self::sessions::FIRST_LOCKED_FORMAT;
use crate::record::{Record, RecordState};
use crate::step::Step;
use crate::{HoldingArea, Journal, Plan, StepKind};

/// A plan in the making. Operations describe themselves through it, and touch no file.
pub struct PlanBuilder<'a> {
    pub journal: &'a Journal,
    pub view: &'a HomeView,
    pub job: &'a Job,
    catalogue: &'a Catalogue,
    pub(crate) plan: Plan,
    ids: IdMatch,
    /// The record of the request, if that is being replayed.
    queued: Option<&'a Record>,
    /// The folders that leave the home, and the ids that enter it.
    leaving: HashSet<Location>,
    entering: HashSet<String>,
    /// How many of those folders are sessions of the view.
    sessions_leaving: usize,
    /// Of the attachments that the plan stores.
    stored_digests: HashSet<Digest>,
}

impl<'a> PlanBuilder<'a> {
    pub(crate) fn new(
        journal: &'a Journal,
        catalogue: &'a Catalogue,
        view: &'a HomeView,
        job: &'a Job,
        request: Request,
        ids: IdMatch,
        queued: Option<&'a Record>,
    ) -> Self {
        let record = Record {
            id: 0,
            action: request.action(),
            undoes: None,
            time: journal.env.now().as_millisecond(),
            subjects: Vec::new(),
            target: None,
            state: RecordState::Applying,
            replaying: None,
            steps: Vec::new(),
            intents: Vec::new(),
            inverse: Vec::new(),
            folders: Vec::new(),
            delivered: Vec::new(),
            purges: Vec::new(),
            erases: Vec::new(),
            attachments: BTreeSet::new(),
            scrubs: Vec::new(),
            expires: Vec::new(),
            conflict: None,
            erased: false,
            closed: BTreeSet::new(),
            leaves: BTreeSet::new(),
            previewed: BTreeMap::new(),
            mappings: Vec::new(),
            is_automatic: false,
            unknown: Default::default(),
        };
        let plan = Plan {
            name: journal.env.new_folder_name(),
            request,
            record,
            effect: Effect::default(),
            expected: Default::default(),
            extents: BTreeMap::new(),
            builds: Vec::new(),
            attachments: Vec::new(),
            copies: HashSet::new(),
            unneeded: HashSet::new(),
            file_copies: Vec::new(),
            trash_manifests: Vec::new(),
            secrets: None,
            undone: None,
            needs_dsh_stopped: false,
            needs_link: false,
            risks_worktree: false,
            saw_newer_dsh: false,
        };
        let (leaving, entering, sessions_leaving, stored_digests) = Default::default();
        Self {
            journal,
            view,
            job,
            catalogue,
            plan,
            ids,
            queued,
            leaving,
            entering,
            sessions_leaving,
            stored_digests,
        }
    }

    pub fn env(&self) -> &'a Environment {
        &self.journal.env
    }

    /// Unique, and so of use in the name of a file that the plan adds.
    pub fn name(&self) -> &str {
        &self.plan.name
    }

    /// When the operation takes place.
    pub fn time(&self) -> i64 {
        self.plan.record.time
    }

    /// Whether it would change nothing so far.
    pub fn is_empty(&self) -> bool {
        self.plan.is_empty()
    }

    /// What to plan again if the operation has to wait. By default, the request as it was made.
    pub fn set_request(&mut self, request: Request) {
        self.plan.request = request;
    }

    /// What the history names beside the sessions, such as a folder or a file.
    pub fn set_target(&mut self, target: String) {
        self.plan.record.target = Some(target);
    }

    /// The folders that the operation sends elsewhere, which later restores follow.
    pub fn set_mappings(&mut self, mappings: Vec<Mapping>) {
        self.plan.record.mappings = mappings;
    }

    /// An undo reverses it only if it names it.
    pub fn mark_automatic(&mut self) {
        self.plan.record.is_automatic = true;
    }

    /// Under a running DSH, the operation is queued.
    pub fn require_dsh_stopped(&mut self) {
        self.plan.needs_dsh_stopped = true;
    }

    /// Under a running DSH that has no link, the operation is queued.
    pub fn require_link(&mut self) {
        self.plan.needs_link = true;
    }

    /// The home is to remember that a newer DSH has written its sessions.
    pub fn mark_newer_dsh(&mut self) {
        self.plan.saw_newer_dsh = true;
    }

    pub fn saw_newer_dsh(&self) -> bool {
        self.plan.saw_newer_dsh
    }

    /// What the preview says so far.
    pub fn effect(&self) -> &Effect {
        &self.plan.effect
    }

    /// Leaves a part of the batch out, and says why.
    pub fn skip(&mut self, subject: &str, title: Option<String>, error: Error) {
        self.plan.effect.skipped.push(Skipped::new(subject, title, error));
    }

    pub(crate) fn finish(mut self) -> Result<Plan> {
        let view = self.view;
        let mut projects = self
            .plan
            .record
            .steps
            .iter()
            .map(|step| view.home.sessions().join(step.location.project()));
        if let Some(link) = projects.find(|project| view.contents.linked_projects.contains(project))
        {
            return Err(Error::LinkedFolder { path: link.display().to_string() });
        }
        let is_built_log = |step: &Step| {
            step.area == StepKind::Session && matches!(step.holding, HoldingArea::Staging(_))
        };
        if self.plan.record.steps.iter().any(is_built_log) {
            if let Some(release) =
                view.presence.processes.iter().find_map(|dsh| dsh.outdated_release.clone())
            {
                return Err(Error::DshTooOld { release });
            }
            if view
                .sessions()
                .map(|entry| entry.summary.format)
                .max()
                .is_some_and(|newest| newest < FORMAT)
            {
                self.add_notice(Notice::NeedsNewerDsh {
                    release: dsh_home::FIRST_V4_RELEASE.to_owned(),
                });
            }
        }
        self.warn_of_worktrees();
        let mut registry = view.registry.clone();
        let inverse: Vec<_> =
            registry.apply_all(&self.plan.record.intents, self.env().now()).concat();
        let is_news = self.plan.record.action != Action::RestoreWorkspace;
        for intent in inverse.iter().filter(|_| is_news) {
            if let Intent::DropEmptyWorkspace { path } = intent {
                self.add_notice(Notice::NewWorkspace { path: path.clone() });
            }
        }
        self.plan.effect.waits = match view.presence.registry_access() {
            _ if self.plan.must_wait(&view.presence) => Waits::Everything,
            RegistryAccess::Blocked if !inverse.is_empty() => Waits::Registry,
            _ => Waits::Nothing,
        };
        let ids = self.plan.record.subjects.iter().map(|subject| subject.id.clone());
        self.plan.request.name_sessions(ids.collect());
        Ok(self.plan)
    }

    /// A newer DSH removes the worktrees that a session made when it archives that session.
    fn warn_of_worktrees(&mut self) {
        let view = self.view;
        let mut notes = Vec::new();
        for intent in &self.plan.record.intents {
            if let Intent::Archive { session } = intent
                && !view.membership.is_archived(session)
                && let Some(entry) = view.get(session)
            {
                for path in &entry.summary.worktrees {
                    if view.resolve_folder(path).is_some() {
                        let (session, path) = (session.clone(), path.clone());
                        notes.push(Notice::WorktreeAtRisk { session, path });
                    }
                }
            }
        }
        self.plan.risks_worktree = !notes.is_empty() && view.presence.is_running();
        self.plan.effect.notes.extend(notes);
    }

    /// Plans one part of a batch. If that fails, the part is skipped and the rest goes on, so
    /// `part` must do all its checking before it adds to the plan.
    pub fn attempt(
        &mut self,
        subject: &str,
        title: Option<&str>,
        part: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.job.proceed()?;
        match part(self) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => self.plan.effect.skipped.push(Skipped::new(
                subject,
                title.map(str::to_owned),
                error,
            )),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Like [`Self::attempt`], for a session that the history then names.
    pub fn attempt_on(
        &mut self,
        entry: &SessionEntry,
        part: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (id, title) = (entry.id(), entry.summary.title.as_deref());
        self.attempt(&id, title, |draft| part(draft).map(|()| draft.add_subject(&id, title)))
    }

    /// Names a session in the history.
    pub fn add_subject(&mut self, id: &str, title: Option<&str>) {
        self.plan.record.subjects.push(Subject::new(id.to_owned(), title.map(str::to_owned)));
    }

    /// As [`Self::add_subject`], for a chat that came from `origin`.
    pub fn add_imported_subject(&mut self, id: &str, title: Option<String>, origin: String) {
        self.plan.record.subjects.push(Subject { id: id.to_owned(), title, origin: Some(origin) });
    }

    /// Lists a session in the preview.
    pub fn list_session(&mut self, affected: Affected) {
        self.plan.effect.sessions.push(affected);
    }

    pub fn add_notice(&mut self, note: Notice) {
        if !self.plan.effect.notes.contains(&note) {
            self.plan.effect.notes.push(note);
        }
    }

    pub fn add_intents(&mut self, intents: impl IntoIterator<Item = Intent>) {
        self.plan.record.intents.extend(intents);
    }

    pub fn has_intents(&self) -> bool {
        !self.plan.record.intents.is_empty()
    }

    /// Takes the changes to the registry back out of the plan.
    pub fn take_intents(&mut self) -> Vec<Intent> {
        std::mem::take(&mut self.plan.record.intents)
    }

    /// Each new session goes to the top of its workspace, so the newest must be the last to go there.
    pub fn put_oldest_first(&mut self) {
        self.plan.effect.sessions.sort_by_key(|session| session.created_at);
        let sessions = self.plan.effect.sessions.iter().enumerate();
        let places: HashMap<_, _> =
            sessions.map(|(at, session)| (session.id.as_str(), at)).collect();
        let place = |intent: &Intent| places.get(intent.session()?).copied();
        self.plan.record.intents.sort_by_cached_key(place);
    }
}
