//! What is wrong with a session, and what a repair does about it.

use std::collections::BTreeSet;
use std::hash::Hash;

use dsh_log::repair::{Report, Survey};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::DshStatus;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// Stable, such as `seq-gap`.
    pub code: String,
    /// None for a fault of the home, which [`super::Request::RepairHome`] mends.
    pub session_id: Option<String>,
    /// The file or folder that it is about, unless that is the session's own.
    pub path: Option<String>,
    pub cause: Cause,
    pub severity: Severity,
    pub repairable: bool,
    /// For experts, in English.
    pub detail: String,
}

/// Ordered from mildest to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Harmless,
    /// DSH opens and continues it, without some of its rows, and does not say so.
    OpensInPart,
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
    /// It has something that Drydock does not know and a newer DSH may, so it is left as it is.
    FromNewerDsh,
    /// It has records of a DSH that is newer than the one that is running.
    NeedsNewerDsh,
    /// The running DSH refuses it, though Drydock finds no reason.
    DshRefuses,
    /// The file cannot be read at all.
    Unreadable,
    /// It is not where, or not named as, DSH expects.
    Misplaced,
    /// Another folder holds a session with the same id.
    Duplicate,
    /// The project folder is gone, or is a path of another OS. See [`super::FolderFix`].
    FolderMissing,
    AttachmentMissing,
    /// The file of an image is cut short, or has other bytes than it had.
    ImageDamaged,
    /// An image is whole, and the log gives it another type or size.
    ImageMismatch,
    /// Drydock keeps an image from being sent, and its file is sound again.
    ImageWithheld,
    /// DSH's sidebar shows it as untitled, though its log has a title.
    TitleMissing,
    /// A fork would send a prompt that was queued in the session that it came from.
    InheritedPrompt,
    PresetMissing,
    /// DSH opens it, but a strict provider or DSH's page may trip over one record.
    Oddity,
    /// An older DSH has added turns to the old file, which a current one no longer reads.
    OlderDshWrote,
    /// It shows as ungrouped, though its folder has a workspace.
    NotInWorkspace,
    /// A temporary file is left from a crash.
    Leftover,
    /// A crash left a conversation only in a temporary file.
    Unpublished,
    /// One of Drydock's operations was cut off, and has yet to be finished or rolled back.
    Interrupted,
    /// `workspace.json` is broken.
    BrokenRegistry,
    /// A session has gone from the home, and Drydock did not delete it.
    SessionGone,
    /// A sync tool has put messages in a second file beside the log.
    ConflictCopy,
    /// `workspace.json` lists a session of which there is no sign that it ever had a turn.
    StaleEntry,
    /// `workspace.json` has a workspace with a path of another OS.
    ForeignWorkspace,
    /// A `cordis.patch.yml` is invalid.
    BrokenSettings,
    /// A `cordis.patch.yml` names a plugin file that is not there.
    PluginMissing,
    /// DSH keeps sessions in its SQLite store, where Drydock neither checks nor changes them.
    SqliteStore,
    /// Every turn fails: the conversation is longer than the model takes.
    TooLong,
    /// Every turn fails: the provider's filter refuses something in it.
    ContentFilter,
    /// Every turn fails: a reply has only reasoning.
    EmptyReply,
    /// Its last turns failed for lack of credit.
    NoCredit,
    /// Its last turns failed for a missing or wrong API key.
    BadKey,
    /// Its last turns failed since the provider was down, busy or out of reach.
    Outage,
    /// Its last turns failed for another reason.
    ProviderRefuses,
}

impl Cause {
    /// Whether the remedy is to hide messages, which takes the user's word for each session.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::TooLong | Self::ContentFilter | Self::EmptyReply)
    }
}

/// What the doctor found.
#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct Diagnosis {
    /// How many were checked.
    pub sessions: u32,
    pub dsh: DshStatus,
    /// Worst first.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct AttachmentReport {
    /// How many files sessions refer to.
    pub checked: u32,
    pub missing: Vec<LostAttachment>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LostAttachment {
    pub session_id: String,
    pub id: String,
    /// None for an image.
    pub name: Option<String>,
    /// A file is there, with other bytes.
    pub corrupt: bool,
}

/// The files of one session.
#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct Inspection {
    pub id: String,
    pub folder: String,
    pub events: u64,
    /// DSH reads only the first.
    pub generations: Vec<LogGeneration>,
    /// Of the first generation; none if it is not compressed.
    pub frames: Vec<Frame>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LogGeneration {
    pub name: String,
    pub format: u32,
    pub bytes: u64,
    pub modified_at: i64,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct Frame {
    pub offset: u64,
    pub bytes: u64,
    pub lines: u64,
    pub state: FrameState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FrameState {
    Whole,
    /// The file ends inside it, which is no damage.
    Torn,
    Damaged,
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
    /// More than 1 if several copies of DSH each added turns. They can be split into sessions.
    pub writers: u32,
    #[serde(default)]
    pub sent: SentChanges,
    /// What is changed, for experts, in English.
    pub changes: Vec<String>,
}

/// How what the model is sent differs from what the readable rows of the damaged log would send.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SentChanges {
    /// Messages that it is sent from now on.
    pub added: u32,
    /// Messages that it is no longer sent.
    pub dropped: u32,
    /// Messages that it is sent in another role, or with other content.
    pub altered: u32,
    /// Images that it is no longer sent.
    pub images: u32,
    /// Images that it is sent again, now that their files are sound.
    #[serde(default)]
    pub restored_images: u32,
    /// The start of each queued prompt that a fork inherited, and no longer sends.
    pub queued_prompts: Vec<String>,
}

/// Of a queued prompt, in the preview.
const SHOWN_CHARACTERS: usize = 200;

impl RepairSummary {
    pub fn of(report: Report, survey: &Survey) -> Self {
        let turns = |turns: BTreeSet<u64>| turns.into_iter().map(|turn| turn as u32).collect();
        let describe =
            |(change, times)| if times == 1 { change } else { format!("{change} ({times} times)") };
        let start_of = |prompt: &String| prompt.chars().take(SHOWN_CHARACTERS).collect();
        Self {
            messages_before: report.messages_before,
            messages_after: report.messages_after,
            turns_with_loss: turns(report.turns_with_loss),
            turns_unverified: turns(report.turns_unverified),
            writers: survey.sides.len().max(1) as u32,
            sent: SentChanges {
                added: report.sent.added as u32,
                dropped: report.sent.dropped as u32,
                altered: report.sent.altered as u32,
                images: report.withheld_images as u32,
                restored_images: report.restored_images as u32,
                queued_prompts: report.dropped_prompts.iter().map(start_of).collect(),
            },
            changes: report.changes.into_iter().map(describe).collect(),
        }
    }
}
