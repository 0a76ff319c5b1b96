//! Gemini CLI: one JSON document for each session, or in newer releases a log of changes to one.

use indexmap::IndexMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Source;
use crate::content::tells_of_failure;
use crate::input::{Input, text_of};
use crate::json::{Json, sidecar};
use crate::machine::matching;
use crate::{Conversation, Loss, Part, Result};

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

#[derive(Default)]
struct Session {
    header: serde_json::Map<String, Value>,
    messages: IndexMap<String, Value>,
}

fn read(input: &Input) -> Result<Conversation> {
    let mut session = Session::default();
    let mut chat =
        input.chat(|chat, record| chat.lose(Loss::OtherBranch, session.apply(record)))?;
    let header = Value::from(session.header);
    (chat.id, chat.title) = (header["sessionId"].text().to_owned(), header["summary"].name());
    chat.is_subagent = header["kind"] == "subagent";
    chat.folder = folder(input, header["projectHash"].text());
    chat.at(&header["startTime"]);
    for message in session.messages.into_values() {
        match message["type"].text() {
            "user" => add_prompt(chat.at(&message["timestamp"]), &message),
            "gemini" => add_reply(chat.at(&message["timestamp"]), &message),
            "info" | "warning" | "error" => {}
            _ => chat.lose(Loss::UnknownRecord, 1),
        }
    }
    Ok(chat)
}

impl Session {
    /// Returns how many messages it took back.
    fn apply(&mut self, mut record: Value) -> usize {
        let before = self.messages.len();
        if let Some(id) = record["$rewindTo"].as_str() {
            self.messages.truncate(self.messages.get_index_of(id).unwrap_or(before));
        } else if record.has("$patch") {
            self.patch(&record["$patch"]);
        } else if record.has("id") {
            self.messages.insert(record["id"].plain(), record);
        } else if let Value::Object(mut fields) =
            record.get_mut("$set").map(Value::take).unwrap_or(record)
        {
            if let Some(Value::Array(all)) = fields.shift_remove("messages") {
                let key = |(at, message): (usize, Value)| {
                    (message["id"].name().unwrap_or(at.to_string()), message)
                };
                self.messages = all.into_iter().enumerate().map(key).collect();
            }
            self.header.extend(fields);
        }
        before.saturating_sub(self.messages.len())
    }

    fn patch(&mut self, patch: &Value) {
        for update in patch["updates"].items() {
            let Some(Value::Object(message)) = self.messages.get_mut(update["id"].text()) else {
                continue;
            };
            message.extend(
                update.get("content").map(|content| ("content".to_owned(), content.clone())),
            );
            for call in
                message.get_mut("toolCalls").and_then(Value::as_array_mut).into_iter().flatten()
            {
                let changed =
                    update["toolCalls"].items().iter().find(|new| new["id"] == call["id"]);
                if let (Some(Value::Object(fields)), Value::Object(call)) = (changed, call) {
                    call.extend(fields.clone());
                }
            }
        }
        for id in patch["removeIds"].items() {
            self.messages.shift_remove(id.text());
        }
        let order: IndexMap<_, _> =
            patch["orderIds"].items().iter().map(|id| (id.text(), ())).collect();
        if !order.is_empty() {
            self.messages
                .sort_by_cached_key(|id, _| order.get_index_of(id.as_str()).unwrap_or(usize::MAX));
        }
    }
}

fn add_prompt(chat: &mut Conversation, message: &Value) {
    let mut content = message["content"].clone();
    if let Value::Array(blocks) = &mut content {
        // Each result is also in the reply that made the call.
        blocks.retain(|block| !block.has("functionResponse"));
    }
    let (mut typed, mut attached) = (Vec::new(), Vec::new());
    for part in chat.parts(&content) {
        match part.text().map(|text| (text, text.find(ATTACHED))) {
            Some(_) if !attached.is_empty() => attached.push(part),
            Some((text, Some(at))) => {
                typed.push(text[..at].trim_end().into());
                attached.push(text[at..].into());
            }
            _ => typed.push(part),
        }
    }
    if let Some(shown) = message.get("displayContent") {
        typed.retain(|part| matches!(part, Part::Image(_)));
        typed.splice(..0, chat.parts(shown).into_iter().filter(|part| part.text().is_some()));
    }
    chat.user(typed, &["<session_context>", "<hook_context>"]);
    chat.context(attached);
}

fn add_reply(chat: &mut Conversation, message: &Value) {
    chat.model(&message["model"]);
    let (content, thoughts) = (&message["content"], message["thoughts"].items());
    for thought in thoughts {
        let subject = thought["subject"].name().map(|subject| format!("**{subject}** "));
        chat.reasoning(subject.unwrap_or_default() + thought["description"].text());
    }
    chat.reply(content.text());
    // Resuming rewrites the content as parts, which repeat the thoughts and the calls.
    for part in content.items() {
        match part["thought"] == true {
            true if thoughts.is_empty() => chat.reasoning(part["text"].text()),
            true => {}
            false => chat.reply(part["text"].text()),
        }
    }
    let calls = message["toolCalls"].items();
    calls.iter().for_each(|call| chat.call(call["id"].text(), &call["name"], &call["args"]));
    for call in calls {
        let responses = || call["result"].items().iter().map(|part| &part["functionResponse"]);
        let own = responses().find(|response| response["id"] == call["id"]).or(responses().next());
        if let Some(response) = own.map(|own| &own["response"]) {
            let output = response.get("output").or(response.get("error")).unwrap_or(response);
            let failed = call["status"] != "success" || tells_of_failure(output.text());
            chat.result(call["id"].text(), output, failed);
        }
    }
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
