//! The rows that keep messages and images from the model.
//!
//! A marker is a message that replaces others. It always has some text, since DSH refuses a system
//! message that follows a reply directly, and providers an empty message. It never covers another
//! marker, so clearing its row brings back exactly what it hid, and moves no other row.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{MessageRole, ModelContext, end_of, start_of};
use crate::json::Json;
use crate::rows::{text_block, user_message};
use crate::{Event, Kind, SurfaceOp};

/// The source of a marker that says only that something is left out.
pub const HIDDEN: &str = "plugin:drydock/hidden";
/// The source of a marker that holds the start and the end of what it replaces.
pub const SHORTENED: &str = "plugin:drydock/shortened";
/// The type of the record that says that the next row, an `image/offload`, is the user's wish.
pub const HIDDEN_IMAGE: &str = "plugin:drydock/hidden-image";
/// The type of what is left of any of those rows once it is cleared.
const CLEARED: &str = "plugin:drydock/shown-again";

const NOTE: &str = "[Some messages are left out here.]";
/// Of each end of a shortened text.
pub(super) const EXCERPT_BYTES: usize = 2000;

/// Groups by their row, and images by their id and the seq of their message.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hiding {
    pub whole: BTreeSet<u64>,
    /// Only the start and the end of these are sent.
    pub shortened: BTreeSet<u64>,
    pub images: BTreeSet<(String, u64)>,
}

impl Hiding {
    pub fn hide(&mut self, group: u64) {
        self.shortened.remove(&group);
        self.whole.insert(group);
    }

    pub fn shorten(&mut self, group: u64) {
        self.whole.remove(&group);
        self.shortened.insert(group);
    }

    pub fn show(&mut self, group: u64) {
        self.whole.remove(&group);
        self.shortened.remove(&group);
    }

    pub fn has(&self, group: u64) -> bool {
        self.whole.contains(&group) || self.shortened.contains(&group)
    }
}

pub(super) struct Marker {
    pub row: u64,
    pub time: i64,
    pub groups: BTreeSet<u64>,
    pub is_excerpt: bool,
}

pub(super) struct ImageRecord {
    pub row: u64,
    pub time: i64,
    pub id: String,
    /// Of the messages in which the next row offloads it.
    pub seqs: Vec<u64>,
}

impl ImageRecord {
    pub fn of(row: u64, event: &Event) -> Option<Self> {
        Some(Self { row, time: event.time, id: hidden_image(event)?.to_owned(), seqs: Vec::new() })
    }

    fn images(&self) -> impl Iterator<Item = (String, u64)> {
        self.seqs.iter().map(|seq| (self.id.clone(), *seq))
    }
}

fn hidden_image(event: &Event) -> Option<&str> {
    if event.kind.as_str() == HIDDEN_IMAGE { event.data["attachmentId"].name() } else { None }
}

fn is_marker(event: &Event) -> bool {
    event.kind == Kind::UserMessage
        && event.is_replacement()
        && [HIDDEN, SHORTENED].contains(&event.data["source"]["kind"].text())
}

/// Whether `event` hides an earlier message or image at the user's wish.
pub fn is_hiding(event: &Event) -> bool {
    is_marker(event) || hidden_image(event).is_some()
}

/// The rows of [`ModelContext::rows_to_clear`] by their seqs, each with the seqs that it replaced.
#[derive(Default)]
pub struct ClearedRows(HashMap<u64, Vec<u64>>);

impl ClearedRows {
    pub fn add(&mut self, event: &Event) {
        self.0.insert(event.seq, event.sources.clone().unwrap_or_default());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes `event` a row that DSH skips, if it is one of them.
    pub fn apply(&self, event: &mut Event) {
        if self.0.contains_key(&event.seq) {
            *event = Event { seq: event.seq, ..Event::new(CLEARED.into(), event.time, json!({})) };
        } else if matches!(event.kind, Kind::CompactionSummary | Kind::CompactionPrune) {
            self.list_hidden_messages(event);
        }
    }

    /// A compaction that was never finished may list a marker, which must then be on the surface.
    fn list_hidden_messages(&self, compaction: &mut Event) {
        let listed = compaction.data["shadowedSeqs"].items().iter().filter_map(Json::count);
        if !listed.clone().any(|seq| self.0.contains_key(&seq)) {
            return;
        }
        let seqs: Vec<_> =
            listed.flat_map(|seq| self.0.get(&seq).cloned().unwrap_or(vec![seq])).collect();
        compaction.data.edit(|data| {
            data.set("shadowedRange", json!({"start": seqs.first(), "end": seqs.last()}));
            data.set("shadowedSeqs", seqs);
        });
    }
}

/// What the user has hidden in a log, as little as a transcript needs to mark it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HiddenMessages {
    pub seqs: BTreeSet<u64>,
    pub images: BTreeSet<String>,
}

impl HiddenMessages {
    pub fn note(&mut self, event: &Event) {
        if is_marker(event) {
            self.seqs.extend(event.sources.iter().flatten());
        } else if let Some(id) = hidden_image(event) {
            self.images.insert(id.to_owned());
        } else if !self.images.is_empty() && !event.is_replacement() {
            // The same image may be attached again, and is then sent.
            for block in event.blocks() {
                self.images.remove(block["attachment"]["attachmentId"].text());
            }
        }
    }
}

/// Neighbours that one marker replaces.
struct HiddenRange {
    rows: Vec<u64>,
    seqs: Vec<u64>,
    /// Set if it gets an excerpt.
    shortened_group: Option<u64>,
}

impl ModelContext {
    /// All that the user has hidden, also what DSH has compacted since.
    pub fn hiding(&self) -> Hiding {
        let images = self.image_records.iter().flat_map(ImageRecord::images).collect();
        let mut hiding = Hiding { images, ..Hiding::default() };
        for marker in &self.markers {
            let groups = if marker.is_excerpt { &mut hiding.shortened } else { &mut hiding.whole };
            groups.extend(&marker.groups);
        }
        hiding
    }

    /// Whether `group` is hidden, and no summary has taken its place since.
    pub fn can_show(&self, group: u64) -> bool {
        self.live_markers().any(|marker| marker.groups.contains(&group))
    }

    fn live_markers(&self) -> impl Iterator<Item = &Marker> {
        self.markers.iter().filter(|marker| self.messages.contains_key(&marker.row))
    }

    /// The rows that hide something in a way that `wanted` does not.
    pub fn rows_to_clear(&self, wanted: &Hiding) -> BTreeSet<u64> {
        let is_unwanted = |marker: &&Marker| {
            let groups = if marker.is_excerpt { &wanted.shortened } else { &wanted.whole };
            !marker.groups.is_subset(groups)
        };
        let markers = self.live_markers().filter(is_unwanted).map(|marker| marker.row);
        let is_wanted =
            |record: &ImageRecord| record.images().all(|it| wanted.images.contains(&it));
        let images = self.image_records.iter().filter(|record| !is_wanted(record));
        markers.chain(images.flat_map(|record| [record.row, record.row + 1])).collect()
    }

    /// The rows of the messages that [`Self::hide`] needs to be given.
    pub fn rows_to_shorten(&self, wanted: &Hiding) -> BTreeSet<u64> {
        let runs = self.runs(wanted).into_iter().filter(|run| run.shortened_group.is_some());
        runs.flat_map(|run| run.rows).collect()
    }

    /// Takes in, and returns, the rows that hide what is still sent of `wanted`. `long` has the
    /// events of [`Self::rows_to_shorten`], by row.
    pub fn hide(&mut self, wanted: &Hiding, long: &HashMap<u64, Event>, time: i64) -> Vec<Event> {
        let mut events = self.offload_rows(wanted, time);
        for HiddenRange { rows, seqs, shortened_group } in self.runs(wanted) {
            let (Some(&start), Some(&end)) = (seqs.first(), seqs.last()) else { continue };
            let (source, text) = match shortened_group {
                Some(_) => (SHORTENED, excerpt(rows.iter().filter_map(|row| long.get(row)))),
                None => (HIDDEN, NOTE.to_owned()),
            };
            let id = format!("drydock-hidden-{}", self.next_seq + events.len() as u64);
            events.push(Event {
                surface_op: Some(SurfaceOp::Replace { start, end }),
                sources: Some(seqs),
                ..user_message(&id, source, json!([text_block(&text)]), time)
            });
        }
        for event in &mut events {
            event.seq = self.next_seq;
            self.push(event);
        }
        events
    }

    fn runs(&self, wanted: &Hiding) -> Vec<HiddenRange> {
        let (mut runs, mut is_open) = (Vec::<HiddenRange>::new(), false);
        for (row, message) in self.sent_messages() {
            let stays = matches!(
                message.role,
                MessageRole::Instructions | MessageRole::Note | MessageRole::Excerpt
            );
            let waits = self.groups.get(&message.group).is_some_and(|it| it.open_calls > 0);
            if stays || waits || !wanted.has(message.group) {
                is_open = false;
                continue;
            }
            let shortened_group = wanted.shortened.get(&message.group).copied();
            match runs.last_mut() {
                Some(run) if is_open && run.shortened_group == shortened_group => {
                    run.rows.push(row);
                    run.seqs.push(message.seq);
                }
                _ => runs.push(HiddenRange {
                    rows: vec![row],
                    seqs: vec![message.seq],
                    shortened_group,
                }),
            }
            is_open = true;
        }
        runs
    }

    /// A pair for each image that is still sent.
    fn offload_rows(&self, wanted: &Hiding, time: i64) -> Vec<Event> {
        let mut places = BTreeMap::<&str, BTreeMap<u64, Vec<usize>>>::new();
        for message in self.messages.values() {
            for (index, (id, is_sent)) in message.images.iter().enumerate() {
                if *is_sent && wanted.images.contains(&(id.clone(), message.seq)) {
                    places.entry(id).or_default().entry(message.seq).or_default().push(index);
                }
            }
        }
        let mut events = Vec::new();
        for (id, places) in places {
            let targets = places.iter().map(|(seq, at)| json!({"seq": seq, "imageIndexes": at}));
            let offload = json!({"targets": targets.collect::<Value>()});
            events.push(Event::new(HIDDEN_IMAGE.into(), time, json!({"attachmentId": id})));
            events.push(Event::new(Kind::ImageOffload, time, offload));
        }
        events
    }
}

/// DSH lets nothing but a message of the user take the place of a reply, so this says who spoke.
fn excerpt<'a>(messages: impl Iterator<Item = &'a Event>) -> String {
    let mut parts = Vec::new();
    for message in messages {
        let label = match message.kind {
            Kind::AssistantMessage => "[Your reply]\n",
            Kind::ToolResult => "[The tool's result]\n",
            _ => "",
        };
        for block in message.blocks() {
            match block["type"].text() {
                "text" => parts.push(format!("{label}{}", both_ends(block["text"].text()))),
                "tool-call" => {
                    let arguments = both_ends(block["arguments"].text());
                    parts.push(format!("[You called {}]\n{arguments}", block["name"].text()));
                }
                _ => {}
            }
        }
    }
    if parts.is_empty() { NOTE.to_owned() } else { parts.join("\n\n") }
}

pub(super) fn is_long(message: &Event) -> bool {
    let mut texts = message.blocks().iter().flat_map(|it| [&it["text"], &it["arguments"]]);
    texts.any(|text| has_middle(text.text()))
}

/// Whether leaving out its middle saves more than saying so takes.
fn has_middle(text: &str) -> bool {
    text.len() > 2 * EXCERPT_BYTES + 100
}

fn both_ends(text: &str) -> String {
    if !has_middle(text) {
        return text.to_owned();
    }
    let (start, end) = (start_of(text, EXCERPT_BYTES), end_of(text, EXCERPT_BYTES));
    let left_out = text[start.len()..text.len() - end.len()].chars().count();
    format!("{start}\n[{left_out} characters are left out here.]\n{end}")
}
