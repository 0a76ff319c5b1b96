//! Copies of a repository's files, encrypted as they are there. With them, snapshots are listed
//! without the network, and a file that rots at the place is written again.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use bytes::Bytes;
use drydock_archive::digest_of;
use drydock_base::api::Result;
use dsh_home::files;
use rustic_core::Id;

use crate::storage::read_range;

/// Snapshots, indexes, keys and the packs of trees.
const WHOLE: &str = "files";
/// The parts of packs that are read again and again.
const RANGES: &str = "ranges";
/// Packs that were fetched lately.
const DOWNLOADS: &str = "downloads";
const MOST_DOWNLOAD_BYTES: u64 = 64 << 20;

/// A file's name is the SHA-256 of its content.
pub fn is_content_of(id: &Id, bytes: &[u8]) -> bool {
    digest_of(bytes).hex() == id.to_hex().as_str()
}

/// What cannot be stored is fetched again, so most failures here do not count.
pub struct FileCache(pub PathBuf);

impl FileCache {
    fn path(&self, folder: &str, id: &Id) -> PathBuf {
        self.0.join(folder).join(id.to_hex().as_str())
    }

    fn range_path(&self, pack: &Id, range: &Range<usize>) -> PathBuf {
        self.path(RANGES, pack).with_extension(range.start.to_string())
    }

    pub fn file(&self, id: &Id) -> Option<Bytes> {
        fs::read(self.path(WHOLE, id)).ok().filter(|it| is_content_of(id, it)).map(Bytes::from)
    }

    pub fn size_of(&self, id: &Id) -> Option<u64> {
        self.path(WHOLE, id).metadata().ok().map(|metadata| metadata.len())
    }

    pub fn add_file(&self, id: &Id, bytes: &[u8]) {
        let _ = files::replace_cached(&self.path(WHOLE, id), bytes);
    }

    pub fn range(&self, pack: &Id, range: &Range<usize>) -> Option<Bytes> {
        let bytes = fs::read(self.range_path(pack, range)).ok()?;
        (bytes.len() == range.len()).then(|| bytes.into())
    }

    pub fn add_range(&self, pack: &Id, range: &Range<usize>, bytes: &[u8]) {
        let _ = files::replace_cached(&self.range_path(pack, range), bytes);
    }

    pub fn remove_range(&self, pack: &Id, range: &Range<usize>) {
        let _ = files::remove(&self.range_path(pack, range));
    }

    pub fn range_of_download(&self, pack: &Id, range: &Range<usize>) -> Option<Bytes> {
        read_range(&self.path(DOWNLOADS, pack), range.clone())
    }

    pub fn add_download(&self, pack: &Id, bytes: &[u8]) {
        let _ = files::replace_cached(&self.path(DOWNLOADS, pack), bytes);
    }

    /// The newest stay.
    pub fn trim_downloads(&self) {
        let entries = fs::read_dir(self.0.join(DOWNLOADS)).into_iter().flatten().flatten();
        let mut found: Vec<_> =
            entries.filter_map(|it| Some((it.metadata().ok()?, it.path()))).collect();
        found.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in found {
            total += metadata.len();
            if total > MOST_DOWNLOAD_BYTES {
                let _ = files::remove(&path);
            }
        }
    }

    pub fn keep_only(&self, kept: &HashSet<Id>) -> Result<()> {
        for folder in [WHOLE, RANGES, DOWNLOADS].map(|name| self.0.join(name)) {
            for name in files::names_in(&folder)? {
                let id = name.split('.').next().and_then(|hex| hex.parse().ok());
                if id.is_none_or(|id| !kept.contains(&id)) {
                    files::remove(&folder.join(name))?;
                }
            }
        }
        Ok(())
    }
}
