//! Keeps, rewords and drops notes.

use drydock_base::api::{Error, Result};
use drydock_base::notes_file::{SessionNotes, StoredNote};
use drydock_base::{notes_file, resolve_id};
use drydock_catalogue::notes::{folder_of, found_in};
use drydock_journal::PlanBuilder;
use indexmap::IndexMap;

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
        draft.write_own_file(
            &notes_file::path_of(&view.home, &session),
            Some(&session_notes),
            &session,
        )?;
        draft.add_subject(
            &session,
            view.get(&session).as_ref().and_then(|it| it.summary.title.as_deref()),
        );
    }
    Ok(())
}
