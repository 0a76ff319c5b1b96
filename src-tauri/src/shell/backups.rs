//! Backups, from the window, the tray and the schedule.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use drydock_core::api::*;
use drydock_core::{BackupHost, Drydock, catch_panic};
use serde_json::json;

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

    pub fn back_up(&self, job: JobId) -> Result<BackupReport> {
        self.run(job, |drydock, job| self.write_backup(drydock, job))
    }

    pub fn holds_backups(&self, path: PathBuf) -> Result<bool> {
        self.grants.check(&path).map(|()| drydock_core::holds_backups(&path))
    }

    /// Removes what was unpacked to show a backup.
    pub fn close_backup(&self) {
        if let Ok(drydock) = self.drydock() {
            drydock.close_backup();
        }
    }

    /// To every place. Whoever has only vaults gets no ZIPs.
    pub fn back_up_from_tray(&self) {
        let drydock = match self.startup().and_then(|_| self.drydock()) {
            Ok(drydock) => drydock,
            Err(error) => return self.announce(&Err(error)),
        };
        let (backups, job) = (&drydock.backups, &Job::default());
        let vaults = backups.own_vaults().unwrap_or_default();
        let uses_zips =
            |it: BackupStatus| it.backed_up_at.is_some() || it.settings.schedule != Schedule::Off;
        let writes_zips = vaults.is_empty() || backups.status().map_or(true, uses_zips);
        if writes_zips {
            self.announce(&self.write_backup(&drydock, job));
        }
        if vaults.is_empty() {
            return;
        }
        let reports = self.showing_backup(|| backups.take_snapshots(&vaults, job));
        let failure = reports.map(|all| all.into_iter().flat_map(|it| it.skipped).next());
        match failure.map(|skipped| skipped.map(|it| it.failure.error)).unwrap_or_else(Some) {
            Some(error) => self.announce(&Err(error)),
            None if writes_zips => {}
            None => {
                let [title, body] =
                    ["tray.backedUp", "tray.inVaults"].map(|it| self.messages().text(it));
                crate::notification::show(&self.app, &title, &body);
            }
        }
    }

    /// The tray says so while `work` runs.
    fn showing_backup<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.background.backups_under_way.fetch_add(1, Ordering::Relaxed);
        self.update_tray();
        let result = catch_panic(work);
        self.background.backups_under_way.fetch_sub(1, Ordering::Relaxed);
        self.update_tray();
        AppEvent::BackupsChanged.send(&self.app);
        result
    }

    fn check_backup_folder(&self, folder: &Option<PathBuf>) -> Result<()> {
        let is_saved = *folder == self.drydock()?.backups.settings()?.folder;
        folder.iter().filter(|_| !is_saved).try_for_each(|folder| self.grants.check(folder))
    }
}

impl BackupHost for Shell {
    fn write_backup(&self, drydock: &Drydock, job: &Job) -> Result<BackupReport> {
        self.showing_backup(|| drydock.backups.back_up(&drydock.backups.settings()?, job))
    }

    fn note_snapshot(&self, failure: Option<&Error>) {
        AppEvent::BackupsChanged.send(&self.app);
        if let Some(error) = failure {
            self.announce(&Err(error.clone()));
        }
    }

    fn note_sync(&self, drydock: &Drydock, report: SyncReport) {
        if self.drydock().is_ok_and(|open| open.backups.home_name() == drydock.backups.home_name())
        {
            AppEvent::Synced { report }.send(&self.app);
        }
    }

    /// A notification can pass unseen, so a failure also brings up the window.
    fn announce(&self, result: &Result<BackupReport>) {
        let messages = self.messages();
        let (title, body) = match result {
            Ok(BackupReport { archives, skipped, .. }) if skipped.is_empty() => {
                let unchanged = archives.iter().filter(|archive| archive.unchanged).count();
                let asks =
                    archives.iter().flat_map(|it| &it.files).any(|files| files.asks.is_some());
                let counts = json!({"written": archives.len() - unchanged, "unchanged": unchanged});
                let mut body = messages.format("tray.outcome", &counts);
                if asks {
                    body = format!("{body} {}", messages.text("tray.asks"));
                }
                ("tray.backedUp", body)
            }
            // The user may have deleted them in DSH, so this does not bring up the window.
            Ok(BackupReport { skipped, .. })
                if skipped
                    .iter()
                    .all(|it| matches!(it.failure.error, Error::SessionsGone { .. })) =>
            {
                ("tray.backedUp", messages.text("tray.sessionsGone"))
            }
            failed => {
                let error = failed
                    .as_ref()
                    .map_or_else(Clone::clone, |it| it.skipped[0].failure.error.clone());
                crate::log::failure("back_up", &error);
                self.show(ShowRequest::FailedBackup { failure: error.into() });
                ("tray.failed", messages.text("tray.seeWhy"))
            }
        };
        crate::notification::show(&self.app, &messages.text(title), &body);
    }
}
