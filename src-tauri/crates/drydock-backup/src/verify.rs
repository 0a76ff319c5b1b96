//! Checks backups and exports without a home.

use std::path::{Path, PathBuf};

use drydock_archive::{Bundle, FileTree, not_an_archive};
use drydock_base::Environment;
use drydock_base::api::{BackupFile, Error, Job, Result};
use dsh_home::files;

use crate::ledger::{BackupLedger, BackupLock};
use crate::read::describe_broken;
use crate::{Backup, manifest};

/// Reads every byte of a backup, of an export, or of each backup in a folder. It needs no home.
/// A workspace whose backup fails is written again by the next backup.
pub fn verify_backups(env: &Environment, path: &Path, job: &Job) -> Result<Vec<BackupFile>> {
    let path = files::resolve(path);
    let mut paths = vec![path];
    if Backup::is_folder_of_them(&paths[0]) {
        let (good, broken) = Backup::all_at(&paths[0], job)?;
        paths =
            good.into_iter().map(|it| it.path).chain(broken.into_iter().map(|it| it.0)).collect();
    }
    let verify = |path: PathBuf| {
        let file =
            verify_file(env, &path, job).unwrap_or_else(|error| describe_broken(path, error));
        job.proceed().map(|()| file)
    };
    let checked = paths.into_iter().map(verify).collect::<Result<Vec<_>>>()?;
    let lock = BackupLock::wait(env)?;
    let mut ledger = BackupLedger::read(env);
    for BackupFile { path, failure, .. } in &checked {
        ledger.note_check(path, env.now().as_millisecond(), failure.clone().map(|it| it.error));
    }
    ledger.save(env, &lock).map(|()| checked)
}

fn verify_file(env: &Environment, path: &Path, job: &Job) -> Result<BackupFile> {
    let verified_at = Some(env.now().as_millisecond());
    match Backup::open(path, job) {
        Err(error @ Error::NotBackup { .. }) => {
            let sessions = open_bundle(path, job)?.bundled_logs.len() as u32;
            Ok(BackupFile {
                sessions,
                verified_at,
                failure: None,
                ..describe_broken(path.to_owned(), error)
            })
        }
        opened => {
            let backup = opened?.verify(job)?.backup;
            Ok(BackupFile { verified_at, ..backup.describe(env, &BackupLedger::default()) })
        }
    }
}

/// Whether `path` is a backup, or a folder of backups.
pub fn holds_backups(path: &Path) -> bool {
    let is_named_so = path.to_string_lossy().ends_with(manifest::SUFFIX);
    is_named_so || Backup::all_at(path, &Job::default()).is_ok()
}

/// Opens an export, a backup, a log, a session's folder or a home, to import its sessions.
pub fn open_bundle(path: &Path, job: &Job) -> Result<Bundle> {
    let read_backup = |tree: &FileTree| {
        let backup = Backup::of_tree(tree, job)?;
        if backup.manifest.store.is_some() {
            let detail = "it holds DSH's SQLite store, which can only be restored";
            return Err(not_an_archive(&tree.path, detail));
        }
        Ok(backup.verify(job)?.bundle())
    };
    Bundle::open(path, read_backup, job)
}
