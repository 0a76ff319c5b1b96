//! Reads into the index what it lacks.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use drydock_base::api::{Error, Indexed, Job, Phase};
use drydock_catalogue::Bookmark;
use drydock_catalogue::transcript::{Passage, Passages};
use dsh_home::files;
use dsh_log::Reader;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use text_index::{DocumentWriter, IndexChange, IndexStore, Key};

use crate::SearchIndex;
use crate::index::IndexResult;
use crate::secrets::{LogSecrets, SecretFinder};
use crate::source::SearchSource;
use crate::sources::{SearchSources, SourceRef};
use crate::stamp::{IndexStamp, IndexedPart, IndexedParts};

/// What has been read is stored after this much, which bounds memory and lets searches see it.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_TIME: Duration = Duration::from_millis(250);

/// The label of a passage. Its kind is its lane.
#[derive(Serialize, Deserialize)]
pub struct PassageLabel {
    pub entry: String,
    pub time: i64,
}

impl SearchIndex {
    /// Indexes `wanted` in that order. If `sources` is everything, it also drops what is gone.
    pub(super) fn update(
        &self,
        sources: &SearchSources,
        wanted: &[&SourceRef],
        job: &Job,
    ) -> IndexResult<Indexed> {
        let lacks = |store: &IndexStore| -> IndexResult<_> {
            let extents = IndexedParts::read(store, sources)?;
            let stale = wanted.iter().copied().filter(|source_ref| !extents.is_current(source_ref));
            Ok((stale.collect::<Vec<_>>(), sources.is_everything && extents.has_leftovers(sources)))
        };
        let (stale, has_leftovers) = lacks(&self.open()?)?;
        if stale.is_empty() && !has_leftovers {
            return Ok(Indexed { read: 0 });
        }

        let _lock = self.wait_for_lock(job)?;
        // Whoever had the lock may have done the work, or started a new file.
        let store = self.open()?;
        if has_leftovers {
            let kept = sources.keys();
            store.retain(|key| kept.contains(&key))?;
        }
        let (mut stale, _) = lacks(&store)?;
        start_with_any_giant(&mut stale);
        let (batch, secrets) = (Mutex::new(IndexBatch::new()), SecretFinder::default());
        IndexUpdate { store: &store, sources, job, batch, secrets }.run(&stale)?;
        Ok(Indexed { read: stale.len() as u32 })
    }
}

/// A huge log goes first, or one core would be left with it at the end while the others idle.
fn start_with_any_giant(source_refs: &mut [&SourceRef]) {
    let total: u64 = source_refs.iter().map(|source_ref| source_ref.log.length).sum();
    if let Some(giant) = source_refs.iter().position(|source_ref| source_ref.log.length > total / 4)
    {
        source_refs[..=giant].rotate_right(1);
    }
}

struct IndexUpdate<'a> {
    store: &'a IndexStore,
    sources: &'a SearchSources,
    job: &'a Job,
    batch: Mutex<IndexBatch>,
    secrets: SecretFinder,
}

struct IndexBatch {
    changes: Vec<IndexChange>,
    /// What those were read from.
    sources: HashMap<Key, SearchSource>,
    bytes: usize,
    begun: Instant,
}

impl IndexBatch {
    fn new() -> Self {
        Self { changes: Vec::new(), sources: HashMap::new(), bytes: 0, begun: Instant::now() }
    }
}

impl IndexUpdate<'_> {
    fn run(&self, source_refs: &[&SourceRef]) -> IndexResult<()> {
        // Threads of its own, since the list and searches would have to queue for the shared ones.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::Io {
            path: "The search index".to_owned(),
            detail: error.to_string(),
        })?;
        let done = AtomicUsize::new(0);
        let read = |source_ref: &&SourceRef| {
            self.read(source_ref)?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            Ok(self.job.report(Phase::Reading, done, source_refs.len())?)
        };
        let result: IndexResult<()> =
            pool.install(|| source_refs.iter().par_bridge().try_for_each(read));
        // The work of a cancelled update is kept.
        result.and(self.commit(&mut self.batch.lock()))
    }

    fn read(&self, source_ref: &SourceRef) -> IndexResult<()> {
        let source = &self.sources.get(source_ref);
        let Some(log) = source.log_now() else { return Ok(()) };
        let earlier = IndexStamp::of(source.key, self.store)?;
        if earlier.as_ref().is_some_and(|stamp| stamp.extent.covers(source_ref, log)) {
            return Ok(());
        }
        let encoding = log.generation.encoding;
        let resumed =
            earlier.filter(|stamp| stamp.extent.log.length < log.length).and_then(|stamp| {
                Some((stamp.bookmark?.open(&source.file, encoding)?, stamp.rows, stamp.secrets))
            });
        let mut secrets = LogSecrets::new();
        let (reader, known_rows, mut draft) = match resumed {
            Some((reader, rows, found)) => {
                secrets = found;
                (Ok(reader), rows, self.store.resume(source.key)?)
            }
            None => {
                let open = |file| Reader::open(file, encoding, log.generation.version);
                (files::open(&source.file).and_then(open), 0, DocumentWriter::new(source.key))
            }
        };
        let mut stamp = IndexStamp {
            extent: IndexedPart { log, is_whole: false },
            rows: 0,
            bookmark: None,
            secrets,
        };
        if let Ok(mut reader) = reader {
            let mut settled = reader.mark();
            let mut passages = Passages::new(settled, source.delegator());
            stamp.rows = settled.map_or(0, |mark| mark.rows());
            while let Some(event) = reader.next() {
                self.job.proceed()?;
                stamp.rows += 1;
                SecretFinder::look_in_title(&event, &mut stamp.secrets);
                let new = passages.of(event).into_iter().filter(|_| stamp.rows > known_rows);
                for passage in new {
                    self.secrets.look_in(&passage, &mut stamp.secrets);
                    let Passage { entry, kind, time, text, .. } = passage;
                    draft.push(kind as u8, PassageLabel { entry, time }, &text)?;
                }
                if let Some(full) = draft.take_full() {
                    self.add(source, full)?;
                }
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

    fn add(&self, source: &SearchSource, change: IndexChange) -> IndexResult<()> {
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
    fn commit(&self, batch: &mut IndexBatch) -> IndexResult<()> {
        let IndexBatch { changes, sources, .. } = std::mem::replace(batch, IndexBatch::new());
        let is_there = |key| sources.get(&key).is_some_and(|source| source.log_now().is_some());
        Ok(self.store.commit(&changes, is_there)?)
    }
}
