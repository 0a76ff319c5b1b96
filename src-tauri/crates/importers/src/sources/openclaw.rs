//! OpenClaw: a tree of Pi's entries for each session, in a database or in older releases as JSON lines.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Source;
use super::pi::entry;
use crate::injected::is_wrapped;
use crate::input::{ChatDatabase, name_of};
use crate::json::ChatJson;
use crate::machine::matching;
use crate::thread::Thread;
use crate::{Body, Conversation, Original, Part, Result, Sink};

pub const SOURCE: Source = Source {
    name: "openclaw",
    label: "OpenClaw",
    files: |machine| {
        let usual = machine.folder("OPENCLAW_HOME", "").join(".openclaw");
        let folder = machine.variable("OPENCLAW_STATE_DIR").unwrap_or(usual);
        let mut files = matching(
            &folder,
            &["agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*"],
        );
        files.retain(|file| !name_of(file).contains(".checkpoint."));
        files
    },
    claims: |input| input.has_table("transcript_events") || entry::is_header(input.first()),
    read: |input, emit| match &input.database {
        Some(database) => read_database(database, emit),
        None => {
            let mut log = OpenClawLog::default();
            let mut chat = input.chat(|chat, entry| log.add(chat, entry))?;
            log.add_to(&mut chat, &[]);
            emit(chat)
        }
    },
};

/// How the messages start that OpenClaw itself writes in the user's slot.
const INJECTED: [&str; 11] = [
    "[OpenClaw ",
    "Read HEARTBEAT.md if it exists",
    "[cron:",
    "[System Message]",
    "[Inter-session message]",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
    "A new session was started via /new or /reset",
    "A scheduled reminder has been triggered",
    "An async command you ran earlier has completed",
    "Pre-compaction memory flush",
    "OpenClaw runtime context",
];

fn read_database(database: &ChatDatabase, emit: Sink) -> Result {
    // Only the events are sure to be there.
    let optional = |query, key: &Value| database.rows(query, [key.text()]).unwrap_or_default();
    let read = |id: &Value, window: &Value| -> Result<Conversation> {
        let rows = database.rows(
            "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq",
            [id.text()],
        )?;
        let active = optional(
            "SELECT * FROM session_transcript_active_events WHERE session_id = ? ORDER BY active_position",
            id,
        );
        let place = |active: &Value| {
            rows.binary_search_by_key(&active["event_seq"].as_i64(), |row| row["seq"].as_i64()).ok()
        };
        let mut chat = Conversation::default();
        let (mut log, mut texts) = (OpenClawLog::default(), Vec::new());
        for row in &rows {
            let entry = row.any(&["event_json", "event_zstd"]).parsed();
            chat.record(&entry, |chat| log.add(chat, &entry));
            texts.push(entry.to_string());
        }
        log.add_to(&mut chat, &active.iter().filter_map(place).collect::<Vec<_>>());
        let node =
            optional("SELECT * FROM session_nodes WHERE session_key = ?", &window["session_key"])
                .pop()
                .unwrap_or_default();
        (chat.id, chat.title) = (id.plain(), node.any(&["label", "display_name"]).name());
        chat.original = Some(Original::Records(format!("[{}]", texts.join(","))));
        Ok(chat)
    };
    for row in database.rows("SELECT DISTINCT session_id FROM transcript_events", [])? {
        let window =
            optional("SELECT * FROM session_windows WHERE session_id = ?", &row["session_id"])
                .pop()
                .unwrap_or_default();
        let mut chat = read(&row["session_id"], &window)?;
        chat.is_subagent = window["spawned_by"].is_string();
        let children = "SELECT child.* FROM session_windows AS child, session_nodes AS parent
            WHERE child.spawned_by = parent.session_key AND parent.current_session_id = ?";
        for child in optional(children, &row["session_id"]) {
            chat.subagents.push(read(&child["session_id"], &child)?);
        }
        emit(chat)?;
    }
    Ok(())
}

#[derive(Default)]
struct OpenClawLog {
    thread: Thread,
    /// The last line that has the message with each role and time.
    stamps: HashMap<(String, i64), usize>,
    /// The lines whose messages a later line has again.
    rewritten: Vec<usize>,
}

impl OpenClawLog {
    fn add(&mut self, chat: &mut Conversation, entry: &Value) {
        let (at, message) = (self.thread.lines.len(), &entry["message"]);
        let line = entry::read(chat, &self.thread, entry, add_prompt);
        if let Some(time) = message["timestamp"].time() {
            let earlier = self.stamps.insert((message["role"].plain(), time), at);
            let says_same = |it: &usize| {
                self.thread.lines[*it].bodies().filter(is_said).eq(line.bodies().filter(is_said))
            };
            self.rewritten.extend(earlier.filter(says_same));
        }
        // The first format had no tree.
        match entry.get("parentId") {
            Some(parent) => self.thread.tree.add(&entry["id"], parent),
            None => self.thread.tree.add_next(&entry["id"]),
        }
        self.thread.lines.push(line);
    }

    /// `active` is the live branch, if the source lists it.
    fn add_to(mut self, chat: &mut Conversation, active: &[usize]) {
        let leaf = active.last().copied().or(self.thread.tree.last());
        let mut is_live = vec![false; self.thread.lines.len()];
        self.thread.tree.branch(leaf).iter().chain(active).for_each(|at| is_live[*at] = true);
        if active.is_empty() {
            self.thread.abandon_rewound();
            // To shorten a result, OpenClaw forks there and writes all that followed it again.
            for at in self.rewritten.into_iter().filter(|at| !is_live[*at]) {
                self.thread.lines[at].is_abandoned = true;
            }
        } else {
            self.thread.abandon_forks_off(&is_live);
        }
        self.thread.add_to(chat);
    }
}

fn is_said(body: &&Body) -> bool {
    body.is_message()
}

fn add_prompt(chat: &mut Conversation, message: &Value) {
    let (mut injected, mut typed) = (Vec::new(), Vec::new());
    for part in chat.parts(&message["content"]) {
        match part.text().map(unwrap_channel) {
            Some((preamble, text)) => {
                injected.push(Part::from(preamble));
                typed.push(text.into());
            }
            None => typed.push(part),
        }
    }
    let start = chat.entries.len();
    chat.context(injected);
    chat.prompt(typed);
    match message["provenance"]["kind"].text() {
        "inter_session" | "internal_system" => chat.separate_injected(start, |_| ""),
        _ => chat.separate_injected(start, typed_in),
    }
}

/// Events come as lines before the prompt, and any message may start with its time.
fn typed_in(text: &str) -> &str {
    static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
        let events = r"(?:System(?: \(untrusted\))?: \[[^\n]*(?:\n+|\z))*";
        let time = r"(?:\[\w{3} \d{4}-\d\d-\d\d [^\]\n]*\] )?";
        Regex::new(&format!(r"\A({events}){time}")).expect("the pattern is valid")
    });
    let Some(preamble) = PREAMBLE.captures(text) else { return text };
    if is_wrapped(&text[preamble[0].len()..], &INJECTED) {
        return "";
    }
    let rest = &text[preamble[1].len()..];
    &rest[unwrap_channel(rest).0.len()..]
}

/// A prompt from a chat channel has details of its sender before it, and its id after.
fn unwrap_channel(text: &str) -> (&str, &str) {
    static WRAPPED: LazyLock<Regex> = LazyLock::new(|| {
        let preamble = r"(?:[^\n]*\(untrusted[^\n]*\):\n```json\n.*?\n```\s*)*";
        Regex::new(&format!(r"(?s)\A({preamble})(.*?)(?:\s*\[message_id: [^\]\n]*\])?\z"))
            .expect("the pattern is valid")
    });
    WRAPPED.captures(text).map_or(("", text), |found| found.extract().1.into())
}
