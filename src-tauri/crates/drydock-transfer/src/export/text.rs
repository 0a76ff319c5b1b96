//! Plain text.

use std::io::{self, Write};

use super::document::{DocumentMessage, DocumentPart, DocumentStyle, Heading, inert, tool_label};
use super::words::DocumentWords;

pub struct TextStyle(pub &'static DocumentWords);

impl DocumentStyle for TextStyle {
    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let (gap, rule) = (if is_first { "" } else { "\n\n" }, "=".repeat(72));
        writeln!(out, "{gap}{}\n{}\n{rule}", inert(&heading.title(self.0)), inert(&heading.facts()))
    }

    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()> {
        let words = self.0;
        let period = |DocumentMessage { text, attachments }| {
            attachments
                .iter()
                .fold(text, |text, it| format!("{text}\n({}: {})", words.attachment, it.name))
        };
        let (label, body) = match part {
            DocumentPart::Prompt(message) => (words.user.to_owned(), period(message)),
            DocumentPart::Reply(message) => (words.assistant.to_owned(), period(message)),
            DocumentPart::Reasoning(text) => (words.reasoning.to_owned(), text),
            DocumentPart::Summary(text) => (words.compaction.to_owned(), text),
            DocumentPart::Context { source, message } => {
                (format!("{}: {source}", words.context), period(message))
            }
            DocumentPart::Tool { name, arguments, result, failed } => (
                tool_label(words, &name, failed),
                format!("{arguments}\n{}", result.map(period).unwrap_or_default()),
            ),
            DocumentPart::Remark(text) => return writeln!(out, "\n[{}]", inert(&text)),
        };
        writeln!(out, "\n[{}]\n{}", inert(&label), inert(body.trim_matches('\n')))
    }
}
