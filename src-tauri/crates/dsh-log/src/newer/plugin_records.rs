//! The records of DSH's own plugins. They are marked ignorable, and yet DSH acts on them.

use serde_json::Value;

use crate::Event;
use crate::json::Json;

/// The keys, at any depth, under which a timeline record has words for a person.
const TIMELINE_TEXT_KEYS: [&str; 9] = [
    "title",
    "description",
    "note",
    "details",
    "text",
    "progress",
    "uncertainties",
    "userActions",
    "message",
];
/// What only repeats those words, or holds a request to the model.
const TIMELINE_COPY_KEYS: [&str; 4] = ["history", "receipt", "request", "continuation"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PluginRecord {
    /// The session made this worktree, and DSH may remove it when the session is archived.
    WorktreeCreated,
    /// It entered a worktree, asked for one, or had one restored.
    Worktree,
    /// A pull request that DSH polls.
    PullRequest,
    Timeline,
    CardDecision,
    Translation,
}

impl PluginRecord {
    pub fn of(event: &Event) -> Option<Self> {
        Some(match event.kind.as_str().strip_prefix("plugin:")?.split_once('/')? {
            ("worktree", "created") => Self::WorktreeCreated,
            ("worktree", _) | ("client-ui-forge", "worktree") => Self::Worktree,
            ("forge-session", "binding") => Self::PullRequest,
            ("timeline", _) => Self::Timeline,
            ("action-cards", "decision") => Self::CardDecision,
            ("translator", _) => Self::Translation,
            _ => return None,
        })
    }
}

/// The tasks, notes, replies and reports in the data of a timeline record, one to a line.
pub fn timeline_text(data: &Value) -> String {
    let mut lines = Vec::new();
    gather(data, false, &mut lines);
    lines.join("\n")
}

fn gather<'a>(value: &'a Value, is_text: bool, lines: &mut Vec<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, is_text, lines)),
        Value::Object(fields) => {
            for (key, field) in fields {
                if !TIMELINE_COPY_KEYS.contains(&key.as_str()) {
                    gather(field, TIMELINE_TEXT_KEYS.contains(&key.as_str()), lines);
                }
            }
        }
        _ => lines.extend(value.name().filter(|_| is_text)),
    }
}
