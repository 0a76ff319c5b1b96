//! Tells in one pass which of many patterns can match a text, so that no other is compiled or run.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub struct Prefilter {
    needed: AhoCorasick,
    /// The pattern of each text in `needed`.
    owners: Vec<usize>,
}

impl Prefilter {
    /// For each pattern, the texts without one of which it cannot match. Case does not count.
    pub fn new(patterns: impl Iterator<Item = impl IntoIterator<Item: AsRef<[u8]>>>) -> Self {
        let texts = patterns
            .enumerate()
            .flat_map(|(at, texts)| texts.into_iter().map(move |text| (at, text)));
        let (owners, texts): (Vec<_>, Vec<_>) = texts.unzip();
        let mut builder = AhoCorasick::builder();
        // The quickest kind takes too long to build for many texts.
        builder
            .ascii_case_insensitive(true)
            .kind((texts.len() < 300).then_some(AhoCorasickKind::DFA));
        Self { needed: builder.build(texts).expect("the texts are few"), owners }
    }

    /// Each needed text that is in `text`, with the place of its pattern.
    pub fn hits(&self, text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.needed.find_overlapping_iter(text).map(|hit| (self.owners[hit.pattern()], hit.range()))
    }
}
