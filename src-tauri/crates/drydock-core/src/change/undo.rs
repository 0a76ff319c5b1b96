//! Plans the reverse of any operation from its record alone.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Direction, Draft, Record, Shelf, Stamp, State, Step};
use crate::api::{Affected, Error, Note, Request, Result};
use crate::catalogue::Entry;

pub fn plan(draft: &mut Draft, operation: Option<u64>) -> Result<()> {
    let record = find(draft, operation)?;
    draft.plan.request = Request::Undo { operation: Some(record.id) };
    draft.plan.record.undoes = Some((record.id, record.action));
    draft.plan.record.subjects.clone_from(&record.subjects);

    let sessions = |direction| -> HashSet<_> {
        record
            .steps
            .iter()
            .filter(|step| step.direction == direction)
            .map(|step| &step.session)
            .collect()
    };
    let (went_in, went_out) = (sessions(Direction::In), sessions(Direction::Out));
    let is_replaced =
        |step: &&Step| went_in.contains(&step.session) && went_out.contains(&step.session);
    let (replaced, others): (Vec<_>, Vec<_>) = record.steps.iter().partition(is_replaced);
    for step in replaced.iter().filter(|step| step.direction == Direction::In) {
        set_aside_if_unchanged(draft, step)?;
    }
    trash_what_was_added(
        draft,
        others.iter().copied().filter(|step| step.direction == Direction::In),
    )?;
    for step in record.steps.iter().filter(|step| step.direction == Direction::Out) {
        put_back(draft, step, is_replaced(&step))?;
    }
    if draft.plan.record.steps.is_empty() && !record.steps.is_empty() {
        return Err(Error::ChangedSince { id: record.steps[0].session.clone() });
    }
    draft.intend(record.inverse.iter().cloned());
    draft.plan.undone = Some(record);
    Ok(())
}

fn find(draft: &Draft, operation: Option<u64>) -> Result<Record> {
    let store = draft.store();
    let can_be_undone =
        |record: &Record| record.state != State::Applying && record.no_undo(store).is_none();
    if let Some(operation) = operation {
        return store
            .record(operation)?
            .filter(can_be_undone)
            .ok_or(Error::CannotUndo { operation });
    }
    for id in store.operation_ids()?.into_iter().rev() {
        if let Some(record) = store.record(id)?.filter(can_be_undone) {
            return Ok(record);
        }
    }
    Err(Error::NothingToUndo)
}

/// The older copy can come back only if that loses nothing that was written since.
fn set_aside_if_unchanged(draft: &mut Draft, step: &Step) -> Result<()> {
    let live = draft.snapshot.contents.entries.get(&step.location);
    let unchanged = live.filter(|live| step.stamp == Some(Stamp::of(live)));
    let live = unchanged.ok_or_else(|| Error::ChangedSince { id: step.session.clone() })?;
    draft.set_aside(live);
    Ok(())
}

/// What an operation added may be the only copy by now, or have been continued. So it goes to the
/// trash, with the subagents it has had since; to the entry it came from, if it did.
fn trash_what_was_added<'a>(
    draft: &mut Draft,
    steps: impl Iterator<Item = &'a Step>,
) -> Result<()> {
    let snapshot = draft.snapshot;
    let (shelves, roots): (Vec<_>, Vec<_>) =
        steps.filter_map(|step| Some((&step.shelf, snapshot.get(&step.session)?.clone()))).unzip();
    for family in snapshot.families(&roots) {
        family.iter().try_for_each(|entry| draft.check_not_held(entry))?;
        let name =
            match roots.iter().position(|root| Arc::ptr_eq(root, &family[0])).map(|at| shelves[at])
            {
                Some(Shelf::Trash(entry)) => entry.clone(),
                _ => draft.drydock.new_shelf_name(),
            };
        draft.trash(&family, &name);
        draft.note(Note::GoesToTrash);
    }
    Ok(())
}

fn put_back(draft: &mut Draft, step: &Step, was_replaced: bool) -> Result<()> {
    let Some(copy) =
        Entry::read(&draft.store().shelf_folder(&step.shelf, &step.location), &step.location)?
    else {
        // It has been restored since, unless it is an undo copy that is gone.
        return if was_replaced {
            Err(Error::ChangedSince { id: step.session.clone() })
        } else {
            Ok(())
        };
    };
    if let Some(live) = draft.snapshot.get(&step.session).filter(|_| was_replaced) {
        // Like the move that it reverses, it waits for DSH to quit.
        if live.cwd() == copy.cwd() {
            draft.check_not_held(live)?;
        } else {
            draft.plan.needs_dsh_stopped = true;
        }
    }
    draft.check_fits(&copy)?;
    draft.put_back(&copy, step.shelf.clone());
    draft.affect(Affected::of(&copy));
    Ok(())
}
