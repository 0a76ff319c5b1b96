//! Finds entries by their id, and by their parent's.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use dsh_home::Location;

use super::row::Card;
use super::{Contents, Entry, Slot, fingerprint};

pub struct Roll {
    contents: Arc<Contents>,
    /// Of the copies of one session, the best comes first.
    by_id: Vec<Slot>,
    /// The subagents and forks that are shown.
    by_parent: Vec<Slot>,
    /// Every copy of a session but the best.
    hidden: HashSet<Slot>,
}

impl Roll {
    pub fn of(contents: Arc<Contents>) -> Self {
        let entries = &contents.entries;
        let mut by_id: Vec<_> = entries.cards().map(|(slot, _)| slot).collect();
        by_id.sort_by_key(|slot| entries.card(*slot).id);
        let mut hidden = HashSet::new();
        let alike =
            by_id.chunk_by_mut(|one, other| entries.card(*one).id == entries.card(*other).id);
        for copies in alike.filter(|copies| copies.len() > 1) {
            copies.sort_by_cached_key(|slot| Reverse(worth(&entries.at(*slot))));
            let mut ids = HashSet::new();
            hidden.extend(copies.iter().filter(|slot| !ids.insert(entries.at(**slot).id())));
        }
        let children = entries.cards().filter(|(_, card)| card.parent != fingerprint(""));
        let mut by_parent: Vec<_> =
            children.map(|(slot, _)| slot).filter(|slot| !hidden.contains(slot)).collect();
        by_parent.sort_by_key(|slot| entries.card(*slot).parent);
        Self { contents, by_id, by_parent, hidden }
    }

    /// One for each id, in the order of their locations.
    pub fn shown(&self) -> impl Iterator<Item = Slot> {
        let slots = self.contents.entries.cards().map(|(slot, _)| slot);
        slots.filter(|slot| !self.hidden.contains(slot))
    }

    pub fn copies(&self, id: &str) -> impl Iterator<Item = Arc<Entry>> {
        let slots = self.among(&self.by_id, |card| card.id, id).iter();
        slots.map(|slot| self.contents.entries.at(*slot)).filter(move |entry| entry.id() == id)
    }

    pub fn children(&self, id: &str) -> Vec<Arc<Entry>> {
        let slots = self.among(&self.by_parent, |card| card.parent, id).iter();
        let mut children: Vec<_> = slots.map(|slot| self.contents.entries.at(*slot)).collect();
        children.retain(|child| child.header().and_then(|it| it.parent.as_deref()) == Some(id));
        children.sort_by_key(|child| child.header().map(|header| header.created_at));
        children
    }

    pub fn count_subagents(&self, id: &str) -> usize {
        let slots = self.among(&self.by_parent, |card| card.parent, id).iter();
        slots.filter(|slot| self.contents.entries.card(**slot).is_subagent).count()
    }

    /// Those of `slots`, which are sorted by `key`, whose key is the fingerprint of `id`.
    fn among<'s>(&self, slots: &'s [Slot], key: fn(&Card) -> u64, id: &str) -> &'s [Slot] {
        let (wanted, key) = (fingerprint(id), |slot: &Slot| key(self.contents.entries.card(*slot)));
        &slots[slots.partition_point(|slot| key(slot) < wanted)
            ..slots.partition_point(|slot| key(slot) <= wanted)]
    }
}

/// The copy with the most events is shown, and among equals the one that lies where it belongs.
fn worth(entry: &Entry) -> (u64, bool) {
    let is_in_place = entry.header().and_then(Location::of).as_ref() == Some(&entry.location);
    (entry.summary.events, is_in_place)
}
