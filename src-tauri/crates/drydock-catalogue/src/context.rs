//! Says how much of a session the next request holds.

use std::cmp::Reverse;

use drydock_base::api::{ContextReport, HeavyMessage, Job, Result};
use dsh_home::At;
use dsh_log::context::{MessageGroup, MessageRole, ModelContext};

use crate::Catalogue;

const HEAVIEST: usize = 10;

impl Catalogue {
    pub fn context(&self, id: &str, job: &Job) -> Result<ContextReport> {
        let session = self.find_anywhere(id)?;
        let (mut reader, mut context) = (session.open()?, ModelContext::default());
        for event in &mut reader {
            job.proceed()?;
            context.push(&event);
        }
        reader.finish().at(&session.file)?;
        let (mut groups, hiding) = (context.groups(), context.hiding());
        let messages = groups.len() as u32;
        groups.sort_by_key(|group| Reverse(group.tokens));
        let describe = |group: MessageGroup| HeavyMessage {
            id: format!("{}.0", group.row),
            turn: group.turn,
            role: match group.role {
                MessageRole::Prompt => "user",
                MessageRole::Reply if group.tools.is_empty() => "assistant",
                MessageRole::Reply => "tool",
                _ => "context",
            },
            tokens: group.tokens,
            start: shown_start(&group),
            tools: group.tools,
            shortened: hiding.shortened.contains(&group.row),
        };
        Ok(ContextReport {
            tokens: context.tokens(),
            limit: session.summary.failed_turns.limit().or(context.window()),
            messages,
            hidden: (hiding.whole.len() + hiding.images.len()) as u32,
            heaviest: groups.into_iter().take(HEAVIEST).map(describe).collect(),
        })
    }
}

/// The start of its text, on one line and with secrets masked.
pub fn shown_start(group: &MessageGroup) -> String {
    redact::mask_secrets(&group.start).split_whitespace().collect::<Vec<_>>().join(" ")
}
