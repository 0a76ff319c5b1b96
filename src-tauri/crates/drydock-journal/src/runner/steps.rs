//! Takes steps under DSH's locks, and takes them back. Rollback and crash recovery are one path.

use std::collections::HashSet;
use std::path::PathBuf;

use drydock_base::api::{Error, Result};
use drydock_catalogue::{DshPresence, SessionEntry};
use dsh_home::lock::{Locks, Spellings};
use dsh_home::{Folder, Home, Location, files, lock};

use super::Runner;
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

    /// Locks each folder where it is now. One that goes in is locked first, or DSH could open it
    /// the moment it arrives.
    pub(super) fn lock_sessions(&self, steps: &[Step], presence: &DshPresence) -> Result<Locks> {
        presence.release(&Step::sessions(steps))?;
        lock::allow_many(steps.len());
        let mut locks = Locks::default();
        for step in steps {
            let from =
                if step.rows.is_some() { step.live_path(self.home) } else { self.ends(step).0 };
            if from.is_dir() && !locks.take(&from, &step.location, presence.spellings())? {
                return Err(Error::SessionHeld { id: step.session.clone() });
            }
        }
        Ok(locks)
    }

    pub(super) fn take(&self, _: &Locks, step: &Step) -> Result<()> {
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
        let take = if step.area == StepKind::File { files::move_file } else { files::rename };
        Ok(take(&from, &to)?)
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
        locks: &Locks,
        way_back: &[Step],
    ) -> Result<()> {
        // A repair may have taken out two folders with one id.
        let mut returned = HashSet::new();
        for step in way_back {
            let (from, to) = self.ends(step);
            if step.area == StepKind::Rows {
                self.take_rows_unless_continued(locks, step)?;
                continue;
            }
            if step.area != StepKind::Session {
                // A file that DSH has rewritten stays, and the one it replaced stays where it is held.
                if !to.exists()
                    && (step.direction == Direction::In
                        || step.stamp == ContentStamp::of_file(&from))
                {
                    self.take(locks, step)?;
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
                None => self.take(locks, step)?,
            }
            if step.direction == Direction::In {
                returned.insert(&step.session);
            }
        }
        Ok(())
    }

    /// A log that DSH has gone on with stays as it is.
    fn take_rows_unless_continued(&self, locks: &Locks, step: &Step) -> Result<()> {
        if step.direction == Direction::Out {
            let entry = SessionEntry::read(&step.live_path(self.home), &step.location)?;
            if entry.as_ref().map(ContentStamp::of) != step.stamp {
                return Ok(());
            }
        }
        match self.take(locks, step) {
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
