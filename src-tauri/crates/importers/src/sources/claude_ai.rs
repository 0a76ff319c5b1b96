//! Claude.ai's export: all of a conversation's messages in one list, edits and retries among them.

use serde_json::Value;

use super::Source;
use crate::document::{Document, Member};
use crate::input::{Input, name_of};
use crate::json::ChatJson;
use crate::tree::Tree;
use crate::{ChatError, Conversation, LossReason, Part};

pub const SOURCE: Source = Source {
    name: "claude-ai",
    label: "Claude.ai",
    files: |_| Vec::new(),
    claims: |input| input.has_record_with(&["chat_messages"]) || is_manifest(input),
    read: |input, emit| {
        if is_manifest(input) {
            Err(ChatError::OnlyLinks)
        } else {
            input.chats("chat_messages", emit, read)
        }
    },
};

/// How the id starts that each first message has for its parent.
const ROOT: &str = "00000000-0000-";

fn is_manifest(input: &Input) -> bool {
    let names_files = input.opening.contains("https:") && input.opening.contains("conversations");
    names_files && name_of(input.path).to_lowercase().starts_with("manifest-")
}

fn read(chat: &mut Conversation, document: Document) {
    let Document { fields: record, mut messages } = document;
    (chat.id, chat.title) = (record["uuid"].plain(), record["name"].name());
    chat.at(&record["created_at"]);
    messages.sort_by_cached_key(|message| message.value()["created_at"].time());
    let (mut tree, root) = (Tree::default(), Value::from(ROOT));
    // A node above the first messages, so that an edit of the very first is a fork like any other.
    tree.add(&root, &Value::Null);
    for message in messages.iter().map(Member::value) {
        match &message["parent_message_uuid"] {
            // Older exports name no parents.
            Value::Null => tree.add_next(&message["uuid"]),
            parent if parent.text().starts_with(ROOT) => tree.add(&message["uuid"], &root),
            parent => tree.add(&message["uuid"], parent),
        }
    }
    tree.read(chat, tree.last(), |chat, node| {
        if let Some(message) = node.checked_sub(1).map(|at| &messages[at]) {
            message.add_to(chat, |chat, message| add(chat.at(&message["created_at"]), message));
        }
    });
}

fn add(chat: &mut Conversation, message: &Value) {
    // `text` may hold a placeholder for the blocks, but is all that old messages have.
    let blocks = message["content"].items();
    if message["sender"] != "human" {
        return chat.assistant(&message[if blocks.is_empty() { "text" } else { "content" }]);
    }
    chat.lose(LossReason::Attachment, message["files"].items().len());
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
    let is_unknown =
        |block: &&Value| !["text", "injected_prompt_block"].contains(&block["type"].text());
    chat.lose(LossReason::UnknownRecord, blocks.iter().filter(is_unknown).count());
    let typed = blocks.iter().filter(|block| block["type"] == "text").map(|block| &block["text"]);
    chat.prompt(
        typed
            .chain(blocks.is_empty().then_some(&message["text"]))
            .map(|text| text.text().into())
            .collect(),
    );
}
