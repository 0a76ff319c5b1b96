//! Puts a message that was written just before its parent back after it.

use serde_json::Value;

use super::log::ClaudeLog;
use crate::Conversation;
use crate::json::ChatJson;

/// After so many lines, a parent is taken to be lost.
const MAX_HELD: usize = 16;

#[derive(Default)]
pub struct Order {
    /// A message whose parent has not come yet, and the lines that go on from it.
    held: Vec<Value>,
}

impl Order {
    pub fn add(&mut self, log: &mut ClaudeLog, chat: &mut Conversation, line: &Value) {
        if let (Some(first), Some(last)) = (self.held.first(), self.held.last()) {
            let is_no_later = line["timestamp"].time() <= first["timestamp"].time();
            let is_awaited = first["parentUuid"].is_string() && !log.has(&first["parentUuid"]);
            if is_awaited && first["parentUuid"] == line["uuid"] && is_no_later {
                self.held.insert(0, line.clone());
                return chat.defer();
            }
            if is_awaited && line["parentUuid"] == last["uuid"] && self.held.len() < MAX_HELD {
                self.held.push(line.clone());
                return chat.defer();
            }
            self.release(log, chat);
        }
        let is_message = matches!(line["type"].text(), "user" | "assistant");
        if is_message && line["parentUuid"].is_string() && !log.has(&line["parentUuid"]) {
            self.held.push(line.clone());
            return chat.defer();
        }
        chat.record(line, |chat| log.add(chat, line));
    }

    pub fn release(&mut self, log: &mut ClaudeLog, chat: &mut Conversation) {
        for line in self.held.drain(..) {
            chat.record(&line, |chat| log.add(chat, &line));
        }
    }
}
