//! Search: an index of the words of every transcript that the catalogue gives. It is only a cache.
//! It also lists the secrets among them.
//!
//! It knows no journal, and writes nothing in a home.

mod document;
mod excerpt;
mod filter;
mod index;
mod listener;
mod loaded;
mod rank;
mod replaced;
mod secrets;
mod source;
mod sources;
mod stamp;
mod update;
mod writer;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use drydock_base::api::{Indexed, Job, Match, Matches, Result, SearchQuery, SearchResults};
use drydock_catalogue::transcript::position_of;
use drydock_catalogue::{Erasure, HomeView, SessionData};
use text_index::Query;

use self::document::PassageLabel;
use self::filter::SearchFilter;
use self::index::IndexResult;
pub use self::index::SearchIndex;
use self::loaded::IndexLookup;
use self::rank::Ranking;
use self::source::SearchSource;
use self::sources::SearchSources;

impl SearchIndex {
    /// Brings the index up to date with the home and its trash, newest session first.
    pub fn index(&self, job: &Job) -> Result<Indexed> {
        self.index_all(&SearchSources::all(&self.catalogue, &*self.catalogue.view(job)?)?, job)
    }

    /// As [`Self::index`] when nothing else has changed, at a cost that is that of their new rows.
    pub fn index_sessions(&self, ids: &[String], job: &Job) -> Result<Indexed> {
        let sources = BTreeSet::from_iter(ids)
            .into_iter()
            .map(|id| Ok(SearchSource::of(&self.catalogue.find(id)?.1)));
        match sources.collect::<Result<_>>() {
            Ok(sources) => self.index_all(&SearchSources::only(sources), job),
            // One has gone, so more has changed.
            Err(_) => self.index(job),
        }
    }

    /// Erases all that is neither in the home nor in the trash.
    pub fn erase_absent(&self, view: &HomeView) -> Result<()> {
        self.erase_all_but(&SearchSources::all(&self.catalogue, view)?)
    }

    fn index_all(&self, sources: &SearchSources, job: &Job) -> Result<Indexed> {
        let all: Vec<_> = sources.source_refs.iter().collect();
        self.mending(|| self.update(sources, &all, job))
    }

    /// Searches the home as it is now, indexing first whatever that takes.
    pub fn search(&self, query: &SearchQuery, job: &Job) -> Result<SearchResults> {
        let (terms, filter) = (&Query::parse(&query.text), SearchFilter::of(query));
        // The index is usually complete, so it is read while the home is being looked at.
        // Excerpts hide secrets, which takes preparing too.
        let (view, early) = thread::scope(|scope| {
            let early = scope.spawn(|| self.look_up(&self.open()?.frozen()?, terms));
            scope.spawn(redact::prepare);
            let view = if filter.is_narrowed() {
                self.catalogue.view_to_read(None, job)
            } else {
                self.view_while_indexing(job)
            };
            (view, early.join().ok().and_then(IndexResult::ok))
        });
        let (view, early) = (view?, Cell::new(early));
        let sources = SearchSources::all(&self.catalogue, &view)?;
        let chosen = filter.choose(&sources, &view);
        self.mending(|| {
            let early = early.take().filter(|it| it.parts.is_complete(&chosen, &sources));
            if early.is_none() {
                self.update(&sources, &chosen, job)?;
            }
            let store = &self.open()?.frozen()?;
            let IndexLookup { parts, blocks, .. } = match early {
                Some(early) if early.version == self.version(store)? => early,
                _ => self.look_up(store, terms)?,
            };
            let ranking = Ranking { store, sources: &sources, query: terms, filter: &filter, job };
            ranking.best(&chosen, &parts, || blocks)
        })
    }

    /// Searches what the index holds of the home as last seen. It reads no log and waits for no
    /// indexing, so it can run at every keystroke.
    pub fn search_as_indexed(&self, query: &SearchQuery, job: &Job) -> Result<SearchResults> {
        let view = self.catalogue.last_seen(job)?;
        let (sources, filter) =
            (SearchSources::all(&self.catalogue, &view)?, SearchFilter::of(query));
        let chosen = filter.choose(&sources, &view);
        self.mending(|| {
            let (store, query) = (&self.open()?.frozen()?, &Query::parse(&query.text));
            let loaded = self.load(store)?;
            let ranking = Ranking { store, sources: &sources, query, filter: &filter, job };
            ranking.best(&chosen, &loaded.parts, || loaded.filters.candidates(query))
        })
    }

    /// The entries of one transcript that hold all the query's terms, or failing that any.
    pub fn matches(&self, id: &str, query: &SearchQuery, job: &Job) -> Result<Matches> {
        let (_, session, pages) = self.catalogue.find_to_read(id)?;
        let (source, filter) = (SearchSource::of(&session), SearchFilter::of(query));
        let (terms, keys) = (Query::parse(&query.text), source.key..=source.key);
        let only = SearchSources::only(vec![source]);
        let mut found = self.mending(|| {
            self.update(&only, &Vec::from_iter(&only.source_refs), job)?;
            let store = self.open()?.frozen()?;
            let candidates = store.candidates(&terms, keys.clone())?.into_iter();
            let mut found = BTreeMap::new();
            for candidate in candidates.filter(|candidate| filter.has_lane(candidate.lane())) {
                job.proceed()?;
                store.scan(&terms, &candidate, |place: PassageLabel, text, held| {
                    if filter.has_time(place.time) {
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
}

impl SessionData for SearchIndex {
    fn erase(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase_absent(erasure.view)
    }

    /// A log that is replaced gets another key, but not on every file system.
    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        let mut sources = SearchSources::all(&self.catalogue, erasure.view)?;
        let mut kept = std::mem::take(&mut sources.source_refs);
        kept.retain(|source_ref| !erasure.ids.contains(&sources.get(source_ref).id()));
        // A log that has changed since it was indexed may have had the secret then.
        let indexed = self.indexed_parts();
        kept.retain(|source_ref| indexed.as_ref().is_some_and(|it| it.is_current(source_ref)));
        sources.source_refs = kept;
        self.erase_all_but(&sources)
    }
}
