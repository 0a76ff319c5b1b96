//! The calls that ask where to save.

use std::path::PathBuf;

use drydock_core::api::{ExportOptions, Exported, Format, Result, Selection, UsageGrouping, When};

use super::Shell;
use super::desktop::from_base64;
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

    /// Saves the window's picture of `selection`, a PNG in base64. None if the user chose no file.
    pub fn save_image(&self, selection: Selection, png: String) -> Result<Option<PathBuf>> {
        let (drydock, bytes) = (self.drydock()?, from_base64(&png)?);
        let page = ExportOptions { format: Format::Html, ..ExportOptions::default() };
        let name = PathBuf::from(drydock.export_name(&selection, &page)?).with_extension("png");
        let Some(file) = self.pick_file_to_save(&name.to_string_lossy(), "png") else {
            return Ok(None);
        };
        drydock.save_file(&file, &bytes)?;
        self.grants.add([&file]);
        Ok(Some(file))
    }

    /// None if the user chose no file.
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

    /// None if the user chose no file. It is not named `AGENTS.md`, which it would replace.
    pub fn save_notes(&self, selection: Selection, job: JobId) -> Result<Option<PathBuf>> {
        let Some(file) = self.pick_file_to_save("notes.md", "md") else { return Ok(None) };
        self.run(job, |drydock, job| drydock.save_notes(selection, &file, job))?;
        self.grants.add([&file]);
        Ok(Some(file))
    }
}
