//! The chats of other tools: finding them, and writing one as a DSH log.

mod abandoned;
mod batch;
pub mod beside_sessions;
mod blocks;
mod copies;
mod discover;
mod fit;
mod images;
mod status;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use drydock_archive::{Bundle, BundleLayout};
use drydock_base::api::{Error, Job, Result};
use dsh_log::title;
use importers::share::ShareError;
use importers::{Conversation, Source};
use redact::Redactor;

pub use self::batch::ChatBatch;
pub use self::blocks::{BlockBuilder, ImportCounts};
pub use self::discover::ChatFinder;
pub use self::images::ChatImage;
pub use self::status::{ChatFingerprint, ImportedChats};
pub use self::writer::ChatLogWriter;

/// Reads `path`, and hands each chat to `receive` until that fails.
pub fn read(
    path: &Path,
    scratch: &Path,
    source: Option<&'static Source>,
    mut receive: impl FnMut(&'static Source, Conversation) -> Result<()>,
) -> Result<()> {
    // The next batch is read while this one is in use, and no third waits in memory.
    let (sender, batches) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        let reading = scope.spawn(move || {
            let mut batch = ChatBatch::default();
            let send = |chats| sender.send(chats).map_err(|_| importers::ChatError::Stopped);
            let read = importers::read(path, scratch, source, |source, chat| {
                batch.add(chat, |chat| (source, chat));
                if batch.is_full() { send(batch.take()) } else { Ok(()) }
            });
            read.and(send(batch.take()))
        });
        let received =
            batches.into_iter().flatten().try_for_each(|(source, chat)| receive(source, chat));
        let read = reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        received.and(read.map_err(|error| explain(error, path)))
    })
}

/// The files at `path` that hold other tools' chats, or that may and cannot be read.
pub fn files_at(path: &Path, scratch: &Path, job: &Job) -> Vec<PathBuf> {
    let may_hold_chats = |file: &PathBuf| match importers::source_of(file, scratch) {
        Ok(_) => true,
        Err(importers::ChatError::Damaged(_)) => !Bundle::is_zip(file) && !Bundle::is_at(file, job),
        Err(importers::ChatError::TooLarge(_) | importers::ChatError::NotUtf8) => {
            !Bundle::is_at(file, job)
        }
        Err(importers::ChatError::Io(error)) => {
            file != path && error.kind() == std::io::ErrorKind::PermissionDenied
        }
        Err(_) => false,
    };
    // DSH's side comes first: the project files in an export may hold anything.
    let is_dshs = |path: &Path| Bundle::is_zip(path) && Bundle::is_at(path, job);
    let files = if path.is_dir() {
        BundleLayout::without_dshs_files(path, importers::files_in(path), job)
    } else if is_dshs(path) {
        return Vec::new();
    } else {
        vec![path.to_owned()]
    };
    let files = files.into_iter().take_while(|_| !job.is_cancelled());
    files.filter(|file| (file == path || !is_dshs(file)) && may_hold_chats(file)).collect()
}

/// Masked before it is cut, since half a secret is no longer known as one.
pub fn title_of(chat: &Conversation, redactor: Option<&Redactor>) -> Option<String> {
    let title = chat.title.as_deref()?;
    title::normalise(&redactor.map_or(title.into(), |redactor| redactor.mask(title)))
}

/// `place` is the file or the link that was being read.
pub fn explain(error: importers::ChatError, place: &Path) -> Error {
    let path = place.display().to_string();
    match error {
        importers::ChatError::Io(error) => Error::io(place, &error),
        importers::ChatError::Unrecognised => Error::NoChat { path },
        importers::ChatError::Damaged(detail) => Error::UnreadableChat { path, detail },
        importers::ChatError::TooLarge(detail) => Error::TooLarge { path, detail },
        importers::ChatError::NotUtf8 => Error::NotUtf8 { path },
        importers::ChatError::OnlyLinks => Error::OnlyDownloadLinks { path },
        importers::ChatError::Stopped => Error::Cancelled,
        importers::ChatError::Share(fault) => match fault {
            ShareError::NotALink => Error::NotAShare { link: path },
            ShareError::Unavailable(detail) => Error::ShareUnavailable { link: path, detail },
            ShareError::Blank => Error::ShareBlank { link: path },
            ShareError::RateLimited => Error::ShareRateLimited,
            ShareError::Unreachable(detail) => Error::ShareUnreachable { link: path, detail },
        },
    }
}
