//! Where an imported session came from. It is recorded in the log itself, so it leaves the home
//! with the session, and nothing else has to be kept in step.

use std::collections::HashMap;
use std::hash::Hash;

use dsh_log::attachment::Digest;
use dsh_log::json::Json;
use dsh_log::{Event, Kind};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest as _, Sha256};

use crate::HomeView;

const EVENT_TYPE: &str = "plugin:drydock/import";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    pub source_id: String,
    pub content: Digest,
}

impl Provenance {
    /// The session that holds each conversation that was imported.
    pub fn all_in(view: &HomeView) -> HashMap<Self, String> {
        let mut all = HashMap::new();
        for entry in view.sessions() {
            all.extend(entry.summary.imports.iter().map(|it| (it.clone(), entry.id())));
        }
        all
    }

    pub fn recorded_in(event: &Event) -> Option<Self> {
        if event.kind.as_str() != EVENT_TYPE {
            return None;
        }
        Some(Self {
            source_id: event.data["sourceId"].name()?.to_owned(),
            content: Digest::from_id(event.data["content"].text())?,
        })
    }

    pub fn record(&self, time: i64) -> Event {
        Event::new(
            EVENT_TYPE.into(),
            time,
            json!({"version": 1, "sourceId": self.source_id, "content": self.content.id()}),
        )
    }
}

/// Hashes what was said in a session. Opening, renaming or moving it does not change that.
#[derive(Default)]
pub struct ContentHasher(Sha256);

impl ContentHasher {
    pub fn note(&mut self, event: &Event) {
        if event.kind.role().is_some() && event.kind != Kind::SystemMessage && !event.is_closer() {
            self.0.update(format!("{} {}\n", event.kind, event.message()["content"]));
        }
    }

    pub fn finish(self) -> Digest {
        self.0.into()
    }
}
