//! An account's export: a ZIP, which may hold more ZIPs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir, TempPath};
use zip::ZipArchive;

use crate::limits::{max_unpacked, unpacks_too_far};
use crate::{ChatError, Result};

/// Of all the ZIPs inside an export, which are unpacked to temporary files.
const MAX_INNER_BYTES: u64 = 64 << 30;

type Zip = ZipArchive<BufReader<File>>;

#[derive(Default)]
pub struct ChatArchive {
    zips: Vec<ArchivePart>,
    /// Which ZIP, and which entry of it.
    members: Vec<(usize, usize)>,
    /// By file name, without folders and in lower case.
    names: BTreeMap<(String, usize), usize>,
    /// A part of it that cannot be opened.
    pub fault: Option<ChatError>,
}

struct ArchivePart {
    path: PathBuf,
    /// Open handles that are not in use. An image is read while a list of chats is.
    idle: RefCell<Vec<Zip>>,
    _temporary: Option<TempPath>,
}

impl ChatArchive {
    pub fn open(path: &Path, scratch: &Path) -> Result<Self> {
        let mut archive = Self::default();
        archive.add(path.to_owned(), None)?;
        // ChatGPT gives the files that were attached to a chat such names.
        let is_part = |name: &str| {
            name.ends_with(".zip") && !name.starts_with("file-") && !name.starts_with("file_")
        };
        let inner = archive.named(is_part).collect::<Vec<_>>();
        let mut allowance = MAX_INNER_BYTES;
        for at in inner {
            let size = archive.size_of(at)?;
            allowance = allowance.checked_sub(size).ok_or_else(|| {
                ChatError::TooLarge(format!(
                    "the ZIPs in it have more than {} GiB",
                    MAX_INNER_BYTES >> 30
                ))
            })?;
            let mut file = NamedTempFile::new_in(scratch)?;
            archive.with_member(at, |member| Ok(io::copy(member, &mut file)?))?;
            if let Err(error) = archive.add(file.path().to_owned(), Some(file.into_temp_path())) {
                archive.fault =
                    Some(ChatError::Damaged(format!("a ZIP inside it is damaged: {error}")));
            }
        }
        let mut allowance = max_unpacked(path.metadata()?.len());
        for at in archive.chat_lists() {
            allowance = allowance.checked_sub(archive.size_of(at)?).ok_or_else(unpacks_too_far)?;
        }
        Ok(archive)
    }

    /// What the ZIP says that a member unpacks to. No more of it is ever read.
    fn size_of(&self, at: usize) -> Result<u64> {
        let (zip, entry) = self.members[at];
        self.with_zip(zip, |zip| Ok(zip.by_index_raw(entry).map_err(damaged)?.size()))
    }

    fn add(&mut self, path: PathBuf, temporary: Option<TempPath>) -> Result {
        let zip = open(&path)?;
        for (entry, name) in zip.file_names().enumerate() {
            let name = name.map_err(damaged)?;
            let name = name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            if !name.starts_with("._") {
                self.names.insert((name, self.members.len()), self.members.len());
                self.members.push((self.zips.len(), entry));
            }
        }
        self.zips.push(ArchivePart { path, idle: RefCell::new(vec![zip]), _temporary: temporary });
        Ok(())
    }

    fn named(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
        self.names.iter().filter(move |((name, _), _)| is_wanted(name)).map(|(_, at)| *at)
    }

    /// The other members hold the account's details, and are never read.
    pub fn chat_lists(&self) -> impl Iterator<Item = usize> {
        self.named(|name| name.starts_with("conversations") && name.ends_with(".json"))
    }

    pub fn starting_with(&self, start: &str) -> Option<usize> {
        let start = start.to_lowercase();
        let ((name, _), at) = self.names.range((start.clone(), 0)..).next()?;
        name.starts_with(&start).then_some(*at)
    }

    pub fn with_member<T>(
        &self,
        at: usize,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let ((zip, entry), size) = (self.members[at], self.size_of(at)?);
        self.with_zip(zip, |zip| read(&mut zip.by_index(entry).map_err(damaged)?.take(size)))
    }

    fn with_zip<T>(&self, zip: usize, read: impl FnOnce(&mut Zip) -> Result<T>) -> Result<T> {
        let part = &self.zips[zip];
        let idle = part.idle.borrow_mut().pop();
        let mut zip = idle.map_or_else(|| open(&part.path), Ok)?;
        let result = read(&mut zip);
        part.idle.borrow_mut().push(zip);
        result
    }
}

/// For a folder of chats that someone has zipped. None if no name in it could be a chat's.
pub fn unpack(path: &Path, scratch: &Path) -> Result<Option<TempDir>> {
    let mut zip = open(path)?;
    if !zip.file_names().flatten().any(|name| crate::age_of_storage(Path::new(&*name)).is_some()) {
        return Ok(None);
    }
    let (folder, mut allowance) = (TempDir::new_in(scratch)?, max_unpacked(path.metadata()?.len()));
    for at in 0..zip.len() {
        let entry = zip.by_index(at).map_err(damaged)?;
        let (Some(name), size) = (entry.enclosed_name().filter(|_| entry.is_file()), entry.size())
        else {
            continue;
        };
        allowance = allowance.checked_sub(size).ok_or_else(unpacks_too_far)?;
        let file = folder.path().join(name);
        file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        io::copy(&mut entry.take(size), &mut File::create(file)?)?;
    }
    Ok(Some(folder))
}

fn open(path: &Path) -> Result<Zip> {
    ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)
}

fn damaged(error: zip::result::ZipError) -> ChatError {
    ChatError::Damaged(error.to_string())
}
