//! Which entries of a transcript the model is sent, and in what order.

use std::collections::{HashMap, HashSet};

use drydock_base::api::{Attachment, EntryBody, Result, TranscriptEntry};
use dsh_home::At;
use dsh_log::json::Json;
use dsh_log::{Event, Kind, SentMessages};
use serde_json::Value;

use super::entries::{TranscriptBuilder, attachment_of, content_of};
use super::position_of;
use crate::SessionEntry;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Visibility {
    Sent,
    /// A summary stands for it.
    Compacted,
    /// It was edited away or withdrawn, or was never meant for the model.
    #[default]
    Hidden,
    SystemPrompt,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SendState {
    pub visibility: Visibility,
    /// Its place in an order in which each replacement directly follows what it replaces. None if
    /// it is no message, or if the log replaces nothing.
    pub position: Option<u64>,
    /// For a summary, the first position that it stands for.
    pub summary_from: Option<u64>,
}

#[derive(Default)]
pub struct SendStates {
    by_row: HashMap<u64, SendState>,
    /// By their keys, the tool calls that do not go with their row.
    calls: HashMap<String, SendState>,
    /// By the key of a tool's entry, the shorter result that is sent in the place of its own.
    shortened: HashMap<String, (String, Vec<Attachment>)>,
    images: MessageImages,
    /// By the key of a tool's entry, the row of the result that is sent.
    result_rows: HashMap<String, u64>,
}

impl SendStates {
    pub fn of(session: &SessionEntry) -> Result<Self> {
        let (mut reader, mut replacements) = (session.open()?, Replacements::default());
        let mut entries =
            TranscriptBuilder::for_words(None, session.delegator().map(str::to_owned));
        let (mut calls, mut images) = (HashMap::new(), MessageImages::default());
        for event in &mut reader {
            let (row, known) = (entries.rows(), entries.all().len());
            entries.push(&event);
            images.note(row, &event);
            replacements.note(row, &event, entries.answered().map(|entry| entry.key.clone()));
            if is_edit(&event) {
                // It repeats the calls of the first draft, and those have the results.
                let is_call = |entry: &&TranscriptEntry| matches!(entry.body, EntryBody::Tool(_));
                let repeated = entries.all()[known..].iter().filter(is_call);
                calls.extend(repeated.map(|entry| (entry.key.clone(), SendState::default())));
            }
            entries.take_settled();
        }
        reader.finish().at(&session.file)?;
        let by_row = replacements.by_row();
        let mut result_rows = HashMap::new();
        for (result, key) in replacements.result_keys {
            if replacements.edited.contains(&position_of(&key).0) {
                calls.insert(key.clone(), by_row.get(&result).copied().unwrap_or_default());
            }
            result_rows.insert(key, result);
        }
        Ok(Self { by_row, calls, shortened: replacements.shortened, images, result_rows })
    }

    /// The places of the offloaded images among the attachments of what is sent for an entry.
    pub fn offloaded(&self, key: &str) -> Vec<usize> {
        let row = self.result_rows.get(key).copied().unwrap_or(position_of(key).0);
        let images = self.images.by_row.get(&row).into_iter().flatten();
        images.filter(|image| image.is_offloaded).map(|image| image.place).collect()
    }

    pub fn get(&self, key: &str) -> SendState {
        self.calls.get(key).or(self.by_row.get(&position_of(key).0)).copied().unwrap_or_default()
    }

    pub fn take_shortened(&mut self, key: &str) -> Option<(String, Vec<Attachment>)> {
        self.shortened.remove(key)
    }
}

fn is_edit(event: &Event) -> bool {
    event.kind == Kind::AssistantMessage && event.is_replacement()
}

/// The images of the prompts and the results that have any.
#[derive(Default)]
struct MessageImages {
    by_row: HashMap<u64, Vec<MessageImage>>,
    rows_by_seq: HashMap<u64, u64>,
}

struct MessageImage {
    /// Among the attachments of its message.
    place: usize,
    is_offloaded: bool,
}

impl MessageImages {
    fn note(&mut self, row: u64, event: &Event) {
        match event.kind {
            Kind::UserMessage | Kind::ToolResult => {
                let attached = event.blocks().iter().filter(|it| attachment_of(it).is_some());
                for (place, block) in attached.enumerate().filter(|(_, it)| it["type"] == "image") {
                    let image = MessageImage { place, is_offloaded: block["offloaded"] == true };
                    self.by_row.entry(row).or_default().push(image);
                    self.rows_by_seq.insert(event.seq, row);
                }
            }
            Kind::ImageOffload => {
                event.data["targets"].items().iter().for_each(|target| self.offload(target))
            }
            _ => {}
        }
    }

    fn offload(&mut self, target: &Value) {
        let row = target["seq"].count().and_then(|seq| self.rows_by_seq.get(&seq));
        let Some(images) = row.and_then(|row| self.by_row.get_mut(row)) else { return };
        for index in target["imageIndexes"].items().iter().filter_map(Json::count) {
            if let Some(image) = images.get_mut(index as usize) {
                image.is_offloaded = true;
            }
        }
    }
}

/// All by row.
#[derive(Default)]
struct Replacements {
    sent: SentMessages,
    replaced: HashMap<u64, Vec<u64>>,
    /// Those that a reply replaces.
    edited: HashSet<u64>,
    summaries: HashSet<u64>,
    system_prompts: HashSet<u64>,
    /// The key of the entry that shows each result.
    result_keys: HashMap<u64, String>,
    shortened: HashMap<String, (String, Vec<Attachment>)>,
}

impl Replacements {
    /// `result_key` is that of the entry to which `event` gave a result.
    fn note(&mut self, row: u64, event: &Event, mut result_key: Option<String>) {
        let replaced = self.sent.push(event);
        match event.kind {
            Kind::SystemMessage => {
                self.system_prompts.insert(row);
                return;
            }
            Kind::ToolResult => {
                if let Some(key) = replaced.first().and_then(|row| self.result_keys.remove(row)) {
                    self.shortened.insert(key.clone(), content_of(event.message()));
                    result_key = Some(key);
                }
                self.result_keys.extend(result_key.map(|key| (row, key)));
            }
            _ if is_edit(event) => self.edited.extend(&replaced),
            _ if event.is_checkpoint() => drop(self.summaries.insert(row)),
            _ => {}
        }
        if !replaced.is_empty() {
            self.replaced.insert(row, replaced);
        }
    }

    /// Walks from each message that is sent down to all that it replaces, and numbers those first.
    fn by_row(&self) -> HashMap<u64, SendState> {
        let mut by_row = HashMap::new();
        // With each row, the position at which the walk below it began.
        let mut stack: Vec<_> =
            self.sent.rows().rev().map(|row| (row, Visibility::Sent, None)).collect();
        while let Some((row, visibility, began_at)) = stack.pop() {
            let (position, is_summary) = (by_row.len() as u64, self.summaries.contains(&row));
            if began_at.is_some() {
                let position = (!self.replaced.is_empty()).then_some(position);
                let summary_from = began_at.filter(|_| is_summary);
                by_row.insert(row, SendState { visibility, position, summary_from });
                continue;
            }
            stack.push((row, visibility, Some(position)));
            let below = if is_summary && visibility != Visibility::Hidden {
                Visibility::Compacted
            } else {
                Visibility::Hidden
            };
            let replaced = self.replaced.get(&row).into_iter().flatten();
            stack.extend(replaced.rev().map(|row| (*row, below, None)));
        }
        let system_prompt =
            SendState { visibility: Visibility::SystemPrompt, ..SendState::default() };
        by_row.extend(self.system_prompts.iter().map(|row| (*row, system_prompt)));
        by_row
    }
}
