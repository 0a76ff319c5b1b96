//! What this computer remembers of a repository, so that it need not trust a listing.

use std::collections::{BTreeMap, BTreeSet};

use drydock_base::versioned::FileFormat;
use rustic_core::{FileType, Id};
use serde::{Deserialize, Serialize};

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RepositoryLedger {
    /// False until the place has been listed.
    pub is_filled: bool,
    /// The file `config`, which is encrypted.
    pub config: Vec<u8>,
    snapshots: BTreeSet<Id>,
    indexes: BTreeSet<Id>,
    keys: BTreeSet<Id>,
    /// Files whose upload began, and that nothing refers to yet. They may be cut short.
    pub uploads: BTreeSet<Id>,
    /// Packs that no longer count, and have yet to be removed.
    pub removals: BTreeSet<Id>,
    /// Those that are known to exist, within the repository.
    pub folders: BTreeSet<String>,
    /// When each pack was last read back, in milliseconds.
    pub read_back: BTreeMap<Id, i64>,
    pub damaged_packs: BTreeSet<Id>,
    /// Snapshots may name what the index lacks, or the index what the place lacks.
    pub needs_repair: bool,
    /// Those whose own file is gone for good, and that no repair has reported yet.
    pub lost_snapshots: usize,
}

impl FileFormat for RepositoryLedger {
    const VERSION: u32 = 1;
}

impl RepositoryLedger {
    /// The files of this type that are whole at the place. The index has the packs.
    pub fn files(&mut self, kind: FileType) -> Option<&mut BTreeSet<Id>> {
        match kind {
            FileType::Snapshot => Some(&mut self.snapshots),
            FileType::Index => Some(&mut self.indexes),
            FileType::Key => Some(&mut self.keys),
            FileType::Config | FileType::Pack => None,
        }
    }
}
