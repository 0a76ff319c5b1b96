//! The secrets that a transcript shows, so that they can be hidden wherever it repeats them.

use std::collections::HashMap;
use std::sync::Arc;

use drydock_base::api::{EntryBody, Job, TranscriptEntry};
use indexmap::IndexSet;
use parking_lot::Mutex;
use redact::KnownSecrets;

use super::each_entry;
use super::passages::{output_of, said_in};
use super::terminal::{has_terminal_codes, without_terminal_codes};
use crate::{HomeView, SessionEntry};

/// The secrets of a session and its subagents, which are read once for all of them. A password that
/// one message names may be repeated bare in any other, also an earlier one.
pub struct FamilySecrets<'a> {
    view: &'a HomeView,
    by_root: Mutex<HashMap<String, Arc<KnownSecrets>>>,
}

impl<'a> FamilySecrets<'a> {
    pub fn of(view: &'a HomeView) -> Self {
        Self { view, by_root: Mutex::default() }
    }

    /// Of a log that cannot be read, it has those before the fault.
    pub fn around(&self, session: &Arc<SessionEntry>, job: &Job) -> Arc<KnownSecrets> {
        let root = self.view.root_of(session);
        if let Some(known) = self.by_root.lock().get(&root.id()) {
            return known.clone();
        }
        let mut known = KnownSecrets::default();
        for member in self.view.family(&root) {
            let _ = each_entry(&member, |entry| {
                known.look_in(&entry.body.role_and_text().1);
                !job.is_cancelled()
            });
        }
        self.by_root.lock().entry(root.id()).or_insert(Arc::new(known)).clone()
    }
}

/// Each value once.
pub fn secrets_in(entries: &[TranscriptEntry]) -> Vec<String> {
    let mut values = IndexSet::new();
    let mut look_in = |text: &str| {
        let spans = redact::find_secrets(text).into_iter();
        values.extend(spans.map(|(span, _)| text[span].to_owned()));
    };
    for entry in entries {
        if let Some(markdown) = markdown_of(entry) {
            look_in(markdown);
            continue;
        }
        said_in(entry).into_iter().chain(output_of(entry)).for_each(|(_, text)| look_in(&text));
        if let EntryBody::Tool(tool) = &entry.body {
            // Colours may part a secret, and the window shows it whole.
            if let Some(output) = tool.output.as_deref().filter(|it| has_terminal_codes(it)) {
                look_in(&without_terminal_codes(output));
            }
            // DSH records the lines around an edit too.
            for diff in &tool.diffs {
                look_in(&Vec::from_iter(diff.lines.iter().map(|it| it.text.as_str())).join("\n"));
            }
        }
    }
    values.into_iter().collect()
}

/// As it was written. Drawing it would take a `*` or a `_` out of a password.
pub(super) fn markdown_of(entry: &TranscriptEntry) -> Option<&str> {
    match &entry.body {
        EntryBody::Assistant { text, .. }
        | EntryBody::Reasoning { text, .. }
        | EntryBody::Compaction { summary: text } => Some(text),
        _ => None,
    }
}
