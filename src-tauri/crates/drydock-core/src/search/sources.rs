//! Many sources, each with as little in memory as ordering them takes.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use dsh_home::LogFile;
use rayon::prelude::*;
use text_index::Key;

use super::source::Source;
use crate::Drydock;
use crate::api::Result;
use crate::catalogue::{Contents, Slot};
use crate::snapshot::Snapshot;

pub struct Sources {
    contents: Arc<Contents>,
    /// Those that the catalogue does not hold as they are.
    others: Vec<Source>,
    /// Newest first.
    pub leads: Vec<Lead>,
    /// Whether the index has no use for any other.
    pub is_everything: bool,
}

/// Enough of a [`Source`] to tell whether the index has it, and to get the rest.
pub struct Lead {
    pub key: Key,
    pub log: LogFile,
    /// Whether the catalogue has read it to its end.
    pub is_known_readable: bool,
    pub is_in_trash: bool,
    updated_at: i64,
    whereabouts: Whereabouts,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Whereabouts {
    Catalogue(Slot),
    Other(u32),
}

impl Lead {
    fn to(source: &Source, whereabouts: Whereabouts) -> Self {
        let Source { key, log, updated_at, .. } = *source;
        Self {
            key,
            log,
            updated_at,
            is_known_readable: source.is_known_readable(),
            is_in_trash: source.trash_entry().is_some(),
            whereabouts,
        }
    }
}

impl Drydock {
    /// Those of the home and of its trash.
    pub(super) fn sources(&self, snapshot: &Snapshot) -> Result<Sources> {
        let lead = |slot| {
            Lead::to(&Source::of(&snapshot.contents.entries.at(slot)), Whereabouts::Catalogue(slot))
        };
        let leads: Vec<_> =
            snapshot.slots().collect::<Vec<_>>().into_par_iter().map(lead).collect();
        let mut trashed = self.trashed()?;
        if !trashed.is_empty() {
            // The snapshot may be older than a deletion.
            let present: HashSet<_> = leads.iter().map(|lead| lead.key).collect();
            trashed.retain(|source| !present.contains(&source.key));
        }
        Ok(Sources {
            is_everything: true,
            ..Sources::new(snapshot.contents.clone(), leads, trashed)
        })
    }
}

impl Sources {
    pub fn only(sources: Vec<Source>) -> Self {
        Self::new(Arc::default(), Vec::new(), sources)
    }

    fn new(contents: Arc<Contents>, mut leads: Vec<Lead>, others: Vec<Source>) -> Self {
        leads.extend(
            (0..).zip(&others).map(|(at, source)| Lead::to(source, Whereabouts::Other(at))),
        );
        leads.sort_unstable_by_key(|lead| (Reverse(lead.updated_at), lead.whereabouts));
        Self { contents, others, leads, is_everything: false }
    }

    pub fn get(&self, lead: &Lead) -> Source {
        match lead.whereabouts {
            Whereabouts::Catalogue(slot) => Source::of(&self.contents.entries.at(slot)),
            Whereabouts::Other(at) => self.others[at as usize].clone(),
        }
    }

    pub fn keys(&self) -> HashSet<Key> {
        self.leads.iter().map(|lead| lead.key).collect()
    }
}
