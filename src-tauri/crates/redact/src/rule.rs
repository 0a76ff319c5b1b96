//! One way to recognise something.

use std::ops::Range;

use regex::{Captures, Regex};

use crate::Kind;

/// Says what a match is, if it is anything.
type Judge = fn(&Captures) -> Option<Kind>;

#[derive(Debug, Clone)]
pub struct Rule {
    pattern: Regex,
    judge: Judge,
}

impl Rule {
    /// The last group of `pattern` that takes part in a match is what gets masked.
    ///
    /// `\b` goes by ASCII, since Chinese puts no space around a key. `\<` starts a word, also right
    /// after a newline that is spelt `\n`, or a terminal's colour.
    pub fn new(pattern: &str, judge: Judge) -> Self {
        let pattern =
            pattern.replace(r"\<", r"(?:\\[nrt]|\[[0-9;]*m|\b)").replace(r"\b", r"(?-u:\b)");
        Self::of(Regex::new(&pattern).expect("the pattern is valid"), judge)
    }

    pub fn of(pattern: Regex, judge: Judge) -> Self {
        Self { pattern, judge }
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, Kind)> {
        self.pattern.captures_iter(text).filter_map(|found| {
            Some((found.iter().flatten().last()?.range(), (self.judge)(&found)?))
        })
    }
}

/// The text that a match would mask.
pub fn value<'t>(found: &Captures<'t>) -> &'t str {
    found.iter().flatten().last().map_or("", |group| group.as_str())
}
