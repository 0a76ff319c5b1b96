//! What Drydock remembers of backups. If it is lost, the next backup is simply written in full.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use drydock_base::api::{Error, ProjectFiles, Result};
use drydock_base::{Environment, versioned};
use dsh_home::files::FileLock;
use serde::{Deserialize, Serialize};

use crate::HomeIdentity;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BackupLedger {
    checks: BTreeMap<PathBuf, BackupCheck>,
    /// By home, then by backup folder.
    runs: BTreeMap<String, BTreeMap<PathBuf, BackupRun>>,
}

impl versioned::FileFormat for BackupLedger {
    const VERSION: u32 = 1;
}

/// What reading a backup whole showed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BackupCheck {
    pub at: i64,
    pub failure: Option<Error>,
    /// Its length and time then.
    file: Option<(u64, SystemTime)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BackupRun {
    pub attempted_at: Option<i64>,
    pub succeeded_at: Option<i64>,
    pub failures: Vec<Error>,
    pub asking: Vec<ProjectFiles>,
    /// The newest complete backup of each workspace.
    pub current: Vec<PathBuf>,
    /// The sessions that earlier backups have, and that had gone from the home by other means.
    #[serde(default)]
    pub gone: BTreeSet<String>,
    /// Of the folder's disk.
    #[serde(default)]
    pub mount_point: Option<PathBuf>,
}

/// Proof that no other Drydock is writing backups, or to the ledger.
pub struct BackupLock {
    _lock: FileLock,
}

impl BackupLock {
    pub fn wait(env: &Environment) -> Result<Self> {
        Ok(Self { _lock: FileLock::wait(&env.data_dir.join("backups.lock"))? })
    }
}

impl BackupLedger {
    fn path(env: &Environment) -> PathBuf {
        env.data_dir.join("backups.json")
    }

    pub fn read(env: &Environment) -> Self {
        versioned::read(&Self::path(env)).ok().flatten().unwrap_or_default()
    }

    pub fn save(mut self, env: &Environment, _: &BackupLock) -> Result<()> {
        // The backups on an unplugged drive are not gone.
        let is_gone = |path: &Path| !path.exists() && path.parent().is_some_and(Path::is_dir);
        self.checks.retain(|path, _| !is_gone(path));
        versioned::write(&Self::path(env), &self)
    }

    /// For a home that has moved.
    pub fn move_runs(env: &Environment, from: &str, to: &str) -> Result<()> {
        let lock = BackupLock::wait(env)?;
        let mut ledger = Self::read(env);
        let Some(runs) = ledger.runs.remove(from) else { return Ok(()) };
        ledger.runs.entry(to.to_owned()).or_default().extend(runs);
        ledger.save(env, &lock)
    }

    /// By backup folder.
    pub fn runs_of(&self, home: &HomeIdentity) -> impl Iterator<Item = (&PathBuf, &BackupRun)> {
        home.keys().filter_map(|key| self.runs.get(key)).flatten()
    }

    pub fn run(&self, home: &HomeIdentity, folder: &Path) -> BackupRun {
        let found = self.runs_of(home).find(|(known, _)| *known == folder);
        found.map(|(_, run)| run.clone()).unwrap_or_default()
    }

    pub fn note_run(&mut self, home: &HomeIdentity, folder: PathBuf, run: BackupRun) {
        self.runs.entry(home.path.clone()).or_default().insert(folder, run);
    }

    /// Whether it was good when last read whole, and is untouched since.
    pub fn is_good(&self, path: &Path) -> bool {
        self.check(path).is_some_and(|check| check.failure.is_none())
    }

    pub fn damaged(&self) -> BTreeSet<PathBuf> {
        let failed = self.checks.iter().filter(|(_, check)| check.failure.is_some());
        failed.map(|(path, _)| path.clone()).collect()
    }

    pub fn note_check(&mut self, path: &Path, at: i64, failure: Option<Error>) {
        if path.to_str().is_some() {
            self.checks.insert(path.to_owned(), BackupCheck { at, failure, file: look_at(path) });
        }
    }

    /// None if the file has changed since.
    pub fn check(&self, path: &Path) -> Option<&BackupCheck> {
        self.checks.get(path).filter(|check| check.file.is_some() && check.file == look_at(path))
    }
}

/// The length and the time of a file.
pub fn look_at(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
