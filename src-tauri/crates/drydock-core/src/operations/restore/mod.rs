//! Brings sessions back from backups, under their own ids. Nothing that exists is overwritten.

mod choice;
mod exact;
mod fate;
mod mapping;
mod placement;
mod sessions;
mod store;

use std::collections::HashSet;
use std::path::Path;

use dsh_home::{Setup, files, names};

use self::choice::Choice;
use self::sessions::Returns;
use crate::api::{Error, Mapping, Note, Request, Restoration, Result};
use crate::backup::Sound;
use crate::backup::manifest::Manifest;
use crate::change::{Draft, Goods};
use crate::notes;
use crate::operations::{Receipt, workspace};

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

    fn is_of_another_os(&self) -> bool {
        !names::is_full_path_here(&self.manifest().home)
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

    let Choice { backups, projects, only } = choice::choose(draft, &asked)?;
    let source = |sound: Sound| Source {
        is_trusted: asked.mine || sound.backup.is_own(&draft.drydock.env),
        brings_presets: false,
        mappings: &asked.mappings,
        sound,
    };
    let mut sources: Vec<_> = backups.into_iter().map(source).collect();
    for older in projects.into_iter().map(source).collect::<Vec<_>>() {
        draft.note(Note::FilesFromOlderBackup {
            path: older.sound.backup.path.display().to_string(),
        });
        add_project(draft, &older, true)?;
    }

    let stored = if only.is_none() { store::plan(draft, &sources)? } else { HashSet::new() };
    let mut returns = Returns::new(draft, asked.replace, &stored);
    for source in &mut sources {
        if !source.is_trusted {
            draft.note(Note::NotOwnBackup);
        } else if only.as_ref().is_none_or(|only| !only.is_empty()) {
            source.brings_presets = add_setup(draft, source)?;
        }
        add_project(draft, source, asked.files)?;
        returns.add(draft, source, only.as_ref())?;
    }
    if let (None, receipts @ [_, ..]) = (&only, &still_put_away(&sources)[..]) {
        draft.attempt("workspaces", None, |draft| workspace::adopt(draft, receipts))?;
    }
    let placed = placement::Arrivals { logs: &returns.placed, stored: &stored };
    placement::plan(draft, &sources, placed, only.is_none(), asked.replace)
}

/// `sources` are newest first. A workspace with a later backup of its own has come back since.
fn still_put_away(sources: &[Source]) -> Vec<Receipt> {
    let (mut receipts, mut later) = (Vec::new(), HashSet::new());
    for source in sources {
        let moved = |receipt: &Receipt| receipt.clone().moved(|folder| source.place(folder));
        let its = source.manifest().put_away.iter().map(moved);
        let its = its.filter(|receipt| names::is_full_path_here(&receipt.path));
        receipts.extend(its.filter(|receipt| !later.contains(&receipt.path)));
        later.extend(source.workspace());
    }
    receipts
}

/// Returns whether it has settings that declare presets, and all of them can go in.
fn add_setup(draft: &mut Draft, source: &Source) -> Result<bool> {
    let mut setup = source.sound.setup.clone();
    setup.files.retain(|file| Setup::can_hold(&file.relative) || notes::is_book(&file.relative));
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
    let home = files::resolve(draft.snapshot.home.root());
    let is_setting = |path: &Path| {
        !notes::is_book(path.strip_prefix(&home).unwrap_or(path))
            && path.extension().is_some_and(|end| end == "yml" || end == "json")
    };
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
        if !names::is_full_path_here(&folder) {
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
fn provide(draft: &mut Draft, source: &Source, folder: &str) -> bool {
    let path = Path::new(folder);
    let is_in_home =
        || files::resolve(path).starts_with(files::resolve(draft.snapshot.home.root()));
    let can_be = names::is_full_path_here(folder)
        && (source.is_trusted || path.is_dir() || !is_in_home())
        && files::can_be_folder(path)
        && draft.drydock.check_outside(&files::resolve(path)).is_ok();
    if can_be && !path.is_dir() && !draft.delivers_to(&files::resolve(path)) {
        draft.create_folder(folder.to_owned());
    }
    can_be
}
