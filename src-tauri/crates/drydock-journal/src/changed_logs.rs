//! Which logs Drydock itself has changed, for a reader that comes back now and then.

use std::collections::BTreeSet;

use drydock_base::api::{Action, Result};
use serde::{Deserialize, Serialize};

use crate::record::RecordState;
use crate::{Journal, StepKind};

/// How far such a reader has got.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JournalPosition {
    last: u64,
    /// The operations up to `last` whose steps were yet to be taken.
    unfinished: BTreeSet<u64>,
}

pub struct ChangedLog {
    pub session: String,
    /// For an undo, that of what it reversed.
    pub action: Action,
    pub is_undo: bool,
}

impl Journal {
    /// Also returns the position after them.
    pub fn changed_logs_since(
        &self,
        since: &JournalPosition,
    ) -> Result<(Vec<ChangedLog>, JournalPosition)> {
        let ids = self.operation_ids()?;
        let mut position =
            JournalPosition { last: ids.last().copied().unwrap_or(0), ..Default::default() };
        let mut changed = Vec::new();
        for id in ids.into_iter().filter(|id| *id > since.last || since.unfinished.contains(id)) {
            let Ok(Some(record)) = self.record(id) else { continue };
            if matches!(record.state, RecordState::Queued(_) | RecordState::Applying) {
                position.unfinished.insert(id);
                continue;
            }
            let action = record.undoes.map_or(record.action, |(_, undone)| undone);
            let is_undo = record.undoes.is_some();
            for step in record.steps {
                if matches!(step.area, StepKind::Session | StepKind::Rows) {
                    changed.push(ChangedLog { session: step.session, action, is_undo });
                }
            }
        }
        Ok((changed, position))
    }
}
