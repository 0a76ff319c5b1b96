//! The lock that DSH holds on a session for as long as it has it loaded.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

pub use self::os::make_room_for;
use crate::files::{self, Result};
use crate::{At, Home, Location, names};

pub const FILE_NAME: &str = "session.lock";

/// Whether a lock is a file, which goes with its folder when that is renamed. On Windows it is
/// named after the path, as each program spells that.
pub const TRAVELS: bool = cfg!(unix);

/// The locks that this process holds. Only Linux tells them from another's.
static OWN: Mutex<BTreeSet<os::Identity>> = Mutex::new(BTreeSet::new());

/// The spellings of a sessions folder under which a DSH may have locked a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spellings(Vec<PathBuf>);

impl Spellings {
    /// The home's own, its real path, and those of `others` that name the same folder.
    pub fn of(home: &Home, others: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut spellings = vec![home.sessions().to_owned()];
        if TRAVELS {
            return Self(spellings);
        }
        let real = [files::resolve(home.root()).join("sessions"), files::resolve(home.sessions())];
        for other in real.into_iter().chain(others) {
            // This also drops `.` and `..`, as DSH does.
            let other = std::path::absolute(&other).unwrap_or(other);
            if !spellings.contains(&other) && files::is_same(&other, home.sessions()) {
                spellings.push(other);
            }
        }
        Self(spellings)
    }

    fn lock_files(&self, location: &Location) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|root| location.under(root).join(FILE_NAME))
    }
}

/// Sessions' locks, held until this is dropped.
#[derive(Debug, Default)]
pub struct Locks {
    held: Vec<os::Held>,
    identities: BTreeSet<os::Identity>,
}

impl Locks {
    /// Locks the session that is in `folder`, so that the lock is in force whenever that folder is
    /// at `location`. False if someone else has it.
    pub fn take(&mut self, folder: &Path, location: &Location, root: &Spellings) -> Result<bool> {
        let files = if TRAVELS {
            vec![folder.join(FILE_NAME)]
        } else {
            root.lock_files(location).collect()
        };
        for file in files {
            // On Windows a folder, its replacement, and a name in other case all have one lock.
            if os::identity(&file).is_some_and(|identity| self.identities.contains(&identity)) {
                continue;
            }
            let mut own = OWN.lock();
            let Some((held, identity)) = os::take(&file).at(&file)? else { return Ok(false) };
            self.held.push(held);
            own.insert(identity.to_owned());
            self.identities.insert(identity);
        }
        Ok(true)
    }

    /// Whether the lock that travels with `folder` is among these.
    pub fn has_folder(&self, folder: &Path) -> bool {
        os::identity(&folder.join(FILE_NAME)).is_some_and(|it| self.identities.contains(&it))
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        let mut own = OWN.lock();
        self.held.clear();
        for identity in &self.identities {
            own.remove(identity);
        }
    }
}

/// Tells which sessions other processes have locked, without taking any lock: DSH would refuse to
/// open a session in that instant.
pub struct Holders {
    table: os::Table,
    root: Spellings,
}

impl Holders {
    pub fn now(root: Spellings) -> Self {
        Self { table: os::Table::read(), root }
    }

    pub fn spellings(&self) -> &Spellings {
        &self.root
    }

    /// False if no session can be locked, so that none need be asked about.
    pub fn may_hold_any(&self) -> bool {
        self.table.may_have_any()
    }

    /// Whether it is known that some lock was taken or let go. Only Linux shows that.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        self.table != earlier.table
    }

    pub fn holds(&self, location: &Location) -> bool {
        let own = OWN.lock();
        self.root.lock_files(location).any(|file| {
            self.table.is_locked(&file) && !os::identity(&file).is_some_and(|it| own.contains(&it))
        })
    }
}

/// The name of the semaphore that stands for the lock file at `path` on Windows.
pub fn semaphore_name(path: &str) -> String {
    let path = names::plain(&path.replace('/', r"\")).to_lowercase();
    format!(r"Local\dsh-session-lock-{}", hex::encode(Sha256::digest(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_semaphore_is_the_one_dsh_uses() {
        let name = r"Local\dsh-session-lock-627c4738d56239f42bbf8c28e0412b109e7a129f4bf502a3b5a35ea633d8ac43";
        assert_eq!(
            semaphore_name(r"C:\Users\Ann\.dsh\sessions\--C-app--\session-1\session.lock"),
            name
        );
        assert_eq!(
            semaphore_name(r"\\?\c:\users\ann\.dsh/sessions/--C-app--\session-1\session.lock"),
            name
        );
        assert_eq!(semaphore_name(r"\\?\UNC\Srv\share\a"), semaphore_name(r"\\srv\SHARE\a"));
    }

    fn home_with_a_session(folder: &Path) -> (Home, Location) {
        let (home, location) = (Home::at(folder.into()), Location::new("--a--", "s").unwrap());
        files::create_folder(&home.session_folder(&location)).unwrap();
        (home, location)
    }

    #[test]
    fn a_lock_excludes_others_and_is_in_force_after_a_rename() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, location) = home_with_a_session(scratch.path());
        let (root, live) = (Spellings::of(&home, []), home.session_folder(&location));
        let staged = scratch.path().join("staged");
        files::rename(&live, &staged).unwrap();
        let mut locks = Locks::default();
        assert!(locks.take(&staged, &location, &root).unwrap());
        files::rename(&staged, &live).unwrap();
        assert!(!Locks::default().take(&live, &location, &root).unwrap());
        drop(locks);
        assert!(Locks::default().take(&live, &location, &root).unwrap());
    }

    #[test]
    fn our_own_lock_is_not_taken_for_that_of_dsh_and_may_be_taken_twice() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, location) = home_with_a_session(scratch.path());
        let (root, live) = (Spellings::of(&home, []), home.session_folder(&location));
        let mut locks = Locks::default();
        assert!(locks.take(&live, &location, &root).unwrap());
        assert!(locks.take(&live, &Location::new("--A--", "s").unwrap(), &root).unwrap());
        assert!(!Holders::now(root).holds(&location));
    }
}
