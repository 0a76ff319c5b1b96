//! Gemini CLI: one JSON document for each session, or in newer releases a log of changes to one.

use std::collections::HashSet;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Source;
use crate::content::tells_of_failure;
use crate::history::{History, MessageKind};
use crate::injected::{after_wrappers, is_wrapped};
use crate::input::{Input, text_of};
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Conversation, LossReason, Part, Result};

pub const SOURCE: Source = Source {
    name: "gemini",
    label: "Gemini CLI",
    files: |machine| {
        matching(&machine.folder("GEMINI_CLI_HOME", ""), &[".gemini/tmp/*/chats/session-*.json*"])
    },
    claims: |input| input.first().has("sessionId") && input.first().has("projectHash"),
    read: |input, emit| {
        let mut chat = read(input)?;
        let files =
            format!("{}/*.json*", glob::Pattern::escape(&chat.id.replace(['/', '\\', '.'], "_")));
        chat.adopt(input, matching(&input.near(1, ""), &[&files]), read);
        emit(chat)
    },
};

const ATTACHED: &str = "--- Content from referenced files ---";

const WRAPPERS: [&str; 2] = ["<session_context>", "<hook_context>"];
const MORE_WRAPPERS: [&str; 6] = [
    "<state_snapshot>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
];
/// Gemini CLI puts this in the model's mouth after the summary of a compression.
pub const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";
/// And this after a call that the user stopped.
const AFTER_INTERRUPTION: &str = "[The previous response was interrupted before it completed.]";

struct GeminiSession {
    header: serde_json::Map<String, Value>,
    history: History,
}

/// The ids of the calls and the results that have been added. Each is stored more than once.
#[derive(Default)]
struct AddedCalls {
    calls: HashSet<String>,
    results: HashSet<String>,
}

fn read(input: &Input) -> Result<Conversation> {
    let mut session =
        GeminiSession { header: serde_json::Map::new(), history: History::new(kind_of) };
    let mut chat = input.chat(|chat, record| session.apply(chat, record))?;
    let header = Value::from(session.header);
    (chat.id, chat.title) = (header["sessionId"].text().to_owned(), header["summary"].name());
    chat.is_subagent = header["kind"] == "subagent";
    chat.folder = folder(input, header["projectHash"].text());
    chat.at(&header["startTime"]);
    let mut known = AddedCalls::default();
    session.history.add_to(&mut chat, |chat, message| {
        chat.at(&message["timestamp"]);
        match (message["type"].text(), kind_of(message)) {
            ("info" | "warning" | "error", _) | (_, MessageKind::AfterSummary) => {
                chat.leave_out(LossReason::Notice)
            }
            ("gemini", MessageKind::Said(text)) if text == AFTER_INTERRUPTION => {
                let start = chat.entries.len();
                chat.reply(text);
                chat.correct(start, |chat, _| chat.context(vec![AFTER_INTERRUPTION.into()]));
            }
            ("user", _) => add_prompt(chat, message, &mut known),
            ("gemini", _) => add_reply(chat, message, &mut known),
            _ => chat.lose(LossReason::UnknownRecord, 1),
        }
    });
    Ok(chat)
}

fn kind_of(message: &Value) -> MessageKind {
    let content = &message["content"];
    let parts = content.items().iter().filter(|part| part["thought"] != true);
    let text: String = parts.map(|part| part["text"].text()).chain([content.text()]).collect();
    // A reply that the model really gave has a count of its tokens.
    let is_made_up = content.is_array() && message["tokens"].is_null();
    match message["type"].text() {
        "gemini" if text == AFTER_SUMMARY && is_made_up => MessageKind::AfterSummary,
        "user" if is_snapshot(&text) && !message.has("displayContent") => MessageKind::Summary,
        "user" if typed_in(&text).trim().is_empty() => MessageKind::Other,
        "user" | "gemini" => MessageKind::Said(text),
        _ => MessageKind::Other,
    }
}

fn is_snapshot(text: &str) -> bool {
    is_wrapped(text, &["<state_snapshot>"]) && text.contains("</state_snapshot>")
}

fn typed_in(text: &str) -> &str {
    if is_wrapped(text, &["<state_snapshot>"]) && !is_snapshot(text) {
        return text;
    }
    after_wrappers(text, &[&WRAPPERS, &MORE_WRAPPERS])
}

impl GeminiSession {
    fn apply(&mut self, chat: &mut Conversation, record: &Value) {
        if let Some(id) = record["$rewindTo"].as_str() {
            self.history.rewind_to(id);
        } else if let Some(patch) = record.get("$patch") {
            for update in patch["updates"].items() {
                if let Some(message) = self.history.get(update["id"].text()) {
                    self.history.put(&updated(message, update));
                }
            }
            self.history.rearrange(patch["removeIds"].items(), patch["orderIds"].items());
        } else if record.has("id") {
            self.history.put(record);
            return chat.defer();
        } else if let Some(fields) =
            record.get("$set").or(record.has("sessionId").then_some(record))
        {
            if let Value::Array(messages) = &fields["messages"] {
                self.history.replace(messages, updated);
            }
            for key in ["sessionId", "projectHash", "summary", "kind", "startTime"] {
                self.header.extend(fields.get(key).map(|value| (key.to_owned(), value.clone())));
            }
        } else {
            return;
        }
        chat.leave_out(LossReason::Bookkeeping);
    }
}

/// A result stays as the user saw it: Gemini CLI later shortens it for its model.
fn updated(mut message: Value, update: &Value) -> Value {
    let Value::Object(fields) = &mut message else { return message };
    fields.extend(update.get("content").map(|content| ("content".to_owned(), content.clone())));
    let Value::Array(calls) = fields.entry("toolCalls").or_insert(Value::Array(Vec::new())) else {
        return message;
    };
    for new in update["toolCalls"].items() {
        let known = calls.iter_mut().find(|call| call["id"] == new["id"]);
        let lacks_result = known.as_ref().is_some_and(|call| call["result"].is_null());
        match (known, new) {
            (Some(Value::Object(call)), Value::Object(new)) if lacks_result => {
                call.extend(new.clone())
            }
            (None, _) if new.has("name") => calls.push(new.clone()),
            _ => {}
        }
    }
    message
}

fn add_prompt(chat: &mut Conversation, message: &Value, known: &mut AddedCalls) {
    let mut content = message["content"].clone();
    if let Value::Array(blocks) = &mut content {
        for block in blocks.extract_if(.., |block| block.has("functionResponse")) {
            let (id, response) =
                (block["functionResponse"]["id"].text(), &block["functionResponse"]);
            // As a rule, each result is also in the reply that made the call.
            if id.is_empty() || known.results.contains(id) {
                chat.leave_out(LossReason::Repeat);
            } else {
                add_result(chat, id, response, response["response"].has("error"), known);
            }
        }
    }
    let (mut typed, attached) = split_attached(chat.parts(&content));
    if let Some(shown) = message.get("displayContent") {
        typed.retain(|part| matches!(part, Part::Image(_)));
        typed.splice(..0, chat.parts(shown).into_iter().filter(|part| part.text().is_some()));
    }
    let start = chat.entries.len();
    chat.user(typed, &WRAPPERS);
    chat.separate_injected(start, typed_in);
    chat.context(attached);
}

/// What was typed, and the text of the files that it names with `@`.
pub fn split_attached(parts: Vec<Part>) -> (Vec<Part>, Vec<Part>) {
    let (mut typed, mut attached) = (Vec::new(), Vec::new());
    for part in parts {
        match part.text().map(|text| (text, text.find(ATTACHED))) {
            Some(_) if !attached.is_empty() => attached.push(part),
            Some((text, Some(at))) => {
                typed.push(text[..at].trim_end().into());
                attached.push(text[at..].into());
            }
            _ => typed.push(part),
        }
    }
    (typed, attached)
}

fn add_reply(chat: &mut Conversation, message: &Value, known: &mut AddedCalls) {
    chat.model(&message["model"]);
    let (content, thoughts) = (&message["content"], message["thoughts"].items());
    for thought in thoughts {
        let subject = thought["subject"].name().map(|subject| format!("**{subject}** "));
        chat.reasoning(subject.unwrap_or_default() + thought["description"].text());
    }
    chat.reply(content.text());
    // Resuming rewrites the content as parts, which repeat the thoughts and the calls.
    for part in content.items() {
        if part["thought"] != true {
            chat.reply(part["text"].text());
        } else if thoughts.is_empty() {
            chat.reasoning(part["text"].text());
        }
    }
    let calls = message["toolCalls"].items();
    for call in calls {
        known.calls.insert(call["id"].plain());
        chat.call(call["id"].text(), &call["name"], &call["args"]);
    }
    // A reply that was copied from the model's history has its calls only among its parts.
    let parts = if calls.is_empty() { content.items() } else { &[] };
    for call in parts.iter().filter_map(|part| part.get("functionCall")) {
        if call["id"].name().is_some_and(|id| known.calls.insert(id)) {
            chat.call(call["id"].text(), &call["name"], &call["args"]);
        } else {
            chat.leave_out(LossReason::Repeat);
        }
    }
    for call in calls {
        let responses = || call["result"].items().iter().map(|part| &part["functionResponse"]);
        let own = responses().find(|response| response["id"] == call["id"]).or(responses().next());
        if let Some(own) = own {
            known.results.insert(own["id"].plain());
            add_result(chat, call["id"].text(), own, call["status"] != "success", known);
        }
    }
}

fn add_result(
    chat: &mut Conversation,
    id: &str,
    result: &Value,
    failed: bool,
    known: &mut AddedCalls,
) {
    let output = output_of(result);
    known.results.insert(id.to_owned());
    chat.result(id, output, failed || tells_of_failure(output.text()));
}

/// Of a `functionResponse`.
pub fn output_of(result: &Value) -> &Value {
    let response = &result["response"];
    response.get("output").or(response.get("error")).unwrap_or(response)
}

/// Older releases name a project only by the hash of its path.
fn folder(input: &Input, hash: &str) -> Option<String> {
    let named = text_of(&input.near(2, ".project_root")).ok().map(|path| path.trim().to_owned());
    named.or_else(|| {
        let known = sidecar(&input.near(4, "projects.json"));
        known["projects"]
            .as_object()?
            .keys()
            .find(|path| hex::encode(Sha256::digest(path)) == hash)
            .cloned()
    })
}
