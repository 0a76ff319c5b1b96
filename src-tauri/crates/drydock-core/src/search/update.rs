//! Reads into the index what it lacks.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use dsh_home::files;
use dsh_log::Reader;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use text_index::{Change, Draft, Key, Store};

use super::index::{Index, Result};
use super::source::Source;
use super::sources::{Lead, Sources};
use super::stamp::{Extent, Extents, Stamp};
use crate::api::{Error, Indexed, Job, Phase};
use crate::catalogue::Bookmark;
use crate::transcript::{Passage, Passages};

/// What has been read is stored after this much, which bounds memory and lets searches see it.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_TIME: Duration = Duration::from_millis(250);

/// The label of a passage. Its kind is its lane.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub entry: String,
    pub time: i64,
}

impl Index {
    /// Indexes `wanted` in that order. If `sources` is everything, it also drops what is gone.
    pub(super) fn update(&self, sources: &Sources, wanted: &[&Lead], job: &Job) -> Result<Indexed> {
        let lacks = |store: &Store| -> Result<_> {
            let extents = Extents::read(store, sources)?;
            let stale = wanted.iter().copied().filter(|lead| !extents.is_current(lead));
            Ok((stale.collect::<Vec<_>>(), sources.is_everything && extents.has_leftovers(sources)))
        };
        let (stale, has_leftovers) = lacks(&self.open()?)?;
        if stale.is_empty() && !has_leftovers {
            return Ok(Indexed { read: 0 });
        }

        let _turn = self.wait_for_turn(job)?;
        // Whoever had the turn may have done the work, or started a new file.
        let store = self.open()?;
        if has_leftovers {
            let kept = sources.keys();
            store.retain(|key| kept.contains(&key))?;
        }
        let (mut stale, _) = lacks(&store)?;
        start_with_any_giant(&mut stale);
        Update { store: &store, sources, job, batch: Mutex::new(Batch::new()) }.run(&stale)?;
        Ok(Indexed { read: stale.len() as u32 })
    }
}

/// Or else one core would be left with it at the end, while the others idle.
fn start_with_any_giant(leads: &mut [&Lead]) {
    let total: u64 = leads.iter().map(|lead| lead.log.length).sum();
    if let Some(giant) = leads.iter().position(|lead| lead.log.length > total / 4) {
        leads[..=giant].rotate_right(1);
    }
}

struct Update<'a> {
    store: &'a Store,
    sources: &'a Sources,
    job: &'a Job,
    batch: Mutex<Batch>,
}

struct Batch {
    changes: Vec<Change>,
    /// What those were read from.
    sources: HashMap<Key, Source>,
    bytes: usize,
    begun: Instant,
}

impl Batch {
    fn new() -> Self {
        Self { changes: Vec::new(), sources: HashMap::new(), bytes: 0, begun: Instant::now() }
    }
}

impl Update<'_> {
    fn run(&self, leads: &[&Lead]) -> Result<()> {
        // Threads of its own, since the list and searches would have to queue for the shared ones.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::Io {
            path: "The search index".to_owned(),
            detail: error.to_string(),
        })?;
        let done = AtomicUsize::new(0);
        let read = |lead: &&Lead| {
            self.read(lead)?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            Ok(self.job.report(Phase::Reading, done, leads.len())?)
        };
        let result: Result<()> = pool.install(|| leads.iter().par_bridge().try_for_each(read));
        // The work of a cancelled update is kept.
        result.and(self.commit(&mut self.batch.lock()))
    }

    fn read(&self, lead: &Lead) -> Result<()> {
        let source = &self.sources.get(lead);
        let Some(log) = source.log_now() else { return Ok(()) };
        let earlier = Stamp::of(source.key, self.store)?;
        if earlier.as_ref().is_some_and(|stamp| stamp.extent.covers(lead, log)) {
            return Ok(());
        }
        let encoding = log.generation.encoding;
        let resumed = earlier
            .filter(|stamp| stamp.extent.log.length < log.length)
            .and_then(|stamp| Some((stamp.bookmark?.open(&source.file, encoding)?, stamp.rows)));
        let (reader, known_rows, mut draft) = match resumed {
            Some((reader, rows)) => (Ok(reader), rows, self.store.resume(source.key)?),
            None => {
                let open = |file| Reader::open(file, encoding, log.generation.version);
                (files::open(&source.file).and_then(open), 0, Draft::new(source.key))
            }
        };
        let mut stamp = Stamp { extent: Extent { log, is_whole: false }, rows: 0, bookmark: None };
        if let Ok(mut reader) = reader {
            let mut settled = reader.mark();
            let mut passages = Passages::new(settled, source.delegator());
            stamp.rows = settled.map_or(0, |mark| mark.rows());
            while let Some(event) = reader.next() {
                self.job.proceed()?;
                stamp.rows += 1;
                let new = passages.of(event).into_iter().filter(|_| stamp.rows > known_rows);
                for Passage { entry, kind, time, text } in new {
                    draft.push(kind as u8, Place { entry, time }, &text)?;
                }
                draft.take_full().map_or(Ok(()), |full| self.add(source, full))?;
                settled = reader.mark().filter(|_| passages.is_settled()).or(settled);
            }
            if let Ok(ending) = reader.finish() {
                let mark = ending.mark.filter(|_| passages.is_settled()).or(settled);
                stamp.extent.is_whole = true;
                stamp.bookmark = mark
                    .filter(|_| ending.findings.is_empty())
                    .and_then(|mark| Bookmark::new(&source.file, mark).ok());
            }
        }
        self.add(source, draft.finish(stamp.encode())?)
    }

    fn add(&self, source: &Source, change: Change) -> Result<()> {
        let mut batch = self.batch.lock();
        batch.bytes += change.bytes();
        batch.changes.push(change);
        batch.sources.entry(source.key).or_insert_with(|| source.clone());
        if batch.bytes >= BATCH_BYTES || batch.begun.elapsed() >= BATCH_TIME {
            self.commit(&mut batch)?;
        }
        Ok(())
    }

    /// A purge removes the log and then clears the index, so text that was read before it is
    /// either cleared with the rest or turned away here.
    fn commit(&self, batch: &mut Batch) -> Result<()> {
        let Batch { changes, sources, .. } = std::mem::replace(batch, Batch::new());
        let is_there = |key| sources.get(&key).is_some_and(|source| source.log_now().is_some());
        Ok(self.store.commit(&changes, is_there)?)
    }
}
