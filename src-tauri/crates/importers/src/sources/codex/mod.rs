//! Codex CLI: rollouts of JSON lines, one or more for each thread.

mod files;
mod prompt;
mod replies;

use std::path::PathBuf;

use serde_json::{Value, json};

use self::prompt::TypedEvents;
use self::replies::ReplyEvents;
use super::Source;
use crate::content::{element, is_failure, tells_of_failure, words};
use crate::input::Input;
use crate::json::ChatJson;
use crate::machine::matching;
use crate::{Body, Conversation, LossReason, Original, Result};

pub const SOURCE: Source = Source {
    name: "codex",
    label: "Codex",
    files: |machine| files::rollouts(&machine.folder("CODEX_HOME", ".codex"), ""),
    claims: |input| input.head.iter().any(is_own) || is_bare_header(input),
    read: |input, emit| emit(read(input, 0)?),
};

const LEFT_OUT: [(LossReason, &[&str]); 2] = [
    (LossReason::Instructions, &["session_meta", "world_state"]),
    (LossReason::Bookkeeping, &["token_usage_record"]),
];
/// The events that say again what the items say.
const REPEATING_EVENTS: [&str; 4] =
    ["user_message", "agent_message", "agent_reasoning", "item_completed"];
/// How many threads deep a thread may point, through forks and subagents.
const MAX_DEPTH: u32 = 8;

fn is_own(line: &Value) -> bool {
    let kinds = ["session_meta", "response_item", "turn_context", "event_msg"];
    kinds.contains(&line["type"].text()) && line.has("payload") || line["record_type"] == "state"
}

/// The first releases wrote a header and items with nothing around them.
fn is_bare_header(input: &Input) -> bool {
    let has_items = input.has_record_with(&["type", "role", "content"]);
    let is_header = ["id", "timestamp", "instructions"].iter().all(|key| input.first().has(key));
    is_header || has_items && input.stem().starts_with("rollout-")
}

/// Null for a rollout that has lost it, or never had one.
fn header<'a>(input: &'a Input) -> &'a Value {
    match input.head.iter().find(|line| line["type"] == "session_meta") {
        Some(line) => &line["payload"],
        None if !input.first().has("type") => input.first(),
        None => &Value::Null,
    }
}

/// Follows a thread through its rollouts.
#[derive(Default)]
struct CodexReader {
    /// For each live line, its ordinal and how many entries come before it.
    starts: Vec<(u64, usize)>,
    /// The ids of the subagents that it started.
    spawned: Vec<Value>,
    files: Vec<PathBuf>,
}

impl CodexReader {
    /// Adds the thread as it stood before the ordinal `end` of `rollout`.
    fn add_thread(
        &mut self,
        chat: &mut Conversation,
        rollout: &Input,
        end: u64,
        depth: u32,
    ) -> Result {
        for file in files::earlier(rollout.path) {
            let added = rollout.other(&file).and_then(|it| self.add(chat, &it, u64::MAX, depth));
            added.unwrap_or_else(|_| chat.unreadable_record());
        }
        self.add(chat, rollout, end, depth)
    }

    /// Adds the lines of `rollout` before the ordinal `end`, after what they go on from.
    fn add(&mut self, chat: &mut Conversation, rollout: &Input, end: u64, depth: u32) -> Result {
        let base = &header(rollout)["history_base"];
        match base["end_ordinal_exclusive"].as_u64() {
            Some(cut) if !self.starts.is_empty() => self.rewind(chat, cut),
            Some(cut) => {
                let file = files::named(rollout.path, base["thread_id"].text());
                let added = file.filter(|_| depth < MAX_DEPTH).and_then(|file| {
                    self.add_thread(chat, &rollout.other(&file).ok()?, cut, depth + 1).ok()
                });
                added.unwrap_or_else(|| chat.unreadable_record());
                // Its subagents, files and states are those of the thread that it was forked from.
                self.spawned.clear();
                self.files.clear();
                chat.former_states.clear();
                chat.started_at = None;
            }
            None => {}
        }
        let (start, mut typed, mut position) = (chat.entries.len(), TypedEvents::default(), 0);
        let (has_only_events, mut replies) = (has_only_events(rollout), ReplyEvents::default());
        rollout.add_to(chat, |chat, line| {
            let ordinal = line["ordinal"].as_u64().unwrap_or(position);
            position += 1;
            if ordinal >= end {
                // It belongs to the rollout's own chat, and not to the fork that starts from it.
                return chat.defer();
            }
            replies.note(chat, line);
            self.starts.push((ordinal, chat.entries.len()));
            typed.note(&line["payload"]);
            self.spawned.extend(add(chat.at(&line["timestamp"]), line));
            if has_only_events {
                add_event(chat, &line["payload"]);
            }
            replies.follow(chat);
        })?;
        replies.end_turn(chat);
        typed.separate_unlogged(chat, start);
        self.files.push(rollout.path.to_owned());
        Ok(())
    }

    fn rewind(&mut self, chat: &mut Conversation, cut: u64) {
        chat.former_states.extend(chat.digests().last());
        let kept = self.starts.partition_point(|(ordinal, _)| *ordinal < cut);
        if let Some((_, first)) = self.starts.drain(kept..).next() {
            chat.abandon_from(first);
        }
    }
}

fn read(input: &Input, depth: u32) -> Result<Conversation> {
    let (meta, mut chat, mut replay) =
        (header(input), Conversation::default(), CodexReader::default());
    replay.add_thread(&mut chat, input, u64::MAX, depth)?;
    chat.original = Some(Original::Files(replay.files));
    let named = || Some(files::ids_in_name(input.path)?.0);
    chat.id = meta["id"].name().or_else(named).unwrap_or_default();
    chat.folder = meta["cwd"].name().or(chat.folder.take()).or_else(|| folder_in_context(&chat));
    chat.is_subagent = meta["source"].has("subagent");
    let home = files::home_of(input.path).filter(|_| !chat.id.is_empty());
    let title = home.and_then(|home| title(input, home, &chat.id));
    chat.title = title.map(|title| prompt::typed_in(&title).trim().to_owned());
    if depth < MAX_DEPTH {
        let spawned = replay.spawned.iter().filter_map(|id| files::named(input.path, id.text()));
        let mut files: Vec<_> = spawned.collect();
        files.sort();
        files.dedup();
        // A subagent that starts with a copy of its parent's turns names its siblings too.
        chat.adopt(input, files, |child| {
            let parent = &header(child)["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
            if parent.is_null() || *parent == meta["id"] {
                read(child, depth + 1)
            } else {
                Ok(Conversation::default())
            }
        });
    }
    Ok(chat)
}

fn folder_in_context(chat: &Conversation) -> Option<String> {
    let contexts = chat.entries.iter().filter(|entry| matches!(entry.body, Body::Context(_)));
    contexts.flat_map(|entry| entry.body.texts()).find_map(|text| {
        let [_, inside, _] = element(text, "environment_context")?;
        let named = || inside.split_once("Current working directory:")?.1.lines().next();
        let folder = element(inside, "cwd").map(|[_, folder, _]| folder).or_else(named)?;
        Some(folder.trim().to_owned())
    })
}

/// Returns the id of a subagent, if the line says that one was started.
fn add(chat: &mut Conversation, line: &Value) -> Option<Value> {
    let item = &line["payload"];
    match line["type"].text() {
        // The summary comes as a reply first.
        "response_item" if line["metadata"]["compaction_output"] == true => {
            chat.leave_out(LossReason::Repeat)
        }
        "response_item" => return add_item(chat, item),
        "turn_context" => {
            chat.folder = chat.folder.take().or(item["cwd"].name());
            chat.model(&item["model"]);
            chat.leave_out(LossReason::Bookkeeping);
        }
        // With no text it is encrypted, and the turns themselves have to stand in for it.
        "compacted" if item["message"].text().is_empty() => {
            chat.lose(LossReason::EncryptedReasoning, 1)
        }
        "compacted" => {
            let summary = item["message"].text();
            let repeat = chat
                .entries
                .pop_if(|last| matches!(&last.body, Body::Reply(text) if summary.ends_with(text)));
            if repeat.is_some() {
                chat.account.recount(LossReason::Repeat);
            }
            chat.summary(summary, 0);
        }
        "event_msg" if item["type"] == "thread_rolled_back" => {
            chat.leave_out(LossReason::Bookkeeping);
            chat.undo_turns(item["num_turns"].as_u64()? as usize);
        }
        "event_msg" if REPEATING_EVENTS.contains(&item["type"].text()) => {
            chat.leave_out(LossReason::Repeat)
        }
        "event_msg" => chat.leave_out(LossReason::Notice),
        "" if line.has("record_type") || line.has("id") => chat.leave_out(LossReason::Bookkeeping),
        _ if item.is_null() => return add_item(chat, line),
        kind => chat.leave_out_kind(kind, &LEFT_OUT),
    }
    None
}

/// As a rule, events only repeat the items.
fn has_only_events(rollout: &Input) -> bool {
    let has = |kind: &str| rollout.head.iter().any(|line| line["payload"]["type"] == kind);
    has("agent_message") && !has("message")
}

fn add_event(chat: &mut Conversation, event: &Value) {
    match event["type"].text() {
        "user_message" => prompt::add(chat, &json!({"content": event["message"]})),
        "agent_message" => chat.reply(event["message"].text()),
        _ => {}
    }
}

fn add_item(chat: &mut Conversation, item: &Value) -> Option<Value> {
    let call_id = item["call_id"].text();
    match (item["type"].text(), item["role"].text()) {
        ("message", "user") => prompt::add(chat, item),
        ("message", "assistant") => chat.assistant(&item["content"]),
        ("message", "developer" | "system") => chat.leave_out(LossReason::Instructions),
        ("ghost_snapshot", _) => chat.leave_out(LossReason::Bookkeeping),
        ("reasoning", _) => {
            let text = [&item["summary"], &item["content"]].map(words).join("\n\n");
            chat.lose(LossReason::EncryptedReasoning, text.trim().is_empty().into());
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
        _ => chat.lose(LossReason::UnknownRecord, 1),
    }
    None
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
