//! Reads a conversation that is not in the home, by unpacking it into a home of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::Home;
use dsh_home::files::{self, ScratchFolder};
use dsh_home::names::Generation;
use dsh_log::attachment::{Digest, Reference};

use super::manifest::{self, SavedSession};
use super::read::Backup;
use crate::api::{BackupPage, Error, Image, Job, Result};
use crate::archive::{LogBlob, VerifiedBlob, entry_name};
use crate::snapshot::resolve_id;
use crate::{Drydock, Environment};

/// A home that holds one session.
pub struct UnpackedSession {
    /// Where the session was asked for, and by what id.
    asked: (PathBuf, String),
    pub id: String,
    pub drydock: Drydock,
    /// Removed when this is dropped, after the files in it are closed.
    _folder: ScratchFolder,
}

impl UnpackedSession {
    pub(crate) fn page(&self, number: u32) -> Result<BackupPage> {
        let pages = self.drydock.details(&self.id)?.pages;
        Ok(BackupPage { pages, entries: self.drydock.page(&self.id, number)?.entries })
    }
}

impl Drydock {
    /// Pages count from 0.
    pub fn backup_page(&self, path: &Path, id: &str, number: u32, job: &Job) -> Result<BackupPage> {
        let unpacked = self.unpacked((path.to_owned(), id.to_owned()), |home| {
            let backup = Backup::open(path, job)?;
            let rows = &backup.manifest.sessions;
            let whole = resolve_id(id, rows.iter().map(|row| row.facts.id.as_str()))?;
            let row = rows.iter().find(|row| Some(row.facts.id.as_str()) == whole);
            unpack(&backup, row.ok_or_else(|| Error::NoSession { id: id.to_owned() })?, home, job)
        })?;
        unpacked.page(number)
    }

    /// An image of the conversation that is being read.
    pub fn backup_image(&self, id: &str) -> Result<Image> {
        let unpacked = self.unpacked.lock().clone();
        unpacked.ok_or_else(|| Error::NoAttachment { id: id.to_owned() })?.drydock.image(id)
    }

    /// Removes what was unpacked.
    pub fn close_backup(&self) {
        *self.unpacked.lock() = None;
    }

    /// Unless the last one was `asked` for likewise, `fill` gets a new home, and returns the id of
    /// the session that it puts there.
    pub(crate) fn unpacked(
        &self,
        asked: (PathBuf, String),
        fill: impl FnOnce(&Home) -> Result<String>,
    ) -> Result<Arc<UnpackedSession>> {
        let mut slot = self.unpacked.lock();
        if let Some(unpacked) = slot.take().filter(|unpacked| unpacked.asked == asked) {
            return Ok(slot.insert(unpacked).clone());
        }
        let folder = ScratchFolder::new(&self.env.scratch_dir())?;
        let home = Home::at(folder.path().join("home"));
        files::create_folder(home.sessions())?;
        let id = fill(&home)?;
        let drydock = Drydock::open(Environment::under(&folder.path()), home.root())?;
        Ok(slot.insert(Arc::new(UnpackedSession { asked, id, drydock, _folder: folder })).clone())
    }
}

/// Returns the id of the session.
pub fn unpack(backup: &Backup, row: &SavedSession, home: &Home, job: &Job) -> Result<String> {
    let (tree, file) = (backup.tree()?, row.logs().find(|file| file.bytes > 0));
    let file = file.ok_or_else(|| Error::NoSession { id: row.facts.id.clone() })?;
    let entry = row.entry(file);
    let blob = tree.get(&entry)?.clone();
    let digest = blob.digest(job)?;
    if digest.hex() != file.sha256 {
        return Err(tree.mismatch(&entry));
    }
    let log = LogBlob::new(blob.clone(), &entry);
    log.check_limits(job)?;
    let name = Generation {
        version: log.read(job, |reader| Ok(reader.version()))?,
        encoding: log.encoding(job)?,
    };
    VerifiedBlob { blob, digest }
        .extract(&home.session_folder(&row.location).join(name.to_string()), job)?;

    let images = row.facts.attachments.iter().filter(|it| matches!(it, Reference::Image { .. }));
    let digests: std::collections::BTreeSet<&Digest> = images.map(Reference::digest).collect();
    for digest in digests {
        let path = home.image_path(digest);
        let name = entry_name::escape(path.strip_prefix(home.root()).unwrap_or(&path));
        if let Ok(blob) = tree.get(&format!("{}{name}", manifest::HOME)) {
            // The conversation can be read without it.
            let _ = VerifiedBlob { blob: blob.clone(), digest: digest.clone() }.extract(&path, job);
        }
    }
    Ok(row.facts.id.clone())
}
