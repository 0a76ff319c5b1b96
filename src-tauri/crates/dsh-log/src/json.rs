//! JSON as DSH reads it. JavaScript accepts lone surrogates, any depth, numbers out of range and
//! `3.0` as an integer; `serde_json` accepts none of them.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::shape;

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
/// Anything nested deeper reads as null. It is still written back as it was.
const MAX_DEPTH: usize = 100;

/// Lenient accessors that pair with `Value`'s indexing, where an absent key reads as null.
pub trait Json {
    /// A safe integer.
    fn integer(&self) -> Option<i64>;
    /// A safe integer that is neither negative nor `-0`.
    fn count(&self) -> Option<u64>;
    /// A string that is not empty.
    fn name(&self) -> Option<&str>;
    /// The string, or an empty one.
    fn text(&self) -> &str;
    /// The members of an array, or none.
    fn items(&self) -> &[Value];
    fn items_mut(&mut self) -> &mut [Value];
    fn has(&self, key: &str) -> bool;
    /// Sets a key, first replacing anything but an object with an empty one.
    fn set(&mut self, key: &str, value: impl Into<Value>);
    fn unset(&mut self, key: &str) -> Option<Value>;
    /// Equal for values that JavaScript finds deeply equal, whatever their key order.
    fn fingerprint(&self) -> u64;
}

impl Json for Value {
    fn integer(&self) -> Option<i64> {
        let number = self.as_f64()?;
        (number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER).then_some(number as i64)
    }

    fn count(&self) -> Option<u64> {
        self.as_f64().filter(|number| number.is_sign_positive())?;
        self.integer()?.try_into().ok()
    }

    fn name(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self) -> &mut [Value] {
        self.as_array_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if !self.is_object() {
            *self = Value::Null;
        }
        self[key] = value.into();
    }

    fn unset(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.shift_remove(key)
    }

    fn fingerprint(&self) -> u64 {
        match self {
            Value::Null => 0,
            Value::Bool(flag) => mix(1, u64::from(*flag)),
            Value::Number(number) => mix(2, number.as_f64().unwrap_or_default().to_bits()),
            Value::String(text) => fingerprint_text(text),
            Value::Array(items) => fingerprint_list(items),
            Value::Object(fields) => fingerprint_fields(fields),
        }
    }
}

fn mix(seed: u64, hash: u64) -> u64 {
    xxh3_64_with_seed(&hash.to_le_bytes(), seed)
}

pub(crate) fn fingerprint_text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

pub(crate) fn fingerprint_list<'a>(items: impl IntoIterator<Item = &'a Value>) -> u64 {
    items.into_iter().map(Json::fingerprint).fold(3, mix)
}

pub(crate) fn fingerprint_fields<'a>(
    fields: impl IntoIterator<Item = (&'a String, &'a Value)>,
) -> u64 {
    let prints =
        fields.into_iter().map(|(key, value)| mix(fingerprint_text(key), value.fingerprint()));
    prints.fold(4, u64::wrapping_add)
}

/// An event's payload. It keeps its original text and is parsed when first looked into.
#[derive(Debug, Clone)]
pub struct Data {
    text: String,
    value: OnceLock<Value>,
}

impl Data {
    /// `value` must be what `text` says.
    pub(crate) fn parsed(text: String, value: Value) -> Self {
        Self { text, value: value.into() }
    }

    /// `text` must be JSON.
    pub(crate) fn from_text(text: String) -> Self {
        Self { text, value: OnceLock::new() }
    }

    pub fn as_json(&self) -> &str {
        &self.text
    }

    /// Has it read as if it lacked `key`, which saves parsing that. Its text stays whole.
    pub fn overlook(&mut self, key: &str) {
        if self.value.get().is_none()
            && let Some(fields) = fields(&self.text)
        {
            let others = fields.into_iter().filter(|(name, _)| name != key);
            let parsed = others.map(|(name, raw)| (name, parse(raw.get()).unwrap_or_default()));
            self.value = parsed.collect::<Value>().into();
        }
    }

    /// Changes the payload. Every part that `change` leaves alone keeps its original text.
    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        let mut edited = Value::clone(self);
        change(&mut edited);
        if edited != **self {
            let mut text = String::with_capacity(self.text.len());
            reprint(&self.text, self, &edited, &mut text);
            *self = Self::parsed(text, edited);
        }
    }

    /// As [`Self::edit`], for the value at `key`. The rest is copied only if that changes.
    pub(crate) fn edit_field(&mut self, key: &str, change: impl FnOnce(&mut Value)) {
        let Some(mut edited) = self.get(key).cloned() else { return };
        change(&mut edited);
        if edited != self[key] {
            self.edit(|data| data[key] = edited);
        }
    }

    /// Whether the text at `key`, or anywhere if none is given, holds half a surrogate pair.
    pub(crate) fn has_lone_surrogate(&self, key: Option<&str>) -> bool {
        let found = |text| matches!(mend_surrogates(text), Cow::Owned(_));
        found(&self.text)
            && key.is_none_or(|key| {
                fields(&self.text)
                    .is_none_or(|all| all.get(key).is_some_and(|raw| found(raw.get())))
            })
    }

    pub(crate) fn mend_surrogates(&mut self) {
        if let Cow::Owned(text) = mend_surrogates(&self.text) {
            self.text = text;
        }
    }
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self::parsed(value.to_string(), value)
    }
}

impl Deref for Data {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value.get_or_init(|| parse(&self.text).unwrap_or_default())
    }
}

/// Parses whatever JavaScript would, up to [`shape::MAX_VALUES`]. A lone surrogate reads as U+FFFD.
pub fn parse(text: &str) -> Option<Value> {
    if shape::has_too_many_values(text) { None } else { parse_any_size(text) }
}

/// For text that the caller has held to a limit of its own.
pub fn parse_any_size(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| {
        let mended = mend_surrogates(text);
        Some(parse_by_level(serde_json::from_str(&mended).ok()?, 0))
    })
}

fn parse_by_level(raw: &RawValue, depth: usize) -> Value {
    let text = raw.get();
    if depth > MAX_DEPTH {
        Value::Null
    } else if let Ok(members) = serde_json::from_str::<Vec<&RawValue>>(text) {
        members.into_iter().map(|member| parse_by_level(member, depth + 1)).collect()
    } else if let Some(fields) = fields(text) {
        fields.into_iter().map(|(key, value)| (key, parse_by_level(value, depth + 1))).collect()
    } else {
        // Only a number out of range fails here.
        serde_json::from_str(text).unwrap_or_else(|_| f64::MAX.into())
    }
}

/// One level of an object, in order. Of two equal keys the last wins.
pub(crate) fn fields(text: &str) -> Option<indexmap::IndexMap<String, &RawValue>> {
    serde_json::from_str(text).ok()
}

fn reprint(original: &str, before: &Value, after: &Value, out: &mut String) {
    if before == after {
        return out.push_str(original);
    }
    let originals = fields(original).unwrap_or_default();
    let members = serde_json::from_str::<Vec<&RawValue>>(original).unwrap_or_default();
    match after {
        Value::Object(edited) if !originals.is_empty() => {
            out.push('{');
            for (at, (key, value)) in edited.iter().enumerate() {
                out.push_str(if at == 0 { "" } else { "," });
                out.push_str(&Value::from(key.as_str()).to_string());
                out.push(':');
                match originals.get(key) {
                    Some(raw) => reprint(raw.get(), &before[key], value, out),
                    None => out.push_str(&value.to_string()),
                }
            }
            out.push('}');
        }
        Value::Array(edited) if edited.len() == members.len() => {
            out.push('[');
            for (at, (raw, value)) in members.iter().zip(edited).enumerate() {
                out.push_str(if at == 0 { "" } else { "," });
                reprint(raw.get(), &before[at], value, out);
            }
            out.push(']');
        }
        _ => out.push_str(&after.to_string()),
    }
}

/// Replaces each `\uD83D`-like escape that lacks its partner with `\ufffd`.
fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(text);
    let mut consumed = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < consumed {
            continue;
        }
        consumed = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => {
                consumed = at + 12;
            }
            Some(0xD800..=0xDFFF) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn data(text: &str) -> Data {
        Data::from_text(text.to_owned())
    }

    #[test]
    fn counts_are_what_javascript_calls_safe_and_not_negative() {
        let counts = ["3", "3.0", "-0", "-1", "0.5", "9007199254740992", "1e999", "\"3\""]
            .map(|text| parse(text).unwrap().count());
        assert_eq!(counts, [Some(3), Some(3), None, None, None, None, None, None]);
    }

    #[test]
    fn lone_surrogates_read_as_replacement_characters() {
        let value = parse(r#"["\ud83d", "\ud83d\udea2", "\udea2x", "\\ud83d"]"#).unwrap();
        assert_eq!(value, json!(["\u{fffd}", "🚢", "\u{fffd}x", "\\ud83d"]));
    }

    #[test]
    fn an_edit_keeps_the_text_of_all_it_does_not_touch() {
        let deep = format!("{}1{}", "[".repeat(500), "]".repeat(500));
        let text = |turn| {
            format!(r#"{{"z":1e999,"a":[{{"turn":{turn},"s":"\ud83d"}},0.000001],"meta":{deep}}}"#)
        };
        let mut payload = data(&text(1));
        payload.edit(|value| value["a"][0]["turn"] = 2.into());
        assert_eq!(payload.as_json(), text(2));
    }

    #[test]
    fn fingerprints_ignore_key_order_and_number_spelling() {
        let print = |text| parse(text).unwrap().fingerprint();
        assert_eq!(print(r#"{"a":1,"b":[2]}"#), print(r#"{"b":[2.0],"a":1}"#));
        assert_ne!(print(r#"{"a":1,"b":2}"#), print(r#"{"a":2,"b":1}"#));
        assert_ne!(print("[1,2]"), print("[2,1]"));
    }
}
