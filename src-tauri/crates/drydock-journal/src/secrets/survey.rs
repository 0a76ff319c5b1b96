//! Reads every file that may hold a secret, and says which do.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use drydock_archive::digest_of;
use drydock_base::api::{Activity, Error, Job, Phase, Result, WhySecretStays};
use drydock_catalogue::{DshPresence, HomeView, RegistryAccess};
use dsh_home::{At, Location, files, spill};
use dsh_log::FORMAT;
use dsh_log::attachment::Digest;
use dsh_log::erase::{Erased, TextEraser, WhyTextStays};

use super::exports::exports_holding;
use super::places::{FileState, TextFiles};
use super::{FilePlace, TextFile};
use crate::Journal;
use crate::builder::FIRST_LOCKED_FORMAT;

pub struct SecretSurvey {
    /// It also knows what takes the place of each of `attachments`.
    pub eraser: TextEraser,
    pub holders: Vec<FileWithSecret>,
    pub attachments: Vec<TextAttachment>,
    /// What agents exported with it. These files are removed.
    pub exports: Vec<PathBuf>,
    /// The user's own files that hold it.
    pub settings: Vec<PathBuf>,
    /// Of what could not be read, and of attachments that cannot be changed.
    pub failures: Vec<Error>,
    pub is_in_structure: bool,
    clean: HashMap<PathBuf, FileState>,
    /// This process's, and those that the logs name.
    temporary_folders: BTreeSet<PathBuf>,
}

/// A file that holds the secret.
pub struct FileWithSecret {
    pub file: TextFile,
    pub can_change: bool,
    /// Why it will hold it all the same.
    pub stays: Option<WhySecretStays>,
}

/// An attachment is named by its content, so without the secret it is another one.
pub struct TextAttachment {
    pub old: Digest,
    pub new: Digest,
    pub bytes: Vec<u8>,
    /// The old one, under each of its names.
    pub paths: Vec<PathBuf>,
}

impl SecretSurvey {
    /// What an `earlier` one found clean is not read again, unless it has changed.
    pub fn of(
        journal: &Journal,
        view: &HomeView,
        eraser: &TextEraser,
        earlier: Option<&Self>,
        job: &Job,
    ) -> Result<Self> {
        let files = TextFiles::of(journal);
        let ids = files.all.iter().filter_map(|it| Some(it.location()?.id())).collect();
        let mut survey = Self {
            eraser: eraser.clone(),
            holders: Vec::new(),
            attachments: Vec::new(),
            exports: exports_holding(&journal.env, eraser, job)?,
            settings: Vec::new(),
            failures: Vec::new(),
            is_in_structure: false,
            clean: HashMap::new(),
            temporary_folders: earlier.map(|it| it.temporary_folders.clone()).unwrap_or_default(),
        };
        survey.temporary_folders.extend(files::real_path(&journal.env.temp_dir));
        if let Some(store) = view.sqlite_store().filter(|store| !store.is_empty()) {
            survey.failures.push(WhySecretStays::SqliteStore.at(&store.database));
        }
        survey.read_attachments(view, earlier, job)?;
        // A log that was clean may refer to an attachment that has come since.
        let earlier = earlier.filter(|earlier| {
            survey
                .attachments
                .iter()
                .all(|new| earlier.attachments.iter().any(|it| it.old == new.old))
        });
        survey.read_files(view, files, earlier, job)?;
        let output = TextFiles::of_output(&survey.temporary_folders, &ids);
        survey.read_files(view, output, earlier, job)?;
        Ok(survey)
    }

    fn read_files(
        &mut self,
        view: &HomeView,
        TextFiles { all, failures }: TextFiles,
        earlier: Option<&Self>,
        job: &Job,
    ) -> Result<()> {
        self.failures.extend(failures);
        let read = |file: &TextFile| {
            if earlier.is_some_and(|it| it.clean.get(&file.path) == Some(&file.state)) {
                return Ok((false, Erased::default()));
            }
            let mut erased = file.erased(&self.eraser)?;
            Ok((erased.bytes.take().is_some(), erased))
        };
        let results: Vec<Result<_>> =
            job.map_in_parallel(Phase::Checking, &all, |file| file.state.0, read)?;
        let mut named_folders = BTreeSet::new();
        for (file, result) in all.into_iter().zip(results) {
            match result {
                Ok((changes, Erased { obstacle, temporary_folders, .. })) => {
                    named_folders.extend(temporary_folders);
                    if !changes && obstacle.is_none() {
                        self.clean.insert(file.path, file.state);
                    } else if file.place == FilePlace::Settings {
                        self.settings.push(file.path);
                    } else {
                        self.add_holder(view, file, changes, obstacle);
                    }
                }
                Err(_) if file.place == FilePlace::Settings => {}
                Err(error) => self.failures.push(error),
            }
        }
        self.temporary_folders
            .extend(named_folders.iter().filter_map(|it| spill::local_folder(it)));
        Ok(())
    }

    fn add_holder(
        &mut self,
        view: &HomeView,
        file: TextFile,
        changes: bool,
        obstacle: Option<WhyTextStays>,
    ) {
        self.is_in_structure |= obstacle == Some(WhyTextStays::InStructure);
        let sessions = view.home.sessions();
        let is_linked = file.path.strip_prefix(sessions).is_ok_and(|inner| {
            let parts = inner.ancestors().filter(|part| part.file_name().is_some());
            parts.map(|part| sessions.join(part)).any(|path| path.is_symlink())
        });
        let barrier = if is_linked {
            Some(WhySecretStays::BehindLink)
        } else if file.generation().is_some_and(|generation| generation.version > FORMAT) {
            Some(WhySecretStays::NewerFormat)
        } else {
            None
        };
        let (can_change, stays) = (changes && barrier.is_none(), obstacle.map(Into::into));
        self.holders.push(FileWithSecret { file, can_change, stays: barrier.or(stays) });
    }

    fn read_attachments(
        &mut self,
        view: &HomeView,
        earlier: Option<&Self>,
        job: &Job,
    ) -> Result<()> {
        let mut stored = BTreeMap::<_, Vec<_>>::new();
        for (digest, path) in view.home.stored_attachments() {
            if path != view.home.image_path(&digest) {
                stored.entry(digest).or_default().push(path);
            }
        }
        for (old, paths) in stored {
            job.proceed()?;
            let (path, unchanging) = (paths[0].clone(), (0, None));
            let erased = if earlier.is_some_and(|it| it.clean.contains_key(&path)) {
                Ok(Erased::default())
            } else {
                read(&path).at(&path).map(|bytes| self.eraser.erase_in_plain(&bytes))
            };
            match erased {
                Ok(Erased { bytes: Some(bytes), .. }) => {
                    let new = digest_of(&bytes);
                    self.eraser.replace_attachment(&old, &new, bytes.len() as u64);
                    self.attachments.push(TextAttachment { old, new, bytes, paths });
                }
                Ok(Erased { obstacle: Some(obstacle), .. }) => {
                    self.failures.push(WhySecretStays::from(obstacle).at(&path));
                }
                Ok(_) => _ = self.clean.insert(path, unchanging),
                Err(error) => self.failures.push(error.into()),
            }
        }
        Ok(())
    }

    /// It is an error if a running DSH could write the secret back, or lose what it writes.
    pub fn check_free(
        &self,
        view: &HomeView,
        presence: &DshPresence,
        file: &TextFile,
    ) -> Result<()> {
        let is_unlinked = matches!(presence.registry_access(), RegistryAccess::Blocked);
        let is_in_memory = match &file.place {
            FilePlace::Storage => presence.is_running(),
            FilePlace::TitleCache => is_unlinked,
            FilePlace::Session(location) => {
                check_session_free(view, presence, location, is_unlinked)?;
                is_unlinked && self.has_cached_title(&location.id())
            }
            FilePlace::Unshared | FilePlace::Settings => false,
        };
        if is_in_memory { Err(WhySecretStays::DshRunning.at(&file.path)) } else { Ok(()) }
    }

    fn has_cached_title(&self, id: &str) -> bool {
        let mut files = self.holders.iter().map(|holder| &holder.file);
        files
            .any(|it| it.place == FilePlace::TitleCache && it.path.file_stem() == Some(id.as_ref()))
    }
}

fn check_session_free(
    view: &HomeView,
    presence: &DshPresence,
    location: &Location,
    is_unlinked: bool,
) -> Result<()> {
    let Some(entry) = view.contents.entries.get_as_stored(location) else { return Ok(()) };
    let id = entry.id();
    view.check_not_in_store(&id)?;
    match presence.activity(&id) {
        _ if presence.bars(&entry) || is_unlinked && presence.held.contains(location) => {
            Err(Error::SessionHeld { id })
        }
        _ if is_unlinked && entry.summary.format < FIRST_LOCKED_FORMAT => {
            Err(Error::DshRunning { id })
        }
        Some(Activity::Idle) | None => Ok(()),
        Some(activity) => Err(Error::SessionBusy { id, activity }),
    }
}

impl TextFile {
    /// What it would be without the secret. One that has gone holds nothing.
    pub fn erased(&self, eraser: &TextEraser) -> Result<Erased> {
        let Some(bytes) = read(&self.path).if_exists(&self.path)? else {
            return Ok(Erased::default());
        };
        if self.place == FilePlace::Settings {
            return Ok(eraser.erase_in_plain(&bytes));
        }
        Ok(eraser.erase_in_file(&self.name(), &bytes).at(&self.path)?)
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    files::open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
