//! Restores one version of a session: in place if that loses nothing, and otherwise as a copy.

use std::path::Path;
use std::sync::Arc;

use dsh_home::names::Generation;
use dsh_home::registry::Intent;
use dsh_home::{Location, files};
use dsh_log::{FORMAT, title};

use super::import::{Arrival, Incoming, Terms, add_attachments};
use super::{Provenance, restore, rewrite};
use crate::api::{Action, Affected, Error, Job, Note, Request, Restoration, Result, Version};
use crate::archive::{Bundle, Log, Parcel, Verified};
use crate::catalogue::Entry;
use crate::change::{Draft, Stamp};
use crate::versions::{self, Kept, Place};

/// A version, read and ready to come back.
struct Contents {
    incoming: Arc<Incoming>,
    /// Its logs by name, newest first.
    logs: Vec<(String, Verified)>,
    bundle: Bundle,
    is_trusted: bool,
}

pub fn restore(draft: &mut Draft, given: &str, version: &str) -> Result<()> {
    let snapshot = draft.snapshot;
    let (id, all) = draft.drydock.kept_versions(snapshot, given, draft.job)?;
    if !draft.may_stand_for(given, &id)? {
        return Err(Error::NoSession { id: given.to_owned() });
    }
    let at = versions::position(&all, &id, version)?;
    let is_trashed = draft.drydock.trash()?.iter().any(|entry| entry.session_ids.contains(&id));
    let live = snapshot.copies(&id);
    let is_free = live.is_empty() && !is_trashed && !snapshot.is_in_store(&id);
    match &all[at].place {
        // That also brings its subagents, and its place in the sidebar.
        Place::Backup(backup, _) if is_free => {
            let (paths, only) = (vec![backup.path.clone()], Some(vec![id.clone()]));
            restore::plan(draft, Restoration { paths, only, ..Restoration::default() })?;
        }
        place => {
            let contents = read(draft, &id, place)?;
            add_attachments(draft, &contents.bundle, contents.incoming.attachments.clone());
            match &live[..] {
                [] if is_free => add_in_place(draft, &contents, None)?,
                [live] if loses_nothing(draft, &contents, &all[..=at], live)? => {
                    add_in_place(draft, &contents, Some(live))?;
                }
                _ => add_as_copy(draft, &contents, &all[at].version, &id)?,
            }
        }
    }
    draft.plan.request = Request::RestoreVersion { id, version: version.to_owned() };
    Ok(())
}

fn read(draft: &Draft, id: &str, place: &Place) -> Result<Contents> {
    let (job, mut logs) = (draft.job, Vec::new());
    let (bundle, is_trusted) = match place {
        Place::Undo(_, entry) => {
            for log in entry.folder.logs.iter().rev() {
                let blob = Log::of_file(&log.path_in(&entry.path))?.blob;
                logs.push((
                    log.generation.to_string(),
                    Verified { digest: blob.digest(job)?, blob },
                ));
            }
            (Bundle::default(), true)
        }
        Place::Backup(backup, row) => {
            let sound = backup.clone().salvage(job)?;
            if !sound.has(row) {
                return Err(sound.damage.unwrap_or(Error::NoSession { id: id.to_owned() }));
            }
            logs.extend(row.logs().map(|file| (file.name.clone(), sound.file(row, file).clone())));
            (sound.bundle(), backup.is_own(&draft.drydock.env))
        }
    };
    let (name, file) = logs.first().ok_or_else(|| Error::NoSession { id: id.to_owned() })?;
    let parcel = Parcel::new(Log::new(file.blob.clone(), name), id.to_owned());
    Ok(Contents { incoming: Arc::new(Incoming::survey(&parcel, job)?), logs, bundle, is_trusted })
}

/// `since` has the versions from the newest down to this one.
fn loses_nothing(draft: &Draft, contents: &Contents, since: &[Kept], live: &Entry) -> Result<bool> {
    if draft.snapshot.is_in_store(&live.id()) || live.summary.format > FORMAT {
        return Ok(false);
    }
    if is_made_from_last(since, live) {
        return Ok(true);
    }
    for log in &live.folder.logs {
        let said = Log::of_file(&log.path_in(&live.path))?.conversation(draft.job)?;
        if !contents.incoming.conversation.contains(&said) {
            return Ok(false);
        }
    }
    Ok(draft.snapshot.newer_dsh_reason(live).is_none())
}

/// Whether `live` is what Drydock has made of the last of `versions`, by changes that add no
/// message. Compacting cuts messages, so comparing them would not show that.
fn is_made_from_last(versions: &[Kept], live: &Entry) -> bool {
    let (mut later, mut is_so) = (Stamp::of(live), false);
    for kept in versions {
        is_so = false;
        if let Place::Undo(copy, entry) = &kept.place {
            is_so = copy.replaced_by.as_ref().is_some_and(|change| {
                let adds_nothing = matches!(
                    change.action,
                    Action::Compact | Action::Rename | Action::Move | Action::Upgrade
                );
                adds_nothing && change.stamp.as_ref() == Some(&later)
            });
            if is_so {
                later = Stamp::of(entry);
            }
        }
    }
    is_so
}

fn add_in_place(draft: &mut Draft, contents: &Contents, live: Option<&Arc<Entry>>) -> Result<()> {
    let (incoming, job) = (&contents.incoming, draft.job);
    let id = live.map_or_else(|| incoming.header.id.clone(), |live| live.id());
    // It may have been moved since.
    let cwd =
        live.and_then(|live| live.cwd()).or(incoming.header.cwd.as_deref()).map(str::to_owned);
    if let Some(live) = live {
        let is_same = live.log.length == incoming.parcel.log.blob.size
            && Log::of_file(&live.file)?.starts_with(&incoming.parcel.log, job)?;
        if is_same {
            return Err(Error::Unchanged { id });
        }
        draft.check_not_held(live)?;
        draft.set_aside(live);
        draft.note(Note::VersionInPlace { session: id.clone() });
    } else {
        attach(draft, &id, cwd.as_deref().filter(|_| !incoming.header.subagent));
    }
    match Location::of(&incoming.header) {
        Some(location)
            if cwd == incoming.header.cwd
                && id == incoming.header.id
                && can_be_copied(draft, contents) =>
        {
            let logs = contents.logs.clone();
            let recipe = move |folder: &Path, job: &Job| {
                logs.iter().try_for_each(|(name, file)| file.extract(&folder.join(name), job))
            };
            draft.build_copy(&id, location, Box::new(recipe));
            draft.affect(Affected {
                title: incoming.title.clone(),
                turns: incoming.turns,
                bytes: incoming.parcel.log.blob.size,
                ..Affected::of_header(&incoming.header)
            });
        }
        _ => {
            let terms =
                Terms { is_trusted: contents.is_trusted, ..terms(draft, incoming, &id, cwd) };
            Arrival::prepare(draft, &contents.bundle, incoming, terms)?.add_to(draft);
        }
    }
    if let Some(live) = live.cloned() {
        draft.extend_last_build(Box::new(move |folder, _| {
            let copy = |name: &String| files::copy_tree(&live.path.join(name), &folder.join(name));
            Ok(live.names_not_dshs().try_for_each(copy)?)
        }));
    }
    draft.concern(&id, incoming.title.as_deref());
    Ok(())
}

/// Whether DSH opens its files as they are. A damaged version comes back repaired.
fn can_be_copied(draft: &Draft, contents: &Contents) -> bool {
    let (snapshot, incoming) = (draft.snapshot, &contents.incoming);
    let generations: Option<Vec<_>> =
        contents.logs.iter().map(|(name, _)| Generation::parse(name)).collect();
    let fits = generations.is_some_and(|all| {
        all.iter().all(|it| it.encoding == snapshot.encoding)
            && all.first().is_some_and(|newest| newest.version == incoming.header.version)
    });
    let is_sound = !incoming.conversation.is_damaged && incoming.survey.findings.is_empty()
        || snapshot.unknown_of_newer_dsh(&incoming.traces).is_some();
    contents.is_trusted && fits && is_sound
}

fn add_as_copy(draft: &mut Draft, contents: &Contents, version: &Version, of: &str) -> Result<()> {
    let (snapshot, incoming) = (draft.snapshot, &contents.incoming);
    let existing = Provenance::all_in(snapshot).remove(&incoming.provenance);
    if let Some(existing) = existing.filter(|existing| existing != of) {
        let error = Error::Duplicate { id: version.id.clone(), existing };
        return draft.attempt(of, version.title.as_deref(), |_| Err(error));
    }
    let live = snapshot.get(of);
    let cwd = live.as_ref().and_then(|live| live.cwd()).or(incoming.header.cwd.as_deref());
    let (id, title) = (rewrite::new_id(false), title_of_copy(draft, version));
    let terms = Terms {
        stands_alone: true,
        title: Some(title.clone()),
        ..terms(draft, incoming, &id, cwd.map(str::to_owned))
    };
    Arrival::prepare(draft, &contents.bundle, incoming, terms)?.add_to(draft);
    attach(draft, &id, cwd);
    draft.note(Note::VersionAsCopy { session: of.to_owned() });
    draft.concern(&id, Some(&title));
    Ok(())
}

/// The version's time tells it from the session itself, in any language.
fn title_of_copy(draft: &Draft, version: &Version) -> String {
    let time = jiff::Timestamp::from_millisecond(version.time).unwrap_or_default();
    let time = time
        .to_zoned_datetime(draft.drydock.env.time_zone.clone())
        .strftime(" (%Y-%m-%d %H:%M)")
        .to_string();
    let start = version.title.as_deref().and_then(title::normalise).unwrap_or_default();
    let start = &start[..start.floor_char_boundary(title::MAX_BYTES - time.len())];
    format!("{}{time}", start.trim_end()).trim_start().to_owned()
}

fn terms(draft: &Draft, incoming: &Incoming, id: &str, cwd: Option<String>) -> Terms {
    // Only an old log needs to be told of its subagents.
    let subagents = draft.snapshot.children(&incoming.header.id).into_iter();
    let subagents = subagents.filter(|_| incoming.header.version < FORMAT);
    Terms {
        id: id.to_owned(),
        cwd,
        title: None,
        stands_alone: false,
        new_ids: Arc::default(),
        children: subagents
            .filter_map(|it| Some(it.summary.kin.as_ref()?.once_repaired.clone()))
            .collect(),
        is_trusted: false,
        extras: Vec::new(),
    }
}

fn attach(draft: &mut Draft, id: &str, cwd: Option<&str>) {
    let folder = cwd.and_then(|cwd| draft.snapshot.resolve_folder(cwd));
    draft.intend(folder.map(|folder| Intent::attach(id, &folder)));
}
