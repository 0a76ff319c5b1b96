//! The store of images and files, named by their SHA-256 and shared between sessions.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use dsh_log::attachment::{Digest, Reference};
use sha2::{Digest as _, Sha256};

use crate::files::{self, Result};
use crate::{At, Home, names};

const STORE: &str = "attachments/v1";

impl Home {
    pub fn attachment_store(&self) -> PathBuf {
        self.root().join(STORE)
    }

    /// What DSH derives from attachments, and can derive again.
    pub fn attachment_cache(&self) -> PathBuf {
        self.root().join("cache").join("attachments")
    }

    /// Every file in the store, under each of its names.
    pub fn stored_attachments(&self) -> Vec<(Digest, PathBuf)> {
        let found = walkdir::WalkDir::new(self.attachment_store()).sort_by_file_name();
        let files = found.into_iter().flatten().filter(|it| it.file_type().is_file());
        let stored = |path: PathBuf| Some((digest_at(path.strip_prefix(self.root()).ok()?)?, path));
        files.filter_map(|file| stored(file.into_path())).collect()
    }

    fn attachment_folder(&self, kind: &str, digest: &Digest) -> PathBuf {
        self.attachment_store().join(kind).join(digest.shard()).join(digest.hex())
    }

    pub fn image_path(&self, digest: &Digest) -> PathBuf {
        self.attachment_folder("objects", digest)
    }

    /// The file that DSH reads.
    pub fn attachment_path(&self, reference: &Reference) -> PathBuf {
        match reference {
            Reference::Image { digest, .. } => self.image_path(digest),
            Reference::File { digest, name } => {
                self.attachment_folder("files", digest).join(names::safe_leaf(name))
            }
        }
    }

    /// Some stored file with the bytes of `reference`.
    pub fn find_attachment(&self, reference: &Reference) -> Option<PathBuf> {
        let object = self.attachment_folder("file-objects", reference.digest());
        [self.attachment_path(reference), object].into_iter().find(|path| path.is_file())
    }

    /// Whether the file that DSH reads is there, with the right bytes.
    pub fn has_intact(&self, reference: &Reference) -> bool {
        holds(&self.attachment_path(reference), reference.digest())
    }

    /// Stores `source`, a file on the home's volume with the bytes of `reference`. What is there
    /// already is left alone, unless it is corrupt.
    pub fn store_attachment(&self, reference: &Reference, source: &Path) -> Result {
        // On Windows the flag would also keep `source` from being removed.
        if cfg!(unix) {
            let mut permissions = source.metadata().at(source)?.permissions();
            permissions.set_readonly(true);
            // Not every file system has modes.
            let _ = fs::set_permissions(source, permissions);
        }
        if let Reference::File { digest, .. } = reference {
            link(source, &self.attachment_folder("file-objects", digest), digest)?;
        }
        link(source, &self.attachment_path(reference), reference.digest())
    }
}

/// The digest of the attachment at `path`, relative to a home; none if that is no attachment.
pub fn digest_at(path: &Path) -> Option<Digest> {
    path.to_str()?;
    let mut parts = path.strip_prefix(STORE).ok()?.iter();
    if !["objects", "file-objects", "files"].contains(&parts.next()?.to_str()?) {
        return None;
    }
    Digest::from_id(&format!("sha256:{}", parts.nth(1)?.to_str()?))
}

fn holds(path: &Path, digest: &Digest) -> bool {
    let hash = |file| {
        let (mut file, mut hasher) = (BufReader::new(file), Sha256::new());
        while let chunk @ [_, ..] = file.fill_buf().ok()? {
            hasher.update(chunk);
            let length = chunk.len();
            file.consume(length);
        }
        Some(Digest::from(hasher))
    };
    fs::File::open(path).ok().and_then(hash).as_ref() == Some(digest)
}

fn link(source: &Path, target: &Path, digest: &Digest) -> Result {
    if holds(target, digest) {
        return Ok(());
    }
    files::remove(target)?;
    files::link_or_copy(source, target)
}

/// The media type of an image, from its first bytes. None if DSH would not accept it.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
