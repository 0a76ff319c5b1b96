//! Showing a session in DSH's own page.

use drydock_base::api::{Error, Job, Result};
use drydock_catalogue::DshPresence;
use dsh_home::link::{Installed, PageAnswer};

use crate::Drydock;

impl Drydock {
    /// Succeeds only once a page has said that it shows the session. Returns its whole id.
    pub fn open_in_dsh(&self, id: &str, job: &Job) -> Result<String> {
        // DSH writes to a session that it opens.
        self.journal.check_writable()?;
        let view = self.catalogue.view(job)?;
        let entry = view.resolve(id)?;
        let (id, root) = (entry.id(), view.root_of(&entry).id());
        if view.membership.is_archived(&root) {
            return Err(Error::OpenArchived { id: root });
        }
        let mut failure = self.why_no_link_opens(&view.presence);
        for link in view.presence.hosts().filter(|link| link.status.opens_sessions) {
            job.proceed()?;
            failure = match link.open(&id)? {
                PageAnswer::Shown => return Ok(id),
                PageAnswer::Archived => return Err(Error::OpenArchived { id }),
                PageAnswer::Refused => return Err(Error::PageRefused { id }),
                PageAnswer::NoPage => Error::NoDshPage,
            };
        }
        Err(failure)
    }

    fn why_no_link_opens(&self, presence: &DshPresence) -> Error {
        match self.home.installed_link() {
            Installed::No => Error::LinkNeeded,
            Installed::Outdated => Error::LinkOutdated,
            Installed::Current if !presence.is_running() => Error::DshStopped,
            // A DSH that only serves its SDK has a link, and no page.
            Installed::Current if !presence.links.is_empty() => Error::NoDshPage,
            Installed::Current => Error::LinkSilent,
        }
    }
}
