//! One way to recognise something by a pattern.

use std::sync::OnceLock;

use regex::{Captures, Regex};

use crate::{Finding, SecretKind};

/// Says what a match is, if it is anything.
pub type Judge = fn(&Captures) -> Option<SecretKind>;

#[derive(Debug, Clone)]
pub struct Rule {
    pattern: String,
    /// On first use, since most texts need few rules.
    compiled: OnceLock<Regex>,
    judge: Judge,
}

impl Rule {
    /// The last group of `pattern` that takes part in a match is what gets masked.
    pub fn new(pattern: &str, judge: Judge) -> Self {
        Self { pattern: pattern.to_owned(), compiled: OnceLock::new(), judge }
    }

    pub fn of(compiled: Regex, judge: Judge) -> Self {
        Self { pattern: compiled.as_str().to_owned(), compiled: compiled.into(), judge }
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = Finding> {
        self.compiled.get_or_init(|| compile(&self.pattern)).captures_iter(text).filter_map(
            |found| Some((found.iter().flatten().last()?.range(), (self.judge)(&found)?)),
        )
    }
}

/// `\b` goes by ASCII, since Chinese puts no space around a key. `\<` starts a word, also right
/// after a newline that is spelt `\n`, or a terminal's colour.
pub fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace(r"\<", r"(?:\\[nrt]|\[[0-9;]*m|\b)").replace(r"\b", r"(?-u:\b)");
    Regex::new(&pattern).expect("the pattern is valid")
}

/// The text that a match would mask.
pub fn value<'t>(found: &Captures<'t>) -> &'t str {
    found.iter().flatten().last().map_or("", |group| group.as_str())
}
