//! Many sources, each with as little in memory as ordering them takes.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use drydock_base::api::Result;
use drydock_catalogue::{Catalogue, EntryIndex, HomeContents, HomeView};
use dsh_home::LogFile;
use text_index::Key;

use crate::source::SearchSource;

pub struct SearchSources {
    contents: Arc<HomeContents>,
    /// Those that the catalogue does not hold as they are.
    others: Vec<SearchSource>,
    /// Newest first.
    pub source_refs: Vec<SourceRef>,
    /// These are all the sessions, so any other document in the index can go.
    pub is_everything: bool,
}

/// Enough of a [`SearchSource`] to tell whether the index has it, and to get the rest.
pub struct SourceRef {
    pub key: Key,
    pub log: LogFile,
    /// Whether the catalogue has read it to its end.
    pub is_known_readable: bool,
    pub is_in_trash: bool,
    pub updated_at: i64,
    position: SourcePosition,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SourcePosition {
    Catalogue(EntryIndex),
    Other(u32),
}

impl SourceRef {
    fn to(source: &SearchSource, position: SourcePosition) -> Self {
        let SearchSource { key, log, updated_at, .. } = *source;
        Self {
            key,
            log,
            updated_at,
            is_known_readable: source.is_known_readable(),
            is_in_trash: source.trash_entry().is_some(),
            position,
        }
    }
}

impl SearchSources {
    /// Those of the home and of its trash.
    pub fn all(catalogue: &Catalogue, view: &HomeView) -> Result<Self> {
        let source_ref = |index| {
            let row_key = view.contents.entries.row_key(index);
            SourceRef {
                key: row_key.log_key,
                log: row_key.log,
                is_known_readable: row_key.is_readable,
                is_in_trash: false,
                updated_at: row_key.updated_at,
                position: SourcePosition::Catalogue(index),
            }
        };
        let source_refs: Vec<_> = view.indexes().map(source_ref).collect();
        let trashed = catalogue.trashed_logs()?.into_iter();
        let mut trashed: Vec<_> = trashed.map(SearchSource::of_trashed).collect();
        if !trashed.is_empty() {
            // The snapshot may be older than a deletion.
            let present: HashSet<_> = source_refs.iter().map(|source_ref| source_ref.key).collect();
            trashed.retain(|source| !present.contains(&source.key));
        }
        Ok(Self { is_everything: true, ..Self::new(view.contents.clone(), source_refs, trashed) })
    }

    pub fn only(sources: Vec<SearchSource>) -> Self {
        Self::new(Arc::default(), Vec::new(), sources)
    }

    fn new(
        contents: Arc<HomeContents>,
        mut source_refs: Vec<SourceRef>,
        others: Vec<SearchSource>,
    ) -> Self {
        source_refs.extend(
            (0..).zip(&others).map(|(at, source)| SourceRef::to(source, SourcePosition::Other(at))),
        );
        source_refs.sort_unstable_by_key(|source_ref| {
            (Reverse(source_ref.updated_at), source_ref.position)
        });
        Self { contents, others, source_refs, is_everything: false }
    }

    pub fn get(&self, source_ref: &SourceRef) -> SearchSource {
        match source_ref.position {
            SourcePosition::Catalogue(index) => SearchSource::of(&self.contents.entries.at(index)),
            SourcePosition::Other(at) => self.others[at as usize].clone(),
        }
    }

    /// Unlike [`Self::get`], this unpacks nothing, and so can be asked of every session.
    pub fn title(&self, source_ref: &SourceRef) -> Option<&str> {
        match source_ref.position {
            SourcePosition::Catalogue(index) => {
                self.contents.entries.row_key(index).title.as_deref()
            }
            SourcePosition::Other(at) => self.others[at as usize].title(),
        }
    }

    pub fn keys(&self) -> HashSet<Key> {
        self.source_refs.iter().map(|source_ref| source_ref.key).collect()
    }
}
