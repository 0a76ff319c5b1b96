//! How an operation says what it wants done.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use dsh_home::Location;
use dsh_home::registry::Intent;
use dsh_log::{Code, FORMAT, Header};

use super::plan::{BuildFn, PathState, Plan};
use super::{
    ContentStamp, Direction, HoldingArea, Journal, Record, RecordState, SessionProgress, Step,
    StepKind, TrashManifest, TrashedSession,
};
use crate::api::*;
use crate::catalogue::SessionEntry;
use crate::presence::RegistryAccess;
use crate::snapshot::HomeView;
use crate::{Drydock, health};

/// DSH took no lock before it wrote this format.
const FIRST_LOCKED_FORMAT: u32 = 3;

/// A plan in the making. Operations describe themselves through it, and touch no file.
pub struct PlanBuilder<'a> {
    pub drydock: &'a Drydock,
    pub view: &'a HomeView,
    pub job: &'a Job,
    pub plan: Plan,
    /// The record of the request, if that is being replayed.
    pub(super) queued: Option<&'a Record>,
    /// The folders that leave the home, and the ids that enter it.
    leaving: HashSet<Location>,
    entering: HashSet<String>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(
        drydock: &'a Drydock,
        view: &'a HomeView,
        job: &'a Job,
        request: Request,
        queued: Option<&'a Record>,
    ) -> Self {
        let record = Record {
            id: 0,
            action: request.action(),
            undoes: None,
            time: drydock.env.now().as_millisecond(),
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
        };
        let plan = Plan {
            name: drydock.new_folder_name(),
            request,
            record,
            effect: Effect::default(),
            expected: Vec::new(),
            extents: BTreeMap::new(),
            builds: Vec::new(),
            attachments: Vec::new(),
            copies: HashSet::new(),
            unneeded: HashSet::new(),
            file_copies: Vec::new(),
            trash_manifests: Vec::new(),
            undone: None,
            needs_dsh_stopped: false,
            needs_link: false,
            risks_worktree: false,
            saw_newer_dsh: false,
        };
        let (leaving, entering) = Default::default();
        Self { drydock, view, job, plan, queued, leaving, entering }
    }

    pub fn journal(&self) -> &'a Journal {
        &self.drydock.journal
    }

    pub fn finish(mut self) -> Result<Plan> {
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
        let inverse: Vec<_> = self
            .plan
            .record
            .intents
            .iter()
            .flat_map(|intent| registry.apply(intent, self.drydock.env.now()))
            .collect();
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

    /// For what drops messages: a queued change may drop only those that its preview showed.
    pub fn check_not_continued(&self, entry: &SessionEntry) -> Result<()> {
        if self.queued.is_some_and(|queued| queued.is_outdated_by(entry)) {
            return Err(Error::ContinuedSince { id: entry.id() });
        }
        Ok(())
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

    pub fn check_not_held(&self, entry: &SessionEntry) -> Result<()> {
        self.check_not_in_store(&entry.id())?;
        if self.view.presence.bars(entry) {
            return Err(Error::SessionHeld { id: entry.id() });
        }
        self.check_idle(entry)
    }

    pub fn check_idle(&self, entry: &SessionEntry) -> Result<()> {
        let id = entry.id();
        match self.view.presence.activity(&id) {
            Some(Activity::Idle) | None => Ok(()),
            Some(activity) => Err(Error::SessionBusy { id, activity }),
        }
    }

    pub fn is_entering(&self, id: &str) -> bool {
        self.entering.contains(id)
    }

    /// Checks that an exact copy can be put back without overwriting anything.
    pub fn check_free(&self, copy: &SessionEntry) -> Result<()> {
        self.check_not_in_store(&copy.id())?;
        let occupant = self.view.contents.entries.get_as_stored(&copy.location);
        if occupant
            .into_iter()
            .chain(self.view.copies(&copy.id()))
            .all(|entry| self.is_leaving(&entry.location))
        {
            Ok(())
        } else {
            Err(Error::SessionExists { id: copy.id() })
        }
    }

    /// Whether DSH would list no session at all with an exact copy put back.
    pub fn would_stop_dsh(&self, copy: &SessionEntry) -> bool {
        let stays =
            self.view.contents.entries.iter().any(|entry| !self.is_leaving(&entry.location));
        let misplaced =
            health::in_placement(copy, &self.view.home, stays.then_some(self.view.encoding));
        !misplaced.is_empty() || copy.summary.has(Code::RetiredHeaderField)
    }

    pub(super) fn add_step(
        &mut self,
        direction: Direction,
        area: StepKind,
        session: &str,
        location: &Location,
        holding: HoldingArea,
    ) -> &mut Step {
        let (session, location) = (session.to_owned(), location.clone());
        match direction {
            Direction::In => area != StepKind::File && self.entering.insert(session.clone()),
            Direction::Out => self.leaving.insert(location.clone()),
        };
        self.plan.record.steps.push_mut(Step {
            direction,
            area,
            session,
            derived: Vec::new(),
            location,
            file: None,
            holding,
            stamp: None,
        })
    }

    pub fn is_leaving(&self, location: &Location) -> bool {
        self.leaving.contains(location)
    }

    fn take_out(&mut self, entry: &SessionEntry, holding: HoldingArea) {
        // DSH may be writing to it without holding a lock.
        self.plan.needs_link |= entry.summary.format < FIRST_LOCKED_FORMAT;
        self.plan.needs_link |= self.view.presence.held.contains(&entry.location);
        self.plan.needs_dsh_stopped |= self.view.presence.bars(entry);
        self.plan.expected.push((entry.path.clone(), PathState::Folder(entry.folder.clone())));
        self.plan.extents.insert(entry.id(), SessionProgress::of(entry));
        self.plan.saw_newer_dsh |=
            entry.is_sign_of_newer_dsh() && self.plan.record.undoes.is_none();
        self.add_step(Direction::Out, StepKind::Session, &entry.id(), &entry.location, holding);
    }

    /// Keeps a folder that the plan replaces, for undo.
    pub fn set_aside(&mut self, entry: &SessionEntry) {
        self.take_out(entry, HoldingArea::Undo(self.plan.name.clone()));
    }

    /// Records that the new session `id` is made from what was set aside of `source`.
    pub fn derive(&mut self, id: &str, source: &str) {
        let steps = self
            .plan
            .record
            .steps
            .iter_mut()
            .filter(|step| step.direction == Direction::Out && step.session == source);
        steps.for_each(|step| step.derived.push(id.to_owned()));
    }

    /// Like [`Self::set_aside`], for a file or folder that is not in the catalogue.
    pub fn set_aside_other(
        &mut self,
        area: StepKind,
        location: &Location,
        session: &str,
    ) -> Result<()> {
        let path = area.path(&self.view.home, location);
        self.plan.expected.push((path.clone(), PathState::at(&path)?));
        self.add_step(
            Direction::Out,
            area,
            session,
            location,
            HoldingArea::Undo(self.plan.name.clone()),
        );
        self.add_notice(Notice::SetAside { path: path.display().to_string() });
        Ok(())
    }

    /// Puts back an exact copy that [`Self::check_free`] has passed.
    pub fn put_back(&mut self, copy: &SessionEntry, holding: HoldingArea) {
        self.add_step(Direction::In, StepKind::Session, &copy.id(), &copy.location, holding)
            .stamp = Some(ContentStamp::of(copy));
        self.list_session(Affected::of(copy));
    }

    /// Puts back what `step` set aside, which is no session.
    pub fn put_back_other(&mut self, step: &Step) {
        self.add_step(
            Direction::In,
            step.area,
            &step.session,
            &step.location,
            step.holding.clone(),
        );
    }

    /// Adds the session that `header` describes, whose folder `build_fn` builds.
    pub fn build(&mut self, header: &Header, location: Location, build_fn: BuildFn) {
        self.add_step(
            Direction::In,
            StepKind::Session,
            &header.id,
            &location,
            HoldingArea::Staging(self.plan.name.clone()),
        );
        self.plan.builds.push((location, build_fn));
    }

    /// Has `more` add to the folder that was last given a recipe.
    pub fn extend_last_build(&mut self, more: BuildFn) {
        if let Some((location, build_fn)) = self.plan.builds.pop() {
            let both = move |folder: &Path, job: &Job| {
                build_fn(folder, job).and_then(|()| more(folder, job))
            };
            self.plan.builds.push((location, Box::new(both)));
        }
    }

    /// Adds session `id` exactly as it once was. Only where it lies is checked.
    pub fn build_copy(&mut self, id: &str, location: Location, build_fn: BuildFn) {
        self.build(&Header::new(id, 0, None), location.clone(), build_fn);
        self.plan.copies.insert(location);
    }

    /// Adds a file to the home, outside the sessions root.
    pub fn build_file(&mut self, location: Location, build_fn: BuildFn) {
        self.add_step(
            Direction::In,
            StepKind::Home,
            "",
            &location,
            HoldingArea::Staging(self.plan.name.clone()),
        );
        self.plan.builds.push((location, build_fn));
    }

    pub fn create_folder(&mut self, path: String) {
        if !self.plan.record.folders.iter().any(|folder| folder == Path::new(&path)) {
            self.plan.record.folders.push(path.clone().into());
            self.add_notice(Notice::FolderCreated { path });
        }
    }

    /// Moves `family`, a session and its subagents, into the trash as the entry `name`.
    pub fn trash(&mut self, family: &[Arc<SessionEntry>], name: &str) {
        let view = self.view;
        let mut sessions = Vec::new();
        for entry in family {
            self.take_out(entry, HoldingArea::Trash(name.to_owned()));
            self.list_session(Affected::of(entry));
            sessions.push(TrashedSession::new(entry, view.registry.placement(&entry.id())));
            if view.copies(&entry.id()).iter().all(|copy| self.leaving.contains(&copy.location)) {
                self.add_intents(Intent::forget(&entry.id()));
            }
        }
        self.plan
            .trash_manifests
            .push((name.to_owned(), TrashManifest::of(self.plan.record.time, sessions)));
    }
}

impl Affected {
    /// A session that is yet to be written.
    pub(crate) fn of_header(header: &Header) -> Self {
        Self {
            id: header.id.clone(),
            title: None,
            kind: SessionKind::of(header),
            parent: header.parent.clone(),
            created_at: Some(header.created_at),
            cwd: header.cwd.clone(),
            turns: 0,
            bytes: 0,
            bytes_after: None,
            source_id: None,
            repair: None,
        }
    }

    pub(crate) fn of(entry: &SessionEntry) -> Self {
        Self {
            id: entry.id(),
            title: entry.summary.title.clone(),
            kind: entry.header().map_or(SessionKind::Main, SessionKind::of),
            parent: entry.header().and_then(|header| header.parent.clone()),
            created_at: entry.header().map(|header| header.created_at),
            cwd: entry.cwd().map(str::to_owned),
            turns: entry.summary.turns,
            bytes: entry.folder.bytes,
            bytes_after: None,
            source_id: None,
            repair: None,
        }
    }
}

impl Drydock {
    /// Unique, and in order of time.
    pub(crate) fn new_folder_name(&self) -> String {
        let random = uuid::Uuid::new_v4().simple().to_string();
        format!("{}-{}", self.env.now().strftime("%Y%m%d-%H%M%S"), &random[..10])
    }
}
