//! Which copies of a chat say nothing that another, among the same files, does not.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use drydock_catalogue::Provenance;

use super::ChatFingerprint;
use super::discover::ChatFile;

/// An earlier state of a chat, its copy in a storage that its tool has left behind, one that goes on
/// under another id, and a subagent that its parent brings along. Copies that have gone different
/// ways all count.
pub fn redundant(chat_files: &[(PathBuf, Arc<ChatFile>)]) -> HashSet<Provenance> {
    let adopted: HashSet<_> = chat_files.iter().flat_map(|(_, it)| &it.subagents).collect();
    let mut by_id = HashMap::<_, Vec<_>>::new();
    for (file, chat_file) in chat_files {
        for (_, fingerprint) in &chat_file.chats {
            let copies = by_id.entry(&fingerprint.provenance.source_id).or_default();
            copies.push((importers::age_of_storage(file), fingerprint));
        }
    }
    let extends = |longer: &ChatFingerprint, shorter: &ChatFingerprint| {
        longer.length_at(&shorter.provenance.content).is_some()
    };
    let mut redundant = HashSet::new();
    for copies in by_id.values() {
        for (age, copy) in copies {
            let is_better = |(other_age, other): &(_, &ChatFingerprint)| {
                if other.former_states.contains(&copy.provenance.content) {
                    return other.provenance != copy.provenance;
                }
                let is_rewound = copy.former_states.contains(&other.provenance.content);
                !is_rewound && !extends(copy, other) && (extends(other, copy) || other_age < age)
            };
            if copies.iter().any(is_better)
                || copy.is_subagent && adopted.contains(&copy.provenance.content)
            {
                redundant.insert(copy.provenance.clone());
            }
        }
    }
    let mut by_start = HashMap::<_, Vec<_>>::new();
    for (_, chat) in by_id.into_values().flatten() {
        if let Some(first) = &chat.first_message
            && !redundant.contains(&chat.provenance)
        {
            by_start.entry(first).or_default().push(chat);
        }
    }
    redundant.extend(by_start.into_values().flat_map(continued_elsewhere));
    redundant
}

/// `chats` start with the same message. Of a continuation and another of them, one is redundant if
/// the other says all that it says. A fork that the user asked for is no continuation.
fn continued_elsewhere(mut chats: Vec<&ChatFingerprint>) -> Vec<Provenance> {
    // Of two that say the same, the later in this order stays: a continuation is what will grow.
    chats.sort_by_key(|chat| (chat.is_continuation, &chat.provenance.source_id));
    let mut redundant = Vec::new();
    for chat in &chats {
        let takes_its_place = |other: &&ChatFingerprint| {
            (chat.is_continuation || other.is_continuation)
                && other.provenance != chat.provenance
                && !redundant.contains(&other.provenance)
                && other.says_all_of(chat)
        };
        if chats.iter().any(takes_its_place) {
            redundant.push(chat.provenance.clone());
        }
    }
    redundant
}
