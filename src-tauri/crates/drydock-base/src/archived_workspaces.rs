//! The records of the workspaces that are put away: a file for each, in the home.

use std::hash::Hash;
use std::path::PathBuf;

use dsh_home::registry::{Registry, Slot};
use dsh_home::{Home, files};
use dsh_log::json::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{ArchivedWorkspace, Error, Result};
use crate::{real_folder, versioned};

const FOLDER: &str = "workspaces";

const KIT_FOLDER: &str = "session-kit-workspace-archive";

/// A workspace as it was.
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceRecord {
    pub path: String,
    pub title: String,
    pub put_away_at: i64,
    /// Among the paths of the other workspaces.
    pub slot: Slot,
    /// In the sidebar's order.
    pub sessions: Vec<WorkspaceMember>,
}

impl versioned::FileFormat for WorkspaceRecord {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct WorkspaceMember {
    pub id: String,
    pub archived: bool,
    pub pin: Option<Slot>,
}

impl WorkspaceRecord {
    /// The same on a machine where each folder is at its `place`.
    pub fn moved(mut self, place: impl Fn(&str) -> String) -> Self {
        self.path = place(&self.path);
        if let Slot::Before { followers, .. } = &mut self.slot {
            followers.iter_mut().for_each(|folder| *folder = place(folder));
        }
        self
    }
}

pub type WorkspaceRecordFile = (PathBuf, WorkspaceRecord);

/// Last put away first, with those of dsh-session-kit.
pub fn list(home: &Home) -> Result<Vec<ArchivedWorkspace>> {
    let describe = |(file, record): WorkspaceRecordFile| ArchivedWorkspace {
        from_kit: !file.starts_with(home.own_folder()),
        missing: real_folder(&record.path).is_none(),
        sessions: record.sessions.len() as u32,
        put_away_at: record.put_away_at,
        path: record.path,
        title: record.title,
    };
    Ok(read(home)?.into_iter().map(describe).collect())
}

pub fn read(home: &Home) -> Result<Vec<WorkspaceRecordFile>> {
    Ok(read_with_errors(home)?.0)
}

/// A record that cannot be read hides no other.
pub fn read_with_errors(home: &Home) -> Result<(Vec<WorkspaceRecordFile>, Vec<Error>)> {
    let (own, kits) = (home.own_folder().join(FOLDER), home.root().join(KIT_FOLDER));
    let (mut records, mut errors) = (Vec::new(), Vec::new());
    for name in files::names_in(&own)?.iter().filter(|name| name.ends_with(".json")) {
        let file = own.join(name);
        match versioned::read(&file) {
            Ok(record) => records.extend(record.map(|record| (file, record))),
            Err(error) => errors.push(error),
        }
    }
    let registry = home.read_registry().unwrap_or_default();
    for file in files::names_in(&kits)?.iter().map(|name| kits.join(name).join("record.json")) {
        let record = versioned::read_json(&file).ok().flatten().filter(|it| it["version"] == 1);
        records.extend(record.and_then(|it| of_kit(&it, &registry)).map(|it| (file, it)));
    }
    records.sort_by_key(|(_, record)| std::cmp::Reverse(record.put_away_at));
    Ok((records, errors))
}

/// Where a new record goes. `name` must be unique.
pub fn new_path(home: &Home, name: &str) -> PathBuf {
    home.own_folder().join(FOLDER).join(format!("{name}.json"))
}

fn of_kit(record: &Value, registry: &Registry) -> Option<WorkspaceRecord> {
    if record["kind"] != "dsh-session-kit-workspace-archive" {
        return None;
    }
    let (path, order) = (record["workspace"]["path"].name()?, &record["order"]);
    let follower = registry.workspace_with_id(order["beforeId"].text());
    let pending = record["pendingSessionIds"].as_array();
    let member = |row: &Value| {
        if !pending.is_none_or(|pending| pending.contains(&row["id"])) {
            return None;
        }
        let pin = (row["pinned"] == true).then_some(Slot::First);
        Some(WorkspaceMember {
            id: row["id"].name()?.to_owned(),
            archived: row["archived"] == true,
            pin,
        })
    };
    let time = record["archivedAt"].text().parse::<jiff::Timestamp>().unwrap_or_default();
    Some(WorkspaceRecord {
        path: path.to_owned(),
        title: record["workspace"]["title"]
            .name()
            .unwrap_or(dsh_home::names::last_part(path))
            .into(),
        put_away_at: time.as_millisecond(),
        slot: Slot::Before {
            followers: follower.map(|it| it.path.clone()).into_iter().collect(),
            index: order["index"].count().map(|index| index as usize),
        },
        sessions: record["sessions"].items().iter().filter_map(member).collect(),
    })
}
