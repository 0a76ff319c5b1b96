//! Mends what the doctor finds, and upgrades old logs, which is the same work on a healthy one.

mod images;
mod session;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use drydock_backup::Backups;
use drydock_base::api::{Error, Notice, Phase, Result, Severity};
use drydock_base::resolve_id;
use drydock_catalogue::health::{LeftoverKind, MisplacedLog};
use drydock_catalogue::{SessionEntry, health};
use drydock_journal::{PlanBuilder, StepKind};
use dsh_home::registry::Intent;
use dsh_home::{Location, files};
use dsh_log::FORMAT;

use self::images::SavedImages;
use self::session::RepairTarget;
pub use self::session::{RepairOptions, mended_copy};
use crate::rewrite;

/// With no `ids`, the whole home.
pub fn sessions(
    draft: &mut PlanBuilder,
    backups: &Backups,
    ids: &[String],
    options: &RepairOptions,
) -> Result<()> {
    let view = draft.view;
    if ids.is_empty() {
        // The doctor reads no backup, so it cannot tell that one has a withheld image.
        let withholds = |entry: &Arc<SessionEntry>| !entry.summary.needs.withheld_images.is_empty();
        let saved =
            SavedImages::find(draft, backups, &Vec::from_iter(view.sessions().filter(withholds)))?;
        let has_work =
            |entry: &Arc<SessionEntry>| options.has_work(view, entry) || saved.has_any_of(entry);
        let chosen: Vec<_> = view.sessions().filter(has_work).collect();
        plan_repairs(draft, backups, &chosen, health::misplaced_logs_by_id(view), options)?;
        let is_stuck = |entry: &Arc<SessionEntry>| {
            entry.summary.failed_turns.refusal().is_some_and(|it| it.kind.is_of_messages())
        };
        for entry in view.sessions().filter(is_stuck) {
            draft.add_notice(Notice::StillStuck { session: entry.id() });
        }
        return mend_home(draft, backups);
    }
    let (mut misplaced_logs, mut named, mut others) =
        (health::misplaced_logs_by_id(view), BTreeMap::new(), Vec::new());
    for id in ids {
        let misplaced = resolve_id(id, misplaced_logs.keys().map(String::as_str))
            .ok()
            .flatten()
            .map(str::to_owned);
        named.extend(misplaced.as_ref().and_then(|id| misplaced_logs.remove_entry(id)));
        if misplaced.is_none() || view.resolve(id).is_ok() {
            others.push(id.clone());
        }
    }
    let mut chosen = if others.is_empty() { Vec::new() } else { draft.resolve(&others)? };
    let mut options = options.clone();
    // Choosing a folder for many sessions at once is no choice about their messages.
    if ids.len() == 1 || !options.mends_folders() {
        options.named = chosen.iter().map(|entry| entry.id()).collect();
    }
    // Subagents go with their parent, also to its new folder.
    let subagents =
        view.families(&chosen).into_iter().flat_map(|family| family.into_iter().skip(1));
    let locations: HashSet<_> = chosen.iter().map(|entry| &entry.location).collect();
    let subagents: Vec<_> = subagents
        .filter(|entry| options.has_work(view, entry) && !locations.contains(&entry.location))
        .collect();
    chosen.extend(subagents);
    plan_repairs(draft, backups, &chosen, named, &options)?;
    // No session opens while it is broken.
    draft.attempt("workspace.json", None, mend_registry)
}

pub fn salvage(draft: &mut PlanBuilder, backups: &Backups, id: &str) -> Result<()> {
    let chosen = [draft.session(id)?];
    plan_repairs(
        draft,
        backups,
        &chosen,
        BTreeMap::new(),
        &RepairOptions { salvage: true, ..RepairOptions::default() },
    )
}

/// Only the faults that belong to no session in the list.
pub fn home(draft: &mut PlanBuilder, backups: &Backups) -> Result<()> {
    plan_repairs(
        draft,
        backups,
        &[],
        health::misplaced_logs_by_id(draft.view),
        &RepairOptions::default(),
    )?;
    mend_home(draft, backups)
}

/// With no `ids`, every old log. Subagents come first, so that no parent is left without them.
pub fn upgrade(draft: &mut PlanBuilder, backups: &Backups, ids: &[String]) -> Result<()> {
    let view = draft.view;
    let is_old = |entry: &Arc<SessionEntry>| entry.summary.format < FORMAT;
    let roots = match ids {
        [] => view.sessions().filter(is_old).collect(),
        _ => draft.resolve(ids)?,
    };
    let mut chosen = Vec::new();
    for family in view.families(&roots) {
        let old = family.iter().rev().filter(|entry| is_old(entry)).cloned();
        match old.collect::<Vec<_>>() {
            old if old.is_empty() => draft.attempt_on(&family[0], |_| {
                rewrite::check_not_newer(&family[0])
                    .and(Err(Error::Unchanged { id: family[0].id() }))
            })?,
            old => chosen.extend(old),
        }
    }
    let asked = if ids.is_empty() { view.sessions().collect() } else { roots };
    for entry in asked.iter().filter(|entry| entry.summary.older_has_grown) {
        draft.add_notice(Notice::OlderDshWrote { session: entry.id() });
    }
    plan_repairs(
        draft,
        backups,
        &chosen,
        BTreeMap::new(),
        &RepairOptions { upgrade: true, ..RepairOptions::default() },
    )
}

fn plan_repairs(
    draft: &mut PlanBuilder,
    backups: &Backups,
    chosen: &[Arc<SessionEntry>],
    mut misplaced_logs: BTreeMap<String, Vec<MisplacedLog>>,
    options: &RepairOptions,
) -> Result<()> {
    let mut targets: Vec<_> = chosen
        .iter()
        .map(|entry| RepairTarget {
            id: entry.id(),
            misplaced_logs: misplaced_logs.remove(&entry.id()).unwrap_or_default(),
        })
        .collect();
    targets.extend(
        misplaced_logs.into_iter().map(|(id, misplaced_logs)| RepairTarget { id, misplaced_logs }),
    );
    let mut options = options.clone();
    if !options.upgrade {
        options.saved_images = SavedImages::find(draft, backups, chosen)?;
    }
    let mut repaired = Vec::new();
    for (done, target) in targets.iter().enumerate() {
        draft.job.report(Phase::Checking, done, targets.len())?;
        let shown = draft.view.get(&target.id);
        let title = shown.as_ref().and_then(|entry| entry.summary.title.as_deref());
        draft.attempt(&target.id, title, |draft| {
            target.plan_repairs(draft, &options)?;
            draft.add_subject(&target.id, title);
            repaired.extend(shown.clone());
            Ok(())
        })?;
    }
    if options.upgrade {
        return Ok(());
    }
    for entry in repaired.iter().filter(|entry| options.named.contains(&entry.id())) {
        if let Some(cwd) = entry.cwd()
            && draft.view.resolve_folder(cwd).is_none()
            && !options.mends_folders()
        {
            draft.add_notice(Notice::FolderStillGone { session: entry.id(), path: cwd.to_owned() });
        }
    }
    let untitled = repaired.iter().filter(|entry| health::lacks_title(draft.view, entry));
    if let count @ 1.. = untitled.count() as u32 {
        draft.add_notice(Notice::TitlesRestored { count });
    }
    options.saved_images.restore(draft, &repaired)
}

fn mend_home(draft: &mut PlanBuilder, backups: &Backups) -> Result<()> {
    clear_leftovers(draft)?;
    let stale = backups.missing_sessions(draft.view).stale;
    draft.add_intents(stale.iter().flat_map(|id| Intent::forget(id)));
    if !stale.is_empty() {
        draft.add_notice(Notice::StaleEntriesCleared { count: stale.len() as u32 });
    }
    draft.attempt("workspace.json", None, mend_registry)
}

fn clear_leftovers(draft: &mut PlanBuilder) -> Result<()> {
    for (kind, location, finding) in health::leftovers(draft.view) {
        let area = match kind {
            LeftoverKind::SessionFolder => StepKind::Session,
            LeftoverKind::FileInProject => StepKind::Sessions,
            LeftoverKind::FileInHome => StepKind::Home,
        };
        if !draft.is_leaving(&location) {
            if finding.severity == Severity::Harmless {
                draft.require_dsh_stopped();
            }
            let session = if area == StepKind::Home { String::new() } else { location.id() };
            draft.attempt(&location.to_string(), None, |draft| {
                draft.set_aside_other(area, &location, &session)
            })?;
        }
    }
    Ok(())
}

/// A broken registry cannot be updated, so this plan's intents are made in the new one.
pub fn mend_registry(draft: &mut PlanBuilder) -> Result<()> {
    let (home, now) = (&draft.view.home, draft.env().now());
    let Some(error @ Error::BrokenRegistry { .. }) = draft.view.registry_error.clone() else {
        return Ok(());
    };
    let (Some(mut registry), Some(location)) =
        (home.salvage_registry(now)?, Location::new("storages", "workspace.json"))
    else {
        return Err(error);
    };
    draft.set_aside_other(StepKind::Home, &location, "")?;
    for intent in draft.take_intents() {
        registry.apply(&intent, now);
    }
    draft.require_dsh_stopped();
    draft.add_notice(Notice::RegistryRebuilt {
        workspaces: registry.workspaces().count() as u32,
        pinned: registry.pinned().len() as u32,
        archived: registry.archived().len() as u32,
    });
    let text = registry.to_text();
    draft.build_file(location, Box::new(move |path, _| Ok(files::replace(path, text.as_bytes())?)));
    Ok(())
}
