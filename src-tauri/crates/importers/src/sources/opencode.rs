//! OpenCode: sessions, messages and parts, as JSON files, as tables, and as the tables of 2.x.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Source;
use crate::content::{is_failure, words};
use crate::input::{ChatDatabase, Input};
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Conversation, LossReason, Machine, Original, Part, Result, Sink};

pub const SOURCE: Source = Source {
    name: "opencode",
    label: "OpenCode",
    files: |machine| files(machine, "opencode", "OPENCODE_DB"),
    claims: |input| {
        let is_session =
            input.first()["id"].text().starts_with("ses_") && input.first()["time"].is_object();
        input.has_table("session_v2") || has_tables(input) || is_session
    },
    read: |input, emit| match &input.database {
        Some(database) => read_tables(database, emit),
        None => read_files(input, emit),
    },
};

const BOOKKEEPING: [&str; 9] = [
    "step-start",
    "step-finish",
    "patch",
    "snapshot",
    "compaction",
    "agent",
    "retry",
    "subtask",
    "idle",
];
const MAX_DEPTH: u32 = 16;

/// In the data folder `name`. The variable `database` may name one more file.
pub fn files(machine: &Machine, name: &str, database: &str) -> Vec<PathBuf> {
    let folder = machine.folder("XDG_DATA_HOME", ".local/share").join(name);
    let chosen = machine.variable(database).map(|file| folder.join(file));
    let usual = matching(&folder, &[&format!("{name}*.db"), "storage/session/*/*.json"]);
    chosen.filter(|file| file.is_file()).into_iter().chain(usual).collect()
}

pub fn has_tables(input: &Input) -> bool {
    ["session", "message", "part"].iter().all(|table| input.has_table(table))
}

pub fn read_tables(database: &ChatDatabase, emit: Sink) -> Result {
    let mut sessions = IndexMap::new();
    // A database that has been migrated keeps its old rows.
    for table in
        ["session", "session_v2"].into_iter().filter(|table| !database.columns(table).is_empty())
    {
        for session in database.rows(&format!("SELECT * FROM {table} ORDER BY time_created"), [])? {
            sessions.insert(session["id"].plain(), (table, session));
        }
    }
    sessions.retain(|_, (_, session)| session["time_deleted"].is_null());
    let load = |session: &Value| {
        let id = session["id"].text();
        if sessions[id].0 == "session_v2" {
            let rows = database
                .rows("SELECT * FROM session_message WHERE session_id = ? ORDER BY seq", [id])?;
            return Ok(rows.iter().map(unfold).collect());
        }
        let mut messages =
            in_order(database.rows(
                "SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id",
                [id],
            )?);
        let mut parts = HashMap::<_, Vec<_>>::new();
        for part in
            in_order(database.rows("SELECT * FROM part WHERE session_id = ? ORDER BY id", [id])?)
        {
            parts.entry(part["message_id"].plain()).or_default().push(part);
        }
        for message in &mut messages {
            message["parts"] = parts.remove(message["id"].text()).unwrap_or_default().into();
        }
        Ok(messages)
    };
    let all: Vec<_> = sessions.values().map(|(_, session)| session).collect();
    let is_root = |session: &&&Value| !sessions.contains_key(session["parent_id"].text());
    all.iter().filter(is_root).try_for_each(|root| emit(family(root, &all, &load, 0)?))
}

/// The JSON in a row's `data`, with the columns that place it.
fn unfold(row: &Value) -> Value {
    let mut record = Some(row["data"].parsed()).filter(Value::is_object).unwrap_or(json!({}));
    for column in
        ["id", "message_id", "sequence", "type"].into_iter().filter(|column| row.has(column))
    {
        record[column] = row[column].clone();
    }
    record
}

/// ZCode numbers its rows.
fn in_order(rows: Vec<Value>) -> Vec<Value> {
    let mut records: Vec<_> = rows.iter().map(unfold).collect();
    records.sort_by_key(|record| record["sequence"].as_i64().unwrap_or(i64::MAX));
    records
}

fn read_files(input: &Input, emit: Sink) -> Result {
    let objects = |folder: &Path| {
        let files = matching(folder, &["*.json"]);
        files.iter().map(|file| sidecar(file)).filter(Value::is_object).collect::<Vec<_>>()
    };
    let stored = |kind: &str, owner: &Value| {
        objects(&input.near(3, kind).join(owner["id"].text().replace(['/', '\\', '.', ':'], "_")))
    };
    let load = |session: &Value| {
        let mut messages = stored("message", session);
        messages.sort_by_key(|message| message["time"]["created"].time());
        messages.iter_mut().for_each(|message| message["parts"] = stored("part", message).into());
        Ok(messages)
    };
    let siblings = objects(&input.near(1, ""));
    let mut chat = family(input.first(), &siblings.iter().collect::<Vec<_>>(), &load, 0)?;
    chat.is_subagent = input.first()["parentID"].is_string();
    emit(chat)
}

type Load<'a> = &'a dyn Fn(&Value) -> Result<Vec<Value>>;

fn family(session: &Value, all: &[&Value], load: Load, depth: u32) -> Result<Conversation> {
    let (mut chat, messages) = (Conversation::default(), load(session)?);
    (chat.id, chat.folder) = (session["id"].plain(), session["directory"].name());
    chat.title = session["title"].name().filter(|title| !title.starts_with("New session - "));
    chat.at(session.get("time_created").unwrap_or(&session["time"]["created"]));

    let revert = if session["revert"].is_string() {
        &session["revert"].parsed()
    } else {
        &session["revert"]
    };
    let is_first_undone = |it: &Value| it["id"].is_string() && it["id"] == revert["messageID"];
    let live = messages.iter().position(is_first_undone).unwrap_or(messages.len());
    let mut starts = IndexMap::new();
    for message in &messages[..live] {
        starts.insert(message["id"].text(), chat.entries.len());
        add(&mut chat, message, &messages, &starts);
    }
    chat.add_abandoned(|chat| {
        messages[live..].iter().for_each(|message| add(chat, message, &[], &IndexMap::new()))
    });
    let records = json!({"session": session, "messages": messages});
    chat.original = Some(Original::Records(records.to_string()));
    drop((records, messages));
    let is_child = |other: &&&Value| {
        depth < MAX_DEPTH && *other.any(&["parent_id", "parentID"]) == session["id"]
    };
    for child in all.iter().filter(is_child) {
        chat.subagents.push(family(child, all, load, depth + 1)?);
    }
    Ok(chat)
}

/// The first entry of each of the live messages so far, by its id.
type Starts<'a> = IndexMap<&'a str, usize>;

fn add(chat: &mut Conversation, message: &Value, all: &[Value], starts: &Starts) {
    chat.at(&message["time"]["created"]).record(message, |chat| {
        if message.has("parts") {
            add_message(chat, message, all, starts)
        } else {
            add_v2_message(chat, message)
        }
    });
}

/// The first entry that the compaction which `summary` ends has spared. ZCode counts the messages,
/// and OpenCode names the first in the message that asked for the summary.
fn first_kept(
    summary: &Value,
    boundary: Option<&Value>,
    all: &[Value],
    starts: &Starts,
) -> Option<usize> {
    if let Some(kept) = boundary.and_then(|it| it["keptMessageCount"].as_u64()) {
        let first = starts.len().checked_sub(1)?.saturating_sub(kept as usize);
        return Some(starts[first]);
    }
    let asked = all.iter().find(|message| message["id"] == summary["parentID"])?;
    asked["parts"]
        .items()
        .iter()
        .find_map(|part| starts.get(part["tail_start_id"].as_str()?))
        .copied()
}

fn add_message(chat: &mut Conversation, message: &Value, all: &[Value], starts: &Starts) {
    if message["parts"].items().iter().any(|part| part["ignored"] == true) {
        chat.leave_out(LossReason::Notice);
    }
    let mut parts: Vec<_> =
        message["parts"].items().iter().filter(|part| part["ignored"] != true).collect();
    let texts =
        || parts.iter().filter(|part| part["type"] == "text").map(|part| part["text"].text());
    let boundary = parts.iter().find_map(|part| part.get("compactBoundary"));
    if message["summary"] == true || boundary.is_some() && texts().next().is_some() {
        let (start, text) = (chat.entries.len(), texts().collect::<Vec<_>>().join("\n\n"));
        let first = first_kept(message, boundary, all, starts).unwrap_or(start);
        chat.summary(&text, start.saturating_sub(first));
        // A compaction that failed has replaced nothing.
        if !message["error"].is_null() {
            let notice = vec!["A compaction failed here.".into(), Part::Text(text)];
            chat.correct(start, |chat, _| chat.context(notice));
        }
        return;
    }
    if message["role"] == "assistant" {
        let is_block = |part: &&&Value| !BOOKKEEPING.contains(&part["type"].text());
        if parts.iter().filter(is_block).all(|part| part["blockIndex"].is_number()) {
            parts.sort_by_key(|part| part["blockIndex"].as_u64());
        }
        chat.model(&message["modelID"]);
        return add_reply(chat, &parts);
    }
    let is_hidden = message["semantics"]["uiVisibility"] == "hidden";
    let (mut injected, mut typed) = (Vec::new(), Vec::new());
    for part in parts.into_iter().filter(|part| !BOOKKEEPING.contains(&part["type"].text())) {
        let slot = if is_hidden || part["synthetic"] == true { &mut injected } else { &mut typed };
        // A text file's content follows as injected text.
        if part["mime"] != "text/plain" {
            slot.extend(chat.parts(part));
        }
    }
    chat.user(typed, &["<system-reminder>"]);
    chat.context(injected);
}

fn add_v2_message(chat: &mut Conversation, message: &Value) {
    match message["type"].text() {
        "user" => {
            let parts = [chat.parts(&message["text"]), chat.parts(&message["files"])].concat();
            chat.prompt(parts);
        }
        "assistant" => {
            chat.model(&message["model"]["id"]);
            add_reply(chat, &message["content"].items().iter().collect::<Vec<_>>());
        }
        "compaction" => chat
            .summary([&message["summary"], &message["recent"]].map(words).join("\n\n").trim(), 0),
        "synthetic" | "system" | "skill" | "shell" => {
            let texts = ["text", "command", "output"].map(|key| Part::Text(message[key].plain()));
            chat.context(texts.into());
        }
        kind => chat.leave_out_kind(kind, &[(LossReason::Bookkeeping, &BOOKKEEPING)]),
    }
}

fn add_reply(chat: &mut Conversation, parts: &[&Value]) {
    for part in parts {
        let (id, state) = (part.any(&["callID", "id"]).text(), &part["state"]);
        match part["type"].text() {
            "text" => chat.reply(part["text"].text()),
            "reasoning" => chat.reasoning(part["text"].text()),
            "tool" => chat.call(id, part.any(&["tool", "name"]), &state["input"]),
            kind => chat.lose(LossReason::UnknownRecord, (!BOOKKEEPING.contains(&kind)).into()),
        }
        if matches!(state["status"].text(), "completed" | "error") {
            let output =
                json!([state.any(&["output", "content"]), state["error"], state["attachments"]]);
            chat.result(
                id,
                &output,
                state["status"] == "error" || is_failure(&state["metadata"]["exit"]),
            );
        }
    }
}
