//! Holds a session in a backup against the home, and decides what becomes of it.

use std::collections::HashMap;
use std::sync::Arc;

use dsh_home::names::Generation;

use crate::api::{Error, Job, Note, Result};
use crate::archive::{Log, Parcel};
use crate::backup::manifest::Row;
use crate::catalogue::Entry;
use crate::change::Draft;
use crate::operations::import::Incoming;
use crate::operations::{Provenance, rewrite};

pub enum Fate {
    /// Its id is free.
    Returns,
    Replaces(Arc<Entry>),
    Copy(String),
}

pub struct Judge {
    replaces: bool,
    /// The copies that earlier restores and imports made.
    known: HashMap<Provenance, String>,
    /// The logs that this plan already brings, by their id in the backup.
    planned: HashMap<String, Vec<Log>>,
    /// From the id of each session that is or was brought back as a copy to the copy's.
    pub copies: HashMap<String, String>,
}

impl Judge {
    pub fn new(draft: &Draft, replaces: bool) -> Self {
        let (planned, copies) = Default::default();
        Self { known: Provenance::all_in(draft.snapshot), replaces, planned, copies }
    }

    /// A parent must come before its subagents. One that is not needed is [`Error::AlreadyHere`].
    pub fn decide(&mut self, draft: &mut Draft, row: &Row, parcels: &[Parcel]) -> Result<Fate> {
        let logs: Vec<_> = parcels.iter().map(|parcel| parcel.log.clone()).collect();
        let fate = self.compare(draft, row, parcels, &logs)?;
        let (id, planned) = (&row.facts.id, self.planned.entry(row.facts.id.clone()).or_default());
        // Of two folders with one id, the subagents stay with the one that keeps it.
        if let (Fate::Copy(copy), []) = (&fate, &planned[..]) {
            self.copies.insert(id.clone(), copy.clone());
        }
        planned.extend(logs);
        Ok(fate)
    }

    fn compare(
        &mut self,
        draft: &mut Draft,
        row: &Row,
        parcels: &[Parcel],
        logs: &[Log],
    ) -> Result<Fate> {
        let (snapshot, job, id) = (draft.snapshot, draft.job, &row.facts.id);
        let already_here = || Err(Error::AlreadyHere { id: id.clone() });
        let parents_copy = row.facts.delegator.as_ref().and_then(|parent| self.copies.get(parent));
        let follows_copy = parents_copy.is_some();
        // A copy that is made now needs subagents of its own.
        if parents_copy.is_some_and(|copy| snapshot.get(copy).is_none()) {
            return versions(parcels, job).map(|_| Fate::Copy(rewrite::new_id(true)));
        }
        let mut here = self.planned.get(id).cloned().unwrap_or_default();
        let is_planned = !here.is_empty();
        for entry in snapshot.copies(id) {
            for file in entry.folder.logs.iter().rev().map(|log| log.path_in(&entry.path)) {
                here.push(Log::of_file(&file)?);
            }
        }
        let has_log = row.logs().any(|file| Generation::parse(&file.name).is_some());
        // The store took the log over whole. Any other log of that id can only be a copy.
        let is_in_store = snapshot.is_in_store(id);
        if is_in_store
            && row.in_store
            && snapshot.sqlite_store().is_some_and(|it| it.failure.is_none())
        {
            return already_here();
        }
        match here[..] {
            [] if !has_log && snapshot.contents.without_log.contains_key(&row.location) => {
                return already_here();
            }
            [] if !follows_copy && !is_in_store => return Ok(Fate::Returns),
            [_, ..] if all_within(logs, &here, job)? => return already_here(),
            _ => {}
        }
        if self.replaces
            && !is_planned
            && !is_in_store
            && !follows_copy
            && let [live] = &snapshot.copies(id)[..]
        {
            if all_within(&here, logs, job)? {
                return draft.check_not_held(live).map(|()| Fate::Replaces(live.clone()));
            }
            draft.note(Note::CannotReplace { session: id.clone() });
        }
        match self.known.get(&versions(parcels, job)?[0].provenance) {
            Some(copy) => {
                self.copies.extend((copy != id).then(|| (id.clone(), copy.clone())));
                already_here()
            }
            None => Ok(Fate::Copy(rewrite::new_id(follows_copy))),
        }
    }
}

/// Whether each of `parts` says nothing that one of `wholes` does not.
fn all_within(parts: &[Log], wholes: &[Log], job: &Job) -> Result<bool> {
    let read = |log: &Log| log.check_limits(job).and_then(|()| log.conversation(job));
    let is_start = |part: &&Log| wholes.iter().any(|it| it.starts_with(part, job).unwrap_or(false));
    let parts: Vec<_> =
        parts.iter().filter(|part| !is_start(part)).map(read).collect::<Result<_>>()?;
    let wholes = wholes.iter().filter(|_| !parts.is_empty());
    let wholes: Vec<_> = wholes.map(read).collect::<Result<_>>()?;
    Ok(parts.iter().all(|part| wholes.iter().any(|whole| whole.contains(part))))
}

/// Those of a session's logs that have words of their own. There is at least one.
pub fn versions(parcels: &[Parcel], job: &Job) -> Result<Vec<Incoming>> {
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
