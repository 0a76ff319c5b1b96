//! Finds the folders that are not as the catalogue knows them, without opening any log.

use std::collections::HashMap;
use std::path::Path;

use drydock_base::api::{Error, Result};
use dsh_home::{Folder, Listing, Location, LogFile};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::packed_entry::{PackedEntry, RowKey, names_signature, signature};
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
        let (known, looked) = rayon::join(recall, || {
            let (contents, locations) = list(root)?;
            let stats =
                in_parallel(locations, |location| FolderStat::at(root, location, &contents));
            Ok::<_, Error>((contents, stats))
        });
        let (contents, stats) = looked?;
        Ok(Self::between(root, known, contents.into_inner(), stats))
    }

    /// As [`Self::of_all`], but a folder is not listed if its time says that it has the same names,
    /// and its log is as it was. That takes a third of the system calls.
    pub fn by_times(root: &Path, recall: impl FnOnce() -> Vec<PackedEntry> + Send) -> Result<Self> {
        let (known, looked) = rayon::join(recall, || {
            let (contents, locations) = list(root)?;
            let with_time =
                |location: Location| Some((Folder::names_time(&location.under(root)), location));
            Ok::<_, Error>((contents, in_parallel(locations, with_time)))
        });
        let (contents, folders) = looked?;
        let row_keys = known.iter().map(|row| &row.row_key);
        let by_names: HashMap<_, _> =
            row_keys.filter_map(|it| Some((it.names_signature?, it))).collect();
        let stats = in_parallel(folders, |(time, location)| {
            if let Some(time) = time
                && let Some(&&RowKey { log, signature, .. }) =
                    by_names.get(&names_signature(&location, time))
                && LogFile::read(log.generation, &log.path_in(&location.under(root)))
                    .is_ok_and(|now| now == log)
            {
                return Some(FolderStat { location, bytes: log.length, signature });
            }
            FolderStat::at(root, location, &contents)
        });
        Ok(Self::between(root, known, contents.into_inner(), stats))
    }

    fn between(
        root: &Path,
        mut known: Vec<PackedEntry>,
        mut contents: HomeContents,
        stats: Vec<FolderStat>,
    ) -> Self {
        // They came in no order, and a watcher compares one look with the next.
        contents.problems.sort_by_cached_key(Error::to_string);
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
        Self { contents, changed, outdated: outdated.map(|(row, _)| row).collect() }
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

/// The contents without their entries, and the folders of sessions, in order.
fn list(root: &Path) -> Result<(Mutex<HomeContents>, Vec<Location>)> {
    let Listing { locations, loose_files, links, linked_projects, errors } = Listing::read(root)?;
    let contents = Mutex::new(HomeContents {
        loose_files,
        links,
        linked_projects,
        problems: errors.into_iter().map(Error::from).collect(),
        ..HomeContents::default()
    });
    Ok((contents, locations))
}

/// In small pieces, so that the core that has read the cache finds some left.
fn in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Option<U> + Send + Sync,
) -> Vec<U> {
    let results: Vec<_> = items.into_par_iter().with_max_len(256).map(work).collect();
    results.into_iter().flatten().collect()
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
