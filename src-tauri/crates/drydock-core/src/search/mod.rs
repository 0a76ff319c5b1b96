//! Search: an index of every transcript's words, kept beside the catalogue. It is only a cache.

mod excerpt;
mod index;
mod rank;
mod scope;
mod source;
mod trashed;
mod update;

use std::collections::BTreeMap;

use text_index::{EVERY_KEY, Query};

pub use self::index::Index;
use self::rank::Search;
use self::scope::Scope;
use self::source::Source;
pub use self::source::address_in_trash;
use self::update::{Place, is_unindexed};
use crate::Drydock;
use crate::api::{Found, Indexed, Job, Match, Matches, Result, SearchQuery};
use crate::snapshot::Snapshot;
use crate::transcript::position_of;

impl Drydock {
    /// Brings the index up to date with the home and its trash, newest session first.
    pub fn index(&self, job: &Job) -> Result<Indexed> {
        let sources = self.sources(&*self.snapshot(job)?)?;
        let all: Vec<_> = sources.iter().collect();
        self.search.mending(|| self.search.update(&all, Some(&sources), job))
    }

    /// Searches the home as it is now, indexing first whatever that takes.
    pub fn search(&self, query: &SearchQuery, job: &Job) -> Result<Found> {
        let snapshot = self.snapshot(job)?;
        let (sources, scope) = (self.sources(&snapshot)?, Scope::of(query));
        let chosen = scope.choose(&sources, &snapshot);
        self.search.mending(|| {
            self.search.update(&chosen, Some(&sources), job)?;
            self.search_among(&chosen, &scope, job)
        })
    }

    /// Searches what the index holds of the home as last seen. It reads no log and waits for no
    /// indexing, so it can run at every keystroke.
    pub fn search_as_indexed(&self, query: &SearchQuery, job: &Job) -> Result<Found> {
        let snapshot = self.last_seen(job)?;
        let (sources, scope) = (self.sources(&snapshot)?, Scope::of(query));
        let chosen = scope.choose(&sources, &snapshot);
        self.search.mending(|| self.search_among(&chosen, &scope, job))
    }

    /// The entries of one transcript that hold all the query's terms, or failing that any.
    pub fn matches(&self, id: &str, query: &SearchQuery, job: &Job) -> Result<Matches> {
        let (_, session, pages) = self.find_to_read(id)?;
        let (source, scope) = (Source::of(&session), Scope::of(query));
        let (terms, keys) = (Query::parse(&query.text), source.key..=source.key);
        let mut found = self.search.mending(|| {
            self.search.update(&[&source], None, job)?;
            let store = self.search.open()?.frozen()?;
            let candidates = store.candidates(&terms, keys.clone())?.into_values().flatten();
            let mut found = BTreeMap::new();
            for candidate in candidates.filter(|candidate| scope.has_lane(candidate.lane())) {
                job.proceed()?;
                store.scan(&terms, &candidate, |place: Place, text, held| {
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
            page: pages.index.page_of(row),
            count,
        });
        Ok(Matches {
            terms: terms.terms().map(str::to_owned).collect(),
            entries: entries.collect(),
        })
    }

    /// Erases from the index all that is neither in the home nor in the trash.
    pub(crate) fn erase_from_index(&self, snapshot: &Snapshot) -> Result<()> {
        self.search.erase_all_but(&self.sources(snapshot)?)
    }

    fn search_among(&self, sources: &[&Source], scope: &Scope, job: &Job) -> index::Result<Found> {
        let query = Query::parse(&scope.query.text);
        let store = self.search.open()?.frozen()?;
        let stamps = store.stamps(EVERY_KEY)?;
        let unindexed =
            sources.iter().filter(|source| is_unindexed(source, &stamps)).count() as u32;
        let limit = scope.query.limit.unwrap_or(SearchQuery::DEFAULT_LIMIT) as usize;
        let (hits, more) = match query.is_empty() {
            true => (Vec::new(), false),
            false => Search { store: &store, query: &query, scope, job }.best(sources, limit)?,
        };
        Ok(Found { hits, more, unindexed })
    }
}
