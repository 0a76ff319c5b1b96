//! Other tools' chats that lie beside DSH's sessions, in one folder or ZIP.

use std::path::{Path, PathBuf};

use drydock_archive::{Bundle, BundleLayout, FileTree, VerifiedBlob, entry_name};
use drydock_base::api::{Error, Job, Result};
use dsh_home::At;
use tempfile::TempDir;

use crate::chats;

/// Such a folder often holds projects too, and a `tsconfig.json` with comments is no damaged chat.
pub fn chats_in(folder: &Path, scratch: &Path, job: &Job) -> Vec<PathBuf> {
    let mut files = chats::files_at(folder, scratch, job);
    files.retain(|file| {
        let could_be_anything = file.extension().is_some_and(|it| it == "json" || it == "txt");
        !could_be_anything || importers::source_of(file, scratch).is_ok()
    });
    files
}

/// Unpacks all that is not DSH's into a folder under `scratch`. None if no chat can be among it.
pub fn unpack_chats(zip: &Path, scratch: &Path, job: &Job) -> Result<Option<TempDir>> {
    if !Bundle::is_zip(zip) {
        return Ok(None);
    }
    let tree = match FileTree::open(zip) {
        Ok(tree) => tree,
        Err(error @ Error::TooLarge { .. }) => return Err(error),
        // It may still be another tool's export.
        Err(_) => return Ok(None),
    };
    let layout = BundleLayout::of(&tree, job)?;
    let names = layout.other_files(&tree);
    if layout.is_empty()
        || !names.iter().any(|name| importers::age_of_storage(Path::new(name)).is_some())
    {
        return Ok(None);
    }
    let folder = TempDir::new_in(scratch).at(scratch)?;
    for name in names {
        // A name that this system forbids is no chat of a tool that runs on it.
        let Some(path) = entry_name::literal(name) else { continue };
        let blob = tree.files[name].clone();
        VerifiedBlob { digest: blob.digest(job)?, blob }.extract(&folder.path().join(path), job)?;
    }
    Ok(Some(folder))
}
