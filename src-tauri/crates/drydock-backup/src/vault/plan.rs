//! The files of a snapshot that is about to be written, each with the digest that it must have.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use drydock_archive::{ArchiveWriter, Blob, digest_of};
use drydock_base::Environment;
use drydock_base::api::{Error, Job, Result};
use drydock_repository::{NewFile, StoredFile, file_times};
use dsh_home::At;
use dsh_home::files::{self, ScratchFolder};
use dsh_log::attachment::Digest;
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::part::{PROJECTS, PartFiles, path_in_snapshot};

/// A project's file that was written to this lately may be again, as in a build.
const LATELY: Duration = Duration::from_secs(120);
/// Up to this size, such a file is copied in case it is.
const SMALL_FILE: u64 = 16 << 20;

/// The files that may change before they are uploaded, and so are copied first.
#[derive(Default)]
pub struct ChangingFiles {
    pub paths: HashSet<String>,
    pub all: bool,
}

/// Several parts may add to it at once.
pub struct SnapshotPlan<'a> {
    /// Those of the snapshot before, by path.
    earlier: HashMap<&'a str, (&'a StoredFile, &'a Digest)>,
    changing: &'a ChangingFiles,
    files: Mutex<BTreeMap<String, NewFile>>,
    /// Two parts have one path, with other contents.
    has_conflict: Mutex<bool>,
    copies: ScratchFolder,
    job: &'a Job,
}

impl<'a> SnapshotPlan<'a> {
    pub fn new(
        env: &Environment,
        earlier: impl Iterator<Item = &'a PartFiles>,
        changing: &'a ChangingFiles,
        job: &'a Job,
    ) -> Result<Self> {
        let earlier = earlier.flat_map(|part| &part.files);
        let earlier =
            earlier.filter_map(|(path, file, digest)| Some((&**path, (file, digest.as_ref()?))));
        Ok(Self {
            earlier: earlier.collect(),
            changing,
            files: Mutex::default(),
            has_conflict: Mutex::default(),
            copies: ScratchFolder::new(&env.scratch_dir())?,
            job,
        })
    }

    pub fn writer(&'a self, part: &'a str) -> PartWriter<'a> {
        PartWriter { plan: self, part, checksums: IndexMap::new() }
    }

    /// Adds a part as the snapshot before has it.
    pub fn keep(&self, part: &PartFiles) {
        part.files.iter().for_each(|(path, file, _)| self.add(path.clone(), file.clone().into()));
    }

    /// None if two parts disagree about a file. The plan must outlive the writing.
    pub fn take_files(&self) -> Option<BTreeMap<String, NewFile>> {
        (!*self.has_conflict.lock()).then(|| std::mem::take(&mut *self.files.lock()))
    }

    pub fn add(&self, path: String, file: NewFile) {
        let mut files = self.files.lock();
        let planned = files.entry(path).or_insert_with(|| file.clone());
        *self.has_conflict.lock() |= !planned.has_content_of(&file);
    }

    /// A file whose length and times are as before is not read.
    fn on_disk(&self, name: &str, path: &Path, length: u64) -> Result<(NewFile, Digest)> {
        let times @ (metadata, _) = &file_times(path).at(path)?;
        let length = length.min(metadata.len());
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        let is_busy =
            name.starts_with(PROJECTS) && length <= SMALL_FILE && age.is_some_and(|it| it < LATELY);
        let digest = match self.earlier.get(name) {
            _ if self.changing.paths.contains(name) => return self.copied(path, length),
            Some((file, digest)) if file.is_copy_of(times, length) => (*digest).clone(),
            _ if is_busy || self.changing.all => return self.copied(path, length),
            _ => Blob::of_file(path)?.cut_to(length).digest(self.job)?,
        };
        Ok((NewFile::on_disk(path.to_owned(), times, length, digest.clone()), digest))
    }

    fn copied(&self, path: &Path, length: u64) -> Result<(NewFile, Digest)> {
        let (times, copy) =
            (file_times(path).at(path)?, self.copies.path().join(uuid::Uuid::new_v4().to_string()));
        files::copy(path, &copy)?;
        let blob = Blob::of_file(&copy)?.cut_to(length);
        let digest = blob.digest(self.job)?;
        Ok((NewFile::on_disk(copy, &times, blob.size, digest.clone()), digest))
    }
}

/// Takes the files of one part, under the names that they would have in a ZIP.
pub struct PartWriter<'a> {
    plan: &'a SnapshotPlan<'a>,
    part: &'a str,
    checksums: IndexMap<String, String>,
}

impl PartWriter<'_> {
    fn add(
        &mut self,
        entry: &str,
        read: impl FnOnce(&str) -> Result<(NewFile, Digest)>,
    ) -> Result<Result<Digest>> {
        let path = path_in_snapshot(self.part, entry);
        let read = read(&path);
        self.plan.job.proceed()?;
        Ok(read.map(|(file, digest)| {
            self.plan.add(path, file);
            self.checksums.insert(entry.to_owned(), digest.hex().to_owned());
            digest
        }))
    }
}

impl ArchiveWriter for PartWriter<'_> {
    /// Each blob is a file of the snapshot before, which need not be read.
    fn add_blob(&mut self, entry: &str, _: &Blob) -> Result<Result<Digest>> {
        let plan = self.plan;
        self.add(entry, |path| match plan.earlier.get(path) {
            Some((file, digest)) => Ok(((*file).clone().into(), (*digest).clone())),
            None => Err(Error::NoFile { path: path.to_owned() }),
        })
    }

    fn add_bytes(&mut self, entry: &str, bytes: &[u8]) -> Result<Digest> {
        self.add(entry, |_| Ok((NewFile::of_bytes(bytes.to_owned()), digest_of(bytes))))?
    }

    fn checksums(&mut self) -> &mut IndexMap<String, String> {
        &mut self.checksums
    }

    fn add_file(&mut self, entry: &str, source: &Path, length: u64) -> Result<Result<Digest>> {
        let plan = self.plan;
        self.add(entry, |path| plan.on_disk(path, source, length))
    }

    fn add_temporary_file(
        &mut self,
        entry: &str,
        source: &Path,
        length: u64,
    ) -> Result<Result<Digest>> {
        let plan = self.plan;
        self.add(entry, |_| plan.copied(source, length))
    }
}
