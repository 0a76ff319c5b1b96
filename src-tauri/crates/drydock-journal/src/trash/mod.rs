//! The entries of the trash, wherever they lie.
//!
//! Steps only ever rename within the home. So an entry that is in the user's own trash folder, or
//! in dsh-session-kit's, is first fetched, and one is sent to that folder only when its operation
//! is complete. At any moment exactly one copy of an entry counts.

mod entries;
pub(crate) mod kit;
pub(crate) mod manifest;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, Result};
use drydock_base::versioned;
use drydock_catalogue::SessionEntry;
use dsh_home::{Listing, Location, files, names};
use serde::{Deserialize, Serialize};

pub use self::entries::find_trash_entry;
use self::kit::KitTrashEntry;
pub use self::manifest::TrashManifest;
use self::manifest::TrashedSession;
use crate::{HoldingArea, HomeLock, Journal};

pub(crate) const TRASH: &str = "trash";
pub const TRASH_MANIFEST: &str = "entry.json";
/// Says where the entry is.
const MOVED: &str = "moved.json";
/// Says where there may be a copy of it that does not count.
const COPIED: &str = "copied.json";

#[derive(Serialize, Deserialize)]
struct TrashPointer {
    /// The user's trash folder at the time.
    folder: PathBuf,
}

impl versioned::FileFormat for TrashPointer {
    const VERSION: u32 = 1;
}

enum TrashLocation {
    Here,
    Away(PathBuf),
    Kit(PathBuf),
}

impl Journal {
    /// The name was read from a file, and removal must stay inside the store.
    fn here(&self, entry: &str) -> PathBuf {
        self.root().join(TRASH).join(names::safe_leaf(entry))
    }

    fn pointed_at(&self, entry: &str, pointer: &str) -> Result<Option<PathBuf>> {
        let pointer = versioned::read::<TrashPointer>(&self.here(entry).join(pointer))?;
        Ok(pointer.map(|it| it.folder.join("drydock-trash").join(names::safe_leaf(entry))))
    }

    fn place(&self, entry: &str) -> TrashLocation {
        if let Ok(Some(away)) = self.pointed_at(entry, MOVED) {
            return TrashLocation::Away(away);
        }
        let kit = entry.strip_prefix(kit::PREFIX).map(names::safe_leaf);
        let kit = kit.map(|name| self.kit_trash.join(name)).filter(|folder| folder.is_dir());
        kit.filter(|_| !self.here(entry).join(TRASH_MANIFEST).exists())
            .map_or(TrashLocation::Here, TrashLocation::Kit)
    }

    pub(crate) fn trash_entry_folder(&self, entry: &str) -> PathBuf {
        match self.place(entry) {
            TrashLocation::Here => self.here(entry),
            TrashLocation::Away(folder) | TrashLocation::Kit(folder) => folder,
        }
    }

    pub(crate) fn trash_folder(&self, entry: &str, location: &Location) -> PathBuf {
        match self.place(entry) {
            TrashLocation::Here => location.under(&self.here(entry)),
            TrashLocation::Away(folder) => location.under(&folder),
            TrashLocation::Kit(folder) => folder.join(location.name()),
        }
    }

    pub(crate) fn is_kits(&self, entry: &str) -> bool {
        matches!(self.place(entry), TrashLocation::Kit(_))
    }

    /// Its folder, if that is on a drive that is not there.
    fn missing_folder(&self, entry: &str) -> Option<PathBuf> {
        match self.place(entry) {
            TrashLocation::Away(away) if !away.is_dir() => Some(away),
            _ => None,
        }
    }

    pub(crate) fn check_reachable(&self, entry: &str) -> Result<()> {
        self.missing_folder(entry).map_or(Ok(()), |folder| Err(unreachable(&folder)))
    }

    /// The entries on a drive that is not there, each with its folder.
    pub(crate) fn unreachable_entries(&self) -> Result<Vec<(String, PathBuf)>> {
        let missing = |entry: String| self.missing_folder(&entry).map(|folder| (entry, folder));
        Ok(files::names_in(&self.root().join(TRASH))?.into_iter().filter_map(missing).collect())
    }

    /// Without those on a drive that is not there.
    pub fn trash_ids(&self) -> Result<Vec<String>> {
        let mut ids = files::names_in(&self.root().join(TRASH))?;
        ids.retain(|id| self.trash_entry_folder(id).join(TRASH_MANIFEST).is_file());
        let kits = files::names_in(&self.kit_trash).unwrap_or_default().into_iter();
        let kits = kits.filter(|name| kit::holds_anything(&self.kit_trash.join(name)));
        ids.extend(kits.map(|it| format!("{}{it}", kit::PREFIX)).filter(|it| self.is_kits(it)));
        Ok(ids)
    }

    /// The folders of all that is in a trash. It is an error if some of that is out of reach.
    pub(crate) fn trash_roots(&self) -> Result<Vec<PathBuf>> {
        let mut roots = vec![self.root().join(TRASH), self.kit_trash.clone()];
        for entry in files::names_in(&roots[0])? {
            if !self.here(&entry).is_dir() {
                continue;
            }
            match self.pointed_at(&entry, MOVED)? {
                Some(away) if !away.is_dir() => return Err(unreachable(&away)),
                away => roots.extend(away),
            }
        }
        Ok(roots)
    }

    /// Lists only what is in the entry now; none if that is nothing.
    pub(crate) fn trash_manifest(&self, entry: &str) -> Result<Option<TrashManifest>> {
        if let TrashLocation::Kit(folder) = self.place(entry) {
            return Ok(Some(kit::read(&folder)?.manifest).filter(|manifest| !manifest.is_empty()));
        }
        let folder = self.trash_entry_folder(entry);
        let mut manifest = match versioned::read::<TrashManifest>(&folder.join(TRASH_MANIFEST)) {
            Ok(Some(manifest)) => manifest,
            Ok(None) => return Ok(None),
            // The sessions matter more than their places in the sidebar.
            Err(_) => manifest_from_folders(&folder)?,
        };
        manifest.sessions.retain(|session| session.location.under(&folder).is_dir());
        manifest.files.retain(|file| file.location.under(&folder).is_file());
        Ok(Some(manifest).filter(|manifest| !manifest.is_empty()))
    }

    /// Adds to what the entry holds.
    pub(crate) fn write_trash_manifest(
        &self,
        _: &HomeLock,
        entry: &str,
        mut manifest: TrashManifest,
    ) -> Result<()> {
        if let Some(mut earlier) = self.trash_manifest(entry)? {
            // An entry is named after its first session, and a subagent may have been restored alone.
            let new: HashSet<_> = manifest.sessions.iter().map(|it| it.id.clone()).collect();
            if earlier
                .sessions
                .first()
                .is_some_and(|root| !root.is_subagent && !new.contains(&root.id))
            {
                std::mem::swap(&mut manifest, &mut earlier);
            }
            manifest.sessions.extend(earlier.sessions);
            manifest.files.extend(earlier.files);
            manifest.unknown.extend(earlier.unknown);
        }
        versioned::write(&self.trash_entry_folder(entry).join(TRASH_MANIFEST), &manifest)
    }

    /// Brings an entry into the store.
    pub(crate) fn fetch(&self, _: &HomeLock, entry: &str) -> Result<()> {
        let here = self.here(entry);
        match self.place(entry) {
            TrashLocation::Here => {}
            TrashLocation::Away(away) if !away.is_dir() => return Err(unreachable(&away)),
            TrashLocation::Away(away) => {
                clear_all_but(&here, MOVED)?;
                for name in files::names_in(&away)? {
                    files::copy_tree(&away.join(&name), &here.join(&name))?;
                }
                files::rename(&here.join(MOVED), &here.join(COPIED))?;
            }
            TrashLocation::Kit(folder) => {
                let KitTrashEntry { manifest, sources } = kit::read(&folder)?;
                files::remove(&here)?;
                for (location, source) in &sources {
                    files::copy_tree(source, &location.under(&here))?;
                }
                versioned::write(&here.join(TRASH_MANIFEST), &manifest)?;
                kit::remove(&folder, sources.iter().map(|(_, source)| source))?;
            }
        }
        self.remove_copy(entry)
    }

    /// Moves an entry that is in the store to the user's trash folder.
    pub(crate) fn send_away(&self, _: &HomeLock, entry: &str, folder: &Path) -> Result<()> {
        let here = self.here(entry);
        let mut contents = walkdir::WalkDir::new(&here).into_iter().flatten();
        // A copy would lack a link.
        if !here.join(TRASH_MANIFEST).is_file() || contents.any(|it| it.path_is_symlink()) {
            return Ok(());
        }
        if !folder.is_dir() {
            return Err(unreachable(folder));
        }
        self.remove_copy(entry)?;
        versioned::write(&here.join(COPIED), &TrashPointer { folder: folder.to_owned() })?;
        let Some(away) = self.pointed_at(entry, COPIED)? else { return Ok(()) };
        for name in files::names_in(&here)?.iter().filter(|name| *name != COPIED) {
            files::copy_tree(&here.join(name), &away.join(name))?;
        }
        files::rename(&here.join(COPIED), &here.join(MOVED))?;
        clear_all_but(&here, MOVED)
    }

    /// Removes every copy of an entry.
    pub(crate) fn destroy(&self, _: &HomeLock, entry: &str) -> Result<()> {
        self.remove_copy(entry)?;
        files::remove(&self.trash_entry_folder(entry))?;
        Ok(files::remove(&self.here(entry))?)
    }

    /// Where a move of the entry that was cut off may have left a copy.
    pub(crate) fn spare_copy_of(&self, entry: &str) -> Option<PathBuf> {
        self.pointed_at(entry, COPIED).ok().flatten()
    }

    fn remove_copy(&self, entry: &str) -> Result<()> {
        if let Some(copy) = self.pointed_at(entry, COPIED)? {
            files::remove(&copy)?;
            files::remove(&self.here(entry).join(COPIED))?;
        }
        Ok(())
    }

    /// Removes a holding area that is empty.
    pub(crate) fn clear_if_empty(&self, _: &HomeLock, holding: &HoldingArea) -> Result<()> {
        let folder = self.holding_folder(holding);
        for name in files::names_in(&folder)? {
            // This fails, as it should, for all but an empty project folder.
            let _ = std::fs::remove_dir(folder.join(name));
        }
        if files::names_in(&folder)?.iter().all(|name| name == TRASH_MANIFEST) {
            files::remove(&folder)?;
        }
        Ok(())
    }
}

fn unreachable(folder: &Path) -> Error {
    Error::TrashUnreachable { path: folder.display().to_string() }
}

fn clear_all_but(folder: &Path, kept: &str) -> Result<()> {
    let names = files::names_in(folder)?.into_iter();
    Ok(names.filter(|name| name != kept).try_for_each(|name| files::remove(&folder.join(name)))?)
}

fn manifest_from_folders(holding: &Path) -> Result<TrashManifest> {
    let locations = Listing::read(holding)?.locations;
    let entries =
        locations.iter().filter_map(|it| SessionEntry::read(&it.under(holding), it).transpose());
    let mut entries = entries.collect::<Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.header().map(|header| header.depth));
    let deleted_at = entries.iter().map(|it| it.log.modified_millis()).max().unwrap_or_default();
    Ok(TrashManifest::of(deleted_at, entries.iter().map(TrashedSession::unplaced).collect()))
}
