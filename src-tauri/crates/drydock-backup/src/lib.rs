//! Backups: one for each workspace, with its logs byte for byte, and one for DSH's SQLite store.
//! Each is a ZIP, or a part of a snapshot in a vault.
//! Also the versions of a session, the sessions that have gone, and the rules of sync. See
//! `docs/backups.md`.
//!
//! It knows no plan. Writing a backup needs no catalogue, so it costs what copying costs.

mod destination;
mod erase;
mod erase_secrets;
mod identity;
mod inventory;
mod key;
mod known;
mod ledger;
pub mod manifest;
mod missing;
mod offers;
mod read;
mod retention;
mod run;
mod schedule;
mod skim;
mod spilled;
mod status;
mod store;
pub mod sync;
mod unpack;
mod vault;
mod verify;
pub mod versions;
mod workspace_backup;

use drydock_base::Environment;
use drydock_journal::Journal;
use dsh_home::Home;

pub use self::erase_secrets::SecretSearch;
pub use self::identity::HomeIdentity;
pub use self::known::KnownBackups;
pub use self::read::{Backup, OpenBackups, VerifiedBackup, resolve_path};
use self::status::BackupContentsCache;
pub use self::unpack::unpack;
pub use self::vault::{DAYS_UNTIL_REMOVAL, new_recovery_phrase, path_of_vault};
pub use self::verify::{holds_backups, open_bundle, verify_backups};

/// The backups of one home.
pub struct Backups {
    env: Environment,
    home: Home,
    journal: Journal,
    contents: BackupContentsCache,
}

impl Backups {
    pub fn new(env: &Environment, home: &Home, journal: &Journal) -> Self {
        let contents = BackupContentsCache::default();
        Self { env: env.clone(), home: home.clone(), journal: journal.clone(), contents }
    }
}
