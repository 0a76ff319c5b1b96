//! What stands for a backup's path when it is in a vault. See [`ALL_VAULTS`].

use std::path::{Path, PathBuf};

use drydock_base::api::{ALL_VAULTS, is_vault_path};

/// As many digits of a snapshot's id as restic shows.
const SHOWN_DIGITS: usize = 8;

/// Each field narrows the one before.
#[derive(Default)]
pub struct VaultPath<'a> {
    pub vault: Option<&'a str>,
    /// The start of its id.
    pub snapshot: Option<&'a str>,
    pub part: Option<&'a str>,
}

pub fn short_id(snapshot: &str) -> &str {
    snapshot.get(..SHOWN_DIGITS).unwrap_or(snapshot)
}

pub fn path_of_vault(id: &str) -> PathBuf {
    VaultPath { vault: Some(id), ..VaultPath::default() }.to_path()
}

impl<'a> VaultPath<'a> {
    pub fn parse(path: &'a Path) -> Option<Self> {
        let mut names = path.iter().skip(1).map(|name| name.to_str().unwrap_or_default());
        let (vault, snapshot, part) = (names.next(), names.next(), names.next());
        is_vault_path(path).then_some(Self { vault, snapshot, part })
    }

    pub fn to_path(&self) -> PathBuf {
        let names = [Some(ALL_VAULTS), self.vault, self.snapshot.map(short_id), self.part];
        Vec::from_iter(names.into_iter().flatten()).join("/").into()
    }
}
