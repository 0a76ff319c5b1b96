//! Crush: a database in each project, with a row for each message.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::Source;
use crate::input::{ChatDatabase, Input};
use crate::json::{ChatJson, sidecar};
use crate::{Conversation, LossReason, Machine, Original, Os, Part, Result, Sink};

pub const SOURCE: Source = Source {
    name: "crush",
    label: "Crush",
    files,
    claims: |input| {
        input.has_column("sessions", "parent_session_id") && input.has_column("messages", "parts")
    },
    read,
};

const MAX_DEPTH: u32 = 16;

/// Crush keeps a list of the projects that it has run in.
fn files(machine: &Machine) -> Vec<PathBuf> {
    let usual = match machine.os {
        Os::Windows => machine.folder("LOCALAPPDATA", "AppData/Local"),
        Os::Linux | Os::Mac => machine.home.join(".local/share"),
    };
    let usual = machine.variable("XDG_DATA_HOME").unwrap_or(usual).join("crush");
    let list =
        sidecar(&machine.variable("CRUSH_GLOBAL_DATA").unwrap_or(usual).join("projects.json"));
    let database = |project: &Value| {
        Path::new(project["path"].text()).join(project["data_dir"].text()).join("crush.db")
    };
    let mut files: Vec<_> = list["projects"].items().iter().map(database).collect();
    files.retain(|file| file.is_file());
    // Folders of one repository share its database.
    files.sort();
    files.dedup();
    files
}

fn read(input: &Input, emit: Sink) -> Result {
    let Some(database) = &input.database else { return Ok(()) };
    // No row names the project, but the database lies in it.
    let project = input.path.parent().filter(|it| it.ends_with(".crush")).and_then(Path::parent);
    let roots = "SELECT * FROM sessions
        WHERE parent_session_id IS NULL OR parent_session_id NOT IN (SELECT id FROM sessions)
        ORDER BY created_at, rowid";
    for session in database.rows(roots, [])? {
        let mut chat = read_session(database, &session, 0)?;
        chat.folder = project.and_then(Path::to_str).map(str::to_owned);
        emit(chat)?;
    }
    Ok(())
}

fn read_session(database: &ChatDatabase, session: &Value, depth: u32) -> Result<Conversation> {
    let (mut chat, id) = (Conversation::default(), session["id"].text());
    chat.id = id.to_owned();
    chat.title =
        session["title"].name().filter(|it| !["New Session", "Untitled Session"].contains(&&**it));
    chat.at(&session["created_at"]);
    // Times are whole seconds, so the order of the rows decides.
    let query = "SELECT * FROM messages WHERE session_id = ? ORDER BY created_at, rowid";
    let messages = database.rows(query, [id])?;
    for message in &messages {
        let parts = message["parts"].parsed();
        chat.at(&message["created_at"]).record(&parts, |chat| match &parts {
            Value::Array(parts) => add(chat, session, message, parts),
            _ => chat.lose(LossReason::UnreadableRecord, 1),
        });
    }
    let records = json!({"session": session, "messages": messages});
    chat.original = Some(Original::Records(records.to_string()));
    if depth < MAX_DEPTH {
        let query = "SELECT * FROM sessions WHERE parent_session_id = ? ORDER BY created_at, rowid";
        for child in database.rows(query, [id])? {
            chat.subagents.push(read_session(database, &child, depth + 1)?);
        }
    }
    Ok(chat)
}

fn add(chat: &mut Conversation, session: &Value, message: &Value, parts: &[Value]) {
    let of_type = |kind: &'static str| {
        parts.iter().filter(move |part| part["type"] == kind).map(|part| &part["data"])
    };
    let is_last_summary =
        message["id"].is_string() && message["id"] == session["summary_message_id"];
    if is_last_summary || message["is_summary_message"] == 1 {
        let text: String = of_type("text").map(|data| data["text"].text()).collect();
        // A summary that failed has replaced nothing.
        if is_last_summary || of_type("finish").any(|data| data["reason"] == "end_turn") {
            return chat.summary(text, 0);
        }
        chat.context(vec![Part::Text(text)]);
        return chat.leave_out(LossReason::Notice);
    }
    chat.model(&message["model"]);
    let (mut typed, mut injected) = (Vec::new(), Vec::new());
    for part in parts {
        let data = &part["data"];
        match part["type"].text() {
            "text" if message["role"] == "assistant" => chat.reply(data["text"].text()),
            "text" => {
                injected.push(data["context"].text().into());
                let is_typed = message["role"] == "user" && data["hidden"] != true;
                let slot = if is_typed { &mut typed } else { &mut injected };
                slot.push(data["text"].text().into());
            }
            "reasoning" => chat.reasoning(data["thinking"].text()),
            "tool_call" => chat.call(data["id"].text(), &data["name"], &data["input"]),
            "tool_result" => {
                let image = data["data"].name().map(|data| json!({"type": "image", "data": data}));
                let output = json!([data["content"], image]);
                chat.result(data["tool_call_id"].text(), &output, data["is_error"] == true);
            }
            "image_url" => typed.extend(chat.parts(data)),
            "binary" => match attachment(data) {
                Some(text @ Part::Text(_)) => injected.push(text),
                Some(image) => typed.push(image),
                None => chat.lose(LossReason::Attachment, 1),
            },
            "shell_command" => {
                injected.extend(["command", "output"].map(|key| Part::from(data[key].text())));
            }
            "finish" if data["reason"] == "error" || data["reason"] == "canceled" => {
                chat.leave_out(LossReason::Notice);
            }
            "finish" => {}
            _ => chat.lose(LossReason::UnknownRecord, 1),
        }
    }
    chat.prompt(typed);
    chat.context(injected);
}

fn attachment(data: &Value) -> Option<Part> {
    let bytes = BASE64_STANDARD.decode(data["Data"].as_str()?).ok()?;
    if data["MIMEType"].text().starts_with("image/") {
        return Some(Part::Image(bytes));
    }
    String::from_utf8(bytes).ok().map(Part::Text)
}
