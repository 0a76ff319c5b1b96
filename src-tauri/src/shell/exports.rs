//! The calls that ask where to save.

use std::path::PathBuf;

use drydock_core::api::{ExportOptions, Exported, Result, Selection, UsageGrouping, When};

use super::Shell;
use crate::jobs::JobId;

impl Shell {
    /// Asks where to save. None if the user closes the dialog.
    pub fn export(
        &self,
        selection: Selection,
        options: ExportOptions,
        job: JobId,
    ) -> Result<Option<Exported>> {
        let name = self.drydock()?.export_name(&selection, &options)?;
        let Some(file) = self.pick_file_to_save(&name, options.format.extension()) else {
            return Ok(None);
        };
        let exported =
            self.run(job, |drydock, job| drydock.export(&selection, &options, &file, job))?;
        self.grants.add([&exported.path]);
        Ok(Some(exported))
    }

    /// None if the user chose no file. It is not named `AGENTS.md`, which it would replace.
    pub fn save_usage(
        &self,
        by: UsageGrouping,
        since: Option<When>,
        job: JobId,
    ) -> Result<Option<PathBuf>> {
        let Some(file) = self.pick_file_to_save("usage.csv", "csv") else { return Ok(None) };
        self.run(job, |drydock, job| drydock.save_usage(by, since, &file, job))?;
        self.grants.add([&file]);
        Ok(Some(file))
    }

    pub fn save_notes(&self, selection: Selection, job: JobId) -> Result<Option<PathBuf>> {
        let Some(file) = self.pick_file_to_save("notes.md", "md") else { return Ok(None) };
        self.run(job, |drydock, job| drydock.save_notes(selection, &file, job))?;
        self.grants.add([&file]);
        Ok(Some(file))
    }
}
