//! What the catalogue is told of the journal, which lies above it.

use std::path::PathBuf;

use drydock_base::api::{Error, Operation, Result};
use dsh_home::registry::{Intent, Registry};
use dsh_home::{Home, LogFile};
use jiff::Timestamp;

use crate::TrashedLog;

pub trait JournalReader: Send + Sync {
    fn pending_changes(&self) -> PendingChanges;
    /// An entry of the trash that cannot be read hides no other.
    fn trashed_logs(&self) -> Result<Vec<TrashedLog>>;
    /// The undo copies that may have text which their sessions have since lost, newest first.
    fn replaced_logs(&self) -> Result<Vec<ReplacedLog>>;
}

/// The log of an undo copy.
pub struct ReplacedLog {
    pub session: String,
    pub file: PathBuf,
    pub log: LogFile,
}

/// The operations that are not complete.
pub struct PendingChanges {
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Their changes to the registry that wait for DSH.
    pub intents: Vec<Intent>,
    /// Why others cannot be read.
    pub errors: Vec<Error>,
    /// The operation that has taken only some of its steps, so that sessions may be out of the home.
    pub half_done: Option<u64>,
    /// No Drydock is working on that operation.
    pub is_abandoned: bool,
}

impl PendingChanges {
    /// The registry with the waiting changes made. If it is broken: what can be read of it, and why.
    pub fn registry(&self, home: &Home, now: Timestamp) -> (Registry, Option<Error>) {
        let (mut registry, error) = match home.read_registry() {
            Ok(registry) => (registry, None),
            Err(error) => {
                (home.salvage_registry(now).ok().flatten().unwrap_or_default(), Some(error.into()))
            }
        };
        registry.apply_all(&self.intents, now);
        (registry, error)
    }
}
