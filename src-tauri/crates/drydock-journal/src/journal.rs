//! `<home>/drydock`: the journal, the queue and the holding areas, on the volume of the logs.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drydock_base::api::{Action, Error, HomeFolder, Result};
use drydock_base::{Environment, versioned};
use dsh_home::files::FileLock;
use dsh_home::{Home, Location, files, names};
use parking_lot::Mutex;

use crate::record::Record;
use crate::trash::{TRASH, kit};
use crate::{HoldingArea, StepKind};

/// Records of complete operations.
const JOURNAL: &str = "journal";
/// Records of all others.
const QUEUE: &str = "queue";
const STAGING: &str = "staging";
const UNDO: &str = "undo";
const LOCK: &str = "lock";

#[derive(Debug, Clone)]
pub struct Journal {
    pub(crate) env: Environment,
    pub(crate) home: Home,
    folder: HomeFolder,
    root: PathBuf,
    pub(crate) kit_trash: PathBuf,
    /// The complete syncs that moved no session. Each turn that arrives is one, so they are many.
    syncs_in_place: Arc<Mutex<HashSet<u64>>>,
}

/// Proof that no other Drydock, in this process or another, is changing the home.
pub struct HomeLock {
    _lock: FileLock,
}

impl Journal {
    pub fn new(env: &Environment, home: &Home, folder: &HomeFolder) -> Self {
        Self {
            env: env.clone(),
            home: home.clone(),
            folder: folder.clone(),
            root: home.own_folder(),
            kit_trash: home.root().join(kit::FOLDER),
            syncs_in_place: Arc::default(),
        }
    }

    pub fn check_writable(&self) -> Result<()> {
        self.folder.check_writable()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Every write to a home takes this lock first, so a read-only home refuses it.
    pub fn wait_for_lock(&self) -> Result<HomeLock> {
        self.check_writable()?;
        Ok(HomeLock { _lock: FileLock::wait(&self.root.join(LOCK))? })
    }

    /// None if it is held.
    pub fn try_lock(&self) -> Result<Option<HomeLock>> {
        self.check_writable()?;
        Ok(FileLock::try_take(&self.root.join(LOCK))?.map(|lock| HomeLock { _lock: lock }))
    }

    pub fn is_locked(&self) -> bool {
        FileLock::is_held(&self.root.join(LOCK))
    }

    /// Whether something was interrupted, or is queued.
    pub(crate) fn has_unfinished_work(&self) -> bool {
        [QUEUE, STAGING]
            .iter()
            .any(|folder| !self.names(folder).is_ok_and(|names| names.is_empty()))
    }

    /// Changes whenever the history or the trash does.
    pub fn revision(&self) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        let own = [JOURNAL, QUEUE, TRASH].map(|folder| self.root.join(folder));
        for folder in own.iter().chain([&self.kit_trash]) {
            folder.metadata().and_then(|folder| folder.modified()).ok().hash(&mut hasher);
        }
        hasher.finish()
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        Ok(files::names_in(&self.root.join(folder))?)
    }

    fn record_path(&self, folder: &str, id: u64) -> PathBuf {
        self.root.join(folder).join(format!("{id:08}.json"))
    }

    pub(crate) fn queued_path(&self, id: u64) -> PathBuf {
        self.record_path(QUEUE, id)
    }

    fn ids(&self, folder: &str) -> Result<Vec<u64>> {
        Ok(self
            .names(folder)?
            .iter()
            .filter_map(|name| name.strip_suffix(".json")?.parse().ok())
            .collect())
    }

    /// The operations that are not complete, oldest first, and the errors of any that are unreadable.
    pub(crate) fn queue(&self) -> (Vec<Record>, Vec<Error>) {
        let (mut records, mut errors) = (Vec::new(), Vec::new());
        for id in self.ids(QUEUE).unwrap_or_default() {
            match versioned::read::<Record>(&self.record_path(QUEUE, id)) {
                Ok(record) => records.extend(record.filter(|record| !record.is_settled())),
                Err(error) => errors.push(error),
            }
        }
        (records, errors)
    }

    /// The ids of all operations, oldest first.
    pub(crate) fn operation_ids(&self) -> Result<Vec<u64>> {
        let mut ids = [self.ids(QUEUE)?, self.ids(JOURNAL)?].concat();
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// Oldest first. One that cannot be read hides no other.
    pub(crate) fn records(&self) -> Result<impl DoubleEndedIterator<Item = Record>> {
        Ok(self.operation_ids()?.into_iter().filter_map(|id| self.record(id).ok().flatten()))
    }

    /// As [`Self::records`], without the syncs that moved no session. Those are read only once.
    pub(crate) fn records_of_moves(&self) -> Result<Vec<Record>> {
        let (ids, mut passed_over) = (self.operation_ids()?, self.syncs_in_place.lock());
        passed_over.retain(|id| ids.binary_search(id).is_ok());
        let mut records = Vec::new();
        for id in ids {
            if !passed_over.contains(&id)
                && let Ok(Some(record)) = self.record(id)
            {
                let has_move = record.steps.iter().any(|step| step.area == StepKind::Session);
                if record.action == Action::Sync && record.is_settled() && !has_move {
                    passed_over.insert(id);
                } else {
                    records.push(record);
                }
            }
        }
        Ok(records)
    }

    /// The files that [`Self::records`] passes over.
    pub(crate) fn unreadable_records(&self) -> Vec<PathBuf> {
        let ids = self.operation_ids().unwrap_or_default().into_iter();
        let ids = ids.filter(|id| self.record(*id).is_err());
        let paths = ids.flat_map(|id| [QUEUE, JOURNAL].map(|folder| self.record_path(folder, id)));
        paths.filter(|path| path.exists()).collect()
    }

    pub(crate) fn next_id(&self) -> Result<u64> {
        Ok(self.operation_ids()?.last().map_or(1, |last| last + 1))
    }

    pub(crate) fn record(&self, id: u64) -> Result<Option<Record>> {
        match versioned::read(&self.record_path(QUEUE, id))? {
            None => versioned::read(&self.record_path(JOURNAL, id)),
            queued => Ok(queued),
        }
    }

    /// A record that becomes complete is rewritten, then renamed, so it is always in one place.
    pub(crate) fn save(&self, _: &HomeLock, record: &Record) -> Result<()> {
        let (queued, settled) =
            (self.record_path(QUEUE, record.id), self.record_path(JOURNAL, record.id));
        if record.is_settled() && !queued.exists() {
            return versioned::write(&settled, record);
        }
        versioned::write(&queued, record)?;
        if record.is_settled() {
            files::rename(&queued, &settled)?;
        }
        Ok(())
    }

    /// Forgets an operation that was rolled back.
    pub(crate) fn forget(&self, _: &HomeLock, record: &Record) -> Result<()> {
        let path = self.record_path(QUEUE, record.id);
        Ok(files::remove(&path).and_then(|()| files::sync_parent(&path))?)
    }

    pub(crate) fn holding_folder(&self, holding: &HoldingArea) -> PathBuf {
        let (folder, name) = match holding {
            HoldingArea::Staging(name) => (STAGING, name),
            HoldingArea::Undo(name) => (UNDO, name),
            HoldingArea::Trash(entry) => return self.trash_entry_folder(entry),
        };
        // The name was read from a file, and removal must stay inside the store.
        self.root.join(folder).join(names::safe_leaf(name))
    }

    pub fn held_path(&self, holding: &HoldingArea, location: &Location) -> PathBuf {
        match holding {
            HoldingArea::Trash(entry) => self.trash_folder(entry, location),
            _ => location.under(&self.holding_folder(holding)),
        }
    }

    pub fn undo_root(&self) -> PathBuf {
        self.root.join(UNDO)
    }

    pub(crate) fn staging_root(&self) -> PathBuf {
        self.root.join(STAGING)
    }

    /// The folders of all holding areas. It is an error if one is out of reach.
    pub(crate) fn holding_roots(&self) -> Result<Vec<PathBuf>> {
        Ok([self.trash_roots()?, vec![self.undo_root(), self.staging_root()]].concat())
    }

    /// Removes what a crash left behind. No operation may be half done.
    pub(crate) fn sweep(&self, home_lock: &HomeLock) -> Result<()> {
        // A record that cannot be read may be half done, and need what it has staged.
        if self.queue().1.is_empty() {
            files::remove(&self.staging_root())?;
        }
        for folder in [QUEUE, JOURNAL] {
            for name in self.names(folder)?.iter().filter(|name| files::is_temporary(name)) {
                files::remove(&self.root.join(folder).join(name))?;
            }
        }
        let records = self.ids(QUEUE)?.into_iter().filter_map(|id| self.record(id).ok().flatten());
        records.filter(Record::is_settled).try_for_each(|record| self.save(home_lock, &record))
    }
}
