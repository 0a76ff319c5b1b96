//! Long calls in flight, so that the UI can watch and cancel them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use drydock_core::api::{Job, Phase, Progress};
use parking_lot::Mutex;

/// Chosen by the UI.
pub type JobId = u32;

const REPORT_EVERY: Duration = Duration::from_millis(80);

#[derive(Default)]
pub struct Jobs {
    running: Mutex<HashMap<JobId, Job>>,
}

impl Jobs {
    /// Calls `report` at once, and then no more often than an eye can follow.
    pub fn run<T>(
        &self,
        id: JobId,
        report: impl Fn(Progress) + Send + Sync + 'static,
        work: impl FnOnce(&Job) -> T,
    ) -> T {
        report(Progress { phase: Phase::Reading, done: 0, total: 0 });
        let reported = Mutex::new(Instant::now());
        let job = Job::new(move |progress| {
            let mut reported = reported.lock();
            if reported.elapsed() >= REPORT_EVERY {
                *reported = Instant::now();
                report(progress);
            }
        });
        self.running.lock().insert(id, job.clone());
        let result = work(&job);
        self.running.lock().remove(&id);
        result
    }

    pub fn cancel(&self, id: JobId) {
        if let Some(job) = self.running.lock().get(&id) {
            job.cancel();
        }
    }
}
