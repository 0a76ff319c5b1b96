//! Bounds the size of everything in an event but what the human typed and the model answered.
//!
//! Each cut depends on the value alone, so the copies that DSH compares (a call and its block, a
//! result and its replacement) stay equal.

use dsh_log::json::Json;
use dsh_log::{Event, Kind, is_from_person, is_task, json};
use serde_json::{Value, json};

/// Strings are cut to the first of these, in bytes, that makes their value fit [`MAX_VALUE`].
const STRING_LIMITS: [usize; 6] = [8192, 4096, 2048, 1024, 512, 256];
const MAX_VALUE: usize = 16 << 10;

/// Returns true: every event is kept.
pub fn shorten(event: &mut Event, delegator: Option<&str>) -> bool {
    let is_injected = |message: &Value| {
        !is_from_person(message)
            && !is_task(message, delegator)
            && message["source"]["kind"] != "compact-checkpoint"
    };
    match event.kind {
        Kind::AssistantMessage | Kind::AssistantAttempt => {
            event.data.edit(|data| data["stream"] = json!([]));
            event.edit_messages(shorten_reply);
        }
        Kind::UserMessage | Kind::InboxSpliced | Kind::TitleRequest | Kind::ToolResult => {
            event.edit_messages(|message| {
                if is_injected(message) {
                    bound_key(message, "content");
                    message
                        .get_mut("source")
                        .into_iter()
                        .for_each(|source| bound_key(source, "sections"));
                }
            });
            event.data.edit(|data| {
                bound_key(data, "meta");
                // It only decorates the result, and can be thousands of short lines.
                if event.kind == Kind::ToolResult && data["meta"].to_string().len() > MAX_VALUE {
                    data.unset("meta");
                }
            });
        }
        Kind::ToolCall => event.data.edit(shorten_call),
        Kind::DispatchStart | Kind::Dispatch => event
            .data
            .edit(|data| ["arguments", "content"].into_iter().for_each(|key| bound_key(data, key))),
        Kind::CompactionSummary => event.data.edit(|data| bound_key(data, "rawOutput")),
        Kind::JobRegistered
        | Kind::JobSettled
        | Kind::HookInvoked
        | Kind::HookResult
        | Kind::WebSearchRequest => event.data.edit(bound),
        // DSH or a plugin builds its state from the others, or compares them as text.
        _ => {}
    }
    true
}

fn shorten_reply(message: &mut Value) {
    let before = message["content"].clone();
    for block in message["content"].items_mut() {
        match block["type"].text() {
            "tool-call" => shorten_call(block),
            "reasoning" => bound_key(block, "text"),
            _ => {}
        }
    }
    // It signs the blocks as they were.
    if message["content"] != before {
        message["source"].unset("replayState");
    }
}

/// The arguments are JSON within a string, and stay so.
fn shorten_call(call: &mut Value) {
    let text = call["arguments"].text();
    if text.len() > STRING_LIMITS[0] {
        let mut arguments = json::parse(text).unwrap_or_else(|| json!({"text": text}));
        bound(&mut arguments);
        call["arguments"] = arguments.to_string().into();
    }
}

fn bound_key(holder: &mut Value, key: &str) {
    holder.get_mut(key).into_iter().for_each(bound);
}

fn bound(value: &mut Value) {
    let cut_to = |limit| {
        let mut cut = value.clone();
        cut_strings(&mut cut, limit);
        cut
    };
    let [wider @ .., narrowest] = STRING_LIMITS;
    *value = wider
        .into_iter()
        .map(cut_to)
        .find(|cut| cut.to_string().len() <= MAX_VALUE)
        .unwrap_or_else(|| cut_to(narrowest));
}

fn cut_strings(value: &mut Value, limit: usize) {
    match value {
        Value::String(text) if text.len() > limit => {
            let mark = format!("\n…[cut by Drydock from {} bytes]", text.len());
            text.replace_range(text.floor_char_boundary(limit - mark.len()).., &mark);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| cut_strings(item, limit)),
        // An attachment's name is part of its path.
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| *key != "attachment")
            .for_each(|(_, field)| cut_strings(field, limit)),
        _ => {}
    }
}
