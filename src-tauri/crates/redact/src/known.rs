//! Secrets that were found in one message, and have nothing to give them away in another.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::{Finding, RedactOptions, Redactor, SecretKind, find_secrets};

/// A shorter value, or a plain word such as `postgres`, is too often something else.
const SHORTEST: usize = 8;
/// Values past this many are masked only where they are found.
const MOST: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct KnownSecrets(BTreeMap<String, SecretKind>);

impl KnownSecrets {
    pub fn look_in(&mut self, text: &str) {
        for (span, kind) in find_secrets(text) {
            self.add(text[span].to_owned(), kind);
        }
        // Markdown's escape parts a token, and is not shown.
        if text.contains(r"\_") {
            let shown = text.replace(r"\_", "_");
            for (span, kind) in find_secrets(&shown) {
                self.add(shown[span].replace('_', r"\_"), kind);
            }
        }
    }

    /// For a value that has been found before.
    pub fn add(&mut self, value: String, kind: SecretKind) {
        let has_digit = value.contains(|letter: char| letter.is_ascii_digit());
        let is_distinct =
            has_digit && value.contains(char::is_alphabetic) || kind != SecretKind::Password;
        if is_distinct && value.len() >= SHORTEST && self.0.len() < MOST {
            self.0.entry(value).or_insert(kind);
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        others.0.iter().for_each(|(value, kind)| self.add(value.clone(), *kind));
    }

    pub fn into_values(self) -> Vec<String> {
        self.0.into_keys().collect()
    }

    /// It masks these, and what it finds by itself.
    pub fn redactor(&self) -> Redactor {
        let mut redactor = Redactor::new(RedactOptions::default());
        redactor.set_known(self);
        redactor
    }
}

#[derive(Debug, Clone)]
pub(crate) struct KnownFinder {
    values: AhoCorasick,
    kinds: Vec<SecretKind>,
}

impl KnownFinder {
    /// None if there is nothing to find.
    pub fn of(KnownSecrets(known): &KnownSecrets) -> Option<Self> {
        if known.is_empty() {
            return None;
        }
        let values =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(known.keys());
        Some(Self { values: values.ok()?, kinds: known.values().copied().collect() })
    }

    pub fn find(&self, text: &str) -> impl Iterator<Item = Finding> {
        self.values.find_iter(text).map(|hit| (hit.range(), self.kinds[hit.pattern()]))
    }
}
