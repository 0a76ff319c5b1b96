//! A v4 log lists its subagents. An older one may not, so the upgrade adds them at the end.

use std::collections::HashMap;

use serde_json::Value;

use crate::json::Json;
use crate::{Child, Code, Event, Kind, LogFindings};

/// The entries that the log has itself, by child.
#[derive(Default)]
pub(super) struct Catalog(HashMap<String, Value>);

impl Catalog {
    pub fn note(&mut self, event: &Event) {
        if event.is_fork_point() {
            self.0.clear();
        } else if event.kind == Kind::SubagentCatalog {
            self.0.insert(event.data["childId"].text().to_owned(), Value::clone(&event.data));
        }
    }

    /// The entries for those of `children` that the log does not list, oldest first.
    pub fn missing(&mut self, children: &[Child], findings: &mut LogFindings) -> Vec<Value> {
        let mut missing = Vec::new();
        for child in children {
            let entry = child.catalog_entry();
            let Some(listed) = self.0.get(child.id()) else {
                self.0.insert(child.id().to_owned(), entry.clone());
                missing.push(entry);
                continue;
            };
            let agree = |key| listed[key].fingerprint() == entry[key].fingerprint();
            let is_unknown = entry["mode"] == "unknown";
            if !(agree("childCreatedAt") && (is_unknown || agree("mode") && agree("label"))) {
                let detail =
                    format!("the entry for {} contradicts that subagent's log", child.id());
                findings.push(Code::InvalidCatalog.with(detail));
            }
        }
        missing.sort_by_cached_key(|entry| {
            (entry["childCreatedAt"].count(), entry["childId"].text().to_owned())
        });
        missing
    }
}
