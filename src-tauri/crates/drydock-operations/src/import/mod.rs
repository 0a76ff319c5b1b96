//! Imports DSH's sessions and other tools' chats. They get new ids, so nothing is overwritten.

mod chat_family;
mod chats;
mod session_import;
mod sessions;

use std::path::{Path, PathBuf};

use drydock_archive::Bundle;
use drydock_base::api::{Error, ImportRequest, Result};
use drydock_journal::PlanBuilder;
use drydock_transfer::chats::{ChatFinder, beside_sessions, files_at};
use importers::Source;
use tempfile::TempDir;

use self::chats::ChatImporter;
pub use self::session_import::{
    ImportOptions, SessionImport, SyncedOptions, add_attachments, disarm_if_it_acts,
    has_lost_image, is_permission,
};
use self::sessions::SessionImporter;
use crate::workspace_path;

/// How many of the files the history names.
const NAMED_FILES: usize = 5;

/// What was asked, with its folders and its source looked up.
struct ResolvedRequest {
    asked: ImportRequest,
    workspace: Option<String>,
    fallback: Option<String>,
    source: Option<&'static Source>,
}

enum ImportInput {
    Sessions(PathBuf),
    Chats { file: PathBuf, is_named: bool },
    Share(String),
    Refused(PathBuf, Error),
}

pub fn plan(draft: &mut PlanBuilder, finder: &ChatFinder, asked: ImportRequest) -> Result<()> {
    let options = ResolvedRequest::new(draft, asked)?;
    draft.set_target(options.target());
    let mut unpacked = Vec::new();
    let all = options.input(draft, &finder.scratch()?, &mut unpacked);
    if all.is_empty() {
        return Err(Error::NothingSelected);
    }
    let chat_files = all.iter().filter_map(|input| match input {
        ImportInput::Chats { file, .. } => Some(file.clone()),
        _ => None,
    });
    let chat_files: Vec<_> = chat_files.collect();
    let (mut sessions, mut chats) = (SessionImporter::new(draft, &options), None);
    let mut add = |draft: &mut PlanBuilder, input: &ImportInput| {
        let importer = match (input, &mut chats) {
            (ImportInput::Sessions(path), _) => return sessions.add(draft, path),
            (ImportInput::Refused(_, error), _) => return Err(error.clone()),
            (_, Some(importer)) => importer,
            (_, none) => none.insert(ChatImporter::new(draft, finder, &options, &chat_files)),
        };
        match input {
            ImportInput::Chats { file, is_named } => importer.add_file(draft, file, *is_named),
            other => importer.add_share(draft, &other.name()),
        }
    };
    for input in &all {
        match add(draft, input) {
            Err(error) if all.len() == 1 && draft.is_empty() => return Err(error),
            result => draft.attempt(&input.name(), None, |_| result)?,
        }
    }
    if let Some(importer) = chats {
        importer.finish(draft)?;
    }
    draft.put_oldest_first();
    Ok(())
}

impl ResolvedRequest {
    fn new(draft: &PlanBuilder, asked: ImportRequest) -> Result<Self> {
        let real = |folder: &Option<PathBuf>| {
            folder.as_ref().map(|folder| workspace_path(draft, folder)).transpose()
        };
        let named = |name: &String| {
            Source::named(name).ok_or_else(|| Error::UnknownSource { name: name.clone() })
        };
        Ok(Self {
            workspace: real(&asked.workspace)?,
            fallback: real(&asked.fallback)?,
            source: asked.source.as_ref().map(named).transpose()?,
            asked,
        })
    }

    fn target(&self) -> String {
        let names = self.asked.paths.iter().filter_map(|path| path.file_name());
        let names = names.map(|name| name.to_string_lossy().into_owned());
        let mut names = names.chain(self.asked.links.iter().cloned());
        let mut shown: Vec<_> = names.by_ref().take(NAMED_FILES).collect();
        shown.extend(names.next().map(|_| "…".to_owned()));
        shown.join(", ")
    }

    /// `unpacked` gets the folders of chats that lay beside sessions in a ZIP.
    fn input(
        &self,
        draft: &PlanBuilder,
        scratch: &Path,
        unpacked: &mut Vec<TempDir>,
    ) -> Vec<ImportInput> {
        let (mut all, mut chat_files, job) = (Vec::new(), Vec::new(), draft.job);
        for path in &self.asked.paths {
            let is_mixed = path.is_dir() && Bundle::is_at(path, job);
            let files = if is_mixed {
                beside_sessions::chats_in(path, scratch, job)
            } else if self.source.is_some() && !path.is_dir() {
                vec![path.clone()]
            } else {
                match beside_sessions::unpack_chats(path, scratch, job) {
                    Ok(Some(folder)) => {
                        chat_files.extend(beside_sessions::chats_in(folder.path(), scratch, job));
                        unpacked.push(folder);
                    }
                    Ok(None) => {}
                    Err(error) => {
                        all.push(ImportInput::Refused(path.clone(), error));
                        continue;
                    }
                }
                files_at(path, scratch, job)
            };
            // With no chat in it, opening it as sessions says what is wrong.
            let may_hold_sessions = |other: &PathBuf| {
                files.is_empty() || !files.contains(other) && (other != path || is_mixed)
            };
            let bundles = Bundle::expand(path, job).into_iter().filter(may_hold_sessions);
            all.extend(bundles.map(ImportInput::Sessions));
            chat_files.extend(files);
        }
        all.extend(
            importers::best_first(chat_files).into_iter().map(|file| ImportInput::Chats {
                is_named: self.asked.paths.contains(&file),
                file,
            }),
        );
        all.extend(self.asked.links.iter().cloned().map(ImportInput::Share));
        all
    }

    /// How many chats there will be, or 0 if that is not known.
    fn expected(&self) -> usize {
        self.asked.only.as_ref().map_or(0, Vec::len)
    }

    /// Where the conversation `id` goes, which was held in the folder `own`.
    fn folder_for(&self, draft: &PlanBuilder, id: &str, own: Option<&str>) -> Result<String> {
        let here = own.and_then(|cwd| draft.view.resolve_folder(cwd));
        let here = here.filter(|folder| draft.view.check_outside(Path::new(folder)).is_ok());
        self.workspace.clone().or(here).or_else(|| self.fallback.clone()).ok_or_else(|| {
            Error::WorkspaceNeeded { id: id.to_owned(), path: own.unwrap_or_default().to_owned() }
        })
    }
}

impl ImportInput {
    fn name(&self) -> String {
        match self {
            Self::Sessions(path) | Self::Chats { file: path, .. } | Self::Refused(path, _) => {
                path.display().to_string()
            }
            Self::Share(link) => link.clone(),
        }
    }
}
