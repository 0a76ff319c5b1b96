//! ChatGPT's export: a tree of messages for each conversation.

mod marks;

use serde_json::Value;

use super::Source;
use crate::content::words;
use crate::document::Document;
use crate::input::Input;
use crate::json::ChatJson;
use crate::tree::Tree;
use crate::{Body, Conversation, Entry, LossReason, Part};

pub const SOURCE: Source = Source {
    name: "chatgpt",
    label: "ChatGPT",
    files: |_| Vec::new(),
    claims: |input| input.has_record_with(&["mapping", "current_node"]),
    read: |input, emit| input.chats("mapping", emit, |chat, document| read(chat, input, document)),
};

/// The key under which a widget's state has the report of a Deep Research task.
const REPORT: &str = "report_message";
/// How many entries back a report is looked for.
const REPORT_REACH: usize = 1000;
const MAX_QUOTING: u32 = 2;

fn read(chat: &mut Conversation, input: &Input, document: Document) {
    let Document { fields: record, messages: mut nodes } = document;
    (chat.id, chat.title) =
        (record.any(&["conversation_id", "id"]).plain(), record["title"].name());
    chat.at(&record["create_time"]);
    // So that the newest is last, for a conversation that names no current node.
    nodes.sort_by_cached_key(|node| node.value()["message"]["create_time"].time());
    let mut tree = Tree::default();
    nodes.iter().for_each(|node| tree.add(&node.key.as_str().into(), &node.value()["parent"]));
    tree.read(chat, tree.find(&record["current_node"]).or(tree.last()), |chat, at| {
        nodes[at].add_to(chat, |chat, node| {
            let message = &node["message"];
            add(chat.at(&message["create_time"]), input, message);
            // A widget's state is stored again each time that it changes.
            for report in reports_in(&message["metadata"], MAX_QUOTING) {
                let text =
                    marks::spell_out(&words(&report["content"]["parts"]), &report["metadata"]);
                let is_same = |entry: &Entry| matches!(&entry.body, Body::Reply(it) if *it == text);
                if chat.entries.iter().rev().take(REPORT_REACH).any(is_same) {
                    chat.leave_out(LossReason::Repeat);
                } else {
                    chat.reply(text);
                }
            }
        });
    });
}

/// The state lies at no fixed depth, and may be JSON in a string, `quoting` times over.
fn reports_in(state: &Value, quoting: u32) -> Vec<Value> {
    let inside = |value| reports_in(value, quoting);
    match state {
        Value::String(text) if quoting > 0 && text.contains(REPORT) => {
            reports_in(&state.parsed(), quoting - 1)
        }
        Value::Object(fields) => match fields.get(REPORT) {
            Some(report) if report.is_object() => vec![report.clone()],
            _ => fields.values().flat_map(inside).collect(),
        },
        _ => state.items().iter().flat_map(inside).collect(),
    }
}

fn add(chat: &mut Conversation, input: &Input, message: &Value) {
    let (content, author) = (&message["content"], &message["author"]);
    let kind = content["content_type"].text();
    if kind == "reasoning_recap" {
        return chat.leave_out(LossReason::Notice);
    }
    if ["user_editable_context", "model_editable_context"].contains(&kind)
        || message["metadata"]["is_visually_hidden_from_conversation"] == true
    {
        return chat.leave_out(LossReason::Instructions);
    }
    chat.lose(
        LossReason::SearchResults,
        message["metadata"]["search_result_groups"].items().len().min(1),
    );
    let mut parts = parts_of(chat, input, content);
    let text = || parts.iter().filter_map(Part::text).collect::<Vec<_>>().join("\n");
    match (author["role"].text(), message["recipient"].text()) {
        _ if kind == "thoughts" => {
            for thought in content["thoughts"].items() {
                let (heading, text) = (thought["summary"].text(), thought["content"].text());
                chat.reasoning(format!("{heading}\n\n{text}").trim());
            }
        }
        ("user", _) => {
            let is_document =
                |it: &&Value| !it.any(&["mime_type", "mimeType"]).text().starts_with("image/");
            chat.lose(
                LossReason::Attachment,
                message["metadata"]["attachments"].items().iter().filter(is_document).count(),
            );
            add_prompt(chat, parts, &message["metadata"]);
        }
        ("assistant", "all" | "") => {
            chat.model(&message["metadata"]["model_slug"]);
            add_reply(chat, &text(), &message["metadata"]);
            parts.retain(|part| part.text().is_none());
            chat.context(parts);
        }
        ("assistant", _) => chat.call("", &message["recipient"], &text().into()),
        // Calls have no ids. A call's results are the messages after it.
        ("tool", _) => match chat.entries.last_mut().map(|last| &mut last.body) {
            Some(Body::Result { output, .. }) if !parts.is_empty() => {
                output.append(&mut parts);
                chat.carry();
            }
            Some(Body::Call { .. }) => {
                chat.push(Body::Result { id: String::new(), output: parts, failed: false })
            }
            _ => chat.context(parts),
        },
        _ => chat.context(parts),
    }
}

fn add_prompt(chat: &mut Conversation, parts: Vec<Part>, metadata: &Value) {
    // The words of a reply that the user selected, to ask about them.
    chat.context(vec![metadata["targeted_reply"].text().into()]);
    let start = chat.entries.len();
    chat.prompt(parts);
    if chat.entries[start..].iter().flat_map(|it| it.body.texts()).any(|it| it.contains('\u{E200}'))
    {
        chat.correct(start, |chat, prompt| {
            let spelt_out = |part: &Part| match part.text() {
                Some(text) => Part::Text(marks::spell_out(text, metadata)),
                None => part.clone(),
            };
            chat.prompt(prompt.iter().flat_map(Body::parts).map(spelt_out).collect());
        });
    }
}

fn add_reply(chat: &mut Conversation, text: &str, metadata: &Value) {
    let start = chat.entries.len();
    chat.reply(marks::without_marks(text));
    chat.correct(start, |chat, _| chat.reply(marks::spell_out(text, metadata)));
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
                chat.lose(LossReason::Attachment, image.is_none().into());
                parts.extend(image.map(Part::Image));
            }
        }
    }
    parts.retain(|part| part.text() != Some(""));
    parts
}
