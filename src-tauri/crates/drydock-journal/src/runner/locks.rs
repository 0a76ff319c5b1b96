//! DSH's locks on the folders that an operation moves.

use drydock_base::api::{Error, Result};
use drydock_catalogue::DshPresence;
use dsh_home::lock::{self, Locks, Spellings};

use super::Runner;
use crate::step::Step;

/// A lock is an open file, and a process may have only so many. The folders beyond that number are
/// locked one at a time, each for its own step.
pub(super) struct OperationLocks {
    held: Locks,
    spellings: Spellings,
    has_all: bool,
}

impl Runner<'_> {
    /// Locks each folder where it is now. One that goes in is locked first, or DSH could open it
    /// the moment it arrives.
    pub(super) fn lock_sessions(
        &self,
        steps: &[Step],
        presence: &DshPresence,
    ) -> Result<OperationLocks> {
        presence.release(&Step::sessions(steps))?;
        let (first, rest) = steps.split_at(lock::make_room_for(steps.len()));
        let (mut held, spellings) = (Locks::default(), presence.spellings().clone());
        for step in first {
            self.add_lock(&mut held, step, &spellings)?;
        }
        let locks = OperationLocks { held, spellings, has_all: rest.is_empty() };
        // A session that DSH holds already should stop the operation before its first step.
        for step in rest {
            self.lock_step(&locks, step)?;
        }
        Ok(locks)
    }

    /// None if the folder has been locked since the operation began.
    pub(super) fn lock_step(&self, locks: &OperationLocks, step: &Step) -> Result<Option<Locks>> {
        if locks.has_all || locks.held.has_folder(&self.folder_before(step)) {
            return Ok(None);
        }
        let mut lock = Locks::default();
        self.add_lock(&mut lock, step, &locks.spellings)?;
        Ok(Some(lock))
    }

    fn add_lock(&self, locks: &mut Locks, step: &Step, spellings: &Spellings) -> Result<()> {
        let folder = self.folder_before(step);
        if folder.is_dir() && !locks.take(&folder, &step.location, spellings)? {
            return Err(Error::SessionHeld { id: step.session.clone() });
        }
        Ok(())
    }
}
