//! Finds a text however JSON has escaped it, also in JSON within JSON.

use std::ops::Range;

use memchr::memmem::Finder;

use super::MARK;
use super::edits::Edit;

/// A tool's arguments in a row are two deep, and a script that they hold may add two more.
const DEEPEST: u32 = 5;
/// DSH cuts a title at 40 bytes or at 80, less a character that does not fit.
const SHORTEST_CUT_TITLE: usize = 37;
/// Less of a secret than this could be the end of any title.
const SHORTEST_START: usize = 8;
/// A key has a run of letters and digits this long, and is known by this much of the run's ends.
const SHORTEST_KEY_RUN: usize = 24;
const KEY_END: usize = 16;

#[derive(Clone)]
pub struct TextFinder {
    text: Finder<'static>,
    /// Its longest run of ASCII letters and digits, which nothing escapes.
    plain_part: Finder<'static>,
    /// If it is a key, the two ends of that run, each with its place in the text.
    key_ends: Vec<(usize, Finder<'static>)>,
    replacement: String,
}

impl TextFinder {
    pub fn new(text: &str, replacement: &str) -> Self {
        let runs = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        let plain_part = runs.max_by_key(|run| run.len()).unwrap_or_default();
        Self {
            text: Finder::new(text).into_owned(),
            plain_part: Finder::new(plain_part).into_owned(),
            key_ends: Vec::new(),
            replacement: replacement.to_owned(),
        }
    }

    /// Of a key, it also finds what is left where long output was cut in the middle of it.
    pub fn of_secret(text: &str) -> Self {
        let mut needle = Self::new(text, MARK);
        let run = needle.plain_part.needle();
        let is_key = run.len() >= SHORTEST_KEY_RUN
            && run.iter().any(u8::is_ascii_digit)
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_key && let Some(start) = needle.plain_part.find(text.as_bytes()) {
            let end_at = |at: usize| (at, Finder::new(&text[at..at + KEY_END]).into_owned());
            needle.key_ends = vec![end_at(start), end_at(start + run.len() - KEY_END)];
        }
        needle
    }

    pub fn may_be_in(&self, text: &[u8]) -> bool {
        self.plain_part.find(text).is_some()
            || self.key_ends.iter().any(|(_, end)| end.find(text).is_some())
    }

    pub fn find_in_plain(&self, text: &[u8]) -> Vec<Edit> {
        if !self.may_be_in(text) {
            return Vec::new();
        }
        self.find(text, 0).into_iter().map(|range| self.edit(range)).collect()
    }

    /// `string` is what stands between the quotes of a JSON string. No edit splits an escape.
    pub fn find_in_string(&self, string: &[u8]) -> Vec<Edit> {
        if !self.may_be_in(string) {
            return Vec::new();
        }
        let unescaped = Unescaped::of(string);
        let found = self.find(&unescaped.text, 1).into_iter();
        found.map(|range| self.edit(unescaped.source_of(range))).collect()
    }

    /// The start of the text, where a title was cut in the middle of it.
    pub fn find_cut_short(&self, title: &[u8]) -> Option<Edit> {
        let unescaped = Unescaped::of(title);
        let text = &unescaped.text[..];
        if text.len() < SHORTEST_CUT_TITLE {
            return None;
        }
        let (text, whole) = (text.strip_suffix("…".as_bytes()).unwrap_or(text), self.text.needle());
        let mut lengths = (SHORTEST_START..whole.len()).rev();
        let length = lengths.find(|length| text.ends_with(&whole[..*length]))?;
        Some(self.edit(unescaped.source_of(text.len() - length..text.len())))
    }

    fn edit(&self, range: Range<usize>) -> Edit {
        Edit { range, replacement: self.replacement.clone() }
    }

    fn find(&self, text: &[u8], depth: u32) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let whole = self.text.find_iter(text).map(|at| at..at + self.text.needle().len());
        for Range { start, end } in whole.chain(self.find_cut_keys(text)) {
            // The backslash of an escape must not be left before the mark.
            let backslashes = text[..start].iter().rev().take_while(|byte| **byte == b'\\').count();
            let is_in_escape = backslashes % 2 == 1 && escape_at(&text[start - 1..]).is_some();
            found.push(start - usize::from(is_in_escape)..end);
        }
        if depth < DEEPEST && memchr::memchr(b'\\', text).is_some() {
            let unescaped = Unescaped::of(text);
            if !unescaped.ends.is_empty() {
                let deeper = self.find(&unescaped.text, depth + 1);
                found.extend(deeper.into_iter().map(|range| unescaped.source_of(range)));
            }
        }
        found
    }

    /// A start or an end of the key that stands as a word. One that runs on is another key.
    fn find_cut_keys(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (key, mut found) = (self.text.needle(), Vec::new());
        let is_same = |(one, other): &(&u8, &u8)| one == other;
        for (place, key_end) in &self.key_ends {
            let (key_before, key_after) = key.split_at(*place);
            for at in key_end.find_iter(text) {
                let (before, after) = text.split_at(at);
                let back = before.iter().rev().zip(key_before.iter().rev()).take_while(is_same);
                let range =
                    at - back.count()..at + after.iter().zip(key_after).take_while(is_same).count();
                let has_start = at - range.start == key_before.len();
                let has_end = range.end - at == key_after.len();
                let starts_word =
                    !text[..range.start].last().is_some_and(u8::is_ascii_alphanumeric);
                let ends_word = !text.get(range.end).is_some_and(u8::is_ascii_alphanumeric);
                if has_start != has_end && starts_word && ends_word {
                    found.push(range);
                }
            }
        }
        found
    }
}

/// A text with one level of escapes resolved. What is no valid escape stays as it is.
struct Unescaped {
    text: Vec<u8>,
    /// Where each escape ends, in `text` and in its source.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    fn of(source: &[u8]) -> Self {
        let (mut text, mut ends, mut done) = (Vec::with_capacity(source.len()), Vec::new(), 0);
        for at in memchr::memchr_iter(b'\\', source) {
            if at >= done
                && let Some((letter, length)) = escape_at(&source[at..])
            {
                text.extend(&source[done..at]);
                text.extend(letter.encode_utf8(&mut [0; 4]).as_bytes());
                done = at + length;
                ends.push((text.len(), done));
            }
        }
        text.extend(&source[done..]);
        Self { text, ends }
    }

    fn source_of(&self, range: Range<usize>) -> Range<usize> {
        let source = |at: usize| {
            let before = &self.ends[..self.ends.partition_point(|(end, _)| *end <= at)];
            before.last().map_or(at, |(end, source_end)| source_end + (at - end))
        };
        source(range.start)..source(range.end)
    }
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape_at(text: &[u8]) -> Option<(char, usize)> {
    let letter = match text.get(1)? {
        same @ (b'"' | b'\\' | b'/') => char::from(*same),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let unit = |at: usize| {
                let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
                u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
            };
            let letter = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
            return Some((letter, 6 * letter.len_utf16()));
        }
    };
    Some((letter, 2))
}
