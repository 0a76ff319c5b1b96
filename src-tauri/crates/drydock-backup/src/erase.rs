//! Writes a backup anew without some sessions. It may be the only copy of its others.

use std::collections::HashSet;
use std::path::Path;

use drydock_archive::{ArchiveWriter, ZipPacker, entry_name};
use drydock_base::api::{Error, Job, Result, is_vault_path};
use drydock_base::notes_file;
use dsh_home::{At, files};

use crate::key::BackupKey;
use crate::ledger::{BackupLedger, BackupLock};
use crate::manifest::SavedSession;
use crate::{Backup, Backups, manifest, workspace_backup};

impl Backups {
    /// `path` is that of a ZIP, or of a vault.
    pub fn erase_sessions(&self, path: &Path, ids: &[String]) -> Result<()> {
        if is_vault_path(path) {
            return self.erase_sessions_in_vault(path, ids);
        }
        let (lock, job) = (BackupLock::wait(&self.env)?, Job::default());
        if !path.exists() && path.parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        let backup = Backup::open(path, &job)?;
        // Sealing it anew would vouch for it.
        if !backup.is_own(&self.env) {
            return Err(Error::NotBackup { path: path.display().to_string() });
        }
        if !ids.iter().any(|id| backup.manifest.has_text_of(id)) {
            return Ok(());
        }
        self.rewrite_zip(path, &lock, |packer, key| backup.write_without_sessions(ids, packer, key))
    }

    /// Puts what `write` writes in the place of the backup at `path`, once it is verified.
    pub(super) fn rewrite_zip(
        &self,
        path: &Path,
        lock: &BackupLock,
        write: impl FnOnce(&mut dyn ArchiveWriter, &BackupKey) -> Result<()>,
    ) -> Result<()> {
        let (job, file) = (Job::default(), files::TemporaryFile::beside(path)?);
        let mut packer = ZipPacker::storing(file.as_file(), path, &job);
        write(&mut packer, &BackupKey::find_or_make(&self.env, lock)?)?;
        packer.finish()?;
        files::flush(file.as_file()).at(path)?;
        Backup::open(file.path(), &job)?.verify(&job)?;
        file.save_as(path)?;
        let mut ledger = BackupLedger::read(&self.env);
        ledger.note_check(path, self.env.now().as_millisecond(), None);
        ledger.save(&self.env, lock)
    }
}

impl Backup {
    /// Their logs, notes and titles go, and the attachments that none of its other sessions has.
    pub(crate) fn write_without_sessions(
        &self,
        ids: &[String],
        packer: &mut dyn ArchiveWriter,
        key: &BackupKey,
    ) -> Result<()> {
        let tree = self.tree()?;
        let (mut index, mut manifest) =
            (self.index_to_copy(&tree, &Job::default())?, self.manifest.clone());
        let gone: Vec<_> =
            manifest.sessions.extract_if(.., |row| ids.contains(&row.facts.id)).collect();
        manifest.notes.retain(|id| !ids.contains(id));
        manifest.workspace.iter_mut().for_each(|it| it.session_ids.retain(|id| !ids.contains(id)));
        manifest.fingerprint.clear();
        let digests = |rows: &[SavedSession]| -> HashSet<String> {
            let references = rows.iter().flat_map(|row| &row.facts.attachments);
            references.map(|reference| reference.digest().hex().to_owned()).collect()
        };
        let unshared = &digests(&gone) - &digests(&manifest.sessions);
        let mut names: HashSet<_> =
            gone.iter().flat_map(|row| row.files.iter().map(|file| row.entry(file))).collect();
        names.extend(gone.iter().flat_map(|row| &row.spilled).map(SavedSession::spilled_entry));
        for name in ids.iter().map(|id| entry_name::escape(&notes_file::name_of(id))) {
            index.setup.retain(|known, _| *known != name);
            names.insert(format!("{}{name}", manifest::HOME));
        }
        let is_attachment = |name: &str| {
            name.starts_with(manifest::HOME) && name.split('/').any(|part| unshared.contains(part))
        };

        for (name, checksum) in &index.checksums {
            let stays = !names.contains(name) && !is_attachment(name);
            if stays && packer.add_blob(name, tree.get(name)?)??.hex() != checksum {
                return Err(tree.mismatch(name));
            }
        }
        workspace_backup::close(packer, &mut manifest, index, key)
    }
}
