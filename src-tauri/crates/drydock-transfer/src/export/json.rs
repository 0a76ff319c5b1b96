//! Conversations as OpenAI-style `messages`, which most other tools read.

use std::io::{self, Write};

use drydock_catalogue::transcript::{SendState, Visibility};
use dsh_log::rows::ABANDONED;
use serde_json::{Map, Value, json};

use super::document::{DocumentMessage, DocumentPart, DocumentStyle, Heading};

/// One conversation is an object, and several are an array or a line each.
pub struct JsonStyle {
    is_lines: bool,
    is_array: bool,
    messages: u64,
    calls: u64,
    /// A step's reasoning, words and call are one message, so it waits for what follows.
    reply: Option<Value>,
    /// Of the part in hand, and of `reply`.
    send_state: SendState,
    shortened: Option<DocumentMessage>,
}

impl JsonStyle {
    pub fn new(is_lines: bool, conversations: usize) -> Self {
        Self {
            is_lines,
            is_array: !is_lines && conversations > 1,
            messages: 0,
            calls: 0,
            reply: None,
            send_state: SendState::default(),
            shortened: None,
        }
    }

    fn put(&mut self, out: &mut dyn Write, message: Option<Value>) -> io::Result<()> {
        for mut message in self.reply.take().into_iter().chain(message) {
            let mut marks = marks(self.send_state);
            if let Some(shortened) = self.shortened.take_if(|_| message["role"] == "tool") {
                marks.insert("sent_content".to_owned(), content(shortened));
            }
            if !marks.is_empty() {
                message["drydock"] = marks.into();
            }
            let comma = if self.messages == 0 { "" } else { "," };
            write!(out, "{comma}{}{message}", self.newline())?;
            self.messages += 1;
        }
        Ok(())
    }

    /// Sets `key` of the reply in hand, or of a new one if that is past it.
    fn set(&mut self, out: &mut dyn Write, key: &str, value: Value) -> io::Result<()> {
        if self.reply.as_ref().is_some_and(|it| !it[key].is_null() || key == "reasoning_content") {
            self.put(out, None)?;
        }
        self.reply.get_or_insert_with(|| json!({"role": "assistant", "content": null}))[key] =
            value;
        Ok(())
    }

    fn newline(&self) -> &'static str {
        if self.is_lines { "" } else { "\n" }
    }
}

impl DocumentStyle for JsonStyle {
    const EMBEDS: bool = true;
    const MARKS: bool = true;

    fn open(&mut self, out: &mut dyn Write, heading: &Heading, is_first: bool) -> io::Result<()> {
        let Heading { id, title, cwd, parent, is_subagent, created_at } = heading;
        let facts = json!({"id": id, "title": title, "cwd": cwd, "created_at": created_at, "parent": parent, "subagent": is_subagent});
        let before = if !self.is_array {
            ""
        } else if is_first {
            "[\n"
        } else {
            ","
        };
        self.messages = 0;
        let facts = facts.to_string();
        write!(out, "{before}{},\"messages\":[", facts.strip_suffix('}').unwrap_or(&facts))
    }

    fn mark(
        &mut self,
        out: &mut dyn Write,
        send_state: SendState,
        shortened: Option<DocumentMessage>,
    ) -> io::Result<()> {
        if send_state != self.send_state {
            self.put(out, None)?;
        }
        (self.send_state, self.shortened) = (send_state, shortened);
        Ok(())
    }

    fn add(&mut self, out: &mut dyn Write, part: DocumentPart) -> io::Result<()> {
        let said = |role, content: Value| Some(json!({"role": role, "content": content}));
        match part {
            DocumentPart::Prompt(message) => self.put(out, said("user", content(message))),
            DocumentPart::Context { source, message } if source == ABANDONED => {
                let marked =
                    json!({"role": "system", "content": content(message), "abandoned": true});
                self.put(out, Some(marked))
            }
            DocumentPart::Context { message, .. } => {
                self.put(out, said("system", content(message)))
            }
            DocumentPart::Summary(text) => self.put(out, said("system", text.into())),
            DocumentPart::Reasoning(text) => self.set(out, "reasoning_content", text.into()),
            DocumentPart::Reply(message) => self.set(out, "content", content(message)),
            DocumentPart::Tool { name, arguments, result, .. } => {
                self.calls += 1;
                let id = format!("call_{}", self.calls);
                let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
                self.set(out, "tool_calls", json!([call]))?;
                // A call without a result is refused by most readers.
                let content = result.map_or_else(|| "".into(), content);
                self.put(out, Some(json!({"role": "tool", "tool_call_id": id, "content": content})))
            }
            DocumentPart::Remark(_) => Ok(()),
        }
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.put(out, None)?;
        writeln!(out, "{}]}}", self.newline())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.is_array { writeln!(out, "]") } else { Ok(()) }
    }
}

/// What an import needs to have its model sent the same. Nothing, for an ordinary message.
fn marks(SendState { visibility, position, summary_from }: SendState) -> Map<String, Value> {
    let unsent = match visibility {
        Visibility::Sent => None,
        Visibility::Compacted => Some("compacted"),
        Visibility::Hidden => Some("hidden"),
        Visibility::SystemPrompt => Some("system-prompt"),
    };
    let marks = [
        ("unsent", json!(unsent)),
        ("position", json!(position)),
        ("summary_from", json!(summary_from)),
    ];
    marks
        .into_iter()
        .filter(|(_, mark)| !mark.is_null())
        .map(|(key, mark)| (key.to_owned(), mark))
        .collect()
}

fn content(DocumentMessage { text, attachments }: DocumentMessage) -> Value {
    if attachments.is_empty() {
        return text.into();
    }
    let attached = attachments.into_iter().map(|attached| match attached.image {
        Some(url) if attached.is_offloaded => {
            json!({"type": "image_url", "image_url": {"url": url}, "drydock": {"unsent": "offloaded"}})
        }
        Some(url) => json!({"type": "image_url", "image_url": {"url": url}}),
        None => json!({"type": "text", "text": format!("[{}]", attached.name)}),
    });
    let words = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    words.into_iter().chain(attached).collect()
}
