//! What models write, and Markdown would misread. The window has the same rules, in
//! `ui/src/features/transcript/markdownFixes.ts`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Ends a bare address, as any `<` does. It is taken out again once the text is parsed.
pub const END_OF_URL: &str = "<!--end-of-url-->";
const PUNCTUATION: &str = "\u{3001}-\u{3003}\u{3008}-\u{301f}，；：！？（）“”‘’…";

static URL_AND_PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(<|\]\()?(https?://[^\s<>{PUNCTUATION}]+)([{PUNCTUATION}])?"))
});
static RULE_OF_TABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*$"));
static CODE_OR_FORMULA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"`[^`]+`|\$[^\s$](?:[^$]*[^\s$])?\$|\\\(.+?\\\)"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// The text to parse in the place of `markdown`.
pub fn prepared(markdown: &str) -> String {
    let end_url = |found: &Captures| match (found.get(1), found.get(3)) {
        (None, Some(punctuation)) => format!("{}{END_OF_URL}{}", &found[2], punctuation.as_str()),
        _ => found[0].to_owned(),
    };
    URL_AND_PUNCTUATION.replace_all(&keep_pipes_in_cells(markdown), end_url).into_owned()
}

/// Takes out what [`prepared`] added to a value.
pub fn as_written(value: &str) -> String {
    value.replace(END_OF_URL, "")
}

/// A row with too many cells would lose the last, so the `|` in its code and formulas parts none.
fn keep_pipes_in_cells(markdown: &str) -> String {
    let escape = |span: &Captures| {
        let pipe = if span[0].starts_with('`') { r"\|" } else { r"\vert{}" };
        let parts: Vec<_> = span[0].split(r"\|").map(|part| part.replace('|', pipe)).collect();
        parts.join(r"\|")
    };
    let (mut kept, mut columns, mut is_fenced) = (String::new(), 0, false);
    for line in markdown.split_inclusive('\n') {
        if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
            is_fenced = !is_fenced;
        }
        if is_fenced || !line.contains('|') {
            columns = 0;
        } else if RULE_OF_TABLE.is_match(line) {
            columns = count_cells(line);
        }
        if columns > 0 && count_cells(line) > columns {
            kept.push_str(&CODE_OR_FORMULA.replace_all(line, escape));
        } else {
            kept.push_str(line);
        }
    }
    kept
}

fn count_cells(row: &str) -> usize {
    let row = row.trim();
    let row = row.strip_prefix('|').unwrap_or(row);
    let row = row.strip_suffix('|').unwrap_or(row);
    row.matches('|').count() - row.matches(r"\|").count() + 1
}
