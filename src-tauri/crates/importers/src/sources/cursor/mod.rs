//! Cursor: the editor's database, the CLI's, and the transcripts that its agent writes.

mod store;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Source;
use crate::input::{ChatDatabase, Input, name_of};
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Conversation, LossReason, Original, Result, Sink};

pub const SOURCE: Source = Source {
    name: "cursor",
    label: "Cursor",
    files: |machine| {
        let patterns = [
            "chats/*/*/store.db",
            "projects/*/agent-transcripts/*.jsonl",
            "projects/*/agent-transcripts/*.txt",
            "projects/*/agent-transcripts/*/*.jsonl",
        ];
        let of_agent = matching(&machine.folder("CURSOR_CONFIG_DIR", ".cursor"), &patterns);
        [machine.in_editors(&["globalStorage/state.vscdb"]), of_agent].concat()
    },
    claims: |input| {
        let is_text = input.opening.trim_start().starts_with("user:")
            && input.opening.contains("<user_query>");
        input.has_table("cursorDiskKV")
            || is_store(input)
            || is_text
            || input.first().has("role") && input.first()["message"].has("content")
    },
    read: |input, emit| match &input.database {
        Some(database) if is_store(input) => emit(store::read(database)?),
        Some(database) => read_database(input, database, emit),
        None => {
            let mut chat = read_transcript(input)?;
            chat.adopt(input, matching(&input.near(1, "subagents"), &["*.jsonl"]), read_transcript);
            emit(chat)
        }
    },
};

fn is_store(input: &Input) -> bool {
    input.has_table("blobs") && input.has_table("meta")
}

/// The table can hold gigabytes, so it is only ever asked for keys.
fn read_database(input: &Input, database: &ChatDatabase, emit: Sink) -> Result {
    let value = |key| value_of(database, key);
    let read = |id: &str| -> Result<(Conversation, Value)> {
        let composer: Value = value(format!("composerData:{id}"))?;
        let listed = composer["fullConversationHeadersOnly"].items().iter();
        let mut bubbles = listed
            .map(|it| value(format!("bubbleId:{id}:{}", it["bubbleId"].text())))
            .collect::<Result<Vec<_>>>()?;
        if bubbles.is_empty() {
            bubbles = composer["conversation"].items().to_vec();
        }
        let mut chat = Conversation::default();
        (chat.id, chat.title) = (id.to_owned(), composer["name"].name());
        chat.at(&composer["createdAt"]).model(&composer["modelConfig"]["modelName"]);
        let unlisted = unlisted_bubbles(database, id, &composer, &bubbles)?;
        add_bubbles(&mut chat, &bubbles, &unlisted);
        let records = json!({"name": chat.title, "bubbles": bubbles, "unlisted": unlisted});
        chat.original = Some(Original::Records(records.to_string()));
        Ok((chat, composer))
    };
    let folders = LazyCell::new(|| workspace_folders(input));
    for row in database.rows(
        "SELECT key FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'",
        [],
    )? {
        let (mut chat, composer) = read(row["key"].text().trim_start_matches("composerData:"))?;
        chat.folder = composer["workspaceIdentifier"]["uri"]["fsPath"]
            .name()
            .or_else(|| folders.get(&chat.id).cloned());
        chat.is_subagent = composer["subagentInfo"]["parentComposerId"].is_string();
        for child in composer["subagentComposerIds"].items() {
            chat.subagents.push(read(child.text())?.0);
        }
        emit(chat)?;
    }
    Ok(())
}

/// An edit takes bubbles off the chat's list, and leaves their rows. Oldest first.
fn unlisted_bubbles(
    database: &ChatDatabase,
    id: &str,
    composer: &Value,
    listed: &[Value],
) -> Result<Vec<Value>> {
    let headers = composer["fullConversationHeadersOnly"].items();
    let listed: HashSet<_> = headers.iter().chain(listed).map(|it| it["bubbleId"].text()).collect();
    let (start, mut bubbles) = (format!("bubbleId:{id}:"), Vec::new());
    let keys = "SELECT key FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY rowid";
    for row in database.rows(keys, [&start, &format!("bubbleId:{id};")])? {
        if !listed.contains(row["key"].text().trim_start_matches(&start)) {
            bubbles.push(value_of(database, row["key"].plain())?);
        }
    }
    bubbles.retain(Value::is_object);
    bubbles.sort_by_key(|bubble| bubble["createdAt"].time().unwrap_or(i64::MAX));
    Ok(bubbles)
}

fn value_of(database: &ChatDatabase, key: String) -> Result<Value> {
    let row = database.rows("SELECT value FROM cursorDiskKV WHERE key = ?", [key])?.pop();
    Ok(row.unwrap_or_default()["value"].parsed())
}

/// Each of the `unlisted` goes before the first prompt that is later, or else at the end.
fn add_bubbles(chat: &mut Conversation, listed: &[Value], mut unlisted: &[Value]) {
    let add = |chat: &mut Conversation, bubbles: &[Value]| {
        for bubble in bubbles {
            chat.record(bubble, |chat| add_bubble(chat.at(&bubble["createdAt"]), bubble));
        }
    };
    for turn in listed.chunk_by(|_, next| next["type"] != 1) {
        let start = turn[0]["createdAt"].time();
        let is_earlier = |it: &Value| it["createdAt"].time().is_some_and(|it| Some(it) < start);
        let earlier;
        (earlier, unlisted) = unlisted.split_at(unlisted.partition_point(is_earlier));
        chat.add_abandoned(|chat| add(chat, earlier));
        add(chat, turn);
    }
    chat.add_abandoned(|chat| add(chat, unlisted));
}

fn add_bubble(chat: &mut Conversation, bubble: &Value) {
    let tool = &bubble["toolFormerData"];
    match bubble["type"].as_u64() {
        Some(1) => {
            // The pictures are kept elsewhere, under names of Cursor's own.
            chat.lose(LossReason::Attachment, bubble["images"].items().len());
            chat.prompt(vec![bubble["text"].text().into()]);
        }
        Some(2) => {
            chat.reasoning(bubble["thinking"]["text"].text());
            chat.reply(bubble["text"].text());
            if tool["name"].is_string() {
                chat.call(
                    tool["toolCallId"].text(),
                    &tool["name"],
                    tool.any(&["rawArgs", "params"]),
                );
                if let output @ Value::String(_) = tool.any(&["result", "error"]) {
                    chat.result(tool["toolCallId"].text(), output, tool["status"] == "error");
                }
            }
        }
        _ => chat.lose(LossReason::UnreadableRecord, 1),
    }
}

/// Older chats are listed only by the workspace that they belong to.
fn workspace_folders(input: &Input) -> HashMap<String, String> {
    let chats_of = |file: &PathBuf| {
        let folder = sidecar(&file.with_file_name("workspace.json"))["folder"].folder()?;
        let query = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'";
        let listed =
            input.other(file).ok()?.database?.rows(query, []).ok()?.pop()?["value"].parsed();
        let ids = listed["allComposers"]
            .items()
            .iter()
            .map(|chat| (chat["composerId"].plain(), folder.clone()));
        Some(ids.collect::<Vec<_>>())
    };
    matching(&input.near(2, "workspaceStorage"), &["*/state.vscdb"])
        .iter()
        .filter_map(chats_of)
        .flatten()
        .collect()
}

/// It has no times and no tool results.
fn read_transcript(input: &Input) -> Result<Conversation> {
    let mut chat = if input.head.is_empty() {
        read_text(input)?
    } else {
        input.chat(|chat, line| {
            let mut line = line.clone();
            for block in line
                .pointer_mut("/message/content")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                if let Some(Value::String(text)) = block.get_mut("text") {
                    // This stands for hidden reasoning.
                    text.truncate(
                        text.strip_suffix("[REDACTED]")
                            .map_or(text.len(), |rest| rest.trim_end().len()),
                    );
                }
            }
            add_line(chat, line["role"].text(), &line["message"]["content"]);
            if line["type"] == "turn_ended" {
                chat.leave_out(LossReason::Bookkeeping);
            }
        })?
    };
    chat.id = input.stem();
    chat.is_subagent = input.near(1, "").ends_with("subagents");
    let project = input
        .path
        .ancestors()
        .find(|folder| folder.ends_with("agent-transcripts"))
        .and_then(Path::parent);
    chat.folder = project.and_then(|project| folder_named(&name_of(project)));
    Ok(chat)
}

fn add_line(chat: &mut Conversation, role: &str, content: &Value) {
    match role {
        "user" => {
            let parts = chat.take_results(content);
            chat.user_within(parts, "user_query", &[]);
        }
        "assistant" => chat.assistant(content),
        _ => {}
    }
}

/// The oldest form: `user:` and `assistant:` on lines of their own. Tool calls stay in the text.
fn read_text(input: &Input) -> Result<Conversation> {
    let (text, mut messages) = (input.text()?, Vec::<(_, Vec<_>)>::new());
    crate::limits::check_records(text.lines().count())?;
    for line in text.lines() {
        match (line.trim_end().strip_suffix(':'), messages.last_mut()) {
            (Some(role @ ("user" | "assistant")), _) => messages.push((role, Vec::new())),
            (_, Some((_, lines))) => lines.push(line),
            _ => {}
        }
    }
    let mut chat = Conversation::default();
    for (role, lines) in messages {
        let content = lines.join("\n").trim().into();
        chat.record(&content, |chat| add_line(chat, role, &content));
    }
    chat.original = Some(Original::Files(vec![input.path.to_owned()]));
    Ok(chat)
}

/// The folder on this machine whose path, with dashes for all but letters and digits, is `name`.
fn folder_named(name: &str) -> Option<String> {
    fn descend(folder: &Path, rest: &[String]) -> Option<PathBuf> {
        if rest.is_empty() {
            return Some(folder.to_owned());
        }
        folder.read_dir().ok()?.flatten().find_map(|child| {
            let own = pieces(&child.file_name().to_string_lossy());
            descend(
                &child.path(),
                rest.strip_prefix(&own[..]).filter(|_| !own.is_empty() && child.path().is_dir())?,
            )
        })
    }
    fn pieces(name: &str) -> Vec<String> {
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
            .collect()
    }
    let found = match pieces(name).split_first()? {
        (drive, rest) if cfg!(windows) => descend(Path::new(&format!(r"{drive}:\")), rest),
        _ => descend(Path::new("/"), &pieces(name)),
    };
    found?.into_os_string().into_string().ok()
}
