//! What a home is known by, wherever it lies. Its backups and their settings follow it when it moves.

use std::path::{Path, PathBuf};

use drydock_base::api::Result;
use drydock_base::versioned;
use dsh_home::{Home, files};
use serde::{Deserialize, Serialize};

use crate::Backups;
use crate::ledger::BackupLedger;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HomeIdentity {
    /// None until the home is first backed up, or given a schedule.
    pub id: Option<String>,
    /// Its real path.
    pub path: String,
    pub former_paths: Vec<String>,
    /// The path under which the settings and the ledger still know it.
    #[serde(skip)]
    moved_from: Option<String>,
}

impl versioned::FileFormat for HomeIdentity {
    const VERSION: u32 = 1;
}

impl HomeIdentity {
    pub fn of(home: &Home) -> Self {
        let path = files::resolve(home.folder()).display().to_string();
        let mut identity = stored_in(home).unwrap_or_default();
        let old = std::mem::replace(&mut identity.path, path.clone());
        if identity.id.is_none() || old == path {
            return identity;
        }
        let original =
            Home::find(old.as_ref()).filter(|it| !files::is_same(it.root(), home.root()));
        if original.as_ref().and_then(stored_in).is_some_and(|it| it.id == identity.id) {
            // It is a copy, and a home of its own.
            return Self { path, ..Self::default() };
        }
        identity.former_paths.retain(|former| *former != path && *former != old);
        identity.former_paths.push(old.clone());
        Self { moved_from: Some(old), ..identity }
    }

    /// The keys under which its settings and its runs may be, best first.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        [&self.path].into_iter().chain(&self.moved_from)
    }
}

fn file_of(home: &Home) -> PathBuf {
    home.own_folder().join("home.json")
}

fn stored_in(home: &Home) -> Option<HomeIdentity> {
    versioned::read(&file_of(home)).ok().flatten()
}

impl Backups {
    /// The real path of the home.
    pub fn home_name(&self) -> String {
        files::resolve(self.home.folder()).display().to_string()
    }

    pub fn identity(&self) -> HomeIdentity {
        HomeIdentity::of(&self.home)
    }

    /// If the home has moved, its schedule goes on here.
    pub fn follow_move(&self) -> Result<()> {
        if self.identity().moved_from.is_some() {
            self.store_identity()?;
        }
        Ok(())
    }

    /// A home that cannot be written to goes on being known by its path.
    pub(crate) fn store_identity(&self) -> Result<()> {
        let mut identity = self.identity();
        let is_stored = identity.id.is_some() && identity.moved_from.is_none();
        if is_stored || self.journal.check_writable().is_err() || !self.home.folder().is_dir() {
            return Ok(());
        }
        if let Some(old) = &identity.moved_from {
            // DSH makes a new home in the place of one that has gone, and that needs backups too.
            let is_taken = Home::find(Path::new(old))
                .is_some_and(|it| !files::is_same(it.root(), self.home.root()));
            self.env.change_settings(|settings| {
                let moved = if is_taken {
                    settings.backups.get(old).cloned()
                } else {
                    settings.backups.remove(old)
                };
                if let Some(moved) = moved {
                    settings.backups.entry(identity.path.clone()).or_insert(moved);
                }
            })?;
            if self.env.vaults()?.iter().any(|vault| vault.homes.contains(old)) {
                self.env.change_vaults(|vaults| {
                    for vault in vaults.iter_mut().filter(|vault| vault.homes.contains(old)) {
                        vault.homes.retain(|home| is_taken || home != old);
                        vault.homes.insert(identity.path.clone());
                    }
                })?;
            }
            BackupLedger::move_runs(&self.env, old, &identity.path)?;
        }
        identity.id.get_or_insert_with(|| uuid::Uuid::new_v4().to_string());
        let _ = versioned::write(&file_of(&self.home), &identity);
        Ok(())
    }
}
