//! A query's filters.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::source::{Origin, Source};
use crate::api::{Inclusion, SearchQuery, TextKind};
use crate::browse::Rows;
use crate::snapshot::Snapshot;

pub struct Scope<'a> {
    pub query: &'a SearchQuery,
    /// In the order of their rank.
    pub kinds: Vec<TextKind>,
}

impl<'a> Scope<'a> {
    pub fn of(query: &'a SearchQuery) -> Self {
        // Every session has the same system prompt, so its words would match them all.
        let is_wanted = |kind: &TextKind| match query.kinds.is_empty() {
            true => *kind != TextKind::Context,
            false => query.kinds.contains(kind),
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
    pub fn has_title_of(&self, source: &Source) -> bool {
        self.kinds.contains(&TextKind::Title) && self.has_time(source.updated_at)
    }

    /// A subagent is where the session that started it is.
    pub fn choose<'s>(&self, sources: &'s [Source], snapshot: &Snapshot) -> Vec<&'s Source> {
        let SearchQuery { workspace, ungrouped, pinned, archived, trash, .. } = self.query;
        let rows = Rows::new(snapshot);
        let folders = workspace.as_deref().map(spellings);
        let is_chosen = |source: &&Source| {
            let (root, workspace) = match &source.origin {
                Origin::Home(entry) => (Some(snapshot.root_of(entry).id()), rows.workspace(entry)),
                Origin::Trash { session, .. } => (None, session.cwd.clone()),
            };
            let is_archived = root.as_ref().is_some_and(|root| rows.is_archived(root));
            admits(trash.unwrap_or(Inclusion::Without), root.is_none())
                && admits(archived.unwrap_or(Inclusion::With), is_archived)
                && (!pinned || root.as_ref().is_some_and(|root| rows.is_pinned(root)))
                && (!ungrouped || workspace.is_none())
                && folders.as_ref().is_none_or(|folders| {
                    workspace.is_some_and(|workspace| folders.contains(Path::new(&workspace)))
                })
        };
        sources.iter().filter(is_chosen).collect()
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
