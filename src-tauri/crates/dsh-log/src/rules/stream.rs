//! The record of how a reply streamed in (rules 14, 15 and 45).

use serde_json::Value;

use super::payload::is_tool_change;
use crate::json::Json;

pub(crate) fn is_well_formed(stream: &Value) -> bool {
    stream.as_array().is_some_and(|records| records.iter().all(is_record))
}

fn is_record(record: &Value) -> bool {
    let keys = record.as_object().map_or(0, serde_json::Map::len);
    match record["type"].text() {
        "text-chunks" | "reasoning-chunks" => keys == 5 && is_run(record, &record["texts"]),
        "tool-call-chunks" => {
            keys == 6 + usize::from(record["name"].name().is_some())
                && record["id"].name().is_some()
                && is_run(record, &record["args"])
        }
        "chunk" => keys == 3 && record["time"].integer().is_some() && is_chunk(&record["chunk"]),
        _ => false,
    }
}

fn is_run(record: &Value, members: &Value) -> bool {
    let members = members.items();
    let gaps_fit = |gaps: &Vec<Value>| {
        gaps.len() + 1 == members.len() && gaps.iter().all(|gap| gap.integer().is_some())
    };
    record["time0"].integer().is_some()
        && record["index"].count().is_some()
        && record["dt"].as_array().is_some_and(gaps_fit)
        && members.iter().all(Value::is_string)
}

fn is_chunk(chunk: &Value) -> bool {
    let block_type = match chunk["type"].text() {
        "block-start" => &chunk["blockType"],
        "block-end" => &chunk["block"]["type"],
        _ => &Value::Null,
    };
    chunk.is_object() && block_type != "tool-result" && !is_tool_change(block_type)
}
