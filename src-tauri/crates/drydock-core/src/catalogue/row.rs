//! An entry, packed into a tenth of its size, since every session of a home has one in memory.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use dsh_home::{Folder, Location};
use dsh_log::{Encoding, FORMAT};
use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use parking_lot::Mutex;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Entry;

/// All of a dictionary is read for each entry that is packed, and one entry can be long.
const DICTIONARY_BYTES: usize = 1024;

/// What is asked of every session in turn, and so is known without unpacking it.
#[derive(Debug, Clone, Copy)]
pub struct Card {
    /// See [`stamp`].
    pub(super) stamp: u64,
    /// The [`fingerprint`] of its id, and of its parent's, which is empty if it has none.
    pub id: u64,
    pub parent: u64,
    pub is_subagent: bool,
    pub is_old: bool,
    pub is_readable: bool,
    pub has_raw_log: bool,
    pub has_zstd_log: bool,
}

impl Card {
    fn of(entry: &Entry) -> Self {
        let has = |encoding| entry.folder.logs.iter().any(|it| it.generation.encoding == encoding);
        let parent = entry.header().and_then(|header| header.parent.as_deref());
        Self {
            stamp: stamp(&entry.location, &entry.folder),
            id: fingerprint(&entry.id()),
            parent: fingerprint(parent.unwrap_or_default()),
            is_subagent: entry.delegator().is_some(),
            is_old: entry.summary.format < FORMAT,
            is_readable: entry.summary.unreadable.is_none(),
            has_raw_log: has(Encoding::Raw),
            has_zstd_log: has(Encoding::Zstd),
        }
    }
}

pub fn fingerprint(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

/// The same for as long as nothing happens to a session's folder.
pub(super) fn stamp(location: &Location, folder: &Folder) -> u64 {
    xxh3_64(&encode(&(location.project(), location.name(), folder)))
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

#[derive(Debug, Clone)]
pub(super) struct Row {
    pub card: Card,
    packed: Arc<[u8]>,
    dictionary: Dictionary,
}

/// Another entry of the same project, which has most of its text in common with this one.
type Dictionary = Arc<Vec<u8>>;

impl Row {
    /// `root` is the home's sessions folder.
    pub fn unpack(&self, root: &Path) -> Entry {
        let bytes = decompress_size_prepended_with_dict(&self.packed, &self.dictionary);
        let entry = bytes.ok().and_then(|bytes| postcard::from_bytes::<Entry>(&bytes).ok());
        entry.expect("a row holds what this process packed").under(root)
    }
}

#[derive(Default)]
pub(super) struct Packer {
    by_project: Mutex<HashMap<String, Dictionary>>,
}

impl Packer {
    pub fn pack(&self, entry: &Entry) -> Row {
        let bytes = encode(entry);
        let dictionary = self.dictionary(entry.location.project(), &bytes);
        let packed = compress_prepend_size_with_dict(&bytes, &dictionary).into();
        Row { card: Card::of(entry), packed, dictionary }
    }

    fn dictionary(&self, project: &str, entry: &[u8]) -> Dictionary {
        let mut by_project = self.by_project.lock();
        if let Some(known) = by_project.get(project) {
            return known.clone();
        }
        let dictionary = Arc::new(entry[..entry.len().min(DICTIONARY_BYTES)].to_vec());
        by_project.insert(project.to_owned(), dictionary.clone());
        dictionary
    }
}
