//! The rules that one event can break by itself.

use std::collections::HashSet;

use serde_json::Value;

use super::{Check, is_usable_stream, require};
use crate::Code::*;
use crate::attachment::image_extension;
use crate::json::Json;
use crate::{Event, Kind, SurfaceOp};

pub(super) fn check(event: &Event) -> Check {
    check_sources(event)?;
    if !event.kind.is_known() {
        return require(
            event.ignorable,
            5,
            UnknownPluginEvent,
            "the type is unknown and not ignorable",
        );
    }
    check_surface_keys(event)?;
    for message in event.messages() {
        check_message(message, &event.kind)?;
    }
    let data = &*event.data;
    match event.kind {
        Kind::EndSeed => require(data.is_object(), 6, SeedMismatch, "its data is not an object"),
        Kind::SystemMessage => check_system(event.message()),
        Kind::DeveloperMessage => check_developer(event),
        Kind::AssistantMessage => {
            check_reply(event.message()).and_then(|()| check_settlement(data))
        }
        Kind::AssistantAttempt => check_settlement(data),
        Kind::ToolResult => check_result(event),
        Kind::RequestHeader => check_request(data),
        Kind::CompactionSummary => {
            check_blocks(&data["summary"]).and_then(|()| check_blocks(&data["rawOutput"]))
        }
        Kind::Dispatch => check_no_wrapper(&data["content"]),
        Kind::TeamMessageQueued => check_no_wrapper(&data["message"]["content"]),
        Kind::RequestContext | Kind::TurnEnd | Kind::CompactionEnd => {
            require(data.is_object(), 1, InvalidEnvelope, "its data is not an object")
        }
        _ => Ok(()),
    }
}

/// Rules 4, 7 and 8.
pub(crate) fn has_valid_surface_keys(event: &Event) -> bool {
    check_sources(event).is_ok() && check_surface_keys(event).is_ok()
}

fn check_sources(event: &Event) -> Check {
    let mut seen = HashSet::new();
    let are_earlier =
        event.sources.iter().flatten().all(|seq| *seq < event.seq && seen.insert(seq));
    require(are_earlier, 4, StaleReference, "its sources are not distinct earlier rows")
}

fn check_surface_keys(event: &Event) -> Check {
    if event.kind.role().is_none() {
        let has_none = event.surface_op.is_none() && event.sources.is_none();
        return require(has_none, 7, InvalidEnvelope, "only a message has a surfaceOp or sources");
    }
    let has_op = matches!(event.surface_op, Some(SurfaceOp::Append | SurfaceOp::Replace { .. }));
    require(has_op, 7, InvalidEnvelope, "a message needs a valid surfaceOp")?;
    let allowed = |sources: &Vec<u64>| !sources.is_empty() && event.kind != Kind::AssistantMessage;
    require(
        event.sources.as_ref().is_none_or(allowed),
        8,
        InvalidEnvelope,
        "its sources are empty or not allowed",
    )
}

fn check_message(message: &Value, kind: &Kind) -> Check {
    if let Some(role) = kind.role() {
        require(message["id"].name().is_some(), 9, MissingMessageId, "the message has no id")?;
        require(message["role"] == role, 9, InvalidMessage, "the message has the wrong role")?;
        require(message["content"].is_array(), 9, InvalidMessage, "the content is not a list")?;
        // Rule 12 asks more of a system message.
        let has_sizes = role == "system" || message["content"].items().iter().all(has_size);
        require(has_sizes, 45, InvalidMessage, "a block lacks its text")?;
    }
    let source = message["source"]["kind"].name();
    require(source.is_some(), 10, MissingSource, "a message has no source kind")?;
    require(
        source != Some("plugin"),
        10,
        RetiredPluginSource,
        "the source kind `plugin` is retired",
    )?;
    if *kind == Kind::DeveloperMessage {
        return check_no_wrapper(&message["content"]);
    }
    require(
        message["role"] != "developer",
        15,
        InvalidMessage,
        "the developer role is out of place",
    )?;
    check_blocks(&message["content"])
}

/// Whether DSH can estimate the tokens of `block`, as it does for every message on opening.
fn has_size(block: &Value) -> bool {
    let has_length = |key: &str| block[key].is_string() || block[key].is_array();
    match block["type"].text() {
        "text" | "reasoning" => has_length("text"),
        "tool-call" => has_length("name") && has_length("arguments"),
        _ => !block.is_null(),
    }
}

fn check_blocks(content: &Value) -> Check {
    check_no_wrapper(content)?;
    let changes_tools = content.items().iter().any(|block| is_tool_change(&block["type"]));
    require(!changes_tools, 15, InvalidMessage, "only a developer message changes tools")
}

fn check_no_wrapper(content: &Value) -> Check {
    let wraps = content.items().iter().any(|block| block["type"] == "tool-result");
    require(!wraps, 14, InvalidMessage, "a tool-result block is retired")
}

pub(super) fn is_tool_change(block_type: &Value) -> bool {
    block_type == "tool-addition" || block_type == "tool-removal"
}

fn check_system(message: &Value) -> Check {
    let is_prompt = message["source"]["kind"] == "system-prompt";
    require(is_prompt, 11, MissingSource, "the source is not the system prompt")?;
    let well_formed = message["content"].items().iter().all(|block| match block["type"].text() {
        "text" | "reasoning" => block["text"].is_string(),
        "tool-call" => names_all(block, &["id", "name"]) && block["arguments"].is_string(),
        "image" => is_image(&block["attachment"]),
        other => !other.is_empty(),
    });
    require(well_formed, 12, InvalidMessage, "a system block is malformed")
}

fn is_image(attachment: &Value) -> bool {
    let has_sides =
        |size: &Value| ["width", "height"].iter().all(|side| size[side].count() > Some(0));
    attachment["attachmentId"].name().is_some()
        && image_extension(attachment["mediaType"].text()).is_some()
        && attachment["bytes"].count().is_some()
        && has_sides(attachment)
        && attachment.get("name").is_none_or(Value::is_string)
        && attachment.get("originalDimensions").is_none_or(has_sides)
}

fn check_developer(event: &Event) -> Check {
    let mut adds = false;
    for block in event.blocks().iter().filter(|block| is_tool_change(&block["type"])) {
        let is_addition = block["type"] == "tool-addition";
        let valid = block["toolName"].name().is_some() && !(is_addition && block.has("tool"));
        require(valid, 15, InvalidMessage, "a tool change is malformed")?;
        adds |= is_addition;
    }
    require(
        adds == event.data.has("headerSeq"),
        16,
        StaleReference,
        "headerSeq goes with a tool addition",
    )
}

fn check_reply(message: &Value) -> Check {
    let source = &message["source"];
    let is_model = source["kind"] == "model" && names_all(source, &["provider", "model"]);
    require(is_model, 11, MissingSource, "the source names no model")
}

fn check_settlement(data: &Value) -> Check {
    let settled = data["turn"].count().is_some()
        && data["step"].count().is_some()
        && data["stream"].is_array();
    require(settled, 17, InvalidSettlement, "it lacks turn, step or stream")?;
    require(is_usable_stream(data), 45, InvalidStream, "its stream is malformed")
}

fn check_result(event: &Event) -> Check {
    let message = event.message();
    let call_id = message["toolCallId"].name();
    require(call_id.is_some(), 13, EmptyToolCallId, "the result names no call")?;
    let source = &message["source"];
    let is_tool = source["kind"] == "tool" && source["callId"].name() == call_id;
    require(is_tool, 13, MissingSource, "the source is not its tool call")?;
    let flag_fits = message.get("isError").is_none_or(Value::is_boolean)
        && (!event.data.has("error") || message["isError"] == true);
    require(flag_fits, 13, InvalidMessage, "isError does not fit")?;

    let (id, error) = (message["id"].text(), &event.data["error"]);
    if error["code"] != "TOOL_NOT_STARTED" || !id.starts_with("forked-tool-result-") {
        return Ok(());
    }
    let own_seq = match (event.is_replacement(), event.sources.as_deref()) {
        (true, Some([original])) => Some(*original),
        (false, None) => Some(event.seq),
        _ => None,
    };
    let is_exact = own_seq
        .zip(call_id)
        .is_some_and(|(seq, call)| id == format!("forked-tool-result-{call}-{seq}"))
        && error["name"] == "ToolNotStartedError"
        && matches!(event.blocks(), [block] if block["type"] == "text" && block["text"].is_string());
    require(is_exact, 30, OrphanToolResult, "the fork's result for an unstarted call is malformed")
}

fn check_request(data: &Value) -> Check {
    let header = &data["header"];
    let config = &header["config"];
    let is_true_or_absent = |value: &Value, key| value.get(key).is_none_or(|flag| flag == true);
    let defaults_fit = header.get("adapterDefaults").is_none_or(|defaults| {
        let fits = |(key, flag): (&String, &Value)| {
            matches!(key.as_str(), "reasoningEffort" | "maxTokens")
                && flag == true
                && config.has(key)
        };
        defaults.as_object().is_some_and(|flags| !flags.is_empty() && flags.iter().all(fits))
    });
    let valid = !header.has("system")
        && header["tools"].as_array().is_none_or(|tools| !tools.is_empty())
        && header["tools"].items().iter().all(|tool| is_true_or_absent(tool, "deferLoading"))
        && names_all(config, &["provider", "model"])
        && config.get("reasoningEffort").is_none_or(|effort| effort.name().is_some())
        && is_true_or_absent(data, "startsSeries")
        && defaults_fit;
    require(valid, 18, InvalidRequest, "the request header is malformed")?;
    let has_reason = is_request_reason(&data["reason"]);
    require(has_reason, 19, InvalidRequest, "the request header's reason is unknown")
}

pub(crate) fn is_request_reason(reason: &Value) -> bool {
    matches!(reason.text(), "initial" | "resume" | "change" | "series")
}

pub(super) fn names_all(value: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| value[key].name().is_some())
}
