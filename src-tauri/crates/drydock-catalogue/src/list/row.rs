//! One session, joined with what the registry, the queue and DSH say of it.

use std::sync::Arc;

use drydock_base::api::{Cause, FormatAge, Session, SessionKind, Severity};
use dsh_log::FORMAT;
use dsh_log::attachment::Reference;

use crate::{HomeView, SessionEntry, health};

impl HomeView {
    /// The workspace in which DSH shows it. A subagent is where the session that started it is.
    pub fn workspace_of(&self, entry: &Arc<SessionEntry>) -> Option<String> {
        let root = self.root_of(entry);
        let real = root.cwd().and_then(|cwd| self.resolve_folder(cwd));
        match self.membership.workspace(&root.id()) {
            Some(path) if real.as_ref().is_none_or(|real| real == path) => Some(path.to_owned()),
            _ if !self.registry.is_initialised() => real,
            _ => None,
        }
    }

    pub fn row(&self, entry: &Arc<SessionEntry>) -> Session {
        let (id, summary, header) = (entry.id(), &entry.summary, entry.header());
        let findings = health::of_session(self, entry);
        let is_image = |reference: &&_| matches!(reference, Reference::Image { .. });
        Session {
            title: summary.title.clone(),
            masked_title: summary.masked_title.clone(),
            cwd: entry.cwd().map(str::to_owned),
            workspace: self.workspace_of(entry),
            kind: header.map_or(SessionKind::Main, SessionKind::of),
            parent: header.and_then(|header| header.parent.clone()),
            format: summary.format,
            format_age: match summary.format {
                FORMAT if findings.iter().any(|it| it.cause == Cause::FromNewerDsh) => {
                    FormatAge::Newer
                }
                FORMAT => FormatAge::Current,
                ..FORMAT => FormatAge::Old,
                _ => FormatAge::Newer,
            },
            turns: summary.turns,
            bytes: entry.folder.bytes,
            images: summary.attachments.iter().filter(is_image).count() as u32,
            subagents: self.count_subagents(&id) as u32,
            created_at: entry.created_at(),
            updated_at: entry.updated_at(),
            archived: self.membership.is_archived(&id),
            pinned: self.membership.is_pinned(&id),
            tags: self.tags_of(&id).to_vec(),
            imported: !summary.imports.is_empty(),
            in_store: self.is_in_store(&id),
            held: self.presence.bars(entry),
            activity: self.presence.activity(&id),
            pending: self.is_pending(&id),
            trouble: findings
                .iter()
                .map(|finding| finding.severity)
                .max()
                .filter(|worst| *worst > Severity::Harmless),
            repairable: findings
                .iter()
                .any(|finding| finding.repairable && finding.severity > Severity::Harmless),
            needs_repair: findings
                .iter()
                .any(|it| it.repairable && it.severity > Severity::Harmless)
                && !health::needs_no_repair(self, entry),
            has_parent: entry.delegator().is_some_and(|parent| self.get(parent).is_some()),
            revision: format!(
                "{:x}-{:x}-{:x}",
                entry.log.identity, entry.folder.bytes, entry.log.modified
            ),
            id,
        }
    }
}
