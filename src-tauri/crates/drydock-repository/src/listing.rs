//! Holds the place's listings against the ledger. A file that a listing leaves out must never pass
//! for one that is gone: to a prune, the data of an unlisted snapshot is unused.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use drydock_base::api::{Error, Result};
use dsh_home::files;
use rustic_core::{FileType, Id};

use crate::Access;
use crate::backend::Backend;
use crate::cache::is_content_of;
use crate::storage::{ListedName, unreachable};

impl Backend {
    /// With `reads_all`, the files that are cached are read from the place too.
    pub fn refresh(&self, access: Access, reads_all: bool) -> Result<()> {
        let is_new = !self.ledger.lock().is_filled;
        if is_new || reads_all {
            let (found, known) = (self.check_is_the_same()?, self.ledger.lock().config.clone());
            if known.is_empty() || access != Access::Write {
                self.ledger.lock().config = found.into();
            } else if found != known {
                self.faults.lock().push("config was altered".to_owned());
                self.upload(FileType::Config, &Id::default(), vec![known.into()])?;
            }
            self.refresh_files(FileType::Key, access, reads_all)?;
        }
        // A snapshot is written after its index, so this order finds none without.
        self.refresh_files(FileType::Snapshot, access, reads_all)?;
        self.refresh_files(FileType::Index, access, reads_all)?;
        self.remember(|ledger| ledger.is_filled = true)
    }

    /// Reads what is needed to try a password or a key.
    pub fn refresh_keys(&self) -> Result<()> {
        self.ledger.lock().config = self.check_is_there()?.into();
        self.refresh_files(FileType::Key, Access::Read, true)
    }

    /// Returns its `config`. Two drives can take turns at one path, and the ledger of one must not
    /// be used to mend the other.
    fn check_is_the_same(&self) -> Result<Bytes> {
        let (found, known) = (self.check_is_there()?, self.ledger.lock().config.clone());
        if known.is_empty() || found == known {
            return Ok(found);
        }
        let folder = self.full_name(FileType::Key.dirname());
        let keys = self.by_id(self.at_place(|storage| storage.list(&folder))?, Access::Read)?;
        let known = self.ledger.lock().files(FileType::Key).cloned().unwrap_or_default();
        if keys.is_empty() || keys.keys().any(|id| known.contains(id)) {
            return Ok(found);
        }
        Err(Error::VaultReplaced { place: self.storage().place.clone() })
    }

    fn refresh_files(&self, kind: FileType, access: Access, reads_all: bool) -> Result<()> {
        let folder = self.full_name(kind.dirname());
        let listed = self.at_place(|storage| storage.list(&folder))?;
        let listed = self.by_id(listed, access)?;
        let known = self.ledger.lock().files(kind).cloned().unwrap_or_default();
        let unlisted: Vec<_> = known.iter().filter(|id| !listed.contains_key(id)).collect();
        if listed.is_empty() || !unlisted.is_empty() {
            self.check_is_the_same()?;
        }
        let mut whole = BTreeSet::new();
        for id in unlisted.into_iter().filter(|_| access == Access::Write) {
            if self.download(kind, id)?.is_some() {
                return self
                    .at_place(|it| Err(unreachable(&it.place, "its listing leaves files out")));
            }
            self.note_fault(kind, id, "is missing");
            // An index may have been replaced on purpose, and then names packs that are gone.
            if kind != FileType::Index && self.write_again(kind, id)? {
                whole.insert(*id);
            } else if kind == FileType::Snapshot {
                self.ledger.lock().lost_snapshots += 1;
            }
        }
        for (id, size) in listed {
            let is_known =
                !reads_all && known.contains(&id) && self.cache.size_of(&id) == Some(size);
            if is_known || self.fetch_or_mend(kind, &id, access)? {
                whole.insert(id);
            }
        }
        self.remember(|ledger| {
            ledger.uploads.retain(|id| !whole.contains(id));
            ledger.files(kind).into_iter().for_each(|files| files.clone_from(&whole));
        })
    }

    /// Returns whether the place now has it whole.
    fn fetch_or_mend(&self, kind: FileType, id: &Id, access: Access) -> Result<bool> {
        let Some(bytes) = self.download(kind, id)? else { return Ok(false) };
        if is_content_of(id, &bytes) {
            if self.cache.size_of(id) != Some(bytes.len() as u64) {
                self.cache.add_file(id, &bytes);
            }
            return Ok(true);
        }
        if access != Access::Write {
            self.faults.lock().push(format!("{} is damaged", Self::name_of(kind, id)));
            return Ok(false);
        }
        let was_cut = self.ledger.lock().uploads.contains(id);
        if !was_cut {
            self.note_fault(kind, id, "is damaged");
        }
        if self.write_again(kind, id)? {
            return Ok(true);
        }
        // Nothing can be read of it, and restic would stop at it. One bad download proves nothing.
        if was_cut || self.download(kind, id)? == Some(bytes) {
            self.delete(kind, id)?;
            let mut ledger = self.ledger.lock();
            ledger.uploads.remove(id);
            ledger.lost_snapshots += usize::from(kind == FileType::Snapshot && !was_cut);
            return Ok(false);
        }
        self.at_place(|it| Err(unreachable(&it.place, "it gives another file each time")))
    }

    /// False if the cache has no copy.
    pub fn write_again(&self, kind: FileType, id: &Id) -> Result<bool> {
        let Some(bytes) = self.cache.file(id) else { return Ok(false) };
        self.upload(kind, id, vec![bytes]).map(|()| true)
    }

    pub fn note_fault(&self, kind: FileType, id: &Id, fault: &str) {
        self.faults.lock().push(format!("{} {fault}", Self::name_of(kind, id)));
        let mut ledger = self.ledger.lock();
        ledger.needs_repair = true;
        ledger.damaged_packs.extend((kind == FileType::Pack).then_some(*id));
    }

    /// The packs at the place, less those that wait to be removed.
    pub fn list_packs(&self, access: Access) -> Result<BTreeMap<Id, u32>> {
        let folder = self.full_name(FileType::Pack.dirname());
        let listed = self.at_place(|storage| storage.list_shards(&folder))?;
        let packs = self.by_id(listed, access)?.into_iter();
        let ledger = self.ledger.lock();
        let packs = packs.filter(|(id, _)| !ledger.removals.contains(id));
        Ok(packs.map(|(id, size)| (id, size.try_into().unwrap_or(u32::MAX))).collect())
    }

    /// The writer also removes the temporary files that a crash left in a folder.
    fn by_id(&self, listed: Vec<ListedName>, access: Access) -> Result<BTreeMap<Id, u64>> {
        let mut by_id = BTreeMap::new();
        for ListedName { folder, name, size } in listed {
            if let Ok(id) = name.parse() {
                by_id.insert(id, size);
            } else if access == Access::Write && files::is_temporary(&name) {
                self.at_place(|storage| storage.remove(&format!("{folder}/{name}")))?;
            }
        }
        Ok(by_id)
    }
}
