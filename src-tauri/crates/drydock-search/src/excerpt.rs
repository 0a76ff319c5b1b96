//! The few words around a match.

use std::ops::Range;

use drydock_base::api::Span;
use text_index::Query;

/// In bytes, which follow the width of mixed Chinese and English better than characters do.
const LEAD: usize = 24;
const LENGTH: usize = 200;
/// On each side of an excerpt, where secrets are looked for. A private key is shorter.
const SURROUNDINGS: usize = 4096;

/// All of `text`.
pub fn whole(query: &Query, text: &str) -> Vec<Span> {
    spans(text, 0..text.len(), &query.marks(text), &secrets_in(text, &(0..text.len())))
}

/// The part of `text` around its longest match, on one line.
pub fn around_match(query: &Query, text: &str) -> Vec<Span> {
    let marks = query.marks(text);
    let length = |mark: &&Range<usize>| mark.len().min(LENGTH);
    let best = marks.iter().rev().max_by_key(length).cloned().unwrap_or_default();
    let earliest = text.ceil_char_boundary(best.start.saturating_sub(LEAD));
    let word_start = text[earliest..best.start].find([' ', '\n']).filter(|_| earliest > 0);
    let start = word_start.map_or(earliest, |space| earliest + space + 1);
    let longest_term = query.terms().map(str::len).max().unwrap_or_default();
    let end = text.ceil_char_boundary((start + LENGTH).max(best.start + longest_term));
    let ellipsis = |is_cut: bool| {
        is_cut.then(|| Span { text: "…".to_owned(), marked: false, secret: false })
    };
    let before = ellipsis(start > 0).into_iter();
    let shown = spans(text, start..end, &marks, &secrets_in(text, &(start..end)));
    before.chain(shown).chain(ellipsis(end < text.len())).collect()
}

/// Those that reach into `shown`. It may have only the end of one, or lack the name that gives it away.
fn secrets_in(text: &str, shown: &Range<usize>) -> Vec<Range<usize>> {
    let start = text.floor_char_boundary(shown.start.saturating_sub(SURROUNDINGS));
    let end = text.ceil_char_boundary(shown.end + SURROUNDINGS);
    let found = redact::find_secrets(&text[start..end]).into_iter();
    found.map(|(span, _)| span.start + start..span.end + start).collect()
}

fn spans(
    text: &str,
    shown: Range<usize>,
    marks: &[Range<usize>],
    secrets: &[Range<usize>],
) -> Vec<Span> {
    let edges = marks.iter().chain(secrets).flat_map(|range| [range.start, range.end]);
    let mut edges: Vec<_> = edges.filter(|edge| shown.contains(edge)).collect();
    edges.extend([shown.start, shown.end]);
    edges.sort_unstable();
    edges.dedup();
    let covers = |ranges: &[Range<usize>], at: usize| {
        ranges.get(ranges.partition_point(|it| it.end <= at)).is_some_and(|it| it.start <= at)
    };
    let span = |&[from, to]: &[usize; 2]| {
        let (part, marked) = (&text[from..to], covers(marks, from));
        let text = if marked { part.to_owned() } else { single_spaced(part) };
        Span { text, marked, secret: covers(secrets, from) }
    };
    edges.array_windows().map(span).collect()
}

fn single_spaced(text: &str) -> String {
    let mut letters: Vec<_> =
        text.chars().map(|letter| if letter.is_whitespace() { ' ' } else { letter }).collect();
    letters.dedup_by(|next, last| (*next, *last) == (' ', ' '));
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(typed: &str, text: &str) -> String {
        let spans = around_match(&Query::parse(typed), text).into_iter();
        spans
            .map(|Span { text, marked, .. }| if marked { format!("[{text}]") } else { text })
            .collect()
    }

    #[test]
    fn an_excerpt_starts_at_a_word_shortly_before_the_best_match() {
        let text = "A rule is a rule, as everybody knows,\n\n but the Rule of twelfths is more.";
        assert_eq!(shown("rule of", text), "…knows, but the [Rule of] twelfths is more.");
        let chinese = format!("{0}修复login错误{0}", "潮".repeat(100));
        let expected = format!("…{}[修复login]错误{}…", "潮".repeat(8), "潮".repeat(53));
        assert_eq!(shown("修复LOGIN", &chinese), expected);
    }

    #[test]
    fn a_secret_is_known_also_where_the_excerpt_has_only_its_end() {
        let text = "DB_PASSWORD=k3Jx9qLm2Vw8Zt5Rb7Nc4Hd6Fg1Sy0Pa and the tide";
        let spans = around_match(&Query::parse("tide"), &text.replace(' ', "\t"));
        let flags: Vec<_> = spans.iter().map(|span| (span.text.as_str(), span.secret)).collect();
        let rest = [(" and the ", false), ("tide", false)];
        assert_eq!(flags, [&[("…", false), ("7Nc4Hd6Fg1Sy0Pa", true)], &rest[..]].concat());
    }
}
