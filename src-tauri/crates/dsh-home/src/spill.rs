//! Tool output that was too long for the log, which DSH keeps in the OS's temporary folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use dsh_log::saved_output::{COMMANDS_PREFIX, RESULTS_PREFIX};
use sha2::{Digest, Sha256};

use crate::files;

/// The folders of all sessions' output, at one moment. Each run of DSH has a root of its own.
pub struct SpillFolders(HashMap<String, Vec<PathBuf>>);

impl SpillFolders {
    pub fn under(temporary: &Path) -> Self {
        let mut folders = HashMap::<_, Vec<_>>::new();
        for root in roots(temporary, RESULTS_PREFIX) {
            for name in files::names_in(&root).unwrap_or_default() {
                let folder = root.join(&name);
                folders.entry(name).or_default().push(folder);
            }
        }
        Self(folders)
    }

    pub fn of(&self, id: &str) -> &[PathBuf] {
        self.0.get(&folder_name(id)).map_or(&[], Vec::as_slice)
    }
}

/// The files with the whole output of shell commands. Their names do not tell their sessions.
pub fn command_output(temporary: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in roots(temporary, COMMANDS_PREFIX) {
        let mut names = files::names_in(&root).unwrap_or_default();
        names.retain(|name| name.starts_with(COMMANDS_PREFIX) && name.ends_with(".log"));
        found.extend(names.iter().map(|name| root.join(name)));
    }
    found
}

/// The temporary folder at `path`, which a log names. A log may have come from anywhere, and must
/// not make Drydock ask a server for a folder.
pub fn local_folder(path: &str) -> Option<PathBuf> {
    let is_share = path.bytes().take(2).all(|byte| matches!(byte, b'/' | b'\\'));
    if is_share || !Path::new(path).is_absolute() {
        return None;
    }
    files::real_path(Path::new(path)).ok()
}

fn roots(temporary: &Path, prefix: &str) -> Vec<PathBuf> {
    let names = files::names_in(temporary).unwrap_or_default().into_iter();
    let roots = names.filter(|name| name.starts_with(prefix)).map(|name| temporary.join(name));
    // Anyone can put a link there.
    roots.filter(|root| root.symlink_metadata().is_ok_and(|found| found.is_dir())).collect()
}

/// Whether `path`, relative to the temporary folder, is where DSH keeps output of the session `id`.
pub fn is_output_of(id: &str, path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    matches!(&parts[..], [root, folder, _, ..] if root.starts_with(RESULTS_PREFIX) && *folder == folder_name(id))
}

fn folder_name(id: &str) -> String {
    let digest = dsh_log::attachment::Digest::from(Sha256::new_with_prefix(id));
    format!("session-{}", &digest.hex()[..12])
}
