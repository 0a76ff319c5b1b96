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

use crate::{HomeView, SessionEntry};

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
            all.extend(Self::whole_in(&entry).map(|it| (it.clone(), entry.id())));
        }
        all
    }

    /// What was imported into `entry`, unless that has lost rows since. Its source is then no
    /// duplicate, and may be the only whole copy.
    pub fn whole_in(entry: &SessionEntry) -> impl Iterator<Item = &Self> {
        let is_whole = |it: &&Self| !entry.summary.has_lost_rows() && it.content != no_content();
        entry.summary.imports.iter().filter(is_whole)
    }

    /// For a log that has lost rows. If `event` records an import, it then names only the source.
    pub fn forget_content(event: &mut Event) {
        if Self::recorded_in(event).is_some() {
            event.data.edit(|data| data.set("content", no_content().id()));
        }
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

fn no_content() -> Digest {
    Sha256::new().into()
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
