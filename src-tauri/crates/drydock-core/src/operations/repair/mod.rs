//! Mends what the doctor finds, and upgrades old logs, which is the same work on a healthy one.

mod images;
mod remedy;
mod session;
mod sources;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use dsh_home::registry::Intent;
use dsh_home::{Location, files};
use dsh_log::FORMAT;

use self::images::SavedImages;
pub use self::remedy::Remedy;
use self::session::Patient;
pub use self::session::{Options, mended_copy};
pub use self::sources::distinct;
use super::rewrite;
use crate::api::{Error, Note, Phase, Result, Severity};
use crate::catalogue::Entry;
use crate::change::{Area, Draft};
use crate::health::{self, Stray};
use crate::snapshot::resolve_id;

/// With no `ids`, the whole home.
pub fn sessions(draft: &mut Draft, ids: &[String], options: &Options) -> Result<()> {
    let snapshot = draft.snapshot;
    if ids.is_empty() {
        // The doctor reads no backup, so it cannot tell that one has a withheld image.
        let withholds = |entry: &Arc<Entry>| !entry.summary.needs.withheld_images.is_empty();
        let saved =
            SavedImages::find(draft, &Vec::from_iter(snapshot.sessions().filter(withholds)))?;
        let has_work =
            |entry: &Arc<Entry>| options.has_work(snapshot, entry) || saved.has_any_of(entry);
        let chosen: Vec<_> = snapshot.sessions().filter(has_work).collect();
        return treat(draft, &chosen, health::strays_by_id(snapshot), options)
            .and_then(|()| mend_home(draft));
    }
    let (mut strays, mut named, mut others) =
        (health::strays_by_id(snapshot), BTreeMap::new(), Vec::new());
    for id in ids {
        let stray =
            resolve_id(id, strays.keys().map(String::as_str)).ok().flatten().map(str::to_owned);
        named.extend(stray.as_ref().and_then(|id| strays.remove_entry(id)));
        others.extend((stray.is_none() || snapshot.resolve(id).is_ok()).then(|| id.clone()));
    }
    let mut chosen = if others.is_empty() { Vec::new() } else { draft.resolve(&others)? };
    // Subagents go with their parent, also to its new folder.
    let subagents =
        snapshot.families(&chosen).into_iter().flat_map(|family| family.into_iter().skip(1));
    let locations: HashSet<_> = chosen.iter().map(|entry| &entry.location).collect();
    let subagents: Vec<_> = subagents
        .filter(|entry| options.has_work(snapshot, entry) && !locations.contains(&entry.location))
        .collect();
    chosen.extend(subagents);
    treat(draft, &chosen, named, options)?;
    // No session opens while it is broken.
    draft.attempt("workspace.json", None, mend_registry)
}

pub fn salvage(draft: &mut Draft, id: &str) -> Result<()> {
    let chosen = [draft.session(id)?];
    treat(draft, &chosen, BTreeMap::new(), &Options { salvage: true, ..Options::default() })
}

/// Only the faults that belong to no session in the list.
pub fn home(draft: &mut Draft) -> Result<()> {
    treat(draft, &[], health::strays_by_id(draft.snapshot), &Options::default())?;
    mend_home(draft)
}

/// With no `ids`, every old log. Subagents come first, so that no parent is left without them.
pub fn upgrade(draft: &mut Draft, ids: &[String]) -> Result<()> {
    let snapshot = draft.snapshot;
    let is_old = |entry: &Arc<Entry>| entry.summary.format < FORMAT;
    let roots = match ids {
        [] => snapshot.sessions().filter(is_old).collect(),
        _ => draft.resolve(ids)?,
    };
    let mut chosen = Vec::new();
    for family in snapshot.families(&roots) {
        let old = family.iter().rev().filter(|entry| is_old(entry)).cloned();
        match old.collect::<Vec<_>>() {
            old if old.is_empty() => draft.attempt_on(&family[0], |_| {
                rewrite::check_not_newer(&family[0])
                    .and(Err(Error::Unchanged { id: family[0].id() }))
            })?,
            old => chosen.extend(old),
        }
    }
    let asked = if ids.is_empty() { snapshot.sessions().collect() } else { roots };
    for entry in asked.iter().filter(|entry| entry.summary.older_has_grown) {
        draft.note(Note::OlderDshWrote { session: entry.id() });
    }
    treat(draft, &chosen, BTreeMap::new(), &Options { upgrade: true, ..Options::default() })
}

fn treat(
    draft: &mut Draft,
    chosen: &[Arc<Entry>],
    mut strays: BTreeMap<String, Vec<Stray>>,
    options: &Options,
) -> Result<()> {
    let mut patients: Vec<_> = chosen
        .iter()
        .map(|entry| Patient {
            id: entry.id(),
            strays: strays.remove(&entry.id()).unwrap_or_default(),
        })
        .collect();
    patients.extend(strays.into_iter().map(|(id, strays)| Patient { id, strays }));
    let mut options = options.clone();
    if !options.upgrade {
        options.saved_images = SavedImages::find(draft, chosen)?;
    }
    let mut repaired = Vec::new();
    for (done, patient) in patients.iter().enumerate() {
        draft.job.report(Phase::Checking, done, patients.len())?;
        let shown = draft.snapshot.get(&patient.id);
        let title = shown.as_ref().and_then(|entry| entry.summary.title.as_deref());
        draft.attempt(&patient.id, title, |draft| {
            patient.treat(draft, &options)?;
            draft.concern(&patient.id, title);
            repaired.extend(shown.clone());
            Ok(())
        })?;
    }
    if options.upgrade {
        return Ok(());
    }
    let untitled = repaired.iter().filter(|entry| health::lacks_title(draft.snapshot, entry));
    if let count @ 1.. = untitled.count() as u32 {
        draft.note(Note::TitlesRestored { count });
    }
    options.saved_images.restore(draft, &repaired)
}

fn mend_home(draft: &mut Draft) -> Result<()> {
    clear_leftovers(draft)?;
    let stale = draft.drydock.absent_sessions(draft.snapshot).stale;
    draft.intend(stale.iter().flat_map(|id| Intent::forget(id)));
    if !stale.is_empty() {
        draft.note(Note::StaleEntriesCleared { count: stale.len() as u32 });
    }
    draft.attempt("workspace.json", None, mend_registry)
}

fn clear_leftovers(draft: &mut Draft) -> Result<()> {
    for (area, location, finding) in health::leftovers(draft.snapshot) {
        if !draft.is_leaving(&location) {
            draft.plan.needs_dsh_stopped |= finding.severity == Severity::Harmless;
            let session = if area == Area::Home { String::new() } else { location.id() };
            draft.attempt(&location.to_string(), None, |draft| {
                draft.set_aside_other(area, &location, &session)
            })?;
        }
    }
    Ok(())
}

/// The door cannot amend a broken registry, so the new one has this plan's intents made already.
pub fn mend_registry(draft: &mut Draft) -> Result<()> {
    let (home, now) = (&draft.snapshot.home, draft.drydock.env.now());
    let Some(error @ Error::BrokenRegistry { .. }) = draft.snapshot.registry_error.clone() else {
        return Ok(());
    };
    let (Some(mut registry), Some(location)) =
        (home.salvage_registry(now)?, Location::new("storages", "workspace.json"))
    else {
        return Err(error);
    };
    draft.set_aside_other(Area::Home, &location, "")?;
    for intent in std::mem::take(&mut draft.plan.record.intents) {
        registry.apply(&intent, now);
    }
    draft.plan.needs_dsh_stopped = true;
    draft.note(Note::RegistryRebuilt {
        workspaces: registry.workspaces().count() as u32,
        pinned: registry.pinned().len() as u32,
        archived: registry.archived().len() as u32,
    });
    let text = registry.to_text();
    draft.build_file(location, Box::new(move |path, _| Ok(files::replace(path, text.as_bytes())?)));
    Ok(())
}
