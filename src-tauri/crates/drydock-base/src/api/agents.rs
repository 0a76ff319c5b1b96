//! What agents and other MCP clients may do, and the tools that they are offered.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

/// Reading needs none. Each is off until the user turns it on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Permission {
    /// Changes that can be undone, and exact copies.
    Change,
    Send,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct AgentAccess {
    /// DSH is set to start Drydock's MCP server.
    pub registered: bool,
    pub allowed: Vec<Permission>,
}

/// The line for a terminal that adds Drydock's MCP server to another tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct McpSetupLine {
    pub client: String,
    pub line: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    pub needs: Option<Permission>,
    pub effect: ToolEffect,
}

/// What a call of a tool may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolEffect {
    Reads,
    /// It writes something new, and alters nothing.
    Adds,
    /// The user can undo it.
    Changes,
    /// It has another agent act.
    Sends,
}
