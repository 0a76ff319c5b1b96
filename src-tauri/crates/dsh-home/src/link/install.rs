//! The two rows that Drydock adds to a home's patch on request: the link, and its MCP server.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::patch::PatchError;
use crate::{Home, files};

const PLUGIN: &str = include_str!("plugin.mjs");
const LINK: &str = "drydock-link";
const MCP: &str = "drydock-mcp";
/// Longer than the longest wait for a reply.
const MCP_TIMEOUT_MS: u32 = 660_000;

/// A running DSH loads new code only under a new file name and a new row id.
static EDITION: LazyLock<String> =
    LazyLock::new(|| format!("{LINK}-{}", hex::encode(&Sha256::digest(PLUGIN)[..4])));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    No,
    /// By another release of Drydock.
    Outdated,
    Current,
}

impl Home {
    pub fn installed_link(&self) -> Installed {
        let plugin = self.own_folder().join(plugin_name());
        match self.own_row(LINK) {
            None => Installed::No,
            Some(row) if row.contains(&*EDITION) && plugin.is_file() => Installed::Current,
            Some(_) => Installed::Outdated,
        }
    }

    /// Also upgrades it.
    pub fn install_link(&self) -> Result<(), PatchError> {
        let (id, file) = (&*EDITION, plugin_name());
        // Older releases of DSH do not start if a row's file is missing.
        let is_gone = format!(
            "!process.getBuiltinModule('node:fs').existsSync(dshHomePath('drydock', '{file}'))"
        );
        let row = format!(r#"{{id: {id}, name: ./drydock/{file}, disabled: !!js "{is_gone}"}}"#);
        files::replace(&self.own_folder().join(&file), PLUGIN.as_bytes())?;
        self.set_own_row(LINK, Some(&row))?;
        self.remove_plugins(Some(&file))
    }

    pub fn uninstall_link(&self) -> Result<(), PatchError> {
        self.set_own_row(LINK, None)?;
        self.remove_plugins(None)
    }

    fn remove_plugins(&self, except: Option<&String>) -> Result<(), PatchError> {
        let folder = self.own_folder();
        for name in files::names_in(&folder)? {
            if name.starts_with(LINK) && Some(&name) != except {
                files::remove(&folder.join(name))?;
            }
        }
        Ok(())
    }

    pub fn has_mcp_server(&self) -> bool {
        self.own_row(MCP).is_some()
    }

    /// Has DSH start `program`, which is the `drydock` command, with `DRYDOCK_DIR` if there is one.
    pub fn add_mcp_server(&self, program: &Path, own_dir: Option<&Path>) -> Result<(), PatchError> {
        // JSON is YAML. DSH keeps its own variables from the server, so the home is an argument.
        let command = json!(program.to_string_lossy());
        let env = own_dir.map_or(json!({}), |dir| json!({"DRYDOCK_DIR": dir.to_string_lossy()}));
        let row = format!(
            "{{id: {MCP}, name: '@deepseek-ai/dsh-mcp-client', config: {{transport: stdio, \
             serverName: drydock, command: {command}, args: [mcp, --home, !!js \"dshHomePath()\"], \
             env: {env}, toolCallTimeoutMs: {MCP_TIMEOUT_MS}}}}}"
        );
        self.set_own_row(MCP, Some(&row))
    }

    pub fn remove_mcp_server(&self) -> Result<(), PatchError> {
        self.set_own_row(MCP, None)
    }
}

fn plugin_name() -> String {
    format!("{}.mjs", *EDITION)
}
