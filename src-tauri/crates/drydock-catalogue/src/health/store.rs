//! What the doctor says of DSH's SQLite store, and of the logs that it has left behind.

use drydock_base::api::{Cause, Finding, Severity};

use super::home::about;
use crate::{HomeView, SessionEntry};

pub(super) fn finding(view: &HomeView) -> Option<Finding> {
    let (store, summary) = (view.sqlite_store()?, view.describe_store()?);
    let mut detail = summary.to_string();
    if let Some(failure) = &store.failure {
        detail.push_str(&format!(" Drydock cannot read its database: {failure}"));
    }
    let (cause, severity) = (Cause::SqliteStore, Severity::Harmless);
    Some(about(&store.database, "sqlite-store", cause, severity, false, &detail))
}

/// DSH no longer opens the log of a session in the store, but still reads its header for its list.
pub(super) fn keep_what_matters(
    view: &HomeView,
    entry: &SessionEntry,
    findings: &mut Vec<Finding>,
) {
    if !findings.is_empty() && view.is_in_store(&entry.id()) {
        findings.retain(|finding| finding.severity == Severity::StopsDsh);
        findings.iter_mut().for_each(|finding| finding.repairable = false);
    }
}
