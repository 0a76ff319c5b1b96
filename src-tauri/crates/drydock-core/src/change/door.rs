//! The one door to DSH's registry. It writes `workspace.json` when no DSH uses the home, and
//! otherwise leaves the intents in their record, to be made once DSH has quit.

use dsh_home::registry::Registry;

use super::{Record, Turn};
use crate::Drydock;
use crate::api::{Error, Result};
use crate::snapshot::{Presence, Snapshot};

/// A registry with a record's intents made, yet to be written.
pub struct Amendment(Option<Registry>);

impl Drydock {
    /// Works out what the intents of `record` change, and notes in it what reverses that. The
    /// record is to be saved before [`Self::amend`], so that a crash loses neither.
    pub(super) fn draft_amendment(
        &self,
        snapshot: &Snapshot,
        record: &mut Record,
    ) -> Result<Amendment> {
        record.conflict = None;
        if record.intents.is_empty() {
            return Ok(Amendment(None));
        }
        let mut registry = match self.home.read_registry().map_err(Error::from) {
            Ok(registry) => registry,
            Err(error @ Error::BrokenRegistry { .. }) => {
                record.conflict = Some(error);
                return Ok(Amendment(None));
            }
            Err(error) => return Err(error),
        };
        let is_cancelled =
            |other: &Record| record.undoes.is_some_and(|(undone, _)| undone == other.id);
        let ahead = self
            .store
            .queue()
            .0
            .into_iter()
            .filter(|other| other.id < record.id && !is_cancelled(other));
        let ahead: Vec<_> = ahead.flat_map(|other| other.waiting_intents().to_vec()).collect();
        for intent in &ahead {
            registry.apply(intent, self.env.now());
        }
        let before = registry.clone();
        let inverses: Vec<_> =
            record.intents.iter().map(|intent| registry.apply(intent, self.env.now())).collect();
        if registry == before {
            record.intents.clear();
        }
        if registry == before || !ahead.is_empty() || self.is_dsh_running(snapshot) {
            return Ok(Amendment(None));
        }
        record.inverse.splice(..0, inverses.into_iter().rev().flatten());
        Ok(Amendment(Some(registry)))
    }

    /// Writes the registry, and clears the intents that are now safely made.
    pub(super) fn amend(
        &self,
        _: &Turn,
        snapshot: &Snapshot,
        record: &mut Record,
        amendment: Amendment,
    ) -> Result<()> {
        let Amendment(Some(registry)) = amendment else { return Ok(()) };
        if !self.is_dsh_running(snapshot) {
            self.home.write_registry(&registry)?;
            // A DSH that started just now may have read the old file, and would write that back.
            if !self.is_dsh_running(snapshot) {
                record.intents.clear();
            }
        }
        Ok(())
    }

    /// Looks again, now.
    pub(super) fn is_dsh_running(&self, snapshot: &Snapshot) -> bool {
        Presence::now(&self.home, &self.env, &snapshot.contents).is_running()
    }
}
