//! A session that DSH opens, and whose every turn the provider refuses.

use drydock_base::api::{Cause, Finding, Severity};
use dsh_log::context::RefusalKind;

use super::session::finding;
use crate::SessionEntry;

pub(super) fn refusal(entry: &SessionEntry) -> Option<Finding> {
    let refusal = entry.summary.failed_turns.refusal()?;
    let (code, cause) = match refusal.kind {
        RefusalKind::TooLong => ("context-overflow", Cause::TooLong),
        RefusalKind::Filtered => ("content-filter", Cause::ContentFilter),
        RefusalKind::EmptyReply => ("reasoning-only", Cause::EmptyReply),
        RefusalKind::NoCredit => ("no-credit", Cause::NoCredit),
        RefusalKind::BadKey => ("bad-key", Cause::BadKey),
        RefusalKind::Outage => ("outage", Cause::Outage),
        RefusalKind::Other => ("provider-refuses", Cause::ProviderRefuses),
    };
    // Nothing is wrong with a session whose provider wants money, or is down.
    let is_stuck = refusal.kind.is_of_messages();
    let severity = if is_stuck { Severity::CannotContinue } else { Severity::Harmless };
    let said = redact::mask_secrets(&refusal.message);
    let detail = format!("{} turns in a row failed: {said}", refusal.turns);
    let finding = finding(entry, code, cause, severity, detail);
    Some(Finding { repairable: finding.repairable && is_stuck, ..finding })
}
