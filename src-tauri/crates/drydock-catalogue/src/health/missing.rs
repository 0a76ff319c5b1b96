//! The sessions that the home should have, and has not.

use std::collections::BTreeSet;

use drydock_base::api::{Cause, Finding, Severity};

use super::home::about;
use crate::HomeView;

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
