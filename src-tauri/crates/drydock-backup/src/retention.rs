//! Removes older backups, and never one that holds what no newer one does.

use std::collections::HashMap;
use std::path::PathBuf;

use drydock_base::api::{BackupReport, Job, Result, Skipped};
use drydock_journal::Removals;
use dsh_home::names::Generation;
use dsh_home::{files, names};

use crate::manifest::{SavedFile, SavedSession};
use crate::{Backup, Backups, OpenBackups};

impl Backups {
    /// Only for the workspaces of `report` that have just been written and read back.
    pub(super) fn prune(&self, report: &mut BackupReport, keep: u32, job: &Job) -> Result<()> {
        let written = report.archives.iter().filter(|archive| !archive.unchanged);
        let written: Vec<_> = written.map(|archive| archive.path.clone()).collect();
        if written.is_empty() {
            return Ok(());
        }
        let mut own = self.own_backups(&report.folder, job)?;
        // Even if the clock has been set back.
        own.sort_by_key(|backup| !written.contains(&backup.path));
        let mut check = RetentionCheck::new(self.journal.removals()?, job);
        check.is_sound.extend(written.iter().map(|path| (path.clone(), true)));
        let mut kept = Vec::<&Backup>::new();
        for backup in &own {
            let is_peer = |newer: &&&Backup| newer.manifest.series() == backup.manifest.series();
            let peers: Vec<_> = kept.iter().filter(is_peer).copied().collect();
            let is_due = peers.len() >= keep.max(1) as usize && written.contains(&peers[0].path);
            if !is_due {
                kept.push(backup);
            } else if check.is_superseded(backup, &peers, &kept) {
                job.proceed()?;
                // Windows removes no file that is open.
                check.open.close(backup);
                match files::remove(&backup.path) {
                    Ok(()) => report.removed.push(backup.path.clone()),
                    Err(error) => {
                        report.skipped.push(Skipped::new("retention", None, error.into()))
                    }
                }
            } else {
                report.spared.push(backup.path.clone());
                kept.push(backup);
            }
        }
        Ok(())
    }
}

pub struct RetentionCheck {
    removals: Removals,
    is_sound: HashMap<PathBuf, bool>,
    open: OpenBackups,
    job: Job,
}

impl RetentionCheck {
    pub fn new(removals: Removals, job: &Job) -> Self {
        Self { removals, is_sound: HashMap::new(), open: OpenBackups::default(), job: job.silent() }
    }

    /// `peers` are the `newer` backups of its own workspace. A session may have moved to any other.
    pub fn is_superseded(&mut self, old: &Backup, peers: &[&Backup], newer: &[&Backup]) -> bool {
        let manifest = &old.manifest;
        if let Some(store) = &manifest.store {
            let has_all = |peer: &Backup| peer.manifest.store.iter().any(|it| store.is_within(it));
            if !peers.iter().any(|peer| has_all(peer) && self.is_sound(peer)) {
                return false;
            }
        }
        let mut some_peer = |has: fn(&Backup) -> bool| {
            !has(old) || peers.iter().any(|peer| has(peer) && self.is_sound(peer))
        };
        some_peer(|backup| backup.manifest.project_files() > 0)
            && some_peer(|backup| !backup.manifest.registry_was_broken)
            && manifest.sessions.iter().all(|row| {
                self.is_erased(&row.facts.id, old, newer)
                    || newer.iter().any(|newer_backup| self.is_kept_by(newer_backup, old, row))
            })
    }

    /// It may have been put back by hand, which only a later backup shows. One that is only in the
    /// trash is in no newer backup, and is not erased yet.
    fn is_erased(&self, id: &str, old: &Backup, newer: &[&Backup]) -> bool {
        self.removals.erased_after(id, old.manifest.created_at).is_some_and(|time| {
            let later = newer.iter().filter(|it| it.manifest.created_at > time);
            later.flat_map(|it| &it.manifest.sessions).all(|row| row.facts.id != id)
        })
    }

    fn is_kept_by(&mut self, newer_backup: &Backup, old: &Backup, row: &SavedSession) -> bool {
        let lost_no_attachment = |copy: &&SavedSession| {
            copy.lacks
                .iter()
                .all(|it| row.lacks.contains(it) || !row.facts.attachments.contains(it))
        };
        let copies =
            newer_backup.manifest.sessions.iter().filter(|copy| copy.facts.id == row.facts.id);
        // What cannot be read is not known to be kept.
        copies
            .filter(lost_no_attachment)
            .filter(|copy| has_other_files_of(copy, row))
            .any(|copy| self.holds((newer_backup, copy), (old, row)).unwrap_or(false))
            && self.is_sound(newer_backup)
    }

    fn holds(
        &mut self,
        (newer_backup, copy): (&Backup, &SavedSession),
        (old, row): (&Backup, &SavedSession),
    ) -> Result<bool> {
        for file in
            logs_of(row).filter(|file| !logs_of(copy).any(|it| it.is_known_to_start_with(file)))
        {
            let (part, mut is_held) = (self.open.log(old, &row.entry(file))?, false);
            for whole in logs_of(copy) {
                let whole = self.open.log(newer_backup, &copy.entry(whole))?;
                is_held = is_held || whole.starts_with(&part, &self.job)? || {
                    let (whole, part) =
                        (whole.conversation(&self.job)?, part.conversation(&self.job)?);
                    whole.contains(&part) && (!whole.is_damaged || part.is_damaged)
                };
            }
            if !is_held {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_sound(&mut self, backup: &Backup) -> bool {
        *self.is_sound.entry(backup.path.clone()).or_insert_with(|| backup.is_sound(&self.job))
    }
}

/// A sync tool gives its next conflict copy the same name, so those count by what they say.
fn is_log(file: &SavedFile) -> bool {
    file.is_log || Generation::of_conflict_copy(&file.name).is_some()
}

fn logs_of(row: &SavedSession) -> impl Iterator<Item = &SavedFile> {
    row.files.iter().filter(|file| is_log(file))
}

/// Whether `copy` has, in some state, each file that a plugin kept beside the log of `row`, and its
/// spilled tool output.
fn has_other_files_of(copy: &SavedSession, row: &SavedSession) -> bool {
    let is_among =
        |file: &SavedFile, files: &[SavedFile]| files.iter().any(|it| it.name == file.name);
    let matters = |file: &&SavedFile| {
        !is_log(file)
            && Generation::of_temporary(&file.name).is_none()
            && !names::is_litter(names::last_part(&file.name))
    };
    row.files.iter().filter(matters).all(|file| is_among(file, &copy.files))
        && row.spilled.iter().all(|file| is_among(file, &copy.spilled))
}
