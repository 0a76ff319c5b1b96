//! Decides what becomes of each session in a backup: it is here already, it comes back as it was, it
//! is rewritten for this home, or it comes back as a copy.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::Location;
use dsh_home::names::Generation;
use dsh_log::{Code, FORMAT};

use super::{Source, provide};
use crate::api::{Affected, Error, Job, Note, Phase, Result, SessionKind};
use crate::archive::{Blob, Bundle, Log, Parcel, Verified, entry_name};
use crate::backup::manifest::{FileRow, Row};
use crate::catalogue::Entry;
use crate::change::{Area, Draft};
use crate::operations::import::{Arrival, Incoming, Terms, add_attachments};
use crate::operations::{Provenance, rewrite};

/// A session that the sidebar is to show, and what its backup says of it.
pub struct Placed {
    pub id: String,
    pub row: Row,
    pub backup: PathBuf,
}

pub struct Returns {
    pub placed: Vec<Placed>,
    replaces: bool,
    known: HashMap<Provenance, String>,
    /// The logs that this plan already brings, by their id in the backup.
    planned: HashMap<String, Vec<Log>>,
}

enum Fate {
    /// Its id is free.
    Returns,
    Replaces(Arc<Entry>),
    Copy(String),
}

/// One backup's share of the work.
struct Batch<'a> {
    source: &'a Source<'a>,
    bundle: Bundle,
    /// From the id of each session that is or was brought back as a copy to the copy's.
    new_ids: HashMap<String, String>,
}

impl Returns {
    pub fn new(draft: &Draft, replaces: bool) -> Self {
        let (placed, planned) = Default::default();
        Self { known: Provenance::all_in(draft.snapshot), replaces, placed, planned }
    }

    pub fn add(
        &mut self,
        draft: &mut Draft,
        source: &Source,
        only: Option<&HashSet<String>>,
    ) -> Result<()> {
        let rows = parents_first(&source.manifest().sessions, only);
        let mut batch = Batch { source, bundle: source.sound.bundle(), new_ids: HashMap::new() };
        let mut fates = Vec::new();
        for (done, row) in rows.iter().enumerate() {
            draft.job.report(Phase::Reading, done, rows.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                fates.push((*row, self.decide(draft, &mut batch, row)?));
                Ok(())
            })?;
        }
        // A parent names its subagents, so all ids are settled first.
        let new_ids = Arc::new(std::mem::take(&mut batch.new_ids));
        for (done, (row, fate)) in fates.iter().enumerate() {
            draft.job.report(Phase::Checking, done, fates.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                self.bring(draft, &batch, row, fate, &new_ids)
            })?;
        }
        // A session that is here may have lost its attachments.
        let planned: BTreeSet<_> =
            draft.plan.attachments.iter().flat_map(|(it, _)| it.clone()).collect();
        let references = rows.iter().flat_map(|row| &row.facts.attachments);
        let before = draft.plan.attachments.len();
        add_attachments(
            draft,
            &batch.bundle,
            references.filter(|it| !planned.contains(it)).cloned().collect(),
        );
        if let count @ 1.. = (draft.plan.attachments.len() - before) as u32
            && fates.is_empty()
        {
            draft.note(Note::AttachmentsRestored { count });
        }
        Ok(())
    }

    fn decide(&mut self, draft: &mut Draft, batch: &mut Batch, row: &Row) -> Result<Fate> {
        let (snapshot, job, id) = (draft.snapshot, draft.job, &row.facts.id);
        let parcels = batch.source.sound.parcels(row);
        let mut here = self.planned.get(id).cloned().unwrap_or_default();
        let is_planned = !here.is_empty();
        for entry in snapshot.copies(id) {
            for file in entry.folder.logs.iter().rev().map(|log| log.path_in(&entry.path)) {
                here.push(Log::new(Blob::of_file(&file)?, &file.to_string_lossy()));
            }
        }
        let has_log = row.logs().any(|file| Generation::parse(&file.name).is_some());
        let follows_copy =
            row.facts.delegator.as_ref().is_some_and(|it| batch.new_ids.contains_key(it));
        let is_taken =
            !here.is_empty() || !has_log && snapshot.home.session_folder(&row.location).exists();
        if !is_taken && !follows_copy {
            self.planned.insert(id.clone(), parcels.into_iter().map(|it| it.log).collect());
            return Ok(Fate::Returns);
        }
        let parent_is_new = row
            .facts
            .delegator
            .as_ref()
            .and_then(|it| batch.new_ids.get(it))
            .is_some_and(|it| snapshot.get(it).is_none());
        if !parent_is_new && is_taken && (here.is_empty() || all_within(&parcels, &here, job)?) {
            return Err(Error::AlreadyHere { id: id.clone() });
        }
        if self.replaces
            && !is_planned
            && !follows_copy
            && let [live] = snapshot.copies(id)
        {
            let theirs: Vec<_> = parcels.iter().map(|parcel| parcel.log.clone()).collect();
            let mine: Vec<_> =
                here.iter().map(|log| Parcel::new(log.clone(), id.clone())).collect();
            if all_within(&mine, &theirs, job)? {
                draft.check_not_held(live)?;
                self.planned.insert(id.clone(), theirs);
                return Ok(Fate::Replaces(live.clone()));
            }
            draft.note(Note::CannotReplace { session: id.clone() });
        }
        let versions = versions(&parcels, job)?;
        if !parent_is_new && let Some(existing) = self.known.get(&versions[0].provenance) {
            batch.new_ids.extend((existing != id).then(|| (id.clone(), existing.clone())));
            return Err(Error::AlreadyHere { id: id.clone() });
        }
        let copy = rewrite::new_id(follows_copy);
        batch.new_ids.insert(id.clone(), copy.clone());
        self.planned.entry(id.clone()).or_default().extend(parcels.into_iter().map(|it| it.log));
        Ok(Fate::Copy(copy))
    }

    fn bring(
        &mut self,
        draft: &mut Draft,
        batch: &Batch,
        row: &Row,
        fate: &Fate,
        new_ids: &Arc<HashMap<String, String>>,
    ) -> Result<()> {
        let (source, facts) = (batch.source, &row.facts);
        let (id, is_copy) = match fate {
            Fate::Copy(id) => (id.clone(), true),
            _ => (facts.id.clone(), false),
        };
        let cwd = match fate {
            // It may have been moved since.
            Fate::Replaces(live) if live.cwd().is_some() => live.cwd().map(str::to_owned),
            _ => facts.cwd.as_deref().map(|cwd| source.place(cwd)),
        };
        let is_trusted = source.is_trusted && !is_copy;
        let is_exact = is_trusted && cwd == facts.cwd && can_go_back_as_it_is(draft, source, row)?;
        let mut arrivals = Vec::new();
        if !is_exact {
            let follows_copy = facts.delegator.as_ref().is_some_and(|it| new_ids.contains_key(it));
            for (at, incoming) in
                versions(&source.sound.parcels(row), draft.job)?.into_iter().enumerate()
            {
                let own = incoming.header.cwd.as_deref().map(|cwd| source.place(cwd));
                let terms = Terms {
                    id: if at == 0 { id.clone() } else { rewrite::new_id(false) },
                    cwd: cwd.clone().or(own).or(source.workspace()),
                    stands_alone: at > 0 || is_copy && !follows_copy,
                    new_ids: new_ids.clone(),
                    children: children(source, &incoming, draft.job),
                    is_trusted: is_trusted && at == 0,
                    extras: files_of(source, row)
                        .filter(|(name, _)| is_trusted && at == 0 && !is_dshs(name))
                        .collect(),
                };
                arrivals.push(Arrival::prepare(draft, &batch.bundle, &Arc::new(incoming), terms)?);
            }
        }
        // In the user's own backup, a folder that was of no use then comes back as it was.
        let folder = arrivals.first().map_or(cwd.clone(), |it| it.header.cwd.clone());
        if let Some(path) = folder.filter(|folder| !provide(draft, folder))
            && !(is_exact && source.sound.backup.is_own(&draft.drydock.env))
        {
            return Err(Error::MappingNeeded { id: facts.id.clone(), path });
        }

        let location = arrivals
            .first()
            .and_then(|it| Location::of(&it.header))
            .unwrap_or(row.location.clone());
        if let Fate::Replaces(live) = fate {
            draft.set_aside(live);
            draft.note(Note::Replaced { session: id.clone() });
        } else if draft.snapshot.contents.without_log.contains_key(&location) {
            draft.set_aside_other(Area::Session, &location, &id)?;
        }
        if let Some(preset) = facts
            .preset
            .clone()
            .filter(|it| is_trusted && !source.brings_presets && draft.snapshot.lacks_preset(it))
        {
            draft.note(Note::PresetNeeded { session: id.clone(), preset });
        }
        let mut shown: Vec<_> = arrivals
            .iter()
            .filter(|it| !it.header.subagent)
            .map(|it| it.header.id.clone())
            .collect();
        if is_exact {
            add_exact_copy(draft, source, row);
            shown.extend(facts.delegator.is_none().then_some(id));
        }
        arrivals.into_iter().for_each(|arrival| arrival.add_to(draft));
        for id in shown {
            draft.concern(&id, facts.title.as_deref());
            if id != facts.id || !matches!(fate, Fate::Replaces(_)) {
                self.placed.push(Placed {
                    id,
                    row: row.clone(),
                    backup: source.sound.backup.path.clone(),
                });
            }
        }
        Ok(())
    }
}

/// The rows that are wanted, with their subagents, each after its parent.
fn parents_first<'a>(rows: &'a [Row], only: Option<&HashSet<String>>) -> Vec<&'a Row> {
    let by_id: HashMap<_, _> = rows.iter().map(|row| (&row.facts.id, row)).collect();
    // Bounded, since damaged headers can name each other as parents.
    let line = |row: &'a Row| {
        std::iter::successors(Some(row), |row| by_id.get(row.facts.delegator.as_ref()?).copied())
            .take(64)
    };
    let is_wanted =
        |row: &&'a Row| only.is_none_or(|only| line(row).any(|it| only.contains(&it.facts.id)));
    let mut wanted: Vec<_> = rows.iter().filter(is_wanted).collect();
    // Of two folders with one id, the fuller keeps it.
    wanted.sort_by_cached_key(|row| (line(row).count(), std::cmp::Reverse(row.facts.turns)));
    wanted
}

/// Whether each of `parts` says nothing that one of `wholes` does not.
fn all_within(parts: &[Parcel], wholes: &[Log], job: &Job) -> Result<bool> {
    let mut conversations = Vec::new();
    for Parcel { log: part, .. } in parts {
        if wholes.iter().any(|whole| whole.starts_with(part, job).unwrap_or(false)) {
            continue;
        }
        if conversations.is_empty() {
            let read = |whole: &Log| whole.check_limits(job).and_then(|()| whole.conversation(job));
            conversations = wholes.iter().map(read).collect::<Result<_>>()?;
        }
        let said = part.check_limits(job).and_then(|()| part.conversation(job))?;
        if !conversations.iter().any(|whole| whole.contains(&said)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Those of a session's logs that have words of their own. There is at least one.
fn versions(parcels: &[Parcel], job: &Job) -> Result<Vec<Incoming>> {
    let (mut versions, mut failure) = (Vec::new(), Error::NothingSelected);
    for parcel in parcels {
        match Incoming::survey(parcel, job) {
            Ok(incoming) => incoming.join(&mut versions),
            Err(error @ Error::Unrepairable { .. }) => failure = error,
            Err(error) => return Err(error),
        }
    }
    if versions.is_empty() { Err(failure) } else { Ok(versions) }
}

/// Only an old log needs to be told of its subagents.
fn children(source: &Source, parent: &Incoming, job: &Job) -> Vec<dsh_log::Child> {
    let is_child = |row: &&Row| {
        parent.header.version < FORMAT && row.facts.delegator.as_ref() == Some(&parent.header.id)
    };
    let rows = source.manifest().sessions.iter().filter(is_child);
    rows.filter_map(|row| versions(&source.sound.parcels(row), job).ok()?.swap_remove(0).child)
        .collect()
}

/// Whether DSH would still list the other sessions with these very files in the home.
fn can_go_back_as_it_is(draft: &Draft, source: &Source, row: &Row) -> Result<bool> {
    let fits = |file: &FileRow| {
        let (first, is_nested) =
            file.name.split_once('/').map_or((&*file.name, false), |(first, _)| (first, true));
        entry_name::unescape(&file.name).is_some()
            && Generation::parse(first)
                .is_none_or(|it| !is_nested && it.encoding == draft.snapshot.encoding)
    };
    let published =
        row.files.iter().filter_map(|file| Some((Generation::parse(&file.name)?, file)));
    let Some((generation, file)) = published.max_by_key(|(generation, _)| generation.version)
    else {
        return Ok(row.files.iter().all(fits));
    };
    let log = Log::new(source.sound.file(row, file).blob.clone(), &file.name);
    let (header, findings) =
        log.read(draft.job, |it| Ok((it.header().cloned(), it.finish()?.findings)))?;
    let is_in_place = header.filter(|_| !findings.has(Code::CorruptHeader)).is_none_or(|header| {
        header.id == row.facts.id
            && header.version == generation.version
            && (header.version > FORMAT || Location::of(&header).as_ref() == Some(&row.location))
    });
    Ok(row.files.iter().all(fits) && is_in_place && !findings.has(Code::RetiredHeaderField))
}

fn files_of(source: &Source, row: &Row) -> impl Iterator<Item = (PathBuf, Verified)> {
    row.files.iter().filter_map(|file| {
        Some((entry_name::unescape(&file.name)?, source.sound.file(row, file).clone()))
    })
}

fn is_dshs(name: &Path) -> bool {
    let first = name.iter().next().and_then(|first| first.to_str()).unwrap_or_default();
    Generation::parse(first).or(Generation::of_temporary(first)).is_some()
}

fn add_exact_copy(draft: &mut Draft, source: &Source, row: &Row) {
    let (facts, files) = (row.facts.clone(), files_of(source, row).collect::<Vec<_>>());
    let recipe = move |folder: &Path, job: &Job| {
        files.iter().try_for_each(|(name, file)| file.extract(&folder.join(name), job))
    };
    draft.build_copy(&facts.id, row.location.clone(), Box::new(recipe));
    draft.affect(Affected {
        id: facts.id,
        title: facts.title,
        kind: if facts.delegator.is_some() { SessionKind::Subagent } else { SessionKind::Main },
        parent: facts.delegator,
        created_at: None,
        cwd: facts.cwd,
        turns: facts.turns,
        bytes: row.bytes(),
        bytes_after: None,
        source_id: None,
        repair: None,
    });
}
