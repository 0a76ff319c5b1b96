//! Holds a session in a backup against the home, and decides what becomes of it.

use std::collections::HashMap;
use std::sync::Arc;

use drydock_archive::{BundledLog, LogBlob};
use drydock_backup::manifest::SavedSession;
use drydock_base::api::{Error, Job, Notice, Result};
use drydock_catalogue::{Provenance, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::{IncomingLog, new_id};
use dsh_home::names::Generation;

pub enum RestoreAction {
    /// Its id is free.
    Returns,
    Replaces(Arc<SessionEntry>),
    Copy(String),
}

pub struct ConflictResolver {
    replaces: bool,
    /// The copies that earlier restores and imports made.
    known: HashMap<Provenance, String>,
    /// The logs that this plan already brings, by their id in the backup.
    planned: HashMap<String, Vec<LogBlob>>,
    /// From the id of each session that is or was brought back as a copy to the copy's.
    pub copies: HashMap<String, String>,
}

impl ConflictResolver {
    pub fn new(draft: &PlanBuilder, replaces: bool) -> Self {
        let (planned, copies) = Default::default();
        Self { known: Provenance::all_in(draft.view), replaces, planned, copies }
    }

    /// A parent must come before its subagents. One that is not needed is [`Error::AlreadyHere`].
    pub fn decide(
        &mut self,
        draft: &mut PlanBuilder,
        row: &SavedSession,
        bundled_logs: &[BundledLog],
    ) -> Result<RestoreAction> {
        let logs: Vec<_> = bundled_logs.iter().map(|bundled| bundled.log.clone()).collect();
        let action = self.compare(draft, row, bundled_logs, &logs)?;
        let (id, planned) = (&row.facts.id, self.planned.entry(row.facts.id.clone()).or_default());
        // Of two folders with one id, the subagents stay with the one that keeps it.
        if let (RestoreAction::Copy(copy), []) = (&action, &planned[..]) {
            self.copies.insert(id.clone(), copy.clone());
        }
        planned.extend(logs);
        Ok(action)
    }

    fn compare(
        &mut self,
        draft: &mut PlanBuilder,
        row: &SavedSession,
        bundled_logs: &[BundledLog],
        logs: &[LogBlob],
    ) -> Result<RestoreAction> {
        let (view, job, id) = (draft.view, draft.job, &row.facts.id);
        let already_here = || Err(Error::AlreadyHere { id: id.clone() });
        let parents_copy = row.facts.delegator.as_ref().and_then(|parent| self.copies.get(parent));
        let follows_copy = parents_copy.is_some();
        // A copy that is made now needs subagents of its own.
        if parents_copy.is_some_and(|copy| view.get(copy).is_none()) {
            return versions(bundled_logs, job).map(|_| RestoreAction::Copy(new_id(true)));
        }
        let mut here = self.planned.get(id).cloned().unwrap_or_default();
        let is_planned = !here.is_empty();
        for entry in view.copies(id) {
            for file in entry.folder.logs.iter().rev().map(|log| log.path_in(&entry.path)) {
                here.push(LogBlob::of_file(&file)?);
            }
        }
        let has_log = row.logs().any(|file| Generation::parse(&file.name).is_some());
        // The store took the log over whole. Any other log of that id can only be a copy.
        let is_in_store = view.is_in_store(id);
        if is_in_store && row.in_store && view.sqlite_store().is_some_and(|it| it.failure.is_none())
        {
            return already_here();
        }
        match here[..] {
            [] if !has_log && view.contents.without_log.contains_key(&row.location) => {
                return already_here();
            }
            [] if !follows_copy && !is_in_store => return Ok(RestoreAction::Returns),
            [_, ..] if all_within(logs, &here, job)? => return already_here(),
            _ => {}
        }
        if self.replaces
            && !is_planned
            && !is_in_store
            && !follows_copy
            && let [live] = &view.copies(id)[..]
        {
            if all_within(&here, logs, job)? {
                return draft.check_not_held(live).map(|()| RestoreAction::Replaces(live.clone()));
            }
            draft.add_notice(Notice::CannotReplace { session: id.clone() });
        }
        match self.known.get(&versions(bundled_logs, job)?[0].provenance) {
            Some(copy) => {
                if copy != id {
                    self.copies.insert(id.clone(), copy.clone());
                }
                already_here()
            }
            None => {
                if differ_in_erased_text(logs, &here, job) {
                    draft.add_notice(Notice::ErasedSecretReturns { session: id.clone() });
                }
                Ok(RestoreAction::Copy(new_id(follows_copy)))
            }
        }
    }
}

fn differ_in_erased_text(logs: &[LogBlob], others: &[LogBlob], job: &Job) -> bool {
    let newest = |logs: &[LogBlob]| logs.first()?.conversation(job).ok();
    let pair = newest(others).and_then(|other| Some((newest(logs)?, other)));
    pair.is_some_and(|(one, other)| {
        one.has_erased_text_of(&other) || other.has_erased_text_of(&one)
    })
}

/// Whether each of `parts` says nothing that one of `wholes` does not.
fn all_within(parts: &[LogBlob], wholes: &[LogBlob], job: &Job) -> Result<bool> {
    let read = |log: &LogBlob| log.check_limits(job).and_then(|()| log.conversation(job));
    let is_start =
        |part: &&LogBlob| wholes.iter().any(|it| it.starts_with(part, job).unwrap_or(false));
    let parts: Vec<_> =
        parts.iter().filter(|part| !is_start(part)).map(read).collect::<Result<_>>()?;
    let wholes = wholes.iter().filter(|_| !parts.is_empty());
    let wholes: Vec<_> = wholes.map(read).collect::<Result<_>>()?;
    Ok(parts.iter().all(|part| wholes.iter().any(|whole| whole.contains_or_has_erased(part))))
}

/// Those of a session's logs that have words of their own. There is at least one.
pub fn versions(bundled_logs: &[BundledLog], job: &Job) -> Result<Vec<IncomingLog>> {
    let (mut versions, mut failure) = (Vec::new(), Error::NothingSelected);
    for bundled in bundled_logs {
        match IncomingLog::survey(bundled, job) {
            Ok(incoming) => incoming.join(&mut versions),
            Err(error @ Error::Unrepairable { .. }) => failure = error,
            Err(error) => return Err(error),
        }
    }
    if versions.is_empty() { Err(failure) } else { Ok(versions) }
}
