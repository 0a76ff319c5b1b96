//! Keeps every plan away from the sessions that live in the store.

use std::collections::HashSet;
use std::path::PathBuf;

use drydock_archive::Bundle;
use drydock_base::api::{Error, Notice, Result, Skipped};
use dsh_home::sqlite_store::WAL;

use super::PlanBuilder;
use crate::StepKind;
use crate::plan::PathState;
use crate::step::{Direction, Step};

impl PlanBuilder<'_> {
    /// The undo of a restore may take the sessions away with the store that it brought.
    pub fn check_not_in_store(&self, id: &str) -> Result<()> {
        match self.view.check_not_in_store(id) {
            Err(_) if self.undoes_restore_of_store() => Ok(()),
            verdict => verdict,
        }
    }

    fn undoes_restore_of_store(&self) -> bool {
        let Some((operation, _)) = self.plan.record.undoes else { return false };
        let record = self.journal.record(operation).ok().flatten();
        record.is_some_and(|record| self.moves_database(&record.steps, Direction::In))
    }

    fn moves_database(&self, steps: &[Step], direction: Direction) -> bool {
        let (home, database) = (&self.view.home, self.view.home.sqlite_database());
        let mut files = steps.iter().filter(|step| step.area == StepKind::File);
        files.any(|step| step.direction == direction && step.live_path(home) == database)
    }

    /// Checks a finished plan as a whole, whichever operation made it.
    pub(crate) fn guard_store(&mut self) -> Result<()> {
        let (home, steps) = (&self.view.home, &self.plan.record.steps);
        let takes_store_away = self.moves_database(steps, Direction::Out);
        let folder = home.sqlite_folder();
        if steps.iter().any(|step| step.live_path(home).starts_with(&folder)) {
            self.check_store_moves_whole()?;
            self.plan.expected.insert(folder.join(WAL), PathState::at(&folder.join(WAL))?);
            self.plan.needs_dsh_stopped = true;
        }
        if takes_store_away {
            return Ok(());
        }
        for id in Step::sessions(&self.plan.record.steps) {
            self.view.check_not_in_store(id)?;
            // If DSH takes the session into the store after the preview, the plan is stale.
            let marker = home.sqlite_marker(id);
            self.plan.expected.insert(marker.clone(), PathState::at(&marker)?);
        }
        Ok(())
    }

    /// The files of two stores must never meet: SQLite would apply one's log to the other's database.
    fn check_store_moves_whole(&self) -> Result<()> {
        let (home, steps) = (&self.view.home, &self.plan.record.steps);
        let leaving = steps.iter().filter(|step| step.direction == Direction::Out);
        let leaving: HashSet<_> = leaving.map(|step| step.live_path(home)).collect();
        let folder = home.sqlite_folder();
        let stays = |path: PathBuf| {
            !leaving.contains(&path) && path.metadata().is_ok_and(|file| file.len() > 0)
        };
        if !home.sqlite_files()?.iter().any(|name| stays(folder.join(name))) {
            return Ok(());
        }
        let path = folder.display().to_string();
        if self.moves_database(steps, Direction::Out) {
            Err(Error::changed_since(path))
        } else {
            Err(Error::StoreExists { path })
        }
    }

    /// Says which sessions of an import are stale, and which it lacks, since they are in a store.
    pub fn note_stored_sessions(&mut self, bundle: &Bundle) {
        let with_log: HashSet<_> = bundle.bundled_logs.iter().map(|bundled| &bundled.id).collect();
        for id in &bundle.in_store {
            if with_log.contains(id) {
                self.add_notice(Notice::LogIsStale { session: id.clone() });
            } else {
                let error = Error::InSqliteStore { id: id.clone() };
                self.plan.effect.skipped.push(Skipped::new(id, None, error));
            }
        }
    }
}
