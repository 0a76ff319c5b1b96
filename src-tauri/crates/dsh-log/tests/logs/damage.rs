//! Damages a log as disks, editors, plugins and second writers do, and knows what it left intact.

use std::collections::HashSet;
use std::ops::Range;

use dsh_log::json::Json;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

/// A few neighbours in a list.
#[derive(Debug, Clone, Copy)]
pub struct Stretch(Index, usize);

impl Stretch {
    fn of<T>(self, items: &[T]) -> Range<usize> {
        let start = self.0.index(items.len() + 1);
        start..items.len().min(start + self.1)
    }
}

/// What can happen to rows and to frames alike.
#[derive(Debug, Clone, Copy)]
pub enum Shuffle {
    Drop(Stretch),
    Repeat(Stretch, Index),
    Swap(Stretch),
}

impl Shuffle {
    fn apply<T: Clone>(self, items: &mut Vec<T>) {
        match self {
            Self::Drop(stretch) => drop(items.drain(stretch.of(items))),
            Self::Repeat(stretch, distance) => {
                let range = stretch.of(items);
                let at = range.end + distance.index(items.len() - range.end + 1);
                items.splice(at..at, items[range].to_vec());
            }
            Self::Swap(stretch) => {
                let range = stretch.of(items);
                let half = range.len() / 2;
                items[range].rotate_left(half);
            }
        }
    }
}

#[derive(Debug, Clone)]
pub enum Fault {
    Rows(Shuffle),
    Frames(Shuffle),
    /// A row ends early.
    CutRow(Index),
    /// One value in a row becomes another, or is removed.
    Edit {
        row: Index,
        place: Index,
        value: Option<Value>,
    },
    /// Another process writes its own rows from one seq on, and the two take turns in batches.
    SecondWriter {
        from: Index,
        batch: usize,
    },
    /// Another process closes the running turn.
    Closers(Index),
    Truncate(Index),
    Zero {
        frame: Index,
        from: Index,
        length: usize,
    },
    Flip {
        frame: Index,
        byte: Index,
        bit: u8,
    },
}

pub fn edit() -> impl Strategy<Value = Fault> {
    let values = [
        json!(null),
        json!(""),
        json!("x"),
        json!(0),
        json!(3),
        json!(-1),
        json!(true),
        json!([]),
        json!({}),
    ];
    let value = prop::option::weighted(0.8, prop::sample::select(values.to_vec()));
    (any::<Index>(), any::<Index>(), value).prop_map(|(row, place, value)| Fault::Edit {
        row,
        place,
        value,
    })
}

pub fn fault() -> impl Strategy<Value = Fault> {
    let index = any::<Index>;
    let stretch = move || (index(), 1..12usize).prop_map(|(start, length)| Stretch(start, length));
    let shuffle = move || {
        prop_oneof![
            stretch().prop_map(Shuffle::Drop),
            (stretch(), index()).prop_map(|(stretch, at)| Shuffle::Repeat(stretch, at)),
            stretch().prop_map(Shuffle::Swap),
        ]
    };
    prop_oneof![
        3 => shuffle().prop_map(Fault::Rows),
        3 => shuffle().prop_map(Fault::Frames),
        1 => index().prop_map(Fault::CutRow),
        3 => edit(),
        2 => (index(), 1..60usize).prop_map(|(from, batch)| Fault::SecondWriter { from, batch }),
        1 => index().prop_map(Fault::Closers),
        1 => index().prop_map(Fault::Truncate),
        1 => (index(), index(), 1..400usize).prop_map(|(frame, from, length)| Fault::Zero { frame, from, length }),
        1 => (index(), index(), 0..8u8).prop_map(|(frame, byte, bit)| Fault::Flip { frame, byte, bit }),
    ]
}

#[derive(Clone)]
struct Row {
    value: Value,
    is_cut: bool,
    /// What was edited.
    edit: Option<String>,
}

impl Row {
    fn new(value: Value) -> Self {
        Self { value, is_cut: false, edit: None }
    }

    fn line(&self) -> String {
        let line = self.value.to_string();
        line[..line.floor_char_boundary(line.len() / if self.is_cut { 2 } else { 1 })].to_owned()
    }
}

#[derive(Clone)]
struct Frame {
    rows: Vec<Row>,
    bytes: Vec<u8>,
    is_intact: bool,
}

pub struct Damaged {
    pub log: Vec<u8>,
    /// The words of each message that no fault touched, in file order.
    pub intact_words: Vec<String>,
    /// For the message of a failed test.
    pub edits: Vec<String>,
}

/// `log` is a header and its events. The header is spared.
pub fn damage(log: &[Value], faults: &[Fault]) -> Damaged {
    let mut rows: Vec<_> = log[1..].iter().cloned().map(Row::new).collect();
    faults.iter().for_each(|fault| damage_rows(&mut rows, fault));
    let frame = |rows: &[Row]| {
        let text = rows.iter().map(Row::line).collect::<Vec<_>>().join("\n");
        Frame { rows: rows.to_vec(), bytes: drydock_testkit::pack([text]), is_intact: true }
    };
    let mut frames: Vec<_> = rows.chunks(3).map(frame).collect();
    faults.iter().for_each(|fault| damage_frames(&mut frames, fault));

    // A touched row may or may not be read, and so decides where its repeats count as such.
    let all = || frames.iter().flat_map(|frame| frame.rows.iter().map(move |row| (frame, row)));
    let identity = |row: &Row| (row.value["seq"].clone(), row.value["time"].clone());
    let touched = all().filter(|(frame, row)| !frame.is_intact || row.is_cut || row.edit.is_some());
    let touched: HashSet<_> = touched.map(|(_, row)| row.value["data"].clone()).collect();
    let mut seen = HashSet::new();
    let intact = all()
        .map(|(_, row)| row)
        .filter(|row| !touched.contains(&row.value["data"]) && seen.insert(identity(row)));
    let intact_words = intact.filter_map(|row| words_of(&row.value)).collect();
    let body = frames.iter().flat_map(|frame| frame.bytes.iter().copied());
    Damaged {
        log: drydock_testkit::pack(&log[..1]).into_iter().chain(body).collect(),
        intact_words,
        edits: rows.into_iter().filter_map(|row| row.edit).collect(),
    }
}

fn damage_rows(rows: &mut Vec<Row>, fault: &Fault) {
    let length = rows.len();
    match fault {
        _ if rows.is_empty() => {}
        Fault::Rows(shuffle) => shuffle.apply(rows),
        Fault::CutRow(at) => at.get_mut(rows).is_cut = true,
        Fault::Edit { row, place, value } => {
            let row = row.get_mut(rows);
            let mut places = Vec::new();
            list_places(&row.value, "", &mut places);
            let place: &String = place.get(&places);
            let (holder, key) = place.rsplit_once('/').unwrap();
            match value {
                Some(value) => *row.value.pointer_mut(place).unwrap() = value.clone(),
                None => drop(row.value.pointer_mut(holder).unwrap().unset(key)),
            }
            row.edit = Some(format!("{} {place} = {}", row.value["type"], json!(value.as_slice())));
        }
        Fault::SecondWriter { from, batch } => {
            let first = rows.split_off(from.index(length));
            let second: Vec<_> = first
                .iter()
                .map(|row| Row { value: by_another(&row.value), ..row.clone() })
                .collect();
            let batches = first.chunks(*batch).zip(second.chunks(*batch));
            rows.extend(batches.flat_map(|(first, second)| [first, second].concat()));
        }
        Fault::Closers(at) => {
            let at = at.index(length);
            let seq = rows[at].value["seq"].count().unwrap_or_default();
            let closers = [
                ("step/end", json!({"turn": 1, "step": 1})),
                ("turn/end", json!({"turn": 1, "reason": {"kind": "interrupted"}})),
                ("session/end-seed", json!({})),
            ];
            let row = |(seq, (kind, data))| {
                Row::new(json!({"type": kind, "seq": seq, "time": 1, "data": data}))
            };
            rows.splice(at..at, (seq..).zip(closers).map(row));
        }
        _ => {}
    }
}

fn damage_frames(frames: &mut Vec<Frame>, fault: &Fault) {
    fn spoil<'a>(frames: &'a mut [Frame], at: &Index) -> &'a mut Vec<u8> {
        let frame = at.get_mut(frames);
        frame.is_intact = false;
        &mut frame.bytes
    }
    match fault {
        _ if frames.is_empty() => {}
        Fault::Frames(shuffle) => shuffle.apply(frames),
        Fault::Truncate(at) => {
            let bytes = spoil(frames, at);
            bytes.truncate(bytes.len().div_ceil(2));
            frames.truncate(at.index(frames.len()) + 1);
        }
        Fault::Zero { frame, from, length } => {
            let bytes = spoil(frames, frame);
            let from = from.index(bytes.len());
            bytes[from..].iter_mut().take(*length).for_each(|byte| *byte = 0);
        }
        Fault::Flip { frame, byte, bit } => *byte.get_mut(spoil(frames, frame)) ^= 1 << bit,
        _ => {}
    }
}

fn list_places(value: &Value, pointer: &str, places: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), field));
    let items = value.items().iter().enumerate().map(|(at, item)| (at.to_string(), item));
    for (key, member) in fields.chain(items) {
        let place = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        list_places(member, &place, places);
        places.push(place);
    }
}

/// The row as another process would have written it: later, and with other ids and words.
pub fn by_another(row: &Value) -> Value {
    fn vary(value: &mut Value) {
        for (key, field) in value.as_object_mut().into_iter().flatten() {
            match (key.as_str(), field) {
                ("time" | "time0", time) => *time = time.as_i64().map(|time| time + 60_000).into(),
                (
                    "id" | "callId" | "toolCallId" | "compactionId" | "commandId",
                    Value::String(id),
                ) => id.push('b'),
                ("text", Value::String(words)) => words.push_str(" (B)"),
                (_, field) => vary(field),
            }
        }
        value.items_mut().iter_mut().for_each(vary);
    }
    let mut row = row.clone();
    vary(&mut row);
    row
}

/// Of a message as it is stored, in any format.
fn words_of(row: &Value) -> Option<String> {
    let message = match row["type"].text() {
        "user/message" => &row["data"],
        "assistant/message" | "tool/result" => &row["data"]["message"],
        _ => return None,
    };
    let content = message["content"][0].get("content").unwrap_or(&message["content"]);
    let is_closer = message["id"].text().starts_with("interrupted-tool-result-");
    Some(dsh_log::text_of(content.items())).filter(|words| !words.is_empty() && !is_closer)
}
