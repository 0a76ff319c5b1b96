//! A conversation as a person reads it. Every string here is untrusted text.

use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct Page {
    pub number: u32,
    pub entries: Vec<TranscriptEntry>,
    /// The secrets that the entries show, for the window to hide.
    pub secrets: Vec<String>,
    /// As in the session's details, so that whoever follows it can tell when those are outdated.
    pub pages: u32,
    pub edition: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TranscriptEntry {
    /// Unique in the transcript, and stable while the log only grows.
    pub key: String,
    /// Counted from 1; 0 before the first turn.
    pub turn: u32,
    pub time: i64,
    /// The user has hidden it from the model, or has it sent shortened.
    pub hidden: bool,
    /// Of the request that a reply, its reasoning or its tool call answered, input and output together.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tokens: Option<u64>,
    #[serde(flatten)]
    pub body: EntryBody,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum EntryBody {
    /// What a person typed, or the task that a subagent was given.
    User {
        text: String,
        attachments: Vec<Attachment>,
    },
    /// Markdown.
    Assistant {
        text: String,
        attachments: Vec<Attachment>,
    },
    Reasoning {
        text: String,
        millis: Option<u64>,
    },
    Tool(ToolUse),
    /// Text that DSH or a plugin added, mostly for the model. `source` is DSH's name for the producer.
    Context {
        source: String,
        text: String,
        attachments: Vec<Attachment>,
    },
    /// Tasks, a note, a reply or a report on the session's timeline.
    Timeline {
        text: String,
        by_user: bool,
    },
    /// From here on, the model sees `summary` in place of earlier turns.
    Compaction {
        summary: String,
    },
    Subagent {
        session_id: String,
        label: Option<String>,
    },
    /// All before this was inherited from `parent`.
    ForkPoint {
        parent: Option<String>,
    },
    /// A turn that did not complete. `reason` is DSH's word, such as `aborted` or `error`.
    Stopped {
        reason: String,
        message: Option<String>,
    },
    /// Rows are missing from the log here.
    Gap,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolUse {
    /// Such as `bash`, `read`, `write` or `edit`; empty if the call was lost.
    pub name: String,
    /// As the model wrote them, normally JSON.
    pub arguments: String,
    /// The path, command or query that says most about the call, on one line.
    pub subject: Option<String>,
    /// None until a result is recorded.
    pub output: Option<String>,
    pub failed: bool,
    pub diffs: Vec<Diff>,
    pub attachments: Vec<Attachment>,
}

/// One hunk of an edit to a file.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Diff {
    pub path: String,
    pub lines: Vec<DiffLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct DiffLine {
    pub change: LineChange,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum LineChange {
    Kept,
    Added,
    Removed,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Attachment {
    Image { id: String, name: Option<String>, width: u64, height: u64 },
    File { id: String, name: String, bytes: u64 },
}

/// A stored image. `media_type` is one of the four that DSH accepts.
#[derive(Debug, Clone)]
pub struct Image {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// What the sessions' tools did to one file.
#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct FileHistory {
    /// Oldest first.
    pub edits: Vec<FileEdit>,
    /// The secrets that the edits show, for the window to hide.
    pub secrets: Vec<String>,
}

/// One tool call that changed a file.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileEdit {
    pub session_id: String,
    /// With secrets masked.
    pub title: Option<String>,
    /// Of the call in its transcript.
    pub key: String,
    pub turn: u32,
    pub time: i64,
    /// Each has the whole path of the file. None if the tool did not record what it changed.
    pub diffs: Vec<Diff>,
}
