//! The list of sessions and workspaces.

mod row;

use std::cmp::Reverse;
use std::sync::Arc;

use drydock_base::api::{ListQuery, Result, Session, Sort, Workspace};
use dsh_home::names;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::{EntryIndex, HomeView, SessionEntry};

const ROWS_AT_ONCE: usize = 256;

/// Sessions in order. Their rows are made as they are asked for, so that a list of any length can
/// be printed in little memory.
pub struct SessionList {
    view: Arc<HomeView>,
    indexes: Vec<EntryIndex>,
}

impl SessionList {
    pub fn of_all(view: &Arc<HomeView>) -> Self {
        Self::of(view, &ListQuery { subagents: true, ..ListQuery::default() })
    }

    pub fn of(view: &Arc<HomeView>, query: &ListQuery) -> Self {
        match query.sort {
            Sort::Updated => Self::sorted(view, query, |_| ()),
            Sort::Created => Self::sorted(view, query, |entry| Reverse(entry.created_at())),
            Sort::Title => Self::sorted(view, query, |entry| {
                let title = entry.summary.title.as_deref();
                (title.is_none(), title.map(str::to_lowercase))
            }),
            Sort::Folder => Self::sorted(view, query, |entry| entry.cwd().map(str::to_owned)),
            Sort::Size => Self::sorted(view, query, |entry| Reverse(entry.folder.bytes)),
        }
    }

    fn sorted<Key: Ord + Send>(
        view: &Arc<HomeView>,
        query: &ListQuery,
        key: impl Fn(&SessionEntry) -> Key + Sync,
    ) -> Self {
        let filter = query.filter.to_lowercase();
        let keyed = view.indexes().collect::<Vec<_>>().into_par_iter().filter_map(|index| {
            let entry = view.contents.entries.at(index);
            let is_wanted = is_of_kind(view, &entry, query)
                && (filter.is_empty() || has_text(view, &entry, &filter));
            is_wanted.then(|| (key(&entry), Reverse(entry.updated_at()), index))
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        Self { view: view.clone(), indexes: keyed.into_iter().map(|(.., index)| index).collect() }
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.entries().map(|entry| entry.id())
    }

    pub fn iter(&self) -> impl Iterator<Item = Session> {
        let row = |index: &EntryIndex| self.view.row(&self.view.contents.entries.at(*index));
        let rows = move |some: &[EntryIndex]| some.par_iter().map(row).collect::<Vec<_>>();
        self.indexes.chunks(ROWS_AT_ONCE).flat_map(rows)
    }

    fn entries(&self) -> impl Iterator<Item = Arc<SessionEntry>> {
        self.indexes.iter().map(|index| self.view.contents.entries.at(*index))
    }
}

impl Serialize for SessionList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

fn is_of_kind(view: &HomeView, entry: &SessionEntry, query: &ListQuery) -> bool {
    (query.subagents || !entry.header().is_some_and(|header| header.subagent))
        && (!query.pinned || view.membership.is_pinned(&entry.id()))
        && (!query.archived || view.membership.is_archived(&entry.id()))
}

fn has_text(view: &HomeView, entry: &Arc<SessionEntry>, lowercase: &str) -> bool {
    let (id, workspace) = (entry.id(), view.workspace_of(entry));
    let workspace = workspace.as_deref().map(|path| view.workspace_title(path));
    let texts = [entry.summary.title.as_deref(), Some(&id), entry.cwd(), workspace];
    texts.into_iter().flatten().any(|text| text.to_lowercase().contains(lowercase))
}

/// Those of the registry, then those that DSH will make when it first groups the sessions.
pub fn workspaces(view: &Arc<HomeView>) -> Vec<Workspace> {
    let registered = view.registry.workspaces().map(|it| (it.path.clone(), it.title.clone()));
    let mut titles: IndexMap<_, _> = registered.collect();
    if !view.registry.is_initialised() {
        let all = SessionList::of_all(view);
        for path in all.entries().filter_map(|entry| view.workspace_of(&entry)) {
            titles.entry(path).or_insert_with_key(|path| names::last_part(path).to_owned());
        }
    }
    let describe = |(path, title): (String, String)| Workspace {
        missing: view.resolve_folder(&path).is_none(),
        path,
        title,
    };
    titles.into_iter().map(describe).collect()
}
