//! What Drydock remembers of backups. If it is lost, the next backup is simply written in full.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dsh_home::{At, files};
use serde::{Deserialize, Serialize};

use crate::Environment;
use crate::api::{Error, ProjectFiles, Result};
use crate::change::versioned;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    checks: BTreeMap<PathBuf, Check>,
    /// By home, then by backup folder.
    pub runs: BTreeMap<String, BTreeMap<PathBuf, Run>>,
}

/// What reading a backup whole showed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub at: i64,
    pub failure: Option<Error>,
    /// Its length and time then.
    file: Option<(u64, SystemTime)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub attempted_at: Option<i64>,
    pub succeeded_at: Option<i64>,
    pub failures: Vec<Error>,
    pub asking: Vec<ProjectFiles>,
    /// The newest complete backup of each workspace.
    pub current: Vec<PathBuf>,
}

/// Proof that no other Drydock is writing backups, or to the ledger.
pub struct Keeper(File);

impl Keeper {
    pub fn wait(env: &Environment) -> Result<Self> {
        files::create_folder(&env.data_dir)?;
        let path = env.data_dir.join("backups.lock");
        let file = files::private().create(true).open(&path).at(&path)?;
        Ok(file.lock().at(&path).map(|()| Self(file))?)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that was forked meanwhile.
        let _ = self.0.unlock();
    }
}

impl Ledger {
    fn path(env: &Environment) -> PathBuf {
        env.data_dir.join("backups.json")
    }

    pub fn read(env: &Environment) -> Self {
        versioned::read(&Self::path(env)).ok().flatten().unwrap_or_default()
    }

    pub fn save(mut self, env: &Environment, _: &Keeper) -> Result<()> {
        // The backups on an unplugged drive are not gone.
        let is_gone = |path: &Path| !path.exists() && path.parent().is_some_and(Path::is_dir);
        self.checks.retain(|path, _| !is_gone(path));
        versioned::write(&Self::path(env), &self)
    }

    pub fn run(&self, home: &str, folder: &Path) -> Run {
        self.runs.get(home).and_then(|runs| runs.get(folder)).cloned().unwrap_or_default()
    }

    pub fn note_check(&mut self, path: &Path, at: i64, failure: Option<Error>) {
        if path.to_str().is_some() {
            self.checks.insert(path.to_owned(), Check { at, failure, file: look_at(path) });
        }
    }

    /// None if the file has changed since.
    pub fn check(&self, path: &Path) -> Option<&Check> {
        self.checks.get(path).filter(|check| check.file.is_some() && check.file == look_at(path))
    }
}

fn look_at(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
