//! Takes steps under DSH's locks, and takes them back. Rollback and crash recovery are one path.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use drydock_base::api::{Error, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::files::Renames;
use dsh_home::lock::{Locks, Spellings};
use dsh_home::{Folder, Home, Location, files, lock};

use super::Runner;
use super::locks::OperationLocks;
use crate::plan::PathState;
use crate::step::{Direction, Step};
use crate::trash::manifest::TrashedSession;
use crate::{ContentStamp, HoldingArea, HomeLock, StepKind, TrashManifest};

impl Runner<'_> {
    /// Where `step` takes a folder from, and where to.
    fn ends(&self, step: &Step) -> (PathBuf, PathBuf) {
        let (live, held) =
            (step.live_path(self.home), self.journal.held_path(&step.holding, &step.location));
        match step.direction {
            Direction::In => (held, live),
            Direction::Out => (live, held),
        }
    }

    pub(super) fn is_taken(&self, step: &Step) -> bool {
        if let Some(rows) = &step.rows {
            return rows.are_in(&step.live_path(self.home)) == (step.direction == Direction::In);
        }
        self.journal.held_path(&step.holding, &step.location).exists()
            == (step.direction == Direction::Out)
    }

    /// Where the session's folder is until `step` is taken.
    pub(super) fn folder_before(&self, step: &Step) -> PathBuf {
        if step.rows.is_some() { step.live_path(self.home) } else { self.ends(step).0 }
    }

    /// Takes `steps` in order, and then makes them durable together.
    pub(super) fn take_all(
        &self,
        locks: &OperationLocks,
        steps: &[Step],
        expected: &HashMap<PathBuf, PathState>,
    ) -> Result<()> {
        let mut renames = Renames::default();
        for step in steps {
            let lock = self.lock_step(locks, step)?;
            // DSH may have written to a session that was not locked until now.
            let folder = self.folder_before(step);
            if lock.is_some()
                && let Some(state) = expected.get(&folder)
                && PathState::at(&folder)? != *state
            {
                return Err(Error::StalePlan);
            }
            self.take(step, &mut renames)?;
        }
        Ok(renames.flush()?)
    }

    /// The step's folder must be locked.
    fn take(&self, step: &Step, renames: &mut Renames) -> Result<()> {
        let (from, to) = self.ends(step);
        match (&step.rows, step.direction) {
            (Some(rows), Direction::In) => return rows.append(&to, &from),
            (Some(rows), Direction::Out) => return rows.cut(&from, &to),
            (None, _) => {}
        }
        if (step.direction, step.area) == (Direction::In, StepKind::Session)
            && !remove_if_only_lock(self.home, &step.location)?
        {
            return Err(Error::SessionExists { id: step.session.clone() });
        }
        if step.area == StepKind::File {
            return Ok(files::move_file(&from, &to)?);
        }
        Ok(renames.rename(&from, &to)?)
    }

    /// The steps that reverse those of `steps` that have been taken.
    pub(super) fn way_back(&self, steps: &[Step]) -> Vec<Step> {
        steps.iter().rev().filter(|step| self.is_taken(step)).map(Step::reversed).collect()
    }

    /// Follows [`Self::way_back`]. What DSH has written meanwhile is never discarded: a built
    /// session that it has continued, or an old one whose id it has taken, goes to the trash.
    pub(super) fn go_back(
        &self,
        home_lock: &HomeLock,
        locks: &OperationLocks,
        way_back: &[Step],
    ) -> Result<()> {
        // A repair may have taken out two folders with one id.
        let mut returned = HashSet::new();
        let mut renames = Renames::default();
        for step in way_back {
            let _lock = self.lock_step(locks, step)?;
            let (from, to) = self.ends(step);
            if step.area == StepKind::Rows {
                self.take_rows_unless_continued(step, &mut renames)?;
                continue;
            }
            if step.area != StepKind::Session {
                // A file that DSH has rewritten stays, and the one it replaced stays where it is held.
                if !to.exists()
                    && (step.direction == Direction::In
                        || step.stamp == ContentStamp::of_file(&from))
                {
                    self.take(step, &mut renames)?;
                }
                continue;
            }
            let in_the_way = match step.direction {
                Direction::Out if !from.exists() => {
                    // The folder was removed by other means. An empty one marks the step as taken.
                    files::create_folder(&to)?;
                    continue;
                }
                Direction::Out => SessionEntry::read(&from, &step.location)?.filter(|entry| {
                    matches!(step.holding, HoldingArea::Staging(_))
                        && step.stamp != Some(ContentStamp::of(entry))
                }),
                Direction::In
                    if !returned.contains(&step.session) && self.is_in_any_project(step)? =>
                {
                    SessionEntry::read(&from, &step.location)?
                }
                Direction::In => None,
            };
            match in_the_way {
                Some(entry) => self.rescue(home_lock, &entry, step)?,
                None => self.take(step, &mut renames)?,
            }
            if step.direction == Direction::In {
                returned.insert(&step.session);
            }
        }
        Ok(renames.flush()?)
    }

    /// A log that DSH has gone on with stays as it is.
    fn take_rows_unless_continued(&self, step: &Step, renames: &mut Renames) -> Result<()> {
        if step.direction == Direction::Out {
            let entry = SessionEntry::read(&step.live_path(self.home), &step.location)?;
            if entry.as_ref().map(ContentStamp::of) != step.stamp {
                return Ok(());
            }
        }
        match self.take(step, renames) {
            Err(Error::StalePlan) => Ok(()),
            taken => taken,
        }
    }

    /// Whether some project holds a log in a folder of this name.
    pub(super) fn is_in_any_project(&self, step: &Step) -> Result<bool> {
        let segment = dsh_home::names::id_segment(&step.session);
        for project in files::names_in(self.home.sessions())? {
            let folder = self.home.sessions().join(project).join(&segment);
            if folder.is_dir() && Folder::read(&folder)?.current().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn rescue(&self, home_lock: &HomeLock, entry: &SessionEntry, step: &Step) -> Result<()> {
        let name = self.env.new_folder_name();
        let sessions = vec![TrashedSession::unplaced(entry)];
        self.journal.write_trash_manifest(
            home_lock,
            &name,
            TrashManifest::of(self.env.now().as_millisecond(), sessions),
        )?;
        files::rename(
            &entry.path,
            &self.journal.held_path(&HoldingArea::Trash(name), &entry.location),
        )?;
        if step.direction == Direction::Out {
            files::create_folder(&self.ends(step).1)?;
        }
        Ok(())
    }
}

/// When DSH tries to open a session that is away, it leaves a folder with only a lock in it.
/// Removes that, and returns whether `location` is free.
fn remove_if_only_lock(home: &Home, location: &Location) -> Result<bool> {
    let folder = &home.session_folder(location);
    if !folder.exists() {
        return Ok(true);
    }
    if Folder::read(folder)? != Folder::default() {
        return Ok(false);
    }
    // Where a lock stays with its path, the caller holds it already.
    let mut locks = Locks::default();
    if lock::TRAVELS && !locks.take(folder, location, &Spellings::of(home, []))? {
        return Ok(false);
    }
    files::remove(&folder.join(lock::FILE_NAME))?;
    Ok(std::fs::remove_dir(folder).is_ok())
}
