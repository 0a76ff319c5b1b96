//! What the user has kept and dropped of one session's notes, and its tags: one file, in the home.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dsh_home::{Home, files, names};
use serde::{Deserialize, Serialize};

use crate::api::{Error, NoteKind, Result};
use crate::versioned;

const FOLDER: &str = "drydock/notes";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionNotes {
    pub session: String,
    /// Where the session was, for when it is in the trash.
    pub folder: Option<String>,
    pub kept: Vec<StoredNote>,
    /// The gists of those that are not to be suggested again.
    pub dropped: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// How often each tag, in lower case, has been taken off. Sync tells the later state by it.
    #[serde(default, rename = "tagRemovals", skip_serializing_if = "BTreeMap::is_empty")]
    pub tag_removals: BTreeMap<String, u32>,
}

impl versioned::FileFormat for SessionNotes {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredNote {
    /// Of the words as they were said. Editing does not change it.
    pub gist: String,
    pub kind: NoteKind,
    pub text: String,
    pub key: String,
    pub turn: u32,
}

/// Relative to the home.
pub fn name_of(session: &str) -> PathBuf {
    Path::new(FOLDER).join(format!("{}.json", names::id_segment(session)))
}

/// Whether `path`, relative to a home, is where a session's notes belong.
pub fn is_notes_file(path: &Path) -> bool {
    path.parent() == Some(FOLDER.as_ref())
}

pub fn path_of(home: &Home, session: &str) -> PathBuf {
    home.root().join(name_of(session))
}

/// Letter case does not tell two tags apart.
pub fn is_same_tag(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

impl SessionNotes {
    /// Empty if the session has none yet.
    pub fn of(home: &Home, session: &str) -> Result<Self> {
        let stored: Self = versioned::read(&path_of(home, session))?.unwrap_or_default();
        Ok(Self { session: session.to_owned(), ..stored })
    }

    /// Returns whether it is new.
    pub fn add_tag(&mut self, tag: &str) -> bool {
        let is_new = !self.tags.iter().any(|known| is_same_tag(known, tag));
        if is_new {
            self.tags.push(tag.to_owned());
            self.tags.sort();
        }
        is_new
    }

    /// Returns whether it had it.
    pub fn remove_tag(&mut self, tag: &str) -> bool {
        let had_it = self.tags.extract_if(.., |known| is_same_tag(known, tag)).count() > 0;
        if had_it {
            let count = self.tag_removals.entry(tag.to_lowercase()).or_default();
            *count = count.saturating_add(1);
        }
        had_it
    }

    /// A tag of either stays, unless the other has taken it off more often.
    pub fn join_tags(&mut self, other: &Self) {
        let removals =
            |notes: &Self, tag: &str| notes.tag_removals.get(&tag.to_lowercase()).copied();
        let mut own = std::mem::take(&mut self.tags);
        own.retain(|tag| removals(self, tag) >= removals(other, tag));
        self.tags = own;
        for tag in &other.tags {
            if removals(other, tag) >= removals(self, tag) {
                self.add_tag(tag);
            }
        }
        for (tag, count) in &other.tag_removals {
            let own = self.tag_removals.entry(tag.clone()).or_default();
            *own = (*own).max(*count);
        }
    }

    /// Of the notes that the user has kept or dropped.
    pub fn gists(&self) -> impl Iterator<Item = &String> {
        self.kept.iter().map(|found| &found.gist).chain(&self.dropped)
    }

    /// Also returns, by session, why the others cannot be read.
    pub fn all_in(home: &Home) -> Result<(Vec<Self>, BTreeMap<String, Error>)> {
        let folder = home.root().join(FOLDER);
        let (mut all_notes, mut unreadable) = (Vec::new(), BTreeMap::new());
        for name in files::names_in(&folder)? {
            let Some(segment) = name.strip_suffix(".json") else { continue };
            match versioned::read(&folder.join(&name)) {
                Ok(session_notes) => all_notes.extend(session_notes),
                Err(error) => _ = unreadable.insert(names::id_of_segment(segment), error),
            }
        }
        Ok((all_notes, unreadable))
    }
}

/// A session's notes as bytes, for a backup: a file that cannot be understood goes in too.
pub struct NotesFile {
    pub session: String,
    pub folder: Option<String>,
    pub bytes: Vec<u8>,
}

impl NotesFile {
    pub fn all_in(home: &Home) -> Vec<Self> {
        let folder = home.root().join(FOLDER);
        let read = |name: String| {
            let path = folder.join(&name);
            Some(Self {
                session: names::id_of_segment(name.strip_suffix(".json")?),
                folder: versioned::read::<SessionNotes>(&path)
                    .ok()
                    .flatten()
                    .and_then(|session_notes| session_notes.folder),
                bytes: std::fs::read(path).ok()?,
            })
        };
        files::names_in(&folder).unwrap_or_default().into_iter().filter_map(read).collect()
    }
}
