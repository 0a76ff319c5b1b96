//! A summary of every log in a home, kept up to date by reading only what has changed.

mod cache;
mod scan;
mod summary;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dsh_home::{At, Folder, Home, Listing, Location, LogFile};
use dsh_log::{Child, Code, FORMAT, Header, Reader};
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::cache::{Cache, Packed};
pub use self::scan::{Depth, Scan};
pub use self::summary::Summary;
use crate::api::{Error, Job, Phase, Result};

/// Scans are stored this many at a time, which bounds memory and keeps a cancelled scan's work.
const BATCH: usize = 256;

/// One session's folder, and what its current log says.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub location: Location,
    pub log: LogFile,
    /// The subagents that an old log was read with.
    pub children: Vec<Child>,
    pub summary: Summary,
    #[serde(skip)]
    pub folder: Folder,
    #[serde(skip)]
    pub path: PathBuf,
}

impl Entry {
    /// Reads the folder at `path`, which need not be in a home; none if it holds no log.
    pub fn read(path: &Path, location: &Location) -> Result<Option<Self>> {
        let folder = Folder::read(path)?;
        Ok(folder.current().copied().map(|log| Self {
            location: location.clone(),
            summary: Scan::of(path, &log, &[]).summary,
            children: Vec::new(),
            path: path.to_owned(),
            log,
            folder,
        }))
    }

    /// The header, unless it failed its checksum and does not fit where it lies.
    pub fn header(&self) -> Option<&Header> {
        let fits = |header: &Header| Location::of(header).as_ref() == Some(&self.location);
        self.summary.header.as_ref().filter(|header| {
            !header.id.is_empty() && (!self.summary.has(Code::CorruptHeader) || fits(header))
        })
    }

    pub fn id(&self) -> String {
        self.header().map_or_else(|| self.location.id(), |header| header.id.clone())
    }

    pub fn cwd(&self) -> Option<&str> {
        self.header()?.cwd.as_deref()
    }

    /// The session that delegated to it, if it is a subagent.
    pub fn delegator(&self) -> Option<&str> {
        self.header().filter(|header| header.subagent)?.parent.as_deref()
    }

    pub fn log_path(&self) -> PathBuf {
        self.log.path_in(&self.path)
    }

    pub fn open(&self) -> Result<Reader<File>> {
        Ok(scan::open(&self.path, &self.log, &self.children).at(&self.log_path())?)
    }
}

/// All that a refresh found.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub entries: BTreeMap<Location, Arc<Entry>>,
    /// Session folders that hold something, but no log.
    pub without_log: BTreeMap<Location, Folder>,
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
    contents: Option<Contents>,
}

/// A log that has to be read.
struct Task {
    entry: Entry,
    /// What is known of the same file when it was shorter.
    earlier: Option<Arc<Entry>>,
}

impl Catalogue {
    pub fn new(home: &Home, cache_folder: &Path) -> Self {
        Self {
            home: home.clone(),
            cache: Mutex::new(Cache::new(home, cache_folder)),
            contents: None,
        }
    }

    pub fn refresh(&mut self, scope: Scope, job: &Job) -> Result<Contents> {
        let known = match &self.contents {
            Some(contents) => contents.entries.clone(),
            None => self
                .cache
                .get_mut()
                .entries()
                .into_iter()
                .map(|(location, entry)| (location, Arc::new(entry)))
                .collect(),
        };
        let (mut contents, locations) = match (scope, self.contents.clone()) {
            (Scope::Only(locations), Some(contents)) => (contents, locations),
            _ => {
                let Listing { locations, errors, .. } = Listing::read(self.home.sessions())?;
                let problems = errors.into_iter().map(Error::from).collect();
                (Contents { problems, ..Contents::default() }, locations)
            }
        };
        let tasks = self.compare(locations, &known, &mut contents);
        self.run(tasks, &mut contents, job)?;
        self.run(old_parents_to_reread(&contents), &mut contents, job)?;
        if known.keys().any(|location| !contents.entries.contains_key(location)) {
            self.cache.get_mut().keep_only(contents.entries.keys());
        }
        Ok(self.contents.insert(contents).clone())
    }

    /// Erases from the cache all sessions that have left the home, also those that only another
    /// process saw.
    pub fn erase_absent(&mut self) {
        self.cache
            .get_mut()
            .keep_only(self.contents.iter().flat_map(|contents| contents.entries.keys()));
    }

    pub fn depth(&mut self, entry: &Entry) -> Depth {
        let cache = self.cache.get_mut();
        cache.depth(entry).unwrap_or_else(|| {
            let Scan { summary, depth } = Scan::of(&entry.path, &entry.log, &entry.children);
            // The log may have grown, and a depth is only of use with the summary it goes with.
            if summary == entry.summary {
                cache.store(&[Packed::new(entry, &depth)]);
            }
            depth
        })
    }

    /// Keeps what is known of the folders that have not changed, and returns the others.
    fn compare(
        &self,
        locations: Vec<Location>,
        known: &BTreeMap<Location, Arc<Entry>>,
        contents: &mut Contents,
    ) -> Vec<Task> {
        let look = |location| {
            let path = self.home.session_folder(&location);
            (location, Folder::read(&path), path)
        };
        let mut tasks = Vec::new();
        for (location, folder, path) in locations.into_par_iter().map(look).collect::<Vec<_>>() {
            contents.entries.remove(&location);
            contents.without_log.remove(&location);
            let folder = folder.unwrap_or_else(|error| {
                contents.problems.push(error.into());
                Folder::default()
            });
            let Some(&log) = folder.current() else {
                contents
                    .without_log
                    .extend((!folder.others.is_empty()).then_some((location, folder)));
                continue;
            };
            match known.get(&location).filter(|known| known.summary.unreadable.is_none()) {
                Some(known) if known.folder == folder => {
                    _ = contents.entries.insert(location, known.clone())
                }
                Some(known) if known.log == log => {
                    contents
                        .entries
                        .insert(location, Arc::new(Entry { folder, path, ..Entry::clone(known) }));
                }
                known => {
                    let has_grown = |known: &&Arc<Entry>| {
                        (known.log.generation, known.log.identity) == (log.generation, log.identity)
                            && known.log.length < log.length
                    };
                    let children = known
                        .filter(|_| log.generation.version < FORMAT)
                        .map(|known| known.children.clone())
                        .unwrap_or_default();
                    let entry = Entry {
                        location,
                        log,
                        children,
                        summary: Summary::default(),
                        folder,
                        path,
                    };
                    tasks.push(Task { entry, earlier: known.filter(has_grown).cloned() });
                }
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
            Ok((entry.location.clone(), Arc::new(entry)))
        };
        let entries: Result<Vec<_>> = tasks.into_iter().par_bridge().map(read).collect();
        self.cache.lock().store(&unstored.into_inner());
        contents.entries.extend(entries?);
        Ok(())
    }

    fn read(&self, Task { entry, earlier }: Task) -> (Entry, Packed) {
        let extended = earlier.and_then(|earlier| {
            let depth = self
                .cache
                .lock()
                .depth(&earlier)
                .filter(|depth| depth.index.rows() == earlier.summary.events)?;
            Scan { summary: earlier.summary.clone(), depth }.extend(&entry.path, &entry.log)
        });
        let Scan { summary, depth } =
            extended.unwrap_or_else(|| Scan::of(&entry.path, &entry.log, &entry.children));
        let entry = Entry { summary, ..entry };
        let packed = Packed::new(&entry, &depth);
        (entry, packed)
    }
}

/// The events of an old log depend on its subagents, which are known only once all are read.
fn old_parents_to_reread(contents: &Contents) -> Vec<Task> {
    let mut children = HashMap::<&str, Vec<Child>>::new();
    for entry in contents.entries.values() {
        if let Some((parent, child)) = entry.delegator().zip(entry.summary.child.as_ref()) {
            children.entry(parent).or_default().push(child.clone());
        }
    }
    let old = contents.entries.values().filter(|entry| entry.summary.format < FORMAT);
    let stale = old.filter_map(|entry| {
        let children = children.get(entry.id().as_str()).cloned().unwrap_or_default();
        (children != entry.children)
            .then(|| Task { entry: Entry { children, ..Entry::clone(entry) }, earlier: None })
    });
    stale.collect()
}
