//! The event types that DSH knows.

use std::fmt;

use crate::FORMAT;

macro_rules! kinds {
    ($($variant:ident = $name:literal,)*) => {
        /// An event's `type`.
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub enum Kind {
            $($variant,)*
            /// A plugin's type, or one from another release.
            Other(String),
        }

        impl Kind {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }
        }

        impl From<&str> for Kind {
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other(name.to_owned()),
                }
            }
        }
    };
}

kinds! {
    AgentPresetSelected = "agent-preset/selected",
    InboxSpliced = "agent/inbox/spliced",
    ApprovalAsked = "approval/asked",
    ApprovalDecided = "approval/decided",
    ApprovalPolicy = "approval/policy",
    AssistantAttempt = "assistant/attempt",
    AssistantMessage = "assistant/message",
    CommandDone = "command/done",
    CommandRun = "command/run",
    CompactionEnd = "compaction/end",
    CompactionPrune = "compaction/prune",
    CompactionStart = "compaction/start",
    CompactionSummary = "compaction/summary",
    DeliverablesPresented = "deliverables/presented",
    DeveloperMessage = "developer/message",
    FeedbackMessageDelete = "feedback/message-delete",
    FeedbackMessagePut = "feedback/message-put",
    FeedbackRecord = "feedback/record",
    GoalChange = "goal/change",
    HookInvoked = "hook/invoked",
    HookResult = "hook/result",
    ImageOffload = "image/offload",
    JobRegistered = "job/registered",
    JobSettled = "job/settled",
    Retry = "llm/retry",
    RetryStarted = "llm/retry-started",
    ModelSelection = "model/selection",
    PermissionPreset = "permission/preset",
    PlanMode = "plan/mode",
    RequestContext = "request/context",
    RequestHeader = "request/header",
    SandboxMode = "sandbox/mode",
    ScheduleChange = "schedule/change",
    DeliveryAccepted = "session-log-deepseek/delivery-accepted",
    EndSeed = "session/end-seed",
    Title = "session/title",
    TitleRequest = "session/title-llm-request",
    StepEnd = "step/end",
    StepStart = "step/start",
    SubagentCatalog = "subagent/catalog",
    SubagentDescriptor = "subagent/descriptor",
    SubagentModelSelectionPolicy = "subagent/model-selection-policy",
    SystemMessage = "system/message",
    TeamMember = "team/member",
    TeamTask = "team/task",
    TeamMessageDelivered = "team/message/delivered",
    TeamMessageQueued = "team/message/queued",
    TodoWrite = "todo/write",
    ToolWorkflowAgentEnd = "tool-workflow/agent-end",
    ToolWorkflowAgentStart = "tool-workflow/agent-start",
    ToolWorkflowRunEnd = "tool-workflow/run-end",
    ToolWorkflowRunStart = "tool-workflow/run-start",
    ToolCall = "tool/call",
    Dispatch = "tool/ptc-dispatch",
    DispatchStart = "tool/ptc-dispatch-start",
    ToolResult = "tool/result",
    TurnEnd = "turn/end",
    TurnStart = "turn/start",
    UserMessage = "user/message",
    WebSearchRequest = "web/deepseek-search-llm-request",
    WorkingDirectoryChange = "working-directory/change",
    WorkspaceChanges = "workspace/changes",
    // Only a newer DSH knows these.
    AgentRetry = "agent/retry",
    CardDecision = "action-cards/decision",
    SubagentNameBound = "subagent-name/bound",
    TeamMode = "team/mode",
    WorkspaceRootChange = "workspace-root/change",
}

impl Kind {
    /// No newer DSH writes an old format, so there its types can only be a plugin's.
    pub(crate) fn in_format(name: &str, format: u32) -> Self {
        match Self::from(name) {
            kind if format < FORMAT && kind.is_newer() => Self::Other(name.to_owned()),
            kind => kind,
        }
    }

    /// Whether it came after [`crate::newer::TESTED_RELEASE`].
    pub fn is_newer(&self) -> bool {
        use Kind::*;
        matches!(
            self,
            AgentRetry | CardDecision | SubagentNameBound | TeamMode | WorkspaceRootChange
        )
    }

    /// The role of the message it carries, for the five types that the model sees.
    pub fn role(&self) -> Option<&'static str> {
        match self {
            Self::SystemMessage => Some("system"),
            Self::DeveloperMessage => Some("developer"),
            Self::UserMessage => Some("user"),
            Self::AssistantMessage => Some("assistant"),
            Self::ToolResult => Some("tool"),
            _ => None,
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Other(_))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
