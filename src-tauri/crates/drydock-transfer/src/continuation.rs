//! The events by which another copy of a session has gone on, fit to be appended to this one.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use drydock_archive::{LogBlob, MessageHashes};
use drydock_base::api::{Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_log::{Event, FORMAT, Kind};

use crate::hiding::each_row;

/// More than this is not held in memory.
const MOST_BYTES: usize = 32 << 20;

/// Gives an event the same key in each copy of a log, whatever its seq there.
#[derive(Default)]
struct EventKeys(HashMap<u64, u32>);

impl EventKeys {
    fn next(&mut self, event: &Event) -> (u64, u32) {
        let mut hasher = DefaultHasher::new();
        (event.kind.as_str(), event.time).hash(&mut hasher);
        match event.kind {
            // Its source names sessions and seqs, which differ from copy to copy.
            Kind::UserMessage => MessageHashes::fingerprint(event).hash(&mut hasher),
            Kind::AssistantMessage | Kind::ToolResult => event.data.as_json().hash(&mut hasher),
            _ => {}
        }
        let hash = hasher.finish();
        let count = self.0.entry(hash).or_default();
        *count += 1;
        (hash, *count)
    }
}

/// Whether it is part of the conversation, or says what the model is sent of that.
fn must_be_shared(event: &Event) -> bool {
    event.kind.role().is_some()
        || matches!(event.kind, Kind::TurnStart | Kind::TurnEnd | Kind::ImageOffload)
}

/// None unless `other` is sound, and begins with the whole conversation of the sound `own`. Events
/// that `adapt` disarms are left out.
pub fn continuation(
    own: &SessionEntry,
    other: &LogBlob,
    adapt: impl Fn(&mut Event),
    job: &Job,
) -> Result<Option<Vec<Event>>> {
    let (mut keys, mut own_seqs, mut shared) = (EventKeys::default(), HashMap::new(), Vec::new());
    each_row(own, own.summary.events, job, |row, event| {
        let key = keys.next(&event);
        own_seqs.insert(key, row);
        shared.extend(must_be_shared(&event).then_some(key));
    })?;
    other.check_limits(job)?;
    other.read(job, |mut reader| {
        if reader.version() != FORMAT || reader.header().is_none_or(|it| it.id != own.id()) {
            return Ok(None);
        }
        let (mut keys, mut shared) = (EventKeys::default(), shared.iter().peekable());
        let (mut new_seqs, mut added, mut bytes) = (HashMap::new(), Vec::new(), 0);
        for mut event in reader.by_ref() {
            let (key, seq) = (keys.next(&event), event.seq);
            let is_before_end = shared.peek().is_some();
            if is_before_end && must_be_shared(&event) && shared.next() != Some(&key) {
                return Ok(None);
            }
            if let Some(own_seq) = own_seqs.get(&key) {
                new_seqs.insert(seq, *own_seq);
                continue;
            }
            // Each DSH marks for itself where it opened the log, and what it has delivered.
            if is_before_end || matches!(event.kind, Kind::EndSeed | Kind::DeliveryAccepted) {
                continue;
            }
            adapt(&mut event);
            if !event.is_disarmed() {
                let row = own.summary.events + added.len() as u64;
                event.rebind(row, |seq| new_seqs.get(&seq).copied());
                new_seqs.insert(seq, row);
                bytes += event.data.as_json().len();
                added.push(event);
            }
            if bytes > MOST_BYTES {
                return Ok(None);
            }
        }
        let is_sound = reader.finish()?.findings.iter().all(|it| it.code.is_harmless());
        Ok((is_sound && shared.next().is_none()).then_some(added))
    })
}
