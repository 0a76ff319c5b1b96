//! Exports: exact archives for another home, and documents for people and other tools.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Language, Mode, Notice, ProjectFiles, Skipped, Subject, TurnRange};

#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[ts(export)]
pub enum Selection {
    Sessions { ids: Vec<String> },
    Workspace { path: PathBuf },
    All,
}

/// What is shared of a session. `key` is that of an entry of its transcript.
#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SessionPart {
    Turns(TurnRange),
    Message { key: String },
}

#[derive(Debug, Clone, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ExportOptions {
    pub format: Format,
    /// None keeps everything.
    pub mode: Option<Mode>,
    pub attachments: bool,
    pub subagents: bool,
    /// The files of each session's project. Only a ZIP holds them.
    pub files: bool,
    /// A ZIP is an exact copy, and is never masked.
    pub masking: Masking,
    /// Of a document's own few words.
    pub language: Language,
    /// All of each session by default. Only a document can hold a part.
    #[ts(optional)]
    pub part: Option<SessionPart>,
}

impl ExportOptions {
    /// Subagents have turns and messages of their own, which a part does not name.
    pub fn takes_subagents(&self) -> bool {
        self.subagents && self.part.is_none()
    }
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            format: Format::Zip,
            mode: None,
            attachments: true,
            subagents: true,
            files: false,
            masking: Masking::Secrets,
            language: Language::En,
            part: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Zip,
    Markdown,
    Html,
    Text,
    Json,
    Jsonl,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Zip => "zip",
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Text => "txt",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Masking {
    Nothing,
    #[default]
    Secrets,
    SecretsAndPersonal,
}

impl Masking {
    pub fn redactor(self, user_home: Option<&std::path::Path>) -> Option<redact::Redactor> {
        let personal = self == Self::SecretsAndPersonal;
        (self != Self::Nothing)
            .then(|| redact::Redactor::new(redact::RedactOptions { personal, user_home }))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum MaskedKind {
    PrivateKey,
    ApiKey,
    Token,
    Password,
    HomePath,
    Email,
    NationalId,
    BankCard,
    Phone,
    IpAddress,
    Guest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
pub struct Masked {
    pub kind: MaskedKind,
    pub count: u64,
}

impl Masked {
    pub fn all(found: redact::MaskCounts) -> Vec<Self> {
        found.into_iter().map(|(kind, count)| Self { kind: kind.into(), count }).collect()
    }
}

impl From<redact::SecretKind> for MaskedKind {
    fn from(kind: redact::SecretKind) -> Self {
        use redact::SecretKind;
        match kind {
            SecretKind::PrivateKey => MaskedKind::PrivateKey,
            SecretKind::ApiKey => MaskedKind::ApiKey,
            SecretKind::Token => MaskedKind::Token,
            SecretKind::Password => MaskedKind::Password,
            SecretKind::HomePath => MaskedKind::HomePath,
            SecretKind::Email => MaskedKind::Email,
            SecretKind::NationalId => MaskedKind::NationalId,
            SecretKind::BankCard => MaskedKind::BankCard,
            SecretKind::Phone => MaskedKind::Phone,
            SecretKind::IpAddress => MaskedKind::IpAddress,
            SecretKind::Guest => MaskedKind::Guest,
        }
    }
}

/// What an export holds.
#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct ExportContents {
    pub sessions: Vec<Subject>,
    pub attachments: u32,
    pub files: Vec<ProjectFiles>,
    pub masked: Vec<Masked>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<Notice>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct Exported {
    pub path: PathBuf,
    pub bytes: u64,
    #[serde(flatten)]
    pub contents: ExportContents,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export)]
pub struct ExportedText {
    pub text: String,
    #[serde(flatten)]
    pub contents: ExportContents,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ExportPreview {
    pub sizes: Sizes,
    /// The export is large, so its sizes come from samples.
    pub is_estimate: bool,
    #[serde(flatten)]
    pub contents: ExportContents,
}

/// Of the file in each mode. Project files count as they are, though they will pack smaller.
#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct Sizes {
    pub full: u64,
    pub compact: u64,
    pub compressed: u64,
}
