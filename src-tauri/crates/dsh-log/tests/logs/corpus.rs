//! Real logs in each of the five formats, as rows.
//!
//! No pinned release writes v1 or v2. A v1 log is a v0 log under another number, and a v2 log is
//! made by taking back what v3 brought. Real DSH confirms that it accepts both.

use std::collections::HashMap;
use std::sync::LazyLock;

use drydock_testkit::{RELEASES, Scratch, rows};
use dsh_log::json::Json;
use serde_json::{Value, json};

pub struct Sample {
    /// Such as `chat` or `compacted`.
    pub kind: String,
    pub format: u64,
    /// The header, then the events.
    pub rows: Vec<Value>,
}

pub static CORPUS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let [v4, v3, v0] = [0, 1, 2].map(|release| written_by(RELEASES[release]));
    let v1 = v0.iter().map(|sample| sample.in_format(1, sample.rows.clone())).collect();
    let v2 = v3.iter().map(|sample| sample.in_format(2, without_v3(&sample.rows))).collect();
    [v0, v1, v2, v3, v4].into_iter().flatten().collect()
});

pub fn sample(kind: &str, format: u64) -> Vec<Value> {
    let found = CORPUS.iter().find(|sample| sample.kind == kind && sample.format == format);
    found.unwrap().rows.clone()
}

/// Gives the log another id, so that it can lie beside its original.
pub fn renamed(mut rows: Vec<Value>, id: &str) -> Vec<Value> {
    rows[0]["id"] = id.into();
    let receipts = rows.iter_mut().filter(|row| row["data"].has("throughSeq"));
    receipts.for_each(|receipt| receipt["data"]["sessionId"] = id.into());
    rows
}

fn written_by(release: &str) -> Vec<Sample> {
    let scratch = Scratch::generated_by(release);
    let sample = |session: &Value| {
        let mut rows = rows(&scratch.log(session["id"].text()));
        rows.iter_mut().for_each(shorten);
        let format = session["format"].as_u64().unwrap();
        Sample { kind: session["kind"].text().to_owned(), format, rows }
    };
    scratch.expected()["sessions"].items().iter().map(sample).collect()
}

/// Tool schemas and system prompts are most of the text, and only slow the tests down.
fn shorten(row: &mut Value) {
    if let Some(Value::Array(tools)) = row.pointer_mut("/data/header/tools") {
        tools.truncate(1);
        tools[0]["description"] = "A tool.".into();
    }
    let is_system = row["type"] == "system/message";
    let prompt = if is_system { "/data/message/content/0/text" } else { "/data/header/system" };
    if let Some(text) = row.pointer_mut(prompt) {
        *text = "Be brief.".into();
    }
}

impl Sample {
    fn in_format(&self, format: u64, mut rows: Vec<Value>) -> Self {
        rows[0]["version"] = format.into();
        Self { kind: self.kind.clone(), format, rows }
    }
}

fn without_v3(rows: &[Value]) -> Vec<Value> {
    let mut kept = vec![rows[0].clone()];
    let mut seqs = HashMap::new();
    let mut prompt = Value::Null;
    for mut row in rows[1..].iter().cloned() {
        match row["type"].text() {
            "system/message" => {
                prompt = row["data"]["message"]["content"][0]["text"].take();
                continue;
            }
            "subagent/catalog" => continue,
            "request/context" => drop(row["data"].unset("systemPromptUpdate")),
            "request/header" => row["data"]["header"]["system"] = prompt.clone(),
            _ => {}
        }
        if let Some(op) = row.get_mut("surfaceOp").filter(|op| op.is_object()) {
            *op = json!({"op": "replace", "start": op["startSeq"], "end": op["endSeq"]});
        }
        seqs.insert(row["seq"].clone(), kept.len() - 1);
        let places = "/seq /sourceEventSeqs /surfaceOp /data/messageSeqs /data/shadowedSeqs \
            /data/shadowedRange /data/sourceEventSeq";
        for place in places.split(' ') {
            row.pointer_mut(place).into_iter().for_each(|cited| renumber(cited, &seqs));
        }
        kept.push(row);
    }
    kept
}

fn renumber(value: &mut Value, seqs: &HashMap<Value, usize>) {
    match value {
        Value::Number(_) => *value = seqs[value].into(),
        Value::Array(items) => items.iter_mut().for_each(|item| renumber(item, seqs)),
        Value::Object(fields) => fields.values_mut().for_each(|field| renumber(field, seqs)),
        _ => {}
    }
}
