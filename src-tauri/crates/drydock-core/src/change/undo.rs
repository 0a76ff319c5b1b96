//! Plans the reverse of any operation from its record alone.

use std::collections::HashSet;

use super::{Area, Direction, Draft, Record, Shelf, Stamp, State, Step};
use crate::api::{Error, Note, Request, Result, Skipped};
use crate::catalogue::Entry;

pub fn plan(draft: &mut Draft, operation: Option<u64>) -> Result<()> {
    let record = find(draft, operation)?;
    draft.plan.request = Request::Undo { operation: Some(record.id) };
    draft.plan.record.undoes = Some((record.id, record.action));
    draft.plan.record.subjects.clone_from(&record.subjects);

    let left = leave_changed(draft, &record);
    let going = |direction| {
        record
            .steps
            .iter()
            .filter(|step| step.area != Area::File && !left.contains(&step.session))
            .filter(move |step| step.direction == direction)
    };
    let [went_in, went_out] = [Direction::In, Direction::Out]
        .map(|direction| going(direction).map(|step| &step.session).collect::<HashSet<_>>());
    let (replacements, additions): (Vec<_>, Vec<_>) =
        going(Direction::In).partition(|step| went_out.contains(&step.session));
    for step in replacements {
        set_aside(draft, step)?;
    }
    trash_what_was_added(draft, &additions, record.time)?;
    for step in going(Direction::Out) {
        match step.area {
            Area::Session => put_back(draft, step, went_in.contains(&step.session))?,
            _ => put_back_file(draft, step),
        }
    }
    draft.undo_file_steps(&record)?;
    if let Some(first) = record.steps.first().filter(|_| draft.plan.record.steps.is_empty()) {
        let id = if first.session.is_empty() {
            first.live_path(&draft.snapshot.home).display().to_string()
        } else {
            first.session.clone()
        };
        return Err(Error::ChangedSince { id });
    }
    draft.intend(
        record
            .inverse
            .iter()
            .filter(|intent| intent.session().is_none_or(|id| !left.contains(id)))
            .cloned(),
    );
    draft.plan.record.folders.clone_from(&record.folders);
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

/// An older copy can come back only if that loses nothing that was written since. Returns the
/// sessions that stay as they are for that reason, with their parents, subagents and offshoots.
fn leave_changed(draft: &mut Draft, record: &Record) -> HashSet<String> {
    let snapshot = draft.snapshot;
    let replaced: HashSet<_> = record
        .steps
        .iter()
        .filter(|step| step.direction == Direction::Out)
        .map(|step| &step.session)
        .collect();
    let has_changed = |step: &&Step| {
        let live = snapshot.contents.entries.get_as_stored(&step.location);
        (step.direction, step.area) == (Direction::In, Area::Session)
            && replaced.contains(&step.session)
            && live.is_none_or(|live| step.stamp != Some(Stamp::of(&live)))
    };
    let mut left = HashSet::new();
    for step in record.steps.iter().filter(has_changed) {
        let live = snapshot.get(&step.session);
        let error = Error::ChangedSince { id: step.session.clone() };
        draft.plan.effect.skipped.push(Skipped::new(
            &step.session,
            live.as_ref().and_then(|live| live.summary.title.clone()),
            error,
        ));
        left.insert(step.session.clone());
        left.extend(
            live.iter()
                .flat_map(|live| snapshot.family(&snapshot.root_of(live)))
                .map(|member| member.id()),
        );
    }
    let offshoots: Vec<_> = record
        .steps
        .iter()
        .filter(|step| left.contains(&step.session))
        .flat_map(|step| step.derived.clone())
        .collect();
    left.extend(offshoots);
    left
}

fn set_aside(draft: &mut Draft, step: &Step) -> Result<()> {
    if step.area != Area::Session {
        // A registry that has been used since stays, and so the broken one is not put back.
        if step.stamp == Stamp::of_file(&step.area.path(&draft.snapshot.home, &step.location)) {
            draft.plan.needs_dsh_stopped = true;
            draft.set_aside_other(step.area, &step.location, &step.session)?;
        }
        return Ok(());
    }
    if let Some(live) = draft.snapshot.contents.entries.get_as_stored(&step.location) {
        draft.set_aside(&live);
    }
    Ok(())
}

/// What an operation added may be the only copy by now, or have been continued. So it goes to the
/// trash, with the subagents it has had since; to the entry it came from, if it did.
fn trash_what_was_added(draft: &mut Draft, steps: &[&Step], time: i64) -> Result<()> {
    let snapshot = draft.snapshot;
    let (shelves, roots): (Vec<_>, Vec<_>) =
        steps.iter().filter_map(|step| Some((&step.shelf, snapshot.get(&step.session)?))).unzip();
    let added: HashSet<_> = roots.iter().map(|entry| &entry.location).collect();
    for mut family in snapshot.families(&roots) {
        family.retain(|entry| added.contains(&entry.location) || entry.created_at() >= time);
        family.iter().try_for_each(|entry| draft.check_not_held(entry))?;
        let name = match roots
            .iter()
            .position(|root| root.location == family[0].location)
            .map(|at| shelves[at])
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
    let folder = draft.store().shelf_folder(&step.shelf, &step.location);
    if !folder.exists() {
        // It has been restored since, unless it is an undo copy that is gone.
        return if was_replaced {
            Err(Error::ChangedSince { id: step.session.clone() })
        } else {
            Ok(())
        };
    }
    let Some(copy) = Entry::read(&folder, &step.location)? else {
        draft.put_back_other(step);
        return Ok(());
    };
    if let Some(live) = draft.snapshot.get(&step.session).filter(|_| was_replaced) {
        if live.cwd() == copy.cwd() {
            draft.check_not_held(&live)?;
        } else {
            // Like the move that it reverses, it can wait for DSH.
            draft.check_idle(&live)?;
            draft.plan.needs_link = true;
        }
    }
    draft.check_free(&copy)?;
    // To undo is to ask for things as they were, even if they stopped DSH.
    if draft.would_stop_dsh(&copy) || draft.is_entering(&step.session) {
        draft.note(Note::StopsDshAgain);
    }
    draft.put_back(&copy, step.shelf.clone());
    Ok(())
}

/// Never over a file that has taken its place.
fn put_back_file(draft: &mut Draft, step: &Step) {
    let is_free = draft.is_leaving(&step.location)
        || !step.area.path(&draft.snapshot.home, &step.location).exists();
    if is_free && draft.store().shelf_folder(&step.shelf, &step.location).exists() {
        if !step.location.name().ends_with(".tmp") {
            draft.note(Note::StopsDshAgain);
        }
        draft.put_back_other(step);
    }
}
