//! A list of messages that its tool rewrites as it goes, to hold only what its model is sent.
//!
//! This keeps every message that was ever in the list, in the order in which they came, and works
//! out from each rewrite whether those that left it were compacted or abandoned.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::content::words;
use crate::json::{self, ChatJson};
use crate::{Conversation, LossReason};

/// What a source makes of one of its messages.
pub enum MessageKind {
    /// A prompt or a reply, with its text.
    Said(String),
    Summary,
    /// The stock reply that the tool puts after a summary.
    AfterSummary,
    Other,
}

pub struct History {
    kind_of: fn(&Value) -> MessageKind,
    messages: Vec<HistoryMessage>,
    numbers: HashMap<String, usize>,
    /// Those that are in the tool's list now.
    listed: Vec<usize>,
    /// How many messages there were at the last rewrite.
    settled: usize,
    /// How many were written again.
    repeats: usize,
}

struct HistoryMessage {
    /// As text: parsed, it would take many times the room.
    json: String,
    /// A hash of what it says, if it is a prompt or a reply.
    said: Option<u64>,
    is_summary: bool,
    /// For a summary, the first of the earlier messages that the model was still sent.
    first_kept: Option<usize>,
    state: MessageState,
}

#[derive(Clone, Copy, PartialEq)]
enum MessageState {
    Live,
    Abandoned,
    /// A rewrite gave an earlier message a new id.
    Copy,
}

impl History {
    pub fn new(kind_of: fn(&Value) -> MessageKind) -> Self {
        let (messages, numbers, listed, settled, repeats) = Default::default();
        Self { kind_of, messages, numbers, listed, settled, repeats }
    }

    pub fn get(&self, id: &str) -> Option<Value> {
        json::parse(&self.messages[*self.numbers.get(id)?].json).ok()
    }

    /// Adds `message`, or brings the one with its id up to date. Returns its number.
    pub fn put(&mut self, message: &Value) -> usize {
        let (id, sort) = (message["id"].plain(), (self.kind_of)(message));
        let text =
            if let MessageKind::Said(text) = &sort { without_spaces(text) } else { String::new() };
        let (json, said) = (message.to_string(), (!text.is_empty()).then(|| hash(&text)));
        if let Some(&known) = self.numbers.get(&id) {
            if std::mem::replace(&mut self.messages[known].state, MessageState::Live)
                == MessageState::Abandoned
            {
                self.listed.push(known);
            }
            if !self.has_more_than(known, &text) {
                self.repeats += 1;
                (self.messages[known].json, self.messages[known].said) = (json, said);
                return known;
            }
            // An edit, so the former text is kept beside the new.
            let former = std::mem::replace(&mut self.messages[known].json, json);
            self.messages[known].said = said;
            self.messages.push(HistoryMessage::new(former, None, MessageState::Abandoned));
            return known;
        }
        if let (MessageKind::AfterSummary, Some(before)) = (&sort, self.messages.last_mut()) {
            (before.is_summary, before.said) = (true, None);
        }
        let number = self.messages.len();
        self.messages.push_mut(HistoryMessage::new(json, said, MessageState::Live)).is_summary =
            matches!(sort, MessageKind::Summary);
        if !id.is_empty() {
            self.numbers.insert(id, number);
        }
        self.listed.push(number);
        number
    }

    /// Whether the message `number` says something that `text` does not.
    fn has_more_than(&self, number: usize, text: &str) -> bool {
        let message = &self.messages[number];
        if message.said.is_none_or(|said| said == hash(text)) {
            return false;
        }
        match (self.kind_of)(&json::parse(&message.json).unwrap_or_default()) {
            MessageKind::Said(former) => !text.contains(&without_spaces(&former)),
            _ => false,
        }
    }

    /// Abandons the message `id` and all that are listed after it.
    pub fn rewind_to(&mut self, id: &str) {
        let number = self.numbers.get(id);
        if let Some(first) = self.listed.iter().rposition(|listed| Some(listed) == number) {
            self.listed
                .drain(first..)
                .for_each(|it| self.messages[it].state = MessageState::Abandoned);
        }
    }

    pub fn retract(&mut self, id: &str) {
        if let Some(&number) = self.numbers.get(id) {
            self.messages[number].state = MessageState::Abandoned;
            self.listed.retain(|listed| *listed != number);
        }
    }

    /// The list is now `messages`. `updated` makes one of a known message and its new form.
    pub fn replace(&mut self, messages: &[Value], updated: fn(Value, &Value) -> Value) {
        let first_new = self.messages.len();
        let put = |message: &Value| match self.get(&message["id"].plain()) {
            Some(known) => self.put(&updated(known, message)),
            None => self.put(message),
        };
        let listed = messages.iter().map(put).collect();
        self.rewrite(listed, first_new);
    }

    /// Takes `removed` out of the list, and puts it in `order` if that names any.
    pub fn rearrange(&mut self, removed: &[Value], order: &[Value]) {
        let number = |id: &Value| self.numbers.get(id.text()).copied();
        let removed: HashSet<_> = removed.iter().filter_map(number).collect();
        let order: HashMap<_, _> = order.iter().filter_map(number).zip(0..).collect();
        if removed.is_empty() {
            return;
        }
        let mut listed = self.listed.clone();
        listed.retain(|number| !removed.contains(number));
        listed.sort_by_key(|number| order.get(number).unwrap_or(&usize::MAX));
        // The new messages were written before this, so all after the removed ones may be copies.
        let after = removed.iter().max().map_or(0, |last| last + 1);
        let is_whole_copy = self.said_by(removed.iter().copied().collect())
            == self.said_by(listed.iter().copied().filter(|it| *it >= after).collect());
        self.rewrite(listed, if is_whole_copy { after } else { self.messages.len() });
    }

    fn said_by(&self, mut numbers: Vec<usize>) -> Vec<u64> {
        numbers.sort_unstable();
        numbers.into_iter().filter_map(|number| self.messages[number].said).collect()
    }

    /// The messages from the number `first_new` on came with this rewrite.
    fn rewrite(&mut self, mut listed: Vec<usize>, first_new: usize) {
        let is_new_summary = |it: &usize| *it >= self.settled && self.messages[*it].is_summary;
        let mut summary = listed.iter().copied().rfind(is_new_summary);
        let first_new = first_new.min(summary.unwrap_or(usize::MAX));
        let before = std::mem::take(&mut self.listed);
        self.merge_copies(self.missing(&before, &listed), &mut listed, first_new);
        listed.iter().for_each(|number| self.messages[*number].state = MessageState::Live);

        let is_said = |number: &usize| self.messages[*number].said.is_some();
        let is_kept = |number: &usize| *number < first_new && is_said(number);
        let removed = self.missing(&before, &listed);
        let first_removed = removed.iter().copied().find(is_said);
        let last_kept = listed.iter().rposition(is_kept);
        if let (None, Some(removed_from), Some(last_kept)) = (summary, first_removed, last_kept) {
            // Nobody can type ahead of earlier messages, so a new one there stands for the removed.
            summary = listed[..last_kept].iter().copied().find(|it| !is_kept(it) && is_said(it));
            if summary.is_none() && removed_from > listed[last_kept] {
                let tail = removed.iter().filter(|number| **number >= removed_from);
                tail.for_each(|number| self.messages[*number].state = MessageState::Abandoned);
            }
        }
        if let Some(summary) = summary {
            let after = listed.iter().copied().skip_while(|number| *number != summary);
            let is_earlier = |it: &usize| *it < summary && self.messages[*it].said.is_some();
            let first_kept = after.filter(is_earlier).min();
            let summary = &mut self.messages[summary];
            (summary.is_summary, summary.said, summary.first_kept) = (true, None, first_kept);
        }
        (self.listed, self.settled) = (listed, self.messages.len());
    }

    /// Those of `before` that are no copies, and are not in `listed`.
    fn missing(&self, before: &[usize], listed: &[usize]) -> Vec<usize> {
        let listed: HashSet<_> = listed.iter().collect();
        let is_missing =
            |it: &usize| !listed.contains(it) && self.messages[*it].state != MessageState::Copy;
        before.iter().copied().filter(is_missing).collect()
    }

    /// Lists a removed message again in the place of a new one that says the same.
    fn merge_copies(&mut self, removed: Vec<usize>, listed: &mut [usize], first_new: usize) {
        let mut by_text = HashMap::<_, Vec<_>>::new();
        for number in removed {
            let said = self.messages[number].said;
            said.into_iter().for_each(|said| by_text.entry(said).or_default().push(number));
        }
        let mut originals = HashMap::new();
        for number in listed.iter_mut().rev().filter(|number| **number >= first_new) {
            let copy = &mut self.messages[*number];
            if let Some(original) = copy.said.and_then(|said| by_text.get_mut(&said)?.pop()) {
                copy.state = MessageState::Copy;
                originals.insert(std::mem::replace(number, original), original);
            }
        }
        if !originals.is_empty() {
            for number in self.numbers.values_mut() {
                *number = originals.get(number).copied().unwrap_or(*number);
            }
        }
    }

    /// Hands each message but the summaries and the copies to `add`.
    pub fn add_to(self, chat: &mut Conversation, mut add: impl FnMut(&mut Conversation, &Value)) {
        for _ in 0..self.repeats {
            chat.record(&Value::Null, |chat| chat.leave_out(LossReason::Repeat));
        }
        // For each message, how many live entries come before it.
        let mut starts = Vec::with_capacity(self.messages.len());
        let mut add_one = |chat: &mut Conversation, message: &HistoryMessage, kept: usize| {
            let value = json::parse(&message.json).unwrap_or_default();
            chat.record(&value, |chat| match message.state {
                MessageState::Copy => chat.leave_out(LossReason::Repeat),
                _ if message.is_summary => chat.summary(words(&value["content"]), kept),
                _ => add(chat, &value),
            });
        };
        let is_abandoned = |message: &HistoryMessage| message.state == MessageState::Abandoned;
        for run in self.messages.chunk_by(|one, next| is_abandoned(one) && is_abandoned(next)) {
            let live = chat.entries.len();
            starts.extend(std::iter::repeat_n(live, run.len()));
            if is_abandoned(&run[0]) {
                chat.add_abandoned(|chat| run.iter().for_each(|it| add_one(chat, it, 0)));
            } else {
                add_one(chat, &run[0], run[0].first_kept.map_or(0, |first| live - starts[first]));
            }
        }
    }
}

impl HistoryMessage {
    fn new(json: String, said: Option<u64>, state: MessageState) -> Self {
        Self { json, said, is_summary: false, first_kept: None, state }
    }
}

/// A rewrite may cut a text into other parts, and trim those.
fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
