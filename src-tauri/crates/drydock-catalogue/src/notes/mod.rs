//! Decisions, conventions and snippets, picked out of conversations for the user to keep.

mod pick;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_base::api::*;
use drydock_base::notes_file::{SessionNotes, StoredNote};
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::transcript::FamilySecrets;
use crate::{Catalogue, HomeView, SessionEntry, transcript};

/// Of a session's blocks of code, the last are the most likely to be the ones that worked.
const SNIPPETS_PER_SESSION: usize = 3;

impl Catalogue {
    /// Those that are kept, and then the suggestions of the last updated sessions. Notes of one
    /// folder that say the same are one.
    pub fn notes(&self, query: &NoteQuery, job: &Job) -> Result<NoteList> {
        let view = self.view(job)?;
        let (mut sessions, skipped) = match query.selection {
            Selection::All => (view.sessions().collect(), Vec::new()),
            _ => match view.select(&query.selection) {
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
        let (done, secrets) = (AtomicUsize::new(0), FamilySecrets::of(&view));
        let suggested = sessions.par_iter().map(|entry| {
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed), sessions.len())?;
            let id = entry.id();
            let session_notes = all_notes.iter().find(|it| it.session == id);
            // One log that cannot be read hides no other's notes.
            Ok(found_in(entry, session_notes, &secrets).unwrap_or_default())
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

pub fn folder_of(view: &HomeView, session: &str) -> Option<String> {
    let cwd = view.get(session)?.cwd()?.to_owned();
    view.resolve_folder(&cwd).or(Some(cwd))
}

/// The note that the user makes of `words`.
pub fn made_of(
    session: &Arc<SessionEntry>,
    kind: NoteKind,
    words: &NoteWords,
    secrets: &FamilySecrets,
) -> Result<StoredNote> {
    let (text, key, turn) = match words {
        NoteWords::Typed(text) => (text.clone(), String::new(), 0),
        NoteWords::Message(key) => {
            let (text, turn) = said_at(session, key)?;
            (
                secrets.around(session, &Job::default()).redactor().mask(&text).into_owned(),
                key.clone(),
                turn,
            )
        }
    };
    if text.trim().is_empty() {
        return Err(Error::EmptyNote);
    }
    // With its fences, only the code would count, and other words about it would be the same note.
    Ok(StoredNote { gist: pick::gist_of(&text.replace("```", "")), kind, text, key, turn })
}

/// The text and the turn of a prompt or a reply.
fn said_at(session: &SessionEntry, key: &str) -> Result<(String, u32)> {
    let mut said = None;
    transcript::each_entry(session, |entry| {
        if let EntryBody::User { text, .. } | EntryBody::Assistant { text, .. } = entry.body
            && entry.key == key
        {
            said = Some((text, entry.turn));
        }
        said.is_none()
    })?;
    said.ok_or_else(|| Error::NoMessage { id: session.id(), message_id: key.to_owned() })
}

pub fn found_in(
    session: &Arc<SessionEntry>,
    session_notes: Option<&SessionNotes>,
    secrets: &FamilySecrets,
) -> Result<Vec<StoredNote>> {
    let redactor = LazyCell::new(|| secrets.around(session, &Job::default()).redactor());
    let mut all = Vec::new();
    transcript::each_entry(session, |TranscriptEntry { key, turn, body, .. }| {
        let notes = match &body {
            EntryBody::User { text, .. } => pick::notes_in(text, true),
            EntryBody::Assistant { text, .. } => pick::notes_in(text, false),
            _ => Vec::new(),
        };
        all.extend(notes.into_iter().map(|(kind, text)| {
            let text = redactor.mask(&text).into_owned();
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
