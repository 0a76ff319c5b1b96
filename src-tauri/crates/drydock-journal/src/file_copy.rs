//! Files that a plan adds outside the sessions: a project's, and the user's presets and skills.
//!
//! They may go to another disk, so they are copied rather than renamed. A file is only
//! ever added where none is, and only taken back while it is unchanged.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use drydock_archive::project::{Attribute, PackedFile, PackedFolder, PlannedNames};
use drydock_archive::{Blob, FileTree, VerifiedBlob, entry_name, project};
use drydock_base::api::{
    Error, IncomingFiles, Job, LeftOutReason, Notice, Phase, ProjectFiles, Result, is_vault_path,
};
use dsh_home::{At, files};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Features;
use crate::record::Record;
use crate::{Plan, PlanBuilder};

pub struct FileCopy {
    root: PathBuf,
    /// Those that have to be made, outermost first.
    folders: BTreeMap<PathBuf, Option<Attribute>>,
    files: Vec<PackedFile>,
}

/// What the journal keeps of a [`FileCopy`]. Names are escaped, since a path need not be Unicode.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CopiedFiles {
    /// The archive. A file that it no longer has may be the only copy, and stays.
    source: PathBuf,
    root: PathBuf,
    folders: Vec<String>,
    /// Each with its SHA-256.
    files: Vec<(String, String)>,
}

/// What is being delivered, which decides where it may go.
#[derive(Clone, Copy, PartialEq)]
pub enum CopyPolicy {
    /// Presets and skills, which belong in the home.
    Setup,
    /// Long tool output, which belongs in the OS's temporary folder.
    ToolOutput,
    OwnProject,
    StrangersProject,
}

impl PlanBuilder<'_> {
    /// Adds the files of `packed` that `root` lacks. Returns those that are there and differ in size.
    pub fn copy_files(
        &mut self,
        source: &Path,
        packed: &PackedFolder,
        root: &Path,
        policy: CopyPolicy,
    ) -> Result<Vec<PathBuf>> {
        let root = files::resolve(root);
        let closed = self.closed_to(policy, &root)?;
        let mut summary =
            ProjectFiles { folder: root.display().to_string(), ..ProjectFiles::default() };
        packed
            .unnameable
            .iter()
            .for_each(|name| summary.leave_out(name.as_ref(), LeftOutReason::Name));
        let mut names = PlannedNames::new(files::ignores_case(&root));
        for earlier in &self.plan.file_copies {
            earlier
                .files
                .iter()
                .for_each(|file| names.add_file(&earlier.root.join(&file.relative)));
        }
        let mut file_copy = FileCopy { root, folders: BTreeMap::new(), files: Vec::new() };
        let (mut existing, mut differing) = (0, Vec::new());
        let unfit = |relative: &Path, is_folder| {
            project::is_unfit_to_receive(relative, is_folder)
                .filter(|_| policy == CopyPolicy::StrangersProject)
        };
        for (folder, attribute) in packed.folders.iter().filter(|(it, _)| unfit(it, true).is_none())
        {
            if file_copy.make_way(folder, &closed).is_none() {
                names.add_folder(&file_copy.root.join(folder));
                file_copy.folders.entry(folder.clone()).and_modify(|made| *made = Some(*attribute));
            }
        }
        for file in &packed.files {
            self.job.proceed()?;
            let (path, folder) = (file_copy.root.join(&file.relative), file.relative.parent());
            let found = path.symlink_metadata().ok();
            if found.is_some() || names.has_file(&path) {
                existing += 1;
                differing
                    .extend(found.filter(|it| it.len() != file.content.blob.size).map(|_| path));
                continue;
            }
            let refusal = unfit(&file.relative, false)
                .or_else(|| (!names.is_free(&path)).then_some(LeftOutReason::Name))
                .or_else(|| file_copy.make_way(folder.unwrap_or("".as_ref()), &closed));
            match refusal {
                Some(reason) => summary.leave_out(&file.relative, reason),
                None => {
                    (summary.files, summary.bytes) =
                        (summary.files + 1, summary.bytes + file.content.blob.size);
                    names.add_file(&path);
                    file_copy.files.push(file.clone());
                }
            }
        }
        if policy != CopyPolicy::ToolOutput && (policy != CopyPolicy::Setup || summary.files > 0) {
            self.plan.effect.files.push(IncomingFiles {
                files: summary,
                existing,
                is_setup: policy == CopyPolicy::Setup,
            });
        }
        if !file_copy.files.is_empty() || !file_copy.folders.is_empty() {
            self.plan.record.delivered.push(file_copy.record(source));
            self.plan.file_copies.push(file_copy);
        }
        Ok(differing)
    }

    pub fn copies_files_to(&self, folder: &Path) -> bool {
        self.plan.file_copies.iter().any(|file_copy| file_copy.root == folder)
    }

    /// The folders that `policy` may not enter. It is an error if `root` is in one.
    fn closed_to(&self, policy: CopyPolicy, root: &Path) -> Result<Vec<PathBuf>> {
        let (home, env, path) = (&self.view.home, self.env(), root.display().to_string());
        let closed = [home.root(), home.sessions()].map(files::resolve);
        let user_home = files::resolve(&env.user_home);
        // Programs run what they find in the user's own directory, and in its hidden folders.
        let is_sensitive = user_home.starts_with(root)
            || root.strip_prefix(&user_home).is_ok_and(|inner| {
                inner.to_string_lossy().starts_with('.')
                    || inner.starts_with("AppData")
                    || inner.starts_with("Library")
            });
        match policy {
            CopyPolicy::Setup | CopyPolicy::ToolOutput => Ok(Vec::new()),
            _ if closed.iter().any(|closed| root.starts_with(closed)) => {
                Err(Error::InsideHome { path })
            }
            CopyPolicy::StrangersProject if is_sensitive => Err(Error::SensitiveFolder { path }),
            _ if !files::can_be_folder(root) => Err(Error::PermissionDenied { path }),
            _ => Ok(closed.into()),
        }
    }
}

impl FileCopy {
    /// Notes the folders that `relative` lacks, or says why it cannot be one.
    fn make_way(&mut self, relative: &Path, closed: &[PathBuf]) -> Option<LeftOutReason> {
        if closed.iter().any(|closed| self.root.join(relative).starts_with(closed)) {
            return Some(LeftOutReason::DshHome);
        }
        let mut lacking = Vec::new();
        for folder in relative.ancestors().take_while(|it| !self.folders.contains_key(*it)) {
            match self.root.join(folder).symlink_metadata() {
                Ok(found) if found.is_symlink() => return Some(LeftOutReason::Link),
                Ok(found) if !found.is_dir() => return Some(LeftOutReason::Name),
                Ok(_) => {}
                Err(_) => lacking.push((folder.to_owned(), None)),
            }
        }
        self.folders.extend(lacking);
        None
    }

    fn record(&self, source: &Path) -> CopiedFiles {
        let file = |file: &PackedFile| {
            (entry_name::escape(&file.relative), file.content.digest.hex().to_owned())
        };
        CopiedFiles {
            source: source.to_owned(),
            root: self.root.clone(),
            folders: self.folders.keys().map(|folder| entry_name::escape(folder)).collect(),
            files: self.files.iter().map(file).collect(),
        }
    }
}

pub(crate) fn carry_out(plan: &Plan, job: &Job) -> Result<()> {
    let total = plan.file_copies.iter().map(|file_copy| file_copy.files.len()).sum();
    let done = AtomicUsize::new(0);
    for FileCopy { root, folders, files } in &plan.file_copies {
        for (folder, attribute) in folders {
            let folder = root.join(folder);
            fs::create_dir_all(&folder).at(&folder)?;
            attribute.inspect(|attribute| attribute.give_to_folder(&folder));
        }
        files.par_iter().try_for_each(|file| {
            let path = root.join(&file.relative);
            let temporary = files::TemporaryFile::beside(&path)?;
            file.content.write(temporary.as_file(), &path, job)?;
            file.attribute.give_to(temporary.as_file(), temporary.path());
            temporary.rename_to_new(&path).map_err(|error| match error.source.kind() {
                io::ErrorKind::AlreadyExists => Error::StalePlan,
                _ => error.into(),
            })?;
            job.report(Phase::Writing, done.fetch_add(1, Ordering::Relaxed) + 1, total)
        })?;
    }
    Ok(())
}

/// For a rollback and an undo. What cannot be removed does no harm, and stays.
pub(crate) fn take_back(record: &Record, features: &dyn Features) -> Vec<Notice> {
    let (job, mut notes) = (Job::default(), Vec::new());
    for CopiedFiles { source, root, folders, files } in record.delivered.iter().rev() {
        let unchanged = |(name, checksum): &(String, String)| {
            let path = root.join(entry_name::unescape(name)?);
            path.symlink_metadata().ok().filter(|found| found.is_file())?;
            let blob = Blob::of_file(&path).ok()?;
            let digest = blob.digest(&job).ok().filter(|digest| digest.hex() == checksum)?;
            Some(VerifiedBlob { blob, digest })
        };
        let unchanged: Vec<_> = files.par_iter().filter_map(unchanged).collect();
        let in_archive = if is_vault_path(source) {
            features.checksums_in_vault(source)
        } else {
            contents_among(source, &unchanged)
        };
        let mut count = 0;
        for VerifiedBlob { blob, digest } in &unchanged {
            if in_archive.contains(digest.hex()) {
                let _ = files::remove(blob.path());
            } else {
                count += 1;
            }
        }
        if count > 0 {
            notes.push(Notice::FilesStay { path: root.display().to_string(), count });
        }
        for name in folders.iter().rev() {
            let _ = fs::remove_dir(root.join(entry_name::unescape(name).unwrap_or_default()));
        }
    }
    notes
}

/// The checksums of what `archive` has now, of the sizes that `wanted` have.
fn contents_among(archive: &Path, wanted: &[VerifiedBlob]) -> HashSet<String> {
    let sizes: HashSet<_> = wanted.iter().map(|file| file.blob.size).collect();
    let paths: HashSet<_> = wanted.iter().map(|file| file.blob.path()).collect();
    let Ok(tree) = FileTree::open(archive) else { return HashSet::new() };
    // An archive that is a folder may have the delivered files themselves in it.
    let blobs =
        tree.files.values().filter(|it| sizes.contains(&it.size) && !paths.contains(it.path()));
    blobs.filter_map(|blob| Some(blob.digest(&Job::default()).ok()?.hex().to_owned())).collect()
}
