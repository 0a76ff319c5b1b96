//! Writes backups anew without a secret.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use drydock_archive::{ArchiveWriter, FileTree, digest_of};
use drydock_base::Environment;
use drydock_base::api::{Error, Job, Result, WhySecretStays};
use dsh_home::At;
use dsh_log::attachment::{Digest, Reference};
use dsh_log::erase::{Erased, TextEraser};

use crate::key::BackupKey;
use crate::ledger::BackupLock;
use crate::manifest::{self, BackupManifest, SavedSession};
use crate::{Backup, Backups, KnownBackups, workspace_backup};

/// Where a backup holds a secret.
#[derive(Default)]
pub struct SecretInBackup {
    /// The entries from which it can be erased, each with its name after that.
    entries: HashMap<String, String>,
    /// What takes the place of each attachment that holds it, with that one's size.
    attachments: HashMap<Digest, (Digest, u64)>,
    is_in_manifest: bool,
    /// A project's file, a preset or a skill holds it. Those are the user's, and are not changed.
    pub is_in_users_files: bool,
    pub failures: Vec<Error>,
}

impl SecretInBackup {
    pub fn can_be_erased(&self) -> bool {
        self.is_in_manifest || !self.entries.is_empty()
    }

    fn eraser(&self, secrets: &TextEraser) -> TextEraser {
        let mut eraser = secrets.clone();
        for (old, (new, size)) in &self.attachments {
            eraser.replace_attachment(old, new, *size);
        }
        eraser
    }
}

impl KnownBackups {
    /// Whether this home has any, within reach or not.
    pub fn may_exist(&self) -> bool {
        !self.own.is_empty() || !self.unreadable.is_empty() || !self.emptied.is_empty()
    }

    /// Why each of those that are not its own keeps the secret, or may.
    pub fn keeping_secret(
        &self,
        env: &Environment,
        search: &mut SecretSearch,
        job: &Job,
    ) -> Vec<Error> {
        let mut others = Vec::new();
        for backup in &self.others {
            let path = backup.vault().map_or(backup.path.clone(), |(place, _)| place.into());
            let is_of_computer = backup.is_in_vault() && !backup.is_own(env);
            let why = if is_of_computer {
                WhySecretStays::OtherComputer
            } else {
                WhySecretStays::OthersBackup
            };
            let stays = why.at(&path);
            if !others.contains(&stays)
                && !search.look_in(backup, job).is_ok_and(|it| !it.can_be_erased())
            {
                others.push(stays);
            }
        }
        let unreachable = self.unreadable.iter().map(|(path, _)| path).chain(&self.emptied);
        others
            .into_iter()
            .chain(unreachable.map(|path| WhySecretStays::Unreachable.at(path)))
            .collect()
    }
}

/// Looks for secrets in many backups, which have most of their files in common.
pub struct SecretSearch<'a> {
    secrets: &'a TextEraser,
    /// The checksums of the files that hold none.
    clean: HashSet<String>,
}

impl<'a> SecretSearch<'a> {
    pub fn new(secrets: &'a TextEraser) -> Self {
        Self { secrets, clean: HashSet::new() }
    }

    pub fn look_in(&mut self, backup: &Backup, job: &Job) -> Result<SecretInBackup> {
        let (secrets, tree, mut found) = (self.secrets, backup.tree()?, SecretInBackup::default());
        let shown = backup.vault().map_or(backup.path.clone(), |(place, _)| place.into());
        if backup.manifest.store.is_some() {
            found.failures.push(WhySecretStays::SqliteStore.at(&shown));
            return Ok(found);
        }
        let index = backup.index_to_copy(&tree, job)?;
        // Logs name attachments by their content, so those are read first.
        let mut names: Vec<_> = index.checksums.keys().collect();
        names.sort_by_key(|name| attachment_at(name).is_none());
        let mut eraser = secrets.clone();
        for name in names {
            // A clean log still changes with an attachment that it names.
            let is_plain = is_users_file(name) || attachment_at(name).is_some();
            let checksum = format!("{is_plain} {}", index.checksums[name]);
            if self.clean.contains(&checksum) && (is_plain || found.attachments.is_empty()) {
                continue;
            }
            let erased = erase_in_entry(&tree, name, &eraser, job)?;
            self.clean.extend(erased.is_clean().then_some(checksum));
            if is_users_file(name) {
                found.is_in_users_files |= !erased.is_clean();
                continue;
            }
            let stays = erased.obstacle.map(|it| WhySecretStays::from(it).at(&shown));
            found.failures.extend(stays);
            let Some(bytes) = erased.bytes else { continue };
            let mut new_name = name.clone();
            if let Some(old) = attachment_at(name) {
                let new = digest_of(&bytes);
                let folder = |digest: &Digest| format!("/{}/{}", digest.shard(), digest.hex());
                new_name = name.replacen(&folder(&old), &folder(&new), 1);
                found.attachments.insert(old, (new, bytes.len() as u64));
                eraser = found.eraser(secrets);
            }
            found.entries.insert(name.clone(), new_name);
        }
        found.is_in_manifest = hide_titles(&mut backup.manifest.clone(), secrets);
        Ok(found)
    }
}

impl Backups {
    /// Goes on past a backup that fails. Returns why each one that keeps the secret does.
    pub fn erase_secrets(&self, eraser: &TextEraser) -> Vec<Error> {
        let mut failures = self.erase_secrets_in_zips(eraser).unwrap_or_else(|error| vec![error]);
        for failure in self.erase_secrets_in_vaults(eraser) {
            if !failures.contains(&failure) {
                failures.push(failure);
            }
        }
        failures
    }

    fn erase_secrets_in_zips(&self, eraser: &TextEraser) -> Result<Vec<Error>> {
        // A backup that is being written would be missed.
        let (lock, job) = (BackupLock::wait(&self.env)?, Job::default());
        let (known, mut search) = (self.known_to_erase(true, &job), SecretSearch::new(eraser));
        let mut failures = known.keeping_secret(&self.env, &mut search, &job);
        for backup in known.own.into_iter().filter(|backup| !backup.is_in_vault()) {
            let erased = search.look_in(&backup, &job).and_then(|found| {
                failures.extend(found.failures.iter().cloned());
                if !found.can_be_erased() {
                    return Ok(());
                }
                // Sealing it anew would vouch for any damage.
                let backup = backup.verify(&job)?.backup;
                self.rewrite_zip(&backup.path, &lock, |packer, key| {
                    backup.write_without_secret(&found, eraser, packer, key)
                })
            });
            failures.extend(erased.err());
        }
        Ok(failures)
    }
}

impl Backup {
    pub(crate) fn write_without_secret(
        &self,
        found: &SecretInBackup,
        secrets: &TextEraser,
        packer: &mut dyn ArchiveWriter,
        key: &BackupKey,
    ) -> Result<()> {
        let (job, eraser, tree) = (Job::default(), found.eraser(secrets), self.tree()?);
        let (index, mut manifest) = (self.index_to_copy(&tree, &job)?, self.manifest.clone());
        let mut changed = HashMap::new();
        for name in index.checksums.keys() {
            let new_name = found.entries.get(name);
            // Two attachments may have differed only in their secrets.
            if packer.checksums().contains_key(new_name.unwrap_or(name)) {
                continue;
            }
            if let Some(new_name) = new_name {
                let bytes = erase_in_entry(&tree, name, &eraser, &job)?.bytes;
                let bytes = bytes.ok_or(Error::StalePlan)?;
                changed.insert(name, (packer.add_bytes(new_name, &bytes)?, bytes.len() as u64));
            } else {
                packer.add_blob(name, tree.get(name)?)??;
            }
        }
        hide_titles(&mut manifest, secrets);
        manifest.fingerprint.clear();
        manifest.sessions.iter_mut().for_each(|row| update_row(row, &changed, found));
        workspace_backup::close(packer, &mut manifest, index, key)
    }
}

/// `changed` has the checksum and the size of each entry that was written anew.
fn update_row(
    row: &mut SavedSession,
    changed: &HashMap<&String, (Digest, u64)>,
    found: &SecretInBackup,
) {
    let mut names: Vec<_> = row.files.iter().map(|file| row.entry(file)).collect();
    names.extend(row.spilled.iter().map(SavedSession::spilled_entry));
    for (file, name) in row.files.iter_mut().chain(&mut row.spilled).zip(names) {
        if let Some((digest, bytes)) = changed.get(&name) {
            (file.sha256, file.bytes, file.growth_id) = (digest.hex().to_owned(), *bytes, None);
            // Otherwise the next backup might take the row for that of the session in the home.
            row.stamp.clear();
        }
    }
    let replace = |reference| match reference {
        Reference::File { digest, name } if let Some((new, _)) = found.attachments.get(&digest) => {
            Reference::File { digest: new.clone(), name }
        }
        other => other,
    };
    row.facts.attachments =
        std::mem::take(&mut row.facts.attachments).into_iter().map(replace).collect();
}

/// Returns whether any held the secret.
fn hide_titles(manifest: &mut BackupManifest, eraser: &TextEraser) -> bool {
    let sessions = manifest.sessions.iter_mut().filter_map(|row| row.facts.title.as_mut());
    let mut has_changed = false;
    for title in sessions.chain(manifest.workspace.iter_mut().map(|it| &mut it.title)) {
        let hidden = eraser.hide_in(title);
        has_changed |= hidden != *title;
        *title = hidden;
    }
    has_changed
}

fn erase_in_entry(tree: &FileTree, name: &str, eraser: &TextEraser, job: &Job) -> Result<Erased> {
    let blob = tree.get(name)?;
    let bytes = blob.start(blob.size.saturating_add(1), job)?;
    if is_users_file(name) || attachment_at(name).is_some() {
        return Ok(eraser.erase_in_plain(&bytes));
    }
    Ok(eraser.erase_in_file(dsh_home::names::last_part(name), &bytes).at(&tree.path)?)
}

pub(crate) fn attachment_at(name: &str) -> Option<Digest> {
    dsh_home::attachments::digest_at(Path::new(name.strip_prefix(manifest::HOME)?))
}

fn is_users_file(name: &str) -> bool {
    let folder = name.strip_prefix(manifest::HOME).and_then(|inner| inner.split('/').next());
    !matches!(folder, Some("sessions" | "attachments" | "drydock"))
        && !name.starts_with(manifest::SPILLED)
}
