//! Finds damage. What it finds is noted in the ledger, for a repair.

use drydock_base::api::{Job, Phase, Result};
use rustic_core::repofile::IndexPack;
use rustic_core::{FileType, Id};

use crate::cache::is_content_of;
use crate::{Access, Repository, RepositoryKey, RepositoryPlace};

/// A request costs about as much as this many bytes.
const BYTES_PER_REQUEST: u64 = 1 << 20;

impl RepositoryPlace {
    /// Reads every file of it from the place. [`Repository::faults`] then has what is wrong.
    pub fn check(
        &self,
        key: &RepositoryKey,
        access: Access,
        now: i64,
        job: &Job,
    ) -> Result<Repository> {
        let repository = self.open_reading(key, access, true)?;
        let packs = repository.packs()?.live;
        for (done, pack) in packs.iter().enumerate() {
            job.report(Phase::Checking, done, packs.len())?;
            repository.read_pack_back(&pack.id, now)?;
        }
        if repository.faults().is_empty() {
            for snapshot in repository.snapshots()? {
                job.proceed()?;
                if repository.files_under(snapshot.root)?.lost > 0 {
                    let id = repository.checked(snapshot.id.parse())?;
                    repository.backend.note_fault(
                        FileType::Snapshot,
                        &id,
                        "lacks some of its data",
                    );
                }
            }
        }
        repository.backend.remember(|_| {})?;
        Ok(repository)
    }
}

impl Repository {
    /// Reads about `bytes` of the packs that were last read before `due_before`, oldest first.
    pub fn read_back(&self, mut bytes: u64, due_before: i64, now: i64, job: &Job) -> Result<()> {
        let read_at = self.backend.ledger.lock().read_back.clone();
        // A time in the future is that of a wrong clock.
        let last_read = |pack: &IndexPack| read_at.get(&pack.id).copied().filter(|at| *at <= now);
        let mut packs = self.packs()?.live;
        packs.retain(|pack| last_read(pack).is_none_or(|at| at < due_before));
        packs.sort_by_key(|pack| (last_read(pack), pack.time));
        for pack in packs {
            if bytes == 0 {
                break;
            }
            job.proceed()?;
            self.read_pack_back(&pack.id, now)?;
            bytes = bytes.saturating_sub(u64::from(pack.pack_size()).max(BYTES_PER_REQUEST));
        }
        self.backend.remember(|_| {})
    }

    fn read_pack_back(&self, pack: &Id, now: i64) -> Result<()> {
        if self.backend.ledger.lock().damaged_packs.contains(pack) && !self.faults().is_empty() {
            return Ok(());
        }
        match self.backend.download(FileType::Pack, pack)? {
            Some(bytes) if is_content_of(pack, &bytes) => {
                self.backend.ledger.lock().read_back.insert(*pack, now);
            }
            Some(_) => self.backend.note_fault(FileType::Pack, pack, "is damaged"),
            None => {
                self.backend.check_is_there()?;
                self.backend.note_fault(FileType::Pack, pack, "is missing");
            }
        }
        Ok(())
    }

    /// A new snapshot must not rely on a pack that is gone or cut short.
    pub(crate) fn find_missing_packs(&self) -> Result<()> {
        let listed = self.backend.list_packs(self.access)?;
        for pack in self.packs()?.live {
            if listed.get(&pack.id) != Some(&pack.pack_size()) {
                // The listing alone is no proof.
                self.read_pack_back(&pack.id, 0)?;
            }
        }
        Ok(())
    }
}
