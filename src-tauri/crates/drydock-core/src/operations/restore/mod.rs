//! Brings sessions back from backups, under their own ids. Nothing that exists is overwritten.

mod mapping;
mod placement;
mod sessions;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dsh_home::{Setup, files, names};

use self::sessions::Returns;
use crate::api::{Error, Mapping, Note, Request, Restoration, Result, Skipped};
use crate::backup::manifest::Manifest;
use crate::backup::{Backup, Sound};
use crate::change::{Draft, Goods};
use crate::snapshot::resolve_id;

/// Enough to show that the user's own presets and skills were kept.
const MOST_DIFFERENCES: usize = 10;

/// One backup, and how it is to be taken.
struct Source<'a> {
    sound: Sound,
    is_trusted: bool,
    /// It has presets, and nothing here is in their way.
    brings_presets: bool,
    mappings: &'a [Mapping],
}

impl Source<'_> {
    fn manifest(&self) -> &Manifest {
        &self.sound.backup.manifest
    }

    /// The folder here for one that the backup names.
    fn place(&self, folder: &str) -> String {
        mapping::map(self.mappings, folder).unwrap_or_else(|| folder.to_owned())
    }

    fn workspace(&self) -> Option<String> {
        self.manifest().folder().map(|folder| self.place(folder))
    }
}

pub fn plan(draft: &mut Draft, mut asked: Restoration) -> Result<()> {
    // If it is queued, it may be replayed from another directory.
    let paths = asked.paths.iter_mut().chain(asked.mappings.iter_mut().map(|it| &mut it.to));
    paths.for_each(|path| *path = files::resolve(path));
    draft.plan.request = Request::RestoreBackup(asked.clone());
    let names =
        asked.paths.iter().filter_map(|path| path.file_name()).map(|name| name.to_string_lossy());
    draft.plan.record.target = Some(names.collect::<Vec<_>>().join(", "));

    let series = find(draft, &asked)?;
    check_mappings(&asked.mappings, &series)?;
    let only = asked.only.as_ref().map(|ids| resolve(draft, ids, &series));
    let mut sources = Vec::new();
    for backups in series {
        let has_wanted = |only: &HashSet<_>| {
            only.is_empty() && asked.replace
                || backups[0].manifest.sessions.iter().any(|row| only.contains(&row.facts.id))
        };
        if only.as_ref().is_none_or(has_wanted)
            && let Some(sound) = newest_sound(draft, backups)?
        {
            let is_trusted = asked.mine || sound.backup.is_own(&draft.drydock.env);
            sources.push(Source {
                sound,
                is_trusted,
                brings_presets: false,
                mappings: &asked.mappings,
            });
        }
    }
    if sources.is_empty() {
        let first = draft.plan.effect.skipped.first();
        return Err(first.map_or(Error::NothingSelected, |skipped| skipped.failure.error.clone()));
    }
    // A session that was moved is in the backups of two workspaces, and belongs in the later.
    sources.sort_by_key(|source| std::cmp::Reverse(source.manifest().created_at));

    let mut returns = Returns::new(draft, asked.replace);
    for source in &mut sources {
        if !source.is_trusted {
            draft.note(Note::NotOwnBackup);
        } else if only.as_ref().is_none_or(|only| !only.is_empty()) {
            source.brings_presets = add_setup(draft, source)?;
        }
        add_project(draft, source, asked.files)?;
        returns.add(draft, source, only.as_ref())?;
    }
    placement::plan(draft, &sources, &returns.placed, only.is_none(), asked.replace)
}

/// The backups of each workspace, newest first.
fn find(draft: &mut Draft, asked: &Restoration) -> Result<Vec<Vec<Backup>>> {
    let mut series = Vec::new();
    for path in &asked.paths {
        draft.attempt(&path.display().to_string(), None, |draft| {
            let (found, broken) = Backup::series_at(path, &draft.drydock.home_name(), draft.job)?;
            let skip = |(path, error): (PathBuf, _)| {
                Skipped::new(&path.display().to_string(), None, error)
            };
            draft.plan.effect.skipped.extend(broken.into_iter().map(skip));
            series.extend(found);
            Ok(())
        })?;
    }
    if asked.only.as_ref().is_some_and(Vec::is_empty) {
        series.iter_mut().for_each(|backups| backups.retain(|it| !it.manifest.registry_was_broken));
        series.retain(|backups| !backups.is_empty());
    }
    Ok(series)
}

/// A mapping that does nothing was mistyped, and sessions would land where the user did not mean.
fn check_mappings(mappings: &[Mapping], series: &[Vec<Backup>]) -> Result<()> {
    let manifests = series.iter().map(|backups| &backups[0].manifest);
    let folders: HashSet<_> = manifests
        .flat_map(|it| {
            it.sessions.iter().filter_map(|row| row.facts.cwd.as_deref()).chain(it.folder())
        })
        .collect();
    let is_unused =
        |it: &&Mapping| folders.iter().all(|folder| mapping::rest(folder, &it.from).is_none());
    match mappings.iter().find(is_unused) {
        Some(unused) if !series.is_empty() => {
            Err(Error::UnusedMapping { path: unused.from.clone() })
        }
        _ => Ok(()),
    }
}

fn resolve(draft: &mut Draft, ids: &[String], series: &[Vec<Backup>]) -> HashSet<String> {
    let rows = series.iter().flat_map(|backups| &backups[0].manifest.sessions);
    let known: HashSet<_> = rows.map(|row| row.facts.id.as_str()).collect();
    let resolve = |id: &String| {
        let found = resolve_id(id, known.iter().copied())
            .and_then(|found| found.ok_or_else(|| Error::NoSession { id: id.clone() }));
        let skip = |error| draft.plan.effect.skipped.push(Skipped::new(id, None, error));
        found.map_err(skip).unwrap_or(id).to_owned()
    };
    ids.iter().map(resolve).collect()
}

/// One that is damaged is reported, and the one before it is tried.
fn newest_sound(draft: &mut Draft, backups: Vec<Backup>) -> Result<Option<Sound>> {
    let mut sound = None;
    for backup in backups {
        if sound.is_none() {
            draft.attempt(&backup.path.display().to_string(), None, |draft| {
                backup.verify(draft.job).map(|verified| sound = Some(verified))
            })?;
        }
    }
    Ok(sound)
}

/// Returns whether it has settings that declare presets, and all of them can go in.
fn add_setup(draft: &mut Draft, source: &Source) -> Result<bool> {
    let mut setup = source.sound.setup.clone();
    setup.files.retain(|file| Setup::can_hold(&file.relative));
    setup.folders.retain(|folder, _| Setup::can_hold(folder));
    let differing = draft.deliver(
        &source.sound.backup.path,
        &setup,
        draft.snapshot.home.root(),
        Goods::Setup,
    )?;
    for path in differing.iter().take(MOST_DIFFERENCES) {
        draft.note(Note::SetupDiffers { path: path.display().to_string() });
    }
    let is_setting =
        |path: &Path| path.extension().is_some_and(|end| end == "yml" || end == "json");
    Ok(setup.files.iter().any(|file| is_setting(&file.relative))
        && !differing.iter().any(|it| is_setting(it)))
}

fn add_project(draft: &mut Draft, source: &Source, is_wanted: bool) -> Result<()> {
    let (project, backup) = (&source.sound.project, &source.sound.backup);
    let Some(folder) = source.workspace().filter(|_| is_wanted && !project.files.is_empty()) else {
        return Ok(());
    };
    let goods = if source.is_trusted { Goods::OwnProject } else { Goods::StrangersProject };
    draft.attempt(&folder, None, |draft| {
        if !names::is_absolute(&folder, cfg!(windows)) {
            return Err(Error::MappingNeeded {
                id: names::last_part(&folder).to_owned(),
                path: folder.clone(),
            });
        }
        draft.deliver(&backup.path, project, Path::new(&folder), goods).map(drop)
    })
}

/// Plans to make `folder` if it is gone, since DSH continues no session without one. False if it
/// cannot be had on this machine.
fn provide(draft: &mut Draft, folder: &str) -> bool {
    let path = Path::new(folder);
    let can_be = names::is_absolute(folder, cfg!(windows))
        && files::can_be_folder(path)
        && draft.drydock.check_outside(&files::resolve(path)).is_ok();
    if can_be && !path.is_dir() && !draft.delivers_to(&files::resolve(path)) {
        draft.create_folder(folder.to_owned());
    }
    can_be
}
