//! Reasonix: a log of packed frames for each session, or in older releases OpenAI's messages.

use std::io::{BufRead, Read};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::Source;
use crate::content::words;
use crate::history::{History, MessageKind};
use crate::injected::is_wrapped;
use crate::input::{Input, name_of, unpack};
use crate::json::{self, ChatJson, sidecar};
use crate::limits::{self, MAX_RECORD_BYTES};
use crate::machine::matching;
use crate::{ChatError, Conversation, LossReason, Original, Os, Result};

pub const SOURCE: Source = Source {
    name: "reasonix",
    label: "Reasonix",
    files: |machine| {
        let usual = match machine.os {
            Os::Windows => machine.folder("APPDATA", "AppData/Roaming").join("reasonix"),
            Os::Linux | Os::Mac => machine.home.join(".reasonix"),
        };
        let root = machine
            .variable("REASONIX_STATE_HOME")
            .or(machine.variable("REASONIX_HOME"))
            .unwrap_or(usual);
        matching(
            &root,
            &[
                "projects/*/sessions-v4/*/events.frames",
                "sessions/*.jsonl",
                "projects/*/sessions/*.jsonl",
            ],
        )
    },
    claims: |input| {
        input.start.starts_with(MAGIC)
            || input.first().has("role")
                && (input.first().has("createdAt") && input.near(1, "").ends_with("sessions")
                    || !meta(input).is_null())
    },
    read: |input, emit| {
        emit(if input.start.starts_with(MAGIC) { read_frames(input)? } else { read_lines(input)? })
    },
};

const MAGIC: &[u8] = b"RX4F";

fn meta(input: &Input) -> Value {
    let files = [input.path.with_extension("meta.json"), input.path.with_added_extension("meta")];
    files.iter().map(|file| sidecar(file)).find(Value::is_object).unwrap_or_default()
}

fn read_lines(input: &Input) -> Result<Conversation> {
    let (mut chat, meta) = (input.chat(add)?, meta(input));
    (chat.id, chat.title) = (input.stem(), meta.any(&["topic_title", "summary"]).name());
    chat.folder = meta.any(&["workspace_root", "workspace"]).name().or(chat.folder);
    Ok(chat)
}

fn read_frames(input: &Input) -> Result<Conversation> {
    let (mut chat, mut history) = (Conversation::default(), History::new(kind_of));
    let (mut batch, mut allowance, mut frames) = (Vec::new(), input.max_unpacked()?, 0);
    input.with_bytes(|bytes| {
        while let Some(frame) = next_frame(bytes)? {
            frames += 1;
            limits::check_records(frames)?;
            allowance =
                allowance.checked_sub(frame.len() as u64).ok_or_else(limits::unpacks_too_far)?;
            let record = json::parse(&frame)?;
            let event = &record["event"];
            match record["recordType"].text() {
                "batch/event" => batch.push((event["kind"].plain(), event["payload"].plain())),
                "batch/end" => {
                    for (kind, payload) in batch.drain(..) {
                        let payload = decoded(&payload);
                        chat.record(&payload, |chat| apply(chat, &mut history, &kind, &payload));
                    }
                }
                // A batch that never ended did not happen.
                _ => batch.drain(..).for_each(|_| chat.unreadable_record()),
            }
        }
        Ok(())
    })?;
    batch.iter().for_each(|_| chat.unreadable_record());
    let manifest = sidecar(&input.near(1, "manifest.json"));
    chat.id = manifest["sessionId"].name().unwrap_or(name_of(&input.near(1, "")));
    chat.at(&manifest["createdAt"]);
    history.add_to(&mut chat, add);
    chat.original = Some(Original::Files(vec![input.path.to_owned()]));
    Ok(chat)
}

/// None at the end, which may come inside a frame that is being written.
fn next_frame(bytes: &mut dyn BufRead) -> Result<Option<String>> {
    let mut header = [0; 12];
    if bytes.read_exact(&mut header).is_err() {
        return Ok(None);
    }
    let length = u32::from_be_bytes([header[4], header[5], header[6], header[7]]).into();
    if !header.starts_with(MAGIC) || length > MAX_RECORD_BYTES {
        return Err(ChatError::Damaged("one of its frames is not where it should be".to_owned()));
    }
    let mut packed = Vec::new();
    if (bytes.take(length).read_to_end(&mut packed)? as u64) < length {
        return Ok(None);
    }
    unpack(&packed).map(Some)
}

fn decoded(payload: &str) -> Value {
    let bytes = BASE64_STANDARD.decode(payload).unwrap_or_default();
    json::parse(&String::from_utf8_lossy(&bytes)).unwrap_or_default()
}

fn apply(chat: &mut Conversation, history: &mut History, kind: &str, payload: &Value) {
    match kind {
        "message/complete" | "message/upsert" if payload.is_null() => {
            chat.lose(LossReason::UnreadableRecord, 1)
        }
        "message/complete" | "message/upsert" => {
            history.put(&payload["message"]);
            chat.defer();
        }
        "history/replace" if payload["messages"].is_array() => {
            // A result stays as the user saw it: Reasonix later shortens it for its model.
            let updated = |known: Value, new: &Value| match known["role"].text() {
                "tool" => known,
                _ => new.clone(),
            };
            history.replace(payload["messages"].items(), updated);
        }
        "message/retract" => {
            let ids =
                payload["messageIds"].items().iter().chain([payload.any(&["messageId", "id"])]);
            ids.for_each(|id| history.retract(id.text()));
        }
        "session/title" => chat.title = payload["title"].name(),
        "tool/call" | "tool/result" => chat.leave_out(LossReason::Repeat),
        _ => {}
    }
    chat.leave_out(LossReason::Bookkeeping);
}

fn kind_of(message: &Value) -> MessageKind {
    let text = words(message.any(&["raw_content", "content"]));
    match message["role"].text() {
        "user" if is_wrapped(&text, &["<compaction-summary>"]) => MessageKind::Summary,
        "user" | "assistant" if message["origin"] != "host" => MessageKind::Said(text),
        // With no id, only its text tells that a rewrite has it again.
        "tool" if !message.has("id") => MessageKind::Said(text),
        _ => MessageKind::Other,
    }
}

fn add(chat: &mut Conversation, message: &Value) {
    chat.at(&message["createdAt"]);
    let text = message["content"].text();
    match message["role"].text() {
        "system" => chat.leave_out(LossReason::Instructions),
        "user" if matches!(kind_of(message), MessageKind::Summary) => {
            let start = chat.entries.len();
            chat.prompt(vec![text.into()]);
            chat.correct(start, |chat, _| chat.summary(text, 0));
        }
        "user" if message["origin"] == "host" => {
            let named =
                text.lines().find_map(|line| line.trim().strip_prefix("Current workspace:"));
            let named = named.map(|path| json::parse(path).unwrap_or(json!(path.trim())));
            chat.folder = chat.folder.take().or(named.and_then(|path| path.name()));
            chat.context(vec![text.into()]);
        }
        "user" => {
            let parts = chat.parts(message.any(&["raw_content", "content"]));
            chat.user(parts, &["<reasoning-language>"]);
        }
        _ => chat.chat_message(message),
    }
}
