//! Steps for files that are no part of a session: attachments, a project's files, the schedule,
//! Drydock's own.

use std::io::Write;
use std::path::Path;

use drydock_base::api::{Action, Error, Notice, Result, Skipped};
use drydock_base::versioned;
use dsh_home::schedule::TaskSchedule;
use dsh_home::{At, Location, files};
use dsh_log::attachment::{Digest, Reference};

use super::PlanBuilder;
use crate::plan::{BuildFn, PathState};
use crate::record::Record;
use crate::step::{Direction, Step};
use crate::trash::manifest::TrashedFile;
use crate::{ContentStamp, HoldingArea, StepKind, TrashManifest};

impl PlanBuilder<'_> {
    /// `owner` is the session whose text it holds, and with which it is erased; or empty.
    fn add_file_step(
        &mut self,
        direction: Direction,
        file: &TrashedFile,
        holding: HoldingArea,
        owner: &str,
    ) -> &mut Step {
        let step = self.add_step(direction, StepKind::File, owner, &file.location, holding);
        step.file = Some(file.path.clone());
        step
    }

    /// A path in the home is kept relative, since the home may be moved.
    fn describe_file(&self, path: &Path) -> TrashedFile {
        let bytes = path.metadata().map_or(0, |found| found.len());
        TrashedFile::new(path.strip_prefix(self.view.home.root()).unwrap_or(path).into(), bytes)
    }

    fn take_file(&mut self, path: &Path, holding: HoldingArea, owner: &str) -> Result<TrashedFile> {
        let file = self.describe_file(path);
        self.plan.expected.insert(path.to_owned(), PathState::at(path)?);
        self.add_file_step(Direction::Out, &file, holding, owner);
        Ok(file)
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

    /// Stores the file that `build_fn` builds as the attachment of each of `references`.
    pub fn store_attachment(&mut self, references: Vec<Reference>, build_fn: BuildFn) {
        self.stored_digests.extend(references.iter().map(|it| it.digest().clone()));
        self.plan.attachments.push((references, build_fn));
    }

    pub fn stores_attachment(&self, digest: &Digest) -> bool {
        self.stored_digests.contains(digest)
    }

    /// The references of each file that the plan stores.
    pub fn stored_attachments(&self) -> impl ExactSizeIterator<Item = &Vec<Reference>> {
        self.plan.attachments.iter().map(|(references, _)| references)
    }

    /// The plan goes stale if anything refers to this attachment by the time that it is applied.
    pub fn expect_unused(&mut self, attachment: Digest) {
        self.plan.unneeded.insert(attachment);
    }

    /// Lists a file in the preview.
    pub fn list_file(&mut self, file: &TrashedFile) {
        self.plan.effect.single_files.push(file.describe(&self.view.home));
    }

    /// Moves a file into the trash entry `name`.
    pub fn trash_file(&mut self, path: &Path, name: &str) -> Result<()> {
        let file = self.take_file(path, HoldingArea::Trash(name.to_owned()), "")?;
        self.list_file(&file);
        let trash_manifests = &mut self.plan.trash_manifests;
        let at =
            trash_manifests.iter().rposition(|(entry, _)| entry == name).unwrap_or_else(|| {
                trash_manifests
                    .push((name.to_owned(), TrashManifest::of(self.plan.record.time, Vec::new())));
                trash_manifests.len() - 1
            });
        trash_manifests[at].1.files.push(file);
        Ok(())
    }

    /// Brings a file back from a holding area. If its place is taken, it is skipped.
    pub fn return_file(&mut self, file: &TrashedFile, holding: HoldingArea, owner: &str) {
        let path = self.view.home.root().join(&file.path);
        if path.symlink_metadata().is_ok() && !self.is_leaving(&file.location) {
            let path = path.display().to_string();
            let error = Error::FileExists { path: path.clone() };
            return self.plan.effect.skipped.push(Skipped::new(&path, None, error));
        }
        if matches!(holding, HoldingArea::Trash(_)) {
            self.list_file(file);
        }
        self.add_file_step(Direction::In, file, holding, owner);
    }

    /// Adds a file that `build_fn` builds, where none is or where the plan has taken one away.
    pub fn add_file(&mut self, path: &Path, build_fn: BuildFn) -> Result<()> {
        let file = self.describe_file(path);
        self.plan.expected.insert(path.to_owned(), PathState::at(path)?);
        self.add_file_step(Direction::In, &file, HoldingArea::Staging(self.plan.name.clone()), "");
        self.plan.builds.push((file.location, build_fn));
        Ok(())
    }

    /// Replaces one of Drydock's own files with `body`, or with none removes it.
    pub fn write_own_file(
        &mut self,
        path: &Path,
        body: Option<&impl versioned::FileFormat>,
        owner: &str,
    ) -> Result<()> {
        let text = body.map(versioned::to_text).transpose().at(path)?;
        self.write_file(path, text, owner)
    }

    /// Replaces DSH's scheduled tasks. A running DSH would write its own over them again.
    pub fn write_schedule(&mut self, schedule: &TaskSchedule) -> Result<()> {
        self.plan.needs_dsh_stopped = true;
        let text = schedule.to_text().into_bytes();
        self.write_file(&self.view.home.schedule_path(), Some(text), "")
    }

    fn write_file(&mut self, path: &Path, text: Option<Vec<u8>>, owner: &str) -> Result<()> {
        self.replace_file(path, text.map(file_with), owner)
    }

    /// Keeps the file at `path` for undo, and puts there what `build_fn` builds, if anything.
    pub fn replace_file(
        &mut self,
        path: &Path,
        build_fn: Option<BuildFn>,
        owner: &str,
    ) -> Result<()> {
        if path.exists() {
            self.take_file(path, HoldingArea::Undo(self.plan.name.clone()), owner)?;
        } else {
            self.plan.expected.insert(path.to_owned(), PathState::at(path)?);
        }
        let Some(build_fn) = build_fn else { return Ok(()) };
        let file = self.describe_file(path);
        self.add_file_step(
            Direction::In,
            &file,
            HoldingArea::Staging(self.plan.name.clone()),
            owner,
        );
        self.plan.builds.push((file.location, build_fn));
        Ok(())
    }

    /// DSH writes the schedule whenever a task runs, so only the tasks' folders are put back.
    /// `step` set the earlier file aside, when the project moved `to` its new folder.
    fn undo_schedule(&mut self, step: &Step, to: &str) -> Result<()> {
        let earlier = TaskSchedule::read(&self.journal.held_path(&step.holding, &step.location));
        let mut schedule = TaskSchedule::read(&self.view.home.schedule_path());
        if schedule.restore_folders(&earlier, to) > 0 {
            self.write_schedule(&schedule)?;
        }
        Ok(())
    }

    /// Plans the reverse of what those `steps` of `record` did to single files.
    pub(crate) fn undo_file_steps(&mut self, record: &Record, steps: &[&Step]) -> Result<()> {
        let home = &self.view.home;
        let file_steps = steps.iter().copied().filter(|step| step.area == StepKind::File);
        let (schedule, others): (Vec<_>, Vec<_>) =
            file_steps.partition(|step| step.live_path(home) == home.schedule_path());
        if let (Some(step), Some(to)) = (schedule.first(), &record.target) {
            self.undo_schedule(step, to)?;
        }
        let going = |direction| others.iter().filter(move |step| step.direction == direction);
        // Any session may refer to an attachment that was added. A repair only replaces one.
        let stays = |step: &Step| step.is_of_attachment() && record.action != Action::Repair;
        for step in going(Direction::In).filter(|step| !stays(step)) {
            let path = step.live_path(home);
            match &step.holding {
                // A project's file that has been edited since is the user's new work.
                HoldingArea::Trash(_) if step.stamp != ContentStamp::of_file(&path) => {}
                HoldingArea::Trash(entry) => self.trash_file(&path, entry)?,
                _ if step.stamp != ContentStamp::of_file(&path) => {
                    return Err(Error::changed_since(path.display()));
                }
                // DSH's SQLite store may be the only copy of its conversations by now.
                _ if path.starts_with(home.sqlite_folder()) => {
                    self.trash_file(&path, &self.plan.name.clone())?;
                }
                _ => drop(self.take_file(
                    &path,
                    HoldingArea::Undo(self.plan.name.clone()),
                    &step.session,
                )?),
            }
        }
        for step in going(Direction::Out) {
            let held = self.journal.held_path(&step.holding, &step.location);
            if let (Some(path), Ok(found)) = (step.file.clone(), held.metadata()) {
                self.return_file(
                    &TrashedFile::new(path, found.len()),
                    step.holding.clone(),
                    &step.session,
                );
            }
        }
        Ok(())
    }
}

pub(super) fn file_with(bytes: Vec<u8>) -> BuildFn {
    Box::new(move |to, _| {
        let mut file = files::create_file(to)?;
        Ok(file.write_all(&bytes).and_then(|()| files::flush(&file)).at(to)?)
    })
}
