//! What a tool call was about, and what it changed.

use std::time::Duration;

use drydock_base::api::{Diff, DiffLine, LineChange, ToolUse};
use dsh_log::json::{self, Json};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::one_line;

/// The arguments of DSH's own tools that say most about a call, in that order.
const SUBJECT_KEYS: [&str; 8] =
    ["file_path", "pattern", "path", "command", "query", "url", "description", "name"];
const SUBJECT_CHARS: usize = 160;
/// After this, a diff is still right, but may not be the shortest.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

/// From anything with a `name` and `arguments`.
pub fn called(call: &Value) -> ToolUse {
    let arguments = match &call["arguments"] {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let parsed = json::parse(&arguments).unwrap_or_default();
    let subject = SUBJECT_KEYS.iter().find_map(|key| parsed[key].name());
    let subject = subject.map(|subject| one_line(subject, SUBJECT_CHARS));
    ToolUse { name: call["name"].text().to_owned(), arguments, subject, ..ToolUse::default() }
}

/// The hunks that DSH recorded with the result, else what the call asked for.
pub fn diffs(tool: &ToolUse, meta: &Value) -> Vec<Diff> {
    let recorded = meta["diffs"].items().iter().filter_map(|hunk| {
        Some(diff(hunk["path"].name()?, hunk["oldText"].text(), hunk["newText"].as_str()?))
    });
    let recorded: Vec<_> = recorded.collect();
    if !recorded.is_empty() {
        return recorded;
    }
    let arguments = json::parse(&tool.arguments).unwrap_or_default();
    let asked = match tool.name.as_str() {
        "write" => arguments["content"].as_str().map(|content| ("", content)),
        "edit" => arguments["old_string"].as_str().zip(arguments["new_string"].as_str()),
        _ => None,
    };
    arguments["file_path"]
        .name()
        .zip(asked)
        .map(|(path, (old, new))| diff(path, old, new))
        .into_iter()
        .collect()
}

fn diff(path: &str, old: &str, new: &str) -> Diff {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new);
    let lines = diff.iter_all_changes().map(|line| DiffLine {
        change: match line.tag() {
            ChangeTag::Equal => LineChange::Kept,
            ChangeTag::Insert => LineChange::Added,
            ChangeTag::Delete => LineChange::Removed,
        },
        text: line.value().to_owned(),
    });
    Diff { path: path.to_owned(), lines: lines.collect() }
}
