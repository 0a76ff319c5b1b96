//! An entry, packed small, since every session of a home has one in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::{Folder, Location, LogFile};
use dsh_log::{Encoding, FORMAT};
use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::SessionEntry;

/// A longer entry is kept whole. It is that of a session with many subagents, say, each of which
/// asks for it, and so unpacking it each time would cost the square of their number.
const MOST_PACKED_BYTES: usize = 2048;

/// The facts that are read for every session, kept outside the packed entry.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowKey {
    /// See [`signature`].
    pub(super) signature: u64,
    /// See [`names_signature`]. None unless its folder holds nothing but its log.
    pub(super) names_signature: Option<u64>,
    /// The [`fingerprint`] of its id, and of its parent's, which is empty if it has none.
    pub id: u64,
    pub parent: u64,
    pub log: LogFile,
    /// See [`log_key`].
    pub log_key: i64,
    pub title: Option<Arc<str>>,
    pub updated_at: i64,
    pub is_subagent: bool,
    pub is_old: bool,
    /// Its log shows that a newer DSH has used the home.
    pub is_sign_of_newer_dsh: bool,
    pub is_readable: bool,
    pub has_raw_log: bool,
    pub has_zstd_log: bool,
}

impl RowKey {
    pub(super) fn of(entry: &SessionEntry) -> Self {
        let has = |encoding| entry.folder.logs.iter().any(|it| it.generation.encoding == encoding);
        let parent = entry.header().and_then(|header| header.parent.as_deref());
        let is_log_alone = entry.folder.logs.len() == 1 && entry.folder.others.is_empty();
        let names_time = entry.names_time.filter(|_| is_log_alone);
        Self {
            signature: signature(&entry.location, &entry.folder),
            names_signature: names_time.map(|time| names_signature(&entry.location, time)),
            id: fingerprint(&entry.id()),
            parent: fingerprint(parent.unwrap_or_default()),
            log: entry.log,
            log_key: log_key(&entry.location, &entry.log),
            title: entry.summary.title.as_deref().map(Arc::from),
            updated_at: entry.updated_at(),
            is_subagent: entry.delegator().is_some(),
            is_old: entry.summary.format < FORMAT,
            is_sign_of_newer_dsh: entry.is_sign_of_newer_dsh(),
            is_readable: entry.summary.unreadable.is_none(),
            has_raw_log: has(Encoding::Raw),
            has_zstd_log: has(Encoding::Zstd),
        }
    }
}

pub fn fingerprint(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

/// The same while a log grows, or goes to the trash and back; another once it is replaced.
pub fn log_key(location: &Location, log: &LogFile) -> i64 {
    let name = format!("{location}/{}", log.generation);
    xxh3_64_with_seed(name.as_bytes(), log.identity).cast_signed()
}

/// The same for as long as nothing happens to a session's folder.
pub(super) fn signature(location: &Location, folder: &Folder) -> u64 {
    xxh3_64(&encode(&(location.project(), location.name(), folder)))
}

/// The same for as long as no name comes or goes in a session's folder.
pub(super) fn names_signature(location: &Location, names_time: u64) -> u64 {
    let project = xxh3_64_with_seed(location.project().as_bytes(), names_time);
    xxh3_64_with_seed(location.name().as_bytes(), project)
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // Most values fit, and are then written without moving.
    postcard::to_extend(value, Vec::with_capacity(256)).unwrap_or_default()
}

#[derive(Debug, Clone)]
pub(super) struct PackedEntry {
    pub row_key: RowKey,
    body: PackedBody,
}

#[derive(Debug, Clone)]
enum PackedBody {
    Packed { bytes: Arc<[u8]>, dictionary: Dictionary },
    Whole(Arc<SessionEntry>),
}

/// Another entry of the same project, which has most of its text in common with this one.
type Dictionary = Arc<Vec<u8>>;

impl PackedEntry {
    /// `root` is the home's sessions folder.
    pub fn unpack(&self, root: &Path) -> Arc<SessionEntry> {
        let bytes = match &self.body {
            PackedBody::Packed { bytes, dictionary } => {
                decompress_size_prepended_with_dict(bytes, dictionary)
            }
            PackedBody::Whole(entry) => return entry.clone(),
        };
        let entry = bytes.ok().and_then(|bytes| postcard::from_bytes::<SessionEntry>(&bytes).ok());
        Arc::new(entry.expect("a row holds what this version of Drydock encoded").under(root))
    }
}

pub(super) struct EntryPacker {
    root: PathBuf,
    by_project: Mutex<HashMap<String, Dictionary>>,
}

impl EntryPacker {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), by_project: Mutex::default() }
    }

    pub fn pack(&self, entry: &SessionEntry) -> PackedEntry {
        let encoded = encode(entry);
        let body = match self.compress(entry.location.project(), &encoded) {
            Some(packed) => packed,
            None => PackedBody::Whole(Arc::new(entry.clone().under(&self.root))),
        };
        PackedEntry { row_key: RowKey::of(entry), body }
    }

    /// For an entry as the cache has it. A short one is not decoded, which saves most of the time.
    pub fn pack_stored(&self, stored: &[u8]) -> Option<PackedEntry> {
        let ((row_key, project), encoded) = postcard::take_from_bytes(stored).ok()?;
        match self.compress(project, encoded) {
            Some(body) => Some(PackedEntry { row_key, body }),
            None => Some(self.pack(&postcard::from_bytes(encoded).ok()?)),
        }
    }

    /// None if the entry is to be kept whole.
    fn compress(&self, project: &str, encoded: &[u8]) -> Option<PackedBody> {
        if encoded.len() > MOST_PACKED_BYTES {
            return None;
        }
        let dictionary = self.dictionary(project, encoded);
        let bytes = compress_prepend_size_with_dict(encoded, &dictionary).into();
        Some(PackedBody::Packed { bytes, dictionary })
    }

    fn dictionary(&self, project: &str, entry: &[u8]) -> Dictionary {
        let mut by_project = self.by_project.lock();
        if let Some(known) = by_project.get(project) {
            return known.clone();
        }
        let dictionary = Arc::new(entry.to_vec());
        by_project.insert(project.to_owned(), dictionary.clone());
        dictionary
    }
}

#[cfg(test)]
mod tests {
    use drydock_testkit::Scratch;
    use dsh_home::Listing;

    use super::*;

    #[test]
    fn an_entry_comes_back_as_it_was_and_a_long_one_is_not_unpacked_twice() {
        let scratch = Scratch::generated();
        let root = scratch.home().join("sessions");
        let packer = EntryPacker::new(&root);
        for location in Listing::read(&root).unwrap().locations {
            let short = SessionEntry::read(&location.under(&root), &location).unwrap().unwrap();
            let mut long = short.clone();
            long.summary.delegated.extend((0..500).map(|child| (format!("child-{child}"), child)));
            for (entry, is_shared) in [(short, false), (long, true)] {
                let row = packer.pack(&entry);
                assert_eq!(format!("{:?}", row.unpack(&root)), format!("{entry:?}"));
                assert_eq!(Arc::ptr_eq(&row.unpack(&root), &row.unpack(&root)), is_shared);
            }
        }
    }
}
