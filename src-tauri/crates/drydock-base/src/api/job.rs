//! Progress and cancellation for long work.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

use super::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct Progress {
    pub phase: Phase,
    pub done: u64,
    pub total: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Reading,
    Checking,
    Writing,
}

/// The caller's hold on one call. Clones share their state; the default reports to nobody.
#[derive(Clone, Default)]
pub struct Job {
    cancelled: Arc<AtomicBool>,
    listener: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Job {
    /// `listener` is called once per session or file, from any thread.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancelled: Arc::default(), listener: Some(Arc::new(listener)) }
    }

    /// Makes the call end with [`Error::Cancelled`], unless it has begun to change the home.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// For a part of the work whose progress would only confuse that of the whole.
    pub fn silent(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), listener: None }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn proceed(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn report(&self, phase: Phase, done: usize, total: usize) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(Progress { phase, done: done as u64, total: total as u64 });
        }
        self.proceed()
    }

    /// Does `work` for each of `items` on all cores, and returns the results in their order. The
    /// largest go first, so that no core is left with one of them at the end.
    pub fn map_in_parallel<'a, Item: Sync, Output: Send>(
        &self,
        phase: Phase,
        items: &'a [Item],
        size: impl Fn(&Item) -> u64,
        work: impl Fn(&'a Item) -> Output + Sync,
    ) -> Result<Vec<Output>> {
        let mut numbered: Vec<_> = items.iter().enumerate().collect();
        numbered.sort_by_cached_key(|(_, item)| Reverse(size(item)));
        let done = AtomicUsize::new(0);
        let results = numbered.into_iter().par_bridge().map(|(at, item)| {
            self.proceed()?;
            let output = work(item);
            self.report(phase, done.fetch_add(1, Ordering::Relaxed) + 1, items.len())?;
            Ok((at, output))
        });
        let mut results = results.collect::<Result<Vec<_>>>()?;
        results.sort_unstable_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, output)| output).collect())
    }
}
