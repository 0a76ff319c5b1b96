//! Mends a repository in two steps, between which the caller takes a snapshot. That uploads again
//! what the computer still has, which mends the older snapshots too.

use std::collections::BTreeMap;

use drydock_base::api::{Job, Result};
use rustic_core::repofile::{BlobType, IndexPack};
use rustic_core::{DataId, FileType, RepairIndexOptions};

use crate::cache::is_content_of;
use crate::{NewFile, Repository, SnapshotLabel};

impl Repository {
    pub fn needs_repair(&self) -> bool {
        self.backend.ledger.lock().needs_repair
    }

    /// Saves what is sound in the damaged packs, and makes the index agree with the place.
    pub fn repair_index(&mut self, job: &Job) -> Result<()> {
        let mut listed = self.backend.list_packs(self.access)?;
        let suspects = self.backend.ledger.lock().damaged_packs.clone();
        for pack in self.packs()?.live {
            job.proceed()?;
            let id = *pack.id;
            if !suspects.contains(&id) && listed.get(&id) == Some(&pack.pack_size()) {
                continue;
            }
            let found = self.backend.download(FileType::Pack, &id)?;
            if found.is_some_and(|it| is_content_of(&id, &it))
                || self.backend.write_again(FileType::Pack, &id)?
            {
                listed.insert(id, pack.pack_size());
                self.backend.remember(|ledger| _ = ledger.removals.remove(&id))?;
                continue;
            }
            self.save_sound_blobs(&pack, job)?;
            self.backend.remember(|ledger| _ = ledger.removals.insert(id))?;
            listed.remove(&id);
        }
        // Saving has added packs. The listing is not made again, since that may take long.
        for pack in self.packs()?.live {
            if !self.backend.ledger.lock().removals.contains(&pack.id) {
                listed.insert(*pack.id, pack.pack_size());
            }
        }
        *self.backend.packs.lock() = listed;
        self.checked(self.indexed.repair_index(&RepairIndexOptions::default(), false))?;
        self.backend.remember(|ledger| ledger.damaged_packs.clear())?;
        self.reload_index()
    }

    /// A file that is exactly one chunk is stored as that chunk, so they go in as files.
    fn save_sound_blobs(&self, pack: &IndexPack, job: &Job) -> Result<()> {
        let mut files = BTreeMap::new();
        for blob in pack.blobs.iter().filter(|blob| blob.tpe == BlobType::Data) {
            if let Ok(bytes) = self.chunk(&DataId::from(*blob.id)) {
                files.insert(
                    format!("saved/{}", blob.id.to_hex().as_str()),
                    NewFile::of_bytes(bytes.into()),
                );
            }
        }
        if files.is_empty() {
            return self.check_reachable();
        }
        let mut unindexed = self.clone();
        *self.backend.hides_index.lock() = true;
        let loaded = unindexed.reload_index();
        *self.backend.hides_index.lock() = false;
        loaded?;
        let (computer_name, description) = Default::default();
        let label = SnapshotLabel { time: 0, computer_name, path: "saved".to_owned(), description };
        unindexed.archive(&files, &label, None, job).map(drop)
    }

    /// Writes each snapshot that has lost files anew without them. Returns how many had.
    pub fn finish_repair(&mut self, job: &Job) -> Result<usize> {
        let mut damaged = 0;
        for snapshot in self.snapshots()? {
            job.proceed()?;
            let found = self.files_under(snapshot.root)?;
            if found.lost == 0 {
                continue;
            }
            if found.files.is_empty() {
                self.remove_snapshot(&snapshot)?;
            } else {
                let files = found.files.into_iter().map(|(name, file)| (name, file.into()));
                self.replace_snapshot(&snapshot, &files.collect())?;
            }
            damaged += 1;
        }
        self.backend.remember(|ledger| {
            ledger.needs_repair = false;
            damaged += std::mem::take(&mut ledger.lost_snapshots);
        })?;
        Ok(damaged)
    }
}
