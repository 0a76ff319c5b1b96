//! The records and the rules of sync. See `docs/sync.md`.
//!
//! Each computer writes only its own repository, and reads those of the others. A snapshot says
//! which version of each session it has, and what that version took the place of.

mod erased;
mod git_place;
mod progress;
mod records;
mod restored;
mod rules;
mod runs;
mod settings;
mod version;

use std::path::PathBuf;

use drydock_base::api::{Error, Result};
use drydock_base::versioned;
use dsh_home::files::{self, FileLock};
use dsh_home::{At, Home};

pub use self::erased::{ErasedSecret, ErasedSecrets, find_erased_secrets};
pub use self::git_place::GitPlace;
pub use self::progress::{FinishedTurns, LogProgress};
pub(crate) use self::records::ObservedHome;
pub use self::records::{ConflictOrigin, SessionRecord, SyncRecords, given_title};
pub use self::restored::RestoredRecords;
pub use self::rules::{Decision, SessionCopy, decide, id_of_copied_subagent, id_of_other_side};
pub use self::runs::{SyncRun, WaitingRecord};
pub use self::settings::SyncSettings;
pub use self::version::{SyncVersion, TrackedValue, hash_of_value};
use crate::Backups;
use crate::inventory::fingerprint;
pub use crate::vault::{Peer, PeerListing, PeerSession};

const RECORDS: &str = "records.json";
const LOCK: &str = "lock";

/// Proof that no other Drydock is changing a home's records of sync. It is taken before the home's
/// lock, or only tried.
pub struct SyncLock {
    _lock: FileLock,
}

/// The records as a snapshot is to have them.
pub(crate) struct PublishedRecords {
    pub bytes: Vec<u8>,
    /// The [`Backups::sync_stamp`] that goes with them.
    pub stamp: String,
}

/// It lies in the home, so that it is copied, moved and set back with the sessions.
fn folder(home: &Home) -> PathBuf {
    home.own_folder().join("sync")
}

impl Backups {
    fn sync_path(&self, name: &str) -> PathBuf {
        folder(&self.home).join(name)
    }

    pub fn wait_for_sync_lock(&self) -> Result<SyncLock> {
        self.journal.check_writable()?;
        Ok(SyncLock { _lock: FileLock::wait(&self.sync_path(LOCK))? })
    }

    pub(crate) fn is_syncing(&self) -> bool {
        FileLock::is_held(&self.sync_path(LOCK))
    }

    /// Damaged ones count as none. Each session is then compared by its messages.
    pub fn sync_records(&self, _: &SyncLock) -> Result<SyncRecords> {
        let path = self.sync_path(RECORDS);
        let Some(bytes) = std::fs::read(&path).if_exists(&path)? else {
            return Ok(SyncRecords::default());
        };
        match SyncRecords::parse(&bytes) {
            Ok(Some(records)) => Ok(records),
            Ok(None) => versioned::read(&path).map(Option::unwrap_or_default),
            Err(_) => Ok(SyncRecords::default()),
        }
    }

    /// Returns the file's bytes. It is not written if it has them.
    pub fn save_sync_records(&self, records: &SyncRecords, _: &SyncLock) -> Result<Vec<u8>> {
        let path = self.sync_path(RECORDS);
        let bytes = versioned::to_compact_text(records).at(&path)?;
        if !std::fs::read(&path).is_ok_and(|saved| saved == bytes) {
            files::replace(&path, &bytes)?;
        }
        Ok(bytes)
    }

    /// While the home is locked. During a sync, any snapshot would be stale.
    pub(crate) fn update_sync_records(&self, home: &ObservedHome) -> Result<PublishedRecords> {
        let lock = FileLock::try_take(&self.sync_path(LOCK))?.ok_or(Error::StalePlan)?;
        let lock = SyncLock { _lock: lock };
        let mut records = self.sync_records(&lock)?;
        let settings = self.sync_settings()?;
        records.observe(home, &self.journal, &settings)?;
        records.mappings =
            self.own_vaults()?.into_iter().flat_map(|vault| vault.mappings).collect();
        records.mappings.splice(..0, settings.all_mappings());
        records.erased = self.erased_secrets()?.done;
        Ok(PublishedRecords {
            bytes: self.save_sync_records(&records, &lock)?,
            stamp: self.sync_stamp(),
        })
    }

    /// Changes whenever the next snapshot would tell other computers something new.
    pub(crate) fn sync_stamp(&self) -> String {
        let state = |name| {
            let (metadata, identity) = files::identify(&self.sync_path(name)).ok()?;
            Some((identity, metadata.len(), metadata.modified().ok()))
        };
        fingerprint(&[RECORDS, settings::FILE, erased::FILE].map(state))
    }
}

impl SyncRecords {
    /// None if a newer Drydock wrote them.
    pub(crate) fn parse(bytes: &[u8]) -> serde_json::Result<Option<Self>> {
        #[derive(serde::Deserialize)]
        struct VersionOnly {
            version: u32,
        }
        let VersionOnly { version } = serde_json::from_slice(bytes)?;
        let is_known = version == <Self as versioned::FileFormat>::VERSION;
        is_known.then(|| serde_json::from_slice(bytes)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_records_of_a_newer_drydock_are_no_damage() {
        let parse = |text: &str| SyncRecords::parse(text.as_bytes());
        assert_eq!(parse(r#"{"version": 2, "sessions": []}"#).unwrap(), None);
        let with_more = parse(r#"{"version": 1, "sessions": {"a": {"colour": 1}}, "more": []}"#);
        assert_eq!(with_more.unwrap().unwrap().sessions.len(), 1);
        assert!(parse(r#"{"version": 1, "sessions": []}"#).is_err());
    }
}
