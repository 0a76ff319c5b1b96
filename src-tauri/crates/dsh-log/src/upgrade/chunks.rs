//! Packs the chunk rows of v0 and v1 into the `stream` that later formats embed in a reply.

use std::fmt;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fields::Fields;
use crate::json::{self, Json};
use crate::{Code, Event, stream};

const CHUNK: &str = "assistant/chunk";

pub(super) fn is_chunk_row(row: &Event) -> bool {
    row.kind.as_str() == CHUNK || is_packed(row)
}

pub(super) fn is_packed(row: &Event) -> bool {
    stream::members_key(row.kind.as_str()).is_some()
}

/// None if it is no packed row.
pub(crate) fn is_valid_packed_row(row: &Event) -> Option<bool> {
    let has_place = || row.data["turn"].count().is_some() && row.data["step"].count().is_some();
    is_packed(row).then(|| has_place() && packed_run(row).is_ok())
}

/// How many seqs a row of v0 or v1 stands for.
pub(crate) fn span(row: &Event) -> u64 {
    let key = stream::members_key(row.kind.as_str());
    key.map_or(1, |key| row.data[key].items().len().max(1) as u64)
}

/// The time of the last chunk in a row, or else of the row.
pub(super) fn last_time(row: &Event) -> i64 {
    let gaps = if is_packed(row) { row.data["dt"].items() } else { &[] };
    gaps.iter().filter_map(Json::integer).fold(row.time, i64::saturating_add)
}

#[derive(Default)]
pub(super) struct Stream(Vec<StreamRecord>);

enum StreamRecord {
    /// As JSON.
    Chunk(String),
    Run(ChunkRun),
}

/// Deltas in a row of one block. They stay JSON text, since two may share a surrogate pair.
struct ChunkRun {
    /// All that the deltas share: the record's type, the block's index, a call's id and name.
    head: Value,
    first_time: i64,
    last_time: i64,
    gaps: Vec<i64>,
    deltas: Vec<String>,
}

impl Stream {
    /// Adds a chunk row, or says what is wrong with it.
    pub fn push(&mut self, row: &Event) -> Result<(), Code> {
        let record = if is_packed(row) { packed_run(row)? } else { single_chunk(row)? };
        match (self.0.last_mut(), record) {
            (Some(StreamRecord::Run(last)), StreamRecord::Run(run)) if last.head == run.head => {
                last.gaps.push(run.first_time.saturating_sub(last.last_time));
                last.gaps.extend(run.gaps);
                last.deltas.extend(run.deltas);
                last.last_time = run.last_time;
            }
            (_, record) => self.0.push(record),
        }
        Ok(())
    }
}

fn packed_run(row: &Event) -> Result<StreamRecord, Code> {
    let (data, record_type) = (&row.data, row.kind.as_str());
    let key = stream::members_key(record_type).unwrap_or_default();
    let is_call = key == "args";
    if is_call && data["id"].name().is_none() {
        return Err(Code::EmptyToolCallId);
    }
    let keys = if is_call { 6 + usize::from(data["name"].is_string()) } else { 5 };
    let is_valid = data.as_object().is_some_and(|fields| fields.len() == keys)
        && data["turn"].count().and(data["step"].count()).is_some()
        && stream::has_timed_members(data, &data[key]);
    let list = json::fields(data.as_json()).and_then(|fields| fields.get(key).copied());
    let deltas = list.and_then(|list| serde_json::from_str::<Vec<&RawValue>>(list.get()).ok());
    let deltas = deltas.filter(|_| is_valid).ok_or(Code::LegacyInvalidMember)?;
    Ok(StreamRecord::Run(ChunkRun {
        head: head(record_type, data),
        first_time: row.time,
        last_time: last_time(row),
        gaps: data["dt"].items().iter().filter_map(Json::integer).collect(),
        deltas: deltas.iter().map(|delta| delta.get().to_owned()).collect(),
    }))
}

fn single_chunk(row: &Event) -> Result<StreamRecord, Code> {
    let invalid = Code::LegacyInvalidMember;
    let chunk = &row.data["chunk"];
    let fields = json::fields(row.data.as_json()).ok_or(invalid)?;
    let text = fields.get("chunk").ok_or(invalid)?.get();
    let whole =
        || StreamRecord::Chunk(format!(r#"{{"type":"chunk","time":{},"chunk":{text}}}"#, row.time));
    let (record_type, key) = match chunk["type"].text() {
        "text-delta" => ("text-chunks", "text"),
        "reasoning-delta" => ("reasoning-chunks", "text"),
        "tool-call-delta" if chunk["id"].is_string() => ("tool-call-chunks", "argumentsDelta"),
        "block-start" | "block-end" | "usage" | "finish" => return Ok(whole()),
        _ => return Err(invalid),
    };
    let head = head(record_type, chunk);
    let is_named = head.get("name").is_none_or(Value::is_string);
    if head["index"].is_null() || !chunk[key].is_string() || !is_named {
        return Err(invalid);
    }
    if head["id"] == "" || head["name"] == "" {
        return Ok(whole());
    }
    let deltas = Fields::parse(text).and_then(|mut chunk| chunk.take(key)).ok_or(invalid)?;
    let (first_time, last_time) = (row.time, row.time);
    Ok(StreamRecord::Run(ChunkRun {
        head,
        first_time,
        last_time,
        gaps: Vec::new(),
        deltas: vec![deltas],
    }))
}

fn head(record_type: &str, chunk: &Value) -> Value {
    let mut head = json!({"type": record_type, "index": chunk["index"].count()});
    for key in ["id", "name"].into_iter().filter(|_| record_type == "tool-call-chunks") {
        if let Some(value) = chunk.get(key) {
            head.set(key, value.clone());
        }
    }
    head
}

/// As JSON.
impl fmt::Display for Stream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[")?;
        for (at, record) in self.0.iter().enumerate() {
            out.write_str(if at == 0 { "" } else { "," })?;
            match record {
                StreamRecord::Chunk(json) => out.write_str(json)?,
                StreamRecord::Run(run) => run.fmt(out)?,
            }
        }
        out.write_str("]")
    }
}

impl fmt::Display for ChunkRun {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { head, first_time, gaps, deltas, .. } = self;
        let (record_type, index, gaps) = (&head["type"], &head["index"], json!(gaps));
        write!(out, r#"{{"type":{record_type},"time0":{first_time},"index":{index},"dt":{gaps}"#)?;
        for key in ["id", "name"].into_iter().filter(|key| head.has(key)) {
            write!(out, r#","{key}":{}"#, head[key])?;
        }
        let key = stream::members_key(record_type.text()).unwrap_or_default();
        write!(out, r#","{key}":[{}]}}"#, deltas.join(","))
    }
}
