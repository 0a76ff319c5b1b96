//! Reasonix: a log of packed frames for each session, or in older releases OpenAI's messages.

use std::io::{BufRead, Read};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Source;
use crate::input::{Input, MAX_RECORD_BYTES, name_of, unpack};
use crate::json::{self, Json, sidecar};
use crate::machine::matching;
use crate::{Conversation, Error, Loss, Original, Os, Result};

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
    let (mut chat, meta) = (input.chat(|chat, message| add(chat, &message))?, meta(input));
    (chat.id, chat.title) = (input.stem(), meta.any(&["topic_title", "summary"]).name());
    chat.folder = meta.any(&["workspace_root", "workspace"]).name().or(chat.folder);
    Ok(chat)
}

fn read_frames(input: &Input) -> Result<Conversation> {
    let (mut chat, mut messages, mut batch) =
        (Conversation::default(), IndexMap::new(), Vec::new());
    input.with_bytes(|bytes| {
        while let Some(mut record) = next_frame(bytes)? {
            match record["recordType"].text() {
                "batch/event" => batch.push(record["event"].take()),
                "batch/end" => {
                    batch.drain(..).for_each(|event| apply(&mut chat, &mut messages, &event))
                }
                // A batch that never ended did not happen.
                _ => batch.clear(),
            }
        }
        Ok(())
    })?;
    let manifest = sidecar(&input.near(1, "manifest.json"));
    chat.id = manifest["sessionId"].name().unwrap_or(name_of(&input.near(1, "")));
    chat.at(&manifest["createdAt"]);
    messages.values().for_each(|message| add(&mut chat, message));
    chat.original = Some(Original::File(input.path.to_owned()));
    Ok(chat)
}

/// None at the end, which may come inside a frame that is being written.
fn next_frame(bytes: &mut dyn BufRead) -> Result<Option<Value>> {
    let mut header = [0; 12];
    if bytes.read_exact(&mut header).is_err() {
        return Ok(None);
    }
    let length = u32::from_be_bytes([header[4], header[5], header[6], header[7]]).into();
    if !header.starts_with(MAGIC) || length > MAX_RECORD_BYTES {
        return Err(Error::Damaged("one of its frames is not where it should be".to_owned()));
    }
    let mut packed = Vec::new();
    if (bytes.take(length).read_to_end(&mut packed)? as u64) < length {
        return Ok(None);
    }
    json::parse(&unpack(&packed)?).map(Some).map_err(|error| Error::Damaged(error.to_string()))
}

fn apply(chat: &mut Conversation, messages: &mut IndexMap<String, Value>, event: &Value) {
    let decoded = BASE64_STANDARD.decode(event["payload"].text()).unwrap_or_default();
    let payload = json::parse(&String::from_utf8_lossy(&decoded)).unwrap_or_default();
    let mut put = |message: &Value| {
        messages.insert(
            message["id"].name().unwrap_or(format!("#{}", messages.len())),
            message.clone(),
        );
    };
    match event["kind"].text() {
        "message/complete" | "message/upsert" if payload.is_null() => {
            chat.lose(Loss::UnreadableRecord, 1)
        }
        "message/complete" | "message/upsert" => put(&payload["message"]),
        "history/replace" if payload["messages"].is_array() => {
            let keyed = |(at, message): (usize, &Value)| {
                (message["id"].name().unwrap_or(format!("#{at}")), message.clone())
            };
            *messages = payload["messages"].items().iter().enumerate().map(keyed).collect();
        }
        "message/retract" => {
            let ids =
                payload["messageIds"].items().iter().chain([payload.any(&["messageId", "id"])]);
            chat.lose(
                Loss::OtherBranch,
                ids.filter_map(|id| messages.shift_remove(id.text())).count(),
            );
        }
        "session/title" => chat.title = payload["title"].name(),
        _ => {}
    }
}

fn add(chat: &mut Conversation, message: &Value) {
    chat.at(&message["createdAt"]);
    let text = message["content"].text();
    match message["role"].text() {
        "system" => {}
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
