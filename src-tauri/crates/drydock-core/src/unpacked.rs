//! Reads a conversation that is not in the home, by unpacking it into a home of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_backup::versions::VersionLocation;
use drydock_backup::{unpack, versions};
use drydock_base::api::{BackupPage, Error, Image, Job, Page, Result, Versions};
use drydock_base::{Environment, resolve_id};
use drydock_catalogue::{Erasure, SessionData};
use dsh_home::files::ScratchFolder;
use dsh_home::{Home, files};
use parking_lot::Mutex;

use crate::Drydock;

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
    fn page(&self, number: u32) -> Result<BackupPage> {
        let Page { pages, entries, secrets, .. } = self.drydock.catalogue.page(&self.id, number)?;
        Ok(BackupPage { pages, entries, secrets })
    }
}

/// The conversation in a backup, or the version, that is being read.
#[derive(Default)]
pub(crate) struct LastUnpacked(Mutex<Option<Arc<UnpackedSession>>>);

impl SessionData for LastUnpacked {
    fn erase(&self, _: &mut Erasure) -> Result<()> {
        *self.0.lock() = None;
        Ok(())
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase(erasure)
    }
}

impl Drydock {
    /// Pages count from 0.
    pub fn backup_page(&self, path: &Path, id: &str, number: u32, job: &Job) -> Result<BackupPage> {
        let unpacked = self.open_unpacked((path.to_owned(), id.to_owned()), |home| {
            let backup = self.backups.open(path, job)?;
            let rows = &backup.manifest.sessions;
            let whole = resolve_id(id, rows.iter().map(|row| row.facts.id.as_str()))?;
            let row = rows.iter().find(|row| Some(row.facts.id.as_str()) == whole);
            unpack(&backup, row.ok_or_else(|| Error::NoSession { id: id.to_owned() })?, home, job)
        })?;
        unpacked.page(number)
    }

    /// An image of the conversation that is being read.
    pub fn backup_image(&self, id: &str) -> Result<Image> {
        let unpacked = self.unpacked.0.lock().clone();
        unpacked
            .ok_or_else(|| Error::NoAttachment { id: id.to_owned() })?
            .drydock
            .catalogue
            .image(id)
    }

    /// Removes what was unpacked.
    pub fn close_backup(&self) {
        *self.unpacked.0.lock() = None;
    }

    /// Unless the last one was `asked` for likewise, `fill` gets a new home, and returns the id of
    /// the session that it puts there.
    fn open_unpacked(
        &self,
        asked: (PathBuf, String),
        fill: impl FnOnce(&Home) -> Result<String>,
    ) -> Result<Arc<UnpackedSession>> {
        let mut slot = self.unpacked.0.lock();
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
    /// The session need not be in the home any more.
    pub fn versions(&self, id: &str, job: &Job) -> Result<Versions> {
        self.backups.versions(&*self.catalogue.view(job)?, id, job)
    }

    /// A home of its own that holds just this version, to read it like any session.
    pub fn open_version(&self, id: &str, version: &str, job: &Job) -> Result<Arc<UnpackedSession>> {
        self.open_unpacked((version.into(), id.to_owned()), |home| {
            let (id, all) = self.backups.kept_versions(&*self.catalogue.view(job)?, id, job)?;
            match &all[versions::position(&all, &id, version)?].place {
                VersionLocation::Backup(backup, row) => unpack(backup, row, home, job),
                VersionLocation::Undo(copy, entry) => {
                    files::copy_tree(&copy.folder, &home.session_folder(&copy.location))?;
                    Ok(entry.id())
                }
            }
        })
    }

    /// Pages count from 0.
    pub fn version_page(
        &self,
        id: &str,
        version: &str,
        number: u32,
        job: &Job,
    ) -> Result<BackupPage> {
        self.open_version(id, version, job)?.page(number)
    }
}
