//! Every session of a home, sorted into its workspaces.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use drydock_archive::{Blob, entry_name};
use drydock_base::api::{Error, Job, Phase, Result, Skipped};
use drydock_base::archived_workspaces::WorkspaceRecord;
use drydock_base::{archived_workspaces, real_folder};
use drydock_catalogue::JournalReader;
use drydock_catalogue::sqlite_store::StoreIndex;
use dsh_home::names::Generation;
use dsh_home::registry::Registry;
use dsh_home::{At, Home, Listing, Location, lock, names, sqlite_store};
use dsh_log::Encoding;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::Backups;
use crate::manifest::{SavedFile, SavedSession, SavedWorkspace, SessionFacts};
use crate::skim::skim;
use crate::spilled::SpilledOutput;
use crate::store::LiveStore;

pub struct Inventory {
    /// In DSH's order, and then the ungrouped sessions if there are any.
    pub groups: Vec<(Option<SavedWorkspace>, Vec<SavedSession>)>,
    pub store: Option<LiveStore>,
    pub put_away: Vec<WorkspaceRecord>,
    pub registry_is_broken: bool,
    /// The sessions that should be here.
    pub gone: BTreeSet<String>,
    pub skipped: Vec<Skipped>,
}

pub fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Where a file of `row` lies in `home`.
pub fn source_of(home: &Home, row: &SavedSession, file: &SavedFile) -> PathBuf {
    let folder = home.session_folder(&row.location);
    entry_name::unescape(&file.name).map_or(folder.clone(), |name| folder.join(name))
}

impl Backups {
    /// A session that is as it was in `earlier` is not opened.
    pub(super) fn inventory(
        &self,
        earlier: &HashMap<&Location, &SavedSession>,
        spilled: &SpilledOutput,
        has_lock: bool,
        job: &Job,
    ) -> Result<Inventory> {
        let Listing { mut locations, loose_files, links, linked_projects, errors } =
            Listing::read(self.home.sessions())?;
        locations.extend(links.into_iter().filter(|link| self.home.session_folder(link).is_dir()));
        locations.extend(loose_files.into_iter().filter(|file| names::looks_like_log(file.name())));
        let linked = linked_projects
            .iter()
            .map(|link| Error::LinkedFolder { path: link.display().to_string() });
        let unlisted = errors.into_iter().map(Error::from).chain(linked);
        let mut skipped: Vec<_> =
            unlisted.map(|error| Skipped::new("sessions", None, error)).collect();

        let done = AtomicUsize::new(0);
        let look = |location: &Location| {
            job.report(Phase::Reading, done.fetch_add(1, Ordering::Relaxed), locations.len())?;
            row_at(&self.home, location, earlier.get(location).copied())
        };
        let found: Vec<_> = locations.par_iter().map(look).collect();
        job.proceed()?;
        let mut rows = Vec::new();
        for (location, row) in locations.iter().zip(found) {
            match row {
                Ok(row) => rows.extend(row),
                Err(error) => skipped.push(Skipped::new(&location.id(), None, error)),
            }
        }

        let index = StoreIndex::read(&self.home);
        for row in &mut rows {
            row.spilled = spilled.list(&row.facts.id);
            row.in_store = index.as_ref().is_some_and(|index| index.holds(&row.facts.id));
        }

        let pending = self.journal.pending_changes();
        let (registry, registry_error) = pending.registry(&self.home, self.env.now());
        let registry_is_broken = registry_error.is_some();
        if let Some(operation) = pending.half_done.filter(|_| has_lock || pending.is_abandoned) {
            skipped.push(Skipped::new("sessions", None, Error::Interrupted { operation }));
        }
        // While part of the home cannot be seen, no session is surely gone.
        let mut gone = BTreeSet::new();
        if skipped.is_empty()
            && pending.half_done.is_none()
            && index.as_ref().is_none_or(|it| it.failure.is_none())
        {
            let with_log = rows.iter().filter(|row| row.logs().next().is_some());
            let ids: HashSet<_> = with_log.map(|row| row.facts.id.as_str()).collect();
            let is_here =
                |id: &str| ids.contains(id) || index.as_ref().is_some_and(|it| it.holds(id));
            gone = self.missing_from(&registry, is_here).gone;
        }
        let (workspace_records, errors) = archived_workspaces::read_with_errors(&self.home)
            .unwrap_or_else(|error| (Vec::new(), vec![error]));
        skipped.extend(errors.into_iter().map(|error| Skipped::new("workspaces", None, error)));
        let put_away = workspace_records.into_iter().map(|(_, record)| record).collect();
        let (groups, mut store) = (group(rows, &registry), None);
        if let Some(index) = &index {
            let staging = self.env.cache_dir.join("store-copy");
            match LiveStore::list(&self.home, index, &registry, &groups, staging, job) {
                Ok(listed) => store = Some(listed),
                Err(error) => skipped.push(Skipped::new(sqlite_store::FOLDER, None, error)),
            }
        }
        Ok(Inventory { groups, store, put_away, registry_is_broken, gone, skipped })
    }
}

/// None if the folder holds nothing.
fn row_at(
    home: &Home,
    location: &Location,
    earlier: Option<&SavedSession>,
) -> Result<Option<SavedSession>> {
    let folder = home.session_folder(location);
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        // DSH removes its temporary files at once.
        let Some(entry) = entry.map_err(std::io::Error::from).if_exists(&folder)? else { continue };
        let (path, kind) = (entry.path(), entry.file_type());
        let name = entry_name::escape(path.strip_prefix(&folder).unwrap_or(path));
        let generation = generation_of(path).filter(|_| entry.depth() <= 1);
        // DSH reads a log through a link.
        let is_wanted =
            kind.is_file() && name != lock::FILE_NAME || kind.is_symlink() && generation.is_some();
        if is_wanted
            && let Some(metadata) = path.metadata().if_exists(path)?.filter(|it| it.is_file())
        {
            found.push((name, generation, metadata.len(), metadata.modified().ok()));
        }
    }
    let stamp = fingerprint(&found);
    if let Some(earlier) = earlier.filter(|earlier| earlier.stamp == stamp) {
        return Ok(Some(earlier.clone()));
    }
    // What a crash left counts as a log only where DSH published none.
    let is_published = |name: &str| Generation::parse(name).is_some();
    let has_published = found.iter().any(|(name, ..)| is_published(name));
    found
        .iter_mut()
        .filter(|(name, ..)| has_published && !is_published(name))
        .for_each(|file| file.1 = None);
    found.sort_by_key(|(_, generation, ..)| {
        std::cmp::Reverse(generation.map(|it| (it.version, it.encoding == Encoding::Zstd)))
    });
    let mut row = SavedSession {
        location: location.clone(),
        stamp,
        facts: SessionFacts { id: location.id(), ..SessionFacts::default() },
        files: Vec::new(),
        spilled: Vec::new(),
        lacks: Default::default(),
        pin: None,
        archived: false,
        in_store: false,
    };
    for (name, generation, bytes, _) in found {
        let mut file = SavedFile { is_log: generation.is_some(), ..SavedFile::new(name, bytes) };
        if let Some(generation) = generation {
            let path = source_of(home, &row, &file);
            let start = earlier.and_then(|row| Some((row, start_among(row, &file, &path)?)));
            let growth_id = start.and_then(|(_, start)| start.growth_id.clone());
            file.growth_id = Some(growth_id.unwrap_or_else(new_growth_id));
            // With more logs than one, the facts are those of all.
            let known = start.filter(|(row, _)| row.logs().count() == 1);
            let known = known.map(|(row, start)| (&row.facts, start.bytes));
            let mut facts = skim(&path, bytes, generation, location, known).at(&path)?;
            facts.attachments.append(&mut row.facts.attachments);
            // An older generation speaks only for a newer one that has lost its header.
            row.facts = match row.facts.cwd {
                None => facts,
                Some(_) => SessionFacts { attachments: facts.attachments, ..row.facts },
            };
        }
        row.files.push(file);
    }
    Ok(Some(row).filter(|row| !row.files.is_empty()))
}

/// The log of `earlier` that `file`, which is at `path`, starts with.
fn start_among<'a>(
    earlier: &'a SavedSession,
    file: &SavedFile,
    path: &Path,
) -> Option<&'a SavedFile> {
    let start = earlier.logs().find(|it| it.name == file.name && it.bytes <= file.bytes)?;
    let digest = Blob::of_file(path).ok()?.cut_to(start.bytes).digest(&Job::default()).ok()?;
    (digest.hex() == start.sha256).then_some(start)
}

fn new_growth_id() -> String {
    fingerprint(&uuid::Uuid::new_v4())
}

fn generation_of(path: &Path) -> Option<Generation> {
    let name = path.file_name()?.to_str()?;
    let encoding = if name.ends_with(".zstd") { Encoding::Zstd } else { Encoding::Raw };
    let is_loose =
        names::looks_like_log(name) && names::is_project_key(path.parent()?.file_name()?.to_str()?);
    Generation::parse(name)
        .or(Generation::of_temporary(name))
        .or(is_loose.then(|| Generation::current(encoding)))
}

fn group(
    rows: Vec<SavedSession>,
    registry: &Registry,
) -> Vec<(Option<SavedWorkspace>, Vec<SavedSession>)> {
    let listed: HashMap<_, _> = registry
        .workspaces()
        .flat_map(|workspace| workspace.session_ids.iter().map(|id| (id, &workspace.path)))
        .collect();
    let by_id: HashMap<_, _> = rows.iter().map(|row| (&row.facts.id, &row.facts)).collect();
    let folder_of = |row: &SavedSession| {
        // Bounded, since damaged headers can name each other as parents.
        let line = std::iter::successors(Some(&row.facts), |facts| {
            by_id.get(facts.delegator.as_ref()?).copied()
        });
        let root = line.take(64).last()?;
        let unsorted = root.cwd.as_deref().filter(|_| !registry.is_initialised());
        listed.get(&root.id).map(|path| (*path).clone()).or_else(|| real_folder(unsorted?))
    };
    let folders: Vec<_> = rows.iter().map(folder_of).collect();

    let pins: HashMap<_, _> = registry.pinned().iter().rev().zip(0..).collect();
    let archived: HashSet<_> = registry.archived().iter().collect();
    let mut groups: IndexMap<_, Vec<_>> =
        registry.workspaces().map(|workspace| (Some(workspace.path.clone()), Vec::new())).collect();
    for (folder, row) in folders.into_iter().zip(rows) {
        let (pin, archived) = (pins.get(&row.facts.id).copied(), archived.contains(&row.facts.id));
        groups.entry(folder).or_default().push(SavedSession { pin, archived, ..row });
    }
    groups.sort_by_key(|folder, _| folder.is_none());
    let count = groups.keys().flatten().count();
    let describe = |at: usize, path: String| {
        let known = registry.workspace_at(&path);
        SavedWorkspace {
            title: known.map_or(names::last_part(&path), |known| &known.title).to_owned(),
            session_ids: known.map(|known| known.session_ids.clone()).unwrap_or_default(),
            rank: count - at,
            path,
        }
    };
    groups
        .into_iter()
        .enumerate()
        .map(|(at, (path, rows))| (path.map(|path| describe(at, path)), rows))
        .collect()
}
