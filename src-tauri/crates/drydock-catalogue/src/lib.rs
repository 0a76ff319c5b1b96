//! What a home holds: its sessions, their transcripts and their health, and whether DSH runs.
//!
//! It writes nothing in a home, and takes no lock there.

mod catalogue;
mod context;
mod file_history;
mod file_uses;
pub mod health;
mod list;
mod membership;
mod newer_dsh;
pub mod notes;
mod pending;
mod presence;
mod provenance;
pub mod related;
mod scanner;
mod selection;
mod session_data;
pub mod sqlite_store;
pub mod transcript;
mod trashed;
mod usage;
mod view;

pub use self::catalogue::{Catalogue, stored_image};
pub use self::context::shown_start;
pub use self::list::{RowVersions, workspaces};
pub use self::pending::{JournalReader, PendingChanges, ReplacedLog};
pub use self::presence::{DshPresence, RegistryAccess};
pub use self::provenance::{ContentHasher, Provenance};
pub use self::scanner::{
    Bookmark, EntryIndex, HomeContents, LogExtension, LogListener, RefreshScope,
    SECONDS_PER_PERIOD, ScanListener, SessionEntry, cache_mark, cache_name, fingerprint, log_key,
};
pub use self::session_data::{Erasure, SessionData};
pub use self::trashed::TrashedLog;
pub use self::view::HomeView;
