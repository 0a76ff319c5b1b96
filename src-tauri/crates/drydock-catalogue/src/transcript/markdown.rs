//! A reply's Markdown, read as the window reads it.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

/// Each with the offset at which its element starts. Only two tildes strike text out: one is a range,
/// as in `10~20`, or a home folder.
fn located_events(markdown: &str) -> impl Iterator<Item = (Event<'_>, usize)> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(markdown, options).into_offset_iter().map(|(event, span)| match event {
        Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)
            if !markdown[span.start..].starts_with("~~") =>
        {
            (Event::Text("~".into()), span.start)
        }
        event => (event, span.start),
    })
}

/// The words that a reader sees, so that a phrase is found across emphasis, code and links. The
/// addresses of links come last.
pub fn shown_text(markdown: &str) -> String {
    if !markdown.contains(['*', '_', '`', '~', '[', '\\', '&']) {
        return markdown.to_owned();
    }
    let (mut shown, mut addresses) = (String::with_capacity(markdown.len()), String::new());
    for (event, start) in located_events(markdown) {
        let (before, source) = markdown.split_at(start);
        match event {
            Event::Text(text)
                if text.bytes().all(|it| it == b'*') && is_bold_beside_chinese(before, source) => {}
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                shown.push_str(&text);
            }
            // `__init__` and `a*b*c` are emphasis by accident, and are sought as they were written.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_dunder(source) => {
                shown.push_str("__");
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if before.ends_with(|letter: char| letter.is_ascii_alphanumeric())
                    && !source.starts_with("**") =>
            {
                shown.push('*');
            }
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) if !matches!(link_type, LinkType::Autolink | LinkType::Email) => {
                addresses.extend(["\n", &dest_url]);
            }
            Event::End(
                TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Strikethrough
                | TagEnd::Link
                | TagEnd::Image,
            ) => {}
            Event::SoftBreak
            | Event::HardBreak
            | Event::Start(Tag::List(_) | Tag::CodeBlock(_) | Tag::BlockQuote(_))
            | Event::End(_)
                if !shown.is_empty() && !shown.ends_with('\n') =>
            {
                shown.push('\n');
            }
            _ => {}
        }
    }
    shown.truncate(shown.trim_end().len());
    shown + &addresses
}

/// CommonMark leaves the marks of `**注意：**这里` in the text, and the window does not. They are where
/// `before` ends and `after` starts.
fn is_bold_beside_chinese(before: &str, after: &str) -> bool {
    let marks = |letters: &mut dyn Iterator<Item = char>| {
        letters.take(3).take_while(|it| *it == '*').count()
    };
    let (left, right) = (marks(&mut before.chars().rev()), marks(&mut after.chars()));
    let is_wide = |letter: char| !letter.is_ascii();
    left + right == 2
        && (before[..before.len() - left].ends_with(is_wide) || after[right..].starts_with(is_wide))
}

fn is_dunder(source: &str) -> bool {
    source.strip_prefix("__").is_some_and(|name| {
        let end = name.find(|letter: char| !letter.is_ascii_lowercase() && letter != '_');
        name[..end.unwrap_or(name.len())].ends_with("__")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_marks_part_no_words() {
        for (markdown, shown) in [
            ("留意**浅滩**。", "留意浅滩。"),
            ("**注意：**这里 2 ** 3", "注意：这里 2 ** 3"),
            ("mind *the* `shoal`, ~~not~~ the __deep end__", "mind the shoal, not the deep end"),
            ("见[海图](https://example.com/a)上", "见海图上\nhttps://example.com/a"),
            (r"tide\_table &amp; <b>", "tide_table & <b>"),
            ("call __init__ with a*b*c", "call __init__ with a*b*c"),
            ("10~20 度，~3~ 米", "10~20 度，~3~ 米"),
            ("- **one**\n  - two\n\n```c\na **b** c\n```\nend", "one\ntwo\na **b** c\nend"),
        ] {
            assert_eq!(shown_text(markdown), shown);
        }
    }
}
