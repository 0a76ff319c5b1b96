//! Lenient access to JSON whose shape another program may change at any time.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::{ChatError, Result, limits};

/// A number below this is in seconds: as milliseconds it would be in 1973.
const FIRST_MILLISECOND: f64 = 1e11;

pub trait ChatJson {
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// A string that is not empty.
    fn name(&self) -> Option<String>;
    /// A string as it is, null as nothing, and all else as JSON.
    fn plain(&self) -> String;
    /// The members of an array, or none.
    fn items(&self) -> &[Value];
    fn has(&self, key: &str) -> bool;
    /// The first of `keys` that is not null.
    fn any(&self, keys: &[&str]) -> &Value;
    /// From seconds, milliseconds or RFC 3339.
    fn time(&self) -> Option<i64>;
    /// The JSON that this string holds.
    fn parsed(&self) -> Value;
    /// From a path or a `file:` URL.
    fn folder(&self) -> Option<String>;
}

impl ChatJson for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn name(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn plain(&self) -> String {
        match self {
            Self::String(_) | Self::Null => self.text().to_owned(),
            _ => self.to_string(),
        }
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn any(&self, keys: &[&str]) -> &Value {
        keys.iter().map(|key| &self[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    fn time(&self) -> Option<i64> {
        let time = match self.as_f64().or_else(|| self.text().parse().ok()) {
            Some(number) if number < FIRST_MILLISECOND => (number * 1000.0) as i64,
            Some(number) => number as i64,
            None => self.text().parse::<jiff::Timestamp>().ok()?.as_millisecond(),
        };
        Some(time).filter(|time| *time > 0 && jiff::Timestamp::from_millisecond(*time).is_ok())
    }

    fn parsed(&self) -> Value {
        parse(self.text()).unwrap_or_default()
    }

    fn folder(&self) -> Option<String> {
        match url::Url::parse(self.text()).ok().filter(|url| url.scheme() == "file") {
            Some(url) => url.to_file_path().ok()?.into_os_string().into_string().ok(),
            None => self.name(),
        }
    }
}

/// JavaScript writes half of a character when it cuts a string inside one. That becomes U+FFFD.
pub fn parse(text: &str) -> Result<Value> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w";
        Regex::new(&format!(r"\\\\|{pair}|(\\u[dD][89a-fA-F]\w\w)")).expect("the pattern is valid")
    });
    if limits::has_too_many_values(text) {
        return Err(limits::too_many_values());
    }
    let parsed = serde_json::from_str(text).or_else(|_| {
        let mend = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
        serde_json::from_str(&ESCAPE.replace_all(text, mend))
    });
    parsed.map_err(|error| ChatError::Damaged(error.to_string()))
}

/// Itself, and all that it holds.
pub fn count_values(value: &Value) -> usize {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    1 + fields.chain(value.items()).map(count_values).sum::<usize>()
}

/// A small file beside a chat. Null if it is not there or not JSON: the chat is read all the same.
pub fn sidecar(path: &Path) -> Value {
    crate::input::text_of(path).ok().and_then(|text| parse(&text).ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn half_of_a_character_is_replaced_and_a_whole_one_kept() {
        let text = r#"["\ud83d", "\ud83d\ude00\ude00", "\\ud83d"]"#;
        assert_eq!(parse(text).unwrap(), json!(["\u{fffd}", "😀\u{fffd}", r"\ud83d"]));
    }

    #[test]
    fn times_come_in_three_forms() {
        let forms =
            json!([1788253402.5, 1788253402500u64, "1788253402500", "2026-09-01T17:03:22.5+08:00"]);
        assert!(forms.items().iter().all(|form| form.time() == Some(1_788_253_402_500)));
        let none = json!([0, -1, 1e300, "0001-01-01T00:00:00Z", "NaN", null]);
        assert!(none.items().iter().all(|form| form.time().is_none()));
    }
}
