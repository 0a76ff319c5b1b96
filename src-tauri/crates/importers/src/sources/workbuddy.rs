//! WorkBuddy and CodeBuddy: a log of items for each session.

use serde_json::Value;

use super::Source;
use super::claude_code::message::{WRAPPERS, as_typed, typed_in};
use crate::content::words;
use crate::injected::is_wrapped;
use crate::input::Input;
use crate::json::ChatJson;
use crate::machine::matching;
use crate::thread::{Line, Thread};
use crate::{Conversation, LossReason, Result};

pub const SOURCE: Source = Source {
    name: "workbuddy",
    label: "WorkBuddy",
    files: |machine| {
        matching(&machine.home, &[".workbuddy/projects/*/*.jsonl", ".codebuddy/projects/*/*.jsonl"])
    },
    claims: |input| input.has_record_with(&["type", "role", "sessionId", "content"]),
    read: |input, emit| {
        let mut chat = read(input)?;
        chat.adopt(input, matching(&input.near(1, input.stem()), &["subagents/*.jsonl"]), read);
        emit(chat)
    },
};

fn read(input: &Input) -> Result<Conversation> {
    let (mut titles, mut thread) = ([None, None], Thread::default());
    let mut chat = input.chat(|chat, line| {
        chat.id = line["sessionId"].name().unwrap_or(std::mem::take(&mut chat.id));
        chat.folder = chat.folder.take().or(line["cwd"].name());
        match line["type"].text() {
            "custom-title" => titles[0] = line["customTitle"].name(),
            "ai-title" => titles[1] = line["aiTitle"].name(),
            kind => add(chat.at(&line["timestamp"]), kind, line),
        }
        if line["type"].text().ends_with("-title") {
            chat.leave_out(LossReason::Bookkeeping);
        }
        thread.tree.add(&line["id"], &line["parentId"]);
        thread.lines.push(Line::take_from(chat));
    })?;
    thread.abandon_rewound();
    thread.add_to(&mut chat);
    chat.title = titles.into_iter().flatten().next();
    chat.is_subagent = input.near(1, "").ends_with("subagents");
    if chat.is_subagent {
        chat.id = format!("{}/{}", chat.id, input.stem());
    }
    Ok(chat)
}

fn add(chat: &mut Conversation, kind: &str, line: &Value) {
    let is_flagged = |flags: [&str; 2]| {
        flags.iter().any(|flag| line[flag] == true || line["providerData"][flag] == true)
    };
    match (kind, line["role"].text()) {
        ("message", "user") => {
            let (start, parts) = (chat.entries.len(), chat.parts(&line["content"]));
            if is_flagged(["skipRun", "isMeta"]) {
                chat.context(parts)
            } else {
                chat.user_within(parts.into_iter().map(as_typed).collect(), "user_query", &WRAPPERS)
            }
            let text = words(&line["content"]);
            if is_wrapped(&text, &["<conversation_history_summary>", "<cb_summary>"]) {
                chat.correct(start, |chat, _| chat.summary(text, 0));
            } else {
                chat.separate_injected(start, typed_in);
            }
        }
        ("message", "assistant") => {
            chat.model(&line["providerData"]["model"]);
            chat.assistant(&line["content"]);
        }
        ("reasoning", _) => {
            let texts = [&line["rawContent"], &line["content"]].map(words);
            chat.reasoning(texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default());
        }
        ("function_call", _) if is_flagged(["isPartialAborted", "discard"]) => {
            chat.leave_out(LossReason::Bookkeeping)
        }
        ("function_call", _) => chat.call(line["callId"].text(), &line["name"], &line["arguments"]),
        ("function_call_result", _) => {
            chat.result(
                line["callId"].text(),
                &line["output"],
                !matches!(line["status"].text(), "completed" | ""),
            );
        }
        ("message", "system" | "developer") => chat.leave_out(LossReason::Instructions),
        ("file-history-snapshot" | "summary" | "topic", _) => {
            chat.leave_out(LossReason::Bookkeeping)
        }
        _ => chat.lose(LossReason::UnknownRecord, 1),
    }
}
