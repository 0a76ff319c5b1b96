//! From v0 to v1: the spellings of DSH's earliest releases.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::fields::Fields;
use super::{audit, v3};
use crate::json::{self, Data, Json};
use crate::{Event, Kind, LogFindings, SurfaceOp};

pub(super) struct Spellings {
    session: String,
    /// The id of each chain of retries.
    retry_ids: HashMap<u64, String>,
    compaction_id: Option<String>,
    /// The message id of each result, which its replacement repeats.
    result_ids: HashMap<u64, Value>,
}

impl Spellings {
    pub fn new(session: &str) -> Self {
        let (retry_ids, result_ids) = Default::default();
        Self { session: session.to_owned(), retry_ids, compaction_id: None, result_ids }
    }

    pub fn update(&mut self, event: &mut Event, findings: &mut LogFindings) {
        audit::v0(event, findings);
        match event.kind.as_str() {
            "compact/start" | "compact/summary" | "compact/end" | "compact/prune" => {
                event.kind = Kind::from(&*event.kind.as_str().replace("compact/", "compaction/"));
            }
            "steering/message" => {
                event.kind = Kind::UserMessage;
                match Fields::parse(event.data.as_json()).and_then(|mut data| data.take("message"))
                {
                    Some(message) => event.data = Data::from_text(message),
                    None => event.data.edit(|data| drop(data.unset("turn"))),
                }
            }
            _ => {}
        }
        match event.kind {
            Kind::TurnStart => event.data.edit(|data| drop(data.unset("trigger"))),
            Kind::TurnEnd => {
                if let Some(reason) = turn_reason(&event.data["reason"]) {
                    event.data.edit(|data| data.set("reason", reason));
                }
            }
            Kind::RequestHeader if event.data["header"].has("messagePrefix") => {
                event.data.edit(|data| drop(data["header"].unset("messagePrefix")));
            }
            Kind::Retry => self.name_retry(event),
            Kind::EndSeed => self.compaction_id = None,
            Kind::CompactionStart | Kind::CompactionSummary | Kind::CompactionEnd => {
                self.name_compaction(event);
            }
            Kind::UserMessage => self.update_prompt(event),
            Kind::AssistantMessage | Kind::ToolResult => {
                if let Some(data) = self.wrap_message(event) {
                    event.data = data.into();
                }
                if event.kind == Kind::ToolResult {
                    self.result_ids.insert(event.seq, event.message()["id"].clone());
                }
            }
            _ => {}
        }
    }

    fn new_id(&self, what: &str, event: &Event) -> String {
        format!("legacy-{what}:{}:{}", self.session, event.seq)
    }

    fn name_retry(&mut self, event: &mut Event) {
        let keys = ["turn", "step", "provider", "policyKey"];
        let chain = json::fingerprint_list(keys.map(|key| &event.data[key]));
        if let Some(id) = event.data["retryId"].name() {
            self.retry_ids.insert(chain, id.to_owned());
        } else {
            let new_id = self.new_id("retry", event);
            let id = self.retry_ids.entry(chain).or_insert(new_id);
            event.data.edit(|data| supply(data, "retryId", id));
        }
    }

    fn name_compaction(&mut self, event: &mut Event) {
        if event.kind == Kind::CompactionStart {
            let own_id = event.data["compactionId"].name().map(str::to_owned);
            self.compaction_id = own_id.or_else(|| Some(self.new_id("compaction", event)));
        }
        if let Some(id) = &self.compaction_id {
            event.data.edit(|data| supply(data, "compactionId", id));
        }
        if event.kind == Kind::CompactionEnd {
            self.compaction_id = None;
        }
    }

    fn update_prompt(&self, event: &mut Event) {
        let source = &event.data["source"];
        if let Some(id) = &self.compaction_id
            && v3::plugin_of(source) == Some("compact")
        {
            event.data.edit(|data| supply(&mut data["source"], "compactionId", id));
        }
        if has_only(&event.data, &["content", "source"], &["id", "role", "message"]) {
            let id = self.new_id("message", event);
            event.data.edit(|data| {
                data.set("id", id);
                data.set("role", "user");
            });
        }
    }

    /// The data of a reply or result whose message lies flat in it, with that message wrapped.
    fn wrap_message(&self, event: &Event) -> Option<Fields> {
        let is_reply = event.kind == Kind::AssistantMessage;
        let keys: &[_] =
            if is_reply { &["content", "provenance"] } else { &["content", "callId", "isError"] };
        if !has_only(&event.data, keys, &["message"]) {
            return None;
        }
        let mut data = Fields::parse(event.data.as_json())?;
        let id = match event.surface_op {
            Some(SurfaceOp::Replace { start, .. }) if !is_reply => {
                self.result_ids.get(&start).cloned().unwrap_or_default()
            }
            _ => self.new_id("message", event).into(),
        };
        let message = Fields::default().with("id", id);
        let message = if is_reply {
            let source = Fields::parse(&data.take("provenance")?).unwrap_or_default();
            let message = message.with("role", json!("assistant"));
            let message = message.with_taken(&mut data, &["content"]);
            message.with("source", source.with("kind", json!("model")))
        } else {
            let call = data.take("callId")?;
            let block = Fields::default().with("type", json!("tool-result"));
            let block =
                block.with("toolCallId", &call).with_taken(&mut data, &["content", "isError"]);
            let message = message.with("role", json!("user")).with("content", format!("[{block}]"));
            message
                .with("source", Fields::default().with("kind", json!("tool")).with("callId", call))
        };
        Some(data.with("message", message))
    }
}

fn has_only(data: &Value, present: &[&str], absent: &[&str]) -> bool {
    present.iter().all(|key| data.has(key)) && !absent.iter().any(|key| data.has(key))
}

fn supply(holder: &mut Value, key: &str, id: &str) {
    if holder.is_object() && !holder.has(key) {
        holder.set(key, id);
    }
}

/// Today's form of an early reason for the end of a turn.
fn turn_reason(reason: &Value) -> Option<Value> {
    let aborted = |cause| json!({"kind": "aborted", "reason": {"kind": cause}});
    match reason["kind"].text() {
        "aborted" if !reason.has("reason") => Some(aborted("legacy")),
        "disposed" => Some(aborted("disposed")),
        "error" if !reason.has("error") => {
            let code = reason["code"].as_str().unwrap_or("UNKNOWN");
            let flat = json!({"message": reason["message"].text(), "code": code});
            Some(json!({"kind": "error", "error": reason.get("failure").unwrap_or(&flat)}))
        }
        _ => None,
    }
}
