//! What a log has the model be sent, in just enough detail to compare two logs.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use serde_json::Value;

use crate::json::{self, Json};
use crate::{Event, Kind, SurfaceOp};

/// How the messages that the model is sent differ after a repair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SentDifference {
    pub added: u64,
    pub dropped: u64,
    /// With another role or other content.
    pub altered: u64,
}

/// Unlike the validator's surface, it follows a damaged log as its writer meant it.
#[derive(Default)]
pub struct SentMessages {
    messages: Vec<ModelMessage>,
    rows: u64,
}

struct ModelMessage {
    /// How many events came before it.
    row: u64,
    seq: u64,
    id: u64,
    /// The role and the fingerprint of the content. None if it says nothing.
    words: Option<(&'static str, u64)>,
}

impl SentMessages {
    /// Takes the next event, and returns the rows that it replaces. Rows count from 0.
    pub fn push(&mut self, event: &Event) -> Vec<u64> {
        let row = self.rows;
        self.rows += 1;
        let Some(role) = event.kind.role() else { return Vec::new() };
        let message = ModelMessage {
            row,
            seq: event.seq,
            id: event.message()["id"].fingerprint(),
            words: fingerprint(event).map(|content| (role, content)),
        };
        let Some(SurfaceOp::Replace { start, end }) = event.surface_op else {
            self.messages.push(message);
            return Vec::new();
        };
        let cited: HashSet<_> = event.sources.iter().flatten().collect();
        let position = |seq| self.messages.iter().rposition(|found| found.seq == seq);
        let (from, to) = match position(start).zip(position(end)) {
            Some((from, to)) if from <= to => (from, to + 1),
            // Rows are lost, and those that it cites are all that tells what it replaces.
            _ if !cited.is_empty() => (0, self.messages.len()),
            _ => (self.messages.len(), self.messages.len()),
        };
        let is_replaced = |found: &ModelMessage| cited.is_empty() || cited.contains(&found.seq);
        let at = self.messages[from..to].iter().position(is_replaced).map_or(to, |at| from + at);
        let replaced = self
            .messages
            .extract_if(from..to, |found| is_replaced(found))
            .map(|it| it.row)
            .collect();
        self.messages.insert(at, message);
        replaced
    }

    /// The rows of the messages that are sent, in the order in which they are.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.messages.iter().map(|message| message.row)
    }

    pub fn compare(&self, after: &Self) -> SentDifference {
        let [before, after] = [self, after]
            .map(|sent| sent.messages.iter().filter(|it| it.words.is_some()).collect::<Vec<_>>());
        let [dropped, added] = unmatched(&before, &after, |message| (message.id, message.words));
        // A repair may give a message its id.
        let [dropped, added] = unmatched(&dropped, &added, |message| message.words);
        let [only_dropped, only_added] = unmatched(&dropped, &added, |message| message.id);
        SentDifference {
            added: only_added.len() as u64,
            dropped: only_dropped.len() as u64,
            altered: (added.len() - only_added.len()) as u64,
        }
    }
}

/// DSH supplies the system prompt anew, and a tool call counts through its result.
fn fingerprint(event: &Event) -> Option<u64> {
    if event.kind == Kind::SystemMessage {
        return None;
    }
    let content = &event.message()["content"];
    if content.name().is_some() {
        return Some(json::fingerprint_list([content]));
    }
    let blocks = content.items().iter().filter(|block| block["type"] != "tool-call");
    let parts = blocks.map(|block| block.get("text").unwrap_or(&block["type"]));
    let parts: Vec<&Value> = parts.filter(|part| *part != "").collect();
    (!parts.is_empty()).then(|| json::fingerprint_list(parts))
}

/// Of each list, the messages that have no partner with the same `key` in the other.
fn unmatched<'a, K: Hash + Eq>(
    one: &[&'a ModelMessage],
    other: &[&'a ModelMessage],
    key: impl Fn(&ModelMessage) -> K,
) -> [Vec<&'a ModelMessage>; 2] {
    // Most repairs change little, and the messages before that need no table.
    let same = one.iter().zip(other).take_while(|(one, other)| key(one) == key(other)).count();
    let (one, other) = (&one[same..], &other[same..]);
    [(one, other), (other, one)].map(|(messages, partners)| {
        let mut free = HashMap::<K, usize>::new();
        partners.iter().for_each(|partner| *free.entry(key(partner)).or_default() += 1);
        let mut left = Vec::new();
        for message in messages {
            match free.get_mut(&key(message)) {
                Some(count @ 1..) => *count -= 1,
                _ => left.push(*message),
            }
        }
        left
    })
}
