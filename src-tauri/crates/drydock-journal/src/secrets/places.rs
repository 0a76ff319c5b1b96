//! Every file that may hold the text of a home's conversations, but for attachments and backups.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use drydock_base::api::{Error, WhySecretStays};
use dsh_home::names::Generation;
use dsh_home::spill::{self, SpillFolders};
use dsh_home::{Location, files};
use walkdir::WalkDir;

use crate::{HoldingArea, Journal};

/// Limits to the search of what is neither a conversation nor Drydock's.
const LARGEST_SETTINGS_FILE: u64 = 4 << 20;
const DEEPEST_SETTINGS_FILE: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilePlace {
    /// Nothing else writes to it: Drydock's own files, the trash, spilled output.
    Unshared,
    /// DSH's cache of titles, of which a running DSH has a copy in memory.
    TitleCache,
    /// DSH's other storage, which a running DSH writes over.
    Storage,
    Session(Location),
    /// The user's, such as DSH's own API key. It is named, and never changed.
    Settings,
}

#[derive(Clone)]
pub struct TextFile {
    pub path: PathBuf,
    pub place: FilePlace,
    pub state: FileState,
}

/// Its length and its time.
pub type FileState = (u64, Option<SystemTime>);

impl TextFile {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// None unless it is a log.
    pub fn generation(&self) -> Option<Generation> {
        Generation::parse(&self.name())
    }

    /// Of its session's folder. That of a log in a holding area is the same as in the home.
    pub fn location(&self) -> Option<Location> {
        match &self.place {
            FilePlace::Session(location) => Some(location.clone()),
            _ => self.generation().and_then(|_| location_of(self.path.parent()?)),
        }
    }
}

fn location_of(folder: &Path) -> Option<Location> {
    Location::new(folder.parent()?.file_name()?.to_str()?, folder.file_name()?.to_str()?)
}

#[derive(Default)]
pub struct TextFiles {
    pub all: Vec<TextFile>,
    /// Of the places that could not be listed.
    pub failures: Vec<Error>,
}

impl Journal {
    /// Every file that erasing a secret may change, attachments too.
    pub fn files_with_text(&self) -> Vec<PathBuf> {
        let (mut files, attachments) = (TextFiles::of(self), self.home.attachment_store());
        files.add(&attachments, WalkDir::new(&attachments), &[], |_| FilePlace::Unshared);
        files.all.retain(|file| file.place != FilePlace::Settings);
        files.all.into_iter().map(|file| file.path).collect()
    }
}

impl TextFiles {
    pub fn of(journal: &Journal) -> Self {
        let (home, mut found) = (&journal.home, Self::default());
        let (sessions, storages, own) = (home.sessions(), home.storages(), home.own_folder());
        let walk = WalkDir::new(sessions).follow_links(true);
        found.add(sessions, walk, &[home.sqlite_folder()], |inner| {
            let folder = inner.ancestors().skip(1).find(|folder| folder.iter().count() == 2);
            folder.and_then(location_of).map_or(FilePlace::Unshared, FilePlace::Session)
        });
        found.add(&storages, WalkDir::new(&storages), &[], |inner| {
            let is_cache = inner.to_string_lossy().starts_with("session_projcache");
            if is_cache { FilePlace::TitleCache } else { FilePlace::Storage }
        });

        // The link's files hold no conversation, and DSH runs them.
        let not_text = [own.join("run"), own.join("lock")];
        let walk = WalkDir::new(&own).min_depth(2);
        found.add(&own, walk, &not_text, |_| FilePlace::Unshared);
        let mut unshared = vec![journal.kit_trash.clone(), home.attachment_cache()];
        unshared.extend(found.trash_folders_elsewhere(journal));
        for root in &unshared {
            found.add(root, WalkDir::new(root), &[], |_| FilePlace::Unshared);
        }

        let listed = [unshared, vec![sessions.into(), storages, own, home.attachment_store()]];
        let mut settings = Self::default();
        let walk = WalkDir::new(home.root()).max_depth(DEEPEST_SETTINGS_FILE);
        settings.add(home.root(), walk, &listed.concat(), |_| FilePlace::Settings);
        found.all.extend(settings.all.into_iter().filter(|it| it.state.0 <= LARGEST_SETTINGS_FILE));
        found
    }

    /// The long output that DSH saved in any of these folders, for the sessions `ids`.
    pub fn of_output(temporary_folders: &BTreeSet<PathBuf>, ids: &BTreeSet<String>) -> Self {
        let mut found = Self::default();
        for temporary in temporary_folders {
            let (spilled, commands) =
                (SpillFolders::under(temporary), spill::command_output(temporary));
            for root in ids.iter().flat_map(|id| spilled.of(id)).chain(&commands) {
                let walk = WalkDir::new(root).follow_root_links(false);
                found.add(root, walk, &[], |_| FilePlace::Unshared);
            }
        }
        found
    }

    fn trash_folders_elsewhere(&mut self, journal: &Journal) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for entry in files::names_in(&journal.root().join(crate::trash::TRASH)).unwrap_or_default()
        {
            let folder = journal.holding_folder(&HoldingArea::Trash(entry.clone()));
            if journal.check_reachable(&entry).is_err() {
                self.failures.push(WhySecretStays::Unreachable.at(&folder));
            } else if !folder.starts_with(journal.home.root()) {
                folders.push(folder);
            }
            folders.extend(journal.spare_copy_of(&entry));
        }
        folders
    }

    /// `place_of` is given each path relative to `root`.
    fn add(
        &mut self,
        root: &Path,
        walk: WalkDir,
        left_out: &[PathBuf],
        place_of: impl Fn(&Path) -> FilePlace,
    ) {
        let is_wanted = |found: &walkdir::DirEntry| {
            let is_packages = found.file_name() == "node_modules" && found.depth() <= 3;
            !is_packages && !left_out.iter().any(|path| found.path().starts_with(path))
        };
        for found in walk.sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match found.and_then(|found| Ok((found.metadata()?, found.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() && metadata.len() > 0 => {
                    let place = place_of(path.strip_prefix(root).unwrap_or(&path));
                    let state = (metadata.len(), metadata.modified().ok());
                    self.all.push(TextFile { path, place, state });
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let error = io::Error::from(error);
                    if error.kind() != io::ErrorKind::NotFound {
                        self.failures.push(Error::io(&path, &error));
                    }
                }
            }
        }
    }
}
