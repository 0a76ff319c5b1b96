//! Corrects the findings about a session by what a newer DSH may know, and the linked DSH says.

use drydock_base::api::{Cause, Finding, Severity};
use dsh_home::link::Verdict;
use dsh_log::Code;

use super::session::finding;
use crate::{HomeView, SessionEntry};

/// Corrects the findings of the log itself, which were made by the rules that Drydock knows.
pub(super) fn correct(view: &HomeView, entry: &SessionEntry, findings: &mut Vec<Finding>) {
    let newer_reason = view.newer_dsh_reason(entry);
    if newer_reason.is_some() {
        findings.retain(is_fault_in_any_release);
    }
    if matches!(view.dsh_verdict(entry), Some(Verdict::Opens { .. })) {
        let is_whole = view.dsh_opens_whole(entry);
        for finding in findings.iter_mut().filter(|it| it.severity == Severity::WillNotOpen) {
            finding.severity = if is_whole { Severity::Harmless } else { Severity::OpensInPart };
            finding.repairable &= !is_whole;
        }
    }
    if let Some(reason) = newer_reason {
        findings.push(finding(
            entry,
            "from-newer-dsh",
            Cause::FromNewerDsh,
            Severity::Harmless,
            reason,
        ));
    }
}

/// Any other rule may have changed, or may seem broken only because of what is unknown.
fn is_fault_in_any_release(finding: &Finding) -> bool {
    match finding.cause {
        Cause::DamagedBytes | Cause::RowsLost | Cause::TwoWriters | Cause::Unreadable => true,
        Cause::DamagedHeader => finding.code != Code::HeaderField.name(),
        _ => false,
    }
}

/// The linked DSH's refusal, unless one of `findings` explains it.
pub(super) fn refusal(
    view: &HomeView,
    entry: &SessionEntry,
    findings: &[Finding],
) -> Option<Finding> {
    if findings.iter().any(|finding| finding.severity >= Severity::WillNotOpen) {
        return None;
    }
    let Verdict::Refuses { reason } = view.dsh_verdict(entry)? else { return None };
    let is_newer = entry.summary.traces.needs_newer_dsh() || view.newer_dsh_reason(entry).is_some();
    let (code, cause) = if is_newer {
        ("needs-newer-dsh", Cause::NeedsNewerDsh)
    } else {
        ("dsh-refuses", Cause::DshRefuses)
    };
    let detail = format!("the running DSH refuses it: {reason}");
    Some(Finding {
        repairable: false,
        ..finding(entry, code, cause, Severity::WillNotOpen, detail)
    })
}

/// Repair may move a newer DSH's log, and list it in a workspace. It never rewrites one.
pub(super) fn limit_repair(view: &HomeView, entry: &SessionEntry, findings: &mut [Finding]) {
    if findings.iter().any(|it| it.repairable) && view.newer_dsh_reason(entry).is_some() {
        for finding in findings {
            finding.repairable &= matches!(finding.cause, Cause::Misplaced | Cause::NotInWorkspace);
        }
    }
}
