//! The workspaces of the sidebar.

use std::cmp::Reverse;

use drydock_base::api::Workspace;
use dsh_home::names;
use indexmap::IndexMap;

use crate::HomeView;

/// Those of the registry, then those that DSH will make when it first groups the sessions.
pub fn workspaces(view: &HomeView) -> Vec<Workspace> {
    let registered = view.registry.workspaces().map(|it| (it.path.clone(), it.title.clone()));
    let mut titles: IndexMap<_, _> = registered.collect();
    if !view.registry.is_initialised() {
        let mut used: Vec<_> = (view.sessions())
            .filter_map(|entry| Some((entry.updated_at(), view.workspace_of(&entry)?)))
            .collect();
        used.sort_by_key(|(updated_at, _)| Reverse(*updated_at));
        for (_, path) in used {
            titles.entry(path).or_insert_with_key(|path| names::last_part(path).to_owned());
        }
    }
    let describe = |(path, title): (String, String)| Workspace {
        missing: view.resolve_folder(&path).is_none(),
        path,
        title,
    };
    titles.into_iter().map(describe).collect()
}
