//! Claude Code: a tree of JSON lines for each session.

use std::collections::HashSet;
use std::io::BufRead;
use std::path::PathBuf;

use serde_json::Value;

use super::Source;
use crate::content::{element, words};
use crate::input::Input;
use crate::json::{self, Json};
use crate::machine::matching;
use crate::tree::Tree;
use crate::{Body, Conversation, Entry, Loss, Part, Result};

pub const SOURCE: Source = Source {
    name: "claude-code",
    label: "Claude Code",
    files: |machine| {
        matching(&machine.folder("CLAUDE_CONFIG_DIR", ".claude"), &["projects/*/*.jsonl"])
    },
    claims: |input| input.has_record_with(&["uuid", "parentUuid", "sessionId"]),
    read: |input, emit| {
        let mut chat = read(input)?;
        if !chat.is_subagent {
            chat.adopt(input, subagent_files(input, &chat.id), read);
        }
        emit(chat)
    },
};

pub const WRAPPERS: [&str; 8] = [
    "<local-command-",
    "<system-reminder>",
    "<ide_",
    "<task-notification>",
    "[Request interrupted",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
];
const BOOKKEEPING: [&str; 8] = [
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
    "progress",
    "permission-mode",
    "agent-name",
    "system",
    "attachment",
];

/// The lines of the main conversation, or of one subagent that is written among them.
#[derive(Default)]
struct Thread {
    tree: Tree,
    lines: Vec<Line>,
}

struct Line {
    /// One reply is spread over several lines.
    reply_id: Option<String>,
    entries: Vec<Entry>,
}

fn read(input: &Input) -> Result<Conversation> {
    let (mut main, mut sides) = (Thread::default(), Vec::<Thread>::new());
    let (mut titles, mut summaries) = ([None, None], Vec::new());
    let mut chat = input.chat(|chat, line| {
        match line["type"].text() {
            "custom-title" => titles[0] = line["customTitle"].name(),
            "ai-title" => titles[1] = line["aiTitle"].name(),
            "summary" => summaries.push(line.clone()),
            "user" | "assistant" => {}
            kind => chat.lose(Loss::UnknownRecord, (!BOOKKEEPING.contains(&kind)).into()),
        }
        if !line["uuid"].is_string() {
            return;
        }
        chat.id = line["sessionId"].text().to_owned();
        chat.folder = chat.folder.take().or(line["cwd"].name());
        let parent = line.any(&["parentUuid", "logicalParentUuid"]);
        let thread = match line["isSidechain"] == true {
            true => side_of(&mut sides, parent),
            false => &mut main,
        };
        // Resuming can write earlier lines again.
        if thread.tree.find(&line["uuid"]).is_none() {
            add(chat.at(&line["timestamp"]), &line);
            thread.tree.add(&line["uuid"], parent);
            let entries = chat.entries.drain(..).collect();
            thread.lines.push(Line { reply_id: line["message"]["id"].name(), entries });
        }
    })?;
    let summary = summaries.iter().rfind(|summary| main.tree.find(&summary["leafUuid"]).is_some());
    chat.title =
        titles.into_iter().flatten().next().or(summary.and_then(|it| it["summary"].name()));
    if main.lines.is_empty() && !sides.is_empty() {
        (main, chat.is_subagent, chat.id) =
            (sides.remove(0), true, format!("{}/{}", chat.id, input.stem()));
    }
    main.pour_into(&mut chat);
    for side in sides {
        let mut subagent = Conversation::default();
        side.pour_into(&mut subagent);
        subagent.started_at = subagent.entries.first().and_then(|entry| entry.time);
        chat.subagents.push(subagent);
    }
    Ok(chat)
}

fn side_of<'a>(sides: &'a mut Vec<Thread>, parent: &Value) -> &'a mut Thread {
    let known = sides.iter().rposition(|side| side.tree.find(parent).is_some());
    match known.or(sides.len().checked_sub(1).filter(|_| !parent.is_null())) {
        Some(at) => &mut sides[at],
        None => sides.push_mut(Thread::default()),
    }
}

fn add(chat: &mut Conversation, line: &Value) {
    let (message, attachment) = (&line["message"], &line["attachment"]);
    match line["type"].text() {
        "user" if line["isCompactSummary"] == true => chat.summary(words(&message["content"]), 0),
        "user" => {
            let parts = chat.take_results(&message["content"]);
            match line["isMeta"] == true {
                true => chat.context(parts),
                false => chat.user(parts.into_iter().map(as_typed).collect(), &WRAPPERS),
            }
        }
        // A notice of the program's own, such as of an error.
        "assistant" if message["model"] == "<synthetic>" => {
            chat.context(vec![Part::Text(words(&message["content"]))]);
        }
        "assistant" => {
            chat.model(&message["model"]);
            chat.assistant(&message["content"]);
        }
        // A prompt that is typed during a turn may be nowhere else.
        "attachment" if attachment["type"] == "queued_command" => {
            let parts = chat.parts(&attachment["prompt"]);
            match attachment["commandMode"].text() {
                "prompt" | "" => chat.user(parts, &WRAPPERS),
                _ => chat.context(parts),
            }
        }
        _ => {}
    }
}

/// A slash command, or a shell command, is stored as markup.
pub fn as_typed(part: Part) -> Part {
    let text = part.text().unwrap_or_default().trim_start();
    let inside = |tag| element(text, tag).map_or("", |[_, inside, _]| inside.trim());
    match text.split_once('>').map(|(tag, _)| tag) {
        Some("<command-name" | "<command-message") => {
            format!("{} {}", inside("command-name"), inside("command-args")).trim().into()
        }
        Some("<bash-input") => Part::Text(format!("!{}", inside("bash-input"))),
        _ => part,
    }
}

impl Thread {
    /// Parallel calls and their results hang off the live branch, beside it.
    fn pour_into(self, chat: &mut Conversation) {
        // Lines that say nothing, such as a tool's progress, may hang off any message.
        let leaf = self.lines.iter().rposition(|line| !line.entries.is_empty());
        let live: HashSet<_> = self.tree.branch(leaf).into_iter().collect();
        let replies: HashSet<_> =
            live.iter().filter_map(|at| self.lines[*at].reply_id.clone()).collect();
        let mut unanswered = HashSet::new();
        for (at, line) in self.lines.into_iter().enumerate() {
            let is_live =
                live.contains(&at) || line.reply_id.is_some_and(|id| replies.contains(&id));
            for entry in line.entries {
                if is_live && let Body::Call { id, .. } = &entry.body {
                    unanswered.insert(id.clone());
                }
                let is_answer =
                    matches!(&entry.body, Body::Result { id, .. } if unanswered.remove(id));
                match entry.body {
                    _ if is_live || is_answer => chat.entries.push(entry),
                    Body::Prompt(parts) if !parts.is_empty() => chat.lose(Loss::OtherBranch, 1),
                    Body::Reply(text) if !text.is_empty() => chat.lose(Loss::OtherBranch, 1),
                    _ => {}
                }
            }
        }
    }
}

/// In a folder named after the session, or in older releases beside it.
fn subagent_files(input: &Input, session: &str) -> Vec<PathBuf> {
    let is_own = |file: &PathBuf| {
        let file = std::io::BufReader::new(std::fs::File::open(file).ok()?);
        Some(json::parse(&file.lines().next()?.ok()?).ok()?["sessionId"] == session)
    };
    let mut files = matching(&input.near(1, ""), &["agent-*.jsonl"]);
    files.retain(|file| is_own(file) == Some(true));
    files.extend(matching(&input.near(1, input.stem()), &["subagents/**/agent-*.jsonl"]));
    files
}
