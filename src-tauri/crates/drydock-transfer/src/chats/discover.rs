//! Looks for other tools' chats. A file is read again only when it has changed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use drydock_archive::Bundle;
use drydock_base::api::*;
use drydock_base::{Environment, ScratchSpace};
use drydock_catalogue::{Catalogue, Provenance};
use dsh_log::attachment::Digest;
use importers::{Conversation, Machine, Part, Source};
use parking_lot::Mutex;
use redact::Redactor;

use super::{ChatFingerprint, ImportedChats, copies, explain, files_at, read, title_of};

/// How much of a chat its preview shows.
const PREVIEW_MESSAGES: usize = 60;
const PREVIEW_BYTES: usize = 8000;

pub struct ChatFinder {
    env: Environment,
    catalogue: Arc<Catalogue>,
    scratch: Arc<ScratchSpace>,
    cache: DiscoveryCache,
}

/// What each file held when it was last read.
#[derive(Default)]
struct DiscoveryCache(Mutex<HashMap<PathBuf, Arc<ChatFile>>>);

pub(super) struct ChatFile {
    stamp: ChatFileStamp,
    pub chats: Vec<(DiscoveredChat, ChatFingerprint)>,
    /// The digests of those that its chats bring along.
    pub subagents: Vec<Digest>,
    fault: Option<Error>,
}

/// The size and time of a file, and of the journal that a database keeps its latest writes in.
type ChatFileStamp = [Option<(u64, SystemTime)>; 2];

impl ChatFinder {
    pub fn new(env: &Environment, catalogue: Arc<Catalogue>, scratch: Arc<ScratchSpace>) -> Self {
        Self { env: env.clone(), catalogue, scratch, cache: DiscoveryCache::default() }
    }

    /// A private folder in which chats can be unpacked.
    pub fn scratch(&self) -> Result<PathBuf> {
        self.scratch.path()
    }

    /// The chats in `files` that are not to be imported, since others there say as much.
    pub fn redundant_in(&self, files: &[PathBuf], job: &Job) -> Result<HashSet<Provenance>> {
        Ok(copies::redundant(&self.cache.of_all(files, &self.scratch()?, job)?))
    }

    /// The chats in `paths`, or with none, in every tool's usual places.
    pub fn discover(&self, paths: &[PathBuf], job: &Job) -> Result<Discovery> {
        let view = self.catalogue.view(&job.silent())?;
        let scratch = &self.scratch()?;
        let (mut files, mut discovery) = (Vec::new(), Discovery::default());
        for path in paths {
            let found = files_at(path, scratch, job);
            if found.is_empty() {
                discovery.skipped.extend(why_no_chat(path, scratch, job));
            }
            files.extend(found);
        }
        if paths.is_empty() {
            files = self.env.machine.chat_files();
            let projects = view.registry.workspaces().map(|it| Path::new(&it.path));
            files.extend(projects.filter_map(Machine::chat_file_in));
        }
        let mut chat_files = self.cache.of_all(&files, scratch, job)?;
        if paths.is_empty() {
            let chats = chat_files.iter().flat_map(|(_, chat_file)| &chat_file.chats);
            let projects = chats.filter_map(|(chat, _)| chat.folder.as_deref()).map(Path::new);
            let projects = projects.collect::<HashSet<_>>().into_iter();
            let more = projects.filter_map(Machine::chat_file_in).filter(|it| !files.contains(it));
            chat_files.extend(self.cache.of_all(&more.collect::<Vec<_>>(), scratch, job)?);
        }

        let (ledger, mut seen) = (ImportedChats::of(&view), copies::redundant(&chat_files));
        for (file, chat_file) in &chat_files {
            for (chat, fingerprint) in
                chat_file.chats.iter().filter(|(_, it)| seen.insert(it.provenance.clone()))
            {
                discovery.found.push(DiscoveredChat {
                    status: ledger.status(fingerprint, &view, job),
                    folder_exists: chat
                        .folder
                        .as_deref()
                        .is_some_and(|it| view.resolve_folder(it).is_some()),
                    ..chat.clone()
                });
            }
            let skipped = |fault| Skipped::new(&file.display().to_string(), None, fault);
            discovery.skipped.extend(chat_file.fault.clone().map(skipped));
        }
        discovery.found.sort_by_key(|chat| std::cmp::Reverse(chat.updated_at));
        Ok(discovery)
    }

    /// Whether `path` is for [`Self::discover`], rather than an archive of DSH's sessions.
    pub fn holds_chats(&self, path: &Path, job: &Job) -> bool {
        self.scratch().is_ok_and(|scratch| !files_at(path, &scratch, job).is_empty())
            && !(path.is_dir() && Bundle::is_at(path, job))
    }

    /// The first prompts and replies of the chat `id` in `path`, with secrets masked.
    pub fn preview_chat(&self, path: &Path, id: &str, job: &Job) -> Result<Vec<TranscriptEntry>> {
        let mut preview = None;
        let result = read(path, &self.scratch()?, None, |source, chat| {
            preview = (ChatFingerprint::id_of(source, &chat) == id).then(|| opening_of(&chat));
            if preview.is_some() { Err(Error::Cancelled) } else { job.proceed() }
        });
        preview.ok_or_else(|| result.err().unwrap_or(Error::NoSession { id: id.to_owned() }))
    }
}

impl DiscoveryCache {
    fn of_all(
        &self,
        files: &[PathBuf],
        scratch: &Path,
        job: &Job,
    ) -> Result<Vec<(PathBuf, Arc<ChatFile>)>> {
        let size = |file: &PathBuf| file.metadata().map_or(0, |found| found.len());
        let look = |file: &PathBuf| Ok((file.clone(), self.of(file, scratch, job)?));
        job.map_in_parallel(Phase::Reading, files, size, look)?.into_iter().collect()
    }

    fn of(&self, file: &Path, scratch: &Path, job: &Job) -> Result<Arc<ChatFile>> {
        let real = dsh_home::files::resolve(file);
        let stamp = [format!("{}-wal", real.display()).into(), real].map(|file: PathBuf| {
            let metadata = file.metadata().ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        });
        if let Some(known) = self.0.lock().get(file).filter(|known| known.stamp == stamp) {
            return Ok(known.clone());
        }
        let (mut chats, mut subagents) = (Vec::new(), Vec::new());
        let result = read(file, scratch, None, |source, chat| {
            chats.push(describe(file, source, &chat));
            add_subagents(&chat, &mut subagents);
            job.proceed()
        });
        job.proceed()?;
        // Tools keep other files among their chats.
        let fault = result.err().filter(|error| !matches!(error, Error::NoChat { .. }));
        let chat_file = Arc::new(ChatFile { stamp, chats, subagents, fault });
        self.0.lock().insert(file.to_owned(), chat_file.clone());
        Ok(chat_file)
    }
}

/// For a file that the user named, unless it holds DSH's own sessions.
fn why_no_chat(path: &Path, scratch: &Path, job: &Job) -> Option<Skipped> {
    if path.is_dir() || Bundle::is_at(path, job) {
        return None;
    }
    let error = explain(importers::source_of(path, scratch).err()?, path);
    Some(Skipped::new(&path.display().to_string(), None, error))
}

fn add_subagents(chat: &Conversation, digests: &mut Vec<Digest>) {
    for subagent in &chat.subagents {
        digests.extend(subagent.digests().last().map(Digest::from));
        add_subagents(subagent, digests);
    }
}

fn describe(
    file: &Path,
    source: &Source,
    chat: &Conversation,
) -> (DiscoveredChat, ChatFingerprint) {
    let id = ChatFingerprint::id_of(source, chat);
    let times = chat.entries.iter().filter_map(|entry| entry.time).chain(chat.started_at);
    let candidate = DiscoveredChat {
        id: id.clone(),
        source: ChatSource::of(source),
        path: file.to_owned(),
        title: title_of(chat, Some(&Redactor::new(redact::RedactOptions::default()))),
        folder: chat.folder.clone(),
        folder_exists: false,
        messages: chat.messages() as u32,
        bytes: chat.bytes() as u64,
        updated_at: times.max().unwrap_or_default(),
        status: ImportStatus::New,
    };
    (candidate, ChatFingerprint::new(id, chat))
}

fn opening_of(chat: &Conversation) -> Vec<TranscriptEntry> {
    let redactor = Redactor::new(redact::RedactOptions::default());
    let shown = |text: &str| {
        let text = redactor.mask(text);
        let start = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
        format!("{start}{}", if start.len() < text.len() { "…" } else { "" })
    };
    let mut turn = 0;
    let messages = chat.entries.iter().enumerate().filter_map(|(at, entry)| {
        let attachments = Vec::new();
        let body = match &entry.body {
            importers::Body::Prompt(parts) => {
                turn += 1;
                let text = parts.iter().filter_map(Part::text).collect::<Vec<_>>().join("\n");
                EntryBody::User { text: shown(&text), attachments }
            }
            importers::Body::Reply(text) => EntryBody::Assistant { text: shown(text), attachments },
            _ => return None,
        };
        let time = entry.time.or(chat.started_at).unwrap_or_default();
        Some(TranscriptEntry { key: at.to_string(), turn, time, hidden: false, tokens: None, body })
    });
    messages.take(PREVIEW_MESSAGES).collect()
}
