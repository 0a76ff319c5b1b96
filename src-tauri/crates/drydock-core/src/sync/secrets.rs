//! Erases here the secrets that other computers have erased.

use drydock_backup::sync::{Peer, SyncRun};
use drydock_base::api::{
    Error, Job, Request, Result, SecretText, Skipped, SyncReport, WhySecretStays,
};

use crate::Drydock;

impl Drydock {
    /// What DSH keeps from being erased now stays pending.
    pub(super) fn erase_secrets_as(
        &self,
        peers: &[Peer],
        run: &mut SyncRun,
        report: &mut SyncReport,
        job: &Job,
    ) -> Result<()> {
        let backups = &self.backups;
        let mut secrets = backups.erased_secrets()?;
        let mut new: Vec<_> = peers.iter().flat_map(|peer| peer.records.erased.clone()).collect();
        new.retain(|it| !secrets.done.contains(it) && !secrets.pending.contains(it));
        if !new.is_empty() {
            let lock = self.journal.wait_for_lock()?;
            secrets = backups.erased_secrets()?;
            for secret in new {
                if !secrets.pending.contains(&secret) {
                    secrets.pending.push(secret);
                }
            }
            backups.save_erased_secrets(&secrets, &lock)?;
        }
        if secrets.pending.is_empty() {
            return Ok(());
        }
        let mut found = Vec::from_iter(backups.find_erased_secrets(&secrets.pending, job)?);
        // The lines of a private key go with the whole of it.
        found.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        let mut erased = Vec::<String>::new();
        for (text, in_backups) in found {
            if erased.iter().any(|whole| whole.contains(&text) && *whole != text) {
                continue;
            }
            let secret = Some(SecretText(text.clone()));
            let request =
                Request::EraseSecrets { ids: Vec::new(), text: secret, backups: in_backups };
            let outcome = match self.perform(request, job) {
                // Trying again would not help.
                Err(error @ (Error::SecretTooShort { .. } | Error::SecretInStructure)) => {
                    report.skipped.push(Skipped::new("", None, error));
                    continue;
                }
                outcome => outcome?,
            };
            let mut failures = outcome.effect.skipped;
            // The other computers erase their own snapshots.
            failures.retain(|it| {
                !matches!(
                    it.failure.error,
                    Error::SecretStays { reason: WhySecretStays::OtherComputer, .. }
                )
            });
            if let Some(passing) = failures.iter().find(|it| is_passing(&it.failure.error)) {
                run.failures.push(Error::ErasureWaits { detail: passing.failure.message.clone() });
                return Ok(());
            }
            report.skipped.extend(failures);
            report.erased_secrets += u32::from(outcome.operation.is_some());
            erased.push(text);
        }
        let lock = self.journal.wait_for_lock()?;
        let mut now = backups.erased_secrets()?;
        now.done.extend(now.pending.extract_if(.., |it| secrets.pending.contains(it)));
        backups.save_erased_secrets(&now, &lock)
    }
}

/// Whether an erasure that met it is worth trying again.
fn is_passing(error: &Error) -> bool {
    match error {
        Error::SecretStays { reason, .. } => matches!(
            reason,
            WhySecretStays::DshRunning | WhySecretStays::Unreachable | WhySecretStays::StillThere
        ),
        _ => true,
    }
}
