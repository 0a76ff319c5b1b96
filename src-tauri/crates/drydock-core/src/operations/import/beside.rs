//! Other tools' chats that lie beside DSH's sessions in one ZIP.

use std::path::Path;

use dsh_home::At;
use tempfile::TempDir;

use crate::api::{Job, Result};
use crate::archive::{Bundle, Layout, Verified, entry_name};

/// Unpacks all that is not DSH's into a folder under `scratch`. None if no chat can be among it.
pub fn unpack_chats(zip: &Path, scratch: &Path, job: &Job) -> Result<Option<TempDir>> {
    let found = Bundle::is_zip(zip).then(|| Layout::at(zip, job)).flatten();
    let Some((tree, layout)) = found else { return Ok(None) };
    let names = layout.other_files(&tree);
    if !names.iter().any(|name| importers::age_of_storage(Path::new(name)).is_some()) {
        return Ok(None);
    }
    let folder = TempDir::new_in(scratch).at(scratch)?;
    for name in names {
        // A name that this system forbids is no chat of a tool that runs on it.
        let Some(path) = entry_name::literal(name) else { continue };
        let blob = tree.files[name].clone();
        Verified { digest: blob.digest(job)?, blob }.extract(&folder.path().join(path), job)?;
    }
    Ok(Some(folder))
}
