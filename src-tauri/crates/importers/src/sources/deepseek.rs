//! DeepSeek's web app: its export, and its reply for a shared chat.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::Source;
use crate::content::link_to;
use crate::document::{Document, Member};
use crate::json::{self, ChatJson};
use crate::share::ShareError;
use crate::tree::Tree;
use crate::{ChatError, Conversation, LossReason, Original, Result};

pub const SOURCE: Source = Source {
    name: "deepseek",
    label: "DeepSeek",
    files: |_| Vec::new(),
    claims: |input| input.has_record_with(&["mapping", "inserted_at"]) || is_reply(input.first()),
    read: |input, emit| {
        if is_reply(input.first()) {
            emit(shared(json::parse(&input.text()?)?, input.modified_at)?)
        } else {
            input.chats("mapping", emit, exported)
        }
    },
};

const RATE_LIMITED: i64 = 40029;

fn is_reply(record: &Value) -> bool {
    record["code"].is_number() && record.has("msg") && record.has("data")
}

fn exported(chat: &mut Conversation, document: Document) {
    let Document { fields: record, messages: mut nodes } = document;
    (chat.id, chat.title) = (record["id"].plain(), record["title"].name());
    // A reply can be stamped a moment before its prompt, so the numbers decide.
    nodes.sort_by_cached_key(|node| {
        let node = node.value();
        (node["id"].text().parse::<u64>().ok(), node["message"]["inserted_at"].time())
    });
    let mut tree = Tree::default();
    nodes.iter().map(Member::value).for_each(|node| tree.add(&node["id"], &node["parent"]));
    tree.read(chat.at(&record["inserted_at"]), tree.last(), |chat, at| {
        nodes[at].add_to(chat, |chat, node| add(chat, &node["message"]))
    });
}

/// Failures come as replies too.
pub fn shared(reply: Value, now: i64) -> Result<Conversation> {
    let data = &reply["data"];
    for (code, message) in [(&reply["code"], &reply["msg"]), (&data["biz_code"], &data["biz_msg"])]
    {
        match code.as_i64() {
            None | Some(0) => {}
            Some(RATE_LIMITED) => return Err(ChatError::Share(ShareError::RateLimited)),
            Some(code) => {
                return Err(ChatError::Share(ShareError::Unavailable(format!(
                    "{} ({code})",
                    message.text()
                ))));
            }
        }
    }
    let (mut chat, mut tree) = (Conversation::default(), Tree::default());
    let messages: Vec<_> = data["biz_data"]["messages"].items().iter().collect();
    for message in &messages {
        match &message["parent_id"] {
            Value::Null => tree.add_next(&message["message_id"]),
            parent => tree.add(&message["message_id"], parent),
        }
    }
    tree.read(&mut chat, tree.last(), |chat, at| {
        chat.record(messages[at], |chat| add(chat, messages[at]))
    });
    chat.title = data["biz_data"]["title"].name();
    chat.original = Some(Original::Records(reply.to_string()));
    chat.finish(now).ok_or(ChatError::Share(ShareError::Blank))
}

fn add(chat: &mut Conversation, message: &Value) {
    chat.at(&message["inserted_at"]).model(&message["model"]);
    chat.lose(LossReason::Attachment, message["files"].items().len());
    let fragments = message["fragments"].items();
    for fragment in fragments {
        let text = fragment["content"].text();
        match fragment["type"].text() {
            "REQUEST" => chat.prompt(vec![text.into()]),
            "THINK" => chat.reasoning(text),
            "RESPONSE" | "TEMPLATE_RESPONSE" => {
                chat.reply(with_links(text, &fragment["references"], message))
            }
            "FILE" => chat.lose(LossReason::Attachment, fragment["files"].items().len()),
            "TIP" => chat.leave_out(LossReason::Notice),
            kind if kind.starts_with("TOOL_") || ["SEARCH", "READ_LINK"].contains(&kind) => {
                chat.lose(LossReason::SearchResults, 1)
            }
            _ => chat.lose(LossReason::UnknownRecord, 1),
        }
    }
    match message["role"].text() {
        _ if !fragments.is_empty() => {}
        "USER" => chat.prompt(vec![message["content"].text().into()]),
        _ => {
            chat.reasoning(message["thinking_content"].text());
            chat.reply(with_links(message["content"].text(), &Value::Null, message));
        }
    }
}

/// Turns each mark whose source is known into a link.
fn with_links(text: &str, references: &Value, message: &Value) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[(citation|reference):(\d+)\]").expect("the pattern is valid")
    });
    let fragments = message["fragments"].items();
    let source = |kind: &str, number: usize| {
        if kind == "citation" {
            let results = fragments.iter().flat_map(|fragment| fragment["results"].items());
            return results
                .chain(message["search_results"].items())
                .find(|result| result["cite_index"] == number);
        }
        let fragment =
            fragments.iter().find(|fragment| fragment["id"] == references[number]["id"])?;
        fragment.get("result").or(fragment["results"].get(0))
    };
    let link = |mark: &Captures| {
        let url = url::Url::parse(source(&mark[1], mark[2].parse().ok()?)?["url"].text()).ok()?;
        let url = Some(url).filter(|url| url.scheme().starts_with("http"))?;
        Some(link_to(&url, &format!("[{}]", &mark[2])))
    };
    MARK.replace_all(text, |mark: &Captures| link(mark).unwrap_or_else(|| mark[0].to_owned()))
        .into_owned()
}
