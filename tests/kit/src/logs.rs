//! Takes logs apart and puts them together, without any of the code under test.

use serde_json::{Value, json};

/// The frames of a healthy zstd log.
pub fn frames(mut log: &[u8]) -> Vec<&[u8]> {
    let mut frames = Vec::new();
    while !log.is_empty() {
        let (frame, rest) = log.split_at(zstd::zstd_safe::find_frame_compressed_size(log).unwrap());
        frames.push(frame);
        log = rest;
    }
    frames
}

/// The header and the events of a healthy zstd log.
pub fn rows(log: &[u8]) -> Vec<Value> {
    let text = zstd::decode_all(log).unwrap();
    serde_json::Deserializer::from_slice(&text).into_iter().map(Result::unwrap).collect()
}

/// A zstd log with each line in a frame of its own.
pub fn pack(lines: impl IntoIterator<Item = impl ToString>) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
    compressor.include_checksum(true).unwrap();
    let frame = |line: String| compressor.compress(format!("{line}\n").as_bytes()).unwrap();
    lines.into_iter().map(|line| line.to_string()).flat_map(frame).collect()
}

/// The frames of `count` turns to follow `events` events and `turns` turns, each with the prompt
/// given for it.
pub fn more_turns(
    events: usize,
    turns: usize,
    count: usize,
    prompt: impl Fn(usize) -> String,
) -> Vec<u8> {
    let more = (turns + 1..=turns + count).flat_map(|turn| {
        let message = json!({"id": "m", "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": prompt(turn)}]});
        [
            json!({"type": "turn/start", "data": {"turn": turn}}),
            json!({"type": "user/message", "data": message, "surfaceOp": "append"}),
            json!({"type": "turn/end", "data": {"turn": turn, "reason": {"kind": "completed"}}}),
        ]
    });
    pack(more.zip(events..).map(|(mut event, seq)| {
        (event["seq"], event["time"]) = (seq.into(), 1.into());
        event
    }))
}

/// A healthy zstd log in the current format, with one more turn that has only `prompt`.
pub fn with_turn(mut log: Vec<u8>, prompt: &str) -> Vec<u8> {
    let rows = rows(&log);
    let turns = rows.iter().filter(|row| row["type"] == "turn/start").count();
    log.extend(more_turns(rows.len() - 1, turns, 1, |_| prompt.to_owned()));
    log
}

/// A healthy zstd log of a new session, with one turn that has only `prompt`.
pub fn first_turn(header: &Value, prompt: &str) -> Vec<u8> {
    let step = json!({"turn": 1, "step": 1});
    let system =
        json!({"id": "s", "role": "system", "source": {"kind": "system-prompt"}, "content": []});
    let message = json!({"id": "m", "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": prompt}]});
    let events = [
        json!({"type": "turn/start", "data": {"turn": 1}}),
        json!({"type": "step/start", "data": step}),
        json!({"type": "system/message", "data": {"turn": 1, "step": 1, "message": system}, "surfaceOp": "append"}),
        json!({"type": "user/message", "data": message, "surfaceOp": "append"}),
        json!({"type": "step/end", "data": step}),
        json!({"type": "turn/end", "data": {"turn": 1, "reason": {"kind": "completed"}}}),
    ];
    let events = events.into_iter().zip(0..).map(|(mut event, seq)| {
        (event["seq"], event["time"]) = (seq.into(), 1.into());
        event
    });
    pack([header.clone()].into_iter().chain(events))
}

/// DSH's folder name for the sessions of `cwd`, a short path.
pub fn project_key(cwd: &str) -> String {
    let unit = |unit: u16| match char::from_u32(unit.into()) {
        Some('/' | '\\') => "-".to_owned(),
        Some(kept) if kept.is_ascii_alphanumeric() || "._-".contains(kept) => kept.to_string(),
        _ => format!("~{unit:04X}"),
    };
    let flat: String = cwd.replacen(":\\", "/", 1).encode_utf16().map(unit).collect();
    format!("--{}--", flat.trim_start_matches('-'))
}
