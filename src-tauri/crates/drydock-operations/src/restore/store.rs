//! Brings DSH's SQLite store back. It comes whole, and only where the home has none with sessions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use drydock_archive::entry_name;
use drydock_backup::manifest::{SavedStore, SavedStoreSession};
use drydock_base::api::{Error, Job, Notice, Result};
use drydock_catalogue::sqlite_store::database::StoreDatabase;
use drydock_journal::PlanBuilder;
use dsh_home::registry::{Intent, Slot};
use dsh_home::sqlite_store::{WAL_INDEX, is_marker, marker_name, marker_text};
use dsh_home::{files, names};

use super::{RestoreSource, provide};
use crate::import::add_attachments;

/// Returns the sessions that come back with it. `sources` are newest first.
pub fn plan(draft: &mut PlanBuilder, sources: &[RestoreSource]) -> Result<HashSet<String>> {
    let mut restored = None;
    for (at, source) in sources.iter().enumerate() {
        let Some(part) = &source.manifest().store else { continue };
        let folder = draft.view.home.sqlite_folder().display().to_string();
        draft.attempt(&source.verified.backup.path.display().to_string(), None, |draft| {
            // Two databases cannot be merged.
            if restored.is_some() {
                return Err(Error::StoreExists { path: folder });
            }
            if !source.is_trusted {
                return Err(Error::StoreNotOwn);
            }
            // The sessions that are here may have lost their attachments.
            add_attachments(draft, &source.verified.bundle(), part.attachments.clone());
            check_place_is_free(draft, part)?;
            check_hides_no_log(draft, part, &sources[..at])?;
            check_folders(source, part)?;
            add_files(draft, source, part)?;
            add_folders(draft, source, part);
            restored = Some(part.sessions.iter().map(|row| row.session.id.clone()).collect());
            Ok(())
        })?;
    }
    Ok(restored.unwrap_or_default())
}

fn check_place_is_free(draft: &PlanBuilder, part: &SavedStore) -> Result<()> {
    let Some(live) = draft.view.sqlite_store().filter(|live| !live.is_empty()) else {
        return Ok(());
    };
    let path = draft.view.home.sqlite_folder().display().to_string();
    let has_all = StoreDatabase::open(&live.database).is_ok_and(|database| {
        let lengths = database.lengths().unwrap_or_default();
        let has = |row: &SavedStoreSession| {
            row.length.is_some() && lengths.get(&row.session.id).copied() >= row.length
        };
        database.schema == part.schema && part.sessions.iter().all(has)
    });
    Err(if has_all { Error::AlreadyHere { id: path } } else { Error::StoreExists { path } })
}

/// DSH reads the store in place of a log with the same id, so that log must have nothing newer.
fn check_hides_no_log(
    draft: &PlanBuilder,
    part: &SavedStore,
    newer: &[RestoreSource],
) -> Result<()> {
    let rows = newer.iter().flat_map(|source| &source.manifest().sessions);
    let arriving: HashMap<_, _> =
        rows.filter(|row| !row.in_store).map(|row| (&row.facts.id, row.log_bytes())).collect();
    for SavedStoreSession { session, log_bytes, .. } in &part.sessions {
        let live = draft.view.get(&session.id).map(|entry| entry.log.length);
        let mut lengths = live.into_iter().chain(arriving.get(&session.id).copied());
        if lengths.any(|length| Some(length) != *log_bytes) {
            return Err(Error::StoreWouldHide { id: session.id.clone() });
        }
    }
    Ok(())
}

fn check_folders(source: &RestoreSource, part: &SavedStore) -> Result<()> {
    for SavedStoreSession { session, .. } in &part.sessions {
        let Some(path) = session.cwd.clone().filter(|cwd| !names::is_full_path_here(cwd)) else {
            continue;
        };
        if source.place(&path) == path {
            return Err(Error::MappingNeeded { id: session.id.clone(), path });
        }
        // DSH would list neither the session nor the log that it had before.
        if !names::is_absolute(&path, cfg!(windows)) {
            return Err(Error::StoreKeepsFolder { path });
        }
    }
    Ok(())
}

fn add_files(draft: &mut PlanBuilder, source: &RestoreSource, part: &SavedStore) -> Result<()> {
    let (home, backup) = (&draft.view.home, source.verified.backup.path.display().to_string());
    let (folder, mut contents) = (home.sqlite_folder(), Vec::new());
    for file in part.files.iter().filter(|file| !is_marker(&file.name)) {
        let name = entry_name::unescape(&file.name)
            .ok_or_else(|| Error::UnsafeEntry { path: backup.clone(), entry: file.name.clone() })?;
        contents.push((folder.join(name), source.verified.store_file(file).clone()));
    }
    // DSH makes an empty database when it starts. It goes to the trash, with what lies beside it.
    let entry = draft.env().new_folder_name();
    let in_the_way = home.sqlite_files()?.into_iter().chain([WAL_INDEX.into()]);
    for path in in_the_way.map(|name| folder.join(name)).filter(|path| path.exists()) {
        draft.trash_file(&path, &entry)?;
    }
    for (path, content) in contents {
        draft.add_file(&path, Box::new(move |to, job| content.extract(to, job)))?;
    }
    // DSH lists nothing if it finds a marker without its session, so these come last.
    let database = home.sqlite_database().display().to_string();
    let marked: HashSet<_> = part.files.iter().map(|file| file.name.as_str()).collect();
    for SavedStoreSession { session, .. } in &part.sessions {
        let (name, text) = (marker_name(&session.id), marker_text(&session.id, &database));
        if marked.contains(name.as_str()) {
            let write = move |to: &Path, _: &Job| Ok(files::replace(to, text.as_bytes())?);
            draft.add_file(&folder.join(name), Box::new(write))?;
        }
    }
    draft.require_dsh_stopped();
    draft.add_notice(Notice::StoreRestored { count: part.sessions.len() as u32 });
    if let Some(detail) = &part.damage {
        let error = Error::StoreDamaged { path: backup.clone(), detail: detail.clone() };
        draft.skip(&backup, None, error);
    }
    Ok(())
}

/// A session's folder is written in the database, which is restored as it was.
fn add_folders(draft: &mut PlanBuilder, source: &RestoreSource, part: &SavedStore) {
    let folders: BTreeSet<_> = part.sessions.iter().flat_map(|row| &row.session.cwd).collect();
    for folder in folders {
        if source.place(folder) != *folder || !provide(draft, source, folder) {
            let error = Error::StoreKeepsFolder { path: folder.clone() };
            draft.skip(folder, None, error);
        }
    }
}

/// Gives the `restored` sessions their places in the sidebar, unless they have one by now.
pub fn place(draft: &mut PlanBuilder, sources: &[RestoreSource], restored: &HashSet<String>) {
    let registry = &draft.view.registry;
    let listed: HashSet<_> = registry.workspaces().flat_map(|it| &it.session_ids).collect();
    for source in sources {
        let Some(part) = &source.manifest().store else { continue };
        // Each new workspace, member and pin goes first, so the last comes first.
        for workspace in part.workspaces.iter().rev() {
            if source.place(&workspace.path) != workspace.path {
                continue;
            }
            let members = workspace.session_ids.iter().rev();
            for id in members.filter(|id| restored.contains(*id) && !listed.contains(id)) {
                draft.add_intents([Intent::Attach {
                    session: id.clone(),
                    path: workspace.path.clone(),
                    title: Some(workspace.title.clone()),
                    slot: Slot::of(&workspace.session_ids, id).unwrap_or(Slot::First),
                }]);
            }
        }
        for id in part.pinned.iter().rev().filter(|id| restored.contains(*id)) {
            let slot = Slot::of(&part.pinned, id).unwrap_or(Slot::First);
            draft.add_intents([Intent::Pin { session: id.clone(), slot }]);
        }
        for id in part.archived.iter().filter(|id| restored.contains(*id)) {
            draft.add_intents([Intent::Archive { session: id.clone() }]);
        }
    }
}
