//! Decides what each session with news is to be here, before anything is planned.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use drydock_archive::MessageKey;
use drydock_backup::sync::{
    ConflictOrigin, Decision, SessionCopy, SessionRecord, decide, id_of_copied_subagent,
    id_of_other_side,
};
use drydock_base::api::{Error, ManyDeletes, Phase, Result};
use dsh_log::title;

use super::SyncContext;
use super::sources::{ConflictRenaming, CopyPlace, CopySource};

/// More deletes than this ask first. So do fewer, from [`FEW_DELETES`], if they take most of the home.
const MOST_DELETES: usize = 9;
const FEW_DELETES: usize = 4;
/// Damaged headers can name each other as parents.
const DEEPEST_FAMILY: usize = 64;

pub type Winner<'a> = SessionCopy<CopySource<'a>>;

pub struct Decisions<'a> {
    context: &'a SyncContext<'a>,
    pub by_id: BTreeMap<String, Result<Winner<'a>>>,
    /// By their new ids, the other sides of conflicts and their subagents.
    other_sides: HashMap<String, Vec<Winner<'a>>>,
    undecided: BTreeSet<String>,
}

impl<'a> Decisions<'a> {
    pub fn make(context: &'a SyncContext<'a>, deletes: ManyDeletes) -> Result<Self> {
        let undecided = sessions_with_news(context);
        let mut all =
            Self { context, by_id: BTreeMap::new(), other_sides: HashMap::new(), undecided };
        all.decide_all()?;
        all.keep_what_goes_on()?;
        let trashed = all.trashed_roots();
        let is_most = trashed.len() >= FEW_DELETES && {
            let view = context.view;
            trashed.len() * 2 > view.sessions().filter(|it| it.delegator().is_none()).count()
        };
        if trashed.len() > MOST_DELETES || is_most {
            for id in &trashed {
                let many = Error::ManyDeletes { count: trashed.len() as u32 };
                match deletes {
                    ManyDeletes::Ask => _ = all.by_id.insert(id.clone(), Err(many)),
                    ManyDeletes::Keep => all.keep(id),
                    ManyDeletes::Trash => {}
                }
            }
            all.keep_what_goes_on()?;
        }
        Ok(all)
    }

    fn decide_all(&mut self) -> Result<()> {
        while let Some(id) = self.undecided.pop_first() {
            let done = self.by_id.len();
            self.context.job.report(Phase::Checking, done, done + self.undecided.len() + 1)?;
            let winner = self.copies_of(&id).and_then(|copies| self.decide(&id, copies));
            self.context.forget_messages();
            self.by_id.extend(winner.transpose().map(|winner| (id, winner)));
        }
        Ok(())
    }

    /// That of this computer comes first.
    fn copies_of(&self, id: &str) -> Result<Vec<Winner<'a>>> {
        let SyncContext { view, records, peers, .. } = self.context;
        let copy = |record: &SessionRecord, place| SessionCopy {
            record: record.clone(),
            source: CopySource::at(place),
        };
        let mut copies = Vec::new();
        match (records.sessions.get(id), view.get(id)) {
            _ if view.is_in_store(id) => return Err(Error::InSqliteStore { id: id.to_owned() }),
            (Some(own), None) if own.is_deleted() => copies.push(copy(own, CopyPlace::Deleted)),
            // It may be in a folder that cannot be listed now, and DSH refuses an id that is there twice.
            (Some(_), None) => view.contents.problems.iter().try_for_each(|it| Err(it.clone()))?,
            (None, None) => {}
            (Some(own), Some(entry)) if !own.is_deleted() => {
                copies.push(copy(own, CopyPlace::Here(entry)));
            }
            (_, Some(entry)) if entry.header().is_none() => {
                return Err(Error::SessionDamaged { id: id.to_owned() });
            }
            (_, Some(_)) => return Err(Error::InUseHere { id: id.to_owned() }),
        }
        for peer in *peers {
            match peer.records.sessions.get(id).filter(|it| !it.is_left_out) {
                Some(record) if record.is_deleted() => {
                    copies.push(copy(record, CopyPlace::Deleted))
                }
                Some(record) => {
                    copies.extend(peer.session(id)?.map(|it| copy(record, CopyPlace::Peer(it))))
                }
                None => {}
            }
        }
        copies.extend(self.other_sides.get(id).into_iter().flatten().cloned());
        Ok(copies)
    }

    fn decide(&mut self, id: &str, copies: Vec<Winner<'a>>) -> Result<Option<Winner<'a>>> {
        let context = self.context;
        let is_here = |copy: &&Winner| matches!(copy.source.place, CopyPlace::Here(_));
        let own = copies.first().filter(is_here).filter(|it| it.source.renaming.is_none()).cloned();
        let Some(Decision { winner, mut other_sides }) =
            decide(copies, &|it| context.messages_of(it))?
        else {
            return Ok(None);
        };
        // A turn that has not ended is in no version, and is not overwritten either.
        let is_own = |copy: &Winner| is_here(&copy) && copy.source.renaming.is_none();
        if let Some(own) = own.filter(|it| it.record.has_open_turn)
            && !is_own(&winner)
            && !winner.record.is_deleted()
        {
            let theirs = context.messages_of(&winner.source)?;
            if let Some(message) =
                context.messages_of(&own.source)?.first_unfinished_not_in(&theirs)
            {
                let at = other_sides.iter().position(|(side, _)| is_own(side));
                let (mut side, first) = at.map_or((own, message), |at| other_sides.remove(at));
                side.record.version = side.record.version.followed_by(message.hash);
                other_sides.push((side, first));
            }
        }
        for (side, message) in other_sides {
            self.add_other_side(id, &winner.record, side, message)?;
        }
        Ok(Some(winner))
    }

    fn add_other_side(
        &mut self,
        id: &str,
        winner: &SessionRecord,
        mut side: Winner<'a>,
        message: MessageKey,
    ) -> Result<()> {
        let origin = winner.copy_of.as_ref().map_or(id, |it| &it.session).to_owned();
        let mut new_id = id_of_other_side(&origin, message);
        if new_id == id {
            new_id = id_of_other_side(id, message);
        }
        let subagents = self.subagents_of(&side.source)?;
        let mut new_ids = HashMap::from([(side.source.id(), new_id.clone())]);
        for old in subagents.iter().map(|it| it.source.id()) {
            new_ids.insert(old.clone(), id_of_copied_subagent(&new_id, &old));
        }
        let new_ids = Arc::new(new_ids);
        // The name of its computer tells it from the other side, in any language.
        let title = Some(title::with_remark(side.source.title(), &side.record.author));
        let (author, other_author) = (side.record.author.clone(), winner.author.clone());
        side.record.copy_of = Some(ConflictOrigin {
            session: origin,
            other_id: id.to_owned(),
            turn: message.turn,
            other_author,
            author,
        });
        side.record.parent = None;
        side.source.renaming = Some(ConflictRenaming { new_ids: new_ids.clone(), title });
        self.offer(new_id, side);
        for mut subagent in subagents {
            subagent.record.parent =
                subagent.record.parent.and_then(|it| new_ids.get(&it).cloned());
            subagent.source.renaming =
                Some(ConflictRenaming { new_ids: new_ids.clone(), title: None });
            self.offer(new_ids[&subagent.source.id()].clone(), subagent);
        }
        Ok(())
    }

    fn offer(&mut self, id: String, side: Winner<'a>) {
        let sides = self.other_sides.entry(id.clone()).or_default();
        if sides.iter().all(|it| it.record.version.id != side.record.version.id) {
            sides.push(side);
            self.undecided.insert(id);
        }
    }

    /// Also theirs, as the computer of `source` has them.
    fn subagents_of(&self, source: &CopySource<'a>) -> Result<Vec<Winner<'a>>> {
        let records = source.peer().map_or(self.context.records, |peer| &peer.records);
        let (mut found, mut ids) = (Vec::new(), BTreeSet::from([source.id()]));
        let mut parents = ids.clone();
        while !parents.is_empty() {
            let mut children = BTreeSet::new();
            for (id, record) in &records.sessions {
                if record.parent.as_ref().is_some_and(|it| parents.contains(it))
                    && ids.insert(id.clone())
                {
                    let place = match source.peer() {
                        Some(peer) => peer.session(id)?.map(CopyPlace::Peer),
                        None => self.context.view.get(id).map(CopyPlace::Here),
                    };
                    let place = place.filter(|_| !record.is_deleted());
                    found.extend(place.map(|it| SessionCopy {
                        record: record.clone(),
                        source: CopySource::at(it),
                    }));
                    children.insert(id.clone());
                }
            }
            parents = children;
        }
        Ok(found)
    }

    /// What it is to be, or else what it is.
    fn record_of(&self, id: &str) -> Option<&SessionRecord> {
        match self.by_id.get(id) {
            Some(Ok(winner)) => Some(&winner.record),
            _ => self.context.records.sessions.get(id).or_else(|| {
                self.context.peers.iter().find_map(|peer| peer.records.sessions.get(id))
            }),
        }
    }

    fn is_deleted(&self, id: &str) -> bool {
        self.record_of(id).is_none_or(SessionRecord::is_deleted)
    }

    /// A family is deleted whole, so it stays whole if any of it has gone on.
    fn keep_what_goes_on(&mut self) -> Result<()> {
        let (own, mut tried) = (&self.context.records.sessions, BTreeSet::new());
        loop {
            let mut wanted = BTreeSet::new();
            for (id, winner) in &self.by_id {
                let Ok(Winner { record, .. }) = winner else { continue };
                let parent = record.parent.as_ref();
                if record.is_deleted() {
                    // Unless the computer that deleted it had such a turn too.
                    let is_open = !record.has_open_turn
                        && own.get(id).is_some_and(|it| it.has_open_turn && !it.is_deleted());
                    let has_parent = record.is_deleted_with_parent
                        && parent.is_some_and(|it| !self.is_deleted(it));
                    wanted.extend((is_open || has_parent).then(|| id.clone()));
                } else if self.was_deleted_with_parent(id) {
                    wanted.extend(parent.filter(|it| self.is_deleted(it)).cloned());
                }
            }
            for (id, record) in own.iter().filter(|(id, _)| !self.by_id.contains_key(*id)) {
                let parent = record.parent.as_ref().filter(|it| self.by_id.contains_key(*it));
                if record.is_deleted_with_parent && parent.is_some_and(|it| !self.is_deleted(it)) {
                    wanted.insert(id.clone());
                }
            }
            wanted.retain(|id| tried.insert(id.clone()));
            if wanted.is_empty() {
                return Ok(());
            }
            wanted.iter().for_each(|id| self.keep(id));
            self.decide_all()?;
        }
    }

    fn was_deleted_with_parent(&self, id: &str) -> bool {
        let all = self.context.peers.iter().map(|it| &it.records).chain([self.context.records]);
        let winner = self.record_of(id).map(|it| &it.version);
        // One that was restored by itself comes after its delete, and has a new id for that.
        all.filter_map(|records| records.sessions.get(id)).any(|it| {
            it.is_deleted_with_parent
                && winner.is_some_and(|winner| !self.follows_delete(id, winner.id, it))
        })
    }

    fn follows_delete(&self, id: &str, version: u64, delete: &SessionRecord) -> bool {
        let all = self.context.peers.iter().map(|it| &it.records).chain([self.context.records]);
        let mut holders = all.filter_map(|records| records.sessions.get(id));
        holders.any(|it| it.version.id == version && it.version.comes_after(&delete.version))
    }

    /// Takes back the delete of `id`, if any computer still has it.
    fn keep(&mut self, id: &str) {
        let Some(delete) = self.record_of(id).map(|it| it.version.clone()) else { return };
        let kept = self.copies_of(id).and_then(|mut copies| {
            copies.retain(|copy| !copy.record.is_deleted());
            self.decide(id, copies)
        });
        let Some(mut kept) = kept.transpose() else { return };
        if let Ok(Winner { record, .. }) = &mut kept {
            record.version = record.version.followed_by(delete.id);
            record.version.take_place_of(&delete);
        }
        self.by_id.insert(id.to_owned(), kept);
    }

    fn trashed_roots(&self) -> Vec<String> {
        let is_trashed = |id: &str| {
            matches!(self.by_id.get(id), Some(Ok(winner)) if winner.record.is_deleted())
                && self.context.view.get(id).is_some()
        };
        let is_root = |id: &str| self.parent_of(id).is_none_or(|parent| !is_trashed(parent));
        self.by_id.keys().filter(|id| is_trashed(id) && is_root(id)).cloned().collect()
    }

    fn parent_of(&self, id: &str) -> Option<&str> {
        self.record_of(id)?.parent.as_deref()
    }

    /// The ids of each family, with the other sides of its conflicts. Parents come first.
    pub fn families(&self) -> Vec<Vec<&str>> {
        let mut families = BTreeMap::<&str, Vec<(usize, &str)>>::new();
        for id in self.by_id.keys() {
            let up = |id: &&str| {
                let origin = || Some(&*self.record_of(id)?.copy_of.as_ref()?.session);
                self.parent_of(id).or_else(origin)
            };
            let line: Vec<_> =
                std::iter::successors(Some(id.as_str()), up).take(DEEPEST_FAMILY).collect();
            families.entry(line[line.len() - 1]).or_default().push((line.len(), id));
        }
        let in_order = |mut family: Vec<(usize, &'_ str)>| -> Vec<&str> {
            family.sort();
            family
                .into_iter()
                .filter_map(|(_, id)| Some(self.by_id.get_key_value(id)?.0.as_str()))
                .collect()
        };
        families.into_values().map(in_order).collect()
    }
}

/// By the records alone. The subagents of a session that may move are among them.
fn sessions_with_news(SyncContext { view, records, peers, .. }: &SyncContext) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for (id, theirs) in peers.iter().flat_map(|peer| &peer.records.sessions) {
        let own = records.sessions.get(id);
        if !theirs.has_news_for(own) {
            continue;
        }
        match (own, view.get(id)) {
            // One that has gone by other means comes back only with new turns.
            (Some(own), None) if !own.is_deleted() && own.version.includes(&theirs.version) => {
                continue;
            }
            (Some(own), Some(entry)) if theirs.folder.version.id != own.folder.version.id => {
                let family = view.family(&entry).into_iter().map(|member| member.id());
                ids.extend(family.filter(|id| records.sessions.contains_key(id)));
            }
            _ => {}
        }
        ids.insert(id.clone());
    }
    ids
}
