//! Walks a folder, and says why each thing that it passes over is left out.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use drydock_base::Environment;
use drydock_base::api::{BackupSettings, ConfirmReason, Job, LeftOutReason, ProjectFiles, Result};
use dsh_home::{Home, files, names};
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Attribute, Attributes, exclusions};
use crate::{ArchiveWriter, entry_name};

/// Past this, or the size that the user has set, the user is asked first.
const MAX_FILES: u64 = 100_000;

pub struct FileRules {
    own: Gitignore,
    git: bool,
    max_bytes: u64,
    /// Real paths, of which nothing is ever packed.
    forbidden: Vec<(PathBuf, LeftOutReason)>,
    /// The DSH home, which only its own skills are taken from.
    home: PathBuf,
    user_home: PathBuf,
    confirmed: Vec<String>,
}

#[derive(Debug, Hash)]
pub struct ListedFile {
    pub relative: PathBuf,
    /// None for a folder.
    pub length: Option<u64>,
    pub attribute: Attribute,
    /// See [`files::status_time`]. It is 0 for a folder.
    pub status_time: u64,
}

pub struct FileListing {
    root: PathBuf,
    pub items: Vec<ListedFile>,
    pub summary: ProjectFiles,
}

impl FileRules {
    /// `destination` is the backup folder, the vault or the export that is being written.
    pub fn new(
        env: &Environment,
        home: &Home,
        settings: &BackupSettings,
        destination: &Path,
    ) -> Result<Self> {
        let own = [&env.config_dir, &env.data_dir, &env.cache_dir];
        let own = own.map(|folder| (folder.as_path(), LeftOutReason::Drydock));
        let backups = env.backup_folder(settings);
        let vaults = env.vaults().unwrap_or_default();
        let vaults = vaults.iter().filter_map(|vault| vault.place.folder());
        let backups = [destination, &backups].into_iter().chain(vaults);
        let backups = backups.map(|folder| (folder, LeftOutReason::Backups));
        let sessions = (home.sessions(), LeftOutReason::DshHome);
        let forbidden = own.into_iter().chain(backups).chain([sessions]);
        Ok(Self {
            own: exclusions::check_patterns(&settings.exclude)?,
            git: settings.git,
            max_bytes: u64::from(settings.ask_above_megabytes) * 1_000_000,
            forbidden: forbidden.map(|(path, reason)| (files::resolve(path), reason)).collect(),
            home: files::resolve(home.root()),
            user_home: files::resolve(&env.user_home),
            confirmed: settings.large_folders.clone(),
        })
    }

    pub fn list_project(&self, folder: &str, job: &Job) -> Result<FileListing> {
        let mut listing = FileListing::empty(folder.as_ref());
        let is_confirmed = self.confirmed.iter().any(|confirmed| confirmed == folder);
        let refusal = match self.forbidden.iter().find(|(path, _)| *path == listing.root) {
            _ if !listing.root.is_dir() => Some(LeftOutReason::Missing),
            _ if listing.root.starts_with(&self.home) => Some(LeftOutReason::DshHome),
            found => found.map(|(_, reason)| *reason),
        };
        if let Some(reason) = refusal {
            listing.summary.leave_out(Path::new("."), reason);
        } else if self.user_home.starts_with(&listing.root) && !is_confirmed {
            listing.summary.asks = Some(ConfirmReason::WholeHome);
        } else if !self.walk(&mut listing, !is_confirmed, job)? {
            listing = FileListing::empty(folder.as_ref());
            listing.summary.asks = Some(ConfirmReason::TooLarge);
        }
        Ok(listing)
    }

    /// For skills and presets.
    pub fn list(&self, folder: &Path, job: &Job) -> Result<FileListing> {
        let mut listing = FileListing::empty(folder);
        self.walk(&mut listing, false, job).map(|_| listing)
    }

    /// False if it gave up at the limit.
    fn walk(&self, listing: &mut FileListing, is_bounded: bool, job: &Job) -> Result<bool> {
        let FileListing { root, items, summary } = listing;
        // Each with the depth of its folder.
        let mut ignores: Vec<_> = self.ignores_around(root).into_iter().map(|it| (0, it)).collect();
        let mut walk = walkdir::WalkDir::new(&*root).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            job.proceed()?;
            let relative = |path: &Path| path.strip_prefix(&*root).unwrap_or(path).to_owned();
            let (metadata, entry) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok(found) => found,
                Err(error) => {
                    summary.leave_out(
                        &relative(error.path().unwrap_or(root)),
                        LeftOutReason::Unreadable,
                    );
                    continue;
                }
            };
            let (relative, is_folder) = (relative(entry.path()), metadata.is_dir());
            // With these, a folder that has been emptied would pass for a project.
            if !is_folder && names::is_litter(&entry.file_name().to_string_lossy()) {
                continue;
            }
            ignores.retain(|(depth, _)| *depth < entry.depth());
            if let Some(reason) = self.judge(&entry, &relative, &ignores) {
                summary.leave_out(&relative, reason);
                if is_folder {
                    walk.skip_current_dir();
                }
                continue;
            }
            let length = (!is_folder).then_some(metadata.len());
            match length {
                Some(length) => {
                    (summary.files, summary.bytes) = (summary.files + 1, summary.bytes + length)
                }
                None => ignores.extend(ignore_in(entry.path()).map(|it| (entry.depth(), it))),
            }
            let status_time = length.map_or(0, |_| files::status_time(entry.path(), &metadata));
            let attribute = Attribute::of(&metadata);
            items.push(ListedFile { relative, length, attribute, status_time });
            if is_bounded && (summary.files > MAX_FILES || summary.bytes > self.max_bytes) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn judge(
        &self,
        entry: &walkdir::DirEntry,
        relative: &Path,
        ignores: &[(usize, Gitignore)],
    ) -> Option<LeftOutReason> {
        let (path, kind) = (entry.path(), entry.file_type());
        let forbidden = self.forbidden.iter().find(|(forbidden, _)| forbidden == path);
        let is_ignored = || {
            let mut verdicts = ignores.iter().rev().map(|(_, it)| it.matched(path, kind.is_dir()));
            verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        };
        match self.own.matched(relative, kind.is_dir()) {
            _ if forbidden.is_some() => forbidden.map(|(_, reason)| *reason),
            _ if path == self.home => Some(LeftOutReason::DshHome),
            _ if exclusions::is_dsh_credential(path) => Some(LeftOutReason::Credentials),
            _ if kind.is_symlink() => Some(LeftOutReason::Link),
            _ if !kind.is_dir() && !kind.is_file() => Some(LeftOutReason::NotAFile),
            // A repository is of use only whole.
            _ if relative.iter().any(|part| part == ".git") => {
                (!self.git).then_some(LeftOutReason::Git)
            }
            Match::Ignore(_) => Some(LeftOutReason::Pattern),
            Match::Whitelist(_) => None,
            Match::None => exclusions::by_default(path, relative, kind.is_dir())
                .or_else(|| is_ignored().then_some(LeftOutReason::Gitignore)),
        }
    }

    /// The rules of `root`, and of the repository that it is a part of, outermost first.
    fn ignores_around(&self, root: &Path) -> Vec<Gitignore> {
        let outer = root.ancestors().take_while(|folder| !self.user_home.starts_with(folder));
        let top = outer.clone().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let mut folders: Vec<_> = root.ancestors().take(top + 1).collect();
        folders.reverse();
        let ignores: Vec<_> = folders.into_iter().filter_map(ignore_in).collect();
        let disowns = |it: &Gitignore| {
            it.path() != root && it.matched_path_or_any_parents(root, true).is_ignore()
        };
        // What a repository ignores whole is a project of its own.
        if ignores.iter().any(disowns) { ignore_in(root).into_iter().collect() } else { ignores }
    }
}

/// Git passes over a line that it cannot read, and so does this.
fn ignore_in(folder: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    let files = [".git/info/exclude", ".gitignore"].map(|name| folder.join(name));
    let found = files.iter().filter(|file| file.is_file()).map(|file| builder.add(file)).count();
    builder.build().ok().filter(|_| found > 0)
}

impl FileListing {
    fn empty(folder: &Path) -> Self {
        let summary =
            ProjectFiles { folder: folder.display().to_string(), ..ProjectFiles::default() };
        Self { root: files::resolve(folder), items: Vec::new(), summary }
    }

    /// Adds its files under `prefix`, which ends in a slash. The summary counts those that went in.
    pub fn pack(
        &self,
        packer: &mut dyn ArchiveWriter,
        prefix: &str,
    ) -> Result<(Attributes, ProjectFiles)> {
        let (mut attributes, mut summary) = (Attributes::new(), self.summary.clone());
        for ListedFile { relative, length, attribute, .. } in &self.items {
            let name = entry_name::escape(relative);
            let Some(length) = *length else {
                attributes.insert(format!("{name}/"), *attribute);
                continue;
            };
            // Unlike a log, a file that has grown since it was listed is of no use in part.
            let path = self.root.join(relative);
            let now = path.metadata().map_or(length, |metadata| metadata.len());
            if packer.add_file(&format!("{prefix}{name}"), &path, now)?.is_ok() {
                attributes.insert(name, *attribute);
            } else {
                (summary.files, summary.bytes) = (summary.files - 1, summary.bytes - length);
                summary.leave_out(relative, LeftOutReason::Unreadable);
            }
        }
        Ok((attributes, summary))
    }
}
