//! The secrets that a transcript shows, so that they can be hidden wherever it repeats them.

use drydock_base::api::{EntryBody, Job, TranscriptEntry};
use indexmap::IndexSet;
use redact::KnownSecrets;

use super::each_entry;
use super::passages::{output_of, said_in};
use super::terminal::{has_terminal_codes, without_terminal_codes};
use crate::SessionEntry;

/// A password that one message names may be repeated bare in any other, also an earlier one. Of a
/// log that cannot be read, it adds those before the fault.
pub fn learn_secrets(known: &mut KnownSecrets, session: &SessionEntry, job: &Job) {
    let _ = each_entry(session, |entry| {
        known.look_in(&entry.body.role_and_text().1);
        !job.is_cancelled()
    });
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
