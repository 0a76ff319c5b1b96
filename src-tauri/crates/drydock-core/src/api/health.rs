//! What is wrong with a session, and what a repair does about it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// Stable, such as `seq-gap`.
    pub code: String,
    pub session_id: Option<String>,
    pub cause: Cause,
    pub severity: Severity,
    pub repairable: bool,
    /// For experts, in English.
    pub detail: String,
}

/// Ordered from mildest to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Harmless,
    CannotContinue,
    WillNotOpen,
    StopsDsh,
}

/// The families of faults, as they are explained to people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Part of the file is corrupt.
    DamagedBytes,
    /// The file's first line is missing, damaged or wrongly packed.
    DamagedHeader,
    /// Records are missing.
    RowsLost,
    /// Two copies of DSH wrote to it at once.
    TwoWriters,
    /// Turns, steps or tool calls do not add up.
    BrokenStructure,
    /// A record holds something that DSH rejects.
    InvalidContent,
    /// A plugin wrote a record that DSH does not know.
    UnknownEvent,
    /// A newer DSH wrote it.
    NewerFormat,
    /// The file cannot be read at all.
    Unreadable,
    /// It is not where, or not named as, DSH expects.
    Misplaced,
    /// Another folder holds a session with the same id.
    Duplicate,
    FolderMissing,
    AttachmentMissing,
    PresetMissing,
}

/// What repairing one log keeps and loses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RepairSummary {
    /// Prompts, replies and tool results that can be read from the damaged log.
    pub messages_before: u64,
    /// How many of them the repaired log has, with those restored from a second copy.
    pub messages_after: u64,
    /// Turns in which rows are gone for good; 0 stands for before the first turn.
    pub turns_with_loss: Vec<u32>,
    /// Turns with text that failed its checksum. It is kept, but may be altered.
    pub turns_unverified: Vec<u32>,
    /// What is changed, for experts, in English.
    pub changes: Vec<String>,
}
