//! Pi: a tree of JSON lines for each session.

pub mod entry;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Source;
use crate::input::Input;
use crate::json::ChatJson;
use crate::machine::matching;
use crate::thread::Thread;
use crate::{Conversation, Result};

pub const SOURCE: Source = Source {
    name: "pi",
    label: "Pi",
    files: |machine| {
        let agent = machine.folder("PI_CODING_AGENT_DIR", ".pi/agent");
        let mut files = matching(&agent, &["sessions/*/*.jsonl"]);
        if let Some(folder) = machine.variable("PI_CODING_AGENT_SESSION_DIR") {
            files.extend(matching(&folder, &["*.jsonl"]));
        }
        files
    },
    claims: |input| entry::is_header(input.first()) && is_named_by_pi(input),
    read: |input, emit| emit(read(input)?),
};

/// The text of a skill or of an attached file comes before what was typed.
const WRAPPERS: [&str; 2] = ["<skill name=", "<file name="];

/// OpenClaw's logs have the same content. Of those, only a fork's name starts with its time too.
fn is_named_by_pi(input: &Input) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\dT[\d-]+Z_").expect("the pattern is valid"));
    let is_openclaws =
        input.near(1, "").ends_with("sessions") && input.near(3, "").ends_with("agents");
    NAME.is_match(&input.stem()) && !is_openclaws
}

fn read(input: &Input) -> Result<Conversation> {
    let mut thread = Thread::default();
    let mut chat = input.chat(|chat, entry| {
        let mut line = entry::read(chat, &thread, entry, add_prompt);
        // The user ran this command with `!!`, to keep it from the model.
        line.is_abandoned = entry["message"]["excludeFromContext"] == true;
        if entry["type"] == "session_info" {
            chat.title = entry["name"].name();
        }
        match entry.get("parentId") {
            // The header stands in as the root, so that an edit of the first prompt is a fork too.
            Some(Value::Null) => thread.tree.add(&entry["id"], &chat.id.as_str().into()),
            Some(parent) => thread.tree.add(&entry["id"], parent),
            // The first format had no tree.
            None => thread.tree.add_next(&entry["id"]),
        }
        thread.lines.push(line);
    })?;
    // Pi goes on from the last entry.
    let mut is_live = vec![false; thread.lines.len()];
    for at in thread.tree.branch(thread.tree.last()) {
        is_live[at] = true;
    }
    thread.abandon_forks_off(&is_live);
    thread.add_to(&mut chat);
    Ok(chat)
}

fn add_prompt(chat: &mut Conversation, message: &Value) {
    let parts = chat.parts(&message["content"]);
    chat.user(parts, &WRAPPERS);
}
