//! GitHub Copilot CLI: a log of events for each session.

use indexmap::IndexMap;
use serde_json::Value;

use super::Source;
use crate::content::is_failure;
use crate::input::{Input, text_of};
use crate::json::ChatJson;
use crate::machine::matching;
use crate::{Conversation, LossReason, Result};

pub const SOURCE: Source = Source {
    name: "copilot-cli",
    label: "Copilot CLI",
    files: |machine| {
        matching(
            &machine.folder("COPILOT_HOME", ".copilot"),
            &["session-state/*/events.jsonl", "session-state/*.jsonl"],
        )
    },
    claims: |input| input.first()["type"] == "session.start",
    read: |input, emit| emit(read(input)?),
};

const FAMILIES: [&str; 8] =
    ["session", "assistant", "tool", "system", "subagent", "hook", "abort", "skill"];

fn read(input: &Input) -> Result<Conversation> {
    // A subagent's events are among its parent's, and name the call that started it.
    let mut subagents = IndexMap::<_, Conversation>::new();
    let mut chat = input.chat(|chat, event| {
        let read = |chat: &mut Conversation| {
            add(chat.at(&event["timestamp"]), event["type"].text(), &event["data"])
        };
        let Some(call) = event["data"]["parentToolCallId"].name() else { return read(chat) };
        let subagent = subagents.entry(call).or_default();
        let before = subagent.pieces;
        subagent.record(event, read);
        chat.pieces += (subagent.pieces - before).max(1);
        chat.defer();
    })?;
    let start = &input.first()["data"];
    (chat.id, chat.folder) = (start["sessionId"].plain(), start["context"]["cwd"].name());
    chat.title = text_of(&input.near(1, "workspace.yaml")).ok().and_then(|yaml| name_in(&yaml));
    chat.subagents = subagents.into_values().collect();
    Ok(chat)
}

fn add(chat: &mut Conversation, kind: &str, data: &Value) {
    match kind {
        "user.message" => {
            chat.lose(LossReason::Attachment, data["attachments"].items().len());
            let parts = chat.parts(&data["content"]);
            match data["source"].text() {
                "" | "user" => chat.user(parts, &["<system_notification>", "<skill-context"]),
                _ => chat.context(parts),
            }
        }
        "assistant.message" => {
            chat.model(&data["model"]);
            chat.reasoning(data["reasoningText"].text());
            chat.reply(data["content"].text());
            for call in data["toolRequests"].items() {
                chat.call(call["toolCallId"].text(), &call["name"], &call["arguments"]);
            }
        }
        "tool.execution_complete" => {
            let failed =
                data["success"] == false || is_failure(&data["shellExecution"]["exitCode"]);
            let output = data["result"].get("content").unwrap_or(&data["error"]["message"]);
            chat.result(data["toolCallId"].text(), output, failed);
        }
        "session.compaction_complete" => {
            if let Some(summary) = data.any(&["summaryContent", "summary"]).name() {
                chat.summary(summary, 0);
            }
        }
        "system.message" => chat.leave_out(LossReason::Instructions),
        "tool.execution_start" | "assistant.reasoning" => chat.leave_out(LossReason::Repeat),
        _ if FAMILIES.iter().any(|it| kind.starts_with(it)) => {
            chat.leave_out(LossReason::Bookkeeping)
        }
        _ => chat.lose(LossReason::UnknownRecord, 1),
    }
}

fn name_in(yaml: &str) -> Option<String> {
    let events = saphyr_parser::Parser::new_from_str(yaml).map_while(std::result::Result::ok);
    let scalars: Vec<_> = events
        .filter_map(|(event, _)| match event {
            saphyr_parser::Event::Scalar(text, ..) => Some(text),
            _ => None,
        })
        .collect();
    scalars.chunks_exact(2).find(|pair| pair[0] == "name").map(|pair| pair[1].to_string())
}
