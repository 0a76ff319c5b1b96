//! A summary of every log in a home, kept up to date by reading only what has changed.

mod bookmark;
mod cache;
mod entry;
mod follow;
mod scan;
mod summary;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dsh_home::{FileError, Folder, Home, Listing, Location};
use dsh_log::FORMAT;
use parking_lot::Mutex;
use rayon::prelude::*;

pub use self::bookmark::Bookmark;
pub use self::cache::cache_name;
use self::cache::{Cache, Packed};
pub use self::entry::Entry;
use self::follow::Followed;
pub use self::scan::{Depth, Scan};
pub use self::summary::{Kin, SECONDS_PER_SPELL, Summary};
use crate::api::{Error, Job, Phase, Result};

/// Scans are stored this many at a time, which bounds memory and keeps a cancelled scan's work.
const BATCH: usize = 256;

/// All that a refresh found.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub entries: BTreeMap<Location, Arc<Entry>>,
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
}

pub struct Catalogue {
    home: Home,
    cache: Mutex<Cache>,
    /// None until the first refresh.
    contents: Option<Arc<Contents>>,
    followed: HashMap<Location, Followed>,
}

/// A log that has to be read.
struct Task {
    entry: Box<Entry>,
    /// What is known of the same file when it was shorter.
    earlier: Option<Arc<Entry>>,
}

impl Catalogue {
    pub fn new(home: &Home, cache_folder: &Path) -> Self {
        Self {
            home: home.clone(),
            cache: Mutex::new(Cache::new(home, cache_folder)),
            contents: None,
            followed: HashMap::new(),
        }
    }

    pub fn refresh(&mut self, scope: Scope, job: &Job) -> Result<Arc<Contents>> {
        self.settle_followed();
        let (earlier, cache, home) = (self.contents.clone(), &self.cache, &self.home);
        let look = || -> Result<_> {
            let (contents, locations) = match (scope, &earlier) {
                (Scope::Only(locations), Some(earlier)) => (Contents::clone(earlier), locations),
                _ => list(home)?,
            };
            let read =
                |location: Location| (Folder::read(&home.session_folder(&location)), location);
            Ok((contents, locations.into_par_iter().map(read).collect()))
        };
        let recall = || match &earlier {
            Some(earlier) => earlier.entries.clone(),
            None => cache.lock().entries(),
        };
        let (mut known, looked) = rayon::join(recall, look);
        let (mut contents, folders) = looked?;
        let tasks = self.compare(folders, &mut known, &mut contents);
        self.run(tasks, &mut contents, job)?;
        self.run(old_parents_to_reread(&contents), &mut contents, job)?;
        if known.keys().any(|location| !contents.entries.contains_key(location)) {
            self.cache.get_mut().keep_only(contents.entries.keys());
        }
        Ok(self.contents.insert(Arc::new(contents)).clone())
    }

    /// Erases from the cache all sessions that have left the home, also those that only another
    /// process saw.
    pub fn erase_absent(&mut self) {
        self.cache
            .get_mut()
            .keep_only(self.contents.iter().flat_map(|contents| contents.entries.keys()));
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

    /// Keeps what is known of the folders that have not changed, and returns the others.
    fn compare(
        &self,
        folders: Vec<(Result<Folder, FileError>, Location)>,
        known: &mut BTreeMap<Location, Arc<Entry>>,
        contents: &mut Contents,
    ) -> Vec<Task> {
        let mut tasks = Vec::new();
        for (folder, location) in folders {
            contents.entries.remove(&location);
            contents.without_log.remove(&location);
            let folder = folder.unwrap_or_else(|error| {
                contents.problems.push(error.into());
                Folder::default()
            });
            if folder.current().is_none() {
                contents
                    .without_log
                    .extend((!folder.others.is_empty()).then_some((location, folder)));
                continue;
            }
            let known = known.get_mut(&location).filter(|known| known.summary.unreadable.is_none());
            if let Some(known) = known.as_deref().filter(|known| known.folder == folder) {
                contents.entries.insert(known.location.clone(), known.clone());
                continue;
            }
            let path = self.home.session_folder(&location);
            let Some(mut entry) = Entry::unread(path, location.clone(), folder) else { continue };
            let known = known.filter(|known| {
                (known.log.generation, known.log.identity, known.older)
                    == (entry.log.generation, entry.log.identity, entry.older)
            });
            entry.children = known.as_ref().map(|known| known.children.clone()).unwrap_or_default();
            match known {
                Some(known) if known.log == entry.log => {
                    // The cache does not hold these.
                    let Entry { folder, path, file, .. } = Arc::make_mut(known);
                    (*folder, *path, *file) = (entry.folder, entry.path, entry.file);
                    contents.entries.insert(known.location.clone(), known.clone());
                }
                _ => tasks.push(Task {
                    earlier: known.filter(|known| known.log.length < entry.log.length).cloned(),
                    entry: Box::new(entry),
                }),
            }
        }
        tasks
    }

    fn run(&self, mut tasks: Vec<Task>, contents: &mut Contents, job: &Job) -> Result<()> {
        // The largest first, so that no core is left with one of them at the end.
        tasks.sort_by_key(|task| std::cmp::Reverse(task.entry.log.length));
        let (total, done) = (tasks.len(), AtomicUsize::new(0));
        let unstored = Mutex::new(Vec::new());
        let read = |task| {
            job.proceed()?;
            let (entry, packed) = self.read(task);
            let mut unstored = unstored.lock();
            unstored.push(packed);
            if unstored.len() == BATCH {
                self.cache.lock().store(&std::mem::take(&mut *unstored));
            }
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed) + 1, total)?;
            Ok((entry.location.clone(), Arc::from(entry)))
        };
        let entries: Result<Vec<_>> = tasks.into_iter().par_bridge().map(read).collect();
        self.cache.lock().store(&unstored.into_inner());
        contents.entries.extend(entries?);
        Ok(())
    }

    fn read(&self, Task { mut entry, earlier }: Task) -> (Box<Entry>, Packed) {
        let earlier = earlier.and_then(|earlier| self.cache.lock().scan(&earlier));
        let extended = earlier.and_then(|earlier| earlier.extend(&entry));
        let Scan { summary, depth, resume } = extended.unwrap_or_else(|| Scan::of(&entry));
        entry.summary = summary;
        let packed = Packed::new(&entry, &depth, resume.as_ref());
        (entry, packed)
    }
}

/// All but the sessions, and where those are.
fn list(home: &Home) -> Result<(Contents, Vec<Location>)> {
    let Listing { locations, loose_files, links, linked_projects, errors } =
        Listing::read(home.sessions())?;
    let problems = errors.into_iter().map(Error::from).collect();
    Ok((
        Contents { loose_files, links, linked_projects, problems, ..Contents::default() },
        locations,
    ))
}

/// The events of an old log depend on its subagents, which are known only once all are read.
fn old_parents_to_reread(contents: &Contents) -> Vec<Task> {
    let mut children = HashMap::<&str, Vec<Kin>>::new();
    for entry in contents.entries.values() {
        if let Some((parent, child)) = entry.delegator().zip(entry.summary.kin.as_deref()) {
            children.entry(parent).or_default().push(child.clone());
        }
    }
    let old = contents.entries.values().filter(|entry| entry.summary.format < FORMAT);
    let stale = old.filter_map(|entry| {
        let children = children.get(entry.id().as_str()).cloned().unwrap_or_default();
        (children != entry.children).then(|| Task {
            entry: Box::new(Entry { children, ..Entry::clone(entry) }),
            earlier: None,
        })
    });
    stale.collect()
}
