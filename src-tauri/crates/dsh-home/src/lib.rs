//! The folder in which DeepSeek Harness (DSH) keeps its sessions, and a DSH that may be using it.
//!
//! This crate knows where things are and how to change each of them safely. When to change them,
//! and how to undo it, is the core's business.

pub mod attachments;
pub mod files;
mod layout;
pub mod link;
mod listing;
pub mod lock;
mod moved_path;
pub mod names;
pub mod newer;
mod patch;
mod presets;
pub mod registry;
pub mod running;
pub mod schedule;
mod settings;
pub mod spill;
pub mod sqlite_store;
pub mod title_cache;
pub mod wsl;

pub use files::{At, FileError};
pub use layout::{Home, Location};
pub use listing::{Folder, Listing, LogFile};
pub use moved_path::path_after_move;
pub use patch::PatchError;
pub use presets::HomeSetup;
pub use settings::PatchFault;

use base64::Engine as _;

/// The first release of DSH that opens what Drydock writes.
pub const FIRST_V4_RELEASE: &str = "0.1.7";

/// Text that, pasted into a chat, makes DSH hand session `id` to the model.
pub fn mention(id: &str, label: &str) -> String {
    let payload = base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(id).to_string());
    let label = label.replace('\\', r"\\").replace(']', r"\]");
    format!("@[{label}](dsh-session:{payload})")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mention_holds_the_id_as_json_and_escapes_its_label() {
        assert_eq!(
            super::mention("session-1", r"a[0]\b"),
            r"@[a[0\]\\b](dsh-session:InNlc3Npb24tMSI)"
        );
    }
}
