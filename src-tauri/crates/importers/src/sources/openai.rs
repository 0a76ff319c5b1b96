//! OpenAI's chat messages, which many programs write: Drydock's own JSON export among them.

use serde_json::Value;

use super::Source;
use crate::content::words;
use crate::document::{Document, Member};
use crate::input::{Input, InputRecord};
use crate::json::ChatJson;
use crate::limits::check_pieces;
use crate::{Body, Conversation, LossReason, Original, Replaced, Result, Sink};

pub const SOURCE: Source = Source {
    name: "openai-json",
    label: "OpenAI-style JSON",
    files: |_| Vec::new(),
    claims: |input| {
        input
            .head
            .iter()
            .any(|record| is_message(record) || messages_in(record).iter().any(is_message))
    },
    read,
};

fn is_message(record: &Value) -> bool {
    record["role"].is_string() && (record.has("content") || record.has("tool_calls"))
}

fn messages_in(record: &Value) -> &[Value] {
    record.get("messages").unwrap_or(record).items()
}

/// A chat is known by what it holds, as ids in these files are whatever their writer liked.
fn read(input: &Input, emit: Sink) -> Result {
    // Single messages gather in one chat. A whole chat waits for the subagents that follow it.
    let (mut loose, mut waiting, mut unreadable) =
        (SingleMessages::default(), None::<Conversation>, 0);
    let mut pass_on = |next: Option<Conversation>, waiting: &mut Option<Conversation>| {
        std::mem::replace(waiting, next).map_or(Ok(()), &mut *emit)
    };
    let read = input.records(&mut |record| {
        let text = match record {
            InputRecord::Text(text) => text,
            InputRecord::EndOfList if loose.texts.is_empty() => return Ok(()),
            InputRecord::EndOfList => {
                return pass_on(Some(std::mem::take(&mut loose).finish()), &mut waiting);
            }
        };
        match (Document::parse(text, "messages"), &mut waiting) {
            (Ok(message), _) if message.fields.has("role") => loose.add(&message.fields, text),
            (Ok(document), Some(parent)) if document.fields["subagent"] == true => {
                let pieces = parent.subagents.push_mut(chat_of(document, text)).pieces;
                parent.pieces += pieces.max(1);
                check_pieces(parent.pieces)
            }
            (Ok(document), _) => pass_on(Some(chat_of(document, text)), &mut waiting),
            (Err(_), _) => {
                unreadable += 1;
                Ok(())
            }
        }
    });
    if !loose.texts.is_empty() && read.is_ok() {
        pass_on(Some(loose.finish()), &mut waiting)?;
    }
    if let Some(last) = &mut waiting {
        (0..unreadable).for_each(|_| last.unreadable_record());
    }
    pass_on(None, &mut waiting).and(read)
}

/// A chat of messages that are each a record.
#[derive(Default)]
struct SingleMessages {
    chat: Conversation,
    /// Each message as JSON, with a comma after it.
    texts: String,
}

impl SingleMessages {
    fn add(&mut self, message: &Value, text: &str) -> Result {
        self.chat.record(message, |chat| chat.chat_message(message));
        self.chat.note_details(message);
        self.texts.extend([text.trim(), ","]);
        check_pieces(self.chat.pieces)
    }

    fn finish(mut self) -> Conversation {
        let list = format!("[{}]", self.texts.trim_end_matches(','));
        self.chat.original = Some(Original::Records(list));
        self.chat
    }
}

fn chat_of(document: Document, text: &str) -> Conversation {
    let Document { fields: record, messages } = document;
    let mut chat = Conversation::default();
    (chat.title, chat.folder) = (record["title"].name(), record["cwd"].name());
    chat.at(&record["created_at"]);
    chat.note_details(&record);
    add_messages(&mut chat, &messages);
    chat.original = Some(Original::Records(text.to_owned()));
    chat
}

/// A message, with what its field `drydock` says of it. Only Drydock's own export has that field.
struct MarkedMessage<'a> {
    message: &'a Member<'a>,
    position: u64,
    is_hidden: bool,
}

/// Adds them so that the model is sent what the exported session's was.
fn add_messages(chat: &mut Conversation, messages: &[Member]) {
    let (mut marked, mut position) = (Vec::new(), 0);
    for message in messages {
        let value = message.value();
        chat.note_details(&value);
        // One that has no position stays behind the message before it.
        position = value["drydock"]["position"].as_u64().unwrap_or(position);
        // An abandoned branch folds itself.
        let is_hidden = value["drydock"]["unsent"] == "hidden" && value["abandoned"] != true;
        marked.push(MarkedMessage { message, position, is_hidden });
    }
    marked.sort_by_key(|it| it.position);
    // For each position, how many entries come before it.
    let mut starts = Vec::new();
    for run in marked.chunk_by(|one, next| one.is_hidden && next.is_hidden) {
        let MarkedMessage { message, position, is_hidden } = run[0];
        if is_hidden {
            chat.add_abandoned(|chat| {
                run.iter().for_each(|it| it.message.add_to(chat, Conversation::chat_message));
            });
            continue;
        }
        if starts.last().is_none_or(|(last, _)| *last < position) {
            starts.push((position, chat.entries.len()));
        }
        message.add_to(chat, |chat, message| add_message(chat, message, &starts));
    }
}

fn add_message(chat: &mut Conversation, message: &Value, starts: &[(u64, usize)]) {
    let marks = &message["drydock"];
    if marks["unsent"] == "system-prompt" {
        chat.leave_out(LossReason::Instructions);
    } else if let Some(from) = marks["summary_from"].as_u64() {
        let first = starts.get(starts.partition_point(|(position, _)| *position < from));
        let replaces = match first.map_or(chat.entries.len(), |(_, entry)| *entry) {
            0 => Replaced::AllButLast(0),
            first => Replaced::Last(chat.entries.len().saturating_sub(first)),
        };
        chat.push(Body::Summary { text: words(&message["content"]), replaces });
    } else if let Some(shortened) = marks.get("sent_content") {
        chat.result(message["tool_call_id"].text(), shortened, false);
        chat.add_abandoned(|chat| chat.chat_message(message));
    } else {
        chat.chat_message(message);
    }
}
