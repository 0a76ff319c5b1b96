//! Plans the return of each session in a backup: as it was, or rewritten for this home.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use dsh_home::Location;
use dsh_log::FORMAT;

use super::fate::{Fate, Judge, versions};
use super::{Source, exact, provide};
use crate::api::{Error, Job, Note, Phase, Result};
use crate::archive::Bundle;
use crate::backup::manifest::Row;
use crate::change::{Area, Draft};
use crate::operations::import::{Arrival, Incoming, Terms, add_attachments};
use crate::operations::rewrite;

/// A session that the sidebar is to show, and what its backup says of it.
pub struct Placed {
    pub id: String,
    pub row: Row,
    pub backup: PathBuf,
}

pub struct Returns<'a> {
    pub placed: Vec<Placed>,
    /// The sessions that come back with the SQLite store.
    stored: &'a HashSet<String>,
    judge: Judge,
}

/// One backup's share of the work.
struct Batch<'a> {
    source: &'a Source<'a>,
    bundle: Bundle,
    copies: Arc<HashMap<String, String>>,
}

impl<'a> Returns<'a> {
    pub fn new(draft: &Draft, replaces: bool, stored: &'a HashSet<String>) -> Self {
        Self { placed: Vec::new(), stored, judge: Judge::new(draft, replaces) }
    }

    pub fn add(&mut self, draft: &mut Draft, source: &Source) -> Result<()> {
        let rows = parents_first(&source.manifest().sessions, &source.sessions);
        let mut fates = Vec::new();
        for (done, row) in rows.iter().enumerate() {
            draft.job.report(Phase::Reading, done, rows.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                fates.push((*row, self.judge.decide(draft, row, &source.sound.parcels(row))?));
                Ok(())
            })?;
        }
        // A parent names its subagents, so all ids are settled first.
        let copies = Arc::new(std::mem::take(&mut self.judge.copies));
        let batch = Batch { source, bundle: source.sound.bundle(), copies };
        for (done, (row, fate)) in fates.iter().enumerate() {
            draft.job.report(Phase::Checking, done, fates.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                self.bring(draft, &batch, row, fate)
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

    fn bring(&mut self, draft: &mut Draft, batch: &Batch, row: &Row, fate: &Fate) -> Result<()> {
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
        let is_exact = is_trusted && cwd == facts.cwd && exact::is_possible(draft, source, row)?;
        let arrivals = if is_exact { Vec::new() } else { batch.rewrite(draft, row, &id, &cwd)? };
        // In the user's own backup, a folder that was of no use then comes back as it was.
        let folder = arrivals.first().map_or(cwd.clone(), |it| it.header.cwd.clone());
        if let Some(path) = folder.filter(|folder| !provide(draft, source, folder))
            && !(is_exact && source.is_own && !source.is_of_another_os())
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
        if row.in_store && (is_copy || !self.stored.contains(&id)) {
            draft.note(Note::LogIsStale { session: id.clone() });
        }
        let mut shown: Vec<_> = arrivals
            .iter()
            .filter(|it| !it.header.subagent)
            .map(|it| it.header.id.clone())
            .collect();
        if is_exact {
            exact::add(draft, source, row);
            if facts.corrupt {
                draft.note(Note::RestoredDamaged { session: id.clone() });
            }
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

impl Batch<'_> {
    /// The session as `id`, and then any older generation of it that has words of its own.
    fn rewrite(
        &self,
        draft: &Draft,
        row: &Row,
        id: &str,
        cwd: &Option<String>,
    ) -> Result<Vec<Arrival>> {
        let source = self.source;
        let follows_copy =
            row.facts.delegator.as_ref().is_some_and(|it| self.copies.contains_key(it));
        let prepare = |(at, incoming): (usize, Incoming)| {
            let id = if at == 0 { id.to_owned() } else { rewrite::new_id(false) };
            let is_copy = id != row.facts.id;
            let is_trusted = source.is_trusted && !is_copy;
            let own = incoming.header.cwd.as_deref().map(|cwd| source.place(cwd));
            let terms = Terms {
                cwd: cwd.clone().or(own).or(source.workspace()),
                title: None,
                stands_alone: at > 0 || is_copy && !follows_copy,
                new_ids: self.copies.clone(),
                children: children(source, &incoming, draft.job),
                extras: if is_trusted { exact::extras(source, row) } else { Vec::new() },
                is_trusted,
                id,
            };
            Arrival::prepare(draft, &self.bundle, &Arc::new(incoming), terms)
        };
        versions(&source.sound.parcels(row), draft.job)?
            .into_iter()
            .enumerate()
            .map(prepare)
            .collect()
    }
}

/// The rows of the sessions `ids`, each after its parent.
fn parents_first<'a>(rows: &'a [Row], ids: &HashSet<String>) -> Vec<&'a Row> {
    let by_id: HashMap<_, _> = rows.iter().map(|row| (&row.facts.id, row)).collect();
    // Bounded, since damaged headers can name each other as parents.
    let line = |row: &'a Row| {
        std::iter::successors(Some(row), |row| by_id.get(row.facts.delegator.as_ref()?).copied())
            .take(64)
    };
    let mut wanted: Vec<_> = rows.iter().filter(|row| ids.contains(&row.facts.id)).collect();
    // Of two folders with one id, the fuller keeps it.
    wanted.sort_by_cached_key(|row| (line(row).count(), std::cmp::Reverse(row.facts.turns)));
    wanted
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
