//! Delete and restore.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Error, Notice, Request, Result};
use drydock_base::resolve_id;
use drydock_catalogue::SessionEntry;
use drydock_catalogue::related::related_to;
use drydock_journal::{HoldingArea, PlanBuilder, TrashManifest, find_trash_entry};

use crate::repair;

/// Each of `files` goes with the first of the sessions that it is related to.
pub fn delete(draft: &mut PlanBuilder, ids: &[String], files: &[PathBuf]) -> Result<()> {
    let (roots, view) = (draft.resolve(ids)?, draft.view);
    let scheduled = view.home.scheduled_sessions();
    let mut files: Vec<_> = files.iter().map(|file| real_path(file)).collect();
    draft.set_request(Request::Delete { ids: Vec::new(), files: files.clone() });
    for family in view.families(&roots) {
        draft.attempt_on(&family[0], |draft| {
            family
                .iter()
                .flat_map(|entry| view.copies(&entry.id()))
                .try_for_each(|copy| draft.check_not_held(&copy))?;
            family.iter().try_for_each(|entry| draft.check_not_continued(entry))?;
            let (name, related) =
                (draft.env().new_folder_name(), take_related(draft, &family, &mut files)?);
            draft.trash(&family, &name);
            related.iter().try_for_each(|file| draft.trash_file(file, &name))?;
            for entry in &family {
                // Two copies of one id cannot be restored together, so each is an entry.
                for twin in view.copies(&entry.id()).iter().skip(1) {
                    draft.trash(std::slice::from_ref(twin), &draft.env().new_folder_name());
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
    let mut related = related_to(draft.view, family, draft.job)?;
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
            let folder = draft.journal.held_path(&holding, &session.location);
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
    let trash_manifests = draft.journal.trash_manifests()?;
    let mut planned = std::collections::HashSet::new();
    for given in entries {
        let found = find_trash_entry(&trash_manifests, given).and_then(|found| {
            let (entry, manifest) = found;
            let whole =
                manifest.first_session().filter(|_| !entry.starts_with(given)).unwrap_or(entry);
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
                && let Some(entry) = draft.journal.unreachable_trash()?.first()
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
