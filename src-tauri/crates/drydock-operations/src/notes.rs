//! Adds, keeps, rewords and drops notes.

use drydock_base::api::{Error, NewNote, Result};
use drydock_base::notes_file::{SessionNotes, StoredNote};
use drydock_base::{notes_file, resolve_id};
use drydock_catalogue::notes::{folder_of, found_in, made_of};
use drydock_catalogue::transcript::FamilySecrets;
use drydock_journal::PlanBuilder;
use indexmap::IndexMap;

/// What the user says of some notes.
pub enum NoteEdit<'a> {
    Keep,
    Reword(&'a str),
    Drop,
}

/// A note that says what a kept one does changes nothing.
pub fn add(draft: &mut PlanBuilder, new: &NewNote) -> Result<()> {
    let view = draft.view;
    let entry = view.resolve(&new.id)?;
    let note = made_of(&entry, new.kind, &new.words, &FamilySecrets::of(view))?;
    let session = entry.id();
    let mut session_notes = SessionNotes::of(&view.home, &session)?;
    if session_notes.kept.iter().any(|kept| kept.gist == note.gist) {
        return Ok(());
    }
    session_notes.folder = folder_of(view, &session);
    session_notes.dropped.retain(|dropped| *dropped != note.gist);
    session_notes.kept.push(note);
    write(draft, &session_notes)
}

pub fn plan(draft: &mut PlanBuilder, ids: &[String], verdict: NoteEdit) -> Result<()> {
    let view = draft.view;
    let (stored, unreadable) = SessionNotes::all_in(&view.home)?;
    let secrets = FamilySecrets::of(view);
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
                    *suggested = Some(found_in(&entry, Some(session_notes), &secrets)?);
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
    for (session_notes, _) in all_notes.values().filter(|(notes, _)| !stored.contains(notes)) {
        write(draft, session_notes)?;
    }
    Ok(())
}

fn write(draft: &mut PlanBuilder, session_notes: &SessionNotes) -> Result<()> {
    let (view, session) = (draft.view, &session_notes.session);
    draft.write_own_file(
        &notes_file::path_of(&view.home, session),
        Some(session_notes),
        session,
    )?;
    let entry = view.get(session);
    draft.add_subject(session, entry.as_ref().and_then(|it| it.summary.title.as_deref()));
    Ok(())
}
