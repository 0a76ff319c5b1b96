//! Makes out what the user has brought, by its content rather than its name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use dsh_home::registry::Registry;
use dsh_home::{At, Home, names, sqlite_store};
use dsh_log::attachment::{Digest, Reference};

use super::{Blob, Checked, Log, Tree, Verified, entry_name, kit, limits};
use crate::api::{Error, Job, Result};
use crate::backup::Backup;
use crate::project::PackedFolder;

/// Sessions to import, from wherever they came.
#[derive(Default)]
pub struct Bundle {
    pub parcels: Vec<Parcel>,
    /// Anything that a log may refer to as an attachment.
    pub contents: HashMap<Digest, Verified>,
    /// The home that the logs lie in, whose attachments are read as they are needed.
    pub home: Option<Home>,
    /// Project files, with the folder that they were packed from.
    pub projects: Vec<(String, PackedFolder)>,
    /// The sessions that DSH had moved to its SQLite store where they came from.
    pub in_store: Vec<String>,
}

/// One log, and what its container says of it.
#[derive(Clone)]
pub struct Parcel {
    pub log: Log,
    /// Names it until its header is read, or if that is lost.
    pub id: String,
    pub title: Option<String>,
    pub workspace_title: Option<String>,
    pub pinned: bool,
    pub archived: bool,
}

impl Parcel {
    pub fn new(log: Log, id: String) -> Self {
        Self { log, id, title: None, workspace_title: None, pinned: false, archived: false }
    }
}

impl Bundle {
    /// Takes an export of Drydock, the kit or DSH, a backup, a log, a session's folder or a home.
    /// All but the log may be zipped or unpacked.
    pub fn open(path: &Path, job: &Job) -> Result<Self> {
        if !path.is_dir() && !Tree::is_zip(path)? {
            return Self::of_log(path, job);
        }
        let tree = Tree::open(path)?;
        if Backup::is_in(&tree) {
            let backup = Backup::of_tree(&tree, job)?;
            if backup.manifest.store.is_some() {
                return Err(foreign(
                    path,
                    "it holds DSH's SQLite store, which can only be restored",
                ));
            }
            return backup.verify(job).map(|sound| sound.bundle());
        }
        match kit_manifest(&tree, job)? {
            Some((tree, manifest)) => Self::of_kit(&tree, manifest, job),
            None => Self::of_logs(&tree, job),
        }
    }

    /// Whether `path` holds anything of DSH's. Less is read than [`Self::open`] reads.
    pub fn is_at(path: &Path, job: &Job) -> bool {
        let is_dshs = |blob: Blob, name: &str| is_dshs(&Log::new(blob, name), job).unwrap_or(false);
        if !path.is_dir() && !Self::is_zip(path) {
            return Blob::of_file(path).is_ok_and(|blob| is_dshs(blob, &path.to_string_lossy()));
        }
        Tree::open(path).is_ok_and(|tree| {
            let mut logs = tree.files.iter().filter(|(name, _)| is_log(name));
            Backup::is_in(&tree)
                || matches!(kit_manifest(&tree, job), Ok(Some(_)))
                || logs.any(|(name, blob)| is_dshs(blob.clone(), name))
        })
    }

    pub fn is_zip(path: &Path) -> bool {
        Tree::is_zip(path).unwrap_or(false)
    }

    /// The bytes of `reference`, if they came along.
    pub fn attachment(&self, reference: &Reference, job: &Job) -> Option<Verified> {
        self.contents.get(reference.digest()).cloned().or_else(|| {
            let blob = Blob::of_file(&self.home.as_ref()?.find_attachment(reference)?).ok()?;
            let digest = blob.digest(job).ok().filter(|digest| digest == reference.digest())?;
            Some(Verified { blob, digest })
        })
    }

    fn of_log(path: &Path, job: &Job) -> Result<Self> {
        let name = path.to_string_lossy();
        let log = Log::new(Blob::of_file(path)?, &name);
        // A pipe or a device would be waited for without end.
        let start = if path.is_file() { log.blob.start(2, job)? } else { Vec::new() };
        let is_log = !start.is_empty() && is_dshs(&log, job)?;
        match start[..] {
            _ if is_log => Ok(Self {
                parcels: vec![Parcel::new(log, id_of(&name))],
                home: home_around(path),
                ..Self::default()
            }),
            _ if name.to_ascii_lowercase().ends_with(".zip") => {
                Err(Error::NotZip { path: name.into_owned() })
            }
            [0xFF, 0xFE] | [0xFE, 0xFF] => Err(foreign(path, "it is saved as UTF-16, not UTF-8")),
            [] => Err(foreign(path, "it is empty")),
            _ => Err(foreign(
                path,
                "it is no ZIP, no session's log, and no chat of a tool that Drydock knows",
            )),
        }
    }

    fn of_kit(tree: &Tree, manifest: kit::Manifest, job: &Job) -> Result<Self> {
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
        let parcel = |row: kit::SessionRow| Parcel {
            log: Log::new(checked.by_name[&row.log].blob.clone(), &row.log),
            id: row.id,
            title: row.title,
            workspace_title: row.workspace_title.or(backup_title.clone()),
            pinned: row.pinned,
            archived: row.archived,
        };
        let parcels = manifest.sessions.into_iter().map(parcel).collect();
        Ok(Self { parcels, contents: checked.by_content, projects, ..Self::default() })
    }

    /// With no manifest: DSH's own export, or folders as DSH keeps them.
    fn of_logs(tree: &Tree, job: &Job) -> Result<Self> {
        let mut names: Vec<_> = tree.files.keys().filter(|name| is_log(name)).collect();
        if names.is_empty() {
            return Err(foreign(&tree.path, "it holds no session's log"));
        }
        // Of a session's generations, the newest comes first.
        names.sort_by_key(|name| std::cmp::Reverse(*name));
        let mut rest = Tree { path: tree.path.clone(), files: tree.files.clone() };
        if tree.path.is_dir() {
            rest.files.retain(|name, _| name.contains("media/") || name.contains("files/"));
        }
        let Checked { by_content, .. } = rest.verify([], job)?;
        let registry = tree.folder_of("storages/workspace.json").and_then(|folder| {
            let file =
                tree.manifest_bytes(&format!("{folder}storages/workspace.json"), job).ok()?;
            limits::check_shape(&file).ok().and_then(|()| Registry::parse(&file).ok())
        });
        let registry = registry.unwrap_or_default();
        let parcel = |name: &String| {
            let id = id_of(&format!("{}/{name}", tree.path.display()));
            let workspace = registry.workspaces().find(|it| it.session_ids.contains(&id));
            Parcel {
                workspace_title: workspace.map(|workspace| workspace.title.clone()),
                pinned: registry.pinned().contains(&id),
                archived: registry.archived().contains(&id),
                ..Parcel::new(Log::new(tree.files[name].clone(), name), id)
            }
        };
        Ok(Self {
            parcels: names.into_iter().map(parcel).collect(),
            contents: by_content,
            home: home_around(&tree.path),
            projects: Vec::new(),
            in_store: marked_sessions(tree, job),
        })
    }

    /// A folder of ZIPs stands for those ZIPs.
    pub fn expand(path: &Path) -> Vec<PathBuf> {
        let names = dsh_home::files::names_in(path).unwrap_or_default();
        let zips = names.iter().filter(|name| name.to_ascii_lowercase().ends_with(".zip"));
        let zips: Vec<_> =
            zips.filter(|name| !name.starts_with('.')).map(|name| path.join(name)).collect();
        let holds_logs =
            || Tree::open(path).is_ok_and(|tree| tree.files.keys().any(|name| is_log(name)));
        if zips.is_empty() {
            vec![path.to_owned()]
        } else {
            holds_logs().then(|| path.to_owned()).into_iter().chain(zips).collect()
        }
    }
}

/// The ids in the markers of a SQLite store.
fn marked_sessions(tree: &Tree, job: &Job) -> Vec<String> {
    const MAX_MARKER_BYTES: u64 = 64 << 10;
    let markers =
        tree.files.iter().filter(|(name, _)| sqlite_store::is_marker(names::last_part(name)));
    let markers = markers.filter(|(name, _)| name.contains(sqlite_store::FOLDER));
    markers
        .filter_map(|(_, it)| sqlite_store::id_in_marker(&it.start(MAX_MARKER_BYTES, job).ok()?))
        .collect()
}

fn is_dshs(log: &Log, job: &Job) -> Result<bool> {
    log.check_limits(job)?;
    log.read(job, |mut reader| {
        Ok(reader.header().is_some() || reader.any(|event| event.kind.role().is_some()))
    })
}

fn kit_manifest(tree: &Tree, job: &Job) -> Result<Option<(Tree, kit::Manifest)>> {
    let folder = tree.folder_of(kit::MANIFEST);
    let Some(tree) = folder.map(|folder| tree.within(folder)) else { return Ok(None) };
    let bytes = tree.manifest_bytes(kit::MANIFEST, job)?;
    limits::check_shape(&bytes).at(&tree.path)?;
    let value =
        dsh_log::json::parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
    let value = value.ok_or_else(|| foreign(&tree.path, "its manifest.json is not JSON"))?;
    if value["kind"] != kit::KIND {
        return Ok(None);
    }
    let detail = match serde_json::from_value::<kit::Manifest>(value) {
        Err(error) => format!("its manifest is malformed: {error}"),
        Ok(manifest) if manifest.manifest_version != kit::VERSION => {
            format!("its manifest has version {}, not {}", manifest.manifest_version, kit::VERSION)
        }
        Ok(manifest) if manifest.sessions.is_empty() => "it lists no session".to_owned(),
        Ok(manifest) => return Ok(Some((tree, manifest))),
    };
    Err(foreign(&tree.path, &detail))
}

fn is_log(name: &str) -> bool {
    let leaf = names::last_part(name).to_ascii_lowercase();
    let is_named_so = names::looks_like_log(&leaf) || leaf.ends_with(".jsonl.zst");
    // Deep in a folder, any other name is a plugin's file.
    let is_expected = leaf.starts_with("session") || name.matches('/').count() <= 1;
    is_named_so && is_expected && !entry_name::is_litter(name) && !entry_name::is_cargo(name)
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

fn foreign(path: &Path, detail: &str) -> Error {
    Error::NotSessionArchive { path: path.display().to_string(), detail: detail.to_owned() }
}
