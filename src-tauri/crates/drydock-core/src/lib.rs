//! One open home, put together from the layers below. The window and the command only call this.
//!
//! Calls block, and may be made from any thread.

mod agents;
mod calls;
mod changes;
mod demo;
mod doctor;
mod expiry;
mod exports;
mod link;
mod link_changes;
mod messages;
mod opening;
mod overview;
mod schedule;
mod session_data;
mod settings;
mod storage;
mod sync;
mod unpacked;
mod usage;
mod watch;

use std::path::Path;
use std::sync::Arc;

use drydock_backup::Backups;
use drydock_base::ScratchSpace;
use drydock_base::api::{Error, HomeFolder, Result};
use drydock_catalogue::Catalogue;
use drydock_journal::{IdMatch, Journal};
use drydock_search::SearchIndex;
use drydock_transfer::chats::ChatFinder;
use dsh_home::Home;
use dsh_home::files::ScratchFolder;

use self::agents::AgentExports;
pub use self::calls::{Grants, HomeCall};
use self::changes::Previews;
pub use self::demo::{build_sample_home, sample_home};
pub use self::messages::MAX_WAIT_SECONDS;
pub use self::schedule::{BackupHost, Scheduler, VaultKind, catch_panic};
use self::session_data::{NotesFiles, OldCaches, TemporaryFiles};
use self::unpacked::LastUnpacked;
pub use self::unpacked::UnpackedSession;
pub use self::usage::usage_as_csv;
pub use self::watch::{Watcher, watch};
pub use drydock_backup::{holds_backups, new_recovery_phrase, path_of_vault, verify_backups};
pub use drydock_base::{Environment, Messages, VaultRecord, api, real_folder};
pub use dsh_home::wsl::Mounts;
pub use redact::{Redactor, mask_secrets};

/// What one part can answer alone is asked of that part.
pub struct Drydock {
    pub catalogue: Arc<Catalogue>,
    pub search: SearchIndex,
    pub journal: Journal,
    pub backups: Backups,
    pub chats: ChatFinder,
    env: Environment,
    home: Home,
    folder: HomeFolder,
    scratch: Arc<ScratchSpace>,
    previews: Previews,
    unpacked: LastUnpacked,
    notes: NotesFiles,
    temporary_files: TemporaryFiles,
    agent_exports: AgentExports,
    old_caches: OldCaches,
    ids: IdMatch,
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
        let journal = Journal::new(&env, &home, &folder);
        let catalogue = Arc::new(Catalogue::new(&env, &home, &folder, Box::new(journal.clone())));
        let scratch = Arc::new(ScratchSpace::new(&env));
        Self {
            search: SearchIndex::new(&home, &env.cache_dir, catalogue.clone()),
            backups: Backups::new(&env, &home, &journal),
            chats: ChatFinder::new(&env, catalogue.clone(), scratch.clone()),
            notes: NotesFiles,
            temporary_files: TemporaryFiles(env.clone()),
            agent_exports: AgentExports::new(&env),
            old_caches: OldCaches(env.clone()),
            previews: Previews::default(),
            unpacked: LastUnpacked::default(),
            ids: IdMatch::Exact,
            catalogue,
            journal,
            env,
            home,
            folder,
            scratch,
        }
    }

    /// For ids that a person or a model types: a change then takes a unique start of one, unless it
    /// erases.
    pub fn taking_id_prefixes(self) -> Self {
        Self { ids: IdMatch::Prefix, ..self }
    }

    /// The folder that was opened, named as [`Environment::known_homes`] names it.
    pub fn folder(&self) -> HomeFolder {
        self.folder.clone()
    }
}
