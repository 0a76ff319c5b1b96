//! ChatGPT's export: a tree of messages for each conversation.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Source;
use crate::input::Input;
use crate::json::Json;
use crate::tree::Tree;
use crate::{Body, Conversation, Loss, Part};

pub const SOURCE: Source = Source {
    name: "chatgpt",
    label: "ChatGPT",
    files: |_| Vec::new(),
    claims: |input| input.has_record_with(&["mapping", "current_node"]),
    read: |input, emit| input.chats(emit, |record| read(input, record)),
};

fn read(input: &Input, record: &Value) -> Conversation {
    let mut chat = Conversation::default();
    (chat.id, chat.title) =
        (record.any(&["conversation_id", "id"]).plain(), record["title"].name());
    chat.at(&record["create_time"]);
    let mut nodes: Vec<_> = record["mapping"].as_object().into_iter().flatten().collect();
    // So that the newest is last, for a conversation that names no current node.
    nodes.sort_by_key(|(_, node)| node["message"]["create_time"].time());
    let mut tree = Tree::default();
    nodes.iter().for_each(|(id, node)| tree.add(&id.as_str().into(), &node["parent"]));
    let live = tree.branch(tree.find(&record["current_node"]).or(nodes.len().checked_sub(1)));
    chat.lose(Loss::OtherBranch, nodes.len() - live.len());
    for message in
        live.into_iter().map(|at| &nodes[at].1["message"]).filter(|message| message.is_object())
    {
        if message["metadata"]["is_visually_hidden_from_conversation"] != true {
            add(chat.at(&message["create_time"]), input, message);
        }
    }
    chat
}

fn add(chat: &mut Conversation, input: &Input, message: &Value) {
    let (content, author) = (&message["content"], &message["author"]);
    let kind = content["content_type"].text();
    if ["user_editable_context", "model_editable_context", "reasoning_recap"].contains(&kind) {
        return;
    }
    let mut parts = parts_of(chat, input, content);
    let text = || parts.iter().filter_map(Part::text).collect::<Vec<_>>().join("\n");
    match (author["role"].text(), message["recipient"].text()) {
        _ if kind == "thoughts" => {
            content["thoughts"]
                .items()
                .iter()
                .for_each(|thought| chat.reasoning(thought["content"].text()));
        }
        ("user", _) => {
            let is_document =
                |it: &&Value| !it.any(&["mime_type", "mimeType"]).text().starts_with("image/");
            chat.lose(
                Loss::Attachment,
                message["metadata"]["attachments"].items().iter().filter(is_document).count(),
            );
            chat.prompt(parts);
        }
        ("assistant", "all" | "") => {
            chat.model(&message["metadata"]["model_slug"]);
            chat.reply(without_citations(&text()));
            parts.retain(|part| part.text().is_none());
            chat.context(parts);
        }
        ("assistant", _) => chat.call("", &message["recipient"], &text().into()),
        // Calls have no ids. A call's results are the messages after it.
        ("tool", _) => match chat.entries.last_mut().map(|last| &mut last.body) {
            Some(Body::Result { output, .. }) => output.append(&mut parts),
            Some(Body::Call { .. }) => {
                chat.push(Body::Result { id: String::new(), output: parts, failed: false })
            }
            _ => chat.context(parts),
        },
        _ => chat.context(parts),
    }
}

fn parts_of(chat: &mut Conversation, input: &Input, content: &Value) -> Vec<Part> {
    let mut parts = vec![Part::from(content.any(&["text", "result"]).text())];
    for part in content["parts"].items() {
        match part.as_str().or(part["text"].as_str()) {
            Some(text) => parts.push(text.into()),
            None => {
                let id = part["asset_pointer"]
                    .text()
                    .rsplit('/')
                    .next()
                    .filter(|_| part["content_type"] == "image_asset_pointer");
                let image = id.and_then(|id| input.asset(id));
                chat.lose(Loss::Attachment, image.is_none().into());
                parts.extend(image.map(Part::Image));
            }
        }
    }
    parts.retain(|part| part.text() != Some(""));
    parts
}

/// They are characters for private use, which only ChatGPT's page can show.
fn without_citations(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("\u{E200}[^\u{E201}]*\u{E201}|[\u{E200}-\u{E204}]")
            .expect("the pattern is valid")
    });
    MARKS.replace_all(text, "").into_owned()
}
