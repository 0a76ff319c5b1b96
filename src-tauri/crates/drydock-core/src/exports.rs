//! Writes sessions or notes to a file that the user names.

use std::fs::File;
use std::path::Path;

use drydock_base::api::{
    ExportContents, ExportOptions, ExportPreview, Exported, ExportedText, Job, Result, Selection,
};
use drydock_catalogue::HomeView;
use drydock_catalogue::transcript::FamilySecrets;
use drydock_transfer::Exporter;
use redact::KnownSecrets;

use crate::Drydock;

impl Drydock {
    /// A file name to suggest.
    pub fn export_name(&self, selection: &Selection, options: &ExportOptions) -> Result<String> {
        self.exporter(&*self.catalogue.view(&Job::default())?).file_name(selection, options)
    }

    /// Tells the size in each mode, and what would be masked. It writes nothing.
    pub fn preview_export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportPreview> {
        self.exporter(&*self.catalogue.view(job)?).preview(selection, options, job)
    }

    /// The file appears at `to` only once it is complete.
    pub fn export(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        to: &Path,
        job: &Job,
    ) -> Result<Exported> {
        self.exporter(&*self.catalogue.view(job)?).export(selection, options, to, job)
    }

    /// The complete export in a file without a name, to be read from its start.
    pub fn export_to_read(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<(File, ExportContents)> {
        self.exporter(&*self.catalogue.view(job)?).export_to_read(selection, options, job)
    }

    /// Gives `visit` each v4 event as a masked line of JSON, until it returns false.
    pub fn masked_events(&self, id: &str, visit: impl FnMut(&str) -> bool) -> Result<()> {
        let (view, session) = self.catalogue.find(id)?;
        self.exporter(&view).masked_events(&session, visit)
    }

    /// A document as text, for the clipboard or an image.
    pub fn export_text(
        &self,
        selection: &Selection,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<ExportedText> {
        self.exporter(&*self.catalogue.view(job)?).text(selection, options, job)
    }

    pub fn save_notes(&self, selection: Selection, file: &Path, job: &Job) -> Result<()> {
        self.save_file(file, self.catalogue.kept_notes(selection, job)?.to_markdown().as_bytes())
    }

    /// Replaces `file`, which may not be one of DSH's.
    pub fn save_file(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        self.folder.check_outside(&self.home, file.parent().unwrap_or(file))?;
        Ok(dsh_home::files::replace(file, bytes)?)
    }

    pub(crate) fn exporter<'a>(&'a self, view: &'a HomeView) -> Exporter<'a> {
        let backup_settings = self.backups.settings();
        let (known, family_secrets) = (KnownSecrets::default(), FamilySecrets::of(view));
        let (env, scratch) = (&self.env, &self.scratch);
        Exporter { env, view, scratch, backup_settings, known, family_secrets }
    }
}
