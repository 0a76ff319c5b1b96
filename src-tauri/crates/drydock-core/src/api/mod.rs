//! What goes in and out of the API. The window's TypeScript types are generated from these.
//!
//! Times are milliseconds since the Unix epoch. Sizes are bytes on disk.

mod agents;
mod change;
mod error;
mod health;
mod home;
mod job;
mod link;
mod plain;
mod search;
mod session;
mod transcript;

pub use agents::*;
pub use change::*;
pub use error::*;
pub use health::*;
pub use home::*;
pub use job::*;
pub use link::*;
pub use search::*;
pub use session::*;
pub use transcript::*;
