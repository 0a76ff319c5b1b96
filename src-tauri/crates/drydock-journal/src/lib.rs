//! The one way to change a home: plan, journal, apply, read back. Also the trash, undo and recovery.
//!
//! A plan is a list of steps, each the renaming of one session's folder, and a list of intents for
//! the registry. A folder always leaves before its replacement enters, so DSH can start between any
//! two steps. Undo, rollback and recovery work from those two lists, whatever the operation was.
//!
//! It knows no feature. Its records do not leave this crate.

mod appended;
mod builder;
mod changed_logs;
mod file_copy;
mod history;
mod journal;
mod plan;
mod record;
mod references;
mod removals;
mod runner;
mod secrets;
mod step;
mod stored_error;
mod stored_request;
mod trash;
pub mod undo;
mod undo_copies;

pub use self::builder::{IdMatch, PlanBuilder};
pub use self::changed_logs::{ChangedLog, JournalPosition};
pub use self::file_copy::CopyPolicy;
pub use self::journal::{HomeLock, Journal};
pub use self::plan::Plan;
pub use self::removals::Removals;
pub use self::runner::{Features, Runner, update_titles};
pub use self::secrets::SecretErasure;
pub use self::step::{ContentStamp, HoldingArea, StepKind};
pub use self::trash::{TrashManifest, find_trash_entry};
pub use self::undo_copies::{UndoCopy, id_of_undo_copy, version_id};
