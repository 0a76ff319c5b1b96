//! What a session has the model be sent, and changes to that. Tokens are estimates.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The next request of a session.
#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct ContextReport {
    pub tokens: u64,
    /// What the provider named in its last refusal, or else what DSH believes the model to take.
    pub limit: Option<u64>,
    /// How many are sent, and how many the user has hidden. A reply and its results count as one.
    pub messages: u32,
    pub hidden: u32,
    pub heaviest: Vec<HeavyMessage>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct HeavyMessage {
    /// The key of its first entry in the transcript.
    pub id: String,
    pub turn: u32,
    #[ts(type = r#""user" | "assistant" | "tool" | "context""#)]
    pub role: &'static str,
    pub tokens: u64,
    /// Of its text, on one line and with secrets masked.
    pub start: String,
    /// Those that it calls.
    pub tools: Vec<String>,
    /// Only its start and its end are sent.
    pub shortened: bool,
}

/// What a change does to the next request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ContextChange {
    pub tokens_before: u64,
    pub tokens_after: u64,
    /// How many messages and images it hides, shortens, and shows again.
    pub hidden: u32,
    pub shortened: u32,
    pub shown: u32,
    /// The first and the last turn of those messages.
    pub turns: Option<(u32, u32)>,
    /// How the first few of them start, on one line and with secrets masked.
    pub starts: Vec<String>,
}

impl ContextChange {
    pub fn of_tokens(tokens_before: u64, tokens_after: u64) -> Self {
        Self { tokens_before, tokens_after, ..Self::default() }
    }
}

/// Some of the messages of one session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct MessageChoice {
    /// The session.
    pub id: String,
    /// The ids of messages, or of images.
    #[serde(default)]
    pub messages: Vec<String>,
    /// Also every message of these turns.
    #[serde(default)]
    #[ts(optional)]
    pub turns: Option<TurnRange>,
}

/// Turns count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct TurnRange {
    pub first: u32,
    /// The session's last turn by default.
    #[ts(optional)]
    pub last: Option<u32>,
}
