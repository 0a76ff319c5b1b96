//! Continue: one JSON document for each session.

use std::collections::HashSet;

use serde_json::Value;

use super::Source;
use crate::content::words;
use crate::input::Input;
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Conversation, LossReason, Part};

pub const SOURCE: Source = Source {
    name: "continue",
    label: "Continue",
    files: |machine| {
        matching(&machine.folder("CONTINUE_GLOBAL_DIR", ".continue"), &["sessions/*.json"])
    },
    claims: |input| input.first().has("sessionId") && input.first()["history"].is_array(),
    read: |input, emit| emit(input.chat(|chat, session| read(chat, input, session))?),
};

fn read(chat: &mut Conversation, input: &Input, session: &Value) {
    (chat.id, chat.folder) = (session["sessionId"].plain(), session["workspaceDirectory"].folder());
    chat.title = session["title"]
        .name()
        .filter(|title| !["Untitled Session", "New Session"].contains(&&**title));
    let index = sidecar(&input.near(1, "sessions.json"));
    if let Some(listed) =
        index.items().iter().find(|listed| listed["sessionId"] == session["sessionId"])
    {
        chat.at(&listed["dateCreated"]);
    }
    let history = session["history"].items();
    // The editor stores each result twice, and the command only in the states.
    let states = history.iter().flat_map(|item| item["toolCallStates"].items());
    let answered: HashSet<_> = states
        .filter(|state| state.has("output"))
        .map(|state| state["toolCallId"].text())
        .collect();
    for item in history {
        chat.record(item, |chat| add(chat, item, &answered));
    }
}

/// `answered` has the calls whose results are in their states.
fn add(chat: &mut Conversation, item: &Value, answered: &HashSet<&str>) {
    let message = &item["message"];
    chat.reasoning(item["reasoning"]["text"].text());
    match message["role"].text() {
        "thinking" => chat.reasoning(words(&message["content"])),
        "tool" if answered.contains(message["toolCallId"].text()) => {
            chat.leave_out(LossReason::Repeat)
        }
        "system" => chat.leave_out(LossReason::Instructions),
        "user" => {
            chat.context(contents(&item["contextItems"]).map(Part::from).collect());
            chat.chat_message(message);
        }
        _ => chat.chat_message(message),
    }
    for state in item["toolCallStates"].items().iter().filter(|state| state.has("output")) {
        let output = contents(&state["output"]).collect();
        chat.result(state["toolCallId"].text(), &output, state["status"] == "errored");
    }
    if let Some(summary) = item["conversationSummary"].name() {
        chat.summary(summary, 0);
    }
}

fn contents(items: &Value) -> impl Iterator<Item = &str> {
    items.items().iter().map(|item| item["content"].text())
}
