//! From a line of text to an event: rules 1, 3 and 4, and the shape of `surfaceOp`.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::fields::{Parsing, RowFields, take_value};
use crate::json::{self, Json};
use crate::{Event, Kind, SurfaceOp, stream};

/// How far a range may reach beyond the rows read so far, for logs that lost some.
const RANGE_SLACK: u64 = 1 << 16;
/// Each may be read to the end of its line before it fails.
const MAX_BROKEN_ROWS: usize = 16;

static ROW_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{"type":"[^"]{1,100}","seq0?":[0-9]"#).expect("the pattern is valid")
});

/// What the reader knows before a row, and what a row that lacks it falls back on.
#[derive(Clone, Copy)]
pub(super) struct RowContext {
    pub rows: u64,
    pub next_seq: u64,
    pub time: i64,
}

/// The event on `line` and what is wrong with its envelope; none if no event can be made of it.
pub(super) fn parse(
    line: &str,
    format: u32,
    context: RowContext,
    parsing: Parsing,
) -> Option<(Event, Vec<String>)> {
    let mut fields = RowFields::of(line, parsing)?;
    let mut take = |key| fields.take(key).and_then(json::parse);
    let mut flaws = Vec::new();
    let mut flaw = |key| flaws.push(flaw_of(key));

    let kind = Kind::in_format(take("type")?.as_str()?, format);
    let is_packed = format < 2 && stream::members_key(kind.as_str()).is_some();
    let (seq_key, time_key) = if is_packed { ("seq0", "time0") } else { ("seq", "time") };
    let seq = take(seq_key).and_then(|seq| seq.count()).unwrap_or_else(|| {
        flaw(seq_key);
        context.next_seq
    });
    let time = take(time_key).and_then(|time| time.integer()).unwrap_or_else(|| {
        flaw(time_key);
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
    let surface_op = take("surfaceOp").map(|value| {
        let (op, is_exact) = surface_op(&value, format);
        // On a type that DSH does not know, it may be anything.
        if is_exact || ignorable && !kind.is_known() {
            return op.filter(|_| is_exact).unwrap_or(SurfaceOp::Other(value));
        }
        flaw("surfaceOp");
        op.unwrap_or(SurfaceOp::Other(value))
    });
    flaws.extend(fields.keys().map(|key| format!("{key} is not allowed")));
    let data = fields.data;
    Some((Event { kind, seq, time, data, surface_op, sources, ignorable }, flaws))
}

pub(super) fn flaw_of(key: &str) -> String {
    format!("{key} is missing or invalid")
}

/// Whole rows inside a line that is not one, as when a write began in the middle of another.
pub(super) fn embedded_rows(line: &str) -> Vec<&str> {
    let mut rows = Vec::new();
    let (mut from, mut failures) = (0, 0);
    while let Some(found) = ROW_START.find_at(line, from).filter(|_| failures < MAX_BROKEN_ROWS) {
        match take_value(&mut &line[found.start()..]) {
            Some((IgnoredAny, row)) => {
                from = found.start() + row.len();
                rows.push(row);
            }
            None => (from, failures) = (found.end(), failures + 1),
        }
    }
    rows
}

/// What `value` means, and whether it is spelt as `format` demands. A misspelt replacement still
/// counts as one, or what it hides would come back.
fn surface_op(value: &Value, format: u32) -> (Option<SurfaceOp>, bool) {
    if value == "append" {
        return (Some(SurfaceOp::Append), true);
    }
    let range = |start: &str, end: &str| {
        Some(SurfaceOp::Replace { start: value[start].count()?, end: value[end].count()? })
    };
    let (early, late) = (range("start", "end"), range("startSeq", "endSeq"));
    let (own, other) = if format < 3 { (early, late) } else { (late, early) };
    let keys = value.as_object().map_or(0, serde_json::Map::len);
    let is_exact = own.is_some() && keys == 3 && value["op"] == "replace";
    (own.or(other), is_exact)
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
