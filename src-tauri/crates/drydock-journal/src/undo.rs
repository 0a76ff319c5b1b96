//! Plans the reverse of any operation from its record alone, session by session.

use std::collections::{BTreeSet, HashMap, HashSet};

use drydock_base::api::{Action, Error, Notice, Request, Result, Skipped};
use drydock_catalogue::SessionEntry;
use dsh_home::names::Generation;
use dsh_home::registry::Intent;

use crate::appended::AppendedRows;
use crate::builder::plugin_files;
use crate::record::{NO_SESSION, Record, RecordState};
use crate::step::{Direction, Step};
use crate::{ContentStamp, HoldingArea, PlanBuilder, StepKind, id_of_undo_copy};

pub fn plan(draft: &mut PlanBuilder, operation: Option<u64>) -> Result<()> {
    let record = find(draft, operation)?;
    draft.plan.request = Request::Undo { operation: Some(record.id) };
    draft.plan.record.undoes = Some((record.id, record.action));

    let left = leave_out(draft, &record)?;
    let is_undone = |id: &str| !left.contains(id) && !record.closed.contains(id);
    let steps: Vec<_> = record.steps.iter().filter(|step| is_undone(&step.session)).collect();
    let going = |direction| {
        steps
            .iter()
            .copied()
            .filter(|it| !matches!(it.area, StepKind::File | StepKind::Rows))
            .filter(move |it| it.direction == direction)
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
            StepKind::Session => put_back(draft, step, went_in.contains(&step.session))?,
            _ => put_back_file(draft, step),
        }
    }
    for step in &steps {
        if let Some(rows) = &step.rows
            && let Some(live) = draft.view.contents.entries.get_as_stored(&step.location)
        {
            draft.cut_rows(&live, rows.clone());
        }
    }
    draft.undo_file_steps(&record, &steps)?;
    if let Some(first) = record.open_steps().next().filter(|_| draft.plan.record.steps.is_empty()) {
        return Err(match draft.plan.effect.skipped.first() {
            Some(skipped) if !left.is_empty() => skipped.failure.error.clone(),
            _ if first.session.is_empty() => {
                Error::changed_since(first.live_path(&draft.view.home).display())
            }
            _ => Error::changed_since(&first.session),
        });
    }
    let is_wanted = |intent: &&Intent| {
        // Only the last of its sessions to leave empties a workspace.
        matches!(intent, Intent::DropEmptyWorkspace { .. })
            || is_undone(intent.session().unwrap_or(NO_SESSION))
    };
    draft.add_intents(record.inverse.iter().filter(is_wanted).cloned());
    let undo = &mut draft.plan.record;
    undo.subjects = record.subjects.iter().filter(|it| is_undone(&it.id)).cloned().collect();
    undo.folders.clone_from(&record.folders);
    undo.leaves = left;
    // A queued change has no steps that would name its sessions.
    if matches!(record.state, RecordState::Queued(_)) {
        let view = draft.view;
        for entry in record.subjects.iter().filter_map(|subject| view.get(&subject.id)) {
            draft.list_session(entry.to_affected());
        }
    }
    draft.plan.undone = Some(record);
    Ok(())
}

fn find(draft: &PlanBuilder, operation: Option<u64>) -> Result<Record> {
    let journal = draft.journal;
    let operation = operation.map_or_else(|| latest_in_effect(draft), Ok)?;
    let record = journal.record(operation)?.ok_or(Error::CannotUndo { operation })?;
    record.check_reachable(journal)?;
    if record.state == RecordState::Applying || record.no_undo(journal).is_some() {
        return Err(Error::CannotUndo { operation });
    }
    Ok(record)
}

/// It may be one that cannot be undone. Passing over that would reverse a change that was not meant.
fn latest_in_effect(draft: &PlanBuilder) -> Result<u64> {
    for id in draft.journal.operation_ids()?.into_iter().rev() {
        let Some(record) = draft.journal.record(id)? else { continue };
        let is_made_undo =
            record.action == Action::Undo && !matches!(record.state, RecordState::Queued(_));
        let is_reversed = matches!(record.state, RecordState::Undone | RecordState::Cancelled);
        if !is_made_undo && !is_reversed && !record.is_automatic {
            return Ok(id);
        }
    }
    Err(Error::NothingToUndo)
}

/// The sessions that cannot be undone now, with their families and the sessions derived from them.
fn leave_out(draft: &mut PlanBuilder, record: &Record) -> Result<BTreeSet<String>> {
    let view = draft.view;
    let steps =
        || record.open_steps().filter(|it| it.area != StepKind::File && it.session != NO_SESSION);
    let went = |direction| steps().filter(move |step| step.direction == direction);
    let went_in: HashMap<_, _> = went(Direction::In).map(|step| (&step.session, step)).collect();
    let mut left = BTreeSet::new();
    for step in steps().filter(|step| step.direction == Direction::Out || step.rows.is_some()) {
        if left.contains(&step.session) {
            continue;
        }
        let checked = match &step.rows {
            Some(rows) => check_can_cut(draft, step, rows),
            None => check_can_return(draft, step, went_in.get(&step.session).copied()),
        };
        let Err(error) = checked else { continue };
        let live = view.get(&step.session);
        let title = live.as_ref().and_then(|live| live.summary.title.clone());
        draft.plan.effect.skipped.push(Skipped::new(&step.session, title, error));
        left.insert(step.session.clone());
        let family = live.iter().flat_map(|live| view.family(&view.root_of(live)));
        left.extend(family.map(|member| member.id()));
        if let HoldingArea::Trash(_) = step.holding {
            let with_it = went(Direction::Out).filter(|other| other.holding == step.holding);
            left.extend(with_it.map(|other| other.session.clone()));
        }
    }
    let derived = steps().filter(|step| left.contains(&step.session)).flat_map(|it| &it.derived);
    let derived: Vec<_> = derived.cloned().collect();
    left.extend(derived);
    draft.job.proceed()?;
    Ok(&left & &record.parts())
}

/// Appended rows can go only if nothing of note has been written after them.
fn check_can_cut(draft: &PlanBuilder, step: &Step, rows: &AppendedRows) -> Result<()> {
    match draft.view.contents.entries.get_as_stored(&step.location) {
        Some(live) if step.stamp == Some(ContentStamp::of(&live)) && rows.are_in(&live.path) => {
            draft.check_not_held(&live)
        }
        _ => Err(Error::changed_since(&step.session)),
    }
}

/// An older copy can come back only if that loses nothing that was written since. `step` took it
/// out, and `replacement` put another in its place.
fn check_can_return(draft: &PlanBuilder, step: &Step, replacement: Option<&Step>) -> Result<()> {
    let is_held = draft.journal.held_path(&step.holding, &step.location).exists();
    let Some(replacement) = replacement else {
        // Otherwise it has been restored since.
        if is_held
            && matches!(step.holding, HoldingArea::Trash(_))
            && draft.view.get(&step.session).is_some()
        {
            return Err(Error::SessionExists { id: step.session.clone() });
        }
        return Ok(());
    };
    let live = draft.view.contents.entries.get_as_stored(&replacement.location);
    match live {
        Some(live) if is_held && replacement.stamp == Some(ContentStamp::of(&live)) => {
            if replacement.location == step.location {
                draft.check_not_held(&live)
            } else {
                draft.check_idle(&live)
            }
        }
        _ => {
            let earlier = match &step.holding {
                HoldingArea::Undo(holding) if is_held && step.area == StepKind::Session => {
                    Some(id_of_undo_copy(holding, &step.location))
                }
                _ => None,
            };
            Err(Error::ChangedSince { id: step.session.clone(), earlier })
        }
    }
}

fn set_aside(draft: &mut PlanBuilder, step: &Step) -> Result<()> {
    if step.area != StepKind::Session {
        // A registry that has been used since stays, and so the broken one is not put back.
        if step.stamp == ContentStamp::of_file(&step.area.path(&draft.view.home, &step.location)) {
            draft.plan.needs_dsh_stopped = true;
            draft.set_aside_other(step.area, &step.location, &step.session)?;
        }
        return Ok(());
    }
    if let Some(live) = draft.view.contents.entries.get_as_stored(&step.location) {
        draft.set_aside(&live);
    }
    Ok(())
}

/// What an operation added may be the only copy by now, or have been continued. So it goes to the
/// trash, with the subagents it has had since; to the entry it came from, if it did.
fn trash_what_was_added(draft: &mut PlanBuilder, steps: &[&Step], time: i64) -> Result<()> {
    let view = draft.view;
    let (holding_areas, roots): (Vec<_>, Vec<_>) =
        steps.iter().filter_map(|step| Some((&step.holding, view.get(&step.session)?))).unzip();
    let added: HashMap<_, _> = roots.iter().map(|it| &it.location).zip(holding_areas).collect();
    for mut family in view.families(&roots) {
        family.retain(|entry| added.contains_key(&entry.location) || entry.created_at() >= time);
        for entry in &family {
            draft.check_not_held(entry)?;
            draft.check_not_continued(entry)?;
        }
        let name = match added.get(&family[0].location) {
            Some(HoldingArea::Trash(entry)) => entry.clone(),
            _ => draft.env().new_folder_name(),
        };
        draft.trash(&family, &name);
        draft.add_notice(Notice::GoesToTrash);
    }
    Ok(())
}

fn put_back(draft: &mut PlanBuilder, step: &Step, was_replaced: bool) -> Result<()> {
    let folder = draft.journal.held_path(&step.holding, &step.location);
    if !folder.exists() {
        return Ok(());
    }
    let Some(copy) = SessionEntry::read(&folder, &step.location)? else {
        if dsh_home::files::names_in(&folder)?.iter().any(|name| Generation::parse(name).is_some())
        {
            draft.add_notice(Notice::StopsDshAgain);
        }
        draft.put_back_other(step);
        return Ok(());
    };
    let live = draft.view.get(&step.session).filter(|_| was_replaced);
    if let Some(live) = &live {
        if live.cwd() == copy.cwd() {
            draft.check_not_held(live)?;
        } else {
            // Like the move that it reverses, it can wait for DSH.
            draft.plan.needs_link = true;
        }
    }
    draft.check_free(&copy)?;
    // To undo is to ask for things as they were, even if they stopped DSH.
    let stops_dsh = draft.would_stop_dsh(&copy) || draft.is_entering(&step.session);
    if stops_dsh {
        draft.add_notice(Notice::StopsDshAgain);
    }
    match live {
        Some(live) if !stops_dsh && plugin_files::have_changed(&live, &copy) => {
            draft.put_back_with_plugin_files(&copy, &live);
        }
        _ => draft.put_back(&copy, step.holding.clone()),
    }
    Ok(())
}

/// Never over a file that has taken its place.
fn put_back_file(draft: &mut PlanBuilder, step: &Step) {
    let is_free = draft.is_leaving(&step.location)
        || !step.area.path(&draft.view.home, &step.location).exists();
    if is_free && draft.journal.held_path(&step.holding, &step.location).exists() {
        if !step.location.name().ends_with(".tmp") {
            draft.add_notice(Notice::StopsDshAgain);
        }
        draft.put_back_other(step);
    }
}
