//! Installing and removing the link, which happens only when the user asks.

use std::time::{Duration, Instant};

use drydock_base::Messages;
use drydock_base::api::{Error, Job, Language, LinkStatus, Result};
use drydock_catalogue::DshPresence;
use drydock_journal::HomeLock;
use dsh_home::link::{Installed, LinkSettings};
use serde_json::{Value, json};

use crate::Drydock;

/// DSH takes up a changed patch within about three seconds, unless it is too old to.
const RELOAD_PATIENCE: Duration = Duration::from_secs(20);
const RELOAD_INTERVAL: Duration = Duration::from_millis(200);

impl Drydock {
    pub fn link_status(&self, job: &Job) -> Result<LinkStatus> {
        Ok(self.link_status_with(&self.catalogue.view(job)?.presence))
    }

    pub(crate) fn link_status_with(&self, presence: &DshPresence) -> LinkStatus {
        let installed = self.home.installed_link();
        LinkStatus {
            installed: installed != Installed::No,
            outdated: match installed {
                Installed::No => false,
                Installed::Outdated => true,
                Installed::Current => self.has_moved_since_install(),
            },
            connected: presence.hosts().next().is_some(),
            limit: presence.limit(),
        }
    }

    /// Whether the link names a command that is gone, and installing it again would mend that.
    fn has_moved_since_install(&self) -> bool {
        !self.home.command_of_link().is_some_and(|it| it.is_file()) && self.env.command.is_file()
    }

    /// Installs or upgrades it. If DSH is running, waits for it to answer and replays the queue.
    pub fn install_link(&self, job: &Job) -> Result<LinkStatus> {
        let is_upgrade = self.home.installed_link() == Installed::Outdated;
        let old = if is_upgrade { self.home.links() } else { Vec::new() };
        let settings = LinkSettings {
            command: &self.env.command,
            app: &self.env.app(),
            own_dir: self.env.own_dir.as_deref(),
            words: json!({"en": page_words(Language::En), "zh": page_words(Language::Zh)}),
        };
        self.lock_to_edit_patch().and_then(|_lock| Ok(self.home.install_link(&settings)?))?;
        if !self.catalogue.view(job)?.presence.processes.is_empty() {
            let is_new = |link: &_| !old.iter().any(|old| old.is_same_as(link));
            wait_until(job, || self.home.links().iter().any(is_new))?;
        }
        self.replay_queue(job)?;
        self.link_status(job)
    }

    pub fn uninstall_link(&self, job: &Job) -> Result<LinkStatus> {
        self.lock_to_edit_patch().and_then(|_lock| Ok(self.home.uninstall_link()?))?;
        wait_until(job, || self.home.links().is_empty())?;
        self.link_status(job)
    }

    pub(crate) fn lock_to_edit_patch(&self) -> Result<HomeLock> {
        if self.home.stands_alone() {
            return Err(Error::HomeUnknown { path: self.home.folder().display().to_string() });
        }
        self.journal.wait_for_lock()
    }
}

/// What the link shows in DSH's page.
fn page_words(language: Language) -> Value {
    let messages = Messages::of(language);
    json!({
        "open": messages.text("dshPage.open"),
        "trash": messages.text("dshPage.trash"),
        "undo": messages.text("common.undo"),
        "failed": messages.text("dshPage.failed"),
    })
}

/// Giving up is no error: the status then says how things stand.
fn wait_until(job: &Job, has_happened: impl Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !has_happened() && start.elapsed() < RELOAD_PATIENCE {
        job.proceed()?;
        std::thread::sleep(RELOAD_INTERVAL);
    }
    Ok(())
}
