//! The state of a home as it is now.

use drydock_base::api::{
    ArchivedWorkspace, Error, Failure, Job, ListQuery, ListRange, Overview, Result, Session,
    SqliteStore,
};
use drydock_base::archived_workspaces;
use drydock_catalogue::{HomeView, RefreshScope, workspaces};

use crate::Drydock;

impl Drydock {
    /// Also brings the list up to date.
    pub fn overview(&self, job: &Job) -> Result<Overview> {
        let (view, _) = self.catalogue.refresh_list(RefreshScope::Everything, job)?;
        Ok(self.overview_of(&view))
    }

    /// The whole list, after a look at the home.
    pub fn sessions(&self, query: &ListQuery, job: &Job) -> Result<Vec<Session>> {
        self.catalogue.refresh_list(RefreshScope::Everything, job)?;
        self.catalogue.sessions(query, ListRange::ALL, job)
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

    pub(crate) fn overview_of(&self, view: &HomeView) -> Overview {
        let problems =
            view.registry_error.iter().chain(&view.contents.problems).chain(&view.pending.errors);
        let problems = problems.cloned().chain(view.interruption());
        Overview {
            home: self.folder(),
            sqlite_store: view.describe_store(),
            dsh: view.presence.status(),
            link: self.link_status_with(&view.presence),
            workspaces: workspaces(view),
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
