//! Searches backups for lost attachments. A file is known by its hash, so any backup will do.

use std::collections::{BTreeSet, HashMap};

use drydock_archive::VerifiedBlob;
use drydock_backup::Backup;
use drydock_base::api::{Job, Result};
use dsh_log::attachment::Digest;

/// A sound copy of each of `lost` that one of `backups` has. It reads only those files, so a backup
/// that is damaged elsewhere still gives them.
pub fn find_copies<'a>(
    backups: impl IntoIterator<Item = &'a Backup>,
    mut lost: BTreeSet<&Digest>,
    job: &Job,
) -> Result<HashMap<Digest, VerifiedBlob>> {
    let mut copies = HashMap::new();
    for backup in backups {
        if lost.is_empty() || !lists_any(backup, &lost) {
            continue;
        }
        let Ok(tree) = backup.tree() else { continue };
        for (name, blob) in &tree.files {
            let mut named =
                name.split('/').filter_map(|part| Digest::from_id(&format!("sha256:{part}")));
            let Some(digest) = named.find(|digest| lost.contains(digest)) else { continue };
            if blob.digest(job).is_ok_and(|found| found == digest) {
                lost.remove(&digest);
                copies.insert(digest.clone(), VerifiedBlob { blob: blob.clone(), digest });
            }
        }
    }
    job.proceed().map(|()| copies)
}

fn lists_any(Backup { manifest, .. }: &Backup, lost: &BTreeSet<&Digest>) -> bool {
    let of_rows =
        manifest.sessions.iter().flat_map(|row| row.facts.attachments.difference(&row.lacks));
    let of_store = manifest.store.iter().flat_map(|store| &store.attachments);
    of_rows.chain(of_store).any(|reference| lost.contains(reference.digest()))
}
