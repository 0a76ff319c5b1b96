//! Whether a chat has been imported, and how it has changed since.

use std::collections::{HashMap, HashSet};

use drydock_base::api::{ImportStatus, Job};
use drydock_catalogue::{HomeView, Provenance, SessionEntry};
use dsh_log::attachment::Digest;
use dsh_log::{Event, Kind};
use importers::{Body, Branch, Conversation, Source};

use super::abandoned;
use crate::each_event;

/// Enough of a chat to know it again, and any earlier state of it.
pub struct ChatFingerprint {
    pub provenance: Provenance,
    pub is_subagent: bool,
    /// It goes on with another chat of its tool, under a new id.
    pub is_continuation: bool,
    pub first_message: Option<String>,
    /// The digests of earlier files of it, from before a rewind.
    pub former_states: Vec<Digest>,
    /// See [`Conversation::former_id`].
    former_id: Option<String>,
    started_at: Option<u64>,
    /// The ids of its abandoned branches.
    branches: HashSet<String>,
    /// The digests of its subagents.
    subagents: Vec<Digest>,
    /// How many of its entries there are up to the last that says something.
    spoken: usize,
    /// For each entry, the start of the digest that the chat had when that was its last.
    earlier: Vec<u64>,
}

impl ChatFingerprint {
    pub fn id_of(source: &Source, chat: &Conversation) -> String {
        format!("{}:{}", source.name, chat.id)
    }

    pub fn new(id: String, chat: &Conversation) -> Self {
        let mut content = Digest::from(sha2::Sha256::default());
        let earlier = chat.digests().map(|digest| {
            content = digest.into();
            start_of(&content)
        });
        let earlier = earlier.collect();
        // The command that sends a chat to the background is only in the original.
        let says_something = |entry: &importers::Entry| match entry.body {
            Body::Context(_) | Body::Model(_) => false,
            _ => !entry.body.is_command(),
        };
        Self {
            earlier,
            former_id: chat.former_id.as_ref().map(|former| id.replace(&chat.id, former)),
            is_continuation: chat.is_continuation,
            first_message: chat.first_message.clone(),
            former_states: chat.former_states.iter().cloned().map(Digest::from).collect(),
            started_at: chat.started_at.and_then(|time| time.try_into().ok()),
            branches: chat.abandoned.iter().map(Branch::id).collect(),
            subagents: chat
                .subagents
                .iter()
                .flat_map(|it| it.digests().last())
                .map(Digest::from)
                .collect(),
            spoken: chat.entries.iter().rposition(says_something).map_or(0, |last| last + 1),
            is_subagent: chat.is_subagent,
            provenance: Provenance { source_id: id, content },
        }
    }

    /// How many of its entries `session` has, if that has no others.
    pub fn imported_into(&self, session: &SessionEntry) -> Option<usize> {
        let mut imports = session.summary.imports.iter();
        let last = imports.rfind(|it| self.is_of_same_tool(&it.source_id))?;
        let is_own = self.is_continuation || last.source_id == self.provenance.source_id;
        self.length_at(&last.content).filter(|_| is_own)
    }

    /// Whether `session` has its subagents and its abandoned branches too.
    fn has_no_more_beside(&self, session: &SessionEntry, view: &HomeView, job: &Job) -> bool {
        let children = view.children(&session.id());
        let imports = children.iter().flat_map(|child| &child.summary.imports);
        let imported: HashSet<_> = imports.map(|import| &import.content).collect();
        if !self.subagents.iter().all(|subagent| imported.contains(subagent)) {
            return false;
        }
        let mut missing = self.branches.clone();
        let note = |event: Event| {
            abandoned::id_in(&event).inspect(|id| _ = missing.remove(*id));
            Ok(())
        };
        self.branches.is_empty() || each_event(session, job, note).is_err() || missing.is_empty()
    }

    fn is_of_same_tool(&self, id: &str) -> bool {
        id.split(':').next() == self.provenance.source_id.split(':').next()
    }

    /// Whether it has every message of `other`, also the abandoned ones.
    pub(super) fn says_all_of(&self, other: &Self) -> bool {
        let Some(last) = other.spoken.checked_sub(1) else { return false };
        self.earlier.contains(&other.earlier[last]) && self.branches.is_superset(&other.branches)
    }

    /// How many entries it had when its digest was `content`.
    pub(super) fn length_at(&self, content: &Digest) -> Option<usize> {
        let start = start_of(content);
        self.earlier.iter().position(|earlier| *earlier == start).map(|at| at + 1)
    }
}

fn start_of(digest: &Digest) -> u64 {
    u64::from_str_radix(&digest.hex()[..16], 16).unwrap_or_default()
}

/// For each chat that was imported, its sessions, and the digest of what each has of it.
pub struct ImportedChats(HashMap<String, Vec<(String, Digest)>>);

impl ImportedChats {
    pub fn of(view: &HomeView) -> Self {
        let mut ledger = Self(HashMap::new());
        for entry in view.sessions() {
            Provenance::whole_in(&entry).for_each(|import| ledger.add(import, &entry.id()));
        }
        ledger
    }

    pub fn add(&mut self, import: &Provenance, session: &str) {
        let sessions = self.0.entry(import.source_id.clone()).or_default();
        sessions.push((session.to_owned(), import.content.clone()));
    }

    pub fn status(&self, chat: &ChatFingerprint, view: &HomeView, job: &Job) -> ImportStatus {
        let (content, sessions) = (&chat.provenance.content, self.sessions_of(chat, view));
        let has_all = |(session, known): &&&(String, Digest)| {
            known == content
                && view.get(session).is_none_or(|it| chat.has_no_more_beside(&it, view, job))
        };
        if let Some((session, _)) = sessions.iter().find(has_all) {
            return ImportStatus::Imported { session: session.clone() };
        }
        let has_grown = |entry: &std::sync::Arc<SessionEntry>| {
            chat.imported_into(entry).is_some() && is_as_imported(entry, job)
        };
        let entries = sessions.iter().filter_map(|(session, _)| view.get(session));
        match (entries.filter(has_grown).max_by_key(|it| it.summary.events), sessions.last()) {
            (Some(entry), _) => ImportStatus::Grown { session: entry.id() },
            (None, Some((session, _))) => ImportStatus::Diverged { session: session.clone() },
            (None, None) => ImportStatus::New,
        }
    }

    /// A continuation also has the sessions of the chat that it was copied from.
    fn sessions_of(&self, chat: &ChatFingerprint, view: &HomeView) -> Vec<&(String, Digest)> {
        let ids = chat.former_id.iter().chain([&chat.provenance.source_id]);
        let own = ids.filter_map(|id| self.0.get(id)).flatten();
        if !chat.is_continuation {
            return own.collect();
        }
        let is_original = |(session, content): &&(String, Digest)| {
            let created_at = view.get(session).and_then(|it| Some(it.header()?.created_at));
            created_at == chat.started_at && chat.length_at(content).is_some()
        };
        let of_tool = self.0.iter().filter(|(id, _)| chat.is_of_same_tool(id));
        of_tool.flat_map(|(_, sessions)| sessions).filter(is_original).chain(own).collect()
    }
}

/// Nothing has been said or queued in it since it was last imported.
fn is_as_imported(session: &SessionEntry, job: &Job) -> bool {
    let mut is_untouched = false;
    let note = |event: Event| {
        if Provenance::recorded_in(&event).is_some() {
            is_untouched = true;
        } else if event.kind.role().is_some() || event.kind == Kind::InboxSpliced {
            is_untouched = false;
        }
        Ok(())
    };
    each_event(session, job, note).is_ok() && is_untouched
}
