//! The faults of a home. Only its backups and its journal tell which sessions are missing from it.

use drydock_base::api::{BackupOffer, Diagnosis, Job, Result};
use drydock_catalogue::HomeView;

use crate::Drydock;

impl Drydock {
    /// Checks the sessions `ids`, and what in the home stops DSH. With none, checks everything.
    /// It reads their logs and images anew, and asks a linked DSH about each of `ids`, however sound it looks.
    pub fn doctor(&self, ids: &[String], job: &Job) -> Result<Diagnosis> {
        self.diagnose(&*self.catalogue.reread(ids, job)?, ids)
    }

    /// As [`Self::doctor`] of everything, but it reads only the logs that have changed, and no image.
    pub fn quick_doctor(&self, job: &Job) -> Result<Diagnosis> {
        self.diagnose(&*self.catalogue.view(job)?, &[])
    }

    /// For each loss of the home, the newest backup that has what is lost.
    pub fn backup_offers(&self, job: &Job) -> Result<Vec<BackupOffer>> {
        self.backups.offers(&self.catalogue, job)
    }

    fn diagnose(&self, view: &HomeView, ids: &[String]) -> Result<Diagnosis> {
        self.catalogue.diagnose(view, &self.backups.missing_sessions(view), ids)
    }
}
