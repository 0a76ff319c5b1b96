//! A summary of every log in a home, kept up to date by reading only what has changed.

mod bookmark;
mod cache;
mod entries;
mod entry;
mod follow;
mod roll;
mod row;
mod scan;
mod summary;
mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dsh_home::{Folder, Home, Location};
use parking_lot::Mutex;
use rayon::prelude::*;

pub use self::bookmark::Bookmark;
use self::cache::{Cache, Packed};
pub use self::cache::{cache_mark, cache_name};
pub use self::entries::{Entries, Slot};
pub use self::entry::Entry;
use self::follow::Followed;
pub use self::roll::Roll;
pub use self::row::fingerprint;
use self::row::{Packer, Row};
pub use self::scan::{Depth, Scan};
pub use self::summary::{Kin, SECONDS_PER_SPELL, Summary};
use self::survey::{Glance, Survey, folder_with_log};
use crate::api::{Error, Job, Phase, Result};

/// Scans are stored this many at a time, which bounds memory and keeps a cancelled scan's work.
const BATCH: usize = 256;

/// All that a refresh found.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub entries: Entries,
    /// Session folders that hold something, but no log.
    pub without_log: BTreeMap<Location, Folder>,
    /// Files and links that lie directly in a project's folder.
    pub loose_files: Vec<Location>,
    pub links: Vec<Location>,
    pub linked_projects: Vec<PathBuf>,
    pub problems: Vec<Error>,
}

pub enum Scope {
    Everything,
    Only(Vec<Location>),
    /// As `Everything`, and each log is read from its start: bytes can rot while its length and
    /// its time stay the same.
    EveryByte,
    /// Likewise, for only these.
    EveryByteOf(Vec<Location>),
}

pub struct Catalogue {
    home: Home,
    cache: Mutex<Cache>,
    packer: Packer,
    /// None until the first refresh.
    contents: Option<Arc<Contents>>,
    followed: HashMap<Location, Followed>,
}

impl Catalogue {
    pub fn new(home: &Home, cache_folder: &Path) -> Self {
        Self {
            home: home.clone(),
            cache: Mutex::new(Cache::new(home, cache_folder)),
            packer: Packer::new(home.sessions()),
            contents: None,
            followed: HashMap::new(),
        }
    }

    pub fn refresh(&mut self, scope: Scope, job: &Job) -> Result<Arc<Contents>> {
        self.settle_followed();
        let (root, cache, packer) = (self.home.sessions(), &self.cache, &self.packer);
        let trusts_cache = matches!(scope, Scope::Everything | Scope::Only(_));
        let Survey { contents, mut changed, outdated } = match (scope, &self.contents) {
            (Scope::EveryByteOf(locations), Some(earlier)) => {
                let mut earlier = Contents::clone(earlier);
                for location in &locations {
                    earlier.entries.slot(location).map(|slot| earlier.entries.remove(slot));
                }
                Survey::of_some(root, &earlier, locations)
            }
            _ if !trusts_cache => Survey::of_all(root, Vec::new)?,
            (Scope::Only(locations), Some(earlier)) => Survey::of_some(root, earlier, locations),
            (_, Some(earlier)) => Survey::of_all(root, || earlier.entries.rows().to_vec())?,
            (_, None) => Survey::of_all(root, || cache.lock().rows(packer))?,
        };
        // The largest first, so that no core is left with one of them at the end.
        changed.sort_unstable_by_key(|glance| std::cmp::Reverse(glance.bytes));
        let contents = Mutex::new(contents);
        let rows = self.run(changed, job, |Glance { location, .. }| {
            let folder = folder_with_log(root, &location, &contents)?;
            let entry = Entry::unread(location.under(root), location, folder)?;
            Some(if trusts_cache { self.catch_up(entry) } else { (Scan::of(&entry), entry) })
        })?;
        let mut contents = contents.into_inner();
        let entries = &mut contents.entries;
        entries.extend(rows);
        entries.extend(self.run(old_parents_to_reread(entries), job, |(slot, children)| {
            let entry = Entry { children, ..Arc::unwrap_or_clone(entries.at(slot)) };
            Some((Scan::of(&entry), entry))
        })?);
        if !trusts_cache
            || outdated.iter().any(|row| entries.slot(&row.unpack(root).location).is_none())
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

    pub fn depth(&mut self, entry: &Entry) -> Arc<Depth> {
        if let Some(followed) = self.followed.get(&entry.location)
            && followed.entry.log == entry.log
        {
            return followed.depth.clone();
        }
        let cache = self.cache.get_mut();
        Arc::new(cache.depth(entry).unwrap_or_else(|| {
            let Scan { summary, depth, resume } = Scan::of(entry);
            // The log may have grown, and a depth is only of use with the summary it goes with.
            if summary == entry.summary {
                cache.store(&[Packed::new(entry, &depth, resume.as_ref())]);
            }
            depth
        }))
    }

    /// Does `tasks` side by side, and stores what each has read.
    fn run<Task: Send>(
        &self,
        tasks: Vec<Task>,
        job: &Job,
        read: impl Fn(Task) -> Option<(Scan, Entry)> + Sync,
    ) -> Result<Vec<(Location, Row)>> {
        let (total, done) = (tasks.len(), AtomicUsize::new(0));
        let (rows, unstored) = (Mutex::new(Vec::with_capacity(total)), Mutex::new(Vec::new()));
        let result = tasks.into_iter().par_bridge().try_for_each(|task| {
            job.proceed()?;
            if let Some((Scan { summary, depth, resume }, entry)) = read(task) {
                let entry = Entry { summary, ..entry };
                let (row, packed) =
                    (self.packer.pack(&entry), Packed::new(&entry, &depth, resume.as_ref()));
                rows.lock().push((entry.location, row));
                let mut unstored = unstored.lock();
                unstored.push(packed);
                if unstored.len() == BATCH {
                    self.cache.lock().store(&std::mem::take(&mut *unstored));
                }
            }
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed) + 1, total)
        });
        self.cache.lock().store(&unstored.into_inner());
        result.map(|()| rows.into_inner())
    }

    /// Reads as little of its log as the cache allows.
    fn catch_up(&self, mut entry: Entry) -> (Scan, Entry) {
        let file = |entry: &Entry| (entry.log.generation, entry.log.identity, entry.older);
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
        (scan.unwrap_or_else(|| Scan::of(&entry)), entry)
    }
}

/// The events of an old log depend on its subagents, which are known only once all are read.
fn old_parents_to_reread(entries: &Entries) -> Vec<(Slot, Vec<Kin>)> {
    let old: Vec<_> = entries.cards().filter(|(_, card)| card.is_old).collect();
    let ids: HashSet<_> = old.iter().map(|(_, card)| card.id).collect();
    let mut subagents = HashMap::<_, Vec<_>>::new();
    for (slot, card) in entries.cards().filter(|(_, it)| it.is_subagent && ids.contains(&it.parent))
    {
        subagents.entry(card.parent).or_default().push(slot);
    }
    let stale = old.into_par_iter().filter_map(|(slot, card)| {
        let parent = entries.at(slot);
        let (id, slots) = (parent.id(), subagents.get(&card.id).into_iter().flatten());
        let own = slots.map(|slot| entries.at(*slot)).filter(|it| it.delegator() == Some(&id));
        let children: Vec<_> = own.filter_map(|it| it.summary.kin.as_deref().cloned()).collect();
        (children != parent.children).then_some((slot, children))
    });
    stale.collect()
}
