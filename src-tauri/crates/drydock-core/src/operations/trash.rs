//! Delete and restore.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::repair;
use crate::Drydock;
use crate::api::{Error, Note, Request, Result, SingleFile, Subject, TrashEntry};
use crate::catalogue::Entry;
use crate::change::{Draft, Label, Shelf};
use crate::snapshot::resolve_id;

impl Drydock {
    /// Last deleted first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        let mut entries: Vec<_> = self.labels()?.iter().map(|it| self.describe(it)).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.deleted_at));
        Ok(entries)
    }

    /// The entry with this id, or with the session that has it.
    pub fn trash_entry(&self, id: &str) -> Result<TrashEntry> {
        find(&self.labels()?, id).map(|it| self.describe(it))
    }

    fn describe(
        &self,
        (id, Label { deleted_at, sessions, files }): &(String, Label),
    ) -> TrashEntry {
        let root = sessions.first();
        let sizes = sessions.iter().map(|it| it.bytes).chain(files.iter().map(|it| it.bytes));
        TrashEntry {
            id: id.clone(),
            deleted_at: *deleted_at,
            title: root.and_then(|root| root.title.clone()),
            cwd: root.and_then(|root| root.cwd.clone()),
            turns: root.map_or(0, |root| root.turns),
            bytes: sizes.sum(),
            session_ids: sessions.iter().map(|session| session.id.clone()).collect(),
            sessions: sessions
                .iter()
                .map(|it| Subject::new(it.id.clone(), it.title.clone()))
                .collect(),
            files: files.iter().map(|file| SingleFile::of(file, &self.home)).collect(),
            from_kit: self.store.is_kits(id),
        }
    }

    pub(crate) fn labels(&self) -> Result<Vec<(String, Label)>> {
        let labels = self
            .store
            .trash_ids()?
            .into_iter()
            .map(|id| Ok(self.store.label(&id)?.map(|label| (id, label))));
        labels.filter_map(Result::transpose).collect()
    }
}

/// Each of `files` goes with the first of the sessions that it is related to.
pub fn delete(draft: &mut Draft, ids: &[String], files: &[PathBuf]) -> Result<()> {
    let (roots, snapshot) = (draft.resolve(ids)?, draft.snapshot);
    let scheduled = snapshot.home.scheduled_sessions();
    let mut files: Vec<_> = files.iter().map(|file| real_path(file)).collect();
    draft.plan.request = Request::Delete { ids: Vec::new(), files: files.clone() };
    for family in snapshot.families(&roots) {
        draft.attempt_on(&family[0], |draft| {
            family
                .iter()
                .flat_map(|entry| snapshot.copies(&entry.id()))
                .try_for_each(|copy| draft.check_not_held(&copy))?;
            family.iter().try_for_each(|entry| draft.check_not_continued(entry))?;
            let (name, related) =
                (draft.drydock.new_shelf_name(), take_related(draft, &family, &mut files)?);
            draft.trash(&family, &name);
            related.iter().try_for_each(|file| draft.trash_file(file, &name))?;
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
    files.iter().map(|file| file.display().to_string()).try_for_each(|path| {
        draft.attempt(&path, None, |_| Err(Error::NotRelated { path: path.clone() }))
    })
}

/// With links resolved in all but its last part.
fn real_path(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or(file.to_owned());
    let parts = file.parent().zip(file.file_name());
    parts.map_or(file.clone(), |(folder, name)| dsh_home::files::resolve(folder).join(name))
}

fn take_related(
    draft: &Draft,
    family: &[Arc<Entry>],
    files: &mut Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut related = draft.drydock.related_to(draft.snapshot, family, draft.job)?;
    related.retain(|file| file.hindrance.is_none() && files.contains(&file.path));
    files.retain(|wanted| !related.iter().any(|file| file.path == *wanted));
    Ok(related.into_iter().map(|file| file.path).collect())
}

/// `only` names sessions by their ids and files by their paths.
pub fn restore(draft: &mut Draft, entries: &[String], only: Option<&[String]>) -> Result<()> {
    for_each_entry(draft, entries, |draft, entry, label| {
        let label = only.map_or_else(|| Ok(label.clone()), |only| part_of(draft, label, only))?;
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
        label.files.iter().for_each(|file| draft.return_file(file, shelf.clone(), ""));
        Ok(())
    })
}

fn part_of(draft: &Draft, label: &Label, only: &[String]) -> Result<Label> {
    let (mut ids, mut paths) = (Vec::new(), Vec::new());
    let home = draft.snapshot.home.root();
    for given in only {
        let file = label
            .files
            .iter()
            .find(|it| real_path(&home.join(&it.path)) == real_path(given.as_ref()));
        let session = resolve_id(given, label.sessions.iter().map(|it| it.id.as_str()))?;
        if file.is_none() && session.is_none() {
            return Err(Error::NoTrashEntry { id: given.clone() });
        }
        ids.extend(session);
        paths.extend(file.map(|file| &file.path));
    }
    let mut part = label.clone();
    part.sessions.retain(|session| ids.contains(&session.id.as_str()));
    part.files.retain(|file| paths.contains(&&file.path));
    Ok(part)
}

pub fn for_each_entry(
    draft: &mut Draft,
    entries: &[String],
    mut plan: impl FnMut(&mut Draft, &str, &Label) -> Result<()>,
) -> Result<()> {
    if entries.is_empty() {
        return Err(Error::NothingSelected);
    }
    let labels = draft.drydock.labels()?;
    let mut planned = std::collections::HashSet::new();
    for given in entries {
        let found = find(&labels, given).and_then(|found| {
            let (entry, label) = found;
            let whole = root_of(label).filter(|_| !entry.starts_with(given)).unwrap_or(entry);
            if draft.may_stand_for(given, whole)? {
                return Ok(found);
            }
            Err(Error::NoTrashEntry { id: given.clone() })
        });
        let title =
            found.as_ref().ok().and_then(|(_, label)| label.sessions.first()?.title.as_deref());
        draft.attempt(given, title, |draft| {
            if let Err(Error::NoTrashEntry { .. }) = found
                && let Some(entry) = draft.drydock.unreachable_trash()?.first()
            {
                return Err(Error::TrashUnreachable { path: entry.folder.display().to_string() });
            }
            let (entry, label) = found?;
            if planned.insert(entry) {
                plan(draft, entry, label)?;
                label.sessions.first().inspect(|root| draft.concern(&root.id, title));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn find<'a>(labels: &'a [(String, Label)], given: &str) -> Result<&'a (String, Label)> {
    let by_entry = resolve_id(given, labels.iter().map(|(entry, _)| entry.as_str()))?;
    let by_session = || resolve_id(given, labels.iter().filter_map(|(_, label)| root_of(label)));
    let name = by_entry.map_or_else(by_session, |entry| Ok(Some(entry)))?;
    let is_named = |(entry, label): &&(String, Label)| {
        name == Some(entry) || name.is_some() && name == root_of(label)
    };
    match labels.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [found] => Ok(found),
        [] => Err(Error::NoTrashEntry { id: given.to_owned() }),
        ref many => Err(Error::AmbiguousId { id: given.to_owned(), count: many.len() as u32 }),
    }
}

fn root_of(label: &Label) -> Option<&str> {
    label.sessions.first().map(|root| root.id.as_str())
}
