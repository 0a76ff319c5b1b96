//! Searching titles and messages. Every string in an answer is untrusted text.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What to find, and where. The default looks in the whole home but not in the trash.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct SearchQuery {
    /// Words that a session must all hold. Quotes make a phrase.
    pub text: String,
    /// None means all but [`TextKind::Context`].
    pub kinds: Vec<TextKind>,
    /// Only what was said at this time or later, in milliseconds since the Unix epoch.
    pub since: Option<i64>,
    /// Only what was said before this time.
    pub before: Option<i64>,
    /// The folder of a workspace.
    pub workspace: Option<String>,
    pub ungrouped: bool,
    pub pinned: bool,
    pub tag: Option<String>,
    pub archived: Option<Inclusion>,
    pub trash: Option<Inclusion>,
    /// The most sessions to return.
    pub limit: Option<u32>,
}

impl SearchQuery {
    pub const DEFAULT_LIMIT: u32 = 50;
}

/// Whether a search takes in the archive, or the trash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Inclusion {
    With,
    Without,
    Only,
}

/// In the order of their rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum TextKind {
    Title,
    Prompt,
    Reply,
    Reasoning,
    ToolInput,
    ToolOutput,
    /// System prompts, summaries, and all else that DSH or a plugin wrote.
    Context,
}

impl TextKind {
    pub const ALL: [Self; 7] = [
        Self::Title,
        Self::Prompt,
        Self::Reply,
        Self::Reasoning,
        Self::ToolInput,
        Self::ToolOutput,
        Self::Context,
    ];
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct SearchResults {
    /// One for each session, best first.
    pub hits: Vec<Hit>,
    /// The limit left some out.
    pub more: bool,
    /// How many sessions have text that the index does not hold yet.
    pub unindexed: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub session_id: String,
    /// What `details`, `page` and `matches` know it by. Outside the trash, that is its id.
    pub address: String,
    pub trash_entry: Option<String>,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub updated_at: i64,
    /// The best of its excerpts as plain text, or else its title.
    pub snippet: String,
    /// Its title, with the matches marked.
    pub heading: Vec<Span>,
    /// A few of its matching messages, best first.
    pub excerpts: Vec<Excerpt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Excerpt {
    /// The key of its entry in the transcript.
    pub entry: String,
    pub kind: TextKind,
    pub time: i64,
    pub spans: Vec<Span>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Span {
    pub text: String,
    pub marked: bool,
    /// It is a secret or a part of one, for the window to hide.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub secret: bool,
}

/// Where a query matches in one session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Matches {
    /// The words and phrases that the query was taken to mean.
    pub terms: Vec<String>,
    /// In the order of the transcript.
    pub entries: Vec<Match>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Match {
    pub entry: String,
    pub page: u32,
    pub count: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct Indexed {
    /// How many logs had to be read, in whole or part.
    pub read: u32,
}
