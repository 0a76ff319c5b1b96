//! From v2 to v3: the system prompt moves from the request header into a message.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::fault;
use super::fields::Fields;
use crate::json::{self, Json};
use crate::{Code, Event, Kind, LogFindings, SurfaceOp};

const NO_PROMPT: &str = r#""""#;

/// Today's name of an agent preset.
pub(super) fn preset(name: &str) -> &str {
    if name == "code" { "ptc" } else { name }
}

/// Keeps the first message on the surface equal to the last request's system prompt.
pub(super) struct Prompt {
    session: String,
    /// The seq that the event in hand has in v2.
    seq: u64,
    /// The `turn` and `step` of the open step.
    place: Option<[Value; 2]>,
    /// The new seq of the system message.
    head: Option<u64>,
    /// The fingerprint of its text.
    text: u64,
}

impl Prompt {
    pub fn new(session: &str) -> Self {
        let text = json::fingerprint_text("");
        Self { session: session.to_owned(), seq: 0, place: None, head: None, text }
    }

    pub fn lose_place(&mut self) {
        self.place = None;
    }

    /// Updates `event`, and gives the system message, to be row `seq`, that must come before it.
    pub fn before(
        &mut self,
        event: &mut Event,
        seq: u64,
        findings: &mut LogFindings,
    ) -> Option<Event> {
        rename(event);
        if event.kind == Kind::RequestHeader {
            let prompt = take_prompt(event);
            let text = json::fingerprint_text(json::parse(&prompt).unwrap_or_default().text());
            let changed = std::mem::replace(&mut self.text, text) != text;
            return changed.then(|| self.message(&prompt, event, seq));
        }
        if event.kind.role().is_some() && self.head.is_none() {
            findings.push(fault(Code::SurfaceBeforeFirstStep, event, "no step has begun"));
            return Some(self.message(NO_PROMPT, event, seq));
        }
        None
    }

    /// The empty system message, to be row `seq`, if `event` opens the first step.
    pub fn after(&mut self, event: &Event, seq: u64) -> Option<Event> {
        match event.kind {
            Kind::StepStart => {
                self.place = Some(["turn", "step"].map(|key| event.data[key].clone()))
            }
            Kind::StepEnd | Kind::TurnEnd => self.place = None,
            _ => {}
        }
        let is_first_step = event.kind == Kind::StepStart && self.head.is_none();
        let head = is_first_step.then(|| self.message(NO_PROMPT, event, seq));
        self.seq += 1;
        head
    }

    /// `prompt` is JSON. Outside a step the message names none, which the validator reports.
    fn message(&mut self, prompt: &str, cause: &Event, seq: u64) -> Event {
        let origin =
            json!(["session-format-v2-to-v3", self.session, self.seq, cause.kind.as_str()]);
        let id = format!("v2-to-v3-system-{}", hex::encode(Sha256::digest(origin.to_string())));
        let block = format!(r#"{{"type":"text","text":{prompt}}}"#);
        let message = Fields::default()
            .with("id", json!(id))
            .with("role", json!("system"))
            .with("source", json!({"kind": "system-prompt"}))
            .with("content", format!("[{}]", if prompt == NO_PROMPT { "" } else { &block }));
        let [turn, step] = self.place.clone().unwrap_or_default();
        let data = Fields::default().with("turn", turn).with("step", step).with("message", message);
        let mut event = Event::new(Kind::SystemMessage, cause.time, Value::Null);
        event.data = data.into();
        if let Some(head) = self.head.replace(seq) {
            event.surface_op = Some(SurfaceOp::Replace { start: head, end: head });
            event.sources = Some(vec![head]);
        }
        event
    }
}

/// Leaves a request header without its system prompt, which is returned as JSON, or empty lists.
fn take_prompt(request: &mut Event) -> String {
    let mut take = || {
        let data = Fields::parse(request.data.as_json())?;
        let mut header = Fields::parse(data.get("header")?)?;
        let prompt = header.take("system");
        for (key, empty) in [("tools", json!([])), ("adapterDefaults", json!({}))] {
            if request.data["header"][key] == empty {
                header.take(key);
            }
        }
        request.data = data.with("header", header).into();
        prompt.filter(|json| json.starts_with('"'))
    };
    take().unwrap_or_else(|| NO_PROMPT.to_owned())
}

fn rename(event: &mut Event) {
    match event.kind.as_str() {
        "tool/code-dispatch-start" => event.kind = Kind::DispatchStart,
        "tool/code-dispatch" => event.kind = Kind::Dispatch,
        "agent-preset/selected" => event.data.edit(|data| {
            if let Some(name) = data["agentPreset"].as_str().map(preset).map(str::to_owned) {
                data.set("agentPreset", name);
            }
        }),
        _ => {}
    }
}
