//! The files that plugins keep beside a log. They belong to the session, whichever log it has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use drydock_base::api::Job;
use drydock_catalogue::SessionEntry;
use dsh_home::files;

use super::PlanBuilder;

/// The length and the time of each, by its path within the session's folder.
fn list(entry: &SessionEntry) -> BTreeMap<PathBuf, (u64, Option<SystemTime>)> {
    let names = entry.names_not_dshs().map(|name| entry.path.join(name));
    let found = names.flat_map(|path| walkdir::WalkDir::new(path).follow_root_links(false));
    let describe = |file: walkdir::DirEntry| {
        let metadata = file.metadata().ok().filter(|it| it.is_file())?;
        let inner = file.path().strip_prefix(&entry.path).ok()?;
        Some((inner.to_owned(), (metadata.len(), metadata.modified().ok())))
    };
    found.flatten().filter_map(describe).collect()
}

/// Whether `live` has one that `copy` lacks, or has in another state.
pub(crate) fn have_changed(live: &SessionEntry, copy: &SessionEntry) -> bool {
    let earlier = list(copy);
    list(live).iter().any(|(path, state)| earlier.get(path) != Some(state))
}

impl PlanBuilder<'_> {
    /// Puts back the logs of `copy` with the plugins' files as `live` has them.
    pub(crate) fn put_back_with_plugin_files(&mut self, copy: &SessionEntry, live: &SessionEntry) {
        let mut sources = BTreeMap::new();
        for entry in [copy, live] {
            sources.extend(
                list(entry).into_keys().map(|inner| (inner.clone(), entry.path.join(inner))),
            );
        }
        for log in &copy.folder.logs {
            sources.insert(log.generation.to_string().into(), log.path_in(&copy.path));
        }
        let build_fn = move |folder: &Path, _: &Job| {
            Ok(sources
                .iter()
                .try_for_each(|(inner, from)| files::copy_tree(from, &folder.join(inner)))?)
        };
        self.build_copy(&copy.id(), copy.location.clone(), Box::new(build_fn));
        self.list_session(copy.to_affected());
    }
}
