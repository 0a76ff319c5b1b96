//! Moves parts of a payload about as text. Parsed and printed again, half a surrogate pair or a
//! very deep value would change.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value;

use crate::json::{self, Data};

/// One level of an object. Its values are JSON text.
#[derive(Default)]
pub(super) struct Fields(IndexMap<String, String>);

impl Fields {
    pub fn parse(text: &str) -> Option<Self> {
        let fields = json::fields(text)?.into_iter();
        Some(Self(fields.map(|(key, raw)| (key, raw.get().to_owned())).collect()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn value(&self, key: &str) -> Value {
        self.get(key).and_then(json::parse).unwrap_or_default()
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.0.shift_remove(key)
    }

    /// `json` must display as JSON.
    pub fn with(mut self, key: &str, json: impl ToString) -> Self {
        self.0.insert(key.to_owned(), json.to_string());
        self
    }

    /// Moves here whichever of `keys` `other` has.
    pub fn with_taken(mut self, other: &mut Self, keys: &[&str]) -> Self {
        self.0.extend(keys.iter().filter_map(|key| other.0.shift_remove_entry(*key)));
        self
    }

    /// Adds all of `other`, with `prefix` before each key.
    pub fn with_all(mut self, prefix: &str, other: Self) -> Self {
        self.0.extend(other.0.into_iter().map(|(key, json)| (format!("{prefix}{key}"), json)));
        self
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("{")?;
        for (at, (key, json)) in self.0.iter().enumerate() {
            let comma = if at == 0 { "" } else { "," };
            write!(out, "{comma}{}:{json}", Value::from(key.as_str()))?;
        }
        out.write_str("}")
    }
}

impl From<Fields> for Data {
    fn from(fields: Fields) -> Self {
        Self::from_text(fields.to_string())
    }
}
