//! The files that agents export. Each has a folder of its own, and beside that a list of its
//! sessions, so that it is erased with them.

use std::path::PathBuf;

use drydock_base::api::{ExportOptions, Exported, Job, Result, Selection};
use drydock_base::{Environment, versioned};
use drydock_catalogue::{Erasure, SessionData};
use drydock_transfer::Exporter;
use dsh_home::files;
use redact::KnownSecrets;
use serde::{Deserialize, Serialize};

use crate::Drydock;

#[derive(Serialize, Deserialize)]
struct ExportedSessions {
    sessions: Vec<String>,
}

impl versioned::FileFormat for ExportedSessions {
    const VERSION: u32 = 1;
}

pub(crate) struct AgentExports {
    folder: PathBuf,
}

impl AgentExports {
    pub fn new(env: &Environment) -> Self {
        Self { folder: env.agent_exports_dir() }
    }
}

impl SessionData for AgentExports {
    fn erase(&self, erasure: &mut Erasure) -> Result<()> {
        let paths = files::names_in(&self.folder)?.into_iter().map(|name| self.folder.join(name));
        for folder in paths.filter(|path| path.is_dir()) {
            let list_path = folder.with_extension("json");
            let list = versioned::read::<ExportedSessions>(&list_path).ok().flatten();
            let has_text = match &list {
                Some(list) => list.sessions.iter().any(|id| erasure.ids.contains(id)),
                None => {
                    files::names_in(&folder)?.iter().any(|it| erasure.is_named_in(&folder.join(it)))
                }
            };
            if has_text {
                files::remove(&folder)?;
                files::remove(&list_path)?;
            } else if list.is_none() && !erasure.ids.is_empty() {
                erasure.text_may_stay(&folder);
            }
        }
        Ok(())
    }

    fn erase_old_text(&self, erasure: &mut Erasure) -> Result<()> {
        self.erase(erasure)
    }
}

impl Drydock {
    pub(super) fn export_for_agent(
        &self,
        ids: Vec<String>,
        options: &ExportOptions,
        known: KnownSecrets,
        job: &Job,
    ) -> Result<Exported> {
        let view = self.catalogue.view(job)?;
        let families = view.families(&view.resolve_all(&ids).0);
        let list = ExportedSessions {
            sessions: families.iter().flatten().map(|entry| entry.id()).collect(),
        };
        let selection = Selection::Sessions { ids };
        let exporter = Exporter { known, ..self.exporter(&view) };
        let name = exporter.file_name(&selection, options)?;
        let folder = self.agent_exports.folder.join(self.env.new_folder_name());
        versioned::write(&folder.with_extension("json"), &list)?;
        files::create_folder(&folder)?;
        exporter.export(&selection, options, &folder.join(name), job)
    }
}
