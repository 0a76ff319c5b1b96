//! Which attachments anything still refers to.
//!
//! It goes by text alone, so it also sees rows that do not parse and formats of the future. Any
//! SHA-256 counts, wherever it stands: sparing a file too many costs only space.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_base::api::{Job, Phase, Result};
use drydock_catalogue::sqlite_store::StoreIndex;
use dsh_home::{At, files};
use dsh_log::attachment::Digest;
use dsh_log::{Encoding, Lines};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::Journal;
use crate::trash::TRASH_MANIFEST;
use crate::trash::manifest::FILES;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

impl Journal {
    /// The attachments of every log, in the home and in any holding area, and of DSH's other
    /// storage. It is an error if any of that cannot be read to its end. The sessions of a SQLite
    /// store are not read, so where there is one, every stored attachment counts.
    pub fn needed_attachments(&self, job: &Job) -> Result<HashSet<Digest>> {
        let storages = self.home.storages();
        let stores = files::names_in(&storages)?.into_iter().map(|name| storages.join(name));
        let mut roots: Vec<_> = stores.filter(|store| store.is_file()).collect();
        roots.push(self.home.sessions().to_owned());
        roots.extend(self.holding_roots()?);
        let mut needed = named_in(&roots, job)?;
        if StoreIndex::read(&self.home).is_some() {
            needed.extend(self.home.stored_attachments().into_iter().map(|(digest, _)| digest));
        }
        Ok(needed)
    }
}

/// The digests in all files under `roots`.
pub fn named_in(roots: &[PathBuf], job: &Job) -> Result<HashSet<Digest>> {
    let mut paths = Vec::new();
    for root in roots.iter().filter(|root| root.symlink_metadata().is_ok()) {
        // Trashed files are no logs, and a label lists the attachments that were cleaned.
        let may_refer = |it: &walkdir::DirEntry| {
            let is_store = it.depth() == 1 && it.file_name() == dsh_home::sqlite_store::FOLDER;
            it.depth() > 2
                || !is_store && it.file_name() != FILES && it.file_name() != TRASH_MANIFEST
        };
        for found in WalkDir::new(root).follow_links(true).into_iter().filter_entry(may_refer) {
            let place =
                found.as_ref().err().and_then(|error| error.path()).unwrap_or(root).to_owned();
            let found = found.map_err(io::Error::from).at(&place)?;
            if found.file_type().is_file() {
                paths.push(found.into_path());
            }
        }
    }
    let done = AtomicUsize::new(0);
    let read = |path: &PathBuf| {
        job.report(Phase::Checking, done.fetch_add(1, Ordering::Relaxed), paths.len())?;
        Ok(named_by(path).if_exists(path)?.unwrap_or_default())
    };
    paths.par_iter().map(read).try_reduce(HashSet::new, |mut all, more| {
        all.extend(more);
        Ok(all)
    })
}

fn named_by(path: &Path) -> io::Result<HashSet<Digest>> {
    let mut file = BufReader::new(files::open(path)?);
    // A log whose start is damaged still has its name.
    let is_packed =
        file.fill_buf()?.starts_with(&ZSTD_MAGIC) || path.to_string_lossy().ends_with(".zstd");
    let mut digests = HashSet::new();
    for encoding in [Encoding::Raw].into_iter().chain(is_packed.then_some(Encoding::Zstd)) {
        let mut lines = Lines::new(files::open(path)?, encoding)?;
        while let Some(line) = lines.next_line()? {
            let words = line.split(|byte| !matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            let words = words.filter(|word| word.len() == 64).map(String::from_utf8_lossy);
            digests.extend(words.filter_map(|hex| Digest::from_id(&format!("sha256:{hex}"))));
        }
    }
    Ok(digests)
}
