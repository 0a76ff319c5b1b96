//! Finds the prose in a sample without the importers' help, to check that none is lost unnamed.

use std::io::{Cursor, Read};
use std::path::Path;

use base64::prelude::*;
use drydock_testkit::{chat_samples, files_under};
use rusqlite::types::ValueRef;
use serde_json::{Map, Value, json};

use crate::{items, string};

/// A string of a source, and the way to it, such as `/{system}/content`. Each object on the way
/// adds its type, role or kind in braces.
struct Passage {
    place: String,
    text: String,
}

/// The prose of `sample` that is not in `shown`, and that `left-out.json` gives no reason for.
/// `reported` has the reasons that the import's report gave.
pub fn lost_from(sample: &Path, source: &str, shown: &str, reported: &[&str]) -> Vec<String> {
    let rules = std::fs::read(chat_samples().join("left-out.json")).unwrap();
    let rules: Value = serde_json::from_slice(&rules).unwrap();
    let is_excused = |passage: &Passage| {
        let found = format!("{}: {}", passage.place, passage.text.lines().next().unwrap());
        let has = |places: &Value| items(places).iter().any(|it| found.contains(string(it)));
        let of = |what: &str| rules[source][what].as_object().into_iter().flatten();
        of("fields").any(|(_, places)| has(places))
            || of("records").any(|(reason, places)| has(places) && reported.contains(&&**reason))
    };
    let (shown, mut passages) = (letters(shown), Vec::new());
    records_of(sample).iter().for_each(|record| gather(record, "", &mut passages));
    assert!(!passages.is_empty(), "no prose was found in {}", sample.display());
    let mut lost = Vec::new();
    for passage in passages.iter().filter(|passage| !is_excused(passage)) {
        // Markup is stripped and marks are redrawn, so the text between them is looked for.
        let pieces =
            passage.text.split(['\n', '<', '>', '[', ']', '\u{E200}', '\u{E201}', '\u{E202}']);
        let missing = pieces.filter(|it| is_prose(it)).find(|it| !shown.contains(&letters(it)));
        lost.extend(missing.map(|piece| format!("{} {piece:?}", passage.place)));
    }
    lost.dedup();
    lost
}

/// Three words in a row, or Chinese.
fn is_prose(text: &str) -> bool {
    let is_word =
        |word: &&str| word.trim_end_matches(['.', ',', '?']).chars().all(char::is_alphabetic);
    let words: Vec<_> = text.split_whitespace().collect();
    words.windows(3).any(|three| three.iter().all(is_word))
        || text.contains(|letter| ('一'..='龥').contains(&letter))
}

/// What stays the same when text is quoted as JSON or wrapped anew.
fn letters(text: &str) -> String {
    text.replace("\\n", "").replace("\\t", "").chars().filter(|it| it.is_alphanumeric()).collect()
}

fn gather(value: &Value, place: &str, passages: &mut Vec<Passage>) {
    match value {
        Value::Array(all) => all.iter().for_each(|item| gather(item, place, passages)),
        Value::Object(fields) => {
            let tags = ["type", "role", "kind", "content_type"].map(|key| value[key].as_str());
            let tags: String = tags.into_iter().flatten().map(|tag| format!("{{{tag}}}")).collect();
            let is_hidden = value["metadata"]["is_visually_hidden_from_conversation"] == true;
            let hidden = if is_hidden { "{hidden}" } else { "" };
            for (key, field) in fields {
                gather(field, &format!("{place}{tags}{hidden}/{key}"), passages);
            }
        }
        Value::String(text) => {
            let bytes = BASE64_STANDARD.decode(text).unwrap_or_else(|_| text.clone().into());
            match serde_json::from_slice(&bytes) {
                Ok(inner @ (Value::Object(_) | Value::Array(_))) => gather(&inner, place, passages),
                _ if is_prose(text) => {
                    passages.push(Passage { place: place.to_owned(), text: text.clone() })
                }
                _ => {}
            }
        }
        _ => {}
    }
}

fn records_of(path: &Path) -> Vec<Value> {
    if path.is_dir() {
        return files_under(path).keys().flat_map(|name| records_of(&path.join(name))).collect();
    }
    let bytes = std::fs::read(path).unwrap();
    match &bytes[..4] {
        b"SQLi" => rows_of(path),
        b"PK\x03\x04" => lists_in_zip(&bytes),
        b"RX4F" => frames_of(&bytes),
        _ => documents_in(&bytes),
    }
}

/// Where it is not JSON, each line is a record, whose key is the mark that it starts with.
fn documents_in(bytes: &[u8]) -> Vec<Value> {
    let documents = serde_json::Deserializer::from_slice(bytes).into_iter();
    documents.collect::<Result<_, _>>().unwrap_or_else(|_| {
        let record = |line: &str| match line.split_once(' ') {
            Some((mark @ ("#" | ">" | "####"), rest)) => json!({mark: rest.replace("/ask", "")}),
            _ => json!(line),
        };
        String::from_utf8_lossy(bytes).lines().map(record).collect()
    })
}

fn lists_in_zip(bytes: &[u8]) -> Vec<Value> {
    let (mut zip, mut records) = (zip::ZipArchive::new(Cursor::new(bytes)).unwrap(), Vec::new());
    for at in 0..zip.len() {
        let (mut member, mut bytes) = (zip.by_index(at).unwrap(), Vec::new());
        let name = member.enclosed_name().unwrap();
        if name.file_name().unwrap().to_string_lossy().starts_with("conversations") {
            member.read_to_end(&mut bytes).unwrap();
            records.extend(documents_in(&bytes));
        }
    }
    records
}

fn frames_of(mut bytes: &[u8]) -> Vec<Value> {
    let mut records = Vec::new();
    while let Some((header, rest)) = bytes.split_at_checked(12) {
        let frame;
        (frame, bytes) =
            rest.split_at(u32::from_be_bytes(header[4..8].try_into().unwrap()) as usize);
        records.extend(documents_in(&zstd::decode_all(frame).unwrap()));
    }
    records
}

/// Of every table, from a copy: opening a database can change it.
fn rows_of(path: &Path) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    for ending in ["", "-wal"] {
        let file = format!("{}{ending}", path.display());
        if Path::new(&file).exists() {
            let bytes = std::fs::read(file).unwrap();
            std::fs::write(folder.path().join(format!("copy{ending}")), bytes).unwrap();
        }
    }
    let database = rusqlite::Connection::open(folder.path().join("copy")).unwrap();
    let select = |query: &str| -> Vec<Value> {
        let mut statement = database.prepare(query).unwrap();
        let names: Vec<_> = statement.column_names().map(str::to_owned).collect();
        let row = |row: &rusqlite::Row| {
            let cell = |(at, name): (usize, &String)| match row.get_ref(at) {
                Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                    Some((name.clone(), String::from_utf8_lossy(bytes).into()))
                }
                _ => None,
            };
            Ok(names.iter().enumerate().filter_map(cell).collect::<Map<_, _>>().into())
        };
        statement.query_map([], row).unwrap().map(Result::unwrap).collect()
    };
    let tables = select("SELECT name FROM sqlite_master WHERE type = 'table'");
    let rows = |name: &str| json!({name: select(&format!("SELECT * FROM \"{name}\""))});
    tables.iter().map(|table| rows(string(&table["name"]))).collect()
}
