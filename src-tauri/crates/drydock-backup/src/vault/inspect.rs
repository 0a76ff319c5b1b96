//! Lists the snapshots of vaults, and checks vaults whole.

use std::cmp::Reverse;
use std::path::PathBuf;

use drydock_base::VaultRecord;
use drydock_base::api::{Error, Job, Result, Skipped, VaultCheck, VaultSnapshot};
use drydock_repository::Access;

use super::Vault;
use super::path::{VaultPath, short_id};
use super::snapshots::HomeSnapshot;
use crate::Backups;

/// Enough to show what kind of damage it is.
const MOST_NAMED_FAULTS: usize = 3;

impl Backups {
    /// Of every computer, newest first; and what could not be listed.
    pub fn list_snapshots(
        &self,
        vaults: &[VaultRecord],
        job: &Job,
    ) -> Result<(Vec<VaultSnapshot>, Vec<Skipped>)> {
        let (mut listed, mut skipped) = (Vec::new(), Vec::new());
        for record in vaults {
            let place = &record.place.address;
            let mut own = None;
            let repositories = Vault::open(&self.env, record, job)
                .and_then(|vault| vault.repositories(true).inspect(|_| own = vault.own_computer()));
            for (computer, repository) in
                repositories.unwrap_or_else(|error| vec![(String::new(), Err(error))])
            {
                let describe = |HomeSnapshot { stored, facts }| VaultSnapshot {
                    id: short_id(&stored.id).to_owned(),
                    place: place.clone(),
                    path: VaultPath {
                        vault: Some(&record.id),
                        snapshot: Some(&stored.id),
                        part: None,
                    }
                    .to_path(),
                    created_at: stored.label.time,
                    own: own.as_ref() == Some(&computer),
                    computer: computer.clone(),
                    computer_name: stored.label.computer_name,
                    home: stored.label.path,
                    sessions: facts.sessions,
                };
                match repository.and_then(|it| HomeSnapshot::all_in(&it)) {
                    Ok(snapshots) => listed.extend(snapshots.into_iter().map(describe)),
                    Err(error) => skipped.push(Skipped::new(place, None, error)),
                }
            }
        }
        listed.sort_by_key(|snapshot| Reverse(snapshot.created_at));
        job.proceed().map(|()| (listed, skipped))
    }

    /// The path of the one snapshot whose id starts with `start`, or is that.
    pub fn find_snapshot(&self, vaults: &[VaultRecord], start: &str, job: &Job) -> Result<PathBuf> {
        let (mut snapshots, skipped) = self.list_snapshots(vaults, job)?;
        let id = start.trim().to_ascii_lowercase();
        snapshots.retain(|snapshot| !id.is_empty() && snapshot.id.starts_with(short_id(&id)));
        match (&snapshots[..], skipped.into_iter().next()) {
            ([only], _) => Ok(only.path.clone()),
            ([], Some(skipped)) => Err(skipped.failure.error),
            ([], None) => Err(Error::NoSnapshot { id }),
            (many, _) => Err(Error::AmbiguousId { id, count: many.len() as u32 }),
        }
    }

    /// Reads every file of every computer's repository. The next snapshot mends this computer's.
    pub fn check_vault(&self, record: &VaultRecord, job: &Job) -> Result<VaultCheck> {
        let place = record.place.address.clone();
        let mut check = VaultCheck { place, snapshots: 0, bytes: 0, failures: Vec::new() };
        if let Err(error) = self.check_repositories(record, &mut check, job) {
            job.proceed()?;
            check.failures.push(error.into());
        }
        Ok(check)
    }

    fn check_repositories(
        &self,
        record: &VaultRecord,
        check: &mut VaultCheck,
        job: &Job,
    ) -> Result<()> {
        let vault = Vault::open(&self.env, record, job)?;
        let (lock, now) = (vault.wait_for_lock()?, self.env.now().as_millisecond());
        vault.leave_shared_repository(&lock)?;
        let own = vault.own_computer();
        let mut computers = vault.computers_with_a_key()?;
        // Its key may be what is lost.
        computers.extend(own.clone().filter(|own| !computers.contains(own)));
        for computer in computers {
            let is_own = own.as_ref() == Some(&computer);
            let access = if is_own { Access::Write } else { Access::Read };
            let repository =
                vault.repository_of(&computer).check(&vault.keys.key, access, now, job)?;
            check.snapshots += repository.snapshots()?.len() as u32;
            check.bytes += repository.bytes()?;
            let faults = repository.faults();
            if faults.is_empty() {
                continue;
            }
            let named = faults[..faults.len().min(MOST_NAMED_FAULTS)].join(", ");
            let detail =
                format!("in the repository {computer}, {named}; faults in all: {}", faults.len());
            let error = Error::VaultDamaged { place: vault.place(), detail };
            vault.change_state(&lock, |state| {
                for run in state.runs.values_mut().filter(|_| is_own) {
                    (run.failures, run.attempted_at) = (vec![error.clone()], None);
                }
            })?;
            check.failures.push(error.into());
        }
        if check.failures.is_empty() {
            vault.change_state(&lock, |state| state.checked_at = Some(now))?;
        }
        Ok(())
    }
}
