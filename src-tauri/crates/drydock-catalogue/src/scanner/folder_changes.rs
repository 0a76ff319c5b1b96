//! Finds the folders that are not as the catalogue knows them, without opening any log.

use std::path::Path;

use drydock_base::api::{Error, Result};
use dsh_home::names::Generation;
use dsh_home::{Folder, Listing, Location, LogFile};
use dsh_log::Encoding;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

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
        let usual = Generation::current(Encoding::Zstd);
        let usual_name = usual.to_string();
        // The usual log is asked for right after its folder, while the path is in the processor's cache.
        let look = |location: Location| {
            let mut path = location.under(root);
            let names = Folder::names_time(&path).map(|time| names_signature(&location, time));
            path.push(&usual_name);
            Some((names, names.and_then(|_| LogFile::read(usual, &path).ok()), location))
        };
        let (known, looked) = rayon::join(recall, || {
            let (contents, locations) = list(root)?;
            Ok::<_, Error>((contents, in_parallel(locations, look)))
        });
        let (contents, folders) = looked?;
        let row_keys = known.iter().map(|row| &row.row_key);
        let by_names: FxHashMap<_, _> =
            row_keys.filter_map(|it| Some((it.names_signature?, it))).collect();
        let stats = in_parallel(folders, |(names, usual_log, location)| {
            if let Some(&&RowKey { log, signature, .. }) = names.and_then(|it| by_names.get(&it)) {
                let now = usual_log.or_else(|| {
                    LogFile::read(log.generation, &log.path_in(&location.under(root))).ok()
                });
                if now == Some(log) {
                    return Some(FolderStat { location, bytes: log.length, signature });
                }
            }
            FolderStat::at(root, location, &contents)
        });
        Ok(Self::between(root, known, contents.into_inner(), stats))
    }

    fn between(
        root: &Path,
        known: Vec<PackedEntry>,
        mut contents: HomeContents,
        stats: Vec<FolderStat>,
    ) -> Self {
        // They came in no order, and a watcher compares one look with the next.
        contents.problems.sort_by_cached_key(Error::to_string);
        let places: FxHashMap<_, _> =
            known.iter().map(|row| row.row_key.signature).zip(0_usize..).collect();
        let mut unconfirmed: Vec<_> = known.into_iter().map(Some).collect();
        let (mut rows, mut changed) = (Vec::with_capacity(unconfirmed.len()), Vec::new());
        for stat in stats {
            let row = places.get(&stat.signature).map(|place| &mut unconfirmed[*place]);
            match row.and_then(|row| row.take_if(|row| stat.confirms(&row.row_key))) {
                Some(row) => rows.push(row),
                None => changed.push(stat),
            }
        }
        contents.entries = SessionEntries::new(root, rows);
        Self { contents, changed, outdated: unconfirmed.into_iter().flatten().collect() }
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
