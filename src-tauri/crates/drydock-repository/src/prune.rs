//! Frees the space of what no snapshot uses. A prune only marks packs, and a later one removes them.

use std::collections::{BTreeMap, HashSet};

use drydock_base::api::Result;
use rustic_core::jiff::{Span, Timestamp};
use rustic_core::{FileType, LimitOption, PruneOptions};

use crate::Repository;
use crate::repository::IndexedPacks;

impl Repository {
    /// Each snapshot adds one, and a prune joins them.
    pub fn count_indexes(&self) -> usize {
        self.backend.ledger.lock().files(FileType::Index).map_or(0, |ids| ids.len())
    }

    /// Packs that were marked before `marked_before` are due for [`Self::remove_due_packs`]. With
    /// `leaves_nothing_unused`, every pack with an unused blob is written anew, whatever that costs.
    pub fn prune(&mut self, marked_before: i64, leaves_nothing_unused: bool) -> Result<()> {
        if self.needs_repair() {
            return Err(self.backend.damaged("it has yet to be repaired"));
        }
        *self.backend.packs.lock() = if self.backend.storage().must_save_requests() {
            self.remembered_packs()?
        } else {
            self.backend.list_packs(self.access)?
        };
        // `rustic_core` reads the clock itself.
        let seconds = (Timestamp::now().as_millisecond() - marked_before).max(0) / 1000;
        let mut options = PruneOptions::default()
            .keep_delete(Span::new().try_seconds(seconds).unwrap_or_default());
        if leaves_nothing_unused {
            options =
                options.max_unused(LimitOption::Percentage(0)).max_repack(LimitOption::Unlimited);
        }
        let plan = self.checked(self.indexed.prune_plan(&options))?;
        self.checked(self.indexed.prune(&options, plan))?;
        self.reload_index()?;
        let IndexedPacks { live, marked } = self.packs()?;
        let indexed: HashSet<_> = live.iter().chain(&marked).map(|pack| *pack.id).collect();
        let listed = std::mem::take(&mut *self.backend.packs.lock());
        self.backend.remember(|ledger| {
            ledger.uploads.retain(|id| !indexed.contains(id) && listed.contains_key(id));
            ledger.read_back.retain(|id, _| indexed.contains(id));
        })?;
        self.clean_cache()
    }

    /// Listing the packs on WebDAV takes 257 requests. Its one writer knows them without.
    fn remembered_packs(&self) -> Result<BTreeMap<rustic_core::Id, u32>> {
        let IndexedPacks { live, marked } = self.packs()?;
        let ledger = self.backend.ledger.lock();
        let mut packs: BTreeMap<_, _> = ledger.uploads.iter().map(|id| (*id, 0)).collect();
        packs.extend(marked.iter().chain(&live).map(|pack| (*pack.id, pack.pack_size())));
        Ok(packs)
    }

    /// Removes `most` of them at most, and returns how many are left.
    pub fn remove_due_packs(&self, most: usize) -> Result<usize> {
        let due = self.backend.ledger.lock().removals.clone();
        if due.is_empty() {
            return Ok(0);
        }
        // An interrupted repair may have left one in the index.
        let live: HashSet<_> = self.packs()?.live.iter().map(|pack| *pack.id).collect();
        for id in due.iter().filter(|id| !live.contains(id)).take(most) {
            self.backend.delete(FileType::Pack, id)?;
            let mut ledger = self.backend.ledger.lock();
            ledger.removals.remove(id);
            ledger.uploads.remove(id);
        }
        self.backend.remember(|_| {})?;
        Ok(self.backend.ledger.lock().removals.len())
    }
}
