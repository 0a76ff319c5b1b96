//! One sync: a snapshot, a look at the other computers, their erasures, and then what they did.

mod secrets;

use drydock_backup::sync::{Peer, SyncRun};
use drydock_base::VaultRecord;
use drydock_base::api::{
    Error, Job, ManyDeletes, Request, Result, Skipped, SyncReport, SyncStatus,
};
use drydock_operations::sync::{self, SyncInput, conflicts_in};

use crate::Drydock;

/// DSH or the user may change a session between the snapshot and the plan.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum SyncKind {
    Asked(ManyDeletes),
    /// It ends after the listing if no other computer has news.
    Scheduled,
}

impl Drydock {
    /// A vault that fails does not stop the others, and the report says why.
    pub fn sync(
        &self,
        vaults: &[VaultRecord],
        deletes: ManyDeletes,
        job: &Job,
    ) -> Result<SyncReport> {
        self.sync_each(vaults, SyncKind::Asked(deletes), job)
    }

    /// Through those of `vaults` whose turn has come. None if no turn has.
    pub fn sync_if_due(&self, vaults: Vec<VaultRecord>, job: &Job) -> Result<Option<SyncReport>> {
        let due = self.backups.due_for_sync(vaults)?;
        (!due.is_empty()).then(|| self.sync_each(&due, SyncKind::Scheduled, job)).transpose()
    }

    /// Through the vaults that have a session or an erasure which DSH kept from arriving.
    pub fn sync_what_waited_for_dsh(&self, job: &Job) -> Result<SyncReport> {
        let mut vaults = self.env.vaults()?;
        vaults.retain(|vault| {
            let SyncRun { waiting, failures, .. } = self.backups.sync_run(vault);
            let mut reasons = waiting.iter().map(|it| &it.reason).chain(&failures);
            reasons.any(|it| matches!(it, Error::InUseHere { .. } | Error::ErasureWaits { .. }))
        });
        if vaults.is_empty() {
            return Ok(SyncReport::default());
        }
        self.sync(&vaults, ManyDeletes::Ask, job)
    }

    /// Those through which this home syncs by itself; or with none, all.
    pub fn sync_vaults(&self) -> Result<Vec<VaultRecord>> {
        let (mut vaults, chosen) =
            (self.backups.vaults_at(None)?, self.backups.sync_settings()?.vaults);
        if vaults.iter().any(|vault| chosen.contains(&vault.id)) {
            vaults.retain(|vault| chosen.contains(&vault.id));
        }
        Ok(vaults)
    }

    /// Finds the other computers of a vault and their workspaces, and takes nothing from them.
    pub fn find_computers(&self, vault: &VaultRecord, job: &Job) -> Result<SyncStatus> {
        let mut run = self.backups.sync_run(vault);
        self.backups.list_peers(vault, true, job)?.open(&mut run)?;
        self.backups.save_sync_run(vault, run, &self.backups.wait_for_sync_lock()?)?;
        self.backups.sync_status()
    }

    fn sync_each(&self, vaults: &[VaultRecord], kind: SyncKind, job: &Job) -> Result<SyncReport> {
        self.journal.check_writable()?;
        let mut report = SyncReport::default();
        for vault in vaults {
            let mut run = self.backups.sync_run(vault);
            let mut result = Err(Error::StalePlan);
            for attempt in 1..=ATTEMPTS {
                result = self.sync_once(vault, kind, &mut run, &mut report, job);
                // Another computer may prune while it is read, and is then listed again.
                let is_damage = |error: &Error| matches!(error, Error::VaultDamaged { .. });
                let may_have_pruned = attempt == 1 && run.failures.iter().any(is_damage);
                if result != Err(Error::StalePlan) && !may_have_pruned {
                    break;
                }
            }
            job.proceed()?;
            if let Err(error) = result {
                run.failures = vec![error];
            }
            run.checked_at = Some(self.env.now().as_millisecond());
            let place = &vault.place.address;
            report
                .skipped
                .extend(run.failures.iter().map(|it| Skipped::new(place, None, it.clone())));
            for newer in
                run.computers.iter().filter(|it| it.is_newer && run.snapshots.contains_key(&it.id))
            {
                let error = Error::NewerComputer { name: newer.name.clone() };
                report.skipped.push(Skipped::new(place, None, error));
            }
            if self.home.folder().is_dir() {
                let lock = self.backups.wait_for_sync_lock();
                let saved = lock.and_then(|lock| self.backups.save_sync_run(vault, run, &lock));
                report.skipped.extend(saved.err().map(|error| Skipped::new(place, None, error)));
            }
        }
        report.waiting = self.backups.sync_status()?.waiting;
        Ok(report)
    }

    fn sync_once(
        &self,
        vault: &VaultRecord,
        kind: SyncKind,
        run: &mut SyncRun,
        report: &mut SyncReport,
        job: &Job,
    ) -> Result<()> {
        let (backups, now) = (&self.backups, self.env.now().as_millisecond());
        let take_snapshot = |report: &mut SyncReport| {
            self.replay_queue(job)?;
            let Some(mut snapshot) = backups.snapshot_for_sync(vault, job)? else { return Ok(()) };
            snapshot.skipped.retain(|it| !report.skipped.contains(it));
            report.skipped.extend(snapshot.skipped);
            report.sent |= !snapshot.unchanged;
            Ok::<_, Error>(())
        };
        if kind != SyncKind::Scheduled {
            take_snapshot(report)?;
        }
        let looks = kind != SyncKind::Scheduled || run.must_look_for_computers(now);
        let listing = backups.list_peers(vault, looks, job)?;
        run.looked_for_computers_at = looks.then_some(now).or(run.looked_for_computers_at);
        let is_as_before =
            listing.snapshots == run.snapshots && !run.must_compare_again(vault, now);
        if is_as_before && kind == SyncKind::Scheduled {
            return Ok(());
        }
        let peers = listing.open(run)?;
        self.erase_secrets_as(&peers, run, report, job)?;
        if !peers.is_empty() {
            take_snapshot(report)?;
            self.receive(vault, &peers, kind, (run, report), job)?;
            // The schedule sends what follows from it in its own time.
            if kind != SyncKind::Scheduled {
                take_snapshot(report)?;
            }
        } else {
            run.waiting.clear();
        }
        let (listings, bytes) = listing.traffic();
        (report.listings, report.fetched_bytes) =
            (report.listings + listings, report.fetched_bytes + bytes);
        (run.snapshots, run.compared_at) = (listing.snapshots, Some(now));
        Ok(())
    }

    fn receive(
        &self,
        vault: &VaultRecord,
        peers: &[Peer],
        kind: SyncKind,
        (run, report): (&mut SyncRun, &mut SyncReport),
        job: &Job,
    ) -> Result<()> {
        let (backups, lock) = (&self.backups, self.backups.wait_for_sync_lock()?);
        let (records, settings) = (&backups.sync_records(&lock)?, &backups.sync_settings()?);
        let erased = &backups.erased_secrets()?;
        let deletes = if let SyncKind::Asked(deletes) = kind { deletes } else { ManyDeletes::Ask };
        let input = SyncInput { vault, peers, records, settings, erased, deletes };
        let runner = self.runner();
        let (plan, result) = runner.plan_with(Request::Sync, job, |draft| {
            if kind == SyncKind::Scheduled {
                draft.mark_automatic();
            }
            sync::plan(draft, &input)
        })?;
        let outcome = runner.apply(plan, job)?;
        // If this is not reached, the next snapshot takes what has arrived for changes made here.
        // They say the same as those of the other computers, so nothing follows from that.
        backups.save_sync_records(&result.records, &lock)?;
        backups.save_sync_settings(&result.settings, &lock)?;

        let (before, all) = (conflicts_in(records), conflicts_in(&result.records));
        report.conflicts.extend(all.iter().filter(|it| !before.contains(it)).cloned());
        for session in outcome.effect.sessions {
            let list = if result.trashed.contains(&session.id) {
                &mut report.trashed
            } else {
                &mut report.received
            };
            list.push(session);
        }
        report.operations.extend(outcome.operation);
        report.skipped.extend(outcome.effect.skipped);
        report.notes.extend(outcome.effect.notes);
        for reason in result.waiting.iter().map(|it| &it.reason).filter(|it| is_failure(it)) {
            if !run.failures.contains(reason) {
                run.failures.push(reason.clone());
            }
        }
        (run.waiting, run.conflicts) = (result.waiting, all);
        Ok(())
    }
}

/// Whether a session waits because something has gone wrong, and not for the user, DSH or another
/// computer.
fn is_failure(reason: &Error) -> bool {
    !matches!(
        reason,
        Error::NoPlaceHere { .. }
            | Error::InUseHere { .. }
            | Error::TurnUnderWay { .. }
            | Error::UnreadableThere { .. }
            | Error::ManyDeletes { .. }
            | Error::HoldsErasedSecret { .. }
            | Error::NewerComputer { .. }
            | Error::NewerFormat { .. }
            | Error::FromNewerDsh { .. }
            | Error::InSqliteStore { .. }
            | Error::SessionDamaged { .. }
            | Error::OlderDshWrote { .. }
    )
}
