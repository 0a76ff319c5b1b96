//! Replies that a plugin edited or withdrew, by writing a reply that replaces messages.
//!
//! DSH no longer accepts such a row: a replacement must cite what it replaces, and a reply may cite
//! nothing. So the new words move back to follow the last message that they replace, as an ordinary
//! reply, and an empty message hides the old ones.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::lost_replies::{LostReplies, LostReply};
use crate::json::{Data, Json};
use crate::{Event, Kind, SurfaceOp, rows};

/// The text of the edits that are kept in memory. Any beyond it stay where the log has them.
const MAX_BYTES: usize = 32 << 20;
/// For a row that nothing cites.
const NO_SEQ: u64 = u64::MAX - 1;

/// A row's seq and time. Two writers use the same seqs.
pub(super) type RowId = (u64, i64);

pub(super) fn key(event: &Event) -> RowId {
    (event.seq, event.time)
}

/// A log's edits, by the place that each moves to.
#[derive(Debug, Clone, Default)]
pub(super) struct Edits {
    /// By the appended message that they follow.
    after: HashMap<RowId, Vec<Edit>>,
    /// By the row after a gap, and then by the seq of the lost reply.
    in_gaps: HashMap<RowId, BTreeMap<u64, Vec<Edit>>>,
    /// For an edit of one lost row, the earlier version that it hides instead, if there is one.
    hides: HashMap<RowId, Option<u64>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum EditDestination {
    After(RowId),
    InGap { next: RowId, lost_seq: u64 },
}

#[derive(Debug, Clone)]
struct Edit {
    key: RowId,
    data: Data,
    /// It takes the place of the reply at its destination, or of an earlier edit of that.
    replaces_the_reply: bool,
    /// It goes in the step that it names, and not in the one that is open.
    keeps_its_step: bool,
}

#[derive(Default)]
pub(super) struct EditFinder {
    pub edits: Edits,
    /// By the seq of a message: where its place ends, and whether it is the reply there or an edit
    /// of that.
    places: HashMap<u64, (EditDestination, bool)>,
    /// The seq of the latest edit of each reply.
    latest_edits: HashMap<EditDestination, u64>,
    lost_replies: LostReplies,
    seen: HashSet<RowId>,
    bytes: usize,
}

impl EditFinder {
    pub fn note(&mut self, event: &Event) {
        self.lost_replies.note(event);
        if event.kind.role().is_none() && !is_reply(event) {
            return;
        }
        let Some(SurfaceOp::Replace { start, end }) = event.surface_op else {
            self.places.insert(event.seq, (EditDestination::After(key(event)), is_reply(event)));
            return;
        };
        match self.places.get(&end).copied() {
            Some((destination, is_a_reply)) if is_edit(event) => {
                self.add(event, destination, is_a_reply, false)
            }
            Some((destination, _)) => drop(self.places.insert(event.seq, (destination, false))),
            None if is_edit(event) => self.add_edit_of_lost_row(event, start, end),
            None => {}
        }
    }

    fn add_edit_of_lost_row(&mut self, event: &Event, start: u64, end: u64) {
        match self.lost_replies.find(event, start, end) {
            Some(LostReply::EditOf(reply)) => {
                let Some(&(destination, _)) = self.places.get(&reply) else { return };
                let latest = self.latest_edits.get(&destination).copied().unwrap_or(reply);
                self.edits.hides.entry(key(event)).or_insert(Some(latest));
                self.add(event, destination, true, false);
            }
            Some(LostReply::InGap { next, is_in_named_step }) => {
                if start == end {
                    self.edits.hides.entry(key(event)).or_insert(None);
                }
                self.add(
                    event,
                    EditDestination::InGap { next, lost_seq: end },
                    true,
                    is_in_named_step,
                );
            }
            None => {}
        }
    }

    fn add(
        &mut self,
        event: &Event,
        to: EditDestination,
        replaces_the_reply: bool,
        keeps_its_step: bool,
    ) {
        self.places.insert(event.seq, (to, replaces_the_reply));
        if replaces_the_reply {
            self.latest_edits.insert(to, event.seq);
        }
        if self.bytes >= MAX_BYTES || !self.seen.insert(key(event)) {
            return;
        }
        let text = event.data.as_json().to_owned();
        self.bytes += text.len();
        let edits = match to {
            EditDestination::After(message) => self.edits.after.entry(message).or_default(),
            EditDestination::InGap { next, lost_seq } => {
                self.edits.in_gaps.entry(next).or_default().entry(lost_seq).or_default()
            }
        };
        let data = Data::from_text(text);
        edits.push(Edit { key: key(event), data, replaces_the_reply, keeps_its_step });
    }
}

/// Rewrites a log's events so that no reply replaces anything.
pub(super) struct EditMover<'a> {
    edits: &'a Edits,
    moved: HashSet<RowId>,
}

impl<'a> EditMover<'a> {
    pub fn new(edits: &'a Edits) -> Self {
        Self { edits, moved: HashSet::new() }
    }

    pub fn count_moved(&self) -> u64 {
        self.moved.len() as u64
    }

    /// The events that stand for `event`.
    pub fn rewrite(&mut self, event: Event) -> Vec<Event> {
        let (Edits { after, in_gaps, .. }, mut events) = (self.edits, Vec::new());
        for edits in in_gaps.get(&key(&event)).into_iter().flat_map(BTreeMap::values) {
            events.extend(self.follow_with(None, edits));
        }
        if event.is_replacement() && is_reply(&event) {
            events.extend(self.hide_replaced(event));
        } else {
            let edits = after.get(&key(&event)).map_or(&[][..], Vec::as_slice);
            events.extend(self.follow_with(Some(event), edits));
        }
        events
    }

    fn follow_with(&mut self, original: Option<Event>, edits: &[Edit]) -> Vec<Event> {
        let mut events = Vec::from_iter(original);
        let mut last_version = 0;
        for edit in edits.iter().filter(|edit| self.moved.insert(edit.key)) {
            if edit.replaces_the_reply {
                last_version = events.len();
            }
            events.push(as_appended_reply(edit.key, edit.data.clone(), edit.keeps_its_step));
        }
        if last_version > 0 {
            pass_calls_on(&mut events[..=last_version]);
        }
        events
    }

    fn hide_replaced(&self, reply: Event) -> Vec<Event> {
        let id = format!("drydock-hide-{}-{}", reply.time, reply.seq);
        let mut marker = rows::user_message(&id, "plugin:rewind", json!([]), reply.time);
        (marker.surface_op, marker.sources) = (reply.surface_op.clone(), reply.sources.clone());
        if !is_edit(&reply) {
            return vec![Event { seq: reply.seq, ..marker }];
        }
        marker.seq = NO_SEQ;
        let mut events = match self.edits.hides.get(&key(&reply)) {
            Some(&Some(seq)) => {
                let surface_op = Some(SurfaceOp::Replace { start: seq, end: seq });
                vec![Event { surface_op, sources: Some(vec![seq]), ..marker }]
            }
            Some(None) => Vec::new(),
            None => vec![marker],
        };
        if !self.moved.contains(&key(&reply)) {
            events.push(as_appended_reply(key(&reply), reply.data, false));
        }
        events
    }
}

/// A plugin may have given its reply a type of its own.
fn is_reply(event: &Event) -> bool {
    if event.kind.is_known() {
        return event.kind == Kind::AssistantMessage;
    }
    !event.ignorable && event.surface_op.is_some() && event.data["message"]["role"] == "assistant"
}

/// An empty reply only withdraws what it replaces.
fn is_edit(event: &Event) -> bool {
    if !event.is_replacement() || !is_reply(event) {
        return false;
    }
    let content = &event.data["message"]["content"];
    let is_blank = |block: &Value| block["type"] == "text" && block["text"] == "";
    content.name().is_some() || !content.items().iter().all(is_blank)
}

/// One that names no step joins the step that is open.
fn as_appended_reply((seq, time): RowId, mut data: Data, keeps_its_step: bool) -> Event {
    if !keeps_its_step {
        data.edit(|data| {
            data.unset("turn");
            data.unset("step");
        });
    }
    Event { seq, data, ..Event::new(Kind::AssistantMessage, time, Value::Null) }
}

/// The results of a reply's calls follow all of its `versions`, so only the last may make the calls.
fn pass_calls_on(versions: &mut [Event]) {
    let [original, .., last] = versions else { return };
    let is_lacking = |call: &&Value| last.tool_calls().all(|own| own["id"] != call["id"]);
    let lacking: Vec<_> = original.tool_calls().filter(is_lacking).cloned().collect();
    if !lacking.is_empty() {
        change_blocks(last, |blocks| blocks.extend(lacking));
    }
    for earlier in versions.iter_mut().rev().skip(1) {
        if earlier.tool_calls().next().is_some() {
            change_blocks(earlier, |blocks| blocks.retain(|block| block["type"] != "tool-call"));
        }
    }
}

fn change_blocks(reply: &mut Event, change: impl FnOnce(&mut Vec<Value>)) {
    reply.data.edit(|data| {
        if let Some(Value::Array(blocks)) = data.pointer_mut("/message/content") {
            change(blocks);
        }
        // Both run parallel to the blocks.
        data.set("stream", json!([]));
        if let Some(source) = data.pointer_mut("/message/source") {
            source.unset("replayState");
        }
    });
}
