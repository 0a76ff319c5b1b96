//! Plain text.

use std::io::{self, Write};

use super::document::{Heading, Message, Part, Style, inert, tool_label};
use super::words::Words;

pub struct Text(pub &'static Words);

impl Style for Text {
    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let (gap, rule) = (if is_first { "" } else { "\n\n" }, "=".repeat(72));
        writeln!(out, "{gap}{}\n{}\n{rule}", inert(&heading.title(self.0)), inert(&heading.facts()))
    }

    fn add(&mut self, out: &mut dyn Write, part: Part) -> io::Result<()> {
        let words = self.0;
        let spell = |Message { text, attachments }| {
            attachments
                .iter()
                .fold(text, |text, it| format!("{text}\n({}: {})", words.attachment, it.name))
        };
        let (label, body) = match part {
            Part::Prompt(message) => (words.user.to_owned(), spell(message)),
            Part::Reply(message) => (words.assistant.to_owned(), spell(message)),
            Part::Reasoning(text) => (words.reasoning.to_owned(), text),
            Part::Summary(text) => (words.compaction.to_owned(), text),
            Part::Context { source, message } => {
                (format!("{}: {source}", words.context), spell(message))
            }
            Part::Tool { name, arguments, result, failed } => (
                tool_label(words, &name, failed),
                format!("{arguments}\n{}", result.map(spell).unwrap_or_default()),
            ),
            Part::Remark(text) => return writeln!(out, "\n[{}]", inert(&text)),
        };
        writeln!(out, "\n[{}]\n{}", inert(&label), inert(body.trim_matches('\n')))
    }
}
