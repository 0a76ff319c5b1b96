//! Stops an operation between two steps, as a crash would. The tests of recovery start here.

use drydock_base::api::{Job, Result};

use super::Runner;
use crate::Plan;
use crate::record::Record;
use crate::stored_request::StoredRequest;

impl Runner<'_> {
    /// Does all that comes before the steps of `plan`, then `taken` of them. Returns how many it has.
    /// With `was_queued`, the record says that the operation came from the queue.
    #[doc(hidden)]
    pub fn interrupt(&self, plan: &Plan, taken: usize, was_queued: bool) -> Result<usize> {
        let (job, home_lock) = (Job::default(), self.journal.wait_for_lock()?);
        let mut record = Record { id: self.journal.next_id()?, ..plan.record.clone() };
        record.replaying = was_queued.then(|| StoredRequest::of(&plan.request));
        self.stage(plan, &mut record, &job)?;
        let locks = self.lock_sessions(&record.steps, &self.catalogue.view(&job)?.presence)?;
        self.journal.save(&home_lock, &record)?;
        for (entry, manifest) in &plan.trash_manifests {
            self.journal.write_trash_manifest(&home_lock, entry, manifest.clone())?;
        }
        self.take_all(&locks, &record.steps[..taken.min(record.steps.len())], &plan.expected)?;
        Ok(record.steps.len())
    }
}
