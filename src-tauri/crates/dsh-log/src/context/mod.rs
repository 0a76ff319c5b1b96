//! What the next request holds: its messages, about how many tokens each takes, and how to hide some.

mod hiding;
mod portable;
mod refusal;
mod remedy;
mod tokens;

use std::collections::HashMap;

use indexmap::IndexMap;

pub use self::hiding::{
    ClearedRows, HIDDEN, HIDDEN_IMAGE, HiddenMessages, Hiding, SHORTENED, is_hiding,
};
use self::hiding::{ImageRecord, Marker, is_long};
pub use self::portable::PortableHiding;
pub use self::refusal::{FailedTurns, Refusal, RefusalKind};
use crate::json::Json;
use crate::{Event, Kind, SentMessages, text_of};

/// Of the start of a message, by which a person knows it.
const START_BYTES: usize = 160;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageRole {
    /// A system or developer message. It is never hidden.
    Instructions,
    Prompt,
    /// What DSH or a plugin added in the user's place.
    Injected,
    Summary,
    Reply,
    ToolResult,
    /// Drydock's note in the place of hidden messages.
    Note,
    /// Drydock's excerpt in the place of a long message.
    Excerpt,
}

struct ContextMessage {
    seq: u64,
    /// The row of the first message of its [`MessageGroup`].
    group: u64,
    role: MessageRole,
    tokens: u64,
    is_long: bool,
    /// Each image's id, and whether it is sent.
    images: Vec<(String, bool)>,
}

/// Messages that are hidden together or not at all: a reply with the results of its calls, or any
/// other message alone.
#[derive(Debug, Clone)]
pub struct MessageGroup {
    /// Of its first message.
    pub row: u64,
    pub role: MessageRole,
    pub turn: u32,
    pub tokens: u64,
    /// The start of its text, which ends between words.
    pub start: String,
    /// The tools that it calls.
    pub tools: Vec<String>,
    /// DSH has yet to add a result, which must find its call.
    pub open_calls: usize,
    /// A reply with no words and no call.
    says_nothing: bool,
    /// How many of its messages an excerpt would cut.
    long_messages: usize,
    /// The same in any log that has this message, however its rows are numbered.
    identity: u64,
    content: u64,
    blocks: usize,
}

/// Follows a log event by event. Rows count from 0.
pub struct ModelContext {
    sent: SentMessages,
    /// By row, those that are sent.
    messages: HashMap<u64, ContextMessage>,
    /// By row, also those that are no longer sent.
    groups: HashMap<u64, MessageGroup>,
    /// The group of each call that waits for its result, by the fingerprint of its id.
    calls: HashMap<u64, u64>,
    /// The group of each call, result and excerpt, by its row.
    other_rows: HashMap<u64, u64>,
    last_reply: Option<u64>,
    markers: Vec<Marker>,
    image_records: Vec<ImageRecord>,
    /// The group of each message with an image that is not sent, by its seq.
    image_groups: HashMap<u64, u64>,
    rows: u64,
    next_seq: u64,
    turn: u32,
    conversation_tokens: u64,
    instruction_tokens: u64,
    tool_tokens: u64,
    /// How many tokens the provider counted for each one that was estimated.
    scale: f64,
    window: Option<u64>,
}

impl Default for ModelContext {
    fn default() -> Self {
        Self {
            sent: SentMessages::default(),
            messages: HashMap::new(),
            groups: HashMap::new(),
            calls: HashMap::new(),
            other_rows: HashMap::new(),
            last_reply: None,
            markers: Vec::new(),
            image_records: Vec::new(),
            image_groups: HashMap::new(),
            rows: 0,
            next_seq: 0,
            turn: 0,
            conversation_tokens: 0,
            instruction_tokens: 0,
            tool_tokens: 0,
            scale: 1.0,
            window: None,
        }
    }
}

impl ModelContext {
    pub fn push(&mut self, event: &Event) {
        let (row, replaced) = (self.rows, self.sent.push(event));
        (self.rows, self.next_seq) = (row + 1, event.seq.saturating_add(1));
        match event.kind {
            Kind::TurnStart => self.turn += 1,
            Kind::RequestHeader => self.tool_tokens = tokens::of_tools(event),
            Kind::RequestContext => self.window = event.data["contextWindow"].count(),
            Kind::ToolCall | Kind::DispatchStart => {
                self.other_rows.extend(self.last_reply.map(|reply| (row, reply)))
            }
            Kind::ImageOffload => self.offload(row, event),
            _ if event.kind.role().is_some() => self.add_message(row, event, &replaced),
            _ => self.image_records.extend(ImageRecord::of(row, event)),
        }
    }

    fn add_message(&mut self, row: u64, event: &Event, replaced: &[u64]) {
        if event.kind == Kind::AssistantMessage {
            // A log that has lost its instructions is not what the provider counted.
            let scale = tokens::scale(event, self.estimate()).filter(|_| self.has_instructions());
            (self.scale, self.last_reply) = (scale.unwrap_or(self.scale), Some(row));
            self.calls.extend(event.tool_calls().map(|call| (call["id"].fingerprint(), row)));
        }
        let replaced: Vec<_> =
            replaced.iter().filter_map(|row| self.messages.remove(row)).collect();
        for message in &replaced {
            *self.total_for(message.role) -= message.tokens;
        }
        let role = role_of(event);
        let group = match role {
            MessageRole::ToolResult if replaced.is_empty() => self.answer_call(event),
            MessageRole::ToolResult | MessageRole::Excerpt => replaced.first().map(|it| it.group),
            _ => None,
        };
        match group {
            Some(group) => _ = self.other_rows.insert(row, group),
            None => _ = self.groups.insert(row, MessageGroup::of(row, role, self.turn, event)),
        }
        if matches!(role, MessageRole::Note | MessageRole::Excerpt) {
            let groups = replaced.iter().map(|message| message.group).collect();
            let is_excerpt = role == MessageRole::Excerpt;
            self.markers.push(Marker { row, time: event.time, groups, is_excerpt });
        }
        let images = event.blocks().iter().filter(|block| block["type"] == "image").map(|block| {
            (block["attachment"]["attachmentId"].text().to_owned(), block["offloaded"] != true)
        });
        let (group, tokens) = (group.unwrap_or(row), tokens::of_message(event));
        let is_long = role != MessageRole::Excerpt && is_long(event);
        if let Some(group) = self.groups.get_mut(&group) {
            let is_pruned = role == MessageRole::ToolResult && replaced.iter().any(|it| it.is_long);
            group.long_messages =
                (group.long_messages + usize::from(is_long)).saturating_sub(is_pruned.into());
        }
        *self.total_for(role) += tokens;
        let (seq, images) = (event.seq, images.collect());
        self.messages.insert(row, ContextMessage { seq, group, role, tokens, is_long, images });
    }

    fn total_for(&mut self, role: MessageRole) -> &mut u64 {
        match role {
            MessageRole::Instructions => &mut self.instruction_tokens,
            _ => &mut self.conversation_tokens,
        }
    }

    /// Returns the group of the call.
    fn answer_call(&mut self, result: &Event) -> Option<u64> {
        let row = self.calls.remove(&result.message()["toolCallId"].fingerprint())?;
        let group = self.groups.get_mut(&row)?;
        group.open_calls = group.open_calls.saturating_sub(1);
        Some(row)
    }

    fn offload(&mut self, row: u64, event: &Event) {
        let targets = event.data["targets"].items();
        if let Some(record) = self.image_records.last_mut().filter(|it| it.row + 1 == row) {
            record.seqs.extend(targets.iter().filter_map(|target| target["seq"].count()));
        }
        for target in targets {
            let is_target = |it: &&mut ContextMessage| target["seq"].count() == Some(it.seq);
            let Some(message) = self.messages.values_mut().find(is_target) else { continue };
            self.image_groups.insert(message.seq, message.group);
            let (role, before) = (message.role, message.tokens);
            for index in target["imageIndexes"].items().iter().filter_map(Json::count) {
                if let Some((_, is_sent @ true)) = message.images.get_mut(index as usize) {
                    *is_sent = false;
                    message.tokens -= tokens::PER_IMAGE;
                }
            }
            let saved = before - message.tokens;
            *self.total_for(role) -= saved;
        }
    }

    /// With their rows, in the order in which they are sent.
    fn sent_messages(&self) -> impl Iterator<Item = (u64, &ContextMessage)> {
        self.sent.rows().filter_map(|row| Some((row, self.messages.get(&row)?)))
    }

    /// Those that are sent and could be hidden, in order. Their tokens are not scaled.
    fn sent_groups(&self) -> Vec<MessageGroup> {
        let mut groups = IndexMap::<u64, MessageGroup>::new();
        for (_, message) in self.sent_messages() {
            if !matches!(message.role, MessageRole::Instructions | MessageRole::Note)
                && let Some(group) = self.groups.get(&message.group)
            {
                groups.entry(group.row).or_insert_with(|| group.clone()).tokens += message.tokens;
            }
        }
        groups.into_values().collect()
    }

    /// The groups that are sent and could be hidden, in order.
    pub fn groups(&self) -> Vec<MessageGroup> {
        let scaled =
            |group: MessageGroup| MessageGroup { tokens: self.scaled(group.tokens), ..group };
        self.sent_groups().into_iter().map(scaled).collect()
    }

    /// The group that the event in `row` is part of, if that event has at least `part` + 1 parts.
    pub fn group_at(&self, row: u64, part: u32) -> Option<&MessageGroup> {
        let group = self.groups.get(self.other_rows.get(&row).unwrap_or(&row))?;
        ((part as usize) < group.blocks.max(1)).then_some(group)
    }

    pub fn group(&self, row: u64) -> Option<&MessageGroup> {
        self.groups.get(&row)
    }

    /// The group of the message `seq`, in which an image is hidden.
    pub fn group_of_image(&self, seq: u64) -> Option<&MessageGroup> {
        self.groups.get(self.image_groups.get(&seq)?)
    }

    /// Where the image `id` is sent, as [`Hiding::images`] names that.
    pub fn places_of_image(&self, id: &str) -> Vec<(String, u64)> {
        let has_it =
            |it: &&ContextMessage| it.images.iter().any(|(own, is_sent)| *is_sent && own == id);
        self.messages.values().filter(has_it).map(|message| (id.to_owned(), message.seq)).collect()
    }

    /// About how many the next request holds.
    pub fn tokens(&self) -> u64 {
        self.scaled(self.estimate())
    }

    /// As [`Self::tokens`], with the conversation of `other`. DSH supplies the instructions and the
    /// tools anew, whatever a log has of them.
    pub fn tokens_with(&self, other: &Self) -> u64 {
        self.scaled(self.fixed_tokens() + other.conversation_tokens)
    }

    /// How many tokens the model takes, as DSH last recorded it.
    pub fn window(&self) -> Option<u64> {
        self.window
    }

    fn estimate(&self) -> u64 {
        self.fixed_tokens() + self.conversation_tokens
    }

    /// Of the instructions and the tools. A log that was compacted or imported may lack them, and
    /// DSH then supplies its own.
    fn fixed_tokens(&self) -> u64 {
        if self.has_instructions() {
            self.instruction_tokens + self.tool_tokens
        } else if self.tool_tokens > 0 {
            tokens::USUAL_INSTRUCTIONS + self.tool_tokens
        } else {
            tokens::USUAL_INSTRUCTIONS + tokens::USUAL_TOOLS
        }
    }

    fn has_instructions(&self) -> bool {
        self.instruction_tokens > tokens::EMPTY_MESSAGE
    }

    fn scaled(&self, tokens: u64) -> u64 {
        (tokens as f64 * self.scale) as u64
    }
}

impl MessageGroup {
    /// Whether sending only its start and its end would leave anything out.
    pub fn is_long(&self) -> bool {
        self.long_messages > 0
    }

    fn of(row: u64, role: MessageRole, turn: u32, event: &Event) -> Self {
        let text = text_of(event.blocks());
        let tools: Vec<_> = event.tool_calls().map(|call| call["name"].text().to_owned()).collect();
        let content = event.message()["content"].fingerprint();
        // Ids may repeat, and compacting cuts every message but a prompt.
        let prompt = if role == MessageRole::Prompt { content } else { 0 };
        Self {
            row,
            role,
            turn,
            tokens: 0,
            start: start_of(text.trim(), START_BYTES).to_owned(),
            open_calls: tools.len(),
            says_nothing: role == MessageRole::Reply
                && !event.blocks().is_empty()
                && tools.is_empty()
                && text.trim().is_empty(),
            tools,
            long_messages: 0,
            identity: event.message()["id"].fingerprint() ^ event.time.cast_unsigned() ^ prompt,
            content,
            blocks: event.blocks().len(),
        }
    }
}

fn role_of(event: &Event) -> MessageRole {
    match (&event.kind, event.message()["source"]["kind"].text()) {
        (Kind::AssistantMessage, _) => MessageRole::Reply,
        (Kind::ToolResult, _) => MessageRole::ToolResult,
        (Kind::UserMessage, HIDDEN) => MessageRole::Note,
        (Kind::UserMessage, SHORTENED) if event.is_replacement() => MessageRole::Excerpt,
        (Kind::UserMessage, _) if event.is_checkpoint() => MessageRole::Summary,
        (Kind::UserMessage, _) if event.is_human() => MessageRole::Prompt,
        (Kind::UserMessage, _) => MessageRole::Injected,
        _ => MessageRole::Instructions,
    }
}

/// At most `bytes` of `text`. No run of ASCII signs is cut, since half a key is not known as one.
fn start_of(text: &str, bytes: usize) -> &str {
    let (start, rest) = text.split_at(text.floor_char_boundary(bytes));
    if rest.starts_with(is_in_word) { start.trim_end_matches(is_in_word) } else { start }
}

/// As [`start_of`], from the end.
fn end_of(text: &str, bytes: usize) -> &str {
    let (rest, end) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes)));
    if rest.ends_with(is_in_word) { end.trim_start_matches(is_in_word) } else { end }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_+/=.~".contains(letter)
}
