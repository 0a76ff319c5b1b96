//! What a disk makes of a path.

use std::path::{Component, Path, PathBuf};

/// Whether `path` is a folder, or the user may make it one.
pub fn can_be_folder(path: &Path) -> bool {
    let nearest = path.ancestors().find(|folder| folder.symlink_metadata().is_ok());
    nearest
        .filter(|folder| folder.is_dir())
        .is_some_and(|folder| folder == path || is_writable(folder))
}

#[cfg(unix)]
fn is_writable(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(not(unix))]
fn is_writable(_: &Path) -> bool {
    true
}

/// `path` with the links resolved in as much of it as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        if real.has_root() {
            real = real_path(&real).unwrap_or(real);
        }
    }
    real
}

/// As Node.js spells it, so that a long path on Windows still starts with its short parent.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let real = dunce::canonicalize(path)?;
    Ok(real.to_str().map(|text| crate::names::plain(text).as_ref().into()).unwrap_or(real))
}

/// Whether both name one file or folder: through a link, a mount, a share or a mapped drive.
pub fn is_same(one: &Path, other: &Path) -> bool {
    one == other
        || same_file::is_same_file(one, other).unwrap_or(false)
        || resolve(one) == resolve(other)
}

/// Whether one disk holds both, as far as its partitions show. They need not exist.
pub fn share_a_disk(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let disk = |path: &Path| {
        let nearest = path.ancestors().find_map(|folder| folder.metadata().ok());
        nearest.as_ref().map(std::os::unix::fs::MetadataExt::dev)
    };
    #[cfg(not(unix))]
    let disk = |path: &Path| resolve(path).iter().next().map(|drive| drive.to_ascii_uppercase());
    disk(one) == disk(other)
}

/// The outermost folder of the disk that holds `path`, which need not exist.
pub fn mount_point(path: &Path) -> &Path {
    path.ancestors().take_while(|folder| share_a_disk(folder, path)).last().unwrap_or(path)
}

/// Whether names that differ only in case are one name in `folder`, which need not exist. It asks
/// for some file by another spelling, and writes nothing.
pub fn ignores_case(folder: &Path) -> bool {
    let on_its_disk = folder.ancestors().take_while(|it| share_a_disk(it, folder));
    for entry in on_its_disk.filter_map(|it| it.read_dir().ok()).flatten().flatten() {
        let name = entry.file_name();
        let spellings = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
        let Some(other) = spellings.into_iter().find(|other| *other != name) else { continue };
        if entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file()) {
            let other = entry.path().with_file_name(other);
            return other.exists() && is_same(&entry.path(), &other);
        }
    }
    cfg!(any(windows, target_vendor = "apple"))
}
