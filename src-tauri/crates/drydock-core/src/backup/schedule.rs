//! Where backups go, and when they are due.

use std::path::{Path, PathBuf};

use dsh_home::files;

use super::ledger::{Ledger, Run};
use super::read::{Backup, describe_broken};
use crate::api::*;
use crate::{Drydock, Environment, project};

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
/// After a backup that failed or was cancelled.
const RETRY_AFTER: i64 = 15 * MINUTE;
const DEFAULT_FOLDER: &str = "Drydock Backups";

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
    fn due_at(self, run: &Run, now: i64) -> Option<i64> {
        let interval = self.interval()?;
        Some(run.succeeded_at.filter(|time| *time <= now).map_or(now, |time| time + interval))
    }

    fn is_overdue(self, run: &Run, now: i64) -> bool {
        let grace = self.interval().map(|interval| (interval / 2).min(24 * HOUR));
        let has_never_worked = run.succeeded_at.is_none() && !run.failures.is_empty();
        self.due_at(run, now)
            .zip(grace)
            .is_some_and(|(due, grace)| has_never_worked || now > due + grace)
    }
}

impl Environment {
    /// The homes that have a schedule.
    pub fn scheduled_homes(&self) -> Vec<PathBuf> {
        let backups = self.settings().unwrap_or_default().backups.into_iter();
        backups
            .filter(|(_, it)| it.schedule != Schedule::Off)
            .map(|(home, _)| home.into())
            .collect()
    }
}

impl Drydock {
    /// What backups and their settings know this home by.
    pub fn home_name(&self) -> String {
        files::resolve(self.home.folder()).display().to_string()
    }

    pub fn backup_settings(&self) -> Result<BackupSettings> {
        Ok(self.env.settings()?.backups.remove(&self.home_name()).unwrap_or_default())
    }

    pub fn set_backup_settings(&self, mut settings: BackupSettings) -> Result<BackupStatus> {
        settings.exclude.retain(|pattern| !pattern.trim().is_empty());
        project::check_patterns(&settings.exclude)?;
        let folder = self.check_backup_folder(&settings)?;
        if settings.folder.is_some() && settings.folder != self.backup_settings()?.folder {
            files::create_folder(&folder)?;
            settings.folder = Some(folder);
        }
        settings.keep = settings.keep.max(1);
        self.env.change_settings(|all| _ = all.backups.insert(self.home_name(), settings))?;
        self.backup_status()
    }

    pub(crate) fn backup_folder(&self, settings: &BackupSettings) -> PathBuf {
        files::resolve(&settings.folder.clone().unwrap_or(self.env.user_home.join(DEFAULT_FOLDER)))
    }

    pub(super) fn check_backup_folder(&self, settings: &BackupSettings) -> Result<PathBuf> {
        let folder = self.backup_folder(settings);
        let path = folder.display().to_string();
        match [self.home.root(), self.home.sessions()].map(files::resolve) {
            home if home.iter().any(|home| folder.starts_with(home)) => {
                Err(Error::InsideHome { path })
            }
            _ if folder.to_str().is_none() => {
                Err(Error::Io { path, detail: "its name is not Unicode".to_owned() })
            }
            _ => Ok(folder),
        }
    }

    /// What there is to know of `folder` as the place for this home's backups.
    pub fn destination(&self, folder: Option<PathBuf>) -> Result<Destination> {
        let settings = BackupSettings { folder, ..BackupSettings::default() };
        let folder = self.check_backup_folder(&settings)?;
        let missing = settings.folder.is_some() && !folder.is_dir();
        let on_home_disk = !missing && files::share_a_disk(&folder, self.home.sessions());
        Ok(Destination { folder, missing, on_home_disk })
    }

    pub fn backup_status(&self) -> Result<BackupStatus> {
        let settings = self.backup_settings()?;
        let destination = self.destination(settings.folder.clone())?;
        let run = Ledger::read(&self.env).run(&self.home_name(), &destination.folder);
        let now = self.env.now().as_millisecond();
        let is_unanswered = |files: &ProjectFiles| {
            settings.files && !settings.large_folders.contains(&files.folder)
        };
        Ok(BackupStatus {
            due_at: settings.schedule.due_at(&run, now),
            overdue: settings.schedule.is_overdue(&run, now),
            backed_up_at: run.succeeded_at,
            failures: run.failures.into_iter().map(Into::into).collect(),
            asking: run.asking.into_iter().filter(is_unanswered).collect(),
            destination,
            settings,
        })
    }

    /// To be asked every minute or so. A drive that is unplugged is waited for, and tried, so that
    /// its absence is reported, only once the backup is overdue.
    pub fn is_backup_due(&self) -> Result<bool> {
        let BackupStatus { destination, due_at, overdue, .. } = self.backup_status()?;
        let run = Ledger::read(&self.env).run(&self.home_name(), &destination.folder);
        let now = self.env.now().as_millisecond();
        let was_missing = matches!(run.failures[..], [Error::BackupFolderMissing { .. }]);
        let has_waited =
            run.attempted_at.is_none_or(|time| !(time..time + RETRY_AFTER).contains(&now));
        let may_try =
            if destination.missing { overdue && !was_missing } else { was_missing || has_waited };
        Ok(may_try && due_at.is_some_and(|due| due <= now))
    }

    /// Every backup in `folder`, or else in this home's backup folder. Newest first.
    pub fn backups(&self, folder: Option<&Path>, job: &Job) -> Result<Vec<BackupFile>> {
        let usual = || self.backup_settings().map(|settings| self.backup_folder(&settings));
        let folder = folder.map_or_else(usual, |folder| Ok(files::resolve(folder)))?;
        let (ledger, (backups, broken)) = (Ledger::read(&self.env), Backup::all_in(&folder, job)?);
        let broken = broken.into_iter().map(|(path, error)| describe_broken(path, error));
        let mut all: Vec<_> =
            backups.iter().map(|it| it.describe(&self.env, &ledger)).chain(broken).collect();
        all.sort_by_key(|file| std::cmp::Reverse(file.created_at));
        Ok(all)
    }

    /// What restoring `path` would draw on: that backup, or the newest of each workspace in a folder.
    pub fn backup_contents(&self, path: &Path, job: &Job) -> Result<Vec<BackupContents>> {
        let (series, _) = Backup::series_at(&files::resolve(path), &self.home_name(), job)?;
        let ledger = Ledger::read(&self.env);
        Ok(series.iter().map(|backups| backups[0].list(&self.env, &ledger)).collect())
    }
}
