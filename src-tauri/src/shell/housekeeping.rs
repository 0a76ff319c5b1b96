//! Space, related files and notes.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use drydock_core::api::*;

use super::Shell;
use crate::jobs::JobId;

const DAY: Duration = Duration::from_hours(24);

impl Shell {
    pub fn put_away_workspaces(&self) -> Result<Vec<ArchivedWorkspace>> {
        self.drydock()?.put_away_workspaces()
    }

    pub fn storage(&self, job: JobId) -> Result<Storage> {
        self.run(job, |drydock, job| drydock.storage(job))
    }

    pub fn attachments(&self, job: JobId) -> Result<AttachmentReport> {
        self.run(job, |drydock, job| drydock.catalogue.attachments(job))
    }

    pub fn related_files(&self, ids: Vec<String>, job: JobId) -> Result<Vec<RelatedFile>> {
        self.run(job, |drydock, job| drydock.catalogue.related_files(&ids, job))
    }

    pub fn notes(&self, query: NoteQuery, job: JobId) -> Result<NoteList> {
        self.run(job, |drydock, job| drydock.catalogue.notes(&query, job))
    }

    pub fn notes_as_markdown(&self, selection: Selection, job: JobId) -> Result<String> {
        self.run(job, |drydock, job| {
            Ok(drydock.catalogue.kept_notes(selection, job)?.to_markdown())
        })
    }

    /// None if the user chose no file. It is not named `AGENTS.md`, which it would replace.
    pub fn save_notes(&self, selection: Selection, job: JobId) -> Result<Option<PathBuf>> {
        let Some(file) = self.pick_file_to_save("notes.md", "md") else { return Ok(None) };
        self.run(job, |drydock, job| drydock.save_notes(selection, &file, job))?;
        self.grants.add([&file]);
        Ok(Some(file))
    }

    /// Once a day, for the home that is open.
    pub(super) fn purge_expired(&self) {
        let Ok(drydock) = self.drydock() else { return };
        let (home, mut last) = (drydock.folder().path, self.background.last_purge.lock());
        if last.as_ref().is_none_or(|(purged, time)| *purged != home || time.elapsed() > DAY) {
            *last = Some((home, Instant::now()));
            // What fails stays in the trash, where the user sees it.
            let _ = drydock.purge_expired(&Job::default());
        }
    }
}
