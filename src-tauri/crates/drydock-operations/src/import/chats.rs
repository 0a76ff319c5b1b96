//! The chats of other tools on their way in, each with its subagents.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Duplicates, Error, ImportStatus, Job, Notice, Omitted, Phase, Result};
use drydock_catalogue::{Provenance, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::chats::{
    ChatBatch, ChatFinder, ChatFingerprint, ImportCounts, ImportedChats,
};
use drydock_transfer::{TempStore, chats, new_id};
use dsh_home::files;
use dsh_home::registry::{Intent, Slot};
use dsh_log::Header;
use dsh_log::attachment::Reference;
use importers::{Account, Conversation, Source};
use rayon::prelude::*;

use super::ResolvedRequest;
use super::chat_family::{ChatToWrite, FamilyWriter, WrittenChat, WrittenFamily, created_at};
use crate::{marks, rewrite};

pub struct ChatImporter<'a> {
    options: &'a ResolvedRequest,
    writer: FamilyWriter<'a>,
    finder: &'a ChatFinder,
    /// The files in which copies of a chat are looked for.
    files: &'a [PathBuf],
    tally: ImportCounts,
    /// Of every chat that has been read.
    ids: HashSet<String>,
    seen: HashSet<Provenance>,
    /// The copies that say nothing new. Finding them takes a second reading of the files, so this
    /// is None until some chat may be one.
    redundant: Option<HashSet<Provenance>>,
    /// The ids that were asked for and have not turned up.
    awaited: BTreeSet<&'a String>,
    waiting: ChatBatch<WaitingChat>,
    /// These join the plan once it is known that they are not redundant.
    written: Vec<(ChatInfo, Result<WrittenFamily>)>,
    /// The images that the plan already stores.
    images: HashSet<Reference>,
    /// The sessions that it makes or adds to, without subagents.
    roots: HashSet<String>,
}

/// A chat that is not written yet.
struct WaitingChat {
    source: &'static Source,
    chat: Conversation,
    fingerprint: ChatFingerprint,
    info: ChatInfo,
    /// The header of its session, and that session if it exists. An error if it is left out.
    session: Result<(Header, Option<Arc<SessionEntry>>)>,
}

/// What the plan says of a chat, whatever becomes of it.
struct ChatInfo {
    provenance: Provenance,
    title: Option<String>,
    /// Its tool, and the file or the link that it came from.
    origin: String,
    account: Account,
}

impl<'a> ChatImporter<'a> {
    pub(super) fn new(
        draft: &PlanBuilder,
        finder: &'a ChatFinder,
        options: &'a ResolvedRequest,
        files: &'a [PathBuf],
    ) -> Self {
        // A lone log has one chat, and may be too large to read twice for nothing.
        let is_lone_log =
            matches!(files, [file] if file.extension().is_some_and(|it| it == "jsonl"));
        Self {
            options,
            writer: FamilyWriter {
                options,
                // Paths stay whole: the model must find the project's files by them.
                redactor: options.asked.masking.redactor(None),
                temp_store: TempStore::new_in(&draft.env().cache_dir),
                ledger: ImportedChats::of(draft.view),
            },
            finder,
            files: if is_lone_log { &[] } else { files },
            tally: ImportCounts::default(),
            ids: HashSet::new(),
            seen: HashSet::new(),
            redundant: None,
            awaited: options.asked.only.iter().flatten().collect(),
            waiting: ChatBatch::default(),
            written: Vec::new(),
            images: HashSet::new(),
            roots: HashSet::new(),
        }
    }

    /// A file that the user did not name may hold no chat.
    pub fn add_file(&mut self, draft: &mut PlanBuilder, file: &Path, is_named: bool) -> Result<()> {
        let (mut is_empty, place) = (true, files::resolve(file).display().to_string());
        let read =
            chats::read(file, &self.finder.scratch()?, self.options.source, |source, chat| {
                is_empty = false;
                self.add(draft, (source, chat), &place)
            });
        if read.is_err() {
            // The chats before the damage arrive all the same.
            self.find_redundant(draft)?;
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
        self.redundant.get_or_insert_default();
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
        // What becomes of it may depend on a chat that is not in the plan yet.
        let is_related = !self.ids.insert(id.clone()) || chat.is_continuation;
        if is_related || chat.is_subagent {
            self.find_redundant(draft)?;
        }
        if self.options.asked.only.as_ref().is_some_and(|only| !only.contains(&id)) {
            return draft.job.proceed();
        }
        self.awaited.remove(&id);
        let fingerprint = ChatFingerprint::new(id, &chat);
        let provenance = fingerprint.provenance.clone();
        if self.is_redundant(&provenance) || !self.seen.insert(provenance.clone()) {
            // A subagent's records are counted with its parent.
            if !chat.is_subagent {
                self.tally.account.add_as_repeat(&chat.account);
            }
            return Ok(());
        }
        draft.job.report(Phase::Reading, self.seen.len(), self.options.expected())?;
        let title = match &self.options.asked.title {
            Some(title) => Some(marks::typed_title(title)?),
            None => chats::title_of(&chat, self.writer.redactor.as_ref()),
        };
        if is_related {
            self.write_waiting(draft)?;
        }
        let session = self.session_for(draft, &fingerprint, &chat);
        let adds_to_session = matches!(session, Ok((_, Some(_))));
        if adds_to_session {
            self.find_redundant(draft)?;
        }
        let origin = format!("{}: {place}", source.label);
        let info = ChatInfo { provenance, title, origin, account: chat.account.clone() };
        self.waiting.add(chat, |chat| WaitingChat { source, chat, fingerprint, info, session });
        if is_related || adds_to_session || self.waiting.is_full() {
            self.write_waiting(draft)?;
        }
        Ok(())
    }

    fn find_redundant(&mut self, draft: &PlanBuilder) -> Result<()> {
        if self.redundant.is_none() {
            self.redundant = Some(self.finder.redundant_in(self.files, draft.job)?);
        }
        Ok(())
    }

    fn is_redundant(&self, chat: &Provenance) -> bool {
        self.redundant.as_ref().is_some_and(|redundant| redundant.contains(chat))
    }

    /// Writes the waiting chats side by side.
    fn write_waiting(&mut self, draft: &mut PlanBuilder) -> Result<()> {
        let write = |WaitingChat { source, chat, fingerprint, info, session }| {
            let written = session.and_then(|(header, before)| {
                let title = info.title.clone();
                let root = ChatToWrite { chat: &chat, fingerprint, header, title, before };
                let mut family = WrittenFamily::default();
                self.writer.write(draft, source, root, &mut family).map(|()| family)
            });
            (info, written)
        };
        self.written.par_extend(self.waiting.take().into_par_iter().map(write));
        if self.redundant.is_none() {
            return Ok(());
        }
        for (info, family) in std::mem::take(&mut self.written) {
            if self.is_redundant(&info.provenance) {
                self.tally.account.add_as_repeat(&info.account);
                continue;
            }
            draft.attempt(&info.provenance.source_id, info.title.as_deref(), |draft| {
                let WrittenFamily { sessions, tally } = family?;
                self.tally.add(tally);
                self.enter(draft, sessions, info.origin);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn session_for(
        &self,
        draft: &PlanBuilder,
        fingerprint: &ChatFingerprint,
        chat: &Conversation,
    ) -> Result<(Header, Option<Arc<SessionEntry>>)> {
        if let Some(session) = self.session_to_grow(draft, fingerprint)? {
            return Ok((rewrite::sound_header(draft, &session)?, Some(session)));
        }
        let id = &fingerprint.provenance.source_id;
        let cwd = self.options.folder_for(draft, id, chat.folder.as_deref())?;
        Ok((Header::new(new_id(false), created_at(draft, chat), Some(cwd)), None))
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
