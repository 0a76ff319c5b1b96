//! What of a message in Codex's user role the user typed.

use std::collections::HashSet;

use serde_json::Value;

use crate::content::words;
use crate::injected::{after_wrappers, is_one_element, is_wrapped};
use crate::json::ChatJson;
use crate::{Body, Conversation, Part};

const RULES_HEADING: &str = "# AGENTS.md instructions";
const WRAPPERS: [&str; 8] = [
    RULES_HEADING,
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<skill>",
    "<user_action>",
];
const MORE_WRAPPERS: [&str; 20] = [
    "<INSTRUCTIONS>",
    "<apps_instructions>",
    "<codex_",
    "<collaboration_mode>",
    "<external_codex_",
    "<goal_context",
    "<heartbeat>",
    "<hook_prompt",
    "<in-app-browser-context",
    "<internal_goal_context>",
    "<model_switch>",
    "<permissions instructions>",
    "<personality_spec>",
    "<plugins_instructions>",
    "<recommended_plugins",
    "<skills_instructions>",
    "<turn_context",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
];
/// The editor and the app put sections about open files and the like before one of these.
const REQUEST_HEADINGS: [&str; 2] = ["\n## My request for Codex:", "\n## My request:"];

pub fn add(chat: &mut Conversation, item: &Value) {
    let kinds = &item["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
    let (mut injected, mut rest) = (Vec::new(), Vec::<Part>::new());
    for (at, block) in item["content"].items().iter().enumerate() {
        let (kind, text) = (kinds[at].text(), block["text"].text());
        let frames_image = text == "</image>"
            || text.starts_with("<image") && text.ends_with('>') && !text.contains('\n');
        match kind {
            _ if frames_image => {}
            "" | "unknown" => rest.extend(chat.parts(block)),
            _ if kind.starts_with("user.") => rest.extend(chat.parts(block)),
            _ => injected.extend(chat.parts(block)),
        }
    }
    rest.extend(item["content"].as_str().map(Part::from));
    // Codex sends its context as one message, so an element beside a known wrapper is its own too.
    let is_known = |text: &str| is_wrapped(text, &WRAPPERS) || is_wrapped(text, &MORE_WRAPPERS);
    let is_context = rest.iter().filter_map(Part::text).any(is_known);
    let start = chat.entries.len();
    chat.context(injected);
    chat.user(rest, &WRAPPERS);
    chat.separate_injected(start, |text| {
        if is_context && is_one_element(text) { "" } else { typed_in(text) }
    });
}

pub fn typed_in(text: &str) -> &str {
    let text = after_wrappers(text, &[&WRAPPERS, &MORE_WRAPPERS]);
    if !text.trim_start().starts_with("# ") {
        return text;
    }
    match REQUEST_HEADINGS.iter().find_map(|heading| text.split_once(heading)) {
        Some((_, request)) => request,
        None if is_wrapped(text, &["# Context from my IDE setup"]) => "",
        None => text,
    }
}

/// Codex also logs an event for each prompt that is typed. That tells a wrapper which is not listed
/// here from markup that the user pasted.
#[derive(Default)]
pub struct TypedEvents {
    is_logged: bool,
    /// The typed texts that could be taken for Codex's own.
    like_wrappers: HashSet<String>,
}

impl TypedEvents {
    pub fn note(&mut self, event: &Value) {
        let text = match event["type"].text() {
            "user_message" => words(&event["message"]),
            "item_completed" if event["item"]["type"] == "UserMessage" => {
                words(&event["item"]["content"])
            }
            _ => return,
        };
        self.is_logged = true;
        if is_one_element(&text) || is_wrapped(&text, &[RULES_HEADING]) {
            self.like_wrappers.insert(text.trim().to_owned());
        }
    }

    /// Makes context of each prompt from `start` on that is only elements and has no event, and a
    /// prompt of what only looks like the project's rules.
    pub fn separate_unlogged(&self, chat: &mut Conversation, start: usize) {
        let is_wrapper = |part: &Part| {
            part.text()
                .is_some_and(|it| is_one_element(it) && !self.like_wrappers.contains(it.trim()))
        };
        for entry in chat.entries.iter_mut().skip(start).filter(|_| self.is_logged) {
            if let Body::Prompt(parts) = &entry.body
                && parts.iter().all(is_wrapper)
            {
                entry.correct(Body::Context(parts.clone()));
            } else if let Body::Context(parts) = &entry.body
                && let [Part::Text(text)] = &parts[..]
                && text.starts_with(RULES_HEADING)
                && self.like_wrappers.contains(text.trim())
            {
                entry.correct(Body::Prompt(parts.clone()));
            }
        }
    }
}
