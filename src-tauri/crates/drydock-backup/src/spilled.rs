//! Tool output that DSH keeps outside the log, in the OS's temporary folder. DSH sweeps it after 30
//! days, so each backup takes over what the one before had.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use drydock_archive::{ArchiveWriter, entry_name};
use drydock_base::api::Result;
use dsh_home::spill::SpillFolders;

use crate::manifest::{SavedFile, SavedSession};
use crate::{Backup, OpenBackups};

pub struct SpilledOutput<'a> {
    temp_dir: &'a Path,
    folders: SpillFolders,
    /// By session, the backup that has its output.
    earlier: HashMap<&'a str, (&'a Backup, &'a SavedSession)>,
}

impl<'a> SpilledOutput<'a> {
    pub fn new(temp_dir: &'a Path, backups: impl Iterator<Item = &'a Backup>) -> Self {
        let mut earlier = HashMap::new();
        for backup in backups {
            let rows = backup.manifest.sessions.iter().filter(|row| !row.spilled.is_empty());
            earlier.extend(rows.map(|row| (row.facts.id.as_str(), (backup, row))));
        }
        Self { temp_dir, folders: SpillFolders::under(temp_dir), earlier }
    }

    /// Sorted by name, and without checksums.
    pub fn list(&self, id: &str) -> Vec<SavedFile> {
        let earlier = self.earlier.get(id).into_iter().flat_map(|(_, row)| &row.spilled);
        let mut lengths: BTreeMap<_, _> = earlier.map(|it| (it.name.clone(), it.bytes)).collect();
        let walks =
            self.folders.of(id).iter().map(|it| walkdir::WalkDir::new(it).follow_root_links(false));
        for file in walks.flatten().flatten().filter(|found| found.file_type().is_file()) {
            if let (Ok(name), Ok(metadata)) =
                (file.path().strip_prefix(self.temp_dir), file.metadata())
            {
                lengths.insert(entry_name::escape(name), metadata.len());
            }
        }
        lengths.into_iter().map(|(name, bytes)| SavedFile::new(name, bytes)).collect()
    }

    /// Leaves in `row` those of its files that went in.
    pub fn pack(
        &self,
        row: &mut SavedSession,
        packer: &mut dyn ArchiveWriter,
        open: &mut OpenBackups,
    ) -> Result<()> {
        for mut file in std::mem::take(&mut row.spilled) {
            let entry = SavedSession::spilled_entry(&file);
            let path = self.temp_dir.join(entry_name::unescape(&file.name).unwrap_or_default());
            let mut packed = packer.add_file(&entry, &path, file.bytes)?;
            if packed.is_err()
                && let Some((backup, _)) = self.earlier.get(row.facts.id.as_str())
                && let Ok(earlier) = open.log(backup, &entry)
            {
                packed = packer.add_blob(&entry, &earlier.blob)?;
            }
            if let Ok(digest) = packed {
                digest.hex().clone_into(&mut file.sha256);
                row.spilled.push(file);
            }
        }
        Ok(())
    }
}
