//! Delete and restore.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::repair;
use crate::Drydock;
use crate::api::{Error, Notice, Request, Result, SingleFile, Subject, TrashEntry};
use crate::catalogue::SessionEntry;
use crate::change::{HoldingArea, PlanBuilder, TrashManifest};
use crate::snapshot::resolve_id;

impl Drydock {
    /// Last deleted first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        let mut entries: Vec<_> =
            self.trash_manifests()?.iter().map(|it| self.describe(it)).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.deleted_at));
        Ok(entries)
    }

    /// The entry with this id, or with the session that has it.
    pub fn trash_entry(&self, id: &str) -> Result<TrashEntry> {
        find(&self.trash_manifests()?, id).map(|it| self.describe(it))
    }

    fn describe(
        &self,
        (id, TrashManifest { deleted_at, sessions, files }): &(String, TrashManifest),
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
            from_kit: self.journal.is_kits(id),
        }
    }

    pub(crate) fn trash_manifests(&self) -> Result<Vec<(String, TrashManifest)>> {
        let trash_manifests = self
            .journal
            .trash_ids()?
            .into_iter()
            .map(|id| Ok(self.journal.trash_manifest(&id)?.map(|manifest| (id, manifest))));
        trash_manifests.filter_map(Result::transpose).collect()
    }
}

/// Each of `files` goes with the first of the sessions that it is related to.
pub fn delete(draft: &mut PlanBuilder, ids: &[String], files: &[PathBuf]) -> Result<()> {
    let (roots, view) = (draft.resolve(ids)?, draft.view);
    let scheduled = view.home.scheduled_sessions();
    let mut files: Vec<_> = files.iter().map(|file| real_path(file)).collect();
    draft.plan.request = Request::Delete { ids: Vec::new(), files: files.clone() };
    for family in view.families(&roots) {
        draft.attempt_on(&family[0], |draft| {
            family
                .iter()
                .flat_map(|entry| view.copies(&entry.id()))
                .try_for_each(|copy| draft.check_not_held(&copy))?;
            family.iter().try_for_each(|entry| draft.check_not_continued(entry))?;
            let (name, related) =
                (draft.drydock.new_folder_name(), take_related(draft, &family, &mut files)?);
            draft.trash(&family, &name);
            related.iter().try_for_each(|file| draft.trash_file(file, &name))?;
            for entry in &family {
                // Two copies of one id cannot be restored together, so each is an entry.
                for twin in view.copies(&entry.id()).iter().skip(1) {
                    draft.trash(std::slice::from_ref(twin), &draft.drydock.new_folder_name());
                }
                if scheduled.contains(&entry.id()) {
                    draft.add_notice(Notice::ScheduledTask { session: entry.id() });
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
    draft: &PlanBuilder,
    family: &[Arc<SessionEntry>],
    files: &mut Vec<PathBuf>,
) -> Result<Vec<PathBuf>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut related = draft.drydock.related_to(draft.view, family, draft.job)?;
    related.retain(|file| file.hindrance.is_none() && files.contains(&file.path));
    files.retain(|wanted| !related.iter().any(|file| file.path == *wanted));
    Ok(related.into_iter().map(|file| file.path).collect())
}

/// `only` names sessions by their ids and files by their paths.
pub fn restore(draft: &mut PlanBuilder, entries: &[String], only: Option<&[String]>) -> Result<()> {
    for_each_entry(draft, entries, |draft, entry, manifest| {
        let manifest =
            only.map_or_else(|| Ok(manifest.clone()), |only| part_of(draft, manifest, only))?;
        let holding = HoldingArea::Trash(entry.to_owned());
        let mut copies = Vec::new();
        for session in &manifest.sessions {
            let folder = draft.journal().held_path(&holding, &session.location);
            let copy = SessionEntry::read(&folder, &session.location)?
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
        for ((copy, mended), session) in copies.into_iter().zip(&manifest.sessions) {
            match mended {
                // As it is, it would stop DSH. So that stays in the trash, and a sound copy comes back.
                Some(mended) => mended.add(draft),
                None => draft.put_back(&copy, holding.clone()),
            }
            draft.add_intents(session.placement.iter().cloned());
        }
        manifest.files.iter().for_each(|file| draft.return_file(file, holding.clone(), ""));
        Ok(())
    })
}

fn part_of(
    draft: &PlanBuilder,
    manifest: &TrashManifest,
    only: &[String],
) -> Result<TrashManifest> {
    let (mut ids, mut paths) = (Vec::new(), Vec::new());
    let home = draft.view.home.root();
    for given in only {
        let file = manifest
            .files
            .iter()
            .find(|it| real_path(&home.join(&it.path)) == real_path(given.as_ref()));
        let session = resolve_id(given, manifest.sessions.iter().map(|it| it.id.as_str()))?;
        if file.is_none() && session.is_none() {
            return Err(Error::NoTrashEntry { id: given.clone() });
        }
        ids.extend(session);
        paths.extend(file.map(|file| &file.path));
    }
    let mut part = manifest.clone();
    part.sessions.retain(|session| ids.contains(&session.id.as_str()));
    part.files.retain(|file| paths.contains(&&file.path));
    Ok(part)
}

pub fn for_each_entry(
    draft: &mut PlanBuilder,
    entries: &[String],
    mut plan: impl FnMut(&mut PlanBuilder, &str, &TrashManifest) -> Result<()>,
) -> Result<()> {
    if entries.is_empty() {
        return Err(Error::NothingSelected);
    }
    let trash_manifests = draft.drydock.trash_manifests()?;
    let mut planned = std::collections::HashSet::new();
    for given in entries {
        let found = find(&trash_manifests, given).and_then(|found| {
            let (entry, manifest) = found;
            let whole = root_of(manifest).filter(|_| !entry.starts_with(given)).unwrap_or(entry);
            if draft.may_stand_for(given, whole)? {
                return Ok(found);
            }
            Err(Error::NoTrashEntry { id: given.clone() })
        });
        let title = found
            .as_ref()
            .ok()
            .and_then(|(_, manifest)| manifest.sessions.first()?.title.as_deref());
        draft.attempt(given, title, |draft| {
            if let Err(Error::NoTrashEntry { .. }) = found
                && let Some(entry) = draft.drydock.unreachable_trash()?.first()
            {
                return Err(Error::TrashUnreachable { path: entry.folder.display().to_string() });
            }
            let (entry, manifest) = found?;
            if planned.insert(entry) {
                plan(draft, entry, manifest)?;
                manifest.sessions.first().inspect(|root| draft.add_subject(&root.id, title));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn find<'a>(
    trash_manifests: &'a [(String, TrashManifest)],
    given: &str,
) -> Result<&'a (String, TrashManifest)> {
    let by_entry = resolve_id(given, trash_manifests.iter().map(|(entry, _)| entry.as_str()))?;
    let by_session =
        || resolve_id(given, trash_manifests.iter().filter_map(|(_, manifest)| root_of(manifest)));
    let name = by_entry.map_or_else(by_session, |entry| Ok(Some(entry)))?;
    let is_named = |(entry, manifest): &&(String, TrashManifest)| {
        name == Some(entry) || name.is_some() && name == root_of(manifest)
    };
    match trash_manifests.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [found] => Ok(found),
        [] => Err(Error::NoTrashEntry { id: given.to_owned() }),
        ref many => Err(Error::AmbiguousId { id: given.to_owned(), count: many.len() as u32 }),
    }
}

fn root_of(manifest: &TrashManifest) -> Option<&str> {
    manifest.sessions.first().map(|root| root.id.as_str())
}
