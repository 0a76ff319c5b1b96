//! Mends what is wrong within one event, whatever surrounds it.

use std::io;

use serde_json::{Value, json};

use crate::json::Json;
use crate::rows::{Model, text_block};
use crate::rules::{
    can_send, is_request_reason, is_turn_reason, is_usable_stream, is_usage, usage_of,
};
use crate::shape::ensure;
use crate::upgrade::producer_kind;
use crate::{Event, Kind, SurfaceOp, stream};

/// Where a message keeps the blocks that no model can be sent.
const WITHHELD_BLOCKS: &str = "plugin:drydock:withheldBlocks";
/// Mending makes a whole message or block of a single value, so a row may have only so many.
const MAX_PARTS: usize = 20_000;
const MESSAGE_KINDS: [Kind; 5] = [
    Kind::SystemMessage,
    Kind::DeveloperMessage,
    Kind::UserMessage,
    Kind::AssistantMessage,
    Kind::ToolResult,
];

/// `fresh_id` is for a message that has none, and `model` for a reply that names none.
pub(super) fn normalise(event: &mut Event, fresh_id: &str, model: &Model) -> io::Result<()> {
    event.data.mend_surrogates();
    if !event.kind.is_known() && !event.ignorable {
        identify(event);
    }
    if let Some(sources) = &mut event.sources {
        let mut seen = std::collections::HashSet::new();
        sources.retain(|seq| seen.insert(*seq));
    }
    if !event.kind.is_known() {
        return Ok(());
    }
    let parts: usize = event.messages().iter().map(|it| 1 + count_blocks(&it["content"])).sum();
    ensure(parts <= MAX_PARTS, || format!("a row has more than {MAX_PARTS} messages and blocks"))?;
    mend_surface_keys(event);
    let role = event.kind.role();
    let mut count = 0;
    event.edit_messages(|message| {
        count += 1;
        if message["id"].name().is_none() {
            message.set("id", format!("{fresh_id}-{count}"));
        }
        mend_message(message, role.unwrap_or("user"), model);
    });
    match event.kind {
        Kind::AssistantMessage | Kind::AssistantAttempt => {
            if !event.data.get("usage").is_none_or(is_usage) {
                event.data.edit(|data| drop(data.unset("usage")));
            }
            if !stream::is_exact(&event.data["stream"])
                || !is_usable_stream(&event.data)
                || !usage_of(event).is_none_or(is_usage)
            {
                event.data.edit(|data| data.set("stream", json!([])));
            }
        }
        Kind::ToolResult => {
            let failed = event.data.has("error");
            event.edit_messages(|message| {
                if failed || message.get("isError").is_some_and(|flag| !flag.is_boolean()) {
                    message.set("isError", failed);
                }
            });
        }
        Kind::TurnEnd if !is_turn_reason(&event.data["reason"]) => {
            event.data.edit(|data| data.set("reason", json!({"kind": "interrupted"})));
        }
        Kind::RequestHeader => event.data.edit(mend_request),
        _ => {}
    }
    Ok(())
}

fn count_blocks(content: &Value) -> usize {
    match content {
        Value::Array(items) => items.iter().map(count_blocks).sum(),
        block if block["type"] == "tool-result" => count_blocks(&block["content"]),
        _ => 1,
    }
}

/// A row of unknown type that joins the surface is a message, and its role says which.
fn identify(event: &mut Event) {
    let role =
        [&event.data["message"]["role"], &event.data["role"]].into_iter().find_map(Json::name);
    let kind = MESSAGE_KINDS.into_iter().find(|kind| role.is_some() && kind.role() == role);
    match kind.filter(|_| event.surface_op.is_some()) {
        Some(Kind::UserMessage) if event.data.has("message") => {
            event.data = event.data["message"].clone().into();
            event.kind = Kind::UserMessage;
        }
        Some(kind) => event.kind = kind,
        None => event.ignorable = true,
    }
}

fn mend_surface_keys(event: &mut Event) {
    if event.kind.role().is_none() {
        (event.surface_op, event.sources) = (None, None);
        return;
    }
    if !event.is_replacement() {
        event.surface_op = Some(SurfaceOp::Append);
    }
    let is_allowed = event.kind != Kind::AssistantMessage || event.is_replacement();
    event.sources = event.sources.take().filter(|sources| is_allowed && !sources.is_empty());
}

fn mend_message(message: &mut Value, role: &str, model: &Model) {
    message.set("role", role);
    let mut source = message["source"].clone();
    mend_source(&mut source, role, model);
    message.set("source", source);

    let mut blocks = Vec::new();
    let mut withheld = Vec::new();
    sort_blocks(&message["content"], role, &mut blocks, &mut withheld);
    if message["content"].as_array() != Some(&blocks) {
        // It runs parallel to the blocks.
        message["source"].unset("replayState");
        if role == "system" {
            // They give positions among the blocks.
            message["source"].unset("sections");
        }
        message.set("content", blocks);
    }
    if !withheld.is_empty() {
        message.set(WITHHELD_BLOCKS, withheld);
    }
}

fn mend_source(source: &mut Value, role: &str, model: &Model) {
    match role {
        "system" => source.set("kind", "system-prompt"),
        "tool" => source.set("kind", "tool"),
        "assistant" => {
            source.set("kind", "model");
            for (key, known) in [("provider", &model.provider), ("model", &model.name)] {
                if source[key].name().is_none() {
                    source.set(key, known.as_str());
                }
            }
        }
        // Never `user`: that would put words in the human's mouth.
        _ if matches!(source["kind"].text(), "" | "plugin") => {
            let plugin = source.unset("plugin").unwrap_or_default();
            source.set("kind", producer_kind(plugin.name().unwrap_or("unknown")));
        }
        _ => {}
    }
}

/// Keeps in `blocks` what a model can be sent, with the text of what it cannot.
fn sort_blocks(content: &Value, role: &str, blocks: &mut Vec<Value>, withheld: &mut Vec<Value>) {
    match content {
        Value::Null => {}
        Value::Array(items) => {
            items.iter().for_each(|item| sort_blocks(item, role, blocks, withheld))
        }
        Value::String(text) => blocks.push(text_block(text)),
        block if can_send(role, block) => blocks.push(block.clone()),
        block if block["type"] == "tool-result" => {
            sort_blocks(&block["content"], role, blocks, withheld)
        }
        block => {
            blocks.extend(block["text"].name().map(text_block));
            withheld.push(block.clone());
        }
    }
}

fn mend_request(data: &mut Value) {
    if !is_request_reason(&data["reason"]) {
        data.set("reason", "change");
    }
    if let Some(header) = data.get_mut("header") {
        header.unset("system");
        match header.get_mut("tools") {
            Some(Value::Array(tools)) => tools.retain(|tool| tool["name"].name().is_some()),
            Some(_) => drop(header.unset("tools")),
            None => {}
        }
        for (key, empty) in [("tools", json!([])), ("adapterDefaults", json!({}))] {
            if header[key] == empty {
                header.unset(key);
            }
        }
    }
}
