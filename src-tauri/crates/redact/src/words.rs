//! Tells text that a person made of words from text that a machine drew at random.

use std::sync::OnceLock;

/// The runs of letters and of digits in ASCII text: `APIKey_v2` has `API`, `Key`, `v` and `2`.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|at| bytes[*at].is_ascii_alphanumeric())?;
        end = (start + 1..bytes.len()).find(|at| ends_word(bytes, *at)).unwrap_or(bytes.len());
        Some(&text[start..end])
    })
}

fn ends_word(bytes: &[u8], at: usize) -> bool {
    let (last, next) = (bytes[at - 1], bytes[at]);
    let starts_capitalised = last.is_ascii_lowercase()
        || bytes.get(at + 1).is_some_and(|after| after.is_ascii_lowercase());
    !next.is_ascii_alphanumeric()
        || last.is_ascii_digit() != next.is_ascii_digit()
        || next.is_ascii_uppercase() && starts_capitalised
}

/// Whether `word` is in `list`, whose entries are parted by spaces, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

/// A long list for [`is_among`]. Only its words of the right length are compared.
pub struct WordList {
    text: &'static str,
    by_length: OnceLock<Vec<&'static str>>,
}

impl WordList {
    pub const fn new(text: &'static str) -> Self {
        Self { text, by_length: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        let words = self.by_length.get_or_init(|| {
            let mut words: Vec<_> = self.text.split(' ').collect();
            words.sort_by_key(|word| word.len());
            words
        });
        let first = words.partition_point(|it| it.len() < word.len());
        let mut as_long = words[first..].iter().take_while(|it| it.len() == word.len());
        as_long.any(|it| it.eq_ignore_ascii_case(word))
    }
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether little of `text` can be read as words, or it changes between capitals, small letters and
/// digits more often than a name does.
pub fn is_random(text: &str) -> bool {
    let (mut letters, mut readable, mut words, mut numbers) = (0, 0, 0, 0);
    for word in split(text) {
        letters += word.len();
        readable += if is_pronounceable(word) { word.len() } else { 0 };
        words += 1;
        numbers += usize::from(has_digit(word));
    }
    let is_broken_up = numbers >= 3 && readable * 4 < letters * 3 || words * 5 > letters * 2;
    // These are a quarter of the alphabet, and a twentieth of English.
    let rare = text.bytes().filter(|byte| b"jkqvwxz".contains(&byte.to_ascii_lowercase())).count();
    let is_odd = letters >= 20 && words >= 7 && rare * 6 >= letters;
    has_letter(text) && (readable * 2 < letters || is_broken_up || is_odd)
}

fn is_pronounceable(word: &str) -> bool {
    let is_vowel = |letter: char| "aeiouy".contains(letter.to_ascii_lowercase());
    let rare = word.chars().filter(|letter| "jqxz".contains(letter.to_ascii_lowercase())).count();
    word.len() >= 3
        && word.contains(is_vowel)
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4 + word.len() / 10)
        && rare <= 1 + word.len() / 10
}
