//! Personal data. Numbers that carry a checksum must pass it.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Captures;

use crate::SecretKind;
use crate::rule::{Rule, value};

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    vec![
        Rule::new(r"\<([A-Za-z0-9._%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b", |found| {
            let is_file = [".png", ".jpg", ".webp"].iter().any(|end| value(found).ends_with(end));
            (!is_file && !value(found).starts_with("git@")).then_some(SecretKind::Email)
        }),
        Rule::new(r"\<([1-8][0-9]{5}(?:19|20)[0-9]{9}[0-9Xx])\b", |found| {
            is_chinese_id(value(found)).then_some(SecretKind::NationalId)
        }),
        // A United States social security number has no checksum.
        Rule::new(r"\<([0-8][0-9]{2}-[0-9]{2}-[0-9]{4})\b", |_| Some(SecretKind::NationalId)),
        Rule::new(r"\<([2-6][0-9]{14,18})\b", card),
        Rule::new(r"\<([2-6][0-9]{3}(?:[ -][0-9]{4}){3})\b", card),
        Rule::new(r"\<(6[0-9]{3}(?:[ -][0-9]{4}){3}[ -][0-9]{3})\b", card),
        Rule::new(r"\<(3[0-9]{3}[ -][0-9]{6}[ -][0-9]{5})\b", card),
        Rule::new(r"\<([A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)\b", |found| {
            is_iban(value(found)).then_some(SecretKind::BankCard)
        }),
        Rule::new(
            r"\+[1-9][0-9]{0,2}[ -]?(?:\([0-9]{1,4}\) ?)?[0-9](?:[ -]?[0-9]){6,11}\b",
            |_| Some(SecretKind::Phone),
        ),
        // China's mobile and fixed numbers, then North America's.
        Rule::new(
            r"\<(1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}|0[1-9][0-9]{1,2}-[0-9]{7,8})\b",
            |_| Some(SecretKind::Phone),
        ),
        Rule::new(r"(?:\([2-9][0-9]{2}\) ?|\b[2-9][0-9]{2}[.-])[0-9]{3}[.-][0-9]{4}\b", |_| {
            Some(SecretKind::Phone)
        }),
        Rule::new(r"\<([0-9]{1,3}(?:\.[0-9]+){3,})\b", address),
        Rule::new(r"\<([0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7})\b", address),
    ]
});

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}

/// Luhn's checksum.
fn card(found: &Captures) -> Option<SecretKind> {
    let weigh = |(digit, weight): (u32, u32)| digit * weight / 10 + digit * weight % 10;
    let sum: u32 = digits(value(found)).rev().zip([1, 2].into_iter().cycle()).map(weigh).sum();
    sum.is_multiple_of(10).then_some(SecretKind::BankCard)
}

/// ISO 7064, MOD 11-2, in which `X` is ten.
fn is_chinese_id(text: &str) -> bool {
    text.chars().fold(0, |rest, c| (rest * 2 + c.to_digit(10).unwrap_or(10)) % 11) == 1
}

/// ISO 7064, MOD 97-10, with the country and the check digits last.
fn is_iban(text: &str) -> bool {
    let numbers = text.chars().skip(4).chain(text.chars().take(4)).filter_map(|c| c.to_digit(36));
    numbers.fold(0, |rest, number| (rest * if number > 9 { 100 } else { 10 } + number) % 97) == 1
}

/// The addresses that every machine has say nothing about a person.
fn address(found: &Captures) -> Option<SecretKind> {
    let address: IpAddr = value(found).parse().ok()?;
    (!address.is_loopback() && !address.is_unspecified()).then_some(SecretKind::IpAddress)
}
