//! Plans what cannot be undone: deleting permanently, and purging the trash, undo copies and backups.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::trash;
use crate::api::*;
use crate::backup::{Backup, KnownBackups};
use crate::catalogue::SessionEntry;
use crate::change::{HoldingArea, PlanBuilder, TrashManifest};
use crate::{Drydock, notes};

const MILLIS_PER_DAY: i64 = 86_400_000;

impl Drydock {
    /// The entries of the trash that are at least `days` old.
    pub fn trash_older_than(&self, days: u32) -> Result<Vec<TrashEntry>> {
        let mut entries = self.trash()?;
        // No clock, however wrong, makes an entry younger than no days.
        entries.retain(|entry| days == 0 || entry.deleted_at <= self.days_ago(days));
        Ok(entries)
    }

    /// The entries that are not listed, since their drive is not there.
    pub fn unreachable_trash(&self) -> Result<Vec<UnreachableEntry>> {
        let entries = self.journal.unreachable_entries()?.into_iter();
        Ok(entries.map(|(id, folder)| UnreachableEntry { id, folder }).collect())
    }

    /// Purges what has outlived the periods that the user has set, if any.
    pub fn purge_expired(&self, job: &Job) -> Result<()> {
        if self.folder.read_only.is_some() {
            return Ok(());
        }
        let Settings { trash_days, undo_days, .. } = self.env.settings()?;
        if let Some(days) = trash_days {
            // The period is no reason to touch another program's trash.
            let own = self.trash_older_than(days.get())?.into_iter().filter(|it| !it.from_kit);
            let entries: Vec<_> = own.map(|entry| entry.id).collect();
            if !entries.is_empty() {
                self.perform(Request::Purge { entries }, job)?;
            }
        }
        if let Some(days) = undo_days {
            self.perform(Request::PurgeUndoCopies { older_than_days: days.get() }, job)?;
        }
        Ok(())
    }

    fn days_ago(&self, days: u32) -> i64 {
        self.env.now().as_millisecond() - i64::from(days) * MILLIS_PER_DAY
    }
}

pub fn delete_permanently(draft: &mut PlanBuilder, ids: &[String]) -> Result<()> {
    trash::delete(draft, ids, &[])?;
    draft.plan.request = Request::DeletePermanently { ids: ids.to_vec() };
    let record = &mut draft.plan.record;
    record.purges = draft.plan.trash_manifests.iter().map(|(entry, _)| entry.clone()).collect();
    record.erases = record.steps.iter().map(|step| step.session.clone()).collect();
    find_traces(draft)
}

pub fn empty_trash(draft: &mut PlanBuilder, older_than_days: u32) -> Result<()> {
    for UnreachableEntry { id, folder } in draft.drydock.unreachable_trash()? {
        let error = Error::TrashUnreachable { path: folder.display().to_string() };
        draft.plan.effect.skipped.push(Skipped::new(&id, None, error));
    }
    let old = draft.drydock.trash_older_than(older_than_days)?;
    let entries: Vec<_> = old.into_iter().map(|entry| entry.id).collect();
    draft.plan.request = Request::Purge { entries: entries.clone() };
    if entries.is_empty() { Ok(()) } else { purge(draft, &entries) }
}

pub fn purge(draft: &mut PlanBuilder, entries: &[String]) -> Result<()> {
    let mut entries = entries.to_vec();
    // The drive may be lost for good, and Clean would wait for it for ever.
    for (entry, folder) in draft.journal().unreachable_entries()? {
        if entries.extract_if(.., |given| *given == entry).count() > 0 {
            draft.add_notice(Notice::TextMayStay { path: folder.display().to_string() });
            draft.plan.record.purges.push(entry);
        }
    }
    if entries.is_empty() && !draft.plan.record.purges.is_empty() {
        return Ok(());
    }
    let mut needed = None;
    trash::for_each_entry(draft, &entries, |draft, entry, manifest| {
        if needed.is_none() && manifest.files.iter().any(|file| file.attachment().is_some()) {
            needed = Some(draft.drydock.needed_attachments(draft.job)?);
        }
        for file in &manifest.files {
            let is_stored = draft.view.home.root().join(&file.path).exists();
            match file.attachment().filter(|_| !is_stored).zip(needed.as_ref()) {
                // A session that refers to it has come since it was cleaned.
                Some((digest, needed)) if needed.contains(&digest) => {
                    draft.return_file(file, HoldingArea::Trash(entry.to_owned()), "");
                    draft.plan.effect.single_files.pop();
                    draft.add_notice(Notice::AttachmentsSpared);
                }
                attachment => {
                    draft.plan.unneeded.extend(attachment.map(|(digest, _)| digest));
                    draft.list_file(file);
                }
            }
        }
        draft.plan.record.purges.push(entry.to_owned());
        draft.plan.record.erases.extend(manifest.sessions.iter().map(|session| session.id.clone()));
        draft.plan.effect.sessions.extend(sessions_of(manifest));
        Ok(())
    })?;
    find_traces(draft)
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
    })
}

pub fn purge_undo_copies(draft: &mut PlanBuilder, older_than_days: u32) -> Result<()> {
    let (journal, limit) = (draft.journal(), draft.drydock.days_ago(older_than_days));
    let mut doomed = Vec::new();
    for record in journal.records()? {
        let holding_areas: Vec<_> =
            record.undo_areas().map(|holding| journal.holding_folder(holding)).collect();
        if record.is_settled() && record.time <= limit && holding_areas.iter().any(|it| it.exists())
        {
            doomed.extend(holding_areas);
            draft.plan.record.expires.push(record.id);
        }
    }
    let expires = &draft.plan.record.expires;
    if let count @ 1.. = expires.len() as u32 {
        let bytes = dsh_home::files::freed_by_removing(doomed);
        let turns = draft.drydock.count_turns_only_in(draft.view, expires, draft.job)?;
        draft.add_notice(Notice::UndoCopiesErased { count, bytes, turns });
    }
    Ok(())
}

/// A session that is still here would be in the next backup again.
pub fn erase_from_backups(draft: &mut PlanBuilder, ids: &[String]) -> Result<()> {
    if let Some(id) = ids.iter().find(|id| draft.view.get(id).is_some()) {
        return Err(Error::SessionExists { id: id.clone() });
    }
    ids.iter().try_for_each(|id| draft.view.check_not_in_store(id))?;
    let backups = draft.drydock.known_backups(draft.job);
    for (path, id) in in_store_backups(&backups, ids) {
        draft.plan.effect.skipped.push(Skipped::new(&path, None, Error::InSqliteStore { id }));
    }
    for (path, detail) in backups.out_of_reach(ids) {
        let error = Error::NotErased { path: path.clone(), detail };
        draft.plan.effect.skipped.push(Skipped::new(&path, None, error));
    }
    draft.plan.record.erases = ids.to_vec();
    draft.plan.effect.traces = in_backups(&backups, ids);
    let paths = draft.plan.effect.traces.iter().filter_map(|trace| match trace {
        RemainingCopy::Backup { path, .. } => Some(path.clone()),
        RemainingCopy::Session { .. } => None,
    });
    draft.plan.record.scrubs = paths.collect();
    Ok(())
}

/// Says what else goes with the sessions that the plan erases, and what will still hold their text.
fn find_traces(draft: &mut PlanBuilder) -> Result<()> {
    let (journal, record) = (draft.journal(), draft.plan.record.clone());
    if record.erases.is_empty() {
        return Ok(());
    }
    let trash_manifests = draft.drydock.trash_manifests()?;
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
            Some(name) => record.purges.contains(name),
            None => draft.is_leaving(&entry.location),
        });

    let erased: HashSet<_> = record.erases.iter().collect();
    let sources = going.iter().flat_map(|(entry, _)| &entry.summary.imports);
    let mut same: HashSet<_> =
        sources.map(|import| &import.source_id).chain(&record.erases).collect();
    let steps = journal.records()?.flat_map(|earlier| earlier.steps);
    let steps: Vec<_> = steps.filter(|step| erased.contains(&step.session)).collect();
    same.extend(steps.iter().flat_map(|step| &step.derived));
    let trace = |(entry, trash_entry): (Arc<SessionEntry>, _)| {
        let (header, summary) = (entry.header(), &entry.summary);
        let parent = header.filter(|header| header.seeded).and_then(|it| it.parent.as_ref());
        let relation = if parent.is_some_and(|parent| erased.contains(parent)) {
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
    draft.plan.effect.traces = staying.into_iter().filter_map(trace).collect();
    let backups = draft.drydock.known_backups(draft.job);
    draft.plan.effect.traces.extend(in_backups(&backups, &record.erases));
    for (path, _) in backups.out_of_reach(&record.erases) {
        draft.add_notice(Notice::TextMayStay { path });
    }
    for (entry, folder) in journal.unreachable_entries()? {
        if steps.iter().any(|step| step.holding == HoldingArea::Trash(entry.clone())) {
            draft.add_notice(Notice::TextMayStay { path: folder.display().to_string() });
        }
    }
    if record.erases.iter().any(|id| notes::path_of(&draft.view.home, id).exists()) {
        draft.add_notice(Notice::NotesErased);
    }
    note_store(draft, &backups, &record.erases);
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
    let holders = backups.own.iter().filter(|it| ids.iter().any(|id| it.manifest.has_text_of(id)));
    let trace = |it: &Backup| RemainingCopy::Backup {
        created_at: it.manifest.created_at,
        path: it.path.clone(),
    };
    holders.map(trace).collect()
}
