//! Reads a conversation in a backup, by unpacking that one session into a home of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::names::Generation;
use dsh_home::{At, Home, files};
use dsh_log::attachment::{Digest, Reference};

use super::manifest;
use super::read::Backup;
use crate::api::{BackupPage, Error, Image, Job, Result};
use crate::archive::{Log, Verified, entry_name};
use crate::snapshot::resolve_id;
use crate::{Drydock, Environment};

pub struct Peek {
    asked: (PathBuf, String),
    id: String,
    drydock: Drydock,
    /// Removed when this is dropped, after the files in it are closed.
    _folder: tempfile::TempDir,
}

impl Drydock {
    /// Pages count from 0.
    pub fn backup_page(&self, path: &Path, id: &str, number: u32, job: &Job) -> Result<BackupPage> {
        let peek = self.peek_into(path, id, job)?;
        let pages = peek.drydock.details(&peek.id)?.pages;
        Ok(BackupPage { pages, entries: peek.drydock.page(&peek.id, number)?.entries })
    }

    /// An image of the conversation that is being read.
    pub fn backup_image(&self, id: &str) -> Result<Image> {
        let peek = self.peek.lock().clone();
        peek.ok_or_else(|| Error::NoAttachment { id: id.to_owned() })?.drydock.image(id)
    }

    /// Removes what was unpacked.
    pub fn close_backup(&self) {
        *self.peek.lock() = None;
    }

    fn peek_into(&self, path: &Path, id: &str, job: &Job) -> Result<Arc<Peek>> {
        let asked = (path.to_owned(), id.to_owned());
        let mut slot = self.peek.lock();
        if let Some(peek) = slot.take().filter(|peek| peek.asked == asked) {
            return Ok(slot.insert(peek).clone());
        }
        // Also what an earlier Drydock left when it was killed.
        let shelf = self.env.cache_dir.join("unpacked");
        files::remove(&shelf).and_then(|()| files::create_folder(&shelf))?;
        let folder = tempfile::tempdir_in(&shelf).at(&shelf)?;
        let home = Home::at(folder.path().join("home"));
        let id = unpack(&Backup::open(path, job)?, id, &home, job)?;
        let drydock = Drydock::open(Environment::under(folder.path()), home.root())?;
        Ok(slot.insert(Arc::new(Peek { asked, id, drydock, _folder: folder })).clone())
    }
}

fn unpack(backup: &Backup, given: &str, home: &Home, job: &Job) -> Result<String> {
    let (rows, tree) = (&backup.manifest.sessions, backup.tree()?);
    let id = resolve_id(given, rows.iter().map(|row| row.facts.id.as_str()))?;
    let row = rows.iter().find(|row| Some(row.facts.id.as_str()) == id);
    let (row, file) = row
        .and_then(|row| Some((row, row.logs().find(|file| file.bytes > 0)?)))
        .ok_or_else(|| Error::NoSession { id: given.to_owned() })?;
    let entry = row.entry(file);
    let blob = tree.get(&entry)?.clone();
    let digest = blob.digest(job)?;
    if digest.hex() != file.sha256 {
        return Err(tree.mismatch(&entry));
    }
    let log = Log::new(blob.clone(), &entry);
    log.check_limits(job)?;
    let name = Generation {
        version: log.read(job, |reader| Ok(reader.version()))?,
        encoding: log.encoding(job)?,
    };
    Verified { blob, digest }
        .extract(&home.session_folder(&row.location).join(name.to_string()), job)?;

    let images = row.facts.attachments.iter().filter(|it| matches!(it, Reference::Image { .. }));
    let digests: std::collections::BTreeSet<&Digest> = images.map(Reference::digest).collect();
    for digest in digests {
        let path = home.image_path(digest);
        let name = entry_name::escape(path.strip_prefix(home.root()).unwrap_or(&path));
        if let Ok(blob) = tree.get(&format!("{}{name}", manifest::HOME)) {
            // The conversation can be read without it.
            let _ = Verified { blob: blob.clone(), digest: digest.clone() }.extract(&path, job);
        }
    }
    Ok(row.facts.id.clone())
}
