//! What every layer of Drydock shares: the types of the API, the messages, the machine, and
//! Drydock's own files.
//!
//! It reads no log, and knows no feature.

pub mod api;
pub mod archived_workspaces;
mod environment;
mod homes;
mod ids;
mod messages;
pub mod notes_file;
mod prices;
mod scratch;
mod settings;
mod vaults;
pub mod versioned;

pub use self::environment::Environment;
pub use self::homes::real_folder;
pub use self::ids::resolve_id;
pub use self::messages::Messages;
pub use self::scratch::ScratchSpace;
pub use self::vaults::VaultRecord;
