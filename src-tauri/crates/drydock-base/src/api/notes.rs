//! What is worth remembering from conversations. Users call these notes.

use std::collections::BTreeMap;
use std::fmt::Write;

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

/// A note that the user makes. It is kept with the session `id`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct NewNote {
    pub id: String,
    pub kind: NoteKind,
    pub words: NoteWords,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NoteWords {
    Typed(String),
    /// Those of the prompt or the reply with this key, with their secrets masked.
    Message(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NoteSource {
    pub session_id: String,
    pub title: Option<String>,
    /// The key of the transcript's entry. For a note that was typed it is empty, and the turn is 0.
    pub key: String,
    pub turn: u32,
}

impl NoteList {
    /// As a section for an `AGENTS.md`.
    pub fn to_markdown(&self) -> String {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for note in &self.notes {
            by_kind.entry(note.kind).or_default().push(note.text.as_str());
        }
        let mut markdown = String::new();
        for (kind, texts) in by_kind {
            let list = || {
                texts.iter().map(|it| format!("- {}", it.replace('\n', "\n  "))).collect::<Vec<_>>()
            };
            let _ = match kind {
                NoteKind::Convention => {
                    writeln!(markdown, "## Conventions\n\n{}\n", list().join("\n"))
                }
                NoteKind::Decision => writeln!(markdown, "## Decisions\n\n{}\n", list().join("\n")),
                NoteKind::Snippet => writeln!(markdown, "## Snippets\n\n{}\n", texts.join("\n\n")),
            };
        }
        markdown.pop();
        markdown
    }
}
