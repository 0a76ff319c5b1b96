//! Takes one session out of a backup.

use drydock_archive::{LogBlob, VerifiedBlob, entry_name};
use drydock_base::api::{Error, Job, Result};
use dsh_home::Home;
use dsh_home::names::Generation;
use dsh_log::attachment::{Digest, Reference};

use crate::manifest::SavedSession;
use crate::{Backup, manifest};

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
