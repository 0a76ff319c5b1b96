//! Finds entries by their id, and by their parent's.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use dsh_home::Location;

use super::packed_entry::RowKey;
use super::{EntryIndex, HomeContents, SessionEntry, fingerprint};

pub struct IdIndex {
    contents: Arc<HomeContents>,
    /// Of the copies of one session, the best comes first.
    by_id: Vec<EntryIndex>,
    /// The subagents and forks that are shown.
    by_parent: Vec<EntryIndex>,
    /// Every copy of a session but the best.
    hidden: HashSet<EntryIndex>,
}

impl IdIndex {
    pub fn of(contents: Arc<HomeContents>) -> Self {
        let entries = &contents.entries;
        let mut by_id: Vec<_> = entries.row_keys().map(|(index, _)| index).collect();
        by_id.sort_by_key(|index| entries.row_key(*index).id);
        let mut hidden = HashSet::new();
        let alike =
            by_id.chunk_by_mut(|one, other| entries.row_key(*one).id == entries.row_key(*other).id);
        for copies in alike.filter(|copies| copies.len() > 1) {
            copies.sort_by_cached_key(|index| Reverse(worth(&entries.at(*index))));
            let mut ids = HashSet::new();
            hidden.extend(copies.iter().filter(|index| !ids.insert(entries.at(**index).id())));
        }
        let children = entries.row_keys().filter(|(_, row_key)| row_key.parent != fingerprint(""));
        let mut by_parent: Vec<_> =
            children.map(|(index, _)| index).filter(|index| !hidden.contains(index)).collect();
        by_parent.sort_by_key(|index| entries.row_key(*index).parent);
        Self { contents, by_id, by_parent, hidden }
    }

    /// One for each id, in the order of their locations.
    pub fn shown(&self) -> impl Iterator<Item = EntryIndex> {
        let indexes = self.contents.entries.row_keys().map(|(index, _)| index);
        indexes.filter(|index| !self.hidden.contains(index))
    }

    pub fn copies(&self, id: &str) -> impl Iterator<Item = Arc<SessionEntry>> {
        let indexes = self.among(&self.by_id, |row_key| row_key.id, id).iter();
        indexes.map(|index| self.contents.entries.at(*index)).filter(move |entry| entry.id() == id)
    }

    pub fn children(&self, id: &str) -> Vec<Arc<SessionEntry>> {
        let indexes = self.among(&self.by_parent, |row_key| row_key.parent, id).iter();
        let mut children: Vec<_> = indexes.map(|index| self.contents.entries.at(*index)).collect();
        children.retain(|child| child.header().and_then(|it| it.parent.as_deref()) == Some(id));
        children.sort_by_key(|child| child.header().map(|header| header.created_at));
        children
    }

    pub fn count_subagents(&self, id: &str) -> usize {
        let indexes = self.among(&self.by_parent, |row_key| row_key.parent, id).iter();
        indexes.filter(|index| self.contents.entries.row_key(**index).is_subagent).count()
    }

    /// Those of `indexes`, which are sorted by `key`, whose key is the fingerprint of `id`.
    fn among<'s>(
        &self,
        indexes: &'s [EntryIndex],
        key: fn(&RowKey) -> u64,
        id: &str,
    ) -> &'s [EntryIndex] {
        let (wanted, key) =
            (fingerprint(id), |index: &EntryIndex| key(self.contents.entries.row_key(*index)));
        &indexes[indexes.partition_point(|index| key(index) < wanted)
            ..indexes.partition_point(|index| key(index) <= wanted)]
    }
}

/// The copy with the most events is shown, and among equals the one that lies where it belongs.
fn worth(entry: &SessionEntry) -> (u64, bool) {
    let is_in_place = entry.header().and_then(Location::of).as_ref() == Some(&entry.location);
    (entry.summary.events, is_in_place)
}
