//! Moves sessions to another workspace. Ids stay, so pins, schedules and mentions still hold.

use std::sync::Arc;

use drydock_base::api::{Affected, Error, Notice, Request, Result};
use drydock_catalogue::{RegistryAccess, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::folder_records;
use dsh_home::registry::Intent;
use dsh_home::schedule::TaskSchedule;
use dsh_log::{Event, Header, Kind};
use serde_json::json;

use crate::{marks, rewrite};

pub fn plan(draft: &mut PlanBuilder, ids: &[String], to: &str) -> Result<()> {
    draft.set_request(Request::Move { ids: Vec::new(), to: to.into() });
    draft.set_target(to.to_owned());
    let roots = draft.resolve(ids)?;
    for family in draft.view.families(&roots) {
        draft.attempt_on(&family[0], |draft| move_family(draft, &family, to))?;
    }
    Ok(())
}

/// Has the scheduled tasks that start sessions in a project follow it.
pub fn move_schedule(draft: &mut PlanBuilder, from: &str, to: &str) -> Result<()> {
    let mut schedule = TaskSchedule::read(&draft.view.home.schedule_path());
    if let count @ 1.. = schedule.follow_project(from, to) {
        draft.add_notice(Notice::ScheduleFollows { count });
        draft.write_schedule(&schedule)?;
    }
    Ok(())
}

pub fn move_family(draft: &mut PlanBuilder, family: &[Arc<SessionEntry>], to: &str) -> Result<()> {
    move_with_project(draft, family, None, to)
}

/// `project` is the folder that has itself moved, if the sessions only follow it.
pub fn move_with_project(
    draft: &mut PlanBuilder,
    family: &[Arc<SessionEntry>],
    project: Option<&str>,
    to: &str,
) -> Result<()> {
    let (root, view) = (&family[0], draft.view);
    marks::check_stands_alone(draft, root)?;
    family.iter().try_for_each(|entry| draft.check_idle(entry))?;
    let elsewhere = family.iter().filter(|entry| entry.cwd() != Some(to));
    let elsewhere: Vec<_> = elsewhere
        .map(|entry| {
            rewrite::check_older_is_stale(entry)
                .and(rewrite::sound_header(draft, entry))
                .map(|header| (entry, header))
        })
        .collect::<Result<_>>()?;
    let is_listed = view
        .registry
        .workspace_at(to)
        .is_some_and(|workspace| workspace.session_ids.contains(&root.id()));
    // A queued move will have taken it elsewhere by the time that this one's turn comes.
    let is_stuck = matches!(view.presence.registry_access(), RegistryAccess::Blocked)
        || family.iter().any(|entry| view.presence.bars(entry));
    let follows_move = is_stuck && draft.journal.is_move_queued(&root.id());
    if follows_move {
        draft.require_dsh_stopped();
    }
    if elsewhere.is_empty() && is_listed && !follows_move {
        return Err(Error::Unchanged { id: root.id() });
    }
    for (entry, header) in elsewhere {
        // A running DSH remembers the old folder, and would show half of the move.
        draft.require_link();
        // The header may name the project through a link.
        let from =
            project.map(|project| [project, root.cwd().unwrap_or(project)].map(str::to_owned));
        move_log(draft, (entry, header), from, to, Vec::new());
    }
    family.iter().for_each(|entry| {
        draft.list_session(Affected { cwd: Some(to.to_owned()), ..entry.to_affected() })
    });
    draft.add_intents([Intent::attach(&root.id(), to)]);
    Ok(())
}

/// Writes the sound log of `entry` for the folder `to`, followed by `last`. `project` has the names
/// of the folder that has itself moved, if any has.
pub fn move_log(
    draft: &mut PlanBuilder,
    (entry, header): (&Arc<SessionEntry>, Header),
    project: Option<[String; 2]>,
    to: &str,
    mut last: Vec<Event>,
) {
    // The last such event wins over the header for as long as its folder exists.
    if entry.summary.changed_directory {
        last.push(Event::new(Kind::WorkingDirectoryChange, draft.time(), json!({"cwd": to})));
    }
    let (header, to) = (Header { cwd: Some(to.to_owned()), ..header }, to.to_owned());
    let adapt = move |event: &mut Event| match &project {
        Some(from) => folder_records::follow_project(event, from, &to),
        None => folder_records::leave_folder(event),
    };
    rewrite::carry_over(draft, entry, header, adapt, last);
}
