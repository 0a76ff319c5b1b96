//! What the user has chosen about syncing one home.

use std::collections::{BTreeMap, BTreeSet};

use drydock_base::api::{Error, Mapping, Result, SyncChange, SyncStatus};
use drydock_base::versioned::{self, FileFormat, UnknownFields};
use dsh_home::files;
use serde::{Deserialize, Serialize};

use super::SyncLock;
use crate::Backups;

pub(super) const FILE: &str = "settings.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncSettings {
    pub vaults: BTreeSet<String>,
    pub only: Option<BTreeSet<String>>,
    /// Those that the user gave.
    pub mappings: Vec<Mapping>,
    /// Those that a git remote gave, or another computer.
    pub found_mappings: Vec<Mapping>,
    pub name: Option<String>,
    /// What the user calls other computers here, by their ids.
    pub names: BTreeMap<String, String>,
    pub retired: BTreeSet<String>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

impl FileFormat for SyncSettings {
    const VERSION: u32 = 1;
}

impl SyncSettings {
    pub fn own_name(&self) -> String {
        let host = || gethostname::gethostname().to_string_lossy().into_owned();
        self.name.clone().unwrap_or_else(host)
    }

    pub fn is_chosen(&self, folder: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(folder))
    }

    pub fn all_mappings(&self) -> Vec<Mapping> {
        [&self.mappings[..], &self.found_mappings].concat()
    }
}

impl Backups {
    pub fn sync_settings(&self) -> Result<SyncSettings> {
        Ok(versioned::read(&self.sync_path(FILE))?.unwrap_or_default())
    }

    pub fn save_sync_settings(&self, settings: &SyncSettings, _: &SyncLock) -> Result<()> {
        if *settings == self.sync_settings()? {
            return Ok(());
        }
        versioned::write(&self.sync_path(FILE), settings)
    }

    pub fn change_sync(&self, change: SyncChange) -> Result<SyncStatus> {
        let lock = self.wait_for_sync_lock()?;
        let mut settings = self.sync_settings()?;
        match change {
            SyncChange::TurnOn { vault } => {
                let record = self.vault_at(Some(&vault))?;
                self.add_home_to(&record)?;
                settings.vaults.insert(record.id);
            }
            SyncChange::TurnOff { vault } => _ = settings.vaults.remove(&vault),
            SyncChange::Choose { only } => {
                self.check_are_workspaces(only.as_deref().unwrap_or_default(), &settings)?;
                settings.only = only.map(BTreeSet::from_iter);
            }
            SyncChange::Map { from, to } => {
                if !to.is_dir() {
                    return Err(Error::NoFolder { path: to.display().to_string() });
                }
                settings.mappings.retain(|mapping| mapping.from != from);
                settings.found_mappings.retain(|mapping| mapping.from != from);
                settings.mappings.push(Mapping { from, to: files::resolve(&to) });
            }
            SyncChange::Rename { computer, name } => {
                let name = dsh_log::title::normalise(&name).ok_or(Error::EmptyName)?;
                match computer {
                    Some(computer) => _ = settings.names.insert(self.id_of(&computer)?, name),
                    None => settings.name = Some(name),
                }
            }
            SyncChange::Retire { computer, is_retired: true } => {
                settings.retired.insert(self.id_of(&computer)?);
            }
            SyncChange::Retire { computer, .. } => {
                settings.retired.remove(&self.id_of(&computer)?);
            }
        }
        self.save_sync_settings(&settings, &lock)?;
        self.make_sync_due(&lock)?;
        self.sync_status()
    }

    /// With a folder that is mistyped, nothing would travel.
    fn check_are_workspaces(&self, folders: &[String], settings: &SyncSettings) -> Result<()> {
        let computers = self.sync_status()?.computers;
        let is_known = |folder: &String| {
            std::path::Path::new(folder).is_dir()
                || settings.only.as_ref().is_some_and(|only| only.contains(folder))
                || computers.iter().any(|computer| computer.workspaces.contains(folder))
        };
        match folders.iter().find(|folder| !is_known(folder)) {
            Some(unknown) => Err(Error::NoWorkspace { path: unknown.clone() }),
            None => Ok(()),
        }
    }

    /// Of the one other computer that has this name, or whose id starts so.
    fn id_of(&self, given: &str) -> Result<String> {
        let mut computers = self.sync_status()?.computers;
        computers.retain(|it| it.name == given || !given.is_empty() && it.id.starts_with(given));
        match &computers[..] {
            [only] => Ok(only.id.clone()),
            [] => Err(Error::NoComputer { name: given.to_owned() }),
            many => Err(Error::AmbiguousId { id: given.to_owned(), count: many.len() as u32 }),
        }
    }
}
