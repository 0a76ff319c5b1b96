//! The app's state, and the methods behind [`crate::calls`]. All of them may block.

mod background;
mod backups;
mod desktop;
mod exports;
mod homes;

use std::path::PathBuf;
use std::sync::Arc;

use drydock_core::api::{Error, Image, Job, Result};
use drydock_core::{Drydock, Environment, Grants, HomeCall, Watcher};
use parking_lot::Mutex;
use tauri::AppHandle;

use self::background::Background;
pub use self::background::{ShowRequest, TraySettings};
pub use self::homes::{CleanupSettings, Startup};
use crate::events::AppEvent;
use crate::jobs::{JobId, Jobs};

pub struct Shell {
    app: AppHandle,
    pub env: Environment,
    /// The `--home` argument.
    asked_home: Option<PathBuf>,
    home: Mutex<Option<OpenHome>>,
    jobs: Jobs,
    background: Background,
    pub grants: Grants,
}

struct OpenHome {
    drydock: Arc<Drydock>,
    _watcher: Watcher,
}

impl Shell {
    pub fn new(app: AppHandle, env: Environment, asked_home: Option<PathBuf>) -> Self {
        let (home, jobs, background, grants) = Default::default();
        Self { app, env, asked_home, home, jobs, background, grants }
    }

    pub fn cancel(&self, job: JobId) -> Result<()> {
        self.jobs.cancel(job);
        Ok(())
    }

    pub fn answer(&self, call: HomeCall, job: Option<JobId>) -> Result<String> {
        let answer = |drydock: &Drydock, job: &Job| call.answer(drydock, &self.grants, job);
        match job {
            Some(job) => self.run(job, answer),
            None => answer(&*self.drydock()?, &Job::default()),
        }
    }

    pub fn image(&self, id: &str) -> Result<Image> {
        let drydock = self.drydock()?;
        drydock.catalogue.image(id).or_else(|_| drydock.backup_image(id))
    }

    fn drydock(&self) -> Result<Arc<Drydock>> {
        let drydock = self.home.lock().as_ref().map(|home| home.drydock.clone());
        drydock.ok_or_else(|| Error::NoHome { path: self.first_home().display().to_string() })
    }

    fn run<T>(&self, job: JobId, work: impl FnOnce(&Drydock, &Job) -> Result<T>) -> Result<T> {
        let drydock = self.drydock()?;
        let app = self.app.clone();
        let report = move |progress| AppEvent::Progress { job, progress }.send(&app);
        self.jobs.run(job, report, |job| work(&drydock, job))
    }
}
