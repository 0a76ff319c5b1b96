//! One JSON record that holds a whole chat. Parsed all at once, a long one would take twenty times
//! its size, so its messages stay text until each is asked for.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::json::parse;
use crate::{Conversation, Result};

/// Up to this length, parsing all at once is quicker and takes little memory.
const SHORT_BYTES: usize = 1 << 20;

pub struct Document<'a> {
    /// All but the messages.
    pub fields: Value,
    pub messages: Vec<Member<'a>>,
}

pub struct Member<'a> {
    /// Empty for a member of a list.
    pub key: String,
    content: Content<'a>,
}

enum Content<'a> {
    Parsed(Box<Value>),
    Text(&'a str),
}

impl<'a> Document<'a> {
    /// The messages are the members of the list or the object at `key`, or of `text` if that is a list.
    pub fn parse(text: &'a str, key: &str) -> Result<Self> {
        let Some(members) = (text.len() > SHORT_BYTES).then(|| members_of(text)).flatten() else {
            return Ok(Self::of(parse(text)?, key));
        };
        let as_text = |(key, text)| Member { key, content: Content::Text(text) };
        if text.trim_start().starts_with('[') {
            let messages = members.into_iter().map(as_text).collect();
            return Ok(Self { fields: Value::Null, messages });
        }
        let (mut fields, mut messages) = (Map::new(), Vec::new());
        for (name, text) in members {
            if name == key {
                messages = members_of(text).into_iter().flatten().map(as_text).collect();
            } else {
                fields.insert(name, parse(text)?);
            }
        }
        Ok(Self { fields: fields.into(), messages })
    }

    fn of(mut fields: Value, key: &str) -> Self {
        let messages = if fields.is_array() { Some(&mut fields) } else { fields.get_mut(key) };
        let parsed = |(key, value)| Member { key, content: Content::Parsed(Box::new(value)) };
        let messages = match messages.map(Value::take) {
            Some(Value::Array(all)) => {
                all.into_iter().map(|it| parsed((String::new(), it))).collect()
            }
            Some(Value::Object(all)) => all.into_iter().map(parsed).collect(),
            _ => Vec::new(),
        };
        Self { fields, messages }
    }
}

impl Member<'_> {
    /// Null if it cannot be parsed.
    pub fn value(&self) -> Cow<'_, Value> {
        match &self.content {
            Content::Parsed(value) => Cow::Borrowed(value),
            Content::Text(text) => Cow::Owned(parse(text).unwrap_or_default()),
        }
    }

    /// Hands it to `add` as a record of `chat`.
    pub fn add_to(&self, chat: &mut Conversation, add: impl FnOnce(&mut Conversation, &Value)) {
        match &*self.value() {
            Value::Null => chat.unreadable_record(),
            value => chat.record(value, |chat| add(chat, value)),
        }
    }
}

/// Parses `text`, with no more than the first `count` members of each long list and object in it.
/// What is long and lies deeper than `depth` reads as null.
pub fn start_of(text: &str, count: usize, depth: u32) -> Result<Value> {
    if text.len() <= SHORT_BYTES || !text.trim_start().starts_with(['[', '{']) {
        return parse(text);
    }
    let Some(members) = members_of(text).filter(|_| depth > 0) else { return Ok(Value::Null) };
    let members = members.into_iter().take(count);
    let members = members.map(|(key, text)| Ok((key, start_of(text, count, depth - 1)?)));
    if text.trim_start().starts_with('[') {
        members.map(|member| member.map(|(_, value)| value)).collect()
    } else {
        members.collect()
    }
}

/// The key and the text of each member of a list or an object.
fn members_of(text: &str) -> Option<Vec<(String, &str)>> {
    if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        return Some(items.into_iter().map(|item| (String::new(), item.get())).collect());
    }
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    Some(fields.into_iter().map(|(key, field)| (key, field.get())).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_document_reads_as_a_short_one_does() {
        for length in [1, SHORT_BYTES] {
            let message = json!({"text": "a".repeat(length)});
            for (messages, key) in [(json!([message, 2]), ""), (json!({"a": message, "b": 2}), "a")]
            {
                let text = json!({"all": messages, "title": "Tides"}).to_string();
                let Document { fields, messages } = Document::parse(&text, "all").unwrap();
                assert_eq!((&fields["title"], messages.len()), (&json!("Tides"), 2));
                assert!(messages[0].key == key && *messages[0].value() == message);
            }
            let list = json!([message, 2]).to_string();
            assert_eq!(Document::parse(&list, "all").unwrap().messages.len(), 2);
            let start = start_of(&list, 1, 2).unwrap();
            assert!(start[0] == message && start[1].is_null() == (length > 1));
        }
    }
}
