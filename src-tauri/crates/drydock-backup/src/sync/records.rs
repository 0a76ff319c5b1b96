//! What a home tells other computers of its sessions, beside their files. Each snapshot has it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use drydock_base::api::{Action, Mapping, Result};
use drydock_base::notes_file::NotesFile;
use drydock_base::versioned::FileFormat;
use drydock_journal::{ChangedLog, JournalPosition, Removals};
use dsh_home::names;
use serde::{Deserialize, Serialize};

use super::{
    ErasedSecret, FinishedTurns, GitPlace, LogProgress, RestoredRecords, SyncSettings, SyncVersion,
    TrackedValue, hash_of_value,
};
use crate::manifest::{SavedSession, SavedWorkspace, fullest_rows};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncRecords {
    /// Of the computer.
    pub name: String,
    /// The record of a deleted session stays for good: a missing one never means a delete.
    pub sessions: BTreeMap<String, SessionRecord>,
    /// The title of each, by its folder.
    pub workspaces: BTreeMap<String, TrackedValue>,
    /// By the folder of a session.
    pub remotes: BTreeMap<String, GitPlace>,
    /// Read backwards, they tell another computer where its own folders are here.
    pub mappings: Vec<Mapping>,
    /// Those that have been erased here.
    pub erased: Vec<ErasedSecret>,
    /// The sessions whose header is damaged or names no folder, and that therefore cannot travel.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unsent: BTreeSet<String>,
    journal: JournalPosition,
}

impl FileFormat for SyncRecords {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionRecord {
    /// Of its messages.
    pub version: SyncVersion,
    /// None if it is deleted.
    pub turns: Option<FinishedTurns>,
    /// The name of the computer that made this version.
    pub author: String,
    /// How often it was damaged, repaired or restored. Such a version may lack what an older one has.
    #[serde(skip_serializing_if = "is_default")]
    pub repairs: u32,
    /// How often a sync of it was undone. Such a version may have gone back to one side of a conflict.
    #[serde(skip_serializing_if = "is_default")]
    pub undone_syncs: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub is_corrupt: bool,
    /// The session that it is a subagent of.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_deleted_with_parent: bool,
    /// Its workspace is not one of those that travel, or its newest turns are in DSH's SQLite store.
    #[serde(skip_serializing_if = "is_default")]
    pub is_left_out: bool,
    /// The length of its log here when it was last looked at.
    pub bytes: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub has_open_turn: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub copy_of: Option<ConflictOrigin>,
    #[serde(skip_serializing_if = "TrackedValue::is_untouched")]
    pub title: TrackedValue,
    #[serde(skip_serializing_if = "TrackedValue::is_untouched")]
    pub pin: TrackedValue,
    #[serde(skip_serializing_if = "TrackedValue::is_untouched")]
    pub archive: TrackedValue,
    #[serde(skip_serializing_if = "TrackedValue::is_untouched")]
    pub notes: TrackedValue,
    pub folder: TrackedValue,
}

/// The conflict that made a session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConflictOrigin {
    /// The session that all its sides began as.
    pub session: String,
    /// The side that it parted from.
    pub other_id: String,
    pub turn: u32,
    /// The names of the computers that wrote the other side, and this one.
    pub other_author: String,
    pub author: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A home, as a snapshot finds it.
pub struct ObservedHome<'a> {
    pub home: &'a dsh_home::Home,
    pub groups: &'a [(Option<SavedWorkspace>, Vec<SavedSession>)],
    pub notes: &'a [NotesFile],
    pub removals: &'a Removals,
    /// Without one, the marks and the titles of workspaces are not known.
    pub has_registry: bool,
}

/// What Drydock has done to a log on purpose. The stronger comes later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LogEdit {
    Deliberate,
    UndoneSync,
    Repair,
}

impl LogEdit {
    fn of(change: &ChangedLog) -> Option<Self> {
        match change.action {
            Action::Rename | Action::Move | Action::Upgrade => None,
            Action::Sync if !change.is_undo => None,
            Action::Sync => Some(Self::UndoneSync),
            Action::Repair | Action::RestoreBackup => Some(Self::Repair),
            _ => Some(Self::Deliberate),
        }
    }
}

impl SessionRecord {
    pub fn is_deleted(&self) -> bool {
        self.turns.is_none()
    }

    pub fn values(&self) -> [&TrackedValue; 5] {
        [&self.title, &self.pin, &self.archive, &self.notes, &self.folder]
    }

    /// For another computer's record that is to stand for the session here.
    pub fn take_own_state(&mut self, own: &Self) {
        (self.bytes, self.has_open_turn) = (own.bytes, own.has_open_turn);
        [self.title, self.pin, self.archive, self.notes, self.folder] =
            own.values().map(Clone::clone);
    }

    /// Whether a computer that has `own` can learn anything from it.
    pub fn has_news_for(&self, own: Option<&Self>) -> bool {
        let Some(own) = own else {
            return !self.is_left_out && self.turns.is_none_or(|turns| turns.count > 0);
        };
        let mut values = self.values().into_iter().zip(own.values());
        let has_new_value = !self.is_deleted()
            && !own.is_deleted()
            && values.any(|(theirs, ours)| theirs.version.has_news_for(&ours.version));
        !self.is_left_out
            && !own.is_left_out
            && (has_new_value || self.version.has_news_for(&own.version))
    }

    fn observe_log(&mut self, progress: &LogProgress, is_corrupt: bool, edit: Option<LogEdit>) {
        let is_newly_corrupt = is_corrupt && !self.is_corrupt;
        self.repairs =
            self.repairs.saturating_add((is_newly_corrupt || edit == Some(LogEdit::Repair)).into());
        self.undone_syncs =
            self.undone_syncs.saturating_add((edit == Some(LogEdit::UndoneSync)).into());
        self.version = match self.turns {
            Some(turns) if edit.is_none() && !is_newly_corrupt => {
                if turns == progress.finished() {
                    self.version.clone()
                } else if progress.has_grown_from(turns) {
                    self.version.grown_to(progress.hash)
                } else {
                    // Something else has cut or replaced it. Other copies are compared with it.
                    SyncVersion::first(progress.hash)
                }
            }
            _ => self.version.followed_by(progress.hash),
        };
        (self.turns, self.is_corrupt) = (Some(progress.finished()), is_corrupt);
    }
}

impl SyncRecords {
    /// Whether Drydock has changed no log since they were brought up to date.
    pub fn are_current(&self, journal: &drydock_journal::Journal) -> Result<bool> {
        let (changes, _) = journal.changed_logs_since(&self.journal)?;
        Ok(changes.iter().all(|change| change.action == Action::Sync && !change.is_undo))
    }

    /// Gives a new version to all that has changed.
    pub(super) fn observe(
        &mut self,
        home: &ObservedHome,
        journal: &drydock_journal::Journal,
        settings: &SyncSettings,
    ) -> Result<()> {
        let (changes, position) = journal.changed_logs_since(&self.journal)?;
        let mut edits = HashMap::<_, Option<LogEdit>>::new();
        for change in &changes {
            let edit = edits.entry(&change.session).or_default();
            *edit = LogEdit::of(change).max(*edit);
        }
        (self.journal, self.name) = (position, settings.own_name());
        let has_restore = changes.iter().any(|change| change.action == Action::RestoreBackup);
        let mut restored =
            if has_restore { RestoredRecords::all_in(home.home)? } else { HashMap::new() };
        let notes: HashMap<_, _> = home.notes.iter().map(|it| (&it.session, &it.bytes)).collect();
        let (mut present, mut folders) = (HashSet::new(), HashSet::new());
        let rows = home
            .groups
            .iter()
            .flat_map(|(workspace, rows)| rows.iter().map(move |row| (workspace.as_ref(), row)));
        self.unsent.clear();
        for (workspace, row) in fullest_rows(rows).into_values() {
            let (id, cwd) = (&row.facts.id, row.facts.cwd.as_deref());
            present.insert(id);
            let Some((progress, cwd)) = row.facts.progress.as_ref().zip(cwd) else {
                let is_left_out = self.sessions.get(id).is_some_and(|it| it.is_left_out);
                if row.facts.turns > 0 && !is_left_out {
                    self.unsent.insert(id.clone());
                }
                continue;
            };
            let is_known = self.sessions.contains_key(id);
            let record = self.sessions.entry(id.clone()).or_insert_with(|| {
                let mut record = restored.remove(id).unwrap_or_else(|| SessionRecord {
                    version: SyncVersion::first(progress.hash),
                    turns: Some(progress.finished()),
                    author: self.name.clone(),
                    ..SessionRecord::default()
                });
                record.folder.seen = hash_of_value(Some(cwd));
                record
            });
            let before = record.version.id;
            // A session that is new in the records has no earlier state to have been edited from.
            let edit = edits.get(id).copied().flatten().filter(|_| is_known);
            record.observe_log(progress, row.facts.corrupt, edit);
            if record.version.id != before {
                record.author.clone_from(&self.name);
            }
            let is_chosen = settings.is_chosen(workspace.map_or(cwd, |it| &it.path));
            (record.is_left_out, record.is_deleted_with_parent) =
                (row.in_store || !is_chosen, false);
            (record.bytes, record.has_open_turn) = (row.log_bytes(), progress.open_at.is_some());
            record.parent.clone_from(&row.facts.delegator);
            record.title.observe(hash_of_value(row.facts.title.as_ref()));
            record.notes.observe(hash_of_value(notes.get(id)));
            record.folder.observe(hash_of_value(Some(cwd)));
            if home.has_registry {
                record.pin.observe(row.pin.is_some().into());
                record.archive.observe(row.archived.into());
            }
            folders.extend((!record.is_left_out && record.parent.is_none()).then_some(cwd));
        }
        let undone = edits.iter().filter(|(_, edit)| **edit == Some(LogEdit::UndoneSync));
        undone
            .filter(|(id, _)| !present.contains(**id))
            .for_each(|(id, _)| self.forget_conflict(id));
        self.observe_deletes(&present, home.removals);
        self.observe_workspaces(home, settings);
        let mut earlier = std::mem::take(&mut self.remotes);
        for folder in folders {
            // A folder that is gone for now keeps what was known of it.
            let place = GitPlace::of(folder.as_ref()).map(|(place, _)| place);
            let place = place.or(earlier.remove(folder));
            self.remotes.extend(place.map(|place| (folder.to_owned(), place)));
        }
        Ok(())
    }

    /// An undo that has removed the side `id` of a conflict is no delete of what another computer
    /// wrote. The next sync finds the conflict again.
    fn forget_conflict(&mut self, id: &str) {
        let Some(origin) = self.sessions.get(id).and_then(|it| it.copy_of.clone()) else { return };
        self.sessions.remove(id);
        if let Some(other) = self.sessions.get_mut(&origin.other_id) {
            other.version = SyncVersion::first(other.version.id);
        }
    }

    /// A session that has gone by other means than Drydock is not deleted anywhere else.
    fn observe_deletes(&mut self, present: &HashSet<&String>, removals: &Removals) {
        let is_removed = |id: &String| !present.contains(id) && removals.is_removed(id);
        for (id, record) in &mut self.sessions {
            if !record.is_deleted() && is_removed(id) {
                (record.turns, record.version) = (None, record.version.followed_by(0));
                record.is_deleted_with_parent = record.parent.as_ref().is_some_and(is_removed);
                record.author.clone_from(&self.name);
            }
        }
    }

    fn observe_workspaces(&mut self, home: &ObservedHome, settings: &SyncSettings) {
        let mut earlier = std::mem::take(&mut self.workspaces);
        let workspaces = home.groups.iter().flat_map(|(workspace, _)| workspace);
        for SavedWorkspace { path, title, .. } in
            workspaces.filter(|it| settings.is_chosen(&it.path))
        {
            let mut tracked = earlier.remove(path).unwrap_or_default();
            if home.has_registry {
                tracked.observe(hash_of_value(given_title(path, title)));
            }
            self.workspaces.insert(path.clone(), tracked);
        }
    }
}

/// None if a workspace is named after its folder, which may have another name on each computer.
pub fn given_title<'a>(path: &str, title: &'a str) -> Option<&'a str> {
    (title != names::last_part(path)).then_some(title)
}
