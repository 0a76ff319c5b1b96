//! A transcript as plain text, for the command and for agents.

use super::{Attachment, EntryBody};

impl EntryBody {
    /// The ids of the images in it.
    pub fn images(&self) -> Vec<&str> {
        let attachments = match self {
            Self::User { attachments, .. } | Self::Context { attachments, .. } => attachments,
            Self::Tool(tool) => &tool.attachments,
            _ => return Vec::new(),
        };
        let images = attachments.iter().filter_map(|attachment| match attachment {
            Attachment::Image { id, .. } => Some(id.as_str()),
            Attachment::File { .. } => None,
        });
        images.collect()
    }

    /// As plain text, under one of five roles.
    pub fn role_and_text(&self) -> (&'static str, String) {
        let with = |text: &str, attachments: &[Attachment]| {
            let names = attachments.iter().map(|attachment| match attachment {
                Attachment::Image { id, name, .. } => {
                    format!("[image: {}]", name.as_ref().unwrap_or(id))
                }
                Attachment::File { name, .. } => format!("[file: {name}]"),
            });
            Some(text.to_owned())
                .filter(|text| !text.is_empty())
                .into_iter()
                .chain(names)
                .collect::<Vec<_>>()
                .join("\n")
        };
        match self {
            Self::User { text, attachments } => ("user", with(text, attachments)),
            Self::Assistant { text, attachments } => ("assistant", with(text, attachments)),
            Self::Reasoning { text, .. } => ("reasoning", text.clone()),
            Self::Tool(tool) => (
                "tool",
                format!(
                    "{} {}\n{}",
                    tool.name,
                    tool.arguments,
                    with(tool.output.as_deref().unwrap_or_default(), &tool.attachments)
                ),
            ),
            Self::Context { text, attachments, .. } => ("context", with(text, attachments)),
            Self::Timeline { text, .. } => ("context", format!("On the timeline:\n{text}")),
            Self::Compaction { summary } => {
                ("context", format!("Earlier turns were compacted for the model into:\n{summary}"))
            }
            Self::Subagent { session_id, label } => (
                "context",
                format!("Subagent {session_id}: {}", label.as_deref().unwrap_or("Untitled")),
            ),
            Self::ForkPoint { parent } => (
                "context",
                format!("Forked here from {}", parent.as_deref().unwrap_or("another session")),
            ),
            Self::Stopped { reason, message } => {
                ("context", format!("The turn stopped: {}", message.as_ref().unwrap_or(reason)))
            }
            Self::Gap => ("context", "Rows are missing from the log here.".to_owned()),
        }
    }
}
