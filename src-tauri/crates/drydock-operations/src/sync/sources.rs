//! Where a copy of a session is, and how its finished turns are read.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use drydock_archive::{Blob, LogBlob, MessageSet};
use drydock_backup::sync::{ErasedSecret, Peer, PeerSession, find_erased_secrets};
use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::SessionEntry;
use dsh_home::At;
use dsh_home::files::{self, ScratchFolder};
use dsh_log::Lines;
use dsh_log::erase::{Erased, TextEraser, WhyTextStays};
use parking_lot::Mutex;

use super::SyncContext;

/// The name of a file that has rows of a log as text.
pub const ROWS: &str = "session.jsonl";

#[derive(Clone)]
pub struct CopySource<'a> {
    pub place: CopyPlace<'a>,
    /// Set if it is the other side of a conflict, and so gets another id than its log has.
    pub renaming: Option<ConflictRenaming>,
}

#[derive(Clone)]
pub enum CopyPlace<'a> {
    Here(Arc<SessionEntry>),
    Peer(PeerSession<'a>),
    Deleted,
}

#[derive(Clone)]
pub struct ConflictRenaming {
    /// Of the session and its subagents.
    pub new_ids: Arc<HashMap<String, String>>,
    /// None for those subagents.
    pub title: Option<String>,
}

impl<'a> CopySource<'a> {
    pub fn at(place: CopyPlace<'a>) -> Self {
        Self { place, renaming: None }
    }

    /// The id that its log has.
    pub fn id(&self) -> String {
        match &self.place {
            CopyPlace::Here(entry) => entry.id(),
            CopyPlace::Peer(session) => session.row.facts.id.clone(),
            CopyPlace::Deleted => String::new(),
        }
    }

    pub fn title(&self) -> Option<&str> {
        match &self.place {
            CopyPlace::Here(entry) => entry.summary.title.as_deref(),
            CopyPlace::Peer(session) => session.row.facts.title.as_deref(),
            CopyPlace::Deleted => None,
        }
    }

    pub fn peer(&self) -> Option<&'a Peer> {
        if let CopyPlace::Peer(session) = &self.place { Some(session.peer) } else { None }
    }
}

/// Holds what has been read, for as long as a plan is being made.
#[derive(Default)]
pub struct ReadCopies {
    /// By computer, which is empty for this one, and id.
    messages: Mutex<HashMap<(String, String), Arc<MessageSet>>>,
    scratch: Mutex<Vec<ScratchFolder>>,
}

impl SyncContext<'_> {
    /// As [`Self::unchecked_log_of`], unless it has a secret that has been erased.
    pub fn log_of(&self, source: &CopySource) -> Result<LogBlob> {
        let (id, log) = (source.id(), self.unchecked_log_of(source)?);
        match source.place {
            CopyPlace::Here(_) => self.check_has_none_of(&self.erased.pending, &id, &log.blob)?,
            _ => self.check_has_no_erased_secret(&id, &log.blob)?,
        }
        Ok(log)
    }

    /// Another computer's ends with its last finished turn.
    pub fn unchecked_log_of(&self, source: &CopySource) -> Result<LogBlob> {
        match &source.place {
            CopyPlace::Here(entry) => LogBlob::of_file(&entry.file),
            CopyPlace::Peer(session) => {
                let log = session.log(self.view.get(&source.id()).is_some())?;
                match session.row.facts.progress.as_ref().and_then(|it| it.open_at) {
                    Some(rows) => self.start_of(&log, rows),
                    None => Ok(log),
                }
            }
            CopyPlace::Deleted => Err(Error::NoSession { id: source.id() }),
        }
    }

    pub fn messages_of(&self, source: &CopySource) -> Result<Arc<MessageSet>> {
        let key = (source.peer().map(Peer::name_of_home).unwrap_or_default(), source.id());
        if let Some(known) = self.read.messages.lock().get(&key) {
            return Ok(known.clone());
        }
        let log = self.log_of(source)?;
        let format = log.read(self.job, |it| Ok(it.version()))?;
        if format > dsh_log::FORMAT {
            return Err(Error::NewerFormat { id: source.id(), format });
        }
        let messages = Arc::new(MessageSet::of(&log, self.job)?);
        self.read.messages.lock().insert(key, messages.clone());
        Ok(messages)
    }

    pub fn forget_messages(&self) {
        self.read.messages.lock().clear();
    }

    /// A computer that has erased a secret may have restored it since, so `file` is searched for all.
    pub fn check_has_no_erased_secret(&self, id: &str, file: &Blob) -> Result<()> {
        self.check_has_none_of(&self.erased.all(), id, file)
    }

    fn check_has_none_of(&self, secrets: &[ErasedSecret], id: &str, file: &Blob) -> Result<()> {
        let found = find_erased_secrets(secrets, file, self.job)?;
        if found.is_empty() {
            return Ok(());
        }
        let texts: Vec<_> = found.into_iter().map(|(text, _)| text).collect();
        let bytes = file.start(file.size, self.job)?;
        let is_log = bytes.starts_with(br#"{"type":"session""#);
        check_cannot_be_erased(&texts, id, if is_log { ROWS } else { "" }, &bytes)
    }

    /// `name` is that of a file of the same kind. With none, `text` is plain.
    pub fn check_is_no_erased_secret(&self, id: &str, name: &str, text: &[u8]) -> Result<()> {
        let all = self.erased.done.iter().chain(&self.erased.pending);
        let texts: Vec<_> = all.filter_map(|secret| secret.find_in(text)).collect();
        if texts.is_empty() { Ok(()) } else { check_cannot_be_erased(&texts, id, name, text) }
    }

    /// Its header and its first `rows` rows.
    fn start_of(&self, log: &LogBlob, rows: u64) -> Result<LogBlob> {
        log.check_limits(self.job)?;
        let folder = ScratchFolder::new(&self.env.scratch_dir())?;
        let path = folder.path().join(ROWS);
        let mut out = BufWriter::new(files::create_file(&path)?);
        copy_lines(log, rows.saturating_add(1), &mut out, self.job)?
            .and_then(|()| out.flush())
            .at(&path)?;
        self.read.scratch.lock().push(folder);
        LogBlob::of_file(&path)
    }
}

/// Erasing leaves a text that is part of a path or an id, so that is no reason to wait.
fn check_cannot_be_erased(texts: &[String], id: &str, name: &str, bytes: &[u8]) -> Result<()> {
    match TextEraser::new(texts).erase_in_file(name, bytes) {
        Ok(Erased { bytes: None, obstacle, .. }) if obstacle != Some(WhyTextStays::Damaged) => {
            Ok(())
        }
        _ => Err(Error::HoldsErasedSecret { id: id.to_owned() }),
    }
}

/// The inner error is one of writing.
fn copy_lines(
    log: &LogBlob,
    count: u64,
    out: &mut impl Write,
    job: &Job,
) -> Result<std::io::Result<()>> {
    let encoding = log.encoding(job)?;
    log.blob.read(job, |from| {
        let (mut lines, mut written) = (Lines::new(from, encoding)?, Ok(()));
        for _ in 0..count {
            let Some(line) = lines.next_line()? else { break };
            written =
                written.and_then(|()| out.write_all(line)).and_then(|()| out.write_all(b"\n"));
        }
        Ok(written)
    })
}
