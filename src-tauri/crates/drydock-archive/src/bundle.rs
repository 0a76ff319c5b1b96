//! Makes out what the user has brought, by its content rather than its name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, Job, Result};
use dsh_home::registry::Registry;
use dsh_home::{Home, names, sqlite_store};
use dsh_log::attachment::{Digest, Reference};

use crate::export_manifest::{ExportManifest, SessionRow};
use crate::layout::home_of;
use crate::project::PackedFolder;
use crate::{
    Blob, BundleLayout, FileTree, LogBlob, VerifiedBlob, VerifiedFiles, entry_name, not_an_archive,
};

/// Sessions to import, from wherever they came.
#[derive(Default)]
pub struct Bundle {
    pub bundled_logs: Vec<BundledLog>,
    /// Anything that a log may refer to as an attachment.
    pub contents: HashMap<Digest, VerifiedBlob>,
    /// The homes that the logs lie in, whose attachments are read as they are needed.
    pub homes: Vec<Home>,
    /// Project files, with the folder that they were packed from.
    pub projects: Vec<(String, PackedFolder)>,
    /// The sessions that DSH had moved to its SQLite store where they came from.
    pub in_store: Vec<String>,
}

/// One log, and what its container says of it.
#[derive(Clone)]
pub struct BundledLog {
    pub log: LogBlob,
    /// Names it until its header is read, or if that is lost.
    pub id: String,
    pub title: Option<String>,
    pub workspace_title: Option<String>,
    pub pinned: bool,
    pub archived: bool,
}

impl BundledLog {
    pub fn new(log: LogBlob, id: String) -> Self {
        Self { log, id, title: None, workspace_title: None, pinned: false, archived: false }
    }
}

impl Bundle {
    /// Takes an export of Drydock, the kit or DSH, a backup, a log, a session's folder or a home.
    /// All but the log may be zipped or unpacked, and a folder or a ZIP may hold any number of them.
    ///
    /// `read_backup` is given the files, if they are a backup.
    pub fn open(
        path: &Path,
        read_backup: impl FnOnce(&FileTree) -> Result<Self>,
        job: &Job,
    ) -> Result<Self> {
        if !path.is_dir() && !FileTree::is_zip(path)? {
            return Self::of_log(path, job);
        }
        let tree = FileTree::open(path)?;
        let layout = BundleLayout::of(&tree, job)?;
        if let Some(fault) = layout.fault {
            return Err(fault);
        }
        if layout.is_empty() {
            return Err(not_an_archive(path, "it holds no session's log"));
        }
        let mut bundle = Self::default();
        if layout.has_backup {
            bundle.add(read_backup(&tree)?);
        }
        for (folder, manifest) in layout.exports {
            bundle.add(Self::of_kit(&tree.within(&folder), manifest, job)?);
        }
        if !layout.logs.is_empty() {
            bundle.add(Self::of_logs(&tree, layout.logs, job)?);
        }
        Ok(bundle)
    }

    fn add(&mut self, other: Self) {
        self.bundled_logs.extend(other.bundled_logs);
        self.contents.extend(other.contents);
        self.homes.extend(other.homes);
        self.projects.extend(other.projects);
        self.in_store.extend(other.in_store);
    }

    /// Whether `path` holds anything of DSH's. Less is read than [`Self::open`] reads.
    pub fn is_at(path: &Path, job: &Job) -> bool {
        if !path.is_dir() && !Self::is_zip(path) {
            return LogBlob::of_file(path).and_then(|log| log.is_dshs(job)).unwrap_or(false);
        }
        BundleLayout::at(path, job).is_some()
    }

    pub fn is_zip(path: &Path) -> bool {
        FileTree::is_zip(path).unwrap_or(false)
    }

    /// The bytes of `reference`, if they came along.
    pub fn attachment(&self, reference: &Reference, job: &Job) -> Option<VerifiedBlob> {
        let in_home = |home: &Home| {
            let blob = Blob::of_file(&home.find_attachment(reference)?).ok()?;
            let digest = blob.digest(job).ok().filter(|digest| digest == reference.digest())?;
            Some(VerifiedBlob { blob, digest })
        };
        self.contents
            .get(reference.digest())
            .cloned()
            .or_else(|| self.homes.iter().find_map(in_home))
    }

    fn of_log(path: &Path, job: &Job) -> Result<Self> {
        let name = path.to_string_lossy();
        let log = LogBlob::new(Blob::of_file(path)?, &name);
        // A pipe or a device would be waited for without end.
        let start = if path.is_file() { log.blob.start(2, job)? } else { Vec::new() };
        let is_log = !start.is_empty() && log.is_dshs(job)?;
        match start[..] {
            _ if is_log => Ok(Self {
                bundled_logs: vec![BundledLog::new(log, id_of(&name))],
                homes: Vec::from_iter(home_around(path)),
                ..Self::default()
            }),
            _ if name.to_ascii_lowercase().ends_with(".zip") => {
                Err(Error::NotZip { path: name.into_owned() })
            }
            [0xFF, 0xFE] | [0xFE, 0xFF] => {
                Err(not_an_archive(path, "it is saved as UTF-16, not UTF-8"))
            }
            [] => Err(not_an_archive(path, "it is empty")),
            _ => Err(not_an_archive(
                path,
                "it is no ZIP, no session's log, and no chat of a tool that Drydock knows",
            )),
        }
    }

    fn of_kit(tree: &FileTree, manifest: ExportManifest, job: &Job) -> Result<Self> {
        let logs = manifest.sessions.iter().map(|row| (&row.log, &row.log_sha256));
        let checked = tree.verify(logs.chain(&manifest.checksums.files), job)?;
        let mut projects = Vec::new();
        for row in &manifest.workspaces {
            let prefix = format!("{}/", row.archive_path.replace('\\', "/"));
            if entry_name::leaves_its_folder(&prefix) {
                return Err(Error::UnsafeEntry {
                    path: tree.path.display().to_string(),
                    entry: prefix,
                });
            }
            let folder = match &row.attributes {
                Some(attributes) => PackedFolder::described(tree, &checked, &prefix, attributes),
                None => PackedFolder::plain(tree, &checked, &prefix),
            };
            projects.push((row.path.clone(), folder?));
        }
        let backup_title = manifest.backup["title"].as_str().map(str::to_owned);
        let bundled = |row: SessionRow| BundledLog {
            log: LogBlob::new(checked.by_name[&row.log].blob.clone(), &row.log),
            id: row.id,
            title: row.title,
            workspace_title: row.workspace_title.or(backup_title.clone()),
            pinned: row.pinned,
            archived: row.archived,
        };
        let bundled_logs = manifest.sessions.into_iter().map(bundled).collect();
        Ok(Self { bundled_logs, contents: checked.by_content, projects, ..Self::default() })
    }

    /// With no manifest: DSH's own export, or folders as DSH keeps them.
    fn of_logs(tree: &FileTree, mut names: Vec<String>, job: &Job) -> Result<Self> {
        // Of a session's generations, the newest comes first.
        names.sort_by(|one, other| other.cmp(one));
        let mut rest = FileTree { path: tree.path.clone(), files: tree.files.clone() };
        if tree.path.is_dir() {
            // Where DSH's own export has its attachments. Those of a home are read as needed.
            rest.files.retain(|name, _| {
                name.rsplit('/').nth(1) == Some("media") || name.rsplit('/').nth(3) == Some("files")
            });
        }
        let VerifiedFiles { by_content, .. } = rest.verify([], job)?;
        let mut bundle =
            Self { contents: by_content, in_store: marked_sessions(tree, job), ..Self::default() };
        for names in names.chunk_by(|one, other| home_of(one) == home_of(other)) {
            let home = home_of(&names[0]).unwrap_or_default();
            bundle.homes.extend(home_around(&tree.path.join(home)));
            let file = tree.manifest_bytes(&format!("{home}storages/workspace.json"), job);
            let registry =
                file.ok().and_then(|file| Registry::parse(&file).ok()).unwrap_or_default();
            for name in names {
                let id = id_of(&format!("{}/{name}", tree.path.display()));
                let workspace = registry.workspaces().find(|it| it.session_ids.contains(&id));
                bundle.bundled_logs.push(BundledLog {
                    workspace_title: workspace.map(|workspace| workspace.title.clone()),
                    pinned: registry.pinned().contains(&id),
                    archived: registry.archived().contains(&id),
                    ..BundledLog::new(LogBlob::new(tree.files[name].clone(), name), id)
                });
            }
        }
        Ok(bundle)
    }

    /// A folder stands for the ZIPs in it too, and for those further down that hold sessions.
    pub fn expand(path: &Path, job: &Job) -> Vec<PathBuf> {
        let names = dsh_home::files::names_in(path).unwrap_or_default();
        let zips = names.iter().filter(|name| name.to_ascii_lowercase().ends_with(".zip"));
        let mut zips: Vec<_> =
            zips.filter(|name| !name.starts_with('.')).map(|name| path.join(name)).collect();
        zips.extend(Self::zips_in_subfolders(path, job));
        if zips.is_empty() {
            vec![path.to_owned()]
        } else {
            Self::is_at(path, job).then(|| path.to_owned()).into_iter().chain(zips).collect()
        }
    }

    fn zips_in_subfolders(folder: &Path, job: &Job) -> Vec<PathBuf> {
        let mut zips = importers::files_in(folder);
        zips.retain(|file| {
            let is_zip = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"));
            is_zip && file != folder && file.parent() != Some(folder) && Self::is_at(file, job)
        });
        if zips.is_empty() { zips } else { BundleLayout::without_dshs_files(folder, zips, job) }
    }
}

/// The ids in the markers of a SQLite store.
fn marked_sessions(tree: &FileTree, job: &Job) -> Vec<String> {
    const MAX_MARKER_BYTES: u64 = 64 << 10;
    let markers =
        tree.files.iter().filter(|(name, _)| sqlite_store::is_marker(names::last_part(name)));
    let markers = markers.filter(|(name, _)| name.contains(sqlite_store::FOLDER));
    markers
        .filter_map(|(_, it)| sqlite_store::id_in_marker(&it.start(MAX_MARKER_BYTES, job).ok()?))
        .collect()
}

/// DSH names a session's folder after it, and the log in it `session`.
fn id_of(path: &str) -> String {
    let mut parts = path.rsplit(['/', '\\']);
    let leaf = parts.next().unwrap_or(path);
    let folder = parts.find(|part| !part.is_empty()).filter(|_| leaf.starts_with("session."));
    folder.map_or_else(|| leaf.to_owned(), names::id_of_segment)
}

fn home_around(path: &Path) -> Option<Home> {
    let path = dsh_home::files::resolve(path);
    let is_home = |folder: &&Path| *folder == path || path.starts_with(folder.join("sessions"));
    let mut homes = path.ancestors().filter(is_home);
    homes.find(|home| home.join("attachments").is_dir()).map(|home| Home::at(home.to_owned()))
}
