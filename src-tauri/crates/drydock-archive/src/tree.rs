//! The files of a ZIP or a folder from outside, which is untrusted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Error, Job, Phase, Result};
use dsh_home::At;
use dsh_log::attachment::Digest;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use sync_file::SyncFile;
use zip::ZipArchive;

use crate::blob::{OpenZip, damaged};
use crate::{Blob, VerifiedBlob, entry_name, export_manifest, limits};

/// Every name in it is relative, stays in its folder, and is no link and no device.
pub struct FileTree {
    pub path: PathBuf,
    /// Names have forward slashes.
    pub files: IndexMap<String, Blob>,
}

/// A tree that has been read whole, and matches its checksums.
#[derive(Default)]
pub struct VerifiedFiles {
    pub by_name: IndexMap<String, VerifiedBlob>,
    pub by_content: HashMap<Digest, VerifiedBlob>,
}

impl FileTree {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() { Self::of_folder(path) } else { Self::of_zip(path) }
    }

    pub fn is_zip(path: &Path) -> Result<bool> {
        Ok(path.is_file() && Blob::of_file(path)?.start(2, &Job::default())? == b"PK")
    }

    fn of_zip(path: &Path) -> Result<Self> {
        let shown = || path.display().to_string();
        let size = path.metadata().at(path)?.len();
        if !Self::is_zip(path)? {
            return Err(Error::NotZip { path: shown() });
        }
        let entries = ZipArchive::new(SyncFile::open(path).at(path)?);
        let entries = entries.map_err(|error| damaged(path, &error))?;
        limits::check_entries(entries.len()).at(path)?;
        let listed = entries.metadata();
        let zip = Arc::new(OpenZip::new(path, size, entries));
        let (mut files, mut unpacked) = (IndexMap::new(), 0_u64);
        for index in 0..listed.len() {
            let entry = listed.entry(index).map_err(|error| damaged(path, &error))?;
            let name = entry.name().map_err(|error| damaged(path, &error))?.replace('\\', "/");
            limits::check_name(&name).at(path)?;
            if entry_name::leaves_its_folder(&name) {
                return Err(Error::UnsafeEntry { path: shown(), entry: name });
            }
            if entry_name::names_a_device(&name) {
                return Err(Error::DeviceEntry { path: shown(), entry: name });
            }
            if entry.is_symlink() {
                return Err(Error::LinkEntry { path: shown(), entry: name });
            }
            unpacked = unpacked.saturating_add(entry.size());
            if !name.ends_with('/') && !name.starts_with("__MACOSX/") {
                let name = name.trim_start_matches("./").to_owned();
                files.insert(name, Blob::of_entry(&zip, index, entry.size()));
            }
        }
        limits::check_unpacked(unpacked, size).at(path)?;
        Ok(Self { path: path.to_owned(), files })
    }

    /// Links are passed over. Of a DSH home, what is large and holds no session is not listed.
    fn of_folder(path: &Path) -> Result<Self> {
        let is_home =
            path.join("sessions").is_dir() && !path.join(export_manifest::MANIFEST).exists();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_the_homes = entry_name::HOME_FOLDERS.iter().any(|it| entry.file_name() == *it);
            !(is_home && entry.depth() == 1 && is_the_homes)
        };
        let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
        let mut files = IndexMap::new();
        for (seen, entry) in walk.filter_entry(is_wanted).enumerate() {
            limits::check_entries(seen).at(path)?;
            let entry = entry.map_err(|error| {
                let at = error.path().unwrap_or(path).to_owned();
                Error::io(&at, &error.into())
            })?;
            let parts = entry.path().strip_prefix(path).into_iter().flatten();
            let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            if entry.file_type().is_file() && !name.starts_with("__MACOSX/") {
                files.insert(name, Blob::of_file(entry.path())?);
            }
        }
        Ok(Self { path: path.to_owned(), files })
    }

    /// The folder, with its slash, of each file called `name`.
    pub fn folders_of(&self, name: &str) -> Vec<&str> {
        let files = self.files.keys();
        let folders = files.filter_map(|file| {
            file.strip_suffix(name).filter(|_| !entry_name::is_among_stored_files(file))
        });
        folders.filter(|folder| folder.is_empty() || folder.ends_with('/')).collect()
    }

    /// The folder of the one file called `name` that lies highest. Unpacking and
    /// zipping again puts everything in a folder.
    pub fn folder_of(&self, name: &str) -> Option<&str> {
        let mut folders = self.folders_of(name);
        let depth = |folder: &&str| folder.matches('/').count();
        folders.sort_by_key(depth);
        match folders[..] {
            [first, second, ..] if depth(&first) == depth(&second) => None,
            _ => folders.first().copied(),
        }
    }

    /// Only what is in `folder`, named from there.
    pub fn within(&self, folder: &str) -> Self {
        let inner = |(name, blob): (&String, &Blob)| {
            Some((name.strip_prefix(folder)?.to_owned(), blob.clone()))
        };
        Self { path: self.path.clone(), files: self.files.iter().filter_map(inner).collect() }
    }

    pub fn get(&self, name: &str) -> Result<&Blob> {
        self.files.get(name).ok_or_else(|| self.damaged(&format!("{name} is missing")))
    }

    /// The whole of a file that describes the others.
    pub fn manifest_bytes(&self, name: &str, job: &Job) -> Result<Vec<u8>> {
        let blob = self.get(name)?;
        limits::check_manifest_size(blob.size, blob.packed_size()).at(&self.path)?;
        let bytes = blob.start(blob.size + 1, job)?;
        limits::check_manifest(&bytes, blob.packed_size()).at(&self.path)?;
        Ok(bytes)
    }

    pub fn parse<T: DeserializeOwned>(&self, name: &str, bytes: &[u8]) -> Result<T> {
        serde_json::from_slice(bytes).map_err(|error| self.damaged(&format!("{name}: {error}")))
    }

    /// Reads every file. `expected` gives names and their SHA-256, which may be empty.
    pub fn verify<'a>(
        &self,
        expected: impl IntoIterator<Item = (&'a String, &'a String)>,
        job: &Job,
    ) -> Result<VerifiedFiles> {
        let mut checked = VerifiedFiles::default();
        for ((name, blob), digest) in self.files.iter().zip(self.digests(job)?) {
            let file = VerifiedBlob { digest: digest?, blob: blob.clone() };
            checked.by_content.insert(file.digest.clone(), file.clone());
            checked.by_name.insert(name.clone(), file);
        }
        let (mut listed, mut renamed) = (HashSet::new(), HashSet::new());
        for (name, hex) in expected {
            listed.insert(name);
            let digest = Digest::from_id(&format!("sha256:{}", hex.to_ascii_lowercase()));
            match checked.by_name.get(name) {
                Some(found) if hex.is_empty() || digest.as_ref() == Some(&found.digest) => {}
                Some(_) => return Err(self.mismatch(name)),
                // Unpacking changes colons, and the spelling of letters outside ASCII.
                None => match digest.and_then(|digest| checked.by_content.get(&digest).cloned()) {
                    Some(file) => {
                        renamed.insert(file.digest.clone());
                        checked.by_name.insert(name.clone(), file);
                    }
                    None => return Err(self.damaged(&format!("{name} is missing"))),
                },
            }
        }
        checked.by_name.retain(|name, file| {
            listed.contains(name) || !renamed.contains(&file.digest) && !entry_name::is_litter(name)
        });
        Ok(checked)
    }

    /// Those of `expected`, by name, that can be read and have their SHA-256.
    pub fn matching(&self, expected: &HashMap<String, String>, job: &Job) -> Result<VerifiedFiles> {
        let mut checked = VerifiedFiles::default();
        for ((name, blob), digest) in self.files.iter().zip(self.digests(job)?) {
            let is_expected =
                |digest: &Digest| expected.get(name).is_some_and(|hex| hex == digest.hex());
            if let Some(digest) = digest.ok().filter(is_expected) {
                let file = VerifiedBlob { digest, blob: blob.clone() };
                checked.by_content.insert(file.digest.clone(), file.clone());
                checked.by_name.insert(name.clone(), file);
            }
        }
        Ok(checked)
    }

    /// Of each file, in order.
    fn digests(&self, job: &Job) -> Result<Vec<Result<Digest>>> {
        let blobs: Vec<_> = self.files.values().collect();
        job.map_in_parallel(Phase::Checking, &blobs, |blob| blob.size, |blob| blob.digest(job))
    }

    pub fn mismatch(&self, entry: &str) -> Error {
        Error::ChecksumMismatch { path: self.path.display().to_string(), entry: entry.to_owned() }
    }

    pub fn damaged(&self, detail: &str) -> Error {
        damaged(&self.path, &detail)
    }
}
