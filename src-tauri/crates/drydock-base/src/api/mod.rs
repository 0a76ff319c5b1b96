//! What goes in and out of the API. The window's TypeScript types are generated from these.
//!
//! Times are milliseconds since the Unix epoch. Sizes are bytes on disk.

mod agents;
mod backup;
mod change;
mod context;
mod error;
mod export;
mod files;
mod health;
mod history;
mod home;
mod housekeeping;
mod import;
mod job;
mod link;
mod list;
mod notes;
mod plain;
mod request;
mod search;
mod secrets;
mod session;
mod sync;
mod transcript;
mod usage;
mod vault;
mod versions;
mod when;

pub use agents::*;
pub use backup::*;
pub use change::*;
pub use context::*;
pub use error::*;
pub use export::*;
pub use files::*;
pub use health::*;
pub use history::*;
pub use home::*;
pub use housekeeping::*;
pub use import::*;
pub use job::*;
pub use link::*;
pub use list::*;
pub use notes::*;
pub use request::*;
pub use search::*;
pub use secrets::*;
pub use session::*;
pub use sync::*;
pub use transcript::*;
pub use usage::*;
pub use vault::*;
pub use versions::*;
pub use when::*;
