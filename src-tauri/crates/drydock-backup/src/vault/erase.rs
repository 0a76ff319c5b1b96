//! Writes a vault's snapshots anew without some sessions, or without a secret.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_archive::ArchiveWriter;
use drydock_base::VaultRecord;
use drydock_base::api::{Error, Job, Result};
use dsh_log::erase::TextEraser;

use super::Vault;
use super::path::{VaultPath, path_of_vault};
use super::peers::RECORDS_IN_SNAPSHOT;
use super::plan::{ChangingFiles, SnapshotPlan};
use super::snapshots::HomeSnapshot;
use super::state::LastErasure;
use crate::erase_secrets::SecretSearch;
use crate::key::BackupKey;
use crate::known::is_lost_home;
use crate::{Backup, Backups};

/// Writes a part anew and returns true, unless it has nothing to erase.
type RewriteFn<'a> = dyn FnMut(&Backup, &mut dyn ArchiveWriter, &BackupKey) -> Result<bool> + 'a;

impl Backup {
    /// For one that is in a vault: the place of that, and the path that stands for all of it.
    pub fn vault(&self) -> Option<(String, PathBuf)> {
        let part = self.part.as_ref()?;
        Some((part.repository.place().to_owned(), path_of_vault(&part.vault_id)))
    }
}

impl Backups {
    /// `path` names a vault. Trying again later is up to the user, so every failure says what stays.
    pub(crate) fn erase_sessions_in_vault(&self, path: &Path, ids: &[String]) -> Result<()> {
        let mut rewrite = |part: &Backup, writer: &mut dyn ArchiveWriter, key: &BackupKey| {
            let has_text = ids.iter().any(|id| part.manifest.has_text_of(id));
            if has_text {
                part.write_without_sessions(ids, writer, key)?;
            }
            Ok(has_text)
        };
        let not_erased = |path, error: Error| Error::NotErased { path, detail: error.to_string() };
        let id = VaultPath::parse(path).and_then(|path| path.vault);
        let record =
            self.vault_at(id).map_err(|error| not_erased(path.display().to_string(), error))?;
        let rewritten = self.rewrite_snapshots(&record, &mut rewrite);
        rewritten.map_err(|error| not_erased(record.place.address, error))
    }

    /// Returns why each vault that keeps the secret does.
    pub(crate) fn erase_secrets_in_vaults(&self, eraser: &TextEraser) -> Vec<Error> {
        let (mut search, mut failures) = (SecretSearch::new(eraser), Vec::new());
        for record in self.env.vaults().unwrap_or_default() {
            let mut rewrite = |part: &Backup, writer: &mut dyn ArchiveWriter, key: &BackupKey| {
                let mut found = search.look_in(part, &Job::default())?;
                failures.append(&mut found.failures);
                if found.can_be_erased() {
                    part.write_without_secret(&found, eraser, writer, key)?;
                }
                Ok(found.can_be_erased())
            };
            if let Err(error) = self.rewrite_snapshots(&record, &mut rewrite) {
                failures.push(Error::NotErased {
                    path: record.place.address,
                    detail: error.to_string(),
                });
            }
        }
        failures
    }

    /// Each snapshot is replaced whole, so a crash leaves it as it was or as it should be.
    fn rewrite_snapshots(&self, record: &VaultRecord, rewrite: &mut RewriteFn) -> Result<()> {
        let (job, identity, none) = (Job::default(), self.identity(), ChangingFiles::default());
        let Some(key) = BackupKey::find(&self.env) else { return Ok(()) };
        let vault = Vault::open(&self.env, record, &job)?;
        let lock = vault.wait_for_lock()?;
        let mut repository = vault.open_to_write(&key, &lock)?;
        let (mut clean, mut failure) = (HashSet::new(), Ok(()));
        let mut snapshots = HomeSnapshot::all_in(&repository)?;
        snapshots.retain(|it| it.is_of(&identity) || is_lost_home(&it.stored.label.path));
        for snapshot in &snapshots {
            let mut replace = || {
                let parts = snapshot.parts(record, &repository)?;
                if parts.iter().all(|(folder, _)| clean.contains(folder)) {
                    return Ok(());
                }
                let mut opened = Vec::new();
                for (folder, part) in parts {
                    let backup = snapshot.open(part.clone())?;
                    opened.push((folder, part.files_of(&backup)?, part.name, backup));
                }
                let plan =
                    SnapshotPlan::new(&self.env, opened.iter().map(|it| &it.1), &none, &job)?;
                let mut has_changed = false;
                for (folder, files, name, backup) in &opened {
                    if !clean.contains(folder) && rewrite(backup, &mut plan.writer(name), &key)? {
                        has_changed = true;
                    } else {
                        clean.insert(*folder);
                        plan.keep(files);
                    }
                }
                if !has_changed {
                    return Ok(());
                }
                // They hold no text of a session.
                if let Some(records) = repository.file(snapshot.stored.root, RECORDS_IN_SNAPSHOT)? {
                    plan.add(RECORDS_IN_SNAPSHOT.to_owned(), records.into());
                }
                vault.change_state(&lock, |state| state.has_erased_text = true)?;
                let stored = repository.replace_snapshot(
                    &snapshot.stored,
                    &plan.take_files().ok_or(Error::StalePlan)?,
                )?;
                let parts = HomeSnapshot { stored, facts: snapshot.facts.clone() }
                    .parts(record, &repository)?;
                parts.iter().try_for_each(|(_, part)| part.cache_descriptions())
            };
            // A snapshot that is damaged does not keep the text in the others.
            failure = failure.and(replace());
            repository.check_reachable()?;
        }
        let mut state = vault.state();
        if !state.has_erased_text {
            return failure;
        }
        let snapshots = repository.snapshots()?.into_iter().map(|it| it.id).collect();
        state.last_erasure = Some(LastErasure { at: self.env.now().as_millisecond(), snapshots });
        if !repository.needs_repair() {
            vault.prune(&mut repository, &mut state)?;
            state.spared.clear();
            state.bytes = repository.bytes()?;
        }
        state.save(&self.env, record, &lock)?;
        failure
    }
}
