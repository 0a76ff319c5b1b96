//! A query's filters.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_base::api::{Inclusion, SearchQuery, TextKind};
use drydock_base::notes_file::is_same_tag;
use drydock_catalogue::HomeView;
use rayon::prelude::*;

use crate::source::{SearchSource, SourceOrigin};
use crate::sources::{SearchSources, SourceRef};

pub struct SearchFilter<'a> {
    pub query: &'a SearchQuery,
    /// In the order of their rank.
    pub kinds: Vec<TextKind>,
}

impl<'a> SearchFilter<'a> {
    pub fn of(query: &'a SearchQuery) -> Self {
        // Every session has the same system prompt, so its words would match them all.
        let is_wanted = |kind: &TextKind| {
            if query.kinds.is_empty() {
                *kind != TextKind::Context
            } else {
                query.kinds.contains(kind)
            }
        };
        Self { query, kinds: TextKind::ALL.into_iter().filter(is_wanted).collect() }
    }

    pub fn has_lane(&self, lane: u8) -> bool {
        self.kinds.iter().any(|kind| *kind as u8 == lane)
    }

    pub fn has_time(&self, time: i64) -> bool {
        self.query.since.is_none_or(|since| time >= since)
            && self.query.before.is_none_or(|before| time < before)
    }

    /// A title is as old as its session's last message.
    pub fn has_title_of(&self, source_ref: &SourceRef) -> bool {
        self.kinds.contains(&TextKind::Title) && self.has_time(source_ref.updated_at)
    }

    /// Whether it leaves out some of the sessions that are in the home.
    pub fn is_narrowed(&self) -> bool {
        let SearchQuery { workspace, ungrouped, pinned, tag, archived, trash, .. } = self.query;
        archived.is_some_and(|it| it != Inclusion::With)
            || *trash == Some(Inclusion::Only)
            || *pinned
            || tag.is_some()
            || *ungrouped
            || workspace.is_some()
    }

    /// A subagent is where the session that started it is.
    pub fn choose<'s>(&self, sources: &'s SearchSources, view: &HomeView) -> Vec<&'s SourceRef> {
        let SearchQuery { workspace, ungrouped, pinned, tag, archived, trash, .. } = self.query;
        let (trash, archived) =
            (trash.unwrap_or(Inclusion::Without), archived.unwrap_or(Inclusion::With));
        let folders = workspace.as_deref().map(spellings);
        let is_inside = |source: SearchSource| {
            let (root, workspace) = match source.origin {
                SourceOrigin::Home(entry) => {
                    (Some(view.root_of(&entry).id()), view.workspace_of(&entry))
                }
                SourceOrigin::Trash(session) => (None, session.cwd),
            };
            let (root, membership) = (root.as_deref(), &view.membership);
            admits(archived, root.is_some_and(|root| membership.is_archived(root)))
                && (!pinned || root.is_some_and(|root| membership.is_pinned(root)))
                && tag.as_ref().is_none_or(|tag| {
                    root.is_some_and(|root| {
                        view.tags_of(root).iter().any(|it| is_same_tag(it, tag))
                    })
                })
                && (!ungrouped || workspace.is_none())
                && folders.as_ref().is_none_or(|folders| {
                    workspace.is_some_and(|workspace| folders.contains(Path::new(&workspace)))
                })
        };
        let is_chosen = |source_ref: &&SourceRef| {
            admits(trash, source_ref.is_in_trash)
                && (!self.is_narrowed() || is_inside(sources.get(source_ref)))
        };
        sources.source_refs.par_iter().filter(is_chosen).collect()
    }
}

fn admits(inclusion: Inclusion, is_inside: bool) -> bool {
    match inclusion {
        Inclusion::With => true,
        Inclusion::Without => !is_inside,
        Inclusion::Only => is_inside,
    }
}

/// A workspace's folder may be gone, and then has no real path.
fn spellings(folder: &str) -> HashSet<PathBuf> {
    let forms = [Ok(folder.into()), std::path::absolute(folder), dunce::canonicalize(folder)];
    forms.into_iter().flatten().collect()
}
