//! The forms of a message, its blocks and its source that DSH's upgrade admits.

use std::collections::HashSet;

use serde_json::Value;

use super::shape::PayloadShape::{self, *};
use super::shape::*;
use crate::Code::{EmptyToolCallId, LegacySourceForm, LegacySourceKind};
use crate::attachment::image_extension;
use crate::json::Json;

pub(crate) const BLOCK_TYPES: &[&str] =
    &["text", "reasoning", "image", "file", "tool-call", "tool-result"];

pub(super) const CALL_ID: PayloadShape = Coded(EmptyToolCallId, &NAME);
pub(super) const BLOCKS: PayloadShape = List(&By(block));

pub(super) const PROMPT: PayloadShape =
    record! {"id": NAME, "role": OneOf(&["user"]), "content": BLOCKS, "source": By(source)};
pub(super) const ANY_MESSAGE: PayloadShape = record! {
    "id": NAME, "role": OneOf(&["system", "user", "assistant"]), "content": BLOCKS,
    "source": By(source),
};
pub(super) const REPLY: PayloadShape =
    record! {"id": NAME, "role": OneOf(&["assistant"]), "content": BLOCKS, "source": By(source)};
pub(super) const RESULT: PayloadShape = Where(&PROMPT, wraps_its_result);
pub(super) const SYSTEM: PayloadShape = record! {
    "id": NAME, "role": ANY, "content": BLOCKS,
    "source": By(|source| if source["kind"] == "plugin" { plugin_source(source) } else { UNKNOWN_SOURCE }),
};

/// Of a stream, only the blocks are checked here.
pub(super) const STREAM: PayloadShape = List(&By(|record| match record["type"].text() {
    "chunk" => record! {"type": ANY, "time": ANY, "chunk": By(chunk)},
    _ => OBJECT,
}));

const UNKNOWN_SOURCE: PayloadShape = Coded(LegacySourceKind, &NEVER);
const SIZE: PayloadShape = record! {"width": POSITIVE, "height": POSITIVE};

fn chunk(chunk: &Value) -> PayloadShape {
    match chunk["type"].text() {
        "block-start" => Is(|chunk| BLOCK_TYPES.contains(&chunk["blockType"].text())),
        "block-end" => Is(|chunk| block(&chunk["block"]).misfits(&chunk["block"]).is_empty()),
        _ => OBJECT,
    }
}

fn block(block: &Value) -> PayloadShape {
    match block["type"].text() {
        "text" | "reasoning" => record! {"type": ANY, "text": TEXT},
        "image" => record! {"type": ANY, "attachment": record! {
            "attachmentId": NAME, "mediaType": Is(|name| image_extension(name.text()).is_some()),
            "bytes": COUNT, "width": POSITIVE, "height": POSITIVE, "name?": TEXT,
            "originalDimensions?": SIZE,
        }},
        "file" => record! {"type": ANY, "attachment": record! {
            "attachmentId": NAME, "name": TEXT, "bytes": COUNT,
        }},
        "tool-call" => record! {"type": ANY, "id": CALL_ID, "name": NAME, "arguments": TEXT},
        "tool-result" => {
            record! {"type": ANY, "toolCallId": CALL_ID, "content": BLOCKS, "isError?": FLAG}
        }
        _ => NEVER,
    }
}

pub(super) fn wraps_its_result(message: &Value) -> bool {
    matches!(message["content"].items(), [block]
        if block["type"] == "tool-result" && block["toolCallId"] == message["source"]["callId"])
}

pub(super) fn is_known_source(value: &Value) -> bool {
    !matches!(source(value), Coded(LegacySourceKind, _))
}

fn source(source: &Value) -> PayloadShape {
    const INSTRUCTIONS: PayloadShape = OneOf(&["instructions"]);
    const NOTICE: PayloadShape = OneOf(&["notice"]);
    match source["kind"].text() {
        "user" => record! {"kind": ANY, "rpcId?": NAME, "clientTimeZone?": NAME},
        "model" => record! {"kind": ANY, "provider": NAME, "model": NAME, "replayState?": ANY},
        "tool" => record! {"kind": ANY, "callId": CALL_ID},
        "plugin" => plugin_source(source),
        "agent-instructions" => record! {
            "kind": ANY, "form": INSTRUCTIONS, "baseline?": TRUE, "baselineIdentity?": NAME,
            "changes": List(&record! {
                "action": OneOf(&["set", "replace", "remove"]), "scope": TEXT, "path": TEXT,
                "digest?": TEXT,
            }),
        },
        "session-reference" => record! {
            "kind": ANY, "form": OneOf(&["recall"]), "version": ONE,
            "references": Where(&List(&REFERENCE), are_references_in_order),
        },
        "team-message" => record! {
            "kind": ANY, "teamId": NAME, "messageId": NAME, "senderId": NAME, "senderName": TEXT,
        },
        "goal" => record! {"kind": ANY, "goalId": NAME, "revision": POSITIVE, "round": POSITIVE},
        "skill-invocation" => record! {"kind": ANY, "name": NAME, "form": INSTRUCTIONS},
        "skill-catalog" => record! {
            "kind": ANY, "form": OneOf(&["catalog"]), "update?": TRUE,
            "entries": List(&record! {"name": NAME, "description": TEXT}),
        },
        "coordinator" | "subagent-report" | "agent-message" => {
            record! {"kind": ANY, "form": OneOf(&["relay"]), "senderSessionId": NAME}
        }
        "subagent-settled" => {
            record! {"kind": ANY, "form": NOTICE, "summary": TEXT, "senderSessionId": NAME}
        }
        "webhook" => record! {
            "kind": ANY, "provider": NAME, "source": NAME, "deliveryId": NAME, "ruleId": NAME,
            "form": NOTICE, "summary": TEXT,
        },
        _ => UNKNOWN_SOURCE,
    }
}

fn plugin_source(source: &Value) -> PayloadShape {
    const CHECKPOINT: PayloadShape = record! {
        "kind": ANY, "plugin": ANY, "form?": ANY, "sections?": ANY, "summary?": ANY,
        "compactionId": NAME, "sourceCommandId?": NAME,
    };
    const OTHER: PayloadShape =
        record! {"kind": ANY, "plugin": NAME, "form?": ANY, "sections?": ANY, "summary?": ANY};
    match source["plugin"].text() {
        _ if !fits_its_form(source) => Coded(LegacySourceForm, &NEVER),
        "compact" => CHECKPOINT,
        _ => OTHER,
    }
}

/// Whether a plugin's source has the keys that its `form` calls for, and only those.
pub(super) fn fits_its_form(source: &Value) -> bool {
    const SECTIONS: PayloadShape = List(&record! {"name": NAME, "text": TEXT});
    let (sections, summary) = (source.get("sections"), source.get("summary"));
    match source.get("form").map(Json::text) {
        None => true,
        Some("snapshot") => SECTIONS.misfits(&source["sections"]).is_empty() && summary.is_none(),
        Some("notice") => source["summary"].is_string() && sections.is_none(),
        Some("instructions" | "catalog" | "relay" | "recall") => sections.or(summary).is_none(),
        Some(_) => false,
    }
}

const REFERENCE: PayloadShape = Where(
    &record! {
        "sessionId": NAME, "label": TEXT, "capturedThroughSeq": COUNT_OR_NULL, "compacted": FLAG,
        "originalMessages": COUNT, "retainedMessages": COUNT, "omittedMessages": COUNT,
        "omittedBytes": COUNT, "truncated": FLAG, "inputIndex": COUNT,
        "capturedFormatVersion?": Is(|version| matches!(version.count(), Some(1 | 2))),
    },
    |reference| {
        let [all, kept, omitted, bytes] =
            ["originalMessages", "retainedMessages", "omittedMessages", "omittedBytes"]
                .map(|key| reference[key].count().unwrap_or_default());
        all == kept + omitted && reference["truncated"] == (omitted + bytes > 0)
    },
);

fn are_references_in_order(references: &Value) -> bool {
    let mut sessions = HashSet::new();
    let is_next = |(at, reference): (u64, &Value)| {
        reference["inputIndex"].count() == Some(at)
            && sessions.insert(reference["sessionId"].fingerprint())
    };
    !references.items().is_empty() && (0..).zip(references.items()).all(is_next)
}
