//! The chats of other tools: finding them, and writing one as a DSH log.

mod abandoned;
mod blocks;
mod copies;
mod discover;
mod fit;
mod images;
mod scribe;
mod standing;

use std::path::{Path, PathBuf};

use dsh_log::title;
use importers::share::Fault;
use importers::{Conversation, Source};
use redact::Redactor;

pub use self::blocks::{Blocks, Tally};
pub use self::discover::Sightings;
pub use self::images::Image;
pub use self::scribe::Scribe;
pub use self::standing::{Fingerprint, Ledger};
use crate::api::{Error, Job, Result};
use crate::archive::{Bundle, Layout};

/// Reads `path`, and hands each chat to `receive` until that fails.
pub fn read(
    path: &Path,
    scratch: &Path,
    source: Option<&'static Source>,
    mut receive: impl FnMut(&'static Source, Conversation) -> Result<()>,
) -> Result<()> {
    let mut stop = None;
    let result = importers::read(path, scratch, source, |source, chat| {
        stop = receive(source, chat).err();
        if stop.is_some() { Err(importers::Error::Stopped) } else { Ok(()) }
    });
    stop.map_or_else(|| result.map_err(|error| explain(error, path)), Err)
}

/// The files at `path` that hold other tools' chats, or that may and cannot be read.
pub fn files_at(path: &Path, scratch: &Path, job: &Job) -> Vec<PathBuf> {
    let may_hold_chats = |file: &PathBuf| match importers::source_of(file, scratch) {
        Ok(_) => true,
        Err(importers::Error::Damaged(_)) => !Bundle::is_zip(file) && !Bundle::is_at(file, job),
        Err(importers::Error::TooLarge(_) | importers::Error::NotUtf8) => !Bundle::is_at(file, job),
        Err(importers::Error::Io(error)) => {
            file != path && error.kind() == std::io::ErrorKind::PermissionDenied
        }
        Err(_) => false,
    };
    // DSH's side comes first: the project files in an export may hold anything.
    let is_dshs = |path: &Path| Bundle::is_zip(path) && Bundle::is_at(path, job);
    let files = match path.is_dir() {
        true => Layout::without_dshs_files(path, importers::files_in(path), job),
        false if is_dshs(path) => return Vec::new(),
        false => vec![path.to_owned()],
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
pub fn explain(error: importers::Error, place: &Path) -> Error {
    let path = place.display().to_string();
    match error {
        importers::Error::Io(error) => Error::io(place, &error),
        importers::Error::Unrecognised => Error::NoChat { path },
        importers::Error::Damaged(detail) => Error::UnreadableChat { path, detail },
        importers::Error::TooLarge(detail) => Error::TooLarge { path, detail },
        importers::Error::NotUtf8 => Error::NotUtf8 { path },
        importers::Error::OnlyLinks => Error::OnlyDownloadLinks { path },
        importers::Error::Stopped => Error::Cancelled,
        importers::Error::Share(fault) => match fault {
            Fault::NotALink => Error::NotAShare { link: path },
            Fault::Unavailable(detail) => Error::ShareUnavailable { link: path, detail },
            Fault::Blank => Error::ShareBlank { link: path },
            Fault::RateLimited => Error::ShareRateLimited,
            Fault::Unreachable(detail) => Error::ShareUnreachable { link: path, detail },
        },
    }
}
