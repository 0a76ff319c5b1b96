//! One page that needs nothing else. It runs no script and loads nothing, whatever was said in it.

use std::io::{self, Write};

use drydock_base::Messages;
use drydock_catalogue::transcript::markdown_events;
use pulldown_cmark::{Event, Tag, TagEnd};

use super::document::{
    Attached, DocumentMessage, DocumentPart, DocumentStyle, Heading, tool_label,
};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub struct HtmlStyle(pub &'static Messages);

impl DocumentStyle for HtmlStyle {
    const EMBEDS: bool = true;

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
        let block = |DocumentMessage { text, attachments }| {
            format!("<pre>{}</pre>{}", escape(&text), list(&attachments))
        };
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
            DocumentPart::Context { source, message } => {
                (format!("{}: {source}", messages.text("document.context")), block(message))
            }
            DocumentPart::Tool { name, arguments, result, failed } => (
                tool_label(messages, &name, failed),
                format!(
                    "<pre>{}</pre>{}",
                    escape(&arguments),
                    result.map(block).unwrap_or_default()
                ),
            ),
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

/// Raw HTML shows as text, an image as a link, and a link that could start a program as its words.
fn render(markdown: &str) -> String {
    let mut is_kept = Vec::new();
    let tame = |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let is_web =
                ["https://", "http://", "mailto:"].iter().any(|start| dest_url.starts_with(start));
            is_kept.push(is_web);
            is_web.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            is_kept.pop()?.then_some(Event::End(TagEnd::Link))
        }
        other => Some(other),
    };
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, markdown_events(markdown).filter_map(tame));
    html
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reply_gets_formatting_and_web_links_and_nothing_else() {
        assert_eq!(
            super::render("*a* <b onclick=x> [c](javascript:x) ![d](https://example.com/d)"),
            "<p><em>a</em> &lt;b onclick=x&gt; c <a href=\"https://example.com/d\">d</a></p>\n"
        );
    }

    #[test]
    fn only_two_tildes_strike_out() {
        assert_eq!(
            super::render("10~20 度，水深 3~5 米，约 ~3~ 节，~~旧值~~"),
            "<p>10~20 度，水深 3~5 米，约 ~3~ 节，<del>旧值</del></p>\n"
        );
    }
}
