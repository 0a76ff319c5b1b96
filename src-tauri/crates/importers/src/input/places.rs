//! Where a file can only be a chat, so that one in an unknown format is reported, and not passed
//! over as are the settings and indexes that tools keep beside their chats.

use std::path::Path;

use glob::{MatchOptions, Pattern};

const PATTERNS: [&str; 20] = [
    ".claude/projects/*/*.jsonl",
    "projects/-*/*.jsonl",
    "projects/?--*/*.jsonl",
    "rollout-*.jsonl*",
    "chats/session-*.json*",
    "storage/session/*/ses_*.json",
    "agent-transcripts/**/*.jsonl",
    ".aider.chat.history.md",
    "sessions/????????-????-????-????-????????????.json*",
    "*.messages.json",
    "tasks/*/api_conversation_history.json",
    "*chatSessions/*.json*",
    "session-state/*/events.jsonl",
    "sessions/**/wire.jsonl",
    ".*buddy/projects/*/*.jsonl",
    "sessions-v4/*/events.frames",
    ".qwen/projects/*/chats/????????-????-????-????-????????????.jsonl",
    "sessions/--*--/*.jsonl",
    "cherrystudio.sqlite",
    "conversations.json",
];

pub fn is_place_of_a_chat(file: &Path) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::default() };
    let names: Vec<_> = file.iter().map(|name| name.to_string_lossy()).collect();
    let path = names.join("/").replace("//", "/");
    let matches = |pattern: &&str| {
        Pattern::new(&format!("**/{pattern}")).is_ok_and(|it| it.matches_with(&path, options))
    };
    !path.ends_with(".lock") && PATTERNS.iter().any(matches)
}
