//! The list of sessions, with all else that the sidebar shows.

use std::sync::Arc;

use drydock_base::api::{
    ArchivedWorkspace, Error, Failure, Job, ListQuery, Overview, Result, SqliteStore,
};
use drydock_base::archived_workspaces;
use drydock_catalogue::{HomeView, SessionList, workspaces};

use crate::Drydock;

impl Drydock {
    pub fn overview(&self, job: &Job) -> Result<Overview> {
        let view = self.catalogue.view(job)?;
        Ok(self.overview_with(&view, SessionList::of_all(&view).iter().collect()))
    }

    pub fn list(&self, query: &ListQuery, job: &Job) -> Result<Overview<SessionList>> {
        let view = self.catalogue.view(job)?;
        Ok(self.overview_with(&view, SessionList::of(&view, query)))
    }

    /// Last put away first, with those of dsh-session-kit.
    pub fn put_away_workspaces(&self) -> Result<Vec<ArchivedWorkspace>> {
        archived_workspaces::list(&self.home)
    }

    /// None unless DSH keeps sessions of this home in SQLite.
    pub fn sqlite_store(&self, job: &Job) -> Result<Option<SqliteStore>> {
        if !self.home.sqlite_folder().exists() {
            return Ok(None);
        }
        Ok(self.catalogue.view(job)?.describe_store())
    }

    pub(crate) fn overview_with<S>(&self, view: &Arc<HomeView>, sessions: S) -> Overview<S> {
        let problems =
            view.registry_error.iter().chain(&view.contents.problems).chain(&view.pending.errors);
        let problems = problems.cloned().chain(view.interruption());
        Overview {
            home: self.folder(),
            sqlite_store: view.describe_store(),
            dsh: view.presence.status(),
            link: self.link_status_with(&view.presence),
            workspaces: workspaces(view),
            sessions,
            pending: view.pending.operations.clone(),
            trash_entries: self.journal.trash_ids().unwrap_or_default().len() as u32,
            problems: problems.chain(self.why_empty(view)).map(Failure::from).collect(),
        }
    }

    /// None if the home has sessions, or simply has had none yet.
    fn why_empty(&self, view: &HomeView) -> Option<Error> {
        if view.indexes().next().is_some() {
            return None;
        }
        if !self.home.folder().is_dir() {
            return Some(Error::NoHome { path: self.home.folder().display().to_string() });
        }
        let count = self.backups.gone_sessions(view).len() as u32;
        (count > 0).then_some(Error::SessionsGone { count })
    }
}
