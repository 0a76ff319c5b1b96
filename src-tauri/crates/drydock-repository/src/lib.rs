//! Snapshots of files in restic's format, in a folder, on WebDAV or on S3. `rustic_core` chunks,
//! encrypts and packs them. See `docs/vault.md`.
//!
//! It knows no session and no home. A repository has one writer, and the caller must see to that.

mod backend;
mod cache;
mod check;
mod ledger;
mod listing;
mod prune;
mod read;
mod repair;
mod repository;
mod source;
mod storage;
mod write;

pub use self::read::{Snapshot, SnapshotLabel, StoredFile, StoredFolder};
pub use self::repository::{Access, Repository, RepositoryKey, RepositoryPlace};
pub use self::storage::{PlaceAddress, VaultStorage};
pub use self::write::{NewFile, SnapshotOutcome, file_times};
