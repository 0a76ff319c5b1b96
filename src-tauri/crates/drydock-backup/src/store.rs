//! DSH's SQLite store on its way into a backup of its own.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use drydock_archive::{ArchiveWriter, Blob, entry_name};
use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::sqlite_store::StoreIndex;
use drydock_catalogue::sqlite_store::copy::{copy_database, wal_of};
use drydock_catalogue::sqlite_store::database::StoreDatabase;
use dsh_home::registry::Registry;
use dsh_home::sqlite_store::{DATABASE, WAL, cold_file, is_marker, marker_name};
use dsh_home::{At, Home, files};
use dsh_log::attachment::Reference;

use crate::inventory::fingerprint;
use crate::manifest::{SavedFile, SavedSession, SavedStore, SavedStoreSession, SavedWorkspace};

/// DSH may take a cold archive back into the database while both are being copied.
const ATTEMPTS: usize = 3;

/// The store as it is in the home.
pub struct LiveStore {
    /// Has no files yet, and the sessions that were there when it was listed.
    pub part: SavedStore,
    pub fingerprint: String,
    pub bytes: u64,
    /// By id, the length of each log in the home.
    log_bytes: HashMap<String, u64>,
    /// A folder for the copy of the database, on this machine's own disk.
    staging: PathBuf,
}

impl LiveStore {
    pub fn list(
        home: &Home,
        index: &StoreIndex,
        registry: &Registry,
        groups: &[(Option<SavedWorkspace>, Vec<SavedSession>)],
        staging: PathBuf,
        job: &Job,
    ) -> Result<Self> {
        let (folder, mut stamps, mut bytes) = (home.sqlite_folder(), Vec::new(), 0);
        folder.read_dir().at(&folder)?;
        for name in home.sqlite_files()? {
            let path = folder.join(&name);
            let Some(metadata) = path.metadata().if_exists(&path)? else { continue };
            bytes += metadata.len();
            stamps.push((name, metadata.len(), metadata.modified().ok()));
        }
        // SQLite writes its log over in place, and Windows may not show the time until it closes.
        let wal =
            Blob::of_file(&wal_of(&home.sqlite_database())).and_then(|it| it.digest(job)).ok();
        let rows = groups.iter().flat_map(|(_, rows)| rows);
        let log_bytes: HashMap<_, _> =
            rows.map(|row| (row.facts.id.clone(), row.log_bytes())).collect();
        let mut part = SavedStore {
            workspaces: groups.iter().filter_map(|(workspace, _)| workspace.clone()).collect(),
            pinned: registry.pinned().to_vec(),
            archived: registry.archived().to_vec(),
            attachments: stored_references(home),
            ..SavedStore::default()
        };
        part.sessions = (index.sessions.values().cloned())
            .map(|session| SavedStoreSession { session, length: None, log_bytes: None })
            .collect();
        // What the sidebar says of other sessions is no reason to copy the database again.
        let own = |ids: &[String]| Vec::from_iter(ids.iter().filter(|id| index.holds(id)).cloned());
        let workspaces =
            part.workspaces.iter().map(|it| (&it.path, &it.title, own(&it.session_ids)));
        let workspaces: Vec<_> = workspaces.filter(|(.., ids)| !ids.is_empty()).collect();
        let fingerprint =
            fingerprint(&(stamps, wal, workspaces, own(&part.pinned), own(&part.archived)));
        Ok(Self { part, fingerprint, bytes, log_bytes, staging })
    }

    /// Adds its files, as they were at one moment.
    pub fn pack(
        &self,
        home: &Home,
        packer: &mut dyn ArchiveWriter,
        job: &Job,
    ) -> Result<SavedStore> {
        let packed = self.copy_and_pack(home, packer, job);
        let removed = files::remove(&self.staging);
        let part = packed?;
        removed?;
        Ok(part)
    }

    fn copy_and_pack(
        &self,
        home: &Home,
        packer: &mut dyn ArchiveWriter,
        job: &Job,
    ) -> Result<SavedStore> {
        let (mut part, mut sources) = self.copy(home, job)?;
        for _ in 1..ATTEMPTS {
            if part.damage.is_some() {
                (part, sources) = self.copy(home, job)?;
            }
        }
        for (name, path) in sources {
            let (name, bytes) = (entry_name::escape(&name), path.metadata().at(&path)?.len());
            let digest = if path.starts_with(&self.staging) {
                packer.add_temporary_file(&SavedStore::entry(&name), &path, bytes)??
            } else {
                packer.add_file(&SavedStore::entry(&name), &path, bytes)??
            };
            part.files
                .push(SavedFile { sha256: digest.hex().to_owned(), ..SavedFile::new(name, bytes) });
        }
        Ok(part)
    }

    /// Copies the database. Returns what it holds, and the name and the source of each file to pack.
    fn copy(&self, home: &Home, job: &Job) -> Result<(SavedStore, Vec<(PathBuf, PathBuf)>)> {
        let (folder, copy) = (home.sqlite_folder(), self.staging.join(DATABASE));
        let is_marker = |name: &PathBuf| is_marker(&name.to_string_lossy());
        // DSH writes a session's marker after its row, and a cold archive before the row that names it.
        let markers: Vec<_> = home.sqlite_files()?.into_iter().filter(is_marker).collect();
        let mut part = self.part.clone();
        files::remove(&self.staging)?;
        part.damage = if home.sqlite_database().exists() {
            copy_database(&home.sqlite_database(), &copy, job)?
        } else {
            (!markers.is_empty()).then(|| "its database is gone".to_owned())
        };
        let mut others = home.sqlite_files()?;
        others
            .retain(|name| !is_marker(name) && ![DATABASE, WAL].map(Path::new).contains(&&**name));
        // A schema that is not known is copied all the same, and its markers name its sessions.
        if part.damage.is_none()
            && let Ok(database) = StoreDatabase::open(&copy)
            && let Ok(sessions) = database.sessions()
        {
            let lengths = database.lengths().unwrap_or_default();
            part.schema = database.schema;
            part.sessions.clear();
            for session in sessions {
                let length = lengths.get(&session.id).copied();
                part.sessions.push(SavedStoreSession { session, length, log_bytes: None });
            }
            let cold = database.cold_archives().unwrap_or_default();
            part.damage = find_missing(&part, &markers, &cold, &others);
        }
        for row in &mut part.sessions {
            row.log_bytes = self.log_bytes.get(&row.session.id).copied();
        }
        let mut sources = vec![(WAL.into(), wal_of(&copy)), (DATABASE.into(), copy)];
        sources.retain(|(_, path)| path.exists());
        let files = others.into_iter().chain(markers);
        sources.extend(files.map(|name| (name.clone(), folder.join(name))));
        Ok((part, sources))
    }
}

fn find_missing(
    part: &SavedStore,
    markers: &[PathBuf],
    cold: &[String],
    others: &[PathBuf],
) -> Option<String> {
    let known: BTreeSet<_> =
        part.sessions.iter().map(|row| PathBuf::from(marker_name(&row.session.id))).collect();
    if let Some(marker) = markers.iter().find(|marker| !known.contains(*marker)) {
        return Some(format!("the database lacks the session of {}", marker.display()));
    }
    let others: BTreeSet<_> = others.iter().collect();
    let missing = cold.iter().map(|archive| cold_file(archive)).find(|it| !others.contains(it))?;
    Some(format!("{} is gone", missing.display()))
}

/// Every attachment of the home, since the store's sessions are not read and may refer to any.
fn stored_references(home: &Home) -> BTreeSet<Reference> {
    let mut references = BTreeSet::new();
    for (digest, path) in home.stored_attachments() {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let image = Reference::Image { digest: digest.clone(), media_type: String::new() };
        let both = [image, Reference::File { digest, name }];
        references.extend(both.into_iter().find(|it| home.attachment_path(it) == path));
    }
    references
}

/// Says that a backup has the store's files, and that DSH may not open them.
pub fn damage_error(home: &Home, detail: &str) -> Error {
    let path = home.sqlite_folder().display().to_string();
    Error::StoreDamaged { path, detail: detail.to_owned() }
}
