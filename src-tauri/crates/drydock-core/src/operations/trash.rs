//! Delete, restore and purge.

use std::sync::Arc;

use super::repair;
use crate::Drydock;
use crate::api::{Affected, Error, Note, Result, SessionKind, TrashEntry};
use crate::catalogue::Entry;
use crate::change::{Draft, Label, Shelf};
use crate::snapshot::resolve_id;

impl Drydock {
    /// Last deleted first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        let mut entries: Vec<_> = self.labels()?.iter().map(describe).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.deleted_at));
        Ok(entries)
    }

    /// The entry with this id, or with the session that has it.
    pub fn trash_entry(&self, id: &str) -> Result<TrashEntry> {
        find(&self.labels()?, id).map(describe)
    }

    fn labels(&self) -> Result<Vec<(String, Label)>> {
        let labels = self
            .store
            .trash_ids()?
            .into_iter()
            .map(|id| Ok(self.store.label(&id)?.map(|label| (id, label))));
        labels.filter_map(Result::transpose).collect()
    }
}

pub fn delete(draft: &mut Draft, ids: &[String]) -> Result<()> {
    let (roots, snapshot) = (draft.resolve(ids)?, draft.snapshot);
    let scheduled = snapshot.home.scheduled_sessions();
    for family in snapshot.families(&roots) {
        draft.attempt_on(&family[0], |draft| {
            family
                .iter()
                .flat_map(|entry| snapshot.copies(&entry.id()))
                .try_for_each(|copy| draft.check_not_held(copy))?;
            draft.trash(&family, &draft.drydock.new_shelf_name());
            for entry in &family {
                // Two copies of one id cannot be restored together, so each is an entry.
                for twin in snapshot.copies(&entry.id()).iter().skip(1) {
                    draft.trash(std::slice::from_ref(twin), &draft.drydock.new_shelf_name());
                }
                if scheduled.contains(&entry.id()) {
                    draft.note(Note::ScheduledTask { session: entry.id() });
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

pub fn delete_permanently(draft: &mut Draft, ids: &[String]) -> Result<()> {
    delete(draft, ids)?;
    let record = &mut draft.plan.record;
    record.purges = draft.plan.labels.iter().map(|(entry, _)| entry.clone()).collect();
    record.erases = record.steps.iter().map(|step| step.session.clone()).collect();
    Ok(())
}

pub fn restore(draft: &mut Draft, entries: &[String]) -> Result<()> {
    for_each_entry(draft, entries, |draft, entry, label| {
        let shelf = Shelf::Trash(entry.to_owned());
        let mut copies = Vec::new();
        for session in &label.sessions {
            let folder = draft.store().shelf_folder(&shelf, &session.location);
            let copy = Entry::read(&folder, &session.location)?
                .ok_or_else(|| Error::NoFile { path: folder.display().to_string() })?;
            let copy = Arc::new(copy);
            draft.check_free(&copy)?;
            if draft.is_entering(&copy.id()) {
                return Err(Error::SessionExists { id: copy.id() });
            }
            let mended = draft
                .would_stop_dsh(&copy)
                .then(|| repair::mended_copy(draft, &copy))
                .transpose()?;
            copies.push((copy, mended));
        }
        for ((copy, mended), session) in copies.into_iter().zip(&label.sessions) {
            match mended {
                // As it is, it would stop DSH. So that stays in the trash, and a sound copy comes back.
                Some(mended) => mended.add(draft),
                None => draft.put_back(&copy, shelf.clone()),
            }
            draft.intend(session.placement.iter().cloned());
        }
        Ok(())
    })
}

pub fn purge(draft: &mut Draft, entries: &[String]) -> Result<()> {
    for_each_entry(draft, entries, |draft, entry, label| {
        draft.plan.record.purges.push(entry.to_owned());
        for (at, session) in label.sessions.iter().cloned().enumerate() {
            draft.plan.record.erases.push(session.id.clone());
            draft.affect(Affected {
                id: session.id,
                title: session.title,
                kind: if at == 0 { SessionKind::Main } else { SessionKind::Subagent },
                parent: (at > 0).then(|| label.sessions[0].id.clone()),
                created_at: None,
                cwd: session.cwd,
                turns: session.turns,
                bytes: session.bytes,
                bytes_after: None,
                source_id: None,
                repair: None,
            });
        }
        Ok(())
    })
}

fn for_each_entry(
    draft: &mut Draft,
    entries: &[String],
    plan: impl Fn(&mut Draft, &str, &Label) -> Result<()>,
) -> Result<()> {
    if entries.is_empty() {
        return Err(Error::NothingSelected);
    }
    let labels = draft.drydock.labels()?;
    let mut planned = std::collections::HashSet::new();
    for given in entries {
        let found = find(&labels, given);
        let title = found.as_ref().ok().and_then(|(_, label)| label.sessions[0].title.as_deref());
        draft.attempt(given, title, |draft| {
            let (entry, label) = found?;
            if planned.insert(entry) {
                plan(draft, entry, label)?;
                draft.concern(&label.sessions[0].id, title);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn find<'a>(labels: &'a [(String, Label)], given: &str) -> Result<&'a (String, Label)> {
    let by_entry = resolve_id(given, labels.iter().map(|(entry, _)| entry.as_str()))?;
    let by_session =
        || resolve_id(given, labels.iter().map(|(_, label)| label.sessions[0].id.as_str()));
    let name = by_entry.map_or_else(by_session, |entry| Ok(Some(entry)))?;
    let is_named = |(entry, label): &&(String, Label)| {
        name == Some(entry) || name == Some(&label.sessions[0].id)
    };
    match labels.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [found] => Ok(found),
        [] => Err(Error::NoTrashEntry { id: given.to_owned() }),
        ref many => Err(Error::AmbiguousId { id: given.to_owned(), count: many.len() as u32 }),
    }
}

fn describe((id, label): &(String, Label)) -> TrashEntry {
    let root = &label.sessions[0];
    TrashEntry {
        id: id.clone(),
        deleted_at: label.deleted_at,
        title: root.title.clone(),
        cwd: root.cwd.clone(),
        turns: root.turns,
        bytes: label.sessions.iter().map(|session| session.bytes).sum(),
        session_ids: label.sessions.iter().map(|session| session.id.clone()).collect(),
    }
}
