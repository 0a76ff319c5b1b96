//! What DSH needs of a stored stream (rules 14, 15 and 45). It looks only for the time of the
//! first token and for the usage, so much can be wrong with the rest.

use serde_json::Value;

use super::payload::is_tool_change;
use crate::json::Json;
use crate::stream;

/// `data` is that of a reply or an attempt.
pub(crate) fn is_usable_stream(data: &Value) -> bool {
    let records = data["stream"].items();
    let is_retired = |block_type: &Value| block_type == "tool-result" || is_tool_change(block_type);
    !stream::block_types(&data["stream"]).any(is_retired)
        && records.iter().find_map(times_first_token).unwrap_or(true)
        && (data.has("usage") || records.iter().rev().find_map(reaches_usage).unwrap_or(true))
}

/// Whether JavaScript makes a number of it in a subtraction.
fn reads_as_number(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => true,
        Value::String(text) => {
            text.trim().is_empty() || text.trim().parse().is_ok_and(f64::is_finite)
        }
        Value::Array(items) => match &items[..] {
            [] => true,
            [only] => !only.is_boolean() && reads_as_number(only),
            _ => false,
        },
        Value::Object(_) => false,
    }
}

fn is_hollow(record: &Value) -> bool {
    record.is_null() || record["type"] == "chunk" && record["chunk"].is_null()
}

/// None if the search for the usage goes on past `record`.
fn reaches_usage(record: &Value) -> Option<bool> {
    let is_it = record["type"] == "chunk" && record["chunk"]["type"] == "usage";
    (is_it || is_hollow(record)).then_some(is_it)
}

/// None if the search goes on past `record`.
fn times_first_token(record: &Value) -> Option<bool> {
    let is_time = |time: Option<&Value>| time.is_none_or(reads_as_number);
    let chunk = &record["chunk"];
    match record["type"].text() {
        _ if is_hollow(record) => Some(false),
        "chunk" => {
            let is_token = match chunk["type"].text() {
                "text-delta" | "reasoning-delta" => chunk["text"] != "",
                "tool-call-delta" => chunk["argumentsDelta"] != "" || chunk.has("name"),
                _ => false,
            };
            is_token.then(|| is_time(record.get("time")))
        }
        "tool-call-chunks" if record.has("name") => Some(is_time(record.get("time0"))),
        record_type => {
            let members = &record[stream::members_key(record_type).unwrap_or("texts")];
            if members.is_null() {
                return Some(false);
            }
            let first = members.items().iter().position(|member| member != "")?;
            let gaps = record["dt"].items().get(..first);
            Some(
                is_time(record.get("time0"))
                    && gaps.is_some_and(|gaps| gaps.iter().all(reads_as_number)),
            )
        }
    }
}
