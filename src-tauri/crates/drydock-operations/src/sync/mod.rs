//! Plans what other computers have done as one change to this home. See `docs/sync.md`.

mod decisions;
mod family;
mod folders;
mod logs;
mod places;
mod sources;
mod values;
mod workspaces;

use std::collections::HashSet;

use drydock_backup::sync::{ErasedSecrets, Peer, SyncRecords, SyncSettings, WaitingRecord};
use drydock_base::api::{Error, Job, ManyDeletes, Phase, Result, SyncConflict};
use drydock_base::{Environment, VaultRecord};
use drydock_catalogue::HomeView;
use drydock_journal::PlanBuilder;
use drydock_transfer::TempStore;
use dsh_home::registry::Intent;

use self::decisions::Decisions;
use self::places::FolderFinder;
use self::sources::ReadCopies;

pub struct SyncInput<'a> {
    pub vault: &'a VaultRecord,
    pub peers: &'a [Peer],
    /// As the last snapshot left them.
    pub records: &'a SyncRecords,
    pub settings: &'a SyncSettings,
    pub erased: &'a ErasedSecrets,
    pub deletes: ManyDeletes,
}

/// What holds once the plan is applied.
pub struct SyncResult {
    pub records: SyncRecords,
    pub settings: SyncSettings,
    pub waiting: Vec<WaitingRecord>,
    /// The ids of the sessions that go to the trash.
    pub trashed: HashSet<String>,
}

struct SyncContext<'a> {
    env: &'a Environment,
    view: &'a HomeView,
    job: &'a Job,
    peers: &'a [Peer],
    records: &'a SyncRecords,
    settings: &'a SyncSettings,
    erased: &'a ErasedSecrets,
    places: FolderFinder<'a>,
    read: ReadCopies,
}

pub fn plan(draft: &mut PlanBuilder, input: &SyncInput) -> Result<SyncResult> {
    let SyncInput { vault, peers, records, settings, erased, deletes } = *input;
    let (env, view, job) = (draft.env(), draft.view, draft.job);
    if let Some(error) = view.interruption().or(view.registry_error.clone()) {
        return Err(error);
    }
    if !records.are_current(draft.journal)? {
        return Err(Error::StalePlan);
    }
    let mut remembered = settings.found_mappings.clone();
    remembered.extend(draft.journal.folder_mappings()?.into_iter().rev().flat_map(|it| it.1));
    let places = FolderFinder::new(
        view,
        records,
        [&settings.mappings[..], &vault.mappings].concat(),
        remembered,
    );
    let read = ReadCopies::default();
    let context = SyncContext { env, view, job, peers, records, settings, erased, places, read };

    let decisions = Decisions::make(&context, deletes)?;
    let (families, store) = (decisions.families(), TempStore::new_in(&env.cache_dir));
    let prepared = job.map_in_parallel(
        Phase::Reading,
        &families,
        |ids| ids.len() as u64,
        |ids| context.prepare_family(draft, (&decisions, ids), &store),
    )?;
    let (records, settings) = (records.clone(), settings.clone());
    let mut result = SyncResult { records, settings, waiting: Vec::new(), trashed: HashSet::new() };
    for (ids, changes) in families.iter().zip(prepared) {
        let mut reason = changes.as_ref().err().cloned();
        for change in changes.unwrap_or_default() {
            reason = reason.or(change.add_to(draft, &mut result)?);
        }
        result.waiting.extend(reason.map(|reason| context.waiting(ids, reason)));
    }
    job.proceed()?;
    context.note_turns_under_way(&mut result);
    context.note_unsent(&mut result);

    draft.put_oldest_first();
    let intents = draft.take_intents();
    let attached = intents.iter().filter_map(|intent| match intent {
        Intent::Attach { path, .. } => Some(path.clone()),
        _ => None,
    });
    let attached: HashSet<_> = attached.collect();
    draft.add_intents(intents);
    context.rename_workspaces(draft, &attached, &mut result)?;
    // At its first start DSH would group all sessions anew, which only those that were here need.
    if !attached.is_empty() && !view.registry.is_initialised() && view.indexes().next().is_none() {
        draft.add_intents([Intent::KeepGrouping]);
    }
    draft.set_target(vault.place.address.clone());
    Ok(result)
}

impl SyncContext<'_> {
    /// A family waits under the id of its first session.
    fn waiting(&self, ids: &[&str], reason: Error) -> WaitingRecord {
        let has_news = |peer: &&Peer| {
            let mut theirs = ids.iter().filter_map(|id| peer.records.sessions.get_key_value(*id));
            theirs.any(|(id, record)| record.has_news_for(self.records.sessions.get(id)))
        };
        let computer = self.peers.iter().find(has_news).map(|peer| peer.computer.clone());
        WaitingRecord { id: ids[0].to_owned(), computer: computer.unwrap_or_default(), reason }
    }

    fn note_unsent(&self, result: &mut SyncResult) {
        for peer in self.peers {
            for id in &peer.records.unsent {
                if !self.records.unsent.contains(id) && result.waiting.iter().all(|it| it.id != *id)
                {
                    let (computer, reason) =
                        (peer.computer.clone(), Error::UnreadableThere { id: id.clone() });
                    result.waiting.push(WaitingRecord { id: id.clone(), computer, reason });
                }
            }
        }
    }

    /// To continue such a session here would make a conflict.
    fn note_turns_under_way(&self, result: &mut SyncResult) {
        for peer in self.peers {
            for (id, theirs) in peer.records.sessions.iter().filter(|(_, it)| it.has_open_turn) {
                let own = result.records.sessions.get(id).filter(|it| !it.is_deleted());
                let is_next =
                    own.is_some_and(|it| it.version.id == theirs.version.id && !it.has_open_turn);
                if is_next
                    && theirs.parent.is_none()
                    && result.waiting.iter().all(|it| it.id != *id)
                {
                    let (computer, reason) =
                        (peer.computer.clone(), Error::TurnUnderWay { id: id.clone() });
                    result.waiting.push(WaitingRecord { id: id.clone(), computer, reason });
                }
            }
        }
    }
}

/// Those of which both sides are still there.
pub fn conflicts_in(records: &SyncRecords) -> Vec<SyncConflict> {
    let is_there = |id: &String| records.sessions.get(id).is_some_and(|it| !it.is_deleted());
    let describe = |(id, record): (&String, &drydock_backup::sync::SessionRecord)| {
        let origin = record.copy_of.clone().filter(|it| is_there(id) && is_there(&it.other_id))?;
        Some(SyncConflict {
            id: origin.other_id,
            computer: origin.other_author,
            copy_id: id.clone(),
            copy_computer: origin.author,
            turn: origin.turn,
        })
    };
    records.sessions.iter().filter_map(describe).collect()
}
