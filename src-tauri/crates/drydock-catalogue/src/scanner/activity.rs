//! The requests that a log records, and the files that its tools changed. They are too many for its summary.

use std::collections::BTreeSet;

use drydock_base::api::Tokens;
use dsh_log::json::Json;
use dsh_log::{Event, Kind};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::encode;
use super::summary::tokens_in;
use crate::file_uses::FileUseFinder;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LogActivity {
    pub models: IndexSet<String>,
    /// With those that a fork inherited, since its parent may be gone.
    pub requests: Vec<BilledRequest>,
    /// Without those that a fork inherited.
    pub changed_files: BTreeSet<String>,
    /// Those that were changed in the part that a fork inherited.
    pub inherited_files: BTreeSet<String>,
    finder: FileUseFinder,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct BilledRequest {
    /// The same in every log that has a copy of it.
    pub key: u64,
    pub time: i64,
    /// Its place in [`LogActivity::models`].
    pub model: usize,
    /// None for a web search.
    pub tokens: Option<Tokens>,
}

impl LogActivity {
    pub(super) fn new(cwd: Option<&str>) -> Self {
        Self { finder: FileUseFinder::of_changes(cwd), ..Self::default() }
    }

    pub fn model_of(&self, request: &BilledRequest) -> &str {
        self.models.get_index(request.model).map_or("", String::as_str)
    }

    pub(super) fn note(&mut self, event: &Event) {
        self.finder.note(event, &mut |path, _, _| {
            self.changed_files.insert(path.to_string_lossy().into_owned());
        });
        let tokens = || Some(tokens_in(event)).filter(|it| *it != Tokens::default());
        match event.kind {
            // A replacement is an edit of a reply that has been counted.
            Kind::AssistantMessage
                if !event.is_replacement()
                    && let Some(tokens) = tokens() =>
            {
                let message = event.message();
                // Some writers number their messages, so an id alone may be that of another reply.
                let key =
                    xxh3_64_with_seed(&encode(&tokens), xxh3_64(message["id"].text().as_bytes()));
                self.add(key, event, message["source"]["model"].name(), Some(tokens));
            }
            Kind::CompactionSummary if let Some(tokens) = tokens() => {
                let key = xxh3_64(&encode(&(event.time, tokens)));
                self.add(key, event, event.data["model"].name(), Some(tokens));
            }
            Kind::WebSearchRequest => {
                let key =
                    xxh3_64_with_seed(event.data.as_json().as_bytes(), event.time.cast_unsigned());
                self.add(key, event, None, None);
            }
            Kind::EndSeed if event.is_fork_point() => {
                self.inherited_files.append(&mut self.changed_files)
            }
            _ => {}
        }
    }

    /// One that names no model is taken for the last one's.
    fn add(&mut self, key: u64, event: &Event, model: Option<&str>, tokens: Option<Tokens>) {
        let model = match (model, self.requests.last()) {
            (None, Some(last)) => last.model,
            (name, _) => self.models.insert_full(name.unwrap_or_default().to_owned()).0,
        };
        self.requests.push(BilledRequest { key, time: event.time, model, tokens });
    }
}
