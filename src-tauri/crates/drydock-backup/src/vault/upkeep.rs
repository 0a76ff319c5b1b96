//! What follows a snapshot now and then: reading packs back, thinning, and pruning.

use std::collections::HashSet;

use drydock_base::api::{Job, Result};
use drydock_repository::Repository;

use super::Vault;
use super::snapshots::{HomeSnapshot, NewContents};
use super::state::VaultState;
use crate::retention::RetentionCheck;
use crate::schedule::{DAY, HOUR, has_passed};
use crate::{Backup, Backups};

/// A prune marks the unused packs, and one that is this much later removes them.
pub const DAYS_UNTIL_REMOVAL: u32 = 7;
pub(super) const UNTIL_REMOVAL: i64 = DAYS_UNTIL_REMOVAL as i64 * DAY;
const READ_BACK_AFTER: i64 = 30 * DAY;

/// How many of the newest snapshots stay; then of how many hours, days and weeks the newest stays.
/// That of every month does too.
const KEPT: [usize; 4] = [12, 24, 14, 8];

/// How much one run may do at a place.
struct UpkeepLimits {
    read_back_bytes: u64,
    /// Of snapshots, and of packs.
    removals: usize,
    /// A prune removes each index, so one is due when there are this many.
    indexes: usize,
}

impl Vault {
    fn limits(&self) -> UpkeepLimits {
        if self.storage.must_save_requests() {
            UpkeepLimits { read_back_bytes: 8 << 20, removals: 30, indexes: 48 }
        } else {
            let read_back_bytes = if self.storage.is_folder() { 256 << 20 } else { 32 << 20 };
            UpkeepLimits { read_back_bytes, removals: usize::MAX, indexes: 100 }
        }
    }

    /// Returns how many snapshots it has removed. It removes nothing from a repository with a fault.
    pub(super) fn do_upkeep(
        &self,
        backups: &Backups,
        repository: &mut Repository,
        state: &mut VaultState,
        job: &Job,
    ) -> Result<u32> {
        let (now, limits, mut removed) = (self.env.now().as_millisecond(), self.limits(), 0);
        let is_due = has_passed(state.upkeep_at, HOUR, now);
        if is_due {
            repository.read_back(limits.read_back_bytes, now - READ_BACK_AFTER, now, job)?;
        }
        if !repository.faults().is_empty() {
            // What was spared for want of a lost file may be whole again.
            state.spared.clear();
            return Ok(0);
        }
        if is_due {
            removed = self.thin(backups, repository, state, job)?;
            state.upkeep_at = Some(now);
        }
        let erased_are_due = state.erased_until.is_some_and(|due| due <= now);
        if state.has_erased_text
            || erased_are_due && state.pruned_at < state.erased_until
            || repository.count_indexes() >= limits.indexes
            || has_passed(state.pruned_at, UNTIL_REMOVAL, now)
        {
            self.prune(repository, state)?;
        }
        if repository.remove_due_packs(limits.removals)? == 0 {
            state.erased_until.take_if(|due| *due <= now);
        }
        Ok(removed)
    }

    pub(super) fn prune(&self, repository: &mut Repository, state: &mut VaultState) -> Result<()> {
        repository.prune(self.env.now().as_millisecond() - UNTIL_REMOVAL, state.has_erased_text)?;
        let now = self.env.now().as_millisecond();
        state.pruned_at = Some(now);
        if std::mem::take(&mut state.has_erased_text) {
            state.erased_until = Some(now + UNTIL_REMOVAL);
        }
        Ok(())
    }

    /// Of this home's snapshots. One that holds what no newer one does stays, whatever its age.
    fn thin(
        &self,
        backups: &Backups,
        repository: &Repository,
        state: &mut VaultState,
        job: &Job,
    ) -> Result<u32> {
        let (identity, mut snapshots) = (backups.identity(), HomeSnapshot::all_in(repository)?);
        state.spared.retain(|id| snapshots.iter().any(|it| it.stored.id == *id));
        snapshots.retain(|snapshot| snapshot.is_of(&identity));
        let mut stays =
            kept_by_age(&Vec::from_iter(snapshots.iter().map(|it| it.stored.label.time)));
        for (stays, snapshot) in stays.iter_mut().zip(&snapshots) {
            *stays |= state.spared.contains(&snapshot.stored.id);
        }
        let count = stays.iter().rposition(|stays| !stays).map_or(0, |last| last + 1);
        let mut check = RetentionCheck::new(backups.journal.removals()?, job);
        let (mut new, mut kept, mut removed) = (NewContents::default(), Vec::<Backup>::new(), 0);
        for (snapshot, stays) in snapshots.iter().zip(stays).take(count) {
            let parts = new.of(snapshot, &self.record, repository);
            let is_superseded = |part: &Result<Backup>| {
                part.as_ref().is_ok_and(|part| {
                    let newer = Vec::from_iter(&kept);
                    let mut peers = newer.clone();
                    peers.retain(|peer| peer.manifest.series() == part.manifest.series());
                    check.is_superseded(part, &peers, &newer)
                })
            };
            let may_go = !stays && parts.iter().all(is_superseded);
            // What could not be read for the moment is not spared for good.
            job.proceed().and(repository.check_reachable())?;
            if !may_go {
                kept.extend(parts.into_iter().flatten());
                state.spared.extend((!stays).then(|| snapshot.stored.id.clone()));
                continue;
            }
            repository.remove_snapshot(&snapshot.stored)?;
            removed += 1;
            if removed as usize >= self.limits().removals {
                break;
            }
        }
        Ok(removed)
    }
}

/// For each of `times`, newest first. Only periods that have a snapshot count, so neither a long
/// pause nor a wrong clock thins any more.
fn kept_by_age(times: &[i64]) -> Vec<bool> {
    let month =
        |time| jiff::Timestamp::from_millisecond(time).map(|it| it.strftime("%Y-%m").to_string());
    let [newest, hours, days, weeks] = KEPT;
    let mut periods = [(HOUR, hours), (DAY, days), (7 * DAY, weeks)].map(|it| (it, HashSet::new()));
    let (mut months, mut kept) = (HashSet::new(), Vec::new());
    for (at, time) in times.iter().enumerate() {
        let mut stays = months.insert(month(*time).unwrap_or_default()) || at < newest;
        for ((length, most), seen) in &mut periods {
            stays |= seen.len() < *most && seen.insert(time.div_euclid(*length));
        }
        kept.push(stays);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_years_of_snapshots_thin_to_the_last_of_each_period() {
        // The last minute of 2026, and then every ten minutes before it.
        let times: Vec<_> = (0..730 * 144).map(|at| 1_798_761_540_000 - at * HOUR / 6).collect();
        let kept = times.iter().zip(kept_by_age(&times)).filter(|(_, stays)| *stays);
        let ages: Vec<_> = kept.map(|(time, _)| times[0] - time).collect();
        assert_eq!(ages[..12], Vec::from_iter((0..12).map(|at| at * HOUR / 6)));
        assert_eq!(ages[12..34], Vec::from_iter((2..24).map(|at| at * HOUR)));
        assert_eq!(ages[34..47], Vec::from_iter((1..14).map(|at| at * DAY)));
        let days: Vec<_> = ages[47..].iter().map(|age| age / DAY).collect();
        assert_eq!(days[..8], [15, 22, 29, 31, 36, 43, 61, 92]);
        assert_eq!((days.len(), days.last()), (28, Some(&699)));
    }
}
