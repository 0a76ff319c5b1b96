//! `workspace.json`: DSH's workspaces, pins and archive. One fault in it stops all of DSH, and a
//! running DSH overwrites it from memory.

mod intent;
mod salvage;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::intent::{Intent, Slot};
use crate::{At, FileError, Home, files};

const UNIT: &str = "workspace";
const VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{detail}")]
    Broken { path: PathBuf, detail: String },
}

/// Always one that DSH accepts. Keys that Drydock does not know are kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Registry {
    unit: Unit,
    global: Global,
    tables: Tables,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Unit {
    name: String,
    version: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Global {
    initialized: bool,
    workspace_ids: Vec<String>,
    #[serde(default)]
    archived_session_ids: Vec<String>,
    #[serde(default)]
    pinned_session_ids: Vec<String>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Tables {
    #[serde(default)]
    workspaces: IndexMap<String, RegistryWorkspace>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RegistryWorkspace {
    /// With links resolved.
    pub path: String,
    pub title: String,
    /// DSH shows one here only if its `cwd` also resolves to `path`, or is gone.
    pub session_ids: Vec<String>,
    created_at: String,
    updated_at: String,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// The registry of a home that has none. DSH keeps what it lists, and groups the rest by folder.
impl Default for Registry {
    fn default() -> Self {
        let unit = Unit { name: UNIT.to_owned(), version: VERSION };
        Self { unit, global: Global::default(), tables: Tables::default(), other: Map::new() }
    }
}

impl Home {
    pub fn registry_path(&self) -> PathBuf {
        self.storages().join("workspace.json")
    }

    pub fn read_registry(&self) -> Result<Registry, RegistryError> {
        let path = self.registry_path();
        match fs::read(&path).if_exists(&path)? {
            Some(file) => {
                Registry::parse(&file).map_err(|detail| RegistryError::Broken { path, detail })
            }
            None => Ok(Registry::default()),
        }
    }

    /// Only while no DSH is running on this home.
    pub fn write_registry(&self, registry: &Registry) -> Result<(), RegistryError> {
        let path = self.registry_path();
        registry.check().map_err(|detail| RegistryError::Broken { path: path.clone(), detail })?;
        Ok(files::replace(&path, registry.to_text().as_bytes())?)
    }
}

impl Registry {
    /// An empty one that DSH takes as it is, without grouping sessions by folder.
    pub fn grouped() -> Self {
        Self { global: Global { initialized: true, ..Global::default() }, ..Self::default() }
    }

    pub fn parse(file: &[u8]) -> Result<Self, String> {
        if file.starts_with("\u{feff}".as_bytes()) {
            return Err("it starts with a byte order mark".to_owned());
        }
        let mut value =
            dsh_log::json::parse(&String::from_utf8_lossy(file)).ok_or("it is not valid JSON")?;
        // DSH stores the unit before it first has anything to say.
        if let Some(global @ Value::Null) = value.get_mut("global") {
            *global = serde_json::json!(Global::default());
        }
        let mut registry: Self =
            serde_json::from_value(value).map_err(|error| error.to_string())?;
        registry.settle_pending_mutation()?;
        registry.check().map(|()| registry)
    }

    /// Does what DSH does at start about a workspace that it was creating or deleting.
    fn settle_pending_mutation(&mut self) -> Result<(), String> {
        let Some(pending) = self.global.other.shift_remove("pendingMutation") else {
            return Ok(());
        };
        let is_known = matches!(pending["operation"].as_str(), Some("create" | "delete"));
        let id = pending["workspaceId"]
            .as_str()
            .filter(|_| is_known)
            .ok_or("pendingMutation is malformed")?;
        if self.global.workspace_ids.iter().any(|listed| listed == id) {
            return Err("pendingMutation names a listed workspace".to_owned());
        }
        self.tables.workspaces.shift_remove(id);
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let (ids, records) = (&self.global.workspace_ids, &self.tables.workspaces);
        let rules = [
            (self.unit.name == UNIT && self.unit.version == VERSION, "it is not version 2"),
            (
                self.global.other.get("defaultWorkspaceId").is_none_or(Value::is_string),
                "defaultWorkspaceId is not text",
            ),
            (are_distinct(ids), "a workspace is listed twice"),
            (ids.iter().all(|id| records.contains_key(id)), "a listed workspace has no record"),
            (!self.global.initialized || ids.len() == records.len(), "a workspace is not listed"),
            (
                are_distinct(records.values().map(|record| &record.path)),
                "two workspaces have one folder",
            ),
            (
                are_distinct(records.values().flat_map(|record| &record.session_ids)),
                "a session is listed twice",
            ),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, fault)| Err((*fault).to_owned()))
    }

    /// As DSH writes it.
    pub fn to_text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// False until DSH has grouped the sessions by folder, which it does at its next start.
    pub fn is_initialised(&self) -> bool {
        self.global.initialized
    }

    /// In the order of DSH's sidebar.
    pub fn workspaces(&self) -> impl Iterator<Item = &RegistryWorkspace> {
        self.global.workspace_ids.iter().filter_map(|id| self.tables.workspaces.get(id))
    }

    pub fn workspace_at(&self, path: &str) -> Option<&RegistryWorkspace> {
        self.tables.workspaces.values().find(|workspace| workspace.path == path)
    }

    pub fn workspace_with_id(&self, id: &str) -> Option<&RegistryWorkspace> {
        self.tables.workspaces.get(id)
    }

    pub fn pinned(&self) -> &[String] {
        &self.global.pinned_session_ids
    }

    pub fn archived(&self) -> &[String] {
        &self.global.archived_session_ids
    }
}

/// As JavaScript writes a time.
pub fn iso_time(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string()
}

fn are_distinct<'a>(items: impl IntoIterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    items.into_iter().all(|item| seen.insert(item))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    pub(super) fn sample() -> Value {
        let record = |path: &str, ids: &[&str]| json!({"path": path, "title": "T", "sessionIds": ids, "createdAt": "x", "updatedAt": "x"});
        json!({
            "unit": {"name": "workspace", "version": 2},
            "global": {"initialized": true, "workspaceIds": ["w1", "w2"], "archivedSessionIds": ["e"], "pinnedSessionIds": ["b", "a"], "defaultWorkspaceId": "w1"},
            "tables": {"workspaces": {"w1": record("/one", &["a", "b", "c", "d"]), "w2": record("/two", &["e"])}},
            "later": 1,
        })
    }

    pub(super) fn parse(value: &Value) -> Result<Registry, String> {
        Registry::parse(value.to_string().as_bytes())
    }

    #[test]
    fn a_registry_is_written_back_with_all_its_keys() {
        assert_eq!(json!(parse(&sample()).unwrap()), sample());
    }

    #[test]
    fn all_that_stops_dsh_is_refused() {
        for (pointer, value) in [
            ("/unit/version", json!(3)),
            ("/global/pinnedSessionIds", json!(null)),
            ("/global/defaultWorkspaceId", json!(null)),
            ("/global/workspaceIds", json!(["w1", "w2", "w1"])),
            ("/global/workspaceIds", json!(["w1", "w3"])),
            ("/global/workspaceIds", json!(["w1"])),
            ("/tables/workspaces/w2/path", json!("/one")),
            ("/tables/workspaces/w2/sessionIds", json!(["a"])),
        ] {
            let mut broken = sample();
            *broken.pointer_mut(pointer).unwrap() = value;
            assert!(parse(&broken).is_err(), "{pointer}");
        }
        let mut pending = sample();
        pending["global"]["pendingMutation"] = json!({"operation": "delete", "workspaceId": "w2"});
        assert!(parse(&pending).is_err());
        pending["global"]["workspaceIds"] = json!(["w1"]);
        assert!(parse(&pending).unwrap().workspace_at("/two").is_none());
        assert!(Registry::parse(format!("\u{feff}{}", sample()).as_bytes()).is_err());
    }
}
