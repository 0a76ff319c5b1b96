//! Cherry Studio 2: a database with a tree of messages for each topic, and a list of them for each
//! session of an agent.

use serde_json::{Value, json};

use super::Source;
use crate::input::{ChatDatabase, Input};
use crate::json::ChatJson;
use crate::machine::matching;
use crate::tree::Tree;
use crate::{Conversation, LossReason, Original, Part, Result, Sink};

pub const SOURCE: Source = Source {
    name: "cherry-studio",
    label: "Cherry Studio",
    files: |machine| {
        let folder = machine.app_data().join("CherryStudio");
        matching(&folder, &["Data/cherrystudio.sqlite", "cherrystudio.sqlite"])
    },
    claims: |input| {
        input.has_column("topic", "active_node_id") && input.has_column("message", "topic_id")
    },
    read,
};

const LEFT_OUT: [(LossReason, &[&str]); 2] = [
    (
        LossReason::Notice,
        &["data-error", "data-retry", "data-agent-task-event", "data-conversation-reset"],
    ),
    (
        LossReason::Bookkeeping,
        &[
            "step-start",
            "data-agent-session-fork",
            "data-compaction-anchor",
            "data-knowledge-scope",
            "data-skill-scope",
        ],
    ),
];

fn read(input: &Input, emit: Sink) -> Result {
    let Some(database) = &input.database else { return Ok(()) };
    let rows_of = |table: &str| -> Result<Vec<Value>> {
        let mut rows = database.rows(&format!("SELECT * FROM {table} ORDER BY created_at"), [])?;
        rows.retain(|row| row["deleted_at"].is_null());
        Ok(rows)
    };
    for topic in rows_of("topic")? {
        emit(read_topic(input, database, &topic)?)?;
    }
    if input.has_table("agent_session") && input.has_table("agent_session_message") {
        for session in rows_of("agent_session")? {
            emit(read_agent_session(input, database, &session)?)?;
        }
    }
    Ok(())
}

fn read_topic(input: &Input, database: &ChatDatabase, topic: &Value) -> Result<Conversation> {
    let query = "SELECT * FROM message WHERE topic_id = ? ORDER BY created_at, rowid";
    let messages = database.rows(query, [topic["id"].text()])?;
    let mut chat = new_chat(topic, &messages);
    let (messages, deleted): (Vec<_>, Vec<_>) =
        messages.iter().partition(|message| message["deleted_at"].is_null());
    let mut tree = Tree::default();
    for message in &messages {
        tree.add(&message["id"], &message["parent_id"]);
    }
    let current = tree.find(&topic["active_node_id"]).or(tree.last());
    tree.read(&mut chat, current, |chat, node| add(chat, input, messages[node]));
    chat.add_abandoned(|chat| deleted.iter().for_each(|message| add(chat, input, message)));
    Ok(chat)
}

fn read_agent_session(
    input: &Input,
    database: &ChatDatabase,
    session: &Value,
) -> Result<Conversation> {
    let query =
        "SELECT * FROM agent_session_message WHERE session_id = ? ORDER BY created_at, rowid";
    let messages = database.rows(query, [session["id"].text()])?;
    let mut chat = new_chat(session, &messages);
    let query = "SELECT path FROM agent_workspace WHERE id = ?";
    let workspaces = database.rows(query, [session["workspace_id"].text()]).unwrap_or_default();
    chat.folder = workspaces.first().and_then(|workspace| workspace["path"].name());
    for message in &messages {
        add(&mut chat, input, message);
    }
    Ok(chat)
}

/// `row` is a topic or a session.
fn new_chat(row: &Value, messages: &[Value]) -> Conversation {
    let mut chat = Conversation::default();
    (chat.id, chat.title) = (row["id"].plain(), row["name"].name());
    chat.original = Some(Original::Records(json!({"chat": row, "messages": messages}).to_string()));
    chat.at(&row["created_at"]);
    chat
}

fn add(chat: &mut Conversation, input: &Input, message: &Value) {
    let data = message["data"].parsed();
    chat.at(&message["created_at"]).record(&data, |chat| {
        match message["role"].text() {
            "root" => return chat.leave_out(LossReason::Bookkeeping),
            _ if data.is_null() => return chat.lose(LossReason::UnreadableRecord, 1),
            // A model's id is `provider::model`.
            "assistant" => chat.model(&message["model_id"].text().rsplit("::").next().into()),
            _ => {}
        }
        let mut own = Vec::new();
        for part in data["parts"].items() {
            own.extend(add_part(chat, input, part, message["role"] == "assistant"));
        }
        if message["role"] == "user" {
            chat.prompt(own);
        } else {
            chat.context(own);
        }
        // It stands for this message and all before it.
        if let Some(summary) = message["compaction_summary"].name() {
            chat.summary(summary, 0);
        }
    });
}

/// Returns what belongs in a prompt or a context.
fn add_part(chat: &mut Conversation, input: &Input, part: &Value, is_reply: bool) -> Vec<Part> {
    let content = part["data"]["content"].text();
    match part["type"].text() {
        "text" if is_reply => chat.reply(part["text"].text()),
        "text" => return vec![part["text"].text().into()],
        "reasoning" => chat.reasoning(part["text"].text()),
        "file" => return image(chat, input, part),
        "data-code" => {
            let code = format!("```{}\n{content}\n```", part["data"]["language"].text());
            if !is_reply {
                return vec![Part::Text(code)];
            }
            chat.reply(code);
        }
        "data-translation" => chat.context(vec![content.into()]),
        "data-compact" => chat.summary(content, 0),
        "data-clear" => chat.summary("", 0),
        "data-video" => chat.lose(LossReason::Attachment, 1),
        "source-url" | "source-document" => chat.lose(LossReason::SearchResults, 1),
        "dynamic-tool" => add_call(chat, &part["toolName"], part),
        kind => match kind.strip_prefix("tool-") {
            Some(name) => add_call(chat, &name.into(), part),
            None => chat.leave_out_kind(kind, &LEFT_OUT),
        },
    }
    Vec::new()
}

/// One part has the call and its result.
fn add_call(chat: &mut Conversation, name: &Value, part: &Value) {
    let (id, output) = (part["toolCallId"].text(), &part["output"]);
    chat.call(id, name, &part["input"]);
    match part["state"].text() {
        "output-available" => {
            // An MCP server's result is a list of blocks.
            let blocks = output.get("content").filter(|content| content.is_array());
            chat.result(id, blocks.unwrap_or(output), output["isError"] == true);
        }
        "output-error" => chat.result(id, &part["errorText"], true),
        "output-denied" => chat.result(id, &part["approval"]["reason"], true),
        _ => {}
    }
}

/// From a data URL, or from the copy that Cherry Studio keeps in a folder beside its database.
fn image(chat: &mut Conversation, input: &Input, part: &Value) -> Vec<Part> {
    if !part["mediaType"].text().starts_with("image") {
        chat.lose(LossReason::Attachment, 1);
        return Vec::new();
    }
    match input.asset(part["providerMetadata"]["cherry"]["fileEntryId"].text()) {
        Some(bytes) => vec![Part::Image(bytes)],
        None => chat.parts(part),
    }
}
