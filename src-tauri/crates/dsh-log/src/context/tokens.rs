//! Estimates tokens without a tokenizer, since each provider has its own.

use serde_json::Value;

use crate::Event;
use crate::json::Json;

pub(super) const PER_IMAGE: u64 = 1000;
/// For the role around a message, and the type around a block.
const PER_PART: u64 = 4;
pub(super) const EMPTY_MESSAGE: u64 = 2 * PER_PART;
/// Of the system prompt and the tools of DSH 0.2.1 with its default preset.
pub(super) const USUAL_INSTRUCTIONS: u64 = 550;
pub(super) const USUAL_TOOLS: u64 = 4800;

/// As DSH counts ASCII, and as DeepSeek's documentation counts Chinese.
fn of_text(text: &str) -> u64 {
    if text.is_ascii() {
        return text.len() as u64 / 4;
    }
    let ascii = text.bytes().filter(u8::is_ascii).count() as u64;
    ascii / 4 + (text.chars().count() as u64 - ascii) * 3 / 5
}

pub(super) fn of_message(event: &Event) -> u64 {
    let of_block = |block: &Value| match block["type"].text() {
        "image" if block["offloaded"] != true => PER_IMAGE,
        "tool-call" => of_text(block["name"].text()) + of_text(block["arguments"].text()),
        _ => of_text(block["text"].text()),
    };
    PER_PART + event.blocks().iter().map(|block| PER_PART + of_block(block)).sum::<u64>()
}

pub(super) fn of_tools(request: &Event) -> u64 {
    request.data["header"]["tools"].items().iter().map(|tool| of_text(&tool.to_string())).sum()
}

/// What the provider counted in the request for `reply`, over the `estimate` of it. None if they
/// are too far apart: the log has then been made shorter or longer since.
pub(super) fn scale(reply: &Event, estimate: u64) -> Option<f64> {
    let keys = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"];
    let counted: u64 = keys.iter().filter_map(|key| reply.data["usage"][key].count()).sum();
    let scale = counted as f64 / estimate as f64;
    (0.6..=1.8).contains(&scale).then_some(scale)
}
