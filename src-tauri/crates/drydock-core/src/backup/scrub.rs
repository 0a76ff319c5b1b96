//! Writes a backup anew without some sessions. It may be the only copy of its others.

use std::collections::HashSet;
use std::path::Path;

use dsh_home::{At, files};

use super::ledger::Keeper;
use super::manifest::{self, Index};
use super::seal::Key;
use super::{Backup, shipment};
use crate::api::{Error, Job, Result};
use crate::archive::{Packer, entry_name, pour};
use crate::{Drydock, notes};

impl Drydock {
    /// Their logs, notes and titles go, and the attachments that none of its other sessions has.
    pub(crate) fn erase_from_backup(&self, path: &Path, ids: &[String]) -> Result<()> {
        let (keeper, job) = (Keeper::wait(&self.env)?, Job::default());
        let backup = Backup::open(path, &job)?;
        // Sealing it anew would vouch for it.
        if !backup.is_own(&self.env) {
            return Err(Error::NotBackup { path: path.display().to_string() });
        }
        if !ids.iter().any(|id| backup.manifest.has_text_of(id)) {
            return Ok(());
        }
        let (tree, mut manifest) = (backup.tree()?, backup.manifest);
        let gone: Vec<_> =
            manifest.sessions.extract_if(.., |row| ids.contains(&row.facts.id)).collect();
        manifest.notes.retain(|id| !ids.contains(id));
        manifest.workspace.iter_mut().for_each(|it| it.session_ids.retain(|id| !ids.contains(id)));
        manifest.fingerprint.clear();
        let digests = |rows: &[manifest::Row]| -> HashSet<String> {
            let references = rows.iter().flat_map(|row| &row.facts.attachments);
            references.map(|reference| reference.digest().hex().to_owned()).collect()
        };
        let unshared = &digests(&gone) - &digests(&manifest.sessions);
        let mut names: HashSet<_> =
            gone.iter().flat_map(|row| row.files.iter().map(|file| row.entry(file))).collect();
        let mut index: Index =
            tree.parse(manifest::INDEX, &tree.manifest_bytes(manifest::INDEX, &job)?)?;
        for name in ids.iter().map(|id| entry_name::escape(&notes::name_of(id))) {
            index.setup.retain(|known, _| *known != name);
            names.insert(format!("{}{name}", manifest::HOME));
        }
        let is_attachment = |name: &str| {
            name.starts_with(manifest::HOME) && name.split('/').any(|part| unshared.contains(part))
        };

        let file = files::TemporaryFile::beside(path)?;
        let mut packer = Packer::storing(file.as_file(), path, &job);
        for (name, checksum) in &index.checksums {
            if !names.contains(name) && !is_attachment(name) {
                let blob = tree.get(name)?;
                let copy = |out: &mut dyn std::io::Write| {
                    Ok(blob.read(&job, |from| pour(from, out))?.map(drop)?)
                };
                if packer.add(name, blob.size, copy)??.hex() != checksum {
                    return Err(tree.mismatch(name));
                }
            }
        }
        shipment::close(
            &mut packer,
            &mut manifest,
            index,
            &Key::find_or_make(&self.env, &keeper)?,
        )?;
        packer.finish()?;
        files::flush(file.as_file()).at(path)?;
        Backup::open(file.path(), &job)?.verify(&job)?;
        drop(tree);
        Ok(file.save_as(path)?)
    }
}
