//! Claude.ai's export: all of a conversation's messages in one list, edits and retries among them.

use serde_json::Value;

use super::Source;
use crate::input::{Input, name_of};
use crate::json::Json;
use crate::tree::Tree;
use crate::{Conversation, Error, Loss, Part};

pub const SOURCE: Source = Source {
    name: "claude-ai",
    label: "Claude.ai",
    files: |_| Vec::new(),
    claims: |input| input.has_record_with(&["chat_messages"]) || is_manifest(input),
    read: |input, emit| {
        if is_manifest(input) { Err(Error::OnlyLinks) } else { input.chats(emit, read) }
    },
};

/// How the id starts that each first message has for its parent.
const ROOT: &str = "00000000-0000-";

fn is_manifest(input: &Input) -> bool {
    let names_files = input.opening.contains("https:") && input.opening.contains("conversations");
    names_files && name_of(input.path).to_lowercase().starts_with("manifest-")
}

fn read(record: &Value) -> Conversation {
    let mut chat = Conversation::default();
    (chat.id, chat.title) = (record["uuid"].plain(), record["name"].name());
    chat.at(&record["created_at"]);
    let mut messages: Vec<_> = record["chat_messages"].items().iter().collect();
    messages.sort_by_key(|message| message["created_at"].time());
    let mut tree = Tree::default();
    for message in &messages {
        match &message["parent_message_uuid"] {
            // Older exports name no parents.
            Value::Null => tree.add_next(&message["uuid"]),
            parent if parent.text().starts_with(ROOT) => tree.add(&message["uuid"], &Value::Null),
            parent => tree.add(&message["uuid"], parent),
        }
    }
    let live = tree.last_branch();
    chat.lose(Loss::OtherBranch, messages.len() - live.len());
    live.into_iter().for_each(|at| add(chat.at(&messages[at]["created_at"]), messages[at]));
    chat
}

fn add(chat: &mut Conversation, message: &Value) {
    // `text` may hold a placeholder for the blocks, but is all that old messages have.
    let blocks = message["content"].items();
    if message["sender"] != "human" {
        return chat.assistant(&message[if blocks.is_empty() { "text" } else { "content" }]);
    }
    chat.lose(Loss::Attachment, message["files"].items().len());
    let attached = message["attachments"].items().iter();
    chat.context(
        attached
            .map(|it| {
                Part::Text(format!(
                    "{}\n{}",
                    it["file_name"].text(),
                    it["extracted_content"].text()
                ))
            })
            .collect(),
    );
    let typed = blocks.iter().filter(|block| block["type"] == "text").map(|block| &block["text"]);
    chat.prompt(
        typed
            .chain(blocks.is_empty().then_some(&message["text"]))
            .map(|text| text.text().into())
            .collect(),
    );
}
