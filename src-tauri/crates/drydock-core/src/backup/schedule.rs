//! The settings of backups, and when one is due.

use std::path::PathBuf;

use super::ledger::{BackupLedger, BackupRun};
use crate::api::*;
use crate::{Drydock, Environment, project};

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
/// After a backup that failed or was cancelled.
const RETRY_AFTER: i64 = 15 * MINUTE;

impl Schedule {
    fn interval(self) -> Option<i64> {
        match self {
            Self::Off => None,
            Self::Hourly => Some(HOUR),
            Self::Daily => Some(24 * HOUR),
            Self::Weekly => Some(7 * 24 * HOUR),
        }
    }

    /// By the wall clock, so that time asleep counts. A time in the future is a clock gone wrong.
    pub(super) fn due_at(self, run: &BackupRun, now: i64) -> Option<i64> {
        let interval = self.interval()?;
        Some(run.succeeded_at.filter(|time| *time <= now).map_or(now, |time| time + interval))
    }

    pub(super) fn is_overdue(self, run: &BackupRun, now: i64) -> bool {
        let grace = self.interval().map(|interval| (interval / 2).min(24 * HOUR));
        let has_never_worked = run.succeeded_at.is_none() && !run.failures.is_empty();
        self.due_at(run, now)
            .zip(grace)
            .is_some_and(|(due, grace)| has_never_worked || now > due + grace)
    }
}

impl Environment {
    /// The homes that have a schedule.
    pub fn scheduled_homes(&self) -> Result<Vec<PathBuf>> {
        let backups = self.settings()?.backups.into_iter();
        let scheduled = backups.filter(|(_, it)| it.schedule != Schedule::Off);
        Ok(scheduled.map(|(home, _)| home.into()).collect())
    }
}

impl Drydock {
    pub fn backup_settings(&self) -> Result<BackupSettings> {
        let mut all = self.env.settings()?.backups;
        Ok(self.identity().keys().find_map(|key| all.remove(key)).unwrap_or_default())
    }

    pub fn set_backup_settings(&self, settings: BackupSettings) -> Result<BackupStatus> {
        self.change_backup_settings(|_| Ok(settings))?;
        self.backup_status()
    }

    pub(crate) fn change_backup_settings(
        &self,
        change: impl FnOnce(&BackupSettings) -> Result<BackupSettings>,
    ) -> Result<()> {
        self.store_identity()?;
        let identity = self.identity();
        let save = |all: &mut Settings| {
            let saved =
                identity.keys().find_map(|key| all.backups.get(key)).cloned().unwrap_or_default();
            let mut settings = change(&saved)?;
            settings.exclude.retain(|pattern| !pattern.trim().is_empty());
            project::check_patterns(&settings.exclude)?;
            let folder = self.check_backup_folder(&settings)?;
            if settings.folder.is_some() && settings.folder != saved.folder {
                self.make_backup_folder(
                    &folder,
                    &BackupLedger::read(&self.env).run(&identity, &folder),
                )?;
                settings.folder = Some(folder);
            }
            settings.keep = settings.keep.max(1);
            all.backups.insert(identity.path.clone(), settings);
            Ok(())
        };
        self.env.try_change_settings(save).map(drop)
    }

    /// To be asked every minute or so. A drive that is unplugged is waited for, and tried, so that
    /// its absence is reported, only once the backup is overdue.
    pub fn is_backup_due(&self) -> Result<bool> {
        let BackupStatus { destination, due_at, overdue, .. } = self.backup_status()?;
        let run = BackupLedger::read(&self.env).run(&self.identity(), &destination.folder);
        let now = self.env.now().as_millisecond();
        let was_missing = matches!(run.failures[..], [Error::BackupFolderMissing { .. }]);
        let has_waited =
            run.attempted_at.is_none_or(|time| !(time..time + RETRY_AFTER).contains(&now));
        let may_try =
            if destination.missing { overdue && !was_missing } else { was_missing || has_waited };
        Ok(may_try && due_at.is_some_and(|due| due <= now))
    }
}
