//! Oddities that DSH lets through, and that a provider or the chat page may trip over.

use serde_json::Value;

use super::{is_usage, usage_of};
use crate::json::Json;
use crate::{Code, Event, Kind, LogFinding};

pub(super) fn find(event: &Event) -> Option<LogFinding> {
    let (code, detail) = match event.kind {
        Kind::TurnEnd if !is_turn_reason(&event.data["reason"]) => {
            (Code::NullTurnReason, "it gives no reason")
        }
        Kind::AssistantMessage if event.tool_calls().any(|call| call["name"].name().is_none()) => {
            (Code::EmptyToolName, "a tool call has no name")
        }
        Kind::AssistantMessage if is_reasoning_only(event.blocks()) => {
            (Code::ReasoningOnly, "the reply has reasoning and nothing else")
        }
        Kind::AssistantMessage if event.blocks().iter().any(has_list_as_text) => {
            (Code::TextIsList, "the text of a block is an empty list")
        }
        _ if !usage_of(event).is_none_or(is_usage) => {
            (Code::OddTokenCount, "one of its token counts is not a count")
        }
        _ => return None,
    };
    Some(code.with(format!("{} at seq {}: {detail}", event.kind, event.seq)))
}

pub(crate) fn is_turn_reason(reason: &Value) -> bool {
    let lacks_cause = reason["kind"] == "aborted" && reason.get("reason") == Some(&Value::Null);
    reason["kind"].name().is_some() && !lacks_cause
}

/// In a reply, DSH takes an empty list for an empty text, and leaves the block out.
pub(super) fn has_list_as_text(block: &Value) -> bool {
    block["type"] == "text" && block["text"].as_array().is_some_and(Vec::is_empty)
}

fn is_reasoning_only(blocks: &[Value]) -> bool {
    !blocks.is_empty() && blocks.iter().all(|block| block["type"] == "reasoning")
}
