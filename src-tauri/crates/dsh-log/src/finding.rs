//! What is wrong with a log.

use serde::{Deserialize, Serialize};

/// A badly damaged log has the same fault thousands of times, and a few of them say it all.
const MAX_PER_CODE: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogFinding {
    pub code: Code,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    // Bytes and frames.
    EmptyLog,
    FutureVersion,
    CorruptHeader,
    SingleFrame,
    HeaderField,
    RetiredHeaderField,
    ZeroFillTail,
    GarbageTail,
    CorruptMiddleFrame,
    UnparsableLine,
    /// A byte order mark, a blank line or a missing last newline.
    TextLayout,
    // Rows.
    InvalidEnvelope,
    SeqGap,
    SeqOverlap,
    UnknownPluginEvent,
    SeedMismatch,
    // Contents.
    MissingMessageId,
    MissingSource,
    RetiredPluginSource,
    InvalidMessage,
    InvalidSettlement,
    InvalidStream,
    InvalidRequest,
    InvalidTitle,
    InvalidCatalog,
    InvalidSetting,
    ForeignReceipt,
    // Structure.
    TurnNumbering,
    StepAfterTurnEnd,
    EmptyToolCallId,
    DuplicateToolCallId,
    DanglingToolCall,
    OrphanToolResult,
    RepeatedSubCall,
    RetryChain,
    StaleReference,
    PruneOutsideTurn,
    InvalidCompaction,
    InboxSplice,
    // The log opens, but the next turn fails.
    MissingSystemHead,
    LoneSurrogate,
    UnknownBlock,
    UnpairedToolCall,
    InvalidSandboxMode,
    NamelessTool,
    // The upgrade of an old log refuses it.
    LegacyExtraMember,
    LegacyMissingMember,
    LegacyInvalidMember,
    LegacySourceKind,
    LegacySourceForm,
    LegacyDescriptorVersion,
    SurfaceBeforeFirstStep,
    ChunkReferences,
    RewindMarker,
    // DSH opens and continues the log.
    EmptyToolName,
    NullTurnReason,
    ReasoningOnly,
    OddTokenCount,
    TextIsList,
}

/// What DSH does with a log, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Harmless,
    /// It opens and continues without its last rows. See [`crate::DroppedTail`].
    OpensInPart,
    CannotContinue,
    WillNotOpen,
}

impl Code {
    /// What DSH does with a log that has only such findings, in rows that it reads.
    pub fn grade(self) -> Grade {
        use Code::*;
        match self {
            EmptyToolName | NullTurnReason | ReasoningOnly | OddTokenCount | TextIsList => {
                Grade::Harmless
            }
            MissingSystemHead | LoneSurrogate | UnknownBlock | UnpairedToolCall
            | InvalidSandboxMode | NamelessTool => Grade::CannotContinue,
            _ => Grade::WillNotOpen,
        }
    }

    pub fn is_harmless(self) -> bool {
        self.grade() == Grade::Harmless
    }

    /// Such as `seq-gap`.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn with(self, detail: impl Into<String>) -> LogFinding {
        LogFinding { code: self, detail: detail.into() }
    }
}

/// Findings in the order met, with a cap on repeats.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogFindings(Vec<LogFinding>);

impl LogFindings {
    pub fn push(&mut self, finding: LogFinding) {
        if self.0.iter().filter(|known| known.code == finding.code).count() < MAX_PER_CODE {
            self.0.push(finding);
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.iter().any(|finding| finding.code == code)
    }
}

impl std::ops::Deref for LogFindings {
    type Target = [LogFinding];

    fn deref(&self) -> &[LogFinding] {
        &self.0
    }
}

impl Extend<LogFinding> for LogFindings {
    fn extend<I: IntoIterator<Item = LogFinding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }
}

impl IntoIterator for LogFindings {
    type Item = LogFinding;
    type IntoIter = std::vec::IntoIter<LogFinding>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
