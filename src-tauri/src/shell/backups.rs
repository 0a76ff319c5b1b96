//! Backups, from the window, the tray and the schedule.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use drydock_core::Drydock;
use drydock_core::api::*;

use super::background::surviving;
use super::{Shell, ShowRequest};
use crate::events::AppEvent;
use crate::jobs::JobId;

impl Shell {
    pub fn backup_status(&self) -> Result<BackupStatus> {
        let status = self.drydock()?.backups.status()?;
        self.grants.add([&status.destination.folder]);
        Ok(status)
    }

    pub fn destination(&self, folder: Option<PathBuf>) -> Result<BackupDestination> {
        self.check_backup_folder(&folder)?;
        self.drydock()?.backups.destination(folder)
    }

    pub fn set_backup_settings(&self, settings: BackupSettings) -> Result<BackupStatus> {
        self.check_backup_folder(&settings.folder)?;
        self.drydock()?.backups.set_settings(settings)?;
        self.wake();
        self.backup_status()
    }

    pub fn backups(&self, job: JobId) -> Result<Vec<BackupFile>> {
        let backups = self.run(job, |drydock, job| drydock.backups.list(None, job))?;
        self.grants.add(backups.iter().map(|backup| &backup.path));
        Ok(backups)
    }

    pub fn preview_backup(&self, job: JobId) -> Result<BackupReport> {
        self.run(job, |drydock, job| drydock.backups.preview(&drydock.backups.settings()?, job))
    }

    pub fn back_up(&self, job: JobId) -> Result<BackupReport> {
        self.run(job, |drydock, job| self.write_backup(drydock, job))
    }

    pub fn verify_backup(&self, path: PathBuf, job: JobId) -> Result<Vec<BackupFile>> {
        self.grants.check(&path)?;
        self.run(job, |_, job| drydock_core::verify_backups(&self.env, &path, job))
    }

    pub fn holds_backups(&self, path: PathBuf) -> Result<bool> {
        self.grants.check(&path).map(|()| drydock_core::holds_backups(&path))
    }

    pub fn backup_contents(&self, path: PathBuf, job: JobId) -> Result<Vec<BackupContents>> {
        self.grants.check(&path)?;
        let contents = self.run(job, |drydock, job| drydock.backups.contents(&path, job))?;
        self.grants.add(contents.iter().map(|backup| &backup.file.path));
        Ok(contents)
    }

    pub fn backup_page(
        &self,
        path: PathBuf,
        id: String,
        number: u32,
        job: JobId,
    ) -> Result<BackupPage> {
        self.grants.check(&path)?;
        self.run(job, |drydock, job| drydock.backup_page(&path, &id, number, job))
    }

    pub fn close_backup(&self) -> Result<()> {
        self.drydock().map(|drydock| drydock.close_backup())
    }

    pub fn backup_offers(&self, job: JobId) -> Result<Vec<BackupOffer>> {
        let offers = self.run(job, |drydock, job| drydock.backup_offers(job))?;
        self.grants.add(offers.iter().flat_map(|offer| &offer.restoration.paths));
        Ok(offers)
    }

    pub fn back_up_from_tray(&self) {
        let drydock = self.startup().and_then(|_| self.drydock());
        self.announce(&drydock.and_then(|drydock| self.write_backup(&drydock, &Job::default())));
    }

    /// For every home that has a schedule, whichever is open. It is an error if the schedule of any
    /// cannot be kept at all.
    pub(super) fn back_up_what_is_due(&self) -> Result<()> {
        let homes = self.env.scheduled_homes()?;
        let results: Vec<_> =
            homes.iter().map(|home| surviving(|| self.back_up_if_due(home))).collect();
        results.into_iter().collect()
    }

    fn back_up_if_due(&self, home: &Path) -> Result<()> {
        let drydock = match self.drydock().ok().filter(|open| *home == open.backups.home_name()) {
            Some(open) => open,
            // One that is gone must get its turn too, to be reported.
            None => Arc::new(Drydock::open_or_empty(self.env.clone(), home)?),
        };
        if !drydock.backups.is_due()? {
            return Ok(());
        }
        let failures =
            || drydock.backups.status().map(|status| status.failures).unwrap_or_default();
        let (before, result) = (failures(), self.write_backup(&drydock, &Job::default()));
        // The same failure is not announced at every retry, nor that nothing had changed.
        let is_news = match failures() {
            _ if matches!(result, Err(Error::Internal)) => false,
            after if after.is_empty() => {
                result.as_ref().map_or(true, |it| it.archives.iter().any(|it| !it.unchanged))
            }
            after => {
                !after.iter().map(|it| it.error.code()).eq(before.iter().map(|it| it.error.code()))
            }
        };
        if is_news {
            self.announce(&result);
        }
        // The ledger has no word of a panic, so the round announces that, once.
        match result {
            Err(Error::Internal) => Err(Error::Internal),
            _ => Ok(()),
        }
    }

    fn write_backup(&self, drydock: &Drydock, job: &Job) -> Result<BackupReport> {
        self.background.backups_under_way.fetch_add(1, Ordering::Relaxed);
        self.update_tray();
        let report = surviving(|| drydock.backups.back_up(&drydock.backups.settings()?, job));
        self.background.backups_under_way.fetch_sub(1, Ordering::Relaxed);
        self.update_tray();
        AppEvent::BackupsChanged.send(&self.app);
        report
    }

    /// A notification can pass unseen, so a failure also brings up the window.
    pub(super) fn announce(&self, result: &Result<BackupReport>) {
        let words = self.words();
        let (title, body) = match result {
            Ok(BackupReport { archives, skipped, .. }) if skipped.is_empty() => {
                let unchanged = archives.iter().filter(|archive| archive.unchanged).count();
                let asks =
                    archives.iter().flat_map(|it| &it.files).any(|files| files.asks.is_some());
                let outcome = (words.outcome)(archives.len() - unchanged, unchanged);
                (words.backed_up, if asks { format!("{outcome} {}", words.asks) } else { outcome })
            }
            // The user may have deleted them in DSH, so this does not bring up the window.
            Ok(BackupReport { skipped, .. })
                if skipped
                    .iter()
                    .all(|it| matches!(it.failure.error, Error::SessionsGone { .. })) =>
            {
                (words.backed_up, words.sessions_gone.to_owned())
            }
            failed => {
                let error = failed
                    .as_ref()
                    .map_or_else(Clone::clone, |it| it.skipped[0].failure.error.clone());
                crate::log::failure("back_up", &error);
                self.show(ShowRequest::FailedBackup { failure: error.into() });
                (words.failed, words.see_why.to_owned())
            }
        };
        crate::notification::show(&self.app, title, &body);
    }

    fn check_backup_folder(&self, folder: &Option<PathBuf>) -> Result<()> {
        let is_saved = *folder == self.drydock()?.backups.settings()?.folder;
        folder.iter().filter(|_| !is_saved).try_for_each(|folder| self.grants.check(folder))
    }
}
