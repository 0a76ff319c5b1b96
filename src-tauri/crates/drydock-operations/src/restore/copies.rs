//! Picks the newest sound copy of each session. A schedule goes on after a loss, and another
//! computer may have more, so the newest backup need not have it.

use std::collections::{BTreeMap, HashMap, HashSet};

use drydock_archive::MessageHashes;
use drydock_backup::OpenBackups;
use drydock_backup::manifest::SavedSession;
use drydock_base::api::{Error, Notice, Result};
use drydock_journal::PlanBuilder;
use indexmap::IndexMap;

use super::backup_set::BackupSet;
use super::removed_since::RemovedSince;

/// A session in one backup.
struct SavedCopy {
    backup: usize,
    row: SavedSession,
    /// Read when it is first needed; none if it cannot be.
    said: Option<Option<MessageHashes>>,
}

/// By backup, the sessions that come from it.
pub type ByBackup = BTreeMap<usize, HashSet<String>>;

struct CopyChooser<'a> {
    backup_set: &'a mut BackupSet,
    removed: RemovedSince,
    open: OpenBackups,
}

/// With `only`, those and their subagents, even if they have been deleted since. The second part
/// has the damaged copies that are to leave their id to an older, sound one.
pub fn choose(
    draft: &mut PlanBuilder,
    backup_set: &mut BackupSet,
    only: Option<&HashSet<String>>,
) -> Result<(ByBackup, ByBackup)> {
    let removed = RemovedSince::find(draft, backup_set);
    let (mut holders, mut subagents) =
        (IndexMap::<_, Vec<_>>::new(), HashMap::<_, HashSet<_>>::new());
    for (at, backup) in backup_set.all.iter().enumerate() {
        for (index, row) in backup.manifest.sessions.iter().enumerate() {
            holders.entry(row.facts.id.clone()).or_default().push((at, index));
            if let Some(parent) = &row.facts.delegator {
                subagents.entry(parent.clone()).or_default().insert(row.facts.id.clone());
            }
        }
    }
    if let Some(only) = only {
        let wanted = with_subagents(only.iter(), &subagents);
        holders.retain(|id, _| wanted.contains(id));
        backup_set.wanted = Some(wanted);
    }
    let mut chooser = CopyChooser { backup_set, removed, open: OpenBackups::default() };
    let (mut chosen, mut damaged) = (ByBackup::new(), ByBackup::new());
    let mut from_older = BTreeMap::<_, u32>::new();
    for (id, places) in &holders {
        let is_asked_for = only.is_some_and(|only| only.contains(id));
        if !is_asked_for && chooser.is_deleted(draft, id, places, only.is_some()) {
            continue;
        }
        let picked = chooser.pick(draft, places)?;
        for (rank, SavedCopy { backup, row, .. }) in picked.iter().enumerate() {
            // A second copy of a session needs subagents of its own.
            let ids = if rank == 0 {
                [id.clone()].into()
            } else {
                with_subagents([id].into_iter(), &subagents)
            };
            let part = if *backup < picked[0].backup { &mut damaged } else { &mut chosen };
            part.entry(*backup).or_default().extend(ids);
            let is_older = *backup != places[0].0
                || (0..*backup).any(|it| chooser.backup_set.takes_place_of(it, *backup));
            if is_older && row.facts.delegator.is_none() && draft.view.get(id).is_none() {
                *from_older.entry(*backup).or_default() += 1;
            }
        }
    }
    for (at, count) in from_older {
        draft.add_notice(Notice::FromOlderBackup {
            path: backup_set.all[at].path.display().to_string(),
            count,
        });
    }
    Ok((chosen, damaged))
}

fn with_subagents<'a>(
    ids: impl Iterator<Item = &'a String>,
    subagents: &'a HashMap<String, HashSet<String>>,
) -> HashSet<String> {
    let (mut next, mut all): (Vec<_>, _) = (ids.collect(), HashSet::new());
    while let Some(id) = next.pop() {
        if all.insert(id.clone()) {
            next.extend(subagents.get(id).into_iter().flatten());
        }
    }
    all
}

impl CopyChooser<'_> {
    /// Says so in the plan, unless it is a subagent. One that `follows_parent` comes all the same.
    fn is_deleted(
        &self,
        draft: &mut PlanBuilder,
        id: &str,
        places: &[(usize, usize)],
        follows_parent: bool,
    ) -> bool {
        let newest = &self.backup_set.all[places[0].0];
        let is_deleted =
            places.iter().all(|(at, _)| self.removed.is_deleted(id, self.backup_set, *at))
                && !follows_parent
                && draft.view.get(id).is_none()
                && !places.iter().any(|(at, _)| self.backup_set.is_named(*at));
        let facts = &newest.manifest.sessions[places[0].1].facts;
        if is_deleted && facts.delegator.is_none() {
            let error = Error::DeletedSince { id: id.to_owned() };
            draft.skip(id, facts.title.clone(), error);
        }
        is_deleted
    }

    /// The copy that is to keep the id, and then each that has messages which those before lack.
    fn pick(
        &mut self,
        draft: &mut PlanBuilder,
        places: &[(usize, usize)],
    ) -> Result<Vec<SavedCopy>> {
        let (mut picked, mut seen) = (Vec::<SavedCopy>::new(), HashSet::new());
        for &(backup, index) in places {
            draft.job.proceed()?;
            let row = self.backup_set.all[backup].manifest.sessions[index].clone();
            let checksum = row.logs().next().map(|log| log.sha256.clone());
            if picked.iter().any(|it| it.backup == backup) || seen.contains(&checksum) {
                continue;
            }
            let mut copy = SavedCopy { backup, row, said: None };
            let place = if picked.is_empty() {
                Some(0)
            } else {
                self.place_among(draft, &mut copy, &mut picked)
            };
            let Some(place) = place else {
                seen.insert(checksum);
                continue;
            };
            if self
                .backup_set
                .verified(draft, backup)?
                .is_some_and(|verified| verified.has(&copy.row))
            {
                seen.insert(checksum);
                picked.splice(place..picked.len().min(place + 1), [copy]);
            }
        }
        picked.sort_by_key(|copy| copy.said.iter().flatten().any(|said| said.is_damaged));
        Ok(picked)
    }

    /// Which of the `newer` copies an `older` one replaces; past their end if it stands beside
    /// them, and none if it adds nothing.
    fn place_among(
        &mut self,
        draft: &PlanBuilder,
        older: &mut SavedCopy,
        newer: &mut [SavedCopy],
    ) -> Option<usize> {
        let (all, id) = (&self.backup_set.all, &older.row.facts.id);
        let (backup, is_named) = (&all[older.backup], self.backup_set.is_named(older.backup));
        if !is_named && self.removed.is_compacted(id, self.backup_set, older.backup) {
            return None;
        }
        let first = &mut newer[0];
        let has_only_grown = first.row.log_bytes() >= older.row.log_bytes()
            && first.row.facts.turns >= older.row.facts.turns
            && all[first.backup].manifest.has_origin_of(&backup.manifest);
        if has_only_grown
            && !is_named
            && self.said(draft, first).is_some_and(|said| !said.is_damaged)
        {
            return None;
        }
        let old = self.said(draft, older)?.clone();
        let mut place = newer.len();
        for (at, copy) in newer.iter_mut().enumerate().rev() {
            let Some(new) = self.said(draft, copy) else { continue };
            let is_sounder = new.is_damaged && !old.is_damaged;
            let adds_nothing = new.contains_or_has_erased(&old);
            if old.contains_or_has_erased(new) && (is_sounder || !adds_nothing) {
                place = at;
            } else if adds_nothing {
                return None;
            }
        }
        Some(place)
    }

    fn said<'a>(
        &mut self,
        draft: &PlanBuilder,
        copy: &'a mut SavedCopy,
    ) -> Option<&'a MessageHashes> {
        let read = || {
            self.open.conversation((&self.backup_set.all[copy.backup], &copy.row), draft.job).ok()
        };
        copy.said.get_or_insert_with(read).as_ref()
    }
}
