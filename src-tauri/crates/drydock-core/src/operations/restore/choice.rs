//! Which backups a restore draws on.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::mapping;
use crate::api::{Error, Mapping, Note, Restoration, Result, Skipped};
use crate::backup::manifest::Row;
use crate::backup::{Backup, OpenBackups, Sound};
use crate::change::Draft;
use crate::snapshot::resolve_id;

pub struct Choice {
    /// Newest first: a session that was moved is in those of two workspaces, and belongs in the later.
    pub backups: Vec<Sound>,
    /// Older ones, for the files of projects that were gone when the newest was made.
    pub projects: Vec<Sound>,
    /// The whole ids of the sessions that were asked for.
    pub only: Option<HashSet<String>>,
}

/// Backups that can stand in for each other, newest first.
type Series = Vec<Backup>;

pub fn choose(draft: &mut Draft, asked: &Restoration) -> Result<Choice> {
    let mut series = find(draft, asked)?;
    check_mappings(&asked.mappings, &series)?;
    let only = asked.only.as_ref().map(|ids| resolve(draft, ids, &series));
    point_to_older(draft, &series, only.as_ref())?;
    match &only {
        None => point_to_older_stores(draft, &series),
        Some(ids) if ids.is_empty() => {
            series
                .iter_mut()
                .for_each(|it| it.retain(|it| asked.replace && !it.manifest.registry_was_broken));
        }
        Some(ids) => series = holding(ids, &series),
    }
    let (mut backups, mut projects) = (Vec::new(), Vec::new());
    for candidates in series {
        let mut candidates = candidates.into_iter();
        let Some(sound) = newest_sound(draft, &mut candidates)? else { continue };
        if asked.files && only.is_none() && sound.project.files.is_empty() {
            let with_files = candidates.filter(|it| it.manifest.project_files() > 0);
            projects.extend(newest_sound(draft, with_files)?);
        }
        backups.push(sound);
    }
    backups.sort_by_key(|sound| Reverse(sound.backup.manifest.created_at));
    if backups.is_empty() {
        let first = draft.plan.effect.skipped.first();
        return Err(first.map_or(Error::NothingSelected, |skipped| skipped.failure.error.clone()));
    }
    Ok(Choice { backups, projects, only })
}

/// One series for each workspace.
fn find(draft: &mut Draft, asked: &Restoration) -> Result<Vec<Series>> {
    let mut series = Vec::new();
    for path in &asked.paths {
        draft.attempt(&path.display().to_string(), None, |draft| {
            let (found, unreadable) =
                Backup::series_at(path, &draft.drydock.home_name(), draft.job)?;
            for (path, error) in unreadable {
                draft.plan.effect.skipped.push(Skipped::new(
                    &path.display().to_string(),
                    None,
                    error,
                ));
            }
            series.extend(found);
            Ok(())
        })?;
    }
    Ok(series)
}

fn ids_in(backup: &Backup) -> impl Iterator<Item = &str> {
    backup.manifest.sessions.iter().map(|row| row.facts.id.as_str())
}

/// A mapping that does nothing was mistyped, and sessions would land where the user did not mean.
fn check_mappings(mappings: &[Mapping], series: &[Series]) -> Result<()> {
    let manifests = series.iter().flatten().map(|backup| &backup.manifest);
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
        Some(unused) if !series.is_empty() => {
            Err(Error::UnusedMapping { path: unused.from.clone() })
        }
        _ => Ok(()),
    }
}

fn resolve(draft: &mut Draft, ids: &[String], series: &[Series]) -> HashSet<String> {
    let known: HashSet<_> = series.iter().flatten().flat_map(ids_in).collect();
    let stores = series.iter().flatten().flat_map(|backup| &backup.manifest.store);
    let stored: HashSet<_> =
        stores.flat_map(|store| &store.sessions).map(|row| row.session.id.as_str()).collect();
    let no_session = |id: &String| match resolve_id(id, stored.iter().copied()) {
        Ok(Some(id)) => Error::InSqliteStore { id: id.to_owned() },
        _ => Error::NoSession { id: id.clone() },
    };
    let resolve = |id: &String| {
        let found = resolve_id(id, known.iter().copied())
            .and_then(|found| found.ok_or_else(|| no_session(id)));
        let skip = |error| draft.plan.effect.skipped.push(Skipped::new(id, None, error));
        found.map_err(skip).unwrap_or(id).to_owned()
    };
    ids.iter().map(resolve).collect()
}

/// For each session, the backups that have it, however long ago it left the newest.
fn holding(ids: &HashSet<String>, series: &[Series]) -> Vec<Series> {
    let mut all: Vec<_> = series.iter().flatten().collect();
    all.sort_by_key(|backup| Reverse(backup.manifest.created_at));
    let mut newest = HashSet::new();
    let holders =
        ids.iter().map(|id| all.iter().filter(move |it| ids_in(it).any(|held| held == id)));
    let distinct =
        holders.filter(|it| it.clone().next().is_some_and(|first| newest.insert(&first.path)));
    distinct.map(|holders| holders.map(|backup| (*backup).clone()).collect()).collect()
}

/// A schedule goes on after a loss, so the newest backup may be one of the loss.
fn point_to_older(
    draft: &mut Draft,
    series: &[Series],
    only: Option<&HashSet<String>>,
) -> Result<()> {
    let (snapshot, job, removals) = (draft.snapshot, draft.job, draft.drydock.removals()?);
    let mut all: Vec<_> = series.iter().flat_map(|backups| backups.iter().enumerate()).collect();
    all.sort_by_key(|(age, backup)| {
        (only.is_none() && *age > 0, Reverse(backup.manifest.created_at))
    });
    let (mut best, mut open) = (HashMap::<_, (&Backup, &Row)>::new(), OpenBackups::default());
    for (age, backup) in all {
        let mut count = 0;
        let rows = backup.manifest.sessions.iter();
        for row in rows.filter(|row| only.is_none_or(|ids| ids.contains(&row.facts.id))) {
            let (id, live) = (&row.facts.id, snapshot.get(&row.facts.id));
            let is_missed = age > 0
                && live.as_ref().is_none_or(|live| live.log.length < row.log_bytes())
                && removals.deleted_after(id, backup).is_none();
            let Some(&newer) = best.get(id) else {
                best.insert(id, (backup, row));
                count += u32::from(is_missed && live.is_none() && only.is_none());
                continue;
            };
            if is_missed
                && newer.1.log_bytes() < row.log_bytes()
                && !removals.is_compacted_after(id, backup)
                && let Ok(whole) = open.conversation((backup, row), job)
                && !open.conversation(newer, job).is_ok_and(|newer| newer.contains(&whole))
            {
                best.insert(id, (backup, row));
                count += 1;
            }
        }
        if count > 0 {
            draft.note(Note::OlderBackupHasMore { path: backup.path.display().to_string(), count });
        }
    }
    job.proceed()
}

/// DSH starts a new store when it finds its own damaged, so the newest backup may lack sessions.
fn point_to_older_stores(draft: &mut Draft, series: &[Series]) {
    for backups in series {
        for (newer, older) in backups.iter().zip(backups.iter().skip(1)) {
            let (Some(kept), Some(store)) = (&newer.manifest.store, &older.manifest.store) else {
                continue;
            };
            let ids: HashSet<_> = kept.sessions.iter().map(|row| &row.session.id).collect();
            let count = if kept.schema == store.schema && store.schema > 0 {
                store.count_lacking_in(kept)
            } else {
                store.sessions.iter().filter(|row| !ids.contains(&row.session.id)).count()
            };
            if count > 0 {
                let path = older.path.display().to_string();
                draft.note(Note::OlderBackupHasMore { path, count: count as u32 });
            }
        }
    }
}

/// One that is damaged is reported, and the one before it is tried.
fn newest_sound(draft: &mut Draft, series: impl Iterator<Item = Backup>) -> Result<Option<Sound>> {
    let mut sound = None;
    for backup in series {
        draft.attempt(&backup.path.display().to_string(), None, |draft| {
            backup.verify(draft.job).map(|verified| sound = Some(verified))
        })?;
        if sound.is_some() {
            break;
        }
    }
    Ok(sound)
}
