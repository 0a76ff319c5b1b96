//! Tries made-up secrets in every place of `places.txt`. The values are drawn from a seed, so that
//! no file of the project holds anything that looks like a credential.

use redact::{MaskCounts, RedactOptions, Redactor};
use serde_json::json;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const DRAWS: usize = 24;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn word(&mut self, words: &str) -> String {
        let words: Vec<_> = words.split(' ').collect();
        words[self.below(words.len())].to_owned()
    }

    /// Replaces each `{a36}` and its like with that many letters of that alphabet.
    fn fill(&mut self, shape: &str) -> String {
        let Some((before, rest)) = shape.split_once('{') else { return shape.to_owned() };
        let (blank, after) = rest.split_once('}').expect("the blank is closed");
        let alphabet = match &blank[..1] {
            "a" => [LOWER, UPPER, DIGITS].concat(),
            "b" => [LOWER, UPPER, DIGITS, "+/"].concat(),
            "u" => [LOWER, UPPER, DIGITS, "_-"].concat(),
            "s" => [LOWER, UPPER, DIGITS, "!@#$%^&*()-_=+;,.?~"].concat(),
            "U" => [UPPER, DIGITS].concat(),
            "h" => [DIGITS, "abcdef"].concat(),
            "l" => LOWER.to_owned(),
            _ => DIGITS.to_owned(),
        };
        let length = blank[1..].parse().expect("the blank has a length");
        let drawn: String = (0..length)
            .map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())]))
            .collect();
        format!("{before}{drawn}{}", self.fill(after))
    }

    fn secret(&mut self, heading: &str) -> String {
        let shape = self.word(match heading {
            "any password" => {
                "Keel{d5}x {a12} Tide@{d4} {a2}&{d1}{a8} {a1}{s12}{d1}{a1} Mast#{d3}!"
            }
            "plain password" => "Keel{d5}x {a7}{d1}{a4} Tide@{d4} haiyang{d3} Mast_{d4} Buoy.{d3}q",
            "word password" => "lighthouse haiyang {l16} {d6} {d8}",
            "key" => "{a32} {h32} {h64} {b43}= {a1}{u38}{a1} {h8}-{h4}-{h4}-{h4}-{h12} {U24}",
            _ => "{h32} {a32} {h8}-{h4}-{h4}-{h4}-{h12}",
        });
        self.fill(&shape)
    }
}

/// Each text, with the secret that stands for its `§`.
fn cases(seed: u64) -> Vec<(String, String)> {
    let (mut random, mut heading, mut cases) = (Random(seed), "", Vec::new());
    for line in include_str!("places.txt").lines() {
        if line.is_empty() || line.starts_with("# ") {
            continue;
        }
        if line.starts_with('[') && line.ends_with(']') {
            heading = &line[1..line.len() - 1];
            continue;
        }
        for _ in 0..DRAWS {
            cases.push(match heading {
                "shape" => (random.word("§ 试试§，谢谢 (§) x=\"§\""), random.fill(line)),
                _ => (line.replace('⏎', "\n"), random.secret(heading)),
            });
        }
    }
    cases
}

/// Whether no part of the secret is left: each mark may stand for any text, and one must cover it.
fn is_masked_whole(place: &str, secret: &str, masked: &str) -> bool {
    let (before, after) = place.split_once('§').expect("the place has a secret");
    // A webhook's address may stay, up to its last part.
    let address = secret.rfind('/').filter(|_| secret.starts_with("https:")).map_or(0, |at| at + 1);
    let before = [before, &secret[..address]].concat();
    masked.match_indices("[redacted ").any(|(at, _)| {
        let left = masked[..at]
            .rsplit_once("[redacted ")
            .map_or(&masked[..at], |(_, left)| left.split_once(']').map_or(left, |(_, left)| left));
        let right = masked[at..].split_once(']').map_or("", |(_, right)| right);
        let right = right.split("[redacted ").next().unwrap_or(right);
        before.contains(left) && after.contains(right) && !masked.contains(secret)
    })
}

#[test]
fn nearly_all_secrets_are_masked_whole_in_text_and_in_json() {
    let redactor = Redactor::new(RedactOptions::default());
    let seed = std::env::var("DRYDOCK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (cases, mut missed) = (cases(seed), Vec::new());
    for (place, secret) in &cases {
        let text = place.replace('§', secret);
        let masked = redactor.mask(&text);
        if !is_masked_whole(place, secret, &masked) {
            missed.push(format!("{text:?} -> {masked:?}"));
        }
        let mut arguments = json!({"command": text});
        redactor.mask_json(&mut arguments, &mut MaskCounts::new());
        assert_eq!(arguments["command"], *masked);
    }
    println!("{}\n{} of {} were missed", missed.join("\n"), missed.len(), cases.len());
    assert!(missed.len() * 100 <= cases.len(), "over one in a hundred were missed");
}

#[test]
fn places_that_are_cut_and_joined_anywhere_cause_no_panic_and_are_counted_right() {
    let (redactor, mut random) = (Redactor::new(RedactOptions::default()), Random(7));
    let cases = cases(7);
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..4 {
            let (place, secret) = &cases[random.below(cases.len())];
            let piece = place.replace('§', secret) + &"潮".repeat(random.below(2) * 70);
            let start = random.below(piece.len());
            text.extend(piece.chars().skip(start / 4).take(1 + random.below(120)));
        }
        let mut found = MaskCounts::new();
        let marks = redactor.mask_counting(&text, &mut found).matches("[redacted ").count();
        assert_eq!(marks as u64, found.values().sum::<u64>(), "{text}");
    }
}
