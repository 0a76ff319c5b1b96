//! Which attachments, and which of DSH's saved output, anything still refers to.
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
use dsh_log::{Encoding, Lines, saved_output};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::Journal;
use crate::trash::TRASH_MANIFEST;
use crate::trash::manifest::FILES;

/// What some files refer to.
#[derive(Default)]
pub struct References {
    pub digests: HashSet<Digest>,
    /// Those in which DSH saved long output, as they are spelt.
    pub temporary_folders: HashSet<String>,
    /// The names of the files with shell commands' output.
    pub command_files: HashSet<String>,
}

impl References {
    fn note(&mut self, line: &[u8]) {
        let words = line.split(|byte| !matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let words = words.filter(|word| word.len() == 64).map(String::from_utf8_lossy);
        self.digests.extend(words.filter_map(|hex| Digest::from_id(&format!("sha256:{hex}"))));
        self.temporary_folders.extend(saved_output::temporary_folders_in(line));
        self.command_files.extend(saved_output::command_files_in(line));
    }

    fn merge(mut self, more: Self) -> Self {
        self.digests.extend(more.digests);
        self.temporary_folders.extend(more.temporary_folders);
        self.command_files.extend(more.command_files);
        self
    }
}

impl Journal {
    /// The attachments of every log, in the home and in any holding area, and of DSH's other
    /// storage. It is an error if any of that cannot be read to its end. The sessions of a SQLite
    /// store are not read, so where there is one, every stored attachment counts.
    pub fn needed_attachments(&self, job: &Job) -> Result<HashSet<Digest>> {
        let mut needed = self.references_without(&[], job)?.digests;
        if StoreIndex::read(&self.home).is_some() {
            needed.extend(self.home.stored_attachments().into_iter().map(|(digest, _)| digest));
        }
        Ok(needed)
    }

    /// Of all those logs, less the ones in the folders `left_out`.
    pub(crate) fn references_without(&self, left_out: &[PathBuf], job: &Job) -> Result<References> {
        let storages = self.home.storages();
        let stores = files::names_in(&storages)?.into_iter().map(|name| storages.join(name));
        let mut roots: Vec<_> = stores.filter(|store| store.is_file()).collect();
        roots.push(self.home.sessions().to_owned());
        roots.extend(self.holding_roots()?);
        let left_out: HashSet<_> = left_out.iter().map(PathBuf::as_path).collect();
        let mut paths = files_in(&roots)?;
        paths.retain(|path| !path.ancestors().any(|folder| left_out.contains(folder)));
        read_all(&paths, job)
    }
}

/// What all files under `roots` refer to.
pub fn named_in(roots: &[PathBuf], job: &Job) -> Result<References> {
    read_all(&files_in(roots)?, job)
}

fn files_in(roots: &[PathBuf]) -> Result<Vec<PathBuf>> {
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
    Ok(paths)
}

fn read_all(paths: &[PathBuf], job: &Job) -> Result<References> {
    let done = AtomicUsize::new(0);
    let read = |path: &PathBuf| {
        job.report(Phase::Checking, done.fetch_add(1, Ordering::Relaxed), paths.len())?;
        Ok(named_by(path).if_exists(path)?.unwrap_or_default())
    };
    paths.par_iter().map(read).try_reduce(References::default, |all, more| Ok(all.merge(more)))
}

fn named_by(path: &Path) -> io::Result<References> {
    let mut file = BufReader::new(files::open(path)?);
    // A log whose start is damaged still has its name.
    let is_packed = file.fill_buf()?.starts_with(&dsh_log::ZSTD_MAGIC)
        || path.to_string_lossy().ends_with(".zstd");
    let mut found = References::default();
    for encoding in [Encoding::Raw].into_iter().chain(is_packed.then_some(Encoding::Zstd)) {
        let mut lines = Lines::new(files::open(path)?, encoding)?;
        while let Some(line) = lines.next_line()? {
            found.note(line);
        }
    }
    Ok(found)
}
