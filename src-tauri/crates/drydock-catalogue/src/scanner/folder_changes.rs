//! Finds the folders that are not as the catalogue knows them, without opening any log.

use std::path::Path;

use drydock_base::api::{Error, Result};
use dsh_home::{Folder, Listing, Location};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::packed_entry::{PackedEntry, RowKey, signature};
use super::{HomeContents, SessionEntries};

pub(super) struct FolderChanges {
    /// Without the entries that have changed.
    pub contents: HomeContents,
    pub changed: Vec<FolderStat>,
    /// What was known, and is so no longer.
    pub outdated: Vec<PackedEntry>,
}

/// A folder that holds a log.
pub(super) struct FolderStat {
    pub location: Location,
    pub bytes: u64,
    signature: u64,
}

impl FolderStat {
    fn at(root: &Path, location: Location, contents: &Mutex<HomeContents>) -> Option<Self> {
        let folder = folder_with_log(root, &location, contents)?;
        Some(Self { bytes: folder.bytes, signature: signature(&location, &folder), location })
    }

    /// A log that could not be read is tried again each time.
    fn confirms(&self, row_key: &RowKey) -> bool {
        row_key.signature == self.signature && row_key.is_readable
    }
}

impl FolderChanges {
    /// `recall` runs while the folders are looked at.
    pub fn of_all(root: &Path, recall: impl FnOnce() -> Vec<PackedEntry> + Send) -> Result<Self> {
        let (mut known, looked) = rayon::join(recall, || look_at_all(root));
        let (mut contents, stats) = looked?;
        known.sort_unstable_by_key(|row| row.row_key.signature);
        let mut is_confirmed = vec![false; known.len()];
        let (mut rows, mut changed) = (Vec::with_capacity(known.len()), Vec::new());
        for stat in stats {
            match known.binary_search_by_key(&stat.signature, |row| row.row_key.signature) {
                Ok(at) if stat.confirms(&known[at].row_key) => {
                    is_confirmed[at] = true;
                    rows.push(known[at].clone());
                }
                _ => changed.push(stat),
            }
        }
        contents.entries = SessionEntries::new(root, rows);
        let outdated = known.into_iter().zip(is_confirmed).filter(|(_, is_so)| !is_so);
        Ok(Self { contents, changed, outdated: outdated.map(|(row, _)| row).collect() })
    }

    /// All but `locations` is taken to be as in `earlier`.
    pub fn of_some(root: &Path, earlier: &HomeContents, locations: Vec<Location>) -> Self {
        let contents = Mutex::new(earlier.clone());
        let (mut changed, mut outdated) = (Vec::new(), Vec::new());
        for location in locations {
            contents.lock().without_log.remove(&location);
            let index = contents.lock().entries.index(&location);
            let stat = FolderStat::at(root, location, &contents);
            let entries = &mut contents.lock().entries;
            let is_confirmed =
                |index| stat.as_ref().is_some_and(|it| it.confirms(entries.row_key(index)));
            if !index.is_some_and(is_confirmed) {
                outdated.extend(index.map(|index| entries.remove(index)));
                changed.extend(stat);
            }
        }
        Self { contents: contents.into_inner(), changed, outdated }
    }
}

/// The contents without their entries, and each folder that holds a log, by location.
fn look_at_all(root: &Path) -> Result<(HomeContents, Vec<FolderStat>)> {
    let Listing { locations, loose_files, links, linked_projects, errors } = Listing::read(root)?;
    let contents = Mutex::new(HomeContents {
        loose_files,
        links,
        linked_projects,
        problems: errors.into_iter().map(Error::from).collect(),
        ..HomeContents::default()
    });
    // Small pieces, so that the core that has read the cache finds some left.
    let locations = locations.into_par_iter().with_max_len(256);
    let stats = locations.map(|location| FolderStat::at(root, location, &contents));
    let stats = stats.collect::<Vec<_>>().into_iter().flatten().collect();
    let mut contents = contents.into_inner();
    // They came in no order, and a watcher compares one look with the next.
    contents.problems.sort_by_cached_key(Error::to_string);
    Ok((contents, stats))
}

/// Any other folder is noted in `contents`.
pub(super) fn folder_with_log(
    root: &Path,
    location: &Location,
    contents: &Mutex<HomeContents>,
) -> Option<Folder> {
    match Folder::read(&location.under(root)) {
        Ok(folder) if folder.current().is_some() => return Some(folder),
        Ok(folder) if folder.others.is_empty() => {}
        Ok(folder) => _ = contents.lock().without_log.insert(location.clone(), folder),
        Err(error) => contents.lock().problems.push(error.into()),
    }
    None
}
