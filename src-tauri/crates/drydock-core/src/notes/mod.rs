//! Decisions, conventions and snippets, picked out of conversations for the user to keep.

mod book;
mod pick;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use rayon::prelude::*;
use redact::Redactor;

pub use self::book::{NotesFile, is_notes_file, name_of, path_of};
use self::book::{SessionNotes, StoredNote};
use crate::api::*;
use crate::change::PlanBuilder;
use crate::snapshot::{HomeView, resolve_id};
use crate::{Drydock, catalogue, export, transcript};

/// Of a session's blocks of code, the last are the most likely to be the ones that worked.
const SNIPPETS_PER_SESSION: usize = 3;

static REDACTOR: LazyLock<Redactor> =
    LazyLock::new(|| Redactor::new(redact::RedactOptions::default()));

impl Drydock {
    /// Those that are kept, and then the suggestions of the last updated sessions. Notes of one
    /// folder that say the same are one.
    pub fn notes(&self, query: &NoteQuery, job: &Job) -> Result<NoteList> {
        let view = self.view(job)?;
        let (mut sessions, skipped) = match query.selection {
            Selection::All => (view.sessions().collect(), Vec::new()),
            _ => match export::select(&view, &query.selection) {
                // A workspace's notes outlast its sessions.
                Err(Error::NothingSelected) => Default::default(),
                selected => selected?,
            },
        };
        if let Some(skipped) = skipped.into_iter().next() {
            Err(skipped.failure.error)?;
        }
        sessions.retain(|entry| entry.delegator().is_none());
        sessions.sort_by_key(|entry| std::cmp::Reverse(entry.updated_at()));
        let selected: HashSet<_> = sessions.iter().map(|entry| entry.id()).collect();

        let (mut found_notes, mut settled) = (NotesByFolder::new(&view), HashSet::new());
        let is_selected = |session: &String, folder: &Option<String>| match &query.selection {
            Selection::All => true,
            Selection::Sessions { .. } => selected.contains(session),
            Selection::Workspace { path } => {
                folder.as_deref().is_some_and(|it| *it == *dsh_home::files::resolve(path))
            }
        };
        let (all_notes, mut unreadable) = SessionNotes::all_in(&self.home)?;
        unreadable.retain(|session, _| is_selected(session, &folder_of(&view, session)));
        for session_notes in &all_notes {
            let folder = folder_of(&view, &session_notes.session).or(session_notes.folder.clone());
            settled.extend(session_notes.gists().map(|gist| (folder.clone(), gist.clone())));
            for found in
                session_notes.kept.iter().filter(|_| is_selected(&session_notes.session, &folder))
            {
                found_notes.add(&session_notes.session, &folder, found.clone(), true);
            }
        }
        sessions.retain(|_| query.suggestions);
        let done = AtomicUsize::new(0);
        let suggested = sessions.par_iter().map(|entry| {
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed), sessions.len())?;
            let id = entry.id();
            // One log that cannot be read hides no other's notes.
            Ok(found_in(entry, all_notes.iter().find(|session_notes| session_notes.session == id))
                .unwrap_or_default())
        });
        for (entry, all) in sessions.iter().zip(suggested.collect::<Result<Vec<_>>>()?) {
            let (id, folder) = (entry.id(), folder_of(&view, &entry.id()));
            for found in all {
                let key = (folder.clone(), found.gist.clone());
                if !settled.contains(&key) || found_notes.all.contains_key(&key) {
                    found_notes.add(&id, &folder, found, false);
                }
            }
        }
        let text = query.text.to_lowercase();
        let has_words =
            |it: &Note| text.split_whitespace().all(|word| it.text.to_lowercase().contains(word));
        Ok(NoteList {
            notes: found_notes.all.into_values().filter(has_words).collect(),
            unreadable: unreadable.into_values().map(Into::into).collect(),
        })
    }

    pub fn kept_notes(&self, selection: Selection, job: &Job) -> Result<NoteList> {
        self.notes(&NoteQuery { selection, text: String::new(), suggestions: false }, job)
    }

    /// Replaces `file`, which may not be one of DSH's.
    pub fn save_notes(&self, selection: Selection, file: &Path, job: &Job) -> Result<()> {
        self.check_outside(file.parent().unwrap_or(file))?;
        let markdown = self.kept_notes(selection, job)?.to_markdown();
        Ok(dsh_home::files::replace(file, markdown.as_bytes())?)
    }
}

impl NoteList {
    /// As a section for an `AGENTS.md`.
    pub fn to_markdown(&self) -> String {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for note in &self.notes {
            by_kind.entry(note.kind).or_default().push(note.text.as_str());
        }
        let mut markdown = String::new();
        for (kind, texts) in by_kind {
            let list = || {
                texts.iter().map(|it| format!("- {}", it.replace('\n', "\n  "))).collect::<Vec<_>>()
            };
            let _ = match kind {
                NoteKind::Convention => {
                    writeln!(markdown, "## Conventions\n\n{}\n", list().join("\n"))
                }
                NoteKind::Decision => writeln!(markdown, "## Decisions\n\n{}\n", list().join("\n")),
                NoteKind::Snippet => writeln!(markdown, "## Snippets\n\n{}\n", texts.join("\n\n")),
            };
        }
        markdown.pop();
        markdown
    }
}

/// By folder and gist.
struct NotesByFolder<'a> {
    view: &'a HomeView,
    all: IndexMap<(Option<String>, String), Note>,
}

impl<'a> NotesByFolder<'a> {
    fn new(view: &'a HomeView) -> Self {
        Self { view, all: IndexMap::new() }
    }

    fn add(&mut self, session: &str, folder: &Option<String>, found: StoredNote, kept: bool) {
        let StoredNote { gist, kind, text, key, turn } = found;
        let (id, folder, sources) = (format!("{session}:{gist}"), folder.clone(), Vec::new());
        let note = self.all.entry((folder.clone(), gist));
        let note = note.or_insert(Note { id, kind, text, kept, folder, sources });
        let title = self.view.get(session).and_then(|entry| entry.summary.title.clone());
        if !note.sources.iter().any(|known| known.session_id == session && known.turn == turn) {
            note.sources.push(NoteSource { session_id: session.to_owned(), title, key, turn });
        }
    }
}

fn folder_of(view: &HomeView, session: &str) -> Option<String> {
    let cwd = view.get(session)?.cwd()?.to_owned();
    view.resolve_folder(&cwd).or(Some(cwd))
}

fn found_in(
    session: &Arc<catalogue::SessionEntry>,
    session_notes: Option<&SessionNotes>,
) -> Result<Vec<StoredNote>> {
    let mut all = Vec::new();
    transcript::each_entry(session, |TranscriptEntry { key, turn, body, .. }| {
        let notes = match &body {
            EntryBody::User { text, .. } => pick::notes_in(text, true),
            EntryBody::Assistant { text, .. } => pick::notes_in(text, false),
            _ => Vec::new(),
        };
        all.extend(notes.into_iter().map(|(kind, text)| {
            let text = REDACTOR.mask(&text).into_owned();
            StoredNote { gist: pick::gist_of(&text), kind, text, key: key.clone(), turn }
        }));
        true
    })?;
    let is_snippet = |found: &StoredNote| found.kind == NoteKind::Snippet;
    let surplus =
        all.iter().filter(|it| is_snippet(it)).count().saturating_sub(SNIPPETS_PER_SESSION);
    all.extract_if(.., |found| is_snippet(found)).take(surplus).for_each(drop);
    // A note that was kept or dropped under its older gist goes on under that.
    for gist in session_notes.into_iter().flat_map(SessionNotes::gists) {
        if all.iter().all(|found| found.gist != *gist)
            && let Some(found) = all.iter_mut().find(|it| pick::older_gist_of(&it.text) == *gist)
        {
            found.gist.clone_from(gist);
        }
    }
    Ok(all)
}

/// What the user says of some notes.
pub enum NoteEdit<'a> {
    Keep,
    Reword(&'a str),
    Drop,
}

pub fn plan(draft: &mut PlanBuilder, ids: &[String], verdict: NoteEdit) -> Result<()> {
    let view = draft.view;
    let (stored, unreadable) = SessionNotes::all_in(&view.home)?;
    let mut all_notes = IndexMap::<String, (SessionNotes, Option<Vec<StoredNote>>)>::new();
    for id in ids {
        let unknown = || Error::NoNote { id: id.clone() };
        let (session, gist) = id.rsplit_once(':').ok_or_else(unknown)?;
        let session = match resolve_id(
            session,
            stored.iter().map(|session_notes| session_notes.session.as_str()),
        )? {
            Some(trashed) if view.resolve(session).is_err() => trashed.to_owned(),
            _ => view.resolve(session)?.id(),
        };
        if let Some(error) = unreadable.get(&session) {
            return Err(error.clone());
        }
        let (session_notes, suggested) = all_notes.entry(session.clone()).or_insert_with(|| {
            let session_notes =
                stored.iter().find(|session_notes| session_notes.session == session).cloned();
            (
                session_notes.unwrap_or(SessionNotes {
                    session: session.clone(),
                    ..SessionNotes::default()
                }),
                None,
            )
        });
        session_notes.folder = folder_of(view, &session).or(session_notes.folder.take());
        let at = match session_notes.kept.iter().position(|kept| kept.gist == gist) {
            Some(at) => at,
            None => {
                if suggested.is_none() {
                    let entry = view.get(&session).ok_or_else(unknown)?;
                    *suggested = Some(found_in(&entry, Some(session_notes))?);
                }
                let found = suggested.iter().flatten().find(|found| found.gist == gist);
                session_notes.kept.push(found.ok_or_else(unknown)?.clone());
                session_notes.kept.len() - 1
            }
        };
        session_notes.dropped.retain(|dropped| dropped != gist);
        match verdict {
            NoteEdit::Keep => {}
            NoteEdit::Reword(text) if text.trim().is_empty() => return Err(Error::EmptyNote),
            NoteEdit::Reword(text) => session_notes.kept[at].text = text.to_owned(),
            NoteEdit::Drop => session_notes.dropped.push(session_notes.kept.remove(at).gist),
        }
    }
    for (session, (session_notes, _)) in
        all_notes.into_iter().filter(|(_, (session_notes, _))| !stored.contains(session_notes))
    {
        draft.write_own_file(&path_of(&view.home, &session), Some(&session_notes), &session)?;
        draft.add_subject(
            &session,
            view.get(&session).as_ref().and_then(|it| it.summary.title.as_deref()),
        );
    }
    Ok(())
}
