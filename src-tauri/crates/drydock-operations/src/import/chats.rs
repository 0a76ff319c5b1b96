//! The chats of other tools on their way in, each with its subagents.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Duplicates, Error, ImportStatus, Job, Notice, Omitted, Phase, Result};
use drydock_catalogue::{Provenance, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::chats::{ChatFinder, ChatFingerprint, ImportCounts, ImportedChats};
use drydock_transfer::{TempStore, chats, new_id};
use dsh_home::files;
use dsh_home::registry::{Intent, Slot};
use dsh_log::Header;
use dsh_log::attachment::Reference;
use importers::{Conversation, Source};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::ResolvedRequest;
use super::chat_family::{ChatToWrite, FamilyWriter, WrittenChat, WrittenFamily, created_at};
use crate::{marks, rewrite};

/// Chats are written side by side once so many wait, or this much of their text.
const BATCH_CHATS: usize = 64;
const BATCH_BYTES: usize = 4 << 20;

pub struct ChatImporter<'a> {
    options: &'a ResolvedRequest,
    writer: FamilyWriter<'a>,
    /// Where a file is unpacked to be read.
    scratch: PathBuf,
    tally: ImportCounts,
    /// The chats to pass over: those already added, and redundant copies.
    seen: HashSet<Provenance>,
    /// The ids that were asked for and have not turned up.
    awaited: BTreeSet<&'a String>,
    read: usize,
    /// By id, and with the size of their text in all.
    waiting: IndexMap<String, WaitingChat>,
    waiting_bytes: usize,
    /// The images that the plan already stores.
    images: HashSet<Reference>,
    /// The sessions that it makes or adds to, without subagents.
    roots: HashSet<String>,
}

/// A chat that is to become a session, and is not written yet.
struct WaitingChat {
    source: &'static Source,
    chat: Conversation,
    /// The file or the link that it came from.
    place: String,
    fingerprint: ChatFingerprint,
    header: Header,
    title: Option<String>,
    before: Option<Arc<SessionEntry>>,
}

impl<'a> ChatImporter<'a> {
    pub(super) fn new(
        draft: &PlanBuilder,
        finder: &ChatFinder,
        options: &'a ResolvedRequest,
        files: &[PathBuf],
    ) -> Result<Self> {
        // A lone log has one chat, and may be too large to read twice for nothing.
        let is_lone_log =
            matches!(files, [file] if file.extension().is_some_and(|it| it == "jsonl"));
        let files = if is_lone_log { &[] } else { files };
        Ok(Self {
            options,
            writer: FamilyWriter {
                options,
                // Paths stay whole: the model must find the project's files by them.
                redactor: options.asked.masking.redactor(None),
                temp_store: TempStore::new_in(&draft.env().cache_dir),
                ledger: ImportedChats::of(draft.view),
            },
            tally: ImportCounts::default(),
            seen: finder.redundant_in(files, draft.job)?,
            scratch: finder.scratch()?,
            awaited: options.asked.only.iter().flatten().collect(),
            read: 0,
            waiting: IndexMap::new(),
            waiting_bytes: 0,
            images: HashSet::new(),
            roots: HashSet::new(),
        })
    }

    /// A file that the user did not name may hold no chat.
    pub fn add_file(&mut self, draft: &mut PlanBuilder, file: &Path, is_named: bool) -> Result<()> {
        let (mut is_empty, place) = (true, files::resolve(file).display().to_string());
        let read = chats::read(file, &self.scratch.clone(), self.options.source, |source, chat| {
            is_empty = false;
            self.add(draft, (source, chat), &place)
        });
        if read.is_err() {
            // The chats before the damage arrive all the same.
            return self.write_waiting(draft).and(read);
        }
        if is_empty && is_named {
            Err(Error::NoChat { path: file.display().to_string() })
        } else {
            Ok(())
        }
    }

    pub fn add_share(&mut self, draft: &mut PlanBuilder, link: &str) -> Result<()> {
        let (origin, now) = (&draft.env().share_origin, draft.time());
        let fetched = importers::share::fetch(origin, link, now);
        let (source, chat) = fetched.map_err(|error| chats::explain(error, link.as_ref()))?;
        self.add(draft, (source, chat), link)
    }

    pub fn finish(mut self, draft: &mut PlanBuilder) -> Result<()> {
        self.write_waiting(draft)?;
        if self.options.asked.title.is_some() && self.roots.len() > 1 {
            return Err(Error::TitleForMany);
        }
        for id in self.awaited {
            draft.attempt(id, None, |_| Err(Error::NoSession { id: id.clone() }))?;
        }
        let ImportCounts { account, losses, masked, shadowed, abandoned } = self.tally;
        if abandoned > 0 {
            draft.add_notice(Notice::Abandoned { count: abandoned });
        }
        losses
            .into_iter()
            .for_each(|(loss, count)| draft.add_notice(Notice::NotCarried { loss, count }));
        if let count @ 1.. = masked.values().sum() {
            draft.add_notice(Notice::Masked { count });
        }
        if shadowed > 0 {
            draft.add_notice(Notice::Shadowed { count: shadowed });
        }
        let left_out = account.left_out.into_iter();
        let left_out: Vec<_> =
            left_out.map(|(reason, count)| Omitted { reason: reason.into(), count }).collect();
        if let records @ 1.. = account.carried + left_out.iter().map(|it| it.count).sum::<u32>() {
            draft.add_notice(Notice::Accounted { records, carried: account.carried, left_out });
        }
        Ok(())
    }

    fn add(
        &mut self,
        draft: &mut PlanBuilder,
        (source, chat): (&'static Source, Conversation),
        place: &str,
    ) -> Result<()> {
        let id = ChatFingerprint::id_of(source, &chat);
        if self.options.asked.only.as_ref().is_some_and(|only| !only.contains(&id)) {
            return draft.job.proceed();
        }
        self.awaited.remove(&id);
        let fingerprint = ChatFingerprint::new(id.clone(), &chat);
        if !self.seen.insert(fingerprint.provenance.clone()) {
            // A subagent's records are counted with its parent.
            if !chat.is_subagent {
                self.tally.account.add_as_repeat(&chat.account);
            }
            return Ok(());
        }
        self.read += 1;
        draft.job.report(Phase::Reading, self.read, self.options.expected())?;
        let title = match &self.options.asked.title {
            Some(title) => Some(marks::typed_title(title)?),
            None => chats::title_of(&chat, self.writer.redactor.as_ref()),
        };
        // What becomes of it may depend on a chat that is not in the plan yet.
        let mut is_related = chat.is_continuation;
        if is_related || self.waiting.contains_key(&id) {
            self.write_waiting(draft)?;
        }
        draft.attempt(&id, title.clone().as_deref(), |draft| {
            let before = self.session_to_grow(draft, &fingerprint)?;
            let header = match &before {
                Some(session) => rewrite::sound_header(draft, session)?,
                None => {
                    let cwd = self.options.folder_for(draft, &id, chat.folder.as_deref())?;
                    Header::new(new_id(false), created_at(draft, &chat), Some(cwd))
                }
            };
            is_related |= before.is_some();
            self.waiting_bytes += chat.bytes();
            let place = place.to_owned();
            let waiting = WaitingChat { source, chat, place, fingerprint, header, title, before };
            self.waiting.insert(id.clone(), waiting);
            Ok(())
        })?;
        if is_related || self.waiting.len() >= BATCH_CHATS || self.waiting_bytes >= BATCH_BYTES {
            self.write_waiting(draft)?;
        }
        Ok(())
    }

    fn write_waiting(&mut self, draft: &mut PlanBuilder) -> Result<()> {
        let write = |(id, waiting)| {
            let WaitingChat { source, chat, place, fingerprint, header, title, before } = waiting;
            let root =
                ChatToWrite { chat: &chat, fingerprint, header, title: title.clone(), before };
            let mut family = WrittenFamily::default();
            let written = self.writer.write(draft, source, root, &mut family).map(|()| family);
            (id, title, format!("{}: {place}", source.label), written)
        };
        self.waiting_bytes = 0;
        let written: Vec<(String, _, _, _)> =
            Vec::from_iter(std::mem::take(&mut self.waiting)).into_par_iter().map(write).collect();
        for (id, title, origin, family) in written {
            draft.attempt(&id, title.as_deref(), |draft| {
                let WrittenFamily { sessions, tally } = family?;
                self.tally.add(tally);
                self.enter(draft, sessions, origin);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// None if it becomes a new session, and an error if it is left out.
    fn session_to_grow(
        &self,
        draft: &PlanBuilder,
        fingerprint: &ChatFingerprint,
    ) -> Result<Option<Arc<SessionEntry>>> {
        let id = fingerprint.provenance.source_id.clone();
        let status = self.writer.ledger.status(fingerprint, draft.view, draft.job);
        match (status, self.options.asked.duplicates) {
            (ImportStatus::New, _) | (_, Duplicates::Copy) => Ok(None),
            // Another copy in this batch has gone its own way, and neither is to be lost.
            (ImportStatus::Diverged { session } | ImportStatus::Grown { session }, _)
                if draft.is_entering(&session) =>
            {
                Ok(None)
            }
            (ImportStatus::Imported { session }, _) => {
                Err(Error::Duplicate { id, existing: session })
            }
            (ImportStatus::Grown { session }, Duplicates::Append) => {
                let session = draft.session(&session)?;
                draft.check_not_held(&session).map(|()| Some(session))
            }
            (ImportStatus::Grown { session }, _) => Err(Error::ChatGrown { id, existing: session }),
            (ImportStatus::Diverged { session }, _) => {
                Err(Error::ChatDiverged { id, existing: session })
            }
        }
    }

    fn enter(&mut self, draft: &mut PlanBuilder, family: Vec<WrittenChat>, origin: String) {
        let WrittenChat { header, title, before, .. } = &family[0];
        self.roots.insert(header.id.clone());
        draft.add_imported_subject(&header.id, title.clone(), origin);
        if let (None, Some(path)) = (before, header.cwd.clone()) {
            let session = header.id.clone();
            draft.add_intents([Intent::Attach { session, path, title: None, slot: Slot::First }]);
        }
        for mut session in family {
            self.writer.ledger.add(&session.provenance, &session.header.id);
            for (reference, image) in std::mem::take(&mut session.images) {
                if self.images.insert(reference.clone()) && !draft.view.home.has_intact(&reference)
                {
                    let build_fn = Box::new(move |to: &Path, _: &Job| image.extract(to));
                    draft.store_attachment(vec![reference], build_fn);
                }
            }
            session.add_to(draft);
        }
    }
}
