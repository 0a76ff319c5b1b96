//! Reading and changing the open home.

use std::path::Path;

use drydock_core::api::*;

use super::Shell;
use crate::jobs::JobId;

impl Shell {
    pub fn overview(&self, job: JobId) -> Result<Overview> {
        self.run(job, |drydock, job| drydock.overview(job))
    }

    pub fn details(&self, id: String) -> Result<Details> {
        self.drydock()?.catalogue.details(&id)
    }

    pub fn page(&self, id: String, number: u32) -> Result<Page> {
        self.drydock()?.catalogue.page(&id, number)
    }

    pub fn outline(&self, id: String, first: u32, count: u32) -> Result<Vec<OutlineTurn>> {
        self.drydock()?.catalogue.outline(&id, first, count)
    }

    pub fn image(&self, id: &str) -> Result<Image> {
        let drydock = self.drydock()?;
        drydock.catalogue.image(id).or_else(|_| drydock.backup_image(id))
    }

    pub fn unreachable_trash(&self) -> Result<Vec<UnreachableEntry>> {
        self.drydock()?.journal.unreachable_trash()
    }

    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        self.drydock()?.journal.trash()
    }

    pub fn history(&self) -> Result<Vec<Operation>> {
        self.drydock()?.journal.history()
    }

    pub fn doctor(&self, job: JobId) -> Result<Diagnosis> {
        self.run(job, |drydock, job| drydock.doctor(&[], job))
    }

    pub fn quick_doctor(&self, job: JobId) -> Result<Diagnosis> {
        self.run(job, |drydock, job| drydock.quick_doctor(job))
    }

    pub fn versions(&self, id: String, job: JobId) -> Result<Versions> {
        self.run(job, |drydock, job| drydock.versions(&id, job))
    }

    pub fn version_page(
        &self,
        id: String,
        version: String,
        number: u32,
        job: JobId,
    ) -> Result<BackupPage> {
        self.run(job, |drydock, job| drydock.version_page(&id, &version, number, job))
    }

    pub fn discard(&self, plan: String) -> Result<()> {
        self.drydock().map(|drydock| drydock.discard(&plan))
    }

    pub fn inspect(&self, id: String) -> Result<Inspection> {
        self.drydock()?.catalogue.inspect(&id)
    }

    pub fn preview(&self, request: Request, job: JobId) -> Result<Preview> {
        self.grants.check_request(&request, |folder| self.is_workspace(folder))?;
        self.run(job, |drydock, job| drydock.preview(request, job))
    }

    pub fn apply(&self, plan: String, job: JobId) -> Result<Outcome> {
        self.run(job, |drydock, job| drydock.apply(&plan, job))
    }

    pub fn perform(&self, request: Request, job: JobId) -> Result<Outcome> {
        self.grants.check_request(&request, |folder| self.is_workspace(folder))?;
        self.run(job, |drydock, job| drydock.perform(request, job))
    }

    pub fn preview_export(
        &self,
        selection: Selection,
        options: ExportOptions,
        job: JobId,
    ) -> Result<ExportPreview> {
        self.run(job, |drydock, job| drydock.preview_export(&selection, &options, job))
    }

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

    fn is_workspace(&self, folder: &Path) -> bool {
        let overview = self.drydock().and_then(|drydock| drydock.overview(&Job::default()));
        overview.is_ok_and(|home| home.workspaces.iter().any(|it| Path::new(&it.path) == folder))
    }
}
