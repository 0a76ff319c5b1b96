//! Writes one chat and its subagents as logs, which then wait to join a plan.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_archive::WriteError;
use drydock_base::api::{Affected, Error, ImportStatus, Job, Notice, Result};
use drydock_catalogue::{Provenance, SessionEntry};
use drydock_journal::PlanBuilder;
use drydock_transfer::chats::{
    BlockBuilder, ChatFingerprint, ChatLogWriter, ImportCounts, ImportedChats,
};
use drydock_transfer::{TempEntry, TempStore, chats, each_event, new_id, write_log};
use dsh_home::{Location, files, names};
use dsh_log::attachment::Reference;
use dsh_log::{Builder, Header, title};
use importers::{Conversation, Original, Source};
use redact::Redactor;

use super::ResolvedRequest;
use crate::rewrite::{self, LogSource};

/// In a session's folder, where its source is kept.
const ORIGINAL: &str = "imported/original";

pub struct FamilyWriter<'a> {
    pub options: &'a ResolvedRequest,
    pub redactor: Option<Redactor>,
    pub temp_store: TempStore,
    pub ledger: ImportedChats,
}

/// A chat, and the session that it is to be.
pub struct ChatToWrite<'c> {
    pub chat: &'c Conversation,
    pub fingerprint: ChatFingerprint,
    pub header: Header,
    pub title: Option<String>,
    pub before: Option<Arc<SessionEntry>>,
}

#[derive(Default)]
pub struct WrittenFamily {
    /// The chat itself comes first.
    pub sessions: Vec<WrittenChat>,
    pub tally: ImportCounts,
}

/// A session that is written, and not yet in the plan.
pub struct WrittenChat {
    pub header: Header,
    pub title: Option<String>,
    pub provenance: Provenance,
    /// The session as it is now, if this adds to one.
    pub before: Option<Arc<SessionEntry>>,
    turns: u32,
    log: TempEntry,
    pub images: Vec<(Reference, TempEntry)>,
    originals: Vec<(String, TempEntry)>,
}

impl FamilyWriter<'_> {
    /// Adds `member` to `family`, and then its subagents.
    pub fn write(
        &self,
        draft: &PlanBuilder,
        source: &Source,
        member: ChatToWrite,
        family: &mut WrittenFamily,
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
                &mut family.tally,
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
        family.tally.account.add(&chat.account);
        for (loss, count) in &chat.losses {
            *family.tally.losses.entry((*loss).into()).or_default() += count;
        }
        family.sessions.push(WrittenChat {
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
}

impl WrittenChat {
    pub fn add_to(self, draft: &mut PlanBuilder) {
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

pub fn created_at(draft: &PlanBuilder, chat: &Conversation) -> u64 {
    let now = draft.time();
    chat.started_at.unwrap_or(now).min(now).try_into().unwrap_or_default()
}
