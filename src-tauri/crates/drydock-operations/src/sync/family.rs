//! One family's share of a sync. All that can fail comes first, so a family arrives whole or waits.

use std::collections::HashMap;
use std::sync::Arc;

use drydock_backup::sync::{SessionRecord, TrackedValue, hash_of_value};
use drydock_base::api::{Error, Result};
use drydock_base::notes_file::{self, SessionNotes};
use drydock_catalogue::SessionEntry;
use drydock_journal::{PlanBuilder, StepKind};
use drydock_transfer::TempStore;
use dsh_home::Location;
use dsh_home::registry::{Intent, Slot};
use dsh_log::{Header, title};

use super::decisions::{Decisions, Winner};
use super::folders::ChosenFolder;
use super::logs::{LogChange, WantedLog};
use super::sources::CopyPlace;
use super::values::ComputersWithSession;
use super::{SyncContext, SyncResult};

/// One session, ready to be added to the plan.
#[derive(Default)]
pub struct SessionChange {
    id: String,
    live: Option<Arc<SessionEntry>>,
    /// What it will be once the plan is applied.
    record: SessionRecord,
    place: ChosenFolder,
    title: Option<String>,
    log: Option<LogChange>,
    /// The session here whose log it gets, if that is another.
    made_from: Option<String>,
    intents: Vec<Intent>,
    /// Set if they change.
    notes: Option<Option<SessionNotes>>,
    /// Why a part of it waits, while the rest arrives.
    waits: Option<Error>,
}

impl SyncContext<'_> {
    /// Empty if the family is in a workspace that does not travel.
    pub fn prepare_family(
        &self,
        draft: &PlanBuilder,
        (decisions, ids): (&Decisions, &[&str]),
        store: &TempStore,
    ) -> Result<Vec<SessionChange>> {
        let (mut changes, mut folders) = (Vec::new(), HashMap::<&str, String>::new());
        for id in ids {
            let winner = decisions.by_id[*id].as_ref().map_err(Clone::clone)?;
            let mut change = SessionChange {
                id: (*id).to_owned(),
                live: self.view.get(id),
                record: winner.record.clone(),
                ..SessionChange::default()
            };
            change
                .record
                .take_own_state(self.records.sessions.get(*id).unwrap_or(&Default::default()));
            if winner.record.is_deleted() {
                for member in change.live.iter().flat_map(|live| self.view.family(live)) {
                    self.check_can_change(draft, &member, false)?;
                }
            } else {
                let holders = ComputersWithSession::of(self, id)?;
                let Some(chosen) = self.choose_folder(id, winner, &holders, &folders)? else {
                    return Ok(Vec::new());
                };
                change.record.folder.seen = hash_of_value(Some(&chosen.folder));
                match &chosen.unplaced {
                    Some(path) => change.waits = Some(Error::NoPlaceHere { path: path.clone() }),
                    None if chosen.stays_behind => {}
                    None => change.record.folder.version = holders.newest(|it| &it.folder).version,
                }
                folders.insert(id, chosen.folder.clone());
                change.place = chosen;
                self.prepare_session(draft, &mut change, winner, &holders, store)?;
            }
            changes.push(change);
        }
        Ok(changes)
    }

    fn prepare_session(
        &self,
        draft: &PlanBuilder,
        change: &mut SessionChange,
        winner: &Winner,
        holders: &ComputersWithSession,
        store: &TempStore,
    ) -> Result<()> {
        let newest = holders.newest(|it| &it.title);
        let given = winner.source.renaming.as_ref().and_then(|it| it.title.clone());
        change.title = match (newest.from.first(), &change.live) {
            (Some(session), _) => {
                let title = session.row.facts.title.as_deref().unwrap_or_default();
                self.check_is_no_erased_secret(&change.id, "", title.as_bytes())?;
                title::normalise(title)
            }
            (None, Some(live)) => live.summary.title.clone(),
            (None, None) => given.or(winner.source.title().map(str::to_owned)),
        };
        change.record.title =
            TrackedValue { seen: hash_of_value(change.title.as_ref()), version: newest.version };

        let wanted = WantedLog {
            id: &change.id,
            source: &winner.source,
            live: change.live.as_ref(),
            folder: &change.place.folder,
            title: change.title.as_deref(),
            has_parent: winner.record.parent.is_some(),
        };
        change.log = self.prepare_log(draft, &wanted, store)?;
        if let (CopyPlace::Here(source), Some(_)) = (&winner.source.place, &winner.source.renaming)
        {
            change.made_from = Some(source.id());
        }
        if winner.record.parent.is_none() {
            self.choose_marks(draft, change, winner, holders);
        }

        let chosen = self.choose_notes(&change.id, holders, &change.place.folder)?;
        (change.notes, change.record.notes) = (chosen.notes, chosen.tracked);
        Ok(())
    }

    /// Its workspace, its pin and its place in the archive.
    fn choose_marks(
        &self,
        draft: &PlanBuilder,
        change: &mut SessionChange,
        winner: &Winner,
        holders: &ComputersWithSession,
    ) {
        let (view, session) = (self.view, || change.id.clone());
        let is_grouped = match &winner.source.place {
            CopyPlace::Peer(theirs) if change.live.is_none() => theirs.workspace.is_some(),
            _ => true,
        };
        if is_grouped
            && change.live.as_ref().is_none_or(|live| live.cwd() != Some(&change.place.folder))
        {
            let real = view.resolve_folder(&change.place.folder);
            let folder = real.or(change.place.is_placed.then(|| change.place.folder.clone()));
            change.intents.extend(folder.map(|folder| Intent::attach(&change.id, &folder)));
        }
        let (archive, pin) = (holders.newest(|it| &it.archive), holders.newest(|it| &it.pin));
        let was_archived = view.membership.is_archived(&change.id);
        let is_archived = archive.from.first().map_or(was_archived, |it| it.row.archived);
        // A newer DSH stops the work of a session that it archives, and removes its worktrees.
        let is_at_risk = |live: &Arc<SessionEntry>| {
            draft.check_idle(live).is_err()
                || !live.summary.worktrees.is_empty() && view.presence.is_running()
        };
        if is_archived && !was_archived && change.live.as_ref().is_some_and(is_at_risk) {
            change.waits = Some(Error::InUseHere { id: session() });
            return;
        }
        let was_pinned = view.membership.is_pinned(&change.id);
        let is_pinned =
            !is_archived && pin.from.first().map_or(was_pinned, |it| it.row.pin.is_some());
        change.intents.extend(match (was_archived, is_archived) {
            (false, true) => Some(Intent::Archive { session: session() }),
            (true, false) => Some(Intent::Unarchive { session: session() }),
            _ => None,
        });
        change.intents.extend(match (was_pinned, is_pinned) {
            (false, true) => Some(Intent::Pin { session: session(), slot: Slot::First }),
            (true, false) => Some(Intent::Unpin { session: session() }),
            _ => None,
        });
        // What the user has changed since the snapshot is left for the next to find.
        for (tracked, newest, now) in [
            (&mut change.record.archive, archive, is_archived),
            (&mut change.record.pin, pin, is_pinned),
        ] {
            if !newest.from.is_empty() || holders.own.is_none() {
                tracked.seen = now.into();
            }
            tracked.version = newest.version;
        }
    }
}

impl SessionChange {
    pub fn add_to(self, draft: &mut PlanBuilder, result: &mut SyncResult) -> Result<Option<Error>> {
        let (view, id) = (draft.view, self.id);
        let has_work = self.log.is_some() || self.notes.is_some() || !self.intents.is_empty();
        if let Some(live) = self.live.as_ref().filter(|_| self.record.is_deleted()) {
            let mut family = view.family(live);
            family.retain(|member| !draft.is_leaving(&member.location));
            if !family.is_empty() {
                draft.trash(&family, &draft.env().new_folder_name());
                draft.add_subject(&id, live.summary.title.as_deref());
                result.trashed.extend(family.iter().map(|member| member.id()));
            }
        } else if has_work
            && (self.record.parent.is_none() || self.live.is_some() && self.log.is_none())
        {
            draft.add_subject(&id, self.title.as_deref());
        }
        if let Some(log) = self.log {
            if self.place.is_placed && view.resolve_folder(&self.place.folder).is_none() {
                draft.create_folder(self.place.folder.clone());
            }
            let location = Location::of(&Header::new(&*id, 0, Some(self.place.folder.clone())));
            if let Some(location) = location.filter(|it| view.contents.without_log.contains_key(it))
            {
                draft.set_aside_other(StepKind::Session, &location, &id)?;
            }
            log.add_to(draft, self.live.as_ref(), &self.place.folder);
            self.made_from.inspect(|source| draft.derive(&id, source));
        } else if let Some(live) = self.live.filter(|_| has_work) {
            draft.list_session(live.to_affected());
        }
        if let Some(notes) = self.notes {
            draft.write_own_file(&notes_file::path_of(&view.home, &id), notes.as_ref(), &id)?;
        }
        draft.add_intents(self.intents);
        if let Some(mapping) = self.place.found_mapping {
            result.settings.found_mappings.retain(|known| known.from != mapping.from);
            result.settings.found_mappings.push(mapping);
        }
        if let Some(only) =
            result.settings.only.as_mut().filter(|_| self.place.is_chosen_only_there)
        {
            only.insert(self.place.folder);
        }
        result.records.sessions.insert(id, self.record);
        Ok(self.waits)
    }
}
