//! Orders the changes to one thing on many computers, with no clock and no name of a computer.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A state, with all that it has taken the place of. A copied home or a disk that was set back
/// cannot repeat an id, as it would a counter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncVersion {
    pub id: u64,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    replaces: BTreeSet<u64>,
}

impl SyncVersion {
    /// One that is not known to come from any other.
    pub fn first(id: u64) -> Self {
        Self { id, replaces: BTreeSet::new() }
    }

    /// The same change to the same version gives the same id on every computer.
    pub fn followed_by(&self, content: u64) -> Self {
        self.replaced_by(xxh3_64_with_seed(&content.to_le_bytes(), self.id))
    }

    /// For `content` that only adds to it. A computer that has the same content agrees on the id.
    pub fn grown_to(&self, content: u64) -> Self {
        if self.knows(content) { self.followed_by(content) } else { self.replaced_by(content) }
    }

    fn replaced_by(&self, id: u64) -> Self {
        let mut next = Self::first(id);
        next.take_place_of(self);
        next
    }

    pub fn take_place_of(&mut self, other: &Self) {
        self.replaces.extend(other.replaces.iter().chain([&other.id]));
        self.replaces.remove(&self.id);
    }

    fn knows(&self, id: u64) -> bool {
        self.id == id || self.replaces.contains(&id)
    }

    /// Two computers that decide at once can each put one in the place of the other. Then neither
    /// comes after.
    pub fn comes_after(&self, other: &Self) -> bool {
        self.replaces.contains(&other.id) && !other.replaces.contains(&self.id)
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.id == other.id || self.comes_after(other)
    }

    pub fn has_news_for(&self, other: &Self) -> bool {
        !other.includes(self) || !self.replaces.iter().all(|id| other.knows(*id))
    }

    /// Which of `all` wins where nothing but their history decides, and what it then is.
    pub fn newest(all: &[&Self]) -> Option<Self> {
        let is_replaced = |one: &Self| all.iter().any(|other| other.comes_after(one));
        let winner = all.iter().max_by_key(|it| (!is_replaced(it), it.replaces.len(), it.id))?;
        let mut newest = Self::first(winner.id);
        all.iter().for_each(|version| newest.take_place_of(version));
        Some(newest)
    }
}

/// A title, a mark or the like. It holds no text, so nothing has to be erased from it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrackedValue {
    /// The [`hash_of_value`] as this computer has it.
    pub seen: u64,
    #[serde(flatten)]
    pub version: SyncVersion,
}

impl TrackedValue {
    pub fn is_untouched(&self) -> bool {
        *self == Self::default()
    }

    pub fn observe(&mut self, now: u64) {
        if now != self.seen {
            (self.seen, self.version) = (now, self.version.followed_by(now));
        }
    }
}

/// 0 for none.
pub fn hash_of_value(value: Option<impl AsRef<[u8]>>) -> u64 {
    value.map_or(0, |value| xxh3_64(value.as_ref()))
}
