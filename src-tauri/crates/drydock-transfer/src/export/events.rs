//! A log's events with their secrets masked, for a bug report.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use drydock_base::api::{Job, Masking, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::At;
use redact::{MaskCounts, Redactor};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::Exporter;
use super::title_masking::masked_cut_title;
use super::tool_masking::maskable_output;

/// Where a record of a stream has the pieces of a block.
const PIECE_KEYS: [&str; 4] = ["texts", "args", "text", "argumentsDelta"];

impl Exporter<'_> {
    /// Gives `visit` each v4 event as a masked line of JSON, until it returns false.
    pub fn masked_events(
        &self,
        session: &Arc<SessionEntry>,
        mut visit: impl FnMut(&str) -> bool,
    ) -> Result<()> {
        let redactor = Masking::Secrets.redactor(Some(&self.env.user_home));
        let mut redactor =
            redactor.map(|it| it.with_guests(session.summary.guests.iter().cloned()));
        if let Some(redactor) = &mut redactor {
            self.tell_secrets(redactor, session, &Job::default());
        }
        let mut reader = session.open()?;
        reader.all(|event| {
            let mut event = parse(&event.to_string());
            if let Some(redactor) = &redactor {
                mask_event(redactor, &mut event, session);
            }
            visit(&event.to_string())
        });
        Ok(reader.finish().map(drop).at(&session.file)?)
    }
}

/// What cannot be parsed cannot be masked, and is left out.
fn parse(row: &str) -> Value {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (high, low) = (r"\\u[dD][89abAB]..", r"\\u[dD][c-fC-F]..");
        Regex::new(&format!(r"(\\\\|{high}{low})|{high}|{low}")).expect("the pattern is valid")
    });
    // A piece can end in half a character, which JavaScript takes and Rust does not.
    let whole = |found: &Captures| found.get(1).map_or(r"\ufffd", |it| it.as_str()).to_owned();
    serde_json::from_str(&ESCAPE.replace_all(row, whole))
        .unwrap_or_else(|error| json!({"leftOut": error.to_string()}))
}

fn mask_event(redactor: &Redactor, event: &mut Value, session: &SessionEntry) {
    if event["type"] == "session/title"
        && let Some(Value::String(title)) = event.pointer_mut("/data/title")
        && let Some(masked) = masked_cut_title(redactor, title, session)
    {
        *title = masked;
    }
    mask_split_text(redactor, event);
    redactor.mask_json(event, &mut MaskCounts::new());
}

/// Masks what no single string shows: a secret in the pieces of a stream, in the lines of a file,
/// in JSON inside a string, or between a terminal's colours.
fn mask_split_text(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) => *text = masked(redactor, std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_split_text(redactor, item)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), &mut *field) {
                    ("stream", Value::Array(records)) => mask_stream(redactor, records),
                    ("lines", Value::Array(lines)) => {
                        let texts = lines.iter_mut().filter_map(|line| line.get_mut("text"));
                        mask_together(redactor, texts.collect(), "\n");
                    }
                    _ => {}
                }
                mask_split_text(redactor, field);
            }
        }
        _ => {}
    }
}

fn mask_stream(redactor: &Redactor, records: &mut [Value]) {
    let mut blocks = BTreeMap::<Option<u64>, Vec<&mut Value>>::new();
    for record in records {
        let record = if record["chunk"].is_object() { &mut record["chunk"] } else { record };
        let pieces = blocks.entry(record["index"].as_u64()).or_default();
        for (key, field) in record.as_object_mut().into_iter().flatten() {
            match field {
                _ if !PIECE_KEYS.contains(&key.as_str()) => {}
                Value::Array(run) => pieces.extend(run),
                piece => pieces.push(piece),
            }
        }
    }
    blocks.into_values().for_each(|pieces| mask_together(redactor, pieces, ""));
}

/// If the pieces hold a secret, the first gets all of the masked text and the others are emptied.
fn mask_together(redactor: &Redactor, pieces: Vec<&mut Value>, separator: &str) {
    let whole = Vec::from_iter(pieces.iter().filter_map(|piece| piece.as_str())).join(separator);
    let mut rest = masked(redactor, whole.clone());
    if rest != whole {
        for piece in pieces {
            *piece = std::mem::take(&mut rest).into();
        }
    }
}

fn masked(redactor: &Redactor, text: String) -> String {
    let (text, mut found) = (maskable_output(redactor, text), MaskCounts::new());
    if text.trim_start().starts_with(['{', '[']) {
        redactor.mask_json_text(&text, &mut found).into_owned()
    } else {
        redactor.mask(&text).into_owned()
    }
}
