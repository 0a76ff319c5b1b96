//! Searching the open home. The window indexes in the background, so no keystroke waits for that.

use drydock_core::api::{Indexed, Matches, Result, SearchQuery, SearchResults};

use super::Shell;
use crate::jobs::JobId;

impl Shell {
    pub fn search(&self, query: SearchQuery, job: JobId) -> Result<SearchResults> {
        self.run(job, |drydock, job| drydock.search.search_as_indexed(&query, job))
    }

    pub fn matches(&self, id: String, query: SearchQuery, job: JobId) -> Result<Matches> {
        self.run(job, |drydock, job| drydock.search.matches(&id, &query, job))
    }

    pub fn index(&self, job: JobId) -> Result<Indexed> {
        self.run(job, |drydock, job| drydock.search.index(job))
    }

    pub fn index_sessions(&self, ids: Vec<String>, job: JobId) -> Result<Indexed> {
        self.run(job, |drydock, job| drydock.search.index_sessions(&ids, job))
    }
}
