//! The chats of other tools on their way in, each with its subagents.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{
    Affected, Duplicates, Error, ImportStatus, Job, Notice, Omitted, Phase, Result,
};
use drydock_catalogue::{Provenance, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::chats::{
    BlockBuilder, ChatFinder, ChatFingerprint, ChatLogWriter, ImportCounts, ImportedChats,
};
use drydock_transfer::{TempEntry, TempStore, chats, each_event, new_id, write_log};
use dsh_home::registry::{Intent, Slot};
use dsh_home::{Location, files, names};
use dsh_log::attachment::Reference;
use dsh_log::{Builder, Header, title};
use importers::{Conversation, Original, Source};
use redact::Redactor;

use super::ResolvedRequest;
use crate::rewrite::LogSource;
use crate::{marks, rewrite};

/// In a session's folder, where its source is kept.
const ORIGINAL: &str = "imported/original";

pub struct ChatImporter<'a> {
    options: &'a ResolvedRequest,
    redactor: Option<Redactor>,
    temp_store: TempStore,
    /// Where a file is unpacked to be read.
    scratch: PathBuf,
    ledger: ImportedChats,
    tally: ImportCounts,
    /// The chats to pass over: those already added, and redundant copies.
    seen: HashSet<Provenance>,
    /// The ids that were asked for and have not turned up.
    awaited: BTreeSet<&'a String>,
    read: usize,
    /// The images that the plan already stores.
    images: HashSet<Reference>,
    /// The sessions that it makes or adds to, without subagents.
    roots: HashSet<String>,
}

/// A session that is written, and not yet in the plan.
struct WrittenChat {
    header: Header,
    title: Option<String>,
    provenance: Provenance,
    /// The session as it is now, if this adds to one.
    before: Option<Arc<SessionEntry>>,
    turns: u32,
    log: TempEntry,
    images: Vec<(Reference, TempEntry)>,
    originals: Vec<(String, TempEntry)>,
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
            // Paths stay whole: the model must find the project's files by them.
            redactor: options.asked.masking.redactor(None),
            temp_store: TempStore::new_in(&draft.env().cache_dir),
            ledger: ImportedChats::of(draft.view),
            tally: ImportCounts::default(),
            seen: finder.redundant_in(files, draft.job)?,
            scratch: finder.scratch()?,
            awaited: options.asked.only.iter().flatten().collect(),
            read: 0,
            images: HashSet::new(),
            roots: HashSet::new(),
        })
    }

    /// A file that the user did not name may hold no chat.
    pub fn add_file(&mut self, draft: &mut PlanBuilder, file: &Path, is_named: bool) -> Result<()> {
        let (mut is_empty, place) = (true, files::resolve(file).display().to_string());
        chats::read(file, &self.scratch.clone(), self.options.source, |source, chat| {
            is_empty = false;
            self.add(draft, (source, &chat), &place)
        })?;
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
        self.add(draft, (source, &chat), link)
    }

    pub fn finish(self, draft: &mut PlanBuilder) -> Result<()> {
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
        (source, chat): (&Source, &Conversation),
        place: &str,
    ) -> Result<()> {
        let id = ChatFingerprint::id_of(source, chat);
        if self.options.asked.only.as_ref().is_some_and(|only| !only.contains(&id)) {
            return draft.job.proceed();
        }
        self.awaited.remove(&id);
        let fingerprint = ChatFingerprint::new(id.clone(), chat);
        if !self.seen.insert(fingerprint.provenance.clone()) {
            return Ok(());
        }
        self.read += 1;
        draft.job.report(Phase::Reading, self.read, self.options.expected())?;
        let title = match &self.options.asked.title {
            Some(title) => Some(marks::typed_title(title)?),
            None => chats::title_of(chat, self.redactor.as_ref()),
        };
        draft.attempt(&id, title.clone().as_deref(), |draft| {
            let before = self.session_to_grow(draft, &fingerprint)?;
            let header = match &before {
                Some(session) => rewrite::sound_header(draft, session)?,
                None => {
                    let cwd = self.options.folder_for(draft, &id, chat.folder.as_deref())?;
                    Header::new(new_id(false), created_at(draft, chat), Some(cwd))
                }
            };
            let mut family = Vec::new();
            let root = ChatToWrite { chat, fingerprint, header, title, before };
            self.write(draft, source, root, &mut family)?;
            self.enter(draft, family, format!("{}: {place}", source.label));
            Ok(())
        })
    }

    /// None if it becomes a new session, and an error if it is left out.
    fn session_to_grow(
        &self,
        draft: &PlanBuilder,
        fingerprint: &ChatFingerprint,
    ) -> Result<Option<Arc<SessionEntry>>> {
        let id = fingerprint.provenance.source_id.clone();
        let status = self.ledger.status(fingerprint, draft.view, draft.job);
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

    /// Adds `member` to `family`, and then its subagents.
    fn write(
        &mut self,
        draft: &PlanBuilder,
        source: &Source,
        member: ChatToWrite,
        family: &mut Vec<WrittenChat>,
    ) -> Result<()> {
        let subagents = self.subagents_of(draft, &member);
        let ChatToWrite { chat, fingerprint, header, title, before } = member;
        let start = before.as_ref().and_then(|session| fingerprint.imported_into(session));
        let (now, encoding) = (draft.time(), draft.view.encoding);
        let label = |title: &Option<String>| title.clone().unwrap_or(source.label.to_owned());
        let written = self.temp_store.keep(|out| {
            let builder = Builder::new(out, encoding, &header)?;
            let blocks = BlockBuilder::new(
                self.redactor.as_ref(),
                self.options.asked.language,
                &mut self.tally,
            );
            let mut writer = ChatLogWriter::new(builder, (source, chat), blocks, now);
            match &before {
                Some(session) => each_event(session, draft.job, |it| writer.carry(it))?,
                None if header.subagent => writer.describe_as_subagent(&label(&title))?,
                None => {}
            }
            for new in subagents.iter().filter(|subagent| subagent.before.is_none()) {
                writer.list_subagent(&new.header.id, new.header.created_at, &label(&new.title));
            }
            writer.write(start.unwrap_or_default())?;
            let ChatLogWriter { mut builder, blocks, turns, .. } = writer;
            if let Some(title) = title.as_ref().filter(|_| before.is_none()) {
                builder.append(title::given_by_user(title, builder.time()))?;
            }
            builder.append(fingerprint.provenance.record(builder.time()))?;
            builder.finish()?;
            Ok::<_, WriteError>((blocks.images, turns))
        });
        let cache = &draft.env().cache_dir;
        let (log, (images, turns)) =
            written.map_err(|stop| stop.explain(&fingerprint.provenance.source_id, cache))?;
        let images = images.into_iter().map(|image| {
            self.temp_store.keep(|out| out.write_all(image.bytes)).map(|it| (image.reference, it.0))
        });
        let images = images.collect::<io::Result<_>>().map_err(|it| Error::io(cache, &it))?;
        let original = chat.original.as_ref().filter(|_| self.options.asked.keep_originals);
        let originals = original.map_or(Ok(Vec::new()), |original| self.keep(original, cache))?;
        self.tally.account.add(&chat.account);
        for (loss, count) in &chat.losses {
            *self.tally.losses.entry((*loss).into()).or_default() += count;
        }
        family.push(WrittenChat {
            title: before.as_ref().map_or(title, |session| session.summary.title.clone()),
            provenance: fingerprint.provenance,
            turns: turns as u32,
            header,
            before,
            log,
            images,
            originals,
        });
        subagents.into_iter().try_for_each(|subagent| self.write(draft, source, subagent, family))
    }

    /// Oldest first, without those that the parent's session has already and that have not grown.
    fn subagents_of<'c>(
        &self,
        draft: &PlanBuilder,
        parent: &ChatToWrite<'c>,
    ) -> Vec<ChatToWrite<'c>> {
        let known = draft.view.children(&parent.header.id);
        let member = |chat: &'c Conversation| {
            let id = format!("{}/{}", parent.fingerprint.provenance.source_id, chat.id);
            let (fingerprint, title) =
                (ChatFingerprint::new(id, chat), chats::title_of(chat, self.redactor.as_ref()));
            let is_known = |session: &str| known.iter().any(|child| child.id() == session);
            let has_its_content = |child: &Arc<SessionEntry>| {
                child.summary.imports.iter().any(|it| it.content == fingerprint.provenance.content)
            };
            let (header, before) = match self.ledger.status(&fingerprint, draft.view, draft.job) {
                ImportStatus::Imported { session } if is_known(&session) => return None,
                ImportStatus::Grown { session } if is_known(&session) => {
                    let before = draft.view.get(&session)?;
                    (before.header()?.clone(), Some(before.clone()))
                }
                // The chat that this one goes on from has brought it.
                ImportStatus::New if known.iter().any(has_its_content) => return None,
                _ => (parent.header.of_subagent(new_id(true), created_at(draft, chat)), None),
            };
            Some(ChatToWrite { chat, fingerprint, header, title, before })
        };
        let mut members: Vec<_> = parent.chat.subagents.iter().filter_map(member).collect();
        members.sort_by_key(|member| member.header.created_at);
        members
    }

    /// Each file to be kept, with its name.
    fn keep(&self, original: &Original, cache: &Path) -> Result<Vec<(String, TempEntry)>> {
        let keep = |name: String, bytes: &mut dyn Read| {
            let kept = self.temp_store.keep(|out| io::copy(bytes, out));
            kept.map(|(piece, _)| (name, piece)).map_err(|error| Error::io(cache, &error))
        };
        let keep_file = |path: &PathBuf| {
            let mut file = File::open(path).map_err(|error| Error::io(path, &error))?;
            keep(names::safe_leaf(names::last_part(&path.to_string_lossy())), &mut file)
        };
        match original {
            Original::Files(paths) => paths.iter().map(keep_file).collect(),
            Original::Records(json) => Ok(vec![keep("records.json".into(), &mut json.as_bytes())?]),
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
            self.ledger.add(&session.provenance, &session.header.id);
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

/// A chat, and the session that it is to be.
struct ChatToWrite<'c> {
    chat: &'c Conversation,
    fingerprint: ChatFingerprint,
    header: Header,
    title: Option<String>,
    before: Option<Arc<SessionEntry>>,
}

impl WrittenChat {
    fn add_to(self, draft: &mut PlanBuilder) {
        let Self { header, log, originals, .. } = self;
        let Some(location) = Location::of(&header) else { return };
        draft.list_session(Affected {
            title: self.title,
            turns: self.turns,
            bytes: log.size,
            source_id: Some(self.provenance.source_id),
            ..Affected::of_header(&header)
        });
        let (id, encoding) = (header.id.clone(), draft.view.encoding);
        match &self.before {
            Some(before) => {
                draft.set_aside(before);
                draft.add_notice(Notice::Appended { session: id });
                let log = LogSource::written(move |out, _, _| Ok(log.copy_to(out)?));
                rewrite::build(draft, before, &header, log, true);
            }
            None => {
                let build_fn = move |folder: &Path, _: &Job| {
                    write_log(folder, encoding, &id, |out| Ok(log.copy_to(out)?))
                };
                draft.build(&header, location, Box::new(build_fn));
            }
        }
        for (name, original) in originals {
            draft.extend_last_build(Box::new(move |folder, _| {
                let file = folder.join(ORIGINAL).join(&name);
                files::remove(&file)?;
                original.extract(&file)
            }));
        }
    }
}

fn created_at(draft: &PlanBuilder, chat: &Conversation) -> u64 {
    let now = draft.time();
    chat.started_at.unwrap_or(now).min(now).try_into().unwrap_or_default()
}
