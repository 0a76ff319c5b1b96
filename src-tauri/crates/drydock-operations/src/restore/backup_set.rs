//! The backups that a restore can choose from. Each is read whole only once it is needed.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use drydock_backup::manifest::BackupSubject;
use drydock_backup::{Backup, Backups, HomeIdentity, VerifiedBackup};
use drydock_base::api::{Notice, RestoreRequest, Result};
use drydock_journal::{PlanBuilder, Removals};

pub struct BackupSet {
    /// Newest first. Other fields and methods name a backup by its place here.
    pub all: Vec<Backup>,
    /// Those that the user named one by one, and so wants as they are.
    named: HashSet<PathBuf>,
    /// Single sessions are wanted, which may be sound in a backup that is not.
    takes_parts: bool,
    /// Those sessions with their subagents, once they are known.
    pub wanted: Option<HashSet<String>>,
    wants_files: bool,
    /// Of the home that is restored into.
    pub home: HomeIdentity,
    pub removals: Removals,
    read: HashMap<usize, Option<Arc<VerifiedBackup>>>,
}

impl BackupSet {
    pub fn find(
        draft: &mut PlanBuilder,
        backups: &Backups,
        asked: &RestoreRequest,
    ) -> Result<Self> {
        let (mut all, mut named) = (Vec::new(), HashSet::new());
        for path in &asked.paths {
            draft.attempt(&path.display().to_string(), None, |draft| {
                let (found, unreadable) = backups.all_at(path, draft.job)?;
                for (path, error) in unreadable {
                    draft.skip(&path.display().to_string(), None, error);
                }
                if !Backup::is_folder_of_them(path) {
                    named.extend(found.iter().map(|backup| backup.path.clone()));
                }
                let (found, other_homes) = backups.without_other_homes(found);
                other_homes
                    .into_iter()
                    .for_each(|path| draft.add_notice(Notice::OtherHomeLeftOut { path }));
                all.extend(found);
                Ok(())
            })?;
        }
        let mut seen = HashSet::new();
        all.retain(|backup| seen.insert(backup.path.clone()));
        all.sort_by_key(|backup| Reverse(backup.manifest.created_at));
        Ok(Self {
            all,
            named,
            takes_parts: asked.only.is_some(),
            wanted: None,
            wants_files: asked.files,
            home: backups.identity(),
            removals: draft.journal.removals()?,
            read: HashMap::new(),
        })
    }

    pub fn is_named(&self, at: usize) -> bool {
        self.named.contains(&self.all[at].path)
    }

    /// What is sound of it, if anything. Its damage is reported once. A named one comes whole or not
    /// at all.
    pub fn verified(
        &mut self,
        draft: &mut PlanBuilder,
        at: usize,
    ) -> Result<Option<Arc<VerifiedBackup>>> {
        if !self.read.contains_key(&at) {
            let (backup, mut verified) = (&self.all[at], None);
            draft.attempt(&backup.path.display().to_string(), None, |draft| {
                let read = if self.is_named(at) && !self.takes_parts {
                    Backup::verify
                } else {
                    Backup::salvage
                };
                let needed = backup.clone().narrowed(self.wanted.as_ref(), self.wants_files);
                let read = verified.insert(Arc::new(read(needed, draft.job)?));
                read.damage.clone().map_or(Ok(()), Err)
            })?;
            self.read.insert(at, verified);
        }
        Ok(self.read[&at].clone())
    }

    /// Whether `newer` is a later backup of the same workspace of the same home as `older`.
    pub fn takes_place_of(&self, newer: usize, older: usize) -> bool {
        let (one, other) = (&self.all[newer].manifest, &self.all[older].manifest);
        !self.is_named(older) && one.series() == other.series() && one.has_origin_of(other)
    }

    /// Whether later backups show that its workspace has been moved or removed.
    pub fn is_of_former_workspace(&self, at: usize) -> bool {
        let manifest = &self.all[at].manifest;
        let Some(folder) = manifest.folder().filter(|_| !self.is_named(at)) else { return false };
        let later = self.all[..at].iter().map(|backup| &backup.manifest);
        let same_home = later.clone().filter(|it| it.has_origin_of(manifest));
        if let Some(all) = same_home.filter_map(|it| it.all_workspaces.as_ref()).next() {
            return !all.contains(folder);
        }
        let elsewhere = later
            .filter(|it| matches!(it.series(), BackupSubject::Workspace(path) if path != folder));
        let moved: HashSet<_> =
            elsewhere.flat_map(|it| &it.sessions).map(|row| &row.facts.id).collect();
        !manifest.sessions.is_empty()
            && manifest.sessions.iter().all(|row| moved.contains(&row.facts.id))
    }
}
