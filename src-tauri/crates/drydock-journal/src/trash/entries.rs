//! Lists the trash.

use drydock_base::api::{Error, Result, Subject, TrashEntry, UnreachableEntry};
use drydock_base::resolve_id;
use drydock_catalogue::TrashedLog;
use dsh_home::Folder;

use super::TrashManifest;
use super::manifest::TrashedSession;
use crate::Journal;

impl Journal {
    /// Last deleted first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        let mut entries: Vec<_> =
            self.trash_manifests()?.iter().map(|it| self.describe(it)).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.deleted_at));
        Ok(entries)
    }

    /// The entry with this id, or with the session that has it.
    pub fn trash_entry(&self, id: &str) -> Result<TrashEntry> {
        find_trash_entry(&self.trash_manifests()?, id).map(|it| self.describe(it))
    }

    fn describe(
        &self,
        (id, TrashManifest { deleted_at, sessions, files, .. }): &(String, TrashManifest),
    ) -> TrashEntry {
        let root = sessions.first();
        let sizes = sessions.iter().map(|it| it.bytes).chain(files.iter().map(|it| it.bytes));
        TrashEntry {
            id: id.clone(),
            deleted_at: *deleted_at,
            title: root.and_then(|root| root.title.clone()),
            cwd: root.and_then(|root| root.cwd.clone()),
            turns: root.map_or(0, |root| root.turns),
            bytes: sizes.sum(),
            session_ids: sessions.iter().map(|session| session.id.clone()).collect(),
            sessions: sessions
                .iter()
                .map(|it| Subject::new(it.id.clone(), it.title.clone()))
                .collect(),
            files: files.iter().map(|file| file.describe(&self.home)).collect(),
            from_kit: self.is_kits(id),
        }
    }

    pub fn trash_manifests(&self) -> Result<Vec<(String, TrashManifest)>> {
        let trash_manifests = self
            .trash_ids()?
            .into_iter()
            .map(|id| Ok(self.trash_manifest(&id)?.map(|manifest| (id, manifest))));
        trash_manifests.filter_map(Result::transpose).collect()
    }

    /// The entries of the trash that are at least `days` old.
    pub fn trash_older_than(&self, days: u32) -> Result<Vec<TrashEntry>> {
        let mut entries = self.trash()?;
        // No clock, however wrong, makes an entry younger than no days.
        entries.retain(|entry| days == 0 || entry.deleted_at <= self.env.days_ago(days));
        Ok(entries)
    }

    /// The entries that are not listed, since their drive is not there.
    pub fn unreachable_trash(&self) -> Result<Vec<UnreachableEntry>> {
        let entries = self.unreachable_entries()?.into_iter();
        Ok(entries.map(|(id, folder)| UnreachableEntry { id, folder }).collect())
    }

    pub(crate) fn list_trashed_logs(&self) -> Result<Vec<TrashedLog>> {
        let mut logs = Vec::new();
        for entry in self.trash_ids()? {
            let Ok(Some(manifest)) = self.trash_manifest(&entry) else { continue };
            for TrashedSession { id, location, title, is_subagent, cwd, .. } in manifest.sessions {
                let folder = self.trash_folder(&entry, &location);
                if let Some(&log) = Folder::read(&folder).unwrap_or_default().current() {
                    let entry = entry.clone();
                    logs.push(TrashedLog {
                        entry,
                        id,
                        title,
                        cwd,
                        is_subagent,
                        location,
                        folder,
                        log,
                    });
                }
            }
        }
        Ok(logs)
    }
}

/// The entry that `given` names, by its own id or that of its first session.
pub fn find_trash_entry<'a>(
    trash_manifests: &'a [(String, TrashManifest)],
    given: &str,
) -> Result<&'a (String, TrashManifest)> {
    let by_entry = resolve_id(given, trash_manifests.iter().map(|(entry, _)| entry.as_str()))?;
    let by_session = || {
        resolve_id(
            given,
            trash_manifests.iter().filter_map(|(_, manifest)| manifest.first_session()),
        )
    };
    let name = by_entry.map_or_else(by_session, |entry| Ok(Some(entry)))?;
    let is_named = |(entry, manifest): &&(String, TrashManifest)| {
        name == Some(entry) || name.is_some() && name == manifest.first_session()
    };
    match trash_manifests.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [found] => Ok(found),
        [] => Err(Error::NoTrashEntry { id: given.to_owned() }),
        ref many => Err(Error::AmbiguousId { id: given.to_owned(), count: many.len() as u32 }),
    }
}
