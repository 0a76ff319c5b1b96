//! The types of event in v2, each with the form of payload that DSH's upgrade admits.
//!
//! What the rules of v4 check as well, such as which rows may be cited, is left to them.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::messages::{ANY_MESSAGE, BLOCKS, CALL_ID, PROMPT, REPLY, RESULT, STREAM};
use super::shape::PayloadShape::{self, *};
use super::shape::*;
use crate::Code::LegacyDescriptorVersion;
use crate::child::DESCRIPTOR_VERSION;
use crate::json::Json;

/// None for a type that v2 does not have.
pub(super) fn payload(kind: &str) -> Option<PayloadShape> {
    conversation(kind).or_else(|| setting(kind)).or_else(|| feature(kind))
}

fn conversation(kind: &str) -> Option<PayloadShape> {
    const RANGE: PayloadShape = record! {"start": COUNT, "end": COUNT};
    Some(match kind {
        "turn/start" => record! {"turn": COUNT},
        "turn/end" => record! {"turn": COUNT, "reason": By(turn_reason)},
        "step/start" | "step/end" => record! {"turn": COUNT, "step": COUNT},
        "session/end-seed" => record! {"inherited?": TRUE},
        "user/message" => PROMPT,
        "assistant/message" => record! {
            "turn": COUNT, "step": COUNT, "message": REPLY, "stream": STREAM, "usage?": USAGE,
            "interrupted?": TRUE,
        },
        "assistant/attempt" => record! {"turn": COUNT, "step": COUNT, "stream": STREAM},
        "tool/call" => record! {
            "turn": COUNT, "step": COUNT, "callId": CALL_ID, "name": NAME, "arguments": TEXT,
        },
        "tool/result" => Where(
            &record! {
                "turn": COUNT, "step": COUNT, "message": RESULT, "meta?": ANY,
                "error?": record! {"name": NAME, "code": NAME},
            },
            |data| {
                data["error"]["code"] != "TOOL_NOT_STARTED"
                    || data["message"]["id"].text().starts_with("interrupted-tool-result-")
            },
        ),
        "tool/code-dispatch-start" => record! {
            "rootCallId": NAME, "parentCallId": NAME, "subCallId": NAME, "name": NAME,
            "arguments": ANY,
        },
        "tool/code-dispatch" => record! {
            "rootCallId": NAME, "parentCallId": NAME, "subCallId": NAME, "name": NAME,
            "arguments": ANY, "isError": FLAG, "content": BLOCKS,
        },
        "agent/inbox/spliced" => record! {
            "target": ANY, "start": COUNT, "inserted": List(&PROMPT), "removedCount?": COUNT,
            "outcome?": OneOf(&["canceled"]),
        },
        "request/header" => record! {"header": HEADER, "reason": ANY, "startsSeries?": TRUE},
        "llm/retry" => Where(&RETRY, |data| match data["mode"].text() {
            "normal" => data["retry"].count() <= data["maxRetries"].count(),
            _ => !data.has("maxRetries"),
        }),
        "llm/retry-started" => {
            record! {"retryId": NAME, "turn": COUNT, "step": COUNT, "retry": POSITIVE}
        }
        "compaction/start" => {
            record! {"compactionId": NAME, "turn": COUNT_OR_NULL, "sourceCommandId?": NAME}
        }
        "compaction/end" => record! {
            "compactionId": NAME, "turn": COUNT_OR_NULL, "sourceCommandId?": NAME, "error?": TEXT,
        },
        "compaction/prune" => record! {
            "shadowedRange": RANGE, "shadowedSeqs": List(&COUNT), "shadowedTokenCount": COUNT,
        },
        "compaction/summary" => Where(
            &record! {
                "compactionId": NAME, "summary": BLOCKS, "shadowedRange": RANGE,
                "shadowedSeqs": List(&COUNT), "shadowedTokenCount": COUNT, "provider": NAME,
                "model": NAME, "sourceCommandId?": NAME, "maxTokens?": COUNT, "usage?": USAGE,
                "rawOutput?": BLOCKS, "llmStreamCall?": TRUE,
            },
            |data| data.has("rawOutput") || !data.has("llmStreamCall"),
        ),
        "session/title" => record! {
            "title": NAME, "messageSeqs": List(&COUNT),
            "source": By(|source| match source["kind"].text() {
                "provider" => record! {"kind": ANY, "provider": NAME, "model?": ROUTE},
                _ => record! {"kind": OneOf(&["fallback", "user"])},
            }),
        },
        _ => return None,
    })
}

fn setting(kind: &str) -> Option<PayloadShape> {
    const DELEGATION: PayloadShape = OneOf(&["delegation"]);
    Some(match kind {
        "agent-preset/selected" => record! {"agentPreset": TEXT},
        "approval/policy" => record! {"policy": OneOf(&["ask", "never"]), "source?": DELEGATION},
        "model/selection" => record! {"provider": NAME, "model": NAME, "reasoningEffort?": NAME},
        "permission/preset" => record! {"preset": NAME},
        "plan/mode" => record! {"active": FLAG},
        "request/context" => record! {"provider": NAME, "model": NAME, "contextWindow?": POSITIVE},
        "sandbox/mode" => {
            record! {"mode": Is(crate::rules::is_sandbox_mode), "source?": DELEGATION}
        }
        "subagent/descriptor" => By(descriptor),
        "subagent/model-selection-policy" => record! {
            "allowedModels": Where(&List(&ROUTE), |routes| {
                let distinct: HashSet<_> = routes.items().iter().map(Json::fingerprint).collect();
                !distinct.is_empty() && distinct.len() == routes.items().len()
            }),
        },
        _ => return None,
    })
}

fn feature(kind: &str) -> Option<PayloadShape> {
    Some(match kind {
        "approval/asked" => {
            record! {"id": NAME, "toolName": NAME, "callId?": NAME, "reason?": TEXT}
        }
        "approval/decided" => record! {
            "id": NAME, "outcome": OneOf(&["allowed-once", "rejected", "cancelled", "unavailable"]),
        },
        "command/run" => record! {
            "commandId": NAME, "name": NAME, "args?": TEXT,
            "source": record! {"kind": OneOf(&["user"])},
        },
        "command/done" => record! {
            "commandId": NAME, "kind": OneOf(&["success", "error"]), "text?": TEXT,
            "sourceEventSeq?": COUNT,
        },
        "feedback/record" => record! {"text": NAME},
        "feedback/message-delete" => record! {"sessionId": TEXT, "messageId": TEXT},
        "feedback/message-put" => record! {"sessionId": TEXT, "item": record! {
            "messageId": TEXT, "rating": OneOf(&["positive", "negative"]), "version": TEXT,
            "createdAt": COUNT, "updatedAt": COUNT, "note?": TEXT,
        }},
        "goal/change" => By(goal_change),
        "hook/invoked" => record! {
            "turn": COUNT, "point": NAME, "dialect": OneOf(&["claude-code", "codex"]),
            "handlerId": NAME, "matcher?": TEXT,
        },
        "hook/result" => record! {
            "turn": COUNT, "point": NAME, "handlerId": NAME, "decision": NAME,
            "durationMs": Is(|time| time.as_f64().is_some_and(f64::is_sign_positive)),
            "exitCode?": INTEGER, "stderrSummary?": TEXT,
        },
        "schedule/change" => By(schedule_change),
        "session-log-deepseek/delivery-accepted" => {
            record! {"sessionId": ANY, "throughSeq": ANY, "sessionFormatVersion?": COUNT}
        }
        "session/title-llm-request" => record! {
            "titleProvider": NAME, "messageSeqs": List(&COUNT), "route": ROUTE, "system": TEXT,
            "messages": List(&ANY_MESSAGE), "maxTokens": POSITIVE,
        },
        "team/member" => record! {"version": ONE, "teamId": NAME, "member": record! {
            "id": NAME, "name": TEXT, "description": TEXT, "provider": TEXT, "error?": TEXT,
            "context": OneOf(&["fresh", "fork"]),
            "phase": OneOf(&["provisioning", "active", "failed"]),
        }},
        "team/task" => record! {"version": ONE, "teamId": NAME, "task": record! {
            "id": NAME, "revision": POSITIVE, "subject": TEXT, "description": TEXT,
            "status": OneOf(&["pending", "in_progress", "completed", "deleted"]),
            "blockedBy": List(&NAME), "writeScopes": List(&TEXT), "ownerId?": NAME,
        }},
        "team/message/queued" => record! {"version": ONE, "teamId": NAME, "message": record! {
            "id": NAME, "senderId": NAME, "senderName": TEXT, "targetId": NAME,
            "delivery": OneOf(&["quiet", "wakeup"]), "content": BLOCKS,
        }},
        "team/message/delivered" => {
            record! {"version": ONE, "teamId": NAME, "messageId": NAME, "targetId": NAME}
        }
        "todo/write" => record! {"todos": List(&record! {
            "content": TEXT, "status": OneOf(&["pending", "in_progress", "completed"]),
        })},
        "tool-workflow/run-start" => record! {"runId": NAME, "name": NAME},
        "tool-workflow/run-end" => {
            record! {"runId": NAME, "stopReason": OneOf(&["completed", "cancelled", "error"])}
        }
        "tool-workflow/agent-start" => record! {
            "runId": NAME, "seq": POSITIVE, "label": TEXT, "childId": NAME, "phase?": TEXT,
        },
        "tool-workflow/agent-end" => record! {
            "runId": NAME, "seq": POSITIVE, "outcome": OneOf(&["completed", "failed", "cancelled"]),
        },
        "web/deepseek-search-llm-request" => {
            record! {"endpoint": NAME, "apiVersion": NAME, "body": SEARCH}
        }
        _ => return None,
    })
}

const ROUTE: PayloadShape = record! {"provider": NAME, "model": NAME};

const USAGE: PayloadShape = record! {
    "inputTokens": COUNT, "outputTokens": COUNT, "totalTokens?": COUNT, "cacheReadTokens?": COUNT,
    "cacheWriteTokens?": COUNT, "reasoningTokens?": COUNT,
};

const FAILURE: PayloadShape = record! {
    "message": NAME, "code": NAME, "requestId?": NAME,
    "status?": Is(|status| matches!(status.count(), Some(100..=599))),
    "providerRetryAfterMs?": Is(|time| time.as_f64() > Some(0.0)),
};

const RETRY: PayloadShape = record! {
    "retryId": NAME, "turn": COUNT, "step": COUNT, "provider": NAME, "policyKey": NAME,
    "mode": OneOf(&["normal", "always"]), "retry": POSITIVE, "maxRetries?": POSITIVE,
    "delayMs": Is(|time| time.as_f64().is_some_and(|ms| (0.0..=i32::MAX.into()).contains(&ms))),
    "failure": FAILURE,
};

const HEADER: PayloadShape = record! {
    "config": record! {
        "provider": NAME, "model": NAME, "reasoningEffort?": NAME, "temperature?": NUMBER,
        "maxTokens?": POSITIVE, "stop?": List(&TEXT),
    },
    "adapterDefaults?": record! {"reasoningEffort?": TRUE, "maxTokens?": TRUE},
    "system?": TEXT,
    "tools?": List(&record! {"name": NAME, "description": TEXT, "parameters": OBJECT}),
};

const SEARCH: PayloadShape = record! {
    "model": NAME, "max_tokens": POSITIVE,
    "messages": Where(&List(&record! {
        "role": OneOf(&["user"]),
        "content": Where(&List(&record! {"type": OneOf(&["text"]), "text": TEXT}), is_single),
    }), is_single),
    "tools": Where(&List(&record! {
        "type": OneOf(&["web_search_20250305"]), "name": OneOf(&["web_search"]),
        "max_uses": POSITIVE,
    }), is_single),
};

fn is_single(list: &Value) -> bool {
    list.items().len() == 1
}

fn turn_reason(reason: &Value) -> PayloadShape {
    match reason["kind"].text() {
        "" | "completed" | "blocked" | "max-tokens" | "interrupted" => record! {"kind": NAME},
        "error" => record! {"kind": ANY, "error": FAILURE},
        "aborted" => record! {"kind": ANY, "reason": By(|cause| match cause["kind"].text() {
            "hook" => record! {"kind": ANY, "reason": TEXT},
            _ => record! {"kind": OneOf(&["user", "parent", "disposed", "legacy"])},
        })},
        _ => ANY,
    }
}

fn descriptor(data: &Value) -> PayloadShape {
    match data["mode"].text() {
        _ if data["version"].count() != Some(DESCRIPTOR_VERSION) => {
            Coded(LegacyDescriptorVersion, &NEVER)
        }
        "one-shot" => record! {"version": ANY, "mode": ANY, "provider": NAME, "label?": TEXT},
        _ => Where(
            &record! {
                "version": ANY, "mode": OneOf(&["continuable"]), "provider": NAME, "label": NAME,
                "agentProvider?": NAME, "agentModel?": NAME, "agentReasoningEffort?": NAME,
                "persona?": NAME,
                "toolFilter?": Where(
                    &record! {"allow?": List(&NAME), "deny?": List(&NAME)},
                    |filter| filter.has("allow") || filter.has("deny"),
                ),
            },
            |data| data.has("agentProvider") == data.has("agentModel"),
        ),
    }
}

fn goal_change(data: &Value) -> PayloadShape {
    const KIND: PayloadShape = OneOf(&["goal/change"]);
    const GOAL: PayloadShape = record! {
        "id": NAME, "revision": POSITIVE, "objective": NAME, "maxGoalRounds": POSITIVE,
        "phase": OneOf(&["active", "paused", "blocked", "complete"]),
        "blockedReason?": record! {"code": NAME, "message": NAME},
    };
    if data["operation"] == "clear" {
        return record! {
            "kind": KIND, "version": ONE, "operation": ANY, "clearedAt": COUNT,
            "cleared": record! {"id": NAME, "revision": POSITIVE},
        };
    }
    record! {
        "kind": KIND, "version": ONE, "roundsStarted": COUNT, "createdAt": COUNT,
        "updatedAt": COUNT,
        "operation": OneOf(&["create", "edit", "pause", "resume", "complete", "block"]),
        "goal": Where(&GOAL, |goal| (goal["phase"] == "blocked") == goal.has("blockedReason")),
    }
}

fn schedule_change(data: &Value) -> PayloadShape {
    const ID: PayloadShape = Is(|id| id.name().is_some_and(|id| id.trim() == id));
    const INSTANT: PayloadShape = Is(|time| UTC_INSTANT.is_match(time.text()));
    const SCHEDULE: PayloadShape = By(|schedule| match schedule["kind"].text() {
        "after" => record! {
            "id": ID, "kind": ANY, "prompt": NAME, "scheduledAt": INSTANT, "afterSeconds": POSITIVE,
        },
        "every" => record! {
            "id": ID, "kind": ANY, "prompt": NAME, "scheduledAt": INSTANT,
            "everySeconds": Is(|seconds| seconds.count() >= Some(300)),
        },
        _ => record! {"id": ID, "kind": OneOf(&["at"]), "prompt": NAME, "scheduledAt": INSTANT},
    });
    match data["operation"].text() {
        "create" => record! {"version": ONE, "operation": ANY, "schedule": SCHEDULE},
        "dispatch" => record! {"version": ONE, "operation": ANY, "id": ID, "acceptedAt?": INSTANT},
        _ => record! {"version": ONE, "operation": OneOf(&["delete"]), "id": ID},
    }
}

static UTC_INSTANT: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
    let time = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]\.[0-9]{3}";
    Regex::new(&format!("^{date}T{time}Z$")).expect("the pattern is valid")
});
