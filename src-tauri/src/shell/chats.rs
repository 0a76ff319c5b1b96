//! The chats of other tools.

use std::path::PathBuf;

use drydock_core::api::{Discovery, Result, TranscriptEntry};

use super::Shell;
use crate::jobs::JobId;

impl Shell {
    /// The files that it finds may then be previewed and imported.
    pub fn discover(&self, paths: Vec<PathBuf>, job: JobId) -> Result<Discovery> {
        paths.iter().try_for_each(|path| self.grants.check(path))?;
        let discovery = self.run(job, |drydock, job| drydock.chats.discover(&paths, job))?;
        self.grants.add(discovery.found.iter().map(|chat| &chat.path));
        Ok(discovery)
    }

    pub fn holds_chats(&self, path: PathBuf, job: JobId) -> Result<bool> {
        self.grants.check(&path)?;
        self.run(job, |drydock, job| Ok(drydock.chats.holds_chats(&path, job)))
    }

    pub fn preview_chat(
        &self,
        path: PathBuf,
        id: String,
        job: JobId,
    ) -> Result<Vec<TranscriptEntry>> {
        self.grants.check(&path)?;
        self.run(job, |drydock, job| drydock.chats.preview_chat(&path, &id, job))
    }
}
