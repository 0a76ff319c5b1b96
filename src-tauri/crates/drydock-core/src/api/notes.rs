//! What is worth remembering from conversations. Users call these notes.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Failure, Selection};

#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
#[ts(export)]
pub struct NoteQuery {
    pub selection: Selection,
    /// Only those that have all of these words.
    pub text: String,
    /// Also those that the user has neither kept nor dropped. They take reading the logs.
    pub suggestions: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct NoteList {
    pub notes: Vec<Note>,
    /// One for each session whose kept notes cannot be read.
    pub unreadable: Vec<Failure>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct Note {
    /// Its first session's id, a colon, and a digest of its words as they were said.
    pub id: String,
    pub kind: NoteKind,
    /// Markdown. Secrets are masked in what was picked from a conversation, not in what the user typed.
    pub text: String,
    pub kept: bool,
    /// The folder of its sessions.
    pub folder: Option<String>,
    /// Each message that says it.
    pub sources: Vec<NoteSource>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    Convention,
    Decision,
    Snippet,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NoteSource {
    pub session_id: String,
    pub title: Option<String>,
    /// The key of the transcript's entry.
    pub key: String,
    pub turn: u32,
}
