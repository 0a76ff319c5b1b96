//! GitHub Copilot Chat in VS Code: one JSON document for each session, or a log of changes to one.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Source;
use crate::input::Input;
use crate::json::{ChatJson, count_values, sidecar};
use crate::limits::MAX_VALUES;
use crate::{ChatError, Conversation, LossReason, Result};

pub const SOURCE: Source = Source {
    name: "copilot-chat",
    label: "Copilot Chat",
    files: |machine| {
        machine.in_editors(&[
            "workspaceStorage/*/chatSessions/*.json*",
            "globalStorage/emptyWindowChatSessions/*.json*",
        ])
    },
    claims: |input| {
        let first = input.first();
        first["requests"].is_array() && first.has("responderUsername")
            || first["kind"] == 0 && first["v"]["requests"].is_array()
    },
    read: |input, emit| emit(read(input)?),
};

fn read(input: &Input) -> Result<Conversation> {
    // The requests that a change took out, each with the place that it had.
    let (mut session, mut removed, mut values) = (Value::Null, Vec::new(), 0);
    let mut chat = input.chat(|chat, record| {
        values += count_values(record);
        if values > MAX_VALUES {
            return;
        }
        removed.extend(take_replaced(&mut session, record));
        match record["kind"].as_u64() {
            None => session = record.clone(),
            Some(0) => session = record["v"].clone(),
            Some(kind) => chat.lose(
                LossReason::UnreadableRecord,
                change(&mut session, kind, record).is_none().into(),
            ),
        }
        chat.leave_out(LossReason::Bookkeeping);
    })?;
    // All its lines make up one document.
    if values > MAX_VALUES {
        return Err(ChatError::TooLarge(format!("it has more than {MAX_VALUES} JSON values")));
    }
    (chat.id, chat.title) = (session["sessionId"].plain(), session["customTitle"].name());
    chat.folder = sidecar(&input.near(2, "workspace.json"))["folder"].folder();
    chat.at(&session["creationDate"]);

    let requests = session["requests"].items();
    // A request that only changed is taken out and put in again.
    let mut known: HashSet<_> = requests.iter().map(identity).collect();
    removed.reverse();
    removed.retain(|(_, request)| known.insert(identity(request)));
    removed.reverse();
    let mut undone = removed.chunk_by(|one, next| one.0 + 1 == next.0).collect::<Vec<_>>();
    undone.sort_by_key(|run| run[0].0);
    let mut undone = undone.into_iter().peekable();
    for at in 0..=requests.len() {
        while let Some(run) = undone.next_if(|run| run[0].0 <= at || at == requests.len()) {
            chat.add_abandoned(|chat| run.iter().for_each(|(_, it)| add_request(chat, it)));
        }
        requests.get(at).into_iter().for_each(|request| add_request(&mut chat, request));
    }
    Ok(chat)
}

fn identity(request: &Value) -> String {
    request.any(&["requestId", "message"]).plain()
}

/// Takes out of `session` the requests that `record` is about to replace, with their places.
fn take_replaced(session: &mut Value, record: &Value) -> Vec<(usize, Value)> {
    let Some(Value::Array(requests)) = session.get_mut("requests") else { return Vec::new() };
    let is_of_list = record["k"] == json!(["requests"]);
    let first = match record["kind"].as_u64() {
        Some(0) => 0,
        Some(1 | 3) if is_of_list => 0,
        Some(2) if is_of_list => record["i"].as_u64().map_or(usize::MAX, |length| length as usize),
        _ => usize::MAX,
    };
    let first = first.min(requests.len());
    (first..).zip(requests.drain(first..)).collect()
}

fn add_request(chat: &mut Conversation, request: &Value) {
    chat.record(request, |chat| {
        let (start, metadata) = (chat.entries.len(), &request["result"]["metadata"]);
        chat.at(&request["timestamp"]).prompt(vec![request["message"]["text"].text().into()]);
        if request["isSystemInitiated"] == true {
            chat.separate_injected(start, |_| "");
        }
        let attached = request["variableData"]["variables"].items();
        chat.lose(
            LossReason::Attachment,
            attached.iter().filter(|it| it["kind"] == "image").count(),
        );
        chat.model(&request["modelId"]);
        add_response(chat, request["response"].items(), metadata);
        // It was made somewhere in this request, so all of that is still sent.
        if let Some(summary) = metadata["summary"]["text"].name() {
            let end = chat.entries.len();
            chat.correct(end, |chat, _| chat.summary(summary, end - start));
        }
    });
}

/// Sets (1), appends to (2) or deletes (3) what is at the path `k`. None if there is no such path.
fn change(session: &mut Value, kind: u64, record: &Value) -> Option<()> {
    let (value, path) = (record["v"].clone(), record["k"].items());
    // Drafts and the like, which an earlier line may never have made.
    if !["requests", "customTitle"].contains(&path.first()?.text()) {
        return Some(());
    }
    let mut target = session;
    for key in path {
        target = match target {
            Value::Array(items) => items.get_mut(key.as_u64()? as usize)?,
            Value::Object(_) | Value::Null => &mut target[key.as_str()?],
            _ => return None,
        };
    }
    match (kind, target, value) {
        (2, Value::Array(items), value) => {
            items.truncate(record["i"].as_u64().map_or(usize::MAX, |length| length as usize));
            items.extend(value.items().iter().cloned());
        }
        (_, target, value) => *target = value,
    }
    Some(())
}

/// The items are what was shown. Arguments and results, if they were saved, are in the metadata.
fn add_response(chat: &mut Conversation, items: &[Value], metadata: &Value) {
    let rounds = metadata["toolCallRounds"].items();
    let mut calls = rounds.iter().flat_map(|round| round["toolCalls"].items());
    let is_call = |item: &&Value| item["kind"] == "toolInvocationSerialized";
    let (saved, shown) = (calls.clone().count(), items.iter().filter(is_call).count());
    let mut add_calls = |chat: &mut Conversation, count| {
        for call in calls.by_ref().take(count) {
            chat.call(call["id"].text(), &call["name"], &call["arguments"]);
            if let Some(result) = metadata["toolCallResults"].get(call["id"].text()) {
                chat.result(call["id"].text(), &rendered(&result["content"]).into(), false);
            }
        }
    };
    if shown == 0 {
        add_calls(chat, saved);
    }
    let mut text = String::new();
    for item in items {
        if is_call(&item) || item["kind"] == "thinking" {
            say(chat, &std::mem::take(&mut text));
        }
        match item["kind"].text() {
            "" => text.push_str(item["value"].text()),
            "markdownContent" => text.push_str(item["content"]["value"].text()),
            "inlineReference" => text.push_str(&reference(item)),
            "thinking" => chat.reasoning(crate::content::words(&item["value"])),
            "toolInvocationSerialized" if saved == 0 => {
                let message =
                    item["invocationMessage"].get("value").unwrap_or(&item["invocationMessage"]);
                let command = &item["toolSpecificData"]["commandLine"]["original"];
                let arguments = json!({"description": command.as_str().unwrap_or(message.text())});
                chat.call(item["toolCallId"].text(), &item["toolId"], &arguments);
            }
            "toolInvocationSerialized" => add_calls(chat, if saved == shown { 1 } else { saved }),
            _ => {}
        }
    }
    say(chat, &text);
}

/// An edit is shown inside a code fence, which is empty without it.
fn say(chat: &mut Conversation, text: &str) {
    chat.reply(text.replace("\n```\n\n```\n", "\n").trim());
}

/// A file or a symbol, in mid-sentence.
fn reference(item: &Value) -> String {
    let target = &item["inlineReference"];
    let path = target.get("uri").unwrap_or(target)["path"].text();
    let name = item["name"].as_str().or(target["name"].as_str()).or(path.rsplit('/').next());
    format!("`{}`", name.unwrap_or_default())
}

/// A result is text, or a tree of the pieces of a prompt.
fn rendered(node: &Value) -> String {
    match node {
        Value::String(text) => text.clone(),
        Value::Array(nodes) => nodes.iter().map(rendered).collect(),
        Value::Object(_) => rendered(node.any(&["text", "value", "node", "children"])),
        _ => String::new(),
    }
}
