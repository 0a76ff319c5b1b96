//! Cline: Anthropic's messages. In the older extension, and in Roo Code and Kilo Code, calls may be
//! markup in the text.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::Source;
use crate::content::{element, words};
use crate::input::{Input, name_of};
use crate::json::{ChatJson, sidecar};
use crate::machine::matching;
use crate::{Body, Conversation, LossReason, Part, Result};

pub const SOURCE: Source = Source {
    name: "cline",
    label: "Cline",
    files: |machine| {
        let data = machine
            .variable("CLINE_DATA_DIR")
            .unwrap_or(machine.folder("CLINE_DIR", ".cline").join("data"));
        let sessions = machine.variable("CLINE_SESSION_DATA_DIR").unwrap_or(data.join("sessions"));
        let tasks = "tasks/*/api_conversation_history.json";
        let in_editors = machine.in_editors(&[&format!("globalStorage/*/{tasks}")]);
        [matching(&sessions, &["*/*.messages.json"]), matching(&data, &[tasks]), in_editors]
            .concat()
    },
    claims: |input| {
        let is_task = input.first()["role"] == "user"
            && words(&input.first()["content"]).contains("<environment_details>");
        is_task || input.has_record_with(&["version", "agent", "messages"])
    },
    read: |input, emit| {
        if !input.first().has("messages") {
            return emit(read_task(input)?);
        }
        let mut chat = read_session(input)?;
        if !chat.is_subagent {
            let is_subagent =
                |file: &std::path::PathBuf| file != input.path && sidecar(file)["agent"] != "lead";
            let own_folder = matching(&input.near(2, input.stem()), &["*.messages.json"]);
            chat.adopt(input, own_folder.into_iter().filter(is_subagent).collect(), read_session);
        }
        emit(chat)
    },
};

/// Tools whose argument is the model's word to the user, and whose result may be the user's answer.
const SPEAKING_TOOLS: [(&str, &str); 4] = [
    ("submit_and_exit", "summary"),
    ("attempt_completion", "result"),
    ("ask_followup_question", "question"),
    ("plan_mode_respond", "response"),
];
const TYPED: [&str; 5] = ["user_input", "task", "feedback", "answer", "user_message"];
const WRAPPERS: [&str; 5] =
    ["<environment_details>", "[SYSTEM]", "[ERROR]", "[TASK RESUMPTION]", "# task_progress"];

fn read_session(input: &Input) -> Result<Conversation> {
    let name = name_of(input.path);
    let beside =
        |ending| sidecar(&input.near(1, name.to_lowercase().replace(".messages.json", ending)));
    let (manifest, compaction) = (beside(".json"), beside(".compaction.json"));
    input.chat(|chat, session| {
        (chat.id, chat.is_subagent) = (session["sessionId"].plain(), session["agent"] != "lead");
        (chat.title, chat.folder) = (manifest["metadata"]["title"].name(), manifest["cwd"].name());
        let mut spoken = Vec::new();
        for (count, message) in (1..).zip(session["messages"].items()) {
            chat.record(message, |chat| add(chat.at(&message["ts"]), message, &mut spoken));
            if compaction["source_message_count"] == count {
                let summary =
                    compaction["messages"].items().iter().map(|message| words(&message["content"]));
                chat.summary(summary.collect::<Vec<_>>().join("\n\n"), 0);
            }
        }
    })
}

fn read_task(input: &Input) -> Result<Conversation> {
    let id = name_of(&input.near(1, ""));
    let listed = listing(input, &id).unwrap_or_default();
    let shown = sidecar(&input.near(1, "ui_messages.json"));
    let mut requests = shown.items().iter().filter(|message| message["say"] == "api_req_started");
    let mut spoken = Vec::new();
    let mut chat = input.chat(|chat, message| {
        let request = (message["role"] == "user").then(|| requests.next()).flatten();
        chat.at(&listed["id"]).at(request.map_or(&message["ts"], |request| &request["ts"]));
        let start = chat.entries.len();
        add(chat, message, &mut spoken);
        // Roo Code keeps what it has condensed or cut, and puts one of these after it.
        if message["isSummary"] == true || message["isTruncationMarker"] == true {
            chat.correct(start, |chat, _| chat.summary(words(&message["content"]), 0));
        }
    })?;
    chat.title = listed["task"].name();
    let folder = listed.any(&["cwdOnTaskInitialization", "workspace"]).name();
    chat.folder = folder.or_else(|| folder_in(&words(&input.first()["content"])));
    // A copy of the file elsewhere is not named by its folder.
    if input.near(2, "").ends_with("tasks") {
        chat.id = id;
    }
    Ok(chat)
}

/// What Cline's list of tasks says of this one, or Roo Code's list, or its file for each task.
fn listing(input: &Input, id: &str) -> Option<Value> {
    let find = |tasks: &Value| tasks.items().iter().find(|task| task["id"] == id).cloned();
    find(&sidecar(&input.near(3, "state/taskHistory.json")))
        .or_else(|| find(&sidecar(&input.near(2, "_index.json"))["entries"]))
        .or_else(|| Some(sidecar(&input.near(1, "history_item.json"))).filter(Value::is_object))
}

/// The first message tells the model where it is.
fn folder_in(message: &str) -> Option<String> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^# Current (?:Workspace|Working) Directory \((.+)\) Files")
            .expect("the pattern is valid")
    });
    Some(HEADING.captures(element(message, "environment_details")?[1])?[1].to_owned())
}

/// `spoken` has the ids of the calls that were shown as replies.
fn add(chat: &mut Conversation, message: &Value, spoken: &mut Vec<Value>) {
    let content = &message["content"];
    let blocks = if content.is_string() {
        &[json!({"type": "text", "text": content})]
    } else {
        content.items()
    };
    if message["role"] == "assistant" {
        chat.model(&message["modelInfo"]["id"]);
        for block in blocks {
            match SPEAKING_TOOLS.iter().find(|(tool, _)| block["name"] == *tool) {
                Some((_, argument)) => {
                    spoken.push(block["id"].clone());
                    add_spoken(chat, &block["input"], argument);
                }
                None if block["type"] == "text" => add_marked_up_reply(chat, block["text"].text()),
                None => chat.assistant(&json!([block])),
            }
        }
        return;
    }
    let (mut rest, mut blocks) = (Vec::new(), blocks.iter());
    while let Some(block) = blocks.next() {
        match result_heading(block["text"].text()) {
            _ if block["type"] == "tool_result" && spoken.contains(&block["tool_use_id"]) => {
                chat.leave_out(LossReason::Notice);
                rest.extend(
                    chat.parts(&block["content"])
                        .into_iter()
                        .filter(|part| typed_tag(part).is_some()),
                );
            }
            _ if block["type"] == "tool_result" => add_result(chat, block),
            Some((tool, output)) if SPEAKING_TOOLS.iter().any(|(name, _)| *name == tool) => {
                rest.push(output.into())
            }
            Some((tool, "")) => {
                add_output(chat, tool, blocks.next().map_or("", |next| next["text"].text()))
            }
            Some((tool, output)) => add_output(chat, tool, output),
            None => rest.extend(chat.parts(block)),
        }
    }
    match rest.iter().find_map(typed_tag) {
        Some(tag) => chat.user_within(rest, tag, &[]),
        // The extension wraps all that is typed.
        None if rest.iter().filter_map(Part::text).any(|text| text.contains(WRAPPERS[0])) => {
            chat.context(rest)
        }
        None => chat.user(rest, &WRAPPERS),
    }
}

fn typed_tag(part: &Part) -> Option<&'static str> {
    let text = part.text().filter(|text| !text.starts_with(WRAPPERS[0]))?;
    let before = |tag| element(text, tag).map(|[before, ..]| before.len());
    TYPED.into_iter().filter(|tag| before(tag).is_some()).min_by_key(|tag| before(tag))
}

fn add_result(chat: &mut Conversation, block: &Value) {
    let runs = block["content"].items();
    if !runs.iter().any(|run| run.has("result")) {
        return chat.tool_result(block);
    }
    let output =
        runs.iter().flat_map(|run| [run["result"].clone(), run["error"].clone()]).collect();
    chat.result(
        block["tool_use_id"].text(),
        &output,
        runs.iter().any(|run| run["success"] == false),
    );
}

/// When the user refuses a call, their reason is in its result.
fn add_output(chat: &mut Conversation, tool: &str, output: &str) {
    chat.push(Body::Result { id: tool.to_owned(), output: vec![output.into()], failed: false });
    if let Some([_, reason, _]) =
        element(output, "feedback").filter(|_| output.starts_with("The user "))
    {
        chat.prompt(vec![reason.trim().into()]);
    }
}

/// From `[read_file for 'a.py'] Result:`, the tool and what follows.
fn result_heading(text: &str) -> Option<(&str, &str)> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\A\[([a-z_]+)(?: .*?)?\] Result:\s*(.*)").expect("the pattern is valid")
    });
    HEADING.captures(text).map(|found| found.extract().1.into())
}

/// A call is an element at the end of the text, named in snake case, with one for each argument.
fn add_marked_up_reply(chat: &mut Conversation, text: &str) {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<([a-z_]+)>").expect("the pattern is valid"));
    let thinking = element(text, "thinking").filter(|[before, ..]| before.trim().is_empty());
    let [_, thought, text] = thinking.unwrap_or(["", "", text]);
    chat.reasoning(thought.trim());
    let closing = text.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once("</"));
    let tool = closing.map(|(_, tool)| tool).filter(|tool| tool.contains('_'));
    let Some((tool, [said, mut inside, _])) =
        tool.and_then(|tool| Some((tool, element(text, tool)?)))
    else {
        return chat.reply(text.trim());
    };
    chat.reply(said.trim());
    let (mut arguments, mut between) = (json!({}), String::new());
    while let Some(name) = OPENING.captures(inside).map(|found| found.extract::<1>().1[0])
        && let Some([before, value, rest]) = element(inside, name)
    {
        between.push_str(before);
        (arguments[name], inside) = (value.trim().into(), rest);
    }
    match SPEAKING_TOOLS.iter().find(|(name, _)| *name == tool) {
        Some((_, argument)) => add_spoken(chat, &arguments, argument),
        None => {
            let start = chat.entries.len();
            chat.call(tool, &tool.into(), &arguments);
            // A call has nothing but its arguments, so this is markup in a reply.
            if !between.trim().is_empty() || !inside.trim().is_empty() {
                chat.correct(start, |chat, _| chat.reply(text[said.len()..].trim()));
            }
        }
    }
}

/// What the model says through a tool, with the answers that it offers.
fn add_spoken(chat: &mut Conversation, arguments: &Value, argument: &str) {
    let (start, mut text) = (chat.entries.len(), arguments[argument].text().to_owned());
    chat.reply(text.clone());
    let offered = arguments.any(&["options", "follow_up"]);
    let list = if offered.is_string() { offered.parsed() } else { offered.clone() };
    let mut choices: Vec<_> =
        list.items().iter().map(|it| it.as_str().unwrap_or(it["text"].text())).collect();
    let suggested = offered.text().split_inclusive("</suggest>");
    choices.extend(suggested.filter_map(|it| Some(element(it, "suggest")?[1])));
    if !choices.is_empty() {
        text.push('\n');
        text.extend(choices.iter().flat_map(|choice| ["\n- ", choice.trim()]));
        chat.correct(start, |chat, _| chat.reply(text));
    }
}
