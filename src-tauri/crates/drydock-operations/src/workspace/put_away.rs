//! Takes a workspace out of DSH's sidebar, and brings it back. No file of a session moves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drydock_base::api::{Error, Result};
use drydock_base::archived_workspaces::{self, WorkspaceMember, WorkspaceRecord};
use drydock_catalogue::SessionEntry;
use drydock_journal::PlanBuilder;
use dsh_home::registry::{Intent, Slot};

use super::{members, named_by, registered};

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
        put_away_at: draft.time(),
        slot: registry.slot_of_workspace(&path).unwrap_or(Slot::First),
        sessions: ids.iter().cloned().map(member).collect(),
        path: path.clone(),
    };
    draft.write_own_file(&new_file(draft), Some(&record), "")?;
    draft.set_target(record.title);
    draft.add_intents(ids.into_iter().map(|session| Intent::Archive { session }));
    members.iter().for_each(|entry| draft.list_session(entry.to_affected()));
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
            draft.list_session(entry.to_affected());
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
        archived_workspaces::read(&draft.view.home)?.into_iter().map(|it| it.1.path).collect();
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
    let workspace_records = archived_workspaces::read(&draft.view.home)?;
    let path = named_by(folder, workspace_records.iter().map(|(_, record)| record.path.as_str()))?;
    let latest = workspace_records.into_iter().find(|(_, record)| record.path == path);
    let (file, record) = latest.ok_or(Error::NoWorkspace { path })?;
    draft.write_own_file(&file, None::<&WorkspaceRecord>, "")?;
    draft.set_target(record.title.clone());
    Ok(record)
}

fn new_file(draft: &PlanBuilder) -> PathBuf {
    archived_workspaces::new_path(&draft.view.home, draft.name())
}
