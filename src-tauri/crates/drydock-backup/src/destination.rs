//! The folder that backups go to, and whether its drive is there.

use std::path::{Path, PathBuf};

use drydock_base::api::{BackupDestination, BackupSettings, Error, Result};
use dsh_home::files;

use crate::Backups;
use crate::ledger::{BackupLedger, BackupRun};

/// Where Linux and macOS keep the folders on which drives are mounted.
const MOUNT_ROOTS: [&str; 4] = ["/media", "/run/media", "/mnt", "/Volumes"];

impl Backups {
    pub(super) fn check_backup_folder(&self, settings: &BackupSettings) -> Result<PathBuf> {
        let folder = self.env.backup_folder(settings);
        self.check_can_hold_backups(&folder).map(|()| folder)
    }

    /// `folder` is a real path.
    pub(super) fn check_can_hold_backups(&self, folder: &Path) -> Result<()> {
        let path = folder.display().to_string();
        match [self.home.root(), self.home.sessions()].map(files::resolve) {
            home if home.iter().any(|home| folder.starts_with(home)) => {
                Err(Error::InsideHome { path })
            }
            _ if folder.to_str().is_none() => {
                Err(Error::Io { path, detail: "its name is not Unicode".to_owned() })
            }
            _ => Ok(()),
        }
    }

    /// What there is to know of `folder` as the place for this home's backups.
    pub fn destination(&self, folder: Option<PathBuf>) -> Result<BackupDestination> {
        let settings = BackupSettings { folder, ..BackupSettings::default() };
        let folder = self.check_backup_folder(&settings)?;
        let run = BackupLedger::read(&self.env).run(&self.identity(), &folder);
        let missing =
            settings.folder.is_some() && (!folder.is_dir() || self.is_unplugged(&folder, &run));
        let on_home_disk = !missing && files::share_a_disk(&folder, self.home.sessions());
        Ok(BackupDestination { folder, missing, on_home_disk })
    }

    /// Makes `folder` if need be, unless that would put it on the wrong disk.
    pub(super) fn make_backup_folder(&self, folder: &Path, run: &BackupRun) -> Result<()> {
        if self.is_unplugged(folder, run) {
            return Err(Error::BackupFolderMissing { path: folder.display().to_string() });
        }
        Ok(files::create_folder(folder)?)
    }

    /// A drive that is unplugged leaves no folder at all, or an empty one on the system's disk.
    pub(super) fn is_unplugged(&self, folder: &Path, run: &BackupRun) -> bool {
        if folder == self.env.backup_folder(&BackupSettings::default()) {
            return false;
        }
        let Some(nearest) = folder.ancestors().take(2).find(|folder| folder.is_dir()) else {
            return true;
        };
        let is_mount_root = |root: &&str| nearest == Path::new(root);
        if MOUNT_ROOTS.iter().any(is_mount_root) {
            return nearest != files::mount_point(nearest);
        }
        if !files::names_in(nearest).is_ok_and(|names| names.is_empty()) {
            return false;
        }
        let has_lost_its_parent_too = nearest != folder && !run.current.is_empty();
        let has_lost_its_disk =
            run.mount_point.as_ref().is_some_and(|it| it != files::mount_point(nearest));
        let awaits_a_drive = MOUNT_ROOTS
            .iter()
            .map(Path::new)
            .any(|root| nearest.starts_with(root) && files::share_a_disk(nearest, root));
        has_lost_its_parent_too || has_lost_its_disk || awaits_a_drive
    }
}
