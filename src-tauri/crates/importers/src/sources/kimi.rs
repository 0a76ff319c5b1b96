//! Kimi Code, and the older Kimi CLI. Both call their log `wire.jsonl`.

use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::Source;
use crate::content::words;
use crate::injected::is_wrapped;
use crate::input::{Input, name_of};
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Body, Conversation, LossReason, Result, Sink};

pub const SOURCE: Source = Source {
    name: "kimi-code",
    label: "Kimi Code",
    files: |machine| {
        let current = matching(
            &machine.folder("KIMI_CODE_HOME", ".kimi-code"),
            &["sessions/*/*/agents/main/wire.jsonl"],
        );
        let older = matching(
            &machine.folder("KIMI_SHARE_DIR", ".kimi"),
            &["sessions/*/*/wire.jsonl", "sessions/*/*/context.jsonl"],
        );
        [current, older].concat()
    },
    claims: |input| {
        let is_context = input.head.iter().any(|record| record["role"] == "_checkpoint");
        input.first().has("protocol_version")
            || input.first()["message"].has("payload")
            || is_context
    },
    read,
};

fn read(input: &Input, emit: Sink) -> Result {
    if input.first().has("role") {
        // It loses all that is compacted, so it is read only where there is no wire.
        return if input.near(1, "wire.jsonl").exists() {
            Ok(())
        } else {
            emit(read_older(input)?)
        };
    }
    if input.head.iter().any(|record| record["message"].has("payload")) {
        return emit(read_older(input)?);
    }
    let mut chat = read_agent(input)?;
    if input.near(2, "").ends_with("agents") {
        let (state, agent) = (sidecar(&input.near(3, "state.json")), name_of(&input.near(1, "")));
        chat.id = format!("{}/{agent}", name_of(&input.near(3, "")));
        chat.is_subagent = agent != "main";
        chat.folder = state.any(&["cwd", "workDir"]).name().or(chat.folder);
        if !chat.is_subagent {
            chat.title = state["title"].name().filter(|title| title != "New Session");
            let others = matching(&input.near(2, ""), &["*/wire.jsonl"])
                .into_iter()
                .filter(|file| file != input.path);
            chat.adopt(input, others.collect(), read_agent);
        }
    }
    emit(chat)
}

/// Each prompt is stored three times and each reply twice, so most records are passed over.
fn read_agent(input: &Input) -> Result<Conversation> {
    input.chat(|chat, record| {
        let (event, message) = (&record["event"], &record["message"]);
        chat.at(&record["time"]);
        match record["type"].text() {
            "profile.bind" => chat.folder = record["environmentDisclosure"]["cwd"].name(),
            "llm.request" => chat.model(&record["model"]),
            "agent.message.appended" => chat.leave_out(LossReason::Repeat),
            "turn.prompt" | "turn.steer" => {
                let parts = chat.parts(&record["input"]);
                match record["origin"]["kind"].text() {
                    "user" => chat.prompt(parts),
                    _ if input.near(1, "").ends_with("main") => chat.context(parts),
                    _ => chat.prompt(parts),
                }
            }
            "context.append_message" if message["origin"]["kind"] == "injection" => {
                let parts = chat.parts(&message["content"]);
                chat.context(parts);
            }
            "context.append_message" => chat.leave_out(LossReason::Repeat),
            "context.append_loop_event" => match event["type"].text() {
                "content.part" => chat.assistant(&json!([event["part"]])),
                "tool.call" => {
                    chat.call(event["toolCallId"].text(), &event["name"], &event["args"])
                }
                "tool.result" => {
                    chat.result(
                        event["toolCallId"].text(),
                        &event["result"]["output"],
                        event["result"]["isError"] == true,
                    );
                }
                _ => {}
            },
            "context.undo" => chat.undo_turns(record["count"].as_u64().unwrap_or(1) as usize),
            "context.clear" => chat.summary("", 0),
            "context.apply_compaction" => {
                chat.summary(
                    words(record["summary"].get("content").unwrap_or(&record["summary"])),
                    0,
                );
            }
            _ => {}
        }
        match record["type"].text() {
            "profile.bind" | "llm.tools_snapshot" => chat.leave_out(LossReason::Instructions),
            kind if !kind.starts_with("context.") => chat.leave_out(LossReason::Bookkeeping),
            _ => {}
        }
    })
}

fn read_older(input: &Input) -> Result<Conversation> {
    let mut blank = String::new();
    let mut chat = input.chat(|chat, record| match record["role"].text() {
        "" => add_streamed(
            chat.at(&record["timestamp"]),
            record["message"]["type"].text(),
            &record["message"]["payload"],
            &mut blank,
        ),
        "user" => {
            let (start, parts) = (chat.entries.len(), chat.parts(&record["content"]));
            chat.user(parts, &["<system>", "<system-reminder>"]);
            let text = words(&record["content"]);
            if is_wrapped(&text, &["<system>Previous context has been compacted"]) {
                chat.correct(start, |chat, _| chat.summary(text, 0));
            }
        }
        role if role.starts_with('_') => chat.leave_out(LossReason::Bookkeeping),
        _ => chat.chat_message(record),
    })?;
    if input.near(3, "").ends_with("sessions") {
        let (known, project) = (sidecar(&input.near(4, "kimi.json")), name_of(&input.near(2, "")));
        let mut folders =
            known["work_dirs"].items().iter().filter_map(|folder| folder["path"].name());
        chat.folder = folders.find(|path| hex::encode(Md5::digest(path)) == project);
        chat.id = name_of(&input.near(1, ""));
    }
    Ok(chat)
}

/// Text and arguments come in pieces. `blank` has the white space that a reply has started with.
fn add_streamed(chat: &mut Conversation, kind: &str, payload: &Value, blank: &mut String) {
    let before = std::mem::take(blank);
    if kind == "ToolCallPart" || ["text", "think"].contains(&payload["type"].text()) {
        chat.carry();
    }
    match (kind, payload["type"].text(), chat.entries.last_mut().map(|last| &mut last.body)) {
        ("TurnBegin" | "SteerInput", ..) => {
            let parts = chat.parts(&payload["user_input"]);
            chat.prompt(parts);
        }
        ("ContentPart", "text", Some(Body::Reply(text))) => text.push_str(payload["text"].text()),
        ("ContentPart", "text", _) => match before + payload["text"].text() {
            text if text.trim().is_empty() => *blank = text,
            text => chat.reply(text),
        },
        ("ContentPart", "think", Some(Body::Reasoning(text))) => {
            text.push_str(payload["think"].text())
        }
        ("ContentPart", "think", _) => chat.reasoning(payload["think"].text()),
        ("ToolCall", ..) => chat.call(
            payload["id"].text(),
            &payload["function"]["name"],
            &payload["function"]["arguments"],
        ),
        ("ToolCallPart", _, Some(Body::Call { arguments, .. })) => {
            arguments.push_str(payload["arguments_part"].text())
        }
        ("ToolResult", ..) => {
            let result = &payload["return_value"];
            chat.result(
                payload["tool_call_id"].text(),
                &json!([result["output"], result["message"]]),
                result["is_error"] == true,
            );
        }
        _ => {}
    }
}
