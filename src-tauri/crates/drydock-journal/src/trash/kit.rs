//! The trash of the plugin dsh-session-kit, described as Drydock describes its own.

use std::path::{Component, Path, PathBuf};

use drydock_base::api::Result;
use drydock_base::versioned;
use drydock_catalogue::SessionEntry;
use dsh_home::registry::{Intent, Slot};
use dsh_home::{Folder, Location, files, names};
use dsh_log::json::Json;
use serde_json::Value;

use super::TrashManifest;
use super::manifest::{TrashedFile, TrashedSession};

pub const FOLDER: &str = "session-kit-trash";
/// What the ids of its entries start with.
pub const PREFIX: &str = "kit-";
const OPERATION: &str = "operation.json";
const FILE_LIST: &str = "files-manifest.json";

pub struct KitTrashEntry {
    pub manifest: TrashManifest,
    /// Where each session and file of the label lies.
    pub sources: Vec<(Location, PathBuf)>,
}

pub fn holds_anything(entry: &Path) -> bool {
    let has_log =
        |name: &String| Folder::read(&entry.join(name)).is_ok_and(|it| it.current().is_some());
    files::names_in(entry).is_ok_and(|names| names.iter().any(has_log))
        || !related_files(entry).is_empty()
}

/// The logs say what an entry holds: the kit's first releases wrote no manifest, and its later ones
/// leave theirs stale.
pub fn read(entry: &Path) -> Result<KitTrashEntry> {
    let operation = read_json(&entry.join(OPERATION));
    let mut found = Vec::new();
    for name in files::names_in(entry)?.iter().filter(|name| entry.join(name).is_dir()) {
        let row = operation["sessions"].items().iter().find(|row| row["trashedName"] == **name);
        let project = row.map(|row| names::last_part(row["originalDir"].text()));
        let unknown = names::project_key(None);
        let Some(location) = Location::new(project.unwrap_or(&unknown), name) else { continue };
        let Some(mut session) = SessionEntry::read(&entry.join(name), &location)? else { continue };
        let own = session.header().and_then(Location::of).filter(|it| it.name() == name);
        session.location = own.unwrap_or(location);
        found.push(session);
    }
    found.sort_by_key(|session| session.header().map(|header| header.depth));
    let stated = operation["createdAt"].text().parse::<jiff::Timestamp>().ok();
    let modified = found.iter().map(|session| session.log.modified_millis()).max();
    let deleted_at = stated.map(|time| time.as_millisecond()).or(modified).unwrap_or_default();
    let mut manifest =
        TrashManifest::of(deleted_at, found.iter().map(|it| trashed(it, &operation)).collect());
    let mut sources: Vec<_> = found.into_iter().map(|it| (it.location, it.path)).collect();
    for (file, source) in related_files(entry) {
        sources.push((file.location.clone(), source));
        manifest.files.push(file);
    }
    Ok(KitTrashEntry { manifest, sources })
}

/// Removes `sources`, and then the entry, unless it holds something that [`read`] does not know.
pub fn remove<'a>(entry: &Path, mut sources: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    sources.try_for_each(|source| files::remove(source))?;
    let is_spent = |it: walkdir::DirEntry| {
        it.file_type().is_dir() || [OPERATION, FILE_LIST].iter().any(|name| it.file_name() == *name)
    };
    if walkdir::WalkDir::new(entry).into_iter().all(|it| it.is_ok_and(is_spent)) {
        files::remove(entry)?;
    }
    Ok(())
}

fn read_json(path: &Path) -> Value {
    versioned::read_json(path).ok().flatten().unwrap_or_default()
}

fn trashed(session: &SessionEntry, operation: &Value) -> TrashedSession {
    let (mut trashed, id) = (TrashedSession::unplaced(session), session.id());
    let is_in = |list: &str| operation[list].items().iter().any(|listed| *listed == id);
    if is_in("archived") {
        trashed.placement.push(Intent::Archive { session: id });
    } else if is_in("pinned") {
        trashed.placement.push(Intent::Pin { session: id, slot: Slot::First });
    }
    trashed
}

fn related_files(entry: &Path) -> Vec<(TrashedFile, PathBuf)> {
    let file = |row: &Value| {
        let (root, relative) = (row["root"].name()?, Path::new(row["relative"].name()?));
        let stays_inside = relative.components().all(|part| matches!(part, Component::Normal(_)));
        if !(stays_inside && Path::new(root).is_absolute()) {
            return None;
        }
        let source = entry.join("files").join(names::id_segment(root)).join(relative);
        let bytes = source.symlink_metadata().ok().filter(|found| found.is_file())?.len();
        Some((TrashedFile::new(Path::new(root).join(relative), bytes), source))
    };
    read_json(&entry.join(FILE_LIST))["files"].items().iter().filter_map(file).collect()
}
