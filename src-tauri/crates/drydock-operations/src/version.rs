//! Restores one version of a session: in place if that loses nothing, and otherwise as a copy.

use std::path::Path;
use std::sync::Arc;

use drydock_archive::{Bundle, BundledLog, LogBlob, MessageHashes, VerifiedBlob};
use drydock_backup::versions::{StoredVersion, VersionLocation};
use drydock_backup::{Backup, Backups, versions};
use drydock_base::api::{
    Action, Affected, Error, Job, Notice, Request, RestoreRequest, Result, Version,
};
use drydock_catalogue::{Provenance, SessionEntry, health};
use drydock_journal::PlanBuilder;
use drydock_transfer::{IncomingLog, LaterChoices, TempStore, new_id};
use dsh_home::Location;
use dsh_home::names::Generation;
use dsh_home::registry::Intent;
use dsh_log::json::Json;
use dsh_log::{FORMAT, title};

use crate::import::{ImportOptions, SessionImport, add_attachments, has_lost_image};
use crate::{restore, rewrite};

/// A version, read and ready to come back.
struct VersionContents {
    incoming: Arc<IncomingLog>,
    /// Its logs by name, newest first.
    logs: Vec<(String, VerifiedBlob)>,
    bundle: Bundle,
    is_trusted: bool,
}

pub fn restore(
    draft: &mut PlanBuilder,
    backups: &Backups,
    given: &str,
    version: &str,
) -> Result<()> {
    let view = draft.view;
    let (id, all) = backups.kept_versions(view, given, draft.job)?;
    if !draft.may_stand_for(given, &id)? {
        return Err(Error::NoSession { id: given.to_owned() });
    }
    let at = versions::position(&all, &id, version)?;
    let is_trashed = draft.journal.trash()?.iter().any(|entry| entry.session_ids.contains(&id));
    let live = view.copies(&id);
    let is_free = live.is_empty() && !is_trashed && !view.is_in_store(&id);
    match &all[at].place {
        // That also brings its subagents, and its place in the sidebar.
        VersionLocation::Backup(backup, _) if is_free => {
            let (paths, only) = (vec![backup.path.clone()], Some(vec![id.clone()]));
            restore::plan(
                draft,
                backups,
                RestoreRequest { paths, only, ..RestoreRequest::default() },
            )?;
        }
        place => {
            let contents = read(draft, &id, place)?;
            add_attachments(draft, &contents.bundle, contents.incoming.attachments.clone());
            match &live[..] {
                [] if is_free => add_in_place(draft, &contents, None, None)?,
                [live] if loses_nothing(draft, &contents, &all[..=at], live)? => {
                    let later = later_choices(draft, &contents, &all[at].version, live)?;
                    add_in_place(draft, &contents, Some(live), later)?;
                }
                _ => add_as_copy(draft, &contents, &all[at].version, &id)?,
            }
        }
    }
    draft.set_request(Request::RestoreVersion { id, version: version.to_owned() });
    Ok(())
}

fn read(draft: &PlanBuilder, id: &str, place: &VersionLocation) -> Result<VersionContents> {
    let (job, mut logs) = (draft.job, Vec::new());
    let (bundle, is_trusted) = match place {
        VersionLocation::Undo(_, entry) => {
            for log in entry.folder.logs.iter().rev() {
                let blob = LogBlob::of_file(&log.path_in(&entry.path))?.blob;
                logs.push((
                    log.generation.to_string(),
                    VerifiedBlob { digest: blob.digest(job)?, blob },
                ));
            }
            (Bundle::default(), true)
        }
        VersionLocation::Backup(backup, row) => {
            let verified = Backup::clone(backup)
                .narrowed(Some(&[id.to_owned()].into()), false)
                .salvage(job)?;
            if !verified.has(row) {
                return Err(verified.damage.unwrap_or(Error::NoSession { id: id.to_owned() }));
            }
            logs.extend(
                row.logs().map(|file| (file.name.clone(), verified.file(row, file).clone())),
            );
            (verified.bundle(), backup.is_trusted(draft.env()))
        }
    };
    let (name, file) = logs.first().ok_or_else(|| Error::NoSession { id: id.to_owned() })?;
    let bundled = BundledLog::new(LogBlob::new(file.blob.clone(), name), id.to_owned());
    Ok(VersionContents {
        incoming: Arc::new(IncomingLog::survey(&bundled, job)?),
        logs,
        bundle,
        is_trusted,
    })
}

/// `since` has the versions from the newest down to this one.
fn loses_nothing(
    draft: &PlanBuilder,
    contents: &VersionContents,
    since: &[StoredVersion],
    live: &SessionEntry,
) -> Result<bool> {
    if draft.view.is_in_store(&live.id()) || live.summary.format > FORMAT {
        return Ok(false);
    }
    if is_only_compacted(since)
        && has_no_new_message(live, &contents.incoming.bundled.log, draft.job)?
    {
        return Ok(true);
    }
    for log in &live.folder.logs {
        let said = LogBlob::of_file(&log.path_in(&live.path))?.conversation(draft.job)?;
        if !contents.incoming.conversation.contains(&said) {
            return Ok(false);
        }
    }
    Ok(draft.view.newer_dsh_reason(live).is_none())
}

/// Whether Drydock has done no more to the last of `versions` than to compact it. That cuts
/// messages, so comparing their text would take each for a new one.
fn is_only_compacted(versions: &[StoredVersion]) -> bool {
    let adds_nothing = |kept: &StoredVersion| match &kept.place {
        VersionLocation::Undo(copy, _) => copy
            .replaced_by
            .as_ref()
            .is_some_and(|change| change.keeps_messages() || change.action == Action::Compact),
        VersionLocation::Backup(..) => true,
    };
    let is_undo_copy = |kept: &StoredVersion| matches!(kept.place, VersionLocation::Undo(..));
    versions.last().is_some_and(is_undo_copy) && versions.iter().all(adds_nothing)
}

/// Whether `version` has a message with the id and the time of each one of `live`.
fn has_no_new_message(live: &SessionEntry, version: &LogBlob, job: &Job) -> Result<bool> {
    if live.summary.older_has_grown || !health::is_sound(live) {
        return Ok(false);
    }
    let read = |log: &LogBlob| {
        log.read(job, |mut reader| {
            let said = reader.by_ref().filter(|event| MessageHashes::said_in(event).is_some());
            let ids: Vec<_> = said.map(|it| (it.message()["id"].fingerprint(), it.time)).collect();
            reader.finish().map(|_| ids)
        })
    };
    let mut known = read(version)?.into_iter();
    Ok(read(&LogBlob::of_file(&live.file)?)?.iter().all(|id| known.any(|it| it == *id)))
}

fn later_choices(
    draft: &PlanBuilder,
    contents: &VersionContents,
    version: &Version,
    live: &SessionEntry,
) -> Result<Option<LaterChoices>> {
    let incoming = &contents.incoming;
    if live.summary.unreadable.is_some()
        || live.summary.format > FORMAT
        || draft.view.unknown_of_newer_dsh(&incoming.traces).is_some()
    {
        return Ok(None);
    }
    LaterChoices::find(live, (&incoming.bundled.log, version.time), draft.time(), draft.job)
}

fn add_in_place(
    draft: &mut PlanBuilder,
    contents: &VersionContents,
    live: Option<&Arc<SessionEntry>>,
    later: Option<LaterChoices>,
) -> Result<()> {
    let (incoming, job) = (&contents.incoming, draft.job);
    let id = live.map_or_else(|| incoming.header.id.clone(), |live| live.id());
    // It may have been moved since.
    let cwd =
        live.and_then(|live| live.cwd()).or(incoming.header.cwd.as_deref()).map(str::to_owned);
    if let Some(live) = live {
        let is_same = live.log.length == incoming.bundled.log.blob.size
            && LogBlob::of_file(&live.file)?.starts_with(&incoming.bundled.log, job)?;
        if is_same {
            return Err(Error::Unchanged { id });
        }
        draft.check_not_held(live)?;
        draft.set_aside(live);
        draft.add_notice(Notice::VersionInPlace { session: id.clone() });
    } else {
        attach(draft, &id, cwd.as_deref().filter(|_| !incoming.header.subagent));
    }
    if later.is_some() {
        draft.add_notice(Notice::LaterChoicesKept);
    }
    let title = later.as_ref().and_then(LaterChoices::title).or(incoming.title.as_deref());
    draft.add_subject(&id, title);
    match Location::of(&incoming.header) {
        Some(location)
            if later.is_none()
                && cwd == incoming.header.cwd
                && id == incoming.header.id
                && can_be_copied(draft, contents) =>
        {
            let logs = contents.logs.clone();
            let build_fn = move |folder: &Path, job: &Job| {
                logs.iter().try_for_each(|(name, file)| file.extract(&folder.join(name), job))
            };
            draft.build_copy(&id, location, Box::new(build_fn));
            draft.list_session(Affected {
                title: incoming.title.clone(),
                turns: incoming.turns,
                bytes: incoming.bundled.log.blob.size,
                ..Affected::of_header(&incoming.header)
            });
        }
        _ => {
            let options = ImportOptions {
                is_trusted: contents.is_trusted,
                ..options(draft, incoming, &id, cwd)
            };
            add_rewritten(draft, contents, options, later)?;
        }
    }
    if let Some(live) = live {
        rewrite::keep_plugin_files(draft, live);
    }
    Ok(())
}

fn add_rewritten(
    draft: &mut PlanBuilder,
    contents: &VersionContents,
    options: ImportOptions,
    later: Option<LaterChoices>,
) -> Result<()> {
    let (bundle, store) = (&contents.bundle, TempStore::new_in(&draft.env().cache_dir));
    let mut import = SessionImport::prepare(draft, bundle, &contents.incoming, options, &store)?;
    if let Some(later) = later {
        import = import.with_choices(draft, later)?;
    }
    import.add_to(draft);
    Ok(())
}

/// Whether DSH opens its files as they are. A damaged version comes back repaired.
fn can_be_copied(draft: &PlanBuilder, contents: &VersionContents) -> bool {
    let (view, incoming) = (draft.view, &contents.incoming);
    let generations: Option<Vec<_>> =
        contents.logs.iter().map(|(name, _)| Generation::parse(name)).collect();
    let fits = generations.is_some_and(|all| {
        all.iter().all(|it| it.encoding == view.encoding)
            && all.first().is_some_and(|newest| newest.version == incoming.header.version)
    });
    let is_sound = !incoming.conversation.is_damaged && incoming.survey.findings.is_empty()
        || view.unknown_of_newer_dsh(&incoming.traces).is_some();
    contents.is_trusted && fits && is_sound && !has_lost_image(draft, &incoming.attachments)
}

fn add_as_copy(
    draft: &mut PlanBuilder,
    contents: &VersionContents,
    version: &Version,
    of: &str,
) -> Result<()> {
    let (view, incoming) = (draft.view, &contents.incoming);
    let existing = Provenance::all_in(view).remove(&incoming.provenance);
    if let Some(existing) = existing.filter(|existing| existing != of) {
        let error = Error::Duplicate { id: version.id.clone(), existing };
        return draft.attempt(of, version.title.as_deref(), |_| Err(error));
    }
    let live = view.get(of);
    let cwd = live.as_ref().and_then(|live| live.cwd()).or(incoming.header.cwd.as_deref());
    let (id, title) = (new_id(false), title_of_copy(draft, version));
    let options = ImportOptions {
        stands_alone: true,
        title: Some(title.clone()),
        ..options(draft, incoming, &id, cwd.map(str::to_owned))
    };
    let later = live.as_ref().map(|live| later_choices(draft, contents, version, live));
    let later = later.transpose()?.flatten().map(LaterChoices::only_hiding);
    add_rewritten(draft, contents, options, later)?;
    attach(draft, &id, cwd);
    draft.add_notice(Notice::VersionAsCopy { session: of.to_owned() });
    draft.add_subject(&id, Some(&title));
    Ok(())
}

/// The version's time tells it from the session itself, in any language.
fn title_of_copy(draft: &PlanBuilder, version: &Version) -> String {
    let time = jiff::Timestamp::from_millisecond(version.time).unwrap_or_default();
    let time =
        time.to_zoned_datetime((draft.env().time_zone)()).strftime("%Y-%m-%d %H:%M").to_string();
    title::with_remark(version.title.as_deref(), &time)
}

fn options(
    draft: &PlanBuilder,
    incoming: &IncomingLog,
    id: &str,
    cwd: Option<String>,
) -> ImportOptions {
    // Only an old log needs to be told of its subagents.
    let subagents = draft.view.children(&incoming.header.id).into_iter();
    let subagents = subagents.filter(|_| incoming.header.version < FORMAT);
    ImportOptions {
        id: id.to_owned(),
        cwd,
        title: None,
        stands_alone: false,
        new_ids: Arc::default(),
        children: subagents
            .filter_map(|it| Some(it.summary.subagent_info.as_ref()?.once_repaired.clone()))
            .collect(),
        is_trusted: false,
        extras: Vec::new(),
        by_sync: None,
    }
}

fn attach(draft: &mut PlanBuilder, id: &str, cwd: Option<&str>) {
    let folder = cwd.and_then(|cwd| draft.view.resolve_folder(cwd));
    draft.add_intents(folder.map(|folder| Intent::attach(id, &folder)));
}
