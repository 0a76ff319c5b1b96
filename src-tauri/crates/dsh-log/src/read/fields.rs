//! A row's fields, borrowed from its line, which is gone through once.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::json::Data;
use crate::shape;

const WHITESPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// When the payload of a row is parsed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parsing {
    OnFirstUse,
    /// This saves looking for its end first.
    AtOnce,
}

pub(super) struct RowFields<'a> {
    pub data: Data,
    /// Each with its text. They are too few to be worth hashing.
    others: Vec<(Cow<'a, str>, &'a str)>,
}

#[derive(Deserialize)]
struct FieldKey<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> RowFields<'a> {
    /// None unless `line` is a JSON object that has `data`. Of two equal keys the last wins.
    pub fn of(line: &'a str, parsing: Parsing) -> Option<Self> {
        let parses_data = parsing == Parsing::AtOnce && !shape::has_too_many_values(line);
        let (mut data, mut others) = (None, Vec::with_capacity(8));
        let mut rest = line.trim_matches(WHITESPACE).strip_prefix('{')?;
        loop {
            let (FieldKey(key), _) = take_value(&mut rest)?;
            rest = rest.strip_prefix(':')?;
            if key != "data" {
                others.push((key, take_value::<IgnoredAny>(&mut rest)?.1));
            } else if parses_data && let Some((value, text)) = take_value::<Value>(&mut rest) {
                data = Some(Data::parsed(text.to_owned(), value));
            } else {
                data = Some(Data::from_text(take_value::<IgnoredAny>(&mut rest)?.1.to_owned()));
            }
            if rest == "}" {
                return Some(Self { data: data?, others });
            }
            rest = rest.strip_prefix(',')?;
        }
    }

    pub fn take(&mut self, key: &str) -> Option<&'a str> {
        self.others.extract_if(.., |(found, _)| found == key).last().map(|(_, text)| text)
    }

    /// Those that have not been taken.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.others.iter().map(|(key, _)| &**key)
    }
}

/// The value that `rest` starts with, and its text. If there is none, `rest` stays as it is.
pub(super) fn take_value<'a, T: Deserialize<'a>>(rest: &mut &'a str) -> Option<(T, &'a str)> {
    let start = rest.trim_start_matches(WHITESPACE);
    let mut values = serde_json::Deserializer::from_str(start).into_iter();
    let value = values.next()?.ok()?;
    let (text, after) = start.split_at_checked(values.byte_offset())?;
    *rest = after.trim_start_matches(WHITESPACE);
    Some((value, text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::json;

    const ROWS: [&str; 3] = [
        r#"{"type":"a","seq":1,"data":{"text":"潮\n","list":[1.5,null]},"ignorable":true}"#,
        r#" { "data" : 1e999 , "d\u0061ta" : ["\ud83d"] , "seq" : -0 , "seq" : 2 } "#,
        r#"{"data":7}"#,
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_line_is_split_as_a_whole_parser_would(
            row in prop::sample::select(&ROWS[..]),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..2_usize, r#"[{}\[\]",: \t\x0c0a\\]?"#), 0..3),
        ) {
            let mut letters: Vec<_> = row.chars().collect();
            for (place, removed, added) in edits {
                let at = place.index(letters.len());
                letters.splice(at..at + removed, added.chars());
            }
            let line = String::from_iter(letters);
            let expected = json::fields(&line).filter(|fields| fields.contains_key("data"));
            for parsing in [Parsing::OnFirstUse, Parsing::AtOnce] {
                let found = RowFields::of(&line, parsing);
                prop_assert_eq!(found.is_some(), expected.is_some(), "{}", line);
                let Some((mut found, expected)) = found.zip(expected.as_ref()) else { continue };
                prop_assert_eq!(found.data.as_json(), expected["data"].get());
                prop_assert_eq!(&*found.data, &json::parse(expected["data"].get()).unwrap());
                for (key, text) in expected.iter().filter(|(key, _)| *key != "data") {
                    prop_assert_eq!(found.take(key), Some(text.get()));
                }
                prop_assert_eq!(found.keys().count(), 0);
            }
        }
    }
}
