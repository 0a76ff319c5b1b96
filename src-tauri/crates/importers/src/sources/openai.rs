//! OpenAI's chat messages, which many programs write: Drydock's own JSON export among them.

use serde_json::Value;

use super::Source;
use crate::input::{Input, Record};
use crate::json::Json;
use crate::{Conversation, Loss, Original, Result, Sink};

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

/// A chat is known by its words alone, as ids in these files are whatever their writer liked.
fn read(input: &Input, emit: Sink) -> Result {
    // Single messages gather in one chat. A whole chat waits for the subagents that follow it.
    let (mut loose, mut waiting, mut unreadable) = (Vec::new(), None, 0);
    let mut pass_on = |next: Option<Conversation>, waiting: &mut Option<Conversation>| {
        std::mem::replace(waiting, next).map_or(Ok(()), &mut *emit)
    };
    let read = input.records(&mut |record| match record {
        Record::Value { value, .. } if value.has("role") => {
            loose.push(value);
            Ok(())
        }
        Record::Value { value, .. } => match &mut waiting {
            Some(Conversation { subagents, .. }) if value["subagent"] == true => {
                subagents.push(chat_of(value));
                Ok(())
            }
            _ => pass_on(Some(chat_of(value)), &mut waiting),
        },
        Record::EndOfList => {
            pass_on(Some(chat_of(std::mem::take(&mut loose).into())), &mut waiting)
        }
        Record::Unreadable => {
            unreadable += 1;
            Ok(())
        }
    });
    if !loose.is_empty() && read.is_ok() {
        pass_on(Some(chat_of(loose.into())), &mut waiting)?;
    }
    waiting.iter_mut().for_each(|last| last.lose(Loss::UnreadableRecord, unreadable));
    pass_on(None, &mut waiting).and(read)
}

fn chat_of(record: Value) -> Conversation {
    let mut chat = Conversation::default();
    (chat.title, chat.folder) = (record["title"].name(), record["cwd"].name());
    chat.at(&record["created_at"]);
    messages_in(&record).iter().for_each(|message| chat.chat_message(message));
    chat.original = Some(Original::Records(record));
    chat
}
