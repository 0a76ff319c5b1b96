//! Codex logs what the user reads as events, which as a rule repeat an item. This keeps the others.

use std::collections::HashSet;

use serde_json::Value;

use crate::content::words;
use crate::json::ChatJson;
use crate::{Body, Conversation, LossReason};

/// Older releases log this notice as a reply.
const AFTER_COMPACTION: &str = "Compact task completed";

#[derive(Default)]
pub struct ReplyEvents {
    /// The texts of the open turn's events, each with the reason for which it was left out.
    texts: Vec<(String, LossReason)>,
    /// How many entries come before that turn.
    start: usize,
}

impl ReplyEvents {
    /// To be told of each line before it is added to `chat`.
    pub fn note(&mut self, chat: &mut Conversation, line: &Value) {
        let (event, item) = (&line["payload"], &line["payload"]["item"]);
        let text = match (event["type"].text(), item["type"].text()) {
            ("agent_message", _) => (event["message"].plain(), LossReason::Repeat),
            ("item_completed", "AgentMessage") => (words(&item["content"]), LossReason::Repeat),
            ("item_completed", "Plan") => (item["text"].plain(), LossReason::Repeat),
            ("exited_review_mode", _) => {
                (event["review_output"]["overall_explanation"].plain(), LossReason::Notice)
            }
            ("thread_rolled_back" | "task_started" | "user_message", _) => {
                return self.end_turn(chat);
            }
            ("message", _) if event["role"] == "user" && !self.awaits_review() => {
                return self.end_turn(chat);
            }
            _ if line["type"] == "compacted" => return self.end_turn(chat),
            _ => return,
        };
        self.texts.push(text);
    }

    /// A review comes again in the user's slot, and then as a reply.
    fn awaits_review(&self) -> bool {
        self.texts.last().is_some_and(|(_, reason)| *reason == LossReason::Notice)
    }

    /// Adds as replies the texts that no item of the turn had.
    pub fn end_turn(&mut self, chat: &mut Conversation) {
        let outcome = chat.outcome;
        let mut said = HashSet::new();
        for entry in chat.entries.iter().skip(self.start).filter(|_| !self.texts.is_empty()) {
            if let Body::Reply(text) = &entry.body {
                said.extend(lines_of(text));
            }
        }
        for (text, reason) in self.texts.drain(..) {
            if text != AFTER_COMPACTION && lines_of(&text).any(|line| !said.contains(&line)) {
                said.extend(lines_of(&text));
                chat.correct(chat.entries.len(), |chat, _| chat.reply(text));
                chat.account.recount_as_carried(reason);
            }
        }
        (self.start, chat.outcome) = (chat.entries.len(), outcome);
    }

    /// Entries may have been taken back since the turn began.
    pub fn follow(&mut self, chat: &Conversation) {
        self.start = self.start.min(chat.entries.len());
    }
}

/// An event lacks the plans and citations that Codex draws apart, so whole texts may differ.
fn lines_of(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned)
}
