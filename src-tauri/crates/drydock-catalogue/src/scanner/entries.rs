//! The entries of a home, in the order of their locations.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::Result;
use dsh_home::{Location, files};

use super::SessionEntry;
use super::packed_entry::{PackedEntry, RowKey};

/// An entry's number in one [`SessionEntries`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryIndex(u32);

/// Each entry is unpacked when it is asked for, so to go through a home takes little memory.
#[derive(Debug, Clone, Default)]
pub struct SessionEntries {
    root: PathBuf,
    rows: Vec<PackedEntry>,
}

impl SessionEntries {
    pub(super) fn new(root: &Path, rows: Vec<PackedEntry>) -> Self {
        Self { root: root.to_owned(), rows }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn at(&self, index: EntryIndex) -> Arc<SessionEntry> {
        self.rows[index.0 as usize].unpack(&self.root)
    }

    pub fn row_key(&self, index: EntryIndex) -> &RowKey {
        &self.rows[index.0 as usize].row_key
    }

    pub fn row_keys(&self) -> impl Iterator<Item = (EntryIndex, &RowKey)> {
        (0..).map(EntryIndex).zip(self.rows.iter().map(|row| &row.row_key))
    }

    pub fn iter(&self) -> impl Iterator<Item = Arc<SessionEntry>> {
        self.row_keys().map(|(index, _)| self.at(index))
    }

    pub fn index(&self, location: &Location) -> Option<EntryIndex> {
        self.search(location).ok().map(|at| EntryIndex(at as u32))
    }

    pub fn get(&self, location: &Location) -> Option<Arc<SessionEntry>> {
        self.index(location).map(|index| self.at(index))
    }

    /// Like [`Self::get`], for a location that was planned: on a disk that ignores case, the
    /// session went into a project's folder of another spelling, if there was one.
    pub fn get_as_stored(&self, location: &Location) -> Option<Arc<SessionEntry>> {
        self.get(location).or_else(|| {
            let project = files::real_path(&self.root.join(location.project())).ok()?;
            self.get(&Location::new(project.file_name()?.to_str()?, location.name())?)
        })
    }

    /// Each takes the place of any other at its location.
    pub(super) fn extend(&mut self, mut rows: Vec<(Location, PackedEntry)>) {
        if rows.is_empty() {
            return;
        }
        rows.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        let spots: Vec<_> = rows.iter().map(|(location, _)| self.search(location)).collect();
        let mut earlier = std::mem::take(&mut self.rows).into_iter();
        let count = earlier.len();
        self.rows.reserve_exact(count + rows.len());
        for ((_, row), spot) in rows.into_iter().zip(spots) {
            let (Ok(at) | Err(at)) = spot;
            let before = at - (count - earlier.len());
            self.rows.extend(earlier.by_ref().take(before));
            if spot.is_ok() {
                earlier.next();
            }
            self.rows.push(row);
        }
        self.rows.extend(earlier);
    }

    pub(super) fn remove(&mut self, index: EntryIndex) -> PackedEntry {
        self.rows.remove(index.0 as usize)
    }

    pub(super) fn rows(&self) -> &[PackedEntry] {
        &self.rows
    }

    fn search(&self, location: &Location) -> Result<usize, usize> {
        self.rows.binary_search_by(|row| row.unpack(&self.root).location.cmp(location))
    }
}
