//! From v3 to v4: results get a role of their own, and what plugins wrote gets their name.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fields::Fields;
use super::{audit, fault};
use crate::json::Json;
use crate::{Code, Event, Kind, LogFindings};

const SYSTEM_PROMPT_PLUGIN: &str = "@deepseek-ai/dsh-system-prompt";

pub(super) fn knows(kind: &Kind) -> bool {
    use Kind::*;
    !matches!(
        kind,
        Other(_) | DeveloperMessage | JobRegistered | JobSettled | WorkingDirectoryChange
    )
}

/// Gives an ignorable row that v3 does not know a type that v4 cannot mistake. True if it is one.
pub(super) fn set_apart(event: &mut Event) -> bool {
    let is_foreign = event.ignorable && !knows(&event.kind);
    if is_foreign && !event.is_disarmed() {
        event.kind = Kind::Other(format!("plugin:{}", event.kind));
    }
    is_foreign
}

pub(super) fn update(event: &mut Event, findings: &mut LogFindings) {
    if event.kind == Kind::ToolResult
        && let Some(data) = lift_result(event)
    {
        event.data = data.into();
    }
    if event.messages().iter().any(|message| plugin_of(&message["source"]).is_some()) {
        event.edit_messages(name_producer);
    }
    let pointers = block_type_pointers(event);
    let is_foreign = |pointer: &String| {
        let block_type = event.data.pointer(pointer).and_then(Value::as_str);
        if block_type.is_none() {
            findings.push(fault(
                Code::LegacyInvalidMember,
                event,
                &format!("{pointer} is invalid"),
            ));
        }
        block_type.is_some_and(|name| !audit::BLOCK_TYPES.contains(&name))
    };
    let foreign: Vec<_> = pointers.into_iter().filter(is_foreign).collect();
    if !foreign.is_empty() {
        event.data.edit(|data| {
            for pointer in &foreign {
                if let Some(Value::String(name)) = data.pointer_mut(pointer) {
                    name.insert_str(0, "plugin:");
                }
            }
        });
    }
    if matches!(event.kind, Kind::AssistantMessage | Kind::AssistantAttempt)
        && !audit::matches_its_stream(event)
    {
        findings.push(fault(Code::InvalidStream, event, "its stream does not add up (rule 48)"));
    }
}

/// The data of a result whose message is the user's and wraps one block, with that block unwrapped.
fn lift_result(event: &Event) -> Option<Fields> {
    let data = Fields::parse(event.data.as_json())?;
    let mut message = Fields::parse(data.get("message")?)?;
    let [block] = serde_json::from_str::<[&RawValue; 1]>(message.get("content")?).ok()?;
    let mut wrapper = Fields::parse(block.get())?;
    if message.value("role") != "user" || wrapper.value("type") != "tool-result" {
        return None;
    }
    message.take("role").and(message.take("content")).and(wrapper.take("type"));
    let lifted = Fields::default()
        .with("role", json!("tool"))
        .with_taken(&mut message, &["source"])
        .with_taken(&mut wrapper, &["toolCallId", "content", "isError"])
        .with_taken(&mut message, &["id"])
        .with_all("plugin:message:", message)
        .with_all("plugin:result:", wrapper);
    Some(data.with("message", lifted))
}

/// The plugin that a source of the retired kind `plugin` names.
pub(super) fn plugin_of(source: &Value) -> Option<&str> {
    source["plugin"].as_str().filter(|_| source["kind"] == "plugin")
}

fn name_producer(message: &mut Value) {
    let kind = match plugin_of(&message["source"]) {
        Some(SYSTEM_PROMPT_PLUGIN) if message["role"] == "system" => "system-prompt".to_owned(),
        Some(plugin) => producer_kind(plugin),
        None => return,
    };
    message["source"].set("kind", kind);
    message["source"].unset("plugin");
}

/// The source kind that DSH's own upgrade gives a message injected by `plugin`.
pub(crate) fn producer_kind(plugin: &str) -> String {
    const UNCHANGED: &str = "agent-instructions agent-message coordinator cordis-host-runner \
        dsh-session-title-llm goal hooks-claude-code hooks-codex model-selection plan-mode \
        repeat-tool-reminder schedule session-reference skill-catalog skill-invocation \
        subagent-report subagent-settled team-message time-context tmux-context tool-cordis \
        tool-goal tool-jobs user-approval webhook";
    match plugin {
        "compact" => "compact-checkpoint".to_owned(),
        "tools-code-mode" | "tools-ptc" => "ptc-mode".to_owned(),
        "dsh-compaction-basic" => "compact-basic".to_owned(),
        SYSTEM_PROMPT_PLUGIN => "runtime-context".to_owned(),
        _ if UNCHANGED.split(' ').any(|known| known == plugin) => plugin.to_owned(),
        _ => format!("plugin:{plugin}"),
    }
}

/// A JSON pointer to each place in the payload that names a type of block.
fn block_type_pointers(event: &Event) -> Vec<String> {
    let data = &event.data;
    let each = |key: &str| {
        (0..data[key].items().len()).map(|at| format!("/{key}/{at}/content")).collect::<Vec<_>>()
    };
    let lists = match event.kind {
        Kind::UserMessage | Kind::Dispatch => vec!["/content".to_owned()],
        Kind::InboxSpliced => each("inserted"),
        Kind::TitleRequest => each("messages"),
        Kind::CompactionSummary => {
            let output = data.has("rawOutput").then_some("/rawOutput");
            ["/summary"].into_iter().chain(output).map(str::to_owned).collect()
        }
        Kind::TeamMessageQueued if data["message"].is_object() => {
            vec!["/message/content".to_owned()]
        }
        _ if event.kind.role().is_some() => vec!["/message/content".to_owned()],
        _ => Vec::new(),
    };
    let mut pointers = Vec::new();
    for list in lists {
        // What is no list counts as one block, whose type is then found to be missing.
        let length = data.pointer(&list).and_then(Value::as_array).map_or(1, Vec::len);
        pointers.extend((0..length).map(|at| format!("{list}/{at}/type")));
    }
    if matches!(event.kind, Kind::AssistantMessage | Kind::AssistantAttempt) {
        for (at, record) in data["stream"].items().iter().enumerate() {
            match record["chunk"]["type"].text() {
                "block-start" => pointers.push(format!("/stream/{at}/chunk/blockType")),
                "block-end" => pointers.push(format!("/stream/{at}/chunk/block/type")),
                _ => {}
            }
        }
    }
    pointers
}
