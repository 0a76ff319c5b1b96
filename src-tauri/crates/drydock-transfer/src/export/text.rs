//! Plain text.

use std::io::{self, Write};

use drydock_base::Messages;

use super::document::{DocumentMessage, DocumentPart, DocumentStyle, Heading, inert, tool_label};

pub struct TextStyle(pub &'static Messages);

impl DocumentStyle for TextStyle {
    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let (gap, rule) = (if is_first { "" } else { "\n\n" }, "=".repeat(72));
        writeln!(out, "{gap}{}\n{}\n{rule}", inert(&heading.title(self.0)), inert(&heading.facts()))
    }

    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()> {
        let messages = self.0;
        let period = |DocumentMessage { text, attachments }| {
            attachments.iter().fold(text, |text, it| {
                format!("{text}\n({}: {})", messages.text("document.attachment"), it.name)
            })
        };
        let (label, body) = match part {
            DocumentPart::Prompt(message) => (messages.text("document.user"), period(message)),
            DocumentPart::Reply(message) => (messages.text("document.assistant"), period(message)),
            DocumentPart::Reasoning(text) => (messages.text("document.reasoning"), text),
            DocumentPart::Summary(text) => (messages.text("document.compaction"), text),
            DocumentPart::Context { source, message } => {
                (format!("{}: {source}", messages.text("document.context")), period(message))
            }
            DocumentPart::Tool { name, arguments, result, failed, .. } => (
                tool_label(messages, &name, failed),
                format!("{arguments}\n{}", result.map(period).unwrap_or_default()),
            ),
            DocumentPart::Remark(text) => return writeln!(out, "\n[{}]", inert(&text)),
        };
        writeln!(out, "\n[{}]\n{}", inert(&label), inert(body.trim_matches('\n')))
    }
}
