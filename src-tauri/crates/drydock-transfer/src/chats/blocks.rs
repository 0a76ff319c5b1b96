//! The content of a chat as DSH's blocks, with its secrets masked and its images checked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use drydock_base::api::{Language, Loss};
use dsh_log::rows::text_block;
use importers::{Account, Body, Branch, Part};
use redact::{MaskCounts, Redactor};
use serde_json::{Value, json};

use super::{ChatImage, abandoned};

/// The longest tool name that model APIs take.
const MAX_NAME: usize = 64;

/// What writing did to chats.
#[derive(Default)]
pub struct ImportCounts {
    pub account: Account,
    pub losses: BTreeMap<Loss, u32>,
    pub masked: MaskCounts,
    /// How many were too long to be sent whole.
    pub shadowed: u32,
    /// How many abandoned branches were written.
    pub abandoned: u32,
}

impl ImportCounts {
    pub fn add(&mut self, other: Self) {
        self.account.add(&other.account);
        for (loss, count) in other.losses {
            *self.losses.entry(loss).or_default() += count;
        }
        for (kind, count) in other.masked {
            *self.masked.entry(kind).or_default() += count;
        }
        self.shadowed += other.shadowed;
        self.abandoned += other.abandoned;
    }
}

pub struct BlockBuilder<'a> {
    pub images: Vec<ChatImage<'a>>,
    pub tally: &'a mut ImportCounts,
    redactor: Option<&'a Redactor>,
    /// Of the headings in an abandoned branch.
    language: Language,
}

impl<'a> BlockBuilder<'a> {
    pub fn new(
        redactor: Option<&'a Redactor>,
        language: Language,
        tally: &'a mut ImportCounts,
    ) -> Self {
        Self { images: Vec::new(), tally, redactor, language }
    }

    /// Never empty, since model APIs refuse a message that is.
    pub fn of_parts(&mut self, parts: &'a [Part]) -> Vec<Value> {
        let mut blocks = Vec::new();
        for part in parts {
            match part {
                Part::Text(text) if text.is_empty() => {}
                Part::Text(text) => blocks.push(self.of_text(text)),
                Part::Image(bytes) | Part::UnsentImage(bytes) => match ChatImage::check(bytes) {
                    Some(image) => {
                        let block = blocks.push_mut(self.images.push_mut(image).block.take());
                        if matches!(part, Part::UnsentImage(_)) {
                            block["offloaded"] = true.into();
                        }
                    }
                    None => {
                        *self.tally.losses.entry(Loss::Attachment).or_default() += 1;
                        blocks.push(text_block("[An image that could not be imported]"));
                    }
                },
            }
        }
        if blocks.is_empty() { vec![text_block("(no output)")] } else { blocks }
    }

    pub fn of_text(&mut self, text: &str) -> Value {
        text_block(&self.mask(text))
    }

    pub fn of_call(&mut self, id: &str, name: &str, arguments: &str) -> Value {
        json!({"type": "tool-call", "id": id, "name": tool_name(name), "arguments": self.arguments(arguments)})
    }

    /// All as text and images, each entry under a line that says whose it is.
    pub fn of_branch(&mut self, branch: &'a Branch, tool: &str) -> Vec<Value> {
        self.tally.abandoned += 1;
        let mut blocks = vec![text_block(&abandoned::label(tool, self.language))];
        for entry in &branch.entries {
            blocks.push(text_block(&abandoned::heading(&entry.body, self.language)));
            match &entry.body {
                Body::Prompt(parts) | Body::Context(parts) | Body::Result { output: parts, .. } => {
                    blocks.extend(self.of_parts(parts))
                }
                Body::Call { name, arguments, .. } => {
                    let call = format!("{} {}", tool_name(name), self.arguments(arguments));
                    blocks.push(text_block(&call));
                }
                Body::Model(text)
                | Body::Reasoning(text)
                | Body::Reply(text)
                | Body::Summary { text, .. } => blocks.push(self.of_text(text)),
            }
        }
        blocks
    }

    pub fn mask<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        self.redactor.map_or(text.into(), |it| it.mask_counting(text, &mut self.tally.masked))
    }

    /// Model APIs take only an object as a call's arguments.
    fn arguments(&mut self, text: &str) -> String {
        let mut object = match importers::parse_json(text) {
            Ok(Value::Object(fields)) => fields.into(),
            _ if text.trim().is_empty() => json!({}),
            _ => json!({"input": text}),
        };
        if let Some(redactor) = self.redactor {
            redactor.mask_json(&mut object, &mut self.tally.masked);
        }
        object.to_string()
    }
}

fn tool_name(name: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "tool".into() } else { name.chars().take(MAX_NAME).map(allowed).collect() }
}
