//! The agents' exports that hold a secret. One may be older than any log that has it.

use std::path::{Path, PathBuf};

use drydock_archive::FileTree;
use drydock_base::Environment;
use drydock_base::api::{Job, Result};
use dsh_home::At;
use dsh_home::names::last_part;
use dsh_log::erase::TextEraser;
use walkdir::WalkDir;

/// An export is only a copy, so one that cannot be read counts too.
pub fn exports_holding(env: &Environment, eraser: &TextEraser, job: &Job) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let walk = WalkDir::new(env.agent_exports_dir()).min_depth(2).max_depth(2);
    for path in walk.into_iter().flatten().map(walkdir::DirEntry::into_path) {
        if holds(&path, eraser, job).unwrap_or(true) {
            found.push(path);
        }
        job.proceed()?;
    }
    Ok(found)
}

fn holds(path: &Path, eraser: &TextEraser, job: &Job) -> Result<bool> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if eraser.hide_in(&name) != name {
        return Ok(true);
    } else if !FileTree::is_zip(path)? {
        return Ok(!eraser.erase_in_plain(&std::fs::read(path).at(path)?).is_clean());
    }
    for (name, blob) in &FileTree::open(path)?.files {
        let bytes = blob.start(blob.size, job)?;
        if !eraser.erase_in_file(last_part(name), &bytes).at(path)?.is_clean() {
            return Ok(true);
        }
    }
    Ok(false)
}
