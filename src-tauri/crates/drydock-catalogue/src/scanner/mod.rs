//! A summary of every log in a home, kept up to date by reading only what has changed.

mod activity;
mod bookmark;
mod cache;
mod entries;
mod entry;
mod extension;
mod folder_changes;
mod follow;
mod id_index;
mod listener;
mod packed_entry;
mod partial;
mod scan;
mod staged;
mod summary;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Error, Job, Phase, Result};
use dsh_home::{Folder, Home, Location};
use parking_lot::Mutex;
use rayon::prelude::*;

pub use self::activity::{BilledRequest, LogActivity};
pub use self::bookmark::Bookmark;
use self::cache::{EncodedScan, ScanCache};
pub use self::cache::{cache_mark, cache_name, pack, seal, unpack};
pub use self::entries::{EntryIndex, SessionEntries};
pub use self::entry::SessionEntry;
pub use self::extension::LogExtension;
use self::folder_changes::{FolderChanges, FolderStat, folder_with_log};
use self::follow::GrownLog;
pub use self::id_index::IdIndex;
pub use self::listener::{LogListener, ScanListener};
use self::packed_entry::{EntryPacker, PackedEntry};
pub use self::packed_entry::{encode, fingerprint, log_key};
pub use self::scan::{PageIndex, Scan};
pub(crate) use self::summary::tokens_in;
pub use self::summary::{LogSummary, SECONDS_PER_PERIOD, SubagentInfo};

/// Scans are stored this many at a time, which bounds memory and keeps a cancelled scan's work.
const BATCH: usize = 256;

/// All that a refresh found.
#[derive(Debug, Clone, Default)]
pub struct HomeContents {
    pub entries: SessionEntries,
    /// Session folders that hold something, but no log.
    pub without_log: BTreeMap<Location, Folder>,
    /// Files and links that lie directly in a project's folder.
    pub loose_files: Vec<Location>,
    pub links: Vec<Location>,
    pub linked_projects: Vec<PathBuf>,
    pub problems: Vec<Error>,
}

pub enum RefreshScope {
    Everything,
    /// As `Everything`, trusting the time of each folder. It is for searches, not for plans.
    EverythingToRead,
    Only(Vec<Location>),
    /// As `Everything`, and each log is read from its start: bytes can rot while its length and
    /// its time stay the same.
    EveryByte,
    /// Likewise, for only these.
    EveryByteOf(Vec<Location>),
}

pub struct Scanner {
    home: Home,
    cache: Mutex<ScanCache>,
    packer: EntryPacker,
    /// None until the first refresh.
    contents: Option<Arc<HomeContents>>,
    followed: HashMap<Location, GrownLog>,
}

impl Scanner {
    pub fn new(home: &Home, cache_folder: &Path) -> Self {
        Self {
            home: home.clone(),
            cache: Mutex::new(ScanCache::new(home, cache_folder)),
            packer: EntryPacker::new(home.sessions()),
            contents: None,
            followed: HashMap::new(),
        }
    }

    pub fn refresh(
        &mut self,
        scope: RefreshScope,
        listener: Option<&dyn ScanListener>,
        job: &Job,
    ) -> Result<Arc<HomeContents>> {
        self.settle_followed();
        let (root, cache, packer) = (self.home.sessions(), &self.cache, &self.packer);
        let trusts_cache = !matches!(scope, RefreshScope::EveryByte | RefreshScope::EveryByteOf(_));
        let last = &self.contents;
        let recall = || match last {
            Some(earlier) => earlier.entries.rows().to_vec(),
            None => cache.lock().rows(packer),
        };
        let FolderChanges { contents, changed, outdated } = match (scope, &self.contents) {
            (RefreshScope::EveryByteOf(locations), Some(earlier)) => {
                let mut earlier = HomeContents::clone(earlier);
                for location in &locations {
                    earlier.entries.index(location).map(|index| earlier.entries.remove(index));
                }
                FolderChanges::of_some(root, &earlier, locations)
            }
            _ if !trusts_cache => FolderChanges::of_all(root, Vec::new)?,
            (RefreshScope::Only(locations), Some(earlier)) => {
                FolderChanges::of_some(root, earlier, locations)
            }
            (RefreshScope::EverythingToRead, _) => FolderChanges::by_times(root, recall)?,
            _ => FolderChanges::of_all(root, recall)?,
        };
        let contents = Mutex::new(contents);
        let read = |FolderStat { location, .. }: &FolderStat| {
            let path = location.under(root);
            let (names_time, folder) =
                (Folder::names_time(&path), folder_with_log(root, location, &contents)?);
            let entry = SessionEntry {
                names_time,
                ..SessionEntry::unread(path, location.clone(), folder)?
            };
            Some(if trusts_cache {
                self.catch_up(entry, listener)
            } else {
                (Scan::of(&entry), entry)
            })
        };
        let rows = self.read_all(&changed, |stat| stat.bytes, read, job)?;
        let mut contents = contents.into_inner();
        let entries = &mut contents.entries;
        entries.extend(rows);
        let reread = |(index, children): &(EntryIndex, Vec<SubagentInfo>)| {
            let known = Arc::unwrap_or_clone(entries.at(*index));
            let entry = SessionEntry { children: children.clone(), ..known };
            Some((Scan::of(&entry), entry))
        };
        let size = |(index, _): &(EntryIndex, _)| entries.row_key(*index).log.length;
        entries.extend(self.read_all(&old_parents_to_reread(entries), size, reread, job)?);
        if !trusts_cache
            || outdated.iter().any(|row| entries.index(&row.unpack(root).location).is_none())
        {
            self.cache.get_mut().keep_only(entries.iter());
        }
        Ok(self.contents.insert(Arc::new(contents)).clone())
    }

    /// Erases from the cache all sessions that have left the home, also those that only another
    /// process saw.
    pub fn erase_absent(&mut self) {
        let present = self.contents.iter().flat_map(|contents| contents.entries.iter());
        self.cache.get_mut().keep_only(present);
    }

    pub fn page_index(&mut self, entry: &SessionEntry) -> Arc<PageIndex> {
        if let Some(followed) = self.followed.get(&entry.location)
            && followed.entry.log == entry.log
        {
            return followed.page_index.clone();
        }
        let cache = self.cache.get_mut();
        Arc::new(cache.page_index(entry).unwrap_or_else(|| {
            let Scan { summary, page_index, activity, resume } = Scan::of(entry);
            // The log may have grown, and a depth is only of use with the summary it goes with.
            if summary == entry.summary {
                cache.store(&[EncodedScan::new(entry, &page_index, &activity, resume.as_ref())]);
            }
            page_index
        }))
    }

    /// That of the log as it is now, if it has grown since `entry`.
    pub fn activity(&mut self, entry: &SessionEntry) -> LogActivity {
        if let Some(followed) = self.followed.get(&entry.location) {
            return followed.activity.clone();
        }
        self.cache.get_mut().activity(entry).unwrap_or_else(|| Scan::of(entry).activity)
    }

    /// Does `tasks` side by side, and stores what each has read.
    fn read_all<Task: Sync>(
        &self,
        tasks: &[Task],
        size: impl Fn(&Task) -> u64,
        read: impl Fn(&Task) -> Option<(Scan, SessionEntry)> + Sync,
        job: &Job,
    ) -> Result<Vec<(Location, PackedEntry)>> {
        let unstored = Mutex::new(Vec::new());
        let rows = job.map_in_parallel(Phase::Reading, tasks, size, |task| {
            let (Scan { summary, page_index, activity, resume }, entry) = read(task)?;
            let entry = SessionEntry { summary, ..entry };
            let encoded = EncodedScan::new(&entry, &page_index, &activity, resume.as_ref());
            let row = self.packer.pack(&entry);
            let mut batch = unstored.lock();
            batch.push(encoded);
            if batch.len() == BATCH {
                let full = std::mem::take(&mut *batch);
                drop(batch);
                self.cache.lock().store(&full);
            }
            Some((entry.location, row))
        });
        self.cache.lock().store(&unstored.into_inner());
        Ok(rows?.into_iter().flatten().collect())
    }

    /// Reads as little of its log as the cache allows.
    fn catch_up(
        &self,
        mut entry: SessionEntry,
        listener: Option<&dyn ScanListener>,
    ) -> (Scan, SessionEntry) {
        let file = |entry: &SessionEntry| (entry.log.generation, entry.log.identity, entry.older);
        let earlier = self.cache.lock().entry(&entry.location);
        let earlier =
            earlier.filter(|it| it.summary.unreadable.is_none() && file(it) == file(&entry));
        let scan = earlier.and_then(|earlier| {
            let scan = self.cache.lock().scan(&earlier);
            entry.children = earlier.children;
            match scan? {
                scan if earlier.log == entry.log => Some(scan),
                scan if earlier.log.length < entry.log.length => scan.extend(&entry),
                _ => None,
            }
        });
        (scan.unwrap_or_else(|| Scan::with_listener(&entry, listener)), entry)
    }
}

/// The events of an old log depend on its subagents, which are known only once all are read.
fn old_parents_to_reread(entries: &SessionEntries) -> Vec<(EntryIndex, Vec<SubagentInfo>)> {
    let old: Vec<_> = entries.row_keys().filter(|(_, row_key)| row_key.is_old).collect();
    let ids: HashSet<_> = old.iter().map(|(_, row_key)| row_key.id).collect();
    let mut subagents = HashMap::<_, Vec<_>>::new();
    for (index, row_key) in
        entries.row_keys().filter(|(_, it)| it.is_subagent && ids.contains(&it.parent))
    {
        subagents.entry(row_key.parent).or_default().push(index);
    }
    let stale = old.into_par_iter().filter_map(|(index, row_key)| {
        let parent = entries.at(index);
        let (id, indexes) = (parent.id(), subagents.get(&row_key.id).into_iter().flatten());
        let own = indexes.map(|index| entries.at(*index)).filter(|it| it.delegator() == Some(&id));
        let children: Vec<_> =
            own.filter_map(|it| it.summary.subagent_info.as_deref().cloned()).collect();
        (children != parent.children).then_some((index, children))
    });
    stale.collect()
}
