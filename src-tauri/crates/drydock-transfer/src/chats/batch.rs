//! Chats that are handed on together, so that several cores have work and memory stays small.

use importers::{Conversation, Original};

const MOST_CHATS: usize = 64;
const MOST_BYTES: usize = 2 << 20;

/// Each `Item` holds one chat.
pub struct ChatBatch<Item> {
    items: Vec<Item>,
    bytes: usize,
}

impl<Item> Default for ChatBatch<Item> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: 0 }
    }
}

impl<Item> ChatBatch<Item> {
    pub fn add(&mut self, chat: Conversation, to_item: impl FnOnce(Conversation) -> Item) {
        self.bytes += match &chat.original {
            Some(Original::Records(text)) => text.len().max(chat.bytes()),
            _ => chat.bytes(),
        };
        self.items.push(to_item(chat));
    }

    pub fn is_full(&self) -> bool {
        self.items.len() >= MOST_CHATS || self.bytes >= MOST_BYTES
    }

    pub fn take(&mut self) -> Vec<Item> {
        std::mem::take(self).items
    }
}
