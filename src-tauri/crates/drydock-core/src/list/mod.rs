//! The list of sessions and workspaces.

mod row;

use std::cmp::Reverse;
use std::sync::Arc;

use dsh_home::names;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::Drydock;
use crate::api::*;
use crate::catalogue::{Entry, Slot};
use crate::snapshot::Snapshot;

const ROWS_AT_ONCE: usize = 256;

/// Sessions in order. Their rows are made as they are asked for, so that a list of any length can
/// be printed in little memory.
pub struct SessionList {
    snapshot: Arc<Snapshot>,
    slots: Vec<Slot>,
}

impl Drydock {
    pub fn overview(&self, job: &Job) -> Result<Overview> {
        let snapshot = self.snapshot(job)?;
        Ok(self.overview_with(&snapshot, SessionList::of_all(&snapshot).iter().collect()))
    }

    pub fn list(&self, query: &ListQuery, job: &Job) -> Result<Overview<SessionList>> {
        let snapshot = self.snapshot(job)?;
        Ok(self.overview_with(&snapshot, SessionList::of(&snapshot, query)))
    }

    /// None unless DSH keeps sessions of this home in SQLite.
    pub fn sqlite_store(&self, job: &Job) -> Result<Option<SqliteStore>> {
        if !self.home.sqlite_folder().exists() {
            return Ok(None);
        }
        Ok(self.snapshot(job)?.describe_store())
    }

    pub(crate) fn overview_with<S>(&self, snapshot: &Arc<Snapshot>, sessions: S) -> Overview<S> {
        let problems = snapshot
            .registry_error
            .iter()
            .chain(&snapshot.contents.problems)
            .chain(&snapshot.queue_errors);
        let problems = problems.cloned().chain(snapshot.interruption());
        Overview {
            home: self.folder(),
            sqlite_store: snapshot.describe_store(),
            dsh: snapshot.presence.status(),
            link: self.link_status_with(&snapshot.presence),
            workspaces: workspaces(snapshot),
            sessions,
            pending: snapshot.queue.iter().map(|record| record.view(&self.store)).collect(),
            trash_entries: self.store.trash_ids().unwrap_or_default().len() as u32,
            problems: problems.chain(self.why_empty(snapshot)).map(Failure::from).collect(),
        }
    }

    /// None if the home has sessions, or simply has had none yet.
    fn why_empty(&self, snapshot: &Snapshot) -> Option<Error> {
        if snapshot.slots().next().is_some() {
            return None;
        }
        if !self.home.folder().is_dir() {
            return Some(Error::NoHome { path: self.home.folder().display().to_string() });
        }
        let count = self.gone_sessions(snapshot).len() as u32;
        (count > 0).then_some(Error::SessionsGone { count })
    }
}

impl SessionList {
    pub(crate) fn of_all(snapshot: &Arc<Snapshot>) -> Self {
        Self::of(snapshot, &ListQuery { subagents: true, ..ListQuery::default() })
    }

    fn of(snapshot: &Arc<Snapshot>, query: &ListQuery) -> Self {
        match query.sort {
            Sort::Updated => Self::sorted(snapshot, query, |_| ()),
            Sort::Created => Self::sorted(snapshot, query, |entry| Reverse(entry.created_at())),
            Sort::Title => Self::sorted(snapshot, query, |entry| {
                let title = entry.summary.title.as_deref();
                (title.is_none(), title.map(str::to_lowercase))
            }),
            Sort::Folder => Self::sorted(snapshot, query, |entry| entry.cwd().map(str::to_owned)),
            Sort::Size => Self::sorted(snapshot, query, |entry| Reverse(entry.folder.bytes)),
        }
    }

    fn sorted<Key: Ord + Send>(
        snapshot: &Arc<Snapshot>,
        query: &ListQuery,
        key: impl Fn(&Entry) -> Key + Sync,
    ) -> Self {
        let filter = query.filter.to_lowercase();
        let keyed = snapshot.slots().collect::<Vec<_>>().into_par_iter().filter_map(|slot| {
            let entry = snapshot.contents.entries.at(slot);
            let is_wanted = is_of_kind(snapshot, &entry, query)
                && (filter.is_empty() || has_text(snapshot, &entry, &filter));
            is_wanted.then(|| (key(&entry), Reverse(entry.updated_at()), slot))
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        Self {
            snapshot: snapshot.clone(),
            slots: keyed.into_iter().map(|(.., slot)| slot).collect(),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.entries().map(|entry| entry.id())
    }

    pub fn iter(&self) -> impl Iterator<Item = Session> {
        let row = |slot: &Slot| self.snapshot.row(&self.snapshot.contents.entries.at(*slot));
        let rows = move |some: &[Slot]| some.par_iter().map(row).collect::<Vec<_>>();
        self.slots.chunks(ROWS_AT_ONCE).flat_map(rows)
    }

    fn entries(&self) -> impl Iterator<Item = Arc<Entry>> {
        self.slots.iter().map(|slot| self.snapshot.contents.entries.at(*slot))
    }
}

impl Serialize for SessionList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

fn is_of_kind(snapshot: &Snapshot, entry: &Entry, query: &ListQuery) -> bool {
    (query.subagents || !entry.header().is_some_and(|header| header.subagent))
        && (!query.pinned || snapshot.membership.is_pinned(&entry.id()))
        && (!query.archived || snapshot.membership.is_archived(&entry.id()))
}

fn has_text(snapshot: &Snapshot, entry: &Arc<Entry>, lowercase: &str) -> bool {
    let (id, workspace) = (entry.id(), snapshot.workspace_of(entry));
    let workspace = workspace.as_deref().map(|path| snapshot.workspace_title(path));
    let texts = [entry.summary.title.as_deref(), Some(&id), entry.cwd(), workspace];
    texts.into_iter().flatten().any(|text| text.to_lowercase().contains(lowercase))
}

/// Those of the registry, then those that DSH will make when it first groups the sessions.
fn workspaces(snapshot: &Arc<Snapshot>) -> Vec<Workspace> {
    let registered = snapshot.registry.workspaces().map(|it| (it.path.clone(), it.title.clone()));
    let mut titles: IndexMap<_, _> = registered.collect();
    if !snapshot.registry.is_initialised() {
        let all = SessionList::of_all(snapshot);
        for path in all.entries().filter_map(|entry| snapshot.workspace_of(&entry)) {
            titles.entry(path).or_insert_with_key(|path| names::last_part(path).to_owned());
        }
    }
    let describe = |(path, title): (String, String)| Workspace {
        missing: snapshot.resolve_folder(&path).is_none(),
        path,
        title,
    };
    titles.into_iter().map(describe).collect()
}
