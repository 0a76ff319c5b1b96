//! Brings sessions back from backups, under their own ids. Nothing that exists is overwritten.

mod backup_set;
mod choice;
mod conflicts;
mod copies;
mod exact;
pub mod mapping;
mod placement;
mod removed_since;
mod sessions;
mod store;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use drydock_archive::entry_name;
use drydock_archive::project::{Attribute, PackedFile, PackedFolder};
use drydock_backup::manifest::BackupManifest;
use drydock_backup::sync::RestoredRecords;
use drydock_backup::{Backups, VerifiedBackup, resolve_path};
use drydock_base::api::{Error, Notice, Request, RestoreRequest, Result};
use drydock_base::archived_workspaces::WorkspaceRecord;
use drydock_base::notes_file;
use drydock_journal::{CopyPolicy, PlanBuilder};
use dsh_home::{HomeSetup, files, names, spill};

use self::choice::ChosenBackups;
use self::mapping::Mappings;
use self::placement::RestoredSessions;
use self::sessions::SessionRestorer;
use crate::workspace;

/// Enough to show that the user's own presets and skills were kept.
const MOST_DIFFERENCES: usize = 10;

/// One backup, and how it is to be taken.
struct RestoreSource<'a> {
    verified: Arc<VerifiedBackup>,
    /// The ids of the sessions that come from it.
    sessions: HashSet<String>,
    is_own: bool,
    is_trusted: bool,
    /// The backup has presets, and none conflicts with one in the home.
    brings_presets: bool,
    mappings: &'a Mappings,
}

impl RestoreSource<'_> {
    fn manifest(&self) -> &BackupManifest {
        &self.verified.backup.manifest
    }

    /// The folder here for one that the backup names.
    fn place(&self, folder: &str) -> String {
        self.mappings.place(&self.verified.backup, self.is_own, folder)
    }

    fn is_of_another_os(&self) -> bool {
        !names::is_full_path_here(&self.manifest().home)
    }

    fn workspace(&self) -> Option<String> {
        self.manifest().folder().map(|folder| self.place(folder))
    }
}

pub fn plan(draft: &mut PlanBuilder, backups: &Backups, mut asked: RestoreRequest) -> Result<()> {
    // If it is queued, it may be replayed from another directory.
    asked.paths.iter_mut().for_each(|path| *path = resolve_path(path));
    asked.mappings.iter_mut().for_each(|it| it.to = files::resolve(&it.to));
    draft.set_request(Request::RestoreBackup(asked.clone()));
    let names: Vec<_> = asked.paths.iter().map(|path| backups.name_of(path)).collect();
    draft.set_target(names.join(", "));

    draft.set_mappings(asked.mappings.clone());

    let mappings = Mappings::new(draft, &asked.mappings)?;
    let ChosenBackups { backups, projects } = choice::choose(draft, backups, &asked, &mappings)?;
    let env = draft.env();
    let source = |verified: Arc<VerifiedBackup>, sessions| {
        let is_own = verified.backup.is_own(env);
        let is_trusted = verified.backup.is_trusted(env) || asked.mine;
        RestoreSource {
            verified,
            sessions,
            is_own,
            is_trusted,
            brings_presets: false,
            mappings: &mappings,
        }
    };
    let mut sources: Vec<_> =
        backups.into_iter().map(|(verified, ids)| source(verified, ids)).collect();
    for verified in projects {
        add_project(draft, &source(verified, HashSet::new()))?;
    }

    let is_whole = asked.only.is_none();
    let stored = if is_whole { store::plan(draft, &sources)? } else { HashSet::new() };
    let mut restorer = SessionRestorer::new(draft, asked.replace, &stored);
    for source in &mut sources {
        if !source.is_trusted {
            draft.add_notice(Notice::NotOwnBackup);
        } else if asked.only.as_ref().is_none_or(|only| !only.is_empty()) {
            source.brings_presets = add_setup(draft, source)?;
        }
        let before = draft.effect().sessions.len();
        restorer.add(draft, source)?;
        if draft.effect().sessions.len() > before {
            note_earlier_mapping(draft, source);
        }
        add_spilled(draft, source)?;
    }
    add_sync_records(draft, &sources)?;
    if let (true, workspace_records @ [_, ..]) = (is_whole, &still_put_away(&sources)[..]) {
        draft.attempt("workspaces", None, |draft| workspace::adopt(draft, workspace_records))?;
    }
    let placed = RestoredSessions { logs: &restorer.placed, stored: &stored };
    placement::plan(draft, &sources, placed, is_whole, asked.replace)
}

fn add_sync_records(draft: &mut PlanBuilder, sources: &[RestoreSource]) -> Result<()> {
    let mut records = RestoredRecords::default();
    for source in sources {
        let is_new = |id: &&String| draft.is_entering(id) && draft.view.get(id).is_none();
        records.add_from(
            &source.verified.backup,
            &Vec::from_iter(source.sessions.iter().filter(is_new)),
        );
    }
    if records.sessions.is_empty() {
        return Ok(());
    }
    draft.write_own_file(&RestoredRecords::path(&draft.view.home, draft.name()), Some(&records), "")
}

fn note_earlier_mapping(draft: &mut PlanBuilder, source: &RestoreSource) {
    if let Some(path) = source.manifest().folder().filter(|it| !source.mappings.is_given_for(it))
        && let Some(to) = source.workspace().filter(|to| to != path)
    {
        draft.add_notice(Notice::MappedAsBefore { path: path.to_owned(), to });
    }
}

/// A log names its long tool output by a path in the OS's temporary folder, so it goes back there.
fn add_spilled(draft: &mut PlanBuilder, source: &RestoreSource) -> Result<()> {
    let mut spilled = PackedFolder::default();
    for row in &source.manifest().sessions {
        let id = &row.facts.id;
        if !source.is_trusted || !source.sessions.contains(id) || !draft.is_entering(id) {
            continue;
        }
        for file in &row.spilled {
            let relative =
                entry_name::unescape(&file.name).filter(|it| spill::is_output_of(id, it));
            let Some((relative, content)) =
                relative.zip(source.verified.spilled_file(file).cloned())
            else {
                continue;
            };
            let folders = relative.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
            spilled.folders.extend(folders.map(|it| (it.to_owned(), Attribute::PRIVATE_FILE)));
            spilled.files.push(PackedFile {
                relative,
                content,
                attribute: Attribute::PRIVATE_FILE,
            });
        }
    }
    if !spilled.files.is_empty() {
        let temp_dir = &draft.env().temp_dir;
        draft.copy_files(
            &source.verified.backup.path,
            &spilled,
            temp_dir,
            CopyPolicy::ToolOutput,
        )?;
    }
    Ok(())
}

/// `sources` are newest first. A workspace with a later backup of its own has come back since.
fn still_put_away(sources: &[RestoreSource]) -> Vec<WorkspaceRecord> {
    let (mut workspace_records, mut later) = (Vec::new(), HashSet::new());
    for source in sources {
        let moved = |record: &WorkspaceRecord| record.clone().moved(|folder| source.place(folder));
        let its = source.manifest().put_away.iter().map(moved);
        let its = its.filter(|record| names::is_full_path_here(&record.path));
        workspace_records.extend(its.filter(|record| !later.contains(&record.path)));
        later.extend(source.workspace());
    }
    workspace_records
}

/// Returns whether it has settings that declare presets, and all of them can go in.
fn add_setup(draft: &mut PlanBuilder, source: &RestoreSource) -> Result<bool> {
    let mut setup = source.verified.setup.clone();
    setup.files.retain(|file| {
        HomeSetup::can_hold(&file.relative) || notes_file::is_notes_file(&file.relative)
    });
    setup.folders.retain(|folder, _| HomeSetup::can_hold(folder));
    let differing = draft.copy_files(
        &source.verified.backup.path,
        &setup,
        draft.view.home.root(),
        CopyPolicy::Setup,
    )?;
    for path in differing.iter().take(MOST_DIFFERENCES) {
        draft.add_notice(Notice::SetupDiffers { path: path.display().to_string() });
    }
    let home = files::resolve(draft.view.home.root());
    let is_setting = |path: &Path| {
        !notes_file::is_notes_file(path.strip_prefix(&home).unwrap_or(path))
            && path.extension().is_some_and(|end| end == "yml" || end == "json")
    };
    Ok(setup.files.iter().any(|file| is_setting(&file.relative))
        && !differing.iter().any(|it| is_setting(it)))
}

fn add_project(draft: &mut PlanBuilder, source: &RestoreSource) -> Result<()> {
    let (project, backup) = (&source.verified.project, &source.verified.backup);
    let Some(folder) = source.workspace().filter(|_| !project.files.is_empty()) else {
        return Ok(());
    };
    note_earlier_mapping(draft, source);
    let policy =
        if source.is_trusted { CopyPolicy::OwnProject } else { CopyPolicy::StrangersProject };
    draft.attempt(&folder, None, |draft| {
        if !names::is_full_path_here(&folder) {
            return Err(Error::MappingNeeded {
                id: names::last_part(&folder).to_owned(),
                path: folder.clone(),
            });
        }
        draft.copy_files(&backup.path, project, Path::new(&folder), policy).map(drop)
    })
}

/// Plans to make `folder` if it is gone, since DSH continues no session without one. False if it
/// cannot be had on this machine.
fn provide(draft: &mut PlanBuilder, source: &RestoreSource, folder: &str) -> bool {
    let (path, can_be) = (Path::new(folder), can_provide(draft, source, folder));
    if can_be && !path.is_dir() && !draft.copies_files_to(&files::resolve(path)) {
        draft.create_folder(folder.to_owned());
    }
    can_be
}

fn can_provide(draft: &PlanBuilder, source: &RestoreSource, folder: &str) -> bool {
    let path = Path::new(folder);
    let is_in_home = || files::resolve(path).starts_with(files::resolve(draft.view.home.root()));
    names::is_full_path_here(folder)
        && (source.is_trusted || path.is_dir() || !is_in_home())
        && files::can_be_folder(path)
        && draft.view.check_outside(&files::resolve(path)).is_ok()
}
