//! Plans the return of each session in a backup: as it was, or rewritten for this home.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use drydock_archive::Bundle;
use drydock_backup::manifest::SavedSession;
use drydock_base::api::{Error, Job, Notice, Phase, Result};
use drydock_journal::{PlanBuilder, StepKind};
use drydock_transfer::{IncomingLog, TempStore, new_id};
use dsh_home::Location;
use dsh_log::FORMAT;

use super::conflicts::{ConflictResolver, RestoreAction, versions};
use super::{RestoreSource, can_provide, exact, provide};
use crate::import::{ImportOptions, SessionImport, add_attachments, has_lost_image};

/// A session that the sidebar is to show, and what its backup says of it.
pub struct RestoredSession {
    pub id: String,
    pub row: SavedSession,
    pub backup: PathBuf,
}

pub struct SessionRestorer<'a> {
    pub placed: Vec<RestoredSession>,
    /// The sessions that come back with the SQLite store.
    stored: &'a HashSet<String>,
    resolver: ConflictResolver,
}

/// One backup's share of the work.
struct RestoreBatch<'a> {
    source: &'a RestoreSource<'a>,
    bundle: Bundle,
    copies: Arc<HashMap<String, String>>,
    store: TempStore,
}

impl<'a> SessionRestorer<'a> {
    pub fn new(draft: &PlanBuilder, replaces: bool, stored: &'a HashSet<String>) -> Self {
        Self { placed: Vec::new(), stored, resolver: ConflictResolver::new(draft, replaces) }
    }

    pub fn add(&mut self, draft: &mut PlanBuilder, source: &RestoreSource) -> Result<()> {
        let rows = parents_first(&source.manifest().sessions, &source.sessions);
        let mut actions = Vec::new();
        for (done, row) in rows.iter().enumerate() {
            draft.job.report(Phase::Reading, done, rows.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                actions.push((
                    *row,
                    self.resolver.decide(draft, row, &source.verified.bundled_logs(row))?,
                ));
                Ok(())
            })?;
        }
        // A parent names its subagents, so all ids are settled first.
        let copies = Arc::new(std::mem::take(&mut self.resolver.copies));
        let store = TempStore::new_in(&draft.env().cache_dir);
        let batch = RestoreBatch { source, bundle: source.verified.bundle(), copies, store };
        for (done, (row, action)) in actions.iter().enumerate() {
            draft.job.report(Phase::Checking, done, actions.len())?;
            draft.attempt(&row.facts.id, row.facts.title.as_deref(), |draft| {
                self.bring(draft, &batch, row, action)
            })?;
        }
        // A session that is here may have lost its attachments.
        let planned: BTreeSet<_> = draft.stored_attachments().flatten().cloned().collect();
        let references = rows.iter().flat_map(|row| &row.facts.attachments);
        let before = draft.stored_attachments().len();
        add_attachments(
            draft,
            &batch.bundle,
            references.filter(|it| !planned.contains(it)).cloned().collect(),
        );
        let count = (draft.stored_attachments().len() - before) as u32;
        if count > 0 && actions.is_empty() {
            draft.add_notice(Notice::AttachmentsRestored { count });
        }
        Ok(())
    }

    fn bring(
        &mut self,
        draft: &mut PlanBuilder,
        batch: &RestoreBatch,
        row: &SavedSession,
        action: &RestoreAction,
    ) -> Result<()> {
        let (source, facts) = (batch.source, &row.facts);
        let (id, is_copy) = match action {
            RestoreAction::Copy(id) => (id.clone(), true),
            _ => (facts.id.clone(), false),
        };
        let cwd = match action {
            // It may have been moved since.
            RestoreAction::Replaces(live) if live.cwd().is_some() => live.cwd().map(str::to_owned),
            _ => facts.cwd.as_deref().map(|cwd| source.place(cwd)),
        };
        let is_trusted = source.is_trusted && !is_copy;
        // DSH fails every turn that sends a lost image, so such a log is written anew.
        let needs_mending = has_lost_image(draft, &row.lacks)
            && cwd.as_ref().is_some_and(|folder| can_provide(draft, source, folder));
        let is_exact = is_trusted
            && cwd == facts.cwd
            && !needs_mending
            && exact::is_possible(draft, source, row)?;
        let imports = if is_exact { Vec::new() } else { batch.rewrite(draft, row, &id, &cwd)? };
        // In the user's own backup, a folder that was of no use then comes back as it was.
        let folder = imports.first().map_or(cwd.clone(), |it| it.header().cwd.clone());
        if let Some(path) = folder.filter(|folder| !provide(draft, source, folder))
            && !(is_exact && source.is_own && !source.is_of_another_os())
        {
            return Err(Error::MappingNeeded { id: facts.id.clone(), path });
        }

        let location = imports
            .first()
            .and_then(|it| Location::of(it.header()))
            .unwrap_or(row.location.clone());
        if let RestoreAction::Replaces(live) = action {
            draft.set_aside(live);
            draft.add_notice(Notice::Replaced { session: id.clone() });
        } else if draft.view.contents.without_log.contains_key(&location) {
            draft.set_aside_other(StepKind::Session, &location, &id)?;
        }
        if let Some(preset) = facts
            .preset
            .clone()
            .filter(|it| is_trusted && !source.brings_presets && draft.view.lacks_preset(it))
        {
            draft.add_notice(Notice::PresetNeeded { session: id.clone(), preset });
        }
        if row.in_store && (is_copy || !self.stored.contains(&id)) {
            draft.add_notice(Notice::LogIsStale { session: id.clone() });
        }
        let mut shown: Vec<_> = imports
            .iter()
            .filter(|it| !it.header().subagent)
            .map(|it| it.header().id.clone())
            .collect();
        if is_exact {
            exact::add(draft, source, row);
            if facts.corrupt {
                draft.add_notice(Notice::RestoredDamaged { session: id.clone() });
            }
            if facts.delegator.is_none() {
                shown.push(id);
            }
        }
        imports.into_iter().for_each(|import| import.add_to(draft));
        for id in shown {
            draft.add_subject(&id, facts.title.as_deref());
            if id != facts.id || !matches!(action, RestoreAction::Replaces(_)) {
                self.placed.push(RestoredSession {
                    id,
                    row: row.clone(),
                    backup: source.verified.backup.path.clone(),
                });
            }
        }
        Ok(())
    }
}

impl RestoreBatch<'_> {
    /// The session as `id`, and then any older generation of it that has words of its own.
    fn rewrite(
        &self,
        draft: &PlanBuilder,
        row: &SavedSession,
        id: &str,
        cwd: &Option<String>,
    ) -> Result<Vec<SessionImport>> {
        let source = self.source;
        let follows_copy =
            row.facts.delegator.as_ref().is_some_and(|it| self.copies.contains_key(it));
        let prepare = |(at, incoming): (usize, IncomingLog)| {
            let id = if at == 0 { id.to_owned() } else { new_id(false) };
            let is_copy = id != row.facts.id;
            let is_trusted = source.is_trusted && !is_copy;
            let own = incoming.header.cwd.as_deref().map(|cwd| source.place(cwd));
            let options = ImportOptions {
                cwd: cwd.clone().or(own).or(source.workspace()),
                title: None,
                stands_alone: at > 0 || is_copy && !follows_copy,
                new_ids: self.copies.clone(),
                children: children(source, &incoming, draft.job),
                extras: if is_trusted { exact::extras(source, row) } else { Vec::new() },
                by_sync: None,
                is_trusted,
                id,
            };
            SessionImport::prepare(draft, &self.bundle, &Arc::new(incoming), options, &self.store)
        };
        versions(&source.verified.bundled_logs(row), draft.job)?
            .into_iter()
            .enumerate()
            .map(prepare)
            .collect()
    }
}

/// The rows of the sessions `ids`, each after its parent.
fn parents_first<'a>(rows: &'a [SavedSession], ids: &HashSet<String>) -> Vec<&'a SavedSession> {
    let by_id: HashMap<_, _> = rows.iter().map(|row| (&row.facts.id, row)).collect();
    // Bounded, since damaged headers can name each other as parents.
    let line = |row: &'a SavedSession| {
        std::iter::successors(Some(row), |row| by_id.get(row.facts.delegator.as_ref()?).copied())
            .take(64)
    };
    let mut wanted: Vec<_> = rows.iter().filter(|row| ids.contains(&row.facts.id)).collect();
    // Of two folders with one id, the fuller keeps it.
    wanted.sort_by_cached_key(|row| (line(row).count(), std::cmp::Reverse(row.facts.turns)));
    wanted
}

/// Only an old log needs to be told of its subagents.
fn children(source: &RestoreSource, parent: &IncomingLog, job: &Job) -> Vec<dsh_log::Child> {
    let is_child = |row: &&SavedSession| {
        parent.header.version < FORMAT && row.facts.delegator.as_ref() == Some(&parent.header.id)
    };
    let rows = source.manifest().sessions.iter().filter(is_child);
    rows.filter_map(|row| {
        versions(&source.verified.bundled_logs(row), job).ok()?.swap_remove(0).child
    })
    .collect()
}
