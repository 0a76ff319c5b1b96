//! Reads into the index what it lacks.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use dsh_home::LogFile;
use dsh_log::Reader;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use text_index::{Change, Draft, EVERY_KEY, Key, Store};

use super::index::{Index, Result};
use super::source::Source;
use crate::api::{Error, Indexed, Job, Phase};
use crate::catalogue::Bookmark;
use crate::transcript::{Passage, Passages};

/// What has been read is stored after this much, which bounds memory and lets searches see it.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_TIME: Duration = Duration::from_millis(250);

type Stamps = HashMap<Key, Vec<u8>>;

/// The label of a passage. Its kind is its lane.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub entry: String,
    pub time: i64,
}

/// What a document was made from.
#[derive(Serialize, Deserialize)]
struct Stamp {
    log: LogFile,
    /// False if reading it failed on the way.
    is_whole: bool,
    rows: u64,
    /// At or before the last of those rows. None if the log is damaged or in another format.
    bookmark: Option<Bookmark>,
}

impl Stamp {
    fn of(source: &Source, stamps: &Stamps) -> Option<Self> {
        postcard::from_bytes(stamps.get(&source.key)?).ok()
    }

    fn covers(&self, source: &Source, log: LogFile) -> bool {
        self.log == log && (self.is_whole || !source.is_known_readable())
    }
}

/// The index can be ahead of a snapshot, when the log has grown since that was taken.
pub fn is_unindexed(source: &Source, stamps: &Stamps) -> bool {
    let is_ahead = |stamp: Stamp| source.log_now().is_some_and(|now| stamp.covers(source, now));
    !is_current(source, stamps) && !Stamp::of(source, stamps).is_some_and(is_ahead)
}

fn is_current(source: &Source, stamps: &Stamps) -> bool {
    Stamp::of(source, stamps).is_some_and(|stamp| stamp.covers(source, source.log))
}

impl Index {
    /// Indexes `wanted` in that order. Given `all` that there is, it also drops what is gone.
    pub(super) fn update(
        &self,
        wanted: &[&Source],
        all: Option<&[Source]>,
        job: &Job,
    ) -> Result<Indexed> {
        let store = self.open()?;
        let kept: Option<HashSet<_>> = all.map(|all| all.iter().map(|source| source.key).collect());
        let is_kept = |key| kept.as_ref().is_none_or(|kept| kept.contains(&key));
        let keys = match (wanted, all) {
            ([only], None) => only.key..=only.key,
            _ => EVERY_KEY,
        };
        let stamps = store.stamps(keys.clone())?;
        let has_leftovers = !stamps.keys().copied().all(is_kept);
        if !has_leftovers && wanted.iter().all(|source| is_current(source, &stamps)) {
            return Ok(Indexed { read: 0 });
        }

        let _turn = self.wait_for_turn(job)?;
        // Whoever had the turn may have done the work, or started a new file.
        let store = self.open()?;
        if has_leftovers {
            store.retain(is_kept)?;
        }
        let stamps = store.stamps(keys)?;
        let mut stale = wanted.to_vec();
        stale.retain(|source| !is_current(source, &stamps));
        start_with_any_giant(&mut stale);
        Update::new(&store, &stamps, &stale, job).run(&stale)?;
        Ok(Indexed { read: stale.len() as u32 })
    }
}

/// Or else one core would be left with it at the end, while the others idle.
fn start_with_any_giant(sources: &mut [&Source]) {
    let total: u64 = sources.iter().map(|source| source.log.length).sum();
    if let Some(giant) = sources.iter().position(|source| source.log.length > total / 4) {
        sources[..=giant].rotate_right(1);
    }
}

struct Update<'a> {
    store: &'a Store,
    stamps: &'a Stamps,
    sources: HashMap<Key, &'a Source>,
    job: &'a Job,
    batch: Mutex<Batch>,
}

struct Batch {
    changes: Vec<Change>,
    bytes: usize,
    begun: Instant,
}

impl Batch {
    fn new() -> Self {
        Self { changes: Vec::new(), bytes: 0, begun: Instant::now() }
    }
}

impl<'a> Update<'a> {
    fn new(store: &'a Store, stamps: &'a Stamps, sources: &[&'a Source], job: &'a Job) -> Self {
        let sources = sources.iter().map(|source| (source.key, *source)).collect();
        Self { store, stamps, sources, job, batch: Mutex::new(Batch::new()) }
    }

    fn run(&self, sources: &[&Source]) -> Result<()> {
        // Threads of its own, since the list and searches would have to queue for the shared ones.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::Io {
            path: "The search index".to_owned(),
            detail: error.to_string(),
        })?;
        let done = AtomicUsize::new(0);
        let read = |source: &&Source| {
            self.read(source)?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            Ok(self.job.report(Phase::Reading, done, sources.len())?)
        };
        let result: Result<()> = pool.install(|| sources.iter().par_bridge().try_for_each(read));
        // The work of a cancelled update is kept.
        result.and(self.commit(&mut self.batch.lock()))
    }

    fn read(&self, source: &Source) -> Result<()> {
        let Some(log) = source.log_now() else { return Ok(()) };
        let earlier = Stamp::of(source, self.stamps);
        if earlier.as_ref().is_some_and(|stamp| stamp.covers(source, log)) {
            return Ok(());
        }
        let encoding = log.generation.encoding;
        let resumed = earlier
            .filter(|stamp| stamp.log.length < log.length)
            .and_then(|stamp| Some((stamp.bookmark?.open(&source.file, encoding)?, stamp.rows)));
        let (reader, known_rows, mut draft) = match resumed {
            Some((reader, rows)) => (Ok(reader), rows, self.store.resume(source.key)?),
            None => {
                let open = |file| Reader::open(file, encoding, log.generation.version);
                (File::open(&source.file).and_then(open), 0, Draft::new(source.key))
            }
        };
        let mut stamp = Stamp { log, is_whole: false, rows: 0, bookmark: None };
        if let Ok(mut reader) = reader {
            let mut settled = reader.mark();
            let mut passages = Passages::new(settled);
            stamp.rows = settled.map_or(0, |mark| mark.rows());
            while let Some(event) = reader.next() {
                self.job.proceed()?;
                stamp.rows += 1;
                let new = passages.of(event).into_iter().filter(|_| stamp.rows > known_rows);
                for Passage { entry, kind, time, text } in new {
                    draft.push(kind as u8, Place { entry, time }, &text)?;
                }
                draft.take_full().map_or(Ok(()), |full| self.add(full))?;
                settled = reader.mark().filter(|_| passages.is_settled()).or(settled);
            }
            if let Ok(ending) = reader.finish() {
                let mark = ending.mark.filter(|_| passages.is_settled()).or(settled);
                stamp.is_whole = true;
                stamp.bookmark = mark
                    .filter(|_| ending.findings.is_empty())
                    .and_then(|mark| Bookmark::new(&source.file, mark).ok());
            }
        }
        self.add(draft.finish(postcard::to_stdvec(&stamp).unwrap_or_default())?)
    }

    fn add(&self, change: Change) -> Result<()> {
        let mut batch = self.batch.lock();
        batch.bytes += change.bytes();
        batch.changes.push(change);
        if batch.bytes >= BATCH_BYTES || batch.begun.elapsed() >= BATCH_TIME {
            self.commit(&mut batch)?;
        }
        Ok(())
    }

    /// A purge removes the log and then clears the index, so text that was read before it is
    /// either cleared with the rest or turned away here.
    fn commit(&self, batch: &mut Batch) -> Result<()> {
        let is_there =
            |key| self.sources.get(&key).is_some_and(|source| source.log_now().is_some());
        Ok(self.store.commit(&std::mem::replace(batch, Batch::new()).changes, is_there)?)
    }
}
