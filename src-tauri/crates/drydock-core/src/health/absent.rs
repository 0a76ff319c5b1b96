//! The sessions that the home should have, and has not.

use std::collections::{BTreeSet, HashSet};

use dsh_home::registry::Registry;
use dsh_home::{Location, running};

use super::home::{about, misplaced_logs};
use crate::Drydock;
use crate::api::{Cause, Finding, Severity};
use crate::snapshot::HomeView;

#[derive(Default)]
pub struct MissingSessions {
    /// They had turns, and Drydock did not delete them.
    pub gone: BTreeSet<String>,
    /// The registry lists them, and nothing shows that they ever had a turn.
    pub stale: BTreeSet<String>,
}

impl MissingSessions {
    pub(super) fn findings(&self, view: &HomeView) -> Vec<Finding> {
        let stale = self.stale.iter().map(|id| {
            about(
                &view.home.registry_path(),
                "stale-registry-entry",
                Cause::StaleEntry,
                Severity::Harmless,
                true,
                &format!("{id} is listed, and is not in the home"),
            )
        });
        self.gone.iter().map(|id| gone_finding(id)).chain(stale).collect()
    }
}

pub(super) fn gone_finding(id: &str) -> Finding {
    Finding {
        code: "session-gone".to_owned(),
        session_id: Some(id.to_owned()),
        path: None,
        cause: Cause::SessionGone,
        severity: Severity::WillNotOpen,
        repairable: false,
        detail: "its folder is gone, and Drydock did not delete it".to_owned(),
    }
}

impl Drydock {
    pub(crate) fn gone_sessions(&self, view: &HomeView) -> BTreeSet<String> {
        self.missing_sessions(view).gone
    }

    pub(crate) fn missing_sessions(&self, view: &HomeView) -> MissingSessions {
        let contents = &view.contents;
        // While part of the home cannot be seen, no session is surely gone.
        if !contents.problems.is_empty()
            || !contents.linked_projects.is_empty()
            || view
                .queue
                .iter()
                .any(|it| it.state == crate::change::RecordState::Applying && !it.steps.is_empty())
            || view.sqlite_store().is_some_and(|store| store.failure.is_some())
        {
            return MissingSessions::default();
        }
        let mut elsewhere: HashSet<_> = contents.links.iter().map(Location::id).collect();
        elsewhere.extend(misplaced_logs(view).iter().map(|misplaced| misplaced.entry.id()));
        let is_here =
            |id: &str| view.get(id).is_some() || elsewhere.contains(id) || view.is_in_store(id);
        let mut absent = self.missing_from(&view.registry, is_here);
        // A running DSH lists a new session before it saves it.
        let has_folder: HashSet<_> = contents.without_log.keys().map(Location::id).collect();
        absent.stale.retain(|id| !view.presence.is_running() && !has_folder.contains(id));
        absent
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

        let trashed: HashSet<_> =
            self.trash().unwrap_or_default().into_iter().flat_map(|it| it.session_ids).collect();
        let removals = self.removals().unwrap_or_default();
        gone.retain(|id| !trashed.contains(id) && !removals.is_removed(id));
        let stale = missing.into_iter().filter(|id| !gone.contains(*id)).cloned().collect();
        MissingSessions { gone, stale }
    }
}
