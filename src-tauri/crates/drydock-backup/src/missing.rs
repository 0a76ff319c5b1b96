//! Finds the sessions that the home should have, and has not.

use std::collections::{BTreeSet, HashSet};

use drydock_catalogue::HomeView;
use drydock_catalogue::health::{MissingSessions, misplaced_logs};
use dsh_home::registry::Registry;
use dsh_home::{Location, running};

use crate::Backups;

impl Backups {
    pub fn gone_sessions(&self, view: &HomeView) -> BTreeSet<String> {
        self.missing_sessions(view).gone
    }

    pub fn missing_sessions(&self, view: &HomeView) -> MissingSessions {
        let contents = &view.contents;
        // While part of the home cannot be seen, no session is surely gone.
        if !contents.problems.is_empty()
            || !contents.linked_projects.is_empty()
            || view.pending.half_done.is_some()
            || view.sqlite_store().is_some_and(|store| store.failure.is_some())
        {
            return MissingSessions::default();
        }
        let mut elsewhere: HashSet<_> = contents.links.iter().map(Location::id).collect();
        elsewhere.extend(misplaced_logs(view).iter().map(|misplaced| misplaced.entry.id()));
        let is_here =
            |id: &str| view.get(id).is_some() || elsewhere.contains(id) || view.is_in_store(id);
        let mut missing = self.missing_from(&view.registry, is_here);
        // A running DSH lists a new session before it saves it.
        let has_folder: HashSet<_> = contents.without_log.keys().map(Location::id).collect();
        missing.stale.retain(|id| !view.presence.is_running() && !has_folder.contains(id));
        missing
    }

    /// Among those that `registry` lists, or that have been backed up.
    pub(crate) fn missing_from(
        &self,
        registry: &Registry,
        is_here: impl Fn(&str) -> bool,
    ) -> MissingSessions {
        let members = registry.workspaces().flat_map(|workspace| &workspace.session_ids);
        let listed = members.chain(registry.pinned()).chain(registry.archived());
        let (present, missing): (Vec<_>, Vec<_>) = listed.partition(|id| is_here(id));
        let mut gone = self.backed_up_sessions();
        gone.retain(|id| !is_here(id));
        if gone.is_empty() && missing.is_empty() {
            return MissingSessions::default();
        }
        let has_lost_all =
            present.is_empty() && running::find(&self.home, &self.env.user_home).is_empty();
        let had_turns = missing.iter().filter(|id| has_lost_all || self.home.has_cached_turns(id));
        gone.extend(had_turns.map(|id| (*id).clone()));

        let trashed: HashSet<_> = self
            .journal
            .trash()
            .unwrap_or_default()
            .into_iter()
            .flat_map(|it| it.session_ids)
            .collect();
        let removals = self.journal.removals().unwrap_or_default();
        gone.retain(|id| !trashed.contains(id) && !removals.is_removed(id));
        let stale = missing.into_iter().filter(|id| !gone.contains(*id)).cloned().collect();
        MissingSessions { gone, stale }
    }
}
