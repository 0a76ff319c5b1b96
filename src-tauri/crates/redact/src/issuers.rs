//! Keys and tokens whose issuer gives them a shape.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::prefilter::Prefilter;
use crate::{Finding, SecretKind, values, words};

/// From the rules of gitleaks and Kingfisher. `examples/update_shapes.rs` writes it.
const MAINTAINED: &str = include_str!("../shapes.tsv");

/// The maintained rules give exact lengths. Keys of these families come in many, as every gateway
/// that copies OpenAI's `sk-` has its own, and are also pasted in part. Each has its fixed texts.
const FAMILIES: [(SecretKind, &str, &str); 10] = [
    (SecretKind::ApiKey, "sk- aiza aklt", r"(?:sk-|AIza|AKLT)[\w-]{20,}"),
    (SecretKind::ApiKey, "akia asia ltai akid", r"A[KS]IA[A-Z0-9]{16}\b|LTAI\w{12,}|AKID\w{28,}"),
    (
        SecretKind::ApiKey,
        "k_live_ k_test_ sg.",
        r"[sr]k_(?:live|test)_\w{16,}|SG(?:\.[\w-]{16,}){2}",
    ),
    (
        SecretKind::ApiKey,
        "gsk_ xai- pplx- r8_ whsec_ tvly- nvapi- gocspx- lin_api_ pcsk_",
        r"(?:gsk_|xai-|pplx-|r8_|whsec_|tvly-|nvapi-|GOCSPX-|lin_api_|pcsk_)[\w-]{24,}",
    ),
    // Baidu, Azure and Zhipu.
    (SecretKind::ApiKey, "bce-v3/ q~", r"bce-v3/[\w/-]{40,}|[\w~.-]{3}\dQ~[\w~.-]{31,}"),
    (
        SecretKind::ApiKey,
        "0. 1. 2. 3. 4. 5. 6. 7. 8. 9. a. b. c. d. e. f.",
        r"[0-9a-f]{32}\.\w{16}\b",
    ),
    (
        SecretKind::Token,
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ hf_ npm_ nfp_ shpat_ dop_v1_ sbp_",
        r"(?:gh[pousr]|github_pat|hf|npm|nfp|shpat|dop_v1|sbp)_\w{20,}",
    ),
    (
        SecretKind::Token,
        "xox xapp- glpat- glrt- gldt- pypi- tskey- ya29. hvs. dckr_pat_",
        r"(?:(?:xox[abeprs]|xapp|glpat|glrt|gldt|pypi|tskey)-|(?:ya29|hvs)\.|dckr_pat_)[\w-]{16,}",
    ),
    // A JSON Web Token, and a Telegram bot's.
    (SecretKind::Token, "eyj", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    (SecretKind::Token, ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
];

/// In bytes, of any shape.
const SHORTEST: usize = 16;

struct KeyShape {
    kind: SecretKind,
    shortest: usize,
    /// One of these, which are parted by spaces, is in every match.
    fixed: &'static str,
    pattern: &'static str,
    /// On first use, since a text needs few of the hundreds.
    compiled: OnceLock<Regex>,
}

static SHAPES: LazyLock<Vec<KeyShape>> = LazyLock::new(|| {
    let families =
        FAMILIES.map(|(kind, fixed, pattern)| KeyShape::new(kind, SHORTEST, fixed, pattern));
    let rows = MAINTAINED.lines().filter(|line| !line.starts_with('#'));
    let maintained = rows.map(|row| KeyShape::parse(row).expect("the row is valid"));
    families.into_iter().chain(maintained).collect()
});

static FIXED: LazyLock<Prefilter> =
    LazyLock::new(|| Prefilter::new(SHAPES.iter().map(|shape| shape.fixed.split(' '))));

pub fn find(text: &str) -> Vec<Finding> {
    let (bytes, mut found, mut start) = (text.as_bytes(), Vec::new(), 0);
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        // Looking from its end skips most of a text of short words.
        if let Some(gap) = window.iter().rposition(ends_word) {
            start += gap + 1;
            continue;
        }
        let length = bytes[start..].iter().position(ends_word).unwrap_or(bytes.len() - start);
        if may_hold_key(&bytes[start..start + length]) {
            find_in_word(text, start..start + length, &mut found);
        }
        start += length + 1;
    }
    found
}

fn ends_word(byte: &u8) -> bool {
    let is_sign = matches!(byte, b'"' | b'\'' | b'`' | b',' | b';' | b'\\');
    is_sign || !byte.is_ascii_graphic() || matches!(byte, b'(' | b')' | b'<' | b'>' | b'{' | b'}')
}

/// Most long words are names and paths, which have no digit and few capitals.
fn may_hold_key(word: &[u8]) -> bool {
    let is_odd = |pair: &&[u8; 2]| pair[1].is_ascii_uppercase() && pair[0].is_ascii_alphabetic();
    word.iter().any(u8::is_ascii_digit) || word.array_windows().filter(is_odd).count() >= 4
}

fn find_in_word(text: &str, span: Range<usize>, found: &mut Vec<Finding>) {
    let word = &text[span.clone()];
    let mut candidates = BTreeSet::new();
    candidates.extend(FIXED.hits(word).map(|(at, _)| at));
    for shape in candidates.into_iter().map(|at| &SHAPES[at]) {
        if word.len() < shape.shortest {
            continue;
        }
        let mut done = 0;
        for matched in shape.regex().find_iter(word.as_bytes()) {
            let start = span.start + matched.start();
            if matched.start() < done || !starts_word(&text[..start]) {
                continue;
            }
            // A key that is longer than its rule expects goes whole.
            done = word.len() - word[matched.end()..].trim_start_matches(is_in_key).len();
            let key = &word[matched.start()..done];
            let is_blank = !key.contains("://") && values::is_placeholder(key);
            if is_drawn(&word[matched.range()]) && !is_blank {
                found.push((start..span.start + done, shape.kind));
            }
        }
    }
}

/// Whether `text` is no name, such as the style `sk-folding-cube-container`, and no filler.
fn is_drawn(text: &str) -> bool {
    let is_odd = |part: &str| {
        let numbers = words::split(part).filter(|word| words::has_digit(word)).count();
        part.len() >= 20 && numbers >= 2 || part.len() >= 8 && words::is_random(part)
    };
    let commonest = (b'0'..=b'z').map(|it| text.bytes().filter(|byte| *byte == it).count()).max();
    if commonest.unwrap_or(0) * 2 > text.len() {
        return false;
    }
    text.split(['-', '_', '.', '/', ':']).any(is_odd)
        || words::split(text).count() * 3 > text.len() && words::is_random(text)
}

fn is_in_key(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-".contains(letter)
}

/// A word also starts after a newline that is spelt `\n`, an escape in an address, or a terminal's
/// colour. None starts in the middle of Base64.
fn starts_word(before: &str) -> bool {
    let last = &before.as_bytes()[before.len().saturating_sub(48)..];
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    match last {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [start @ .., b'm'] => {
            start.iter().rfind(|byte| !byte.is_ascii_digit() && **byte != b';') == Some(&b'[')
        }
        [.., b'+' | b'/'] => last.len() < 48 || !last.iter().all(is_base64),
        [.., byte] => !byte.is_ascii_alphanumeric(),
        [] => true,
    }
}

impl KeyShape {
    fn new(kind: SecretKind, shortest: usize, fixed: &'static str, pattern: &'static str) -> Self {
        Self { kind, shortest, fixed, pattern, compiled: OnceLock::new() }
    }

    fn parse(row: &'static str) -> Option<Self> {
        let mut columns = row.splitn(4, '\t');
        let kind = match columns.next()? {
            "age-secret-key" => SecretKind::PrivateKey,
            rule if rule.contains("token") || rule.ends_with("-pat") => SecretKind::Token,
            _ => SecretKind::ApiKey,
        };
        Some(Self::new(kind, columns.next()?.parse().ok()?, columns.next()?, columns.next()?))
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            RegexBuilder::new(self.pattern).unicode(false).build().expect("the pattern is valid")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_compiles_and_matches_no_plain_text() {
        assert!(SHAPES.len() > 400, "{}", SHAPES.len());
        for shape in SHAPES.iter() {
            assert!(!shape.regex().is_match(b"The-tide-turns-at-noon."), "{}", shape.pattern);
        }
    }
}
