//! Vaults: their places, their state and their snapshots.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Failure, ProjectFiles, Skipped};

/// Where a backup's path would stand, this names all vaults. After it may follow, each with a
/// slash, the id of one vault, that of a snapshot, and the name of a workspace in that.
pub const ALL_VAULTS: &str = "vault:";

/// Whether `path` starts with [`ALL_VAULTS`], and so is none on a disk.
pub fn is_vault_path(path: &Path) -> bool {
    path.iter().next().is_some_and(|first| first == ALL_VAULTS)
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(export)]
pub struct VaultPlace {
    /// A folder, `https://…` for WebDAV, or `s3://bucket/prefix`.
    pub address: String,
    /// For S3. By default those of AWS.
    pub endpoint: Option<String>,
    pub region: Option<String>,
    /// The login may cross the network unencrypted.
    pub allow_http: bool,
}

impl VaultPlace {
    pub fn at(address: String) -> Self {
        Self { address, ..Self::default() }
    }

    /// None for a server.
    pub fn folder(&self) -> Option<&Path> {
        (!self.address.contains("://")).then(|| Path::new(&self.address))
    }
}

/// For S3, the access key's id and its secret.
#[derive(Clone, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(export)]
pub struct VaultLogin {
    pub user: String,
    pub password: String,
    pub session_token: Option<String>,
}

impl fmt::Debug for VaultLogin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("VaultLogin")
    }
}

/// What a connection test has found.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TestedPlace {
    pub has_vault: bool,
    /// One fault could take the home and the vault together.
    pub on_home_disk: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct VaultStatus {
    pub id: String,
    pub place: VaultPlace,
    /// What reads and restores it.
    pub path: PathBuf,
    /// Snapshots of this home go to it.
    pub protects_home: bool,
    pub on_home_disk: bool,
    /// When it was last found to have all of this home.
    pub saved_at: Option<i64>,
    /// When all of it was last read, and found sound.
    pub checked_at: Option<i64>,
    /// Of this computer's repository.
    pub bytes: u64,
    /// What went wrong in the last attempt.
    pub failures: Vec<Failure>,
    /// The only failure is that the place is out of reach. Drydock catches up by itself.
    pub is_waiting: bool,
    /// When the last pack with erased text will be removed.
    pub erased_until: Option<i64>,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct SnapshotReport {
    pub place: String,
    /// The newest snapshot of the home. None if it failed, or if the home is empty.
    pub id: Option<String>,
    /// Nothing had changed, so none was taken.
    pub unchanged: bool,
    pub sessions: u32,
    /// How many have gone from the home by other means than Drydock.
    pub gone: u32,
    pub uploaded_bytes: u64,
    /// How many older snapshots were removed.
    pub removed: u32,
    /// The damage that was found and mended. It is technical, and stays in English.
    pub mended: Vec<String>,
    /// What is not in the snapshot, or why there is none.
    pub skipped: Vec<Skipped>,
    /// The workspaces whose files wait for the user to agree.
    pub asking: Vec<ProjectFiles>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct VaultSnapshot {
    /// As restic shows it.
    pub id: String,
    pub place: String,
    /// What reads and restores it.
    pub path: PathBuf,
    pub created_at: i64,
    /// The id and the name of the computer that took it.
    pub computer: String,
    pub computer_name: String,
    /// This installation took it.
    pub own: bool,
    pub home: String,
    pub sessions: u32,
}

/// What reading a whole vault has found.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct VaultCheck {
    pub place: String,
    pub snapshots: u32,
    pub bytes: u64,
    pub failures: Vec<Failure>,
}

/// A vault that has just been made or joined.
#[derive(Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct OpenedVault {
    pub id: String,
    /// As it is spelt from now on.
    pub place: String,
    /// What reads and restores it.
    pub path: PathBuf,
    #[serde(skip)]
    pub recovery_phrase: String,
}
