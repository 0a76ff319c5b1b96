//! Gives restored sessions their places in DSH's sidebar.

use std::collections::HashSet;

use drydock_backup::manifest::SavedSession;
use drydock_base::api::{Error, Result};
use drydock_journal::PlanBuilder;
use dsh_home::names;
use dsh_home::registry::{Intent, Slot};

use super::sessions::RestoredSession;
use super::{RestoreSource, provide, store};
use crate::repair;

/// The sessions that a restore brings.
pub struct RestoredSessions<'a> {
    pub logs: &'a [RestoredSession],
    /// The ids of those in the SQLite store.
    pub stored: &'a HashSet<String>,
}

/// `is_whole` also brings the workspaces that get no session.
pub fn plan(
    draft: &mut PlanBuilder,
    sources: &[RestoreSource],
    RestoredSessions { logs: placed, stored }: RestoredSessions,
    is_whole: bool,
    replaces: bool,
) -> Result<()> {
    let (view, registry) = (draft.view, &draft.view.registry);
    let is_broken = matches!(view.registry_error, Some(Error::BrokenRegistry { .. }));
    // Then the sessions that are here have lost their places too.
    let rebuilds = if is_broken { replaces } else { !registry.is_initialised() };
    let listed: HashSet<_> = registry.workspaces().flat_map(|it| &it.session_ids).collect();
    let mut seen: HashSet<_> = placed.iter().map(|placed| &placed.id).chain(stored).collect();

    let mut members: Vec<_> = sources
        .iter()
        .map(|source| {
            let arriving = placed.iter().filter(|it| it.backup == source.verified.backup.path);
            let here = source.manifest().sessions.iter().filter(|row| {
                rebuilds
                    && row.facts.delegator.is_none()
                    && is_where_it_was(draft, source, row)
                    && seen.insert(&row.facts.id)
            });
            let here = here.map(|row| (&row.facts.id, row));
            (source, arriving.map(|it| (&it.id, &it.row)).chain(here).collect::<Vec<_>>())
        })
        .collect();
    // Each new workspace and pin goes first, so the last comes first.
    members.sort_by_key(|(source, _)| source.manifest().workspace.as_ref().map(|it| it.rank));
    for (source, sessions) in &mut members {
        let (Some(workspace), Some(path)) = (&source.manifest().workspace, source.workspace())
        else {
            continue;
        };
        if !names::is_full_path_here(&path) && source.is_of_another_os() {
            // Each of its sessions has said so already.
            if is_whole && source.manifest().sessions.is_empty() {
                let error =
                    Error::MappingNeeded { id: workspace.title.clone(), path: path.clone() };
                draft.skip(&path, None, error);
            }
            continue;
        }
        // Those that are only in the home's SQLite store have no row in this backup.
        let is_only_in_store = |id: &&String| view.get(id).is_none() && view.is_in_store(id);
        let mut unlisted: Vec<_> = workspace.session_ids.iter().filter(is_only_in_store).collect();
        unlisted.retain(|id| rebuilds && seen.insert(id));
        let is_wanted = !sessions.is_empty()
            || if is_whole {
                source.manifest().sessions.is_empty() && provide(draft, source, &path)
            } else {
                rebuilds && replaces
            };
        if is_wanted && registry.workspace_at(&path).is_none() {
            draft.add_intents([Intent::AddWorkspace {
                path: path.clone(),
                title: workspace.title.clone(),
            }]);
        }
        let position = |id: &String| workspace.session_ids.iter().position(|member| member == id);
        sessions.sort_by_cached_key(|(_, row)| std::cmp::Reverse(position(&row.facts.id)));
        let ids = sessions.iter().map(|(id, _)| *id).chain(unlisted.into_iter().rev());
        for id in ids.filter(|id| !listed.contains(id)) {
            let slot = Slot::of(&workspace.session_ids, id).unwrap_or(Slot::First);
            let title = Some(workspace.title.clone());
            draft.add_intents([Intent::Attach {
                session: id.clone(),
                path: path.clone(),
                title,
                slot,
            }]);
        }
    }
    let mut marked: Vec<_> =
        members.iter().flat_map(|(_, it)| it).filter(|(id, row)| **id == row.facts.id).collect();
    marked.sort_by_key(|(_, row)| row.pin);
    for (id, row) in marked {
        draft.add_intents(
            row.pin.map(|_| Intent::Pin { session: (*id).clone(), slot: Slot::First }),
        );
        if row.archived {
            draft.add_intents([Intent::Archive { session: (*id).clone() }]);
        }
    }
    store::place(draft, sources, stored);

    if rebuilds && (is_broken || draft.has_intents()) {
        // As DSH would group those that are newer than the backup.
        let logs = view.sessions().filter(|entry| entry.delegator().is_none());
        let logs = logs.map(|entry| (entry.id(), entry.cwd().map(str::to_owned)));
        let in_store = view.only_in_store().filter(|session| !session.subagent);
        for (id, cwd) in logs.chain(in_store.map(|it| (it.id.clone(), it.cwd.clone()))) {
            let folder = cwd.and_then(|cwd| view.resolve_folder(&cwd));
            let folder = folder.filter(|_| !seen.contains(&id) && !listed.contains(&id));
            draft.add_intents(folder.map(|folder| Intent::attach(&id, &folder)));
        }
        draft.add_intents([Intent::KeepGrouping]);
    }
    if rebuilds { repair::mend_registry(draft) } else { Ok(()) }
}

/// A log that has lost its header has not been moved.
fn is_where_it_was(draft: &PlanBuilder, source: &RestoreSource, row: &SavedSession) -> bool {
    let then = row.facts.cwd.as_deref().map(|cwd| source.place(cwd));
    draft
        .view
        .get(&row.facts.id)
        .is_some_and(|live| live.header().is_none() || live.cwd() == then.as_deref())
}
