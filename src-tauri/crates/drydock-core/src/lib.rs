//! Drydock's one API. The window and the command line only call it.
//!
//! [`Drydock`] is one open home. Its calls block, and may be made from any thread.

mod agents;
pub mod api;
mod archive;
mod backup;
mod browse;
mod catalogue;
mod change;
mod chats;
mod demo;
mod environment;
mod export;
mod health;
mod homes;
mod identity;
mod link;
mod list;
mod membership;
mod messages;
mod newer_dsh;
mod notes;
mod operations;
mod presence;
mod project;
mod references;
mod related;
mod search;
mod settings;
mod snapshot;
mod sqlite_store;
mod storage;
mod transcript;
mod versions;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_home::Home;
use dsh_home::files::ScratchFolder;
pub use dsh_home::wsl::Mounts;
use parking_lot::Mutex;

use self::api::{Error, HomeFolder, Job, Result};
pub use self::backup::UnpackedSession;
use self::catalogue::{RefreshScope, Scanner};
use self::change::{Journal, Plan};
pub use self::environment::Environment;
pub use self::list::SessionList;
pub use self::messages::MAX_WAIT_SECONDS;
use self::snapshot::HomeView;
pub use self::watch::{Watcher, watch};

pub struct Drydock {
    env: Environment,
    home: Home,
    folder: HomeFolder,
    journal: Journal,
    catalogue: Mutex<Scanner>,
    search: search::SearchIndex,
    latest: Mutex<Option<Arc<HomeView>>>,
    /// The plans of the last few previews.
    plans: Mutex<Vec<Plan>>,
    tail: Mutex<Option<transcript::LastPage>>,
    /// The conversation in a backup, or the version, that is being read.
    unpacked: Mutex<Option<Arc<UnpackedSession>>>,
    backed_up: backup::BackupContentsCache,
    takes_id_prefixes: bool,
    scratch: Mutex<Option<ScratchFolder>>,
    chat_files: chats::DiscoveryCache,
    verdicts: Arc<Mutex<newer_dsh::VerdictCache>>,
    read_images: health::ImageCache,
}

impl Drydock {
    /// Opens a home or a sessions folder. No log is read yet, and nothing is written in it.
    pub fn open(env: Environment, folder: &Path) -> Result<Self> {
        if let Err(error) = std::fs::read_dir(folder)
            && error.kind() == std::io::ErrorKind::PermissionDenied
        {
            return Err(Error::io(folder, &error));
        }
        let home = Home::find(folder)
            .ok_or_else(|| Error::NoHome { path: folder.display().to_string() })?;
        Ok(Self::of(env, home))
    }

    /// Like [`Self::open`], but a folder that is not there is an empty home, to restore into.
    pub fn open_or_empty(env: Environment, folder: &Path) -> Result<Self> {
        match std::path::absolute(folder) {
            Ok(root) if root.symlink_metadata().is_err() => Ok(Self::of(env, Home::at(root))),
            _ => Self::open(env, folder),
        }
    }

    fn of(env: Environment, home: Home) -> Self {
        // What a killed Drydock had unpacked. If it stays, erasing tries again and says so.
        let _ = ScratchFolder::sweep(&env.scratch_dir());
        let folder = env.describe(home.folder());
        let path = home.folder().display().to_string();
        let refusal = folder.read_only.map(|reason| Error::ReadOnlyHome { path, reason });
        Self {
            journal: Journal::of(&home, refusal),
            folder,
            catalogue: Mutex::new(Scanner::new(&home, &env.cache_dir)),
            search: search::SearchIndex::new(&home, &env.cache_dir),
            latest: Mutex::default(),
            plans: Mutex::default(),
            tail: Mutex::default(),
            unpacked: Mutex::default(),
            backed_up: backup::BackupContentsCache::default(),
            takes_id_prefixes: false,
            scratch: Mutex::default(),
            chat_files: chats::DiscoveryCache::default(),
            verdicts: Arc::default(),
            read_images: health::ImageCache::default(),
            env,
            home,
        }
    }

    /// For ids that a person or a model types: a change then takes a unique start of one, unless it
    /// erases.
    pub fn taking_id_prefixes(self) -> Self {
        Self { takes_id_prefixes: true, ..self }
    }

    /// The folder that was opened, named as [`Environment::known_homes`] names it.
    pub fn folder(&self) -> HomeFolder {
        self.folder.clone()
    }

    /// A private folder for files that are needed only during a call.
    fn scratch(&self) -> Result<PathBuf> {
        let mut scratch = self.scratch.lock();
        // The cache can be deleted at any time.
        let kept = scratch.take().filter(|folder| folder.path().is_dir());
        let folder = kept.map_or_else(|| ScratchFolder::new(&self.env.scratch_dir()), Ok)?;
        Ok(scratch.insert(folder).path())
    }

    /// The home as it is now.
    fn view(&self, job: &Job) -> Result<Arc<HomeView>> {
        self.refresh(RefreshScope::Everything, job)
    }

    /// The home as it is now within `scope`, and as last seen elsewhere.
    fn refresh(&self, scope: RefreshScope, job: &Job) -> Result<Arc<HomeView>> {
        let mut catalogue = self.catalogue.lock();
        let contents = catalogue.refresh(scope, job)?;
        let newer_dsh = newer_dsh::NewerDsh::new(self.verdicts.clone());
        let (home, images) = (&self.home, self.read_images.clone());
        let view =
            Arc::new(HomeView::new(home, &self.env, &self.journal, contents, newer_dsh, images));
        *self.latest.lock() = Some(view.clone());
        Ok(view)
    }

    /// Refuses a path among the files that DSH or Drydock manage, and any in a read-only home.
    fn check_outside(&self, path: &Path) -> Result<()> {
        let resolve = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if resolve(path).starts_with(resolve(self.home.root())) {
            self.journal.check_writable()?;
        }
        let managed = [
            self.home.sessions(),
            &self.home.storages(),
            &self.home.root().join("attachments"),
            self.journal.root(),
        ];
        if managed.into_iter().any(|folder| resolve(path).starts_with(resolve(folder))) {
            return Err(Error::InsideHome { path: path.display().to_string() });
        }
        Ok(())
    }
}
