//! The titles of workspaces.

use std::collections::{BTreeMap, HashSet};

use drydock_backup::sync::{SyncVersion, TrackedValue, given_title, hash_of_value};
use drydock_base::api::Result;
use drydock_journal::PlanBuilder;
use dsh_home::names;
use dsh_home::registry::Intent;
use dsh_log::title;

use super::{SyncContext, SyncResult};

impl SyncContext<'_> {
    /// Of the workspaces that are here, and of `new` ones.
    pub fn rename_workspaces(
        &self,
        draft: &mut PlanBuilder,
        new: &HashSet<String>,
        result: &mut SyncResult,
    ) -> Result<()> {
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for peer in self.peers {
            for (theirs, tracked) in
                peer.records.workspaces.iter().filter(|it| !it.1.is_untouched())
            {
                if let Some(place) = self.places.find(peer, theirs) {
                    by_folder.entry(place.folder).or_default().push((
                        peer,
                        theirs,
                        &tracked.version,
                    ));
                }
            }
        }
        for (path, peers) in by_folder {
            let own = self.records.workspaces.get(&path).cloned();
            let Some(own) = own.or(new.contains(&path).then(TrackedValue::default)) else {
                continue;
            };
            let all: Vec<_> =
                peers.iter().map(|(.., version)| *version).chain([&own.version]).collect();
            let (version, mut seen) = (SyncVersion::newest(&all).unwrap_or_default(), own.seen);
            let holder =
                peers.iter().find(|it| it.2.id == version.id && own.version.id != version.id);
            if let Some((peer, theirs, _)) = holder {
                let Some(title) = peer.workspace_title(theirs)? else { continue };
                if self.check_is_no_erased_secret("", "", title.as_bytes()).is_err() {
                    continue;
                }
                let given = given_title(theirs, title).and_then(title::normalise);
                let title = given.unwrap_or_else(|| names::last_part(&path).to_owned());
                seen = hash_of_value(given_title(&path, &title));
                if self.view.workspace_title(&path) != title {
                    draft.add_intents([Intent::RenameWorkspace { path: path.clone(), title }]);
                }
            }
            result.records.workspaces.insert(path, TrackedValue { seen, version });
        }
        Ok(())
    }
}
