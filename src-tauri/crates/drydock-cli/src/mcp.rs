//! `drydock mcp`: the core's tools over stdio, and the commands that set it up.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::{Subcommand, ValueEnum};
use drydock_core::Drydock;
use drydock_core::api::{self, AgentAccess, Error, Job, Result, ToolEffect};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::CommandContext;
use crate::language::say;
use crate::output::padded;

const SETTINGS_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Subcommand)]
pub enum McpSetup {
    /// Have DSH start the server, so that its agents get the tools
    Install,
    /// Say whether DSH starts it, and what the tools may do
    Status,
    /// Print the lines that add it to Claude Code and to Codex
    Clients,
    /// Take it out of DSH again
    Uninstall,
    /// Turn on the tools that change things, or those that send messages
    Allow { permission: PermissionArg },
    /// Turn them off
    Deny { permission: PermissionArg },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PermissionArg {
    Change,
    Send,
}

impl From<PermissionArg> for api::Permission {
    fn from(choice: PermissionArg) -> Self {
        match choice {
            PermissionArg::Change => Self::Change,
            PermissionArg::Send => Self::Send,
        }
    }
}

impl CommandContext {
    pub fn set_up_mcp(&self, command: McpSetup) -> Result<()> {
        let access = match command {
            McpSetup::Install => self.drydock.register_with_dsh(true)?,
            McpSetup::Status => self.drydock.agent_access(),
            McpSetup::Clients => {
                let clients = self.drydock.mcp_setup_lines();
                let lines = || clients.iter().map(|client| client.line.clone());
                self.out.answer(&serde_json::json!({"clients": clients}), lines);
                return Ok(());
            }
            McpSetup::Uninstall => self.drydock.register_with_dsh(false)?,
            McpSetup::Allow { permission } => self.drydock.allow_agents(permission.into(), true)?,
            McpSetup::Deny { permission } => self.drydock.allow_agents(permission.into(), false)?,
        };
        self.out.answer(&access, || describe(&access));
        Ok(())
    }
}

fn describe(access: &AgentAccess) -> [String; 3] {
    let rows = [
        ("cli.mcp.registered", access.registered),
        ("cli.mcp.mayChange", access.allowed.contains(&api::Permission::Change)),
        ("cli.mcp.maySend", access.allowed.contains(&api::Permission::Send)),
    ];
    rows.map(|(key, is_so)| {
        padded(&say!(key), 25) + &say!(if is_so { "cli.yes" } else { "cli.no" })
    })
}

/// Answers until the client closes its end.
pub fn serve(drydock: Drydock) -> Result<()> {
    let failed = |error: &std::io::Error| Error::io(Path::new("stdio"), error);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|error| failed(&error))?;
    runtime.block_on(async {
        // A client may leave before it has begun, as DSH does when it probes.
        if let Ok(running) = McpServer(Arc::new(drydock)).serve(rmcp::transport::stdio()).await {
            running.waiting().await.map_err(|error| failed(&error.into()))?;
        }
        Ok(())
    })
}

struct McpServer(Arc<Drydock>);

/// Ends a call's work once nobody waits for its answer.
struct CancelOnDrop(Job);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("drydock", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "Drydock reads and manages the stored conversations of DeepSeek Harness. Tools \
                 that change things or send messages appear only if the user turns them on in \
                 Drydock's Settings.",
            )
    }

    /// Later versions tell of a changed list of tools in another way.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).into()
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (drydock, mut offered) = (self.0.clone(), self.0.tools());
        tokio::spawn(async move {
            while !context.peer.is_transport_closed() {
                tokio::time::sleep(SETTINGS_INTERVAL).await;
                if std::mem::replace(&mut offered, drydock.tools()) != offered {
                    let _ = context.peer.notify_tool_list_changed().await;
                }
            }
        });
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: api::Tool| {
            let hints = ToolAnnotations::new()
                .read_only(tool.effect == ToolEffect::Reads)
                .destructive(matches!(tool.effect, ToolEffect::Changes | ToolEffect::Sends))
                .open_world(tool.effect == ToolEffect::Sends || tool.name == "import");
            Tool::new(tool.name, tool.description, tool.schema).annotate(hints)
        };
        Ok(ListToolsResult::with_all_items(self.0.tools().into_iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.0.has_tool(&request.name) {
            return Err(ErrorData::invalid_params(format!("Unknown tool: {}", request.name), None));
        }
        let (drydock, job) = (self.0.clone(), Job::default());
        let _cancel = CancelOnDrop(job.clone());
        let work = tokio::task::spawn_blocking(move || {
            drydock.call_tool(&request.name, &request.arguments.unwrap_or_default(), &job)
        });
        let text = |answer: serde_json::Value| vec![ContentBlock::text(answer.to_string())];
        match context.ct.run_until_cancelled(work).await {
            Some(Ok(Ok(answer))) => Ok(CallToolResult::success(text(answer)).into()),
            Some(Ok(Err(failure))) => Ok(CallToolResult::error(text(failure)).into()),
            Some(Err(_)) | None => Err(ErrorData::internal_error("The call was cut off.", None)),
        }
    }
}
