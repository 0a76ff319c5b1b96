//! Finds the sessions that the ids of a request name.

use std::sync::Arc;

use drydock_base::api::{Error, Result, Skipped};
use drydock_catalogue::SessionEntry;

use super::PlanBuilder;

#[derive(Clone, Copy, PartialEq)]
pub enum IdMatch {
    Exact,
    /// For ids that a person or a model types: a unique start will do, unless the request erases.
    Prefix,
}

impl PlanBuilder<'_> {
    /// The sessions that `ids` name, once each. One that is not there is skipped.
    pub fn resolve(&mut self, ids: &[String]) -> Result<Vec<Arc<SessionEntry>>> {
        if ids.is_empty() {
            return Err(Error::NothingSelected);
        }
        let mut found = indexmap::IndexMap::new();
        for id in ids {
            match self.session(id) {
                Ok(entry) => _ = found.insert(entry.location.clone(), entry),
                Err(error) => self.plan.effect.skipped.push(Skipped::new(id, None, error)),
            }
        }
        Ok(found.into_values().collect())
    }

    pub fn session(&self, id: &str) -> Result<Arc<SessionEntry>> {
        if let Some(exact) = self.view.get(id) {
            return Ok(exact);
        }
        let entry = self.view.resolve(id)?;
        if self.may_stand_for(id, &entry.id())? {
            return Ok(entry);
        }
        Err(Error::NoSession { id: id.to_owned() })
    }

    /// Whether `given`, which matches only `whole`, is taken to mean it.
    pub fn may_stand_for(&self, given: &str, whole: &str) -> Result<bool> {
        let names = |id: &str| id == given || id.strip_prefix("session-") == Some(given);
        if names(whole) {
            return Ok(true);
        }
        if self.ids == IdMatch::Exact {
            return Ok(false);
        }
        // The whole id of a session that has gone can be the start of another's.
        if self.journal.records()?.any(|record| record.parts().iter().any(|id| names(id))) {
            return Ok(false);
        }
        if self.plan.record.action.erases() {
            return Err(Error::WholeIdNeeded { id: given.to_owned() });
        }
        Ok(true)
    }
}
