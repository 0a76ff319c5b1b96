//! Search: an index of every transcript's words, kept beside the catalogue. It is only a cache.

mod excerpt;
mod index;
mod rank;
mod scope;
mod source;
mod sources;
mod stamp;
mod trashed;
mod update;

use std::collections::{BTreeMap, BTreeSet};

use text_index::Query;

pub use self::index::SearchIndex;
use self::rank::Ranking;
use self::scope::SearchFilter;
use self::source::SearchSource;
pub use self::source::address_in_trash;
use self::sources::{SearchSources, SourceRef};
use self::stamp::IndexedParts;
use self::update::PassageLabel;
use crate::Drydock;
use crate::api::{Indexed, Job, Match, Matches, Result, SearchQuery, SearchResults};
use crate::snapshot::HomeView;
use crate::transcript::position_of;

impl Drydock {
    /// Brings the index up to date with the home and its trash, newest session first.
    pub fn index(&self, job: &Job) -> Result<Indexed> {
        self.index_all(&self.sources(&*self.view(job)?)?, job)
    }

    /// As [`Self::index`] when nothing else has changed, at a cost that is that of their new rows.
    pub fn index_sessions(&self, ids: &[String], job: &Job) -> Result<Indexed> {
        let sources =
            BTreeSet::from_iter(ids).into_iter().map(|id| Ok(SearchSource::of(&self.find(id)?.1)));
        match sources.collect::<Result<_>>() {
            Ok(sources) => self.index_all(&SearchSources::only(sources), job),
            // One has gone, so more has changed.
            Err(_) => self.index(job),
        }
    }

    fn index_all(&self, sources: &SearchSources, job: &Job) -> Result<Indexed> {
        let all: Vec<_> = sources.source_refs.iter().collect();
        self.search.mending(|| self.search.update(sources, &all, job))
    }

    /// Searches the home as it is now, indexing first whatever that takes.
    pub fn search(&self, query: &SearchQuery, job: &Job) -> Result<SearchResults> {
        let view = self.view(job)?;
        let (sources, scope) = (self.sources(&view)?, SearchFilter::of(query));
        let chosen = scope.choose(&sources, &view);
        self.search.mending(|| {
            self.search.update(&sources, &chosen, job)?;
            self.search_among(&sources, &chosen, &scope, job)
        })
    }

    /// Searches what the index holds of the home as last seen. It reads no log and waits for no
    /// indexing, so it can run at every keystroke.
    pub fn search_as_indexed(&self, query: &SearchQuery, job: &Job) -> Result<SearchResults> {
        let view = self.last_seen(job)?;
        let (sources, scope) = (self.sources(&view)?, SearchFilter::of(query));
        let chosen = scope.choose(&sources, &view);
        self.search.mending(|| self.search_among(&sources, &chosen, &scope, job))
    }

    /// The entries of one transcript that hold all the query's terms, or failing that any.
    pub fn matches(&self, id: &str, query: &SearchQuery, job: &Job) -> Result<Matches> {
        let (_, session, pages) = self.find_to_read(id)?;
        let (source, scope) = (SearchSource::of(&session), SearchFilter::of(query));
        let (terms, keys) = (Query::parse(&query.text), source.key..=source.key);
        let only = SearchSources::only(vec![source]);
        let mut found = self.search.mending(|| {
            self.search.update(&only, &Vec::from_iter(&only.source_refs), job)?;
            let store = self.search.open()?.frozen()?;
            let candidates = store.candidates(&terms, keys.clone())?.into_iter();
            let mut found = BTreeMap::new();
            for candidate in candidates.filter(|candidate| scope.has_lane(candidate.lane())) {
                job.proceed()?;
                store.scan(&terms, &candidate, |place: PassageLabel, text, held| {
                    if scope.has_time(place.time) {
                        let (all_held, count) = found
                            .entry((position_of(&place.entry), place.entry))
                            .or_insert_with(|| (held.clone(), 0));
                        all_held.add(&held);
                        *count += terms.marks(text).len() as u32;
                    }
                })?;
            }
            Ok(found)
        })?;
        if found.values().any(|(held, _)| held.is_all()) {
            found.retain(|_, (held, _)| held.is_all());
        }
        let entries = found.into_iter().map(|(((row, _), entry), (_, count))| Match {
            entry,
            page: pages.starts.page_of(row),
            count,
        });
        Ok(Matches {
            terms: terms.terms().map(str::to_owned).collect(),
            entries: entries.collect(),
        })
    }

    /// Erases from the index all that is neither in the home nor in the trash.
    pub(crate) fn erase_from_index(&self, view: &HomeView) -> Result<()> {
        self.search.erase_all_but(&self.sources(view)?)
    }

    fn search_among(
        &self,
        sources: &SearchSources,
        source_refs: &[&SourceRef],
        scope: &SearchFilter,
        job: &Job,
    ) -> index::Result<SearchResults> {
        let query = Query::parse(&scope.query.text);
        let store = self.search.open()?.frozen()?;
        let extents = IndexedParts::read(&store, sources)?;
        let unindexed = source_refs
            .iter()
            .filter(|source_ref| extents.is_unindexed(source_ref, sources))
            .count() as u32;
        drop(extents);
        let limit = scope.query.limit.unwrap_or(SearchQuery::DEFAULT_LIMIT) as usize;
        let (hits, more) = if query.is_empty() {
            (Vec::new(), false)
        } else {
            Ranking { store: &store, sources, query: &query, scope, job }
                .best(source_refs, limit)?
        };
        Ok(SearchResults { hits, more, unindexed })
    }
}
