//! One page that needs nothing else. It runs no script and loads nothing, whatever was said in it.

mod formula;
mod markdown_fixes;
mod reply;
mod tool;

use std::io::{self, Write};

use drydock_base::Messages;

use self::reply::render;
use super::document::{
    Attached, DocumentMessage, DocumentPart, DocumentStyle, Heading, tool_label,
};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub struct HtmlStyle(pub &'static Messages);

impl DocumentStyle for HtmlStyle {
    const EMBEDS: bool = true;
    const SHOWS_DIFFS: bool = true;

    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let title = escape(&heading.title(self.0));
        if is_first {
            writeln!(
                out,
                "<!doctype html>\n<html lang=\"{}\">\n<meta charset=\"utf-8\">",
                self.0.language_tag
            )?;
            writeln!(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">")?;
            writeln!(out, "<meta name=\"viewport\" content=\"width=device-width\">")?;
            writeln!(out, "<title>{title}</title>\n<style>\n{}</style>", include_str!("page.css"))?;
        }
        writeln!(
            out,
            "<article>\n<header><h1>{title}</h1><p>{}</p></header>",
            escape(&heading.facts())
        )
    }

    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()> {
        let messages = self.0;
        let (label, body) = match part {
            DocumentPart::Remark(text) => {
                return writeln!(out, "<p class=\"remark\">{}</p>", escape(&text));
            }
            DocumentPart::Prompt(DocumentMessage { text, attachments }) => {
                let (label, attachments, text) =
                    (messages.text("document.user"), list(&attachments), escape(&text));
                return writeln!(
                    out,
                    "<section class=\"prompt\" aria-label=\"{label}\">{attachments}<p>{text}</p></section>"
                );
            }
            DocumentPart::Reply(DocumentMessage { text, attachments }) => {
                let (label, attachments, text) =
                    (messages.text("document.assistant"), list(&attachments), render(&text));
                return writeln!(
                    out,
                    "<section aria-label=\"{label}\">{text}{attachments}</section>"
                );
            }
            DocumentPart::Reasoning(text) => (messages.text("document.reasoning"), render(&text)),
            DocumentPart::Summary(text) => (messages.text("document.compaction"), render(&text)),
            DocumentPart::Context { source, message } => (
                format!("{}: {source}", messages.text("document.context")),
                code_block("", &escape(&message.text)) + &list(&message.attachments),
            ),
            DocumentPart::Tool { name, arguments, diffs, result, failed } => {
                let mut body: String = diffs.iter().map(tool::diff).collect();
                if diffs.is_empty() {
                    body = tool::input(messages, &name, &arguments);
                }
                if let Some(DocumentMessage { text, attachments }) = result {
                    body += &(tool::output(messages, &text) + &list(&attachments));
                }
                (tool_label(messages, &name, failed), body)
            }
        };
        writeln!(out, "<details><summary>{}</summary>{body}</details>", escape(&label))
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "</article>")
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "</html>")
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    pulldown_cmark_escape::escape_html(&mut escaped, text).expect("a string takes any text");
    escaped
}

fn list(attachments: &[Attached]) -> String {
    let show = |Attached { name, image, .. }: &Attached| match image {
        Some(url) => format!("<img src=\"{url}\" alt=\"{}\">", escape(name)),
        None => format!("<span class=\"file\">{}</span>", escape(name)),
    };
    attachments.iter().map(show).collect()
}

/// `html` is escaped already. A browser drops the line break that follows `<pre>`, and `<code>` keeps it.
fn code_block(label: &str, html: &str) -> String {
    format!("<pre data-label=\"{}\"><code>{html}</code></pre>", escape(label))
}
