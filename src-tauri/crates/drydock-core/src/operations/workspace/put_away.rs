//! Takes a workspace out of DSH's sidebar, and brings it back. No file of a session moves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dsh_home::files;
use dsh_home::registry::{Intent, Registry, Slot};
use dsh_log::json::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{members, named_by, registered};
use crate::Drydock;
use crate::api::{Affected, ArchivedWorkspace, Error, Result};
use crate::catalogue::SessionEntry;
use crate::change::{PlanBuilder, versioned};

const FOLDER: &str = "workspaces";
const KIT_FOLDER: &str = "session-kit-workspace-archive";

/// A workspace as it was.
#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceRecord {
    pub path: String,
    title: String,
    put_away_at: i64,
    /// Among the paths of the other workspaces.
    slot: Slot,
    /// In the sidebar's order.
    sessions: Vec<WorkspaceMember>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
struct WorkspaceMember {
    id: String,
    archived: bool,
    pin: Option<Slot>,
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

type WorkspaceRecordFile = (PathBuf, WorkspaceRecord);

impl Drydock {
    /// Last put away first, with those of dsh-session-kit.
    pub fn put_away_workspaces(&self) -> Result<Vec<ArchivedWorkspace>> {
        let describe = |(file, record): WorkspaceRecordFile| ArchivedWorkspace {
            from_kit: !file.starts_with(self.journal.root()),
            missing: crate::snapshot::real_folder(&record.path).is_none(),
            sessions: record.sessions.len() as u32,
            put_away_at: record.put_away_at,
            path: record.path,
            title: record.title,
        };
        Ok(self.workspace_records()?.into_iter().map(describe).collect())
    }

    pub(crate) fn workspace_records(&self) -> Result<Vec<WorkspaceRecordFile>> {
        Ok(self.workspace_records_and_errors()?.0)
    }

    /// One that cannot be read hides no other.
    pub(crate) fn workspace_records_and_errors(
        &self,
    ) -> Result<(Vec<WorkspaceRecordFile>, Vec<Error>)> {
        let (own, kits) = (self.journal.root().join(FOLDER), self.home.root().join(KIT_FOLDER));
        let (mut workspace_records, mut errors) = (Vec::new(), Vec::new());
        for name in files::names_in(&own)?.iter().filter(|name| name.ends_with(".json")) {
            let file = own.join(name);
            match versioned::read(&file) {
                Ok(record) => workspace_records.extend(record.map(|record| (file, record))),
                Err(error) => errors.push(error),
            }
        }
        let registry = self.home.read_registry().unwrap_or_default();
        for file in files::names_in(&kits)?.iter().map(|name| kits.join(name).join("record.json")) {
            let record = versioned::read::<Value>(&file).ok().flatten();
            workspace_records
                .extend(record.and_then(|it| of_kit(&it, &registry)).map(|it| (file, it)));
        }
        workspace_records.sort_by_key(|(_, record)| std::cmp::Reverse(record.put_away_at));
        Ok((workspace_records, errors))
    }
}

pub fn put_away(draft: &mut PlanBuilder, folder: &Path) -> Result<()> {
    let (path, registry) = (registered(draft, folder)?, &draft.view.registry);
    let members = members(draft.view, &path);
    members.iter().try_for_each(|entry| draft.check_idle(entry))?;
    // Those that are only in the SQLite store have no entry, and go with the others.
    let shown: HashSet<_> = members.iter().map(|entry| entry.id()).collect();
    let mut ids = registry.workspace_at(&path).map(|it| it.session_ids.clone()).unwrap_or_default();
    ids.retain(|id| {
        shown.contains(id) || draft.view.get(id).is_none() && draft.view.is_in_store(id)
    });
    let member = |id: String| WorkspaceMember {
        archived: draft.view.membership.is_archived(&id),
        pin: Slot::of(registry.pinned(), &id),
        id,
    };
    let record = WorkspaceRecord {
        title: registry.workspace_at(&path).map(|it| it.title.clone()).unwrap_or_default(),
        put_away_at: draft.plan.record.time,
        slot: registry.slot_of_workspace(&path).unwrap_or(Slot::First),
        sessions: ids.iter().cloned().map(member).collect(),
        path: path.clone(),
    };
    draft.write_own_file(&new_file(draft), Some(&record), "")?;
    draft.plan.record.target = Some(record.title);
    draft.add_intents(ids.into_iter().map(|session| Intent::Archive { session }));
    members.iter().for_each(|entry| draft.list_session(Affected::of(entry)));
    draft.add_intents([Intent::RemoveWorkspace { path }]);
    Ok(())
}

/// Sessions that are not in the home now stay in the record, so that a restore can be tried again.
pub fn restore(draft: &mut PlanBuilder, folder: &Path) -> Result<()> {
    let view = draft.view;
    if let Some(error) = view.registry_error.clone() {
        return Err(error);
    }
    let mut record = take_record(draft, folder)?;
    let path = view.resolve_folder(&record.path);
    let path = path.ok_or_else(|| Error::NoFolder { path: record.path.clone() })?;
    let (title, slot) = (record.title.clone(), record.slot.clone());
    draft.add_intents([
        Intent::AddWorkspace { path: path.clone(), title: title.clone() },
        Intent::RenameWorkspace { path: path.clone(), title },
        Intent::OrderWorkspace { path: path.clone(), slot },
    ]);
    let mut pins = Vec::new();
    for member in std::mem::take(&mut record.sessions) {
        let session = || member.id.clone();
        let entry = view.get(&member.id);
        if entry.is_none() && !view.is_in_store(&member.id) {
            draft.attempt(&member.id, None, |_| Err(Error::NoSession { id: session() }))?;
            record.sessions.push(member);
            continue;
        }
        // One that has been moved since stays where it is.
        let folder_of = |entry: &SessionEntry| entry.cwd().and_then(|cwd| view.resolve_folder(cwd));
        if entry.as_ref().is_none_or(|entry| folder_of(entry).as_ref() == Some(&path)) {
            let path = path.clone();
            draft.add_intents([Intent::Attach {
                session: session(),
                path,
                title: None,
                slot: Slot::LAST,
            }]);
        }
        if !member.archived {
            draft.add_intents([Intent::Unarchive { session: session() }]);
            pins.extend(member.pin.clone().map(|slot| Intent::Pin { session: session(), slot }));
        }
        if let Some(entry) = entry {
            draft.list_session(Affected::of(&entry));
        }
    }
    draft.add_intents(pins);
    draft.write_own_file(&new_file(draft), Some(&record).filter(|it| !it.sessions.is_empty()), "")
}

/// Points the record of `from`, if there is one, at `to`. Returns whether there was.
pub(super) fn redirect(draft: &mut PlanBuilder, from: &str, to: &str) -> Result<bool> {
    let record = match take_record(draft, from.as_ref()) {
        Err(Error::NoWorkspace { .. }) => return Ok(false),
        record => record?,
    };
    let record = WorkspaceRecord { path: to.to_owned(), ..record };
    draft.write_own_file(&new_file(draft), Some(&record), "").map(|()| true)
}

/// Takes in those of a backup, but for workspaces that the home knows of.
pub fn adopt(draft: &mut PlanBuilder, workspace_records: &[WorkspaceRecord]) -> Result<()> {
    let mut known: HashSet<_> =
        draft.drydock.workspace_records()?.into_iter().map(|it| it.1.path).collect();
    known.extend(draft.view.registry.workspaces().map(|it| it.path.clone()));
    let new = workspace_records.iter().filter(|record| known.insert(record.path.clone()));
    new.enumerate().try_for_each(|(number, record)| {
        let file = new_file(draft).with_extension(format!("{number}.json"));
        draft.write_own_file(&file, Some(record), "")
    })
}

/// Its sessions stay archived.
pub fn forget(draft: &mut PlanBuilder, folder: &Path) -> Result<()> {
    take_record(draft, folder).map(drop)
}

fn take_record(draft: &mut PlanBuilder, folder: &Path) -> Result<WorkspaceRecord> {
    let workspace_records = draft.drydock.workspace_records()?;
    let path = named_by(folder, workspace_records.iter().map(|(_, record)| record.path.as_str()))?;
    let latest = workspace_records.into_iter().find(|(_, record)| record.path == path);
    let (file, record) = latest.ok_or(Error::NoWorkspace { path })?;
    draft.write_own_file(&file, None::<&WorkspaceRecord>, "")?;
    draft.plan.record.target = Some(record.title.clone());
    Ok(record)
}

fn new_file(draft: &PlanBuilder) -> PathBuf {
    draft.journal().root().join(FOLDER).join(format!("{}.json", draft.plan.name))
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
