//! From a line of text to an event: rules 1, 3 and 4, and the shape of `surfaceOp`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{self, Data, Json};
use crate::{Event, Kind, SurfaceOp};

/// How far a range may reach beyond the rows read so far, for logs that lost some.
const RANGE_SLACK: u64 = 1 << 16;
const MAX_EMBEDDED_ROWS: usize = 16;

static ROW_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{"type":"[^"]{1,100}","seq":[0-9]"#).expect("the pattern is valid")
});

/// What the reader knows before a row, and what a row that lacks it falls back on.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub rows: u64,
    pub next_seq: u64,
    pub time: i64,
}

/// The event on `line` and what is wrong with its envelope; none if no event can be made of it.
pub(super) fn parse(line: &str, context: Context) -> Option<(Event, Vec<String>)> {
    let mut fields = json::fields(line)?;
    let data = Data::from_raw(fields.swap_remove("data")?);
    let mut take = |key| fields.swap_remove(key).and_then(|raw| json::parse(raw.get()));
    let mut flaws = Vec::new();
    let mut flaw = |key| flaws.push(format!("{key} is missing or invalid"));

    let kind = Kind::from(take("type")?.as_str()?);
    let seq = take("seq").and_then(|seq| seq.count()).unwrap_or_else(|| {
        flaw("seq");
        context.next_seq
    });
    let time = take("time").and_then(|time| time.integer()).unwrap_or_else(|| {
        flaw("time");
        context.time
    });
    let ignorable = take("ignorable").is_some_and(|flag| {
        if flag != true {
            flaw("ignorable");
        }
        flag == true
    });
    let sources = take("sourceEventSeqs").and_then(|list| {
        let sources = expand(&list, seq.min(context.rows + RANGE_SLACK));
        if sources.is_none() {
            flaw("sourceEventSeqs");
        }
        sources
    });
    let surface_op = take("surfaceOp").map(surface_op);
    flaws.extend(fields.keys().map(|key| format!("{key} is not allowed")));
    Some((Event { kind, seq, time, data, surface_op, sources, ignorable }, flaws))
}

/// Whole rows inside a line that is not one, as when a write began in the middle of another.
pub(super) fn embedded_rows(line: &str) -> Vec<&str> {
    let mut rows = Vec::new();
    let mut consumed = 0;
    for start in ROW_START.find_iter(line).map(|found| found.start()).take(MAX_EMBEDDED_ROWS) {
        let mut values =
            serde_json::Deserializer::from_str(&line[start..]).into_iter::<&RawValue>();
        if start >= consumed
            && let Some(Ok(row)) = values.next()
        {
            consumed = start + row.get().len();
            rows.push(row.get());
        }
    }
    rows
}

fn surface_op(value: Value) -> SurfaceOp {
    let keys = value.as_object().map_or(0, serde_json::Map::len);
    match (value["startSeq"].count(), value["endSeq"].count()) {
        (Some(start), Some(end)) if keys == 3 && value["op"] == "replace" => {
            SurfaceOp::Replace { start, end }
        }
        _ if value == "append" => SurfaceOp::Append,
        _ => SurfaceOp::Other(value),
    }
}

/// `[3, [7, 9]]` stands for 3, 7, 8, 9.
fn expand(list: &Value, most: u64) -> Option<Vec<u64>> {
    let mut seqs = Vec::new();
    for entry in list.as_array()? {
        let (first, last) = match entry.items() {
            [first, last] => (first.count()?, last.count()?),
            _ => (entry.count()?, entry.count()?),
        };
        if entry.is_array() && last.checked_sub(first)? + seqs.len() as u64 >= most {
            return None;
        }
        seqs.extend(first..=last);
    }
    let has_range = list.items().iter().any(Value::is_array);
    (!has_range || seqs.is_sorted_by(|earlier, later| earlier < later)).then_some(seqs)
}
