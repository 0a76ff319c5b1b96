//! The record of how a reply streamed in, and the reply that it adds up to.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::json::Json;

/// The types of record that pack a run of deltas, each with its type of block and its list's key.
const RUNS: [(&str, &str, &str); 3] = [
    ("text-chunks", "text", "texts"),
    ("reasoning-chunks", "reasoning", "texts"),
    ("tool-call-chunks", "tool-call", "args"),
];

/// The key of the list in a run of this type; none for any other type.
pub(crate) fn members_key(record_type: &str) -> Option<&'static str> {
    RUNS.iter().find(|run| run.0 == record_type).map(|run| run.2)
}

/// Whether `stream` is exactly as DSH writes it, which only an upgrade demands (rule 48).
pub(crate) fn is_exact(stream: &Value) -> bool {
    stream.as_array().is_some_and(|records| records.iter().all(is_exact_record))
}

fn is_exact_record(record: &Value) -> bool {
    let keys = record.as_object().map_or(0, serde_json::Map::len);
    match record["type"].text() {
        "text-chunks" | "reasoning-chunks" => keys == 5 && is_run(record, &record["texts"]),
        "tool-call-chunks" => {
            keys == 6 + usize::from(record["name"].name().is_some())
                && record["id"].name().is_some()
                && is_run(record, &record["args"])
        }
        "chunk" => keys == 3 && record["time"].integer().is_some() && record["chunk"].is_object(),
        _ => false,
    }
}

fn is_run(record: &Value, members: &Value) -> bool {
    record["time0"].integer().is_some() && has_timed_members(record, members)
}

/// Whether `run` has an index, strings for `members`, and a gap in time between each two.
pub(crate) fn has_timed_members(run: &Value, members: &Value) -> bool {
    let members = members.items();
    let gaps_fit = |gaps: &Vec<Value>| {
        gaps.len() + 1 == members.len() && gaps.iter().all(|gap| gap.integer().is_some())
    };
    run["index"].count().is_some()
        && run["dt"].as_array().is_some_and(gaps_fit)
        && members.iter().all(Value::is_string)
}

/// The types of the blocks that `stream` starts and ends.
pub(crate) fn block_types(stream: &Value) -> impl Iterator<Item = &Value> {
    let chunks = stream.items().iter().filter(|record| record["type"] == "chunk");
    chunks.map(|record| &record["chunk"]).filter_map(|chunk| match chunk["type"].text() {
        "block-start" => Some(&chunk["blockType"]),
        "block-end" => Some(&chunk["block"]["type"]),
        _ => None,
    })
}

/// What a stream says that the reply was.
#[derive(Default)]
pub(crate) struct Replay<'a> {
    parts: IndexMap<u64, StreamPart<'a>>,
    pub usage: Option<&'a Value>,
    /// The `finish` chunk.
    pub finish: Option<&'a Value>,
}

#[derive(Default)]
struct StreamPart<'a> {
    block_type: &'a str,
    text: String,
    id: &'a str,
    name: &'a str,
    whole: Option<&'a Value>,
}

impl<'a> Replay<'a> {
    /// None if DSH could not make a reply of it.
    pub fn of(stream: &'a Value) -> Option<Self> {
        let is_whole = |part: &StreamPart| {
            part.whole.is_some() || RUNS.iter().any(|run| run.1 == part.block_type)
        };
        Self::partial(stream).filter(|replay| replay.parts.values().all(is_whole))
    }

    /// None if it has a record or a chunk that DSH does not know.
    pub fn partial(stream: &'a Value) -> Option<Self> {
        let mut replay = Self::default();
        for record in stream.as_array()? {
            match RUNS.iter().find(|run| record["type"] == run.0) {
                Some((_, block_type, key)) => {
                    replay.extend(record, block_type, record[key].as_array()?);
                }
                None if record["type"] == "chunk" => replay.push(&record["chunk"])?,
                None => return None,
            }
        }
        Some(replay)
    }

    fn push(&mut self, chunk: &'a Value) -> Option<()> {
        let delta = |key: &str| std::slice::from_ref(&chunk[key]);
        match chunk["type"].text() {
            "block-start" => drop(self.part(chunk, chunk["blockType"].text())),
            "text-delta" => self.extend(chunk, "text", delta("text")),
            "reasoning-delta" => self.extend(chunk, "reasoning", delta("text")),
            "tool-call-delta" => self.extend(chunk, "tool-call", delta("argumentsDelta")),
            "block-end" if !chunk["block"].is_null() => {
                self.part(chunk, chunk["block"]["type"].text())
                    .whole
                    .get_or_insert(&chunk["block"]);
            }
            "usage" => self.usage = chunk.get("usage"),
            "finish" => self.finish = Some(chunk),
            _ => return None,
        }
        Some(())
    }

    fn part(&mut self, chunk: &Value, block_type: &'a str) -> &mut StreamPart<'a> {
        let new = || StreamPart { block_type, ..StreamPart::default() };
        self.parts.entry(chunk["index"].fingerprint()).or_insert_with(new)
    }

    fn extend(&mut self, chunk: &'a Value, block_type: &'a str, deltas: &[Value]) {
        let part = self.part(chunk, block_type);
        part.text.extend(deltas.iter().map(Json::text));
        part.id = chunk["id"].as_str().unwrap_or(part.id);
        part.name = chunk["name"].name().unwrap_or(part.name);
    }

    pub fn finish_reason(&self) -> Option<&str> {
        self.finish.map(|chunk| chunk["reason"]["kind"].text())
    }

    /// The reply's content. One that was `interrupted` keeps only its words.
    pub fn blocks(&self, interrupted: bool) -> Vec<Value> {
        let has_words = |block: &Value| {
            matches!(block["type"].text(), "text" | "reasoning")
                && !block["text"].text().trim().is_empty()
        };
        let blocks = self.parts.values().map(StreamPart::block);
        blocks
            .filter(|block| if interrupted { has_words(block) } else { self.keeps(block) })
            .collect()
    }

    /// The name that the deltas of each tool call gave it, which may be empty.
    pub fn call_names(&self) -> Vec<String> {
        let calls = self.parts.values().filter(|part| part.block_type == "tool-call");
        calls.map(|part| part.name.to_owned()).collect()
    }

    /// A call that the token limit cut short is never made.
    fn keeps(&self, block: &Value) -> bool {
        block["type"] != "tool-call" || self.finish_reason() != Some("max-tokens")
    }

    /// The provider's own state, whose `blocks` run parallel to the content.
    pub fn replay_state(&self) -> Option<Value> {
        let state = self.finish?.get("replayState")?;
        let Some(all) = state.get("blocks").map(Json::items) else { return Some(state.clone()) };
        let pairs = self.parts.values().zip(all).filter(|(part, _)| self.keeps(&part.block()));
        let kept: Vec<_> = pairs.map(|(_, entry)| entry).collect();
        match all.len() {
            length if length != self.parts.len() => None,
            length if length == kept.len() => Some(state.clone()),
            _ => Some(json!({"response": state["response"], "blocks": kept})),
        }
    }
}

impl StreamPart<'_> {
    fn block(&self) -> Value {
        let Self { block_type, text, id, name, .. } = self;
        match self.whole {
            Some(block) => block.clone(),
            None if *block_type == "tool-call" => {
                json!({"type": block_type, "id": id, "name": name, "arguments": text})
            }
            None => json!({"type": block_type, "text": text}),
        }
    }
}
