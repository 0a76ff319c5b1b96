//! What DSH's upgrade refuses though v4 would allow it. It is far stricter than DSH ever was with
//! the logs that it wrote itself.

mod messages;
mod payloads;
mod shape;

use serde_json::{Value, json};

pub(super) use self::messages::BLOCK_TYPES;
use self::shape::PayloadShape::{self, Is, List, Where};
use self::shape::{ANY, COUNT, Misfit, NAME, POSITIVE, TEXT, record};
use super::{chunks, fault, v3};
use crate::json::{self, Json};
use crate::stream::{self, Replay};
use crate::{Code, Event, Kind, LogFindings};

/// Checks the parts of a v0 row that the first step of the upgrade does away with.
pub(super) fn v0(event: &Event, findings: &mut LogFindings) {
    let data = &event.data;
    let shape = match event.kind.as_str() {
        "steering/message" if data.has("message") => record! {"turn": COUNT, "message": ANY},
        "steering/message" => record! {"turn": COUNT, "content": ANY, "source": ANY},
        "turn/start" => {
            record! {"turn": ANY, "trigger?": Is(|cause| cause["kind"].name().is_some())}
        }
        "turn/end" => record! {"turn": ANY, "reason": PayloadShape::By(early_turn_reason)},
        "request/header" => {
            Is(|data| data["header"].get("messagePrefix").is_none_or(Value::is_array))
        }
        "session-log-deepseek/delivery-accepted" => record! {"sessionId": ANY, "throughSeq": ANY},
        _ => return,
    };
    report(shape, event, findings);
}

fn early_turn_reason(reason: &Value) -> PayloadShape {
    match reason["kind"].text() {
        "aborted" if !reason.has("reason") => record! {"kind": ANY},
        "disposed" => record! {"kind": ANY},
        "error" if reason.has("error") => ANY,
        "error" if reason.has("failure") => record! {"kind": ANY, "step": COUNT, "failure": ANY},
        "error" => record! {"kind": ANY, "step": COUNT, "message": TEXT, "code?": TEXT},
        _ => ANY,
    }
}

/// Checks that a row of v0 or v1 has nothing that only came with v2.
pub(super) fn before_v2(event: &Event, format: u32, findings: &mut LogFindings) {
    if chunks::is_chunk_row(event) {
        return;
    }
    let captures_later_format = |message: &Value| {
        let references = message["source"]["references"].items().iter();
        references.map(|entry| entry["capturedFormatVersion"].count()).max()
            > Some(Some(format.into()))
    };
    let is_early = match event.kind {
        Kind::AssistantAttempt | Kind::FeedbackMessagePut | Kind::FeedbackMessageDelete => {
            return report_unknown(event, findings);
        }
        Kind::AssistantMessage => event.data.has("stream"),
        Kind::EndSeed => *event.data != json!({}),
        _ => event.messages().iter().any(captures_later_format),
    };
    if is_early {
        findings.push(fault(Code::LegacyExtraMember, event, "it has a key of a later format"));
    }
}

/// Checks a message of v0 or v1 that carries a change of goal in its source.
pub(super) fn goal_message(event: &Event, findings: &mut LogFindings) {
    const SOURCE: PayloadShape = record! {
        "kind": ANY, "goalId": NAME, "revision": POSITIVE, "change": ANY,
        "round": Is(|round| round.count() == Some(0)),
    };
    const MESSAGE: PayloadShape =
        record! {"id": ANY, "role": ANY, "content": List(&ANY), "source": SOURCE};
    report(Where(&MESSAGE, states_its_goal), event, findings);
}

fn states_its_goal(message: &Value) -> bool {
    let source = &message["source"];
    let mut state = source["change"].clone();
    let goal = state.get("cleared").unwrap_or(&state["goal"]);
    let names_goal = goal["id"] == source["goalId"] && goal["revision"] == source["revision"];
    for key in ["kind", "version", "operation"] {
        state.unset(key);
    }
    let stated = match message["content"].items() {
        [block] => block["text"].text().strip_prefix("<goal_state>"),
        _ => None,
    };
    let stated = stated.and_then(|text| json::parse(text.strip_suffix("</goal_state>")?));
    names_goal && stated == Some(state)
}

/// Checks a row of v2, and mends what v4's rules would not notice but its readers might.
pub(super) fn v2(event: &mut Event, findings: &mut LogFindings) {
    let Some(shape) = payloads::payload(event.kind.as_str()) else {
        return report_unknown(event, findings);
    };
    let misfits = report(shape, event, findings);
    if misfits.is_empty() {
        return;
    }
    if !event.messages().is_empty() && event.kind != Kind::TitleRequest {
        // A key that a plugin added to a message may hold words, and v4 allows it.
        let is_users_slot = matches!(event.kind, Kind::UserMessage | Kind::InboxSpliced);
        return event.edit_messages(|message| {
            if let Some(source) = message.get_mut("source").filter(|_| is_users_slot) {
                mend_source(source);
            }
        });
    }
    let (extra, other): (Vec<_>, Vec<_>) =
        misfits.iter().partition(|misfit| misfit.code == Code::LegacyExtraMember);
    if other.is_empty() || holds_the_log_together(&event.kind) {
        event.data.edit(|data| extra.iter().for_each(|misfit| drop(misfit.remove_from(data))));
    } else {
        event.disarm();
    }
}

/// Whether a repair must mend a faulty row of this type, and cannot just do without it.
fn holds_the_log_together(kind: &Kind) -> bool {
    use Kind::*;
    let is_compaction = matches!(kind, CompactionStart | CompactionSummary | CompactionEnd);
    is_compaction
        || matches!(kind, TurnStart | TurnEnd | StepStart | StepEnd | EndSeed | ToolCall)
        || matches!(kind, InboxSpliced | RequestHeader | Title | SandboxMode | SubagentDescriptor)
}

fn mend_source(source: &mut Value) {
    if let Some(kind) = source["kind"].name().filter(|_| !messages::is_known_source(source)) {
        source.set("plugin", kind.to_owned());
        source.set("kind", "plugin");
    }
    if source["kind"] == "plugin" && !messages::fits_its_form(source) {
        source.set("form", if source.has("summary") { "notice" } else { "snapshot" });
        if !messages::fits_its_form(source) {
            source.unset("form");
        }
    }
}

/// Checks a row of v3.
pub(super) fn v3(event: &Event, findings: &mut LogFindings) {
    let shape = match event.kind {
        Kind::SystemMessage => record! {"turn": ANY, "step": ANY, "message": messages::SYSTEM},
        Kind::RequestHeader => {
            Is(|data| !data["header"]["tools"].items().iter().any(|tool| tool.has("deferLoading")))
        }
        // Only an error must be wrapped. The test of the text saves parsing most results twice.
        Kind::ToolResult if event.data.as_json().contains(r#""error""#) => {
            Is(|data| !data.has("error") || messages::wraps_its_result(&data["message"]))
        }
        _ if !v3::knows(&event.kind) && !event.ignorable => return report_unknown(event, findings),
        _ => return,
    };
    report(shape, event, findings);
}

/// Whether the stream of a reply or an attempt is exact, and adds up to the reply (rule 48).
pub(super) fn matches_its_stream(event: &Event) -> bool {
    let (data, stream) = (&event.data, &event.data["stream"]);
    if stream.items().is_empty() {
        return true;
    }
    if event.kind == Kind::AssistantAttempt {
        return stream::is_exact(stream) && Replay::partial(stream).is_some();
    }
    let Some(replay) = Replay::of(stream).filter(|_| stream::is_exact(stream)) else {
        return false;
    };
    let agree = |stored: Option<&Value>, replayed: Option<&Value>| {
        stored.map(Json::fingerprint) == replayed.map(Json::fingerprint)
    };
    let content = replay.blocks(data["interrupted"] == true).into();
    let stored = &event.message()["content"];
    (agree(Some(stored), Some(&content)) || without_pairs(stored) == without_pairs(&content))
        && agree(data.get("usage"), replay.usage)
        && agree(event.message()["source"].get("replayState"), replay.replay_state().as_ref())
}

/// Two deltas may each hold half of a surrogate pair, and then read as replacement characters.
fn without_pairs(content: &Value) -> Option<u64> {
    let text = content.to_string().replace(|letter| letter >= char::REPLACEMENT_CHARACTER, "");
    json::parse(&text).as_ref().map(Json::fingerprint)
}

fn report(shape: PayloadShape, event: &Event, findings: &mut LogFindings) -> Vec<Misfit> {
    let misfits = shape.misfits(&event.data);
    findings.extend(misfits.iter().map(|misfit| fault(misfit.code, event, &misfit.describe())));
    misfits
}

/// The validator reports a type that v4 refuses too.
fn report_unknown(event: &Event, findings: &mut LogFindings) {
    if (event.ignorable || event.kind.is_known()) && !event.is_disarmed() {
        findings.push(fault(Code::UnknownPluginEvent, event, "its format has no such type"));
    }
}
