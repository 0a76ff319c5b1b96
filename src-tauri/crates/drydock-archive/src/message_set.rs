//! Tells how two copies of one session differ, whatever was compacted in either.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};

use drydock_base::api::{Job, Result};
use dsh_log::json::Json;
use dsh_log::{Event, Kind, context};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{LogBlob, MessageHasher, MessageHashes};

/// The prompts, replies and tool results of a log, and what the user has hidden in it.
#[derive(Default)]
pub struct MessageSet {
    /// In the log's order.
    messages: Vec<MessageKey>,
    hashes: HashSet<u64>,
    /// How many of them are before a turn that has not ended.
    finished: usize,
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MessageKey {
    /// Every computer gives a message the same.
    pub hash: u64,
    pub turn: u32,
}

impl MessageSet {
    pub fn of(log: &LogBlob, job: &Job) -> Result<Self> {
        log.check_limits(job)?;
        log.read(job, |mut reader| {
            let (mut set, mut checker) = (Self::default(), MessageHasher::new(reader.header()));
            let (mut turn, mut is_open, mut seen) = (0, false, HashSet::new());
            let mut by_seq = HashMap::new();
            for event in reader.by_ref() {
                checker.note(&event);
                turn += u32::from(event.kind == Kind::TurnStart);
                is_open = event.kind == Kind::TurnStart || is_open && event.kind != Kind::TurnEnd;
                if context::is_hiding(&event) {
                    let hidden = hashes_of_hiding(&event, &by_seq).into_iter();
                    let new = hidden.filter(|hash| seen.insert(*hash));
                    set.messages.extend(new.map(|hash| MessageKey { hash, turn }));
                } else if let Some(mut hash) = hash_of_message(&event) {
                    // Two messages can be alike in all but their place.
                    while !seen.insert(hash) {
                        hash = hash.wrapping_add(1);
                    }
                    by_seq.insert(event.seq, hash);
                    set.messages.push(MessageKey { hash, turn });
                }
                if !is_open {
                    set.finished = set.messages.len();
                }
            }
            set.hashes = set.messages[..set.finished].iter().map(|it| it.hash).collect();
            set.is_damaged = checker.finish(&reader.finish()?.findings).is_damaged;
            Ok(set)
        })
    }

    /// Of the turns that have ended.
    pub fn first_not_in(&self, other: &Self) -> Option<MessageKey> {
        self.messages[..self.finished].iter().find(|it| !other.hashes.contains(&it.hash)).copied()
    }

    /// Of a turn that has not ended.
    pub fn first_unfinished_not_in(&self, other: &Self) -> Option<MessageKey> {
        self.messages[self.finished..].iter().find(|it| !other.hashes.contains(&it.hash)).copied()
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Compacting cuts replies and results, so only a prompt is known by its words.
fn hash_of_message(event: &Event) -> Option<u64> {
    if event.is_human() {
        return Some(hash_of((event.time, MessageHashes::fingerprint(event)?)));
    }
    MessageHashes::said_in(event)?;
    Some(hash_of((event.time, event.kind.as_str(), event.message()["id"].text())))
}

/// One for each thing that `event` hides, so that hiding the same on two computers is no difference.
fn hashes_of_hiding(event: &Event, by_seq: &HashMap<u64, u64>) -> Vec<u64> {
    if let Some(image) = event.data["attachmentId"].name() {
        return vec![hash_of(image)];
    }
    let how = event.data["source"]["kind"].text();
    let messages = event.sources.iter().flatten().filter_map(|seq| by_seq.get(seq));
    messages.map(|message| hash_of((how, message))).collect()
}
