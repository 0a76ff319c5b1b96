//! The settings of backups, and when one is due.

use drydock_archive::project;
use drydock_base::api::{BackupSettings, BackupStatus, Error, Result, Schedule, Settings};

use crate::Backups;
use crate::ledger::{BackupLedger, BackupRun};

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// After a backup that failed or was cancelled.
const RETRY_AFTER: i64 = 15 * MINUTE;

/// Whether `length` has passed since `time`, if there was one. One in the future is a clock gone wrong.
pub fn has_passed(time: Option<i64>, length: i64, now: i64) -> bool {
    time.is_none_or(|time| !(time..time.saturating_add(length)).contains(&now))
}

fn interval(schedule: Schedule) -> Option<i64> {
    match schedule {
        Schedule::Off => None,
        Schedule::Hourly => Some(HOUR),
        Schedule::Daily => Some(DAY),
        Schedule::Weekly => Some(7 * DAY),
    }
}

impl BackupRun {
    /// By the wall clock, so that time asleep counts. A time in the future is a clock gone wrong.
    pub(crate) fn next_due_at(&self, schedule: Schedule, now: i64) -> Option<i64> {
        let interval = interval(schedule)?;
        Some(self.succeeded_at.filter(|time| *time <= now).map_or(now, |time| time + interval))
    }

    pub(crate) fn is_overdue(&self, schedule: Schedule, now: i64) -> bool {
        let grace = interval(schedule).map(|interval| (interval / 2).min(DAY));
        let has_never_worked = self.succeeded_at.is_none() && !self.failures.is_empty();
        self.next_due_at(schedule, now)
            .zip(grace)
            .is_some_and(|(due, grace)| has_never_worked || now > due + grace)
    }
}

impl Backups {
    pub fn settings(&self) -> Result<BackupSettings> {
        let mut all = self.env.settings()?.backups;
        Ok(self.identity().keys().find_map(|key| all.remove(key)).unwrap_or_default())
    }

    pub fn set_settings(&self, settings: BackupSettings) -> Result<BackupStatus> {
        self.change_settings(|_| Ok(settings))?;
        self.status()
    }

    pub fn change_settings(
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
    pub fn is_due(&self) -> Result<bool> {
        let BackupStatus { destination, due_at, overdue, .. } = self.status()?;
        let run = BackupLedger::read(&self.env).run(&self.identity(), &destination.folder);
        let now = self.env.now().as_millisecond();
        let was_missing = matches!(run.failures[..], [Error::BackupFolderMissing { .. }]);
        let has_waited = has_passed(run.attempted_at, RETRY_AFTER, now);
        let may_try =
            if destination.missing { overdue && !was_missing } else { was_missing || has_waited };
        Ok(may_try && due_at.is_some_and(|due| due <= now))
    }
}
