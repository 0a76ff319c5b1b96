//! A heuristic: it knows the phrases in which people decide things and lay down rules, in English
//! and Chinese, and would rather miss a note than offer a wrong one.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use drydock_base::api::NoteKind;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

const SENTENCE_BYTES: RangeInclusive<usize> = 15..=400;
const SNIPPET_LINES: RangeInclusive<usize> = 2..=40;
/// A longer message is something that was pasted, not something that the user says.
const MOST_PROMPT_BYTES: usize = 8000;
const NOT_CODE: [&str; 9] =
    ["text", "txt", "plaintext", "log", "console", "output", "diff", "markdown", "md"];

fn pattern(alternatives: &str) -> Regex {
    Regex::new(&format!("(?xi){alternatives}")).expect("the pattern is valid")
}

static DECISION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^decision\s*: | \b(we|i)(['’]ve|\ have)?\ (decided|agreed|settled\ on|chose)\b
        | \b(let['’]s|we['’]ll|we\ will|we['’]re\ going\ to)\ (go\ with|stick\ (with|to)|switch\ to|adopt|standardi[sz]e\ on)\b
        | ^(决定|决策|结论)\s*[:：] | (我们?|最终|已经?|团队)(决定|选定|确定)(了|使用|采用|用|改|不|把|将|放弃)
        | ^(那|那就|就)?决定(使用|采用|用|改)",
    )
});
/// From the model, these would be what it is about to do next.
static USERS_DECISION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(let['’]s|we['’]ll|we\ will)\ use\b | ^(好的?[，,]\s*)?(我们|那|那么)就?(采用|改用|使用|选用|用)",
    )
});
static CONVENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(convention|rule|约定|规范|规则)\s*[:：]
        | ^((please|also|and|but|remember)[,:]?\ )*(always|never|don['’]t\ ever|do\ not\ ever|prefer)\ \w
        | \b(from\ now\ on|going\ forward|our\ convention\ is|(we|must|should)\ (always|never)\ [a-z]*[^d\W]\b)
        | 一律 | 禁止 | 统一(使用|用|采用) | (始终|永远|总是)(要|使用|用|不要) | 必须(使用|用|加|写|先|有|通过)
        | (以后|今后|从现在起|从现在开始)[，,]?\s*(都|请|不要|别|一定|所有|只)",
    )
});
/// A question, a guess or a figure of speech settles nothing.
static UNSETTLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[?？:：]$ | [吗呢][。！]?$ | ^(if|should|shall|whether)\b | \bnever\ ?mind\b
        | \b(maybe|perhaps|might|not\ sure|(haven['’]t|not\ yet)\ decided)\b
        | 可能 | 也许 | 或许 | 是否 | 要不要 | ^如果 | 还没(有)?(决定|确定) | 被禁止",
    )
});
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r".+?([.!?]+(\s|$)|[。！？]+|$)"));

/// The notes in one message, as Markdown.
pub fn notes_in(message: &str, is_users: bool) -> Vec<(NoteKind, String)> {
    let mut notes = Vec::new();
    if is_users && message.len() > MOST_PROMPT_BYTES {
        return notes;
    }
    // `lead` is the last sentence before a block of code, which says what that is.
    let (mut prose, mut lead, mut quotes) = (String::new(), String::new(), 0);
    let mut events = Parser::new(message);
    while let Some(event) = events.next() {
        match event {
            Event::Text(text) => prose.push_str(&text),
            Event::InlineHtml(text) => prose.push_str(&text),
            Event::Code(code) => prose.extend(["`", &code, "`"]),
            // People end a line where they end a thought. Models wrap.
            Event::SoftBreak if !is_users => prose.push(' '),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            other => {
                let passage = std::mem::take(&mut prose);
                for sentence in SENTENCE.find_iter(&passage).filter(|_| quotes == 0) {
                    sentence.as_str().trim().clone_into(&mut lead);
                    notes.extend(kind_of(&lead, is_users).map(|kind| (kind, lead.clone())));
                }
                match other {
                    Event::Start(Tag::BlockQuote(_)) => quotes += 1,
                    Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
                    Event::Start(Tag::CodeBlock(kind)) => {
                        let code = events.by_ref().map_while(|event| match event {
                            Event::Text(text) => Some(text.into_string()),
                            _ => None,
                        });
                        let note =
                            snippet(&kind, &code.collect::<String>(), &std::mem::take(&mut lead));
                        notes.extend(note.filter(|_| !is_users).map(|it| (NoteKind::Snippet, it)));
                    }
                    _ => {}
                }
            }
        }
    }
    notes
}

fn kind_of(sentence: &str, is_users: bool) -> Option<NoteKind> {
    if !SENTENCE_BYTES.contains(&sentence.len()) {
        return None;
    }
    let kind = if is_users && CONVENTION.is_match(sentence) {
        NoteKind::Convention
    } else if is_users && USERS_DECISION.is_match(sentence) || DECISION.is_match(sentence) {
        NoteKind::Decision
    } else {
        return None;
    };
    (!UNSETTLED.is_match(sentence)).then_some(kind)
}

fn snippet(kind: &CodeBlockKind, code: &str, lead: &str) -> Option<String> {
    let CodeBlockKind::Fenced(info) = kind else { return None };
    let language = info.split([' ', ',']).next()?.to_lowercase();
    let is_code = !language.is_empty() && !NOT_CODE.contains(&&*language);
    let lead = if lead.len() <= *SENTENCE_BYTES.end() { lead } else { "" };
    (is_code && SNIPPET_LINES.contains(&code.lines().count()) && !code.contains("```")).then(|| {
        format!("{lead}\n\n```{language}\n{}\n```", code.trim_end()).trim_start().to_owned()
    })
}

/// The same for notes that differ only in case, spacing, the punctuation of their sentence, or what
/// leads to their code. Any other sign tells them apart, as in `C++` and `C#`, or `3.10` and `31.0`.
pub fn gist_of(note: &str) -> String {
    if let Some((_, code)) = note.split_once("```") {
        return hash(code.chars().filter(|letter| !letter.is_whitespace()));
    }
    let is_meant = |(at, letter): &(usize, char)| {
        if ".,;:!?".contains(*letter) {
            note[at + 1..].starts_with(|next: char| next.is_ascii_alphanumeric() || next == '=')
        } else {
            !letter.is_whitespace() && !"`'\"()‘’“”（）「」《》，。、；：！？…—".contains(*letter)
        }
    };
    hash(note.char_indices().filter(is_meant).map(|(_, letter)| letter))
}

/// The gist that Drydock 0.1.0 gave a sentence, and that its notes files hold: that of the letters alone.
pub fn older_gist_of(note: &str) -> String {
    hash(note.chars().filter(|letter| letter.is_alphanumeric()))
}

fn hash(letters: impl Iterator<Item = char>) -> String {
    let letters: String = letters.flat_map(char::to_lowercase).collect();
    format!("{:08x}", xxhash_rust::xxh3::xxh3_64(letters.as_bytes()) >> 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(message: &str, is_users: bool) -> Vec<NoteKind> {
        notes_in(message, is_users).into_iter().map(|(kind, _)| kind).collect()
    }

    #[test]
    fn decisions_and_conventions_are_known_in_both_languages() {
        for said in [
            "We decided to store heights in centimetres.",
            "OK, let's go with SQLite.",
            "我们决定使用 PostgreSQL。",
            "那就改用 pnpm 管理依赖。",
        ] {
            assert_eq!(kinds(said, true), [NoteKind::Decision], "{said}");
        }
        for said in [
            "Always run `cargo fmt` before a commit.",
            "From now on, write tests first.",
            "时间一律用 UTC 保存。",
            "以后请不要直接改 main 分支。",
        ] {
            assert_eq!(kinds(said, true), [NoteKind::Convention], "{said}");
        }
    }

    #[test]
    fn what_settles_nothing_is_no_note() {
        let unsettled = [
            "Have we decided on a database?",
            "Maybe let's go with Redis.",
            "Never mind, it works now.",
            "It always crashes on start.",
            "We never received the second file.",
            "> Always quote your variables.",
            "```sh\n# Always run this as root.\nmake\n```",
            "我们是否决定使用 Redis？",
            "这个端口被禁止访问了。",
        ];
        for said in unsettled {
            assert_eq!(kinds(said, true), [], "{said}");
        }
        assert_eq!(kinds("Let's use grep to find it. Always check the logs first.", false), []);
    }

    #[test]
    fn a_note_is_one_sentence_or_one_block_of_code_with_its_lead() {
        let reply = "Done. **We chose** `tide.v2` for\nits speed. Parse it so:\n\n```rust\nlet a = 1;\nlet b = 2;\n```\n\n```text\nok\nok\n```";
        let texts: Vec<_> = notes_in(reply, false).into_iter().map(|(_, text)| text).collect();
        assert_eq!(
            texts,
            [
                "We chose `tide.v2` for its speed.",
                "Parse it so:\n\n```rust\nlet a = 1;\nlet b = 2;\n```"
            ]
        );
    }

    #[test]
    fn only_notes_that_say_the_same_share_a_gist() {
        assert_eq!(gist_of("Always use UTC."), gist_of("always  use `UTC`!"));
        assert_eq!(gist_of("So:\n```c\na + b\n```"), gist_of("```c\na+b\n```"));
        assert_ne!(gist_of("```c\na + b\n```"), gist_of("```c\na - b\n```"));
        assert_eq!(
            gist_of("时间一律用 UTC，不用本地时间。"),
            gist_of("时间一律用UTC, 不用本地时间")
        );
        for (one, other) in [
            ("C++", "C#"),
            ("C", "C#"),
            ("3.10", "31.0"),
            ("a < b", "a > b"),
            ("-1", "1"),
            ("a != b", "a = b"),
        ] {
            assert_ne!(
                gist_of(&format!("Always use {one}.")),
                gist_of(&format!("Always use {other}."))
            );
        }
    }
}
