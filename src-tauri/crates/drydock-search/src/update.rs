//! Reads into the index what it lacks.

use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_base::api::{Error, Indexed, Job, Phase};
use dsh_home::files;
use dsh_home::names::Generation;
use dsh_log::Reader;
use rayon::prelude::*;
use text_index::IndexStore;

use crate::SearchIndex;
use crate::document::LogDocument;
use crate::index::IndexResult;
use crate::sources::{SearchSources, SourceRef};
use crate::stamp::{IndexStamp, IndexedParts};
use crate::writer::IndexWriter;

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

        let writer = IndexWriter::new(self.wait_for_lock(job)?, self.open()?);
        if has_leftovers {
            let kept = sources.keys();
            writer.store.retain(|key| kept.contains(&key))?;
        }
        // Whoever had the lock may have done the work.
        let (mut stale, _) = lacks(&writer.store)?;
        start_with_any_giant(&mut stale);
        let result = IndexUpdate { writer: &writer, sources, job }.run(&stale);
        // The work of a cancelled update is kept.
        result.and(writer.finish())?;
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
    writer: &'a IndexWriter,
    sources: &'a SearchSources,
    job: &'a Job,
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
        pool.install(|| source_refs.iter().par_bridge().try_for_each(read))
    }

    fn read(&self, source_ref: &SourceRef) -> IndexResult<()> {
        let source = self.sources.get(source_ref);
        let Some(log) = source.log_now() else { return Ok(()) };
        let earlier = IndexStamp::of(source.key, &self.writer.store)?;
        if earlier.as_ref().is_some_and(|stamp| stamp.extent.covers(source_ref, log)) {
            return Ok(());
        }
        let Generation { version, encoding } = log.generation;
        let earlier = earlier.filter(|stamp| stamp.extent.log.length < log.length);
        let resumed = earlier.as_ref().and_then(|it| it.bookmark?.open(&source.file, encoding));
        let earlier = earlier.filter(|_| resumed.is_some());
        let reader = resumed
            .or_else(|| Reader::open(files::open(&source.file).ok()?, encoding, version).ok());

        let (delegator, start) = (source.delegator(), reader.as_ref().and_then(Reader::mark));
        let mut document = LogDocument::new(self.writer, source, delegator, start);
        if let Some(earlier) = earlier {
            document = document.after(earlier)?;
        }
        let Some(mut reader) = reader else { return document.finish(log, None) };
        while let Some(event) = reader.next() {
            self.job.proceed()?;
            document.add(event, reader.mark())?;
        }
        document.finish(log, reader.finish().ok().as_ref())
    }
}
