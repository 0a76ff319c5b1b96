//! The files that agents export. Each has a folder of its own, and beside that a list of its
//! sessions, so that it is erased with them.

use std::path::PathBuf;

use dsh_home::files;
use serde::{Deserialize, Serialize};

use crate::api::{ExportOptions, Exported, Job, Result, Selection};
use crate::change::versioned;
use crate::{Drydock, Environment};

#[derive(Serialize, Deserialize)]
struct ExportedSessions {
    sessions: Vec<String>,
}

pub struct AgentExport {
    pub folder: PathBuf,
    /// None if it has no list that can be read.
    pub sessions: Option<Vec<String>>,
}

impl AgentExport {
    pub fn remove(&self) -> Result<()> {
        files::remove(&self.folder)?;
        Ok(files::remove(&self.folder.with_extension("json"))?)
    }
}

impl Environment {
    fn exports_dir(&self) -> PathBuf {
        self.data_dir.join("exports")
    }

    pub(crate) fn agent_exports(&self) -> Result<Vec<AgentExport>> {
        let names = files::names_in(&self.exports_dir())?.into_iter();
        let folders = names.map(|name| self.exports_dir().join(name)).filter(|it| it.is_dir());
        let describe = |folder: PathBuf| {
            let list =
                versioned::read::<ExportedSessions>(&folder.with_extension("json")).ok().flatten();
            AgentExport { sessions: list.map(|list| list.sessions), folder }
        };
        Ok(folders.map(describe).collect())
    }
}

impl Drydock {
    pub(super) fn export_for_agent(
        &self,
        ids: Vec<String>,
        options: &ExportOptions,
        job: &Job,
    ) -> Result<Exported> {
        let view = self.view(job)?;
        let families = view.families(&view.resolve_all(&ids).0);
        let list = ExportedSessions {
            sessions: families.iter().flatten().map(|entry| entry.id()).collect(),
        };
        let selection = Selection::Sessions { ids };
        let name = self.export_name(&selection, options)?;
        let folder = self.env.exports_dir().join(self.new_folder_name());
        versioned::write(&folder.with_extension("json"), &list)?;
        files::create_folder(&folder)?;
        self.export(&selection, options, &folder.join(name), job)
    }
}
