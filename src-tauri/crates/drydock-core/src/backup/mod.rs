//! Backups: one ZIP for each workspace, with its logs byte for byte, and one for DSH's SQLite store.
//! See `docs/backups.md`.
//!
//! Nothing here needs the catalogue, so a backup costs what copying costs, even the first.

mod destination;
mod inventory;
mod known;
mod ledger;
pub mod manifest;
mod offers;
mod peek;
mod read;
mod removals;
mod retention;
mod run;
mod schedule;
mod scrub;
mod seal;
mod shipment;
mod skim;
mod spilled;
mod status;
mod store;

pub use self::known::KnownBackups;
pub use self::peek::{UnpackedSession, unpack};
pub use self::read::{Backup, OpenBackups, VerifiedBackup};
pub use self::removals::Removals;
pub use self::status::BackupContentsCache;
