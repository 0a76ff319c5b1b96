//! Tells the backups that this installation wrote from all others.
//!
//! The key lives with Drydock's own data, so it outlasts the home, and it is in no backup.

use std::path::PathBuf;

use drydock_archive::digest_of;
use drydock_base::api::Result;
use drydock_base::{Environment, versioned};
use dsh_log::attachment::Digest;
use serde::{Deserialize, Serialize};

use crate::ledger::BackupLock;

const COMPUTER_DIGITS: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct BackupKey {
    key: String,
}

impl versioned::FileFormat for BackupKey {
    const VERSION: u32 = 1;
}

impl BackupKey {
    fn path(env: &Environment) -> PathBuf {
        env.data_dir.join("backup-key.json")
    }

    /// None before the first backup.
    pub fn find(env: &Environment) -> Option<Self> {
        versioned::read(&Self::path(env)).ok().flatten()
    }

    pub fn find_or_make(env: &Environment, _: &BackupLock) -> Result<Self> {
        if let Some(key) = versioned::read(&Self::path(env))? {
            return Ok(key);
        }
        let key = Self { key: uuid::Uuid::new_v4().to_string() };
        versioned::write(&Self::path(env), &key).map(|()| key)
    }

    /// Names this installation, and gives nothing of the key away.
    pub fn computer(&self) -> String {
        digest_of(self.key.as_bytes()).hex()[..COMPUTER_DIGITS].to_owned()
    }

    /// Whether `name` has the form of what [`Self::computer`] gives.
    pub fn is_computer(name: &str) -> bool {
        name.len() == COMPUTER_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// What is hashed has a fixed length, so no seal can be extended into another.
    pub fn seal(&self, manifest: &Digest) -> String {
        digest_of(format!("{}{}", self.key, manifest.hex()).as_bytes()).hex().to_owned()
    }
}
