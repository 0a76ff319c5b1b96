//! Puts tags on sessions and takes them off. They are kept with a session's notes.

use drydock_base::api::{Error, Result};
use drydock_base::notes_file::{self, SessionNotes};
use drydock_catalogue::notes::folder_of;
use drydock_journal::PlanBuilder;
use dsh_log::title;

use crate::marks::check_stands_alone;

const MOST_CHARACTERS: usize = 20;

pub fn plan(draft: &mut PlanBuilder, ids: &[String], typed: &str, is_wanted: bool) -> Result<()> {
    let view = draft.view;
    let tag = title::normalise(typed)
        .filter(|tag| title::fits(typed) && tag.chars().count() <= MOST_CHARACTERS);
    let tag = tag.ok_or(Error::BadTag { limit: MOST_CHARACTERS as u32 })?;
    let tag = view.spelling_of_tag(&tag);
    draft.set_target(tag.to_owned());
    for entry in draft.resolve(ids)? {
        draft.attempt_on(&entry, |draft| {
            let id = entry.id();
            let path = notes_file::path_of(&view.home, &id);
            let mut notes = SessionNotes::of(&view.home, &id)?;
            let has_changed = if is_wanted {
                check_stands_alone(draft, &entry)?;
                notes.add_tag(tag)
            } else {
                notes.remove_tag(tag)
            };
            if !has_changed {
                return Err(Error::Unchanged { id });
            }
            notes.folder = folder_of(view, &id);
            draft.write_own_file(&path, Some(&notes), &id)?;
            draft.list_session(entry.to_affected());
            Ok(())
        })?;
    }
    Ok(())
}
