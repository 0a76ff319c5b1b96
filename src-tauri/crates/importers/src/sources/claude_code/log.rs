//! Sorts the lines of one file of Claude Code's into its conversation and its subagents.

use std::collections::VecDeque;

use serde_json::Value;

use super::message;
use crate::content::words;
use crate::json::ChatJson;
use crate::thread::{Line, LineRole, Thread};
use crate::{Body, Conversation, LossReason};

/// The leaf that a `last-prompt` line names straight after the first prompt that follows a rewind.
const REWOUND: &str = "00000000-0000-0000-0000-000000000000";
const CONTINUE: &str = "Continue from where you left off.";
/// How many queued prompts are looked for in later lines.
const MAX_QUEUED: usize = 32;

#[derive(Default)]
pub struct ClaudeLog {
    main: Thread,
    /// Subagents that are written among the main lines.
    sides: Vec<Thread>,
    /// The user's, and the model's.
    titles: [Option<String>; 2],
    /// Titles of older releases, each with the last line that it is about.
    summaries: Vec<(Value, Option<String>)>,
    /// What the summary that comes next stands for.
    compaction: Option<LineRole>,
    /// The lines of prompts that were queued, and that no later line has yet.
    queued: VecDeque<usize>,
}

impl ClaudeLog {
    pub fn add(&mut self, chat: &mut Conversation, line: &Value) {
        match line["type"].text() {
            "custom-title" => self.titles[0] = line["customTitle"].name(),
            "ai-title" => self.titles[1] = line["aiTitle"].name(),
            "summary" => self.summaries.push((line["leafUuid"].clone(), line["summary"].name())),
            "queue-operation" if line["operation"] == "enqueue" => return self.queue(chat, line),
            "last-prompt" if line["explicit"] == true && line["leafUuid"] == REWOUND => {
                let last = self.main.lines.iter_mut().rfind(|line| !line.entries.is_empty());
                if let Some(prompt) = last.filter(|line| line.role == LineRole::Prompt) {
                    prompt.role = LineRole::PromptAfterRewind;
                }
            }
            "user" | "assistant" => return self.add_to_thread(chat, line),
            _ if line["uuid"].is_string() => return self.add_to_thread(chat, line),
            _ => return message::add(chat, line),
        }
        chat.leave_out(LossReason::Bookkeeping);
    }

    pub fn has(&self, id: &Value) -> bool {
        let mut threads = [&self.main].into_iter().chain(self.sides.iter().rev());
        threads.any(|thread| thread.tree.find(id).is_some())
    }

    fn add_to_thread(&mut self, chat: &mut Conversation, line: &Value) {
        chat.id = line["sessionId"].name().unwrap_or(std::mem::take(&mut chat.id));
        chat.folder = chat.folder.take().or(line["cwd"].name());
        chat.is_continuation |= line["sessionKind"] == "bg";
        let parent = line.any(&["parentUuid", "logicalParentUuid"]);
        let is_side = line["isSidechain"] == true;
        let thread = if is_side { side_of(&mut self.sides, parent) } else { &mut self.main };
        // Resuming can write earlier lines again.
        if thread.tree.find(&line["uuid"]).is_some_and(|at| is_repeat(&thread.lines[at], line)) {
            return chat.leave_out(LossReason::Repeat);
        }
        message::add(chat.at(&line["timestamp"]), line);
        let mut taken = Line::take_from(chat);
        if chat.first_message.is_none() && !taken.entries.is_empty() {
            chat.first_message = line["uuid"].name();
        }
        if line["subtype"] == "compact_boundary" {
            self.compaction = compaction(thread, line);
        }
        taken.role = if line["isCompactSummary"] == true {
            self.compaction.take().unwrap_or_default()
        } else {
            role_of(line, taken.role)
        };
        thread.tree.add(&line["uuid"], parent);
        thread.lines.push(taken);
        if !is_side {
            self.drop_delivered(chat);
        }
    }

    /// A prompt that is typed during a turn, and then taken back, is in no other line.
    fn queue(&mut self, chat: &mut Conversation, line: &Value) {
        let text = words(&line["content"]);
        // Notifications come again in another form.
        if message::typed_in(&text).trim().is_empty() {
            return chat.leave_out(LossReason::Bookkeeping);
        }
        chat.at(&line["timestamp"]).prompt(vec![text.trim().into()]);
        if self.queued.len() == MAX_QUEUED {
            self.queued.pop_front();
        }
        self.queued.push_back(self.main.lines.len());
        self.main.tree.add(&Value::Null, &Value::Null);
        let taken = Line::take_from(chat);
        self.main.lines.push(Line { role: LineRole::Other, is_abandoned: true, ..taken });
    }

    /// Empties the line of each queued prompt that the newest line has.
    fn drop_delivered(&mut self, chat: &mut Conversation) {
        let Some((newest, earlier)) = self.main.lines.split_last_mut() else { return };
        let is_in_users_slot = |body: &&Body| matches!(body, Body::Prompt(_) | Body::Context(_));
        let has = |queued: &str| {
            newest
                .bodies()
                .filter(is_in_users_slot)
                .flat_map(Body::texts)
                // Several are sent as one message, each on lines of its own.
                .any(|it| format!("\n{}\n", it.trim()).contains(&format!("\n{queued}\n")))
        };
        self.queued.retain(|at| {
            let is_delivered = earlier[*at].bodies().flat_map(Body::texts).all(has);
            if is_delivered {
                earlier[*at].entries.clear();
                chat.account.recount(LossReason::Repeat);
            }
            !is_delivered
        });
    }

    /// `file_stem` names a subagent that has a file to itself.
    pub fn add_to(mut self, chat: &mut Conversation, file_stem: &str) {
        let summary = self.summaries.into_iter().rfind(|it| self.main.tree.find(&it.0).is_some());
        chat.title = self.titles.into_iter().flatten().next().or(summary.and_then(|it| it.1));
        if self.main.lines.is_empty() && !self.sides.is_empty() {
            self.main = self.sides.remove(0);
            (chat.is_subagent, chat.id) = (true, format!("{}/{file_stem}", chat.id));
        }
        self.main.abandon_rewound();
        self.main.add_to(chat);
        for side in self.sides {
            let subagent = chat.subagents.push_mut(Conversation::default());
            side.add_to(subagent);
            subagent.started_at = subagent.entries.first().and_then(|entry| entry.time);
        }
    }
}

fn side_of<'a>(sides: &'a mut Vec<Thread>, parent: &Value) -> &'a mut Thread {
    let known = sides.iter().rposition(|side| side.tree.find(parent).is_some());
    match known.or(sides.len().checked_sub(1).filter(|_| !parent.is_null())) {
        Some(at) => &mut sides[at],
        None => sides.push_mut(Thread::default()),
    }
}

/// Whether `line` has no prompt or reply that `known` lacks.
fn is_repeat(known: &Line, line: &Value) -> bool {
    let mut again = Conversation::default();
    message::add(&mut again, line);
    let mut messages = again.entries.iter().map(|entry| &entry.body).filter(|it| it.is_message());
    messages.all(|message| known.bodies().any(|body| body == message))
}

/// `usual` is the role that its entries give it.
fn role_of(line: &Value, usual: LineRole) -> LineRole {
    let text = || words(&line["message"]["content"]);
    let is_caveat = || text().starts_with("<local-command-caveat>");
    match line["type"].text() {
        // These are written late, so a retry that hangs off one has a stale place.
        "progress" => LineRole::Other,
        "system" if line["subtype"] == "api_error" => LineRole::Other,
        "attachment" if usual == LineRole::Prompt => LineRole::Other,
        "user" if line["isMeta"] == true && is_caveat() => LineRole::Filler,
        // Claude Code types this itself when it resumes.
        "user" if usual == LineRole::Prompt && text() == CONTINUE => LineRole::Other,
        _ => usual,
    }
}

/// A compaction may spare the newest messages. "Summarize from here" spares the oldest, and
/// anchors them to the boundary itself.
fn compaction(thread: &Thread, boundary: &Value) -> Option<LineRole> {
    let (segment, listed) = (
        &boundary["compactMetadata"]["preservedSegment"],
        &boundary["compactMetadata"]["preservedMessages"],
    );
    let spared = listed["uuids"].items().iter().chain([&segment["headUuid"], &segment["tailUuid"]]);
    let spared = spared.filter_map(|id| thread.tree.find(id));
    if [segment, listed].iter().any(|it| it["anchorUuid"] == boundary["uuid"]) {
        spared.max().map(LineRole::SummaryAfter)
    } else {
        spared.min().map(LineRole::SummaryBefore)
    }
}
