//! The few words around a match.

use std::ops::Range;

use drydock_base::api::Span;
use text_index::Query;

/// In bytes, which follow the width of mixed Chinese and English better than characters do.
const LEAD: usize = 24;
const LENGTH: usize = 200;

/// All of `text`.
pub fn whole(query: &Query, text: &str) -> Vec<Span> {
    spans(text, 0..text.len(), &query.marks(text))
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
    let ellipsis = |is_cut: bool| is_cut.then(|| Span { text: "…".to_owned(), marked: false });
    let before = ellipsis(start > 0).into_iter();
    before.chain(spans(text, start..end, &marks)).chain(ellipsis(end < text.len())).collect()
}

fn spans(text: &str, shown: Range<usize>, marks: &[Range<usize>]) -> Vec<Span> {
    let visible = marks.iter().filter(|mark| mark.end > shown.start && mark.start < shown.end);
    let edges = visible.flat_map(|mark| [mark.start.max(shown.start), mark.end.min(shown.end)]);
    let edges: Vec<_> = [shown.start].into_iter().chain(edges).chain([shown.end]).collect();
    let parts = edges.array_windows().map(|&[from, to]| &text[from..to]).enumerate();
    let spans = parts.filter(|(_, part)| !part.is_empty()).map(|(at, part)| match at % 2 {
        0 => Span { text: single_spaced(part), marked: false },
        _ => Span { text: part.to_owned(), marked: true },
    });
    spans.collect()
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
        spans.map(|Span { text, marked }| if marked { format!("[{text}]") } else { text }).collect()
    }

    #[test]
    fn an_excerpt_starts_at_a_word_shortly_before_the_best_match() {
        let text = "A rule is a rule, as everybody knows,\n\n but the Rule of twelfths is more.";
        assert_eq!(shown("rule of", text), "…knows, but the [Rule of] twelfths is more.");
        let chinese = format!("{0}修复login错误{0}", "潮".repeat(100));
        let expected = format!("…{}[修复login]错误{}…", "潮".repeat(8), "潮".repeat(53));
        assert_eq!(shown("修复LOGIN", &chinese), expected);
    }
}
