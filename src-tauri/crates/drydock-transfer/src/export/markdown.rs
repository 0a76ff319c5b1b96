//! Markdown. What was said keeps its formatting, but cannot add HTML, load an image, or run on into
//! what follows it.

use std::io::{self, Write};

use drydock_base::Messages;
use pulldown_cmark::{Event, Parser, Tag};

use super::document::{
    Attached, DocumentMessage, DocumentPart, DocumentStyle, Heading, inert, tool_label,
};

/// Escaping can uncover more to escape, though only in text that was made to.
const PASSES: usize = 3;
const SEQUEL: &str = "\n\n# .";

pub struct MarkdownStyle(pub &'static Messages);

impl DocumentStyle for MarkdownStyle {
    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let gap = if is_first { "" } else { "\n---\n\n" };
        writeln!(out, "{gap}# {}\n\n{}", literal(&heading.title(self.0)), literal(&heading.facts()))
    }

    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()> {
        let messages = self.0;
        let list = |attachments: &[Attached]| -> String {
            attachments
                .iter()
                .map(|it| {
                    format!("\n*{}: {}*\n", messages.text("document.attachment"), literal(&it.name))
                })
                .collect()
        };
        let block = |DocumentMessage { text, attachments }| {
            format!("{}\n{}", fenced(&text), list(&attachments))
        };
        let (label, body) = match part {
            DocumentPart::Remark(text) => return writeln!(out, "\n*{}*", literal(&text)),
            DocumentPart::Prompt(DocumentMessage { text, attachments }) => {
                return write!(
                    out,
                    "\n## {}\n\n{}\n{}",
                    messages.text("document.user"),
                    contained(&text),
                    list(&attachments)
                );
            }
            DocumentPart::Reply(DocumentMessage { text, attachments }) => {
                return write!(
                    out,
                    "\n## {}\n\n{}\n{}",
                    messages.text("document.assistant"),
                    contained(&text),
                    list(&attachments)
                );
            }
            DocumentPart::Reasoning(text) => {
                (messages.text("document.reasoning"), fenced(&text) + "\n")
            }
            DocumentPart::Summary(text) => {
                (messages.text("document.compaction"), fenced(&text) + "\n")
            }
            DocumentPart::Context { source, message } => {
                (format!("{}: {source}", messages.text("document.context")), block(message))
            }
            DocumentPart::Tool { name, arguments, result, failed, .. } => (
                tool_label(messages, &name, failed),
                format!("{}\n\n{}", fenced(&arguments), result.map(block).unwrap_or_default()),
            ),
        };
        write!(out, "\n<details><summary>")?;
        pulldown_cmark_escape::escape_html(
            pulldown_cmark_escape::IoWriter(&mut *out),
            &inert(&label),
        )?;
        writeln!(out, "</summary>\n\n{body}\n</details>")
    }
}

/// One line that shows as it is.
fn literal(line: &str) -> String {
    let escape = |c| r"\`*_[]<>#&~".contains(c).then_some('\\').into_iter().chain([c]);
    inert(line).chars().flat_map(escape).collect()
}

fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", inert(text.trim_end_matches('\n')))
}

fn contained(original: &str) -> String {
    let mut text = inert(original.trim_end());
    for _ in 0..PASSES {
        let (probe, mut active, mut open_fence) = (format!("{text}{SEQUEL}"), Vec::new(), None);
        for (event, span) in Parser::new(&probe).into_offset_iter() {
            match event {
                Event::Html(_) | Event::InlineHtml(_) => {
                    active.extend(
                        probe[span.clone()].match_indices('<').map(|(at, _)| span.start + at),
                    );
                }
                Event::Start(Tag::Image { .. }) => active.push(span.start),
                Event::Start(Tag::CodeBlock(_)) if span.end == probe.len() => {
                    open_fence = probe[span].trim_start().split(|c| c != '`' && c != '~').next();
                }
                _ => {}
            }
        }
        if active.is_empty() {
            return open_fence.map_or(text.clone(), |fence| format!("{text}\n{fence}"));
        }
        active.sort_unstable();
        let (mut escaped, mut done) = (String::new(), 0);
        for at in active {
            escaped.extend([
                &text[done..at],
                if text[at..].starts_with('<') { "&lt;" } else { "&#33;" },
            ]);
            done = at + 1;
        }
        text = escaped + &text[done..];
    }
    fenced(original)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_stays_and_nothing_else_acts() {
        let harmless = "**Bold**, `<b>` and a [link](https://example.com)\n\n```html\n<p>\n```";
        assert_eq!(contained(harmless), harmless);
        for text in [
            "a <b>c",
            "<div>\n```\n\n```\n<script>",
            "![a](https://example.com/a.png)",
            "~~~~\nopen",
            "<!-- open",
        ] {
            let page = format!("{}\n\n## Next", contained(text));
            let events: Vec<_> = Parser::new(&page).collect();
            let acts = |event: &Event| {
                matches!(
                    event,
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })
                )
            };
            assert!(!events.iter().any(acts), "{page}");
            assert!(
                matches!(events.last(), Some(Event::End(pulldown_cmark::TagEnd::Heading(_)))),
                "{page}"
            );
        }
    }
}
