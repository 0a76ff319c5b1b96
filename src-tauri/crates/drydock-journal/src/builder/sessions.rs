//! Steps for the folders of sessions, and the checks that come before them.

use std::path::Path;
use std::sync::Arc;

use drydock_base::api::{Action, Activity, Error, Job, Notice, Operation, Result, Waits};
use drydock_catalogue::{RegistryAccess, SessionEntry};
use dsh_home::Location;
use dsh_home::registry::Intent;
use dsh_log::{Code, Header};

use super::PlanBuilder;
use crate::plan::{BuildFn, PathState};
use crate::record::SessionProgress;
use crate::step::{Direction, Step};
use crate::trash::manifest::TrashedSession;
use crate::{ContentStamp, HoldingArea, StepKind, TrashManifest};

/// DSH took no lock before it wrote this format.
pub(crate) const FIRST_LOCKED_FORMAT: u32 = 3;

impl PlanBuilder<'_> {
    /// For what drops messages: a queued change may drop only those that its preview showed.
    pub fn check_not_continued(&self, entry: &SessionEntry) -> Result<()> {
        if self.queued.is_some_and(|queued| queued.is_outdated_by(entry)) {
            return Err(Error::ContinuedSince { id: entry.id() });
        }
        Ok(())
    }

    /// For what names messages or turns by their numbers, which a queued change may yet alter.
    pub fn check_numbers_stay(&self, entry: &SessionEntry) -> Result<()> {
        let renumbers = |operation: &Operation| {
            operation.waits == Waits::Everything
                && matches!(
                    operation.action,
                    Action::Compact | Action::Repair | Action::Rewind | Action::Undo
                )
                && operation.sessions.iter().any(|subject| subject.id == entry.id())
        };
        if self.queued.is_none() && self.view.pending.operations.iter().any(renumbers) {
            return Err(Error::ChangeWaits { id: entry.id() });
        }
        Ok(())
    }

    pub fn check_not_held(&self, entry: &SessionEntry) -> Result<()> {
        self.check_not_in_store(&entry.id())?;
        if self.view.presence.bars(entry) {
            return Err(Error::SessionHeld { id: entry.id() });
        }
        self.check_idle(entry)
    }

    /// For a change that is not to be queued. `is_move` if the session's folder changes.
    pub fn check_can_change_now(&self, entry: &SessionEntry, is_move: bool) -> Result<()> {
        self.check_not_held(entry)?;
        let presence = &self.view.presence;
        let needs_link = is_move
            || entry.summary.format < FIRST_LOCKED_FORMAT
            || presence.held.contains(&entry.location);
        if needs_link && matches!(presence.registry_access(), RegistryAccess::Blocked) {
            return Err(Error::DshRunning { id: entry.id() });
        }
        Ok(())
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
        let stays = self.sessions_leaving < self.view.contents.entries.len();
        let misplaced = drydock_catalogue::health::in_placement(
            copy,
            &self.view.home,
            stays.then_some(self.view.encoding),
        );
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
        match (direction, area) {
            (_, StepKind::Rows) | (Direction::In, StepKind::File) => {}
            (Direction::In, _) => _ = self.entering.insert(session.clone()),
            (Direction::Out, _) => _ = self.leaving.insert(location.clone()),
        }
        self.plan.record.steps.push_mut(Step {
            direction,
            area,
            session,
            derived: Vec::new(),
            location,
            file: None,
            rows: None,
            holding,
            stamp: None,
            unknown: Default::default(),
        })
    }

    pub fn is_leaving(&self, location: &Location) -> bool {
        self.leaving.contains(location)
    }

    fn take_out(&mut self, entry: &SessionEntry, holding: HoldingArea) {
        self.expect_unchanged(entry);
        self.sessions_leaving += usize::from(!self.is_leaving(&entry.location));
        self.plan.saw_newer_dsh |=
            entry.is_sign_of_newer_dsh() && self.plan.record.undoes.is_none();
        self.add_step(Direction::Out, StepKind::Session, &entry.id(), &entry.location, holding);
    }

    /// Neither DSH nor anything else may write to the session between the plan and its steps.
    pub(super) fn expect_unchanged(&mut self, entry: &SessionEntry) {
        // DSH may be writing to it without holding a lock.
        self.plan.needs_link |= entry.summary.format < FIRST_LOCKED_FORMAT;
        self.plan.needs_link |= self.view.presence.held.contains(&entry.location);
        self.plan.needs_dsh_stopped |= self.view.presence.bars(entry);
        self.plan.expected.insert(entry.path.clone(), PathState::Folder(entry.folder.clone()));
        self.plan.extents.insert(entry.id(), SessionProgress::of(entry));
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
        self.plan.expected.insert(path.clone(), PathState::at(&path)?);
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
        self.list_session(copy.to_affected());
    }

    /// Puts back what `step` set aside, which is no session.
    pub(crate) fn put_back_other(&mut self, step: &Step) {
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

    /// Moves `family`, a session and its subagents, into the trash as the entry `name`.
    pub fn trash(&mut self, family: &[Arc<SessionEntry>], name: &str) {
        let view = self.view;
        let mut sessions = Vec::new();
        for entry in family {
            self.take_out(entry, HoldingArea::Trash(name.to_owned()));
            self.list_session(entry.to_affected());
            sessions.push(TrashedSession::new(entry, view.registry.placement(&entry.id())));
            if view.copies(&entry.id()).iter().all(|copy| self.leaving.contains(&copy.location)) {
                self.add_intents(Intent::forget(&entry.id()));
            }
        }
        self.plan
            .trash_manifests
            .push((name.to_owned(), TrashManifest::of(self.plan.record.time, sessions)));
    }

    /// What is built at `location` is an exact copy, and so is not checked inside.
    pub fn mark_as_copy(&mut self, location: Location) {
        self.plan.copies.insert(location);
    }
}
