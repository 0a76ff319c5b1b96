//! Plans what cannot be undone: deleting permanently, and purging the trash, undo copies and backups.

use std::collections::HashSet;
use std::sync::Arc;

use drydock_backup::{Backup, Backups, DAYS_UNTIL_REMOVAL, KnownBackups};
use drydock_base::api::{
    Affected, Error, Notice, Relation, RemainingCopy, Request, Result, SessionKind,
    UnreachableEntry,
};
use drydock_base::notes_file;
use drydock_catalogue::SessionEntry;
use drydock_journal::{HoldingArea, PlanBuilder, TrashManifest};
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::trash;

pub fn delete_permanently(
    draft: &mut PlanBuilder,
    backups: &Backups,
    ids: &[String],
) -> Result<()> {
    trash::delete(draft, ids, &[])?;
    draft.set_request(Request::DeletePermanently { ids: ids.to_vec() });
    draft.purge_what_is_trashed();
    if backups.sync_status().is_ok_and(|it| !it.computers.is_empty()) && !draft.is_empty() {
        draft.add_notice(Notice::OtherComputersKeepIt);
    }
    find_remaining_copies(draft, backups)
}

pub fn empty_trash(draft: &mut PlanBuilder, backups: &Backups, older_than_days: u32) -> Result<()> {
    for UnreachableEntry { id, folder } in draft.journal.unreachable_trash()? {
        let error = Error::TrashUnreachable { path: folder.display().to_string() };
        draft.skip(&id, None, error);
    }
    let old = draft.journal.trash_older_than(older_than_days)?;
    let entries: Vec<_> = old.into_iter().map(|entry| entry.id).collect();
    draft.set_request(Request::Purge { entries: entries.clone() });
    if entries.is_empty() { Ok(()) } else { purge(draft, backups, &entries) }
}

pub fn purge(draft: &mut PlanBuilder, backups: &Backups, entries: &[String]) -> Result<()> {
    let mut entries = entries.to_vec();
    // The drive may be lost for good, and Clean would wait for it for ever.
    for UnreachableEntry { id: entry, folder } in draft.journal.unreachable_trash()? {
        if entries.extract_if(.., |given| *given == entry).count() > 0 {
            draft.add_notice(Notice::TextMayStay { path: folder.display().to_string() });
            draft.purge(&entry, []);
        }
    }
    if entries.is_empty() && !draft.purged_entries().is_empty() {
        return Ok(());
    }
    let mut needed = None;
    trash::for_each_entry(draft, &entries, |draft, entry, manifest| {
        if needed.is_none() && manifest.files.iter().any(|file| file.attachment().is_some()) {
            needed = Some(draft.journal.needed_attachments(draft.job)?);
        }
        for file in &manifest.files {
            let is_stored = draft.view.home.root().join(&file.path).exists();
            match file.attachment().filter(|_| !is_stored).zip(needed.as_ref()) {
                // A session that refers to it has come since it was cleaned.
                Some((digest, needed)) if needed.contains(&digest) => {
                    draft.spare_file(file, entry);
                    draft.add_notice(Notice::AttachmentsSpared);
                }
                attachment => {
                    if let Some((digest, _)) = attachment {
                        draft.expect_unused(digest);
                    }
                    draft.list_file(file);
                }
            }
        }
        draft.purge(entry, manifest.sessions.iter().map(|session| session.id.clone()));
        sessions_of(manifest).for_each(|session| draft.list_session(session));
        Ok(())
    })?;
    find_remaining_copies(draft, backups)
}

fn sessions_of(manifest: &TrashManifest) -> impl Iterator<Item = Affected> {
    manifest.sessions.iter().cloned().enumerate().map(|(at, session)| Affected {
        id: session.id,
        title: session.title,
        kind: if at == 0 { SessionKind::Main } else { SessionKind::Subagent },
        parent: (at > 0).then(|| manifest.sessions[0].id.clone()),
        created_at: None,
        cwd: session.cwd,
        turns: session.turns,
        bytes: session.bytes,
        bytes_after: None,
        source_id: None,
        repair: None,
        context: None,
    })
}

pub fn purge_undo_copies(
    draft: &mut PlanBuilder,
    backups: &Backups,
    older_than_days: u32,
) -> Result<()> {
    let old = draft.journal.undo_folders_up_to(draft.env().days_ago(older_than_days))?;
    let (operations, folders): (Vec<_>, Vec<_>) = old.into_iter().unzip();
    draft.purge_undo_copies_of(&operations);
    if let count @ 1.. = operations.len() as u32 {
        let bytes = dsh_home::files::freed_by_removing(folders.concat());
        let turns = backups.count_turns_only_in(draft.view, &operations, draft.job)?;
        draft.add_notice(Notice::UndoCopiesErased { count, bytes, turns });
    }
    Ok(())
}

/// A session that is still here would be in the next backup again.
pub fn erase_from_backups(
    draft: &mut PlanBuilder,
    backups: &Backups,
    ids: &[String],
) -> Result<()> {
    if let Some(id) = ids.iter().find(|id| draft.view.get(id).is_some()) {
        return Err(Error::SessionExists { id: id.clone() });
    }
    ids.iter().try_for_each(|id| draft.view.check_not_in_store(id))?;
    let backups = backups.known_to_erase(true, draft.job);
    note_left_vaults(draft, &backups);
    for (path, id) in in_store_backups(&backups, ids) {
        draft.skip(&path, None, Error::InSqliteStore { id });
    }
    for (path, detail) in backups.out_of_reach(ids) {
        let error = Error::NotErased { path: path.clone(), detail };
        draft.skip(&path, None, error);
    }
    // Of a session that is known to be deleted, there may be nothing left to erase.
    let removals = draft.journal.removals()?;
    for id in ids.iter().filter(|id| !removals.is_removed(id)) {
        let only = std::slice::from_ref(id);
        let mut all = backups.own.iter().chain(&backups.others);
        if !all.any(|it| it.manifest.has_text_of(id))
            && in_store_backups(&backups, only).into_iter().next().is_none()
        {
            draft.skip(id, None, Error::InNoBackup { id: id.clone() });
        }
    }
    draft.list_remaining_copies(in_backups(&backups, ids));
    let mut paths = IndexSet::new();
    for backup in holders_of(&backups, ids) {
        note_vault(draft, backup);
        paths.insert(backup.vault().map_or(backup.path.clone(), |(_, path)| path));
    }
    draft.erase_from_backups(ids, paths.into_iter().collect());
    Ok(())
}

/// Says what else goes with the sessions that the plan erases, and what will still hold their text.
fn find_remaining_copies(draft: &mut PlanBuilder, backups: &Backups) -> Result<()> {
    let (journal, ids) = (draft.journal, draft.erased_sessions().to_vec());
    if ids.is_empty() {
        return Ok(());
    }
    let trash_manifests = draft.journal.trash_manifests()?;
    let trashed = trash_manifests.par_iter().flat_map_iter(|(name, manifest)| {
        manifest.sessions.iter().filter_map(|session| {
            let folder = journal.held_path(&HoldingArea::Trash(name.clone()), &session.location);
            Some((
                Arc::new(SessionEntry::read(&folder, &session.location).ok()??),
                Some(name.clone()),
            ))
        })
    });
    let mut all: Vec<_> = draft.view.sessions().map(|entry| (entry.clone(), None)).collect();
    all.par_extend(trashed);
    let (going, staying): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(entry, name)| match name {
            Some(name) => draft.purged_entries().contains(name),
            None => draft.is_leaving(&entry.location),
        });

    let erased: HashSet<_> = ids.iter().collect();
    let sources = going.iter().flat_map(|(entry, _)| &entry.summary.imports);
    let mut same: HashSet<_> = sources.map(|import| &import.source_id).chain(&ids).collect();
    let derived = journal.derived_sessions()?;
    // A fork that was imported apart from its parent still names that by its former id.
    let former_ids = same.clone();
    same.extend(ids.iter().filter_map(|id| derived.get(id)).flatten());
    let trace = |(entry, trash_entry): (Arc<SessionEntry>, _)| {
        let (header, summary) = (entry.header(), &entry.summary);
        let parent = header.filter(|header| header.seeded).and_then(|it| it.parent.as_ref());
        let relation = if erased.contains(&entry.id()) {
            Relation::Same
        } else if parent.is_some_and(|it| erased.contains(it) || former_ids.contains(it)) {
            Relation::Fork
        } else if summary.mentions.iter().any(|id| erased.contains(id)) {
            Relation::Mention
        } else {
            let is_copy = summary.imports.iter().any(|import| same.contains(&import.source_id));
            (is_copy || same.contains(&entry.id())).then_some(Relation::Copy)?
        };
        Some(RemainingCopy::Session {
            relation,
            id: entry.id(),
            title: summary.title.clone(),
            trash_entry,
        })
    };
    draft.list_remaining_copies(staying.into_iter().filter_map(trace));
    let backups = backups.known_to_erase(false, draft.job);
    note_left_vaults(draft, &backups);
    draft.list_remaining_copies(in_backups(&backups, &ids));
    for (path, _) in backups.out_of_reach(&ids) {
        draft.add_notice(Notice::TextMayStay { path });
    }
    for entry in journal.unreachable_trash_of(&ids)? {
        draft.add_notice(Notice::TextMayStay { path: entry.folder.display().to_string() });
    }
    let stays = |id| draft.view.get(id).is_some_and(|it| !draft.is_leaving(&it.location));
    if ids.iter().any(|id| !stays(id) && notes_file::path_of(&draft.view.home, id).exists()) {
        draft.add_notice(Notice::NotesErased);
    }
    note_store(draft, &backups, &ids);
    draft.job.proceed()
}

/// Nothing is erased from DSH's SQLite store, or from a backup of it.
fn note_store(draft: &mut PlanBuilder, backups: &KnownBackups, ids: &[String]) {
    if let Some(store) = draft.view.sqlite_store() {
        let path = store.database.display().to_string();
        for id in ids {
            if store.holds(id) || store.sessions.values().any(|it| it.is_or_forks(id)) {
                draft.add_notice(Notice::TextStaysInStore {
                    session: id.clone(),
                    path: path.clone(),
                });
            }
        }
        draft.add_notice(Notice::StoreNotErased { path });
    }
    for (path, session) in in_store_backups(backups, ids) {
        draft.add_notice(Notice::TextStaysInStore { session, path });
    }
}

/// Each backup of the store that has the text of one of `ids`, with that id.
fn in_store_backups(backups: &KnownBackups, ids: &[String]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for backup in &backups.own {
        let Some(store) = &backup.manifest.store else { continue };
        for id in ids {
            if store.sessions.iter().any(|row| row.session.is_or_forks(id)) {
                found.push((backup.path.display().to_string(), id.clone()));
            }
        }
    }
    found
}

fn in_backups(backups: &KnownBackups, ids: &[String]) -> Vec<RemainingCopy> {
    holders_of(backups, ids).map(remaining_copy).collect()
}

pub(crate) fn remaining_copy(backup: &Backup) -> RemainingCopy {
    match backup.vault() {
        Some((place, _)) => RemainingCopy::Vault { place },
        None => RemainingCopy::Backup {
            path: backup.path.clone(),
            created_at: backup.manifest.created_at,
        },
    }
}

pub(crate) fn note_left_vaults(draft: &mut PlanBuilder, backups: &KnownBackups) {
    for path in backups.left_vaults.clone() {
        draft.add_notice(Notice::TextMayStay { path });
    }
}

/// For a backup that is to be written anew: a vault removes the old packs only later.
pub(crate) fn note_vault(draft: &mut PlanBuilder, backup: &Backup) {
    if let Some((place, _)) = backup.vault() {
        draft.add_notice(Notice::VaultKeepsPacks { place, days: DAYS_UNTIL_REMOVAL });
    }
}

/// This home's backups that have the text of one of `ids`.
fn holders_of<'a>(
    backups: &'a KnownBackups,
    ids: &'a [String],
) -> impl Iterator<Item = &'a Backup> {
    backups.own.iter().filter(|it| ids.iter().any(|id| it.manifest.has_text_of(id)))
}
