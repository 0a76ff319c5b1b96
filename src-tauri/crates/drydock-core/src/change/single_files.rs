//! Steps for files that are no part of a session: attachments, a project's files, the schedule,
//! Drydock's own.

use std::io::Write;
use std::path::Path;

use dsh_home::schedule::Schedule;
use dsh_home::{At, files};
use serde::Serialize;

use super::plan::{Recipe, Seen};
use super::{Area, Direction, Draft, Label, Record, Shelf, Stamp, Step, TrashedFile, versioned};
use crate::api::{Action, Error, Result, SingleFile, Skipped};

impl Draft<'_> {
    /// `owner` is the session whose text it holds, and with which it is erased; or empty.
    fn add_file_step(
        &mut self,
        direction: Direction,
        file: &TrashedFile,
        shelf: Shelf,
        owner: &str,
    ) -> &mut Step {
        let step = self.add_step(direction, Area::File, owner, &file.location, shelf);
        step.file = Some(file.path.clone());
        step
    }

    /// A path in the home is kept relative, since the home may be moved.
    fn describe_file(&self, path: &Path) -> TrashedFile {
        let bytes = path.metadata().map_or(0, |found| found.len());
        TrashedFile::new(path.strip_prefix(self.snapshot.home.root()).unwrap_or(path).into(), bytes)
    }

    fn take_file(&mut self, path: &Path, shelf: Shelf, owner: &str) -> Result<TrashedFile> {
        let file = self.describe_file(path);
        self.plan.expected.push((path.to_owned(), Seen::at(path)?));
        self.add_file_step(Direction::Out, &file, shelf, owner);
        Ok(file)
    }

    /// Lists a file in the preview.
    pub fn affect_file(&mut self, file: &TrashedFile) {
        self.plan.effect.single_files.push(SingleFile::of(file, &self.snapshot.home));
    }

    /// Moves a file into the trash entry `name`.
    pub fn trash_file(&mut self, path: &Path, name: &str) -> Result<()> {
        let file = self.take_file(path, Shelf::Trash(name.to_owned()), "")?;
        self.affect_file(&file);
        let labels = &mut self.plan.labels;
        let at = labels.iter().rposition(|(entry, _)| entry == name).unwrap_or_else(|| {
            labels.push((name.to_owned(), Label::of(self.plan.record.time, Vec::new())));
            labels.len() - 1
        });
        labels[at].1.files.push(file);
        Ok(())
    }

    /// Brings a file back from a shelf. One whose place is taken stays there, and is skipped.
    pub fn return_file(&mut self, file: &TrashedFile, shelf: Shelf, owner: &str) {
        let path = self.snapshot.home.root().join(&file.path);
        if path.symlink_metadata().is_ok() && !self.is_leaving(&file.location) {
            let path = path.display().to_string();
            let error = Error::FileExists { path: path.clone() };
            return self.plan.effect.skipped.push(Skipped::new(&path, None, error));
        }
        if matches!(shelf, Shelf::Trash(_)) {
            self.affect_file(file);
        }
        self.add_file_step(Direction::In, file, shelf, owner);
    }

    /// Adds a file that `recipe` builds, where none is or where the plan has taken one away.
    pub fn add_file(&mut self, path: &Path, recipe: Recipe) -> Result<()> {
        let file = self.describe_file(path);
        self.plan.expected.push((path.to_owned(), Seen::at(path)?));
        self.add_file_step(Direction::In, &file, Shelf::Staging(self.plan.name.clone()), "");
        self.plan.builds.push((file.location, recipe));
        Ok(())
    }

    /// Replaces one of Drydock's own files with `body`, or with none removes it.
    pub fn write_own_file(
        &mut self,
        path: &Path,
        body: Option<&impl Serialize>,
        owner: &str,
    ) -> Result<()> {
        let text = body.map(versioned::to_text).transpose().at(path)?;
        self.write_file(path, text, owner)
    }

    /// Replaces DSH's scheduled tasks. A running DSH would write its own over them again.
    pub fn write_schedule(&mut self, schedule: &Schedule) -> Result<()> {
        self.plan.needs_dsh_stopped = true;
        let text = schedule.to_text().into_bytes();
        self.write_file(&self.snapshot.home.schedule_path(), Some(text), "")
    }

    fn write_file(&mut self, path: &Path, text: Option<Vec<u8>>, owner: &str) -> Result<()> {
        let write = |text: Vec<u8>| -> Recipe {
            Box::new(move |to, _| {
                let mut file = files::create_file(to)?;
                Ok(file.write_all(&text).and_then(|()| files::flush(&file)).at(to)?)
            })
        };
        self.replace_file(path, text.map(write), owner)
    }

    /// Keeps the file at `path` for undo, and puts there what `recipe` builds, if anything.
    pub fn replace_file(&mut self, path: &Path, recipe: Option<Recipe>, owner: &str) -> Result<()> {
        if path.exists() {
            self.take_file(path, Shelf::Undo(self.plan.name.clone()), owner)?;
        } else {
            self.plan.expected.push((path.to_owned(), Seen::at(path)?));
        }
        let Some(recipe) = recipe else { return Ok(()) };
        let file = self.describe_file(path);
        self.add_file_step(Direction::In, &file, Shelf::Staging(self.plan.name.clone()), owner);
        self.plan.builds.push((file.location, recipe));
        Ok(())
    }

    /// DSH writes the schedule whenever a task runs, so only the tasks' folders are put back.
    /// `step` set the earlier file aside, when the project moved `to` its new folder.
    fn undo_schedule(&mut self, step: &Step, to: &str) -> Result<()> {
        let earlier = Schedule::read(&self.store().shelf_folder(&step.shelf, &step.location));
        let mut schedule = Schedule::read(&self.snapshot.home.schedule_path());
        if schedule.restore_folders(&earlier, to) > 0 {
            self.write_schedule(&schedule)?;
        }
        Ok(())
    }

    /// Plans the reverse of what those `steps` of `record` did to single files.
    pub(super) fn undo_file_steps(&mut self, record: &Record, steps: &[&Step]) -> Result<()> {
        let home = &self.snapshot.home;
        let file_steps = steps.iter().copied().filter(|step| step.area == Area::File);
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
            match &step.shelf {
                // A project's file that has been edited since is the user's new work.
                Shelf::Trash(_) if step.stamp != Stamp::of_file(&path) => {}
                Shelf::Trash(entry) => self.trash_file(&path, entry)?,
                _ if step.stamp != Stamp::of_file(&path) => {
                    return Err(Error::changed_since(path.display()));
                }
                // DSH's SQLite store may be the only copy of its conversations by now.
                _ if path.starts_with(home.sqlite_folder()) => {
                    self.trash_file(&path, &self.plan.name.clone())?;
                }
                _ => drop(self.take_file(
                    &path,
                    Shelf::Undo(self.plan.name.clone()),
                    &step.session,
                )?),
            }
        }
        for step in going(Direction::Out) {
            let shelved = self.store().shelf_folder(&step.shelf, &step.location);
            if let (Some(path), Ok(found)) = (step.file.clone(), shelved.metadata()) {
                self.return_file(
                    &TrashedFile::new(path, found.len()),
                    step.shelf.clone(),
                    &step.session,
                );
            }
        }
        Ok(())
    }
}
