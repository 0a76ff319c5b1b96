//! From one form of a conversation to another: exports, other tools' chats, and logs that are
//! written anew.
//!
//! It knows no journal, and writes only to the files that it is given.

pub mod chats;
mod compact;
mod continuation;
mod cut;
mod distinct_logs;
mod export;
pub mod folder_records;
mod hiding;
mod image_fixes;
mod incoming;
mod later_choices;
mod log_repair;
mod scratch_log;
mod temp_store;
pub mod timeline;
mod write;

pub use self::compact::Compaction;
pub use self::continuation::continuation;
pub use self::cut::{CutLog, CutOptions};
pub use self::distinct_logs::distinct_logs;
pub use self::export::Exporter;
pub use self::hiding::{HidingChange, read_context};
pub use self::image_fixes::ImageFixes;
pub use self::incoming::IncomingLog;
pub use self::later_choices::LaterChoices;
pub use self::log_repair::LogRepair;
pub use self::scratch_log::ScratchLog;
pub use self::temp_store::{TempEntry, TempStore};
pub use self::write::{each_event, new_id, write_adapted, write_log};
