//! What can be done to a whole workspace.

mod put_away;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use drydock_base::api::{Error, Mapping, Notice, Request, Result};
use drydock_catalogue::{HomeView, SessionEntry};
use drydock_journal::PlanBuilder;
use dsh_home::names;
use dsh_home::registry::{Intent, Slot};

pub use self::put_away::{adopt, forget, put_away, restore};
use crate::marks::typed_title;
use crate::relocate::{move_schedule, move_with_project};

pub fn rename(draft: &mut PlanBuilder, folder: &Path, title: &str) -> Result<()> {
    let (path, title) = (registered(draft, folder)?, typed_title(title)?);
    draft.set_target(title.clone());
    draft.add_intents([Intent::RenameWorkspace { path, title }]);
    Ok(())
}

/// The workspace keeps its title and its place, and its sessions their ids and their order.
pub fn relocate(draft: &mut PlanBuilder, from: &Path, to: &str) -> Result<()> {
    let view = draft.view;
    if let Some(error) = view.registry_error.clone() {
        return Err(error);
    }
    let known = view.registry.workspaces().map(|workspace| workspace.path.as_str());
    let folders: indexmap::IndexSet<_> =
        view.sessions().filter_map(|it| it.cwd().map(str::to_owned)).collect();
    let from = named_by(from, known.chain(folders.iter().map(String::as_str)))?;
    if from == to {
        return Err(Error::Unchanged { id: from });
    }
    draft.set_request(Request::RelocateWorkspace { from: from.clone().into(), to: to.into() });
    let is_put_away = put_away::redirect(draft, &from, to)?;
    draft.set_target(to.to_owned());
    draft.set_mappings(vec![Mapping { from: from.clone(), to: to.into() }]);
    let old = view.registry.workspace_at(&from);
    if let Some(old) = old.filter(|_| view.registry.workspace_at(to).is_none()) {
        let is_default = old.title == names::last_part(&from);
        let title = if is_default { names::last_part(to) } else { &old.title }.to_owned();
        // Not "before the old one": that is gone when recovery applies these a second time.
        let slot = view.registry.slot_of_workspace(&from).unwrap_or(Slot::First);
        draft.add_intents([
            Intent::AddWorkspace { path: to.to_owned(), title },
            Intent::OrderWorkspace { path: to.to_owned(), slot },
        ]);
    }
    let mut roots = members(view, &from);
    let listed: HashSet<_> = roots.iter().map(|root| root.location.clone()).collect();
    let is_left_over = |entry: &Arc<SessionEntry>| {
        entry.cwd() == Some(&from) && view.is_root(entry) && !listed.contains(&entry.location)
    };
    roots.extend(view.sessions().filter(is_left_over));
    // Each goes to the top.
    for family in view.families(&roots).into_iter().rev() {
        draft.attempt_on(&family[0], |draft| move_with_project(draft, &family, Some(&from), to))?;
    }
    for session in view.only_in_store().filter(|it| it.cwd.as_ref() == Some(&from)) {
        draft.attempt(&session.id, None, |_| view.check_not_in_store(&session.id))?;
    }
    move_schedule(draft, &from, to)?;
    match old {
        Some(_) if draft.effect().skipped.is_empty() => {
            draft.add_intents([Intent::RemoveWorkspace { path: from }])
        }
        Some(_) => draft.add_notice(Notice::WorkspaceStays { path: from }),
        // It stays out of the sidebar until it is restored.
        None if is_put_away => drop(draft.take_intents()),
        None => {}
    }
    Ok(())
}

/// Puts each ungrouped session in the workspace of its folder.
pub fn regroup(draft: &mut PlanBuilder) -> Result<()> {
    let view = draft.view;
    if let Some(error) = view.registry_error.clone() {
        return Err(error);
    }
    let is_ungrouped = |entry: &Arc<SessionEntry>| {
        entry.delegator().is_none() && view.workspace_of(entry).is_none()
    };
    let mut ungrouped: Vec<_> = view.sessions().filter(is_ungrouped).collect();
    ungrouped.sort_by_key(|entry| entry.updated_at());
    for entry in &ungrouped {
        let (id, cwd) = (entry.id(), entry.cwd().unwrap_or_default());
        let folder = view.resolve_folder(cwd);
        let has_workspace = folder.as_ref().and_then(|it| view.registry.workspace_at(it)).is_some();
        // That is how a workspace that was put away leaves its sessions.
        if view.membership.is_archived(&id) && !has_workspace {
            continue;
        }
        draft.attempt_on(entry, |draft| {
            let folder =
                folder.ok_or_else(|| Error::FolderGone { id: id.clone(), path: cwd.into() })?;
            draft.add_intents([Intent::attach(&id, &folder)]);
            draft.list_session(entry.to_affected());
            Ok(())
        })?;
    }
    Ok(())
}

/// The sessions that DSH shows in the workspace at `path`, in its order.
fn members(view: &HomeView, path: &str) -> Vec<Arc<SessionEntry>> {
    let workspace = view.registry.workspace_at(path);
    let listed = workspace.iter().flat_map(|it| &it.session_ids).filter_map(|id| view.get(id));
    listed.filter(|entry| view.workspace_of(entry).as_deref() == Some(path)).collect()
}

fn registered(draft: &PlanBuilder, folder: &Path) -> Result<String> {
    if let Some(error) = draft.view.registry_error.clone() {
        return Err(error);
    }
    named_by(folder, draft.view.registry.workspaces().map(|it| it.path.as_str()))
}

/// The one of `known` that the user means. The folder may be gone, or of another OS.
fn named_by<'a>(folder: &Path, known: impl Iterator<Item = &'a str>) -> Result<String> {
    let known: Vec<_> = known.collect();
    // After a change of case alone, the old spelling and the new one lead to the same folder.
    let spellings = [folder.to_owned(), dsh_home::files::resolve(folder)];
    let found = spellings.iter().find_map(|name| known.iter().find(|path| Path::new(path) == name));
    found
        .map(|path| (*path).to_owned())
        .ok_or_else(|| Error::NoWorkspace { path: folder.display().to_string() })
}
