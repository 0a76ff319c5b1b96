//! Reads the chats of other AI tools into one neutral [`Conversation`]. It knows nothing of DSH,
//! and never writes to what it reads.
//!
//! A source is one file in `sources`, and one line in [`SOURCES`].

mod account;
mod branch;
mod content;
mod conversation;
mod digest;
mod document;
mod history;
pub mod http;
mod injected;
mod input;
mod json;
mod limits;
mod machine;
pub mod share;
mod sources;
#[cfg(test)]
mod testing;
mod thread;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

pub use self::account::{Account, LossReason};
pub use self::branch::Branch;
pub use self::conversation::{Body, Conversation, Entry, Original, Part, Replaced};
use self::input::Input;
pub use self::json::parse as parse_json;
pub use self::machine::{Machine, Os};
pub use self::sources::{SOURCES, Source};

#[derive(Debug, thiserror::Error)]
pub enum ChatError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("no tool that Drydock knows wrote it")]
    Unrecognised,
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("it is not UTF-8 text")]
    NotUtf8,
    /// Claude.ai's list of the files to download.
    #[error("it holds only download links")]
    OnlyLinks,
    #[error("{0}")]
    Share(share::ShareError),
    /// The receiver asked for no more.
    #[error("stopped")]
    Stopped,
}

pub type Result<T = ()> = std::result::Result<T, ChatError>;

/// Takes each conversation as soon as it is read, so that only one is in memory.
type Sink<'a> = &'a mut dyn FnMut(Conversation) -> Result;

/// Reads a file or an export's ZIP, as `source` or else as its content says. Those conversations
/// that come before an error are still handed over. What must be unpacked goes in `scratch` for
/// the time being, so that folder should be private.
pub fn read(
    path: &Path,
    scratch: &Path,
    source: Option<&'static Source>,
    mut receive: impl FnMut(&'static Source, Conversation) -> Result,
) -> Result {
    let (mut is_recognised, mut unread) = (false, 0);
    Input::each_in(path, scratch, &mut |input| {
        let Some(source) = source.or_else(|| Source::claiming(input)) else {
            return input.fault();
        };
        is_recognised = true;
        (source.read)(input, &mut |chat| {
            limits::check_pieces(chat.pieces)?;
            unread += usize::from(chat.account.has_unread_text && chat.is_silent());
            chat.finish(input.modified_at).map_or(Ok(()), |chat| receive(source, chat))
        })
    })?;
    if unread > 0 {
        let detail = format!("no message can be read in {unread} of its chats");
        return Err(ChatError::Damaged(detail));
    }
    if is_recognised { Ok(()) } else { Err(ChatError::Unrecognised) }
}

/// The tool that wrote a file or an export's ZIP, going by its start alone.
pub fn source_of(path: &Path, scratch: &Path) -> Result<&'static Source> {
    let mut found = None;
    let result = Input::each_in(path, scratch, &mut |input| {
        found = Source::claiming(input);
        if found.is_some() { Err(ChatError::Stopped) } else { input.fault() }
    });
    found.ok_or_else(|| result.err().unwrap_or(ChatError::Unrecognised))
}

/// The files under `folder` that may hold chats, in the order of [`best_first`].
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_worth_entering = |entry: &walkdir::DirEntry| {
        !["node_modules", ".git", "__MACOSX"].iter().any(|name| entry.file_name() == *name)
    };
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let files =
        entries.filter_entry(is_worth_entering).flatten().filter(|it| it.file_type().is_file());
    best_first(
        files
            .map(walkdir::DirEntry::into_path)
            .filter(|file| age_of_storage(file).is_some())
            .collect(),
    )
}

/// Tools leave their older storage on disk, and the newer holds more.
pub fn best_first(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    files.sort_by_cached_key(|file| age_of_storage(file));
    files
}

/// Lower for a kind of file that tools have moved to. None for one that holds no chat.
pub fn age_of_storage(file: &Path) -> Option<usize> {
    const ENDINGS: [&str; 9] =
        [".db", ".sqlite", ".vscdb", ".frames", ".jsonl", ".json", ".zip", ".history.md", ".txt"];
    let name = file.file_name()?.to_string_lossy().to_lowercase();
    // An export's account details are none of Drydock's business.
    let is_passed_over = name.starts_with("._")
        || ["user.json", "users.json"].contains(&&*name)
        || name.contains(".checkpoint.");
    // OpenClaw adds to the name of a session that was reset or deleted.
    let name = name.split_once(".jsonl.").map_or(name.clone(), |(stem, _)| format!("{stem}.jsonl"));
    ENDINGS.iter().position(|ending| name.ends_with(ending)).filter(|_| !is_passed_over)
}
