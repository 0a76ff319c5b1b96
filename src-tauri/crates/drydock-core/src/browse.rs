//! The calls that only look. They write nothing in the home and take no lock.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use dsh_home::{At, Folder, attachments, names};
use dsh_log::FORMAT;
use dsh_log::attachment::Digest;
use rayon::prelude::*;

use crate::api::*;
use crate::catalogue::{self, Scope};
use crate::snapshot::Snapshot;
use crate::{Drydock, health};

impl Drydock {
    pub fn overview(&self, job: &Job) -> Result<Overview> {
        Ok(self.overview_of(&*self.snapshot(job)?))
    }

    pub(crate) fn overview_of(&self, snapshot: &Snapshot) -> Overview {
        let rows = Rows::new(snapshot);
        let entries: Vec<_> = snapshot.sessions().collect();
        let mut sessions: Vec<_> = entries.into_par_iter().map(|entry| rows.row(entry)).collect();
        sessions.sort_by_cached_key(|session| std::cmp::Reverse(session.updated_at));
        let problems = snapshot
            .registry_error
            .iter()
            .chain(&snapshot.contents.problems)
            .chain(&snapshot.queue_errors);
        Overview {
            home: self.env.describe(self.home.folder()),
            dsh: snapshot.presence.status(),
            link: self.link_status_with(&snapshot.presence),
            workspaces: workspaces(snapshot, &sessions),
            sessions,
            pending: snapshot.queue.iter().map(|record| record.view(&self.store)).collect(),
            trash_entries: self.store.trash_ids().unwrap_or_default().len() as u32,
            problems: problems.cloned().chain(snapshot.interruption()).map(Failure::from).collect(),
        }
    }

    pub fn details(&self, id: &str) -> Result<Details> {
        let (snapshot, entry, depth) = self.find_to_read(id)?;
        let (rows, summary) = (Rows::new(&snapshot), &entry.summary);
        let session = rows.row(&entry);
        Ok(Details {
            log_path: entry.file.display().to_string(),
            model: summary.model.clone(),
            goal: summary.goal.clone(),
            agent_preset: summary.needs.agent_preset.clone(),
            tokens: summary.tokens,
            mention: dsh_home::mention(
                &session.id,
                &summary
                    .title
                    .as_deref()
                    .and_then(dsh_log::title::normalise)
                    .unwrap_or(session.id.clone()),
            ),
            findings: health::in_full(&snapshot, &entry),
            children: snapshot.children(&session.id).iter().map(|child| rows.row(child)).collect(),
            pages: depth.index.pages(),
            edition: format!("{:x}", depth.edition),
            outline: depth.index.outline.clone(),
            session,
        })
    }

    /// A stored image, by its attachment id.
    pub fn image(&self, id: &str) -> Result<Image> {
        let missing = || Error::NoAttachment { id: id.to_owned() };
        let path = self.home.image_path(&Digest::from_id(id).ok_or_else(missing)?);
        let bytes = fs::read(&path).if_exists(&path)?.ok_or_else(missing)?;
        Ok(Image { media_type: attachments::image_type(&bytes).ok_or_else(missing)?, bytes })
    }

    /// The home as last seen, which is as it is now while it is being watched.
    pub(crate) fn last_seen(&self, job: &Job) -> Result<Arc<Snapshot>> {
        let latest = self.latest.lock().clone();
        // Whoever has the catalogue is about to say more, and is not worth waiting for.
        let is_behind = self.catalogue.try_lock().is_some_and(|catalogue| catalogue.has_followed());
        match latest {
            Some(latest) if !is_behind => Ok(latest),
            _ => self.refresh(Scope::Only(Vec::new()), job),
        }
    }

    /// A session as it is now, without looking at the others again unless it has come or gone.
    pub(crate) fn find(&self, id: &str) -> Result<(Arc<Snapshot>, Arc<catalogue::Entry>)> {
        let latest = self.latest.lock().clone();
        let known = latest.and_then(|snapshot| Some((snapshot.get(id)?.clone(), snapshot)));
        let snapshot = match known {
            None => self.snapshot(&Job::default())?,
            Some((entry, snapshot)) => match Folder::read(&entry.path) {
                Ok(folder) if folder == entry.folder => snapshot,
                Ok(folder) if folder.current().is_some() => {
                    if let Some(grown) = self.catalogue.lock().follow(&entry.location) {
                        return Ok((snapshot, grown));
                    }
                    self.refresh(Scope::Only(vec![entry.location.clone()]), &Job::default())?
                }
                _ => self.snapshot(&Job::default())?,
            },
        };
        let entry = snapshot.resolve(id)?.clone();
        Ok((snapshot, entry))
    }
}

/// Joins each session with what the registry and the queue say of it.
pub(crate) struct Rows<'a> {
    snapshot: &'a Snapshot,
    listed_in: HashMap<&'a str, &'a str>,
    pinned: HashSet<&'a str>,
    archived: HashSet<&'a str>,
    pending: HashSet<&'a String>,
}

impl<'a> Rows<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let registry = &snapshot.registry;
        let members = registry.workspaces().flat_map(|workspace| {
            workspace.session_ids.iter().map(|id| (id.as_str(), workspace.path.as_str()))
        });
        Self {
            snapshot,
            listed_in: members.collect(),
            pinned: registry.pinned().iter().map(String::as_str).collect(),
            archived: registry.archived().iter().map(String::as_str).collect(),
            pending: snapshot
                .queue
                .iter()
                .flat_map(|record| &record.subjects)
                .map(|subject| &subject.id)
                .collect(),
        }
    }

    pub fn is_archived(&self, id: &str) -> bool {
        self.archived.contains(id)
    }

    pub fn is_pinned(&self, id: &str) -> bool {
        self.pinned.contains(id)
    }

    /// The workspace in which DSH shows it. A subagent is where the session that started it is.
    pub fn workspace(&self, entry: &Arc<catalogue::Entry>) -> Option<String> {
        let root = self.snapshot.root_of(entry);
        let real = root.cwd().and_then(|cwd| self.snapshot.resolve_folder(cwd));
        match self.listed_in.get(root.id().as_str()) {
            Some(path) if real.as_ref().is_none_or(|real| real == path) => Some((*path).to_owned()),
            _ if !self.snapshot.registry.is_initialised() => real,
            _ => None,
        }
    }

    pub fn row(&self, entry: &Arc<catalogue::Entry>) -> Session {
        let (id, summary, header) = (entry.id(), &entry.summary, entry.header());
        let findings = health::of_session(self.snapshot, entry);
        let is_image =
            |reference: &&_| matches!(reference, dsh_log::attachment::Reference::Image { .. });
        Session {
            title: summary.title.clone(),
            cwd: entry.cwd().map(str::to_owned),
            workspace: self.workspace(entry),
            kind: header.map_or(SessionKind::Main, SessionKind::of),
            parent: header.and_then(|header| header.parent.clone()),
            format: summary.format,
            format_age: match summary.format {
                FORMAT => FormatAge::Current,
                ..FORMAT => FormatAge::Old,
                _ => FormatAge::Newer,
            },
            turns: summary.turns,
            bytes: entry.folder.bytes,
            images: summary.attachments.iter().filter(is_image).count() as u32,
            subagents: self
                .snapshot
                .children(&id)
                .iter()
                .filter(|child| child.delegator().is_some())
                .count() as u32,
            created_at: entry.created_at(),
            updated_at: entry.updated_at(),
            archived: self.is_archived(&id),
            pinned: self.is_pinned(&id),
            imported: !summary.imports.is_empty(),
            held: self.snapshot.presence.bars(entry),
            activity: self.snapshot.presence.activity(&id),
            pending: self.pending.contains(&id),
            trouble: findings
                .iter()
                .map(|finding| finding.severity)
                .max()
                .filter(|worst| *worst > Severity::Harmless),
            repairable: findings
                .iter()
                .any(|finding| finding.repairable && finding.severity > Severity::Harmless),
            revision: format!(
                "{:x}-{:x}-{:x}",
                entry.log.identity, entry.folder.bytes, entry.log.modified
            ),
            id,
        }
    }
}

impl SessionKind {
    pub(crate) fn of(header: &dsh_log::Header) -> Self {
        match (header.subagent, &header.parent) {
            (true, _) => Self::Subagent,
            (false, Some(_)) => Self::Fork,
            (false, None) => Self::Main,
        }
    }
}

/// Those of the registry, then those that DSH will make when it first groups the sessions.
fn workspaces(snapshot: &Snapshot, sessions: &[Session]) -> Vec<Workspace> {
    let registered = snapshot
        .registry
        .workspaces()
        .map(|workspace| (workspace.path.as_str(), workspace.title.as_str()));
    let mut titles: indexmap::IndexMap<_, _> = registered.collect();
    for path in sessions.iter().filter_map(|session| session.workspace.as_deref()) {
        titles.entry(path).or_insert_with(|| names::last_part(path));
    }
    let describe = |(path, title): (&str, &str)| Workspace {
        path: path.to_owned(),
        title: title.to_owned(),
        missing: snapshot.resolve_folder(path).is_none(),
    };
    titles.into_iter().map(describe).collect()
}
