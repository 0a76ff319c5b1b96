//! Tool output that was too long for the log, which DSH keeps in the OS's temporary folder.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files;

/// The folders under `temporary` that hold such output of the session `id`.
pub fn folders_of(id: &str, temporary: &Path) -> Vec<PathBuf> {
    let digest = dsh_log::attachment::Digest::from(Sha256::new_with_prefix(id));
    let name = format!("session-{}", &digest.hex()[..12]);
    let roots = files::names_in(temporary).unwrap_or_default().into_iter();
    let roots = roots.filter(|root| root.starts_with("dsh-spill-")).map(|it| temporary.join(it));
    // Anyone can put a link there.
    let roots = roots.filter(|root| root.symlink_metadata().is_ok_and(|found| found.is_dir()));
    roots.map(|root| root.join(&name)).filter(|folder| folder.exists()).collect()
}
