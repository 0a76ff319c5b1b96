//! Qwen Code: a log whose lines name their parents as Claude Code's do, and hold Gemini's parts.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Source;
use super::gemini::{AFTER_SUMMARY, output_of, split_attached};
use crate::content::{tells_of_failure, words};
use crate::input::Input;
use crate::json::ChatJson;
use crate::machine::matching;
use crate::{Body, Conversation, LossReason, Part, Result};

pub const SOURCE: Source = Source {
    name: "qwen-code",
    label: "Qwen Code",
    files: |machine| {
        let usual = machine.folder("QWEN_HOME", ".qwen");
        let folder = machine.variable("QWEN_RUNTIME_DIR").unwrap_or(usual);
        matching(&folder, &["projects/*/chats/*.jsonl", "projects/*/chats/archive/*.jsonl"])
    },
    claims: |input| {
        let is_own = |line: &Value| line["message"].has("parts") || line.has("systemPayload");
        input.head.iter().any(|line| line.has("uuid") && line.has("sessionId") && is_own(line))
    },
    read: |input, emit| {
        let mut chat = read(input)?;
        if !chat.is_subagent {
            let levels = if input.near(1, "").ends_with("archive") { 3 } else { 2 };
            let folder = input.near(levels, "subagents").join(input.stem());
            chat.adopt(input, matching(&folder, &["agent-*.jsonl"]), read);
        }
        emit(chat)
    },
};

const WRAPPERS: [&str; 2] = ["<system-reminder>", "<task-notification>"];
/// The subtypes of the lines that the user typed or spoke. Most have none.
const TYPED: [&str; 4] = ["", "mid_turn_user_message", "realtime_message", "agent_mention"];

/// By the subtype of a `system` line.
const LEFT_OUT: [(LossReason, &[&str]); 4] = [
    (LossReason::Instructions, &["memory_catalog_snapshot", "permission_context_snapshot"]),
    (LossReason::Notice, &["background_task_completed", "slash_command"]),
    (LossReason::Repeat, &["at_command", "microcompaction", "turn_result", "user_text_elements"]),
    (
        LossReason::Bookkeeping,
        &[
            "attribution_snapshot",
            "background_notification_delivery",
            "branch_checkpoint",
            "custom_title",
            "file_history_snapshot",
            "goal_state",
            "goal_turn_end",
            "parent_session",
            "rewind",
            "session_approval_mode",
            "session_artifact_event",
            "session_artifact_snapshot",
            "session_automatic_memory",
            "session_execution_engine",
            "session_model",
            "session_source",
            "session_sources_snapshot",
            "session_workflow_mode",
            "turn_attempt",
            "ui_telemetry",
        ],
    ),
];

fn read(input: &Input) -> Result<Conversation> {
    // How many entries there were after each line.
    let mut ends = HashMap::new();
    let mut chat = input.chat(|chat, line| {
        if ends.is_empty() {
            (chat.id, chat.folder) = (line["sessionId"].plain(), line["cwd"].name());
            chat.is_subagent = line["isSidechain"] == true;
        }
        // A rewind hangs off the last line that stays, or off none.
        if line["subtype"] == "rewind" {
            let parent = line["parentUuid"].as_str();
            if let Some(end) = parent.map_or(Some(0), |parent| ends.get(parent).copied()) {
                chat.abandon_from(end);
            }
        }
        add(chat.at(&line["timestamp"]), line);
        ends.extend(line["uuid"].name().map(|id| (id, chat.entries.len())));
    })?;
    if chat.is_subagent {
        chat.id = format!("{}/{}", chat.id, input.stem());
    }
    Ok(chat)
}

fn add(chat: &mut Conversation, line: &Value) {
    let payload = &line["systemPayload"];
    match (line["type"].text(), line["subtype"].text()) {
        ("user" | "tool_result", _) => add_user(chat, line),
        ("assistant", _) => {
            chat.model(&line["model"]);
            add_reply(chat, &line["message"]);
        }
        ("system", "chat_compression") => add_summary(chat, payload),
        ("system", subtype) => {
            if subtype == "custom_title" {
                chat.title = payload["customTitle"].name();
            }
            chat.leave_out_kind(subtype, &LEFT_OUT);
        }
        _ => chat.lose(LossReason::UnknownRecord, 1),
    }
}

/// The user's slot, which also has the results.
fn add_user(chat: &mut Conversation, line: &Value) {
    let mut parts = Vec::new();
    for part in line["message"]["parts"].items() {
        let Some(result) = part.get("functionResponse") else {
            parts.extend(chat.parts(part));
            continue;
        };
        let output = output_of(result);
        let failed = result["response"].has("error") || tells_of_failure(output.text());
        chat.result(result["id"].text(), &json!([output, result["parts"]]), failed);
    }
    let is_typed = line["type"] != "tool_result"
        && TYPED.contains(&line["subtype"].text())
        && matches!(line["provenance"].text(), "" | "real_user");
    if !is_typed {
        return chat.context(parts);
    }
    let (mut typed, attached) = split_attached(parts);
    // Where Qwen Code has added to a prompt, it also keeps what was typed.
    if let Some(shown) = line["systemPayload"]["displayText"].name() {
        let texts = typed.iter().filter_map(Part::text);
        chat.context(texts.map(|text| text.replacen(&shown, "", 1).trim().into()).collect());
        typed.retain(|part| part.text().is_none());
        typed.insert(0, Part::Text(shown));
    }
    chat.user(typed, &WRAPPERS);
    chat.context(attached);
}

fn add_reply(chat: &mut Conversation, message: &Value) {
    for part in message["parts"].items() {
        if let Some(call) = part.get("functionCall") {
            chat.call(call["id"].text(), &call["name"], &call["args"]);
        } else if part["thought"] == true {
            chat.reasoning(part["text"].text());
        } else if part.has("text") {
            chat.reply(part["text"].text());
        } else if part.has("inlineData") || part.has("fileData") {
            chat.lose(LossReason::Attachment, 1);
        } else if !part.has("thoughtSignature") {
            chat.lose(LossReason::UnknownRecord, 1);
        }
    }
}

/// A compression stores the model's new history: the summary, a made-up answer to it, the files
/// that were read last, and the messages that it spared.
fn add_summary(chat: &mut Conversation, payload: &Value) {
    let history = payload["compressedHistory"].items();
    let answer = history.iter().position(|message| message["parts"][0]["text"] == AFTER_SUMMARY);
    let prefix = payload["summaryPrefixLength"].as_u64().filter(|length| *length > 0);
    let Some(first_spared) = prefix.map(|it| it as usize).or(answer.map(|at| at + 1)) else {
        // With no summary, it has only shortened results.
        return chat.leave_out(LossReason::Repeat);
    };
    let Some(summary) = history.get(answer.unwrap_or(0).saturating_sub(1)) else { return };

    let mut spared = Conversation::default();
    for message in history.iter().skip(first_spared) {
        if message["role"] == "model" {
            add_reply(&mut spared, message);
        } else {
            add_user(&mut spared, &json!({"message": message}));
        }
    }
    let is_said = |body: &Body| body.is_message() || matches!(body, Body::Call { .. });
    let count = spared.entries.iter().filter(|entry| is_said(&entry.body)).count();
    let said = (0..chat.entries.len()).rev().filter(|at| is_said(&chat.entries[*at].body));
    let kept = said.take(count).last().map_or(0, |first| chat.entries.len() - first);
    chat.summary(words(&summary["parts"]), kept);
}
