//! The `manifest.json` of dsh-session-kit. A key that is unknown or false is left out, never null.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::digest_of;
use crate::project::Attributes;

pub const MANIFEST: &str = "manifest.json";
pub const KIND: &str = "dsh-session-kit";
pub const VERSION: u32 = 1;
/// What the kit's importer takes at most.
pub const MAX_SESSIONS: usize = 100;
pub const MAX_ENTRIES: usize = 20_000;
pub const MAX_BYTES: u64 = 512 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportManifest {
    pub manifest_version: u32,
    pub kind: String,
    #[serde(skip_deserializing)]
    pub created_at: String,
    #[serde(skip_deserializing)]
    pub source: serde_json::Value,
    #[serde(skip_deserializing)]
    pub mode: &'static str,
    pub sessions: Vec<SessionRow>,
    #[serde(skip_deserializing)]
    pub attachments: Vec<AttachmentRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workspaces: Vec<WorkspaceRow>,
    /// The kit's backups name their workspace here.
    #[serde(skip_serializing)]
    pub backup: serde_json::Value,
    pub checksums: Checksums,
}

/// Importing needs few of these keys, and does not depend on the types of the others.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionRow {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Drydock's own key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_title: Option<String>,
    #[serde(skip_deserializing)]
    pub created_at: i64,
    #[serde(skip_deserializing)]
    pub updated_at: i64,
    #[serde(skip_deserializing)]
    pub format_version: u32,
    #[serde(skip_deserializing)]
    pub mode: &'static str,
    #[serde(skip_deserializing)]
    pub event_count: u64,
    pub log: String,
    pub log_sha256: String,
    #[serde(skip_deserializing)]
    pub attachments: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentRow {
    pub id: String,
    pub kind: &'static str,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub path: String,
}

/// One folder of project files.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkspaceRow {
    pub path: String,
    pub archive_path: String,
    #[serde(skip_deserializing)]
    pub session_ids: Vec<String>,
    #[serde(skip_deserializing)]
    pub bytes: u64,
    #[serde(skip_deserializing)]
    pub files: u64,
    #[serde(skip_deserializing)]
    pub skipped: u64,
    /// Drydock's own key.
    pub attributes: Option<Attributes>,
}

/// The kit's name for the folder that holds the files of `root`.
pub fn archive_path(root: &str) -> String {
    let root = root.replace('\\', "/");
    let flat = dsh_home::names::flatten_path(&root);
    let key = Some(flat.trim_matches('-')).filter(|key| !key.is_empty()).unwrap_or("root");
    let hash = digest_of(root.as_bytes());
    format!("workspaces/{}-{}", &key[..key.len().min(160)], &hash.hex()[..12])
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checksums {
    pub algorithm: String,
    /// From each entry but the manifest to its SHA-256.
    pub files: IndexMap<String, String>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_has_the_name_that_the_kit_gives_it() {
        assert_eq!(
            super::archive_path(r"D:\项目\shop"),
            "workspaces/D-~9879~76EE-shop-628de63235f6"
        );
    }
}
