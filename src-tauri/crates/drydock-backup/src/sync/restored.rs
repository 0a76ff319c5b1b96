//! The records that restored sessions had in their snapshots. Without them, an old copy would look
//! like a session of its own to the first sync.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use drydock_base::api::Result;
use drydock_base::versioned::{self, FileFormat};
use dsh_home::{Home, files};
use serde::{Deserialize, Serialize};

use super::{SessionRecord, SyncRecords};
use crate::Backup;
use crate::vault::RECORDS_IN_SNAPSHOT;

/// Those of one restore.
#[derive(Default, Serialize, Deserialize)]
pub struct RestoredRecords {
    pub sessions: BTreeMap<String, SessionRecord>,
}

impl FileFormat for RestoredRecords {
    const VERSION: u32 = 1;
}

fn folder(home: &Home) -> PathBuf {
    super::folder(home).join("restored")
}

impl RestoredRecords {
    /// `plan` is the name of the restore's plan, and those sort by their time.
    pub fn path(home: &Home, plan: &str) -> PathBuf {
        folder(home).join(format!("{plan}.json"))
    }

    /// Of each session, that of the last restore.
    pub(super) fn all_in(home: &Home) -> Result<HashMap<String, SessionRecord>> {
        let mut names = files::names_in(&folder(home))?;
        names.sort();
        let read = |name: &String| versioned::read::<Self>(&folder(home).join(name)).ok()?;
        Ok(names.iter().filter_map(read).flat_map(|it| it.sessions).collect())
    }

    /// Adds those of `ids` that the snapshot of `backup` has. A ZIP has none.
    pub fn add_from(&mut self, backup: &Backup, ids: &[&String]) {
        let read = || {
            let part = backup.part.as_ref().filter(|_| !ids.is_empty())?;
            let file = part.repository.file(part.root, RECORDS_IN_SNAPSHOT).ok()??;
            SyncRecords::parse(&part.repository.read_and_keep(&file).ok()?).ok()?
        };
        let Some(mut records) = read() else { return };
        for id in ids {
            if let Some(record) = records.sessions.remove(*id).filter(|it| !it.is_deleted()) {
                self.sessions.entry((*id).clone()).or_insert(record);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_records_of_a_restore_open() {
        let root = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../tests/stored/v7/home");
        let records = RestoredRecords::all_in(&Home::at(root)).unwrap();
        assert_eq!(records["session-tides"].turns.map(|turns| turns.count), Some(3));
    }
}
