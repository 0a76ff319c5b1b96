//! Finds the best sessions without finding all of them.
//!
//! Each round has a lower standard than the last, and goes through the sessions newest first. So a
//! word that is everywhere costs a block or two for each hit, and no block is scanned twice.

use std::cmp::Reverse;
use std::collections::HashMap;

use drydock_base::api::{Excerpt, Hit, Job, SearchQuery, SearchResults, Span, TextKind};
use rayon::prelude::*;
use text_index::{CandidateBlock, IndexStore, Query, Terms};

use crate::document::PassageLabel;
use crate::excerpt;
use crate::filter::SearchFilter;
use crate::index::IndexResult;
use crate::sources::{SearchSources, SourceRef};
use crate::stamp::IndexedParts;

const EXCERPTS: usize = 3;
/// The most sessions, and the most blocks of one, that are scanned side by side.
const SESSIONS_AT_ONCE: usize = 64;
const BLOCKS_AT_ONCE: usize = 32;

#[derive(Clone, Copy)]
enum MatchLevel {
    /// One passage of this kind holds every term.
    Together(TextKind),
    /// Each term is in some passage of this kind or a better one.
    Scattered(TextKind),
}

const ROUNDS: [MatchLevel; 10] = {
    use {MatchLevel::*, TextKind::*};
    [
        Together(Title),
        Together(Prompt),
        Together(Reply),
        Scattered(Reply),
        Together(Reasoning),
        Together(ToolInput),
        Together(ToolOutput),
        Scattered(ToolOutput),
        Together(Context),
        Scattered(Context),
    ]
};

pub struct Ranking<'a> {
    pub store: &'a IndexStore,
    pub sources: &'a SearchSources,
    pub query: &'a Query,
    pub filter: &'a SearchFilter<'a>,
    pub job: &'a Job,
}

/// A session that may be a hit.
struct RankedSession<'a> {
    source_ref: &'a SourceRef,
    /// One that has been scanned holds no term any more.
    blocks: &'a mut [CandidateBlock],
    is_title_enough: bool,
    seen: FoundTerms,
}

/// What some passages turned out to hold.
struct FoundTerms {
    terms: Terms,
    /// With the terms of each, best first.
    excerpts: Vec<(Terms, Excerpt)>,
}

impl Ranking<'_> {
    /// The best hits among `source_refs`. `candidates` gives the blocks of the whole index.
    pub fn best(
        &self,
        source_refs: &[&SourceRef],
        parts: &IndexedParts,
        candidates: impl FnOnce() -> Vec<CandidateBlock> + Send,
    ) -> IndexResult<SearchResults> {
        let unindexed = parts.count_unindexed(source_refs, self.sources);
        if self.query.is_empty() {
            return Ok(SearchResults { unindexed, ..SearchResults::default() });
        }
        let limit = self.filter.query.limit.unwrap_or(SearchQuery::DEFAULT_LIMIT) as usize;
        let (mut blocks, titles) = rayon::join(candidates, || {
            source_refs.par_iter().map(|it| self.terms_in_title(it)).collect::<Vec<_>>()
        });
        blocks.retain(|block| self.filter.has_lane(block.lane()));
        let by_document = blocks.chunk_by_mut(|one, other| one.document() == other.document());
        let mut blocks: HashMap<_, _> = by_document.map(|own| (own[0].document(), own)).collect();
        let ranked_sessions =
            source_refs.iter().zip(titles).filter_map(move |(source_ref, title)| {
                RankedSession::new(
                    source_ref,
                    title,
                    blocks.remove(&source_ref.key).unwrap_or_default(),
                )
            });
        let (mut waiting, mut chosen): (Vec<_>, _) = (ranked_sessions.collect(), Vec::new());
        for level in ROUNDS {
            let mut verdicts = Vec::new();
            let mut wanted = (limit + 1).saturating_sub(chosen.len());
            for some in waiting.chunks_mut(SESSIONS_AT_ONCE) {
                if wanted == 0 {
                    break;
                }
                let judged = some.par_iter_mut().map(|ranked| self.meets(ranked, level));
                let judged = judged.collect::<IndexResult<Vec<_>>>()?;
                wanted = wanted.saturating_sub(judged.iter().filter(|meets| **meets).count());
                verdicts.extend(judged);
            }
            let mut verdicts = verdicts.into_iter();
            chosen.extend(waiting.extract_if(.., |_| verdicts.next() == Some(true)));
        }
        let more = chosen.len() > limit;
        chosen.truncate(limit);
        let hits = chosen.into_par_iter().map(|ranked| self.hit(ranked));
        Ok(SearchResults { hits: hits.collect::<IndexResult<_>>()?, more, unindexed })
    }

    fn terms_in_title(&self, source_ref: &SourceRef) -> Terms {
        let title = self.sources.title(source_ref).filter(|_| self.filter.has_title_of(source_ref));
        self.query.terms_in(title.unwrap_or_default())
    }

    fn meets(&self, ranked: &mut RankedSession, level: MatchLevel) -> IndexResult<bool> {
        match level {
            MatchLevel::Together(TextKind::Title) => Ok(ranked.is_title_enough),
            MatchLevel::Together(kind) => self.scan_until(
                ranked,
                |seen| seen.excerpts.first().is_some_and(|(terms, _)| terms.is_all()),
                |block, _| block.lane() == kind as u8 && block.terms.is_all(),
            ),
            MatchLevel::Scattered(kind) => self.scan_until(
                ranked,
                |seen| seen.terms.is_all(),
                |block, seen| block.lane() <= kind as u8 && block.terms.adds_to(&seen.terms),
            ),
        }
    }

    /// False if the blocks worth scanning run out first. It takes more of them at each go.
    fn scan_until(
        &self,
        RankedSession { blocks, seen, .. }: &mut RankedSession,
        is_enough: impl Fn(&FoundTerms) -> bool,
        is_worth: impl Fn(&CandidateBlock, &FoundTerms) -> bool,
    ) -> IndexResult<bool> {
        let mut at_once = 1;
        while !is_enough(seen) {
            self.job.proceed()?;
            let worthy = blocks.iter_mut().filter(|block| is_worth(block, seen));
            let blocks: Vec<_> = worthy.take(at_once).map(CandidateBlock::take).collect();
            if blocks.is_empty() {
                return Ok(false);
            }
            let scanned = blocks.par_iter().map(|block| self.scan(block));
            for more in scanned.collect::<IndexResult<Vec<_>>>()? {
                seen.terms.add(&more.terms);
                more.excerpts.into_iter().for_each(|(terms, excerpt)| {
                    seen.offer(terms, excerpt.kind, || excerpt);
                });
            }
            at_once = BLOCKS_AT_ONCE.min(at_once * 2);
        }
        Ok(true)
    }

    fn scan(&self, block: &CandidateBlock) -> IndexResult<FoundTerms> {
        let kind = TextKind::ALL[usize::from(block.lane())];
        let mut seen = FoundTerms { terms: self.query.terms_in(""), excerpts: Vec::new() };
        self.store.scan(self.query, block, |PassageLabel { entry, time }, text, terms| {
            if self.filter.has_time(time) {
                seen.terms.add(&terms);
                let spans = || excerpt::around_match(self.query, text);
                seen.offer(terms, kind, || Excerpt { entry, kind, time, spans: spans() });
            }
        })?;
        Ok(seen)
    }

    fn hit(&self, mut ranked: RankedSession) -> IndexResult<Hit> {
        let has_enough = |seen: &FoundTerms| seen.excerpts.len() == EXCERPTS;
        self.scan_until(&mut ranked, has_enough, |block, _| block.terms.is_all())?;
        let RankedSession { source_ref, seen: FoundTerms { mut excerpts, .. }, .. } = ranked;
        let source = self.sources.get(source_ref);
        // As in the transcript, passages with some of the terms count only if none has them all.
        if excerpts.first().is_some_and(|(terms, _)| terms.is_all()) {
            excerpts.retain(|(terms, _)| terms.is_all());
        }
        let excerpts: Vec<_> = excerpts.into_iter().map(|(_, excerpt)| excerpt).collect();
        let heading = excerpt::whole(self.query, source.title().unwrap_or_default());
        let best: &[Span] = excerpts.first().map_or(&heading, |excerpt| &excerpt.spans);
        Ok(Hit {
            session_id: source.id(),
            address: source.address(),
            trash_entry: source.trash_entry().map(str::to_owned),
            title: source.title().map(str::to_owned),
            cwd: source.cwd().map(str::to_owned),
            updated_at: source.updated_at,
            snippet: best.iter().map(|span| span.text.as_str()).collect(),
            heading,
            excerpts,
        })
    }
}

impl<'a> RankedSession<'a> {
    /// None if the filters show that it lacks a term.
    fn new(
        source_ref: &'a SourceRef,
        title: Terms,
        blocks: &'a mut [CandidateBlock],
    ) -> Option<Self> {
        let mut possible = title.clone();
        blocks.iter().for_each(|block| possible.add(&block.terms));
        possible.is_all().then(|| Self {
            source_ref,
            blocks,
            is_title_enough: title.is_all(),
            seen: FoundTerms { terms: title, excerpts: Vec::new() },
        })
    }
}

impl FoundTerms {
    /// Keeps a passage if it is among the best: more terms first, then the better kind.
    fn offer(&mut self, terms: Terms, kind: TextKind, excerpt: impl FnOnce() -> Excerpt) {
        let rank = (Reverse(terms.count()), kind);
        let at = self
            .excerpts
            .partition_point(|(terms, kept)| (Reverse(terms.count()), kept.kind) <= rank);
        if at < EXCERPTS {
            self.excerpts.insert(at, (terms, excerpt()));
            self.excerpts.truncate(EXCERPTS);
        }
    }
}
