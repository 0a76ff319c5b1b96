//! The space that files take, where one file may have several names.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

/// The bytes that removing these files and folders would free. A file with hard links counts once,
/// and only if all its names go. Symbolic links are not followed.
pub fn freed_by_removing(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> u64 {
    let (mut seen, mut names_gone, mut freed) = (HashSet::new(), HashMap::<_, u64>::new(), 0);
    for path in paths {
        let entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let is_new = seen.insert(entry.path().to_owned());
            let Some(file) = Linked::read(entry.path()).ok().filter(|_| is_new) else { continue };
            let gone = names_gone.entry(file.id).or_default();
            *gone += 1;
            // Some file servers give every file the same number, and one name or none.
            if file.names <= 1 || *gone == file.names {
                freed += file.bytes;
            }
        }
    }
    freed
}

struct Linked {
    /// The volume, and the file's number on it.
    id: (u64, u64),
    names: u64,
    bytes: u64,
}

impl Linked {
    #[cfg(unix)]
    fn read(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;

        let file = path.metadata()?;
        Ok(Self { id: (file.dev(), file.ino()), names: file.nlink(), bytes: file.len() })
    }

    #[cfg(windows)]
    fn read(path: &Path) -> io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;

        // With no right to read it, opening a file wakes no virus scanner.
        let handle = std::fs::OpenOptions::new().access_mode(0).open(path)?;
        let file = winapi_util::file::information(&handle)?;
        let id = (file.volume_serial_number(), file.file_index());
        Ok(Self { id, names: file.number_of_links(), bytes: file.file_size() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::{link_or_copy, replace};

    #[test]
    fn a_file_is_freed_once_and_only_with_its_last_name() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        replace(&at("live/old"), &[0; 100]).unwrap();
        replace(&at("undo/own"), &[0; 7]).unwrap();
        link_or_copy(&at("live/old"), &at("undo/one/old")).unwrap();
        link_or_copy(&at("live/old"), &at("undo/two/old")).unwrap();

        assert_eq!(freed_by_removing([at("undo")]), 7);
        assert_eq!(freed_by_removing([at("undo"), at("undo").join("one"), at("absent")]), 7);
        assert_eq!(freed_by_removing([at("undo"), at("live/old")]), 107);
    }
}
