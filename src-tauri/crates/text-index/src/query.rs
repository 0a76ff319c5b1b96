//! What a person typed, as the terms to find.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem::Finder;
use smallbitvec::SmallBitVec;

use crate::{filter, fold};

/// Chinese input methods type the curly ones.
const QUOTES: [char; 3] = ['"', '“', '”'];

pub struct Query {
    terms: Vec<Term>,
    needs_unicode: bool,
}

struct Term {
    typed: String,
    finder: Finder<'static>,
    triples: Vec<usize>,
}

/// Some of a query's terms.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Terms(SmallBitVec);

impl Terms {
    pub fn count(&self) -> usize {
        self.0.iter().filter(|is_in| *is_in).count()
    }

    pub fn is_empty(&self) -> bool {
        self.0.all_false()
    }

    pub fn is_all(&self) -> bool {
        self.0.all_true()
    }

    pub fn add(&mut self, other: &Self) {
        self.0 = self.0.iter().zip(&other.0).map(|(ours, theirs)| ours || theirs).collect();
    }

    pub fn adds_to(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(ours, theirs)| ours && !theirs)
    }

    /// Leaves none of them.
    pub(crate) fn take(&mut self) -> Self {
        let none = SmallBitVec::from_elem(self.0.len(), false);
        Self(std::mem::replace(&mut self.0, none))
    }
}

impl Query {
    /// Any text is a query. Spaces part its terms, except between quotes.
    pub fn parse(typed: &str) -> Self {
        let mut seen = HashSet::new();
        let terms = split(typed).into_iter().filter_map(|typed| {
            let mut folded = typed.as_bytes().to_vec();
            fold::fold(&mut folded);
            seen.insert(folded.clone()).then(|| Term {
                typed: typed.to_owned(),
                finder: Finder::new(&folded).into_owned(),
                triples: filter::triples(&folded).collect(),
            })
        });
        let terms: Vec<_> = terms.collect();
        let needs_unicode = terms.iter().any(|term| fold::needs_unicode(term.finder.needle()));
        Self { terms, needs_unicode }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.typed.as_str())
    }

    pub fn terms_in(&self, text: &str) -> Terms {
        self.terms_in_folded(&self.folded(text.as_bytes()))
    }

    /// Where the terms are in `text`, in order. Those that touch, or have only a space between
    /// them, count as one.
    pub fn marks(&self, text: &str) -> Vec<Range<usize>> {
        let folded = self.folded(text.as_bytes());
        let found = self.terms.iter().flat_map(|Term { finder, .. }| {
            finder.find_iter(&folded).map(|start| start..start + finder.needle().len())
        });
        let mut marks: Vec<_> = found.collect();
        marks.sort_by_key(|mark| mark.start);
        marks.dedup_by(|next, mark| {
            let joins = matches!(text.get(mark.end..next.start), None | Some("" | " "));
            if joins {
                mark.end = mark.end.max(next.end);
            }
            joins
        });
        marks
    }

    fn folded(&self, text: &[u8]) -> Vec<u8> {
        let mut folded = text.to_vec();
        self.fold(&mut folded);
        folded
    }

    pub(crate) fn fold(&self, text: &mut [u8]) {
        if self.needs_unicode { fold::fold(text) } else { text.make_ascii_lowercase() }
    }

    pub(crate) fn terms_in_folded(&self, folded: &[u8]) -> Terms {
        Terms(self.terms.iter().map(|term| term.finder.find(folded).is_some()).collect())
    }

    pub(crate) fn terms_allowed_by(&self, filter: &[u8]) -> Terms {
        Terms(self.terms.iter().map(|term| filter::may_hold(filter, &term.triples)).collect())
    }
}

/// A quote inside a word is part of it, and a phrase that is never closed runs to the end.
fn split(typed: &str) -> Vec<&str> {
    let (mut terms, mut rest) = (Vec::new(), typed.trim_start());
    while !rest.is_empty() {
        let (term, after) = match rest.strip_prefix(QUOTES) {
            Some(phrase) => phrase.split_once(QUOTES).unwrap_or((phrase, "")),
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        terms.extend(Some(term).filter(|term| !term.trim().is_empty()));
        rest = after.trim_start();
    }
    // Nothing but quotes can only mean the quotes themselves.
    if terms.is_empty() { typed.split_whitespace().collect() } else { terms }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_a_query() {
        let cases: [(&str, &[&str]); 8] = [
            (" tide  TIDE\u{3000}潮汐 ", &["tide", "潮汐"]),
            (r#"a "b  c" d"#, &["a", "b  c", "d"]),
            ("“修复 login”错误", &["修复 login", "错误"]),
            (r#""still typ"#, &["still typ"]),
            (r#"print("hi")"#, &[r#"print("hi")"#]),
            (r"-x* OR (\ %", &["-x*", "OR", r"(\", "%"]),
            (r#""""#, &[r#""""#]),
            (" \n", &[]),
        ];
        for (typed, terms) in cases {
            assert_eq!(Query::parse(typed).terms().collect::<Vec<_>>(), terms, "{typed}");
        }
    }

    #[test]
    fn neighbouring_marks_are_one() {
        let text = "The RULE of twelfths; Él rules";
        let marks = Query::parse("of rule él ul").marks(text);
        assert_eq!(
            marks.into_iter().map(|mark| &text[mark]).collect::<Vec<_>>(),
            ["RULE of", "Él rule"]
        );
    }
}
