//! Codex CLI: a rollout of JSON lines for each thread.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Source;
use crate::content::{is_failure, tells_of_failure, words};
use crate::input::Input;
use crate::json::Json;
use crate::machine::matching;
use crate::{Body, Conversation, Loss, Part, Result};

pub const SOURCE: Source = Source {
    name: "codex",
    label: "Codex",
    files: |machine| rollouts(&machine.folder("CODEX_HOME", ".codex"), ""),
    claims: |input| input.first()["type"] == "session_meta",
    read: |input, emit| emit(read(input, u64::MAX, 0)?),
};

const WRAPPERS: [&str; 8] = [
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<skill>",
    "<user_action>",
];
/// Each repeats the items, or holds settings.
const BOOKKEEPING: [&str; 4] = ["event_msg", "session_meta", "world_state", "token_usage_record"];
/// How many rollouts deep a thread may point, through forks and subagents.
const MAX_DEPTH: u32 = 8;

fn rollouts(home: &std::path::Path, thread: &str) -> Vec<PathBuf> {
    let name = format!("rollout-*{}.jsonl*", glob::Pattern::escape(thread));
    matching(home, &[&format!("sessions/*/*/*/{name}"), &format!("archived_sessions/**/{name}")])
}

/// Reads the lines before the ordinal `end`.
fn read(input: &Input, end: u64, depth: u32) -> Result<Conversation> {
    let meta = &input.first()["payload"];
    let home = input
        .path
        .ancestors()
        .find(|folder| folder.ends_with("sessions") || folder.ends_with("archived_sessions"));
    let home = home.and_then(|folder| folder.parent());
    let file_of = |thread: &Value| {
        rollouts(home?, &thread.name()?)
            .pop()
            .filter(|file| depth < MAX_DEPTH && file != input.path)
    };
    let (base, mut spawned, mut position) = (&meta["history_base"], Vec::new(), 0);
    let mut inherited = file_of(&base["thread_id"]).and_then(|file| {
        read(&input.other(&file).ok()?, base["end_ordinal_exclusive"].as_u64()?, depth + 1).ok()
    });
    let is_base_lost = base.is_object() && inherited.is_none();
    let mut chat = input.chat(|chat, line| {
        chat.entries.extend(inherited.take().into_iter().flat_map(|base| base.entries));
        position += 1;
        if line["ordinal"].as_u64().unwrap_or(position - 1) < end {
            spawned.extend(add(chat.at(&line["timestamp"]), &line));
        }
    })?;
    chat.lose(Loss::UnreadableRecord, is_base_lost.into());
    (chat.id, chat.folder) = (meta["id"].text().to_owned(), meta["cwd"].name());
    chat.is_subagent = meta["source"].has("subagent");
    chat.title = home.and_then(|home| title(input, home, &chat.id));
    if end == u64::MAX {
        let mut files: Vec<_> = spawned.iter().filter_map(file_of).collect();
        files.sort();
        files.dedup();
        // A subagent that starts with a copy of its parent's turns names its siblings too.
        chat.adopt(input, files, |child| {
            let parent =
                &child.first()["payload"]["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
            if parent.is_null() || *parent == meta["id"] {
                read(child, end, depth + 1)
            } else {
                Ok(Conversation::default())
            }
        });
    }
    Ok(chat)
}

/// Returns the id of a subagent, if the line says that one was started.
fn add(chat: &mut Conversation, line: &Value) -> Option<Value> {
    let item = &line["payload"];
    match line["type"].text() {
        // The summary comes as a reply first.
        "response_item" if line["metadata"]["compaction_output"] == true => {}
        "response_item" => return add_item(chat, item),
        "turn_context" => chat.model(&item["model"]),
        // With no text it is encrypted, and the turns themselves have to stand in for it.
        "compacted" => {
            let summary = item["message"].name()?;
            chat.entries
                .pop_if(|last| matches!(&last.body, Body::Reply(text) if summary.ends_with(text)));
            chat.summary(summary, 0);
        }
        "event_msg" if item["type"] == "thread_rolled_back" => {
            chat.undo_turns(item["num_turns"].as_u64()? as usize);
        }
        kind => chat.lose(Loss::UnknownRecord, (!BOOKKEEPING.contains(&kind)).into()),
    }
    None
}

fn add_item(chat: &mut Conversation, item: &Value) -> Option<Value> {
    let call_id = item["call_id"].text();
    match (item["type"].text(), item["role"].text()) {
        ("message", "user") => add_prompt(chat, item),
        ("message", "assistant") => chat.assistant(&item["content"]),
        // Codex's own instructions, and its snapshots of the project.
        ("message" | "ghost_snapshot", _) => {}
        ("reasoning", _) => {
            let text = [&item["summary"], &item["content"]].map(words).join("\n\n");
            chat.lose(Loss::EncryptedReasoning, text.trim().is_empty().into());
            chat.reasoning(text.trim());
        }
        ("function_call" | "custom_tool_call", _) => {
            chat.call(call_id, &item["name"], item.any(&["arguments", "input"]));
        }
        ("local_shell_call", _) => chat.call(call_id, &json!("shell"), &item["action"]),
        ("web_search_call", _) => chat.call(call_id, &json!("web_search"), &item["action"]),
        ("function_call_output" | "custom_tool_call_output", _) => {
            let (output, inner) = (&item["output"], item["output"].parsed());
            let failed =
                tells_of_failure(output.text()) || is_failure(&inner["metadata"]["exit_code"]);
            chat.result(call_id, output, failed);
            return inner.get("agent_id").cloned();
        }
        _ => chat.lose(Loss::UnknownRecord, 1),
    }
    None
}

fn add_prompt(chat: &mut Conversation, item: &Value) {
    let kinds = &item["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
    let (mut injected, mut rest) = (Vec::new(), Vec::<Part>::new());
    for (at, block) in item["content"].items().iter().enumerate() {
        let (kind, text) = (kinds[at].text(), block["text"].text());
        let frames_image = text == "</image>"
            || text.starts_with("<image") && text.ends_with('>') && !text.contains('\n');
        match kind {
            _ if frames_image => {}
            "" | "unknown" => rest.extend(chat.parts(block)),
            _ if kind.starts_with("user.") => rest.extend(chat.parts(block)),
            _ => injected.extend(chat.parts(block)),
        }
    }
    chat.context(injected);
    chat.user(rest, &WRAPPERS);
}

fn title(input: &Input, home: &std::path::Path, thread: &str) -> Option<String> {
    let in_database = |file: &PathBuf| {
        let database = input.other(file).ok()?.database?;
        let row = database.rows("SELECT * FROM threads WHERE id = ?", [thread]).ok()?.pop()?;
        row["name"].name().or(row["title"].name())
    };
    matching(home, &["state_*.sqlite"]).iter().rev().find_map(in_database).or_else(|| {
        let index = crate::input::text_of(&home.join("session_index.jsonl")).ok()?;
        let line = index.lines().rfind(|line| line.contains(thread))?;
        crate::json::parse(line).ok()?["thread_name"].name()
    })
}
