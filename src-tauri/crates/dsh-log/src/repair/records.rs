//! Mends the rows that the model never sees, where they must agree with earlier ones.

use std::collections::HashMap;
use std::io::Write;

use serde_json::{Value, json};

use super::{Mended, Mender, set_place};
use crate::child::DESCRIPTOR_VERSION;
use crate::json::Json;
use crate::rules::{is_sandbox_mode, is_usable_setting};
use crate::{Code, Event, Kind};

/// New ids that later rows must follow.
#[derive(Default)]
pub(super) struct Aliases {
    last_retry: Option<(String, u64)>,
    sub_calls: HashMap<String, String>,
}

impl<W: Write> Mender<'_, W> {
    pub(super) fn mend_record(&mut self, mut event: Event) -> Mended {
        match event.kind {
            _ if event.kind != Kind::SandboxMode && is_usable_setting(&event) == Some(false) => {
                return self.set_aside(event).map(drop);
            }
            Kind::RequestHeader | Kind::RequestContext => self.enter_turn(None)?,
            Kind::DispatchStart | Kind::Dispatch => self.rename_sub_call(&mut event),
            Kind::Retry | Kind::RetryStarted => self.renumber_retry(&mut event),
            Kind::Title if event.data["title"].name().is_none() => {
                return self.set_aside(event).map(drop);
            }
            Kind::Title => self.mend_title(&mut event),
            Kind::SandboxMode if !is_sandbox_mode(&event.data["mode"]) => {
                // Disarming it would bring back an earlier mode, which may be wider.
                self.note("narrowed an unknown sandbox mode to read-only".to_owned());
                event.data.edit(|data| data.set("mode", "read-only"));
            }
            Kind::SubagentDescriptor if self.survey.findings.has(Code::LegacyDescriptorVersion) => {
                self.update_descriptor(&mut event);
            }
            Kind::ImageOffload => self.mend_offload(&mut event),
            Kind::EndSeed => {
                self.end_compaction()?;
                if !event.data.is_object() {
                    event.data = json!({}).into();
                }
            }
            _ => {}
        }
        self.keep(event).map(drop)
    }

    fn mend_offload(&mut self, offload: &mut Event) {
        let surface = &self.builder.state.surface;
        let is_back = |seq: &Value, index: &Value| {
            let image = seq.count().zip(index.count()).and_then(|(seq, at)| surface.image(seq, at));
            let digest = image.and_then(|image| image.digest.as_ref());
            surface.is_withholding && digest.is_some_and(|it| self.images_to_send.contains(it))
        };
        offload.data.edit(|data| {
            let Some(Value::Array(targets)) = data.get_mut("targets") else { return };
            for target in targets.iter_mut() {
                let seq = target["seq"].clone();
                if let Some(Value::Array(indexes)) = target.get_mut("imageIndexes") {
                    let back = indexes.extract_if(.., |index| is_back(&seq, index));
                    self.report.restored_images += back.count() as u64;
                }
            }
            // An image whose row is lost must not make the others be sent again.
            targets.retain(|it| !it["seq"].is_null() && !it["imageIndexes"].items().is_empty());
        });
    }

    /// The earlier versions differ only in that the first had a single mode, and did not name it.
    fn update_descriptor(&mut self, event: &mut Event) {
        if matches!(event.data["version"].count(), Some(1 | 2)) {
            self.note("updated the description of a subagent".to_owned());
            event.data.edit(|data| {
                data.set("version", DESCRIPTOR_VERSION);
                data.set("mode", data["mode"].name().unwrap_or("continuable").to_owned());
            });
        }
    }

    fn rename_sub_call(&mut self, event: &mut Event) {
        let id = &event.data["subCallId"];
        if event.kind == Kind::DispatchStart && self.builder.state.ledger.knows_sub_call(id) {
            self.aliases.sub_calls.insert(id.text().to_owned(), self.fresh_id());
            self.note("renamed a repeated sub-call".to_owned());
        }
        event.data.edit(|data| {
            for key in ["subCallId", "parentCallId"] {
                if let Some(alias) = self.aliases.sub_calls.get(data[key].text()) {
                    data.set(key, alias.as_str());
                }
            }
        });
    }

    fn renumber_retry(&mut self, event: &mut Event) {
        set_place(event, self.builder.state.turns.place());
        if event.kind == Kind::Retry {
            let ledger = &self.builder.state.ledger;
            let own_id = event.data["retryId"].name().filter(|id| !ledger.knows_retry_id(id));
            self.aliases.last_retry = Some(match ledger.last_retry(&event.data) {
                Some((id, number)) => (id.clone(), number + 1),
                None => (own_id.map_or_else(|| self.fresh_id(), str::to_owned), 1),
            });
        }
        if !self.fits(event)
            && let Some((id, number)) = self.aliases.last_retry.clone()
        {
            self.note("renumbered a retry".to_owned());
            event.data.edit(|data| {
                data.set("retryId", id);
                data.set("retry", number);
            });
        }
    }

    fn mend_title(&mut self, title: &mut Event) {
        if self.fits(title) {
            return;
        }
        self.note("pointed a title at the first prompt".to_owned());
        let is_automatic = title.data["source"]["kind"].name().is_some_and(|kind| kind != "user");
        let prompt = self.builder.state.ledger.humans.first().filter(|_| is_automatic);
        title.data.edit(|data| {
            data.set("messageSeqs", json!(prompt.as_slice()));
            if prompt.is_none() {
                data.set("source", json!({"kind": "user"}));
            }
        });
    }
}
