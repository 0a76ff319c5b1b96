//! A project's files, on their way into an archive or out of one.

use std::hash::Hash;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Enough to see the reasons, while a report stays small.
const MOST_LISTED: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectFiles {
    pub folder: String,
    pub files: u64,
    pub bytes: u64,
    /// A folder stands for all in it.
    pub left_out: Vec<LeftOut>,
    /// How many were left out, also past the end of that list.
    pub left_out_count: u64,
    /// Why no file is taken until the user agrees.
    pub asks: Option<ConfirmReason>,
}

impl ProjectFiles {
    pub fn leave_out(&mut self, path: &Path, reason: LeftOutReason) {
        self.left_out_count += 1;
        let is_expected = matches!(reason, LeftOutReason::Gitignore | LeftOutReason::Pattern);
        // What the user asked for must not crowd out what they did not.
        if self.left_out.len() < if is_expected { MOST_LISTED / 2 } else { MOST_LISTED } {
            self.left_out.push(LeftOut { path: path.display().to_string(), reason });
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LeftOut {
    pub path: String,
    pub reason: LeftOutReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum LeftOutReason {
    Gitignore,
    Pattern,
    Dependencies,
    Credentials,
    Git,
    Link,
    NotAFile,
    Unreadable,
    Name,
    Missing,
    DshHome,
    Drydock,
    Backups,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ConfirmReason {
    WholeHome,
    TooLarge,
}

/// What an import or a restore writes to one folder.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct IncomingFiles {
    #[serde(flatten)]
    pub files: ProjectFiles,
    /// How many are there already, and stay as they are.
    pub existing: u64,
    /// They are agent presets and skills, rather than a project's.
    pub is_setup: bool,
}
