//! Which backups a restore draws on, and for what.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use drydock_archive::Bundle;
use drydock_backup::manifest::BackupSubject;
use drydock_backup::{Backup, Backups, VerifiedBackup};
use drydock_base::api::{Error, Mapping, Notice, RestoreRequest, Result};
use drydock_base::resolve_id;
use drydock_journal::PlanBuilder;
use dsh_log::attachment::Reference;
use indexmap::IndexMap;

use super::backup_set::BackupSet;
use super::copies::ByBackup;
use super::mapping::Mappings;
use super::{copies, mapping};
use crate::import::add_attachments;
use crate::lost_attachments;

pub struct ChosenBackups {
    /// Each with the ids of the sessions that come from it. Newest first, and then again those
    /// with a damaged copy: the first to bring a session keeps its id.
    pub backups: Vec<(Arc<VerifiedBackup>, HashSet<String>)>,
    /// Those that project files come from.
    pub projects: Vec<Arc<VerifiedBackup>>,
}

pub fn choose(
    draft: &mut PlanBuilder,
    backups: &Backups,
    asked: &RestoreRequest,
    mappings: &Mappings,
) -> Result<ChosenBackups> {
    let mut backup_set = BackupSet::find(draft, backups, asked)?;
    // One that a vault remembers may be for a computer that has no session yet.
    let remembered: Vec<_> =
        draft.env().vaults().unwrap_or_default().into_iter().flat_map(|it| it.mappings).collect();
    let given: Vec<_> =
        asked.mappings.iter().filter(|it| !remembered.contains(it)).cloned().collect();
    check_mappings(&given, &backup_set.all)?;
    if backup_set.all.iter().any(|backup| backup.manifest.newer_dsh) {
        draft.mark_newer_dsh();
    }
    let only = asked.only.as_ref().map(|ids| resolve(draft, ids, &backup_set.all));
    let (mut chosen, damaged) = copies::choose(draft, &mut backup_set, only.as_ref())?;
    let with_sessions: Vec<_> = chosen.keys().copied().collect();
    match &only {
        None => {
            add_newest_of_each_workspace(draft, &mut backup_set, &mut chosen, |_| true)?;
            point_to_older_stores(draft, &backup_set.all);
        }
        Some(ids) if ids.is_empty() && asked.replace => {
            let has_registry = |backup: &Backup| !backup.manifest.registry_was_broken;
            add_newest_of_each_workspace(draft, &mut backup_set, &mut chosen, has_registry)?;
        }
        Some(_) => {}
    }
    let mut projects = Vec::new();
    if asked.files {
        projects =
            choose_projects(draft, &mut backup_set, &with_sessions, only.is_none(), mappings)?;
    }
    let mut backups = Vec::new();
    for (at, ids) in chosen.into_iter().chain(damaged) {
        backups.extend(backup_set.verified(draft, at)?.map(|verified| (verified, ids)));
    }
    if backups.is_empty() && draft.effect().skipped.iter().all(|skipped| skipped.failed) {
        let first = draft.effect().skipped.first();
        return Err(first.map_or(Error::NothingSelected, |skipped| skipped.failure.error.clone()));
    }
    add_lost_attachments(draft, &backups, &backup_set.all)?;
    Ok(ChosenBackups { backups, projects })
}

/// What was already lost when a backup was made, or is damaged in it, may be in another.
fn add_lost_attachments(
    draft: &mut PlanBuilder,
    chosen: &[(Arc<VerifiedBackup>, HashSet<String>)],
    all: &[Backup],
) -> Result<()> {
    let mut lost = BTreeSet::new();
    for (verified, ids) in chosen {
        let contents = verified.bundle().contents;
        let rows = verified.backup.manifest.sessions.iter().filter(|it| ids.contains(&it.facts.id));
        let references = rows.flat_map(|row| &row.facts.attachments);
        lost.extend(references.filter(|it| !contents.contains_key(it.digest())).cloned());
    }
    lost.retain(|reference| !draft.view.home.has_intact(reference));
    let digests = lost.iter().map(Reference::digest).collect();
    let contents = lost_attachments::find_copies(all, digests, draft.job)?;
    add_attachments(draft, &Bundle { contents, ..Bundle::default() }, lost);
    Ok(())
}

/// These have the sidebar, the presets and the skills, also where no session is wanted of them.
fn add_newest_of_each_workspace(
    draft: &mut PlanBuilder,
    backup_set: &mut BackupSet,
    chosen: &mut ByBackup,
    is_fit: impl Fn(&Backup) -> bool,
) -> Result<()> {
    let mut whole = Vec::new();
    for at in 0..backup_set.all.len() {
        let is_outdated = whole.iter().any(|newer| backup_set.takes_place_of(*newer, at));
        if is_outdated || !is_fit(&backup_set.all[at]) {
            continue;
        }
        if backup_set.is_of_former_workspace(at) && !chosen.contains_key(&at) {
            let path = backup_set.all[at].manifest.folder().unwrap_or_default().to_owned();
            draft.add_notice(Notice::WorkspaceLeftOut { path });
            whole.push(at);
        } else if let Some(verified) = backup_set.verified(draft, at)? {
            chosen.entry(at).or_default();
            // The one before fills the gaps of one that is damaged.
            if verified.damage.is_none() {
                whole.push(at);
            }
        }
    }
    Ok(())
}

/// For each folder here, the newest backup that has files for it, and is not damaged if one is not.
fn choose_projects(
    draft: &mut PlanBuilder,
    backup_set: &mut BackupSet,
    with_sessions: &[usize],
    is_whole: bool,
    mappings: &Mappings,
) -> Result<Vec<Arc<VerifiedBackup>>> {
    let env = draft.env();
    let place = |backup: &Backup| {
        Some(mappings.place(backup, backup.is_own(env), backup.manifest.folder()?))
    };
    let places: Vec<_> = backup_set.all.iter().map(place).collect();
    let wanted: HashSet<_> = with_sessions.iter().map(|at| &places[*at]).collect();
    let (mut projects, mut seen) =
        (IndexMap::<_, (Arc<VerifiedBackup>, bool)>::new(), HashSet::new());
    for (at, place) in places.iter().enumerate() {
        let (manifest, is_newest) = (&backup_set.all[at].manifest, seen.insert(place));
        let would_revive =
            backup_set.is_of_former_workspace(at) && place.as_deref() == manifest.folder();
        let is_wanted = wanted.contains(place) || is_whole && !would_revive;
        let is_done = projects.get(place).is_some_and(|(verified, _)| verified.damage.is_none());
        if !is_wanted || manifest.project_files() == 0 || is_done {
            continue;
        }
        if let Some(verified) = backup_set.verified(draft, at)?
            && (verified.damage.is_none() || !projects.contains_key(place))
        {
            projects.insert(place, (verified, is_newest));
        }
    }
    for (verified, _) in projects.values().filter(|(_, is_newest)| !is_newest) {
        draft.add_notice(Notice::FilesFromOlderBackup {
            path: verified.backup.path.display().to_string(),
        });
    }
    Ok(projects.into_values().map(|(verified, _)| verified).collect())
}

/// A mapping that does nothing was mistyped, and sessions would land where the user did not mean.
fn check_mappings(mappings: &[Mapping], backups: &[Backup]) -> Result<()> {
    let manifests = backups.iter().map(|backup| &backup.manifest);
    let folders: HashSet<_> = manifests
        .flat_map(|it| {
            let stored = it.store.iter().flat_map(|store| &store.sessions);
            let folders = it.sessions.iter().filter_map(|row| row.facts.cwd.as_deref());
            folders.chain(stored.filter_map(|row| row.session.cwd.as_deref())).chain(it.folder())
        })
        .collect();
    let is_unused =
        |it: &&Mapping| folders.iter().all(|folder| mapping::rest(folder, &it.from).is_none());
    match mappings.iter().find(is_unused) {
        Some(unused) if !backups.is_empty() => {
            Err(Error::UnusedMapping { path: unused.from.clone() })
        }
        _ => Ok(()),
    }
}

/// The whole ids of the sessions that were asked for.
fn resolve(draft: &mut PlanBuilder, ids: &[String], backups: &[Backup]) -> HashSet<String> {
    let rows = backups.iter().flat_map(|backup| &backup.manifest.sessions);
    let known: HashSet<_> = rows.map(|row| row.facts.id.as_str()).collect();
    let stores = backups.iter().flat_map(|backup| &backup.manifest.store);
    let stored: HashSet<_> =
        stores.flat_map(|store| &store.sessions).map(|row| row.session.id.as_str()).collect();
    let no_session = |id: &String| match resolve_id(id, stored.iter().copied()) {
        Ok(Some(id)) => Error::InSqliteStore { id: id.to_owned() },
        _ => Error::NoSession { id: id.clone() },
    };
    let resolve = |id: &String| {
        let found = resolve_id(id, known.iter().copied())
            .and_then(|found| found.ok_or_else(|| no_session(id)));
        let skip = |error| draft.skip(id, None, error);
        found.map_err(skip).unwrap_or(id).to_owned()
    };
    ids.iter().map(resolve).collect()
}

/// DSH starts a new store when it finds its own damaged, so the newest backup may lack sessions.
fn point_to_older_stores(draft: &mut PlanBuilder, backups: &[Backup]) {
    let mut newer_by_home = HashMap::new();
    for older in backups.iter().filter(|backup| backup.manifest.series() == BackupSubject::Store) {
        let Some(store) = &older.manifest.store else { continue };
        let Some(kept) = newer_by_home.insert(&older.manifest.home, store) else { continue };
        let ids: HashSet<_> = kept.sessions.iter().map(|row| &row.session.id).collect();
        let count = if kept.schema == store.schema && store.schema > 0 {
            store.count_lacking_in(kept)
        } else {
            store.sessions.iter().filter(|row| !ids.contains(&row.session.id)).count()
        };
        if count > 0 {
            let path = older.path.display().to_string();
            draft.add_notice(Notice::OlderBackupHasMore { path, count: count as u32 });
        }
    }
}
