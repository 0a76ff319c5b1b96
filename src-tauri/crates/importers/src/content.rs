//! The shapes of content that many tools share, most of them OpenAI's or Anthropic's.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use regex::Regex;
use serde_json::Value;

use crate::json::ChatJson;
use crate::{Conversation, LossReason, Part};

/// Where a block of one tool or another has its bytes, as base64 or a data URL.
const DATA: [&str; 7] = [
    "/source/data",
    "/inlineData/data",
    "/data",
    "/image_url/url",
    "/image_url",
    "/imageUrl/url",
    "/url",
];

impl Conversation {
    /// From a string, a block, or a list of either.
    pub(crate) fn parts(&mut self, content: &Value) -> Vec<Part> {
        match content {
            Value::Null => Vec::new(),
            Value::Array(blocks) => blocks.iter().flat_map(|block| self.parts(block)).collect(),
            Value::Object(_) if content["text"].is_string() => vec![content["text"].text().into()],
            Value::Object(_) => {
                let image = image(content);
                self.lose(LossReason::Attachment, image.is_none().into());
                image.into_iter().collect()
            }
            _ => vec![Part::Text(content.plain())],
        }
    }

    /// Like [`Self::parts`], but a tool may answer with any JSON, which is kept as text.
    pub(crate) fn output(&mut self, content: &Value) -> Vec<Part> {
        match content {
            Value::Array(blocks) => blocks.iter().flat_map(|block| self.output(block)).collect(),
            Value::Object(_) if !content["text"].is_string() && !is_attachment(content) => {
                vec![Part::Text(content.plain())]
            }
            _ => self.parts(content),
        }
    }

    /// The assistant's slot: a string, or blocks.
    pub(crate) fn assistant(&mut self, content: &Value) {
        self.reply(content.text());
        for block in content.items() {
            match block["type"].text() {
                "text" | "output_text" | "refusal" => {
                    self.reply(block.any(&["text", "refusal"]).text())
                }
                "thinking" | "think" | "reasoning" => {
                    self.reasoning(block.any(&["thinking", "think", "text"]).text());
                }
                "redacted_thinking" | "redacted-reasoning" => {
                    self.lose(LossReason::EncryptedReasoning, 1)
                }
                "tool_use" | "server_tool_use" | "toolCall" | "tool-call" => {
                    self.call(
                        block.any(&["id", "toolCallId"]).text(),
                        block.any(&["name", "toolName"]),
                        block.any(&["input", "arguments", "args"]),
                    );
                }
                kind if kind.ends_with("tool_result") => self.tool_result(block),
                _ if block.is_string() => self.reply(block.text()),
                _ if is_attachment(block) => self.lose(LossReason::Attachment, 1),
                _ => self.lose(LossReason::UnknownRecord, 1),
            }
        }
    }

    pub(crate) fn tool_result(&mut self, block: &Value) {
        self.result(block["tool_use_id"].text(), &block["content"], block["is_error"] == true);
    }

    /// One of OpenAI's chat messages.
    pub(crate) fn chat_message(&mut self, message: &Value) {
        let content = &message["content"];
        match message["role"].text().to_lowercase().as_str() {
            "user" | "human" => {
                let parts = self.take_results(content);
                self.prompt(parts);
            }
            // Drydock's own export marks what its session's model is not sent.
            "system" if message["abandoned"] == true => {
                let parts = self.parts(content);
                self.add_abandoned(|chat| chat.context(parts));
            }
            "system" | "developer" => {
                let parts = self.parts(content);
                self.context(parts);
            }
            "assistant" => {
                self.reasoning(message.any(&["reasoning_content", "reasoning"]).text());
                self.assistant(content);
                let calls = message.any(&["tool_calls", "toolCalls"]).items();
                for call in
                    calls.iter().chain(message.get("function_call").filter(|it| it.is_object()))
                {
                    let function = call.get("function").unwrap_or(call);
                    self.call(call["id"].text(), &function["name"], &function["arguments"]);
                }
            }
            "tool" | "function" => {
                let failed = message["tool_run_state"] == "failed";
                self.result(message.any(&["tool_call_id", "toolCallId"]).text(), content, failed);
            }
            "" => self.lose(LossReason::UnknownRecord, 1),
            // Who said it is unknown, so it is kept under the name that it has.
            role => {
                let parts = self.parts(content);
                self.context([vec![Part::Text(format!("{role}:"))], parts].concat());
                self.lose(LossReason::UnknownRecord, message["tool_calls"].items().len());
            }
        }
    }

    /// Anthropic puts tool results in the user's slot. Adds those, and returns the rest.
    pub(crate) fn take_results(&mut self, content: &Value) -> Vec<Part> {
        let Value::Array(blocks) = content else { return self.parts(content) };
        let mut rest = Vec::new();
        for block in blocks {
            match block["type"].text() {
                "tool_result" => self.tool_result(block),
                _ => rest.extend(self.parts(block)),
            }
        }
        rest
    }
}

fn is_attachment(block: &Value) -> bool {
    block.has("inlineData")
        || ["image", "file", "document"].iter().any(|kind| block["type"].text().contains(kind))
}

fn image(block: &Value) -> Option<Part> {
    let data = DATA.iter().find_map(|pointer| block.pointer(pointer)?.as_str())?;
    let data = data.split_once(";base64,").map_or(data, |(_, data)| data);
    let bytes = BASE64_STANDARD.decode(data).ok()?;
    // Only Drydock's own export has this mark.
    let is_unsent = block["drydock"].has("unsent");
    Some(if is_unsent { Part::UnsentImage(bytes) } else { Part::Image(bytes) })
}

/// The text before, inside and after the element `tag`, from its first start to its last end.
pub fn element<'a>(text: &'a str, tag: &str) -> Option<[&'a str; 3]> {
    let open = format!("<{tag}");
    let is_whole_name = |at: &usize| text[at + open.len()..].starts_with(['>', ' ']);
    let start = text.match_indices(&open).map(|(at, _)| at).find(is_whole_name)?;
    let (inside, after) = text[start..].split_once('>')?.1.rsplit_once(&format!("</{tag}>"))?;
    Some([&text[..start], inside, after])
}

/// The text of a string, or of a list of blocks.
pub fn words(content: &Value) -> String {
    let blocks = content.items().iter().map(|block| block.get("text").unwrap_or(block).text());
    content.name().unwrap_or_else(|| blocks.collect::<Vec<_>>().join("\n\n"))
}

/// None unless `address` is one of the web.
pub fn markdown_link(label: &str, address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok().filter(|url| url.scheme().starts_with("http"))?;
    Some(link_to(&url, &label.replace('[', r"\[").replace(']', r"\]")))
}

/// `label` is Markdown already.
pub fn link_to(url: &url::Url, label: &str) -> String {
    format!("[{label}]({})", url.as_str().replace('(', "%28").replace(')', "%29"))
}

/// Several tools store a failed command as a success, and give its status only in its output.
pub fn tells_of_failure(output: &str) -> bool {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:Process exited with code|Exit [Cc]ode:) (-?\d+)")
            .expect("the pattern is valid")
    });
    STATUS.captures(output).is_some_and(|found| &found[1] != "0")
}

/// Whether `status` is the exit status of a command that failed.
pub fn is_failure(status: &Value) -> bool {
    status.as_i64().is_some_and(|status| status != 0)
}
