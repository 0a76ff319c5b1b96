//! OpenClaw: a tree of entries for each session, in a database or in older releases as JSON lines.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Source;
use crate::content::is_failure;
use crate::input::{Database, name_of};
use crate::json::Json;
use crate::machine::matching;
use crate::tree::Tree;
use crate::{Conversation, Loss, Original, Part, Result, Sink};

pub const SOURCE: Source = Source {
    name: "openclaw",
    label: "OpenClaw",
    files: |machine| {
        let usual = machine.folder("OPENCLAW_HOME", "").join(".openclaw");
        let folder = machine.variable("OPENCLAW_STATE_DIR").unwrap_or(usual);
        let mut files = matching(
            &folder,
            &["agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*"],
        );
        files.retain(|file| !name_of(file).contains(".checkpoint."));
        files
    },
    claims: |input| {
        input.has_table("transcript_events")
            || input.first()["type"] == "session" && input.first()["timestamp"].is_string()
    },
    read: |input, emit| match &input.database {
        Some(database) => read_database(database, emit),
        None => {
            let mut entries = Vec::new();
            let mut chat = input.chat(|_, entry| entries.push(entry))?;
            add_all(&mut chat, &entries, &[]);
            emit(chat)
        }
    },
};

fn read_database(database: &Database, emit: Sink) -> Result {
    // Only the events are sure to be there.
    let optional = |query, key: &Value| database.rows(query, [key.text()]).unwrap_or_default();
    let read = |id: &Value, window: &Value| -> Result<Conversation> {
        let rows = database.rows(
            "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq",
            [id.text()],
        )?;
        let entries: Vec<_> =
            rows.iter().map(|row| row.any(&["event_json", "event_zstd"]).parsed()).collect();
        let active = optional(
            "SELECT * FROM session_transcript_active_events WHERE session_id = ? ORDER BY active_position",
            id,
        );
        let place = |active: &Value| {
            rows.binary_search_by_key(&active["event_seq"].as_i64(), |row| row["seq"].as_i64()).ok()
        };
        let mut chat = Conversation::default();
        add_all(&mut chat, &entries, &active.iter().filter_map(place).collect::<Vec<_>>());
        let node =
            optional("SELECT * FROM session_nodes WHERE session_key = ?", &window["session_key"])
                .pop()
                .unwrap_or_default();
        (chat.id, chat.title) = (id.plain(), node.any(&["label", "display_name"]).name());
        chat.original = Some(Original::Records(entries.into()));
        Ok(chat)
    };
    for row in database.rows("SELECT DISTINCT session_id FROM transcript_events", [])? {
        let window =
            optional("SELECT * FROM session_windows WHERE session_id = ?", &row["session_id"])
                .pop()
                .unwrap_or_default();
        let mut chat = read(&row["session_id"], &window)?;
        chat.is_subagent = window["spawned_by"].is_string();
        let children = "SELECT child.* FROM session_windows AS child, session_nodes AS parent
            WHERE child.spawned_by = parent.session_key AND parent.current_session_id = ?";
        for child in optional(children, &row["session_id"]) {
            chat.subagents.push(read(&child["session_id"], &child)?);
        }
        emit(chat)?;
    }
    Ok(())
}

/// `active` is the live branch, if the source lists it.
fn add_all(chat: &mut Conversation, entries: &[Value], active: &[usize]) {
    let header = entries.first().unwrap_or(&Value::Null);
    (chat.id, chat.folder) = (header["id"].plain(), header["cwd"].name());
    let mut tree = Tree::default();
    entries.iter().for_each(|entry| tree.add(&entry["id"], &entry["parentId"]));
    let live = match active {
        // The first format had no tree.
        [] if !entries.iter().any(|entry| entry.has("parentId")) => (0..entries.len()).collect(),
        [] => tree.last_branch(),
        _ => active.to_vec(),
    };
    let is_message = |entry: &&Value| entry["type"] == "message";
    let on_branch = live.iter().map(|at| &entries[*at]).filter(is_message).count();
    chat.lose(
        Loss::OtherBranch,
        entries.iter().filter(is_message).count().saturating_sub(on_branch),
    );
    let mut starts = vec![None; entries.len()];
    for at in live {
        let entry = &entries[at];
        starts[at] = Some(chat.at(&entry["timestamp"]).entries.len());
        match entry["type"].text() {
            "message" => add_message(chat, &entry["message"]),
            "compaction" => {
                let first_kept = tree.find(&entry["firstKeptEntryId"]).and_then(|at| starts[at]);
                chat.summary(
                    entry["summary"].text(),
                    first_kept.map_or(0, |first| chat.entries.len() - first),
                );
            }
            "branch_summary" | "custom_message" => {
                let parts = chat.parts(entry.any(&["summary", "content"]));
                chat.context(parts);
            }
            "session"
            | "model_change"
            | "thinking_level_change"
            | "custom"
            | "label"
            | "session_info" => {}
            _ => chat.lose(Loss::UnknownRecord, 1),
        }
    }
}

fn add_message(chat: &mut Conversation, message: &Value) {
    match message["role"].text() {
        "user" => {
            let (mut injected, mut typed) = (Vec::new(), Vec::new());
            for part in chat.parts(&message["content"]) {
                match part.text().map(unwrap_channel) {
                    Some((preamble, text)) => {
                        injected.push(Part::from(preamble));
                        typed.push(text.into());
                    }
                    None => typed.push(part),
                }
            }
            chat.context(injected);
            chat.prompt(typed);
        }
        "assistant" => {
            chat.model(&message["model"]);
            chat.assistant(&message["content"]);
        }
        "toolResult" => {
            let failed = message["isError"] == true || is_failure(&message["details"]["exitCode"]);
            chat.result(message["toolCallId"].text(), &message["content"], failed);
        }
        _ => chat.lose(Loss::UnknownRecord, 1),
    }
}

/// A prompt from a chat channel has details of its sender before it, and its id after.
fn unwrap_channel(text: &str) -> (&str, &str) {
    static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
        let preamble = r"(?:[^\n]*\(untrusted[^\n]*\):\n```json\n.*?\n```\s*)*";
        Regex::new(&format!(r"(?s)\A({preamble})(.*?)(?:\s*\[message_id: [^\]\n]*\])?\z"))
            .expect("the pattern is valid")
    });
    WRAPPED.captures(text).map_or(("", text), |found| found.extract().1.into())
}
