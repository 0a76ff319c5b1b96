//! The few words that a document adds to a conversation.

use drydock_base::api::Language;

pub struct DocumentWords {
    pub tag: &'static str,
    pub untitled: &'static str,
    pub user: &'static str,
    pub assistant: &'static str,
    pub reasoning: &'static str,
    pub tool: &'static str,
    pub failed: &'static str,
    pub context: &'static str,
    pub compaction: &'static str,
    pub subagent: &'static str,
    pub fork_point: &'static str,
    pub stopped: &'static str,
    pub gap: &'static str,
    pub attachment: &'static str,
}

pub fn of(language: Language) -> &'static DocumentWords {
    match language {
        Language::System | Language::En => &DocumentWords {
            tag: "en",
            untitled: "Untitled",
            user: "User",
            assistant: "Assistant",
            reasoning: "Reasoning",
            tool: "Tool",
            failed: "failed",
            context: "Context",
            compaction: "Summary of earlier turns",
            subagent: "Subagent",
            fork_point: "Everything above was inherited",
            stopped: "This turn did not finish",
            gap: "Records are missing from the log here",
            attachment: "Attachment",
        },
        Language::Zh => &DocumentWords {
            tag: "zh-CN",
            untitled: "未命名",
            user: "用户",
            assistant: "助手",
            reasoning: "思考",
            tool: "工具",
            failed: "失败",
            context: "上下文",
            compaction: "此前各轮的摘要",
            subagent: "子智能体",
            fork_point: "以上内容继承自原会话",
            stopped: "这一轮没有完成",
            gap: "日志在这里缺少记录",
            attachment: "附件",
        },
    }
}
