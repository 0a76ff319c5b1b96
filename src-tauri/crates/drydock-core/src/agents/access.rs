//! The user's say over agents: whether DSH starts the server, and what its tools may do.

use drydock_base::api::{AgentAccess, Error, Permission, Result};

use crate::Drydock;

impl Drydock {
    /// Settings that cannot be read allow nothing.
    pub fn agent_access(&self) -> AgentAccess {
        let allowed = self.env.settings().unwrap_or_default().agents_may;
        AgentAccess { registered: self.home.has_mcp_server(), allowed }
    }

    pub fn allow_agents(&self, permission: Permission, is_allowed: bool) -> Result<AgentAccess> {
        self.env.change_settings(|settings| {
            settings.agents_may.retain(|other| *other != permission);
            if is_allowed {
                settings.agents_may.push(permission);
            }
        })?;
        Ok(self.agent_access())
    }

    /// A running DSH follows within seconds.
    pub fn register_with_dsh(&self, is_wanted: bool) -> Result<AgentAccess> {
        let (_lock, command) = (self.lock_to_edit_patch()?, &self.env.command);
        if !is_wanted {
            self.home.remove_mcp_server()?;
        } else if command.is_file() {
            self.home.add_mcp_server(command, self.env.own_dir.as_deref())?;
        } else {
            return Err(Error::NoCommand { path: command.display().to_string() });
        }
        Ok(self.agent_access())
    }
}
