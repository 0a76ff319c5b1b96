//! Plans what cannot be undone: deleting permanently, and purging the trash, undo copies and backups.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::trash;
use crate::api::*;
use crate::backup::{Backup, KnownBackups};
use crate::catalogue::Entry;
use crate::change::{Draft, Label, Shelf};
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
        let entries = self.store.unreachable_entries()?.into_iter();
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
        let request =
            undo_days.map(|days| Request::PurgeUndoCopies { older_than_days: days.get() });
        request.map_or(Ok(()), |request| self.perform(request, job).map(drop))
    }

    fn days_ago(&self, days: u32) -> i64 {
        self.env.now().as_millisecond() - i64::from(days) * MILLIS_PER_DAY
    }
}

pub fn delete_permanently(draft: &mut Draft, ids: &[String]) -> Result<()> {
    trash::delete(draft, ids, &[])?;
    draft.plan.request = Request::DeletePermanently { ids: ids.to_vec() };
    let record = &mut draft.plan.record;
    record.purges = draft.plan.labels.iter().map(|(entry, _)| entry.clone()).collect();
    record.erases = record.steps.iter().map(|step| step.session.clone()).collect();
    find_traces(draft)
}

pub fn empty_trash(draft: &mut Draft, older_than_days: u32) -> Result<()> {
    for UnreachableEntry { id, folder } in draft.drydock.unreachable_trash()? {
        let error = Error::TrashUnreachable { path: folder.display().to_string() };
        draft.plan.effect.skipped.push(Skipped::new(&id, None, error));
    }
    let old = draft.drydock.trash_older_than(older_than_days)?;
    let entries: Vec<_> = old.into_iter().map(|entry| entry.id).collect();
    draft.plan.request = Request::Purge { entries: entries.clone() };
    if entries.is_empty() { Ok(()) } else { purge(draft, &entries) }
}

pub fn purge(draft: &mut Draft, entries: &[String]) -> Result<()> {
    let mut entries = entries.to_vec();
    // The drive may be lost for good, and Clean would wait for it for ever.
    for (entry, folder) in draft.store().unreachable_entries()? {
        if entries.extract_if(.., |given| *given == entry).count() > 0 {
            draft.note(Note::TextMayStay { path: folder.display().to_string() });
            draft.plan.record.purges.push(entry);
        }
    }
    if entries.is_empty() && !draft.plan.record.purges.is_empty() {
        return Ok(());
    }
    let mut needed = None;
    trash::for_each_entry(draft, &entries, |draft, entry, label| {
        if needed.is_none() && label.files.iter().any(|file| file.attachment().is_some()) {
            needed = Some(draft.drydock.needed_attachments(draft.job)?);
        }
        for file in &label.files {
            let is_stored = draft.snapshot.home.root().join(&file.path).exists();
            match file.attachment().filter(|_| !is_stored).zip(needed.as_ref()) {
                // A session that refers to it has come since it was cleaned.
                Some((digest, needed)) if needed.contains(&digest) => {
                    draft.return_file(file, Shelf::Trash(entry.to_owned()), "");
                    draft.plan.effect.single_files.pop();
                    draft.note(Note::AttachmentsSpared);
                }
                attachment => {
                    draft.plan.unneeded.extend(attachment.map(|(digest, _)| digest));
                    draft.affect_file(file);
                }
            }
        }
        draft.plan.record.purges.push(entry.to_owned());
        draft.plan.record.erases.extend(label.sessions.iter().map(|session| session.id.clone()));
        draft.plan.effect.sessions.extend(sessions_of(label));
        Ok(())
    })?;
    find_traces(draft)
}

fn sessions_of(label: &Label) -> impl Iterator<Item = Affected> {
    label.sessions.iter().cloned().enumerate().map(|(at, session)| Affected {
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
    })
}

pub fn purge_undo_copies(draft: &mut Draft, older_than_days: u32) -> Result<()> {
    let (store, limit) = (draft.store(), draft.drydock.days_ago(older_than_days));
    let mut doomed = Vec::new();
    for record in store.records()? {
        let shelves: Vec<_> = record.undo_shelves().map(|shelf| store.shelf(shelf)).collect();
        if record.is_settled() && record.time <= limit && shelves.iter().any(|it| it.exists()) {
            doomed.extend(shelves);
            draft.plan.record.expires.push(record.id);
        }
    }
    let expires = &draft.plan.record.expires;
    if let count @ 1.. = expires.len() as u32 {
        let bytes = dsh_home::files::freed_by_removing(doomed);
        let turns = draft.drydock.count_turns_only_in(draft.snapshot, expires, draft.job)?;
        draft.note(Note::UndoCopiesErased { count, bytes, turns });
    }
    Ok(())
}

/// A session that is still here would be in the next backup again.
pub fn erase_from_backups(draft: &mut Draft, ids: &[String]) -> Result<()> {
    if let Some(id) = ids.iter().find(|id| draft.snapshot.get(id).is_some()) {
        return Err(Error::SessionExists { id: id.clone() });
    }
    ids.iter().try_for_each(|id| draft.snapshot.check_not_in_store(id))?;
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
        Trace::Backup { path, .. } => Some(path.clone()),
        Trace::Session { .. } => None,
    });
    draft.plan.record.scrubs = paths.collect();
    Ok(())
}

/// Says what else goes with the sessions that the plan erases, and what will still hold their text.
fn find_traces(draft: &mut Draft) -> Result<()> {
    let (store, record) = (draft.store(), draft.plan.record.clone());
    if record.erases.is_empty() {
        return Ok(());
    }
    let labels = draft.drydock.labels()?;
    let trashed = labels.par_iter().flat_map_iter(|(name, label)| {
        label.sessions.iter().filter_map(|session| {
            let folder = store.shelf_folder(&Shelf::Trash(name.clone()), &session.location);
            Some((Arc::new(Entry::read(&folder, &session.location).ok()??), Some(name.clone())))
        })
    });
    let mut all: Vec<_> = draft.snapshot.sessions().map(|entry| (entry.clone(), None)).collect();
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
    let steps = store.records()?.flat_map(|earlier| earlier.steps);
    let steps: Vec<_> = steps.filter(|step| erased.contains(&step.session)).collect();
    same.extend(steps.iter().flat_map(|step| &step.derived));
    let trace = |(entry, trash_entry): (Arc<Entry>, _)| {
        let (header, summary) = (entry.header(), &entry.summary);
        let parent = header.filter(|header| header.seeded).and_then(|it| it.parent.as_ref());
        let relation = if parent.is_some_and(|parent| erased.contains(parent)) {
            Kinship::Fork
        } else if summary.mentions.iter().any(|id| erased.contains(id)) {
            Kinship::Mention
        } else {
            let is_copy = summary.imports.iter().any(|import| same.contains(&import.source_id));
            (is_copy || same.contains(&entry.id())).then_some(Kinship::Copy)?
        };
        Some(Trace::Session { relation, id: entry.id(), title: summary.title.clone(), trash_entry })
    };
    draft.plan.effect.traces = staying.into_iter().filter_map(trace).collect();
    let backups = draft.drydock.known_backups(draft.job);
    draft.plan.effect.traces.extend(in_backups(&backups, &record.erases));
    for (path, _) in backups.out_of_reach(&record.erases) {
        draft.note(Note::TextMayStay { path });
    }
    for (entry, folder) in store.unreachable_entries()? {
        if steps.iter().any(|step| step.shelf == Shelf::Trash(entry.clone())) {
            draft.note(Note::TextMayStay { path: folder.display().to_string() });
        }
    }
    if record.erases.iter().any(|id| notes::path_of(&draft.snapshot.home, id).exists()) {
        draft.note(Note::NotesErased);
    }
    note_store(draft, &backups, &record.erases);
    draft.job.proceed()
}

/// Nothing is erased from DSH's SQLite store, or from a backup of it.
fn note_store(draft: &mut Draft, backups: &KnownBackups, ids: &[String]) {
    if let Some(store) = draft.snapshot.sqlite_store() {
        let path = store.database.display().to_string();
        for id in ids {
            if store.holds(id) || store.sessions.values().any(|it| it.is_or_forks(id)) {
                draft.note(Note::TextStaysInStore { session: id.clone(), path: path.clone() });
            }
        }
        draft.note(Note::StoreNotErased { path });
    }
    for (path, session) in in_store_backups(backups, ids) {
        draft.note(Note::TextStaysInStore { session, path });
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

fn in_backups(backups: &KnownBackups, ids: &[String]) -> Vec<Trace> {
    let holders = backups.own.iter().filter(|it| ids.iter().any(|id| it.manifest.has_text_of(id)));
    let trace =
        |it: &Backup| Trace::Backup { created_at: it.manifest.created_at, path: it.path.clone() };
    holders.map(trace).collect()
}
