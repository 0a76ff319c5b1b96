//! Rename, archive and pin.

use drydock_base::api::{Affected, Error, Result};
use drydock_catalogue::SessionEntry;
use drydock_journal::PlanBuilder;
use dsh_home::registry::{Intent, Slot};
use dsh_log::title;

use crate::rewrite;

/// A title that the user chose is refused rather than cut.
pub fn typed_title(text: &str) -> Result<String> {
    if !title::fits(text) {
        return Err(Error::TitleTooLong { limit: title::MAX_BYTES as u32 });
    }
    title::normalise(text).ok_or(Error::EmptyTitle)
}

pub fn rename(draft: &mut PlanBuilder, id: &str, title: &str) -> Result<()> {
    let title = typed_title(title)?;
    let entry = &draft.session(id)?;
    draft.check_not_held(entry)?;
    let header = rewrite::sound_header(draft, entry)?;
    let event = title::given_by_user(&title, draft.time());
    if !draft.try_append(entry, std::slice::from_ref(&event)) {
        rewrite::carry_over(draft, entry, header, |_| {}, vec![event]);
    }
    draft.add_subject(&entry.id(), Some(&title));
    draft.list_session(Affected { title: Some(title), ..entry.to_affected() });
    Ok(())
}

pub fn archive(draft: &mut PlanBuilder, ids: &[String], wanted: bool) -> Result<()> {
    let membership = &draft.view.membership;
    mark(draft, ids, |session| match (wanted, membership.is_archived(&session)) {
        (true, false) => Ok(Intent::Archive { session }),
        (false, true) => Ok(Intent::Unarchive { session }),
        _ => Err(Error::Unchanged { id: session }),
    })
}

pub fn pin(draft: &mut PlanBuilder, ids: &[String], wanted: bool) -> Result<()> {
    let membership = &draft.view.membership;
    mark(draft, ids, |session| match (wanted, membership.is_pinned(&session)) {
        (true, false) if membership.is_archived(&session) => Err(Error::IsArchived { id: session }),
        (true, false) => Ok(Intent::Pin { session, slot: Slot::First }),
        (false, true) => Ok(Intent::Unpin { session }),
        _ => Err(Error::Unchanged { id: session }),
    })
}

fn mark(
    draft: &mut PlanBuilder,
    ids: &[String],
    intent_for: impl Fn(String) -> Result<Intent>,
) -> Result<()> {
    if let Some(error) = draft.view.registry_error.clone() {
        return Err(error);
    }
    for entry in draft.resolve(ids)? {
        draft.attempt_on(&entry, |draft| {
            let intent = intent_for(entry.id());
            // A mark that a subagent has, whatever put it there, can always be taken off.
            if !matches!(intent, Ok(Intent::Unpin { .. } | Intent::Unarchive { .. })) {
                check_stands_alone(draft, &entry)?;
            }
            let intent = intent?;
            if matches!(intent, Intent::Archive { .. }) {
                draft.check_idle(&entry)?;
            }
            draft.add_intents([intent]);
            draft.list_session(entry.to_affected());
            Ok(())
        })?;
    }
    Ok(())
}

/// A subagent has no place of its own in DSH's sidebar, while its parent is there.
pub fn check_stands_alone(draft: &PlanBuilder, entry: &SessionEntry) -> Result<()> {
    match entry.delegator().and_then(|parent| draft.view.get(parent)) {
        Some(_) => Err(Error::IsSubagent { id: entry.id() }),
        None => Ok(()),
    }
}
