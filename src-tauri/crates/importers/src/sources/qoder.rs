//! Qoder CLI: Claude Code's log, with a few more kinds of line.

use std::path::PathBuf;

use super::{Source, claude_code};
use crate::Machine;
use crate::input::Input;
use crate::json::ChatJson;
use crate::machine::matching;

pub const SOURCE: Source = Source {
    name: "qoder",
    label: "Qoder",
    files,
    claims: |input| {
        has_own_line(input) || (claude_code::SOURCE.claims)(input) && is_in_qoders_place(input)
    },
    read: claude_code::SOURCE.read,
};

/// For each edition: its folder, the variable that replaces that, and the one that replaces `~`.
const EDITIONS: [[&str; 3]; 2] = [
    [".qoder", "QODER_CONFIG_DIR", "QODER_CLI_HOME"],
    [".qoder-cn", "QODERCN_CONFIG_DIR", "QODERCN_CLI_HOME"],
];
const OWN_LINES: [&str; 4] =
    ["active-leaf", "runtime-config", "token-stats", "workspace-directories"];

fn files(machine: &Machine) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for [name, folder, home] in EDITIONS {
        let folder = machine.variable(folder).unwrap_or(machine.folder(home, "").join(name));
        files.extend(matching(&folder, &["projects/*/*.jsonl"]));
    }
    files
}

fn has_own_line(input: &Input) -> bool {
    input.head.iter().any(|line| OWN_LINES.contains(&line["type"].text()) && line.has("sessionId"))
}

fn is_in_qoders_place(input: &Input) -> bool {
    let is_under = |name: &str| input.path.iter().any(|folder| folder == name);
    if EDITIONS.iter().any(|[name, ..]| is_under(name)) {
        return true;
    }
    if is_under(".claude") || !input.near(1, "").ends_with("subagents") {
        return false;
    }
    // A subagent's file has no line of Qoder's own, but its parent's has.
    let parent = input.near(2, "").with_extension("jsonl");
    input.other(&parent).is_ok_and(|parent| has_own_line(&parent))
}
