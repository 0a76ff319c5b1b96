//! Tool output that was too long for the log, which DSH keeps in the OS's temporary folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files;

const ROOT_PREFIX: &str = "dsh-spill-";

/// The folders of all sessions' output, at one moment. Each run of DSH has a root of its own.
pub struct SpillFolders(HashMap<String, Vec<PathBuf>>);

impl SpillFolders {
    pub fn under(temporary: &Path) -> Self {
        let mut folders = HashMap::<_, Vec<_>>::new();
        for root in files::names_in(temporary).unwrap_or_default() {
            let is_root = root.starts_with(ROOT_PREFIX);
            let root = temporary.join(root);
            // Anyone can put a link there.
            if is_root && root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                for name in files::names_in(&root).unwrap_or_default() {
                    let folder = root.join(&name);
                    folders.entry(name).or_default().push(folder);
                }
            }
        }
        Self(folders)
    }

    pub fn of(&self, id: &str) -> &[PathBuf] {
        self.0.get(&folder_name(id)).map_or(&[], Vec::as_slice)
    }
}

/// Whether `path`, relative to the temporary folder, is where DSH keeps output of the session `id`.
pub fn is_output_of(id: &str, path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    matches!(&parts[..], [root, folder, _, ..] if root.starts_with(ROOT_PREFIX) && *folder == folder_name(id))
}

fn folder_name(id: &str) -> String {
    let digest = dsh_log::attachment::Digest::from(Sha256::new_with_prefix(id));
    format!("session-{}", &digest.hex()[..12])
}
