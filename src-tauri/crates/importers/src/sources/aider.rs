//! Aider: one Markdown file for each project, with a section for each launch.

use serde_json::json;

use super::Source;
use crate::content::element;
use crate::input::Input;
use crate::{Body, Conversation, LossReason, Machine, Original, Result, Sink};

pub const SOURCE: Source = Source {
    name: "aider",
    label: "Aider",
    files: |machine| {
        let chosen = machine.variable("AIDER_CHAT_HISTORY_FILE").filter(|file| file.is_file());
        chosen.into_iter().chain(Machine::chat_file_in(&machine.home)).collect()
    },
    claims: |input| input.opening.lines().any(|line| line.starts_with(START)),
    read,
};

const START: &str = "# aider chat started at ";
const THINKING: &str = "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b";
/// These commands carry a prompt.
const MODES: [&str; 4] = ["/ask ", "/code ", "/architect ", "/context "];

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    User,
    Aider,
    Model,
}

fn read(input: &Input, emit: Sink) -> Result {
    let text = input.text()?;
    crate::limits::check_records(text.lines().count())?;
    let lines: Vec<_> = text.lines().collect();
    // Aider ends its own and the user's lines in two spaces, unless an editor has trimmed them.
    let is_trimmed = !lines.iter().any(|line| line.starts_with("#### ") && line.ends_with("  "));
    let folder = std::path::absolute(input.near(1, "."))
        .ok()
        .and_then(|it| Some(it.to_str()?.trim_end_matches('/').to_owned()));
    for section in lines.chunk_by(|_, next| !next.starts_with(START)) {
        let Some(started) = section[0].strip_prefix(START).map(str::trim) else { continue };
        let mut chat = Conversation::default();
        let local = started
            .parse::<jiff::civil::DateTime>()
            .and_then(|it| it.to_zoned_datetime(jiff::tz::TimeZone::system()));
        chat.at(&json!(local.ok().map(|time| time.timestamp().as_millisecond())));
        for (speaker, text) in passages(&section[1..], is_trimmed) {
            chat.record(&json!(text), |chat| add(chat, speaker, text.trim()));
        }
        (chat.id, chat.folder) = (started.replace(' ', "T"), folder.clone());
        chat.original = Some(Original::Records(json!(section.join("\n")).to_string()));
        emit(chat)?;
    }
    Ok(())
}

fn passages(lines: &[&str], is_trimmed: bool) -> Vec<(Speaker, String)> {
    let (mut passages, mut in_fence) = (Vec::<(_, String)>::new(), false);
    for line in lines {
        let is_own = if is_trimmed { !in_fence } else { line.ends_with("  ") };
        let after = |mark: &str| {
            let rest = line.trim_end().strip_prefix(mark).filter(|_| is_own)?;
            rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
        };
        let (speaker, text) = match (after("####"), after(">")) {
            (Some(text), _) => (Speaker::User, text),
            (_, Some(text)) => (Speaker::Aider, text),
            _ => (Speaker::Model, *line),
        };
        in_fence ^= speaker == Speaker::Model && line.trim_start().starts_with("```");
        match passages.last_mut().filter(|(last, _)| *last == speaker) {
            Some((_, passage)) => passage.extend(["\n", text]),
            None => passages.push((speaker, text.to_owned())),
        }
    }
    passages
}

/// Aider's notices are left out: they hold its command line, and so perhaps a key.
fn add(chat: &mut Conversation, speaker: Speaker, text: &str) {
    match speaker {
        Speaker::User => {
            let prompt = MODES.iter().find_map(|mode| text.strip_prefix(mode)).unwrap_or(text);
            let prompt = Body::Prompt(vec![prompt.trim().into()]);
            let is_command =
                text.starts_with(['/', '!']) && !MODES.iter().any(|mode| text.starts_with(mode));
            // The prompt of such a command is logged again.
            if is_command {
                chat.leave_out(LossReason::Notice);
            } else if chat.entries.last().is_some_and(|last| last.body == prompt) {
                chat.leave_out(LossReason::Repeat);
            } else {
                chat.push(prompt);
            }
        }
        Speaker::Model => {
            let [before, thought, after] = element(text, THINKING).unwrap_or(["", "", text]);
            chat.reasoning(thought.trim());
            chat.reply([before, after].concat().trim());
        }
        Speaker::Aider => chat.leave_out(LossReason::Notice),
    }
}
