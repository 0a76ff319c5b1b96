//! Progress and cancellation for long work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
}
