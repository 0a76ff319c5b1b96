//! Working with a running DSH and its agents.

use drydock_core::api::*;

use super::Shell;
use crate::jobs::JobId;

impl Shell {
    pub fn install_link(&self, job: JobId) -> Result<LinkStatus> {
        self.run(job, |drydock, job| drydock.install_link(job))
    }

    pub fn uninstall_link(&self, job: JobId) -> Result<LinkStatus> {
        self.run(job, |drydock, job| drydock.uninstall_link(job))
    }

    pub fn send(&self, id: String, text: String) -> Result<SentMessage> {
        self.drydock()?.send(&Sender::User, &id, &text, &Job::default())
    }

    pub fn agent_access(&self) -> Result<AgentAccess> {
        Ok(self.drydock()?.agent_access())
    }

    pub fn allow_agents(&self, permission: Permission, allowed: bool) -> Result<AgentAccess> {
        self.drydock()?.allow_agents(permission, allowed)
    }

    pub fn register_with_dsh(&self, wanted: bool) -> Result<AgentAccess> {
        self.drydock()?.register_with_dsh(wanted)
    }
}
