//! Backups: one ZIP for each workspace, with its logs byte for byte, and one for DSH's SQLite store.
//! See `docs/backups.md`.
//!
//! Nothing here needs the catalogue, so a backup costs what copying costs, even the first.

mod inventory;
mod ledger;
mod losses;
pub mod manifest;
mod peek;
mod read;
mod retention;
mod run;
mod schedule;
mod scrub;
mod seal;
mod shipment;
mod skim;
mod store;

pub use self::peek::Peek;
pub use self::read::{Backup, OpenBackups, Sound};
