//! Reads an archive, which is untrusted. Nothing is ever extracted by the name it has there.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use dsh_home::{At, files};
use dsh_log::attachment::Digest;
use dsh_log::{Encoding, FORMAT, Reader};
use parking_lot::Mutex;
use zip::ZipArchive;

use super::Hashing;
use super::manifest::{self, Manifest, SessionRow};
use crate::api::{Error, Job, Phase, Result};

const MAX_ENTRIES: usize = 1_000_000;
const MAX_UNPACKED_BYTES: u64 = 64 << 30;
const MAX_MANIFEST_BYTES: u64 = 256 << 20;

/// An archive whose every entry has a safe name and matches its checksum.
pub struct Archive {
    path: PathBuf,
    zip: Mutex<ZipArchive<BufReader<File>>>,
    sessions: Vec<SessionRow>,
    /// By name, relative to the manifest.
    entries: HashMap<String, Item>,
    by_content: HashMap<Digest, usize>,
}

#[derive(Clone, Copy)]
struct Item {
    index: usize,
    stored_size: u64,
}

impl Archive {
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        let mut file = File::open(path).at(path)?;
        let mut signature = Vec::new();
        // A folder opens like a file, and has nothing to read.
        let _ = file.by_ref().take(2).read_to_end(&mut signature);
        file.rewind().at(path)?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(|error| match &signature[..] {
            b"PK" => damaged(path, &error),
            _ => Error::NotZip { path: path.display().to_string() },
        })?;
        let mut archive = Self {
            path: path.to_owned(),
            zip: Mutex::new(zip),
            sessions: Vec::new(),
            entries: HashMap::new(),
            by_content: HashMap::new(),
        };
        archive.list_entries()?;
        let manifest = archive.read_manifest(job)?;
        archive.verify(&manifest, job)?;
        archive.sessions = manifest.sessions;
        Ok(archive)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn sessions(&self) -> &[SessionRow] {
        &self.sessions
    }

    pub fn has(&self, content: &Digest) -> bool {
        self.by_content.contains_key(content)
    }

    pub fn stored_size(&self, session: &SessionRow) -> u64 {
        self.entries.get(&session.log).map_or(0, |item| item.stored_size)
    }

    pub fn read_log<T>(
        &self,
        session: &SessionRow,
        job: &Job,
        read: impl FnOnce(Reader<&mut dyn Read>) -> io::Result<T>,
    ) -> Result<T> {
        let item = self.entries.get(&session.log).ok_or_else(|| self.lacks(&session.log))?;
        self.read_entry(item.index, job, |entry| {
            read(Reader::open(entry as &mut dyn Read, Encoding::Raw, FORMAT)?)
        })
    }

    /// Writes the entry with this content to a new file.
    pub fn extract(&self, content: &Digest, to: &Path, job: &Job) -> Result<()> {
        let index = *self.by_content.get(content).ok_or_else(|| self.lacks(&content.id()))?;
        let mut file = files::create_file(to)?;
        let copied = self.read_entry(index, job, |entry| {
            Ok(io::copy(entry, &mut file).map(|_| entry.digest()))
        })?;
        job.proceed()?;
        // Whoever can write to the archive could have changed it since the preview.
        if copied.at(to)? != *content {
            return Err(Error::StalePlan);
        }
        Ok(file.sync_all().at(to)?)
    }

    fn read_entry<T>(
        &self,
        index: usize,
        job: &Job,
        read: impl FnOnce(&mut Hashing<&mut dyn Read>) -> io::Result<T>,
    ) -> Result<T> {
        let mut zip = self.zip.lock();
        let entry = zip.by_index(index).map_err(|error| damaged(&self.path, &error))?;
        // The size that the entry declares is what the limits were checked on.
        let size = entry.size();
        let result = read(&mut Hashing::new(&mut entry.take(size.saturating_add(1)), job));
        job.proceed()?;
        result.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => Error::io(&self.path, &error),
            _ => damaged(&self.path, &error),
        })
    }

    fn list_entries(&mut self) -> Result<()> {
        let path = self.path.display().to_string();
        let zip = self.zip.get_mut();
        if zip.len() > MAX_ENTRIES {
            return Err(Error::TooLarge {
                path,
                detail: format!("it has more than {MAX_ENTRIES} entries"),
            });
        }
        let (mut files, mut unpacked) = (Vec::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(|error| damaged(&self.path, &error))?;
            let name =
                entry.name().map_err(|error| damaged(&self.path, &error))?.replace('\\', "/");
            if leaves_its_folder(&name) {
                return Err(Error::UnsafeEntry { path, entry: name });
            }
            if entry.is_symlink() {
                return Err(Error::LinkEntry { path, entry: name });
            }
            unpacked = unpacked.saturating_add(entry.size());
            if !name.ends_with('/') && !name.starts_with("__MACOSX/") {
                files.push((name, Item { index, stored_size: entry.compressed_size() }));
            }
        }
        if unpacked > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge {
                path,
                detail: format!("it unpacks to more than {} GiB", MAX_UNPACKED_BYTES >> 30),
            });
        }
        // Unpacking and zipping again puts everything in a folder.
        let folders = files.iter().filter_map(|(name, _)| name.strip_suffix(manifest::NAME));
        let folder = folders
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
            .min_by_key(|folder| folder.len());
        let folder =
            folder.ok_or_else(|| self.foreign(format!("it has no {}", manifest::NAME)))?.to_owned();
        self.entries = files
            .into_iter()
            .filter_map(|(name, item)| Some((name.strip_prefix(&folder)?.to_owned(), item)))
            .collect();
        Ok(())
    }

    fn read_manifest(&self, job: &Job) -> Result<Manifest> {
        let mut bytes = Vec::new();
        self.read_entry(self.entries[manifest::NAME].index, job, |entry| {
            entry.take(MAX_MANIFEST_BYTES).read_to_end(&mut bytes)
        })?;
        let value =
            dsh_log::json::parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
        let value =
            value.ok_or_else(|| self.foreign(format!("its {} is not JSON", manifest::NAME)))?;
        let manifest: Manifest = serde_json::from_value(value)
            .map_err(|error| self.foreign(format!("its manifest is malformed: {error}")))?;
        match (manifest.kind.as_str(), manifest.manifest_version) {
            (manifest::KIND, manifest::VERSION) if manifest.sessions.is_empty() => {
                Err(self.foreign("it lists no session".to_owned()))
            }
            (manifest::KIND, manifest::VERSION) => Ok(manifest),
            (manifest::KIND, version) => Err(self
                .foreign(format!("its manifest has version {version}, not {}", manifest::VERSION))),
            _ => Err(self.foreign("its manifest is that of another program".to_owned())),
        }
    }

    fn verify(&mut self, manifest: &Manifest, job: &Job) -> Result<()> {
        let mut names: Vec<_> = self.entries.iter().collect();
        names.sort_by_key(|(_, item)| item.index);
        let mut digests = HashMap::new();
        for (done, (name, item)) in names.iter().enumerate() {
            job.report(Phase::Checking, done, names.len())?;
            digests.insert(
                name.as_str(),
                self.read_entry(item.index, job, |entry| {
                    io::copy(entry, &mut io::sink()).map(|_| entry.digest())
                })?,
            );
        }
        let present: HashSet<_> = digests.values().map(Digest::hex).collect();
        let logs = manifest.sessions.iter().map(|session| (&session.log, &session.log_sha256));
        for (name, expected) in logs.chain(&manifest.checksums.files) {
            let expected = expected.to_ascii_lowercase();
            match digests.get(name.as_str()) {
                Some(found) if expected.is_empty() || found.hex() == expected => {}
                Some(_) => {
                    return Err(Error::ChecksumMismatch {
                        path: self.path.display().to_string(),
                        entry: name.clone(),
                    });
                }
                // An image's name has a colon, which Windows and macOS change on unpacking.
                None if name.starts_with("attachments/") && present.contains(expected.as_str()) => {
                }
                None => return Err(self.lacks(name)),
            }
        }
        self.by_content = names
            .iter()
            .filter_map(|(name, item)| Some((digests.get(name.as_str())?.clone(), item.index)))
            .collect();
        Ok(())
    }

    fn foreign(&self, detail: String) -> Error {
        Error::NotSessionArchive { path: self.path.display().to_string(), detail }
    }

    fn lacks(&self, entry: &str) -> Error {
        damaged(&self.path, &format!("{entry} is missing"))
    }
}

fn damaged(path: &Path, cause: &impl ToString) -> Error {
    Error::DamagedArchive { path: path.display().to_string(), detail: cause.to_string() }
}

/// On any OS. `name` has forward slashes.
fn leaves_its_folder(name: &str) -> bool {
    let has_drive = matches!(name.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
    has_drive
        || name.starts_with('/')
        || name.contains('\0')
        || name.split('/').any(|part| part == "..")
}
