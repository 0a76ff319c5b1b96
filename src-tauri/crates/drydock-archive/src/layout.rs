//! Finds what is DSH's in a folder or a ZIP: exports, a backup, homes and single logs, at any depth.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, Job, Result};
use dsh_home::names::{self, Generation};
use memchr::memmem;

use crate::export_manifest::ExportManifest;
use crate::{FileTree, LogBlob, entry_name, export_manifest};

/// The file by which a backup is known.
pub const BACKUP_MANIFEST: &str = "drydock-backup.json";

/// Folders are named with their slash, and the top of the tree is the empty one.
#[derive(Default)]
pub struct BundleLayout {
    /// The folder and the manifest of each export of Drydock or the kit.
    pub exports: Vec<(String, ExportManifest)>,
    pub has_backup: bool,
    /// The logs that are in none of those.
    pub logs: Vec<String>,
    /// Why the highest manifest cannot be used.
    pub fault: Option<Error>,
    /// The folders in which every file belongs to one of these.
    folders: HashSet<String>,
}

impl BundleLayout {
    /// None unless `path` is a folder or a ZIP that holds something of DSH's.
    pub fn at(path: &Path, job: &Job) -> Option<(FileTree, Self)> {
        let tree = FileTree::open(path).ok()?;
        let layout = Self::of(&tree, job).ok().filter(|layout| !layout.is_empty())?;
        Some((tree, layout))
    }

    pub fn of(tree: &FileTree, job: &Job) -> Result<Self> {
        let mut layout = Self::default();
        layout.find_archives(tree, job);
        for (name, blob) in &tree.files {
            if !is_named_like_a_log(name) || layout.is_in_its_folders(name) {
                continue;
            }
            // Other tools have such names too. A log that is past a limit is refused later, by name.
            if has_dshs_name(name) || LogBlob::new(blob.clone(), name).is_dshs(job).unwrap_or(true)
            {
                layout.logs.push(name.clone());
            }
        }
        for name in &layout.logs {
            if let Some(home) = home_of(name) {
                let own = entry_name::HOME_FOLDERS.iter().chain(&["storages"]);
                layout.folders.extend(own.map(|folder| format!("{home}{folder}/")));
                layout.folders.extend(name.rfind('/').map(|end| name[..=end].to_owned()));
            }
        }
        job.proceed().map(|()| layout)
    }

    /// Those of `files`, which lie under `folder`, that have nothing to do with DSH.
    pub fn without_dshs_files(folder: &Path, mut files: Vec<PathBuf>, job: &Job) -> Vec<PathBuf> {
        if let Some((tree, layout)) = Self::at(folder, job) {
            let others = layout.other_files(&tree).into_iter();
            let others: HashSet<_> = others.map(|name| tree.files[name].path()).collect();
            files.retain(|file| others.contains(file.as_path()));
        }
        files
    }

    pub fn is_empty(&self) -> bool {
        self.exports.is_empty() && !self.has_backup && self.logs.is_empty()
    }

    /// The names of the files in `tree` that have nothing to do with DSH.
    pub fn other_files<'a>(&self, tree: &'a FileTree) -> Vec<&'a String> {
        let logs: HashSet<_> = self.logs.iter().collect();
        let is_other = |name: &&String| {
            !logs.contains(name)
                && !self.is_in_its_folders(name)
                && !entry_name::is_among_stored_files(name)
        };
        tree.files.keys().filter(is_other).collect()
    }

    fn is_in_its_folders(&self, name: &str) -> bool {
        let ends = name.match_indices('/').map(|(at, _)| at + 1);
        std::iter::once(0).chain(ends).any(|end| self.folders.contains(&name[..end]))
    }

    /// The outermost come first, since the project files in an archive may hold anything.
    fn find_archives(&mut self, tree: &FileTree, job: &Job) {
        let (backup, highest) =
            (tree.folder_of(BACKUP_MANIFEST), tree.folder_of(export_manifest::MANIFEST));
        let mut folders = tree.folders_of(export_manifest::MANIFEST);
        folders.splice(0..0, backup);
        folders.sort_by_key(|folder| folder.matches('/').count());
        for folder in folders {
            if self.is_in_its_folders(folder) {
                continue;
            }
            if Some(folder) == backup {
                self.has_backup = true;
            } else {
                // Many programs write a `manifest.json`. Only the highest must be readable.
                match read_manifest(tree, folder, job) {
                    Ok(Some(manifest)) => self.exports.push((folder.to_owned(), manifest)),
                    Err(error) if Some(folder) == highest => {
                        self.fault = Some(error);
                        continue;
                    }
                    _ => continue,
                }
            }
            self.folders.insert(folder.to_owned());
        }
    }
}

/// The folder of the home, if `name` lies in a session's folder as DSH keeps it.
pub fn home_of(name: &str) -> Option<&str> {
    let mut parts = name.rsplitn(4, '/').skip(2);
    let (project, sessions) = (parts.next()?, parts.next()?);
    let home = sessions.strip_suffix("sessions").filter(|it| it.is_empty() || it.ends_with('/'));
    home.filter(|_| names::is_project_key(project))
}

/// A plain `session.jsonl` could be anybody's, unless it lies in a home.
fn has_dshs_name(name: &str) -> bool {
    let leaf = names::last_part(name);
    Generation::parse(leaf).is_some() && (leaf != "session.jsonl" || home_of(name).is_some())
}

fn is_named_like_a_log(name: &str) -> bool {
    let leaf = names::last_part(name).to_ascii_lowercase();
    let is_named_so = names::looks_like_log(&leaf) || leaf.ends_with(".jsonl.zst");
    // Deep in a folder, any other name is a plugin's file.
    let is_expected = leaf.starts_with("session") || name.matches('/').count() <= 1;
    is_named_so
        && is_expected
        && !entry_name::is_litter(name)
        && !entry_name::is_among_stored_files(name)
}

/// None if it is another program's.
fn read_manifest(tree: &FileTree, folder: &str, job: &Job) -> Result<Option<ExportManifest>> {
    let bytes = tree.manifest_bytes(&format!("{folder}{}", export_manifest::MANIFEST), job)?;
    let text = String::from_utf8_lossy(&bytes);
    let value = match dsh_log::json::parse_any_size(text.trim_start_matches('\u{feff}')) {
        Some(value) if value["kind"] == export_manifest::KIND => value,
        None if looks_like_an_export(tree, folder, &bytes) => {
            return Err(not_an_archive(&tree.path, "its manifest.json is not JSON"));
        }
        _ => return Ok(None),
    };
    let detail = match serde_json::from_value::<ExportManifest>(value) {
        Err(error) => format!("its manifest is malformed: {error}"),
        Ok(manifest) if manifest.manifest_version != export_manifest::VERSION => {
            format!(
                "its manifest has version {}, not {}",
                manifest.manifest_version,
                export_manifest::VERSION
            )
        }
        Ok(manifest) if manifest.sessions.is_empty() => "it lists no session".to_owned(),
        Ok(manifest) => return Ok(Some(manifest)),
    };
    Err(not_an_archive(&tree.path, &detail))
}

fn looks_like_an_export(tree: &FileTree, folder: &str, manifest: &[u8]) -> bool {
    let sessions = format!("{folder}sessions/");
    memmem::find(manifest, export_manifest::KIND.as_bytes()).is_some()
        || tree.files.keys().any(|name| name.starts_with(&sessions) && home_of(name).is_none())
}

pub fn not_an_archive(path: &Path, detail: &str) -> Error {
    Error::NotSessionArchive { path: path.display().to_string(), detail: detail.to_owned() }
}
