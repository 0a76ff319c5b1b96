//! `manifest.json`. A key that is unknown or false is left out, never null.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub const NAME: &str = "manifest.json";
pub const KIND: &str = "dsh-session-kit";
pub const VERSION: u32 = 1;
pub const FULL: &str = "full";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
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

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checksums {
    pub algorithm: String,
    /// From each entry but the manifest to its SHA-256.
    pub files: IndexMap<String, String>,
}
