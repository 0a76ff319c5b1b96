//! Replies that a plugin edited or withdrew, by writing a reply that replaces messages.
//!
//! DSH no longer accepts such a row: a replacement must cite what it replaces, and a reply may cite
//! nothing. So the new words move back to follow the last message that they replace, as an ordinary
//! reply, and an empty message hides the old ones.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::json::{Data, Json};
use crate::{Event, Kind, SurfaceOp, rows};

/// The text of the edits that are kept in memory. Any beyond it stay where the log has them.
const MAX_BYTES: usize = 32 << 20;
/// For a row that nothing cites.
const NO_SEQ: u64 = u64::MAX - 1;

/// A row's seq and time. Two writers use the same seqs.
type Key = (u64, i64);

fn key(event: &Event) -> Key {
    (event.seq, event.time)
}

/// A log's edits, each under the appended message that it is to follow.
#[derive(Debug, Clone, Default)]
pub(super) struct Edits(HashMap<Key, Vec<Edit>>);

#[derive(Debug, Clone)]
struct Edit {
    key: Key,
    data: Data,
    /// It takes the place of that message, which is a reply, or of an earlier edit of it.
    replaces_the_reply: bool,
}

#[derive(Default)]
pub(super) struct EditFinder {
    pub edits: Edits,
    /// By the seq of a message: the appended one that its place ends in, and whether it is that
    /// reply or an edit of it.
    places: HashMap<u64, (Key, bool)>,
    seen: HashSet<Key>,
    bytes: usize,
}

impl EditFinder {
    pub fn note(&mut self, event: &Event) {
        if event.kind.role().is_none() && !is_reply(event) {
            return;
        }
        let Some(SurfaceOp::Replace { end, .. }) = event.surface_op else {
            self.places.insert(event.seq, (key(event), is_reply(event)));
            return;
        };
        let Some((follows, is_a_reply)) = self.places.get(&end).copied() else { return };
        let replaces_the_reply = is_a_reply && is_edit(event);
        self.places.insert(event.seq, (follows, replaces_the_reply));
        if is_edit(event) && self.bytes < MAX_BYTES && self.seen.insert(key(event)) {
            let text = event.data.as_json().to_owned();
            self.bytes += text.len();
            let edit = Edit { key: key(event), data: Data::from_text(text), replaces_the_reply };
            self.edits.0.entry(follows).or_default().push(edit);
        }
    }
}

/// Rewrites a log's events so that no reply replaces anything.
pub(super) struct EditMover<'a> {
    edits: &'a Edits,
    moved: HashSet<Key>,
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
        if event.is_replacement() && is_reply(&event) {
            return self.hide_replaced(event);
        }
        let edits = self.edits.0.get(&key(&event)).map_or(&[][..], Vec::as_slice);
        let mut events = vec![event];
        let mut last_version = 0;
        for edit in edits.iter().filter(|edit| self.moved.insert(edit.key)) {
            if edit.replaces_the_reply {
                last_version = events.len();
            }
            events.push(as_appended_reply(edit.key, edit.data.clone()));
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
        if self.moved.contains(&key(&reply)) {
            return vec![marker];
        }
        vec![marker, as_appended_reply(key(&reply), reply.data)]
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

/// It names no step, and so joins the one that is open.
fn as_appended_reply((seq, time): Key, mut data: Data) -> Event {
    data.edit(|data| {
        data.unset("turn");
        data.unset("step");
    });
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
